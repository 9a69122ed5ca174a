"""`domains/gaps.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._prefix import (
    changes,
    prefix_problem,
)
from lint_thinking.checks._replies import (
    any_can_think,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    for conversation, change in changes(facts, "thinking gap"):
        if conversation.replays_thinking and any_can_think(conversation.requests):
            yield prefix_problem(conversation, change)


RULE = Rule(
    code="THK206",
    name="thinking-gap",
    summary="Thinking is left out of some turns or requests and not of others.",
    advice="Always send all thinking, also to another model. If you remove it, start with the "
    "oldest turns and remove it for good.",
    url=links.prefix_fix("leave-out-thinking"),
    check=check,
)
