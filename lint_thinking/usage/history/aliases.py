"""How code gets hold of a history's messages, and what it puts around them."""

from __future__ import annotations

from typing import NamedTuple

from lint_thinking.flow.control import can_follow, conditions, enclosing, extent, loops_around
from lint_thinking.flow.lifetime import Recurs
from lint_thinking.flow.scopes import binder
from lint_thinking.flow.values import Cell, Value
from lint_thinking.flow.writes import ITEMS
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.history import CACHE_WORDS, History
from lint_thinking.usage.history.positions import (
    moves,
)

_MOST_CELLS = 300


class Access(NamedTuple):
    """How code gets at a message in a history."""

    history: Value
    #: The `index` node, or the loop or clause.
    node: Node
    #: It goes through only some of the messages.
    partial: bool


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
    messages = {m for value in history.stored for m in graph.field(value) if m.kind == "dict"}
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
                partial |= bool(owners) and all(
                    value.node.kind in ("slice", "bind") for value in owners
                )
                indexes = [value for value in owners if value.kind == "dict"]
                if indexes and cell.node and not messages.isdisjoint(cell.values):
                    found += [Access(value, cell.node, True) for value in list(history.stored)[:1]]
                if lists:
                    node = access or (cell.base.node.parent if cell.base.node else base)
                    found += [Access(value, node, partial) for value in lists]
                    continue
        for each in following:
            if each not in seen and len(seen) < _MOST_CELLS:
                seen.add(each)
                queue.append((each, access, partial))
    return found


def is_sent_before(history: History, part: Value, edit: Node) -> bool:
    """For a message that code keeps hold of: whether a request comes between making and `edit`."""
    made, lifetime = part.node, history.lifetime
    scope = made.scope
    if part.kind not in ("dict", "list") or not history.reply_stores:
        return False
    sites = [edit] if edit.scope is scope else lifetime.sites_of(edit.scope)
    added = (each.node for v in history.stored for each in history.lineage.own_insertions(v))
    joins = [node for node in added if node.scope is scope and node.order >= made.order]
    for site in (site for site in sites if site.scope is scope and not enclosing(site, "handler")):
        events = [event for event in lifetime.events.get(scope, ()) if can_follow(event, site)]
        if any(can_follow(join, event) for join in joins for event in events):
            return lifetime.recurs(site) is Recurs.YES
        # What is edited before it is made is left from the round before.
        shared = [loop for loop in loops_around(site) if made in extent(loop)]
        each_round = (
            all(map(lifetime.repeats_events, shared)) and not conditions(made)[len(shared) :]
        )
        if each_round and can_follow(site, made) and any(not conditions(j, scope) for j in joins):
            return lifetime.recurs(site) is Recurs.YES
    return False


def is_newest(access: Access, edit: Node) -> bool:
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
