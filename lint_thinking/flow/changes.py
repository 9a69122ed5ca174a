"""Finds why an expression can give different values between two events."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lint_thinking.flow.calls import Link, is_method, own_nodes
from lint_thinking.flow.classes import decorated
from lint_thinking.flow.control import conditions, extent, loops_around
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.heap import SESSION_STATE
from lint_thinking.flow.lifetime import CONSTRUCTORS, Lifetime, Recurs
from lint_thinking.flow.scopes import assigned, binder
from lint_thinking.flow.values import CONTAINERS, Value
from lint_thinking.flow.volatile import volatile_source
from lint_thinking.flow.writes import ITEMS, MUTATORS, Write, key_of, keyword, positional, stored
from lint_thinking.syntax.tree import Node

Path = tuple[str, ...]
_MOST_STEPS = 4000
_DEEPEST = 150
_NESTING = 3
_CACHING = ("cache", "lru_cache", "cached_property", "cached")
_PLUMBING = ("name", "attr", "index", "keyword", "or", "bind", "param")


class Context(NamedTuple):
    link: Link
    outer: Context | None
    #: The walk came in through this call, so all of the callee runs whenever the call does.
    entered: bool


@dataclass(frozen=True)
class Cause:
    what: str
    node: Node
    #: The expressions from the cause back to the one that was asked about.
    trail: tuple[Node, ...] = ()
    #: `node` itself changes the value, so it is the place to mend.
    direct: bool = False
    doubt: str | None = None

    @property
    def is_own(self) -> bool:
        """Whether the code itself brings the change about, whatever its caller passes."""
        changed = self.what.endswith("changed")
        return self.node.text.startswith("self.") if changed else self.node.kind == "call"

    @property
    def place(self) -> Node:
        if self.direct or not self.trail:
            return self.node
        built = [node for node in self.trail if node.kind not in _PLUMBING]
        home = next((node.scope for node in reversed(built) if node.kind != "call"), None)
        inside = [node for node in built if node.scope is home]
        return inside[-1] if inside else built[-1] if built else self.trail[0]


@dataclass
class Changes:
    graph: Graph
    lifetime: Lifetime
    #: Objects whose changes are someone else's concern.
    ignored: frozenset[Value] = frozenset()
    #: What those objects hold.
    held: frozenset[Value] = frozenset()
    #: Values that are known to differ from one event to the next.
    varying: frozenset[Value] = frozenset()
    #: Words that make a write harmless, or methods that are.
    harmless: tuple[str, ...] = ()
    #: Ask what differs between two runs of the program, rather than within one.
    across_runs: bool = False
    _seen: set[tuple[Node, Path, Link | None]] = field(default_factory=set)
    _weighed: set[tuple[Node, Path, Link | None]] = field(default_factory=set)
    _setters: set[Node] = field(default_factory=set)
    _trail: list[Node] = field(default_factory=list)

    def find(self, node: Node, path: Path = (), links: Iterable[Link] = ()) -> Cause | None:
        """`links` are the calls that lead to `node`, innermost first."""
        context = None
        for link in reversed(list(links)):
            context = Context(link, context, entered=False)
        self._seen, self._weighed, self._trail, doubtful = set(), set(), [], None
        loads = {
            v.root.node.scope for v in self.ignored if v.kind == "opaque"
        } - self.lifetime.events.keys()
        loads = {scope for scope in loads if scope.kind == "function"}
        for cause in self._walk(node, path, context):
            if self.across_runs and (
                cause.doubt
                or cause.node.scope in loads
                or self._is_ignored(cause.node)
                or not volatile_source(self.graph, cause.node)
            ):
                continue
            if not cause.doubt:
                return cause
            doubtful = doubtful or cause
        return doubtful

    def _cause(
        self, what: str, node: Node, direct: bool = False, doubt: str | None = None
    ) -> Cause:
        return Cause(what, node, tuple(reversed(self._trail)), direct, doubt)

    def _is_ignored(self, node: Node) -> bool:
        return any(value.root.node is node for value in self.ignored)

    def _runs_again(self, node: Node, context: Context | None) -> bool:
        if self.across_runs or _context_of(node.scope, context, entered=True):
            return True
        if node.kind == "bind" and binder(node).kind == "for":
            node = binder(node).kids[2]
        return self.lifetime.recurs(node) is Recurs.YES

    def _all(self, nodes: Iterable[Node], context: Context | None) -> Iterator[Cause]:
        for node in nodes:
            yield from self._walk(node, (), context)

    def _walk(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        key = (node, path, context.link if context else None)
        if node.kind in ("const", "none", "function") or key in self._seen:
            return
        if len(self._seen) > _MOST_STEPS or len(self._trail) > _DEEPEST or len(path) > _NESTING * 2:
            return
        self._seen.add(key)
        if node.kind in ("name", "attr", "index", "call"):
            values = self.graph.values(node)
            lists = [value for value in values if value.kind == "list"]
            if values and (self.ignored.issuperset(values) or not self.ignored.isdisjoint(lists)):
                return
        self._trail.append(node)
        walk = getattr(self, f"_{node.kind}", None)
        yield from walk(node, path, context) if walk else self._all(node.kids, context)
        self._trail.pop()

    def _passing(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        for kid in node.kids:
            is_test = node.kind == "ifexp" and kid is node.kids[1]
            if not (is_test and self.across_runs):
                yield from self._walk(kid, () if is_test else path, context)

    _ifexp = _or = _and = _walrus = _spread = _binary = _passing

    def _dict(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        for kid in node.kids:
            if kid.kind == "spread":
                yield from self._walk(kid, path, context)
            elif (key := key_of(kid.kids[0])) not in self.harmless and (not path or key == path[0]):
                yield from self._walk(kid.kids[1], path[1:], context)

    def _comp(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        if path and node.value == "dict":
            for source in (s for value in self.graph.values(node) for s in value.sources):
                yield from self._walk(source, path, context)
        else:
            yield from self._all(
                [node.kids[0], *(k for c in node.kids[1:] for k in c.kids[1:])], context
            )

    def _name(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        bindings = self.graph.scopes.reaching(node)
        yield from self._mutations(node, path, context)
        again = [b for b in bindings if b.kind == "bind" and self._runs_again(b, context)]
        for binding in again:
            earlier = [b for b in bindings if b not in again and b.kind in ("bind", "param")]
            if earlier and not self.across_runs and not _context_of(binding.scope, context, True):
                yield from self._rebound(binding, earlier, path)
            yield from self._bind(binding, path, context)
            if len(bindings) > 1:
                yield from self._all(self._deciding(binding, node), context)
        for binding in bindings:
            if binding.kind == "param":
                yield from self._parameter(binding, path, context)
            elif binding.kind == "alias" and self.across_runs:
                yield from self._all(self._makers(node), None)

    def _makers(self, node: Node) -> list[Node]:
        return [value.node for value in self.graph.values(node) if value.node.kind != "alias"]

    def _rebound(self, binding: Node, earlier: list[Node], path: Path) -> Iterator[Cause]:
        value = assigned(binding)
        before = [v.text for b in earlier if (v := assigned(b))]
        same = value is not None and before == [value.text]
        if not (same or path or _is_lazy(binding, binding.name) or before == ["None"]):
            if not self._is_harmless(binding.statement):
                yield self._cause(
                    f"`{binding.name}` is changed", binding.statement, self._is_plain()
                )

    def _is_plain(self) -> bool:
        """Whether the walk has only passed the value along, so far."""
        return all(node.kind in (*_PLUMBING, "spread") for node in self._trail)

    def _deciding(self, node: Node, use: Node) -> list[Node]:
        apart = [outer for outer in node.ancestors() if use not in outer]
        return conditions(node, apart[-1]) if apart and not self.across_runs else []

    def _bind(self, binding: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        made_by = binder(binding)
        if made_by.kind in ("for", "clause"):
            if (
                made_by.kind == "for"
                and self.lifetime.repeats_events(made_by)
                and not self.across_runs
            ):
                if self._chooses_the_object(made_by):
                    return
                yield self._cause(f"the loop variable `{binding.name}`", binding)
            yield from self._walk(made_by.kids[1], (), context)
        elif made_by.kind == "augment":
            yield from self._walk(made_by.kids[1], path, context)
            if (binding, path, None) not in self._seen:
                self._seen.add((binding, path, None))
                yield from self._name(binding, path, context)
        elif made_by.kind in ("assign", "walrus"):
            place = () if binding.parent is made_by else (str(binding.parent.kids.index(binding)),)
            yield from self._walk(made_by.kids[-1], (*place, *path), context)
        elif made_by.kind == "item":
            yield from self._walk(made_by.kids[0], (), context)

    def _chooses_the_object(self, loop: Node) -> bool:
        """Whether each time round, the loop's item is, holds or looks up a different object."""
        bindings = [node for node in loop.kids[0].walk() if node.kind == "bind"]
        items = [value for binding in bindings for value in self.graph.values(binding)]
        held = [v for item in items for cell in item.fields.values() for v in cell.values]
        uses = [use.parent for binding in bindings for use in self.graph.scopes.uses(binding)]
        lookups = [use for use in uses if use.kind == "index" or use.name in ("get", "setdefault")]
        held += (value for lookup in lookups for value in self.graph.values(lookup))
        return not self.ignored.isdisjoint(v for v in (*items, *held) if v.kind != "scalar")

    def _tuple(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        if path and path[0].isdigit() and int(path[0]) < len(node.kids):
            return self._walk(node.kids[int(path[0])], path[1:], context)
        return self._all(node.kids, context)

    def _parameter(self, parameter: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        function = parameter.parent.parent
        if parameter.name in ("self", "cls") and is_method(function):
            return
        known = _context_of(function, context)
        links = [known.link] if known else self.graph.callers(function)
        outer = known.outer if known else None
        for link in links:
            if (known and known.entered) or self._runs_again(link.site, outer):
                yield from self._argument(link, parameter, path, outer)
        if not links and not self.across_runs and self.lifetime.recurs(function.kids[-1]):
            what = f"the argument `{parameter.name}`"
            new = not self.varying.isdisjoint(self.graph.values(parameter))
            if new or (function in self._setters and not path):
                yield self._cause(what, parameter)
            elif any(node.kind in ("text", "ifexp", "compare") for node in self._trail[-3:]):
                yield self._cause(what, parameter, doubt="no caller shows whether it changes")

    def _argument(
        self, link: Link, parameter: Node, path: Path, outer: Context | None
    ) -> Iterator[Cause]:
        if argument := link.given.get(parameter):
            yield from self._walk(argument, path, outer)
            return
        collects = parameter.value.startswith("**")
        for extra in link.extra_keywords:
            if extra.kind == "spread":
                yield from self._walk(
                    extra.kids[0], path if collects else (parameter.name, *path), outer
                )
            elif collects and (not path or extra.value == path[0]):
                yield from self._walk(extra.kids[0], path[1:], outer)

    def _attr(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        base = node.kids[0]
        if links := self.graph.callees(node):
            yield from self._enter(links, path, context)
            return
        owners = [v for v in self.graph.values(base) if v.kind in ("instance", "class", "module")]
        yield from self._mutations(node, path, context)
        for owner in owners:
            yield from self._stores(owner, node.value, path)
        yield from self._walk(base, (node.value, *path), context)

    def _index(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        base, key = node.kids
        yield from self._walk(key, (), context)
        yield from self._walk(base, (key_of(key), *path) if key_of(key) != ITEMS else (), context)

    def _stores(self, owner: Value, key: str, path: Path) -> Iterator[Cause]:
        graph = self.graph
        owner = graph.value("instance", owner.node)[0] if owner.kind == "class" else owner
        writes = [write for write in graph.writes(owner) if write.key == key]
        for write in writes:
            if self.across_runs:
                yield from self._all(filter(None, [stored(write)]), None)
            else:
                declared = (
                    graph.classes.members(owner.node, key) if owner.kind == "instance" else []
                )
                others = [*(stored(w) for w in writes if w is not write), *map(assigned, declared)]
                yield from self._written(write, [other for other in others if other], path)

    def _written(self, write: Write, others: list[Node], path: Path) -> Iterator[Cause]:
        """`others` are the values that the place holds at other times."""
        if write.node.scope.value in CONSTRUCTORS:
            return
        recurs = self.lifetime.recurs(write.node)
        target = write.key if write.key != ITEMS and write.where is None else write.base.name
        if not recurs or self._is_harmless(write.node) or _is_lazy(write.node, target):
            return
        doubt = "nothing calls it during a conversation" if recurs is Recurs.PERHAPS else None
        value, direct = stored(write), self._is_plain()
        if write.action == "set" and value and not (write.where and write.key == ITEMS):
            set_to = {o.text for o in others} - {"None", '""', "''", "[]", "{}", value.text}
            if path or not set_to:
                if write.node.scope not in self.lifetime.events:
                    self._setters.add(write.node.scope)
                for cause in self._walk(value, path, None):
                    yield replace(cause, doubt=cause.doubt or doubt)
                return
        yield self._cause(f"`{target}` is changed", write.node, direct, doubt)

    def _is_harmless(self, node: Node) -> bool:
        parts = [
            node,
            *(v.node for kid in node.kids[1:] for v in self.graph.values(kid) if v.kind == "dict"),
        ]
        words = [word for word in self.harmless if word not in MUTATORS]
        return any(word in part.text for word in words for part in parts)

    def _mutations(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        """Changes made in place to the object that `node` gives, or to what it holds."""
        bindings = self.graph.scopes.reaching(node) if node.kind == "name" else []
        passed_in = any(
            b.kind == "param" and _context_of(b.parent.parent, context) for b in bindings
        )
        values = self.graph.values(node)
        for depth in range(len(path) + _NESTING):
            values = [
                v
                for v in values
                if v.kind in (*CONTAINERS, "opaque")
                and v not in self.ignored
                and v not in self.held
            ]
            key = path[depth] if depth < len(path) else None
            for value in values:
                for write in self.graph.writes(value):
                    if not passed_in or write.node.scope is node.scope:
                        yield from self._mutation(value, write, path[depth:], context)
            made = (v for v in values if v.kind != "opaque")
            values = list(
                dict.fromkeys(m for v in made for m in self.graph.field(v, key or ITEMS))
            )[:12]

    def _mutation(
        self, value: Value, write: Write, path: Path, context: Context | None
    ) -> Iterator[Cause]:
        key = (write.node, path, context.link if context else None)
        if (path and write.key != path[0] and write.action != "update") or key in self._weighed:
            return
        if write.action in self.harmless:
            return
        self._weighed.add(key)
        rest = path if write.action == "update" else path[1:]
        given, made = stored(write), value.root.node
        fresh = made.kind == "param" or self._runs_again(made, context)
        if self.across_runs or (fresh and not self._is_kept(value)):
            nearby = write.node.scope in (made.scope, self._trail[-1].scope) or self._is_helper(
                write
            )
            lasting = self.across_runs and made.scope.kind == "module"
            if (
                (nearby or lasting)
                and self._runs_again(write.node, context)
                and not self._is_harmless(write.node)
            ):
                yield from self._built(write, made, rest, context)
        elif not (self.lifetime.counts_uncalled or self._is_kept(value)):
            return
        elif path and write.action == "update" and given:
            sources = [source for source in self.graph.values(given) if source.kind == "dict"]
            if any(self.graph.field(source, path[0]) for source in sources):
                yield from self._written(write, [], rest)
        elif write.action != "setdefault":
            initial = [entry.node for entry in value.entries if entry.key == write.key]
            others = [stored(w) for w in value.writes if w.key == write.key and w is not write]
            yield from self._written(write, [*initial, *filter(None, others)] or [made], rest)

    def _is_helper(self, write: Write) -> bool:
        scope, here = write.node.scope, self._trail[-1].scope
        return any(link.site.scope is here for link in self.graph.calls.to_function.get(scope, ()))

    def _is_kept(self, value: Value) -> bool:
        made = value.root.node
        return (
            value.path == (SESSION_STATE,)
            or made.scope.value in CONSTRUCTORS
            or (value.kind == "opaque" and made.kind == "class")
        )

    def _built(
        self, write: Write, made: Node, path: Path, context: Context | None
    ) -> Iterator[Cause]:
        """A write to an object that is made afresh each time is part of making it."""
        given = stored(write)
        if given:
            yield from self._walk(given, path, context)
        if not (path and given and write.action == "update"):
            loops = [loop for loop in loops_around(write.node) if made not in extent(loop)]
            sources = [loop.kids[1] for loop in loops if loop.kind != "while"]
            tests = self._deciding(write.node, made) if made.scope is write.node.scope else []
            yield from self._all([*tests, *sources], context)

    def _call(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        graph, callee, given = self.graph, node.kids[0], positional(node)
        links = graph.callees(node)
        constructs = any(value.kind == "class" for value in graph.values(callee))
        if links and not constructs:
            yield from self._enter(links, path, context)
        elif self.lifetime.holds_event(node) and node in self.lifetime.events[node.scope]:
            yield self._cause("the previous reply", node)
        elif what := volatile_source(graph, node):
            yield self._cause(what, node)
        elif node.name == "len" and given and self.ignored.intersection(graph.values(given[0])):
            if any(value.kind in ("list", "opaque") for value in graph.values(given[0])):
                yield self._cause(f"the length of `{given[0].text}`", node)
        elif (
            node.name in ("get", "pop")
            and given
            and callee.kind == "attr"
            and key_of(given[0]) != ITEMS
        ):
            yield from self._walk(callee.kids[0], (key_of(given[0]), *path), context)
        elif node.name == "getattr" and len(given) > 1:
            for owner in graph.values(given[0]):
                graph.field(owner, key_of(given[1]))
                yield from (
                    self._stores(owner, key_of(given[1]), path) if owner.kind == "instance" else ()
                )
        elif path:
            yield from self._member_of_result(node, path, context)
        else:
            yield from self._all([*callee.kids[:1], *node.kids[1:]], context)
            if callee.kind == "name" and graph.values(callee)[:1] == [
                graph.library.undefined(callee)
            ]:
                if graph.values(callee)[0].kind == "opaque" and not self.across_runs:
                    yield self._cause(
                        f"`{node.name}()`", node, doubt=f"`{node.name}` is not defined"
                    )

    def _member_of_result(self, call: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        if given := keyword(call, path[0]):
            yield from self._walk(given, path[1:], context)
        elif any(value.kind != "opaque" for value in self.graph.values(call)):
            unnamed = (kid for kid in call.kids[1:] if kid.kind != "keyword")
            for node in (*call.kids[0].kids[:1], *unnamed):
                yield from self._walk(node, path, context)
        elif any(node.kind in ("attr", "index") for node in self._trail):
            yield from self._all([*call.kids[0].kids[:1], *call.kids[1:]], context)

    def _enter(self, links: list[Link], path: Path, context: Context | None) -> Iterator[Cause]:
        for link in links:
            function = link.function
            if _context_of(function, context, True):
                continue
            if decorated(function, *_CACHING) and not self.across_runs:
                yield from self._all(link.arguments, context)
                continue
            inner = Context(link, context, entered=True)
            results = own_nodes(function, "return", "yield", "yieldfrom")
            for result in results:
                yield from self._walk(result.kids[0], path, inner)
                loops = [loop.kids[1] for loop in loops_around(result) if loop.kind == "for"]
                several = not path and (len(results) > 1 or result.kind != "return")
                if several and not self.across_runs and not _returns_a_cache(results):
                    yield from self._all([*conditions(result), *loops], inner)


def _context_of(scope: Node, context: Context | None, entered: bool = False) -> Context | None:
    while context and (context.link.function is not scope or (entered and not context.entered)):
        context = context.outer
    return context


def _is_lazy(node: Node, name: str) -> bool:
    """Whether a write runs only while its place is still empty."""
    for part in (part for test in conditions(node) for part in test.walk()):
        test = part.parent
        if test.kind == "compare" and test.value in ("in", "not in"):
            memo = part is test.kids[1] and part.name == name
            if node.kind == "assign" and (memo or part.value == name):
                return True
        elif part.kind in ("name", "attr") and part.name == name:
            if test.kind in ("not", "arm", "or") or (
                test.kind == "compare" and test.kids[1].text == "None"
            ):
                return True
    return False


def _returns_a_cache(results: list[Node]) -> bool:
    return any(_is_lazy(result, result.kids[0].name) for result in results if result.kids[0].name)
