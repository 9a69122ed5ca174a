"""Finds the system messages that join a history after its start."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.copies import added_to_copies
from lint_thinking.domains.sequence.positions import Position, position
from lint_thinking.flow.cells import Op
from lint_thinking.flow.constants import is_empty
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.mutations import as_given
from lint_thinking.map.history import LIST
from lint_thinking.map.messages import roles
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned


def later_system_messages(context: Context) -> Iterator[Node]:
    graph, history = context.graph, context.history
    for state, edge, _after in history.origins.steps:
        if edge.op is not Op.PUT or state.path != LIST or not isinstance(edge.source, Node):
            continue
        write = (
            next(iter(writes_through(edge.target)), None) if isinstance(edge.target, Node) else None
        )
        if (
            write is None
            or write.action not in ("append", "insert")
            or not history.is_lasting(write.base)
        ):
            continue
        leading = write.action == "insert" and position(graph, write.where) is Position.START
        leading = leading or _opens_a_new_list(graph, write.base)
        if not leading and "system" in roles(graph, edge.source):
            yield from _late_sites(context, write.node, edge.source)
    for message, code, in_front in added_to_copies(history):
        if not in_front and roles(graph, message) == {"system"}:
            yield code


def _opens_a_new_list(graph: Graph, use: Node) -> bool:
    """Nothing has been done with the list since it was made empty.

    messages = []
    messages.append(system_message)
    """
    made = graph.scopes.reaching(use) if isinstance(use, n.Name) else []
    if len(made) != 1 or made[0].scope is not use.scope or not is_empty(assigned(made[0])):
        return False
    is_first = all(edge.node.order >= use.order for edge in graph.outgoing.get(made[0], ()))
    return is_first and loops_around(use) == loops_around(made[0])


def _late_sites(context: Context, node: Node, message: Node) -> Iterator[Node]:
    """An `add(role, text)` method adds a system message only where it is called with that role."""
    graph, timing = context.graph, context.timing
    if roles(graph, message) == {"system"} and not as_given(graph, message):
        yield from [node] if timing.between(node) is Late.YES else []
        return
    sites = [link.site for link in graph.callers(node.scope)] or [node]
    for site in sites:
        arguments = [*site.positional, *site.keywords.values()] if isinstance(site, n.Call) else []
        is_system = any(
            each.label in ("system", "SYSTEM") or roles(graph, each) == {"system"}
            for each in arguments
        )
        if is_system and timing.between(site) is Late.YES:
            yield site
