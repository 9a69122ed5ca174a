"""`domains/blocks/filters.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import (
    any_can_think,
    request_places,
)
from lint_thinking.checks._requests import places_of
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem

_ALWAYS_POSSIBLE = {"thinking", "empty thinking", "redacted_thinking", "text", "tool_use"}


def check(facts: Facts) -> Iterator[Problem]:
    for each in facts.filters:
        lost = each.drops - _ALWAYS_POSSIBLE
        if lost and each.keeps >= {"thinking", "text"} and any_can_think(each.requests):
            message = (
                f"this filter drops the `{min(lost)}` blocks that the request can return; "
                "the turn goes back altered, so the thinking after them is no longer valid"
            )
            yield Problem(
                each.at, message, request_places(each.requests), requests=places_of(each.requests)
            )


RULE = Rule(
    code="THK209",
    name="block-type-dropped",
    summary="An allow-list of block types loses some that the request can return.",
    advice="Send the reply's `content` back whole, or let unknown block types pass through.",
    url=links.prefix_fix("append-assistant-turns-exactly-as-returned"),
    check=check,
)
