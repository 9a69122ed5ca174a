"""The cells that only hold text, numbers or flags, which nothing can change in place.

A search for changes to a value follows every alias of it, so for a prompt's words it would go
all over the program and find nothing.
"""

from __future__ import annotations

from collections.abc import Iterable

from lint_thinking.flow import library
from lint_thinking.flow.cells import Cell, Op
from lint_thinking.flow.graph import Graph
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node

_WRITTEN_OUT: tuple[type[Node], ...] = (n.Const, n.Text, n.Compare, n.Not, n.Negative)


def scalar_cells(graph: Graph, annotated: Iterable[Cell]) -> set[Cell]:
    """Those that are written or annotated so, and those that only such cells flow into."""
    program = graph.program
    found: set[Cell] = {node for kind in _WRITTEN_OUT for node in program.all(kind)}
    found.update(annotated)
    found.update(call for call in program.all(n.Call) if _gives_scalar(graph, call))
    found.update(each for each in program.all(n.Binary) if each.operator in ("/", "//", "%"))
    waiting: dict[Cell, int] = {}
    #: A cell that is only seen to hold None is filled where it cannot be seen.
    unset: dict[Cell, bool] = {each: each.value is None for each in program.all(n.Const)}
    work = list(found)
    for cell in work:
        for edge in graph.outgoing.get(cell, ()):
            target = edge.target
            if target in found or edge.mutates:
                continue
            unset[target] = unset.get(target, True) and unset.get(cell, False)
            if edge.op is Op.SAME:
                left = waiting[target] = waiting.get(target, len(graph.incoming[target])) - 1
                is_scalar = not left and not _may_come_from_outside(graph, target)
            else:  # `"Be brief." + more`, `total += 1`
                is_sum = edge.op is Op.COPY and isinstance(edge.node, (n.Binary, n.Augment))
                is_scalar = is_sum and isinstance(cell, (n.Const, n.Text))
            if is_scalar:
                found.add(target)
                work.append(target)
    return {cell for cell in found if isinstance(cell, n.Const) or not unset.get(cell)}


def _gives_scalar(graph: Graph, call: n.Call) -> bool:
    known = library.SCALAR_METHODS if call.receiver else library.SCALAR_FUNCTIONS
    return call.name in known and not graph.callees(call)


def _may_come_from_outside(graph: Graph, cell: Cell) -> bool:
    """A default of None says nothing of what callers pass."""
    return isinstance(cell, n.Parameter) and not graph.callers(cell.function)
