"""What evaluation yields: each value that an expression can have, with when it has it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, NamedTuple

from lint_thinking.flow.cells import Link
from lint_thinking.flow.evaluation.logic import Condition
from lint_thinking.syntax.nodes import Node


class _Absent(Enum):
    ABSENT = "there is no such member"


ABSENT = _Absent.ABSENT


@dataclass(eq=False, slots=True)
class Frame:
    """One run of a function, or one round of a loop. With no frame, any run is meant."""

    #: The function, or the code that the loop repeats.
    extent: Node
    outer: Frame | None
    link: Link | None = None
    #: The object that a method runs for, when the call does not say.
    receiver: Ref | None = None
    loop: Node | None = None
    item: Element | None = None

    @property
    def depth(self) -> int:
        return (self.loop is None) + (self.outer.depth if self.outer else 0)


def frame_around(node: Node, frame: Frame | None) -> Frame | None:
    while frame and node not in frame.extent:
        frame = frame.outer
    return frame


class Occurrence(NamedTuple):
    node: Node
    frame: Frame | None = None


class Ref(NamedTuple):
    """Anything but a constant. `node` makes it, or is where nothing more could be learnt."""

    kind: Literal["unknown", "list", "dict", "pair", "instance", "class", "function", "module"]
    node: Node
    frame: Frame | None = None
    #: An unknown's identity, an instance's class, a module's path, a pair's dict and key.
    detail: Any = None
    #: An unknown that may depend on a marked value.
    doubtful: bool = False
    #: Where it has been read since it was made, which says what changes have come before.
    trail: tuple[Occurrence, ...] = ()

    @property
    def identity(self) -> Hashable:
        return self.detail if self.kind == "unknown" else (self.node, self.frame, self.detail)

    def via(self, *reads: Occurrence) -> Ref:
        trail = self.trail
        for read in reads:
            last = trail[-1] if trail else None
            again = last and last.frame is read.frame and last.node.scope is read.node.scope
            trail = (*trail[: -1 if again else None], read)
        return Ref(self.kind, self.node, self.frame, self.detail, self.doubtful, trail)


class Outcome(NamedTuple):
    #: A constant or a tuple of them, `ABSENT`, or a `Ref`.
    value: Any
    #: Where the value is written.
    origin: Node | None = None
    #: The pair, keyword or statement that last put it under a key.
    site: Node | None = None
    #: It is, or is computed from, a value that the question is about.
    marked: bool = False

    @property
    def kind(self) -> str:
        return self.value.kind if type(self.value) is Ref else "constant"

    @property
    def is_constant(self) -> bool:
        return type(self.value) is not Ref and self.value is not ABSENT

    @property
    def raises_doubt(self) -> bool:
        return self.value.doubtful if type(self.value) is Ref else self.marked


#: The conditions exclude each other. Where none holds, the expression is not reached or raises.
Value = dict[Outcome, Condition]


class Element(NamedTuple):
    """One item of a collection. Its parts are worked out only when they are asked for."""

    is_there: Callable[[], Condition]
    value: Callable[[], Value]
    node: Node
    #: It stands for any number of items.
    repeats: bool = False


def merged(parts: Iterable[tuple[Outcome, Condition]]) -> Value:
    found: Value = {}
    for outcome, when in parts:
        if when:
            found[outcome] = found[outcome] | when if outcome in found else when
    return found


def cases(parts: Iterable[tuple[Condition, Value]]) -> Value:
    return merged((o, when & inner) for when, value in parts for o, inner in value.items())


def then(value: Value, step: Callable[[Outcome], Value]) -> Value:
    return cases((when, step(outcome)) for outcome, when in value.items())


def changed(value: Value, change: Callable[[Outcome], Outcome]) -> Value:
    return merged((change(outcome), when) for outcome, when in value.items())


def select(test: Condition, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
    if not test or test is test.logic.always:
        return yes() if test else no()
    first, second, never = yes(), no(), test.logic.never
    chosen = (
        (o, test.logic.choose(test, first.get(o, never), second.get(o, never)))
        for o in first | second
    )
    return {outcome: when for outcome, when in chosen if when}


def set_at(value: Value, site: Node) -> Value:
    return changed(value, lambda outcome: outcome._replace(site=site))
