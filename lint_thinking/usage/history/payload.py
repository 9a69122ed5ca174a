"""What the messages of a request can hold."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from lint_thinking.flow.classes import class_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import ITEMS, keyword, stored
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.kinds import Insertion, Kinds, insertions
from lint_thinking.usage.blocks.samples import EVERY_TYPE, THINKING
from lint_thinking.usage.scene import Scene

_DEEPEST = 6
_MOST_PARTS = 400
_NESTED_KEYS = ("content", "input", "source", "toolResult")
#: Only ever silences: a member with such a name may hold a reply as it came.
_KEPT_ASIDE = re.compile("raw|block|think|reason|native|provider|original|anthropic")


def roles_of(scene: Scene, message: Value) -> set[str | None]:
    """None stands for a role that is not a literal."""
    roles = scene.graph.field(message, "role") if message.kind != "scalar" else []
    return {str(role.node.value) if role.node.kind == "const" else None for role in roles}


class Payload:
    def __init__(self, scene: Scene, sent: list[Value]) -> None:
        self._scene, graph = scene, scene.graph
        self.messages = list(dict.fromkeys(m for value in sent for m in graph.field(value, ITEMS)))
        #: The content of messages that can be the assistant's.
        self.contents: dict[Value, Value] = {}
        for message in self.messages:
            if roles_of(scene, message) & {"assistant", None}:
                keys = [
                    "content",
                    *(["thinking_blocks"] if self._has(message, "thinking_blocks") else []),
                ]
                self.contents |= {
                    c: message
                    for key in keys
                    for c in graph.field(message, key)
                    if c.kind != "dict"
                }
        self.kinds: Kinds = frozenset().union(*map(scene.kinds.of_list, self.contents))
        if any(scene.replies.part(message) == "message" for message in self.messages):
            self.kinds |= EVERY_TYPE
        for block in self.thinking_literals:
            graph.field(block, "signature")

    def _has(self, message: Value, key: str) -> bool:
        writes = self._scene.graph.writes(message) if message.kind == "dict" else []
        return any(each.key == key for each in message.entries) or any(w.key == key for w in writes)

    @cached_property
    def insertions(self) -> list[tuple[Value, Insertion]]:
        seen: dict[Value, None] = {}
        return [each for c in self.contents for each in self._scene.kinds.upstream(c, seen)]

    @cached_property
    def blocks(self) -> list[Value]:
        graph = self._scene.graph
        lists = [content for content in self.contents if content.kind != "scalar"]
        return list(dict.fromkeys(b for content in lists for b in graph.field(content, ITEMS)))

    @cached_property
    def thinking_literals(self) -> list[Value]:
        return [b for b in self.blocks if THINKING in (self._scene.kinds.written_types(b) or ())]

    @property
    def builds_thinking(self) -> bool:
        return bool(self.thinking_literals)

    def passes_content_of(self, history: Value) -> bool:
        """Whether the assistant's blocks in an unknown history are sent as they are."""
        of_list = self._scene.kinds.of_list
        whole = [c for c in self.contents if THINKING in of_list(c)]
        blocks = [b for c in whole for b in (c, *self._scene.graph.field(c, ITEMS))]
        return any((b.original or b).root is history.root for b in blocks)

    @cached_property
    def rebuilt_without_thinking(self) -> list[Node]:
        """Where a turn with tool calls is put together, if none can have its thinking."""
        scene = self._scene
        if any(scene.replies.part(message) == "message" for message in self.messages):
            return []
        with_calls = [c for c in self.contents if "tool_use" in scene.kinds.of_list(c)]
        if any(map(self._keeps_thinking, with_calls)):
            return []
        originals = dict.fromkeys(
            self._first_list(c) for c in with_calls if not self._replaces_content(c)
        )
        found = [c.node for c in originals if self._is_rebuilt(c)]
        return found + [m.node for m in self.messages if self._lacks_thinking_blocks(m)]

    def _first_list(self, content: Value) -> Value:
        """Before a copy or a filter, if the thinking was already gone there."""
        content, kinds = content.original or content, self._scene.kinds
        made = content.node
        if made.name == "list" and len(made.kids) == 2 and made.kids[1].name == "filter":
            return next(iter(self._scene.graph.values(made.kids[1])), content)
        if made.kind == "comp" and made.kids[0].text == made.kids[1].kids[0].text:
            sources = self._scene.graph.values(made.kids[1].kids[1])
            if (
                len(sources) == 1
                and sources[0].node.kind == "list"
                and THINKING not in kinds.of_list(sources[0])
            ):
                return sources[0]
        return content

    def _is_rebuilt(self, content: Value) -> bool:
        kinds = self._scene.kinds
        if content.kind == "opaque" or self._replaces_content(content):
            return False
        own = [
            each
            for each in insertions(self._scene.graph, content)
            if "tool_use" in kinds.inserted(each) and not self._is_invented(each)
        ]
        if own and THINKING not in kinds.of_list(content) and content.node.name == "filter":
            return True
        # A list that only joins others is not the place to mend.
        joins = content.node.kind == "binary" and any(
            v in self.contents for s in content.sources for v in self._scene.graph.values(s)
        )
        return (
            not joins
            and any(THINKING not in kinds.inserted(each) for each in own)
            and not any(
                THINKING in kinds.inserted(each)
                and each.loop is not None
                and each.loop is other.loop
                for each in insertions(self._scene.graph, content)
                for other in own
            )
        )

    def _is_invented(self, insertion: Insertion) -> bool:
        """A call that the program writes itself, as an example, never had any thinking."""
        graph = self._scene.graph
        blocks = [] if insertion.merges else graph.values(insertion.node)
        return bool(blocks) and all(
            any(entry.key == "name" and entry.node.kind == "const" for entry in block.entries)
            and all(value.kind == "scalar" for value in graph.field(block, "id"))
            for block in blocks
        )

    def _replaces_content(self, content: Value) -> bool:
        """Whether it is written over content that came whole, in this message or its source."""
        graph, of_list = self._scene.graph, self._scene.kinds.of_list
        for message in dict.fromkeys(cell.owner for cell in content.holders if cell.owner):
            writes = graph.writes(message) if message.kind in ("dict", "opaque", "copy") else []
            given = (node for w in writes if w.key == "content" and (node := stored(w)))
            if any(content in graph.values(node) for node in given) and any(
                THINKING in of_list(c) for c in graph.field(message, "content")
            ):
                return True
        return False

    def _keeps_thinking(self, content: Value) -> bool:
        """Only on evidence: an unknown `content` is as likely to be a string."""
        scene, value = self._scene, content.original or content
        if THINKING not in scene.kinds.of_list(value):
            return False
        for part in (value, *scene.graph.field(value, ITEMS)):
            part = part.original or part
            parts = [part, *(v for source in part.sources for v in scene.graph.values(source))]
            if part in self.thinking_literals or any(
                scene.replies.part(v) in ("content", "block") for v in parts
            ):
                return True
            if part.kind == "opaque" and any(map(_KEPT_ASIDE.search, part.path[-3:])):
                return True
        return self._is_saved_beside(value, self.contents[content].node)

    @staticmethod
    def _is_saved_beside(content: Value, message: Node) -> bool:
        """Content from deeper in a message than its text, in a file that knows signed blocks."""
        path = content.path if content.kind == "opaque" else ()
        nested = path[-1:] == ("content",) and len(path) > 2 and ITEMS not in path[-3:]
        return nested and "redacted_thinking" in message.tree.text

    def _lacks_thinking_blocks(self, message: Value) -> bool:
        """For the libraries whose messages carry tool calls beside their content."""
        if message.kind == "dict":
            calls = self._has(message, "tool_calls") and not message.sources
            return calls and not any(self._has(m, "thinking_blocks") for m in self.messages)
        if message.node.name != "AIMessage" or not keyword(message.node, "tool_calls"):
            return False
        content = keyword(message.node, "content") or message.node.kids[1]
        return THINKING not in self._scene.kinds.of_lists(content)


def _parts(scene: Scene, value: Value, depth: int, seen: set[Value]) -> Iterator[Value]:
    """A message and what it holds, as far as the request has asked for it."""
    if value in seen or not depth:
        return
    seen.add(value)
    yield value
    members = [member for cell in value.fields.values() for member in cell.values]
    if value.kind == "opaque":
        wraps = value.node.name == "AIMessage" and not value.path
        members = (
            scene.graph.values(keyword(value.node, "content") or value.node.kids[-1])
            if wraps
            else []
        )
    elif value.kind == "dict" and not any(entry.key == "content" for entry in value.entries):
        members += [member for source in value.sources for member in scene.graph.values(source)]
    elif any(scene.replies.part(member) == "block" for member in members):
        members = members if THINKING in scene.kinds.of_list(value) else []
    for member in members:
        yield from _parts(scene, member, depth - 1, seen)


def is_accumulated(block: Value) -> bool:
    """Whether a block is built by code that reads a stream's deltas."""
    code = class_of(block.node) or block.node.scope
    return block.kind == "dict" and "thinking_delta" in code.text


def holds_thinking(scene: Scene, message: Node) -> bool:
    seen: set[Value] = set()
    for value in scene.graph.values(message):
        if value.kind == "dict" and roles_of(scene, value) in ({"user"}, {"system"}):
            continue
        for part in _parts(scene, value, _DEEPEST, seen):
            if scene.replies.part(part) not in (None, "other"):
                return True
            if is_accumulated(part) and THINKING in (scene.kinds.written_types(part) or ()):
                return True
    return False


def reaches_reply(scene: Scene, message: Node) -> bool:
    """Whether a message is the assistant's, whatever it keeps of the reply."""
    values = scene.graph.values(message)
    return any(
        "assistant" in roles_of(scene, v)
        or v.node.name == "AIMessage"
        or scene.replies.part(v) == "message"
        for v in values
    )


def parts_of(graph: Graph, lists: Collection[Value]) -> dict[Value, None]:
    """The messages of these lists, and all that they hold."""
    level = [
        message for value in lists for message in graph.field(value) if message.kind != "scalar"
    ]
    found = dict.fromkeys(level)
    for _ in range(_DEEPEST - 1):
        members = (
            m
            for value in level
            for key in _keys_sent(graph, value)
            for m in graph.field(value, key)
        )
        new = (m for m in dict.fromkeys(members) if m not in found and m not in lists)
        level = [m for m in new if m.kind != "scalar"][: max(0, _MOST_PARTS - len(found))]
        found |= dict.fromkeys(level)
    return found


def _keys_sent(graph: Graph, value: Value) -> list[str]:
    if value.kind == "list":
        return [ITEMS]
    if value.kind == "dict":
        return list(_NESTED_KEYS)
    if value.kind != "instance":
        graph.holders(value)  # An unknown object has just the members that the project reads.
    return [
        key for key in value.fields if value.kind == "instance" or key in (ITEMS, *_NESTED_KEYS)
    ]
