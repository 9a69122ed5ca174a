"""One made-up block of each type, in the Messages and the Converse spelling at once."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache

from lint_thinking.flow.graph import Graph
from lint_thinking.flow.samples import Member, Sample
from lint_thinking.syntax.nodes import Alias

THINKING, REDACTED, TEXT, TOOL_USE = "thinking", "redacted_thinking", "text", "tool_use"
#: A signed block with no text, which is what current models send by default.
EMPTY = "empty thinking"
UNSIGNED = "unsigned thinking"
#: What neutral message formats often call a thinking block.
REASONING = "reasoning"

#: Blocks that only some requests can return, by the start of the option that enables them.
OPTIONAL = {
    "web_search_": ("server_tool_use", "web_search_tool_result"),
    "web_fetch_": ("server_tool_use", "web_fetch_tool_result"),
    "code_execution_": ("server_tool_use", "bash_code_execution_tool_result"),
    "tool_search_": ("server_tool_use", "tool_search_tool_result"),
    "mcp_servers": ("mcp_tool_use", "mcp_tool_result"),
    "compact_": ("compaction",),
}

#: The names that projects give to their own classes for each type.
_OWN_CLASSES = {
    REDACTED: re.compile(r"\w*(Redacted|Encrypted)\w*"),
    THINKING: re.compile(
        r"\w*(Think|Thinking|Reasoning|Thought)(Block|Part|Content|Item|Entry|Segment)*(Param)?"
    ),
    TOOL_USE: re.compile(r"\w*(Tool|Function)(Use|Call)(Block|Part|Content|Item|Entry)*(Param)?"),
    TEXT: re.compile(r"\w*Text(Block|Part|Content|Item)*(Param)?"),
}
#: The flags by which projects mark a redacted block, as any other has them.
UNREDACTED = {"redacted": False, "is_redacted": False}
#: The names of fields that hold a turn's thinking beside its text.
THINKING_FIELD = re.compile(r"_?(\w+_)?(thinking|reasoning|thought)s?(_blocks|_details|_items)?")

_THIS_VENDOR = re.compile("(?i)anthropic|claude|bedrock")
_OTHER_VENDOR = re.compile(
    r"(?i)open_?ai|gemini|google|mistral|cohere|groq|ollama|deep_?seek|hugging_?face|watsonx|azure"
    r"|cerebras|fireworks|sambanova|perplexity|nvidia|open_?router|codex|kimi|qwen|minimax|\bxai"
)


@cache
def names_claude(name: str) -> bool | None:
    """False if it names another vendor, and None if it names none."""
    return True if _THIS_VENDOR.search(name) else False if _OTHER_VENDOR.search(name) else None


def _members(*names: str) -> dict[str, object]:
    return {name: Member(name) for name in names}


def _thinking(text: str) -> dict[str, object]:
    signed = _members("signature")
    inner = {"reasoningText": Sample({"text": text, **signed})}
    converse = Sample(inner, lacks=frozenset({"redactedContent"}))
    return {"thinking": text, **signed, **UNREDACTED, "reasoningContent": converse}


_FIELDS: dict[str, dict[str, object]] = {
    THINKING: _thinking(Member("thinking")),
    EMPTY: _thinking(""),
    UNSIGNED: _members("thinking"),
    REASONING: _members("signature", "text"),
    REDACTED: {
        **_members("data"),
        "reasoningContent": Sample(
            {"redactedContent": Member("data")}, lacks=frozenset({"reasoningText"})
        ),
    },
    TEXT: _members("text"),
    TOOL_USE: {**_members("id", "name", "input"), "toolUse": Sample(_members("name", "input"))},
    **{kind: _members("input", "content", "id") for kinds in OPTIONAL.values() for kind in kinds},
}
_WIRE_KEYS = frozenset(
    {"thinking", "signature", "data", "text", "input", "tool_use_id", "source"}
    | {"reasoningContent", "toolUse", "toolResult"}
)


def essential(kind: str) -> tuple[str, ...]:
    """A block cannot be sent back without one of these members."""
    if kind in (THINKING, EMPTY, REASONING):
        return ("signature",)
    return {REDACTED: ("data",), TEXT: ("text",)}.get(kind, ("input", "id", "content"))


def own_kind(class_name: str) -> str | None:
    return next((kind for kind, name in _OWN_CLASSES.items() if name.fullmatch(class_name)), None)


class Samples:
    def __init__(self, graph: Graph) -> None:
        imported = (alias.member for tree in graph.program.trees for alias in tree.all(Alias))
        names = {cls.name for cls in graph.classes.all} | set(imported)
        self._own = {name: kind for name in names if (kind := own_kind(name))}
        self._made: dict[str, tuple[Sample, Sample]] = {}

    def of(self, kind: str) -> tuple[Sample, Sample]:
        """As an object and as a dict."""
        if kind not in self._made:
            family = THINKING if kind in (EMPTY, UNSIGNED, REASONING) else kind
            name = family.title().replace("_", "").replace("Mcp", "MCP") + "Block"
            classes = {start + name + end for start in ("", "Beta") for end in ("", "Param")}
            classes |= {name for name, own in self._own.items() if own == family}
            fields = {"type": kind if kind == REASONING else family, **_FIELDS[kind]}
            sample = Sample(fields, frozenset(classes), _WIRE_KEYS - fields.keys(), False)
            self._made[kind] = sample, replace(sample, is_mapping=True)
        return self._made[kind]
