"""Remembers answers and what they rest on, and bounds the work that one question may take."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeVar

from lint_thinking.flow.evaluation.outcomes import Outcome

_Answer = TypeVar("_Answer")

#: Marks on an answer: it rests on what is assumed, or the work was too much to finish.
CONSULTED, CUT_SHORT = 1, 2

_DEEPEST = 90
#: Steps that one question may take, and one test within it, before the answer is "unknown".
_FUEL = 1200
_FUEL_FOR_A_TEST = 250
#: Steps over the rows of tables, which are long but shallow, that no question is charged for.
_FUEL_FOR_TABLES = 6000
_UNDER_WAY: list[Outcome] = []


class Memory:
    def __init__(self, thrift: int) -> None:
        self._known: dict[Hashable, list[Outcome]] = {}
        self._marked: dict[Hashable, int] = {}
        self._marks = 0
        self._depth = 0
        self._fuel = 0
        self._thrift = thrift
        self._spare_fuel = _FUEL_FOR_TABLES // thrift

    def keep_shared_answers(self) -> None:
        """Keeps only the finished answers that hold whatever is assumed."""
        self._known = self._known.copy()
        for key in self._marked:
            del self._known[key]
        self._marked = {}
        self._spare_fuel = _FUEL_FOR_TABLES // self._thrift

    def consult(self) -> None:
        self._marks |= CONSULTED

    def watched(self, work: Callable[[], _Answer]) -> tuple[_Answer, int]:
        """The result of `work`, and its marks."""
        outer, self._marks = self._marks, 0
        found, marks = work(), self._marks
        self._marks |= outer
        return found, marks

    def for_a_row(self, work: Callable[[], _Answer]) -> _Answer:
        before = self._fuel
        found = work()
        refund = max(0, min(before - self._fuel, self._spare_fuel))
        self._fuel += refund
        self._spare_fuel -= refund
        return found

    def once(
        self,
        key: Hashable,
        work: Callable[[], list[Outcome]],
        otherwise: Callable[[], list[Outcome]],
        is_test: bool = False,
    ) -> list[Outcome]:
        """Remembers each answer, and gives `otherwise` in a cycle or when the work is too much."""
        found = self._known.get(key)
        if found is not None:
            self._marks |= self._marked.get(key, 0)
            return otherwise() if found is _UNDER_WAY else found
        if not self._depth:
            self._fuel = _FUEL // self._thrift
        if self._fuel <= 0 or self._depth > _DEEPEST:
            self._marks |= CUT_SHORT
            return otherwise()
        held_back = max(0, self._fuel - _FUEL_FOR_A_TEST // self._thrift) if is_test else 0
        self._known[key] = _UNDER_WAY
        self._depth += 1
        self._fuel -= held_back + 1
        outer, self._marks = self._marks, 0
        found = self._known[key] = work()
        if self._marks:
            self._marked[key] = self._marks
        self._marks |= outer
        self._fuel += held_back
        self._depth -= 1
        return found
