"""Walks back from an expression through everything that is worked out again for each event."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from lint_thinking.flow.calls import Link, is_method, own_nodes
from lint_thinking.flow.changes.cause import Cause, Context, Origin, Path, Question, context_of
from lint_thinking.flow.changes.state import State, is_lazy
from lint_thinking.flow.changes.volatile import volatile_source
from lint_thinking.flow.classes import decorated
from lint_thinking.flow.control import can_follow, conditions, loops_around
from lint_thinking.flow.lifetime import Recurs
from lint_thinking.flow.scopes import binder
from lint_thinking.flow.writes import ITEMS, key_of, keyword, positional
from lint_thinking.syntax.tree import Node

_MOST_STEPS = 4000
_DEEPEST = 150
_LONGEST_PATH = 6
#: A write that is further away has most likely been reached through objects that the graph does
#: not tell apart. The rest of such a walk is no more trusted.
_MOST_FUNCTIONS = 8
_CACHING = ("cache", "lru_cache", "cached_property", "cached")


def find_cause(
    asked: Question, node: Node, path: Path = (), links: Iterable[Link] = ()
) -> Cause | None:
    """`links` are the calls that lead to `node`, innermost first. Sure causes come first."""
    context, doubted = None, None
    for link in reversed(list(links)):
        context = Context(link, context, entered=False)
    for cause in Walk(asked).into(node, path, context):
        if asked.across_runs and (cause.origin != "outside" or _loads_ignored(asked, cause.node)):
            continue
        if not cause.doubt:
            return cause
        doubted = doubted or cause
    return doubted


def _loads_ignored(asked: Question, node: Node) -> bool:
    """What is read together with a saved object was saved with it."""
    loads = [value.root.node for value in asked.ignored if value.kind == "opaque"]
    in_loader = node.scope.kind == "function" and node.scope not in asked.lifetime.events
    return node in loads or (in_loader and any(load.scope is node.scope for load in loads))


class Walk:
    def __init__(self, asked: Question) -> None:
        self.asked, self._graph, self._lifetime = asked, asked.graph, asked.lifetime
        self._state = State(self)
        self._seen: set[tuple[Node, Path, Link | None]] = set()
        self._trail: list[Node] = []
        self._strayed = False

    def cause(self, origin: Origin, what: str, node: Node, doubt: str | None = None) -> Cause:
        if origin != "outside" and len({step.scope for step in self._trail}) > _MOST_FUNCTIONS:
            self._strayed = True
        if self._strayed:
            doubt = doubt or f"its value passes through more than {_MOST_FUNCTIONS} functions"
        return Cause(origin, what, node, tuple(reversed(self._trail)), doubt)

    def runs_again(self, node: Node, context: Context | None) -> bool:
        if self.asked.across_runs or context_of(node.scope, context, entered=True):
            return True
        if node.kind == "bind" and binder(node).kind == "for":
            node = binder(node).kids[2]
        return self._lifetime.recurs(node) is Recurs.YES

    def deciding(self, node: Node, use: Node) -> list[Node]:
        """The tests that decide whether `node` has run when `use` does."""
        apart = [outer for outer in node.ancestors() if use not in outer]
        return conditions(node, apart[-1]) if apart and not self.asked.across_runs else []

    def each(self, nodes: Iterable[Node], context: Context | None) -> Iterator[Cause]:
        for node in nodes:
            yield from self.into(node, (), context)

    def into(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        key = (node, path, context.link if context else None)
        if node.kind in ("const", "none", "function") or key in self._seen:
            return
        if (
            len(self._seen) > _MOST_STEPS
            or len(self._trail) > _DEEPEST
            or len(path) > _LONGEST_PATH
        ):
            return
        self._seen.add(key)
        if node.kind in ("name", "attr", "index", "call") and self._is_ignored(node):
            return
        self._trail.append(node)
        walk = getattr(self, f"_{node.kind}", None)
        yield from walk(node, path, context) if walk else self.each(node.kids, context)
        self._trail.pop()

    def _is_ignored(self, node: Node) -> bool:
        values, ignored = self._graph.values(node), self.asked.ignored
        lists = (value for value in values if value.kind == "list")
        return bool(values) and (ignored.issuperset(values) or not ignored.isdisjoint(lists))

    def _ifexp(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        for kid in node.kids:
            is_test = node.kind == "ifexp" and kid is node.kids[1]
            if not (is_test and self.asked.across_runs):
                yield from self.into(kid, () if is_test else path, context)

    _or = _and = _walrus = _spread = _binary = _ifexp

    def _compare(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        key = key_of(node.kids[0])
        asks_for_key = node.value in ("in", "not in") and key != ITEMS
        if asks_for_key and any(v.kind == "dict" for v in self._graph.values(node.kids[1])):
            return self.into(node.kids[1], (key,), context)
        return self.each(node.kids, context)

    def _dict(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        for kid in node.kids:
            key = key_of(kid.kids[0])
            if kid.kind == "spread":
                yield from self.into(kid, path, context)
            elif key not in self.asked.harmless_words and path[:1] in ((), (key,), (ITEMS,)):
                yield from self.into(kid.kids[1], path[1:], context)

    def _tuple(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        if path and path[0].isdigit() and int(path[0]) < len(node.kids):
            return self.into(node.kids[int(path[0])], path[1:], context)
        return self.each(node.kids, context)

    def _comp(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        if path and node.value == "dict":
            for source in (s for value in self._graph.values(node) for s in value.sources):
                yield from self.into(source, path, context)
        else:
            inputs = (kid for clause in node.kids[1:] for kid in clause.kids[1:])
            yield from self.each([node.kids[0], *inputs], context)

    def _name(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        bindings = self._graph.scopes.reaching(node)
        yield from self._state.mutations(node, path, context)
        again = [b for b in bindings if b.kind == "bind" and self.runs_again(b, context)]
        earlier = [b for b in bindings if b not in again and b.kind in ("bind", "param")]
        for binding in again:
            if self._fills_once(binding, bindings):
                continue
            if not path and self._replaces_for_later(binding, earlier, context):
                yield from self._state.rebound(binding, earlier)
            yield from self._bound(binding, path, context)
            if len(bindings) > 1 and not self._keeps_member(binding, path):
                yield from self.each(self.deciding(binding, node), context)
        for binding in bindings:
            if binding.kind == "param":
                yield from self._parameter(binding, path, context)
            elif binding.kind == "alias" and self.asked.across_runs:
                makers = (value.node for value in self._graph.values(node))
                yield from self.each((made for made in makers if made.kind != "alias"), None)

    def _replaces_for_later(
        self, binding: Node, earlier: list[Node], context: Context | None
    ) -> bool:
        """An argument that is adjusted on every call is built afresh, not changed."""
        if not earlier or context_of(binding.scope, context, entered=True):
            return False
        if any(other.kind != "param" for other in earlier):
            return True
        events = self._lifetime.events.get(binding.scope, ())
        return any(can_follow(event, binding) for event in events) or any(
            map(self._lifetime.repeats_events, loops_around(binding))
        )

    def _fills_once(self, binding: Node, bindings: list[Node]) -> bool:
        """Whether a binding in a loop runs only while its variable, set before it, is empty."""
        others = [other for other in bindings if other is not binding]
        if self.asked.across_runs or not others or not is_lazy(binding, binding.name):
            return False
        loops = filter(self._lifetime.repeats_events, loops_around(binding))
        return any(not any(other in loop for other in others) for loop in loops)

    def _keeps_member(self, binding: Node, path: Path) -> bool:
        """Whether a binding only merges other keys into the dict that was there."""
        made_by = binder(binding)
        if not path or made_by.kind not in ("assign", "augment"):
            return False
        own = [value for value in self._graph.values(made_by.kids[-1]) if value.node in made_by]
        merges = made_by.kind == "augment" or any(value.sources for value in own)
        return merges and path[0] not in re.findall(r"\w+", made_by.kids[-1].text)

    _bind = _name  # The old value of an augmented assignment's target.

    def _bound(self, binding: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        made_by = binder(binding)
        if made_by.kind == "for" and self._lifetime.repeats_events(made_by):
            if not self._chooses_the_object(made_by):
                yield self.cause("progress", f"the loop variable `{binding.name}`", binding)
        elif made_by.kind in ("for", "clause"):
            yield from self.into(made_by.kids[1], (), context)
        elif made_by.kind == "augment":
            yield from self.into(made_by.kids[1], path, context)
            yield from self.into(binding, path, context)
        elif made_by.kind in ("assign", "walrus"):
            place = () if binding.parent is made_by else (str(binding.parent.kids.index(binding)),)
            yield from self.into(made_by.kids[-1], (*place, *path), context)
        elif made_by.kind == "item":
            yield from self.into(made_by.kids[0], (), context)

    def _chooses_the_object(self, loop: Node) -> bool:
        """Whether each time round, the loop's item is, holds or looks up a different object."""
        graph = self._graph
        bindings = [node for node in loop.kids[0].walk() if node.kind == "bind"]
        items = [value for binding in bindings for value in graph.values(binding)]
        held = [v for item in items for cell in item.fields.values() for v in cell.values]
        objects = (value for value in (*items, *held) if value.kind != "scalar")
        return not self.asked.ignored.isdisjoint(objects) or any(map(self._is_key, bindings))

    def _is_key(self, binding: Node) -> bool:
        """Whether a variable is what the object is looked up by."""
        graph = self._graph
        uses = [use.parent for use in graph.scopes.uses(binding)]
        lookups = [use for use in uses if use.kind == "index" or use.name in ("get", "setdefault")]
        found = [value for lookup in lookups for value in graph.values(lookup)]
        found += [v for value in found for cell in value.fields.values() for v in cell.values]
        return any(value.kind == "list" and value in self.asked.ignored for value in found)

    def _parameter(self, parameter: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        function = parameter.parent.parent
        if (parameter.name in ("self", "cls") and is_method(function)) or self._is_key(parameter):
            return
        known = context_of(function, context)
        links = [known.link] if known else self._graph.callers(function)
        outer = known.outer if known else None
        for link in links:
            if (known and known.entered) or self.runs_again(link.site, outer):
                yield from self._argument(link, parameter, path, outer)
        if not links and self._lifetime.recurs(function.kids[-1]):
            what = f"the argument `{parameter.name}`"
            new = not self.asked.varying.isdisjoint(self._graph.values(parameter))
            if new or (function in self._state.setters and not path):
                yield self.cause("argument", what, parameter)
            elif any(node.kind in ("text", "ifexp", "compare") for node in self._trail[-3:]):
                yield self.cause("argument", what, parameter, "no caller shows whether it changes")

    def _argument(
        self, link: Link, parameter: Node, path: Path, outer: Context | None
    ) -> Iterator[Cause]:
        if argument := link.given.get(parameter):
            yield from self.into(argument, path, outer)
            return
        collects = parameter.value.startswith("**")
        for extra in link.extra_keywords:
            if extra.kind == "spread":
                inner = path if collects else (parameter.name, *path)
                yield from self.into(extra.kids[0], inner, outer)
            elif collects and path[:1] in ((), (extra.value,)):
                yield from self.into(extra.kids[0], path[1:], outer)

    def _attr(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        if links := self._graph.callees(node):
            yield from self._enter(links, path, context)
        else:
            yield from self._state.mutations(node, path, context)
            yield from self._member(node.kids[0], node.value, path, context)

    def _member(self, base: Node, key: str, path: Path, context: Context | None) -> Iterator[Cause]:
        for owner in self._graph.values(base):
            if owner.kind in ("instance", "class", "module") and key != ITEMS:
                self._graph.field(owner, key)
                yield from self._state.stores(owner, key, path)
        yield from self.into(base, (key, *path), context)

    def _index(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        base, key = node.kids
        yield from self.into(key, (), context)
        yield from self.into(base, (key_of(key), *path), context)

    def _call(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        graph, callee, given = self._graph, node.kids[0], positional(node)
        links, kinds = graph.callees(node), {value.kind for value in graph.values(callee)}
        if links and "class" not in kinds:
            yield from self._enter(links, path, context)
        elif node in self._lifetime.events.get(node.scope, ()):
            yield self.cause("progress", "the previous reply", node)
        elif what := volatile_source(graph, node):
            yield self.cause("outside", what, node)
        elif node.name == "len" and given and self._is_ignored(given[0]):
            if any(value.kind != "scalar" for value in graph.values(given[0])):
                yield self.cause("progress", "the length of the history", node)
        elif node.name in ("get", "pop", "setdefault") and given and callee.kind == "attr":
            yield from self.into(given[0], (), context)
            yield from self.into(callee.kids[0], (key_of(given[0]), *path), context)
        elif node.name == "getattr" and len(given) > 1:
            yield from self._member(given[0], key_of(given[1]), path, context)
        elif path:
            yield from self._member_of_result(node, path, context)
        else:
            yield from self.each([*callee.kids[:1], *node.kids[1:]], context)
            if callee.kind == "name" and kinds == {"opaque"} and not graph.scopes.reaching(callee):
                yield self.cause("argument", "a call", node, f"`{node.name}` is not defined")

    def _member_of_result(self, call: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        receiver = call.kids[0].kids[:1]
        if given := keyword(call, path[0]):
            yield from self.into(given, path[1:], context)
        elif any(value.kind != "opaque" for value in self._graph.values(call)):
            for node in (*receiver, *(kid for kid in call.kids[1:] if kid.kind != "keyword")):
                yield from self.into(node, path, context)
        elif any(node.kind in ("attr", "index") for node in self._trail):
            yield from self.each([*receiver, *call.kids[1:]], context)

    def _enter(self, links: list[Link], path: Path, context: Context | None) -> Iterator[Cause]:
        for link in links:
            if context_of(link.function, context, entered=True):
                continue
            if decorated(link.function, *_CACHING) and not self.asked.across_runs:
                yield from self.each(link.arguments, context)
                continue
            inner = Context(link, context, entered=True)
            results = own_nodes(link.function, "return", "yield", "yieldfrom")
            cached = any(is_lazy(r, r.kids[0].name) for r in results if r.kids[0].name)
            for result in results:
                yield from self.into(result.kids[0], path, inner)
                chosen = len(results) > 1 or result.kind != "return"
                if chosen and not (path or cached or self.asked.across_runs):
                    loops = [loop.kids[1] for loop in loops_around(result) if loop.kind == "for"]
                    yield from self.each([*conditions(result), *loops], inner)
