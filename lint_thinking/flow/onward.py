"""Follows one call's result forwards, without mixing it with other calls of the same function."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.flow.graph import Graph
from lint_thinking.flow.scopes import assigned
from lint_thinking.syntax.tree import Node

_FURTHEST_RETURN = 4
#: What comes out of these is a text, and no longer the object.
_FLATTENING = ("join", "text", "str", "strip")
_BINDING = ("assign", "walrus", "for", "item", "clause", "augment")


def leads_to(
    graph: Graph, node: Node, goals: list[Node], may_return: bool, depth: int = _FURTHEST_RETURN
) -> bool:
    """Whether the value of `node`, or an object made from it, ends up in one of `goals`."""
    queue, seen = [node], {node}
    for current in queue:
        if any(current in goal for goal in goals):
            return True
        statement = current.statement
        for outer in (outer for outer in current.ancestors() if outer in statement):
            if outer.name in _FLATTENING:
                break
            if outer.kind == "call" and current not in outer.kids[0]:
                if any(goal in link.function for link in graph.callees(outer) for goal in goals):
                    return True
            elif outer.kind in ("return", "yield") and depth and may_return:
                sites = (link.site for link in graph.callers(outer.scope))
                if any(leads_to(graph, site, goals, True, depth - 1) for site in sites):
                    return True
            further = [use for use in _later_uses(graph, outer) if use not in seen]
            queue += further
            seen.update(further)
    return False


def _later_uses(graph: Graph, taker: Node) -> Iterator[Node]:
    """The reads of whatever an assignment, a loop or a method call puts a value into."""
    bindings = []
    if taker.kind in _BINDING:
        target = taker.kids[taker.kind == "item"]
        bindings = [node for node in target.walk() if node.kind == "bind"]
        value = assigned(target)
        if target.kind == "attr" and value and value.kind not in ("list", "binary"):
            yield from (n for n in target.tree.named("attr", target.value) if n is not target)
    elif taker.kind == "call" and taker.parent.kind == "do" and taker.kids[0].kids:
        receiver = taker.kids[0].kids[0]
        bindings = graph.scopes.reaching(receiver) if receiver.kind == "name" else []
        bindings = [b for b in bindings if b.kind == "bind" and b.scope is taker.scope]
        if any(
            node.kind == "dict" for node in taker.walk()
        ):  # A message of its own, not the reply.
            bindings = []
    for binding in bindings:
        yield from graph.scopes.uses(binding)
