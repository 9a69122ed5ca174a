"""Sums up what was understood of a conversation, for `--map`."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.domains.variation.causes import Influence, Mode
from lint_thinking.domains.variation.search import Variation
from lint_thinking.facts import outline
from lint_thinking.facts.outline import Build, Cadence, Outline
from lint_thinking.findings import Related
from lint_thinking.flow.cells import Cell, Edge, Grade, Op, Place, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import NEAR, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.declared import dotted_name
from lint_thinking.map.quoting import note, quoted
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node

_MOST_SHOWN = 30
_BUILDERS = (n.Text, n.Display, n.Dict, n.Comprehension, n.Const, n.Call)


def outline_of(context: Context, variations: dict[str, Variation]) -> Outline:
    graph, history = context.graph, context.history
    kept = [home.cell for home in history.homes]
    shared = [cell for cell in kept if isinstance(cell, Place)]
    named = [cell for cell in kept if isinstance(cell, n.Bind)] if history.stores else []
    made: list[Cell] = [history.agent.made] if history.agent else []
    places = (_place(graph, cell) for cell in made or shared or named[:1] or kept[:1])
    traces = [history.way, *(variation.trace for variation in variations.values())]
    return Outline(
        tuple(dict.fromkeys(places)) if history.grows or history.declared else (),
        tuple(dict.fromkeys(call.site.at for call in history.calls)),
        history.replays,
        tuple(history.evidence),
        tuple(_builds(context, "system", variations.get("system"))),
        tuple(_builds(context, "tools", variations.get("tools"))),
        tuple(dict.fromkeys(_guesses(history.way)))[:_MOST_SHOWN],
        tuple(dict.fromkeys(_stops(context, traces)))[:_MOST_SHOWN],
    )


def _place(graph: Graph, cell: Cell) -> outline.NamedPlace:
    node = node_of(cell)
    if isinstance(cell, Place) and cell.is_shared:
        writes = sorted(
            (edge.node for edge in graph.incoming.get(cell, ())), key=lambda w: w.position
        )
        node = writes[0] if writes else node
    return outline.NamedPlace(node.at, dotted_name(graph, cell))


def _builds(context: Context, field: str, variation: Variation | None) -> Iterator[Build]:
    """The expressions that make the field's value, as against passing it on."""
    if variation is None:
        return
    graph, history = context.graph, context.history

    def step(state: State, edge: Edge, following: State) -> State | None:
        cell = state.cell
        if isinstance(cell, n.Parameter) and edge.crossing and cell.function in history.carriers:
            return following if any(gate.node is edge.node for gate in history.gates) else None
        return None if edge.op is Op.PASS or history.holds(following.cell) else following

    starts = [start.tagged(None) for start in variation.trace.starts]
    made = backward(graph, starts, NEAR.but(step=step)).nodes()
    for node in (each for each in made if isinstance(each, _BUILDERS) and _makes(graph, each)):
        uses = (state.tag for state in variation.trace.by_cell.get(node, ()))
        live = any(isinstance(use, Influence) and use.mode is Mode.LIVE for use in uses)
        changed = any(node in cause.node for cause in variation.causes)
        once = not isinstance(node.scope, n.Function) or isinstance(node, n.Const)
        cadence: Cadence = "once" if once else "per conversation"
        yield Build(
            _place(graph, node),
            "per request" if changed or (live and not isinstance(node, n.Const)) else cadence,
        )


def _makes(graph: Graph, node: Node) -> bool:
    if isinstance(node, n.Const):
        return bool(node.value)
    return not any(
        edge.op in (Op.SAME, Op.COPY, Op.GET) for edge in graph.incoming.get(node, ())
    ) or isinstance(node, (n.Display, n.Dict))


def _guesses(way: Trace) -> Iterator[Related]:
    for _, edge, _ in way.steps:
        if edge.op is Op.PASS:
            yield note(edge.node, f"{quoted(edge.node)} is taken to give back the history")
        elif edge.grade is Grade.GUESSED and not edge.receives:
            if edge.op is Op.MAP:
                yield note(edge.node, "this loop is taken to convert the history")
            else:
                yield note(edge.node, f"`{n.last_name(edge.node)}` is matched by its name")


def _stops(context: Context, traces: list[Trace]) -> Iterator[Related]:
    graph, history = context.graph, context.history
    for home in (h.cell for h in history.homes if history.foreign and not history.agent):
        if isinstance(home, n.Parameter) and not graph.callers(home.function):
            yield _from_outside(home, "the history")
    for trace in traces[1:]:
        for state in (
            s for s in trace.states if isinstance(s.tag, Influence) and s.tag.whole and not s.path
        ):
            node = state.cell
            if isinstance(node, n.Parameter) and not graph.callers(node.function):
                yield _from_outside(node, f"`{node.name}`")
            elif (
                isinstance(node, n.Attribute)
                and not graph.tokens(node.base)
                and not any(isinstance(e.source, Place) for e in graph.incoming.get(node, ()))
                and isinstance(node.base, n.Attribute)
            ):
                yield note(node, f"the class of {quoted(node.base)} is not known")
    deep = sorted(
        {stop for trace in (history.held, *history.sent) for stop in trace.stops},
        key=lambda s: s.position,
    )
    yield from (note(stop, "the history is nested too deeply here to follow") for stop in deep[:3])


def outline_of_runner(graph: Graph, call: ApiCall) -> Outline:
    evidence = note(
        call.site, "the SDK's tool runner keeps the history, and sends replies back whole"
    )
    return Outline((_place(graph, call.site),), (call.site.at,), True, (evidence,))


def _from_outside(parameter: n.Parameter, what: str) -> Related:
    name = parameter.function.name
    return note(parameter, f"{what} comes from callers of `{name}`, and none is in the project")
