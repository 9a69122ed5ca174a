"""A history that is saved to a file or a database, and read back."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from lint_thinking.flow.cells import Cell, Edge, Op, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import NEAR, Rules, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.messages import asks_for_text
from lint_thinking.syntax.fields import ITEM
from lint_thinking.syntax.nodes import (
    Augment,
    Binary,
    Call,
    Comprehension,
    For,
    Keyword,
    List,
    Node,
    Slice,
    last_name,
    string_of,
)

_LOADING = re.compile("load|resume|restore|read|get|fetch")
_READERS = ("open", "read_text", "read_bytes", "fetchall", "fetchone")
_SAVERS = ("dump", "dumps", "safe_dump", "model_dump_json", "dump_json")
_LOADERS = ("load", "loads", "safe_load", "model_validate_json", "validate_json")
#: Text that is given to these is measured or shown.
_NOT_KEPT = ("len", "print", "debug", "info", "warning", "error", "echo")
#: Stores that take and give the messages as they are: MongoDB and DynamoDB.
_DOCUMENT_WRITERS = ("insert_one", "replace_one", "update_one", "put_item")
_DOCUMENT_READERS = ("find_one", "get_item")
#: Those that are told by their library, as their own names say too little.
_CACHES = r"(django\.core\.cache|diskcache)\..*\."
_DECODERS = re.compile(rf"msgspec\..*decode|msgpack\.unpackb|shelve\.open|{_CACHES}a?get")
_ENCODERS = re.compile(f"{_CACHES}a?set")


def loads_in(graph: Graph, trace: Trace) -> list[State]:
    """Where the values of a backward trace are decoded from text that the program did not make."""
    return [
        state
        for state in trace.states
        if isinstance(state.cell, Call) and _decodes(graph, state.cell)
        if not graph.callees(state.cell) and not _is_round_trip(state.cell)
    ]


def _decodes(graph: Graph, call: Call) -> bool:
    is_named = call.name in _LOADERS or call.name in _DOCUMENT_READERS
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
        call = _saver_of(graph, state.cell)
        if call and not graph.callees(call):
            measured = isinstance(call.parent, Call) and call.parent.name in _NOT_KEPT
            if not measured and not any(trace.has(call) for trace in sent):
                yield state


def through_storage(graph: Graph, held: Trace, sent: list[Trace], rules: Rules) -> Trace:
    """The same trace, going on from where the history is saved to where it is loaded."""
    loads = [state for trace in sent for state in loads_in(graph, trace)]
    saves = list(_saves(graph, held, sent)) if loads else []
    if not saves:
        return held
    saves = [save for save in saves if any(_is_read_back(save, load) for load in loads)]
    saves = [save for save in saves if not is_only_text(held, save)]
    # A short or reworked copy that is saved beside the history itself is not what is resumed.
    whole = [save for save in saves if not _is_cut(held, save)]
    itself = [save for save in whole if not _is_reworked(held, save)]
    resumed = set(
        itself or whole or (save for save in saves if not _adds_to_saved(graph, held, save))
    )
    if not resumed:
        return held

    def loaded(state: State) -> Iterable[State]:
        return [load for load in loads if _is_read_back(state, load)] if state in resumed else ()

    # Any load may pair with any save, so other callers are only sought where something is lost.
    files = {node_of(save.cell).tree for save in resumed}
    loses = not itself or _is_cut_when_loaded(graph, loads)
    is_far = loses and any(node_of(load.cell).tree in files for load in loads)
    return forward(graph, held.starts, rules.but(extra=loaded, extra_is_far=is_far))


def _is_cut(held: Trace, save: State) -> bool:
    return any(e and e.op is Op.COPY and isinstance(e.node, Slice) for _, e in held.trail(save))


def _is_cut_when_loaded(graph: Graph, loads: list[State]) -> bool:
    """`turns = load(key)[-20:]`"""

    def step(state: State, edge: Edge, following: State) -> State | None:
        return following if edge.crossing <= 0 and not edge.mutates else None

    trace = forward(graph, [State(load.cell, load.path) for load in loads], NEAR.but(step=step))
    return any(isinstance(node, Slice) and node.lower for node in trace.nodes((ITEM,)))


def is_only_text(held: Trace, save: State) -> bool:
    """Whether a filter on the way to storage lets no message with blocks through."""
    picks = (e.node for _, e in held.trail(save) if e and isinstance(e.node, Comprehension))
    return any(asks_for_text(test) for each in picks for test in each.conditions)


def _is_reworked(held: Trace, save: State) -> bool:
    edges = (edge for _, edge in held.trail(save) if edge)
    return any(edge.op is Op.MAP or last_name(edge.node) == "deepcopy" for edge in edges)


def _is_read_back(save: State, load: State) -> bool:
    """A document store puts keys of its own around the field: `{"$set": {"turns": turns}}`."""
    is_document = last_name(node_of(load.cell)) in _DOCUMENT_READERS
    return save.path[-2:] == load.path[-2:] if is_document else save.path == load.path


def _adds_to_saved(graph: Graph, held: Trace, save: State) -> bool:
    """The newest messages join those in storage, so that nothing is lost.

    for turn in turns[-2:]:
        log.write(json.dumps(turn))
    """
    function = node_of(save.cell).scope
    calls = function.own(Call)
    words = {string_of(each) for call in calls if call.name == "open" for each in call.walk()}
    if words & {"a", "ab", "a+"} or any(call.name in ("rpush", "lpush") for call in calls):
        return True
    if not save.path:
        return "w" not in words and not function.named(Call, "write_text")
    trail = [edge for _, edge in held.trail(save) if edge and edge.node.scope is function]
    joins = [e for e in trail if e.op is Op.EXTEND or isinstance(e.node, (Binary, Augment, List))]
    code = [function, *(link.function for call in calls for link in graph.callees(call))]
    return bool(joins) and any(_decodes(graph, call) for each in code for call in each.own(Call))


def _saver_of(graph: Graph, cell: Cell) -> Call | None:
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
    return _saver_of(graph, cell) is not None


def is_put_in_a_row(graph: Graph, cell: Cell) -> bool:
    """`Message.objects.create(role="assistant", content=blocks)`, or a model's constructor."""
    column = cell.parent if isinstance(cell, Node) else None
    row = column.parent if isinstance(column, Keyword) else None
    return isinstance(row, Call) and "role" in row.keywords and not graph.callees(row)
