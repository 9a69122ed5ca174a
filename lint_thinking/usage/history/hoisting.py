"""System messages that are moved out of the history, into top-level `system`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.facts.conversation import Change
from lint_thinking.flow.control import can_follow, conditions, extent, loops_around
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.lifetime import Recurs
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.kinds import insertions, items_source
from lint_thinking.usage.blocks.samples import MESSAGES
from lint_thinking.usage.blocks.trial import Trial, Unit, unit_of
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.lineage import Edge
from lint_thinking.usage.history.payload import roles_of

_CAPABILITY = re.compile("support|accept|allow|takes", re.IGNORECASE)
WHAT = 'every `role: "system"` message moves to top-level `system`, wherever it stands'


def hoists(history: History) -> Iterator[Change]:
    graph = history.graph
    if not any(send.call.values(graph, "system") for send in history.sends):
        return
    sources = [edge.source for edge in history.edges if drops_system_messages(graph, edge)]
    lists = history.lineage.closure(sources)
    loops = [edge.loop for edge in history.edges if edge.loop and edge.source in lists]
    for value in lists:
        around = (
            outer for node in graph.holders(value) for outer in (node.parent, node.parent.parent)
        )
        loops += [
            o
            for o in around
            if o.kind in ("for", "clause") and value in graph.values(items_source(o) or o)
        ]
    for loop in dict.fromkeys(loops):
        unit = unit_of(loop)
        place = gathers_system_text(graph, unit) if unit else None
        if place and _feeds_system(history, place) and not _is_for_some_models(history, place):
            later = _later_system_messages(history)
            unseen = history.foreign or history.is_adapter
            if later or unseen or history.loaded or not history.replays:
                yield Change(
                    "hoisted",
                    place.at,
                    WHAT,
                    doubt=None if later or unseen else "no system message is seen to join later",
                )
            return


def drops_system_messages(graph: Graph, edge: Edge) -> bool:
    unit = unit_of(edge.loop) if edge.loop else None
    if unit is None:
        return False
    added = [each.node for each in insertions(graph, edge.derived) if each.node in unit.code]
    system, user = (Trial(graph, unit, MESSAGES[role]) for role in ("system", "user"))
    return any(map(user.may_reach, added)) and not any(map(system.may_reach, added))


def gathers_system_text(graph: Graph, unit: Unit) -> Node | None:
    """Where a loop takes something from each system message, and from no other."""
    system, user = (Trial(graph, unit, MESSAGES[role]) for role in ("system", "user"))
    if unit.code.parent.name == "next":
        return None
    stops = [n for n in unit.code.walk() if n.kind in ("break", "return") and n.scope is unit.scope]
    if any(
        len(loops_around(stop)) <= len(loops_around(unit.code)) + 1
        and (system.may_reach(stop) or user.may_reach(stop))
        for stop in stops
    ):
        return None
    for use in system.uses():
        if use.member not in ("role", "type") and not user.may_reach(use.top):
            if not _only_the_first(use.top, unit):
                return use.top.statement if unit.code.kind != "comp" else unit.code
    return None


def _only_the_first(use: Node, unit: Unit) -> bool:
    statement = use.statement
    if (
        statement.kind != "assign"
        or statement.parent.parent.kind == "arm"
        and len(statement.parent.parent.parent.kids) > 1
        and "None" in statement.parent.parent.kids[0].text
    ):
        return False
    name = statement.kids[0].text
    return any(part.text == name for test in conditions(use, unit.code) for part in test.walk())


def _is_for_some_models(history: History, place: Node) -> bool:
    """A branch on the model is taken to be for those that accept no system message."""
    graph = history.graph
    models = {value for send in history.sends for value in send.call.values(graph, "model")}
    sites = (
        [link.site for link in graph.callers(place.scope)] if place.scope.kind == "function" else []
    )

    def is_guarded(node: Node) -> bool:
        loops = loops_around(node)
        tests = [*conditions(node), *(conditions(extent(loops[-1])) if loops else ())]
        parts = [p for test in tests for p in test.walk() if p.kind in ("name", "attr")]
        return any(
            _CAPABILITY.search(p.name) or not models.isdisjoint(graph.values(p)) for p in parts
        )

    return is_guarded(place) or (bool(sites) and all(map(is_guarded, sites)))


def _feeds_system(history: History, place: Node) -> bool:
    graph = history.graph
    given = [value for send in history.sends for value in send.call.values(graph, "system")]
    scopes = {value.node.scope for value in given} | {
        c.node.scope for v in given for c in v.holders if c.node
    }
    scopes |= {
        link.function
        for value in given
        for part in value.node.walk()
        for link in graph.calls.from_site.get(part, ())
    }
    return place.scope in scopes or any(
        e.loop and extent(e.loop).scope is place.scope for e in history.edges
    )


def _later_system_messages(history: History) -> bool:
    for value in history.lists:
        for insertion in history.lineage.own_insertions(value):
            node = insertion.node
            messages = history.graph.values(node)
            if any(
                "system" in roles_of(history.scene, m) or m.node.name == "SystemMessage"
                for m in messages
            ):
                earlier = [
                    i.node
                    for i in history.lineage.own_insertions(value)
                    if can_follow(i.node, node)
                ]
                appended = node.parent.name in ("append", "extend") or node.parent.kind == "augment"
                if (
                    value in history.stored
                    and appended
                    and history.lifetime.recurs(node) > Recurs.NO
                ):
                    return True
                if earlier and any(
                    "user" in roles_of(history.scene, m)
                    for n in earlier
                    for m in history.graph.values(n)
                ):
                    return True
    return False
