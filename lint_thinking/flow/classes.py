"""The project's classes: their ancestry, members and the annotations that name them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lint_thinking.flow.values import Cell
from lint_thinking.flow.writes import is_target
from lint_thinking.syntax.tree import Node, Tree

if TYPE_CHECKING:
    from lint_thinking.flow.graph import Graph

_LONGEST_IMPORT_CHAIN = 8
#: Bases whose subclasses say nothing about which class a value has.
_STRUCTURAL = frozenset({"Protocol", "TypedDict", "Enum", "StrEnum", "IntEnum"})
_OPTIONAL_NAME = re.compile(r"(?:Optional\[)?(\w+)(?:\]| \| None)?")


def decorated(function: Node, *names: str) -> bool:
    return function.kind == "function" and any(d.name in names for d in function.kids[0].kids)


def class_of(node: Node) -> Node | None:
    """The class whose method holds `node`."""
    while node.kind != "module":
        node = node.scope
        if node.kind == "class":
            return node
    return None


def _bases(cls: Node) -> list[Node]:
    return [base.kids[0] if base.kind == "index" else base for base in cls.kids[1].kids]


class Classes:
    """Resolves by imports alone, so that its answers never wait for the solver."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._ancestry: dict[Node, list[Node]] = {}
        self._fields: dict[Node, dict[str, None]] = {}
        self._descendants: dict[Node, list[Node]] = {}

    def resolve(self, node: Node) -> Node | None:
        """The project class that a name, a dotted name or a quoted name refers to."""
        scopes, program = self._graph.scopes, self._graph.program
        if node.kind == "name":
            return self._follow(scopes.reaching(node), 0)
        if node.kind == "const" and (match := _OPTIONAL_NAME.fullmatch(str(node.value))):
            return self._follow(scopes.defined(node.tree.root, match[1]), 0)
        if node.kind == "attr" and node.kids[0].kind == "name":
            for alias in scopes.reaching(node.kids[0]):
                if alias.kind == "alias":
                    _, module, member = alias.value
                    dotted = module + ("." if member and module.strip(".") else "") + member
                    return self._in_module(program.resolve(dotted, node.tree.path), node.value, 0)
        return None

    def _follow(self, bindings: list[Node], depth: int) -> Node | None:
        for binding in bindings:
            if binding.kind == "class":
                return binding
            if binding.kind == "alias" and binding.value[2] and depth < _LONGEST_IMPORT_CHAIN:
                stem = self._graph.program.resolve(binding.value[1], binding.tree.path)
                return self._in_module(stem, binding.value[2], depth + 1)
        return None

    def _in_module(self, stem: str | None, name: str, depth: int) -> Node | None:
        program = self._graph.program
        path = program.file_of(stem) if stem is not None else None
        tree = program.tree(path) if path else None
        return self._follow(self._graph.scopes.defined(tree.root, name), depth) if tree else None

    def ancestry(self, cls: Node) -> list[Node]:
        """The class and then its bases, in the order that a member is looked up."""
        if cls not in self._ancestry:
            self._ancestry[cls] = [cls]
            bases = [found for base in _bases(cls) if (found := self.resolve(base))]
            line = [ancestor for base in bases for ancestor in self.ancestry(base)]
            self._ancestry[cls] = list(dict.fromkeys([cls, *reversed(dict.fromkeys(line[::-1]))]))
        return self._ancestry[cls]

    def inherits(self, cls: Node, names: frozenset[str]) -> bool:
        return any(base.name in names for c in self.ancestry(cls) for base in _bases(c))

    def descendants(self, cls: Node) -> list[Node]:
        """The class and its subclasses."""
        if cls not in self._descendants:
            self._descendants[cls] = [cls]
            trees = self._graph.program.mentioning(cls.value, r"class \w+[(\[][^:]*\b%s\b")
            children = [
                other
                for tree in dict.fromkeys([cls.tree, *trees])
                for other in tree.of_kind("class")
                if any(b.name == cls.value and self.resolve(b) is cls for b in _bases(other))
            ]
            family = [cls, *(c for child in children for c in self.descendants(child))]
            self._descendants[cls] = list(dict.fromkeys(family))
        return self._descendants[cls]

    def family(self, cls: Node) -> list[Node]:
        """Every class whose methods can share a `self` with this one's."""
        return list(dict.fromkeys(a for d in self.descendants(cls) for a in self.ancestry(d)))

    def members(self, cls: Node, name: str, skip: int = 0) -> list[Node]:
        for ancestor in self.ancestry(cls)[skip:]:
            if found := self._graph.scopes.defined(ancestor, name):
                return [m for m in found if not decorated(m, "overload", "setter")]
        return []

    def declared_fields(self, cls: Node) -> dict[str, None]:
        """In the order that a generated constructor takes them."""
        if cls not in self._fields:
            self._fields[cls] = {
                statement.kids[0].name: None
                for ancestor in reversed(self.ancestry(cls))
                for statement in ancestor.kids[2].kids
                if statement.value == "annotated"
            }
        return self._fields[cls]

    @staticmethod
    def own_accesses(classes: list[Node], name: str) -> Iterator[Node]:
        """Each `self.name` in these classes."""
        for cls in classes:
            for access in cls.tree.named("attr", name):
                base = access.kids[0]
                if access in cls and (base.name in ("self", "cls", "super", cls.value)):
                    yield access

    def take_instances(self, cls: Node, cell: Cell, kind: str = "instance") -> None:
        for descendant in self.descendants(cls):
            self._graph.make(cell, kind, descendant)

    def take_annotated(self, annotation: Node, cell: Cell) -> bool:
        """Fill `cell` from an annotation that names project classes, and say whether it does."""
        options = [annotation]
        if annotation.kind == "binary":
            options = annotation.kids
        elif annotation.kind == "index" and annotation.kids[0].name == "Optional":
            options = annotation.kids[1:]
        options = [o for o in options if not (o.kind == "const" and o.value is None)]
        found = [cls for option in options if (cls := self.resolve(option))]
        if len(found) < len(options) or any(self.inherits(cls, _STRUCTURAL) for cls in found):
            return False
        for cls in found:
            self.take_instances(cls, cell)
        return bool(found)

    def take_inherited(self, access: Node, cell: Cell) -> None:
        cls = class_of(access)
        members = self.members(cls, access.value, skip=1) if cls else []
        for member in members:
            self._graph.take(member, cell)
        if not members:
            self._graph.make(cell, "opaque", access)

    def take_decorated(self, wrapper: Node, cell: Cell) -> bool:
        """Fill a wrapper's `self` with the classes whose methods its decorator is put on."""
        while wrapper.scope.kind == "function":
            wrapper = wrapper.scope
        trees = self._graph.program.mentioning(wrapper.value, r"@[\w.]*%s\b")
        methods = [
            f for tree in trees for f in tree.of_kind("function") if decorated(f, wrapper.value)
        ]
        owners = dict.fromkeys(method.scope for method in methods if method.scope.kind == "class")
        for cls in owners:
            self.take_instances(cls, cell)
        return bool(owners)

    def wrapper_accesses(self, cls: Node, name: str) -> Iterator[Node]:
        """Each `self.name` in the project's decorators on this class's methods."""
        methods = (statement for statement in cls.kids[2].kids if statement.kind == "function")
        for decorator in dict.fromkeys(d.name for method in methods for d in method.kids[0].kids):
            for tree in self._graph.program.mentioning(decorator, r"def %s\(") if decorator else ():
                for function in tree.named("function", decorator):
                    yield from (access for access in tree.named("attr", name) if access in function)

    def take_look_alikes(self, parameter: Node, cell: Cell) -> None:
        """Guess the class of a parameter that nothing fills, from the members that are used."""
        uses = self._graph.scopes.uses(parameter)
        names = list(dict.fromkeys(u.parent.value for u in uses if u.parent.kind == "attr"))
        if not names or not self._graph.program.small:
            return
        trees = self._graph.program.mentioning(names[0], r"(?:self\.|def |    )%s\b[^.\n]*[=:]")
        fitting = [cls for tree in trees for cls in self._with_members(tree, names)]
        if len(fitting) == 1:
            self.take_instances(fitting[0], cell)

    def _with_members(self, tree: Tree, names: list[str]) -> Iterator[Node]:
        for cls in tree.of_kind("class"):
            if all(
                self._graph.scopes.defined(cls, name)
                or any(is_target(access) for access in self.own_accesses([cls], name))
                for name in names
            ):
                yield cls
