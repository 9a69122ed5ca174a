"""Which requests of a conversation are compared, and why a field differs between them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from lint_thinking.facts.conversation import Change, Kind
from lint_thinking.flow.changes.cause import Cause
from lint_thinking.flow.changes.walk import find_cause
from lint_thinking.flow.control import can_follow
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.lifetime import Recurs
from lint_thinking.flow.values import Value
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.lineage import Send
from lint_thinking.usage.routes.call import values_under
from lint_thinking.usage.wording import note, quoted


def resending(history: History) -> list[Send]:
    """The requests that carry the history's thinking, or whose reply joins it."""
    return [send for send in history.sends if _resends_thinking(history, send)]


def _resends_thinking(history: History, send: Send) -> bool:
    if any(c.known for r in send.requests for c in r.choices("thread.previous_message_id")):
        return False
    if send.call.method == "count_tokens" or not any(v in history.bearing for v in send.lists):
        return not history.bearing
    return history.keeps_reply(send) or history.carries_thinking(send)


def cause_in(
    history: History, sends: list[Send], field: str, *path: str, across_runs: bool = False
) -> Cause | None:
    asked, doubted = replace(history.question, across_runs=across_runs), None
    if field in ("system", "tools"):
        asked = replace(asked, counts_fallbacks=False)
    if field == "model":
        asked = replace(asked, ignored=frozenset(history.lists))
    # An adapter answers only for what it changes itself.
    forwards = not history.reply_stores and (history.foreign or history.is_adapter)
    for send in sends:
        for node, rest in _holding(history, send, field):
            recurs = across_runs or history.lifetime.recurs(node)
            cause = find_cause(asked, node, (*rest, *path), send.links) if recurs else None
            if cause and cause.doubt:
                doubted = doubted or cause
            elif cause and (cause.is_own or not forwards):
                return cause
    return doubted


def _holding(history: History, send: Send, field: str) -> Iterator[tuple[Node, tuple[str, ...]]]:
    """`extra_body` could hold any field, so it counts only where the field is seen in it."""
    graph = history.graph
    for slot in send.call.slots(field):
        for node, rest in slot.expressions():
            if "extra_body" not in slot.path or any(
                _has_key(graph, value, field) for value in values_under(graph, node, rest[:-1])
            ):
                yield node, rest


def _has_key(graph: Graph, value: Value, key: str) -> bool:
    made = value.kind != "opaque" and any(m.path[-1:] != (key,) for m in graph.field(value, key))
    return made or any(write.key == key for write in graph.writes(value))


def from_cause(kind: Kind, subject: str, cause: Cause) -> Change:
    place, node = cause.place, cause.node
    where = "" if str(node.at) == str(place.at) else f" at {node.at}"
    if cause.origin == "state":
        what = f"{subject} differs between requests, as `{cause.what}` is changed{where}"
    else:
        source = f" ({quoted(node)}{where})" if node.kind == "call" else where
        what = f"{subject} is rebuilt for each request from {cause.what}{source}"
    steps = {step.scope: step for step in reversed(cause.trail) if step.scope is not place.scope}
    passing = (note(step, "it passes through here") for step in steps.values())
    return Change(
        kind, place.at, what, (note(node, "the value changes here"), *passing), cause.doubt
    )


def successive(history: History, sends: list[Send]) -> Iterator[tuple[Send, Send]]:
    """Pairs of which the second can resend the reply to the first."""
    for first, second in permutations(sends, 2):
        before, after = own_site(first, second), own_site(second, first)
        if not (history.keeps_reply(first) and history.reply_stores) or before is after:
            continue
        if (before.scope is after.scope and can_follow(before, after)) or (
            _may_alternate(history, before, after) and history.lifetime.recurs(after) is Recurs.YES
        ):
            yield first, second


def _may_alternate(history: History, first: Node, second: Node) -> bool:
    """Twins on two branches of one function, such as a streaming one, serve different runs."""
    return first.scope is not second.scope or can_follow(second, first)


def comes_first(first: Send, second: Send) -> bool:
    before, after = own_site(first, second), own_site(second, first)
    return (before.tree.path, before.order) < (after.tree.path, after.order)


def own_site(send: Send, other: Send) -> Node:
    """The outermost call that is not shared with the other request."""
    return next((site for site in reversed(send.sites) if site not in other.sites), send.sites[-1])
