"""Code that takes sent messages out of a history: slices, removals in place, and filters."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.ages import depends_on_age
from lint_thinking.domains.sequence.contents import with_definitions
from lint_thinking.domains.sequence.exemptions import follows_compaction, is_stripped_after
from lint_thinking.domains.sequence.parts import Part, span_of_index
from lint_thinking.domains.sequence.positions import Position, counts_back, position, runs_backwards
from lint_thinking.domains.sequence.windows import slides
from lint_thinking.facts.conversation import Change, Kind
from lint_thinking.flow.cells import Edge, Op, Path, Place, node_of
from lint_thinking.flow.constants import literals
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.flow.simulation import holds
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import NEAR, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.beginnings import empties
from lint_thinking.map.history import LIST
from lint_thinking.map.messages import ASSISTANT, SYSTEM, USER
from lint_thinking.map.persistence import sql_words
from lint_thinking.map.quoting import note, quoted
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, loops_around
from lint_thinking.syntax.fields import Write, read_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import binder

#: Libraries' functions that keep the end of a list of messages.
_TRIMMERS = ("trim_messages",)
_IDENTITIES = ("id", "key", "uuid", "message_id", "msg_id")
_EFFECTS: dict[Kind, str] = {
    "truncated": "drops the oldest turns and keeps later ones",
    "deleted": "removes messages that were already sent",
}
_MOST_SHOWN = 6
#: A bound with such a name may only skip the leading system messages.
_SYSTEM_COUNT = re.compile("(?i)system")
_UNCLEAR_START = "where the kept part starts could not be worked out"
_UNCLEAR_TEST = "it may only drop messages before they are first sent"


def removal(kind: Kind, node: Node, doubt: str | None = None) -> Change:
    shown = node.source if isinstance(node, n.For) else node
    what = f"{quoted(shown)} {_EFFECTS[kind]}"
    return Change(kind, shown.at, what, doubt=doubt, slides=kind == "truncated" and slides(node))


class Cuts:
    def __init__(self, context: Context, parts: Trace) -> None:
        self._context, self._parts = context, parts
        self._graph, self._history = context.graph, context.history

    def changes(self) -> Iterator[Change]:
        steps = list(self._history.list_steps())
        slices = [edge.node for edge in steps if isinstance(edge.node, n.Slice)]
        found = [
            *(each for tail in slices for each in self._sliced(tail, slices)),
            *(each for edge in steps for each in self._filtered(edge)),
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
            if {"desc", "limit"} <= set(sql_words(query)):
                yield removal("truncated", query)
        for call in self._history.origins.nodes(LIST):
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
            is_stripped_after(context, self._parts, node)
            or follows_compaction(self._graph, node, bound)
        )

    def _is_saved(self, node: Node) -> bool:
        """A cut on the way to or from storage falls between one run and the next."""
        return bool(self._history.loads) and self._history.rewrites.has(node)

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
        if start in (Position.START, Position.MARK) or not history.keeps_thinking(tail):
            return
        kept = history.rewrites.has(tail)
        if start is Position.LAST or self._skips_system(tail, start):
            return
        repeated = tail.enclosing(n.While) and n.last_name(tail.statement.kids[0]) == n.last_name(
            tail.base
        )
        if start is Position.FIXED and not kept and not repeated:
            return  # The same messages are left out of every request.
        ends = self._downstream(tail).outside_calls
        heads = [
            head
            for head in slices
            if head.scope is tail.scope and head is not tail and head.upper
            if not ends.isdisjoint(self._downstream(head).outside_calls)
        ]
        assert tail.lower
        if any(head.upper and _meets(head.upper, tail.lower) for head in heads):
            return
        is_put_back = kept and any(history.lasting.has(state.cell) for state in ends)
        is_unclear = not is_put_back or _SYSTEM_COUNT.search(_names_in(self._graph, tail.lower))
        doubt = _UNCLEAR_START if start is Position.UNKNOWN and is_unclear else None
        keeps_head = heads or self._keeps_first(tail, ends)
        only_system = (
            all(n.integer_of(h.upper) in (1, None) for h in heads) and history.system_messages
        )
        yield ("deleted" if keeps_head and not only_system else "truncated"), tail, doubt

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
            is_there = self._history.system_messages or any(map(_names_system, tail.scope.walk()))
            return n.integer_of(tail.lower) == 1 and bool(is_there)
        counted = [each for each in tail.scope.own(n.Bind) if each.name == n.last_name(tail.lower)]
        code = [
            x for each in counted for t in (*conditions(each), each.statement) for x in t.walk()
        ]
        is_plain = start is not Position.MOVING or not any(map(counts_back, code))
        return is_plain and any(map(_names_system, code))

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
                    yield kind, write.node, _UNCLEAR_TEST if is_last else None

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
            return None if any(map(_names_system, tests)) and action != "cut" else "truncated"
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
        return bool(bindings) and is_made_here and not self._parts.has(bindings[0])

    def _slides(self, write: Write) -> bool:
        """Whether what a removal takes from a copy differs from one request to the next."""
        where = write.where
        if isinstance(where, n.Slice) and position(self._graph, where.upper) is not Position.FIXED:
            return True
        loops = [loop for loop in loops_around(write.node) if isinstance(loop, n.While)]
        fixed = where is None or isinstance(where, n.Slice) or n.integer_of(where) is not None
        return fixed and any(
            isinstance(test, n.Compare)
            and test.operator in (">", ">=")
            and n.integer_of(test.right) not in (0, 1)
            for loop in loops
            for test in loop.test.walk()
        )

    # `[m for m in messages if ...]`

    def _filtered(self, edge: Edge) -> Iterator[tuple[Kind, Node, str | None]]:
        node, history = edge.node, self._history
        if not isinstance(edge.source, Node) or not history.keeps_thinking(edge.target):
            return
        if isinstance(node, n.Call) and node.name in _TRIMMERS and edge.op is Op.PASS:
            yield "truncated", node, None
        if edge.op is Op.COPY and _skips_items(node) and history.rewrites.has(node):
            yield "truncated", node, None
        if edge.op is not Op.MAP or isinstance(node, n.For):
            return
        loop = (
            node.clauses[0] if isinstance(node, n.Comprehension) else _loop_over(node, edge.source)
        )
        if loop is None:
            return
        tests = node.conditions if isinstance(node, n.Comprehension) else conditions(node, loop)
        if isinstance(loop, n.For) and self._has_other_addition(edge, loop):
            return
        sought = (x.right for test in tests for x in test.find(n.Compare) if x.operator == "not in")
        if any(map(self._lists_what_is_there, sought)):
            return
        keeps_replies = (holds(self._graph, test, loop.target, ASSISTANT) for test in tests)
        if isinstance(node, n.Comprehension) and False in keeps_replies:
            return  # It picks some messages out, and no reply is among them.
        if aged := [test for test in tests if depends_on_age(self._context, self._parts, test)]:
            place = (
                node
                if isinstance(node, n.Comprehension)
                else loop
                if runs_backwards(loop)
                else aged[0]
            )
            yield (
                ("deleted" if aged[0].find(n.BoolOp) and not runs_backwards(loop) else "truncated"),
                place,
                _UNCLEAR_TEST if self._starts_late(loop) else None,
            )
        elif any(self._hides_by_key(test) for test in tests) or (
            isinstance(edge.source, n.Slice)
            and position(self._graph, edge.source.upper) in (Position.LAST, Position.MOVING)
            and any(self._chooses_sent_messages(test, loop.target) for test in tests)
        ):
            yield "deleted", node, None
        elif history.rewrites.has(edge.target, LIST) and isinstance(edge.target, Node):
            chosen = [test for test in tests if self._chooses_sent_messages(test, loop.target)]
            if chosen and not self._starts_late(loop):
                direct = isinstance(node, n.Comprehension) and not self._always_runs(node)
                yield "deleted", node, None if direct else _UNCLEAR_TEST

    def _starts_late(self, loop: n.For | n.Clause) -> bool:
        """`range(last_reply + 1, len(messages))` walks only a tail, which may be all new."""
        header = loop.source
        bounds = header.positional if isinstance(header, n.Call) and header.name == "range" else []
        return len(bounds) == 2 and isinstance(bounds[0], n.Binary)

    def _has_other_addition(self, edge: Edge, loop: n.For) -> bool:
        """A loop that adds each message in one form or another drops none."""
        if not isinstance(edge.target, Node):
            return len(loop.body.find(n.Yield)) > 1
        same = [name for name in loop.body.find(n.Name) if name.form == edge.target.form]
        return (
            sum(
                w.action in ("append", "extend", "insert")
                for name in same
                for w in writes_through(name)
            )
            > 1
        )

    def _hides_by_key(self, test: Node) -> bool:
        """`message.id not in forgotten`, where that set is not fixed."""
        for each in test.find(n.Compare):
            is_key = each.operator == "not in" and self._identifies_a_message(each.left)
            if is_key and literals(self._graph, each.right, members=True) is None:
                return True
        return False

    def _lists_what_is_there(self, keys: Node) -> bool:
        """`known = {m.id for m in history}` keeps a message from being added twice."""
        listed = unchanged_value(self._graph, keys)
        if not isinstance(listed, n.Comprehension):
            return False
        is_whole = self._history.is_lasting(listed.clauses[0].source)
        return is_whole and all(n.last_name(test) == "isinstance" for test in listed.conditions)

    def _identifies_a_message(self, key: Node) -> bool:
        """Its id, or the position that `enumerate` gives it."""
        message = read.base if (read := read_of(key)) and read.key in _IDENTITIES else None
        for binding in self._graph.scopes.reaching(key) if isinstance(key, n.Name) else ():
            loop = binder(binding)
            is_counted = isinstance(loop, n.Clause) and n.last_name(loop.source) == "enumerate"
            message = binding.parent.kids[-1] if is_counted else message
        states = self._parts.by_cell.get(message, ()) if message else ()
        return any(isinstance(s.tag, Part) and s.tag.depth == 0 for s in states)

    def _always_runs(self, node: Node) -> bool:
        return node.scope in self._history.carriers

    def _chooses_sent_messages(self, test: Node, message: Node) -> bool:
        """Not a test of the role alone, of the type, or of being empty."""
        verdicts = [holds(self._graph, test, message, sample) for sample in (USER, ASSISTANT)]
        if verdicts in ([True, True], [False, False]):
            return False
        if holds(self._graph, test, message, SYSTEM) and not any(verdicts):
            return False
        if isinstance(test, n.Compare) and test.operator in ("<", "<=") and read_of(test.left):
            return False  # `m.number < limit` keeps a head.
        nodes = test.walk()
        compared = [
            each for each in nodes if isinstance(each, n.Compare) and not _is_about_form(each)
        ]
        searched = [
            each for each in nodes if isinstance(each, n.Call) and each.name not in _FORM_CALLS
        ]
        return bool(compared or searched or isinstance(test, n.Not))


_FORM_CALLS = ("get", "getattr", "isinstance", "strip", "len", "hasattr", "bool")


def _is_about_form(test: n.Compare) -> bool:
    read = read_of(test.left)
    empty = isinstance(test.right, n.Const) and not test.right.value
    return empty or (read is not None and read.key in ("role", "type"))


def _skips_items(call: Node) -> bool:
    """`dropwhile(test, messages)` or `islice(messages, start, None)`, not for system messages."""
    if not isinstance(call, n.Call) or any(map(_names_system, call.walk())):
        return False
    return call.name == "dropwhile" or (call.name == "islice" and bool(call.argument(2)))


def _loop_over(node: Node, source: Node) -> n.For | None:
    loops = [loop for loop in loops_around(node) if isinstance(loop, n.For)]
    return next((loop for loop in loops if source in loop.source), loops[-1] if loops else None)


def _meets(upper: Node, lower: Node | None) -> bool:
    """Whether one slice starts where another ends, or one message later."""
    if lower is None:
        return False
    if isinstance(lower, n.Binary) and lower.operator == "+" and n.integer_of(lower.kids[-1]) == 1:
        lower = lower.kids[0]
    return upper.form == lower.form


def _names_in(graph: Graph, bound: Node) -> str:
    return " ".join(map(n.last_name, with_definitions(graph, bound)))


def _names_system(node: Node) -> bool:
    word = node.label if isinstance(node, (n.Const, n.Attribute, n.Name)) else None
    return word in ("system", "SYSTEM", "SystemMessage", "SystemTurn") and (
        isinstance(node.parent, (n.Compare, n.Display, n.Call)) or isinstance(node, n.Const)
    )
