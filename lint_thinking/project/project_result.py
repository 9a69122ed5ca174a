"""All that the analysis says about a project, before settings and comments narrow it."""

from __future__ import annotations

import json
from dataclasses import astuple, dataclass, field
from typing import Any

from lint_thinking.facts.outline import Build, NamedPlace, Outline
from lint_thinking.findings import Fix, Location, Problem, Related, Replacement
from lint_thinking.project.marks import Mark


@dataclass(frozen=True)
class Diagnostic:
    """A rule's problem, with what is needed to suppress it or to know it again."""

    code: str
    problem: Problem
    mark: Mark
    #: The statement's lines, where a comment can suppress it.
    first_line: int = 0
    last_line: int = 0
    #: One for each of the problem's causes.
    cause_marks: tuple[Mark, ...] = ()
    #: The files that it depends on.
    inputs: tuple[str, ...] = ()
    #: Where the model ids of its requests come from.
    model_sources: tuple[str, ...] = ()


@dataclass(frozen=True)
class Failure:
    """A fault of our own."""

    path: str
    description: str
    #: The rule whose check failed, if one did.
    code: str | None = None

    def __str__(self) -> str:
        rule = f" in {self.code}" if self.code else ""
        return f"{self.path}: internal error{rule}: {self.description}"


@dataclass
class ProjectResult:
    diagnostics: list[Diagnostic] = field(default_factory=list)
    #: The comments that could be suppressions.
    comments: list[Related] = field(default_factory=list)
    requests: int = 0
    conversations: int = 0
    unresolved: list[Related] = field(default_factory=list)
    bounds: list[str] = field(default_factory=list)
    #: A result with failures is never stored.
    failures: list[Failure] = field(default_factory=list)
    outlines: list[Outline] = field(default_factory=list)
    lone_requests: list[Related] = field(default_factory=list)
    #: About the settings.
    notes: list[str] = field(default_factory=list)

    def encode(self) -> bytes:
        return json.dumps(astuple(self)).encode()

    @classmethod
    def decode(cls, data: bytes) -> ProjectResult:
        diagnostics, comments, requests, conversations, unresolved, bounds, _, *later = json.loads(
            data
        )
        outlines, lone_requests, notes = later
        return cls(
            [_diagnostic(*diagnostic) for diagnostic in diagnostics],
            _related(comments),
            requests,
            conversations,
            _related(unresolved),
            bounds,
            [],
            [_outline(*outline) for outline in outlines],
            _related(lone_requests),
            notes,
        )


def _diagnostic(
    code: str, problem: Any, mark: Any, first: int, last: int, marks: Any, *lists: Any
) -> Diagnostic:
    causes = tuple(Mark(*each) for each in marks)
    return Diagnostic(
        code, _problem(*problem), Mark(*mark), first, last, causes, *map(tuple, lists)
    )


def _related(rows: Any) -> list[Related]:
    return [Related(Location(*at), message) for at, message in rows]


def _outline(homes: Any, requests: Any, replays: bool, *rest: Any) -> Outline:
    def builds(rows: Any) -> tuple[Build, ...]:
        return tuple(
            Build(NamedPlace(Location(*at), name), cadence) for (at, name), cadence in rows
        )

    evidence, system, tools, guesses, stops = rest
    return Outline(
        tuple(NamedPlace(Location(*at), name) for at, name in homes),
        tuple(Location(*at) for at in requests),
        replays,
        tuple(_related(evidence)),
        builds(system),
        builds(tools),
        tuple(_related(guesses)),
        tuple(_related(stops)),
    )


def _problem(at: Any, message: str, related: Any, severity: Any, fix: Any, *rest: Any) -> Problem:
    if fix:
        title, safe, replacements = fix
        fix = Fix(title, safe, tuple(Replacement(Location(*a), text) for a, text in replacements))
    held_back, cause, *places, advice = rest
    causes, requests = (tuple(Location(*each) for each in rows) for rows in places)
    return Problem(
        Location(*at),
        message,
        tuple(_related(related)),
        severity,
        fix,
        held_back,
        cause,
        causes,
        requests,
        advice,
    )
