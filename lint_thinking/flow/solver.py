"""The one solver: follows a value along the graph, forward or backward.

A state says that the value is at `path` inside what `cell` holds. Returns are matched to their
calls by tabulation (Reps, Horwitz and Sagiv, 1995), so a shared helper does not mix its callers:

    turns = copy_of(history)
    tools = copy_of(TOOLS)  # `history` gets into `copy_of`, and does not come out here.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from lint_thinking.flow.cells import Cell, Edge, Grade, Op, Path, Place, keys_match, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.states import MOST_STEPS, READ, Rules, State
from lint_thinking.flow.trace import Arrival, Trace, Visit
from lint_thinking.flow.worklist import Worklist
from lint_thinking.syntax.fields import ANY, ITEM
from lint_thinking.syntax.nodes import Node

# Most of a run is spent here, and looking a member up in its enum is slow.
_SAME, _COPY, _PUT, _GET, _CLONE, _PASS = Op.SAME, Op.COPY, Op.PUT, Op.GET, Op.CLONE, Op.PASS
_GUESSED = Grade.GUESSED
_ALIASING = (_SAME, _COPY, _PUT, _GET)
#: Which items a list has, whatever is inside them.
_MEMBERSHIP = (ITEM, "#")
#: A step that may join unrelated values waits for this many sure ones.
_COST_OF_DOUBT = 12
_DEFAULT = Rules()

#: The next cell, path and `written`, the edge taken, and how it crosses a function's boundary.
_Transition = tuple[Cell, Path, int, Edge | None, int]
#: The next state's number, the edge and its crossing, and the cost.
_Move = tuple[int, Edge | None, int, int]
#: The entry of a visit that has no call to return to.
_NO_ENTRY = 0


def forward(graph: Graph, starts: Iterable[State], rules: Rules = _DEFAULT) -> Trace:
    """Where a value goes."""
    return _Solver(graph, rules, True).solve(list(starts))


def backward(graph: Graph, starts: Iterable[State], rules: Rules = _DEFAULT) -> Trace:
    """Where a value comes from."""
    return _Solver(graph, rules, False).solve(list(starts))


class _Solver:
    """States are numbered from 1, so that each is hashed only when a step leads to it."""

    def __init__(self, graph: Graph, rules: Rules, forwards: bool) -> None:
        self._graph, self._rules, self._forwards = graph, rules, forwards
        self._numbers: dict[State, int] = {}
        self._states: dict[int, State] = {}
        #: A shared cell outlives the call that fills it, so nothing waits for it to return.
        self._shared: set[int] = set()
        self._stops: set[Node] = set()

    def solve(self, starts: list[State]) -> Trace:
        """Likeliest steps first, a level at a time, so that a bound cuts the same ones off."""
        trace = Trace(starts)
        before, trace.stops = trace.before, self._stops
        states, shared = self._states, self._shared
        levels: dict[int, Worklist[tuple[int, int]]] = defaultdict(Worklist)
        visits: dict[tuple[int, int], Visit] = {}
        moves: dict[int, list[_Move]] = {}
        # By the state that enters a function and the call: who waits, and how the function ends.
        waiting: dict[tuple[int, Node], list[tuple[int, Visit]]] = defaultdict(list)
        exits: dict[tuple[int, Node], list[tuple[Visit, Edge, int]]] = defaultdict(list)
        level = done = 0

        def reach(entry: int, number: int, cost: int) -> list[Arrival]:
            key = (_NO_ENTRY if number in shared else entry, number)
            visit = visits.get(key)
            if visit is None:
                visit = visits[key] = Visit(states.get(key[0]), states[number])
                before[visit] = []
            if not visit.is_done:
                levels[level + cost].add(key)
            return before[visit]

        def resume(entry: int, caller: Visit, last: Visit, edge: Edge, number: int) -> None:
            reach(entry, number, 1).extend([(last, edge, -1), (caller, None, 0)])

        for start in starts:
            reach(_NO_ENTRY, self._number(start), 0)
        budget = self._rules.budget or max(MOST_STEPS, self._rules.per_start * len(starts))
        while levels and len(before) <= budget:
            work = levels.pop(level := min(levels))
            while work:
                visit = visits[key := work.take()]
                if visit.is_done:
                    continue
                visit.is_done, done = True, done + 1
                entry, number = key
                if number not in moves:
                    moves[number] = self._moves_from(visit.state)
                for following, edge, crossing, cost in moves[number]:
                    if not crossing or (crossing < 0 and not entry):
                        reach(entry, following, cost).append((visit, edge, 0))
                    elif edge is None:
                        reach(_NO_ENTRY, following, cost).append((visit, edge, 0))
                    elif crossing > 0:
                        reach(following, following, cost).append((visit, edge, 1))
                        waiting[following, edge.node].append((entry, visit))
                        for ending in exits.get((following, edge.node), ()):
                            resume(entry, visit, *ending)
                    else:
                        exits[entry, edge.node].append((visit, edge, following))
                        for caller in waiting.get((entry, edge.node), ()):
                            resume(*caller, visit, edge, following)
        trace.is_complete = done == len(before)
        if not trace.is_complete:
            cut_short = self._graph.over_budget if self._rules.budget else self._graph.exhausted
            cut_short.append(node_of(starts[0].cell))
        return trace

    def _number(self, state: State) -> int:
        new = len(self._numbers) + 1
        number = self._numbers.setdefault(state, new)
        if number == new:
            self._states[new] = state
            if type(cell := state.cell) is Place and cell.is_shared:
                self._shared.add(new)
        return number

    def _moves_from(self, state: State) -> list[_Move]:
        graph, rules, tag, length = self._graph, self._rules, state.tag, len(state.path)
        moves: list[_Move] = []
        transitions = self._forward(state) if self._forwards else self._backward(state)
        for cell, path, written, edge, crossing in transitions:
            after = tuple.__new__(State, (cell, path, tag, written))
            if edge is None:
                moves.append((self._number(after), None, 0, 1))
            elif edge.grade > rules.grade or (edge.builds and rules.by_value):
                continue
            elif len(path) > length and self._is_too_deep(path):
                self._stops.add(edge.node)
            else:
                is_open = not path or cell not in graph.annotated
                fits = is_open or graph.allows(cell, path, rules.members)
                if (fits or not rules.typed) and (allowed := rules.step(state, edge, after)):
                    loose = edge.grade is _GUESSED or edge.key == ANY or edge.op is _CLONE
                    doubts = loose + (written != READ and crossing != 0) + 4 * (not fits)
                    cost = 1 + _COST_OF_DOUBT * doubts
                    moves.append((self._number(allowed), edge, crossing, cost))
        if rules.extra:
            cost = 1 + 3 * _COST_OF_DOUBT * rules.extra_waits
            crossing = -rules.extra_is_far
            moves += [(self._number(each), None, crossing, cost) for each in rules.extra(state)]
        return moves

    def _is_too_deep(self, path: Path) -> bool:
        """A key that comes a third time is a sign of a structure that is put into itself."""
        return len(path) > self._rules.deepest or (path[0] != ITEM and path.count(path[0]) > 2)

    def _forward(self, state: State) -> list[_Transition]:
        cell, path, _, depth = state
        found: list[_Transition] = []
        if depth == READ:
            for edge in self._graph.outgoing.get(cell, ()):
                new = path if edge.op is _SAME else self._carried(edge, path, _PUT)
                if new is not None:
                    written = 0 if edge.mutates else READ
                    found.append((edge.target, new, written, edge, edge.crossing))
            return found
        # `turns = self.turns; turns.append(reply)`: the change goes back to each alias.
        found.append((cell, path, READ, None, 0))
        for edge in self._graph.incoming.get(cell, ()):
            op = edge.op
            if edge.mutates or op not in _ALIASING or (op in (_PUT, _COPY) and not depth):
                continue
            new = path if op is _SAME else self._carried(edge, path, _GET)
            if new is not None and edge.source not in self._graph.scalars:
                deeper = depth + len(new) - len(path)
                found.append((edge.source, new, deeper, edge, -edge.crossing))
        return found

    def _backward(self, state: State) -> list[_Transition]:
        cell, path, _, depth = state
        found: list[_Transition] = []
        may_change = self._graph.may_change
        if depth <= 0:
            wants_changes = depth == 0
            for edge in self._graph.incoming.get(cell, ()):
                if edge.mutates == wants_changes:
                    new = path if edge.op is _SAME else self._carried(edge, path, _GET)
                    if new is not None:
                        found.append((edge.source, new, READ, edge, -edge.crossing))
        if depth == READ:
            if (path or self._rules.inside) and may_change(cell, path):
                found.append((cell, path, 0, None, 0))
            return found
        # `add(tools); send(tools)`: any alias may be where the object is changed.
        for edge in self._graph.outgoing.get(cell, ()):
            op = edge.op
            if edge.mutates or op not in _ALIASING:
                continue
            new = path if op is _SAME else self._carried(edge, path, _PUT)
            if new is not None and (new or self._rules.inside) and may_change(edge.target, new):
                least = (depth or 1) if op is _COPY else depth + (op is _PUT) - (op is _GET)
                if least <= len(new):
                    found.append((edge.target, new, max(least, 0), edge, edge.crossing))
        return found

    def _carried(self, edge: Edge, path: Path, wrapping: Op) -> Path | None:
        """The path on the edge's other side. `wrapping` is the operation that adds a key."""
        op, rules = edge.op, self._rules
        if op is _SAME or op is _CLONE or op is _PASS:
            return path
        if op is wrapping:
            return (edge.key, *path)
        if op is _PUT or op is _GET:
            if path:
                named = ANY in (path[0], edge.key) and (path[0] + edge.key).strip("?*0123456789")
                fits = keys_match(path[0], edge.key) and (rules.loose_keys or not named)
                return path[1:] if fits else None
            return path if rules.inside else None
        if op is _COPY:
            return None if path and path[0] in edge.hides else path
        if op is Op.EXTEND:
            return path or None
        if op is Op.MAP and rules.derived and wrapping is _GET:
            return _MEMBERSHIP if path[:1] in ((), (ITEM,)) else None
        if op is Op.MAP:
            return path if rules.mapped and path in ((ITEM,), (ANY,)) else None
        return () if rules.derived else None
