"""Blocks that a converter writes for a request, where no trace leads on to the request."""

from __future__ import annotations

from lint_thinking.domains.blocks.built import Built
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.flow.states import State
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import entries_of
from lint_thinking.syntax.nodes import Node

_SERVED = ("stop_reason", "stopReason", "content_block")


def presumed_receivers(trip: RoundTrip, block: Built) -> list[ApiCall]:
    """The requests beside the converter, or all of its format if none replays thinking."""
    if not block.wire or not _is_in_converter(trip, block.node):
        return []
    is_converse = "type" not in entries_of(block.node)
    near = [call for call in trip.near(block.node) if call in trip.calls]
    return near or ([] if trip.replays else _calls_of_kind(trip, is_converse))


def _is_in_converter(trip: RoundTrip, block: Node) -> bool:
    """Whether it is made for an assistant turn, and not for a reply."""
    function = block.scope
    if not isinstance(function, n.Function) or trip.is_foreign(block):
        return False
    around = [function, *(link.site.scope for link in trip.graph.callers(function))]
    dicts = [entries_of(d) for code in around for d in (*code.find(n.Dict), *code.find(n.Call))]
    if any(key in entries for entries in dicts for key in _SERVED):
        return False
    has_turns = any("role" in each for each in dicts) or trip.turns_reached([State(block)])
    return bool(has_turns) and block.tree.spells("tool_result", "toolResult")


def _calls_of_kind(trip: RoundTrip, converse: bool) -> list[ApiCall]:
    native = ("sdk", "http", "invoke_model", "wrapper")
    return [c for c in trip.calls if (c.route == "converse" if converse else c.route in native)]
