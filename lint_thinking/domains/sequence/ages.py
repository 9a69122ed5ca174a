"""Tests that treat a message one way while it is recent, and another way later."""

from __future__ import annotations

from collections.abc import Callable

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.placeholders import RESULT_IDS
from lint_thinking.domains.sequence.positions import (
    Position,
    counted_from_the_end,
    counts_back,
    finds_the_last,
    is_position_in,
    position,
    runs_backwards,
)
from lint_thinking.domains.variation.volatile import CLOCK, volatile_source
from lint_thinking.flow.cells import Cell, Edge, Grade, Op, Place, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import INGREDIENTS, State
from lint_thinking.map.history import LIST
from lint_thinking.syntax.control import affirmed, extent, loops_around
from lint_thinking.syntax.fields import writes_through
from lint_thinking.syntax.nodes import (
    Binary,
    Call,
    Compare,
    For,
    Index,
    Name,
    Node,
    Slice,
    While,
    integer_of,
)

#: A table of these pairs calls with results, and does not tell old from new.
_CALL_IDS = ("id", *RESULT_IDS)


def depends_on_age(context: Context, test: Node) -> bool:
    """`i < len(messages) - 6`, `block_id in ids[:-3]`, `seen > 3` in a loop from the end."""

    def is_content(cell: Cell) -> bool:
        return isinstance(cell, Node) and any(x.depth >= 0 for x in context.parts_at(cell, ()))

    def step(state: State, edge: Edge, following: State) -> State | None:
        cell = following.cell
        if edge.grade is Grade.GUESSED or (isinstance(cell, Place) and cell.is_shared):
            return None
        if (
            is_content(cell)
            or context.history.way.has(cell, LIST)
            or context.history.is_lasting(cell)
            or len(following.path) > 2
        ):
            return None
        if isinstance(cell, Compare) and cell.operator == "==":
            return None
        reads_field = edge.op is Op.GET and edge.key.isidentifier()
        return None if reads_field or not (state.is_read or edge.mutates) else following

    if isinstance(test, Compare) and test.operator == "==":
        return False
    rules = INGREDIENTS.but(step=step)
    cells = (state.cell for state in backward(context.graph, [State(test)], rules).states)
    nodes = [cell for cell in cells if isinstance(cell, Node)]
    is_ordered = isinstance(test, Compare) and test.operator in ("<", "<=", ">", ">=")
    if is_ordered and any(volatile_source(context.graph, node) == CLOCK for node in nodes):
        return any(map(is_content, test.walk()))  # `message.at > time.time() - 3600`
    statements = {node.statement for node in nodes if node not in test}
    return (
        _is_superseded(context.graph, test)
        or any(map(counted_from_the_end, statements))
        or any(
            counts_back(node) and _measures_a_list(context.graph, node, is_content)
            for node in nodes
        )
    )


def _is_superseded(graph: Graph, test: Node) -> bool:
    """Whether it asks if a later message has the same thing, by a table that a pass fills.

    for message in reversed(messages):
        if message.path in seen: ...
        seen.add(message.path)
    """
    for name in (each for compared in test.find(Compare) for each in compared.find(Name)):
        made = (each for each in graph.scopes.reaching(name) if each.scope is test.scope)
        uses = (node_of(edge.target) for each in made for edge in graph.outgoing.get(each, ()))
        for write in (w for use in uses for w in writes_through(use) if w.value):
            loops = [loop for loop in loops_around(write.node) if name not in extent(loop)]
            is_position = any(is_position_in(write.value, x) for x in loops if type(x) is For)
            if write.action == "set" and is_position:
                return True  # `latest[path] = i`, and then a second pass.
            same = (loop for loop in loops_around(write.node) if name in extent(loop))
            is_seen = getattr(name.parent, "operator", "") in ("in", "not in")
            is_result = any(x.label in _CALL_IDS for x in write.node.walk())
            if is_seen and not is_result and any(map(runs_backwards, same)):
                return True
    return False


def _measures_a_list(graph: Graph, node: Node, is_content: Callable[[Node], bool]) -> bool:
    if isinstance(node, Binary):
        first = next(iter(node.kids[0].find(Name)), node.kids[0])  # `n` in `n - 1 - i`
        calls = (*node.find(Call), *unchanged_value(graph, first).find(Call))
        lengths = [call for call in calls if call.name == "len" and call.arguments]
        in_range = isinstance(node.parent, Call) and node.parent.name == "range"
        return not in_range and any(not is_content(call.arguments[0]) for call in lengths)
    if isinstance(node, Index):
        return node.key.label != -1 and not is_content(node.base)
    return finds_the_last(node) or (isinstance(node, Slice) and not is_content(node.base))


def is_for_the_newest(graph: Graph, node: Node, loop: Node) -> bool:
    """Whether it is under `i == len(messages) - 1` or `message is messages[-1]`."""
    sides = (
        unchanged_value(graph, each.right)
        for test in affirmed(node, loop if node in loop else None)
        if isinstance(each := unchanged_value(graph, test), Compare)
        and each.operator in ("==", "is")
    )
    return any(
        position(graph, side.key if isinstance(side, Index) else side) is Position.LAST
        for side in sides
    )


def takes_pairs(test: Node) -> bool:
    """`while i < len(messages) - 1:` around `messages[i + 1]` gets to every message."""
    return isinstance(test.parent, While) and looks_ahead(test)


def looks_ahead(test: Node) -> bool:
    """Whether it, or the code under it, reads `messages[i + 1]`."""
    keys = (index.key for index in test.parent.find(Index))
    return any(
        isinstance(key, Binary) and key.operator == "+" and integer_of(key.kids[-1]) == 1
        for key in keys
    )
