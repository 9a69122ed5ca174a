"""Which code can run between two events in the life of one object."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum

from lint_thinking.flow.control import (
    can_follow,
    enclosing,
    extent,
    guards,
    leaves,
    loops_around,
    tests_of,
)
from lint_thinking.flow.graph import Graph
from lint_thinking.syntax.tree import Node

CONSTRUCTORS = ("__init__", "__post_init__", "model_post_init", "__enter__", "__aenter__")
_FURTHEST_EVENT = 8
_FURTHEST_START = 3
_COMPOUND = ("if", "for", "while", "match", "function", "class")
#: Only ever silences: an uncalled function with such a name is taken to run before the events.
_SETTING_UP = re.compile(
    r"_*(add|register|with|load|setup|set_up|init|configure|connect|start|build|create|from|bind"
    r"|attach|discover|prepare|restore|resume|open|close|stop|shutdown|cleanup|disconnect|a?exit)"
)


_STARTED_FLAG = re.compile(r"_*(is_|has_)?(started|initiali[sz]ed|ready|set_?up(_done)?|prepared)")


class Recurs(IntEnum):
    NO = 0
    #: Only if a function that nothing calls is used midway, though it looks like setting up.
    PERHAPS = 1
    YES = 2


class Lifetime:
    def __init__(
        self,
        graph: Graph,
        chains: Iterable[list[Node]],
        starts: Iterable[Node],
    ) -> None:
        """Each chain is an event and the calls that lead to it. `starts` begin a new life."""
        self._graph = graph
        self.events: dict[Node, dict[Node, None]] = defaultdict(dict)
        self._starts: dict[Node, dict[Node, None]] = defaultdict(dict)
        self._verdicts: dict[tuple[Node, bool], Recurs] = {}
        self._climbed: set[Node] = set()
        #: Functions in which each run has a life of its own.
        self._owners: set[Node] = set()
        #: The object lives on between calls that we cannot see.
        self.open_ended = False
        #: Whether functions that nothing calls, and that lead to no event, are taken to run.
        self.counts_uncalled = True
        #: The script that holds the events is run again from the top for each of them.
        self.reruns = False
        for start in starts:
            self._add_start(start, _FURTHEST_START)
        for chain in chains:
            for event in chain:
                self._add_event(event, _FURTHEST_EVENT, climbs=event is chain[-1])
                if event.scope in self._owners:
                    break

    def sites_of(self, scope: Node) -> list[Node]:
        """Where a function is run from. A callback runs where it is handed over."""
        if scope.kind != "function":
            return []
        sites = [link.site for link in self._graph.callers(scope) if link.site not in scope]
        if sites or scope.scope.kind != "function":
            return sites
        uses = [scope] if scope.value == "<lambda>" else self._graph.scopes.uses(scope)
        return [use for use in uses if use.parent.kind in ("call", "keyword")]

    def _add_start(self, node: Node, depth: int) -> None:
        scope, graph = node.scope, self._graph
        if node in self._starts[scope]:
            return
        self._starts[scope][node] = None
        if scope.kind == "class":
            classes = [graph.calls.track_class(cls) for cls in graph.classes.descendants(scope)]
            graph.solve()
            sites = [made.site for cls in classes for made in graph.calls.of_value[cls]]
        elif scope.value in CONSTRUCTORS or not guards(node) or enclosing(node, "return"):
            sites = self.sites_of(scope) if depth else []
        else:
            sites = []
        for site in sites:
            self._add_start(site, depth - 1)

    def _add_event(self, node: Node, depth: int, climbs: bool = True) -> None:
        scope = node.scope
        self.events[scope][node] = None
        if self._is_after_start(node):
            self._owners.add(scope)
        elif climbs and scope.kind == "function" and scope not in self._climbed:
            self._climbed.add(scope)
            sites = self.sites_of(scope) if depth else []
            self.open_ended |= not sites
            for site in sites:
                self._add_event(site, depth - 1)

    def _is_after_start(self, node: Node) -> bool:
        blocks = (outer for outer in node.ancestors() if outer.kind == "block")
        starts = (start for block in blocks for start in self._starting_in(block))
        return any(start.order < node.first or start is node.statement for start in starts)

    def _starting_in(self, block: Node) -> list[Node]:
        """The statements of a block that always begin a new life."""
        starts = self._starts.get(block.scope, {})
        found = []
        for start in (start for start in starts if start in block):
            path = [start, *(outer for outer in start.ancestors() if outer.order < block.order)]
            forks = [outer for outer in path[1:] if outer.kind in ("ifexp", "or")]
            if not any(outer.kind in (*_COMPOUND, "handler") for outer in path[1:]) and all(
                any(other in branch for other in starts)
                for fork in forks
                for branch in fork.kids[:: 2 if fork.kind == "ifexp" else 1]
            ):
                found.append(path[-1])
        return found

    def involves(self, cls: Node) -> bool:
        """Whether a class has a part in the events, or makes the object."""
        family = self._graph.classes.family(cls)
        scopes = [*self.events, *(scope for scope, at in self._starts.items() if at)]
        return any(
            scope in family or scope.scope in family for scope in scopes if scope.kind != "module"
        )

    def holds_event(self, node: Node) -> bool:
        return any(event in node for event in self.events.get(node.scope, ()))

    def follows_failure(self, node: Node, depth: int = 2) -> bool:
        """Whether a node runs only in a handler around an event."""
        handler = enclosing(node, "handler")
        if handler and self.holds_event(handler.parent.kids[0]):
            return True
        sites = self.sites_of(node.scope) if depth and node.scope not in self.events else []
        return bool(sites) and all(self.follows_failure(site, depth - 1) for site in sites)

    def repeats_events(self, loop: Node) -> bool:
        """A loop that ends as soon as its event succeeds only retries it."""
        return any(
            e in loop and not _ends_on_success(e, loop) for e in self.events.get(loop.scope, ())
        )

    def recurs(self, node: Node, after_event: bool = False) -> Recurs:
        """Whether `node` can run after one event and before another."""
        key = (node, after_event)
        if key not in self._verdicts:
            self._verdicts[key] = Recurs.NO
            self._verdicts[key] = self._decide(node, after_event)
        return self._verdicts[key]

    def _decide(self, node: Node, after_event: bool) -> Recurs:
        if not after_event and _is_first_time_only(node):
            return Recurs.NO
        scope, statement = node.scope, node.statement
        events = self.events.get(scope, {})
        loops = [extent(loop) for loop in loops_around(node)]
        later = [e for e in events if can_follow(node, e) or (node in e and not after_event)]
        for outer in node.ancestors():
            starts = self._starting_in(outer) if outer.kind == "block" else []
            starts = [s for s in starts if s is statement or node not in s]
            latest = max((s.first for s in starts if s.first <= node.order), default=outer.first)
            after_event |= any(
                e in outer and e.order >= latest and _succeeded_before(e, node) for e in events
            )
            ahead = min((s.first for s in starts if s.first > node.order), default=outer.order + 1)
            if after_event and any(e in outer and e.order < ahead for e in later):
                return Recurs.YES
            begun = any(start.first <= node.order for start in starts)
            if begun or (starts and not any(e in outer and e.order < ahead for e in later)):
                return Recurs.NO
            if outer in loops and self.repeats_events(outer):
                return Recurs.YES
        return self._function_recurs(scope, after_event)

    def _function_recurs(self, scope: Node, after_event: bool) -> Recurs:
        if scope.kind == "module" and self.reruns and scope in self.events:
            return Recurs.YES
        if scope.kind != "function" or scope in self._owners:
            return Recurs.NO
        if any(link.site in scope for link in self._graph.callers(scope)) and scope in self.events:
            return Recurs.YES
        if sites := self.sites_of(scope):
            return max(self.recurs(site, after_event) for site in sites)
        if scope.value in CONSTRUCTORS:
            return Recurs.NO
        if scope in self.events:
            return Recurs.YES
        if not (self.counts_uncalled and (self.open_ended or self._is_shared)):
            return Recurs.NO
        return Recurs.PERHAPS if _SETTING_UP.match(scope.value) else Recurs.YES

    @property
    def _is_shared(self) -> bool:
        return any(
            s.kind == "class" or s.value in CONSTRUCTORS for s, at in self._starts.items() if at
        )


def _succeeded_before(event: Node, node: Node) -> bool:
    handler = enclosing(node, "handler")
    return can_follow(event, node) and not (handler and event in handler.parent.kids[0])


def _is_first_time_only(node: Node) -> bool:
    """Whether a node runs only while a flag says that things have not started."""
    for guard in guards(node):
        for test in tests_of(guard):
            negated = test.kind == "not"
            flag = test.kids[0] if negated else test
            exits = guard.node.kind == "if" or not guard.holds
            if (
                flag.kind in ("name", "attr")
                and _STARTED_FLAG.fullmatch(flag.name)
                and negated != exits
            ):
                return True
    return False


def _ends_on_success(event: Node, loop: Node) -> bool:
    attempt = enclosing(event, "try")
    if attempt is None or attempt not in loop or event not in attempt.kids[0]:
        return False
    ending = [
        block for block in (attempt.kids[0], attempt.kids[-2]) if leaves(block, ("return", "break"))
    ]
    inner = [each for each in loops_around(event) if each is not loop and each in loop]
    return (
        bool(ending) and not inner and not any(n.kind == "continue" for n in attempt.kids[0].walk())
    )
