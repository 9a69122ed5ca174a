"""Narrows a project's result to what the settings, the comments and the named paths ask for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from lint_thinking.facts.outline import Outline
from lint_thinking.findings import Location
from lint_thinking.map.relevance import plainly_uses_claude
from lint_thinking.project.project_result import Diagnostic, ProjectResult
from lint_thinking.project.run_result import Item, RunResult, SourceRoot
from lint_thinking.project.selection import chosen_severity, is_enabled, is_enabled_in
from lint_thinking.project.suppressions import Suppressions, ignores_whole_file
from lint_thinking.syntax.scanning import Scan


def add_filtered(
    checked: ProjectResult, members: Sequence[SourceRoot], result: RunResult, obey_noqa: bool
) -> None:
    """Adds the share of one project, or of the members that were analysed as one, to `result`."""
    first = members[0]
    suppressions = Suppressions(checked.comments, obey_noqa)
    is_ignored = cache(lambda path: ignores_whole_file(first.document(path).text))
    failures = [
        failure
        for failure in checked.failures
        if not failure.code or any(is_enabled(failure.code, m.settings) for m in members)
    ]

    def naming(places: Iterable[Location], inputs: Iterable[str] = ()) -> SourceRoot | None:
        """The member whose settings apply: the one that names the first named place."""
        paths = (*(at.path for at in places), *inputs)
        return next((m for path in paths for m in members if m.file(path) in m.named), None)

    def is_on(code: str, path: str) -> bool:
        file = first.file(path)
        owner = next((member for member in members if file in member.named), first)
        return is_enabled_in(code, file, owner.settings)

    def admit(diagnostic: Diagnostic) -> None:
        hidden = suppressions.hide(diagnostic)
        hidden |= obey_noqa and is_ignored(diagnostic.problem.at.path)
        origin = naming(Item(diagnostic, first).locations, diagnostic.inputs)
        file = first.file(diagnostic.problem.at.path)
        result.everything.append(Item(diagnostic, origin or first))
        if not origin or not is_enabled_in(diagnostic.code, file, origin.settings):
            result.unread += diagnostic.code == "THK001"
        elif hidden:
            result.suppressed += origin.settings.strict or not diagnostic.problem.held_back
            result.unread += diagnostic.code == "THK001"
        elif diagnostic.problem.held_back and not origin.settings.strict:
            result.held_back.append(Item(diagnostic, origin))
        else:
            result.items.append(_graded(Item(diagnostic, origin)))

    for diagnostic in checked.diagnostics:
        admit(diagnostic)
    # Where the analysis fell short, a rule's silence does not show that a comment is stale.
    complete = not failures and not any(
        diagnostic.code == "THK001" for diagnostic in checked.diagnostics
    )
    for diagnostic in list(suppressions.stale(lambda code, path: complete and is_on(code, path))):
        admit(diagnostic)

    result.origins += members
    result.requests += checked.requests
    if result.conversations is not None:
        result.conversations += checked.conversations
    result.outlines += [(each, first) for each in checked.outlines if naming(_places(each))]
    result.lone_requests += [(r, first) for r in checked.lone_requests if naming([r.at])]
    result.unresolved += map(first.place, checked.unresolved)
    result.bounds += map(first.reword, checked.bounds)
    result.notes += map(first.reword, checked.notes)
    result.failures += [replace(f, path=first.shown(f.path)) for f in failures]
    if not (checked.requests or checked.conversations or failures):
        unread = {each.problem.at.path for each in checked.diagnostics if each.code == "THK001"}
        read = ((path, each) for path, each in first.documents.items() if path not in unread)
        using = (path for path, each in read if plainly_uses_claude(Scan(each.code)))
        result.unseen += map(first.shown, islice(using, 1))


def _places(outline: Outline) -> Iterator[Location]:
    yield from outline.requests
    yield from (home.at for home in outline.homes)
    yield from (build.place.at for build in (*outline.system, *outline.tools))
    yield from (note.at for note in (*outline.replay_evidence, *outline.guesses, *outline.stops))


def _graded(item: Item) -> Item:
    problem = item.problem
    if problem.held_back:
        message = f"{problem.message} (held back without --strict: {problem.held_back})"
        problem = replace(problem, severity="warning", message=message)
    elif severity := chosen_severity(item.diagnostic.code, item.origin.settings):
        problem = replace(problem, severity=severity)
    return Item(replace(item.diagnostic, problem=problem), item.origin)
