"""Thinking that is left out, while earlier blocks stay or it is sent again later."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.facts.conversation import Change
from lint_thinking.flow.control import enclosing, extent, loops_around
from lint_thinking.flow.values import Value
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.lineage import Edge
from lint_thinking.usage.history.positions import bound_of, is_from_end
from lint_thinking.usage.wording import quoted

_MIDDLE = "takes thinking out of middle turns while earlier ones keep theirs"
_FOR_NOW = "leaves thinking out of some requests, and later ones send it again"
_OPEN_CALL = "takes the thinking out of a turn whose tool call is still open"


def gaps(history: History) -> Iterator[Change]:
    stripping = [edge for edge in history.edges_from_history() if _strips(history, edge)]
    also_whole = _is_also_sent_whole(history, {edge.derived for edge in stripping})
    for edge in stripping:
        if edge.loop and _is_middle(history, edge.node):
            yield _gap(extent(edge.loop), _MIDDLE)
        elif also_whole and _is_passing_copy(history, edge) and not _converts(edge):
            made = edge.derived.node
            holders = history.graph.holders(edge.derived)
            place = next(
                (n for n in holders if n.kind == "call" and n.scope is not made.scope), made
            )
            if not _follows_a_400(place):
                yield _gap(place, _FOR_NOW)
    messages = [message for value in history.stored for message in history.graph.field(value)]
    writes = (w for m in messages for w in history.graph.writes(m) if w.key == "content")
    for loop in dict.fromkeys(loop for write in writes for loop in loops_around(write.node)[:1]):
        yield from _in_place(history, loop)


def _in_place(history: History, loop: Node) -> Iterator[Change]:
    if loop.kind != "for" or any(edge.loop is loop for edge in history.edges):
        return
    source = loop.kids[1]
    if history.scene.sieves.strips_thinking(loop):
        whole = not history.stored.keys().isdisjoint(history.graph.values(source))
        if _is_middle(history, source):
            yield _gap(source, _MIDDLE)
        elif whole and source.kind != "slice" and _runs_in_a_tool_round(history, loop):
            yield _gap(source, _OPEN_CALL)


def _runs_in_a_tool_round(history: History, node: Node) -> bool:
    """Whether code runs every time round a loop that answers tool calls."""
    sites = (
        [node] if node.scope in history.lifetime.events else history.lifetime.sites_of(node.scope)
    )
    if any("<" in n.value or ">" in n.value for n in node.walk() if n.kind == "compare"):
        return False
    for site in sites:
        loops = loops_around(site)
        in_round = (
            loops and history.lifetime.repeats_events(loops[0]) and "tool_use" in loops[0].text
        )
        if in_round and not enclosing(site, "handler") and site.statement.parent.parent is loops[0]:
            return not any(
                other.kind == "while" and other is not loops[0] for other in loops[0].walk()
            )
    return False


def _is_also_sent_whole(history: History, stripped: set[Value]) -> bool:
    for send in filter(history.keeps_reply, history.sends):
        barred = stripped | (history.lists.keys() - send.lists.keys())
        if not history.stored.keys().isdisjoint(history.lineage.closure(send.sent, barred)):
            return True
    return False


def _is_passing_copy(history: History, edge: Edge) -> bool:
    sent = any(edge.derived in send.lists for send in history.sends if history.keeps_reply(send))
    return (
        sent and edge.source.node.kind != "slice" and not history.feeds_a_stored_list(edge.derived)
    )


def _converts(edge: Edge) -> bool:
    """A history that has to be put into the API's form is never sent without this step."""
    pairs = (n for n in extent(edge.loop).walk() if n.kind == "pair") if edge.loop else ()
    return any(pair.kids[0].value == "tool_use_id" for pair in pairs)


def _follows_a_400(node: Node) -> bool:
    handler = enclosing(node, "handler")
    return bool(handler and re.search(r"BadRequest|\b400\b", handler.text))


def _strips(history: History, edge: Edge) -> bool:
    sieves, made = history.scene.sieves, edge.derived.node
    if edge.derived.original and made.scope not in history.lifetime.events:
        return sieves.strips_thinking(made.scope)
    return edge.loop is not None and sieves.strips_thinking(extent(edge.loop))


def _is_middle(history: History, node: Node) -> bool:
    if node.kind != "slice" or not node.kids[2]:
        return False
    start = bound_of(node.kids[1], history)
    # A history opens with a user turn, so its first reply is second; a list of replies does not.
    first_reply = 0 if history.lists.keys().isdisjoint(history.graph.values(node.kids[0])) else 1
    return is_from_end(node.kids[1]) or (start is not None and start > first_reply)


def _gap(node: Node, what: str) -> Change:
    return Change("thinking gap", node.at, f"{quoted(node)} {what}")
