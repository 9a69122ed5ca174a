"""Messages in a gateway's format, whose tool calls are one field and whose thinking another."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.blocks.built import members_of
from lint_thinking.domains.blocks.copied import leaves_out
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.flow.cells import Op
from lint_thinking.flow.constants import is_empty
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import NEAR, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.blocks import THINKING
from lint_thinking.map.replies import (
    COMPLETION,
)
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.routes.wrappers import OTHER_NAMES
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import (
    ANY,
    entries_of,
    is_target,
    root_of,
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
    if not (gateways or is_asked_for):
        return
    is_given = trip.is_given(_THINKING_BLOCKS)
    for node in filter(None, dict.fromkeys(_message_given(trip, word) for word in words)):
        members = members_of(trip.graph, node)
        if ANY in members or trip.carrying(THINKING).has(node):
            continue
        trace = trip.replies.follow(THINKING, [State(node, (), COMPLETION)], by_value=False)
        receivers = [call for call in gateways if trip.gets_to(trace, [call])]
        if is_given:
            receivers = _overlooked(trip, node, members, trace)
        elif is_asked_for and not gateways and not trip.gets_to(trip.replies.signature):
            if trip.is_foreign(node):
                continue
            content = trip.replies.content
            receivers = trip.replies.calls_behind(content, content.by_cell.get(node, ()))
        if receivers and not (_is_offered_no_tools(trip, node) or _gets_no_calls(trip, members)):
            yield node, receivers


def _is_offered_no_tools(trip: RoundTrip, message: Node) -> bool:
    """The function that writes it sends the history itself, and leaves `tools` out every time."""
    names = ("tools", *OTHER_NAMES["tools"])
    own = (h for h in trip.histories if any(s.node.scope is message.scope for s in h.stores))
    sites = {gate.node for h in own for gate in h.gates if gate.node.scope is message.scope}
    offers = [
        parameter in link.arguments or bool(site.spreads) or _has_a_fallback(parameter)
        for site in sites
        if isinstance(site, n.Call)
        for link in trip.graph.callees(site)
        for parameter in link.function.parameters
        if parameter.name in names and is_empty(parameter.default)
    ]
    return bool(offers) and not any(offers)


def _has_a_fallback(parameter: n.Parameter) -> bool:
    """`tools or self.tools`, or `tools = self.tools` under a test."""
    function = parameter.function
    choices = (use.parent for use in function.named(n.Name, parameter.name))
    others = (x.kids[-1] for x in choices if isinstance(x, n.BoolOp) and x.operator == "or")
    return bool(function.named(n.Bind, parameter.name)) or not all(map(is_empty, others))


def _gets_no_calls(trip: RoundTrip, members: dict[str, Node]) -> bool:
    """`message["tool_calls"] = extra["tool_calls"]`, in an `add(**extra)` that is given none."""
    calls = members.get("tool_calls")
    root = root_of(calls) if calls else None
    given = trip.graph.scopes.reaching(root) if root else []
    if calls is None or not any(isinstance(x, n.Parameter) and x.sign == "**" for x in given):
        return False
    trace = backward(trip.graph, [State(calls)], NEAR)
    is_put = any(edge.op is Op.PUT and edge.key == "tool_calls" for _, edge, _ in trace.steps)
    is_seen = trace.is_complete and bool(trip.graph.callers(calls.scope))
    return is_seen and not is_put and not trip.replies.content.has(calls)


def _overlooked(
    trip: RoundTrip, message: Node, members: dict[str, Node], trace: Trace
) -> list[ApiCall]:
    """Other code keeps the field. The requests whose reply this message is made from without it."""
    words = trip.graph.program.named(Node, _THINKING_BLOCKS)
    if "tool_calls" not in members or any(word in message.scope for word in words):
        return []
    holders = trace.nodes()
    if any(w.key == _THINKING_BLOCKS and w.value for x in holders for w in writes_through(x)):
        return []
    content = trip.replies.content
    origins = trip.replies.calls_behind(content, content.by_cell.get(members["tool_calls"], ()))
    keepers = (h for h in trip.histories if any(trace.has(store.source) for store in h.stores))
    sent = {call for history in keepers for call in history.calls}
    return [call for call in origins if call in sent]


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
