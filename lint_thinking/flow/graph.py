"""Which objects each expression can give. Only what a question needs is worked out."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from lint_thinking.flow.calls import Calls, Link
from lint_thinking.flow.classes import Classes
from lint_thinking.flow.escapes import Escapes
from lint_thinking.flow.heap import Heap
from lint_thinking.flow.library import Library
from lint_thinking.flow.program import Program
from lint_thinking.flow.scopes import Scopes
from lint_thinking.flow.values import Cell, Entry, Solver, Value
from lint_thinking.flow.writes import ITEMS, Write, is_target, key_of
from lint_thinking.syntax.tree import Node

#: Expressions worked out before the graph stops growing.
CELL_BUDGET = 150_000
#: And in a thrifty graph, for one question, so that no single one uses them all up.
_QUESTION_BUDGET = 2_500


class Graph:
    def __init__(
        self, program: Program, same_data: frozenset[str] = frozenset(), thrifty: bool = False
    ) -> None:
        """`same_data` names methods of unknown objects that give the same data in another form."""
        self.program = program
        self.scopes = Scopes()
        self.solver = Solver(Escapes(self).follow)
        self.classes = Classes(self)
        self.heap = Heap(self)
        self.calls = Calls(self)
        self.library = Library(self, same_data)
        self.budget_spent = False
        self._thrifty = thrifty
        self._asked_at = 0
        self._cells: dict[Node, Cell] = {}
        self._values: dict[Hashable, Value] = {}

    # Questions. Each runs the solver, so the code that wires cells must not ask them.

    def settled(self, cell: Cell) -> list[Value]:
        self.solve()
        return list(cell.values)

    def values(self, node: Node) -> list[Value]:
        return self.settled(self.cell(node))

    def field(self, value: Value, key: str = ITEMS) -> list[Value]:
        return self.settled(self.heap.field(value, key))

    def writes(self, value: Value) -> list[Write]:
        """For an instance, only the writes to the fields that have been asked for."""
        self.heap.find_writes(value)
        self.solve()
        return list(value.writes)

    def holders(self, value: Value) -> list[Node]:
        """The expressions that can give `value`."""
        self.solver.track(value)
        self.solve()
        return [cell.node for cell in value.holders if cell.node]

    def callees(self, node: Node) -> list[Link]:
        """For a call, or an attribute that is a property."""
        self.values(node)
        return list(self.calls.from_site.get(node, ()))

    def callers(self, function: Node) -> list[Link]:
        self.calls.find_callers(function)
        self.solve()
        return list(self.calls.to_function.get(function, ()))

    def givers(self, link: Link) -> list[Link]:
        """For a call of a callback: the calls of its helper that hand over this very callback."""
        callee, helper = next(iter(link.site.kids), None), link.site.scope
        bindings = self.scopes.reaching(callee) if callee and callee.kind == "name" else []
        if len(bindings) != 1 or bindings[0].kind != "param":
            return []
        return [
            giver
            for giver in self.callers(helper)
            if (given := giver.given.get(bindings[0]))
            and any(value.node is link.function for value in self.values(given))
        ]

    def external_names(self, node: Node) -> list[str]:
        return [value.dotted for value in self.values(node) if value.dotted]

    def solve(self) -> None:
        self.solver.run()
        self._asked_at = len(self._cells)

    def _is_spent(self, node: Node) -> bool:
        count = len(self._cells)
        long_question = self._thrifty and count - self._asked_at > _QUESTION_BUDGET
        long_question = long_question and node.tree.path not in self.program.start_paths
        self.budget_spent |= long_question or count > CELL_BUDGET
        return long_question or count > CELL_BUDGET

    # Wiring.

    def value(self, kind: str, node: Node, tag: Hashable = None) -> tuple[Value, bool]:
        """The one value of this kind made at `node`, and whether it is new."""
        key = (kind, node, tag)
        if key in self._values:
            return self._values[key], False
        self._values[key] = Value(kind, node)
        return self._values[key], True

    def make(self, cell: Cell, kind: str, node: Node, tag: Hashable = None) -> Value:
        value = self.value(kind, node, tag)[0]
        self.solver.add(cell, value)
        return value

    def named(self, kind: str, node: Node, path: tuple[str, ...]) -> Value:
        if (kind, path) not in self._values:
            self._values[kind, path] = Value(kind, node, path)
        return self._values[kind, path]

    def cell(self, node: Node) -> Cell:
        cell = self._cells.get(node)
        if cell is None:
            cell = self._cells[node] = Cell(node)
            wire: Callable[[Node, Cell], None] = getattr(self, f"_{node.kind}", self._scalar)
            self.solver.later(self._unknown if self._is_spent(node) else wire, node, cell)
        return cell

    def take(self, node: Node, cell: Cell) -> None:
        self.solver.flow(self.cell(node), cell)

    def read(self, base: Cell, key: str, cell: Cell | None = None) -> Cell:
        cell = cell or Cell()
        cell.base, cell.key = base, key
        self.solver.listen(base, lambda value: self.heap.read(value, key, cell))
        return cell

    def _scalar(self, node: Node, cell: Cell) -> None:
        self.make(cell, "scalar", node)

    def _unknown(self, node: Node, cell: Cell) -> None:
        self.make(cell, "opaque", node)

    _yield = _yieldfrom = _unknown

    def _name(self, node: Node, cell: Cell) -> None:
        bindings = self.scopes.reaching(node)
        for binding in bindings:
            self.take(binding, cell)
        if not bindings and not self.heap.take_starred(node.tree, node.value, cell):
            self.solver.add(cell, self.library.undefined(node))

    def _bind(self, node: Node, cell: Cell) -> None:
        parent = node.parent
        if parent.kind == "augment":
            self._name(node, cell)
        elif parent.kind in ("assign", "walrus"):
            if not (parent.value and self.classes.take_annotated(parent.kids[1], cell)):
                self.take(parent.kids[-1], cell)
        elif parent.kind == "declare":
            self.classes.take_annotated(parent.kids[1], cell)
        else:
            self.take_assigned(node, cell)

    def take_assigned(self, target: Node, cell: Cell) -> None:
        """Fill `cell` with what a target or a pattern receives."""
        parent = target.parent
        kind = parent.kind
        if kind in ("assign", "walrus"):
            self.take(parent.kids[-1], cell)
        elif kind in ("for", "clause"):
            self.read(self.cell(parent.kids[1]), ITEMS, cell)
        elif kind in ("item", "case"):
            self.take((parent if kind == "item" else parent.parent).kids[0], cell)
        elif kind in ("is_any", "is_either"):
            self.take_assigned(parent, cell)
        elif kind in ("tuple", "list", "is_sequence", "star", "pair", "keyword"):
            whole = Cell()
            self.take_assigned(
                parent if kind in ("tuple", "list", "is_sequence") else parent.parent, whole
            )
            if kind == "star":
                rest = self.make(cell, "list", target)
                self.read(whole, ITEMS, self.heap.field(rest, ITEMS))
            elif kind in ("pair", "keyword"):
                self.read(whole, parent.value or key_of(parent.kids[0]), cell)
            else:
                self.read(whole, str(parent.kids.index(target)), cell)
        else:
            self._unknown(target, cell)

    def _param(self, node: Node, cell: Cell) -> None:
        self.calls.fill_parameter(node, cell)

    def _alias(self, node: Node, cell: Cell) -> None:
        _, dotted, member = node.value
        stem = self.program.resolve(dotted, node.tree.path)
        if stem is None:
            module = self.named("external", node, tuple(dotted.split(".")))
        else:
            module = self.named("module", node, (stem,))
        if member:
            self.heap.read(module, member, cell)
        else:
            self.solver.add(cell, module)

    def _function(self, node: Node, cell: Cell) -> None:
        self.make(cell, node.kind, node)

    _class = _function

    def _attr(self, node: Node, cell: Cell) -> None:
        base = node.kids[0]
        if is_target(node) and node.parent.kind != "augment":
            self.take_assigned(node, cell)
        elif base.kind == "call" and base.name == "super":
            self.classes.take_inherited(node, cell)
        else:
            self.read(self.cell(base), node.value, cell)

    def _index(self, node: Node, cell: Cell) -> None:
        base, key = node.kids
        if is_target(node) and node.parent.kind != "augment":
            self.take_assigned(node, cell)
        else:
            position = key.kind == "const" and isinstance(key.value, int) and key.value >= 0
            self.read(self.cell(base), str(key.value) if position else key_of(key), cell)

    def _slice(self, node: Node, cell: Cell) -> None:
        self.make(cell, "list", node).sources = node.kids[:1]

    def _list(self, node: Node, cell: Cell) -> None:
        starred = [kid.kids[0] for kid in node.kids if kid.kind == "star"]
        value = self.make(cell, "tuple" if node.kind == "tuple" and not starred else "list", node)
        value.sources = starred
        value.entries = [
            Entry(str(index) if value.kind == "tuple" else ITEMS, kid)
            for index, kid in enumerate(node.kids)
            if kid.kind != "star"
        ]

    _tuple = _set = _list

    def _dict(self, node: Node, cell: Cell) -> None:
        value = self.make(cell, "dict", node)
        value.sources = [kid.kids[0] for kid in node.kids if kid.kind == "spread"]
        value.entries = [Entry(key_of(k.kids[0]), k.kids[1]) for k in node.kids if k.kind == "pair"]

    def _comp(self, node: Node, cell: Cell) -> None:
        element, clause = node.kids[:2]
        value = self.make(cell, "dict" if node.value == "dict" else "list", node)
        if node.value != "dict":
            value.entries = [Entry(ITEMS, element)]
        elif copied := self.library.copied_by_key(element.kids[0], element.kids[1], clause):
            value.sources = [copied]
        else:
            value.entries = [Entry(ITEMS, element.kids[1])]

    def _binary(self, node: Node, cell: Cell) -> None:
        if node.value == "*" and node.kids[0].kind == "list":
            self.make(cell, "list", node).sources = node.kids[:1]
        elif node.value not in ("+", "|") or any(k.kind in ("const", "text") for k in node.kids):
            self._scalar(node, cell)
        else:
            self.make(cell, "list" if node.value == "+" else "dict", node).sources = node.kids

    def _or(self, node: Node, cell: Cell) -> None:
        for operand in node.kids:
            self.take(operand, cell)

    def _and(self, node: Node, cell: Cell) -> None:
        self.take(node.kids[-1], cell)

    _walrus = _keyword = _and

    def _ifexp(self, node: Node, cell: Cell) -> None:
        self.take(node.kids[0], cell)
        self.take(node.kids[2], cell)

    def _call(self, node: Node, cell: Cell) -> None:
        self.calls.wire(node, cell)
