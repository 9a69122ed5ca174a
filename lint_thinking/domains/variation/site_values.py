"""What a field is made of at one place, so that two places can be compared."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.contents import marks_cache, with_definitions
from lint_thinking.domains.variation.refreshes import value_written, values_of
from lint_thinking.flow.cells import Cell, Edge, Op, Place
from lint_thinking.flow.constants import is_empty
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import INGREDIENTS, State
from lint_thinking.map.history import is_state
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node

#: Words of the wire format. They wrap a value and do not change it.
_WRAPPING = frozenset({"text", "ephemeral", "object", "function", "", " ", "\n", "\n\n"})


class Value(NamedTuple):
    """What a field is made of at one place."""

    site: Node
    #: Literals, and the variables and functions that it comes from.
    ingredients: frozenset[object]
    #: The parts of it that come from where they cannot be seen.
    open: frozenset[object]
    #: The statements of the same function that have changed it in place by then.
    writes: frozenset[Node]

    @property
    def is_absent(self) -> bool:
        return not self.ingredients and not self.open


class SiteValues:
    def __init__(self, context: Context, ignored: Collection[str]) -> None:
        self._graph, self._history, self._timing = context.graph, context.history, context.timing
        self._ignored = ignored

    def at(self, site: Node, starts: list[State]) -> Value:
        graph, history = self._graph, self._history
        unseen: list[object] = []
        writes: set[Node] = set()

        def step(state: State, edge: Edge, following: State) -> State | None:
            cell, source = state.cell, following.cell
            if edge.mutates and edge.node.scope is site.scope:
                if not graph.scopes.flow(site.scope).reaches(edge.node, site):
                    return None
                writes.update([edge.node.statement] if self._rewords(state, edge) else [])
            if is_state(cell) or _is_global(cell) or (edge.key in self._ignored and not state.path):
                return None
            if history.holds(source) or edge.op is Op.PASS:
                unseen.append(edge)
                return None if state.path or history.holds(source) else following
            if isinstance(cell, n.Parameter) and state.is_read:
                is_default = edge.node is cell and self._always_given(cell)
                if is_default or (
                    edge.crossing and not self._timing.serves(edge.node, cell.function)
                ):
                    return None
            return following

        trace = backward(graph, starts, INGREDIENTS.but(deepest=3, step=step))
        ingredients: set[object] = set()
        for cell, path, *_ in trace.states if trace.is_complete else ():
            if isinstance(cell, Place) and is_state(cell):
                ingredients.add((cell, path) if cell.kind == "external" else _text_of(graph, cell))
            elif isinstance(cell, n.Bind) and _is_global(cell):
                ingredients.add(_text_of(graph, graph.variable(cell.scope, cell.name)))
            elif isinstance(cell, (n.Const, n.Text)) and not path:
                words = (x.value for x in (cell, *cell.kids) if isinstance(x, n.Const))
                ingredients.update(word for word in words if word and word not in _WRAPPING)
            elif isinstance(cell, n.Parameter):
                unseen += [cell] * (not graph.callers(cell.function))
            elif isinstance(cell, (n.Name, n.Attribute, n.Call)) and not graph.incoming.get(cell):
                is_library = graph.library_names(cell) and not isinstance(cell, n.Call)
                unseen += [cell] * (not is_empty(cell) and not is_library)
        unseen += [site] * (not trace.is_complete)
        return Value(site, frozenset(ingredients), frozenset(unseen), frozenset(writes))

    def _rewords(self, state: State, edge: Edge) -> bool:
        """Whether a change in place sets the field or adds to it, and is no cache marker."""
        if (
            edge.op is not Op.PUT
            or edge.key in self._ignored
            or state.path not in ((), (edge.key,))
        ):
            return False
        value = value_written(edge.source)
        return not marks_cache(self._graph, with_definitions(self._graph, value))

    def _always_given(self, parameter: n.Parameter) -> bool:
        links = self._timing.callers(parameter.function)
        return bool(links) and all(parameter in link.arguments for link in links)


def _is_global(cell: Cell) -> bool:
    """A constant, read in the module's own code. Functions read it through its variable."""
    return isinstance(cell, n.Bind) and isinstance(cell.scope, n.Module) and cell.name.isupper()


def _text_of(graph: Graph, place: Place) -> object:
    """A constant that is one string stands for that string."""
    values = values_of(graph, place)
    return (n.string_of(values[0]) if len(values) == 1 else None) or place
