"""A history that is saved to a file or a database, and read back."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from lint_thinking.flow.cells import Cell, Edge, Op, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import NEAR, Rules, State
from lint_thinking.flow.trace import Trace
from lint_thinking.syntax.nodes import Call, For, Keyword, Node, Slice

_LOADING = re.compile("load|resume|restore|read|get|fetch")
_READERS = ("open", "read_text", "read_bytes", "fetchall", "fetchone")
_SAVERS = ("dump", "dumps", "safe_dump", "model_dump_json", "dump_json")
_LOADERS = ("load", "loads", "safe_load", "model_validate_json", "validate_json")
#: Those that are told by their library, as their own names say too little.
_DECODERS = re.compile(r"msgspec\..*decode|msgpack\.unpackb|shelve\.open")


def loads_in(graph: Graph, trace: Trace) -> list[State]:
    """Where the values of a backward trace are decoded from text that the program did not make."""
    return [
        state
        for state in trace.states
        if isinstance(state.cell, Call) and _decodes(graph, state.cell)
        if not graph.callees(state.cell) and not _is_round_trip(state.cell)
    ]


def _decodes(graph: Graph, call: Call) -> bool:
    return call.name in _LOADERS or any(map(_DECODERS.fullmatch, graph.library_names(call.callee)))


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
    return not names.isdisjoint(_READERS) and any(_decodes(graph, each) for each in calls)


def _as_decoded(state: State, edge: Edge, following: State) -> State | None:
    """A reply's own JSON is no saved history."""
    return (
        None
        if following.path[:1] in (("content",), ("tool_calls",)) or edge.op is Op.PASS
        else following
    )


def _is_round_trip(load: Call) -> bool:
    return any(call.name in _SAVERS for call in load.find(Call))


def _saves(graph: Graph, held: Trace, sent: list[Trace]) -> Iterator[State]:
    for state in held.states:
        call = state.cell.parent if isinstance(state.cell, Node) else None
        if isinstance(call, Call) and call.name in _SAVERS and not graph.callees(call):
            measured = isinstance(call.parent, Call) and call.parent.name in ("len", "print")
            if not measured and not any(trace.has(call) for trace in sent):
                yield state


def through_storage(graph: Graph, held: Trace, sent: list[Trace], rules: Rules) -> Trace:
    """The same trace, going on from where the history is saved to where it is loaded."""
    loads = [state for trace in sent for state in loads_in(graph, trace)]
    saves = list(_saves(graph, held, sent)) if loads else []
    if not saves:
        return held
    # A short copy that is saved beside the whole is not what is resumed.
    saves = [save for save in saves if any(load.path == save.path for load in loads)]
    whole = [save for save in saves if not _is_cut(held, save)]
    resumed = set(whole or saves)
    if not resumed:
        return held

    def loaded(state: State) -> Iterable[State]:
        return [load for load in loads if load.path == state.path] if state in resumed else ()

    return forward(graph, held.starts, rules.but(extra=loaded, extra_is_far=True))


def _is_cut(held: Trace, save: State) -> bool:
    return any(e and e.op is Op.COPY and isinstance(e.node, Slice) for _, e in held.trail(save))


def is_saved(cell: Cell) -> bool:
    call = cell.parent if isinstance(cell, Node) else None
    return isinstance(call, Call) and call.name in _SAVERS


def is_put_in_a_row(graph: Graph, cell: Cell) -> bool:
    """`Message.objects.create(role="assistant", content=blocks)`, or a model's constructor."""
    column = cell.parent if isinstance(cell, Node) else None
    row = column.parent if isinstance(column, Keyword) else None
    return isinstance(row, Call) and "role" in row.keywords and not graph.callees(row)
