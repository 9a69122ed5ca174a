"""Reads of an object's member, including those that a helper of the project makes."""

from __future__ import annotations

from lint_thinking.flow.graph import Graph
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, Read, read_of
from lint_thinking.syntax.nodes import Node


def field_read(graph: Graph, node: Node) -> Read | None:
    """As `read_of`, and also `helper(x, "k")` where the helper reads the key that it is given."""
    if read := read_of(node):
        return read
    if not isinstance(node, n.Call) or (key := n.string_of(node.argument(1))) is None:
        return None
    for link in graph.callees(node):
        names = [p.name for p, given in link.arguments.items() if given is node.argument(1)]
        for use in (use for use in link.function.find(n.Name) if use.name in names):
            if (inner := read_of(use.parent)) and inner.key == ANY:
                return Read(node.positional[0], key, node.argument(2))
    return None
