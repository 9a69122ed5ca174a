"""`domains/blocks/first_block.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import (
    handling_problem,
    handlings,
    severity_among,
    thinks_under,
)
from lint_thinking.facts import Facts
from lint_thinking.facts.request import Request
from lint_thinking.findings import Problem


def _may_start_with_thinking(request: Request) -> bool:
    for kind, given, forced, tools in request.together(
        "thinking.type", "thinking", "tool_choice.type", "tools"
    ):
        idle = kind.value == "between_tools" and not tools.sent
        if thinks_under(request, kind, given) and forced.value not in ("any", "tool") and not idle:
            return True
    return False


def check(facts: Facts) -> Iterator[Problem]:
    for handling in handlings(facts, "first block read"):
        if affected := list(filter(_may_start_with_thinking, handling.requests)):
            name = next((r.model.name for r in affected if r.model), "a current model")
            outcome = f"{name} can start with a thinking block, which has no text"
            yield handling_problem(handling, outcome, severity_among(affected))


RULE = Rule(
    code="THK207",
    name="first-block-assumed-text",
    summary="The reply's first block is read as text, though thinking may come first.",
    advice='Pick the blocks whose `type` is `"text"`.',
    url=links.thinking("controlling-thinking-display"),
    check=check,
)
