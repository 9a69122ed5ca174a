"""`domains/variation/settings.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._prefix import (
    changes,
    related_places,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    for conversation, change in changes(facts, "account"):
        bound = any(
            r.model.account_bound if r.model else not r.model_id for r in conversation.requests
        )
        if conversation.replays_thinking and bound:
            message = (
                f"{change.what}; this model binds thinking to the account, "
                "so reasoning is lost if the keys belong to two"
            )
            yield Problem(change.at, message, related_places(conversation, change), "warning")


RULE = Rule(
    code="THK405",
    name="account-switch",
    summary="One conversation runs over clients with different keys.",
    advice="Keep a conversation on the account that began it.",
    url=links.preserved_thinking("account-bound-thinking"),
    check=check,
    columns=("account_bound",),
    opt_in=True,
)
