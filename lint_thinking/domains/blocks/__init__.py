"""Which block types and fields get through, on a reply's way back to the API or to the user."""

from __future__ import annotations

from lint_thinking.domains.blocks.assemblers import merged_in_assembly
from lint_thinking.domains.blocks.copied import altered_copies
from lint_thinking.domains.blocks.emptiness import skipped
from lint_thinking.domains.blocks.filters import filters
from lint_thinking.domains.blocks.first_block import taken_for_text
from lint_thinking.domains.blocks.order import rearranged
from lint_thinking.domains.blocks.rebuilt import altered
from lint_thinking.domains.blocks.retries import retries
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.showing import shown
from lint_thinking.domains.blocks.streams import stream_faults
from lint_thinking.domains.blocks.turns import without_thinking
from lint_thinking.facts import Facts
from lint_thinking.facts.replies import Filter
from lint_thinking.facts.request import Request
from lint_thinking.flow.graph import Graph
from lint_thinking.map.history import History
from lint_thinking.map.replies import Replies
from lint_thinking.map.routes import ApiCall

_JUDGES = (
    filters, stream_faults, without_thinking, altered, altered_copies, skipped, rearranged,
    merged_in_assembly, taken_for_text, shown, retries,
)  # fmt: skip


def judge(
    graph: Graph,
    calls: dict[ApiCall, tuple[Request, ...]],
    replies: Replies,
    histories: list[History],
    facts: Facts,
) -> None:
    """Adds to `facts.filters` and `facts.handlings`."""
    trip = RoundTrip(graph, calls, replies, histories)
    known = {(each.kind, each.at) for each in facts.handlings}
    for found in (found for each in _JUDGES for found in each(trip)):
        if found.at.path not in graph.program.own:
            continue
        if isinstance(found, Filter):
            facts.filters.append(found)
        elif (found.kind, found.at) not in known:
            known.add((found.kind, found.at))
            facts.handlings.append(found)
