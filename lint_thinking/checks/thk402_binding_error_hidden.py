"""`domains/blocks/retries.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import (
    any_can_think,
    handling_problem,
    handlings,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    outcomes = {
        "silent retry": "reasoning is lost and the cause stays hidden",
        "same body retried": "it fails the same way",
    }
    for handling in handlings(facts, "silent retry", "same body retried"):
        if any_can_think(handling.requests):
            yield handling_problem(handling, outcomes[handling.kind], "warning")


RULE = Rule(
    code="THK402",
    name="binding-error-hidden",
    summary="A 400 is caught and retried in a way that hides or repeats it.",
    advice="Log the error. Retry once with `drop_block`, or with all thinking removed, and keep"
    " that choice for the rest of the conversation.",
    url=links.binding_errors("handle-the-error-in-code"),
    check=check,
)
