"""`domains/sequence/compaction.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._prefix import changes, related_places
from lint_thinking.checks._requests import places_of
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    for conversation, change in changes(facts, "compaction"):
        message = f"{change.what}, so the API answers 400"
        related = related_places(conversation, change)
        yield Problem(change.at, message, related, requests=places_of(conversation.requests))


RULE = Rule(
    code="THK113",
    name="compaction-misapplied",
    summary="A compaction block keeps its old turns, or a history is compacted inside a tool call.",
    advice="Compact only when every tool call has its result. Put the compaction block first, "
    "in place of the turns that it summarises.",
    url=links.docs("build-with-claude/compaction-on-demand#request-a-summary"),
    check=check,
)
