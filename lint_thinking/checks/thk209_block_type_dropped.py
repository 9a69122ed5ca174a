from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import (
    any_can_think,
    request_places,
)
from lint_thinking.facts import Facts
from lint_thinking.facts.request import Request
from lint_thinking.findings import Problem


def _extra_block_types(request: Request) -> set[str]:
    edits = [
        name for choice in request.choices("context_management.edits") for name in choice.names
    ]
    enabled = {
        "server_tool_use": any(choice.names for choice in request.choices("tools.server")),
        "mcp_tool_use": any(choice.sent for choice in request.choices("mcp_servers")),
        "compaction": any(name.startswith("compact") for name in edits),
    }
    return {kind for kind, on in enabled.items() if on}


def check(facts: Facts) -> Iterator[Problem]:
    for each in facts.filters:
        lost = {
            kind for request in each.requests for kind in _extra_block_types(request)
        } & each.drops
        if lost and each.keeps >= {"thinking", "text"} and any_can_think(each.requests):
            message = (
                f"this filter drops the `{min(lost)}` blocks that the request can return; "
                "the turn goes back altered, so the thinking after them is no longer valid"
            )
            yield Problem(each.at, message, request_places(each.requests))


RULE = Rule(
    code="THK209",
    name="block-type-dropped",
    summary="An allow-list of block types loses some that the request can return.",
    advice="Send the reply's `content` back whole, or let unknown block types pass through.",
    url=links.preserved_thinking("append-assistant-turns-exactly-as-returned"),
    check=check,
)
