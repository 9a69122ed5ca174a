"""Thinking blocks that are put together again without their signature, or with other text."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.blocks.built import COPIED, Built
from lint_thinking.domains.blocks.converters import presumed_receivers
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.switches import origins_of, outermost
from lint_thinking.facts.replies import Handling, HandlingKind
from lint_thinking.facts.request import Request
from lint_thinking.flow.constants import literals
from lint_thinking.flow.reads import field_read
from lint_thinking.flow.samples import UNKNOWN
from lint_thinking.flow.states import State
from lint_thinking.map.blocks import THINKING, UNSIGNED
from lint_thinking.map.quoting import quoted
from lint_thinking.map.replies import BLOCK, SIGNATURE, TAKEN
from lint_thinking.map.routes import lookups
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, entries_of, is_target, writes_through
from lint_thinking.syntax.nodes import Node

_CHANGES = {
    "rearranged": "changes the text of a thinking block",
    "unsigned": "leaves a thinking block with no signature",
}
_EDITING = ("strip", "lstrip", "rstrip", "replace", "sub", "shorten", "lower")


def altered(trip: RoundTrip) -> Iterator[Handling]:
    is_any_traced = bool(trip.sent())
    for block in (each for each in trip.built if each.kind == THINKING):
        text = block.members.get(THINKING) or block.members.get("text")
        calls = trip.destinations(block.node, trip.origins(text, TAKEN) if text else [])
        if trip.is_foreign(block.node):
            continue
        if _joins_signatures(block):
            what = "the signatures of all of a reply's thinking blocks are joined into one"
            yield Handling("rearranged", block.node.at, what, trip.requests(calls))
        if not calls and not is_any_traced:
            calls = presumed_receivers(trip, block)
        if not calls:
            continue
        if fault := _signature_fault(trip, block):
            what = f"a thinking block is rebuilt {fault}"
            yield Handling("unsigned", block.node.at, what, trip.requests(calls))
        elif edit := _edit_of(trip, text):
            yield alteration("rearranged", edit, trip.requests(calls))
    yield from _stored_unsigned(trip)
    blocks = (s.cell for s in trip.alterable.states if s.tag == BLOCK and not s.path)
    for node in blocks:
        if isinstance(node, n.Name):
            yield from _changed_in_place(trip, node)
    for block in trip.built:
        if block.kind == COPIED and trip.receivers(block.node):
            judge = _copied_by_name if ANY in block.members else _copied_by_type
            yield from judge(trip, block)


def _stored_unsigned(trip: RoundTrip) -> Iterator[Handling]:
    """The project's own block is made from the text alone, so its converter has no signature."""
    for switch in outermost(trip) if not trip.only_sends_unsigned else ():
        origins = origins_of(trip, switch)
        texts = (use.node for use in switch.uses(THINKING) if origins and use.member == THINKING)
        for block in (each for text in texts for each in trip.sent_unsigned(text) if not each.wire):
            what = "a thinking block is rebuilt with no signature"
            yield Handling("unsigned", block.node.at, what, trip.requests(origins))


def alteration(kind: HandlingKind, node: Node, requests: tuple[Request, ...]) -> Handling:
    return Handling(kind, node.at, f"{quoted(node)} {_CHANGES[kind]}", requests)


def _signature_fault(trip: RoundTrip, block: Built) -> str | None:
    members, scope = block.members, block.node.scope
    text = entries_of(block.node).get(THINKING) or members.get("text")
    if not block.wire or ANY in members or text is None or n.string_of(text) == "":
        return None
    if any(other.signature for other in trip.built_in([scope], THINKING)):
        return None  # A last resort, for thinking that never had a signature.
    given = members.get("signature")
    if given is None:
        trace = trip.replies.follow(UNSIGNED, [State(block.node, (), BLOCK)])
        filled = any(
            write.key in ("signature", ANY)
            for node in trace.nodes()
            for write in writes_through(node)
        )
        dropped = trip.receivers(block.node) and not trip.gets_to(trace)
        return None if filled or dropped else "with no signature"
    fixed = isinstance(given, (n.Const, n.Text)) or _is_global(trip, given)
    if not fixed or any(c.value == "signature_delta" for c in scope.find(n.Const)):
        return None
    values = {"made up"} if isinstance(given, n.Text) else literals(trip.graph, given)
    if not values:
        return None
    return "with a made-up signature" if any(values) else "with an empty signature"


def _is_global(trip: RoundTrip, node: Node) -> bool:
    return isinstance(node, n.Name) and isinstance(trip.graph.scopes.home(node), n.Module)


def rewrites(value: Node) -> bool:
    if isinstance(value, (n.Binary, n.Text, n.IfExp)):
        return any(map(rewrites, value.kids))
    return isinstance(value, n.Slice) or (isinstance(value, n.Call) and value.name in _EDITING)


def _edit_of(trip: RoundTrip, text: Node | None) -> Node | None:
    """The expression that gives a reply's thinking other text."""
    if text is None:
        return None
    for made in [
        text,
        *(lookups.sources(trip.graph, [(text, ())]) if type(text) is n.Name else ()),
    ]:
        reads = (x for x in made.walk() if (r := field_read(trip.graph, x)) and r.key == THINKING)
        whole = [x for x in reads if trip.holding(x.kids[0], BLOCK) or not _is_delta(x)]
        joins = n.last_name(made) == "join" and any(trip.holding(x, TAKEN) for x in whole)
        if whole and (rewrites(made) or joins):
            return made
    return None


def _is_delta(read: Node) -> bool:
    return any(x.label == "delta" for x in read.walk())


def _changed_in_place(trip: RoundTrip, block: n.Name) -> Iterator[Handling]:
    switch = trip.switches.of(block)
    for write in writes_through(block):
        value = write.value
        kind: HandlingKind | None = None
        keys = literals(trip.graph, write.where) if write.key == ANY and write.where else None
        key = THINKING if keys and THINKING in keys else write.key
        if key == THINKING and write.action == "set" and value:
            kind = "rearranged" if rewrites(value) or n.string_of(value) else None
        elif write.key == "signature" and write.action != "setdefault":
            removes = write.action in ("pop", "delete") or isinstance(value, n.Const)
            always = removes and any(
                simulation.runs(write.node) for simulation in switch.simulations(THINKING)
            )
            kind = "unsigned" if always and not _is_delta(switch.code) else None
        if kind and (calls := trip.changes_reach(block, key)):
            yield alteration(kind, write.node, trip.requests(calls))


def _copied_by_type(trip: RoundTrip, block: Built) -> Iterator[Handling]:
    """`{"type": block.type}`, with members added for every type but thinking."""
    made, read = block.node, field_read(trip.graph, block.members["type"])
    if read is None or not trip.carrying(THINKING).has(read.base, ()):
        return
    switch = trip.switches.of(read.base)
    holders = [x for x in lookups.uses(trip.graph, made) if x in switch.code]
    kept = [x for x in holders if not isinstance(x.parent, n.Assign) and trip.receivers(x)]
    always = any(simulation.runs(x) for x in kept for simulation in switch.simulations(THINKING))
    if always and not switch.keeping(THINKING):
        yield alteration("unsigned", made, trip.requests(trip.receivers(made)))


def _copied_by_name(trip: RoundTrip, block: Built) -> Iterator[Handling]:
    """`for name in ("text", "thinking"): copy[name] = getattr(block, name)`"""
    loop = block.members[ANY].enclosing(n.For)
    read = field_read(trip.graph, block.members["type"])
    if loop is None or read is None or block.node in loop or SIGNATURE in block.members:
        return
    for simulation in trip.switches.of(read.base).simulations(THINKING)[:1]:
        names = simulation.value(loop.source)
        listed = names if isinstance(names, tuple) and UNKNOWN not in names else ()
        if THINKING in listed and SIGNATURE not in listed:
            requests = trip.requests(trip.receivers(block.node))
            yield alteration("unsigned", loop.source, requests)


def _joins_signatures(block: Built) -> bool:
    """`signature="".join(self.parts)`, where nothing empties the list between two blocks."""
    joined, owner = block.signature, block.node.scope.scope
    parts = joined.argument(0) if isinstance(joined, n.Call) and joined.name == "join" else None
    if not isinstance(parts, n.Attribute) or n.last_name(parts.base) != "self":
        return False
    uses = [
        x for x in owner.find(n.Attribute) if x.name == parts.name and x.scope.name != "__init__"
    ]
    return not any(is_target(x) or n.last_name(x.parent) == "clear" for x in uses)
