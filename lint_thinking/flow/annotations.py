"""What annotations say is in a cell: which classes, and where a value cannot be."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from lint_thinking.flow.cells import Cell, Op, Path
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.library import CONTEXT_MANAGERS
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, ITEM
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned

_SEQUENCES = {
    "list", "List", "Sequence", "MutableSequence", "Iterable", "Iterator", "AsyncIterator", "Set",
    "AsyncIterable", "Generator", "AsyncGenerator", "set", "frozenset", "deque", "Deque", "Queue",
    "Collection", "tuple", "Tuple",
}  # fmt: skip
_MAPPINGS = {"dict", "Dict", "Mapping", "MutableMapping", "defaultdict", "OrderedDict"}
_WRAPPERS = {"Optional", "Union", "Annotated", "Final", "ClassVar", "Awaitable", "ContextVar"}
_SCALARS = {"str", "int", "float", "bool", "Path", "datetime", "Literal", "Callable"}
#: Bases that give a class no members which could hold data.
_PLAIN_BASES = {"BaseModel", "Protocol", "ABC", "Generic", "TypedDict", "Enum", "StrEnum", "str"}
_JSON = ("dumps", "loads", "model_dump_json", "model_validate_json", "to_json")
_WALKABLE = ("__iter__", "__aiter__", "__getitem__")

#: One of the project's classes, False for a scalar, or True for anything.
Type = n.Class | bool


class Annotations:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._classes = graph, graph.classes
        self.written: dict[Cell, list[tuple[Type, Path]]] = defaultdict(list)
        for cell, annotation in self._annotated():
            self.written[cell] += self._types(annotation, (), 3)
        self.allows = cache(self._allows)
        calls = graph.program.all(n.Call)
        coding = [call for call in calls if call.name in _JSON]
        self._json = {*self._same(coding, True), *self._same(coding, False)}

    def scalars(self) -> Iterator[Cell]:
        """Not a `content: str`, which is often given a list of blocks."""
        for cell, types in self.written.items():
            is_scalar = all(kind is False and not path for kind, path in types)
            if is_scalar and getattr(cell, "name", "") != "content":
                yield cell

    def _same(self, cells: Iterable[Cell], forwards: bool) -> set[Cell]:
        """The variables that text passes through. As JSON, it holds more than its type says."""
        found, work = set(cells), list(cells)
        for cell in work:
            edges = (self._graph.outgoing if forwards else self._graph.incoming).get(cell, ())
            for edge in (each for each in edges if each.op in (Op.SAME, Op.CLONE)):
                other = edge.target if forwards else edge.source
                if other not in found and (forwards or getattr(other, "kind", "") != "field"):
                    found.add(other)
                    work.append(other)
        return found

    def _annotated(self) -> Iterator[tuple[Cell, Node]]:
        graph = self._graph
        for tree in graph.program.trees:
            parameters = (each for each in tree.all(n.Parameter) if "*" not in each.sign)
            yield from ((each, each.annotation) for each in parameters if each.annotation)
            plain = (f for f in tree.all(n.Function) if not f.has_decorator(*CONTEXT_MANAGERS))
            yield from ((graph.result(each), each.returns) for each in plain if each.returns)
            statements: list[n.Assign | n.Declare] = [*tree.all(n.Assign), *tree.all(n.Declare)]
            for target, annotation in ((s.kids[0], s.annotation) for s in statements):
                if annotation:
                    owners = [target.scope] if isinstance(target.scope, n.Class) else []
                    owners += graph.classes_of(target.kids[0])[:1] if target.kids else []
                    fields = (self._classes.field(cls, n.last_name(target)) for cls in owners)
                    yield target, annotation
                    yield from ((field, annotation) for field in fields)

    def _types(self, node: Node, path: Path, aliases: int) -> list[tuple[Type, Path]]:
        """Each with where in the value its objects are."""
        name = n.last_name(node.base if isinstance(node, n.Index) else node)
        if isinstance(node, (n.Binary, n.Tuple)):
            return [found for kid in node.kids for found in self._types(kid, path, aliases)]
        if (quoted := n.string_of(node)) is not None:
            words = re.findall(r"\w+", quoted)
            inner = (ITEM,) * bool(_SEQUENCES & {*words}) or (ANY,) * bool(_MAPPINGS & {*words})
            spelt = (cls for word in words for cls in self._classes.spelt(node, word))
            return [(True, path), *((cls, path + inner) for cls in spelt)]
        if name in _SCALARS or isinstance(node, (n.Const, n.Other)):
            return [(False, path)]
        if name in _SEQUENCES or name in _MAPPINGS:
            path = (*path, ANY if name in _MAPPINGS else ITEM)
            items = self._types(node.key, path, aliases) if isinstance(node, n.Index) else []
            # People write `dict[str, str]` for messages, whatever their content.
            return items + [(True, path)] * (name in _MAPPINGS or not items)
        if isinstance(node, n.Index):
            return self._types(node.key if name in _WRAPPERS else node.base, path, aliases)
        found: list[tuple[Type, Path]] = []
        for symbol in self._graph.symbols.of(node):
            if isinstance(symbol, n.Class):
                found.append((symbol, path))
            elif isinstance(symbol, n.Bind) and aliases and (value := assigned(symbol)):
                found += self._types(value, path, aliases - 1)  # `Part = Text | Image`
        return found or [(True, path)]

    def _allows(self, cell: Cell, path: Path, members: frozenset[str]) -> bool:
        """Whether there can be a value at the path; with `members`, one that has any of them."""
        for kind, place in self.written.get(cell) or [(True, ())]:
            if kind is False and not place and cell in self._json:
                return True
            pairs = zip(place, path, strict=False)
            if any(own == ITEM and key.isidentifier() for own, key in pairs):
                continue
            if place[:1] == (ANY,) and path[:1] == (ITEM,):
                continue
            rest = path[len(place) :]
            if kind is True or len(path) < len(place) or not (rest or members):
                return True
            below = self._classes.subtypes(kind) if isinstance(kind, n.Class) else []
            if any(self._has(cls, rest, members) for cls in below):
                return True
        return False

    def _has(self, cls: n.Class, path: Path, members: frozenset[str]) -> bool:
        classes = self._classes
        bases = (base for each in classes.ancestry(cls) for base in each.bases)
        outside = (b.kids[0] if isinstance(b, n.Index) else b for b in bases)
        if {n.last_name(base) for base in outside if not classes.named_by(base)} - _PLAIN_BASES:
            return True
        if not path:
            return any(classes.has(cls, name) for name in members)
        if classes.has_field(cls, path[0]):
            return self.allows(classes.field(cls, path[0]), path[1:], members)
        return path[0] == ANY or any(classes.methods(cls, name) for name in _WALKABLE)
