"""Sent messages that are taken out of a history."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.facts.conversation import Change, Kind
from lint_thinking.flow.control import conditions, enclosing, extent, loops_around
from lint_thinking.flow.lifetime import Recurs
from lint_thinking.flow.scopes import assigned
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import Write, keyword, positional
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.kinds import insertions
from lint_thinking.usage.blocks.samples import MESSAGES
from lint_thinking.usage.blocks.trial import Trial, unit_of
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.lineage import Edge
from lint_thinking.usage.history.positions import (
    SIZE,
    bound_of,
    complement,
    is_from_end,
    is_over_a_limit,
    is_saved_length,
    moves,
)
from lint_thinking.usage.wording import quoted

_NEWEST_ROWS = re.compile(r"\bDESC\s+LIMIT\s+(?!1\b)", re.IGNORECASE)
_STORING = re.compile(r"write|dump\(|\.(h?set|setex|put\w*|execute|upload\w*)\(")
_SERVER_COMPACTION = ("context_management", "BetaCompactionBlock", "betas")
_SIGNED_COMPACTION = re.compile(r"""["']compaction["']|compaction=|CompactionBlock""")


def removals(history: History) -> Iterator[Change]:
    compacts = any(c.sent for request in history.requests for c in request.choices("compaction"))
    asks_server = compacts or any(map(history.graph.program.paths_with, _SERVER_COMPACTION))
    for kind, node in (*_by_copy(history), *_in_place(history), *_by_bound(history)):
        lasting = node.name == "deque" or node.kind == "const" or _is_saved(node)
        recurs = Recurs.YES if lasting else history.lifetime.recurs(node)
        scope = node.scope if node.scope.kind == "function" else node.statement.parent
        if (
            not recurs
            or (compacts and kind == "truncated")
            or (asks_server and _SIGNED_COMPACTION.search(scope.text))
        ):
            continue
        if history.scene.sieves.strips_thinking(_surroundings(history, node)):
            continue
        yield removal(kind, node, "nothing calls it" if recurs is Recurs.PERHAPS else None)


def removal(kind: Kind, node: Node, doubt: str | None = None) -> Change:
    what = "removes messages that were already sent"
    if kind == "truncated":
        what = "drops the oldest turns while later ones keep their thinking"
    return Change(kind, node.at, f"{quoted(node)} {what}", doubt=doubt)


def _surroundings(history: History, node: Node) -> Node:
    """The code that could strip the thinking of the turns which a removal keeps."""
    if node.scope.kind == "function" and node.scope not in history.lifetime.events:
        callers = history.lifetime.sites_of(node.scope)
        wrapped = [s for s in callers if s.parent.kind == "call" or enclosing(s, "clause")]
        return wrapped[0].statement if wrapped and len(callers) == 1 else node.scope
    block = node.statement.parent
    return node.statement if history.lifetime.holds_event(block) else block


def _by_copy(history: History) -> Iterator[tuple[Kind, Node]]:
    edges = history.edges_from_history()
    for edge in edges:
        made = edge.derived.node
        if made.kind == "slice":
            yield from _sliced(history, edge, edges)
        elif made.kind == "call" and made.name in ("trim_messages", "islice", "dropwhile"):
            if '"first"' not in made.text.replace("'", '"'):
                yield "truncated", made
        elif made.kind == "call" and made.name in ("filter", "filterfalse", "filter_messages"):
            if edge.derived in history.stored and "role" not in made.text:
                yield "deleted", made
        elif edge.loop and edge.derived is not edge.source and not _gathers_a_run(edge.loop):
            yield from _filtered(history, edge, edge.loop)


def _gathers_a_run(loop: Node) -> bool:
    """An inner `while` stops at a message that the outer loop then takes."""
    return loop.kind == "while" and bool(loops_around(loop))


def _sliced(history: History, edge: Edge, edges: list[Edge]) -> Iterator[tuple[Kind, Node]]:
    node = edge.derived.node
    _, lower, upper, _ = node.kids
    start = bound_of(lower, history)
    if start == 0 or is_saved_length(history, lower) or (upper and not is_from_end(lower)):
        return
    head = complement(history, node)
    if head is not None:
        if (
            head.kids[2].text != lower.text
            and head.parent is node.parent
            and len(node.parent.kids) == 2
        ):
            yield "deleted", node.parent
        return
    written_back = edge.derived in history.stored
    if start is not None and start > 0 and (not written_back or _mentions_system(node)):
        return
    if start is None and not written_back and not moves(history, lower):
        return
    if start == -1 and not written_back:
        return
    kept = [
        e.derived.node
        for e in edges
        if e.derived.node.kind == "slice" and e.derived.node is not node
    ]
    together = [other for other in kept if other.statement is node.statement and not other.kids[1]]
    first = [n for n in node.statement.walk() if n.kind == "index" and n.kids[1].text == "0"]
    keeps_head = together or any(n.kids[0].text == node.kids[0].text for n in first)
    yield "deleted" if keeps_head and not _mentions_system(node) else "truncated", node


def _mentions_system(node: Node) -> bool:
    """Whether a cut is about a leading system message, which is no turn."""
    return any("system" in part.text.lower() for part in (node.statement, *conditions(node)))


def _filtered(history: History, edge: Edge, loop: Node) -> Iterator[tuple[Kind, Node]]:
    unit, code = unit_of(loop), extent(loop)
    added = [each.node for each in insertions(history.graph, edge.derived) if each.node in code]
    if unit is None or not added or not any(n.text == unit.subject for n in added[0].walk()):
        return
    stops = [n for n in code.walk() if n.kind == "break" and loops_around(n)[:1] == [loop]]
    if edge.node.name == "reversed" and any(
        SIZE.search(t.text) for s in stops for t in conditions(s, code)
    ):
        yield "truncated", edge.node
        return
    trials = [Trial(history.graph, unit, MESSAGES[role]) for role in ("user", "assistant")]
    tests = [test for node in added for test in conditions(node, code)]
    if (
        len(added) > 1
        or not tests
        or all(trial.reaches(added[0]) == trial.reaches(code) for trial in trials)
    ):
        return
    outside = [
        n
        for test in tests
        for n in test.walk()
        if n.kind in ("name", "attr") and _is_setting(history, n, code)
    ]
    if edge.derived in history.stored and history.reply_stores and added[0].text == unit.subject:
        if not history.scene.sieves.strips_thinking(code):
            yield "deleted", code if code.kind == "comp" else tests[0]
    elif history.reply_stores and any(map(history.cause_of, outside)):
        yield "deleted", code if code.kind == "comp" else tests[0]


def _is_setting(history: History, node: Node, code: Node) -> bool:
    root = node.walk()[0]
    bindings = history.graph.scopes.reaching(root) if root.kind == "name" else []
    return (
        bool(bindings)
        and not any(binding in code for binding in bindings)
        and node.parent.kind != "attr"
    )


def _in_place(history: History) -> Iterator[tuple[Kind, Node]]:
    for value, write in history.writes():
        kind = _removed_by(write, history)
        if kind and _is_handed_on(history, value, write):
            continue
        undoes = write.action == "remove" and enclosing(write.node, "handler")
        lasts = value in history.stored and not undoes and not _mentions_system(write.node)
        if kind and (lasts or is_over_a_limit(write.node)):
            yield kind, write.node


def _is_handed_on(history: History, queue: Value, write: Write) -> bool:
    """Whether a message leaves a queue of pending ones, on its way into the history."""
    graph = history.graph
    if write.action not in ("pop", "popleft") or write.node.parent.kind == "block":
        return False
    others = (value for value in history.lists if value is not queue)
    added = [each.node for value in others for each in insertions(graph, value)]
    names = [node for node in added if node.kind == "name" and node.scope is write.node.scope]
    given = [assigned(binding) for node in names for binding in graph.scopes.reaching(node)]
    return write.node in (*added, *given)


def _removed_by(write: Write, history: History) -> Kind | None:
    where = write.where
    if write.action == "popleft":
        return "truncated"
    if write.action == "remove":
        return "deleted"
    has_default = write.action == "pop" and len(write.node.kids) > 2  # Only a dict's takes one.
    if where is None or write.key != "*" or has_default:
        return None
    if write.action in ("pop", "delete"):
        index = bound_of(where, history)
        if is_from_end(where) or is_saved_length(history, where):
            return None
        return "truncated" if index == 0 else "deleted"
    if write.action in ("cut", "splice") and where.kids[2]:
        if write.action == "splice" and where.kids[1].text == where.kids[2].text:
            return None
        return "truncated" if bound_of(where.kids[1], history) == 0 else "deleted"
    return None


def _is_saved(node: Node) -> bool:
    return any(outer.name in ("dump", "dumps") for outer in node.ancestors())


def _by_bound(history: History) -> Iterator[tuple[Kind, Node]]:
    for value in history.stored if history.is_resumed else ():
        holders = history.graph.holders(value)
        whole = {n.scope for n in holders if n.parent.name in ("dump", "dumps")}
        slices = (n.parent for n in holders if n.parent.kind == "slice" and n.scope not in whole)
        tails = (part for part in slices if is_from_end(part.kids[1]) and _is_saved(part))
        yield from (("truncated", t) for t in tails if _STORING.search(t.statement.text))
    for read in (value.root.node for value in history.loaded if history.is_resumed):
        queries = (
            n for n in read.scope.walk() if n.kind == "const" and _NEWEST_ROWS.search(str(n.value))
        )
        yield from (("truncated", query) for query in queries)
    for made in (value.node for value in history.bearing):
        if made.kind == "call" and made.name == "deque":
            limit = keyword(made, "maxlen") or next(iter(positional(made)[1:]), None)
            if limit is not None and limit.text != "None":
                yield "truncated", made
