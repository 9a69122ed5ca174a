"""Code that changes a sent message through a name or a field that it was also kept in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from lint_thinking.domains.context import Context
from lint_thinking.facts.conversation import Change
from lint_thinking.flow.cells import Edge, Op, Place, node_of
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import NEAR, State
from lint_thinking.map.messages import roles, written_role
from lint_thinking.map.quoting import note, quoted
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ITEM, Write, entries_of, writes_through


def through_another_field(context: Context, alters: Callable[[Write], bool]) -> Iterator[Change]:
    """A message or a result that is also kept in a field, and changed there on a later turn."""
    graph, history = context.graph, context.history
    blocks = [home._replace(path=(*home.path, "content", ITEM)) for home in history.homes]
    for made in backward(graph, [*history.homes, *blocks], NEAR.but(step=_as_made)).nodes():
        is_result = n.string_of(entries_of(made).get("type")) == "tool_result"
        if not isinstance(made, n.Dict) or not (is_result or written_role(made) == "user"):
            continue
        trace = forward(
            graph,
            [State(made)],
            NEAR.but(by_value=False, step=partial(_into_fields, context, made)),
        )
        scopes = {node_of(state.cell).scope for state in trace.states if not state.tag}
        edges = (edge for state in trace.states for edge in graph.outgoing.get(state.cell, ()))
        joins = [e.node for e in edges if history.is_lasting(e.target) and e.node.scope in scopes]
        # With no such place it waits in a queue, and joins the history later.
        for node in (s.cell for s in trace.states if joins and s.tag and not s.path):
            for write in filter(alters, writes_through(node_of(node))):
                later = write.node.scope not in scopes or write.node.order < joins[0].order
                if later and write.action != "append" and context.timing.between(write.node):
                    what = f"{quoted(write.node)} changes a message that was already sent"
                    yield Change("edited", write.node.at, what, (note(made, "it is made here"),))


def _into_fields(
    context: Context, made: n.Dict, state: State, edge: Edge, following: State
) -> State | None:
    cell = following.cell
    returns = edge.crossing < 0 and state.is_read and not state.tag
    is_handed_over = edge.crossing > 0 and edge.node.scope is made.scope
    enters = is_handed_over and state.is_read and not state.tag and not state.path
    if context.history.lasting.has(cell) or edge.op is Op.PASS:
        return None
    if edge.crossing and not (returns or enters):
        return None
    if isinstance(cell, Place) and cell.is_shared:
        return following.tagged(True) if cell.kind == "field" else None
    return following


def through_a_kept_name(context: Context, alters: Callable[[Write], bool]) -> Iterator[Change]:
    """`history.append(question)`, a request, and then `question["content"] = ...`"""
    graph = context.graph
    for name in (each for each in context.history.origins.nodes() if isinstance(each, n.Name)):
        added = isinstance(name.parent, n.Call) and name.parent.name == "append"
        sends = context.timing.sends.get(name.scope, ())
        flow, bindings = graph.scopes.flow(name.scope), graph.scopes.reaching(name)
        uses = (
            (u for u in name.scope.named(n.Name, name.name) if u.scope is name.scope)
            if added and sends
            else ()
        )
        for write in (w for use in uses for w in writes_through(use) if alters(w)):
            sent_first = any(
                flow.reaches(name, s, bindings) and flow.reaches(s, write.node, bindings)
                for s in sends
            )
            if sent_first and write.key != ITEM and "assistant" not in roles(graph, name):
                what = f"{quoted(write.node)} changes a message that was already sent"
                yield Change("edited", write.node.at, what, (note(name, "it is added here"),))


def _as_made(state: State, edge: Edge, following: State) -> State | None:
    """Only to where the messages are built, and not into other lists that they are taken from."""
    return (
        None
        if edge.op in (Op.PASS, Op.CLONE) or (edge.op is Op.GET and edge.key == ITEM)
        else following
    )
