"""The calls that save a history to a file or a database, and those that read it back."""

from __future__ import annotations

import re

from lint_thinking.flow.cells import Cell, Edge, Op, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import NEAR, State
from lint_thinking.flow.trace import Trace
from lint_thinking.syntax.nodes import (
    Call,
    For,
    Keyword,
    Node,
)

_LOADING = re.compile("load|resume|restore|read|get|fetch")
_READERS = ("open", "read_text", "read_bytes", "fetchall", "fetchone")
_SAVERS = ("dump", "dumps", "safe_dump", "model_dump_json", "dump_json")
_LOADERS = ("load", "loads", "safe_load", "model_validate_json", "validate_json")
#: Stores that take and give the messages as they are: MongoDB and DynamoDB.
_DOCUMENT_WRITERS = ("insert_one", "replace_one", "update_one", "put_item")
DOCUMENT_READERS = ("find_one", "get_item")
#: Those that are told by their library, as their own names say too little.
_CACHES = r"(django\.core\.cache|diskcache)\..*\."
_DECODERS = re.compile(rf"msgspec\..*decode|msgpack\.unpackb|shelve\.open|{_CACHES}a?get")
_ENCODERS = re.compile(f"{_CACHES}a?set")


def loads_in(graph: Graph, trace: Trace) -> list[State]:
    """Where the values of a backward trace are decoded from text that the program did not make."""
    return [
        state
        for state in trace.states
        if isinstance(state.cell, Call) and decodes(graph, state.cell)
        if not graph.callees(state.cell) and not _is_round_trip(state.cell)
    ]


def decodes(graph: Graph, call: Call) -> bool:
    is_named = call.name in _LOADERS or call.name in DOCUMENT_READERS
    is_named = is_named or (call.name == "to_dict" and _is_on_a_document(call))
    return is_named or any(map(_DECODERS.fullmatch, graph.library_names(call.callee)))


def _is_on_a_document(call: Call) -> bool:
    """Firestore's `chats.document(key).set(fields)`"""
    return bool(call.callee.named(Call, "document"))


def loads_into(graph: Graph, origins: Trace) -> list[Node]:
    """The calls that decode a history, whole or for a loop that rebuilds its messages."""
    additions = (edge.node for _, edge, _ in origins.steps if edge.mutates and edge.op is Op.PUT)
    rows = [State(loop.source) for node in additions if (loop := node.enclosing(For))]
    rules = NEAR.but(step=_as_decoded)
    found = [
        *loads_in(graph, origins),
        *loads_in(graph, backward(graph, dict.fromkeys(rows), rules)),
    ]
    calls = {s.cell: None for s in origins.states if s.path and isinstance(s.cell, Call)}
    decoding = list(dict.fromkeys(node_of(state.cell) for state in found))
    return decoding or [call for call in calls if _reads_storage(graph, call)]


def _reads_storage(graph: Graph, call: Call) -> bool:
    """`store.load(session_id)`, whose steps from rows or lines to messages cannot be followed."""
    code = [link.function for link in graph.callees(call)] if _LOADING.search(call.name) else []
    code += [k.function for f in code for inner in f.find(Call) for k in graph.callees(inner)]
    names = {inner.name for function in code for inner in function.find(Call)}
    calls = (inner for function in code for inner in function.find(Call))
    return not names.isdisjoint(_READERS) and any(decodes(graph, each) for each in calls)


def _as_decoded(state: State, edge: Edge, following: State) -> State | None:
    """A reply's own JSON is no saved history."""
    return (
        None
        if following.path[:1] in (("content",), ("tool_calls",)) or edge.op is Op.PASS
        else following
    )


def _is_round_trip(load: Call) -> bool:
    return any(call.name in _SAVERS for call in load.find(Call))


def saver_of(graph: Graph, cell: Cell) -> Call | None:
    given = cell.parent if isinstance(cell, Node) else None
    if isinstance(given, Call) and given.name in _SAVERS:
        return given
    call = given.parent if isinstance(given, Keyword) else given
    if not isinstance(call, Call) or cell is call.callee:
        return None
    is_known = call.name in ("set", "aset", "update") and (
        _is_on_a_document(call) or any(map(_ENCODERS.fullmatch, graph.library_names(call.callee)))
    )
    return call if is_known or call.name in _DOCUMENT_WRITERS else None


def is_saved(graph: Graph, cell: Cell) -> bool:
    return saver_of(graph, cell) is not None


def is_put_in_a_row(graph: Graph, cell: Cell) -> bool:
    """`Message.objects.create(role="assistant", content=blocks)`, or a model's constructor."""
    column = cell.parent if isinstance(cell, Node) else None
    row = column.parent if isinstance(column, Keyword) else None
    return isinstance(row, Call) and "role" in row.keywords and not graph.callees(row)
