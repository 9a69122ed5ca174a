"""A reply that goes, with its thinking, into a conversation that began with other words.

plan = client.messages.create(messages=[{"role": "user", "content": "Plan it."}], ...)
review = [{"role": "user", "content": "Review."}, {"role": "assistant", "content": plan.content}]
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from lint_thinking.facts.conversation import Change, Conversation
from lint_thinking.facts.request import Request
from lint_thinking.flow.cells import Cell
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import NEARBY
from lint_thinking.map.history import LIST, LISTS, arriving, message_states
from lint_thinking.map.messages import written_role
from lint_thinking.map.quoting import note
from lint_thinking.map.replies import CONTENT, Replies
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.syntax.fields import entries_of
from lint_thinking.syntax.nodes import Node


class _Sent(NamedTuple):
    """What a request's `messages` is made from."""

    lists: set[Cell]
    #: The literal words of each of its user messages.
    questions: set[frozenset[str]]
    replies: list[Node]


def transplants(
    graph: Graph, calls: Mapping[ApiCall, tuple[Request, ...]], replies: Replies
) -> Iterator[Conversation]:
    sent = cache(lambda call: _sent(graph, call))
    signed = replies.signature
    for receiver in (call for call in calls if len(calls) > 1 and arriving(signed, [call])):
        for turn in sent(receiver).replies:
            states = signed.by_cell.get(entries_of(turn).get("content", turn), ())
            whole = [state for state in states if state.tag == CONTENT and not state.path]
            makers = replies.calls_behind(signed, whole)
            if makers and all(_start_differently(sent(x), sent(receiver)) for x in makers):
                what = "this turn brings its thinking from a conversation that starts differently"
                related = tuple(note(call.site, "the reply is made here") for call in makers[:2])
                change = Change("transplanted", turn.at, what, related)
                yield Conversation(calls[receiver], (change,), True, True)


def _sent(graph: Graph, call: ApiCall) -> _Sent:
    trace = backward(graph, message_states(call), LISTS.but(budget=4 * NEARBY))
    nodes = [node for node in trace.nodes() if trace.is_complete and "content" in entries_of(node)]
    asked = (entries_of(node)["content"] for node in nodes if written_role(node) == "user")
    return _Sent(
        {state.cell for state in trace.states if state.path == LIST},
        {frozenset(lookups.texts(graph, [content])) for content in asked},
        [node for node in nodes if written_role(node) == "assistant"],
    )


def _start_differently(one: _Sent, other: _Sent) -> bool:
    """A question that is written out twice, or that has no literal words, may be the same one."""
    is_known = bool(one.questions and other.questions)
    return is_known and one.lists.isdisjoint(other.lists) and not one.questions & other.questions
