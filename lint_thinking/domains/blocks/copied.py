"""Copies of a thinking block that are given other text, or that leave its signature out.

{**block, "thinking": block["thinking"][:200]}
{key: value for key, value in block.items() if key in FIELDS}
"""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.blocks.rebuilt import alteration, rewrites
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.facts.replies import Handling, HandlingKind
from lint_thinking.flow.cells import Op
from lint_thinking.flow.constants import literals
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.simulation import Simulation
from lint_thinking.flow.states import State
from lint_thinking.map.blocks import THINKING
from lint_thinking.map.replies import BLOCK, SIGNATURE
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import entries_of
from lint_thinking.syntax.nodes import Node


def altered_copies(trip: RoundTrip) -> Iterator[Handling]:
    steps = trip.alterable.steps
    copies = {
        edge.node: None
        for before, edge, _ in steps
        if edge.op in (Op.COPY, Op.CLONE) and before.tag == BLOCK and not before.path
    }
    for copy in copies:
        if (kind := _fault_of(trip, copy)) and (calls := trip.reached_from(State(copy, (), BLOCK))):
            yield alteration(kind, copy, trip.requests(calls))


def _fault_of(trip: RoundTrip, copy: Node) -> HandlingKind | None:
    given = entries_of(copy)
    if isinstance(given.get(SIGNATURE), n.Const):
        return "unsigned"
    if leaves_out(trip.graph, copy, SIGNATURE) and not leaves_out(trip.graph, copy, THINKING):
        return "unsigned"
    text = given.get(THINKING)
    return "rearranged" if text and (rewrites(text) or n.string_of(text)) else None


def leaves_out(graph: Graph, copy: Node, key: str) -> bool:
    """Whether a dict comprehension or a `model_dump` surely does not take a key over."""
    if isinstance(copy, n.Comprehension) and isinstance(pair := copy.element, n.Pair):
        return Simulation(graph, pair.key, key).runs(pair) is False
    given = entries_of(copy) if n.last_name(copy) == "model_dump" else {}
    only, without = (
        literals(graph, given[each], members=True) if each in given else None
        for each in ("include", "exclude")
    )
    return key in (without or ()) or bool(only and key not in only)
