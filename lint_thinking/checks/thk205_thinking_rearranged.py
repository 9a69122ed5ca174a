"""`domains/blocks/order.py` and `domains/blocks/assemblers.py` find the code that this reports."""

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
    for handling in handlings(facts, "rearranged"):
        if any_can_think(handling.requests):
            yield handling_problem(
                handling, "the API answers 400 when a turn's thinking comes back altered"
            )


RULE = Rule(
    code="THK205",
    name="thinking-rearranged",
    summary="Thinking blocks are edited, merged or regrouped.",
    advice="Send the reply's blocks back unchanged and in their order. Keep any joined or "
    "sorted view beside that list.",
    url=links.thinking("preserving-thinking-blocks"),
    check=check,
)
