"""`domains/variation/resumption.py` finds the code that this rule reports."""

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
    return prefix_problems(facts, "resumed")


RULE = Rule(
    code="THK110",
    name="resumed-prefix-rerendered",
    summary="A stored history resumes under a new `system` or `tools`.",
    advice="Store `system` and `tools` with the history, and send the stored ones when it resumes.",
    url=links.prefix_fix("saved-sessions"),
    check=check,
)
