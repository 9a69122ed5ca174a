"""Replies that are stored as objects of the project's own classes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.flow.changes.volatile import volatile_source
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.scopes import assigned
from lint_thinking.flow.values import Value
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.payload import Payload, reaches_reply, roles_of
from lint_thinking.usage.scene import Scene

_DEEPEST = 4
_PARSING = ("model_validate", "model_validate_json", "validate_json", "validate_python")
_STORAGE = re.compile(r"\bopen\(|\.read_text\(|\.execute\(|[Jj][Ss][Oo][Nn][Ll]")


def thinking_holders(graph: Graph, payload: Payload) -> set[Value]:
    """The objects from which a converter makes its thinking blocks."""
    entries = (entry for block in payload.thinking_literals for entry in block.entries)
    reads = [n for e in entries if e.key != "type" for n in e.node.walk() if n.kind == "attr"]
    return {
        value
        for read in reads
        if read.value not in ("text", "content")
        for value in graph.values(read.kids[0])
        if value.kind == "instance" and read.value in graph.classes.declared_fields(value.node)
    }


def storage_reads(scene: Scene, payload: Payload) -> list[Node]:
    """The calls that bring back a saved signature."""
    graph = scene.graph
    signatures = (v for block in payload.thinking_literals for v in graph.field(block, "signature"))
    calls = dict.fromkeys(v.root.node for v in signatures if v.kind == "opaque")
    return [call for call in calls if call.kind == "call" and _reads_storage(graph, call)]


def _reads_storage(graph: Graph, call: Node) -> bool:
    parses = call.name in _PARSING and _STORAGE.search(call.tree.text)
    return bool(parses or call.name == "execute" or volatile_source(graph, call) == "a file")


def is_own_reply(scene: Scene, message: Node, holders: set[Value]) -> bool:
    """Whether an object is the assistant's message, or an entry that wraps one."""
    if reaches_reply(scene, message):
        return True
    for depth, value in _held(scene.graph.values(message)):
        if value in holders:
            return True
        if depth < 2 and value.kind in ("instance", "dict") and _is_assistants(scene, value):
            return True
    return False


def is_looked_up(graph: Graph, entry: Node) -> bool:
    """Whether an entry is taken from a table, as when a branch of a session is put together."""
    bindings = graph.scopes.reaching(entry) if entry.kind == "name" else []
    given = [value for binding in bindings if (value := assigned(binding))] or [entry]
    return any(node.kind == "index" or (node.kind, node.name) == ("call", "get") for node in given)


def _is_assistants(scene: Scene, value: Value) -> bool:
    has_role = value.kind == "dict" or "role" in value.node.text or "role" in value.fields
    return has_role and "assistant" in roles_of(scene, value)


def _held(level: list[Value]) -> Iterator[tuple[int, Value]]:
    """As far as the request has asked for members."""
    seen = set(level)
    for depth in range(_DEEPEST + 1):
        yield from ((depth, value) for value in level)
        cells = (
            cell for value in level if value.kind != "opaque" for cell in value.fields.values()
        )
        level = list(dict.fromkeys(v for cell in cells for v in cell.values if v not in seen))
        seen.update(level)
