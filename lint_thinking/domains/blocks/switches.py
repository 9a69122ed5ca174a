"""What a switch on blocks' types is given, and what it keeps of their thinking."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.flow.cells import Op
from lint_thinking.map.blocks import REDACTED, THINKING, TOOL_USE
from lint_thinking.map.replies import BLOCK, CONTENT, REPLY, SIGNATURE, start_of
from lint_thinking.map.routes import ApiCall
from lint_thinking.map.type_switches import BlockUse, TypeSwitch
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import ITEM, read_of
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned

_PARTS_OF_BLOCKS = ("delta", "reasoningContent", "reasoningText")


def outermost(trip: RoundTrip) -> Iterator[TypeSwitch]:
    """A helper is judged as a part of the code that hands it the block."""
    for switch in trip.switches.all:
        is_delta = read_as(switch) in _PARTS_OF_BLOCKS or trip.holding(switch.subject, REPLY)
        if (
            not is_delta
            and not _is_one_block(switch)
            and (switch.predicate_of or not trip.switches.around(switch))
        ):
            yield switch


def _is_one_block(switch: TypeSwitch) -> bool:
    """`block = blocks[0]` is looked at, and no list is filtered."""
    given = assigned(switch.subject)
    picks = given.find(n.Index) if given and isinstance(switch.code, n.Scope) else []
    return any(n.integer_of(index.key) is not None for index in picks)


def read_as(switch: TypeSwitch) -> str:
    """The member of an event that the block is, if it comes from a stream."""
    given = assigned(switch.subject) or switch.subject
    return key_read(given.kids[0] if isinstance(given, n.BoolOp) else given)


def origins_of(trip: RoundTrip, switch: TypeSwitch) -> list[ApiCall]:
    return trip.origins(switch.subject, BLOCK)


def home_of(switch: TypeSwitch) -> Node:
    return switch.code if isinstance(switch.code, n.Scope) else switch.code.scope


def is_whole(use: BlockUse) -> bool:
    return use.member is None


def thinking_kept(trip: RoundTrip, switch: TypeSwitch) -> list[BlockUse]:
    """A block that is rebuilt with no signature is kept too, though not intact."""
    if found := switch.keeping(THINKING):
        return found
    uses = switch.uses(THINKING)
    codes = {switch.code, *(use.node.scope for use in uses if use.node is not use.top)}
    origins = origins_of(trip, switch)
    made = (b.node for b in trip.built_in(codes, THINKING) if trip.destinations(b.node, origins))
    here = [BlockUse(b, THINKING, u.top, u.certain) for b in made for u in uses if u.node in b]
    texts = (use for use in uses if origins and use.member == THINKING)
    return here or [use for use in texts if trip.sent_unsigned(use.node)]


def is_only_a_copy(trip: RoundTrip, switch: TypeSwitch) -> bool:
    """Whether the code that hands it a reply also has another loop keep both kinds of thinking."""

    def users(each: TypeSwitch) -> set[Node]:
        sites = (link.site for link in trip.graph.callers(home_of(each)))
        return {home_of(each), *(site.scope for site in sites if not _discards(trip, site))}

    origins, home, own_users = set(origins_of(trip, switch)), home_of(switch), users(switch)
    others = (each for each in trip.switches.all if each.code is not switch.code)
    return any(
        other.keeping(THINKING)
        and other.keeping(REDACTED)
        and not origins.isdisjoint(origins_of(trip, other))
        and home_of(other) is not home
        and own_users - {home} <= users(other)
        and not own_users.isdisjoint(users(other))
        for other in others
    )


def _discards(trip: RoundTrip, call: Node) -> bool:
    """`_, calls = split(reply.content)`, where the part that is thrown away has the thinking."""
    targets = call.parent.kids[0] if isinstance(call.parent, n.Assign) else None
    parts = targets.kids if isinstance(targets, n.Tuple) else []
    signed = [part for part in parts if trip.replies.signature.has(part)]
    return bool(signed) and not any(trip.graph.outgoing.get(part) for part in signed)


def reader_of(node: Node) -> Node:
    """The loop over a stream's events, or else the function that is handed one."""
    return next((loop for loop in loops_around(node)[::-1] if isinstance(loop, n.For)), node.scope)


def is_kept_whole_too(
    trip: RoundTrip, switch: TypeSwitch, origins: list[ApiCall], kind: str = THINKING
) -> bool:
    home = home_of(switch)
    if (source := switch.source) and any(
        x is not source and x.form == source.form and _is_copied(trip, x)
        for x in home.find(type(source))
    ):
        return True
    if not origins:
        return False
    taken = {use.node for use in switch.keeping(THINKING)}
    trace = trip.replies.follow(
        kind, map(start_of, origins), lambda _, s: s.tag == SIGNATURE or s.cell in taken
    )
    around = [home, *(link.site.scope for link in trip.graph.callers(home))]
    return trip.gets_to(trace) or any(
        edge.op is Op.PUT
        and edge.key not in (ITEM, "0", "1")
        and (before.tag, before.path) in ((CONTENT, ()), (BLOCK, (ITEM,)))
        and edge.node.scope in around
        and not _leads_to(trip, after.cell, switch)
        for before, edge, after in trace.steps
    )


def _is_copied(trip: RoundTrip, blocks: Node) -> bool:
    """Whether a list is stored as it is, or block by block."""
    parent = blocks.parent
    if isinstance(parent, n.Clause):
        copy = trip.switches.of(parent.target)
        return all(any(map(is_whole, copy.uses(kind))) for kind in (THINKING, REDACTED, TOOL_USE))
    is_copy = isinstance(parent, n.Call) and parent.name in ("list", "tuple", "deepcopy")
    return isinstance(parent.parent if is_copy else parent, (n.Pair, n.Keyword))


def _leads_to(trip: RoundTrip, cell: object, switch: TypeSwitch) -> bool:
    """Whether the list is only wrapped up on its way to the switch."""
    trace = trip.fresh
    ways = trace.leading_to(trip.holding(switch.subject, BLOCK))
    return any(state.cell is cell for state in ways.reached)


def key_read(node: Node) -> str:
    return read.key if (read := read_of(node)) else ""
