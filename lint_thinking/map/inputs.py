"""The files that decide what a piece of code does, so that naming one shows its findings."""

from __future__ import annotations

from collections.abc import Mapping

from lint_thinking.findings import Location
from lint_thinking.flow.cells import Edge, Grade, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import INGREDIENTS, NEARBY, State
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.nodes import Node

#: The fields that decide whether a rule applies to a request, and how severely.
_DECIDING = ("model", "thinking", "tool_choice", "betas", "extra_headers", "stream", "timeout")


def files_behind(graph: Graph, calls: Mapping[Node, ApiCall], at: Location) -> set[str]:
    """Those of the values that the code at a place reads, and of the tests around it."""
    tree = graph.program.tree(at.path)
    if tree is None:
        return set()
    code = tree.node_at(at)
    if call := calls.get(code):
        starts = [State(*each) for field in _DECIDING for each in call.expressions(field)]
    else:
        starts = [State(node) for each in (code, *conditions(code)) for node in each.walk()]

    def short_of_requests(state: State, edge: Edge, following: State) -> State | None:
        return None if state.cell in calls else following

    rules = INGREDIENTS.but(grade=Grade.TYPED, budget=NEARBY, step=short_of_requests)
    return {node_of(cell).tree.path for cell in backward(graph, starts, rules).by_cell}
