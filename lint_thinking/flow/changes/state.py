"""Weighs the writes to a variable, a field or a container that the walk reads."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from lint_thinking.flow.calls import Link
from lint_thinking.flow.changes.cause import FALLBACK, Cause, Context, Path, context_of
from lint_thinking.flow.control import can_follow, conditions, extent, loops_around
from lint_thinking.flow.heap import SESSION_STATE
from lint_thinking.flow.lifetime import CONSTRUCTORS, Recurs
from lint_thinking.flow.scopes import assigned
from lint_thinking.flow.values import CONTAINERS, Value
from lint_thinking.flow.writes import ITEMS, Write, stored
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.changes.walk import Walk

_NESTING = 3
_MOST_MEMBERS = 12
_BLANK = frozenset({"None", '""', "''", "[]", "{}"})
_KEEPING_CONTENTS = ("sort", "reverse")


def is_lazy(node: Node, name: str) -> bool:
    """Whether a write runs only while its place is still empty."""
    for part in (part for test in conditions(node) for part in test.walk()):
        test = part.parent
        if test.kind == "compare" and test.value in ("in", "not in"):
            memo = part is test.kids[1] and part.name == name
            present = test.value == "in" and test.parent.kind == "arm" and node in test.parent
            if node.kind == "assign" and (memo or part.value == name) and not present:
                return True
        elif part.kind in ("name", "attr") and part.name == name:
            is_none = test.kind == "compare" and test.kids[1].text == "None"
            while_filled = test.kind == "arm" and node in test and node.kind != "return"
            if is_none or (test.kind in ("not", "arm", "or") and not while_filled):
                return True
    return False


class State:
    def __init__(self, walk: Walk) -> None:
        self._walk, self._asked, self._graph = walk, walk.asked, walk.asked.graph
        self._weighed: set[tuple[Node, Path, Link | None]] = set()
        #: Functions that store what they are given, between two events.
        self.setters: set[Node] = set()

    def rebound(self, binding: Node, earlier: list[Node]) -> Iterator[Cause]:
        value = assigned(binding)
        before = [given.text for other in earlier if (given := assigned(other))]
        unchanged = before in (["None"], [value.text] if value else None)
        if not (
            unchanged or is_lazy(binding, binding.name) or self._is_harmless(binding.statement)
        ):
            yield self._walk.cause("state", binding.name, binding.statement)

    def stores(self, owner: Value, key: str, path: Path) -> Iterator[Cause]:
        """For a field of an instance, a class or a module."""
        graph = self._graph
        owner = graph.value("instance", owner.node)[0] if owner.kind == "class" else owner
        sources = [cell.node for cell in graph.heap.field(owner, key).inputs if cell.node]
        writes = [write for write in graph.writes(owner) if write.key == key]
        values = [value for source in sources if (value := assigned(source))]
        if self._asked.across_runs:
            yield from self._walk.each(values, None)
            return
        for write in writes:
            yield from self._written(write, [v for v in values if v is not stored(write)], path)
        for binding in sources if owner.kind == "module" and not path else ():
            if binding.kind == "bind" and self._walk.runs_again(binding, None):
                yield from self.rebound(binding, [s for s in sources if s is not binding])

    def _written(self, write: Write, others: list[Node], path: Path) -> Iterator[Cause]:
        """`others` are the values that the place holds at other times."""
        lifetime, scope = self._asked.lifetime, write.node.scope
        recurs = Recurs.NO if scope.value in CONSTRUCTORS else self._recurs(write)
        named = write.key != ITEMS and write.where is None
        target = write.key if named else write.base.name or write.key
        if not recurs or self._is_harmless(write.node):
            return
        if is_lazy(write.node, target) or is_lazy(write.node, write.key):
            return
        doubt = "nothing calls it during a conversation" if recurs is Recurs.PERHAPS else None
        if not self._asked.counts_fallbacks and lifetime.follows_failure(write.node):
            doubt = FALLBACK
        value = stored(write) if write.action == "set" else None
        only_value = (
            value and write.key != ITEMS and _BLANK | {value.text} >= {o.text for o in others}
        )
        if value and (path or (only_value and not self._is_command(value, others))):
            if scope not in lifetime.events:
                self.setters.add(scope)
            causes = self._walk.into(value, path, None)
            yield from (replace(cause, doubt=cause.doubt or doubt) for cause in causes)
        else:
            yield self._walk.cause("state", target, write.node, doubt)

    def _is_command(self, value: Node, others: list[Node]) -> bool:
        """Whether a setter replaces the first value with its argument, and only now and then."""
        lifetime, scope = self._asked.lifetime, value.scope
        names = (node for node in value.walk() if node.kind == "name" and node.value != "self")
        given = any(b.kind == "param" for n in names for b in self._graph.scopes.reaching(n))
        if not given or scope in lifetime.events or _BLANK.issuperset(o.text for o in others):
            return False
        sites = [s for s in lifetime.sites_of(scope) if lifetime.recurs(s) is Recurs.YES]
        return any(site.scope not in lifetime.events or conditions(site)[1:] for site in sites)

    def _recurs(self, write: Write) -> Recurs:
        """For a method that writes to `self`, it matters which object it is called on."""
        lifetime = self._asked.lifetime
        recurs, scope = lifetime.recurs(write.node), write.node.scope
        if not recurs or write.base.walk()[0].name != "self" or scope in lifetime.events:
            return recurs
        sites = lifetime.sites_of(scope)
        if not sites and scope.scope.kind == "class" and not scope.kids[0].kids:
            return recurs if lifetime.involves(scope.scope) else Recurs.PERHAPS
        others = [site for site in sites if not self._is_on_new_object(site)]
        if len(others) == len(sites):
            return recurs
        return max(map(lifetime.recurs, others), default=Recurs.NO)

    def _is_on_new_object(self, site: Node) -> bool:
        graph, callee = self._graph, site.kids[0] if site.kids else site
        if callee.kind != "attr" or callee.kids[0].kind != "name":
            return False
        made = [assigned(binding) for binding in graph.scopes.reaching(callee.kids[0])]
        if len(made) != 1 or not made[0] or made[0].kind != "call":
            return False
        nearby = made[0].scope is site.scope and site.scope not in self._asked.lifetime.events
        return nearby and graph.classes.resolve(made[0].kids[0]) is not None

    def _is_harmless(self, node: Node) -> bool:
        given = (value for kid in node.kids[1:] for value in self._graph.values(kid))
        texts = [node.text, *(value.node.text for value in given if value.kind == "dict")]
        return any(word in text for word in self._asked.harmless_words for text in texts)

    def mutations(self, node: Node, path: Path, context: Context | None) -> Iterator[Cause]:
        """Changes made in place to the object that `node` gives, or to what it holds."""
        graph, skipped = self._graph, self._asked.ignored | self._asked.held
        bindings = graph.scopes.reaching(node) if node.kind == "name" else []
        # What the caller does to an argument is weighed there, apart from other callers.
        passed_in = any(
            b.kind == "param" and context_of(b.parent.parent, context) for b in bindings
        )
        values = graph.values(node)
        for depth in range(len(path) + _NESTING):
            values = [v for v in values if v.kind in (*CONTAINERS, "opaque") and v not in skipped]
            for value, write in ((v, w) for v in values for w in graph.writes(v)):
                if not passed_in or write.node.scope is node.scope:
                    yield from self._mutation(value, write, node, path[depth:], context)
            key = path[depth] if depth < len(path) else ITEMS
            members = (m for v in values if v.kind != "opaque" for m in graph.field(v, key))
            values = list(dict.fromkeys(members))[:_MOST_MEMBERS]

    def _mutation(
        self, value: Value, write: Write, read: Node, path: Path, context: Context | None
    ) -> Iterator[Cause]:
        merges = write.action == "update"
        seen = (write.node, path, context.link if context else None)
        elsewhere = path and write.key != path[0] and not merges
        # Of an unknown object, only the attributes that are read are known to matter.
        unread = not path and value.kind == "opaque" and write.base.parent.kind == "attr"
        elsewhere = elsewhere or (unread and write.action in ("set", "augment"))
        if elsewhere or seen in self._weighed or write.action in _KEEPING_CONTENTS:
            return
        self._weighed.add(seen)
        rest, given, made = path if merges else path[1:], stored(write), value.root.node
        fresh = made.kind == "param" or self._walk.runs_again(made, context)
        if self._asked.across_runs or (fresh and not _is_kept(value)):
            if self._helps_to_make(write, made, read) and self._walk.runs_again(
                write.node, context
            ):
                yield from self._built(write, made, rest, context)
        elif write.action == "setdefault" or not (
            self._asked.lifetime.counts_uncalled or _is_kept(value)
        ):
            return
        elif path and merges:
            sources = [s for s in self._graph.values(given) if s.kind == "dict"] if given else []
            if any(self._graph.field(source, path[0]) for source in sources):
                yield from self._written(write, [], rest)
        else:
            first = [entry.node for entry in value.entries if entry.key == write.key]
            later = [stored(w) for w in value.writes if w.key == write.key and w is not write]
            absent = [] if self._precedes_each_event(write.node) else [made]
            yield from self._written(write, [*first, *filter(None, later)] or absent, rest)

    def _precedes_each_event(self, node: Node) -> bool:
        events = self._asked.lifetime.events.get(node.scope, ())
        block = node.statement.parent
        return bool(events) and all(event in block and can_follow(node, event) for event in events)

    def _helps_to_make(self, write: Write, made: Node, read: Node) -> bool:
        scope = write.node.scope
        links = self._graph.calls.to_function.get(scope, ())
        near = scope in (made.scope, read.scope) or any(k.site.scope is read.scope for k in links)
        registered = self._asked.across_runs and made.scope.kind == "module"
        return (near or registered) and not self._is_harmless(write.node)

    def _built(
        self, write: Write, made: Node, path: Path, context: Context | None
    ) -> Iterator[Cause]:
        """A write to an object that is made afresh each time is part of making it."""
        if given := stored(write):
            yield from self._walk.into(given, path, context)
        if not (path and write.action == "update"):
            loops = [loop for loop in loops_around(write.node) if made not in extent(loop)]
            sources = [loop.kids[1] for loop in loops if loop.kind != "while"]
            tests = self._walk.deciding(write.node, made) if made.scope is write.node.scope else []
            yield from self._walk.each([*tests, *sources], context)


def _is_kept(value: Value) -> bool:
    made = value.root.node
    unset_field = value.kind == "opaque" and made.kind == "class"
    maker = made.parent.parent if made.kind == "param" else made.scope
    return unset_field or maker.value in CONSTRUCTORS or value.path == (SESSION_STATE,)
