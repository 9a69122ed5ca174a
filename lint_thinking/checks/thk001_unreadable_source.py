"""THK001. Whoever reads a file raises it, since an unread file yields no facts."""

from __future__ import annotations

from lint_thinking.checks import Rule
from lint_thinking.findings import Location, Problem


def unreadable(path: str, reason: str, line: int = 1, column: int = 1) -> Problem:
    at = Location(path, line, column, line, column)
    return Problem(at, f"This file was not checked: {reason.rstrip('.')}")


RULE = Rule(
    code="THK001",
    name="unreadable-source",
    summary="A file that had to be analysed could not be read.",
    advice="Mend the file, or leave it out with `extend-exclude`.",
    url="https://docs.python.org/3/reference/lexical_analysis.html",
    check=lambda facts: (),
)
