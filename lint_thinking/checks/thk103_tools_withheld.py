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
    return prefix_problems(facts, "tools withheld")


RULE = Rule(
    code="THK103",
    name="tools-withheld",
    summary="A later request drops or empties `tools`.",
    advice='Send the same `tools`, with `tool_choice={"type": "none"}`.',
    url=links.prefix_fix("tool-changes"),
    check=check,
)
