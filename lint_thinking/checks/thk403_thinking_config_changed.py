"""`domains/variation/settings.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._prefix import (
    changes,
    related_places,
)
from lint_thinking.checks._replies import (
    any_can_think,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    outcome = "once you cache the prompt, each such change will restart the cache"
    if facts.caches_prompts:
        outcome = "the prompt cache restarts, so the whole history is billed again"
    for conversation, change in changes(facts, "thinking"):
        if any_can_think(conversation.requests):
            message = f"{change.what}; {outcome}"
            related = related_places(conversation, change)
            yield Problem(change.at, message, related, "warning", None, change.doubt, change.cause)


RULE = Rule(
    code="THK403",
    name="thinking-config-changed",
    summary="The thinking type, budget or effort changes within a conversation.",
    advice="Keep these settings for the whole conversation. Where the model allows it, change "
    "effort with a system message.",
    url=links.docs("build-with-claude/effort#change-effort-mid-conversation-beta"),
    check=check,
)
