"""System messages that are moved out of the history, into top-level `system`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.facts.conversation import Change
from lint_thinking.flow.calls import own_nodes
from lint_thinking.flow.control import (
    can_follow,
    conditions,
    extent,
    guards,
    loops_around,
    tests_of,
)
from lint_thinking.flow.evaluation import truth
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.lifetime import Recurs
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.kinds import insertions, items_source, sites_in
from lint_thinking.usage.blocks.samples import MESSAGES
from lint_thinking.usage.blocks.trial import Trial, Unit, unit_of
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.lineage import Edge
from lint_thinking.usage.history.payload import roles_of

_CAPABILITY = re.compile("support|accept|allow|takes", re.IGNORECASE)
_SAYS_SYSTEM = re.compile(r"""["']system["']|\.SYSTEM\b|System\w*\(|system\w*\(""")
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
    units = filter(None, map(unit_of, dict.fromkeys(loops)))
    places = [place for unit in units if (place := gathers_system_text(graph, unit))]
    calls = (node.parent for value in lists for node in graph.holders(value))
    places += [call for call in calls if _lets_through(graph, call) == {"system"}]
    places = [
        p for p in places if _feeds_system(history, p) and not _is_for_some_models(history, p)
    ]
    later = history.foreign or _later_system_messages(history)
    if places and (later or history.loaded or not history.replays):
        doubt = None if later else "no system message is seen to join later"
        yield Change("hoisted", history.nearest(places).at, WHAT, doubt=doubt)


def _lets_through(graph: Graph, call: Node) -> set[str]:
    """Which of a system and a user message `filter(predicate, messages)` can keep."""
    if call.kind != "call" or call.name not in ("filter", "filterfalse") or len(call.kids) != 3:
        return set()
    kept = set()
    for predicate in (v.node for v in graph.values(call.kids[1]) if v.kind == "function"):
        for role in ("system", "user") if predicate.kids[1].kids else ():
            trial = Trial(graph, Unit(predicate, predicate.kids[1].kids[-1].name), MESSAGES[role])
            results = (r.kids[0] for r in own_nodes(predicate, "return") if trial.may_reach(r))
            ways = (way.value for result in results for way in truth.holds(trial, result, None))
            kept |= {role} if (call.name == "filter") in ways else set()
    return kept


def drops_system_messages(graph: Graph, edge: Edge) -> bool:
    unit = unit_of(edge.loop) if edge.loop else None
    if unit is None:
        return _lets_through(graph, edge.derived.node) == {"user"}
    nodes = (each.node for each in insertions(graph, edge.derived))
    added = [site for node in nodes for site in sites_in(graph, node, unit.code)]
    system, user = (Trial(graph, unit, MESSAGES[role]) for role in ("system", "user"))
    return any(map(user.may_reach, added)) and not any(map(system.may_reach, added))


def gathers_system_text(graph: Graph, unit: Unit) -> Node | None:
    """Where a loop takes something from each system message, and from no other."""
    code = unit.code
    system, user = (Trial(graph, unit, MESSAGES[role]) for role in ("system", "user"))
    jumps = [n for n in code.walk() if n.kind in ("break", "return") and n.scope is unit.scope]
    stops = [n for n in jumps if len(loops_around(n)) <= len(loops_around(code)) + 1]
    if code.parent.name == "next" or any(t.may_reach(n) for n in stops for t in (system, user)):
        return None
    uses = (use.top for use in system.uses() if use.member not in ("role", "type"))
    use = next((n for n in uses if not user.may_reach(n) and not _only_the_first(n, unit)), None)
    return use and (code if code.kind == "comp" else use.statement)


def _only_the_first(use: Node, unit: Unit) -> bool:
    """Whether a test of the position, or of what is gathered so far, keeps later ones out."""
    statement, loop = use.statement, unit.code.kids[1] if unit.code.kind == "comp" else unit.code
    tested = {part.text for test in conditions(use, unit.code) for part in test.walk()}
    if loop.kids[0].kind == "tuple" and loop.kids[0].kids[0].text in tested:
        return True
    target = statement.kids[0].text if statement.kind == "assign" else None
    others = [
        n for n in unit.code.walk() if n.kind in ("assign", "augment") and n.kids[0].text == target
    ]
    joins = any(
        n.kind == "augment" or any(p.text == target for p in n.kids[-1].walk()) for n in others
    )
    return target in tested and not joins


def _is_for_some_models(history: History, place: Node) -> bool:
    """A branch on the model is taken to be for those that accept no system message."""
    graph = history.graph
    models = {value for send in history.sends for value in send.call.values(graph, "model")}
    sites = (
        [link.site for link in graph.callers(place.scope)] if place.scope.kind == "function" else []
    )

    def is_guarded(node: Node) -> bool:
        branches = [
            g
            for g in guards(node)
            if g.node.kind != "if" or (node is place and "return" in g.node.text)
        ]
        parts = [
            p
            for g in branches
            for test in tests_of(g)
            for p in test.walk()
            if p.kind in ("name", "attr")
        ]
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
    return (
        place.scope in scopes
        or any(v.node.scope is place.scope for v in history.lists)
        or any(e.loop and extent(e.loop).scope is place.scope for e in history.edges)
    )


def _can_be_system_message(history: History, node: Node) -> bool:
    """Objects of the project's classes mix in every shared helper, so they count only if sure."""
    messages = history.graph.values(node)
    system = [
        m
        for m in messages
        if "system" in roles_of(history.scene, m) or m.node.name == "SystemMessage"
    ]
    if any(message.kind != "instance" for message in system):
        return True
    links = history.graph.callers(node.scope) if node.scope.kind == "function" else []
    given = [node, *(link.site for link in links if history.lifetime.recurs(link.site))]
    return bool(system) and any(_SAYS_SYSTEM.search(each.text) for each in given)


def _later_system_messages(history: History) -> bool:
    for value in history.lists:
        for insertion in history.lineage.own_insertions(value):
            node = insertion.node
            if _can_be_system_message(history, node):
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
