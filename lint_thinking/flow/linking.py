"""Links calls to functions and attributes to members, as tokens reach them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from lint_thinking.flow import library
from lint_thinking.flow.cells import Cell, Grade, Link, Op, Place, Token
from lint_thinking.flow.classes import CONSTRUCTORS
from lint_thinking.flow.loops import data_walked_by
from lint_thinking.flow.symbols import Symbol
from lint_thinking.flow.thunks import thunk_parameter, written_function
from lint_thinking.flow.tokens import Propagation
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ITEM, called
from lint_thinking.syntax.nodes import Node

#: Parts of a library's dotted name. Loops such as `node = node.parent` would add them forever.
_LONGEST_NAME = 5


@dataclass(eq=False, slots=True)
class CallSite:
    site: Node
    positional: Sequence[Cell] = ()
    keywords: dict[str, Node] = field(default_factory=dict)
    spreads: Sequence[Node] = ()
    result: Cell | None = None
    deferred: bool = False

    @classmethod
    def of(cls, call: n.Call) -> CallSite:
        return cls(call, call.positional, call.keywords, call.spreads, call)


@dataclass(eq=False, slots=True)
class Access:
    """`node` reads `base.name`, or stores there what `stored` holds."""

    node: Node
    base: Node
    name: str
    stored: Cell | None = None


class Linker:
    def __init__(self, flow: Propagation) -> None:
        self._flow, self._graph, self._classes = flow, flow.graph, flow.graph.classes
        self._done: set[tuple[object, ...]] = set()
        self._looked_up: dict[tuple[Token, str], tuple[dict[Place, bool], list[n.Function]]] = {}
        self._walked = cache(data_walked_by)
        self._externals: dict[str, Place] = {}

    def finish(self) -> None:
        self._done.clear()
        self._looked_up.clear()

    def _is_new(self, *key: object) -> bool:
        new = key not in self._done
        self._done.add(key)
        return new

    def take_symbols(self, symbols: list[Symbol], target: Node) -> None:
        for symbol in symbols:
            if isinstance(symbol, Token):
                self._take_token(symbol, target)
            elif isinstance(symbol, n.Bind):
                variable = self._graph.variable(self._graph.scopes.owner(symbol), symbol.name)
                if self._is_new(variable, target):
                    self._flow.connect(variable, target, Op.SAME, target)
            else:
                self._flow.connect(symbol, target, Op.SAME, target)

    def _take_token(self, token: Token, target: Node) -> None:
        self._flow.give(target, token)
        if token.kind == "library" and token.name.count(".") == 1:
            # A library's own state, such as `streamlit.session_state`, is one cell everywhere.
            place = self._externals.setdefault(token.name, Place("external", target, token.name))
            if not called(target):
                self._flow.connect(place, target, Op.SAME, target)

    # Calls

    def invoke(self, callee: Cell, call: CallSite) -> None:
        self._flow.listen(callee, partial(self.call, call))

    def call(self, call: CallSite, token: Token) -> None:
        node = token.node
        if isinstance(node, n.Function):
            if not (token.decorated and self._is_in_wrapper(call.site)):
                self.link(call, node, token.filled)
        elif isinstance(node, n.Class) and token.kind == "class":
            self._construct(call, node)
        elif isinstance(node, n.Class):
            self.call_method(call, call.site, "__call__", token)
        elif isinstance(node, n.Attribute):
            for item in call.positional[:1]:
                self._flow.connect(item, node.base, Op.PUT, call.site, ITEM, mutates=True)
        elif token.kind == "library" and call.result:
            name = token.name.rpartition(".")[2]
            if name in ("list", "dict", "set", "deque") and not isinstance(call.site, n.Call):
                return
            if name not in library.FUNCTIONS:
                self._flow.give(call.result, Token("object", name=f"{token.name}()"))

    def _is_in_wrapper(self, site: Node) -> bool:
        """Decorators are transparent, so a wrapper's call of what it wraps is no second caller."""
        if not isinstance(site, n.Call):
            return False
        names = [x for x in (site.callee, *site.positional) if isinstance(x, n.Name)]
        bindings = (b for name in names for b in self._graph.scopes.reaching(name))
        return any(isinstance(b, n.Parameter) and b.function is not site.scope for b in bindings)

    def call_method(self, call: CallSite, receiver: Node, name: str, token: Token) -> None:
        for method in self._methods(token, name):
            self._receive(receiver, method, call.site)
            self.link(call, method, 1)

    def link(self, call: CallSite, function: n.Function, filled: int) -> None:
        if not self._is_new(call, function, filled):
            return
        given: dict[n.Parameter, Node] = {}
        walked = self._walked(function)
        for source, parameter, op, key in self._arguments(call, function.parameters, filled):
            hides = frozenset(p.name for p in function.parameters if op is Op.COPY and not p.sign)
            self._flow.connect(
                source,
                parameter,
                op,
                call.site,
                key,
                crossing=1,
                hides=hides,
                summed_up=parameter is walked,
            )
            if parameter is walked and op is Op.SAME and call.result:
                self._flow.connect(source, call.result, Op.CLONE, call.site)
            elif walked and call.result:
                self._flow.connect(source, call.result, Op.DERIVE, call.site)
            if op is Op.SAME and isinstance(source, Node):
                given[parameter] = source
        spreads = tuple(call.spreads)
        link = Link(call.site, function, self._flow.grade, given, spreads, call.deferred)
        self._graph.add_link(link)
        if call.result and function.name not in CONSTRUCTORS:
            thunk = thunk_parameter(function)
            written = written_function(self._graph.scopes, given.get(thunk)) if thunk else None
            result = self._graph.result(written or function)
            self._flow.connect(
                result, call.result, Op.SAME, call.site, crossing=-1, summed_up=walked is not None
            )

    @staticmethod
    def _arguments(
        call: CallSite, parameters: list[n.Parameter], filled: int
    ) -> list[tuple[Cell, n.Parameter, Op, str]]:
        found: list[tuple[Cell, n.Parameter, Op, str]] = []
        free = [p for p in parameters if not p.sign][filled:]
        rest = [p for p in parameters if p.sign == "*"]
        options = [p for p in parameters if p.sign == "**"]
        for position, argument in enumerate(call.positional):
            if isinstance(argument, n.Star):
                open_ones = [p for p in free[position:] if p.name not in call.keywords]
                found += [(argument.value, p, Op.GET, str(i)) for i, p in enumerate(open_ones)]
                found += [(argument.value, p, Op.COPY, "") for p in rest]
            elif position < len(free):
                found.append((argument, free[position], Op.SAME, ""))
            else:
                key = str(position - len(free))
                found += [(argument, p, Op.PUT, key if _has_places(p) else ITEM) for p in rest]
        named = {p.name: p for p in (*free, *(p for p in parameters if p.sign == "="))}
        for name, value in call.keywords.items():
            if name in named:
                found.append((value, named[name], Op.SAME, ""))
            else:
                found += [(value, p, Op.PUT, name) for p in options]
        taken = {parameter for _, parameter, op, _ in found if op is Op.SAME}
        for mapping in call.spreads:
            found += [(mapping, p, Op.GET, p.name) for p in named.values() if p not in taken]
            found += [(mapping, p, Op.COPY, "") for p in options]
        return found

    def _construct(self, call: CallSite, cls: n.Class) -> None:
        made, classes = call.result, self._classes
        if made is None or not self._is_new(call, cls):
            return
        is_dict = classes.inherits(cls, "TypedDict")
        if not is_dict:
            self._flow.give(made, Token("instance", cls))
        for name in CONSTRUCTORS:
            for method in classes.methods(cls, name):
                self._receive(made, method, call.site)
                self.link(call if name == "__init__" else CallSite(call.site), method, 1)
        if classes.methods(cls, "__init__"):
            return
        declared, record = classes.declared_fields(cls), classes.is_record(cls)
        given: list[tuple[str, Cell]] = list(zip(declared, call.positional, strict=False))
        for name, value in (*given, *call.keywords.items()):
            if record:
                self._flow.connect(value, made, Op.PUT, call.site, name)
            if record and name in declared and classes.inherits(cls, "NamedTuple"):
                self._flow.connect(value, made, Op.PUT, call.site, str(declared.index(name)))
            if not is_dict:
                place = classes.field(cls, name)
                self._flow.connect(value, place, Op.SAME, call.site, builds=record)
        for source in (*call.spreads, *(() if declared else call.positional[:1])):
            self._flow.connect(source, made, Op.COPY, call.site)
            for name in () if is_dict else declared:
                place = classes.field(cls, name)
                self._flow.connect(source, place, Op.GET, call.site, name, builds=record)

    def _receive(self, receiver: Cell, method: n.Function, site: Node) -> None:
        parameter = method.receiver
        if parameter and self._is_new(receiver, parameter, site):
            self._flow.connect(receiver, parameter, Op.SAME, site, crossing=1, receives=True)

    # Members

    def access(self, access: Access) -> None:
        self._flow.listen(access.base, partial(self.member, access))

    def member(self, access: Access, token: Token) -> None:
        node, name = access.node, access.name
        if isinstance(token.node, n.Class):
            self._field(access, token)
            self.take_methods(access, token, self._methods(token, name))
        elif token.kind == "module":
            symbols = self._graph.symbols.member(token.name, name)
            if access.stored is None:
                self.take_symbols(symbols, node)
            for bind in (s for s in symbols[:1] if isinstance(s, n.Bind) and access.stored):
                variable = self._graph.variable(bind.tree.root, bind.name)
                self._flow.connect(access.stored or node, variable, Op.SAME, node)
        elif token.name and not access.stored:
            parts = token.name.split(".")
            if name not in parts[1:] and len(parts) < _LONGEST_NAME:
                self._take_token(token._replace(name=f"{token.name}.{name}"), node)

    def _candidates(self, token: Token) -> list[n.Class]:
        assert isinstance(token.node, n.Class)
        return self._classes.subtypes(token.node) if token.kind == "subtype" else [token.node]

    def _methods(self, token: Token, name: str) -> list[n.Function]:
        return self._members(token, name)[1] if isinstance(token.node, n.Class) else []

    def _members(self, token: Token, name: str) -> tuple[dict[Place, bool], list[n.Function]]:
        """The fields, each with whether it is a record's, and the methods that a name can mean."""
        if (token, name) not in self._looked_up:
            classes, candidates = self._classes, self._candidates(token)
            methods = list({m: None for cls in candidates for m in classes.methods(cls, name)})
            owners = [cls for cls in candidates if classes.has_field(cls, name)]
            owners = owners or ([] if methods else candidates[:1])
            fields = {classes.field(cls, name): classes.is_record(cls) for cls in owners}
            self._looked_up[token, name] = fields, methods
        return self._looked_up[token, name]

    def _field(self, access: Access, token: Token) -> None:
        node = access.node
        for place, of_record in self._members(token, access.name)[0].items():
            if not self._is_new(access, place):
                continue
            if access.stored is None:
                self._flow.connect(place, node, Op.SAME, node)
            else:
                own = node.scope.name in CONSTRUCTORS and n.last_name(access.base) == "self"
                self._flow.connect(access.stored, place, Op.SAME, node, builds=own and of_record)

    def take_methods(self, access: Access, token: Token, methods: list[n.Function]) -> None:
        node = access.node
        for method in (m for m in methods if self._is_new(access, m, token.kind == "class")):
            if method.has_decorator("setter", "deleter"):
                if access.stored:
                    self._receive(access.base, method, node)
                    self.link(CallSite(node, [access.stored]), method, 1)
            elif access.stored:
                continue
            elif method.has_decorator(*library.PROPERTIES):
                self._receive(access.base, method, node)
                self.link(CallSite(node, result=node), method, 1)
            else:
                of_class = method.has_decorator("classmethod")
                bound = bool(method.receiver) and (of_class or token.kind != "class")
                if bound and not of_class:
                    self._receive(access.base, method, called(node) or node)
                self._flow.give(node, Token("function", method, filled=int(bound)))

    # Functions that are handed to others

    def bind_early(self, call: CallSite, token: Token) -> None:
        """`partial(function, ...)`"""
        assert call.result
        if isinstance(token.node, n.Function):
            self.link(replace(call, result=None, deferred=True), token.node, token.filled)
            token = token._replace(filled=min(token.filled + len(call.positional), 8))
        self._flow.give(call.result, token)

    def apply_to_items(self, call: n.Call, function: Node, items: Node, leading: int = 0) -> None:
        """`map(function, items)`. With `leading`, the item comes after a running value."""
        item, made = Place("temporary", call), Place("temporary", call)
        self._flow.connect(items, item, Op.GET, call, ITEM)
        self.invoke(function, CallSite(call, [*[call] * leading, item], result=made))
        if leading:
            self._flow.connect(made, call, Op.SAME, call)
        else:
            self._flow.connect(made, call, Op.PUT, call, ITEM)
            self._flow.connect(item, made, Op.PASS, call, grade=Grade.GUESSED)
            self._flow.connect(items, call, Op.MAP, call)


def _has_places(rest: n.Parameter) -> bool:
    """`args[0]` and `call(*args)` tell the arguments apart, where `turns.extend(args)` does not."""
    for use in rest.function.named(n.Name, rest.name):
        outer = use.parent
        is_passed_on = isinstance(outer, n.Star) and isinstance(outer.parent, n.Call)
        is_listed = isinstance(outer, (n.Star, n.For, n.Clause, n.Augment, n.Binary))
        if is_passed_on or not (is_listed or n.last_name(outer) in ("extend", "list", "len")):
            return True
    return False
