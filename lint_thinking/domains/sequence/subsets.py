"""Filters that leave sent messages out: `[m for m in messages if ...]`, and loops like it."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.ages import depends_on_age
from lint_thinking.domains.sequence.positions import Position, position, runs_backwards
from lint_thinking.domains.sequence.pressure import is_flagged_later
from lint_thinking.domains.sequence.system_messages import later_system_messages
from lint_thinking.facts.conversation import Kind
from lint_thinking.flow.cells import Edge, Op
from lint_thinking.flow.constants import literals
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.flow.simulation import filters_out, holds
from lint_thinking.map.history import LIST
from lint_thinking.map.messages import ASSISTANT, SYSTEM, USER, asks_for_text, names_system
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, loops_around
from lint_thinking.syntax.fields import read_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned, binder

#: Libraries' functions that keep the end of a list of messages.
_TRIMMERS = ("trim_messages",)
_IDENTITIES = ("id", "key", "uuid", "message_id", "msg_id", "seq", "turn", "turn_id")
MAY_BE_UNSENT = "it may only drop messages before they are first sent"


class Subsets:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._graph, self._history = context.graph, context.history

    def made_by(self, edge: Edge) -> Iterator[tuple[Kind, Node, str | None]]:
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
        stops_early = runs_backwards(loop) and loop.find(n.Break)
        if isinstance(loop, n.For) and not stops_early and self._has_other_addition(edge, loop):
            return
        if stops_early and not tests:  # The message is taken first, and the budget checked after.
            tests = [test for each in loop.find(n.Break) for test in conditions(each, loop)]
        sought = (x.right for test in tests for x in test.find(n.Compare) if x.operator == "not in")
        if any(map(self._lists_what_is_there, sought)):
            return
        if isinstance(node, n.Comprehension) and filters_out(self._graph, node, ASSISTANT):
            return  # It picks some messages out, and no reply is among them.
        if self._walks_a_window(loop):
            yield "truncated", loop.source, None
        elif aged := [test for test in tests if depends_on_age(self._context, test)]:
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
                MAY_BE_UNSENT if self._starts_late(loop) else None,
            )
        elif hiding := next(filter(self._hides, tests), None):
            yield "deleted", hiding if _only_skips(hiding) else node, None
        elif self._thins_a_head(edge.source, tests, loop):
            yield "deleted", node, None
        elif history.rewrites.has(edge.target, LIST) and isinstance(edge.target, Node):
            chosen = [test for test in tests if self._chooses_sent_messages(test, loop.target)]
            if chosen and not self._starts_late(loop):
                direct = isinstance(node, n.Comprehension) and not self._serves_one_request(node)
                yield "deleted", node, None if direct else MAY_BE_UNSENT

    def _walks_a_window(self, loop: n.For | n.Clause) -> bool:
        """`[messages[i] for i in range(len(messages) - 20, len(messages))]`"""
        header = loop.source
        bounds = header.positional if isinstance(header, n.Call) and header.name == "range" else []
        is_listed = isinstance(loop, n.Clause) and len(bounds) == 2
        sums = unchanged_value(self._graph, bounds[0]).find(n.Binary) if is_listed else []
        return any(x.operator == "-" and n.last_name(x.kids[0]) == "len" for x in sums)

    def _thins_a_head(self, source: Node, tests: list[Node], loop: n.For | n.Clause) -> bool:
        """`[m for m in messages[:-4] if isinstance(m["content"], str)]`"""
        head = unchanged_value(self._graph, source)
        end = position(self._graph, head.upper) if isinstance(head, n.Slice) else None
        return end in (Position.LAST, Position.MOVING) and any(
            asks_for_text(test) or self._chooses_sent_messages(test, loop.target) for test in tests
        )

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

    def _hides(self, test: Node) -> bool:
        """`message.id not in forgotten`, where that set is not fixed, or a flag to that effect."""
        for each in test.find(n.Compare):
            skips = each.operator == "in" and _only_skips(test)
            is_key = (skips or each.operator == "not in") and self._identifies_a_message(each.left)
            if is_key and literals(self._graph, each.right, members=True) is None:
                return True
        return is_flagged_later(self._context, test)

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
        return any(part.depth == 0 for part in self._context.parts_at(message))

    def _serves_one_request(self, node: Node) -> bool:
        """In a function that only sends, or for a copy of a request's options."""
        target = node.statement.kids[0]
        holder = target.base if isinstance(target, n.Index) else None
        made = self._graph.scopes.reaching(holder) if isinstance(holder, n.Name) else []
        is_copy = any(n.last_name(assigned(each)) in ("dict", "copy") for each in made)
        only_sends = node.scope not in self._context.timing.stores or not self._history.stores
        return is_copy or (node.scope in self._history.carriers and only_sends)

    def _chooses_sent_messages(self, test: Node, message: Node) -> bool:
        """Not a test of the role alone, of the type, or of being empty."""
        verdicts = [holds(self._graph, test, message, sample) for sample in (USER, ASSISTANT)]
        if verdicts == [True, True]:
            return self._chooses_reminders(test, message)
        if verdicts == [False, False]:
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
        by_calls = any(each.label == "tool_calls" for each in nodes) and test.find(n.Not)
        return bool(compared or searched or by_calls or isinstance(test, n.Not))

    def _chooses_reminders(self, test: Node, message: Node) -> bool:
        """It drops some system messages by their words, and the program adds later ones."""
        by_words = any(node.label == "content" for node in test.walk())
        is_open = by_words and holds(self._graph, test, message, SYSTEM) is None
        return is_open and any(later_system_messages(self._context))


_FORM_CALLS = ("get", "getattr", "isinstance", "strip", "len", "hasattr", "bool")


def _only_skips(test: Node) -> bool:
    arm = test.parent
    return isinstance(arm, n.Arm) and [type(each) for each in arm.body.kids] == [n.Continue]


def _is_about_form(test: n.Compare) -> bool:
    read = read_of(test.left)
    empty = isinstance(test.right, n.Const) and not test.right.value
    return empty or (read is not None and read.key in ("role", "type"))


def _skips_items(call: Node) -> bool:
    """`dropwhile(test, messages)` or `islice(messages, start, None)`, not for system messages."""
    if not isinstance(call, n.Call) or any(map(names_system, call.walk())):
        return False
    return call.name == "dropwhile" or (call.name == "islice" and bool(call.argument(2)))


def _loop_over(node: Node, source: Node) -> n.For | None:
    loops = [loop for loop in loops_around(node) if isinstance(loop, n.For)]
    return next((loop for loop in loops if source in loop.source), loops[-1] if loops else None)
