"""Which of the copies of a history that are saved is the one that a later run loads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lint_thinking.flow.cells import Edge, Op, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import NEAR, Rules, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.messages import asks_for_text
from lint_thinking.map.persistence import DOCUMENT_READERS, decodes, loads_in, saver_of
from lint_thinking.syntax.fields import ITEM
from lint_thinking.syntax.nodes import (
    Augment,
    Binary,
    Call,
    Comprehension,
    List,
    Slice,
    last_name,
    string_of,
)

#: Text that is given to these is measured or shown.
_NOT_KEPT = ("len", "print", "debug", "info", "warning", "error", "echo")


def _saves(graph: Graph, held: Trace, sent: list[Trace]) -> Iterator[State]:
    for state in held.states:
        call = saver_of(graph, state.cell)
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
    is_document = last_name(node_of(load.cell)) in DOCUMENT_READERS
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
    return bool(joins) and any(decodes(graph, call) for each in code for call in each.own(Call))
