"""The messages at the head of a history, which hold a prompt or a context that is re-rendered."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.contents import (
    CONTENT_FIELD,
    makes_new_text,
    marks_cache,
    with_definitions,
)
from lint_thinking.domains.sequence.copies import added_to_copies
from lint_thinking.domains.sequence.edits import message_writes
from lint_thinking.domains.sequence.positions import Position, position
from lint_thinking.map.history import LIST
from lint_thinking.map.messages import roles
from lint_thinking.map.timing import Late
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.fields import writes_through
from lint_thinking.syntax.nodes import Node, Slice, Star


class Head(NamedTuple):
    """A value that becomes the first message, or a part of it, between two requests."""

    value: Node
    code: Node
    is_system: bool
    #: It is written into the history itself, and not into a copy for one request.
    lasts: bool


def heads(context: Context) -> Iterator[Head]:
    for head in _candidates(context):
        if context.timing.between(head.code) is not Late.NO:
            yield head


def heads_a_tail(context: Context, head: Head) -> bool:
    """A summary in front of the turns that are kept. The cut is the fault."""
    return not head.lasts and any(
        tail.lower
        and context.history.holds(tail.base)
        and position(context.graph, tail.lower) in (Position.MOVING, Position.UNKNOWN)
        for tail in head.code.scope.own(Slice)
    )


def _candidates(context: Context) -> Iterator[Head]:
    graph, history = context.graph, context.history
    for message, code, in_front in added_to_copies(history):
        role = roles(graph, message)
        if in_front and role <= {"system", "user"} and role:
            yield Head(message, code, "system" in role, False)
    for write, part in message_writes(context):
        value = write.value
        if part.span != "first" or value is None or not CONTENT_FIELD.fullmatch(write.key):
            continue
        if makes_new_text(write) or marks_cache(graph, with_definitions(graph, value)):
            continue
        sent = part.copy is None or any(trace.has(part.copy) for trace in history.sent)
        tested = any(
            node.label in ("system", "SYSTEM", "SystemMessage")
            for test in conditions(write.node)
            for node in test.walk()
        )
        role = roles(graph, value)
        is_system = "system" in role or (not role and (tested or bool(history.system_messages)))
        if sent:
            yield Head(value, write.node, is_system, part.copy is None)
    for write in (w for node in history.lasting.nodes(LIST) for w in writes_through(node)):
        at_start = write.action == "insert" and position(graph, write.where) is Position.START
        if at_start and write.value and "system" in roles(graph, write.value):
            yield Head(write.value, write.node, True, False)
    for message in history.system_messages:
        # `self.messages = [system_message(), *rest]`
        code = message.statement
        if (
            history.origins.has(message)
            and any(
                history.holds(node)
                for node in code.walk()
                if node not in message
                and node.order > message.order
                and node.parent is not code
                and not node.kids[1:]
            )
            and code.find(Star)
        ):
            yield Head(message, code, True, False)
