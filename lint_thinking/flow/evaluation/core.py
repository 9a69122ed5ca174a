"""Remembers answers, bounds the work, and says what is unknown."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from math import inf
from typing import Any, TypeVar

from lint_thinking.flow.cells import Link
from lint_thinking.flow.evaluation.index import GraphIndex
from lint_thinking.flow.evaluation.logic import Condition, Logic, TooMuchWork
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Element,
    Frame,
    Occurrence,
    Outcome,
    Ref,
    Value,
    cases,
    merged,
)
from lint_thinking.flow.graph import Graph
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import called
from lint_thinking.syntax.nodes import Function, Node

T = TypeVar("T")

#: In steps on conditions. Evaluating one expression counts as `_STEP` of them.
FUEL_FOR_A_QUESTION, FUEL_FOR_A_LIST = 100_000, 8_000
_STEP, _FUEL_APART, _FUEL_ASIDE, _LEAST_FUEL = 10, 15_000, 5_000, 300
#: In pieces of work apart, one inside another. Work this near the question is always done.
_NEAR = 3
_DEEPEST = 350
#: More unknowns than this in one value become one.
_MOST_UNKNOWNS = 2
_UNDER_WAY = object()


class Core(ABC):
    def __init__(self, graph: Graph, is_marked: Callable[[str], bool] = lambda _: False) -> None:
        """What cannot be worked out from a string that `is_marked` is doubtful, not free."""
        self.graph, self.logic, self.is_marked = graph, Logic(), is_marked
        self.index = graph.remembered(GraphIndex)
        self.always, self.never = self.logic.always, self.logic.never
        #: Where the bound on the work was reached.
        self.given_up: list[Node] = []
        #: The identities of the unknowns that each unknown was computed from.
        self.inputs: dict[Hashable, list[Hashable]] = defaultdict(list)
        #: Values to use instead, by a constant's origin or an unknown's identity.
        self.assumed: dict[Hashable, Value] = {}
        #: For each function whose parameters were asked for, when each call is the one.
        self.callers_asked: dict[Function, list[tuple[Link | None, Condition]]] = {}
        self._known: dict[Hashable, Any] = {}
        #: For what was too much work, the fuel that is not worth another try.
        self._failed: dict[Hashable, float] = {}
        #: The only expressions that are looked at for doubt. None stands for all.
        self.suspects: Container[object] | None = None
        #: Functions whose results are not worth working out.
        self.unread: Container[Node] = ()
        #: Conditions whose ties to a value are always kept.
        self.topics: list[Condition] = []
        #: The calls at which a value lost its ties before there were topics.
        self.untied: set[Node] = set()
        #: The identities of the unknowns that have picked a row of a table.
        self.table_keys: set[Hashable] = set()
        self._frames: dict[Hashable, Frame] = {}
        self._depth, self._distance, self._aside = 0, 0, False
        self._spent, self._limit = 0.0, inf

    @abstractmethod
    def evaluate(self, node: Node, frame: Frame | None = None) -> Value: ...

    @abstractmethod
    def member(self, value: Value, key: Any, read: Occurrence) -> Value: ...

    @abstractmethod
    def items(self, value: Value, read: Occurrence) -> list[Element]: ...

    @abstractmethod
    def dispatch(self, site: Node, frame: Frame | None) -> list[tuple[Link, Condition]]:
        """The functions that a site runs, and when it runs each."""

    def assume(self, assumed: dict[Hashable, Value]) -> None:
        self.assumed, self._known = assumed, {}

    def finish(self) -> None:
        """Frees the remembered answers. The conditions that were handed out stay valid."""
        self.graph.over_budget += self.given_up
        for table in (self._known, self._failed, self._frames, self.inputs):
            table.clear()
        self.logic.forget_steps()

    def once(self, key: Hashable, work: Callable[[], T], in_a_cycle: Callable[[], T]) -> T:
        if key in self._known:
            found: T = self._known[key]
            return in_a_cycle() if found is _UNDER_WAY else found
        self.logic.fuel -= _STEP
        fuel = self.logic.fuel
        if fuel <= self._failed.get((key, self._aside), 0) or self._depth > _DEEPEST:
            raise TooMuchWork
        self._known[key] = _UNDER_WAY
        self._depth += 1
        try:
            found = self._known[key] = work()
        except TooMuchWork:
            del self._known[key]
            self._failed[key, self._aside] = fuel * 2
            raise
        finally:
            self._depth -= 1
        return found

    def bounded(
        self, fuel: int, node: Node, work: Callable[[], T], otherwise: Callable[[], T]
    ) -> T:
        """A question of its own, or a small one within another."""
        logic, outer = self.logic, (self._aside, self._limit)
        spare = max(logic.fuel - fuel, 0)
        logic.fuel = min(logic.fuel, fuel)
        self._aside |= fuel < FUEL_FOR_A_QUESTION
        self._limit = min(self._limit, self._spent + fuel)
        try:
            return work()
        except TooMuchWork:
            if not spare:
                raise
            self.given_up.append(node)
            logic.fuel, spare = spare, 0
            return otherwise()
        finally:
            logic.fuel += spare
            self._aside, self._limit = outer

    def apart(
        self, node: Node, work: Callable[[], T], otherwise: Callable[[], T], aside: bool = False
    ) -> T:
        """Work on fuel of its own, so that one costly caller or test does not starve the next.

        The farther it is from the question, the less it may spend on the work that it leads to.
        Work `aside` is of little interest, and all that it leads to shares its fuel.
        """
        if self._aside:
            return (
                self.bounded(int(self.logic.fuel) // 2, node, work, otherwise) if aside else work()
            )
        logic, outer = self.logic, (self.logic.fuel, self._limit, self._distance)
        afforded = self._spent < self._limit or (self._distance < _NEAR and not aside)
        logic.fuel = own = (_FUEL_ASIDE if aside else _FUEL_APART) if afforded else _LEAST_FUEL
        self._distance += 1
        share = max(FUEL_FOR_A_QUESTION >> self._distance, _FUEL_ASIDE)
        self._limit, self._aside = min(self._limit, self._spent + share), aside or not afforded
        try:
            return work()
        except TooMuchWork:
            self.given_up.append(node)
            self._spent += own - logic.fuel
            logic.fuel = own = _FUEL_APART
            return otherwise()
        finally:
            self._spent += own - logic.fuel
            (logic.fuel, self._limit, self._distance), self._aside = outer, False

    def call_frame(
        self,
        function: Function,
        link: Link | None,
        outer: Frame | None,
        receiver: Ref | None = None,
    ) -> Frame:
        key = (function, link and link.site, outer, receiver)
        return self._frames.setdefault(key, Frame(function, outer, link, receiver))

    def round_frame(
        self, loop: Node, extent: Node, outer: Frame | None, number: int, item: Element
    ) -> Frame:
        frame = self._frames.setdefault((loop, outer, number), Frame(extent, outer, loop=loop))
        frame.item = item
        return frame

    # Values

    def just(self, value: Any, origin: Node | None = None) -> Value:
        marked = isinstance(value, str) and self.is_marked(value)
        return {Outcome(value, origin, None, marked): self.always}

    def unknown(self, at: Occurrence, doubtful: bool = False, identity: Hashable = None) -> Value:
        identity = identity or at
        if identity in self.assumed:
            return self.assumed[identity]
        return self.just(Ref("unknown", at.node, at.frame, identity, doubtful), at.node)

    def opaque(self, at: Occurrence) -> Value:
        """An expression that is not worked out. The same code in one run gives the same value."""
        node, frame = at
        return self.unknown(at, self.is_in_doubt([node], frame), (node.scope, node.form, frame))

    def is_in_doubt(self, nodes: Iterable[Node], frame: Frame | None) -> bool:
        """Whether a variable in these expressions can hold a marked value."""
        for whole in nodes:
            for node in whole.walk():
                if not (isinstance(node, (n.Name, n.Attribute, n.Index)) and self.is_suspect(node)):
                    continue
                home = self.graph.scopes.home(node) if isinstance(node, n.Name) else whole.parent
                if (
                    home
                    and home not in whole
                    and any(o.raises_doubt for o in self.evaluate(node, frame))
                ):
                    return True
        return False

    def is_suspect(self, node: Node) -> bool:
        return (self.suspects is None or node in self.suspects) and not called(node)

    def either(self, point: Hashable, options: Sequence[Callable[[], Value]]) -> Value:
        ways = self.logic.one_of(point, len(options))
        return cases((way, option()) for way, option in zip(ways, options, strict=True))

    def where(self, value: Value, test: Callable[[Outcome], object] = lambda _: True) -> Condition:
        return self.logic.some(when for outcome, when in value.items() if test(outcome))

    def present(self, value: Value) -> Condition:
        return self.where(value, lambda outcome: outcome.value is not ABSENT)

    def widened(self, value: Value, at: Occurrence, key: Hashable = None) -> Value:
        unknowns = [outcome for outcome in value if outcome.kind == "unknown" and not outcome.site]
        if len(unknowns) <= _MOST_UNKNOWNS:
            return value
        kept = [(o, when) for o, when in value.items() if o not in unknowns]
        for doubtful in (False, True):
            when = self.logic.some(value[o] for o in unknowns if o.raises_doubt == doubtful)
            kept += [
                (o, when & w) for o, w in self.unknown(at, doubtful, (at, key, "one of")).items()
            ]
        return merged(kept)
