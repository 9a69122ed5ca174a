"""Where a value is, as a trace follows it, and the rules that a trace follows it by."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from lint_thinking.flow.cells import Cell, Edge, Grade, Path, keys_match
from lint_thinking.syntax.nodes import Call, Node

LONGEST_PATH = 6
MOST_STEPS = 15_000
#: The budget for a question about one expression and the code near it.
NEARBY = 1500
READ = -1


class State(NamedTuple):
    cell: Cell
    path: Path = ()
    #: The rule's own note on how the value got here.
    tag: Hashable = None
    #: Not negative between a change in place and the aliases that see it: how many keys of
    #: `path` lead to the changed object.
    written: int = READ

    @property
    def is_read(self) -> bool:
        return self.written == READ

    @property
    def nesting(self) -> int:
        """How deep the value lies, less the pair that `enumerate` puts around it for one step."""
        return len(self.path) - (type(self.cell) is Call and self.cell.name == "enumerate")

    def tagged(self, tag: Hashable) -> State:
        """As `_replace(tag=tag)`, which is several times as slow."""
        return tuple.__new__(State, (self.cell, self.path, tag, self.written))


#: Sees each step before it is taken, and gives the state to go on with, or None to stop.
StepHook = Callable[[State, Edge, State], State | None]


@dataclass(frozen=True)
class Rules:
    #: Go on into the parts of the value: reads of it forward, what was put in it backward.
    inside: bool = False
    #: Go on through computation, such as formatting or comparing.
    derived: bool = False
    #: Follow `Op.MAP`: a list of converted items counts as the list it was made from.
    mapped: bool = False
    #: Follow a record's fields only with the record, not through the field's cell.
    by_value: bool = False
    #: Let a key that is not written out stand for a named one: `d[name]` for `d["mode"]`.
    loose_keys: bool = True
    #: The most keys in a path. Recursive data has no end of them.
    deepest: int = LONGEST_PATH
    #: Give up after this many steps. The caller must then take the answer as unknown.
    budget: int | None = None
    #: With no budget: steps for each start, where that comes to more than the usual bound.
    per_start: int = 0
    #: The weakest links to follow.
    grade: Grade = Grade.GUESSED
    #: Keep out of cells that are annotated as something else. Otherwise they only come last.
    typed: bool = True
    #: The value has one of these members.
    members: frozenset[str] = frozenset()
    step: StepHook = lambda state, edge, following: following
    #: More states that follow from one, such as the tests that guard it.
    extra: Callable[[State], Iterable[State]] | None = None
    #: Those wait as doubtful steps do, so that they do not use up the budget first.
    extra_waits: bool = False
    #: Those are reached through the world outside, so they may return to any caller.
    extra_is_far: bool = False

    def but(self, **changes: Any) -> Rules:
        return replace(self, **changes)


#: The value itself, by the most exact links that there are.
EXACT = Rules(loose_keys=False, by_value=True)
NEAR = EXACT.but(budget=NEARBY)
#: All that a value nearby is computed from, or goes into.
INGREDIENTS = NEAR.but(inside=True, derived=True)


def order_of(state: State) -> tuple[object, ...]:
    cell, path, tag, written = state
    return cell.position, path, written, _tag_order(tag)


@lru_cache(maxsize=4096)
def _tag_order(tag: Hashable) -> str:
    if isinstance(tag, tuple):
        return " ".join(map(_tag_order, tag))
    return f"{tag.tree.path} {tag.order}" if isinstance(tag, Node) else str(tag)


def paths_match(one: Path, other: Path) -> bool:
    return one == other or (len(one) == len(other) and all(map(keys_match, one, other)))
