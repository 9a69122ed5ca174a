"""`domains/blocks/recovery.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import any_can_think, handling_problem, handlings
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    for handling in handlings(facts, "recovery forgotten"):
        if any_can_think(handling.requests):
            outcome = "the invalid blocks are still there, so each later turn first fails again"
            yield handling_problem(handling, outcome, "warning")


RULE = Rule(
    code="THK407",
    name="drop-block-not-kept",
    summary="A retry sets `drop_block`, and later requests go without it.",
    advice="Store the choice with the conversation, and send `drop_block` from then on.",
    url=links.binding_errors("handle-the-error-in-code"),
    check=check,
)
