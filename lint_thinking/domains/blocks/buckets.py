"""A turn that is joined from a list of its thinking and a list of its tool calls.

    blocks = [*message.thinking_blocks, text]
    blocks += [as_block(call) for call in message.tool_calls]

The order in which they came is lost by then, whichever way they took from the reply.
"""

from __future__ import annotations

import re

from lint_thinking.domains.blocks.built import Built
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.switches import is_kept_whole_too, origins_of, outermost
from lint_thinking.map.blocks import THINKING, THINKING_FIELD, TOOL_USE, own_kind
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import extent, loops_around
from lint_thinking.syntax.fields import read_of
from lint_thinking.syntax.nodes import Node

_CALLS_FIELD = re.compile(r"_?(tool_|function_)?(calls|uses?)(_blocks)?")
#: A field under such a name may hold the turn as it came, which then goes back instead.
_VERBATIM_FIELD = re.compile(r"(?i)raw|native|verbatim|original|ordered|provider_(content|blocks)")


def has_only_buckets(trip: RoundTrip) -> bool:
    """The project takes signed thinking from replies itself, and keeps no list as it came."""
    parsers = [s for s in outermost(trip) if s.keeping(THINKING) and origins_of(trip, s)]
    streams = trip.graph.program.spells("signature_delta")
    kept = any(is_kept_whole_too(trip, s, origins_of(trip, s)) for s in parsers)
    return trip.replays and bool(parsers or streams) and not kept


def may_send_verbatim(function: n.Scope) -> bool:
    reads = (read_of(node) for node in function.body.walk())
    return any(read and _VERBATIM_FIELD.search(read.key) for read in reads)


def bucket_of(trip: RoundTrip, added: Node, is_list: bool) -> str | None:
    """`THINKING` or `TOOL_USE`, for what adds all of a turn's blocks of that one type."""
    item = added.element if isinstance(added, n.Comprehension) else added
    is_several = is_list or bool(loops_around(added))
    is_mixed = trip.built_in(map(extent, loops_around(item)[:1]), TOOL_USE)
    if is_several and not is_mixed and any(map(_is_signed, trip.built_in([item], THINKING))):
        return THINKING
    if is_several and trip.built_in([item], TOOL_USE):
        return TOOL_USE
    clause = added.parent.clauses[0] if isinstance(added.parent, n.Comprehension) else None
    clause = added.clauses[0] if isinstance(added, n.Comprehension) else clause
    if not (is_list or clause):
        return None
    source = clause.source if clause else added
    name = read.key if (read := read_of(source)) else n.last_name(source)
    tests = (x for x in (clause.conditions if clause else ()) if isinstance(x, n.Call))
    classes = {own_kind(n.last_name(x.argument(1))) for x in tests if x.name == "isinstance"}
    if THINKING_FIELD.fullmatch(name) or classes == {THINKING}:
        return THINKING
    return TOOL_USE if _CALLS_FIELD.fullmatch(name) or classes == {TOOL_USE} else None


def _is_signed(block: Built) -> bool:
    """The project's own class may take the signature by position."""
    return bool(block.signature or (not block.wire and block.node.named(Node, "signature")))
