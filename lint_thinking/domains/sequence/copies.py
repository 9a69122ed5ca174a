"""Finds the messages that join a copy of the history, on its way to a request."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.sequence.positions import Position, position
from lint_thinking.flow.cells import Op, node_of
from lint_thinking.map.history import LIST, History
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned


def added_to_copies(history: History) -> Iterator[tuple[Node, Node, bool]]:
    """Each message that joins a copy for a request: it, the code, and whether in front."""
    way = history.way
    filled = {edge.node for edge in history.list_steps() if edge.op is Op.MAP}
    steps = (step for trace in history.sent for step in trace.steps)
    puts = {
        e: None
        for before, e, after in steps
        if e.op is Op.PUT and len(before.path) == 1 and not after.path
    }
    for edge in puts:
        message, target = edge.source, edge.target
        if isinstance(message, Node) and _is_yielded_first(history, edge.node):
            yield message, edge.node, True
        if not isinstance(message, Node) or not isinstance(target, Node) or edge.node in filled:
            continue
        if edge in history.stores or history.held.has(message, ()):
            continue
        is_kept = history.origins.has(target) or history.origins.changes_show(target, LIST)
        if (is_kept or history.is_lasting(target)) and not _is_listed_anew(history, target):
            continue
        if (edge.mutates and way.has(target, LIST)) or (edge.mutates and history.holds(target)):
            write = next(iter(writes_through(target)), None)
            if write and write.action in ("append", "insert"):
                in_front = write.action == "insert" and not _moves(history, write.where)
                yield message, edge.node, in_front or _is_filled_later(history, target)
        elif isinstance(target, n.Display) and (joined := _joined(history, target)):
            old = [
                kid
                for kid in joined.kids
                if history.holds(getattr(kid, "value", kid) if isinstance(kid, n.Star) else kid)
            ]
            if old or isinstance(joined, (n.Augment, n.Call)):
                in_front = bool(old) and message.order < old[-1].first
                yield message, joined, in_front and not _is_split_near_the_end(history, old)
        elif (
            isinstance(target, n.List)
            and isinstance(target.parent, n.Assign)
            and way.has(target.parent.targets[0])
        ):
            yield message, target, True


def _is_yielded_first(history: History, code: Node) -> bool:
    """`yield briefing()`, and then `yield from self.turns`"""
    if not isinstance(code, n.Yield) or loops_around(code):
        return False
    rest = (each for each in code.scope.own(n.YieldFrom) if each.order > code.order)
    return any(history.holds(each.kids[0]) for each in rest)


def _is_listed_anew(history: History, target: Node) -> bool:
    """`messages = session.messages`, in a sending loop, where that is a list of a log's entries."""
    if not history.projected or not isinstance(target, n.Name):
        return False
    bindings = history.graph.scopes.reaching(target)
    gates = (edge.node for edge in history.gates if edge.node.scope is target.scope)
    loops = {loop for gate in gates for loop in loops_around(gate)}
    return any(each in loop for each in bindings for loop in loops if target in loop)


def _moves(history: History, place: Node | None) -> bool:
    return position(history.graph, place) in (Position.LAST, Position.MOVING)


def _is_split_near_the_end(history: History, parts: list[Node]) -> bool:
    """`[*messages[:cut], reminder, *messages[cut:]]`, where `cut` moves on as the list grows."""
    match [part.value if isinstance(part, n.Star) else part for part in parts]:
        case [n.Slice(lower=None, upper=Node() as end), n.Slice(lower=Node() as start, upper=None)]:
            return end.form == start.form and _moves(history, start)
    return False


def lists_joined_behind(history: History) -> Iterator[tuple[Node, Node, bool]]:
    """`[*messages, *reminders()]`, `messages + reminders`, `copy.extend(reminders)`"""
    for joined in history.way.nodes(LIST):
        if isinstance(joined, n.Bind) and not history.rewrites.has(joined):
            yield from _extensions(history, joined)
        if not isinstance(joined, (n.List, n.Binary)) or history.rewrites.has(joined):
            continue
        starred = [kid.value for kid in joined.kids if isinstance(kid, n.Star)]
        parts = joined.kids if isinstance(joined, n.Binary) else starred
        old = [part for part in parts if history.holds(part)]
        for part in (each for each in parts if old and each.order > old[-1].order):
            if not isinstance(part, n.Display) and not history.origins.has(part):
                yield part, joined, False


def _extensions(history: History, copy: n.Bind) -> Iterator[tuple[Node, Node, bool]]:
    made = assigned(copy)
    if made is None or not history.holds(made) or history.is_lasting(copy):
        return
    uses = (node_of(edge.target) for edge in history.graph.outgoing.get(copy, ()))
    for write in (w for use in uses for w in writes_through(use) if w.action == "extend"):
        more = write.value
        is_new = more and not (history.holds(more) or history.origins.has(more))
        if more and is_new and not isinstance(more, n.Display):
            yield more, write.node, False


def _is_filled_later(history: History, target: Node) -> bool:
    """`out.append(first)`, and then `out.extend(history)`"""
    fills = [
        e
        for e in history.list_steps()
        if e.mutates
        and isinstance(e.target, Node)
        and e.target.form == target.form
        and e.node.scope is target.scope
    ]
    flow = history.graph.scopes.flow(target.scope)
    return bool(fills) and all(
        edge.node.order > target.order and flow.reaches(target, edge.node, []) for edge in fills
    )


def _joined(history: History, display: n.Display) -> Node | None:
    outer = display.parent
    if any(isinstance(kid, n.Star) and history.holds(kid.value) for kid in display.kids):
        return display
    if isinstance(outer, n.Augment) or (isinstance(outer, n.Call) and outer.name == "extend"):
        receiver = outer.target if isinstance(outer, n.Augment) else outer.receiver
        return outer if receiver and history.holds(receiver) else None
    return outer if isinstance(outer, n.Binary) else None
