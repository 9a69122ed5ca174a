"""`domains/transplants.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._prefix import prefix_problems
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    return prefix_problems(facts, "transplanted")


RULE = Rule(
    code="THK112",
    name="thinking-transplanted",
    summary="A reply's thinking is put into a conversation that starts differently.",
    advice="Hand over the text of the reply, or a summary, and leave its thinking behind.",
    url=links.prefix_fix("append-assistant-turns-exactly-as-returned"),
    check=check,
)
