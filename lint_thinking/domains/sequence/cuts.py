"""Code that takes sent messages out of a history: slices, removals in place, and `subsets`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.contents import with_definitions
from lint_thinking.domains.sequence.exemptions import follows_compaction, is_stripped_after
from lint_thinking.domains.sequence.parts import span_of_index
from lint_thinking.domains.sequence.positions import Position, counts_back, ingredients, position
from lint_thinking.domains.sequence.pressure import is_under_pressure
from lint_thinking.domains.sequence.subsets import MAY_BE_UNSENT, Subsets
from lint_thinking.domains.sequence.windows import slides
from lint_thinking.facts.conversation import Change, Kind
from lint_thinking.flow.cells import Edge, Op, Path, Place, node_of
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import NEAR, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.beginnings import empties
from lint_thinking.map.history import LIST
from lint_thinking.map.messages import names_system
from lint_thinking.map.queries import windows_of
from lint_thinking.map.quoting import note, quoted
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, loops_around
from lint_thinking.syntax.fields import Write, is_own_field, writes_through
from lint_thinking.syntax.nodes import Node

_EFFECTS: dict[Kind, str] = {
    "truncated": "drops the oldest turns and keeps later ones",
    "deleted": "removes messages that were already sent",
}
_MOST_SHOWN = 6
#: A bound with such a name may only skip the leading system messages.
_SYSTEM_COUNT = re.compile("(?i)system")
_UNCLEAR_START = "where the kept part starts could not be worked out"


def removal(kind: Kind, node: Node, doubt: str | None = None) -> Change:
    shown = node.source if isinstance(node, n.For) else node
    what = f"{quoted(shown)} {_EFFECTS[kind]}"
    return Change(kind, shown.at, what, doubt=doubt, slides=kind == "truncated" and slides(node))


class Cuts:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._graph, self._history = context.graph, context.history

    def changes(self) -> Iterator[Change]:
        steps = list(self._history.list_steps())
        slices = [edge.node for edge in steps if isinstance(edge.node, n.Slice)]
        subsets = Subsets(self._context)
        found = [
            *(each for tail in slices for each in self._sliced(tail, slices)),
            *(each for edge in steps for each in subsets.made_by(edge)),
            *self._in_place(),
        ]
        faults = [each for each in found if self._is_fault(each[1])]
        sure = [node for _, node, doubt in faults if not doubt]
        for kind, node, doubt in faults:
            if any(self._adjusts(node, other) for other in sure):
                continue
            change = removal(kind, node, doubt)
            further = tuple(other.at for other in sure if self._adjusts(other, node))
            yield (
                change if doubt else self._with_installation(replace(change, causes=further), node)
            )
        for query in self._history.queries:
            yield from (removal("truncated", each) for each in windows_of(self._graph, query))
        for call in dict.fromkeys((*self._history.origins.nodes(LIST), *(e.node for e in steps))):
            is_deque = isinstance(call, n.Call) and call.name == "deque"
            limit = (
                call.keywords.get("maxlen") or call.argument(1)
                if isinstance(call, n.Call) and is_deque
                else None
            )
            if limit and not (isinstance(limit, n.Const) and limit.value is None):
                yield removal("truncated", call)

    def _adjusts(self, cut: Node, earlier: Node) -> bool:
        """`recent = messages[-20:]` and then `recent = recent[first_user:]` make one cut."""
        return (
            isinstance(cut, n.Slice)
            and isinstance(earlier, n.Slice)
            and earlier.scope is cut.scope
            and earlier.order < cut.order
            and not self._history.is_lasting(cut.base)
            and self._downstream(earlier).has(cut)
        )

    def _with_installation(self, change: Change, node: Node) -> Change:
        """Also shows where the shorter list is joined to others, and kept."""
        steps = self._downstream(node).steps
        joins = (e.node for _, e, s in steps if e.op is Op.COPY and self._history.way.has(s.cell))
        kept = (
            e.node
            for _, e, s in steps
            if self._history.is_lasting(s.cell) and (e.mutates or isinstance(e.node, n.Assign))
        )
        places = [*[*dict.fromkeys(joins)][:3], *[*dict.fromkeys(kept)][:_MOST_SHOWN]]
        related = [note(place, "the shorter list is used here") for place in places]
        related += [
            note(site, "it is called here") for site in self._context.timing.late_calls(node, 1)
        ]
        return replace(change, related=tuple(related))

    def _is_fault(self, node: Node) -> bool:
        context = self._context
        owner = next(
            (each for each in node.find(n.Attribute) if self._history.is_lasting(each)), None
        )
        if context.timing.between(node, owner) is Late.NO and not self._is_saved(node):
            return False
        bound = node.lower if isinstance(node, n.Slice) else None
        return not (
            is_stripped_after(context, node) or follows_compaction(self._graph, node, bound)
        )

    def _is_saved(self, node: Node) -> bool:
        """A cut on the way to or from storage falls between one run and the next."""
        history = self._history
        is_in_place = isinstance(node, n.Delete) or n.last_name(node) in ("pop", "popleft")
        if is_in_place and any(map(history.is_lasting, node.walk())):
            return history.is_saved_after(node)
        return bool(history.loads) and history.rewrites.has(node)

    def _downstream(self, node: Node, path: Path = LIST) -> Trace:
        """Where a list goes until it is stored or handed on for good."""
        return forward(self._graph, [State(node, path)], NEAR.but(mapped=True, step=self._nearby))

    def _nearby(self, state: State, edge: Edge, following: State) -> State | None:
        shared = isinstance(following.cell, Place) and following.cell.is_shared
        is_back = not state.is_read and (edge.crossing or self._history.is_lasting(state.cell))
        return None if shared or is_back or not following.path else following

    # `messages[start:]`

    def _sliced(
        self, tail: n.Slice, slices: list[n.Slice]
    ) -> Iterator[tuple[Kind, Node, str | None]]:
        history = self._history
        start = position(self._graph, tail.lower)
        if start is Position.START and tail.upper and self._is_newest_first(tail.base):
            start = Position.MOVING
        if start in (Position.START, Position.MARK) or not history.keeps_thinking(tail):
            return
        if tail.lower is None:
            yield "truncated", tail, None
            return
        kept = history.rewrites.has(tail)
        if start is Position.LAST or self._skips_system(tail, start):
            return
        repeated = tail.enclosing(n.While) and n.last_name(tail.statement.kids[0]) == n.last_name(
            tail.base
        )
        is_alike = start is Position.FIXED and not kept and not repeated
        if is_alike and not is_under_pressure(self._context, tail, 0):
            return  # The same messages are left out of every request.
        ends = self._downstream(tail).outside_calls
        heads = [
            head
            for head in slices
            if head.scope is tail.scope and head is not tail and head.upper
            if not ends.isdisjoint(self._downstream(head).outside_calls)
        ]
        if any(head.upper and _meets(head.upper, tail.lower) for head in heads):
            return
        is_put_back = kept and any(history.lasting.has(state.cell) for state in ends)
        is_clear = start is not Position.UNKNOWN or is_put_back or self._is_moved_on(tail.lower)
        bound = with_definitions(self._graph, tail.lower)
        if any(_SYSTEM_COUNT.search(n.last_name(each)) for each in bound):
            is_bare = all(isinstance(each, (n.Name, n.Attribute)) for each in bound)
            is_clear = start is not Position.UNKNOWN and not is_bare
        doubt = None if is_clear else _UNCLEAR_START
        keeps_head = heads or self._keeps_first(tail, ends)
        only_system = (
            all(n.integer_of(h.upper) in (1, None) for h in heads) and history.system_messages
        )
        yield ("deleted" if keeps_head and not only_system else "truncated"), tail, doubt

    def _is_newest_first(self, messages: Node) -> bool:
        """`messages[::-1]` or `list(reversed(messages))`, whose head is the history's tail."""
        made = unchanged_value(self._graph, messages)
        made = made.kids[-1] if n.last_name(made) == "list" else made
        is_turned = isinstance(made, n.Slice) and n.integer_of(made.step) == -1
        return is_turned or n.last_name(made) == "reversed"

    def _is_moved_on(self, start: Node) -> bool:
        """`self.start += 20` between two requests."""
        nodes = ingredients(self._graph, start) if is_own_field(start) else []
        steps = (node for node in nodes if isinstance(node, n.Augment) and node.operator == "+")
        is_a_count = any(n.last_name(node) == "len" for node in nodes)
        return not is_a_count and any(self._context.timing.between(x) is Late.YES for x in steps)

    def _keeps_first(self, tail: n.Slice, ends: set[State]) -> bool:
        firsts = (
            i
            for i in tail.scope.own(n.Index)
            if n.integer_of(i.key) == 0 and self._history.holds(i.base)
        )
        return any(not ends.isdisjoint(self._downstream(i, ()).outside_calls) for i in firsts)

    def _skips_system(self, tail: n.Slice, start: Position) -> bool:
        """`messages[1:]` or `messages[i:]`, beside a test for the leading system messages."""
        if start is Position.FIXED:
            is_there = self._history.system_messages or any(map(names_system, tail.scope.walk()))
            return n.integer_of(tail.lower) == 1 and bool(is_there)
        counted = [each for each in tail.scope.own(n.Bind) if each.name == n.last_name(tail.lower)]
        code = [
            x for each in counted for t in (*conditions(each), each.statement) for x in t.walk()
        ]
        is_plain = start is not Position.MOVING or not any(map(counts_back, code))
        return is_plain and any(map(names_system, code))

    # `del messages[:n]`

    def _in_place(self) -> Iterator[tuple[Kind, Node, str | None]]:
        history = self._history
        for node in history.held.nodes(LIST):
            for write in writes_through(node):
                kind = self._removed_by(write)
                if (
                    kind
                    and history.is_sent(node)
                    and self._has_thinking(node)
                    and (
                        history.is_lasting(node)
                        or history.rewrites.has(node)
                        or self._slides(write)
                    )
                ):
                    is_last = write.where and span_of_index(self._graph, write.where) == "newest"
                    yield kind, write.node, MAY_BE_UNSENT if is_last else None

    def _has_thinking(self, messages: Node) -> bool:
        bindings = self._graph.scopes.reaching(messages) if isinstance(messages, n.Name) else []
        history = self._history
        return (
            history.is_lasting(messages)
            or not bindings
            or any(map(history.keeps_thinking, bindings))
        )

    def _removed_by(self, write: Write) -> Kind | None:
        where, action = write.where, write.action
        if action == "popleft":
            return "truncated"
        if action == "pop" and self._is_moved(write.node):
            return None
        if action == "remove":
            return None if self._is_newest(where) else "deleted"
        if action not in ("pop", "delete", "cut", "splice") or where is None or empties(write):
            return None
        if isinstance(where, n.Slice) and (where.upper is None or _meets(where.upper, where.lower)):
            return None
        start = position(self._graph, where.lower if isinstance(where, n.Slice) else where)
        if start in (Position.LAST, Position.MARK) or isinstance(n.string_of(where), str):
            return None
        if span_of_index(self._graph, where) == "new":
            return None
        if start is Position.START:
            tests = (node for test in conditions(write.node) for node in test.walk())
            return None if any(map(names_system, tests)) and action != "cut" else "truncated"
        first = where.lower if isinstance(where, n.Slice) else where
        after_system = n.integer_of(first) == 1 and self._history.system_messages
        return "truncated" if after_system else "deleted"

    def _is_moved(self, message: Node) -> bool:
        """`head.append(middle.pop(0))`, where `head` is sent too."""
        taker = message.parent
        receiver = taker.receiver if isinstance(taker, n.Call) and taker.name == "append" else None
        bindings = self._graph.scopes.reaching(receiver) if isinstance(receiver, n.Name) else []
        return any(self._history.way.has(each, LIST) for each in bindings)

    def _is_newest(self, message: Node | None) -> bool:
        """`messages.remove(question)`, where this function has just added it."""
        bindings = self._graph.scopes.reaching(message) if isinstance(message, n.Name) else []
        uses = (node_of(e.target) for each in bindings for e in self._graph.outgoing.get(each, ()))
        added = [use.order for use in uses if n.last_name(use.parent) == "append"]
        if message and added and min(added) > message.order:
            return False  # It is the one from an earlier round, and is moved to the end.
        is_made_here = all(isinstance(binding.parent, n.Assign) for binding in bindings)
        return bool(bindings) and is_made_here and not self._context.parts.has(bindings[0])

    def _slides(self, write: Write) -> bool:
        """Whether what a removal takes from a copy differs from one request to the next."""
        where = write.where
        if isinstance(where, n.Slice) and position(self._graph, where.upper) is not Position.FIXED:
            return True
        loops = [loop for loop in loops_around(write.node) if isinstance(loop, n.While)]
        moved = {each.name for loop in loops for each in loop.find(n.Bind)}
        fixed = where is None or isinstance(where, n.Slice) or n.integer_of(where) is not None
        fixed = fixed or (isinstance(where, n.Name) and where.name not in moved)
        return fixed and any(
            isinstance(test, n.Compare)
            and test.operator in (">", ">=")
            and n.integer_of(test.right) not in (0, 1)
            for loop in loops
            for test in loop.test.walk()
        )


def _meets(upper: Node, lower: Node | None) -> bool:
    """Whether one slice starts where another ends, or one message later."""
    if lower is None:
        return False
    if isinstance(lower, n.Binary) and lower.operator == "+" and n.integer_of(lower.kids[-1]) == 1:
        lower = lower.kids[0]
    return upper.form == lower.form
