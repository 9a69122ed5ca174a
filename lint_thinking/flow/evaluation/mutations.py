"""Puts the changes made to an object in the order in which they come before a read."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from lint_thinking.flow.cells import Link
from lint_thinking.flow.evaluation.logic import Condition, TooMuchWork
from lint_thinking.flow.evaluation.reach import Execution, Reach, can_follow
from lint_thinking.flow.evaluation.values import Frame, Occurrence, Outcome, Ref, Value, changed
from lint_thinking.syntax.control import extent, loops_around
from lint_thinking.syntax.fields import Write, read_of
from lint_thinking.syntax.nodes import Attribute, Const, Dict, Function, Node, Return

_DEEPEST_HELPER = 3


class Mutation(NamedTuple):
    write: Write
    run: Execution
    #: It is made on the way to the read, rather than at some earlier time.
    in_turn: bool = True


class Mutations(Reach):
    def read_at(self, value: Value, *reads: Occurrence) -> Value:
        """Notes the reads on each object that they can tell something about."""

        def note(outcome: Outcome) -> Outcome:
            if outcome.kind not in ("unknown", "list", "dict"):
                return outcome
            made = outcome.value.node
            flat = isinstance(made, Dict) and all(isinstance(e.value, Const) for e in made.entries)
            if (flat or outcome.kind == "list") and self.index.aliases(made).writes == []:
                return outcome
            return outcome._replace(value=outcome.value.via(*reads))

        return changed(value, note)

    def mutations(
        self, ref: Ref, wanted: Callable[[Write], bool] = lambda _: True
    ) -> list[Mutation]:
        found: list[tuple[tuple[int, ...], Mutation]] = []
        writes = self.index.aliases(ref.node).writes
        if writes is None and ref.kind != "unknown":
            raise TooMuchWork
        for write in filter(wanted, writes or ()):
            placed = list(self._placed(ref, write.node, _DEEPEST_HELPER))
            for order, run in placed:
                happens = partial(
                    self.all_happen, run.happens, partial(self._hits, write, run, ref)
                )
                found.append((order, Mutation(write, run._replace(happens=happens))))
            if self._may_have_run(ref, write, bool(placed)):
                earlier = partial(self.logic.variable, (write.node.scope, "ran"))
                for run in self.runs(write.node, None, None):
                    both = partial(self.all_happen, earlier, run.happens)
                    order = (-1, write.node.order) if placed else _left_over(ref, write.node)
                    found.append((order, Mutation(write, Execution(run.frame, both, True), False)))
        return [mutation for _, mutation in sorted(found, key=lambda each: each[0])]

    def _hits(self, write: Write, run: Execution, ref: Ref) -> Condition:
        """The graph takes the members of a dict for each other when their keys are computed."""

        def misses(outcome: Outcome) -> bool:
            other = outcome.value
            if outcome.kind not in ("list", "dict") or ref.kind == "unknown":
                return False
            rounds = other.frame and ref.frame and other.frame.loop and ref.frame.loop
            return other.node is not ref.node or bool(rounds and other.frame is not ref.frame)

        targets = self.evaluate(write.base, run.frame)
        return self.logic.of(not targets or not all(map(misses, targets)))

    def _placed(
        self, ref: Ref, node: Node, depth: int
    ) -> Iterator[tuple[tuple[int, ...], Execution]]:
        scope = node.scope
        reads = [(rank, read) for rank, read in enumerate(ref.trail) if read.node.scope is scope]
        for rank, (read, frame) in reads:
            if can_follow(node, read):
                # Once a helper has returned the object, the tests that it passed are not implied.
                returned = isinstance(read.parent, Return) and not loops_around(read)
                runs = self.runs(node, None if returned else read, frame)
                yield from _ordered(rank, node, runs)
                return
        if not reads and scope is ref.node.scope and self._is_shared(ref):
            yield from _ordered(-1, node, self.runs(node, ref.node, ref.frame))
        elif not reads and depth and isinstance(scope, Function):
            holders = self.index.aliases(ref.node).holders
            for link in self.graph.callers(scope):
                handed = any(part in holders for part in link.site.walk())
                if handed or (self._is_shared(ref) or ref.node.scope is scope.scope):
                    for order, call in self._placed(ref, link.site, depth - 1):
                        frame = self.call_frame(scope, link, call.frame)
                        for inner, run in _ordered(0, node, self.runs(node, None, frame)):
                            chosen = partial(self.is_called, link, call.frame)
                            happens = partial(self.all_happen, call.happens, chosen, run.happens)
                            yield (
                                (*order, *inner),
                                Execution(run.frame, happens, call.repeats or run.repeats),
                            )

    def is_called(self, link: Link, frame: Frame | None) -> Condition:
        ways = self.dispatch(link.site, frame)
        return self.logic.some(when for each, when in ways if each.function is link.function)

    @staticmethod
    def _is_shared(ref: Ref) -> bool:
        kept = any(isinstance(read.node, Attribute) for read in ref.trail)
        return kept or not isinstance(ref.node.scope, Function)

    def _may_have_run(self, ref: Ref, write: Write, in_turn: bool) -> bool:
        """Whether the write can be left over from an earlier round or call.

        send(messages)
        messages.append(reply)  # In a loop, the next `send` sees it.
        """
        scope, made = write.node.scope, ref.node
        if ref.kind == "unknown" or (in_turn and ref.kind == "dict"):
            return False
        loops = [loop for loop in loops_around(write.node) if made not in extent(loop)]
        if any(read.node in extent(loop) for loop in loops for read in ref.trail):
            return True
        elsewhere = isinstance(scope, Function) and scope is not made.scope
        return elsewhere and self._is_shared(ref) and self.may_be(write.base, ref)

    def may_be(self, base: Node, ref: Ref) -> bool:
        """Whether `base` can be this very object, rather than another that the same code makes."""
        scope, root = base.scope, base
        while read := read_of(root):
            root = read.base
        frames: list[Frame | None] = [None]
        if isinstance(scope, Function) and scope.receiver and root.label == scope.receiver.name:
            frames = [self.call_frame(scope, k, None) for k in self.graph.callers(scope)] or frames
        found = (o for frame in frames for o in self.evaluate(base, frame))
        return any(
            o.kind == "unknown" or (o.kind == ref.kind and _alike(o.value, ref)) for o in found
        )


def _alike(one: Ref, other: Ref) -> bool:
    """Made by the same code, for objects that are made by the same code."""
    owners = [ref.frame.receiver if ref.frame else None for ref in (one, other)]
    if one.node is one.detail or other.node is other.detail:
        return True
    return one.node is other.node and not (
        owners[0] and owners[1] and not _alike(owners[0], owners[1])
    )


def _ordered(
    rank: int, node: Node, runs: list[Execution]
) -> Iterator[tuple[tuple[int, ...], Execution]]:
    """Writes in one loop take turns, round by round."""
    loops = loops_around(node) if len(runs) > 1 else []
    start = loops[-1].order if loops else node.order
    return (((rank, start, number, node.order), run) for number, run in enumerate(runs))


def _left_over(ref: Ref, write: Node) -> tuple[int, ...]:
    """What an earlier round of a loop wrote comes before all that this round writes."""
    for loop in map(extent, loops_around(write)):
        for rank, read in enumerate(ref.trail):
            if read.node in loop:
                return rank, loop.first, -1, write.order
    return len(ref.trail), write.order
