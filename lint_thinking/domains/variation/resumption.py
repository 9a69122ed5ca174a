"""A saved history that is resumed under a `system` or `tools` which is made afresh."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from lint_thinking.domains.context import Context
from lint_thinking.domains.variation.reports import (
    FAR,
    FARTHEST,
    distances,
    other_reads,
    shortened,
    way_in,
)
from lint_thinking.domains.variation.volatile import (
    CLOCK,
    DIRECTORY,
    INPUT,
    RANDOM,
    SERVER,
    volatile_source,
)
from lint_thinking.facts.conversation import Change
from lint_thinking.findings import Location, Related
from lint_thinking.flow.cells import Edge, Grade, Op, Place, node_of
from lint_thinking.flow.simulation import filters_out
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import EXACT, NEAR, Rules, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.history import LIST, is_state
from lint_thinking.map.messages import SYSTEM
from lint_thinking.map.persistence import is_saved, loads_in
from lint_thinking.map.quoting import note, quoted
from lint_thinking.syntax.fields import ITEM
from lint_thinking.syntax.nodes import Attribute, Call, Comprehension, Node, Parameter

_MOST_SOURCES, _MOST_OTHERS, _MOST_CALLS = 24, 6, 3
#: A way through many files has likely gone from one object into another.
_FEW_FILES, _MOST_FILES = 3, 8
_ONLY_TEXT = "no thinking is seen to be saved with the history"
_FAR_CLOCK = "the clock may only go into what a tool does, and not into its definition"


def resumed_afresh(
    context: Context, starts: list[State], field: str, reported: set[Location]
) -> Iterator[Change]:
    """`reported` are the causes that already make the field differ within one run."""
    graph, history = context.graph, context.history

    def step(state: State, edge: Edge, following: State) -> State | None:
        cell = state.cell
        if history.holds(following.cell) or (
            isinstance(cell, Node) and volatile_source(graph, cell)
        ):
            return None
        if isinstance(cell, Parameter) and edge.crossing and cell.function in history.carriers:
            return following if any(gate.node is edge.node for gate in history.gates) else None
        guessed = edge.grade is Grade.GUESSED and edge.op is not Op.PASS and not edge.crossing
        guessed = guessed or graph.is_callbacks_result(edge)
        return (
            None
            if guessed or (edge.receives and not state.path) or cell in history.loads
            else following
        )

    trace = backward(graph, starts, EXACT.but(inside=True, derived=True, deepest=3, step=step))
    sources = [
        (what, state.cell, state)
        for state in trace.states
        if isinstance(state.cell, Node)
        and (what := volatile_source(graph, state.cell))
        and what not in (INPUT, DIRECTORY)
        if what in (CLOCK, SERVER) or (field == "system" and not state.path)
    ]
    if not sources or any(node.at in reported for _, node, _ in sources):
        return
    if _has_a_saved_copy(context, trace, field):
        return
    costs = distances(context, trace)
    sources = sorted(sources, key=lambda each: costs[each[2]])[:_MOST_SOURCES]
    files = {state: len({x.tree for x in way_in(trace, state)}) for _, _, state in sources}
    # A clock surely differs, where a file only may.
    sources.sort(key=lambda x: costs[x[2]] + files[x[2]] - 2 * (x[0] in (CLOCK, SERVER)))
    what, node, state = sources[0]
    related = [note(load, "the history is loaded here") for load in history.loads[:2]]
    related += [note(each, "it is resumed here") for each in _resumptions(context)]
    steps, loading = way_in(trace, state), graph.calls_above(history.loads, _MOST_CALLS)
    meetings = (call for each in steps for call in each.statement.find(Call) if call in loading)
    related += [note(call, f"it is resumed with this `{field}` here") for call in meetings]
    related += [note(each, f"it reaches `{field}` through here") for each in shortened(steps)]
    related += other_reads(graph, trace, node)
    related += _other_sources(trace, state, sources)
    clause = f"a stored history resumes under a `{field}` that is made afresh from {what}"
    most_files = _FEW_FILES if what == RANDOM else _MOST_FILES  # Ids are made all over a program.
    doubt = FAR if costs[state] > FARTHEST or files[state] > most_files else None
    if field == "tools" and what == CLOCK and (files[state] > _FEW_FILES or not trace.is_complete):
        doubt = _FAR_CLOCK
    if _is_saved_without_thinking(context):
        doubt = _ONLY_TEXT
    yield Change("resumed", node.at, f"{clause} ({quoted(node)})", tuple(related), doubt)


def _is_saved_without_thinking(context: Context) -> bool:
    """Replies are seen to be saved, and their signatures, which can be followed, are not."""
    history = context.history
    if history.signed is None or history.is_saved_with_thinking:
        return False
    turns = (s for s in context.replies.content.states if "content" in s.path and ITEM in s.path)
    return any(is_saved(context.graph, state.cell) for state in turns)


def _other_sources(
    trace: Trace, first: State, sources: list[tuple[str, Node, State]]
) -> Iterator[Related]:
    """One mend serves them all. Each is shown with where it joins the others."""
    statements = {node.statement for node in way_in(trace, first)}
    by_function = {node.scope: (what, node, state) for what, node, state in sources[::-1]}
    others = (each for each in [*by_function.values()][::-1] if each[2] != first)
    for what, node, state in islice(others, _MOST_OTHERS):
        own = [step for step in way_in(trace, state) if step.statement not in statements]
        statements.update(step.statement for step in own)
        yield note(node, f"and from {what} here")
        yield from (note(step, "which gets in through here") for step in shortened(own)[-2:])


def _has_a_saved_copy(context: Context, trace: Trace, field: str) -> bool:
    """Whether the value can be a member of a record that is decoded along with the history.

    header = Header.model_validate(json.loads(line))
    system = header.system_prompt or build_prompt()
    """
    callees = (call.callee for load in context.history.loads for call in load.scope.find(Call))
    makers = (callee.base for callee in callees if isinstance(callee, Attribute))
    records = {cls for maker in makers for cls in context.graph.classes_called(maker)}
    members = [c.name for c in trace.by_cell if isinstance(c, Place) and c.owner in records]
    loaded = (state for load in context.history.loads for state in trace.by_cell.get(load, ()))
    return any(field in str(name) for name in (*members, *(k for s in loaded for k in s.path)))


def _resumptions(context: Context) -> list[Node]:
    """For each way from storage to the history, the steps nearest to the history."""
    origins = context.history.origins
    loaded = [s for load in context.history.loads for s in origins.by_cell.get(load, ())]
    steps = (edge for _, edge, _ in origins.leading_to(loaded).steps if edge.crossing)
    callers = (k.site for load in context.history.loads for k in context.graph.callers(load.scope))
    near = (node for state in loaded[:2] for node in way_in(origins, state)[:4])
    return list(dict.fromkeys([*near, *(edge.node for edge in steps), *callers]))[:12]


def is_stored_with_history(context: Context, starts: list[State]) -> bool:
    """Whether a field can be read back from where the history is."""
    graph, history = context.graph, context.history
    if not history.loads:
        return False

    def step(state: State, edge: Edge, following: State) -> State | None:
        return None if history.holds(following.cell) or edge.op is Op.PASS else following

    itself = backward(graph, starts, Rules(by_value=True, step=step))
    scopes = {load.scope for load in history.loads}
    return any(load.path and node_of(load.cell).scope in scopes for load in loads_in(graph, itself))


def drops_saved_prompt(context: Context) -> bool:
    """`[m for m in json.load(file) if m["role"] != "system"]`, before a new one is put first."""
    graph, history = context.graph, context.history
    filters = (x for x in history.origins.nodes(LIST) if isinstance(x, Comprehension))
    return any(
        filters_out(graph, each, SYSTEM)
        and not history.is_lasting(each.clauses[0].source)
        and loads_in(graph, backward(graph, [State(each.clauses[0].source, LIST)], _UNTIL_KEPT))
        for each in filters
    )


_UNTIL_KEPT = NEAR.but(step=lambda state, edge, to: None if is_state(to.cell) else to)
