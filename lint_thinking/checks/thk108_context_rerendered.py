"""`domains/variation/first_messages.py` finds the code that this rule reports."""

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
    return prefix_problems(facts, "first message")


RULE = Rule(
    code="THK108",
    name="context-rerendered",
    summary="The first message is rebuilt for each request from changing values.",
    advice="Render the first message once. Put newer context in the newest turn.",
    url=links.prefix_fix("changing-context"),
    check=check,
)
