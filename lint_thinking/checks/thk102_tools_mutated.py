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
        "tools",
        without_system_messages="Declare every tool at the start, and refuse a call in its "
        "result when the tool may not run.",
    )


RULE = Rule(
    code="THK102",
    name="tools-mutated",
    summary="`tools` differs between the requests of a conversation.",
    advice="Declare every tool at the start. Turn tools on and off with `tool_addition` and "
    "`tool_removal` blocks, or refuse the call in its result.",
    url=links.prefix_fix("tool-changes"),
    check=check,
)
