"""Things that one request carries and the next one does not."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.facts.conversation import Change
from lint_thinking.flow.classes import decorated
from lint_thinking.flow.control import can_follow, conditions, enclosing, extent
from lint_thinking.flow.scopes import assigned
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import ITEMS, Write, stored
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.aliases import accesses_of, added_around, mentions_cache
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.payload import holds_thinking, roles_of
from lint_thinking.usage.history.positions import is_from_end
from lint_thinking.usage.wording import quoted


def transients(history: History) -> Iterator[Change]:
    kept = {
        v: None
        for send in history.sends
        if history.keeps_reply(send) and (history.carries_thinking(send) or not history.replays)
        for v in send.lists
    }
    copies = [v for v in history.bearing if v in kept and not history.feeds_a_stored_list(v)]
    copies = [value for value in copies if not _is_carried_on(history, value)]
    found = (*_appended(history, copies), *_injected(history, copies))
    for node in (*found, *_popped(history), *_scoped(history)):
        what = (
            f"{quoted(node)} is sent once and is gone from the next request, while the reply stays"
        )
        yield Change("transient", node.at, what)


def _is_carried_on(history: History, copy: Value) -> bool:
    """Whether the list that was sent is then joined with the reply, and so is the new history."""
    for holder in history.graph.holders(copy):
        whole = holder.parent.parent if holder.parent.kind == "star" else holder.parent
        if (
            whole.kind in ("binary", "list")
            and whole.order > copy.node.order
            and "assistant" in whole.text
        ):
            return True
    return False


def _appended(history: History, copies: list[Value]) -> Iterator[Node]:
    for value in copies:
        for node in added_around(history, value)[1]:
            if holds_thinking(history.scene, node) or mentions_cache(history, node):
                continue
            messages = [m for m in history.graph.values(node) if m.kind in ("dict", "opaque")]
            if any(_is_passing(history, message) for message in messages) and not _has_twin(
                history, node
            ):
                yield node if node.kind != "name" or node.parent.kind == "call" else node.parent


def _is_passing(history: History, message: Value) -> bool:
    graph = history.graph
    if message.kind == "opaque":
        return message.node.name in (("HumanMessage", "SystemMessage"))
    if not roles_of(history.scene, message) & {"user", "system"}:
        return False
    contents = graph.field(message, "content")
    converting = [extent(edge.loop) for edge in history.edges if edge.loop]
    if any(
        w.node in code for content in contents for w in graph.writes(content) for code in converting
    ):
        return False  # What is left over when a converter's loop ends.
    empty = [test.kids[0] for test in conditions(message.node)[-1:] if test.kind == "not"]
    if any(value in history.lists for node in empty for value in graph.values(node)):
        return False  # It stands in for a history that has nothing in it.
    if history.reply_stores:
        return True
    texts = [
        t
        for c in contents
        if c.kind == "list"
        for b in graph.field(c)
        for t in graph.field(b, "text")
    ]
    fillers = [v for v in (*contents, *texts) if v.node.kind == "const" and v.node.value]
    return bool(fillers)


def _has_twin(history: History, node: Node) -> bool:
    """Whether the history is given the same message, or one with the same content."""
    lineage = history.lineage
    added = [
        i.node for value in lineage.closure(history.stored) for i in lineage.own_insertions(value)
    ]
    own = _contents(history, node)
    if node.kind == "name" and any(
        part.text == node.text for other in added for part in other.kids
    ):
        return True
    return any(other.text == node.text or own & _contents(history, other) for other in added)


def _contents(history: History, message: Node) -> set[object]:
    """A helper that builds messages makes them all alike, so its arguments tell them apart."""
    graph = history.graph
    given = [assigned(b) for b in graph.scopes.reaching(message)] if message.kind == "name" else []
    made = given[0] if len(given) == 1 and given[0] else message
    if made.kind == "call" and len(made.kids) > 1:
        parts = made.kids[-1:]
    else:
        parts = [e.node for v in graph.values(made) for e in v.entries if e.key == "content"]
    return {made, *(part.text for part in parts), *(v for p in parts for v in graph.values(p))}


def _injected(history: History, copies: list[Value]) -> Iterator[Node]:
    """Text added to the newest message of a copy."""
    if not history.reply_stores:
        return
    graph, parts = history.graph, history.parts
    for value in copies:
        for write in graph.writes(value):
            newest = write.action == "set" and write.where is not None and write.where.text == "-1"
            newest = newest and not _is_reply(history, stored(write))
            if newest and not mentions_cache(
                history,
                write.node.scope if write.node.scope not in history.lifetime.events else write.node,
            ):
                yield write.node
    for part in (part for part in parts if part.original):
        for write in graph.writes(part):
            if write.key in ("content", "text", ITEMS) and not mentions_cache(
                history, write.node.scope
            ):
                accesses = accesses_of(history, write.base, parts)
                if any(
                    a.history in copies and a.node.kind == "index" and is_from_end(a.node.kids[1])
                    for a in accesses
                ):
                    yield write.node


def _is_reply(history: History, message: Node | None) -> bool:
    """A reply that replaces its own unfinished form."""
    values = history.graph.values(message) if message else []
    roles = {role for value in values for role in roles_of(history.scene, value)}
    return roles - {None} == {"assistant"}


def _popped(history: History) -> Iterator[Node]:
    """A message that is added, sent, and taken out again before the reply is stored."""
    for value in history.stored:
        writes = history.graph.writes(value)
        for removal in (
            w for w in writes if _takes_the_newest(w) and not enclosing(w.node, "handler")
        ):
            events = [
                e
                for e in history.lifetime.events.get(removal.node.scope, ())
                if can_follow(e, removal.node)
            ]
            stores = [node for _, node in history.reply_stores if node.scope is removal.node.scope]
            if not events or any(
                can_follow(events[-1], s) and can_follow(s, removal.node) for s in stores
            ):
                continue
            added = [w for w in writes if w.action == "append" and can_follow(w.node, events[-1])]
            if added and any(
                can_follow(removal.node, s) and _same_round(history, removal.node, s)
                for s in stores
            ):
                yield stored(added[-1]) or added[-1].node


def _scoped(history: History) -> Iterator[Node]:
    """A context manager that adds a message for as long as its `with` makes the request."""
    stores = [node for _, node in history.reply_stores]
    for value in history.stored:
        writes = history.graph.writes(value)
        for removal in filter(_takes_the_newest, writes):
            manager = removal.node.scope
            if not decorated(manager, "contextmanager", "asynccontextmanager"):
                continue
            uses = (enclosing(site, "with") for site in history.lifetime.sites_of(manager))
            blocks = [use for use in uses if use and history.lifetime.holds_event(use)]
            kept = any(can_follow(block, store) for block in blocks for store in stores)
            added = [w for w in writes if w.action == "append" and w.node.scope is manager]
            if kept and added and not enclosing(removal.node, "handler"):
                yield stored(added[0]) or added[0].node


def _same_round(history: History, first: Node, second: Node) -> bool:
    events = history.lifetime.events[first.scope]
    return not any(can_follow(first, event) and can_follow(event, second) for event in events)


def _takes_the_newest(write: Write) -> bool:
    return write.action in ("pop", "delete") and (write.where is None or write.where.text == "-1")
