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
from lint_thinking.flow.simulation import Simulation
from lint_thinking.map.blocks import THINKING
from lint_thinking.map.replies import BLOCK, SIGNATURE
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import entries_of
from lint_thinking.syntax.nodes import Node


def altered_copies(trip: RoundTrip) -> Iterator[Handling]:
    steps = trip.carrying(THINKING).steps
    copies = {
        edge.node: None
        for before, edge, _ in steps
        if edge.op in (Op.COPY, Op.CLONE) and before.tag == BLOCK and not before.path
    }
    for copy in copies:
        if (kind := _fault_of(trip, copy)) and (calls := trip.receivers(copy)):
            yield alteration(kind, copy, trip.requests(calls))


def _fault_of(trip: RoundTrip, copy: Node) -> HandlingKind | None:
    if isinstance(copy, n.Comprehension):
        kept = {key: _keeps_key(trip, copy, key) for key in (THINKING, SIGNATURE)}
        return "unsigned" if kept[SIGNATURE] is False and kept[THINKING] is not False else None
    given = entries_of(copy)
    if n.last_name(copy) == "model_dump":
        only, without = (
            literals(trip.graph, given[key], members=True) if key in given else None
            for key in ("include", "exclude")
        )
        is_lost = SIGNATURE in (without or ()) or (
            only and THINKING in only and SIGNATURE not in only
        )
        return "unsigned" if is_lost else None
    if isinstance(given.get(SIGNATURE), n.Const):
        return "unsigned"
    text = given.get(THINKING)
    return "rearranged" if text and (rewrites(text) or n.string_of(text)) else None


def _keeps_key(trip: RoundTrip, copy: n.Comprehension, key: str) -> bool | None:
    pair = copy.element
    return Simulation(trip.graph, pair.key, key).runs(pair) if isinstance(pair, n.Pair) else None
