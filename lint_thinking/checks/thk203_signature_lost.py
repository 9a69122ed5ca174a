"""`domains/blocks/rebuilt.py` finds the code that this rule reports."""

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
    for handling in handlings(facts, "unsigned"):
        if any_can_think(handling.requests):
            yield handling_problem(handling, "the API cannot verify the block, so it answers 400")


RULE = Rule(
    code="THK203",
    name="signature-lost",
    summary="A thinking block goes back without its signature.",
    advice="Keep `signature` exactly as it came. When streaming, apply `signature_delta`, or "
    "take the SDK's final message.",
    url=links.prefix_fix("append-assistant-turns-exactly-as-returned"),
    check=check,
)
