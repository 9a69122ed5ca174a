"""`domains/sequence/additions.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._prefix import (
    prefix_problems,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    return prefix_problems(
        facts,
        "transient",
        without_system_messages="Put the text in the user turn, and keep it there.",
    )


RULE = Rule(
    code="THK109",
    name="transient-message",
    summary="Text that is sent once is gone from the next request.",
    advice="Keep it in the history. A system message with `clear_at` stops applying after its "
    "turn and can stay.",
    url=links.prefix_fix("per-turn-reminders"),
    check=check,
)
