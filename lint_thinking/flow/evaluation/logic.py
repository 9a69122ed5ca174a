"""Conditions on a run of the program, as binary decision diagrams (Bryant, 1986)."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import inf

_MOST_TRIES = 2000


class TooMuchWork(Exception):
    pass


class Condition:
    """Equal conditions are one object. It is falsy when no run meets it."""

    __slots__ = ("high", "level", "logic", "low")

    def __init__(self, logic: Logic, level: float, ways: tuple[Condition, Condition] | None):
        self.logic, self.level = logic, level
        self.low, self.high = ways or (self, self)

    def __bool__(self) -> bool:
        return self is not self.logic.never

    def __and__(self, other: Condition) -> Condition:
        return self.logic.choose(self, other, self.logic.never)

    def __or__(self, other: Condition) -> Condition:
        return self.logic.choose(self, self.logic.always, other)

    def __invert__(self) -> Condition:
        return self.logic.choose(self, self.logic.never, self.logic.always)


class Logic:
    """A variable is free, as the program's input is, or doubtful: fixed, but not worked out."""

    def __init__(self) -> None:
        self.always, self.never = Condition(self, inf, None), Condition(self, inf, None)
        #: Steps left before `TooMuchWork`.
        self.fuel: float = inf
        self.satisfiable: dict[frozenset[Condition], bool] = {}
        self._variables: dict[Hashable, Condition] = {}
        self._doubtful: set[float] = set()
        self._nodes: dict[tuple[float, Condition, Condition], Condition] = {}
        self._chosen: dict[tuple[Condition, Condition, Condition], Condition] = {}
        self._certain: dict[Condition, Condition] = {}

    def variable(self, key: Hashable, doubtful: bool = False) -> Condition:
        found = self._variables.get((key, doubtful))
        if found is None:
            level = len(self._variables)
            found = self._variables[key, doubtful] = self._node(level, self.never, self.always)
            if doubtful:
                self._doubtful.add(level)
        return found

    def forget_steps(self) -> None:
        """No more conditions may be built after this."""
        for table in (self._nodes, self._chosen, self._certain, self._variables):
            table.clear()

    def of(self, truth: object) -> Condition:
        return self.always if truth else self.never

    def every(self, conditions: Iterable[Condition]) -> Condition:
        """Asks for no more of them once the answer is known."""
        found = self.always
        for condition in conditions:
            if not (found := found & condition):
                break
        return found

    def some(self, conditions: Iterable[Condition]) -> Condition:
        found = self.never
        for condition in conditions:
            if (found := found | condition) is self.always:
                break
        return found

    @staticmethod
    def is_larger(conditions: Iterable[Condition], size: int) -> bool:
        work = list(conditions)
        seen = set(work)
        while work and len(seen) <= size:
            new = {(last := work.pop()).low, last.high} - seen
            seen |= new
            work += new
        return len(seen) > size

    def one_of(self, key: Hashable, count: int, doubtful: bool = False) -> list[Condition]:
        """`count` conditions of which exactly one holds."""
        ways = [self.always]
        for bit in range(max(count - 1, 0).bit_length()):
            variable = self.variable((key, bit), doubtful)
            split = ways[: count - len(ways)]
            ways = [
                *(w & variable for w in split),
                *ways[len(split) :],
                *(w & ~variable for w in split),
            ]
        return ways[:count]

    def certainly(self, condition: Condition) -> Condition:
        """Where it holds whatever the doubtful variables are."""
        if condition.level == inf:
            return condition
        if condition not in self._certain:
            low, high = self.certainly(condition.low), self.certainly(condition.high)
            doubtful = condition.level in self._doubtful
            self._certain[condition] = (
                low & high if doubtful else self._node(condition.level, low, high)
            )
        return self._certain[condition]

    def possibly(self, condition: Condition) -> Condition:
        return ~self.certainly(~condition)

    def choose(self, test: Condition, yes: Condition, no: Condition) -> Condition:
        always, never = self.always, self.never
        if test is always or yes is no:
            return yes
        if test is never:
            return no
        if yes is always and no is never:
            return test
        found = self._chosen.get(key := (test, yes, no))
        if found is None:
            self.fuel -= 1
            if self.fuel < 0:
                raise TooMuchWork
            level = test.level if test.level < yes.level else yes.level
            level = no.level if no.level < level else level
            t, y, n = test.level == level, yes.level == level, no.level == level
            low = self.choose(test.low if t else test, yes.low if y else yes, no.low if n else no)
            high = self.choose(
                test.high if t else test, yes.high if y else yes, no.high if n else no
            )
            found = self._chosen[key] = low if low is high else self._node(level, low, high)
        return found

    def _node(self, level: float, low: Condition, high: Condition) -> Condition:
        if low is high:
            return low
        found = self._nodes.get(key := (level, low, high))
        if found is None:
            found = self._nodes[key] = Condition(self, level, (low, high))
        return found


@dataclass(frozen=True)
class Conjunction:
    """Conditions that must all hold. Finding one run that meets them beats building them all."""

    parts: frozenset[Condition]

    def __and__(self, other: Conjunction) -> Conjunction:
        return Conjunction(self.parts | other.parts)

    def __bool__(self) -> bool:
        logic = next(iter(self.parts)).logic
        if self.parts not in logic.satisfiable:
            logic.satisfiable[self.parts] = self._search(logic.never)
        return logic.satisfiable[self.parts]

    def _search(self, never: Condition) -> bool:
        work = [self.parts]
        seen: set[frozenset[Condition]] = set()
        while work and len(seen) <= _MOST_TRIES:
            parts = work.pop()
            if never not in parts and parts not in seen:
                seen.add(parts)
                level = min([part.level for part in parts])
                if level == inf:
                    return True
                work.append(frozenset([p.low if p.level == level else p for p in parts]))
                work.append(frozenset([p.high if p.level == level else p for p in parts]))
        return False
