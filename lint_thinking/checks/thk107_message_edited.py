"""`domains/sequence/edits.py` finds the code that this rule reports."""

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
    return prefix_problems(facts, "edited")


RULE = Rule(
    code="THK107",
    name="message-edited",
    summary="A message that was already sent is changed.",
    advice="Shorten a message before it is first sent, or let context editing on the server "
    "clear old tool results.",
    url=links.prefix_fix("clear-old-content"),
    check=check,
)
