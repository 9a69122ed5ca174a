"""What builtins and the standard library do with the objects that they are given."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING

from lint_thinking.flow.calls import Invocation
from lint_thinking.flow.values import CONTAINERS, Cell, Entry, Value
from lint_thinking.flow.writes import ITEMS, key_of
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.graph import Graph

#: The position of the argument that comes back, as it is or as the same data in another form.
_SAME = {
    "cast": 1, "iter": 0, "aiter": 0, "dumps": 0, "loads": 0, "asdict": 0, "vars": 0,
    "create_task": 0, "ensure_future": 0, "wait_for": 0, "shield": 0, "closing": 0,
    "aclosing": 0, "run_until_complete": 0, "enter_context": 0, "enter_async_context": 0,
    "MappingProxyType": 0, "tqdm": 0, "load": 0, "urlopen": 0,
}  # fmt: skip
_LISTING = frozenset(
    {"list", "tuple", "set", "frozenset", "sorted", "reversed", "deque", "islice", "chain", "cycle"}
)
_FILTERING = frozenset({"filter", "filterfalse", "takewhile", "dropwhile"})
#: The position of a callable that is run with the arguments after it.
_RUNNING = {"to_thread": 0, "run_in_executor": 1, "submit": 0, "run_sync": 0, "call_soon": 0}
_DICT_MAKERS = frozenset({"dict", "OrderedDict", "SimpleNamespace", "replace"})
_SAME_DATA = frozenset(
    {"encode", "decode", "read", "result", "raise_for_status", "__enter__", "__aenter__"}
)
_ITEM_METHODS = frozenset({"get", "pop", "popleft", "setdefault", "get_nowait"})
_COPYING = frozenset({"copy", "model_copy"})
_MODELLED = _ITEM_METHODS | _COPYING | {"items", "values"}
_TEXT_METHODS = frozenset({"strip", "lstrip", "rstrip", "lower", "upper", "join", "startswith"})
_SCALAR = frozenset({"str", "int", "float", "bool", "len", "repr", "isinstance", "hasattr", "sum"})


def makes_dict(name: str) -> bool:
    """Typed dicts are conventionally named so, and calling one makes a plain dict."""
    return name in _DICT_MAKERS or name.endswith(("Param", "TypeDef", "Dict")) or "Params" in name


class Library:
    def __init__(self, graph: Graph, same_data: frozenset[str]) -> None:
        self._graph = graph
        self._solver = graph.solver
        self.same_data = same_data | _SAME_DATA
        self._passing = self.same_data | _MODELLED

    def undefined(self, name: Node) -> Value:
        """A builtin, or a name that a fragment uses and never defines."""
        if hasattr(builtins, name.value):
            return self._graph.named("external", name, (name.value,))
        return self._graph.value("opaque", name.tree.root, name.value)[0]

    @staticmethod
    def copied_by_key(key: Node, value: Node, loop: Node) -> Node | None:
        """The mapping that `key: value` copies, entry by entry, as `loop` goes round."""
        target, source = loop.kids[:2]
        if key.kind != "name":
            return None
        if source.name == "items" and source.kind == "call" and source.kids[0].kind == "attr":
            same = target.kind == "tuple" and target.kids[0].value == key.value
            return source.kids[0].kids[0] if same else None
        if value.kind == "index" and value.kids[1].text == key.text:
            return value.kids[0]
        if value.name == "getattr" and len(value.kids) > 2 and value.kids[2].text == key.text:
            return value.kids[1]
        return None

    def call_method(self, receiver: Value, call: Invocation, result: Cell) -> None:
        graph, name, site = self._graph, call.site.name, call.site
        base, given = site.kids[0].kids[0], call.positional
        if receiver.kind == "instance":
            if not graph.classes.members(receiver.node, name) and name in self.same_data | _COPYING:
                self._solver.add(result, receiver)
        elif receiver.kind == "scalar" and name not in self.same_data:
            graph.make(result, "scalar" if hasattr(str, name) else "opaque", site)
        elif receiver.kind not in (*CONTAINERS, "opaque", "scalar"):
            return
        elif name in self.same_data:
            graph.take(base, result)
        elif name in _ITEM_METHODS:
            result.base, result.key = graph.cell(base), key_of(given[0]) if given else ITEMS
            graph.heap.read(receiver, result.key, result)
            for default in given[1:2]:
                graph.take(default, result)
        elif name in _COPYING:
            graph.make(result, "copy", site).sources = [base, *call.keywords.values()]
        elif name == "values":
            graph.make(result, "list", site).sources = [base]
        elif name == "items":
            self._make_pairs(site, [Entry("1", base, each=True)], result)

    def _make_pairs(self, site: Node, entries: list[Entry], result: Cell) -> None:
        pairs = self._graph.make(result, "list", site)
        self._graph.make(self._graph.heap.field(pairs, ITEMS), "tuple", site).entries = entries

    def make_dict(self, call: Invocation, result: Cell) -> None:
        value = self._graph.make(result, "dict", call.site)
        value.entries = [Entry(name, node) for name, node in call.keywords.items()]
        value.sources = [*call.positional[:1], *call.spreads]

    def call_unknown(self, callee: Value, call: Invocation, result: Cell) -> None:
        name = callee.path[-1] if callee.path else call.site.name
        if name in _RUNNING and len(call.positional) > _RUNNING[name]:
            target = call.positional[_RUNNING[name]]
            rest = tuple(a for a in call.arguments if a.order > target.order)
            self._graph.calls.invoke(self._graph.cell(target), Invocation(call.site, rest), result)
        elif callee.kind == "opaque" and name in self._passing and call.site.kids[0].kind == "attr":
            return
        elif callee.kind == "opaque" and callee.path and name in _TEXT_METHODS:
            self._graph.make(result, "scalar", call.site)
        elif (
            callee.kind == "opaque" and callee.path and name not in _SAME
        ) or not self._call_known("cast" if callee.dotted == "asyncio.run" else name, call, result):
            self._graph.make(result, "opaque", call.site)

    def _call_known(self, name: str, call: Invocation, result: Cell) -> bool:
        graph, site = self._graph, call.site
        given = [a for a in call.positional if a.kind != "star"]
        if name in _SCALAR:
            graph.make(result, "scalar", site)
        elif name in _LISTING:
            graph.make(result, "list", site).sources = given if name == "chain" else given[:1]
        elif makes_dict(name) and name != "defaultdict":
            self.make_dict(call, result)
        elif name in ("field", "Field", "PrivateAttr"):
            for default in given[:1] or [v for k, v in call.keywords.items() if k == "default"]:
                graph.take(default, result)
            if factory := call.keywords.get("default_factory"):
                self._produce(factory, result)
        elif name in ("Thread", "Process") and "target" in call.keywords:
            arguments = call.keywords.get("args")
            run = Invocation(site, tuple(arguments.kids) if arguments else ())
            graph.calls.invoke(graph.cell(call.keywords["target"]), run, Cell())
            return False
        else:
            return bool(given) and self._call_with_arguments(name, site, given, result)
        return True

    def _call_with_arguments(self, name: str, site: Node, given: list[Node], result: Cell) -> bool:
        graph = self._graph
        if name in _SAME:
            graph.take(given[min(_SAME[name], len(given) - 1)], result)
        elif name in _FILTERING:
            graph.make(result, "list", site).sources = given[1:2]
        elif name in ("next", "anext", "getattr", "choice"):
            key = key_of(given[1]) if name == "getattr" and len(given) > 1 else ITEMS
            if name == "getattr" and key == ITEMS:
                return False
            graph.read(graph.cell(given[0]), key, result)
            for default in given[2 if name == "getattr" else 1 :]:
                graph.take(default, result)
        elif name in ("enumerate", "zip"):
            offset, zipped = (1, given[:1]) if name == "enumerate" else (0, given)
            entries = [Entry(str(i + offset), node, each=True) for i, node in enumerate(zipped)]
            self._make_pairs(site, entries, result)
        elif name == "map" and len(given) == 2:
            self._map(site, given[0], given[1], result)
        elif name == "copy":
            graph.make(result, "copy", site).sources = given[:1]
        elif name == "deepcopy":
            self._solver.listen(
                graph.cell(given[0]),
                lambda value: self._solver.add(result, graph.heap.deep_copy(value, site)),
            )
        elif name == "partial":
            graph.make(result, "partial", site)
        elif name == "defaultdict":
            self._produce(given[0], graph.heap.field(graph.make(result, "dict", site), ITEMS))
        else:
            return False
        return True

    def _produce(self, factory: Node, result: Cell) -> None:
        self._graph.calls.invoke(self._graph.cell(factory), Invocation(factory, ()), result)

    def _map(self, site: Node, function: Node, source: Node, result: Cell) -> None:
        graph = self._graph
        mapped = graph.make(result, "list", site)

        def apply(callee: Value) -> None:
            parameters = callee.node.kids[1].kids if callee.kind == "function" else []
            if parameters:
                item = parameters[parameters[0].name == "self" and len(parameters) > 1]
                self._solver.flow(graph.read(graph.cell(source), ITEMS), graph.cell(item))
                self._solver.flow(graph.calls.result(callee.node), graph.heap.field(mapped, ITEMS))
            else:
                self._solver.flow(
                    graph.read(graph.cell(source), ITEMS), graph.heap.field(mapped, ITEMS)
                )

        self._solver.listen(graph.cell(function), apply)
