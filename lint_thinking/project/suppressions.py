"""Comments that hide findings, and the ones among them that hide nothing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from lint_thinking.checks import all_rules
from lint_thinking.checks import thk002_unused_suppression as thk002
from lint_thinking.findings import Location, Problem, Related
from lint_thinking.project.marks import Mark
from lint_thinking.project.project_result import Diagnostic
from lint_thinking.project.selection import prefix_of, selector_hint

_NOQA = re.compile(r"#\s*(?i:noqa)\b(?P<colon>\s*:\s*(?P<codes>(?:[A-Z]+[0-9]*\b[,\s]*)*))?")
_OURS = re.compile(
    r"#\s*lint-thinking\s*:\s*(?:ignore(?P<file>-file)?\s*\[(?P<rules>[^\]]*\w[^\]]*)\])?"
)
_FLAKE8_FILE = re.compile(r"^[ \t]*# flake8[:=][ \t]*noqa", re.IGNORECASE | re.MULTILINE)
_NAMES_A_RULE = re.compile(rb"#\s*(?:lint-thinking\s*:|(?i:noqa)[^\n]{0,200}THK)")


def may_name_a_rule(code: bytes) -> bool:
    return (b"THK" in code or b"lint-thinking" in code) and bool(_NAMES_A_RULE.search(code))


def ignores_whole_file(text: str) -> bool:
    """As flake8 has it: at the start of a line, and whatever follows, be that a list of codes."""
    return bool(_FLAKE8_FILE.search(text))


def could_suppress(comment: str) -> bool:
    return bool(_NOQA.search(comment) or _OURS.search(comment))


@dataclass
class _Suppression:
    at: Location
    #: As written. It is empty for a bare `noqa`, and None in a comment that is malformed.
    selector: str | None
    is_noqa: bool = False
    whole_file: bool = False
    used: bool = False

    def __post_init__(self) -> None:
        self.prefix = prefix_of(self.selector) if self.selector else self.selector

    def covers(self, diagnostic: Diagnostic) -> bool:
        if self.prefix is None or not diagnostic.code.startswith(self.prefix):
            return False
        if diagnostic.code == "THK002" and self.prefix != "THK002":
            return False  # A stale comment would otherwise hide its own report.
        return self.whole_file or diagnostic.first_line <= self.at.line <= diagnostic.last_line


class Suppressions:
    """flake8 applies `noqa` itself, so under it those comments count as used but hide nothing."""

    def __init__(self, comments: Iterable[Related], obey_noqa: bool = True) -> None:
        self._obey_noqa = obey_noqa
        self._by_path: dict[str, list[_Suppression]] = defaultdict(list)
        for comment in comments:
            self._by_path[comment.at.path] += _read(comment.at, comment.message)

    def hide(self, diagnostic: Diagnostic) -> bool:
        covering = [
            s for s in self._by_path.get(diagnostic.problem.at.path, ()) if s.covers(diagnostic)
        ]
        for suppression in covering:
            suppression.used = True
        return any(self._obey_noqa or not suppression.is_noqa for suppression in covering)

    def stale(self, was_checked: Callable[[str, str], bool]) -> Iterator[Diagnostic]:
        """Call it after `hide` has seen every spot. `was_checked` takes a code and a path."""
        for suppressions in self._by_path.values():
            for suppression in suppressions:
                if problem := _fault_in(suppression, was_checked):
                    at, named = problem.at, suppression.selector or ""
                    mark = Mark(at.path, "", named, named, named)
                    yield Diagnostic("THK002", problem, mark, at.line, at.line)


def _fault_in(suppression: _Suppression, was_checked: Callable[[str, str], bool]) -> Problem | None:
    at, selector, prefix = suppression.at, suppression.selector, suppression.prefix
    if selector is None:
        return thk002.malformed(at)
    if prefix is None:
        return thk002.unknown(at, selector, selector_hint(selector))
    if suppression.used or prefix in ("", "THK002"):
        return None
    if any(code.startswith(prefix) and was_checked(code, at.path) for code in all_rules()):
        return thk002.unused(at, selector, suppression.whole_file)
    return None


def _read(at: Location, comment: str) -> Iterator[_Suppression]:
    for noqa in _NOQA.finditer(comment):
        if noqa["colon"] is None:
            yield _Suppression(at, "", is_noqa=True)
        for code in dict.fromkeys(re.findall(r"\bTHK[0-9]*\b", noqa["codes"] or "")):
            yield _Suppression(at, code, is_noqa=True)
    for ours in _OURS.finditer(comment):
        if ours["rules"] is None:
            yield _Suppression(at, None)
        for selector in dict.fromkeys(re.findall(r"[^,\s]+", ours["rules"] or "")):
            yield _Suppression(at, selector, whole_file=bool(ours["file"]))
