"""`domains/variation/fields.py` finds the code that this rule reports."""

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
        "system",
        without_system_messages="Build `system` once for each conversation, and put what "
        "changes later in the newest user turn.",
    )


RULE = Rule(
    code="THK101",
    name="system-rebuilt",
    summary="`system` differs between the requests of a conversation.",
    advice="Build `system` once for each conversation. Append what changes later as a `role: "
    '"system"` message.',
    url=links.prefix_fix("new-instructions"),
    check=check,
)
