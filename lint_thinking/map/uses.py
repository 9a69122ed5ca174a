"""All that a program does with a value, for a fix that is about to change it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from lint_thinking.flow.cells import Cell, Edge, Op, Path, Place, keys_match
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import MOST_STEPS, Rules, State
from lint_thinking.map.routes.lookups import handed_to
from lint_thinking.map.type_switches import is_logged
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, ITEM, MUTATORS, called, is_target, read_of
from lint_thinking.syntax.nodes import Node

_INSPECTING = ("len", "isinstance", "bool")


class Uses(NamedTuple):
    #: The calls out of the project that are handed it, or something that holds it.
    calls: set[n.Call]
    #: The expressions that give the value itself.
    holders: list[Node]
    #: The expressions that give a list, dict or object which holds it, each with the way to it.
    containers: list[tuple[Node, Path]]


def uses_of(graph: Graph, values: Iterable[Node]) -> Uses | None:
    """None if they are not all known."""
    calls: set[n.Call] = set()

    def step(state: State, edge: Edge, following: State) -> State | None:
        return None if edge.op is Op.PASS else following

    trace = forward(graph, map(State, values), Rules(typed=False, budget=MOST_STEPS, step=step))
    if not trace.is_complete or trace.stops or any(_leaves(graph, c) for c in trace.by_cell):
        return None
    found = [(s.cell, s.path) for s in trace.states if isinstance(s.cell, Node)]
    for node, _ in found:
        call = handed_to(node.parent if isinstance(node.parent, (n.Spread, n.Star)) else node)
        if call and not is_logged(node) and not _is_followed(graph, node, call):
            calls.add(call)
    return Uses(calls, [node for node, path in found if not path], [e for e in found if e[1]])


def _is_followed(graph: Graph, argument: Node, call: n.Call) -> bool:
    """Into the project's own function, or through a library's that only copies or stores it."""
    edges = (edge for edge in graph.outgoing.get(argument, ()) if edge.node in call)
    passes_on = any(edge.op not in (Op.PASS, Op.DERIVE) for edge in edges)
    return passes_on or call.name in _INSPECTING or bool(read_of(call))


def _leaves(graph: Graph, cell: Cell) -> bool:
    """Whether code that was not analysed can get at it."""
    if not isinstance(cell, Place):
        return False
    is_result, owner = cell.kind == "result", cell.owner
    if is_result and not graph.callers(owner):
        return True
    is_named = is_result or (cell.is_shared and not isinstance(owner, n.Function))
    return is_named and graph.program.is_used_elsewhere(
        owner.tree.path, cell.name or n.last_name(owner)
    )


def looks_at(container: Node, key: str) -> bool:
    """Whether the code around a dict could tell that one key has gone, or has another value."""
    parent = container.parent
    if is_logged(container):
        return False
    call = called(parent) if isinstance(parent, n.Attribute) else None
    if call and call.name == "pop":
        return keys_match(n.string_of(call.argument(0)) or ANY, key)
    if call and call.name != "get":
        return call.name not in MUTATORS and call.name != "copy"
    access = call or parent
    if (read := read_of(access)) and read.base is container:
        is_set = is_target(access) and not isinstance(access.parent, n.Augment)
        return keys_match(read.key, key) and not is_set
    if isinstance(parent, n.Compare):
        sought = n.string_of(parent.left) if parent.operator.endswith("in") else None
        return not parent.operator.startswith("is") and sought in (None, key)
    is_walked = isinstance(parent, (n.For, n.Clause, n.Match, n.Text)) and key != ITEM
    return is_walked or n.last_name(parent) == "len"
