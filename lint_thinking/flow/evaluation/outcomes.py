"""What evaluation yields, and how the results of different branches are kept apart."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from lint_thinking.flow.calls import Link
from lint_thinking.flow.values import Value
from lint_thinking.syntax.tree import Node

#: Pairs of a branching point and the way taken there.
When = frozenset[tuple[Hashable, Hashable]]
ALWAYS: When = frozenset()
#: Marks a branch whose test depends on what was assumed, but could not be worked out.
DOUBT: When = frozenset({("doubt", True)})

_MOST_OUTCOMES = 24
_MOST_ALIKE = 3


@dataclass(frozen=True, eq=False)
class Iteration(Link):
    """Stands where a call would: `site` is a loop, and `function` the scope that it is in."""

    row: list[Outcome]


class Vague(NamedTuple):
    """A branching point for a test that was given up, and so has lost its ties to other tests."""

    test: Node
    frame: Frame | None
    #: Keeps it apart from other pairs of a node and a frame.
    given_up: bool = True


class Frame(NamedTuple):
    """A call that is being evaluated, or one round of a loop, inside another."""

    link: Link
    outer: Frame | None

    @property
    def row(self) -> list[Outcome] | None:
        return self.link.row if isinstance(self.link, Iteration) else None


def frame_of(scope: Node, frame: Frame | None) -> Frame | None:
    while frame and frame.link.function is not scope:
        frame = frame.outer
    return frame


def depth_of(frame: Frame | None) -> int:
    return (frame.row is None) + depth_of(frame.outer) if frame else 0


class Place(NamedTuple):
    node: Node
    frame: Frame | None = None


@dataclass(frozen=True)
class Ref:
    """An object, with the expressions that it has passed through since it was made."""

    value: Value
    frame: Frame | None = None
    trail: tuple[Place, ...] = ()
    #: The call that made an instance. Without one it stands for every instance of its class.
    made_by: Node | None = None

    def __hash__(self) -> int:
        return id(self.made_by or self.value) + len(self.trail)

    def via(self, *places: Place) -> Ref:
        return Ref(self.value, self.frame, (*self.trail, *places), self.made_by)


@dataclass(frozen=True)
class Unknown:
    """Two unknowns with one `identity` are the same value."""

    identity: Hashable
    doubtful: bool = False


@dataclass(frozen=True, eq=False)
class Sample:
    """A made-up object to try code on. Any member that is not listed is absent."""

    members: Mapping[str, Any]
    classes: frozenset[str] = field(default_factory=frozenset)


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()


class Outcome(NamedTuple):
    #: A Python constant or a tuple of them, `ABSENT`, a `Ref`, an `Unknown` or a `Sample`.
    value: Any
    when: When = ALWAYS
    #: Where the value is written.
    origin: Node | None = None
    #: The pair, keyword or statement that last put it under a key.
    site: Node | None = None


def is_unknown(value: object) -> bool:
    if isinstance(value, Ref):
        return value.value.kind in ("opaque", "external")
    return isinstance(value, Unknown)


def is_constant(value: object) -> bool:
    return not isinstance(value, (Ref, Unknown, Sample, _Absent))


def identity(value: Ref | Unknown) -> Hashable:
    return value.value if isinstance(value, Ref) else value.identity


def both(first: When, second: When) -> When | None:
    """None when the two cannot hold in one run."""
    if not first or not second:
        return first or second
    union = first | second
    return union if len(dict(union)) == len(union) else None


def under(when: When, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    if not when:
        yield from outcomes
        return
    for outcome in outcomes:
        if (joint := both(when, outcome.when)) is not None:
            yield Outcome(outcome.value, joint, outcome.origin, outcome.site)


def either(point: Hashable, options: Iterable[Iterable[Outcome]]) -> list[Outcome]:
    """One of several things, chosen at `point`."""
    groups = list(options)
    if len(groups) == 1:
        return list(groups[0])
    return bounded(
        outcome
        for way, group in enumerate(groups)
        for outcome in under(frozenset({(point, way)}), group)
    )


def undecided(point: Hashable, extra: When = ALWAYS) -> list[Outcome]:
    return [Outcome(way, extra | {(point, way)}) for way in (True, False)]


def select(gate: list[Outcome], yes: list[Outcome], no: list[Outcome]) -> list[Outcome]:
    if yes is no:
        return yes
    if len(gate) == 1 and not gate[0].when:
        return yes if gate[0].value else no
    return bounded(o for test in gate for o in under(test.when, yes if test.value else no))


def bounded(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Keeps the work linear. What is left out can hide a value, but never invents one."""
    found = list(islice(outcomes, _MOST_OUTCOMES * _MOST_ALIKE))
    if len(found) <= _MOST_ALIKE:
        return found
    alike: dict[Hashable, list[Outcome]] = {}
    for outcome in found:
        kind = None if is_unknown(outcome.value) else (outcome.value, outcome.site)
        alike.setdefault(kind, []).append(outcome)
    kept = (_simplest(group) if len(group) > 1 else group for group in alike.values())
    return [outcome for group in kept for outcome in group][:_MOST_OUTCOMES]


def _simplest(outcomes: list[Outcome]) -> list[Outcome]:
    """The fewer the conditions, the more of the other values an outcome can go with."""
    return sorted(dict.fromkeys(outcomes), key=lambda outcome: len(outcome.when))[:_MOST_ALIKE]
