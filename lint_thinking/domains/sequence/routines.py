"""Code that treats each message before it is first sent, and so changes none that was."""

from __future__ import annotations

from functools import cached_property

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.parts import Part
from lint_thinking.map.history import LIST
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, extent, loops_around
from lint_thinking.syntax.fields import writes_through
from lint_thinking.syntax.nodes import Node


class Routines:
    def __init__(self, context: Context) -> None:
        self._graph, self._history, self._timing = context.graph, context.history, context.timing

    def is_routine(self, node: Node, part: Part) -> bool:
        """Whether every message gets the same treatment just before it is first sent.

        for turn in turns:
            turn["content"] = scrub(turn["content"])  # Before each request.
        """
        taken = part.taken_by if part.taken_by and part.taken_by.scope is node.scope else node
        loops = [loop for loop in self.passes_around(node) if taken in loop]
        return self.precedes_every_request(loops[-1] if loops else taken)

    def passes_around(self, node: Node) -> list[Node]:
        """The loops around a node, innermost first, short of the one that sends."""
        sends = self._timing.sends.get(node.scope, ())
        loops = (extent(loop) for loop in loops_around(node))
        return [loop for loop in loops if not any(site in loop for site in sends)]

    def precedes_every_request(self, node: Node, seen: frozenset[Node] = frozenset()) -> bool:
        scope = node.scope
        sends = self._timing.sends.get(scope, set())
        own = [t for t in conditions(node) if not self._is_about_presence(t)]
        if node.enclosing(n.Handler) or scope in seen:
            return False
        if not sends:
            links = self._timing.callers(scope)
            # What runs before every request leaves nothing to do for its other callers.
            alike = len({len(link.arguments) for link in links}) == 1
            runs = [self.precedes_every_request(k.site, seen | {scope}) for k in links if not own]
            return any(runs) and (alike or all(runs))
        if (scope in self._history.carriers and scope not in self._timing.stores) or (
            self._history.foreign and not self._history.stores
        ):
            return True
        flow = self._graph.scopes.flow(scope)
        requests = set(map(flow.step_of, sends))
        is_last = not any(node in site or flow.reaches(node, site) for site in sends)
        if is_last and self._history.loads:
            return False  # The next request is a later run's, and these messages have been sent.
        later = flow.after([flow.step_of(node)], requests) - requests
        added = (each for each in self._additions if each.scope is scope)
        shared = all(set(own) <= set(conditions(site)) for site in sends)
        return shared and (
            any(node in site for site in sends) or later.isdisjoint(map(flow.step_of, added))
        )

    @cached_property
    def _additions(self) -> list[Node]:
        """The code that adds a message to the history, and the calls that lead to it."""
        lists = self._history.lasting.nodes(LIST)
        found = [write.node for each in lists for write in writes_through(each) if write.value]
        for _ in range(2):
            found += [link.site for each in {*found} for link in self._graph.callers(each.scope)]
        return found

    def _is_about_presence(self, test: Node) -> bool:
        """`if not messages: return`"""
        subject = test.value if isinstance(test, n.Not) else test
        return self._history.holds(subject)
