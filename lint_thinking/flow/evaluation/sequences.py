"""Evaluates what a list or another collection holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lint_thinking.flow.control import extent, loops_around
from lint_thinking.flow.evaluation import contents, truth
from lint_thinking.flow.evaluation.ordering import HELPER_DEPTH, Step, steps
from lint_thinking.flow.evaluation.outcomes import (
    Frame,
    Outcome,
    Place,
    Ref,
    bounded,
    either,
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
    if node.kind in ("comp", "slice", "function", "bind") or made.original:
        return _GAP
    if node.kind == "call" and node.name not in ("list", "tuple", "set", "frozenset", "copy"):
        return _GAP
    found = [Outcome(())]
    for part in sorted([*made.sources, *(e.node for e in made.entries)], key=lambda n: n.order):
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
    return [ev.evaluate(*p) if p else ev.unknown(read.node, read.frame, value) for p in places]


def item_at(ev: Evaluator, ref: Ref, index: Any, read: Place) -> list[Outcome]:
    def item(places: tuple[Place | None, ...]) -> list[Outcome]:
        if isinstance(index, int) and -len(places) <= index < len(places):
            passed = places[: index + 1] if index >= 0 else places[index:]
            if all(passed) and (place := places[index]):
                return ev.evaluate(*place)
        return ev.unknown(read.node, read.frame)

    return bounded(o for way in sequence(ev, ref) for o in under(way.when, item(way.value)))


def each_item(ev: Evaluator, loop: Node, frame: Frame | None) -> list[Outcome]:
    read = Place(loop.kids[0], frame)
    sources = ev.evaluate(loop.kids[1], frame)
    found = (under(s.when, either((loop, frame), items(ev, s.value, read))) for s in sources)
    return bounded(o for group in found for o in group) or ev.unknown(*read)


def constants(ev: Evaluator, value: Any) -> tuple[Any, ...] | None:
    """The items of a collection that is fully known and never changes."""
    if isinstance(value, tuple):
        return value
    if not contents.is_container(value) or ev.graph.writes(value.value):
        return None
    made = value.value
    if made.kind == "dict" and (made.sources or made.node.kind != "dict"):
        return None
    if made.kind == "dict":
        items = [ev.evaluate(pair.kids[0], value.frame) for pair in made.node.kids]
    elif len(ways := sequence(ev, value)) == 1 and all(ways[0].value):
        items = [ev.evaluate(*place) for place in ways[0].value]
    else:
        return None
    known = all(len(item) == 1 and is_constant(item[0].value) for item in items)
    return tuple(item[0].value for item in items) if known else None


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
    return undecided((value, "true"))
