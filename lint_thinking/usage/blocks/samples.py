"""One made-up block of each type, readable in the Messages and the Converse spelling."""

from __future__ import annotations

from typing import Any

from lint_thinking.flow.evaluation.outcomes import Sample

THINKING, REDACTED, EMPTY = "thinking", "redacted_thinking", "empty thinking"


def _block(kind: str, **members: Any) -> Sample:
    name = kind.title().replace("_", "").replace("Mcp", "MCP") + "Block"
    classes = {prefix + name + suffix for prefix in ("", "Beta") for suffix in ("", "Param")}
    return Sample({"type": kind, **members}, frozenset(classes))


def _thinking(text: str) -> Sample:
    converse = Sample({"reasoningText": Sample({"text": text, "signature": "s"})})
    return _block(THINKING, thinking=text, signature="s", reasoningContent=converse)


BLOCKS = {
    THINKING: _thinking("words"),
    EMPTY: _thinking(""),
    REDACTED: _block(REDACTED, data="d", reasoningContent=Sample({"redactedContent": "d"})),
    "text": _block("text", text="words"),
    "tool_use": _block("tool_use", id="i", name="n", input="x", toolUse=Sample({"name": "n"})),
    "server_tool_use": _block("server_tool_use", id="i", name="n", input="x"),
    "mcp_tool_use": _block("mcp_tool_use", id="i", name="n", input="x"),
    "compaction": _block("compaction", content="words"),
}
EVERY_TYPE = frozenset(BLOCKS)

#: The members without which a block of each type cannot be sent back.
ESSENTIAL = {
    THINKING: ("signature",),
    EMPTY: ("signature",),
    REDACTED: ("data", "redactedContent"),
    "text": ("text",),
    "tool_use": ("input", "id"),
    "server_tool_use": ("input",),
    "mcp_tool_use": ("input",),
    "compaction": ("content",),
}


def _message(role: str, *classes: str) -> Sample:
    return Sample(
        {"role": role, "type": role, "content": "words", "text": "words"}, frozenset(classes)
    )


MESSAGES = {
    "system": _message("system", "SystemMessage", "SystemPromptPart"),
    "user": _message("user", "UserMessage", "HumanMessage"),
    "assistant": _message("assistant", "AssistantMessage", "AIMessage"),
}
