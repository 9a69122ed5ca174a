"""Literal values that an expression is known to have."""

from __future__ import annotations

from lint_thinking.flow.cells import Cell, Edge, Grade, Op, Place
from lint_thinking.flow.graph import Graph
from lint_thinking.syntax.nodes import (
    Attribute,
    Const,
    Dict,
    Display,
    For,
    Node,
    Pair,
    Parameter,
    Star,
    last_name,
)
from lint_thinking.syntax.tree import remembered

Literal = str | int | float | bool | None
_NOT_GIVEN = ("NOT_GIVEN", "omit", "Omit", "NotGiven")


def literals(graph: Graph, node: Node, members: bool = False) -> set[Literal] | None:
    """Every value it can have, or with `members` every item. None unless all are literals."""
    found: set[Literal] = set()
    work: list[tuple[Cell, bool]] = [(node, members)]
    seen = set(work)
    while work:
        cell, listed = work.pop()
        sources: list[tuple[Cell, bool]]
        if isinstance(cell, Const) and not listed:
            found.add(cell.value)
            continue
        if isinstance(cell, Display) and listed:
            sources = [(k.value, True) if isinstance(k, Star) else (k, False) for k in cell.kids]
        elif isinstance(cell, Attribute) and cell.name == "value":  # A member of an enum.
            sources = [(cell.base, listed)]
        else:
            edges = graph.incoming.get(cell, ())
            allowed = (Op.SAME, Op.COPY) if listed else (Op.SAME,)
            sources = [(e.source, listed) for e in edges if e.op in allowed]
            if not listed:  # `for key in ("text", "thinking")`
                sources += [(e.source, True) for e in edges if _walks_a_display(e)]
            by_field = any(isinstance(source, Place) for source, _ in sources)
            if not sources or any(e.grade is Grade.GUESSED for e in edges):
                return None
            if len(sources) < len(edges) and not by_field:
                return None
            if isinstance(cell, Parameter) and not graph.callers(cell.function):
                return None
        for source in sources:
            if source not in seen:
                seen.add(source)
                work.append(source)
    return found


def literal(graph: Graph, node: Node | None) -> Literal:
    """The one value that it always has, or None."""
    values = literals(graph, node) if node else None
    return next(iter(values)) if values and len(values) == 1 else None


def _walks_a_display(edge: Edge) -> bool:
    is_walked = isinstance(edge.node, For) and edge.source is edge.node.source
    return is_walked and isinstance(edge.source, Display)


@remembered
def is_all_literals(node: Node) -> bool:
    """Whether it is a constant, or a dict or list of nothing else."""
    is_made_of_kids = isinstance(node, (Dict, Pair, Display))
    return isinstance(node, Const) or (is_made_of_kids and all(map(is_all_literals, node.kids)))


def is_empty(value: Node | None) -> bool:
    if isinstance(value, Const):
        return not value.value
    if isinstance(value, (Display, Dict)):
        return not value.kids
    return last_name(value) in _NOT_GIVEN
