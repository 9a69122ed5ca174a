"""THK002. It is raised after the other checks, since it depends on what they found."""

from __future__ import annotations

from lint_thinking.checks import Rule
from lint_thinking.findings import Location, Problem


def unused(at: Location, selector: str, whole_file: bool) -> Problem:
    where = "in this file" if whole_file else "on this statement"
    message = f"This comment suppresses {selector}, which reports nothing {where}"
    return Problem(at, message, severity="warning")


def unknown(at: Location, selector: str, hint: str) -> Problem:
    message = f"This comment names {selector!r}, which is not a rule, so it hides nothing.{hint}"
    return Problem(at, message, severity="warning")


def malformed(at: Location) -> Problem:
    message = (
        "This comment hides nothing: write `lint-thinking: ignore[CODE]` or "
        "`lint-thinking: ignore-file[CODE]`"
    )
    return Problem(at, message, severity="warning")


RULE = Rule(
    code="THK002",
    name="unused-suppression",
    summary="A suppression comment names a rule that is unknown or does not fire there.",
    advice="Delete the comment, or correct the rule that it names.",
    url="https://flake8.pycqa.org/en/latest/user/violations.html#in-line-ignoring-errors",
    check=lambda facts: (),
)
