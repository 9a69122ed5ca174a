"""Copies of a thinking block that are given other text, or that leave its signature out.

{**block, "thinking": block["thinking"][:200]}
{key: value for key, value in block.items() if key in FIELDS}
"""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.blocks.rebuilt import alteration, rewrites
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.facts.replies import Handling, HandlingKind
from lint_thinking.flow.cells import Cell, Op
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
    blocks = (s.cell for s in trip.alterable.states if s.tag == BLOCK and not s.path)
    copies |= {made: None for block in blocks if (made := _loaded_into(block))}
    for copy in copies:
        if (kind := _fault_of(trip, copy)) and (calls := trip.reached_from(State(copy, (), BLOCK))):
            yield alteration(kind, copy, trip.requests(calls))


def _loaded_into(block: Cell) -> n.Call | None:
    """`Block(**data)` or `Block.model_validate(data)`"""
    outer = block.parent if isinstance(block, Node) else None
    made = outer.parent if isinstance(outer, n.Spread) else outer
    is_loaded = isinstance(outer, n.Spread) or n.last_name(made) == "model_validate"
    return made if is_loaded and isinstance(made, n.Call) else None


def _fault_of(trip: RoundTrip, copy: Node) -> HandlingKind | None:
    given = entries_of(copy)
    if isinstance(given.get(SIGNATURE), n.Const):
        return "unsigned"
    if leaves_out(trip.graph, copy, SIGNATURE) and not leaves_out(trip.graph, copy, THINKING):
        return "unsigned"
    text = given.get(THINKING)
    return "rearranged" if text and (rewrites(text) or n.string_of(text)) else None


def leaves_out(graph: Graph, copy: Node, key: str) -> bool:
    """Whether a dict comprehension, a `model_dump` or a model surely does not take a key over."""
    if isinstance(copy, n.Call) and (classes := _models_made(graph, copy)):
        return all(_ignores(graph, cls, key) for cls in classes)
    if isinstance(copy, n.Comprehension) and isinstance(pair := copy.element, n.Pair):
        return Simulation(graph, pair.key, key).runs(pair) is False
    given = entries_of(copy) if n.last_name(copy) == "model_dump" else {}
    only, without = (
        literals(graph, given[each], members=True) if each in given else None
        for each in ("include", "exclude")
    )
    return key in (without or ()) or bool(only and key not in only)


def _models_made(graph: Graph, call: n.Call) -> list[n.Class]:
    named = call.receiver if call.name == "model_validate" and call.receiver else call.callee
    return [cls for cls in graph.classes_called(named) if graph.classes.inherits(cls, "BaseModel")]


def _ignores(graph: Graph, model: n.Class, key: str) -> bool:
    """pydantic drops what a model does not declare, unless it has `extra="allow"`."""
    line = graph.classes.ancestry(model)
    is_open = any(cls.named(Node, word) for cls in line for word in ("allow", key))
    return not is_open and key not in graph.classes.declared_fields(model)
