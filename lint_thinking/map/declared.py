"""Between the dotted names that settings take and the cells of the graph."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.flow.cells import Cell, Grade, Place
from lint_thinking.flow.graph import Graph
from lint_thinking.map.names import Names
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.scopes import class_around


def cells_named(graph: Graph, dotted: str) -> list[Cell]:
    """A field, a variable with each of its bindings, a parameter, or a function's result."""
    found: list[Cell] = []
    for definition in Names(graph.program, graph.program.tree).look_up(dotted).found:
        cells = list(_cells_of(graph, definition.node))
        for name in definition.attributes:
            cells = [member for cell in cells for member in _members(graph, cell, name)]
        found += cells
    return list(dict.fromkeys(found))


def _cells_of(graph: Graph, node: n.Named) -> Iterator[Cell]:
    if isinstance(node, n.Function):
        yield from _results(graph, node)
    elif isinstance(node, n.Attribute):
        if cls := class_around(node):
            yield graph.classes.field(cls, node.name)
    elif isinstance(node, (n.Bind, n.Parameter)):
        owner = graph.scopes.owner(node)
        if isinstance(owner, n.Class):
            yield graph.classes.field(owner, node.name)
            return
        yield node
        shared = graph.variable(owner, node.name)
        if shared in graph.incoming:
            yield shared


def _results(graph: Graph, function: n.Function) -> Iterator[Cell]:
    """A method's name stands for its overrides too."""
    yield graph.result(function)
    for cls in graph.classes.subtypes(function.owner) if function.owner else ():
        yield from map(graph.result, graph.classes.methods(cls, function.name))


def _members(graph: Graph, cell: Cell, name: str) -> Iterator[Cell]:
    for cls in graph.classes_of(cell, Grade.TYPED):
        if graph.classes.has_field(cls, name):
            yield graph.classes.field(cls, name)
        yield from map(graph.result, graph.classes.methods(cls, name))


def dotted_name(graph: Graph, cell: Cell) -> str:
    """What a setting would call it; empty if it has no name.

    An expression goes by the name of what it is assigned to, or of the function that returns it.
    """
    if isinstance(cell, Place):
        named = cell.kind in ("field", "variable", "result")
        return _within(graph, cell.owner, cell.name) if named else ""
    if isinstance(cell, (n.Bind, n.Parameter)):
        return _within(graph, graph.scopes.owner(cell), cell.name)
    if isinstance(cell, n.Function):
        return _within(graph, cell, "")
    if isinstance(cell, n.Name):
        defined = (s for s in graph.symbols.of(cell) if isinstance(s, (n.Bind, n.Parameter)))
        return min((dotted_name(graph, symbol) for symbol in defined), default="")
    if isinstance(cell, n.Attribute) and (name := _attribute_name(graph, cell)):
        return name
    outer = cell.parent
    if isinstance(outer, n.Assign) and cell is outer.value:
        return dotted_name(graph, outer.targets[0])
    return _within(graph, outer.scope, "") if isinstance(outer, n.Return) else ""


def _attribute_name(graph: Graph, node: n.Attribute) -> str:
    classes = graph.classes
    holders = [cls for cls in graph.classes_of(node.base) if classes.has_field(cls, node.name)]
    cells: list[Cell] = [classes.field(cls, node.name) for cls in holders]
    cells += [symbol for symbol in graph.symbols.of(node) if isinstance(symbol, n.Bind)]
    return min((dotted_name(graph, cell) for cell in cells), default="")


def _within(graph: Graph, scope: n.Node, name: str) -> str:
    parts = [name] if name else []
    while not isinstance(scope, n.Module):
        if not isinstance(scope, n.Scope):  # A comprehension's variable.
            return ""
        parts.insert(0, scope.name)
        scope = scope.scope
    dotted = ".".join((graph.program.module_name(scope.tree), *parts))
    return "" if "<lambda>" in parts else dotted
