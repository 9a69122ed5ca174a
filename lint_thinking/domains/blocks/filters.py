"""Code that lets only some types of block go back."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.blocks.fixes import widening
from lint_thinking.domains.blocks.redacted import (
    has_no_type_for_redacted,
    is_never_written_again,
    is_split,
    keeps_redacted,
)
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.switches import (
    home_of,
    is_kept_whole_too,
    is_only_a_copy,
    is_whole,
    key_read,
    origins_of,
    outermost,
    read_as,
    reader_of,
    thinking_kept,
)
from lint_thinking.domains.blocks.type_tests import line_to_change, telling_test
from lint_thinking.facts.replies import Filter
from lint_thinking.facts.request import Request
from lint_thinking.flow.states import State
from lint_thinking.map.blocks import EMPTY, OPTIONAL, REDACTED, TEXT, THINKING, TOOL_USE, own_kind
from lint_thinking.map.quoting import note
from lint_thinking.map.replies import BLOCK, SIGNATURE
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.type_switches import BlockUse, TypeSwitch
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import filters_items_of
from lint_thinking.syntax.nodes import Node


def filters(trip: RoundTrip) -> Iterator[Filter]:
    for switch in outermost(trip):
        if found := _judged(trip, switch):
            yield found


def _judged(trip: RoundTrip, switch: TypeSwitch) -> Filter | None:
    thinking, redacted = thinking_kept(trip, switch), switch.keeping(REDACTED)
    if not thinking and (not redacted or read_as(switch) == "content_block"):
        return None
    uses = thinking or redacted
    test = telling_test(switch, THINKING, REDACTED)
    origins = origins_of(trip, switch)
    receivers = trip.receivers(*(node for use in uses for node in (use.node, use.top)))
    rebuilds = _rebuilds(switch, thinking)
    if not origins and trip.is_foreign(switch.subject):
        return None
    if rebuilds:
        replayed = _is_rebuilt_for_replay(trip, switch, origins, receivers)
    else:
        replayed = bool(receivers) or _is_passed_for_replay(trip, switch, uses)
    if replayed is None:
        return None
    requests = trip.requests(receivers or origins)
    offered = {THINKING, EMPTY, REDACTED, TEXT}
    if receivers and not trip.graph.classes_of(switch.subject):
        offered |= {kind for request in trip.requests(origins) for kind in _optional_types(request)}
    keeps = {kind for kind in offered if _kept(trip, switch, kind, thinking, bool(receivers))}
    if thinking and not switch.keeping(THINKING):
        keeps |= {THINKING, EMPTY}
    siblings = [
        s for s in trip.switches.all if s is not switch and s.subject.scope is home_of(switch)
    ]
    if thinking and origins and is_never_written_again(trip, redacted):
        keeps.discard(REDACTED)
        test = test or redacted[0].top
    elif test is None or has_no_type_for_redacted(trip, switch, test, bool(thinking)):
        offered.discard(REDACTED)
    elif thinking and REDACTED not in keeps and keeps_redacted(trip, switch, siblings):
        keeps.add(REDACTED)
    elif not thinking and (not switch.keeping(TEXT) or is_split(switch, siblings)):
        return None
    place = line_to_change(trip, test) if test else switch.code
    emptiness = telling_test(switch, THINKING, EMPTY) if EMPTY not in keeps else None
    if emptiness is None and thinking:
        keeps.add(EMPTY)
    is_partial = REDACTED in offered and (REDACTED in keeps) != (THINKING in keeps)
    is_partial &= not telling_test(switch, THINKING, EMPTY)
    blocks = [] if place in switch.code else [note(switch.subject, "the blocks")]
    words = switch.code.find(n.Const) if REDACTED not in keeps else []
    named = [word for word in words if word.value == REDACTED and word not in place]
    within = home_of(switch) if rebuilds else switch.code
    within = reader_of(switch.subject) if read_as(switch) == "content_block" else within
    return Filter(
        place.at,
        frozenset(keeps & offered),
        frozenset(offered - keeps),
        requests,
        replayed,
        emptiness.at if emptiness else None,
        widening(trip, switch, place) if is_partial else None,
        within.at,
        rebuilds and (not origins or bool(trip.graph.classes_of(switch.subject))),
        (*blocks, *(note(word, "they are passed over here") for word in named)),
    )


def _rebuilds(switch: TypeSwitch, thinking: list[BlockUse]) -> bool:
    """Whether a thinking block is made into something else, rather than passed on as it is."""
    whole = [use.node for use in thinking if is_whole(use)]
    makers = (node.parent.parent for node in whole if isinstance(node.parent, n.Keyword))
    if any(own_kind(n.last_name(maker)) == THINKING for maker in makers):
        return True
    return len(whole) < len(thinking) and not (whole and any(map(is_whole, switch.uses(TEXT))))


def _kept(
    trip: RoundTrip, switch: TypeSwitch, kind: str, thinking: list[BlockUse], linked: bool
) -> bool:
    """Where thinking is traced to a request, a block that only goes elsewhere is not kept."""
    uses = switch.keeping(kind)
    if linked and thinking and kind != REDACTED and all(map(is_whole, thinking)):
        return any(use.member or trip.receivers(use.node) for use in uses)
    return bool(uses)


def _is_rebuilt_for_replay(
    trip: RoundTrip, switch: TypeSwitch, origins: list[ApiCall], receivers: list[ApiCall]
) -> bool | None:
    """A signature has no other use, unless the blocks are also kept as they came.

    thoughts.append(Thought(block.thinking, block.signature))
    turn.raw = reply.content  # With this, the thoughts may be only for show.
    """
    if is_kept_whole_too(trip, switch, origins, REDACTED) or is_only_a_copy(trip, switch):
        return None
    if origins or receivers:
        return True
    made = trip.built_in(trip.helpers(switch.code, 1), THINKING)
    named = any(own_kind(name.name) == THINKING for name in switch.code.find(n.Name))
    if not (made or named) or not trip.replays or not trip.speaks_wire(switch.subject):
        return None
    # Where other code provides for redacted blocks, this may be for a view or an export.
    return bool(trip.near(switch.subject)) or all(b.kind != REDACTED for b in trip.built)


def _is_passed_for_replay(trip: RoundTrip, switch: TypeSwitch, uses: list[BlockUse]) -> bool | None:
    """With no trace to a request. False holds the finding back, and None drops it."""
    whole = [use.node for use in uses if is_whole(use)]
    beside = [k for k in (TEXT, TOOL_USE) if any(u.node in whole for u in switch.keeping(k))]
    if not beside:
        return _narrows_thinking_blocks(switch) or None
    if switch.keeping(THINKING) and origins_of(trip, switch):
        downstream = trip.replies.follow(THINKING, [State(node, (), BLOCK) for node in whole])
        if any(state.tag == SIGNATURE for state in downstream.states):
            return True  # A parser takes the blocks next.
    lists = [found for use in uses if (found := _list_filled(use))]
    holders = [node for each in lists for node in lookups.uses(trip.graph, each)] + lists
    stored = any(map(_is_content, holders))
    allows = len(beside) == 2 and bool(switch.keeping(THINKING))
    if not stored and not allows:
        loose = holders and all(isinstance(h.parent, (n.Return, n.Assign)) for h in holders)
        return False if loose else None
    narrows = filters_items_of(switch.code, switch.code.statement.kids[0])
    if allows and trip.replays and narrows and origins_of(trip, switch):
        return True
    if allows and not stored and holders and not any(map(_is_handed_on, holders)):
        return any(_goes_to_a_parser(trip, holder) for holder in holders) or None
    return trip.replays or (stored and bool(trip.calls))


def _goes_to_a_parser(trip: RoundTrip, blocks: Node) -> bool:
    """Code that would have kept a redacted block, had it been given one."""
    call = lookups.handed_to(blocks)
    parsers = [link.function for link in trip.graph.callees(call)] if call else []
    return any(s.subject in f and s.keeping(REDACTED) for f in parsers for s in trip.switches.all)


def _narrows_thinking_blocks(switch: TypeSwitch) -> bool:
    """`message.thinking_blocks = [b for b in message.thinking_blocks if ...]`"""
    statement = switch.code.parent
    is_stored = isinstance(statement, n.Assign) and key_read(statement.kids[0]) == "thinking_blocks"
    reads = switch.source.walk() if switch.source else []
    return is_stored and any(key_read(node) == "thinking_blocks" for node in reads)


def _list_filled(use: BlockUse) -> Node | None:
    for outer in (use.top, *use.top.ancestors()):
        if isinstance(outer, n.Comprehension) or n.last_name(outer) == "filter":
            return outer
        if isinstance(outer, n.Call) and outer.name == "append" and outer.receiver:
            return outer.receiver
    return None


def _is_content(node: Node) -> bool:
    parent = node.parent
    if isinstance(parent, n.Assign):
        return node is parent.value and key_read(parent.targets[0]) == "content"
    key = parent.key.label if isinstance(parent, n.Pair) else n.last_name(parent)
    return isinstance(parent, (n.Pair, n.Keyword)) and key == "content"


def _is_handed_on(node: Node) -> bool:
    parent = node.parent
    if isinstance(parent, n.Assign):
        return node is parent.value and not isinstance(parent.targets[0], n.Bind)
    return isinstance(parent, (n.Pair, n.Keyword, n.Return, n.Tuple))


def _optional_types(request: Request) -> Iterator[str]:
    paths = ("tools.server", "context_management.edits")
    options = [name for path in paths for choice in request.choices(path) for name in choice.names]
    options += ["mcp_servers" for choice in request.choices("mcp_servers") if choice.sent]
    for start, kinds in OPTIONAL.items():
        yield from kinds if any(option.startswith(start) for option in options) else ()
