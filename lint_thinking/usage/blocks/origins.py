"""Tells which part of a reply an unknown object is."""

from __future__ import annotations

from typing import Literal

from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import ITEMS
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.routes.call import ApiCall

Part = Literal["message", "content", "block", "signature", "other"]

#: Members that lead from what a call returns to the message, on one route or another.
_ENVELOPES = frozenset(
    {"message", "output", "choices", "body", "text", "current_message_snapshot", ITEMS}
)


class Replies:
    def __init__(self, calls: list[ApiCall]) -> None:
        self.calls: dict[Node, ApiCall] = {call.site: call for call in calls}

    def call_of(self, value: Value) -> ApiCall | None:
        value = value.original or value
        return self.calls.get(value.root.node) if value.kind == "opaque" else None

    def part(self, value: Value) -> Part | None:
        call = self.call_of(value)
        if call is None:
            return None
        path = (value.original or value).path
        content = "thinking_blocks" if call.route == "litellm" else "content"
        if path[-1:] == (content,) and _ENVELOPES.issuperset(set(path[:-1]) - {content}):
            return "content" if ITEMS not in path[-2:-1] or content not in path[:-1] else "other"
        if path[-2:] == (content, ITEMS) or path[-1:] == ("content_block",):
            return "block"
        if path[-1:] == ("signature",):
            return "signature"
        return "message" if _ENVELOPES.issuperset(path) and path[-1:] != ("text",) else "other"
