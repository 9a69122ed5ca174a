"""`domains/blocks/emptiness.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import (
    any_can_think,
    handling_problem,
    handlings,
    request_places,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem

_OUTCOME = "current models send the text empty by default, so their reasoning is lost"


def check(facts: Facts) -> Iterator[Problem]:
    reported = set()
    for each in facts.filters:
        skips = "thinking" in each.keeps and "empty thinking" in each.drops
        if skips and each.replayed and any_can_think(each.requests):
            message = f"a thinking block with empty text does not go back as it came; {_OUTCOME}"
            at = each.emptiness_test or each.at
            reported.add((at.path, at.line))
            yield Problem(at, message, request_places(each.requests))
    for handling in handlings(facts, "empty skipped"):
        new = (handling.at.path, handling.at.line) not in reported
        if new and any_can_think(handling.requests):
            yield handling_problem(handling, _OUTCOME)


RULE = Rule(
    code="THK204",
    name="empty-thinking-skipped",
    summary="A thinking block is dropped because its text is empty.",
    advice="Keep every signed block. With the default display its text is empty and the "
    "signature holds the reasoning.",
    url=links.prefix_fix("append-assistant-turns-exactly-as-returned"),
    check=check,
)
