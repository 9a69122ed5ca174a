"""When a node runs, and in which rounds of the loops around it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from lint_thinking.flow.evaluation.core import FUEL_FOR_A_LIST
from lint_thinking.flow.evaluation.logic import Condition
from lint_thinking.flow.evaluation.truth import Truth
from lint_thinking.flow.evaluation.values import (
    Element,
    Frame,
    Occurrence,
    Value,
    cases,
    frame_around,
)
from lint_thinking.syntax import control
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import Guard, Loop, extent, loops_around
from lint_thinking.syntax.nodes import Node

#: A handler of one of these stands for a test that the `try` body makes by failing.
_FAILED_TESTS = frozenset({"KeyError", "LookupError", "IndexError", "StopIteration", "ValueError"})
_MOST_TABLES = 8


class Execution(NamedTuple):
    """One time that a node may run."""

    frame: Frame | None
    happens: Callable[[], Condition]
    #: It stands for any number of rounds of a loop.
    repeats: bool = False


def can_follow(first: Node, second: Node) -> bool:
    """Whether `second` can run after `first` in one function, without going round a loop."""
    if first.order >= second.order:
        return False
    same_round = all(second in extent(loop) for loop in loops_around(first))
    jumps: tuple[type[n.Jump], ...] = (n.Jump,) if same_round else (n.Return, n.Raise)
    inner = first
    for outer in first.ancestors():
        if second in outer:
            if isinstance(outer, n.If):
                return any(arm.test and first in arm.test for arm in outer.arms)
            return not (isinstance(outer, n.Match) and isinstance(inner, n.Case))
        attempt = outer.enclosing(n.Try)
        caught = (
            attempt and outer in attempt.body and second in attempt and second not in attempt.body
        )
        if isinstance(outer, n.Block) and control.leaves(outer, jumps) and not caught:
            return False
        inner = outer
    return False


class Reach(Truth):
    def all_hold(
        self, guards: Iterable[Guard], frame: Frame | None, raising: bool = False
    ) -> Condition:
        """Without `raising`, runs that raise are of no interest, and count as getting through."""
        return self.logic.every(self._guard(guard, frame, raising) for guard in guards)

    def _guard(self, guard: Guard, frame: Frame | None, raising: bool) -> Condition:
        if not isinstance(guard.node, (n.If, n.Match)):
            holds = self.holds(guard.node, frame)
            return holds if guard.holds else ~holds
        passes = self.always
        for jump in control.exits_of(guard.node):
            if raising or not isinstance(jump, n.Raise):
                taken = self.all_hold(self.index.guards(jump, guard.node), frame)
                passes &= ~(self.logic.certainly(taken) if isinstance(jump, n.Raise) else taken)
        return passes

    def runs(
        self, node: Node, use: Node | None, frame: Frame | None, exits: bool = True
    ) -> list[Execution]:
        """The times that `node` runs before `use`, or else in a whole run of its function.

        Without `exits`, earlier returns are left for the caller to allow for.
        """
        apart = [outer for outer in node.ancestors() if outer is use or not (use and use in outer)]
        guards = self.index.guards(node, (apart[-1] if apart else node) if use else None)
        loops = [loop for loop in loops_around(node) if extent(loop) in apart][::-1]
        if not exits:
            guards = [
                g
                for g in guards
                if not isinstance(g.node, (n.If, n.Match)) or (loops and g.node in extent(loops[0]))
            ]
        handler = next((outer for outer in apart if isinstance(outer, n.Handler)), None)
        frame = frame_around(loops[0].parent if loops else node, frame)
        if loops and frame and frame.loop in loops:
            frame = frame.outer

        def happens(run: Execution) -> Condition:
            found = self.all_hold(guards, run.frame)
            found = self.for_item(found, run.happens, run.repeats)
            if handler and found:
                tests = any(
                    n.last_name(c) in _FAILED_TESTS
                    for c in (handler.caught.walk() if handler.caught else ())
                )
                found &= self.logic.variable(
                    (handler, frame), tests and self.is_in_doubt([handler.parent.kids[0]], frame)
                )
            return found

        found = [r._replace(happens=partial(happens, r)) for r in self._rounds(loops, frame)]
        if (
            loops
            and control.leaves(node.statement.parent, (n.Return, n.Break))
            and not isinstance(loops[-1], n.Clause)
        ):
            return list(self._until_the_first(found))
        return found

    def _until_the_first(self, runs: list[Execution]) -> Iterator[Execution]:
        left = self.always
        for run in runs:
            when = run.happens() & left
            if when:
                yield run._replace(happens=partial(self.logic.every, [when]))
            if not (left := left & ~when):
                return

    def _rounds(self, loops: list[Loop], frame: Frame | None) -> Iterator[Execution]:
        if not loops:
            yield Execution(frame, lambda: self.always)
            return
        loop = loops[0]
        if isinstance(loop, n.While):
            marked = self.is_in_doubt([loop.test], frame)
            entered = partial(self.logic.variable, (loop, frame), marked)
            rounds = [Execution(frame, entered, True)]
        else:
            rounds = [
                Execution(
                    self.round_frame(loop, extent(loop), frame, number, item),
                    item.is_there,
                    item.repeats,
                )
                for number, item in enumerate(self.loop_items(loop, frame))
            ]
        for outer in rounds:
            for inner in self._rounds(loops[1:], outer.frame):
                both = partial(self.all_happen, outer.happens, inner.happens)
                yield Execution(inner.frame, both, outer.repeats or inner.repeats)

    def loop_items(self, loop: n.For | n.Clause, frame: Frame | None) -> list[Element]:
        source = Occurrence(loop.source, frame)

        def work() -> list[Element]:
            value = self.evaluate(*source)
            kinds = {(o.value.node, o.value.detail) for o in value if o.kind == "list"}
            items = self.items(value, source) if len(kinds) <= _MOST_TABLES else [self.gap(source)]
            if sum(item.repeats for item in items) > 1:  # It is data, not a table.
                return [self.gap(source, self.is_in_doubt([loop.source], frame))]
            return items

        def unknown() -> list[Element]:
            return [self.gap(source, any(map(self.is_suspect, loop.source.walk())))]

        return self.once(
            (source, "items"), partial(self.bounded, FUEL_FOR_A_LIST, loop, work, unknown), unknown
        )

    def gap(self, at: Occurrence, doubtful: bool = False) -> Element:
        """Any number of unknown items."""
        value = partial(self.unknown, at, doubtful, (at, "item"))
        return Element(
            partial(self.logic.variable, (at, "has items"), doubtful), value, at.node, True
        )

    def all_happen(self, *tests: Callable[[], Condition]) -> Condition:
        return self.logic.every(test() for test in tests)

    def first_of(self, options: Iterable[tuple[Condition, Callable[[], Value]]]) -> Value:
        """Each is asked for only if the ones before it leave room."""
        found, left = [], self.always
        for when, value in options:
            if taken := when & left:
                found.append((taken, value()))
            if not (left := left & ~when):
                break
        return cases(found)
