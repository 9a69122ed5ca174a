"""Links calls to the project's functions, and arguments to parameters."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from lint_thinking.flow.classes import decorated
from lint_thinking.flow.echoes import echoed_parameter
from lint_thinking.flow.values import Cell, Entry, Value
from lint_thinking.flow.writes import ITEMS, called
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.graph import Graph

INITIALIZERS = ("__init__", "__post_init__")
_TYPED_DICT = frozenset({"TypedDict"})
#: A method name that more classes than this define says nothing about an unknown receiver.
_NAMESAKES = 4
_BUILTIN_METHODS = frozenset(name for kind in (str, list, dict, set, bytes) for name in dir(kind))


def is_method(function: Node) -> bool:
    return function.scope.kind == "class" and function.parent.kind == "block"


def own_nodes(function: Node, *kinds: str) -> list[Node]:
    found = []
    for kind in kinds:
        nodes = function.tree.of_kind(kind)
        low = bisect_left(nodes, function.first, key=lambda node: node.order)
        high = bisect_left(nodes, function.order, key=lambda node: node.order)
        found += [node for node in nodes[low:high] if node.scope is function]
    return sorted(found, key=lambda node: node.order)


@dataclass(frozen=True)
class Invocation:
    """A call with every argument that reaches the callee, also through `partial` or a thread."""

    site: Node
    arguments: tuple[Node, ...]

    @staticmethod
    def of(call: Node) -> Invocation:
        """A call with just the arguments that are written in it."""
        return Invocation(call, tuple(call.kids[1:]))

    @cached_property
    def positional(self) -> list[Node]:
        return [a for a in self.arguments if a.kind not in ("keyword", "spread")]

    @cached_property
    def keywords(self) -> dict[str, Node]:
        return {a.value: a.kids[0] for a in self.arguments if a.kind == "keyword"}

    @property
    def spreads(self) -> list[Node]:
        return [a.kids[0] for a in self.arguments if a.kind == "spread"]


@dataclass(frozen=True, eq=False)
class Link(Invocation):
    """A call of one of the project's functions. `Calls` makes each just once."""

    function: Node

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    @cached_property
    def parameters(self) -> list[Node]:
        """Those that arguments fill."""
        parameters = self.function.kids[1].kids
        given = self.positional
        explicit_self = bool(given) and given[0].text == "self" and self.site.text[:1].isupper()
        explicit_self = explicit_self and self.site.kids[0].kind == "attr"
        static = decorated(self.function, "staticmethod")
        return parameters[is_method(self.function) and not static and not explicit_self :]

    @cached_property
    def given(self) -> dict[Node, Node]:
        """The argument written for each parameter that has one."""
        ordered = [p for p in self.parameters if p.value == p.name]
        found = {}
        for parameter, argument in zip(ordered, self.positional, strict=False):
            if argument.kind == "star":
                break
            found[parameter] = argument
        keywords = self.keywords
        named = (p for p in self.parameters if p.value[0] != "*" and p.name in keywords)
        return found | {parameter: keywords[parameter.name] for parameter in named}

    @property
    def extra_keywords(self) -> list[Node]:
        """The keywords and spreads that a `**` parameter collects."""
        names = {parameter.name for parameter in self.parameters if parameter.value[0] != "*"}
        keyed = (a for a in self.arguments if a.kind in ("keyword", "spread"))
        return [argument for argument in keyed if argument.value not in names]

    def fits(self) -> bool:
        signs = {p.value.removesuffix(p.name) for p in self.parameters}
        needed = [p for p in self.parameters if not p.kids[1] and p.value[0] != "*"]
        loose = any(a.kind in ("star", "spread") for a in self.arguments)
        written = [a for a in self.arguments if a.kind not in ("star", "spread")]
        return (loose or all(p in self.given for p in needed)) and (
            len(self.given) == len(written) or bool(signs & {"*", "**"})
        )


class Calls:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._solver = graph.solver
        self.from_site: dict[Node, dict[Link, None]] = defaultdict(dict)
        self.to_function: dict[Node, dict[Link, None]] = defaultdict(dict)
        #: Calls of values that are not the project's functions: classes, and unknown callees.
        self.of_value: dict[Value, dict[Invocation, None]] = defaultdict(dict)
        self._results: dict[Node, Cell] = {}
        self._wanted: dict[Node, list[Node]] = defaultdict(list)
        self._echoed: dict[Node, Node | None] = {}
        self._searched: set[Node] = set()
        self._link_listeners: dict[Node, list[Callable[[Link], None]]] = defaultdict(list)

    def wire(self, call: Node, cell: Cell) -> None:
        invocation = Invocation.of(call)
        callee = call.kids[0]
        self.invoke(self._graph.cell(callee), invocation, cell)
        if callee.kind == "attr":
            self._solver.listen(
                self._graph.cell(callee.kids[0]),
                lambda receiver: self._call_method(receiver, invocation, cell),
            )

    def invoke(self, callee: Cell, invocation: Invocation, result: Cell) -> None:
        self._solver.listen(callee, lambda value: self._dispatch(value, invocation, result))

    def _call_method(self, receiver: Value, invocation: Invocation, result: Cell) -> None:
        self._graph.library.call_method(receiver, invocation, result)
        origin = receiver.root.node
        untyped = origin.kind == "class" or (origin.kind == "param" and not origin.kids[0])
        protocol = origin.kind == "param" and self._graph.classes.resolve(origin.kids[0])
        made_here = origin.kind == "call" and origin.kids[0].kind in ("call", "index")
        if receiver.kind != "opaque" or not (untyped or protocol or made_here):
            return
        if not (receiver.path and self._is_on_library_object(invocation.site)):
            self._call_by_name(invocation, result)

    def _is_on_library_object(self, site: Node) -> bool:
        """Such as `self.client.things.send()`, where `client` can be made by a library."""
        roots = (value.root.node for value in self._graph.cell(site.kids[0].kids[0]).values)
        makers = (self._graph.cell(root.kids[0]) for root in roots if root.kind == "call")
        return any(value.kind == "external" for maker in makers for value in maker.values)

    def _call_by_name(self, invocation: Invocation, result: Cell) -> None:
        site, program = invocation.site, self._graph.program
        if site.name in _BUILTIN_METHODS or site in self._searched:
            return
        self._searched.add(site)
        pattern = r"def %s\(\s*self"
        trees = program.start
        rare = program.small or len(program.paths_with(site.name)) <= _NAMESAKES * 4
        if rare and len(program.paths_with(site.name, pattern)) <= _NAMESAKES:
            trees = program.mentioning(site.name, pattern)
        for method in (f for tree in trees for f in tree.named("function", site.name)):
            link = Link(site, invocation.arguments, method)
            if is_method(method) and site not in method and link.fits():
                self._link(link, result)

    def _dispatch(self, callee: Value, invocation: Invocation, result: Cell) -> None:
        graph, site, arguments = self._graph, invocation.site, invocation.arguments
        if callee.kind == "function":
            self._link(Link(site, arguments, callee.node), result)
        elif invocation in self.of_value[callee]:
            return
        elif callee.kind == "partial":
            self.of_value[callee][invocation] = None
            target, *bound = callee.node.kids[1:]
            if not set(bound) & set(arguments):
                self.invoke(graph.cell(target), Invocation(site, (*bound, *arguments)), result)
        elif callee.kind == "instance":
            for method in graph.classes.members(callee.node, "__call__"):
                self._link(Link(site, arguments, method), result)
        elif callee.kind == "class":
            self.of_value[callee][invocation] = None
            self._construct(callee.node, invocation, result)
        else:
            self.of_value[callee][invocation] = None
            graph.library.call_unknown(callee, invocation, result)

    def _construct(self, cls: Node, invocation: Invocation, result: Cell) -> None:
        graph = self._graph
        if graph.classes.inherits(cls, _TYPED_DICT):
            graph.library.make_dict(invocation, result)
            return
        instance = graph.make(result, "instance", cls)
        for method in graph.classes.members(cls, "__init__"):
            self._link(Link(invocation.site, invocation.arguments, method), None)
        for method in graph.classes.members(cls, "__post_init__"):
            self._link(Link(invocation.site, (), method), None)
        for key, cell in list(instance.fields.items()):
            self._pass_field(cls, key, invocation, cell)

    def field_arguments(self, cls: Node, invocation: Invocation) -> dict[str, Node]:
        """What a generated constructor is given for each field."""
        fields = self._graph.classes.declared_fields(cls)
        return dict(zip(fields, invocation.positional, strict=False)) | invocation.keywords

    def has_generated_field(self, cls: Node, key: str) -> bool:
        classes = self._graph.classes
        return key in classes.declared_fields(cls) and not any(
            parameter.name == key
            for method in classes.members(cls, "__init__")
            if method.kind == "function"
            for parameter in method.kids[1].kids
        )

    def _pass_field(self, cls: Node, key: str, invocation: Invocation, cell: Cell) -> None:
        if not self.has_generated_field(cls, key):
            return
        if argument := self.field_arguments(cls, invocation).get(key):
            self._graph.take(argument, cell)
        for spread in invocation.spreads:
            self._solver.flow(self._graph.read(self._graph.cell(spread), key), cell)

    def fill_from_constructors(self, instance: Value, key: str, cell: Cell) -> None:
        if self.has_generated_field(instance.node, key):
            for invocation in list(self.of_value[self.track_class(instance.node)]):
                self._pass_field(instance.node, key, invocation, cell)

    def track_class(self, cls: Node) -> Value:
        value = self._graph.make(self._graph.cell(cls), "class", cls)
        self._solver.track(value)
        return value

    def link_property(self, access: Node, method: Node, cell: Cell) -> None:
        self._link(Link(access, (), method), cell)

    def _link(self, link: Link, result: Cell | None) -> None:
        if link.function.kind != "function":
            return
        if result and (same := self._handed_back(link)):
            self._graph.take(same, result)
        elif result:
            self._solver.flow(self.result(link.function), result)
        known = self.from_site[link.site]
        if not any(k.function is link.function and k.arguments == link.arguments for k in known):
            self.from_site[link.site][link] = None
            self.to_function[link.function][link] = None
            for parameter in self._wanted[link.function]:
                self._pass(link, parameter)
            for listener in self._link_listeners[link.site]:
                listener(link)

    def _handed_back(self, link: Link) -> Node | None:
        """The argument of a helper that gives the same data back, to keep its callers apart."""
        if link.function not in self._echoed:
            self._echoed[link.function] = echoed_parameter(self._graph.scopes, link.function)
        parameter = self._echoed[link.function]
        return link.given.get(parameter) if parameter else None

    def on_link(self, site: Node, listener: Callable[[Link], None]) -> None:
        self._link_listeners[site].append(listener)
        for link in list(self.from_site[site]):
            listener(link)

    def result(self, function: Node) -> Cell:
        if function not in self._results:
            self._results[function] = cell = Cell(key="result")
            cell.owner = self._graph.value("function", function)[0]
            if function.kind == "function":
                self._solver.later(self._fill_result, function, cell)
        return self._results[function]

    def _fill_result(self, function: Node, cell: Cell) -> None:
        graph = self._graph
        if yields := own_nodes(function, "yield", "yieldfrom"):
            if decorated(function, "contextmanager", "asynccontextmanager"):
                for node in yields:
                    graph.take(node.kids[0], cell)
                return
            generator = graph.make(cell, "list", function)
            generator.entries = [Entry(ITEMS, n.kids[0]) for n in yields if n.kind == "yield"]
            generator.sources = [n.kids[0] for n in yields if n.kind == "yieldfrom"]
        elif not graph.classes.take_annotated(function.kids[2], cell):
            for node in own_nodes(function, "return"):
                if node.kids[0]:
                    graph.take(node.kids[0], cell)

    def find_callers(self, function: Node) -> None:
        if function in self._searched or function.kind != "function":
            return
        self._searched.add(function)
        graph = self._graph
        if function.value in INITIALIZERS and is_method(function):
            family = graph.classes.descendants(function.scope)
            for cls in family:
                self.track_class(cls)
            for access in graph.classes.own_accesses(family, function.value):
                graph.cell(called(access) or access)
        else:
            self._solver.track(graph.make(graph.cell(function), "function", function))

    def is_entry_point(self, function: Node) -> bool:
        return all(link.site in function for link in self.to_function[function])

    def is_exported(self, function: Node) -> bool:
        """Whether a package offers this function, or this constructor, to callers outside it."""
        name = function.scope.value if function.value == "__init__" else function.value
        public = function.value == "__init__" or function.scope.kind == "module"
        paths = self._graph.program.paths_with(name) if public and name else []
        return any(p.endswith("__init__.py") and p != function.tree.path for p in paths)

    def fill_parameter(self, parameter: Node, cell: Cell) -> None:
        graph, function = self._graph, parameter.parent.parent
        annotation, default = parameter.kids
        first = parameter is parameter.parent.kids[0]
        if first and is_method(function) and not decorated(function, "staticmethod"):
            kind = "class" if decorated(function, "classmethod") else "instance"
            graph.classes.take_instances(function.scope, cell, kind)
            return
        if first and parameter.name == "self" and graph.classes.take_decorated(function, cell):
            return
        if parameter.value[0] != "*" and graph.classes.take_annotated(annotation, cell):
            return
        if default:
            graph.take(default, cell)
        self._wanted[function].append(parameter)
        for link in list(self.to_function[function]):
            self._pass(link, parameter)
        self.find_callers(function)

        def fill_if_unfilled() -> None:
            unseen = function.value in graph.program.cut_short and function.value[0] != "_"
            if unseen or self.is_entry_point(function) or not cell.values:
                graph.make(cell, "opaque", parameter)
                if not annotation:
                    graph.classes.take_look_alikes(parameter, cell)

        self._solver.when_idle(fill_if_unfilled)

    def collected(self, link: Link, parameter: Node) -> Value:
        """The dict or tuple that a `**` or `*` parameter holds for one call."""
        keyed = parameter.value.startswith("**")
        value, new = self._graph.value("dict" if keyed else "tuple", parameter, link)
        if new and keyed:
            extra = Invocation(link.site, tuple(link.extra_keywords))
            value.entries = [Entry(name, node) for name, node in extra.keywords.items()]
            value.sources = extra.spreads
        elif new:
            rest = [a for a in link.positional if a not in link.given.values()]
            value.entries = [Entry(str(i), a) for i, a in enumerate(rest) if a.kind != "star"]
            value.sources = [a.kids[0] for a in rest if a.kind == "star"]
        return value

    def _pass(self, link: Link, parameter: Node) -> None:
        graph, cell = self._graph, self._graph.cell(parameter)
        if parameter not in link.parameters:
            return
        if parameter in link.given:
            graph.take(link.given[parameter], cell)
        elif parameter.value[0] == "*":
            self._solver.add(cell, self.collected(link, parameter))
        else:
            for spread in link.spreads:
                self._solver.flow(graph.read(graph.cell(spread), parameter.name), cell)
            for before, star in enumerate(link.positional):
                if star.kind == "star":
                    position = str(link.parameters.index(parameter) - before)
                    self._solver.flow(graph.read(graph.cell(star.kids[0]), position), cell)
