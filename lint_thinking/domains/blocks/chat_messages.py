"""Messages in a gateway's format, whose tool calls are one field and whose thinking another."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.blocks.built import members_of
from lint_thinking.domains.blocks.copied import leaves_out
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.flow.states import State
from lint_thinking.map.blocks import THINKING
from lint_thinking.map.replies import (
    COMPLETION,
)
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import (
    ANY,
    entries_of,
    is_target,
    writes_through,
)
from lint_thinking.syntax.nodes import Node

_THINKING_BLOCKS = "thinking_blocks"
#: The code, and the requests that its message goes into.
_Found = tuple[Node, list[ApiCall]]


def written_without_thinking(trip: RoundTrip) -> Iterator[_Found]:
    """`{"role": "assistant", "content": text, "tool_calls": calls}`"""
    gateways = [call for call in trip.calls if call.route in ("litellm", "langchain")]
    words = trip.graph.program.named(Node, "tool_calls")
    # A converter of the project's own that looks for the field is as good as litellm's.
    is_asked_for = bool(trip.graph.program.named(n.Const, _THINKING_BLOCKS))
    if not (gateways or is_asked_for) or trip.is_given(_THINKING_BLOCKS):
        return
    for node in filter(None, dict.fromkeys(_message_given(trip, word) for word in words)):
        members = members_of(trip.graph, node)
        if ANY in members or trip.carrying(THINKING).has(node):
            continue
        trace = trip.replies.follow(THINKING, [State(node, (), COMPLETION)], by_value=False)
        receivers = [call for call in gateways if trip.gets_to(trace, [call])]
        if is_asked_for and not gateways and not trip.gets_to(trip.replies.signature):
            if trip.is_foreign(node):
                continue
            content = trip.replies.content
            receivers = trip.replies.calls_behind(content, content.by_cell.get(node, ()))
        if receivers:
            yield node, receivers


def thinned(trip: RoundTrip) -> Iterator[_Found]:
    """A gateway's message that is stored with its calls, less the field that has its thinking."""
    gateways = [call for call in trip.calls if call.route == "litellm"]
    for message in trip.fresh.nodes() if gateways else ():
        if not trip.holding(message, COMPLETION):
            continue
        removals = (w for w in writes_through(message) if w.action in ("pop", "delete"))
        found = [
            w.node for w in removals if w.key == _THINKING_BLOCKS and not w.node.enclosing(n.Arm)
        ]
        is_left_out = leaves_out(trip.graph, message, _THINKING_BLOCKS)
        if is_left_out and not leaves_out(trip.graph, message, "tool_calls"):
            found.append(message)
        stored = [
            message,
            *(trip.graph.scopes.reaching(message) if type(message) is n.Name else ()),
        ]
        for node in found:
            trace = trip.replies.follow(THINKING, [State(x, (), COMPLETION) for x in stored])
            if receivers := [call for call in gateways if trip.gets_to(trace, [call])]:
                yield node, receivers


def _message_given(trip: RoundTrip, word: Node) -> Node | None:
    """The message that is made with `tool_calls`, or is given them afterwards."""
    if isinstance(word, n.Keyword):
        made: Node = word.parent
    elif isinstance(word.parent, n.Pair):
        made = word.parent.parent
    elif isinstance(word.parent, n.Index) and is_target(word.parent):
        made = next(filter(entries_of, lookups.sources(trip.graph, [(word.parent.base, ())])), word)
    else:
        return None
    is_message = (
        "role" in entries_of(made) or n.last_name(made) == "AIMessage" or _is_litellms(trip, made)
    )
    return made if is_message else None


def _is_litellms(trip: RoundTrip, made: Node) -> bool:
    """`litellm.Message(...)`, whose role is the assistant's unless it is given one."""
    names = trip.graph.library_names(made.callee) if isinstance(made, n.Call) else []
    return any(name.startswith("litellm.") and name.endswith(".Message") for name in names)
