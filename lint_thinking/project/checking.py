"""Runs the analysis and every check on one project."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from lint_thinking.checks import Rule, all_rules
from lint_thinking.checks.thk001_unreadable_source import unreadable
from lint_thinking.facts import Facts
from lint_thinking.findings import Location, Problem, Related
from lint_thinking.map.names import check_names
from lint_thinking.map.options import Options
from lint_thinking.project.internal_errors import describe
from lint_thinking.project.marks import Mark, mark_of
from lint_thinking.project.project_result import Diagnostic, Failure, ProjectResult
from lint_thinking.project.sources import ProjectSources
from lint_thinking.project.suppressions import could_suppress, may_name_a_rule
from lint_thinking.syntax.tree import Tree


def check_project(
    sources: ProjectSources,
    options: Options,
    uses_the_api: bool,
    names_exist: bool = True,
    is_partial: bool = True,
) -> ProjectResult:
    """`is_partial` says that only some files are named, so what each finding depends on matters."""
    failures: list[Failure] = []
    facts = Facts()
    notes = check_names(sources, options) if names_exist else []
    if uses_the_api:
        # Imported late, so that a run with nothing to analyse starts fast.
        from lint_thinking.analysis import analyse

        try:
            facts = analyse(sources, options)
        except Exception as error:
            failures.append(Failure(".", describe(error)))
    problems = worst_per_place(
        (rule.code, problem)
        for rule in all_rules().values()
        for problem in _check(rule, facts, failures)
    )
    wanted = {at.path for _, problem in problems for at in (problem.at, *problem.causes)}
    wanted.update(path for path in sources.paths if may_name_a_rule(sources.data(path)))
    trees = {tree.path: tree for tree in sources.trees(sorted(wanted))}
    finders = facts.inputs if is_partial else []
    inputs_of = cache(lambda at: {path for files in finders for path in files(at)})
    diagnostics = [
        _diagnostic(code, problem, trees, sources, inputs_of) for code, problem in problems
    ]
    diagnostics = (
        [_with_model_sources(diagnostic, facts) for diagnostic in diagnostics]
        if options.target_models
        else diagnostics
    )
    diagnostics += [
        Diagnostic("THK001", unreadable(path, *why), Mark(path))
        for path, why in sources.refusals.items()
    ]
    failures += [Failure(*failure) for failure in sorted((*facts.failures, *sources.failures))]
    notes += (
        f"Not checked: the cell at {path}:{line}, which is not valid Python ({reason})."
        for (path, line), reason in sorted(sources.lost_cells.items())
    )
    return ProjectResult(
        diagnostics,
        [Related(*c) for tree in trees.values() for c in tree.comments() if could_suppress(c[1])],
        len({request.at for request in facts.requests}),
        facts.understood,
        facts.unresolved,
        facts.bounds,
        failures,
        facts.outlines,
        facts.lone_requests,
        notes,
    )


def worst_per_place(problems: Iterable[tuple[str, Problem]]) -> list[tuple[str, Problem]]:
    def weight(problem: Problem) -> tuple[bool, bool]:
        return problem.held_back is None, problem.severity == "error"

    worst: dict[tuple[str, Location, str], Problem] = {}
    for code, problem in problems:
        key = code, problem.at, problem.cause
        both = [worst.get(key, problem), problem]
        sure = [each for each in both if not each.held_back] or both
        worst[key] = replace(
            max(both, key=weight),
            causes=tuple(dict.fromkeys(at for each in sure for at in each.causes)),
            requests=tuple(dict.fromkeys(at for each in sure for at in each.requests)),
        )
    return [(code, problem) for (code, _, _), problem in worst.items()]


def _check(rule: Rule, facts: Facts, failures: list[Failure]) -> list[Problem]:
    try:
        return list(rule.check(facts))
    except Exception as error:
        whole = Failure(".", describe(error), rule.code)
    # Asking again file by file names the one at fault, and saves the findings in the others.
    problems: list[Problem] = []
    named = []
    for path, part in _file_by_file(facts):
        try:
            problems.extend(rule.check(part))
        except Exception as error:
            named.append(Failure(path, describe(error), rule.code))
    failures += named or [whole]
    return problems


def _file_by_file(facts: Facts) -> Iterator[tuple[str, Facts]]:
    changes = [change for history in facts.conversations for change in history.changes]
    everything: list[Any] = [*facts.requests, *changes, *facts.filters, *facts.handlings]
    for path in sorted({fact.at.path for fact in everything}):
        part = replace(
            facts,
            requests=_within(path, facts.requests),
            conversations=[
                replace(h, changes=(*_within(path, h.changes),)) for h in facts.conversations
            ],
            filters=_within(path, facts.filters),
            handlings=_within(path, facts.handlings),
        )
        yield path, part


def _within(path: str, facts: Iterable[Any]) -> list[Any]:
    return [fact for fact in facts if fact.at.path == path]


def _diagnostic(
    code: str,
    problem: Problem,
    trees: Mapping[str, Tree],
    sources: ProjectSources,
    inputs_of: Callable[[Location], set[str]],
) -> Diagnostic:
    def mark(at: Location) -> Mark:
        scope = trees[at.path].enclosing_name(at.line, at.column)
        return mark_of(sources.documents[at.path].lines, at, scope)

    at = problem.at
    lines = trees[at.path].statement_lines(at.line, at.column)
    places = (at, *problem.causes, *problem.requests)
    inputs = sorted({path for each in places for path in (each.path, *inputs_of(each))})
    marks = tuple(map(mark, problem.causes))
    return Diagnostic(code, problem, mark(at), lines[0], lines[-1], marks, tuple(inputs))


def _with_model_sources(diagnostic: Diagnostic, facts: Facts) -> Diagnostic:
    places = {*diagnostic.problem.requests, *(related.at for related in diagnostic.problem.related)}
    found = (each for r in facts.requests if r.at in places for each in r.model_sources)
    return replace(diagnostic, model_sources=tuple(dict.fromkeys(found)))
