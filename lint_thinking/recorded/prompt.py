"""A request body as the prefix check sees it, with the differences that are no edit taken out."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

#: The field that identifies each kind of thinking block.
SEALS = {"thinking": "signature", "redacted_thinking": "data"}

_encode = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class ShapeError(Exception):
    """The body is not in the shape of the Messages API."""


def digest(*parts: object) -> str:
    return blake2b(_encode(parts).encode(), digest_size=12).hexdigest()


class LoggedBlock(NamedTuple):
    #: Where the body has it. Ends in `content` when the content is a plain string.
    path: str
    value: dict[str, Any]

    @property
    def type(self) -> str:
        return str(self.value["type"])

    @property
    def seal(self) -> str | None:
        """Stands for a thinking block's signature or data. None for any other block."""
        secret = self.value.get(SEALS.get(self.type, ""))
        return digest(secret) if secret else None


@dataclass
class Message:
    """One turn. Assistant messages in a row are one, and a compaction block is one by itself."""

    path: str
    role: str
    blocks: list[LoggedBlock]
    options: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def spoken(self) -> list[LoggedBlock]:
        """Thinking is no part of the prefix."""
        return [block for block in self.blocks if block.type not in SEALS]

    @cached_property
    def seals(self) -> list[str]:
        return [seal for block in self.blocks if block.type in SEALS and (seal := block.seal)]

    @cached_property
    def digest(self) -> str:
        return digest(self.role, self.options, [block.value for block in self.spoken])

    @property
    def in_prefix(self) -> bool:
        """Stripping thinking may remove a turn that holds nothing else."""
        return self.role != "assistant" or bool(self.spoken)

    @property
    def text(self) -> str:
        return "\n".join(str(b.value.get("text", b.value.get("content", ""))) for b in self.spoken)

    @property
    def tool_calls(self) -> list[str]:
        return [str(block.value.get("id")) for block in self.blocks if block.type == "tool_use"]


class Binding(NamedTuple):
    """What comes before a turn, and so what its thinking is bound to."""

    #: Stands for the system prompt and the tools.
    head: str
    #: Stands for the earlier messages, and the deferred tools that they bring in.
    history: str
    last_seal: str | None
    seals_before: int


@dataclass
class Prompt:
    system: list[LoggedBlock]
    tools: dict[str, LoggedBlock]
    #: From the latest compaction block on, since the check starts there.
    messages: list[Message]

    @classmethod
    def of(cls, body: Mapping[str, Any]) -> Prompt:
        tools = {
            str(tool.get("name") or tool.get("mcp_server_name") or tool.get("type")): LoggedBlock(
                f"tools[{index}]", _significant(tool)
            )
            for index, tool in enumerate(_objects(body.get("tools") or [], "tools"))
        }
        messages: list[Message] = []
        for index, message in enumerate(_objects(body["messages"], "messages")):
            _extend(messages, message, f"messages[{index}]")
        return cls(_blocks(body.get("system"), "system"), tools, messages)

    def with_reply(self, content: object) -> Prompt:
        """As it would be with this reply appended, so that its last turn is the assistant's."""
        messages = list(self.messages)
        _extend(messages, {"role": "assistant", "content": content}, "response")
        return Prompt(self.system, self.tools, messages)

    def loaded_tools(self, before: int) -> dict[str, LoggedBlock]:
        """A deferred tool counts only once a message refers to it."""
        used = {name for message in self.messages[:before] for name in _tools_named(message)}
        return {
            name: tool
            for name, tool in self.tools.items()
            if name in used or not tool.value.get("defer_loading")
        }

    def bindings(self) -> list[Binding]:
        """One for each message."""
        loaded = {name: tool.value for name, tool in self.loaded_tools(0).items()}
        waiting = {name: tool.value for name, tool in self.tools.items() if name not in loaded}
        head = digest([block.value for block in self.system], loaded)
        history = blake2b(digest_size=12)
        last_seal, seals, bindings = None, 0, []
        for message in self.messages:
            bindings.append(Binding(head, history.hexdigest(), last_seal, seals))
            if message.in_prefix:
                history.update(message.digest.encode())
            for name in _tools_named(message) if waiting else ():
                if name in waiting:
                    history.update(digest(waiting.pop(name)).encode())
            if message.seals:
                last_seal, seals = message.seals[-1], seals + len(message.seals)
        return bindings


def _extend(messages: list[Message], message: Mapping[str, Any], path: str) -> None:
    role = message.get("role")
    if role not in ("user", "assistant", "system"):
        raise ShapeError(f'{path}.role is not "user", "assistant" or "system"')
    blocks = _blocks(message.get("content"), f"{path}.content")
    summaries = [i for i, b in enumerate(blocks) if b.type == "compaction" and "content" in b.value]
    if summaries:
        messages[:] = [Message(path, "compaction", [blocks[summaries[-1]]])]
        blocks = blocks[summaries[-1] + 1 :]
    if role == "assistant" and messages and messages[-1].role == "assistant":
        messages[-1] = Message(messages[-1].path, role, [*messages[-1].blocks, *blocks])
    elif blocks or role == "assistant" or not summaries:
        options = {k: v for k, v in _significant(message).items() if k not in ("role", "content")}
        messages.append(Message(path, role, blocks, options))


def _objects(value: object, path: str) -> Sequence[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise ShapeError(f"{path} is not a list of objects")
    return value


def _blocks(content: object, path: str) -> list[LoggedBlock]:
    if isinstance(content, str):
        return [LoggedBlock(path, {"type": "text", "text": content.strip()})] if content else []
    blocks = []
    for index, block in enumerate(_objects(content or [], path)):
        if not isinstance(block.get("type"), str):
            raise ShapeError(f"{path}[{index}] has no `type`")
        blocks.append(LoggedBlock(f"{path}[{index}]", _normal(block)))
    return blocks


def _significant(value: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in value.items() if v is not None and k != "cache_control"}


def _normal(block: Mapping[str, Any]) -> dict[str, Any]:
    value = _significant(block)
    for key in ("is_error", "citations"):
        if key in value and not value[key]:
            del value[key]
    if isinstance(text := value.get("text"), str):
        value["text"] = text.strip()
    if isinstance(source := value.get("source"), dict) and source.get("type") == "url":
        # The check covers the bytes behind the address, which a log does not show.
        value["source"] = {"type": "url"}
    if isinstance(content := value.get("content"), list):
        inner = [_normal(item) if isinstance(item, dict) else item for item in content]
        plain = len(inner) == 1 and isinstance(inner[0], dict) and set(inner[0]) == {"type", "text"}
        value["content"] = inner[0]["text"] if plain else inner
    elif isinstance(content, str):
        value["content"] = content.strip()
    return value


def _tools_named(message: Message) -> Iterator[str]:
    pending: list[object] = [block.value for block in message.spoken]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending.extend(value)
        elif isinstance(value, dict):
            if value.get("type") in ("tool_reference", "tool_use"):
                yield str(value.get("name") or value.get("tool_name"))
            pending.extend(value.get(key) for key in ("content", "tool", "tool_references"))
