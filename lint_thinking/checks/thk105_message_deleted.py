"""`domains/sequence/cuts.py` and `domains/sequence/subsets.py` find what this rule reports."""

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
    return prefix_problems(facts, "deleted")


RULE = Rule(
    code="THK105",
    name="message-deleted",
    summary="Sent messages are removed from the middle of a history.",
    advice="Keep the history append-only. Let context editing or compaction on the server "
    "shorten it, or take the thinking out of every later turn for good.",
    url=links.prefix_fix("server-side-trimming"),
    check=check,
)
