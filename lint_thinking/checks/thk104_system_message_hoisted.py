"""`domains/sequence/hoisting.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._prefix import (
    changes,
    prefix_problem,
)
from lint_thinking.facts import Facts
from lint_thinking.facts.request import Request
from lint_thinking.findings import Problem


def _takes_system_messages(request: Request) -> bool:
    return not request.pinned or request.model is None or request.model.system_messages is not False


def check(facts: Facts) -> Iterator[Problem]:
    for conversation, change in changes(facts, "hoisted"):
        requests = conversation.requests
        takes = not requests or any(map(_takes_system_messages, requests))
        yield prefix_problem(
            conversation, change, None if takes else "the model takes no system message"
        )


RULE = Rule(
    code="THK104",
    name="system-message-hoisted",
    summary="System messages from any position move to top-level `system`.",
    advice="Move only the leading system messages. Leave later ones where they stand in "
    "`messages`.",
    url=links.prefix_fix("libraries-proxies-gateways"),
    check=check,
)
