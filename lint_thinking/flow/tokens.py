"""Spreads functions, classes and instances along the graph's edges until nothing changes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from lint_thinking.flow.cells import Cell, Edge, Grade, Op, Path, Place, Token, keys_match, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.library import Step
from lint_thinking.flow.worklist import Worklist
from lint_thinking.syntax.fields import ANY
from lint_thinking.syntax.nodes import Attribute, Call, Index, Name, Node

#: A registry is a dict of classes, or of tuples of them; nothing deeper is looked for.
_DEEPEST = 2
#: A cell that can hold more kinds of object than this is an event bus or a logger.
MOST_OBJECTS = 40
_SAME, _COMPUTING = Op.SAME, (Op.DERIVE, Op.MAP, Op.PASS)
Listener = Callable[[Token], None]


class Propagation:
    """Everything added while `grade` has a value rests on evidence of that grade."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.grade = Grade.RESOLVED
        self._work: Worklist[tuple[Cell, Token, Path, bool]] = Worklist()
        self._full: set[Cell] = set()
        self._listeners: dict[Cell, list[Listener]] = defaultdict(list)
        #: What was put into a cell's object, and so belongs where the object is kept too.
        self._written: dict[Cell, set[tuple[Token, Path]]] = defaultdict(set)

    def connect(
        self, source: Cell, target: Cell, op: Op, node: Node, key: str = "", **flags: Any
    ) -> None:
        if flags:
            edge = Edge(source, target, op, node, key, flags.pop("grade", self.grade), **flags)
        else:
            edge = Edge(source, target, op, node, key, self.grade)
        self.graph.add(edge)
        for token, path in self.graph.held.get(source, ()):
            self._carry(edge, token, path)
        for token, path in self._written.get(target, ()):
            self._carry_back(edge, token, path)

    def chain(self, source: Cell, steps: Sequence[Step], target: Cell, node: Node) -> None:
        for op, key in steps[:-1]:
            between = Place("temporary", node)
            self.connect(source, between, op, node, key)
            source = between
        self.connect(source, target, steps[-1][0], node, steps[-1][1])

    def give(self, cell: Cell, token: Token, path: Path = ()) -> None:
        self._work.add((cell, token, path, False))

    def listen(self, cell: Cell, listener: Listener) -> None:
        self._listeners[cell].append(listener)
        for token in self.graph.tokens(cell) if cell in self.graph.held else ():
            listener(token)

    def discard_pending(self) -> None:
        while self._work:
            self._work.take()

    def finish(self) -> None:
        """Frees what only linking needs. Listeners refer back to us, so nothing else would."""
        self._listeners.clear()
        self._written.clear()

    def settle(self) -> None:
        graph, work = self.graph, self._work
        while work:
            cell, token, path, written = work.take()
            if written and (token, path) not in self._written[cell]:
                self._written[cell].add((token, path))
                for edge in graph.incoming.get(cell, ()):
                    self._carry_back(edge, token, path)
            held = graph.held.get(cell)
            if held is None:
                held = graph.held[cell] = {}
            elif (token, path) in held:
                continue
            if len(held) >= MOST_OBJECTS and not self._always_fits(token):
                if cell not in self._full:
                    self._full.add(cell)
                    graph.crowded.add(node_of(cell).tree.path)
                continue
            held[token, path] = self.grade
            for edge in graph.outgoing.get(cell, ()):
                self._carry(edge, token, path)
            if not path and cell in self._listeners:
                for listener in list(self._listeners[cell]):
                    listener(token)

    def _always_fits(self, token: Token) -> bool:
        """A table of commands or tools may be of any length."""
        return self.grade is Grade.RESOLVED and token.kind in ("function", "class")

    def _carry(self, edge: Edge, token: Token, path: Path) -> None:
        op = edge.op
        if op is _SAME:
            if edge.receives:
                return
        elif op in _COMPUTING:
            return
        elif op is Op.PUT:
            if len(path) == _DEEPEST or token.kind in ("library", "object"):
                return
            if (
                isinstance(edge.target, Call)
                and edge.target is edge.node
                and edge.key.isidentifier()
                and edge.target.name[:1].isupper()
            ):
                return  # A class's field has a cell of its own.
            path = (ANY, _unnamed(path[0])) if path else (edge.key,)
        elif op is Op.GET:
            if not path or not keys_match(path[0], edge.key):
                return
            path = path[1:]
        elif (op is Op.CLONE or not path) and not _is_copied_whole(edge):
            return
        held = self.graph.held.get(edge.target, ())
        is_full = edge.target in self._full and not self._always_fits(token)
        if edge.mutates or not (is_full or (token, path) in held):
            self._work.add((edge.target, token, path, edge.mutates))

    def _carry_back(self, edge: Edge, token: Token, path: Path) -> None:
        if edge.crossing or not isinstance(edge.target, (Name, Attribute, Index, Call)):
            return
        if edge.op is Op.SAME:
            self._work.add((edge.source, token, path, True))
        elif edge.op is Op.GET and len(path) < _DEEPEST:
            self._work.add((edge.source, token, (ANY, _unnamed(path[0])), True))


def _unnamed(key: str) -> str:
    """Two levels deep, names would multiply the tokens and tell little apart."""
    return key if key.isdigit() else ANY


def _is_copied_whole(edge: Edge) -> bool:
    """A copy of an object is of its class; a list made from its items is not."""
    call = edge.node
    return isinstance(call, Call) and (
        call.name.endswith("copy") or call.name in ("replace", "_replace", "evolve")
    )
