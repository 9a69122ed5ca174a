"""What the solver found: the states that a value reached, and the steps between them."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator, KeysView
from dataclasses import dataclass
from functools import cached_property

from lint_thinking.flow.cells import Cell, Edge, Path, node_of
from lint_thinking.flow.states import READ, State, order_of, paths_match
from lint_thinking.syntax.nodes import Node


@dataclass(eq=False, slots=True)
class Visit:
    #: The state by which the function was entered, if the value must return to that call.
    entry: State | None
    state: State
    is_done: bool = False


#: Where a step starts, the edge taken, and 1 if that enters a function or -1 if it leaves one.
Arrival = tuple[Visit, Edge | None, int]


class Trace:
    """The states that a trace reached, and the steps between them."""

    def __init__(self, starts: list[State]) -> None:
        self.starts = starts
        self.before: dict[Visit, list[Arrival]] = {}
        #: Where a value is nested too deeply to follow.
        self.stops: set[Node] = set()
        self.is_complete = True
        self._cells: dict[Path, set[Cell]] = {}
        self._nodes: dict[Path, list[Node]] = {}

    @cached_property
    def _visits(self) -> dict[State, list[Visit]]:
        found = defaultdict(list)
        for visit in self.before:
            found[visit.state].append(visit)
        return found

    @cached_property
    def states(self) -> list[State]:
        """In source order, without the detours of changes in place."""
        return sorted((state for state in self._visits if state.is_read), key=order_of)

    @cached_property
    def by_cell(self) -> dict[Cell, list[State]]:
        found: dict[Cell, list[State]] = {}
        for state in self._visits:
            if state.written == READ:
                found.setdefault(state.cell, []).append(state)
        for states in found.values():
            if len(states) > 1:
                states.sort(key=order_of)
        return found

    def has(self, cell: Cell, path: Path | None = None) -> bool:
        return cell in (self.by_cell if path is None else self._cells_at(path))

    def _cells_at(self, path: Path) -> set[Cell]:
        if path not in self._cells:
            alike = (cells for own, cells in self._by_path.items() if paths_match(own, path))
            self._cells[path] = set[Cell]().union(*alike)
        return self._cells[path]

    @cached_property
    def _by_path(self) -> dict[Path, list[Cell]]:
        found = defaultdict(list)
        for cell, path, _, written in self._visits:
            if written == READ:
                found[path].append(cell)
        return found

    @cached_property
    def changed_states(self) -> list[State]:
        """The aliases that a change in place was followed through, as plain states."""
        found = {state._replace(written=READ) for state in self._visits if not state.is_read}
        return sorted(found, key=order_of)

    @cached_property
    def changed_cells(self) -> set[Cell]:
        return {state.cell for state in self.changed_states}

    @cached_property
    def outside_calls(self) -> set[State]:
        """The states reached other than inside a function that the value was passed to."""
        return {v.state for v in self.before if v.entry is None and v.state.is_read}

    def changes_show(self, cell: Cell, path: Path) -> bool:
        """In a backward trace, whether a change to the cell's own object reaches the start."""
        return State(cell, path, None, 0) in self._visits

    def nodes(self, path: Path = ()) -> list[Node]:
        """The expressions and bindings that hold the value at exactly this path."""
        if path not in self._nodes:
            found = (cell for cell in self._cells_at(path) if isinstance(cell, Node))
            self._nodes[path] = sorted(found, key=lambda node: node.position)
        return list(self._nodes[path])

    @property
    def reached(self) -> KeysView[State]:
        """Every state, in no order."""
        return self._visits.keys()

    @cached_property
    def steps(self) -> list[tuple[State, Edge, State]]:
        """Each edge that was taken, with the states before and after, in source order."""
        found = {
            (earlier.state, edge, visit.state)
            for visit, sources in self.before.items()
            for earlier, edge, _ in sources
            if edge
        }
        rank = {state: place for place, state in enumerate(sorted(self._visits, key=order_of))}
        return sorted(found, key=lambda s: (s[1].node.position, rank[s[0]], rank[s[2]]))

    def leading_to(self, ends: Iterable[State]) -> Trace:
        """The part of this trace that lies on a way from a start to one of `ends`."""
        part = Trace(self.starts)
        work = [(visit, True) for end in ends for visit in self._visits.get(end, ())]
        seen = set(work)
        while work:
            visit, may_climb = work.pop()
            sources = [each for each in self.before[visit] if may_climb or each[2] <= 0]
            if may_climb or visit not in part.before:
                part.before[visit] = sources
            for earlier, _, crossing in sources:
                # Inside a call that returned, the way in is the one from that same call.
                following = (earlier, (may_climb and crossing >= 0) or earlier.entry is None)
                if following not in seen:
                    seen.add(following)
                    work.append(following)
        return part

    def leading_up_to(self, ends: Iterable[State]) -> list[Node]:
        """The expressions from which one step leads to one of `ends`."""
        visits = (visit for end in ends for visit in self._visits.get(end, ()))
        cells = {earlier.state.cell for visit in visits for earlier, _, _ in self.before[visit]}
        return sorted((c for c in cells if isinstance(c, Node)), key=lambda node: node.position)

    def _moves(self) -> Iterator[tuple[Visit, Edge | None, Visit]]:
        """Without the short cuts from a call to its result, each listed just after the return."""
        for visit, sources in self.before.items():
            returned = False
            for earlier, edge, crossing in sources:
                if not returned:
                    yield earlier, edge, visit
                returned = crossing < 0

    def costs(self, weigh: Callable[[State, Edge | None, State], int]) -> dict[State, int]:
        """For each state, the least total weight of the steps from a start to it."""
        later = defaultdict(list)
        for earlier, edge, visit in self._moves():
            later[earlier.state].append((visit.state, edge))
        found = dict.fromkeys(self.starts, 0)
        work = deque(self.starts)
        while work:
            state = work.popleft()
            for following, edge in later[state]:
                cost = found[state] + weigh(state, edge, following)
                if cost < found.get(following, cost + 1):
                    found[following] = cost
                    work.append(following)
        return found

    def first_steps(
        self, is_end: Callable[[Edge | None, State], bool]
    ) -> list[tuple[Edge | None, State]]:
        """The steps that pass a test, and can be reached without taking another such first."""
        later = defaultdict(list)
        for earlier, edge, visit in self._moves():
            later[earlier].append((edge, visit))
        visits = (visit for start in self.starts for visit in self._visits.get(start, ()))
        work: list[tuple[Edge | None, Visit]] = [(None, v) for v in visits if v.entry is None]
        seen: set[Visit] = set()
        found: dict[tuple[Edge | None, State], None] = {}
        for edge, visit in work:
            if is_end(edge, visit.state):
                found[edge, visit.state] = None
            elif visit not in seen:
                seen.add(visit)
                work += later[visit]
        return sorted(found, key=lambda step: order_of(step[1]))

    def entries_before(self, ends: Iterable[State], limits: Container[Cell]) -> list[Edge]:
        """The edges into functions that have not returned when the value gets to one of `ends`.

        They are looked for no further back than the cells in `limits`.
        """
        work = [visit for end in ends for visit in self._visits.get(end, ())]
        seen = set(work)
        found: set[Edge] = set()
        while work:
            visit = work.pop()
            for earlier, edge, crossing in () if visit.state.cell in limits else self.before[visit]:
                if crossing >= 0 and earlier.state.is_read:
                    found.update([edge] if edge and crossing else ())
                    if earlier not in seen:
                        seen.add(earlier)
                        work.append(earlier)
        return sorted(found, key=lambda edge: (edge.node.position, node_of(edge.target).position))

    def trail(self, end: State) -> list[tuple[State, Edge | None]]:
        """One shortest way from a start to `end`, the same whatever order the solver worked in.

        Each state comes with the edge that led to it.
        """
        level = sorted(self._visits.get(end, ()), key=_visit_order)
        later: dict[Visit, tuple[Visit, Edge | None] | None] = dict.fromkeys(level)
        starts = set(self.starts)
        while level:
            if first := next((v for v in level if v.entry is None and v.state in starts), None):
                way: list[tuple[State, Edge | None]] = [(first.state, None)]
                while step := later[first]:
                    first = step[0]
                    way.append((first.state, step[1]))
                return way
            found = []
            for visit in level:
                for earlier, edge, _ in self.before.get(visit, ()):
                    if earlier not in later:
                        later[earlier] = (visit, edge)
                        found.append(earlier)
            level = sorted(found, key=_visit_order)
        return []


def _visit_order(visit: Visit) -> tuple[object, ...]:
    return order_of(visit.state), order_of(visit.entry) if visit.entry else ()
