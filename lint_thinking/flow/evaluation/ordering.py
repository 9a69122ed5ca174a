"""Puts the writes to an object in the order in which they come before a read."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from lint_thinking.flow.control import can_follow, extent, loops_around
from lint_thinking.flow.evaluation import truth
from lint_thinking.flow.evaluation.outcomes import (
    Frame,
    Outcome,
    Ref,
    undecided,
)
from lint_thinking.flow.writes import Write
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.evaluation.evaluator import Evaluator

HELPER_DEPTH = 2
MOST_WRITES = 30


class Step(NamedTuple):
    """A write that may come before a read."""

    order: tuple[int, ...]
    write: Write
    gate: list[Outcome]
    frame: Frame | None
    #: It runs on the way to the read, rather than at some earlier time.
    in_turn: bool = True


def steps(ev: Evaluator, ref: Ref, keys: tuple[str, ...] | None = None) -> list[Step]:
    writes = [w for w in ev.graph.writes(ref.value) if keys is None or w.key in keys]
    placed = (_place(ev, ref, write, write.node, HELPER_DEPTH) for write in writes[:MOST_WRITES])
    return sorted((step for step in placed if step), key=lambda step: step.order)


def _place(ev: Evaluator, ref: Ref, write: Write, node: Node, depth: int) -> Step | None:
    scope, made = node.scope, ref.value.node
    reads = [(rank, read) for rank, read in enumerate(ref.trail) if read.node.scope is scope]
    for rank, (read, frame) in reads:
        if can_follow(node, read):
            return Step((rank, node.order), write, truth.gate(ev, node, read, frame), frame)
    shared = made.scope.kind != "function" or any(p.node.kind == "attr" for p in ref.trail)
    looped = any(
        read.node in extent(loop) and made not in extent(loop)
        for loop in loops_around(node)
        for _, read in reads
    )
    if shared and scope is made.scope and not reads:
        return Step((-1, node.order), write, truth.gate(ev, node, made, ref.frame), ref.frame)
    if not reads and depth and scope.kind == "function":
        near = {place.node.scope for place in ref.trail}
        links = ev.graph.callers(scope)
        for link in [k for k in links if k.site.scope in near] or links[:HELPER_DEPTH]:
            if step := _place(ev, ref, write, link.site, depth - 1):
                frame = Frame(link, step.frame)
                gate = truth.every([step.gate, truth.gate(ev, node, None, frame)])
                return Step((*step.order, node.order), write, gate, frame, step.in_turn)
    if looped or (shared and depth == HELPER_DEPTH):
        frame = reads[0][1].frame if reads else None
        gate = truth.every([undecided(node), truth.gate(ev, node, None, frame)])
        return Step((len(ref.trail), node.order), write, gate, frame, in_turn=False)
    return None
