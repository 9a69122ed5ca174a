"""Sent messages that are changed, in place or in a copy that is sent instead."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.facts.conversation import Change
from lint_thinking.flow.control import can_follow, conditions, extent, loops_around
from lint_thinking.flow.lifetime import Recurs
from lint_thinking.flow.scopes import binder
from lint_thinking.flow.values import Cell, Value
from lint_thinking.flow.writes import ITEMS, Write, stored
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.kinds import insertions
from lint_thinking.usage.history.drift import from_cause
from lint_thinking.usage.history.history import CACHE_WORDS, History
from lint_thinking.usage.history.lineage import Edge
from lint_thinking.usage.history.payload import roles_of
from lint_thinking.usage.history.removals import (
    SIZE,
    bound_of,
    complement,
    is_changing,
    is_from_end,
    is_saved_length,
    moves,
)
from lint_thinking.usage.requests.shapes import ROLE_OF_CLASS
from lint_thinking.usage.wording import note, quoted

_SENT_KEYS = ("content", "text", "input", "source", "role", "name", "data", "toolResult", ITEMS)
_NESTING = 5
_MOST_PARTS = 400
_MOST_CELLS = 300
_REORDERING = ("sort", "reverse")


class Access(NamedTuple):
    """How code gets at a message in a history."""

    history: Value
    #: The `index` node, or the loop or clause.
    node: Node
    #: It goes through only some of the messages.
    partial: bool


def edits(history: History) -> Iterator[Change]:
    yield from _of_parts(history)
    yield from _of_lists(history)
    yield from _in_copies(history)
    yield from _leading_messages(history)


def _edited(node: Node, recurs: Recurs, *places: Node) -> Change:
    what = f"{quoted(node)} changes a message that was already sent"
    related = tuple(note(place, "the message is taken from the history here") for place in places)
    return Change(
        "edited", node.at, what, related, None if recurs is Recurs.YES else "nothing calls it"
    )


def parts_of(history: History) -> dict[Value, None]:
    """The history's messages, and all that they hold."""
    graph = history.graph
    found = {m: None for value in history.bearing for m in graph.field(value, ITEMS)}
    level = list(found)
    for _ in range(_NESTING):
        members = (
            member
            for value in level
            if value.kind != "scalar"
            for key in ([ITEMS] if value.kind == "list" else _keys_sent(value))
            for member in graph.field(value, key)
        )
        level = [m for m in dict.fromkeys(members) if m not in found and m.kind != "scalar"]
        level = [m for m in level if m not in history.lists][: max(0, _MOST_PARTS - len(found))]
        found |= dict.fromkeys(level)
    return {value: None for value in found if value.kind != "scalar"}


def _keys_sent(value: Value) -> list[str]:
    if value.kind in ("opaque", "copy") and (value.original or value).path[-1:] == ("content",):
        return [ITEMS]
    if value.kind == "instance":
        return list(value.fields)
    return ["content", "input", "source", "toolResult"]


def _of_parts(history: History) -> Iterator[Change]:
    parts = parts_of(history)
    writes = {w: value for value in parts for w in history.graph.writes(value)}
    for write, value in writes.items():
        if (
            (write.key not in _SENT_KEYS and value.kind != "instance")
            or write.node.kind == "augment"
            and write.base.kind == "bind"
        ):
            continue
        if _is_harmless(history, write):
            continue
        accesses = [
            a for a in accesses_of(history, write.base, parts) if not _is_newest(a, write.node)
        ]
        recurs = history.lifetime.recurs(write.node) if accesses else Recurs.NO
        if not recurs:
            continue
        firsts = [a for a in accesses if a.node.kind == "index" and a.node.kids[1].text == "0"]
        if firsts or any("system" in test.text for test in conditions(write.node)[-1:]):
            yield from _rerendered(history, write, accesses[0].history)
        elif any(_hits_sent_ones(history, access, write, value) for access in accesses):
            yield _edited(write.node, recurs, *(access.node for access in accesses[:2]))


def _is_harmless(history: History, write: Write) -> bool:
    """Moving a cache mark, wrapping a string in a block, or taking out thinking."""
    value = stored(write)
    if write.action == "setdefault" or mentions_cache(history, write.node):
        return True
    if (
        value
        and value.kind == "list"
        and any("isinstance" in t.text for t in conditions(write.node))
    ):
        if len(value.kids) == 1 and value.kids[0].kind == "dict":
            return any(pair.kids[-1].kind in ("name", "index") for pair in value.kids[0].kids)
    lists = [v for v in history.graph.values(value) if v.kind == "list"] if value else []
    makers = [
        write.node,
        *(extent(loop) for v in lists for _, _, loop in insertions(history.graph, v) if loop),
    ]
    if write.action in ("remove", "pop", "delete"):
        return any("thinking" in test.text for test in conditions(write.node))
    return any(history.scene.sieves.strips_thinking(maker, any_of_it=True) for maker in makers)


def mentions_cache(history: History, node: Node) -> bool:
    graph = history.graph
    made = [v for part in node.walk() if part.kind in ("name", "call") for v in graph.values(part)]
    local = [v for v in made if v.kind in ("dict", "list", "copy") and v not in history.lists]
    fresh = [
        v
        for v in local
        if v.node.scope is node.scope
        or any(
            k.function is v.node.scope
            for p in node.walk()
            if p.kind == "call"
            for k in graph.callees(p)
        )
    ]
    texts = [
        node.text,
        *(v.node.scope.text if v.node.scope is not node.scope else v.node.text for v in fresh),
    ]
    texts += [write.node.text for value in fresh for write in graph.writes(value)]
    return any(word in text for word in CACHE_WORDS for text in texts)


def accesses_of(history: History, base: Node, parts: dict[Value, None]) -> list[Access]:
    """Follows an alias back to where its message was read from the history."""
    graph, found = history.graph, []
    graph.values(base)
    queue: list[tuple[Cell, Node | None, bool]] = [(graph.cell(base), None, False)]
    seen = {queue[0][0]}
    for cell, access, partial in queue:
        following = [
            each
            for each in cell.inputs
            if any(v in parts or v.kind == "tuple" for v in each.values)
        ]
        if cell.base is not None:
            owners = list(cell.base.values)
            lists = [v for v in owners if v in history.bearing]
            if any(value in parts for value in owners) and not lists:
                following, access = [cell.base], None
            elif cell.key == ITEMS or cell.key.isdigit():
                access = access or (
                    binder(cell.node) if cell.node and cell.node.kind == "bind" else cell.node
                )
                partial |= bool(owners) and all(value.node.kind == "slice" for value in owners)
                if lists:
                    node = access or (cell.base.node.parent if cell.base.node else base)
                    found += [Access(value, node, partial) for value in lists]
                    continue
        for each in following:
            if each not in seen and len(seen) < _MOST_CELLS:
                seen.add(each)
                queue.append((each, access, partial))
    return found


def _is_newest(access: Access, edit: Node) -> bool:
    node = access.node
    if node.kind == "index":
        return node.kids[1].text.replace(" ", "") in ("-1", f"len({node.kids[0].text})-1")
    if node.kind in ("for", "clause"):
        source = node.kids[1]
        if source.kind == "slice" and source.kids[1].text == "-1":
            return True
        stops = [
            n for n in extent(node).walk() if n.kind in ("break", "return") and not _counts(n, node)
        ]
        first_only = node.kind == "clause" and node.parent.parent.name == "next"
        return source.name == "reversed" and (
            first_only
            or any(can_follow(edit, stop) or edit.scope is not node.scope for stop in stops)
        )
    return False


def _counts(stop: Node, loop: Node) -> bool:
    return any("<" in test.text or ">" in test.text for test in conditions(stop, loop))


def _hits_sent_ones(history: History, access: Access, write: Write, value: Value) -> bool:
    """An edit that every message meets before it is first sent leaves the prefix as it was."""
    node = access.node
    by_position = access.partial or (node.kind != "index" and is_positional(history, node))
    if by_position:
        return True
    if any(edge.loop and write.node in extent(edge.loop) for edge in history.edges):
        return False
    made = value.root.node
    if access.history not in history.stored and (value.original or history.lifetime.recurs(made)):
        if value.original or made.scope is access.history.node.scope:
            return False
    if not history.thinking_stores and (history.is_adapter or not history.reply_stores):
        return False
    return node.kind == "index" or not _runs_before_each_request(history, write.node, node, 3)


def is_positional(history: History, loop: Node) -> bool:
    """Whether a loop treats messages by how far they are from the end."""
    if (
        loop.kind not in ("for", "clause")
        or loop.kids[0].kind != "tuple"
        or loop.kids[1].name != "enumerate"
    ):
        return False
    index = loop.kids[0].kids[0].text
    for test in (
        n for n in extent(loop).walk() if n.kind == "compare" and n.value not in ("==", "!=")
    ):
        sides = [side.text for side in test.kids]
        other = test.kids[sides[0] == index]
        backwards = "reversed" in loop.kids[1].text and test.value not in ("in", "not in")
        if index in sides and (
            backwards or (not other.text.endswith(") - 1") and moves(history, other))
        ):
            return True
    return False


def _runs_before_each_request(history: History, node: Node, access: Node, depth: int) -> bool:
    loop = extent(access) if node in extent(access) else node
    if any(
        SIZE.search(test.text) or is_changing(history, test)
        for test in conditions(loop)
        if test.parent.kind != "while"
    ):
        return False
    events = history.lifetime.events.get(node.scope)
    if not events:
        sites = history.lifetime.sites_of(node.scope) if depth else []
        return bool(sites) and all(
            _runs_before_each_request(history, s, s, depth - 1) for s in sites
        )
    added = [i.node for v in history.stored for i in history.lineage.own_insertions(v)]
    added = [each for each in added if each.scope is node.scope and each not in node]
    later = [event for event in events if can_follow(node, event)]
    if later:
        return not any(can_follow(node, each) and can_follow(each, later[0]) for each in added)
    loops = loops_around(node)
    ahead = [e for e in events if loops and e in extent(loops[-1])]
    between = (
        e
        for e in added
        if can_follow(node, e) or (e in extent(loops[-1]) and can_follow(e, ahead[0]))
    )
    return bool(ahead) and not any(between)


def _rerendered(history: History, write: Write, value: Value) -> Iterator[Change]:
    given = stored(write)
    cause = history.changes().find(given) if given else None
    system = (
        any("system" in test.text for test in conditions(write.node))
        or "system" in write.node.text.lower()
    )
    if _rebuilds_history(history, write.node.scope):
        return
    if cause and not cause.doubt:
        change = from_cause(
            "system" if system else "first message",
            "the system message" if system else "the first message",
            cause,
        )
        yield Change(change.kind, write.node.at, change.what, change.related)
    elif value in history.stored and history.reply_stores and not system:
        if write.action != "set" or conditions(write.node):
            yield _edited(write.node, Recurs.YES)


def _rebuilds_history(history: History, scope: Node) -> bool:
    """A summary that is put in front of the kept turns is part of the truncation."""
    kept = history.lineage.closure(history.stored)
    return scope not in history.lifetime.events and any(
        v.node.kind == "slice" and v.node.scope is scope for v in kept
    )


def _of_lists(history: History) -> Iterator[Change]:
    for value, write in history.writes():
        where = write.where
        replaces = write.action == "set" and write.key == ITEMS and where is not None
        if not (replaces or write.action in ("insert", *_REORDERING)) or not history.reply_stores:
            continue
        recurs = history.lifetime.recurs(write.node)
        index = bound_of(where, history) if where else None
        if (
            not recurs
            or index == -1
            or (where and is_saved_length(history, where))
            or _is_harmless(history, write)
        ):
            continue
        if index == 0 and (replaces or value not in history.stored):
            yield from _rerendered(history, write, value)
        elif value in history.stored and not (index == 0 and _opens(write)):
            yield _edited(write.node, recurs)
        elif replaces and any(
            _skips_the_newest(history, loop) for loop in loops_around(write.node)
        ):
            yield _edited(write.node, recurs)


def _opens(write: Write) -> bool:
    """Whether an insertion at the front is part of starting the conversation."""
    return "system" in write.node.text.lower() or any(
        write.base.text in t.text for t in conditions(write.node)
    )


def _skips_the_newest(history: History, loop: Node) -> bool:
    if loop.kind == "while":
        return False
    parts = loop.kids[1].walk()
    return is_positional(history, loop) or any(
        (n.kind == "slice" and is_from_end(n.kids[2]))
        or (
            n.kind == "binary"
            and n.value == "-"
            and n.parent.name == "range"
            and len(n.parent.kids) < 4
        )
        for n in parts
    )


def _in_copies(history: History) -> Iterator[Change]:
    for edge in history.edges_from_history():
        loop = edge.loop
        if loop is None or not (_takes_the_head(history, edge) or is_positional(history, loop)):
            continue
        code, graph = extent(loop), history.graph
        originals = set(graph.field(edge.source, ITEMS))
        added = [each.node for each in insertions(graph, edge.derived) if each.node in code]
        rebuilt = [node for node in added if not originals.issuperset(graph.values(node))]
        rebuilt.sort(key=lambda node: node.kind == "name")
        if (
            not rebuilt
            or history.scene.sieves.strips_thinking(code)
            or mentions_cache(history, code)
        ):
            continue
        if recurs := history.lifetime.recurs(code):
            yield _edited(rebuilt[0], recurs)


def _takes_the_head(history: History, edge: Edge) -> bool:
    head = edge.source.node
    tails = (v.node for v in history.lists if v.node.kind == "slice")
    converted = {e.source.node for e in history.edges if e.loop and e.derived is edge.derived}
    return head.kind == "slice" and any(
        complement(history, tail) is head and tail not in converted and tail.kids[1].text != "-1"
        for tail in tails
    )


def _leading_messages(history: History) -> Iterator[Change]:
    """Messages that are put in front of the history anew for each request."""
    graph = history.graph
    for value in history.bearing:
        if value in history.stored or not history.reply_stores:
            continue
        for node in added_around(history, value)[0]:
            cause = history.changes().find(node) if history.lifetime.recurs(node) else None
            if cause is None:
                continue
            messages = graph.values(node)
            roles = {
                r
                for m in messages
                for r in (*roles_of(history.scene, m), ROLE_OF_CLASS.get(m.node.name))
            }
            if "system" in roles:
                yield from_cause("system", "the system message", cause)
            else:
                yield from_cause("first message", "the first message", cause)


def added_around(history: History, value: Value) -> tuple[list[Node], list[Node]]:
    """The new messages that a copy of the history puts before it, and after it."""
    lineage = history.lineage
    edges = lineage.edges(value)
    old = [edge.node for edge in edges if edge.source in history.bearing]
    new = [(each.node, each.node) for each in lineage.own_insertions(value)]
    for edge in edges:
        if edge.source not in history.bearing and edge.node not in old:
            new += [(edge.node, each.node) for each in lineage.own_insertions(edge.source)]
    new = [
        (at, node) for at, node in new if at.parent.name != "insert" and at.parent.kind != "assign"
    ]
    before = [
        node for at, node in new if all(at.scope is o.scope and at.order < o.order for o in old)
    ]
    return before, [node for _, node in new if node not in before]
