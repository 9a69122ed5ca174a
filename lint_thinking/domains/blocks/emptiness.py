"""Tests that keep a signed thinking block only when it has text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.domains.blocks.built import members_of, signature_among
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.streams import EVENTS, has_whole_blocks
from lint_thinking.facts.replies import Handling
from lint_thinking.flow.reads import field_read
from lint_thinking.flow.samples import Sample
from lint_thinking.flow.simulation import Simulation
from lint_thinking.map.blocks import EMPTY, THINKING, UNREDACTED
from lint_thinking.map.replies import BLOCK, SIGNATURE
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import guards, tests_of
from lint_thinking.syntax.fields import entries_of
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned

_TEXT_KEYS = (THINKING, "text", "content", "reasoning")
_WRAPPING = ("join", "str", "strip", "decode")


class _Signed(NamedTuple):
    """Something that is made from a signature, and perhaps from the text that goes with it."""

    node: Node
    signature: Node
    thought: Node | None


def skipped(trip: RoundTrip) -> Iterator[Handling]:
    signed = list({each.node: each for each in _signed(trip)}.values())
    for each in signed:
        if each.thought is None or trip.is_foreign(each.node):
            continue
        test = _test(trip, each, signed) or _earlier_test(trip, each, each.thought)
        if test := test or _earlier_case(trip, each.thought):
            if not trip.receivers(each.node) and has_whole_blocks(trip, each.node):
                continue
            calls = trip.receivers(each.node) or trip.near(each.node)
            what = "a signed thinking block is kept only when it has text"
            yield Handling("empty skipped", test.at, what, trip.requests(calls))
    yield from _emptied_by_serializer(trip)


def _signed(trip: RoundTrip) -> Iterator[_Signed]:
    for tree in trip.graph.program.trees:
        for node in (
            (*tree.all(n.Dict), *tree.all(n.Call)) if tree.spells("signature_delta") else ()
        ):
            if signature := signature_among(members_of(trip.graph, node)):
                yield _Signed(node, signature, _text_among(entries_of(node)))
    for node in trip.fresh.nodes():
        call = node.parent
        is_class = isinstance(call, n.Call) and call.name[:1].isupper() and len(call.kids) == 3
        if is_class and node is call.kids[2] and trip.holding(node, SIGNATURE):
            yield _Signed(call, node, call.kids[1])
    for block in trip.built:
        is_sent = (block.wire or trip.replays) if block.signature else trip.only_sends_unsigned
        if block.kind == THINKING and is_sent:
            text = _text_among(entries_of(block.node)) or _text_among(block.members)
            yield _Signed(block.node, block.signature or block.node, text)


def _text_among(members: dict[str, Node]) -> Node | None:
    given = (members[key] for key in _TEXT_KEYS if key in members)
    return next((value for value in given if not isinstance(value, n.Const)), None)


def _spellings(trip: RoundTrip, node: Node) -> list[Node]:
    """The expressions that are empty exactly when this one is."""
    found = [node]
    for each in found:
        if n.last_name(each) == "join" and not each.tree.spells(*EVENTS):
            continue  # In the project's own events, a part may be there and be empty.
        if isinstance(each, n.Call) and each.name in _WRAPPING:
            inner = each.receiver if each.name in ("strip", "decode") else each.argument(0)
        elif isinstance(each, n.BoolOp) and isinstance(each.kids[-1], n.Const):
            inner = each.kids[0]
        elif isinstance(each, n.Name) and len(made := trip.graph.scopes.reaching(each)) == 1:
            inner = assigned(made[0])
        else:
            continue
        if isinstance(inner, (n.Name, n.Attribute, n.Index, n.Call, n.BoolOp)) and len(found) < 6:
            found.append(inner)
    return found


def _simulation(trip: RoundTrip, each: _Signed, text: Node, value: str) -> Simulation:
    simulation = Simulation(trip.graph, text, value)
    for node in _spellings(trip, each.signature):
        simulation.assume(node, SIGNATURE)
    for node in _spellings(trip, text):
        simulation.assume(node, value)
    return simulation


def _test(trip: RoundTrip, each: _Signed, signed: list[_Signed]) -> Node | None:
    assert each.thought
    scope = each.node.scope
    empty, full = (_simulation(trip, each, each.thought, value) for value in ("", "words"))
    if empty.runs(each.node, scope) is not False or full.runs(each.node, scope) is False:
        return None
    failed = next(guard for guard in guards(each.node) if empty.allows(guard) is False)
    block = failed.node.statement.parent
    for other in (o.node for o in signed if o.node in block and o.node.scope is scope):
        if empty.runs(other, scope) is not False and not _excludes(other, each.node, failed.node):
            return None
    read = field_read(trip.graph, _spellings(trip, each.thought)[-1])
    whole = trip.switches.of(read.base).keeping(EMPTY) if read and read.key == THINKING else []
    if any(use.member is None and use.top in block for use in whole):
        return None
    tests = tests_of(failed)
    return next((test for test in tests if empty.holds(test) != full.holds(test)), tests[0])


def _earlier_test(trip: RoundTrip, each: _Signed, text: Node) -> Node | None:
    """One on both the type and the text of the project's own block, here or in a caller."""
    graph = trip.graph
    read, signed = field_read(graph, text), field_read(graph, each.signature)
    if read is None or signed is None or not isinstance(read.base, n.Name):
        return None
    places: list[tuple[Node, Node]] = [(read.base, each.node)]
    for binding in graph.scopes.reaching(read.base):
        for link in graph.callers(binding.parent):
            places += [(given, link.site) for p, given in link.arguments.items() if p is binding]
    classes = trip.switches.samples.of(THINKING)[0].class_names
    fields = {"type": THINKING, "kind": THINKING, signed.key: SIGNATURE, **UNREDACTED}
    for block, place in places:
        empty, full = (
            Simulation(graph, block, Sample({**fields, read.key: x}, classes))
            for x in ("", "words")
        )
        exits = [g.node for g in guards(place, empty.code) if isinstance(g.node, n.If)]
        for arm in (arm for statement in exits for arm in statement.find(n.Arm)):
            skips = arm.test and [type(kid) for kid in arm.body.kids] == [n.Continue]
            if skips and arm.test and empty.holds(arm.test) and full.holds(arm.test) is False:
                return arm.test if empty.runs(arm.test) is not False else None
    return None


def _earlier_case(trip: RoundTrip, text: Node) -> Node | None:
    """`case Thought(text=""): continue`, before the case that sends a thought's text back."""
    case = text.enclosing(n.Case)
    bindings = trip.graph.scopes.reaching(text) if isinstance(text, n.Name) else []
    field = bindings[0].enclosing(n.Keyword) if bindings else None
    if case is None or field is None or not isinstance(own := case.pattern, n.ClassPattern):
        return None
    for other in (x for x in case.parent.kids if isinstance(x, n.Case) and x.order < case.first):
        pattern, skips = other.pattern, all(map(_does_nothing, other.body.kids))
        if skips and isinstance(pattern, n.ClassPattern) and pattern.cls.form == own.cls.form:
            asked = [
                (x.name, n.string_of(x.value.kids[0])) for x in pattern.keywords if x.value.kids
            ]
            if asked == [(field.name, "")] and not other.guard:
                return pattern
    return None


def _does_nothing(statement: Node) -> bool:
    return isinstance(statement, (n.Continue, n.Pass))


def _excludes(other: Node, node: Node, test: Node) -> bool:
    """Whether `other` is in an earlier branch, for something else than this block."""
    return other.order < test.order and other in test.statement and node in test.statement


def _emptied_by_serializer(trip: RoundTrip) -> Iterator[Handling]:
    """`{key: value for key, value in block.items() if value}`"""
    thinking = trip.carrying(THINKING)
    for node in trip.sent():
        if not isinstance(node, n.Comprehension) or not isinstance(node.element, n.Pair):
            continue
        if any(s.tag == BLOCK and not s.path for s in thinking.by_cell.get(node, ())):
            simulation = Simulation(trip.graph, node.element.value, "")
            simulation.assume(node.element.key, THINKING)
            for test in (test for test in node.conditions if simulation.holds(test) is False):
                other = Simulation(trip.graph, node.element.value, "words")
                other.assume(node.element.key, THINKING)
                if other.holds(test) is not False:
                    what = "a thinking block with empty text does not go back as it came"
                    requests = trip.requests(trip.receivers(node))
                    yield Handling("empty skipped", test.at, what, requests)
