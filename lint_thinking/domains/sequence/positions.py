"""Where in a history an index or a bound falls, and whether it moves as the history grows."""

from __future__ import annotations

from enum import Enum, auto

from lint_thinking.flow.cells import Edge, Grade, Op, Place
from lint_thinking.flow.constants import literal
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import INGREDIENTS, State
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, loops_around
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned


class Position(Enum):
    START = auto()
    #: A constant number of messages from the start.
    FIXED = auto()
    LAST = auto()
    #: Counted back from the end, or a share of the length.
    MOVING = auto()
    #: The length that the list had at some earlier time.
    MARK = auto()
    UNKNOWN = auto()


def position(graph: Graph, bound: Node | None) -> Position:
    if bound is None:
        return Position.START
    value = literal(graph, bound)
    if type(value) is int:
        named = {0: Position.START, -1: Position.LAST}
        return named.get(value, Position.FIXED if value > 0 else Position.MOVING)
    if isinstance(bound, n.Negative):
        return Position.MOVING
    if _ends_what_was_sent(graph, bound):
        return Position.MARK
    nodes = ingredients(graph, bound)
    sums = [node for node in nodes if isinstance(node, (n.Binary, n.Augment))]
    lengths = [node for node in nodes if _is_length(node)]
    if sums and all(map(_is_last, sums)) and not any(_is_search(node) for node in nodes):
        return Position.LAST
    if any(map(counts_back, nodes)):
        return Position.MOVING
    searched = any(_is_search(node) or isinstance(node, n.Augment) for node in nodes)
    return Position.MARK if lengths and not searched else Position.UNKNOWN


def _ends_what_was_sent(graph: Graph, bound: Node) -> bool:
    """One past the last reply, or past the messages that two lists begin with alike.

    for i in reversed(range(len(messages))):
        if messages[i]["role"] == "assistant":
            start = i + 1
    """
    bindings = graph.scopes.reaching(bound) if isinstance(bound, n.Name) else []
    steps = [each.statement for each in bindings if n.integer_of(assigned(each)) != 0]
    return bool(steps) and all(_passes_last_reply(x) or _counts_alike(x) for x in steps)


def _passes_last_reply(step: Node) -> bool:
    value, loop = step.kids[-1], step.enclosing(n.For)
    if not (loop and runs_backwards(loop) and isinstance(step.parent.kids[-1], n.Break)):
        return False
    is_next = isinstance(value, n.Binary) and value.operator == "+" and value.kids[-1].label == 1
    return is_next and any(x.label == "assistant" for t in conditions(step, loop) for x in t.walk())


def _counts_alike(step: Node) -> bool:
    """`count += 1` for each pair of `zip(old, new)`, until the two differ."""
    loop = step.enclosing(n.For)
    is_counter = isinstance(step, n.Augment) and n.integer_of(step.value) == 1
    return bool(is_counter and loop and n.last_name(loop.source) == "zip" and loop.find(n.Break))


def ingredients(graph: Graph, node: Node) -> list[Node]:
    """The expressions that a number or a flag is computed from, short of the lists it measures."""
    rules = INGREDIENTS.but(by_value=False, step=_numbers_only)
    return [
        s.cell for s in backward(graph, [State(node)], rules).states if isinstance(s.cell, Node)
    ]


def _numbers_only(state: State, edge: Edge, following: State) -> State | None:
    if edge.grade is Grade.GUESSED and edge.op is not Op.PASS:
        return None
    if _is_length(state.cell) or _is_numbering(edge) or (not state.is_read and not edge.mutates):
        return None
    if isinstance(following.cell, Place) and following.cell.is_shared and following.path:
        return None
    reads_field = edge.op is Op.GET and edge.key.isidentifier()
    return None if reads_field or len(following.path) > 2 else following


def counts_back(node: Node) -> bool:
    """`len(x) - n`, `len(x) // 2`, `x[-n]`, `x[-n:]`, `reversed(x)`"""
    if isinstance(node, n.Binary):
        measures = any(_is_length(kid) or not isinstance(kid, n.Const) for kid in node.kids[:1])
        return node.operator in ("-", "//", "/") and measures and not _is_step_back(node)
    if isinstance(node, (n.Index, n.Slice)):
        bounds = node.kids[1:]
        inner = (x for bound in bounds for x in bound.find(n.Binary) if _is_length(x.kids[0]))
        negative = (isinstance(b, n.Negative) or (n.integer_of(b) or 0) < 0 for b in bounds)
        return any(negative) or (isinstance(node, n.Slice) and any(map(counts_back, inner)))
    return (isinstance(node, n.Call) and node.name == "reversed") or finds_the_last(node)


def finds_the_last(node: Node) -> bool:
    """`max(i for i, m in enumerate(messages) if ...)`, or `last = i` in a loop that goes on."""
    searched = node.argument(0) if isinstance(node, n.Call) else None
    if isinstance(searched, n.Comprehension) and searched.conditions:
        name, clause = n.last_name(node), searched.clauses[0]
        is_highest = name == "max" and is_position_in(searched.element, clause)
        return is_highest or (name == "next" and runs_backwards(clause))
    loop = node.enclosing(n.For) if isinstance(node, n.Bind) else None
    if loop is None or runs_backwards(loop) or loop.find(n.Break):
        return False
    return isinstance(node.statement.parent.parent, n.Arm) and is_position_in(assigned(node), loop)


def is_position_in(value: Node | None, loop: n.For | n.Clause) -> bool:
    numbers = loop.target.kids[:1] if n.last_name(loop.source) == "enumerate" else []
    return isinstance(value, n.Name) and any(each.label == value.name for each in numbers)


def runs_backwards(loop: Node) -> bool:
    header = getattr(loop, "source", None)
    steps = (
        [call.argument(2) for call in header.find(n.Call) if call.name == "range"] if header else []
    )
    steps += [each.step for each in header.find(n.Slice)] if header else []
    turned = header is not None and any(call.name == "reversed" for call in header.find(n.Call))
    return turned or any(n.integer_of(step) == -1 for step in steps)


def counted_from_the_end(node: Node) -> bool:
    """A total that grows in a loop from the newest message to the oldest."""
    loops = loops_around(node) if isinstance(node, n.Augment) else []
    return any(isinstance(loop, n.For) and runs_backwards(loop) for loop in loops)


def _is_numbering(edge: Edge) -> bool:
    """The numbers of `enumerate(messages)` say nothing of how that list was made."""
    is_plain = not isinstance(edge.source, (n.Call, n.Slice))
    return edge.op is Op.DERIVE and n.last_name(edge.node) == "enumerate" and is_plain


def _is_length(node: object) -> bool:
    return isinstance(node, n.Call) and node.name == "len"


def _is_last(node: n.Binary | n.Augment) -> bool:
    return isinstance(node, n.Binary) and _is_length(node.kids[0]) and _is_minus_one(node)


def _is_minus_one(node: n.Binary) -> bool:
    return node.operator == "-" and [n.integer_of(kid) for kid in node.kids[1:]] == [1]


def _is_step_back(node: n.Binary) -> bool:
    """`i - 1` is as near the start as `i` is."""
    return _is_minus_one(node) and not _is_length(node.kids[0])


def _is_search(node: Node) -> bool:
    return isinstance(node, n.Call) and node.name in ("range", "enumerate", "index")
