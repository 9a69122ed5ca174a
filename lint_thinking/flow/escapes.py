"""Follows a tracked value forwards, by asking for each cell that it could move to next."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lint_thinking.flow.calls import Invocation, Link
from lint_thinking.flow.scopes import binder
from lint_thinking.flow.values import Cell, Value
from lint_thinking.flow.writes import ITEMS, called, is_target, key_of, writes_through
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.graph import Graph

_BINDINGS = ("bind", "param", "alias", "function", "class")
_PASSING = ("ifexp", "and", "or", "walrus", "attr", "index", "slice", "binary")
_FOREIGN_ACCESS = r"\.%s\b(?<!self\.%s)"


class Escapes:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._asked: set[tuple[Node, str]] = set()

    def follow(self, cell: Cell) -> None:
        node, owner = cell.node, cell.owner
        if node is not None and node.kind in _BINDINGS and node.value != "<lambda>":
            self._to_uses(node)
        elif node is not None and node.kind in ("attr", "index") and is_target(node):
            self._to_field(node.kids[0], node.value or key_of(node.kids[1]))
            if node.parent.kind == "augment":
                self._graph.heap.watch(node)
        elif node is not None:
            self._graph.heap.watch(node)
            self._to_parent(node)
        elif owner is None:
            return
        elif owner.kind == "function":
            self._graph.calls.find_callers(owner.node)
        elif owner.kind == "instance":
            self._to_accesses(owner.node, cell.key)
        elif owner.kind not in ("module", "external"):
            self._graph.solver.track(owner)

    def _to_uses(self, binding: Node) -> None:
        graph = self._graph
        graph.heap.watch(binding)
        owner, name = graph.scopes.owner(binding), binding.name
        for use in graph.scopes.uses(binding):
            graph.cell(use)
        if owner.kind == "class":
            self._to_accesses(owner, name)
        elif owner.kind == "module" and binding.kind != "alias":
            module = binding.tree.path.removesuffix(".py").removesuffix("/__init__")
            pattern = r"%s\b(?<!def %s)(?<!self\.%s)"
            for tree in graph.program.mentioning(name, pattern, module.rpartition("/")[2]):
                aliases = [a for a in tree.of_kind("alias") if a.value[2] == name]
                starred = tree.named("name", name) if graph.scopes.defined(tree.root, "*") else []
                dotted = [a for a in tree.named("attr", name) if self._is_imported(a.kids[0])]
                for node in (*aliases, *dotted, *starred):
                    graph.cell(node)

    def _is_imported(self, node: Node) -> bool:
        while node.kind == "attr":
            node = node.kids[0]
        bindings = self._graph.scopes.reaching(node) if node.kind == "name" else []
        return any(binding.kind == "alias" for binding in bindings)

    def _to_accesses(self, cls: Node, name: str) -> None:
        if (cls, name) in self._asked or name == ITEMS:
            return
        self._asked.add((cls, name))
        graph = self._graph
        foreign = [
            access
            for tree in graph.program.mentioning(name, _FOREIGN_ACCESS, cls.value)
            for access in tree.named("attr", name)
            if access.kids[0].name != "self"
        ]
        foreign += graph.classes.wrapper_accesses(cls, name)
        for access in (*graph.classes.own_accesses(graph.classes.family(cls), name), *foreign):
            if not is_target(access) or access.parent.kind == "augment":
                graph.cell(called(access) or access)

    def _to_field(self, base: Node, key: str) -> None:
        graph = self._graph
        graph.heap.watch(base)
        graph.solver.listen(graph.cell(base), lambda value: self._into(value, key))

    def _into(self, container: Value, key: str) -> None:
        if container.kind != "scalar":
            self._graph.heap.field(container, key)

    def _to_container(self, maker: Node, key: str) -> None:
        self._graph.solver.listen(self._graph.cell(maker), lambda value: self._into(value, key))

    def _to_targets(self, target: Node) -> None:
        if target.kind in ("bind", "attr", "index"):
            self._graph.cell(target)
        elif target.kind == "slice":
            self._to_field(target.kids[0], ITEMS)
        else:
            for kid in target.kids:
                self._to_targets(kid)

    def _to_parent(self, node: Node) -> None:
        graph, parent = self._graph, node.parent
        kind = parent.kind
        if kind in ("assign", "walrus") and node is parent.kids[-1]:
            for target in parent.kids[: 1 if parent.value else -1]:
                self._to_targets(target)
        if kind in _PASSING:
            self._to_expression(parent)
        elif kind in ("for", "clause", "item"):
            self._to_targets(parent.kids[kind == "item"])
        elif kind == "match":
            for case in parent.kids[1:]:
                self._to_targets(case.kids[0])
        elif kind == "augment":
            self._to_field(parent.kids[0], ITEMS)
        elif kind in ("return", "yield", "yieldfrom"):
            result = graph.calls.result(parent.scope)
            if kind != "return":
                graph.solver.listen(result, lambda value: self._into(value, ITEMS))
        elif kind in ("list", "set", "tuple", "comp") and binder(node).kind != "delete":
            self._to_container(parent, str(parent.kids.index(node)))
        elif kind == "pair":
            self._to_container(parent.parent, key_of(parent.kids[0]))
        elif kind == "call":
            self._to_callee(parent, node)
        elif kind in ("keyword", "star", "spread") and parent.parent.kind == "call":
            self._to_callee(parent.parent, parent)
        elif kind in ("star", "spread"):
            self._to_copy(node, parent.parent)
        elif kind == "param":
            graph.cell(parent)

    def _to_expression(self, node: Node) -> None:
        if is_target(node) and node.parent.kind != "augment":
            return
        call = called(node)
        self._graph.cell(call or node)
        if node.kind in ("slice", "binary"):
            self._to_copy(node.kids[0], node)
        elif call and node.value in ("copy", "values"):
            self._to_copy(node.kids[0], call)

    def _to_copy(self, source: Node, maker: Node) -> None:
        """A copy holds what the original does, so the fields of interest carry over."""
        graph = self._graph

        def carry(original: Value) -> None:
            for key in [ITEMS] if original.kind in ("list", "tuple") else list(original.fields):
                self._to_container(maker, key)

        graph.solver.listen(graph.cell(source), carry)

    def _to_callee(self, call: Node, argument: Node) -> None:
        graph, callee = self._graph, call.kids[0]
        result = graph.cell(call)
        if argument is callee:
            return
        for write in writes_through(callee.kids[0]) if callee.kind == "attr" else ():
            if write.value is not None and write.value in argument:
                self._to_field(write.base, write.key)

        def into_result(value: Value) -> None:
            if value.kind == "instance":
                given = graph.calls.field_arguments(value.node, Invocation.of(call))
                for key in (key for key, node in given.items() if node in argument):
                    if graph.calls.has_generated_field(value.node, key):
                        self._into(value, key)
            elif value.node is call and value.kind in ("list", "dict", "copy"):
                self._into(value, argument.value if argument.kind == "keyword" else ITEMS)
            elif value.node is call and value.kind == "partial":
                graph.solver.track(value)

        graph.solver.listen(result, into_result)
        graph.calls.on_link(call, lambda link: self._to_parameter(link, argument))

    def _to_parameter(self, link: Link, argument: Node) -> None:
        graph = self._graph
        named = [p for p, given in link.given.items() if given in argument]
        for parameter in named or [p for p in link.parameters if p not in link.given]:
            if named or argument.kind in ("star", "spread") or parameter.value[0] == "*":
                graph.cell(parameter)
            if not named and parameter.value[0] == "*":
                key = argument.value if argument.kind == "keyword" else ITEMS
                self._into(graph.calls.collected(link, parameter), key)
