"""Evaluates tests, patterns, and whether a node is reached."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from lint_thinking.flow import control
from lint_thinking.flow.control import Guard
from lint_thinking.flow.evaluation import contents, sequences
from lint_thinking.flow.evaluation.memory import CONSULTED, CUT_SHORT
from lint_thinking.flow.evaluation.outcomes import (
    ABSENT,
    ALWAYS,
    DOUBT,
    Frame,
    Outcome,
    Place,
    Ref,
    Sample,
    Unknown,
    Vague,
    When,
    both,
    bounded,
    identity,
    is_constant,
    is_unknown,
    select,
    undecided,
    under,
)
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.evaluation.evaluator import Evaluator

#: The guards, loops and handler around a node.
Surroundings = tuple[list[Guard], list[Node], Node | None]

YES, NO = [Outcome(True)], [Outcome(False)]
#: A test that takes more than this to describe is as good as unknown.
_MOST_CONDITIONS = 24
_NEGATIONS = {"!=": "==", "is not": "is", "not in": "in"}
_COMPARISONS: dict[str, Callable[[Any, Any], object]] = {
    "==": operator.eq, "is": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "in": lambda item, whole: item in whole,
}  # fmt: skip


def negated(ways: list[Outcome]) -> list[Outcome]:
    return [Outcome(not way.value, way.when) for way in ways]


def _settled(ways: list[Outcome]) -> list[Outcome]:
    """The branches do not matter when they all agree."""
    agree = len({way.value for way in ways}) == 1 and not any(w.when >= DOUBT for w in ways)
    return [Outcome(ways[0].value)] if agree else ways


def every(tests: Iterable[list[Outcome]]) -> list[Outcome]:
    found = YES
    for ways in tests:
        if ways is YES:
            continue
        found = select(found, ways, NO)
        if not any(way.value for way in found):
            return NO
    return _settled(found)


def some(tests: Iterable[list[Outcome]]) -> list[Outcome]:
    return negated(every(negated(ways) for ways in tests))


def holds(ev: Evaluator, test: Node, frame: Frame | None) -> list[Outcome]:
    if test.kind in ("and", "or"):
        return (every if test.kind == "and" else some)(holds(ev, kid, frame) for kid in test.kids)
    outcomes, marks = ev.watched(lambda: ev.evaluate(test, frame))
    ways = _settled(bounded(way for o in outcomes for way in of_outcome(ev, o, test)))
    if not ways:
        return undecided((test, frame), DOUBT if marks & CONSULTED else ALWAYS)
    return list(under(DOUBT, ways)) if len(ways) > 1 and marks == CONSULTED | CUT_SHORT else ways


def _doubt(ev: Evaluator, node: Node, *values: object) -> When:
    return DOUBT if ev.doubts(node) or any(map(ev.is_assumed, values)) else ALWAYS


def of_outcome(ev: Evaluator, outcome: Outcome, node: Node) -> Iterator[Outcome]:
    value = outcome.value
    if isinstance(value, (Ref, Unknown)) and is_unknown(value):
        ways = undecided((identity(value), "true"), _doubt(ev, node, value))
    elif isinstance(value, Ref) and value.value.kind in ("list", "tuple", "dict", "copy"):
        ways = sequences.is_filled(ev, value)
    else:
        ways = YES if value is not ABSENT and value else NO
    return under(outcome.when, ways)


def compared(ev: Evaluator, node: Node, frame: Frame | None) -> list[Outcome]:
    name = _NEGATIONS.get(node.value, node.value)
    ways = _compare(ev, name, ev.evaluate(node.kids[0], frame), node.kids[1], frame)
    return negated(ways) if node.value in _NEGATIONS else ways


def equals(ev: Evaluator, node: Node, frame: Frame | None, known: object) -> list[Outcome]:
    return bounded(
        way
        for o in ev.evaluate(node, frame)
        for way in under(o.when, _related(ev, "==", o.value, known, Place(node, frame)))
    )


def _compare(
    ev: Evaluator, name: str, lefts: list[Outcome], right: Node, frame: Frame | None
) -> list[Outcome]:
    rights = ev.evaluate(right, frame)
    return bounded(
        way
        for left in lefts
        for other in rights
        if (when := both(left.when, other.when)) is not None
        for way in under(when, _related(ev, name, left.value, other.value, Place(right, frame)))
    )


def _related(ev: Evaluator, name: str, left: Any, right: Any, place: Place) -> list[Outcome]:
    test, left, right = place.node.parent, ev.implied(left), ev.implied(right)
    if name == "in" and isinstance(right, (Ref, Sample)) and not is_unknown(right):
        options = sequences.constants(ev, right)
        if options is not None:
            return some(_related(ev, "==", left, option, place) for option in options)
        if isinstance(left, str) and (isinstance(right, Sample) or right.value.kind == "dict"):
            found = contents.members(ev, [Outcome(right)], left, place)
            if not any(isinstance(o.value, Unknown) for o in found) or isinstance(right, Sample):
                return [Outcome(o.value is not ABSENT, o.when) for o in found]
    elif contents.is_container(left) and (items := sequences.constants(ev, left)):
        return _related(ev, name, items, right, place)
    elif isinstance(left, tuple) and contents.is_container(right):
        if items := sequences.constants(ev, right):
            return _related(ev, name, left, items, place)
    elif is_constant(left) and is_constant(right):
        try:
            return YES if _COMPARISONS[name](left, right) else NO
        except (TypeError, KeyError):
            pass
    elif name in ("==", "is"):
        unknown, known = (left, right) if is_unknown(left) else (right, left)
        if is_constant(known) and not is_unknown(unknown):
            return NO
        if is_constant(known):
            return _equals(unknown, known, _doubt(ev, test, unknown))
    return undecided((test.scope, test.text, place.frame), _doubt(ev, test, left, right))


def _equals(unknown: Ref | Unknown, known: object, doubt: When) -> list[Outcome]:
    point = identity(unknown)
    same = {
        ((point, "equals", known), True),
        ((point, "is"), known),
        ((point, "true"), bool(known)),
    }
    return [
        Outcome(True, doubt | same),
        Outcome(False, doubt | {((point, "equals", known), False)}),
    ]


def is_instance(ev: Evaluator, value: object, classes: Node, test: Place) -> list[Outcome]:
    names = {node.name for node in classes.walk() if node.kind in ("name", "attr")}
    for value_of in ev.graph.values(classes):
        parts = ev.graph.field(value_of) if value_of.kind == "tuple" else [value_of]
        names.update(part.path[-1] for part in parts if part.kind == "external")
    if isinstance(value, Sample):
        if names & {"dict", "Mapping", "BaseModel"} and not names & value.classes:
            return undecided((value, "is a dict"))
        return YES if names & value.classes or _is_general(ev, classes, value) else NO
    if is_constant(value):
        return YES if type(value).__name__ in names else NO
    if isinstance(value, Ref) and value.value.kind == "dict":
        return YES if names & {"dict", "Mapping"} else NO
    point = identity(value) if isinstance(value, (Ref, Unknown)) else test
    return undecided((point, classes.text), _doubt(ev, test.node, value))


def _is_general(ev: Evaluator, name: Node, sample: Sample) -> bool:
    """Whether a project class holds every kind of item, telling them apart by a field."""
    cls = ev.graph.classes.resolve(name)
    fields = ev.graph.classes.members(cls, next(iter(sample.members))) if cls else []
    annotations = [field.parent.kids[1] for field in fields if field.parent.kind == "declare"]
    return any(each.kind != "index" or each.kids[1].kind == "tuple" for each in annotations)


def _matches(
    ev: Evaluator, pattern: Node, given: list[Outcome], frame: Frame | None
) -> list[Outcome]:
    kind, kids, here = pattern.kind, pattern.kids, Place(pattern, frame)
    if kind == "is_any":
        return _matches(ev, kids[0], given, frame) if kids[0] else YES
    if kind == "is_value":
        return _compare(ev, "==", given, kids[0], frame)
    if kind == "is_either":
        return some(_matches(ev, kid, given, frame) for kid in kids)
    if kind in ("pair", "keyword"):
        found = contents.members(ev, given, pattern.value or kids[0].value, here)
        present = [Outcome(o.value is not ABSENT, o.when) for o in found]
        return every([present, _matches(ev, kids[-1], found, frame)])
    if kind not in ("is_class", "is_mapping"):
        return undecided(here)
    parts = [_matches(ev, kid, given, frame) for kid in kids if kid.kind in ("pair", "keyword")]
    if kind == "is_class":
        typed = (w for o in given for w in under(o.when, is_instance(ev, o.value, kids[0], here)))
        parts.insert(0, bounded(typed))
    return every(parts)


def _passes(ev: Evaluator, node: Node, frame: Frame | None) -> list[Outcome]:
    """Whether control comes out of the end of a statement or a block."""
    if node.kind == "block":
        return every(_passes(ev, kid, frame) for kid in node.kids if control.may_leave(kid))
    if node.kind not in ("if", "match"):
        return NO if node.kind in control.JUMPS else YES
    found = YES
    for branch in reversed(node.kids[node.kind == "match" :]):
        test = branch if node.kind == "match" else branch.kids[0]
        taken = _guard(ev, test, frame) if test else YES
        inside = _passes(ev, branch.kids[-1], frame) if any(w.value for w in taken) else NO
        found = _settled(select(taken, inside, found))
    return found


def _guard(ev: Evaluator, node: Node, frame: Frame | None) -> list[Outcome]:
    def work_out() -> list[Outcome]:
        if node.kind == "case":
            subject = ev.evaluate(node.parent.kids[0], frame)
            extra = holds(ev, node.kids[1], frame) if node.kids[1] else YES
            return every([_matches(ev, node.kids[0], subject, frame), extra])
        return holds(ev, node, frame)

    def otherwise() -> list[Outcome]:
        return undecided(Vague(node, frame), DOUBT if _bounds_a_number(node) else _doubt(ev, node))

    if node.kind in ("if", "match"):
        ways = ev.once((node, frame), lambda: _passes(ev, node, frame), otherwise)
    else:
        ways = ev.once((node, frame, "holds"), work_out, otherwise, is_test=True)
    if sum(len(way.when) for way in ways) > _MOST_CONDITIONS:
        sure = {way.value for way in ways if not (way.when >= DOUBT or _bounds_a_number(node))}
        simpler = [
            w for w in undecided(Vague(node, frame)) if w.value in {way.value for way in ways}
        ]
        return [
            way if way.value in sure else Outcome(way.value, way.when | DOUBT) for way in simpler
        ]
    return ways


def _bounds_a_number(test: Node) -> bool:
    """Giving up on such a test would let through the very values that it keeps out."""
    parts = (
        test.walk()
        if test.kind not in ("if", "match")
        else [p for t in control.tests_of(Guard(test, True)) for p in t.walk()]
    )
    return any(part.kind == "compare" and part.value in ("<", "<=", ">", ">=") for part in parts)


def all_hold(ev: Evaluator, guards: Iterable[Guard], frame: Frame | None) -> list[Outcome]:
    return every(
        _guard(ev, g.node, frame) if g.holds else negated(_guard(ev, g.node, frame)) for g in guards
    )


def _surroundings(node: Node, use: Node | None, early_exits: bool) -> Surroundings:
    apart = [outer for outer in node.ancestors() if not (use and use in outer)]
    guards = control.guards(node, (apart[-1] if apart else node) if use else None)
    loops = [outer for outer in apart if outer.kind in control.LOOPS]
    if not early_exits and not loops:
        guards = [guard for guard in guards if guard.node.kind not in ("if", "match")]
    return guards, loops, next((outer for outer in apart if outer.kind == "handler"), None)


def gate(
    ev: Evaluator, node: Node, use: Node | None, frame: Frame | None, early_exits: bool = True
) -> list[Outcome]:
    """Whether `node` has run, given that `use` is reached."""
    key = (node, use, early_exits)
    if key not in ev.surroundings:
        ev.surroundings[key] = _surroundings(*key)
    guards, loops, handler = ev.surroundings[key]
    if loops:
        ways = exists(ev, lambda: all_hold(ev, guards, frame), [(loop, frame) for loop in loops])
    else:
        ways = all_hold(ev, guards, frame)
    return every([undecided(handler), ways]) if handler else ways


def exists(
    ev: Evaluator, test: Callable[[], list[Outcome]], loops: list[tuple[Node, Frame | None]]
) -> list[Outcome]:
    """Whether a test is true for at least one item of the loops."""
    ways, marks = ev.watched(test)
    for way in ways:
        if way.value and all(point in loops for point, _ in way.when):
            return [way]
    if marks & CONSULTED and any(loop.kind != "while" for loop, _ in loops):
        # That one item fails the test does not show that they all do.
        return [w if w.value or len(ways) == 1 else Outcome(False, w.when | DOUBT) for w in ways]
    return ways
