"""Evaluates what a list or another collection holds."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from lint_thinking.flow.control import extent, filters_of, loops_around
from lint_thinking.flow.evaluation import contents, searches, truth
from lint_thinking.flow.evaluation.ordering import HELPER_DEPTH, Step, steps
from lint_thinking.flow.evaluation.outcomes import (
    ALWAYS,
    DOUBT,
    Frame,
    Outcome,
    Place,
    Ref,
    bounded,
    either,
    frame_of,
    is_constant,
    select,
    undecided,
    under,
)
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.evaluation.evaluator import Evaluator

_GAP = [Outcome((None,))]


def sequence(ev: Evaluator, value: Any, depth: int = 0) -> list[Outcome]:
    """Each outcome is a tuple of `Place`, with None for any number of unknown items."""
    return ev.once((value, sequence), lambda: _sequence(ev, value, depth), lambda: _GAP)


def _sequence(ev: Evaluator, value: Any, depth: int) -> list[Outcome]:
    if not contents.is_container(value) or value.value.kind == "dict" or depth > HELPER_DEPTH * 3:
        return _GAP
    made, node = value.value, value.value.node
    if node.kind in ("slice", "function", "bind") or made.original:
        return _GAP
    if node.kind == "call" and node.name not in ("list", "tuple", "set", "frozenset", "copy"):
        return _GAP
    found, parts = [Outcome(())], [*made.sources, *(e.node for e in made.entries)]
    if node.kind == "comp":
        rounds = searches.kept(ev, node, value.frame)
        if rounds is None or any(len(gate) > 1 for _, gate in rounds):
            return _GAP
        found, parts = [Outcome(tuple(Place(node.kids[0], frame) for frame, _ in rounds))], []
    for part in sorted(parts, key=lambda n: n.order):
        found = _joined(found, _spliced(ev, Place(part, value.frame), part in made.sources, depth))
    done = steps(ev, value)
    read = value.trail[-1].node if value.trail else node
    if any(_recurs(step, value) for step in done):
        found = _joined(found, _GAP)
    for step in done:
        write, new = step.write, step.write.value
        if write.action not in ("append", "extend") or new is None:
            found = select(step.gate, _GAP, found) if step.in_turn else _GAP
        elif step.in_turn and all(read in extent(loop) for loop in loops_around(write.node)):
            added = _spliced(ev, Place(new, step.frame), write.merges, depth)
            found = select(step.gate, _joined(found, added), found)
        elif step.in_turn:
            found = _joined(found, _GAP)
    return found


def _recurs(step: Step, ref: Ref) -> bool:
    """Whether earlier runs of a write may have left items in the list."""
    made = ref.value.node
    if made.scope is not step.write.node.scope and any(p.node.kind == "attr" for p in ref.trail):
        return True
    loops = loops_around(step.write.node)
    outlives = made.scope.kind != "function" and step.write.node.scope.kind == "function"
    return not step.in_turn or outlives or any(made not in extent(loop) for loop in loops)


def _spliced(ev: Evaluator, place: Place, merges: bool, depth: int) -> list[Outcome]:
    if not merges:
        return [Outcome((place,))]
    parts = ev.evaluate(*place)
    return bounded(s for o in parts for s in under(o.when, sequence(ev, o.value, depth + 1)))


def _joined(heads: list[Outcome], tails: list[Outcome]) -> list[Outcome]:
    return bounded(
        Outcome(head.value + tail.value[head.value[-1:] == tail.value[:1] == (None,) :], tail.when)
        for head in heads
        for tail in under(head.when, tails)
    )


def items(ev: Evaluator, value: Any, read: Place) -> list[list[Outcome]]:
    if isinstance(value, tuple):
        return [[Outcome(item)] for item in value]
    if contents.is_container(value) and value.value.kind == "dict":
        return [[Outcome(key)] for key in dict.fromkeys(contents.keys_of(ev.graph, value.value))]
    places = dict.fromkeys(place for way in sequence(ev, value) for place in way.value)
    return [ev.evaluate(*p) if p else _unknown_item(ev, value, read) for p in places]


def _unknown_item(ev: Evaluator, value: Any, read: Place) -> list[Outcome]:
    return ev.doubted(*read) if _is_picked_by_assumed(ev, value) else ev.unknown(*read, value)


def _is_picked_by_assumed(ev: Evaluator, value: Any) -> bool:
    if not contents.is_container(value):
        return False
    made = value.value.node
    if made.kind == "comp":
        tests = filters_of(made)
        return ev.rests_on_assumed(tests, value.frame)
    return made.kind == "call" and ev.rests_on_assumed(made.kids[1:], value.frame)


def known_items(ev: Evaluator, value: Any) -> list[list[Outcome]] | None:
    """The items in order, when it is known how many there are."""
    if isinstance(value, tuple):
        return [[Outcome(item)] for item in value]
    if not contents.is_container(value) or ev.graph.writes(value.value):
        return None
    if value.value.kind == "dict":
        return _known_keys(ev, value)
    ways = sequence(ev, value)
    if len(ways) != 1 or not all(ways[0].value):
        return None
    return [ev.for_a_row(partial(ev.evaluate, *place)) for place in ways[0].value]


def _known_keys(ev: Evaluator, ref: Ref) -> list[list[Outcome]] | None:
    """The graph takes a union of sets for a dict too."""
    node = ref.value.node
    if node.kind not in ("dict", "binary"):
        return None
    found = []
    for part in node.kids:
        if part.kind == "pair":
            found.append(ev.evaluate(part.kids[0], ref.frame))
            continue
        inner = ev.evaluate(part.kids[0] if part.kind == "spread" else part, ref.frame)
        keys = constants(ev, inner[0].value) if len(inner) == 1 else None
        if keys is None:
            return None
        found += [[Outcome(key)] for key in keys]
    return found


def item_at(ev: Evaluator, ref: Ref, index: Any, read: Place) -> list[Outcome]:
    def item(places: tuple[Place | None, ...]) -> list[Outcome]:
        if isinstance(index, int) and -len(places) <= index < len(places):
            passed = places[: index + 1] if index >= 0 else places[index:]
            if all(passed) and (place := places[index]):
                return ev.evaluate(*place)
        return _unknown_item(ev, ref, read)

    return bounded(o for way in sequence(ev, ref) for o in under(way.when, item(way.value)))


def each_item(ev: Evaluator, loop: Node, frame: Frame | None) -> list[Outcome]:
    if frame and frame.row is not None and frame.link.site is loop:
        return list(frame.row)
    if frame and frame.row is not None:
        return each_item(ev, loop, frame_of(loop.scope, frame.outer))
    read = Place(loop.kids[0], frame)
    sources = ev.evaluate(loop.kids[1], frame)
    found = (under(s.when, either((loop, frame), items(ev, s.value, read))) for s in sources)
    return bounded(o for group in found for o in group) or ev.unknown(*read)


def constants(ev: Evaluator, value: Any) -> tuple[Any, ...] | None:
    """The items of a collection that is fully known and never changes."""
    if isinstance(value, tuple):
        return value
    if not contents.is_container(value):
        return None

    def work() -> list[Outcome]:
        rows = known_items(ev, value)
        if rows is None or not all(len(row) == 1 and is_constant(row[0].value) for row in rows):
            return []
        return [Outcome(tuple(row[0].value for row in rows))]

    found = ev.once((value, constants), work, list)
    return found[0].value if found else None


def is_filled(ev: Evaluator, ref: Ref) -> list[Outcome]:
    value = ref.value
    if value.entries and value.node.kind != "comp":
        return truth.YES
    if value.node.kind in ("list", "dict", "tuple") and not value.sources:
        if not ev.graph.writes(value):
            return truth.NO
        done = steps(ev, ref) if ev.looks_outside else []
        plain = (
            s.write.action in ("set", "append") and not loops_around(s.write.node) for s in done
        )
        if done and all(plain):
            return truth.some(step.gate for step in done)
    return undecided((value, "true"), DOUBT if _is_picked_by_assumed(ev, ref) else ALWAYS)
