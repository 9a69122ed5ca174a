"""Follows a history's messages, and their blocks, to wherever code can change them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from lint_thinking.domains.sequence.positions import Position, ingredients, position, runs_backwards
from lint_thinking.flow.cells import Cell, Edge, Op, Place
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import Rules, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.history import History, as_messages
from lint_thinking.map.timing import Timing
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import called
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import binder

#: Which messages. `old` leaves out the newest, `middle` the first too, `new` all that were sent.
Span = Literal["all", "old", "middle", "first", "newest", "new", "some"]


#: Fields that hold nothing which could be changed in place.
_SCALARS = frozenset(
    {"role", "type", "text", "id", "name", "tool_use_id", "tool_call_id", "signature", "thinking"}
)
#: Fields under which a message or a block is still on its way to a request.
_NESTING = ("content", "messages", "message", "parts", "blocks")


class Part(NamedTuple):
    """The tag of a state: how its value stands to the history."""

    #: -1 for the list, 0 for a message, more for what is inside one.
    depth: int = -1
    span: Span = "all"
    #: The loop or the index that takes the message from the list.
    taken_by: Node | None = None
    #: Where a copy was made. A change to a copy leaves the history as it is.
    copy: Node | None = None
    shallow: bool = False


def parts_of(history: History, timing: Timing) -> Trace:
    graph = history.graph
    homes = {home.cell for home in history.homes}

    def step(state: State, edge: Edge, following: State) -> State | None:
        part, cell = state.tag, following.cell
        assert isinstance(part, Part)
        is_put_away = part.depth < 0 and edge.op is Op.PUT and edge.key != "messages"
        if edge.mutates and (history.is_lasting(edge.target) or is_put_away):
            return None
        if cell in homes and following.path:
            return None
        if isinstance(cell, Place) and _is_far(cell) and part.depth >= 0:
            return None
        if part.depth < 0 and not as_messages(state, edge, following):
            return None
        if (
            edge.summed_up
            or (edge.op is Op.PASS and part.depth >= 0)
            or (part.depth >= 0 and len(following.path) > 2)
        ):
            return None
        if (
            part.depth >= 0
            and edge.key.isidentifier()
            and edge.op is (Op.PUT if state.is_read else Op.GET)
            and edge.key not in _NESTING
        ):
            return None
        if edge.op is Op.GET and not state.path and edge.key in _SCALARS:
            return None
        if (
            edge.op in (Op.MAP, Op.CLONE)
            and part.depth < 0
            and not (history.way.has(cell) or cell in history.way.changed_cells)
        ):
            return None  # A copy that is neither sent nor kept.
        tag = _after(graph, part, state, edge)
        if tag and tag.span == "new" != part.span and _was_sent_since(graph, timing, edge.node):
            tag = tag._replace(span="old")
        return following.tagged(tag) if tag else None

    starts = [state.tagged(Part()) for state in history.lasting.states]
    return forward(
        graph, starts, Rules(loose_keys=False, inside=True, mapped=True, step=step, extra=_fields)
    )


def _is_far(place: Place) -> bool:
    return place.is_shared and (place.kind != "variable" or isinstance(place.owner, n.Module))


def _fields(state: State) -> Iterator[State]:
    """An object of a class with state of its own has no edges to its fields."""
    part, node = state.tag, state.cell
    if isinstance(part, Part) and isinstance(node, Node) and part.depth >= 0 and not state.path:
        access = node.parent
        if (
            isinstance(access, n.Attribute)
            and not called(access)
            and state.is_read
            and access.name not in _SCALARS
        ):
            yield State(access, (), _inside(part))


def _inside(part: Part) -> Part:
    deep_copy = None if part.shallow else part.copy
    return part._replace(depth=min(part.depth + 1, 2), copy=deep_copy, shallow=False)


def _after(graph: Graph, part: Part, state: State, edge: Edge) -> Part | None:
    op, node, size = edge.op, edge.node, len(state.path)
    if not state.is_read:
        return part
    if op is Op.CLONE or (op is Op.MAP and part.depth < 0):
        return part._replace(
            copy=edge.target if isinstance(edge.target, Node) else node, shallow=False
        )
    if op is Op.MAP:
        return None
    if op is Op.COPY and not size:
        return (
            part
            if part.copy and not part.shallow
            else part._replace(copy=node, shallow="content" not in edge.hides)
        )
    if op is Op.COPY and size == 1 and isinstance(node, n.Slice):
        taken_by = node if part.depth >= 0 else part.taken_by
        return part._replace(span=_span_of_slice(graph, node, part), taken_by=taken_by)
    if (
        op is Op.COPY
        and size == 1
        and isinstance(edge.target.parent if isinstance(edge.target, Node) else None, n.Star)
        and isinstance(node, n.Assign)
    ):
        return part._replace(span="old")  # `*older, newest = blocks`
    if op is Op.GET and not size:
        return _inside(part)
    if op is Op.GET and size == 1 and part.depth < 0:
        is_last = part.span == "all" and _is_unpacked_last(edge.target)
        span: Span = "newest" if is_last else _span_taken(graph, node, part.span)
        return part._replace(depth=0, span=span, taken_by=node)
    if op is Op.GET and size == 1 and isinstance(node, n.Index) and part.span == "all":
        again = _span_taken(graph, node, "all")  # From a list of the messages, or of their blocks.
        return part._replace(span={"newest": again, "first": "some"}.get(again, part.span))
    return part


def _is_unpacked_last(variable: Cell) -> bool:
    """`*earlier, newest = messages`"""
    kids = variable.parent.kids if isinstance(variable, n.Bind) else []
    return len(kids) > 1 and variable is kids[-1] and isinstance(kids[-2], n.Star)


def _span_of_slice(graph: Graph, node: n.Slice, part: Part) -> Span:
    span = part.span
    lower = position(graph, node.lower)
    if node.upper is not None:
        return (
            "middle"
            if lower is Position.FIXED and (n.integer_of(node.lower) != 1 or part.depth >= 0)
            else "old"
        )
    if lower in (Position.MARK, Position.LAST):
        return "new"
    return span


def _span_taken(graph: Graph, node: Node, span: Span) -> Span:
    if span != "all":
        return span
    if isinstance(node, n.Call) and node.name == "pop" and not node.arguments:
        return "newest"
    if isinstance(node, n.Index):
        return span_of_index(graph, node.key)
    takes_one = isinstance(node, n.Call) and node.name == "next"
    if isinstance(node, (n.For, n.Clause)) and runs_backwards(node) and _stops_at_first(node):
        return "newest"
    return "some" if takes_one else span


def span_of_index(graph: Graph, key: Node) -> Span:
    where = position(graph, key)
    if where is Position.START:
        return "first"
    if where in (Position.LAST, Position.MARK):
        return "newest"
    bindings = graph.scopes.reaching(key) if isinstance(key, n.Name) else []
    for loop in (each for each in loops_around(key) if any(binder(b) is each for b in bindings)):
        assert isinstance(loop, (n.For, n.Clause))
        if runs_backwards(loop):
            return "newest" if _stops_at_first(loop) else "all"
        header = loop.source
        if isinstance(header, n.Call) and header.name == "range" and header.positional:
            *first, end = header.positional[:2]
            if first and position(graph, first[0]) is Position.MARK:
                return "new"
            return "all" if position(graph, end) is Position.MARK else "old"
        listed = unchanged_value(graph, header)  # `older = indexes[:-3]`
        is_head = isinstance(listed, n.Slice) and listed.upper is not None
        return "old" if is_head or header.find(n.Slice) else "all"
    return "some"


def _stops_at_first(loop: n.For | n.Clause) -> bool:
    """`for m in reversed(messages): if ...: ...; break`"""
    if isinstance(loop, n.Clause):
        outer = loop.parent.parent
        return isinstance(outer, n.Call) and outer.name == "next"
    exits = (*loop.body.find(n.Break), *loop.body.find(n.Return))
    return any(
        loops_around(each)[:1] == [loop] or isinstance(each, n.Return)
        for each in exits
        if len(each.parent.kids) > 1 or each.parent is loop.body or _gives_item(each, loop)
    )


def _gives_item(jump: Node, loop: n.For) -> bool:
    return any(jump.named(n.Name, each.name) for each in loop.target.find(n.Bind))


def _was_sent_since(graph: Graph, timing: Timing, taking: Node) -> bool:
    """`start = len(messages)`, a request, and only then a look at `messages[start:]`."""
    marks = [x for x in ingredients(graph, taking.kids[1]) if n.last_name(x) == "len"]
    # `messages[len(opening):]` in the sending loop is all that earlier rounds added and sent.
    others = (x for mark in marks for x in mark.kids[1:] if x.form != taking.kids[0].form)
    bindings = [b for x in others if isinstance(x, n.Name) for b in graph.scopes.reaching(x)]
    if bindings and timing.in_cycle(taking) and not any(map(timing.in_cycle, bindings)):
        return True
    uses = [taking, *timing.late_calls(taking, 2)]
    return any(
        mark.order < send.order < use.order and isinstance(mark.parent.kids[0], n.Bind)
        for mark in marks
        for use in uses
        for send in timing.sends.get(mark.scope, ())
        if use.scope is mark.scope
    )
