"""What a run found, ready to be written in any format."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from lint_thinking.checks import all_rules
from lint_thinking.facts.outline import Outline
from lint_thinking.findings import (
    Edit,
    Finding,
    Location,
    Problem,
    Related,
    RelatedPlace,
    SuggestedFix,
)
from lint_thinking.project.documents import Document
from lint_thinking.project.files import relative
from lint_thinking.project.project_result import Diagnostic, Failure
from lint_thinking.settings import Settings

#: A rule, and a location with an absolute path.
RulePlace = tuple[str, Location]


@dataclass(frozen=True, eq=False)
class SourceRoot:
    """The files that locations refer to. A log of requests has no documents, so none is shown."""

    root: Path
    settings: Settings
    documents: Mapping[str, Document] = field(default_factory=dict)
    #: The absolute paths of the files to report on, and the folders that were named.
    named: frozenset[str] = frozenset()
    named_folders: tuple[Path, ...] = ()

    def file(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.root, path))

    def shown(self, path: str) -> str:
        return relative(self.file(path), os.getcwd())

    def document(self, path: str) -> Document:
        return self.documents.get(path) or Document()

    def place(self, related: Related) -> RelatedPlace:
        at = related.at
        cell, line = self.document(at.path).place(at.line)
        message = self.reword(related.message)
        return RelatedPlace(self.shown(at.path), line, at.column, message, cell)

    def reword(self, message: str) -> str:
        """Checks write `path:line` from the project's root. Users get it as they get any place."""
        for number in reversed(list(re.finditer(r":(\d+)\b", message))):
            before = message[: number.start()]
            starts = (word.end() for word in re.finditer(r"^|[\s(`]", before))
            if path := next((before[i:] for i in starts if before[i:] in self.documents), None):
                cell, line = self.documents[path].place(int(number[1]))
                place = f"{self.shown(path)}:{f'cell {cell}:' if cell else ''}{line}"
                message = before.removesuffix(path) + place + message[number.end() :]
        return message


@dataclass(frozen=True, eq=False)
class Item:
    """One finding, with the way back to its source."""

    diagnostic: Diagnostic
    origin: SourceRoot

    @property
    def problem(self) -> Problem:
        return self.diagnostic.problem

    @cached_property
    def file(self) -> str:
        return self.origin.file(self.problem.at.path)

    @property
    def place(self) -> RulePlace:
        return self.diagnostic.code, replace(self.problem.at, path=self.file)

    @property
    def document(self) -> Document:
        return self.origin.document(self.problem.at.path)

    @property
    def locations(self) -> list[Location]:
        return [self.problem.at, *(related.at for related in self.problem.related)]

    @property
    def applicable_fix(self) -> SuggestedFix | None:
        """A finding can be shown for a related place, but only named files are written."""
        return self.finding.fix if self.file in self.origin.named else None

    @property
    def fails(self) -> bool:
        return self.problem.severity == "error" or self.origin.settings.fail_on == "warning"

    @property
    def order(self) -> tuple[str, Location, str, str]:
        return self.finding.path, self.problem.at, self.diagnostic.code, self.problem.message

    @cached_property
    def finding(self) -> Finding:
        problem, at, rule = self.problem, self.problem.at, all_rules()[self.diagnostic.code]
        cell, line = self.document.place(at.line)
        fix = None
        if problem.fix and not self.document.notebook:
            edits = tuple(
                Edit(r.at.line, r.at.column, r.at.end_line, r.at.end_column, r.text)
                for r in problem.fix.replacements
            )
            fix = SuggestedFix(problem.fix.title, problem.fix.safe, edits)
        return Finding(
            code=rule.code,
            name=rule.name,
            severity=problem.severity,
            message=self.origin.reword(problem.message),
            url=rule.url,
            path=self.origin.shown(at.path),
            line=line,
            column=at.column,
            end_line=line + at.end_line - at.line,
            end_column=at.end_column,
            related=tuple(map(self.origin.place, problem.related)),
            fix=fix,
            cell=cell,
        )


@dataclass
class RunResult:
    items: list[Item] = field(default_factory=list)
    held_back: list[Item] = field(default_factory=list)
    #: Shown or not, and as the checks graded them. Code that is still there has not moved.
    everything: list[Item] = field(default_factory=list)
    origins: list[SourceRoot] = field(default_factory=list)
    requests: int = 0
    #: None where they are not counted.
    conversations: int | None = 0
    unresolved: list[RelatedPlace] = field(default_factory=list)
    outlines: list[tuple[Outline, SourceRoot]] = field(default_factory=list)
    lone_requests: list[tuple[Related, SourceRoot]] = field(default_factory=list)
    bounds: list[str] = field(default_factory=list)
    #: A file that plainly uses Claude, from each project that shows no request.
    unseen: list[str] = field(default_factory=list)
    #: Their paths are relative to the working directory.
    failures: list[Failure] = field(default_factory=list)
    #: What the user should know although it is no finding.
    notes: list[str] = field(default_factory=list)
    stale_entries: list[str] = field(default_factory=list)
    #: Files that could not be read and have no finding to show it.
    unread: int = 0
    suppressed: int = 0
    baselined: int = 0
    unchanged: int = 0
    fixed: int = 0

    @property
    def findings(self) -> list[Finding]:
        return [item.finding for item in self.items]

    @property
    def lacks_conversation(self) -> bool:
        """One was required, and none was understood."""
        required = any(origin.settings.require_conversation for origin in self.origins)
        return required and self.conversations == 0
