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
}
EVERY_TYPE = frozenset(BLOCKS)

#: Blocks that only some requests can return, by the start of the option that enables them.
OPTIONAL = {
    "web_search_": ("server_tool_use", "web_search_tool_result"),
    "web_fetch_": ("server_tool_use", "web_fetch_tool_result"),
    "code_execution_": ("server_tool_use", "bash_code_execution_tool_result"),
    "tool_search_": ("server_tool_use", "tool_search_tool_result"),
    "mcp_servers": ("mcp_tool_use", "mcp_tool_result"),
    "compact_": ("compaction",),
}
BLOCKS |= {
    kind: _block(kind, input="x", content="x") for kinds in OPTIONAL.values() for kind in kinds
}

#: The members without which a block of each type cannot be sent back.
ESSENTIAL = {
    THINKING: ("signature",),
    EMPTY: ("signature",),
    REDACTED: ("data", "redactedContent"),
    "text": ("text",),
    "tool_use": ("input", "id"),
    **{kind: ("input", "content") for kinds in OPTIONAL.values() for kind in kinds},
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
