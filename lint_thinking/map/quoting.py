"""Quotes the user's code in a message."""

from __future__ import annotations

from lint_thinking.findings import Related
from lint_thinking.syntax.nodes import Node

_LONGEST_QUOTE = 60


def quoted(node: Node) -> str:
    text = " ".join(node.text.split())
    return f"`{text[: _LONGEST_QUOTE - 3]}...`" if len(text) > _LONGEST_QUOTE else f"`{text}`"


def note(node: Node, message: str) -> Related:
    return Related(node.at, message)
