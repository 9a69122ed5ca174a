"""What evaluation asks of the graph again and again, worked out once for each graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import count
from typing import NamedTuple

from lint_thinking.flow.cells import Edge, Grade, Op
from lint_thinking.flow.evaluation.logic import TooMuchWork
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import Rules, State
from lint_thinking.syntax import control
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import Write, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.tree import Tree

_MOST_STEPS = 1500


class Aliases(NamedTuple):
    #: The expressions that hold the object, or something that holds it.
    holders: frozenset[object]
    #: None when they are too many to follow.
    writes: list[Write] | None


class GraphIndex:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.aliases, self.stores = cache(self._aliases), cache(self._stores)
        self.constructions, self.guards = cache(self._constructions), cache(control.guards)
        self._made: dict[n.Class, list[Node]] = defaultdict(list)
        self._fronts: dict[str, set[Tree]] = defaultdict(set)
        for tree in graph.program.trees:
            for call in (each for each in tree.all(n.Call) if each.callee in graph.held):
                for cls in graph.classes_called(call.callee):
                    self._made[cls].append(call)
            for alias in tree.all(n.Alias) if tree.path.endswith("__init__.py") else ():
                self._fronts[alias.member].add(tree)

    def is_exported(self, definition: n.Scope) -> bool:
        """Whether a package offers it to callers outside the project."""
        return bool(self._fronts[definition.name] - {definition.tree})

    def _constructions(self, cls: n.Class) -> list[Node]:
        """The class itself stands for those outside the project."""
        below = self._graph.classes.subtypes(cls)
        abstract = "Protocol" in map(n.last_name, cls.bases) or any(
            m.has_decorator("abstractmethod") for m in cls.own(n.Function)
        )
        outside = self.is_exported(cls) or not any(self._made[each] for each in below)
        return self._made[cls] + [cls] * (outside and (not abstract or below == [cls]))

    def _stores(self, cls: n.Class, key: str) -> list[Write]:
        edges = self._graph.incoming.get(self._graph.classes.field(cls, key), ())
        accesses = {e.node for e in edges if e.grade < Grade.GUESSED}
        bases = (
            a.base if isinstance(a, n.Attribute) else a.argument(0)
            for a in accesses
            if isinstance(a, (n.Attribute, n.Call))
        )
        found = [w for base in bases if base for w in writes_through(base) if w.key == key]
        return sorted(found, key=lambda write: write.node.position)

    def _aliases(self, made: Node) -> Aliases:
        """Of an object that goes all over the program, only those that are not inside another."""
        for deepest in (2, 0):
            with suppress(TooMuchWork):
                rules = Rules(grade=Grade.TYPED, step=partial(_same_object, deepest, count()))
                trace = forward(self._graph, [State(made)], rules)
                writes = [write for node in trace.nodes() for write in writes_through(node)]
                return Aliases(frozenset(trace.by_cell), writes)
        return Aliases(frozenset(), None)


def _same_object(
    deepest: int, steps: Iterator[int], state: State, edge: Edge, following: State
) -> State | None:
    if next(steps) > _MOST_STEPS:
        raise TooMuchWork
    kept = edge.op in (Op.SAME, Op.PUT, Op.GET) or (edge.op is Op.COPY and state.path)
    direct = following.is_read or edge.op is Op.SAME or edge.mutates
    near = len(following.path) <= deepest and direct and not edge.receives
    return following if kept and near else None
