"""Runs a loop or a comprehension over a known table row by row, as a lookup needs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from lint_thinking.flow import control
from lint_thinking.flow.evaluation import sequences, truth
from lint_thinking.flow.evaluation.memory import CONSULTED
from lint_thinking.flow.evaluation.outcomes import DOUBT, Frame, Iteration, Outcome, select, under
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.evaluation.evaluator import Evaluator

_MOST_ROWS = 120
_MOST_UNDECIDED = 8

#: One round of a loop, and whether a node runs in it.
Round = tuple[Frame, list[Outcome]]


def _frames(ev: Evaluator, loop: Node, frame: Frame | None) -> list[Frame] | None:
    def work() -> list[Outcome]:
        sources = ev.evaluate(loop.kids[1], frame)
        rows = sequences.known_items(ev, sources[0].value) if len(sources) == 1 else None
        if rows is None or len(rows) > _MOST_ROWS:
            return []
        return [Outcome([Frame(Iteration(loop, (), loop.scope, row), frame) for row in rows])]

    found = ev.once((loop, frame, _frames), work, list)
    return found[0].value if found else None


def _rounds(
    ev: Evaluator,
    loops: list[Node],
    frame: Frame | None,
    runs: Callable[[Frame], list[Outcome]],
    first_only: bool,
) -> list[Round] | None:
    """The rounds in which `runs` can hold. `loops` is outermost first."""
    frames = _frames(ev, loops[0], frame) if ev.looks_outside else None
    if frames is None:
        return None
    found: list[Round] = []
    for inner in frames:
        if loops[1:]:
            nested = _rounds(ev, loops[1:], inner, runs, first_only)
            if nested is None:
                return None
            found += nested
        else:
            gate, marks = ev.watched(partial(ev.for_a_row, partial(runs, inner)))
            if len(gate) > 1 and marks & CONSULTED:
                gate = list(under(DOUBT, gate))
            if any(way.value for way in gate):
                found.append((inner, gate))
        if sum(len(gate) > 1 for _, gate in found) > _MOST_UNDECIDED:
            return None
        if first_only and found and len(found[-1][1]) == 1:
            break
    return found


def _first_of(
    rounds: list[Round], value: Callable[[Frame], list[Outcome]], otherwise: list[Outcome]
) -> list[Outcome]:
    for frame, gate in reversed(rounds):
        otherwise = select(gate, value(frame), otherwise)
    return otherwise


def kept(
    ev: Evaluator,
    comp: Node,
    frame: Frame | None,
    first_with: Callable[[Frame], list[Outcome]] | None = None,
) -> list[Round] | None:
    """The rounds that give an element; with `first_with`, up to the first in which that holds."""
    tests = control.filters_of(comp)

    def runs(inner: Frame) -> list[Outcome]:
        passes = truth.every(truth.holds(ev, test, inner) for test in tests)
        wanted = first_with and any(way.value for way in passes)
        return truth.every([passes, first_with(inner)]) if first_with and wanted else passes

    return _rounds(ev, comp.kids[1:], frame, runs, first_with is not None)


def first_element(
    ev: Evaluator,
    comp: Node,
    frame: Frame | None,
    wanted: Callable[[Frame], list[Outcome]],
    value: Callable[[Frame], list[Outcome]],
    otherwise: list[Outcome],
) -> list[Outcome] | None:
    rounds = kept(ev, comp, frame, wanted)
    return None if rounds is None else _first_of(rounds, value, otherwise)


def found_by_loop(
    ev: Evaluator, node: Node, use: Node | None, frame: Frame | None, otherwise: list[Outcome]
) -> list[Outcome] | None:
    """What a `return` or a binding gives that a loop runs for some rows. None if it is not one."""
    loops = [loop for loop in control.loops_around(node) if not (use and use in loop)][::-1]
    if not loops or any(loop.kind != "for" for loop in loops):
        return None
    guards = control.guards(node, loops[0])
    if not guards:
        return None
    stops = control.leaves(node.statement.parent, ("return", "break"))
    rounds = _rounds(ev, loops, frame, lambda inner: truth.all_hold(ev, guards, inner), stops)
    if rounds is None:
        return None
    given = node.kids[0] if node.kind == "return" else node
    rounds = rounds if stops else rounds[::-1]
    found = _first_of(rounds, lambda inner: ev.evaluate(given, inner), otherwise)
    return select(truth.gate(ev, loops[0], use, frame, node.kind != "return"), found, otherwise)


def outside_loops(node: Node, scope: Node, frame: Frame | None) -> Frame | None:
    """The frame of `scope`, less the rounds of the loops that `node` is not in."""
    while frame and (
        frame.link.function is not scope
        or (frame.row is not None and node not in control.extent(frame.link.site))
    ):
        frame = frame.outer
    return frame
