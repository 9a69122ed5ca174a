"""The `system` and `tools` that are handed on together with a history.

    provider.complete(turns, system_prompt=prompt)
    request = Request(prompt, turns, tools)

That says what a request is sent with, even where the adapter's own steps cannot be followed.
"""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.flow.graph import Graph
from lint_thinking.map.history import History, reached
from lint_thinking.map.routes.wrappers import OTHER_NAMES
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import entries_of
from lint_thinking.syntax.nodes import Node


def companions(history: History, field: str) -> Iterator[tuple[Node, Node]]:
    """Each call or dict that takes the history to a request, and what it has for a field."""
    names = (field, *OTHER_NAMES[field])
    way = history.held.leading_to(reached(history.held, history.calls))
    records = (s.cell for s in way.states if s.path[1:] and isinstance(s.cell, (n.Call, n.Dict)))
    for holder in dict.fromkeys((*(gate.node for gate in history.gates), *records)):
        members = _members(history.graph, holder)
        if holder.scope not in history.adapter and any(
            map(way.has, (*members.values(), *holder.kids))
        ):
            yield from ((holder, members[name]) for name in names if name in members)


def _members(graph: Graph, holder: Node) -> dict[str, Node]:
    found = {p.name: given for link in graph.callees(holder) for p, given in link.arguments.items()}
    if isinstance(holder, n.Call):
        for cls in graph.classes_called(holder.callee):
            found.update(zip(graph.classes.declared_fields(cls), holder.positional, strict=False))
    return found | entries_of(holder)
