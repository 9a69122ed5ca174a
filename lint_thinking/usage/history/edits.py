"""Sent messages that are changed, in place or in a copy that is sent instead."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from lint_thinking.facts.conversation import Change
from lint_thinking.flow.changes.cause import FALLBACK, Cause
from lint_thinking.flow.control import can_follow, conditions, extent, loops_around
from lint_thinking.flow.lifetime import Recurs
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import ITEMS, Write, stored
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.kinds import insertions
from lint_thinking.usage.blocks.trial import unit_of
from lint_thinking.usage.history.aliases import (
    Access,
    accesses_of,
    added_around,
    is_newest,
    is_positional,
    is_sent_before,
    mentions_cache,
)
from lint_thinking.usage.history.comparison import from_cause
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.lineage import Edge
from lint_thinking.usage.history.payload import roles_of
from lint_thinking.usage.history.positions import (
    SIZE,
    bound_of,
    complement,
    is_from_end,
    is_saved_length,
    is_unseen,
)
from lint_thinking.usage.requests.shapes import ROLE_OF_CLASS
from lint_thinking.usage.wording import note, quoted

_SENT_KEYS = ("content", "text", "input", "source", "role", "name", "data", "toolResult", ITEMS)
_REORDERING = ("sort", "reverse")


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


def _of_parts(history: History) -> Iterator[Change]:
    parts = history.parts
    writes = {w: value for value in parts for w in history.graph.writes(value)}
    for write, value in writes.items():
        if write.key not in _SENT_KEYS and value.kind != "instance":
            continue
        if _only_rebinds(history, write) or _is_harmless(history, write):
            continue
        accesses = accesses_of(history, write.base, parts)
        if not accesses and is_sent_before(history, value, write.node):
            yield _edited(write.node, Recurs.YES)
        accesses = [access for access in accesses if not is_newest(access, write.node)]
        recurs = history.lifetime.recurs(write.node) if accesses else Recurs.NO
        if not recurs:
            continue
        firsts = [a for a in accesses if a.node.kind == "index" and a.node.kids[1].text == "0"]
        if firsts or any("system" in test.text for test in conditions(write.node)[-1:]):
            yield from _rerendered(history, write, accesses[0].history)
        elif any(_hits_sent_ones(history, access, write, value) for access in accesses):
            yield _edited(write.node, recurs, *(access.node for access in accesses[:2]))


def _only_rebinds(history: History, write: Write) -> bool:
    """`+=` leaves a string as it is, and puts a new one in the variable or the field."""
    if write.node.kind != "augment" or write.action != "extend":
        return False
    added = history.graph.values(write.node.kids[1])
    return write.base.kind == "bind" or not any(v.node.kind in ("list", "comp") for v in added)


def _is_harmless(history: History, write: Write) -> bool:
    """Moving a cache mark, wrapping a string in a block, or taking out thinking."""
    graph, value, tests = history.graph, stored(write), conditions(write.node)
    if write.action == "setdefault" or mentions_cache(history, write.node):
        return True
    if write.action in ("remove", "pop", "delete"):
        return any("thinking" in test.text for test in tests)
    blocks = value.kids if value and value.kind == "list" else []
    if len(blocks) == 1 and blocks[0].kind == "dict" and any("isinstance" in t.text for t in tests):
        return any(pair.kids[-1].kind in ("name", "index") for pair in blocks[0].kids)
    lists = [made for made in graph.values(value) if made.kind == "list"] if value else []
    loops = [extent(each.loop) for made in lists for each in insertions(graph, made) if each.loop]
    strips = history.scene.sieves.strips_thinking
    return any(strips(code, any_of_it=True) for code in (write.node, *loops))


def _hits_sent_ones(history: History, access: Access, write: Write, value: Value) -> bool:
    """An edit that every message meets before it is first sent leaves the prefix as it was."""
    node, made = access.node, value.root.node
    if access.partial or is_positional(history, node):
        return True
    if any(edge.loop and write.node in extent(edge.loop) for edge in history.edges):
        return False
    converted = made.scope is access.history.node.scope and history.lifetime.recurs(made)
    if access.history not in history.stored and (value.original or converted):
        return False
    if not history.reply_stores or (history.is_adapter and not history.thinking_stores):
        return False
    return node.kind == "index" or not _runs_before_each_request(history, write.node, node, 3)


def _runs_before_each_request(history: History, node: Node, access: Node, depth: int) -> bool:
    loop = extent(access) if node in extent(access) else node
    if any(
        SIZE.search(test.text) or history.cause_of(test)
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
    if _rebuilds_history(history, write.node.scope):
        return
    given, tests = stored(write), conditions(write.node)
    system = any("system" in node.text.lower() for node in (write.node, *tests))
    if given and (cause := history.cause_of(given)):
        if history.lifetime.follows_failure(write.node):
            cause = replace(cause, doubt=FALLBACK)
        yield replace(_leading_change(system, cause), at=write.node.at)
    elif (
        value in history.stored
        and history.reply_stores
        and not system
        and (write.action != "set" or tests)
    ):
        yield _edited(write.node, Recurs.YES)


def _leading_change(system: bool, cause: Cause) -> Change:
    if system:
        return from_cause("system", "the system message", cause)
    return from_cause("first message", "the first message", cause)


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
            or (where and (is_saved_length(history, where) or is_unseen(history, where)))
            or _is_harmless(history, write)
        ):
            continue
        if index == 0 and (replaces or value not in history.stored):
            yield from _rerendered(history, write, value)
        elif (value in history.stored and not (index == 0 and _opens(write))) or (
            replaces and any(_skips_the_newest(history, loop) for loop in loops_around(write.node))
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
        unit = unit_of(loop) if loop else None
        if not (loop and unit and (_takes_the_head(history, edge) or is_positional(history, loop))):
            continue
        added = (each.node for each in insertions(history.graph, edge.derived))
        rebuilt = [
            node
            for node in added
            if node in unit.code and not _is_item(history, node, unit.subject)
        ]
        if not rebuilt or history.scene.sieves.strips_thinking(unit.code):
            continue
        recurs = history.lifetime.recurs(unit.code)
        if recurs and not mentions_cache(history, unit.code):
            yield _edited(rebuilt[0], recurs)


def _is_item(history: History, node: Node, subject: str) -> bool:
    return node.text == subject and len(history.graph.scopes.reaching(node)) <= 1


def _takes_the_head(history: History, edge: Edge) -> bool:
    head = edge.source.node
    tails = (v.node for v in history.lists if v.node.kind == "slice")
    converted = {e.source.node for e in history.edges if e.loop and e.derived is edge.derived}
    return (
        head.kind == "slice"
        and edge.source not in history.stored
        and any(
            complement(history, tail) is head
            and tail not in converted
            and tail.kids[1].text != "-1"
            for tail in tails
        )
    )


def _leading_messages(history: History) -> Iterator[Change]:
    """Messages that are put in front of the history anew for each request."""
    copies = [value for value in history.bearing if value not in history.stored]
    for value in copies if history.reply_stores else ():
        for node in added_around(history, value)[0]:
            if history.lifetime.recurs(node) and (cause := history.cause_of(node)):
                messages = history.graph.values(node)
                roles = {role for message in messages for role in roles_of(history.scene, message)}
                roles |= {ROLE_OF_CLASS.get(message.node.name) for message in messages}
                yield _leading_change("system" in roles, cause)
