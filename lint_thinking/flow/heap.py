"""What the fields of lists, dicts, instances, modules and unknown objects can hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lint_thinking.flow.classes import decorated
from lint_thinking.flow.control import enclosing
from lint_thinking.flow.values import CONTAINERS, Cell, Value
from lint_thinking.flow.writes import ITEMS, Write, is_target, stored, writes_through
from lint_thinking.syntax.tree import Node, Tree

if TYPE_CHECKING:
    from lint_thinking.flow.graph import Graph

#: How far into an unknown object its members are told apart.
_DEEPEST = 7
#: Streamlit's place for what outlasts a run of the script. Only the project fills it.
SESSION_STATE = "session_state"
_FOREIGN_STORE = r"\.%s(?<!self\.%s)\s*(?::[^=\n]+)?[-+|]?=[^=]"


class Heap:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._solver = graph.solver
        self._watched: set[Node] = set()

    def read(self, value: Value, key: str, cell: Cell) -> None:
        if value.kind == "scalar":
            if key == "value":  # An enum member.
                self._solver.add(cell, value)
            return
        if value.kind == "instance" and cell.node:
            for method in self._graph.classes.members(value.node, key):
                if decorated(method, "property", "cached_property"):
                    self._graph.calls.link_property(cell.node, method, cell)
                    return
        self._solver.flow(self.field(value, key), cell)

    def field(self, value: Value, key: str) -> Cell:
        if value.kind == "class":
            value = self._graph.value("instance", value.node)[0]
        if value.kind != "tuple" and key.isdigit():
            key = ITEMS
        cell = value.fields.get(key)
        if cell is None:
            cell = value.fields[key] = Cell(None, value, key)
            self._solver.later(self._fill, value, key, cell)
        return cell

    def _fill(self, value: Value, key: str, cell: Cell) -> None:
        for write in list(value.writes):
            self._apply(write, value, cell)
        if value.original:
            self._solver.listen(
                self.field(value.original, key),
                lambda member: self._solver.add(cell, self.deep_copy(member, value.node)),
            )
        elif value.kind in CONTAINERS:
            self._fill_container(value, key, cell)
        elif value.kind == "instance":
            self._fill_instance(value, key, cell)
        elif value.kind == "module":
            self._fill_module(value, key, cell)
        elif value.kind == "external" and key == SESSION_STATE:
            self._solver.add(cell, self._graph.named("dict", value.node, (key,)))
            for tree in self._graph.program.mentioning(key, "%s"):
                for access in (*tree.named("attr", key), *tree.named("name", key)):
                    self._graph.cell(access)
        elif value.kind == "external":
            if len(value.path) < _DEEPEST:
                member = self._graph.named("external", value.node, (*value.path, key))
                self._solver.add(cell, value if key == ITEMS else member)
        elif value.kind == "opaque":
            self._add_unknown_member(value, key, cell)
        self.find_writes(value)

    def find_writes(self, value: Value) -> None:
        if value.kind in ("list", "dict", "copy", "opaque"):
            self._solver.track(value)

    def _add_unknown_member(self, value: Value, key: str, cell: Cell) -> None:
        if len(value.path) < _DEEPEST and (key == ITEMS or value.path.count(key) < 2):
            member = Value("opaque", value.node, (*value.path, key))
            member.root = value.root
            self._solver.add(cell, member)

    def deep_copy(self, value: Value, node: Node) -> Value:
        if value.kind not in (*CONTAINERS, "opaque"):
            return value
        original = value.original or value
        copy = self._graph.value("copy", node, original)[0]
        copy.original = original
        return copy

    def _fill_container(self, value: Value, key: str, cell: Cell) -> None:
        graph = self._graph
        sliced_text = value.node.kind == "slice"  # It may be JSON that is then parsed.
        if value.kind in ("list", "tuple") and not (key == ITEMS or key.isdigit() or sliced_text):
            return
        own = [entry for entry in value.entries if key in (entry.key, ITEMS)]
        for entry in own:
            if entry.each:
                self._solver.flow(graph.read(graph.cell(entry.node), ITEMS), cell)
            else:
                graph.take(entry.node, cell)
        for source in value.sources:
            if key == ITEMS or not any(entry.node.order > source.order for entry in own):
                self._solver.flow(graph.read(graph.cell(source), key), cell)

    def _fill_instance(self, value: Value, key: str, cell: Cell) -> None:
        graph, cls = self._graph, value.node
        if key == ITEMS:
            for method in graph.classes.members(cls, "__iter__"):
                self._solver.flow(graph.read(graph.calls.result(method), ITEMS), cell)
            return
        members = graph.classes.members(cls, key)
        for member in members:
            graph.take(member, cell)
        if any(member.kind == "function" for member in members):
            return
        own = [
            write
            for access in graph.classes.own_accesses(graph.classes.ancestry(cls), key)
            for write in writes_through(access.kids[0])
            if write.key == key
        ]
        for write in own:
            self.record(value, write)
        self._watch_stores(key, cls.value)
        graph.calls.fill_from_constructors(value, key, cell)

        def fill_if_empty() -> None:
            if not cell.values:
                self._solver.add(cell, graph.value("opaque", cls, key)[0])

        self._solver.when_idle(fill_if_empty)

    def _fill_module(self, value: Value, key: str, cell: Cell) -> None:
        graph, (stem,) = self._graph, value.path
        inner = graph.program.submodule(stem, key)
        path = graph.program.file_of(stem)
        tree = graph.program.tree(path) if path and not inner else None
        bindings = graph.scopes.defined(tree.root, key) if tree else []
        for binding in bindings:
            graph.take(binding, cell)
        if any(binding.kind == "bind" for binding in bindings):
            self._watch_stores(key, stem.rpartition("/")[2])
        if inner:
            self._solver.add(cell, graph.named("module", value.node, (inner,)))
            if path and graph.program.says(path, key, r"from \S*\.%s import[^\n]*\b%s\b"):
                package = graph.program.tree(path)
                for binding in graph.scopes.defined(package.root, key) if package else ():
                    graph.take(binding, cell)
        elif not bindings and not (tree and self.take_starred(tree, key, cell)):
            self._solver.add(cell, graph.named("external", value.node, (*stem.split("/"), key)))

    def take_starred(self, tree: Tree, name: str, cell: Cell) -> bool:
        """Look `name` up in the project modules that `tree` imports everything from."""
        graph, found = self._graph, False
        for alias in graph.scopes.defined(tree.root, "*"):
            stem = graph.program.resolve(alias.value[1], tree.path)
            path = graph.program.file_of(stem) if stem else None
            if stem and path and graph.program.says(path, name, r"(?m)^(?:\w+ )*%s\b"):
                self.read(graph.named("module", alias, (stem,)), name, cell)
                found = True
        return found

    def _watch_stores(self, key: str, owner: str) -> None:
        for tree in self._graph.program.mentioning(key, _FOREIGN_STORE, owner):
            for access in tree.named("attr", key):
                if is_target(access) and access.kids[0].name != "self":
                    self.watch(access.kids[0])

    def watch(self, base: Node) -> None:
        """Record the writes made through `base` on each object that it can give."""
        if base not in self._watched:
            self._watched.add(base)
            for write in writes_through(base):
                self._listen_for(write)

    def _listen_for(self, write: Write) -> None:
        self._solver.listen(self._graph.cell(write.base), lambda value: self.record(value, write))

    def record(self, value: Value, write: Write) -> None:
        if value.kind == "class":
            value = self._graph.value("instance", value.node)[0]
        if value.kind == "instance" and write.action not in ("set", "augment"):
            return
        if value.kind != "scalar" and write not in value.writes:
            value.writes[write] = None
            for cell in list(value.fields.values()):
                self._apply(write, value, cell)

    def _apply(self, write: Write, value: Value, cell: Cell) -> None:
        graph = self._graph
        if write.value is None or write.action == "augment":
            return
        if write.merges:
            if write.action == "update" or cell.key == ITEMS:
                self._solver.flow(graph.read(graph.cell(write.value), cell.key), cell)
        elif copied := self._copied_by_key(write):
            self._solver.flow(graph.read(graph.cell(copied), cell.key), cell)
        elif write.key == cell.key or (cell.key == ITEMS and value.kind == "dict"):
            annotation = write.node.kids[1] if write.node.value == "annotated" else None
            if not (annotation and graph.classes.take_annotated(annotation, cell)):
                graph.take(write.value, cell)

    def _copied_by_key(self, write: Write) -> Node | None:
        loop, value = enclosing(write.node, "for"), stored(write)
        if write.action == "set" and loop and value and write.where:
            return self._graph.library.copied_by_key(write.where, value, loop)
        return None
