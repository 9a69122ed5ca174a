"""Who calls whom, and what flows where. `wiring.build_graph` fills it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, TypeVar

from lint_thinking.flow.cells import Cell, Edge, Grade, Link, Op, Path, Place, Token
from lint_thinking.flow.classes import Classes
from lint_thinking.flow.program import Program
from lint_thinking.flow.symbols import Symbols
from lint_thinking.syntax.nodes import Call, Class, Function, Node, last_name
from lint_thinking.syntax.scopes import Scopes

T = TypeVar("T")


class Graph:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.scopes = Scopes()
        self.symbols = Symbols(program, self.scopes)
        self.classes = Classes(program, self.scopes, self.symbols)
        self.incoming: dict[Cell, list[Edge]] = {}
        self.outgoing: dict[Cell, list[Edge]] = {}
        #: What each cell can hold, where in its value, and on what evidence.
        self.held: dict[Cell, dict[tuple[Token, Path], Grade]] = {}
        #: Traces that were cut short, by where they started.
        self.exhausted: list[Node] = []
        #: The same for questions about one expression, which have small budgets of their own.
        self.over_budget: list[Node] = []
        #: The files with a cell that could hold more objects than were kept track of.
        self.crowded: set[str] = set()
        #: The cells whose values cannot be changed in place.
        self.scalars: Container[Cell] = ()
        #: Whether the value at a path in a cell can be changed in place, there or further on.
        self.may_change: Callable[[Cell, Path], bool] = lambda *_: True
        self.annotated: Container[Cell] = ()
        #: Whether annotations let a cell hold, at a path, an object with one of some members.
        self.allows: Callable[[Cell, Path, frozenset[str]], bool] = lambda *_: True
        self._callees: dict[Node, list[Link]] = defaultdict(list)
        self._callers: dict[Function, list[Link]] = defaultdict(list)
        self._answers: dict[object, Any] = {}
        self._places: dict[tuple[Node, str], Place] = {}

    def remembered(self, question: Callable[[Graph], T]) -> T:
        """Works out an answer about the whole program once, for a graph that is fully built."""
        if question not in self._answers:
            self._answers[question] = question(self)
        answer: T = self._answers[question]
        return answer

    def add(self, edge: Edge) -> None:
        self.incoming.setdefault(edge.target, []).append(edge)
        self.outgoing.setdefault(edge.source, []).append(edge)

    def add_link(self, link: Link) -> None:
        self._callees[link.site].append(link)
        self._callers[link.function].append(link)

    def sort_links(self) -> None:
        for links in (*self._callees.values(), *self._callers.values()):
            links.sort(key=lambda link: (link.site.position, link.function.position))

    def sever(self, call: Node) -> None:
        """Say that a call into a library gives something new, not what it was handed."""
        self._remove([e for e in self.incoming.get(call, ()) if e.op in (Op.PASS, Op.DERIVE)])

    def unlink(self, link: Link) -> None:
        """Say that a call does not run a function."""
        function = link.function
        self._callees[link.site].remove(link)
        self._callers[function].remove(link)
        edges = [edge for each in function.parameters for edge in self.incoming.get(each, ())]
        edges += self.outgoing.get(self.result(function), ())
        self._remove([edge for edge in edges if edge.node is link.site])

    def _remove(self, edges: list[Edge]) -> None:
        for edge in edges:
            self.incoming[edge.target].remove(edge)
            self.outgoing[edge.source].remove(edge)

    def result(self, function: Function) -> Place:
        if (function, "") not in self._places:
            self._places[function, ""] = Place("result", function)
        return self._places[function, ""]

    def variable(self, scope: Node, name: str) -> Place:
        """A module's or a function's variable, as other functions see it."""
        if (scope, name) not in self._places:
            self._places[scope, name] = Place("variable", scope, name)
        return self._places[scope, name]

    def callees(self, site: Node) -> Sequence[Link]:
        return self._callees.get(site, ())

    def callers(self, function: Node) -> Sequence[Link]:
        return self._callers.get(function, ()) if isinstance(function, Function) else ()

    def calls_above(
        self, nodes: Iterable[Node], depth: int, grade: Grade = Grade.GUESSED
    ) -> set[Node]:
        """The nodes, and the calls that run them through at most `depth` functions."""
        found = level = set(nodes)
        for _ in range(depth):
            level = {k.site for node in level for k in self.callers(node.scope) if k.grade <= grade}
            found = found | level
        return found

    def is_callbacks_result(self, edge: Edge) -> bool:
        """`Tool.from_function(search)` is only guessed to give what `search` returns."""
        is_return = edge.crossing < 0 and edge.grade is Grade.GUESSED
        links = self.callees(edge.node) if is_return else ()
        return any(link.deferred and self.result(link.function) is edge.source for link in links)

    def tokens(self, cell: Cell, grade: Grade = Grade.GUESSED) -> list[Token]:
        if not (held := self.held.get(cell)):
            return []
        return [token for (token, path), own in held.items() if not path and own <= grade]

    def library_names(self, cell: Cell) -> list[str]:
        """`httpx.post`; `anthropic.Anthropic().messages` for what a library's call gives."""
        return sorted(t.name for t in self.tokens(cell) if t.kind in ("library", "object"))

    def classes_of(self, cell: Cell, grade: Grade = Grade.GUESSED) -> list[Class]:
        """The project's classes that the value can be an instance of."""
        return self._classes(t for t in self.tokens(cell, grade) if t.kind != "class")

    def classes_called(self, callee: Cell) -> list[Class]:
        return self._classes(token for token in self.tokens(callee) if token.kind == "class")

    def constructions(self, cls: Node) -> list[Call]:
        """The calls that make an instance: of the class, or of a method that calls `cls`."""
        named = self.program.named(Call, last_name(cls))
        factories = (link for made in cls.named(Call, "cls") for link in self.callers(made.scope))
        direct = [call for call in named if cls in self.classes_called(call.callee)]
        return direct + [link.site for link in factories if isinstance(link.site, Call)]

    def _classes(self, tokens: Iterable[Token]) -> list[Class]:
        found: set[Class] = set()
        for token in tokens:
            if isinstance(token.node, Class):
                open_ended = token.kind == "subtype"
                found.update(self.classes.subtypes(token.node) if open_ended else [token.node])
        return sorted(found, key=lambda cls: cls.position)
