"""Code that puts a reply together from stream events."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.switches import reader_of
from lint_thinking.domains.blocks.type_tests import telling_test
from lint_thinking.facts.replies import Filter, Handling
from lint_thinking.flow.reads import field_read
from lint_thinking.flow.samples import Sample
from lint_thinking.flow.simulation import Simulation
from lint_thinking.map.blocks import EMPTY, REDACTED, THINKING
from lint_thinking.map.quoting import note
from lint_thinking.map.replies import BLOCK, CONTENT, RAW, REPLY
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.type_switches import TypeSwitch, is_logged, is_tested
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, extent, loops_around
from lint_thinking.syntax.fields import ANY, ITEM, is_target, read_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.tree import Tree

EVENTS = (
    "content_block_delta", "content_block_start", "contentBlockDelta", "ContentBlockDeltaEvent",
    "RawContentBlockDeltaEvent", "BetaRawContentBlockDeltaEvent",
)  # fmt: skip
_STARTS = ("content_block_start", "ContentBlockStartEvent", "RawContentBlockStartEvent")
_DELTAS = {
    THINKING: ("thinking_delta", "ThinkingDelta", "BetaThinkingDelta"),
    "signature": ("signature_delta", "SignatureDelta", "BetaSignatureDelta"),
}
_FINAL = ("get_final_message", "current_message_snapshot")


def reads_of(trip: RoundTrip, code: Node, key: str) -> list[tuple[Node, Node]]:
    """Each read of a key, with the object that it is read from."""
    words = code.named(Node, key)
    nodes = (w if isinstance(w, n.Attribute) else w.parent for w in words)
    reads = ((x, field_read(trip.graph, x)) for x in nodes if not is_target(x))
    return [(node, read.base) for node, read in reads if read and read.key == key]


def delta_reads(trip: RoundTrip, tree: Tree, key: str) -> list[Node]:
    """The reads of `thinking` or `signature` from a delta."""
    found = []
    for node, base in reads_of(trip, tree.root, key):
        if trip.holding(base, REPLY, RAW):
            found.append(node)
        elif _is_given_events(trip, node) and not trip.holding(base, BLOCK):
            made = [base, *(lookups.sources(trip.graph, [(base, ())]))]
            parts = (x for code in (*conditions(node), *made) for x in code.walk())
            words = {x.label for x in parts if not isinstance(x, (n.Bind, n.Parameter))}
            is_delta = any((r := field_read(trip.graph, x)) and r.key == "delta" for x in made)
            is_converse = "reasoningContent" in words and "reasoningText" not in words
            if is_delta or is_converse or not words.isdisjoint(_DELTAS[key]):
                found += [] if _is_buffer(node) else [node]
    return found


def _is_given_events(trip: RoundTrip, read: Node) -> bool:
    """Its file, or a caller's, names the events of a stream."""
    callers = (link.site.tree for link in trip.graph.callers(read.scope))
    return any(tree.spells(*EVENTS) for tree in (read.tree, *callers))


def _is_buffer(read: Node) -> bool:
    """`block["signature"] = block.get("signature", "") + ...`"""
    target, own = read.statement.kids[0], read_of(read)
    written = read_of(target) if is_target(target) else None
    return bool(written and own and written.base.form == own.base.form)


def calls_read_at(trip: RoundTrip, node: Node) -> list[ApiCall]:
    read = field_read(trip.graph, node)
    return (read and trip.origins(read.base, REPLY, RAW, BLOCK)) or trip.near(node)


def stream_faults(trip: RoundTrip) -> Iterator[Filter | Handling]:
    for tree in trip.graph.program.trees:
        signatures = delta_reads(trip, tree, "signature")
        for read in {r.scope: r for r in reversed(signatures) if _is_used(trip, r)}.values():
            if not has_whole_blocks(trip, read) and not trip.is_foreign(read):
                yield from _without_redacted(trip, read)
                yield from _one_signature(trip, read)
        if not signatures and not tree.spells(*_DELTAS["signature"]):
            yield from _never_signed(trip, tree)


def _is_used(trip: RoundTrip, node: Node, depth: int = 4) -> bool:
    """Whether more becomes of a value than a test, a log line or a variable that nothing reads."""
    if is_tested(node) or is_logged(node):
        return False
    target = node.statement.kids[0]
    if not isinstance(target, n.Bind) or not depth:
        return True
    reads = (edge.target for edge in trip.graph.outgoing.get(target, ()))
    return any(
        not isinstance(x, Node) or _is_used(trip, x, depth - 1) for x in reads if x is not target
    )


def _reader(trip: RoundTrip, read: Node) -> list[Node]:
    """The functions that share the work of reading one stream."""
    scope = read.scope
    if reads_of(trip, scope, "content_block") or isinstance(scope, n.Module):
        return trip.helpers(scope, 1)
    return [read.tree.root]


def _starts(trip: RoundTrip, read: Node) -> list[TypeSwitch]:
    found = (x for code in _reader(trip, read) for x, _ in reads_of(trip, code, "content_block"))
    return list(dict.fromkeys(map(trip.switches.of, found)))


def has_whole_blocks(trip: RoundTrip, read: Node) -> bool:
    """Whether the SDK's own message is taken too, or the events are passed on as they came."""
    codes = [read.scope, *(link.site.scope for link in trip.graph.callers(read.scope))]
    for final in (x for code in codes for x in code.walk() if n.last_name(x) in _FINAL):
        for use in (final, *lookups.uses(trip.graph, final)):
            taken = field_read(trip.graph, use.parent)
            if (taken and taken.key == "content") or isinstance(use.parent, (n.Return, n.Keyword)):
                return True
    streams = [call for call in calls_read_at(trip, read) if call.method == "stream"]
    lists = trip.replies.of(streams).signature.states if streams else []
    if any(state.tag == CONTENT for state in lists):
        return True
    start = Sample({"type": "content_block_start"})
    for _, event in reads_of(trip, read.scope, "delta")[:1]:
        simulation = Simulation(trip.graph, event, start)
        relayed = (y.value for y in simulation.code.find(n.Yield) if y.value)
        if any(simulation.value(y) is start and simulation.runs(y) is not False for y in relayed):
            return True
    return False


def _without_redacted(trip: RoundTrip, read: Node) -> Iterator[Filter]:
    codes, starts = _reader(trip, read), _starts(trip, read)
    if any(switch.keeping(REDACTED) for switch in starts):
        return
    if not starts and any(reads_of(trip, code, "redactedContent") for code in codes):
        return
    if not starts and any(c.value == REDACTED for code in codes for c in code.find(n.Const)):
        return
    if not starts and any(b.kind == REDACTED for b in trip.built):
        return  # The starts of blocks are read somewhere else.
    tests = (telling_test(switch, THINKING, REDACTED) for switch in starts)
    words = (x for word in _STARTS for x in read.scope.named(Node, word))
    place = next((x for x in (*tests, *words) if x and x.scope is read.scope), read)
    requests = trip.requests(calls_read_at(trip, read))
    keeps, drops = frozenset({THINKING, EMPTY}), frozenset({REDACTED})
    related = (note(read, "thinking is read here"),) if place is not read else ()
    yield Filter(place.at, keeps, drops, requests, within=reader_of(read).at, related=related)


def _one_signature(trip: RoundTrip, read: Node) -> Iterator[Handling]:
    """A buffer for the signature that is not one for each block.

    for event in stream:
        signature += event.delta.signature
    """
    if any(use.member is None for s in _starts(trip, read) for use in s.keeping(THINKING)):
        return
    target = read.statement.kids[0]
    is_alias = isinstance(target, n.Bind) and not _buffer_of(trip, read)
    values = (
        [x for x in _mentions(read.scope, target) if x.order > read.order] if is_alias else [read]
    )
    values = [x for x in values if not is_tested(x) and not is_logged(x) and not is_target(x)]
    requests = trip.requests(calls_read_at(trip, read))
    if len(values) == 1 and (found := _buffer_of(trip, values[0])):
        buffer, grows = found
        callers = (link.site.scope for link in trip.graph.callers(buffer.scope))
        files = {buffer.tree, *(code.tree for each in callers for code in trip.helpers(each, 1))}
        roots = sorted((tree.root for tree in files), key=lambda root: root.position)
        codes = [buffer.scope] if isinstance(buffer, (n.Name, n.Bind)) else roots
        others = [x for code in codes for x in _mentions(code, buffer) if x not in buffer.statement]
        taken = [x for x in others if _is_read(x) and not is_tested(x) and not is_logged(x)]
        loops = [extent(loop) for loop in loops_around(read)]
        if not taken:
            return
        if isinstance(buffer, (n.Name, n.Bind)) and loops:
            others = [x for x in others if x in loops[0]]
            if not others or not any(x in loops[0] for x in taken):
                what = "one signature is kept for a whole stream, so several blocks become one"
                yield Handling("rearranged", buffer.statement.at, what, requests)
                return
        resets = [x for x in others if not _is_read(x) and x.scope.name != "__init__"]
        if grows and not resets and (loops or not isinstance(buffer, (n.Name, n.Bind))):
            what = "the signature is never cleared, so a second block gets two joined together"
            yield Handling("unsigned", taken[0].at, what, requests)


def _buffer_of(trip: RoundTrip, value: Node) -> tuple[Node, bool] | None:
    """What a statement stores the value in, if that outlasts a block, and whether it adds to it."""
    statement = value.statement
    target = statement.kids[0]
    if isinstance(target, n.Call) and target.name == "append" and value is target.argument(0):
        target, grows = target.receiver or target, True
    elif isinstance(statement, (n.Assign, n.Augment)) and value not in target:
        grows = isinstance(statement, n.Augment) or len(_mentions(statement, target)) > 1
        if not grows and value is not statement.value and type(value.parent) is not n.BoolOp:
            return None
    else:
        return None
    if isinstance(target, (n.Name, n.Bind)):
        loops = loops_around(target)
        bindings = trip.graph.scopes.defined(target.scope, target.name)
        outside = loops and any(b not in extent(loops[0]) for b in bindings)
        return (target, grows) if outside else None
    read = read_of(target)
    if read is None or read.key in (ANY, ITEM) or not isinstance(read.base, n.Name):
        return None
    made = [x for x in lookups.sources(trip.graph, [(read.base, ())]) if type(x) is n.Dict]
    makers = [[x, *(link.site for link in trip.graph.callers(x.scope))] for x in made]
    once = made and all(
        any(not loops_around(x) and x.scope.own(n.For) for x in each) and not loops_around(each[0])
        for each in makers
    )
    return (target, grows) if once else None


def _mentions(code: Node, buffer: Node) -> list[Node]:
    if isinstance(buffer, (n.Name, n.Bind)):
        return [x for x in code.walk() if type(x) in (n.Name, n.Bind) and x.label == buffer.name]
    key = read.key if (read := read_of(buffer)) else None
    words = (x for x in code.walk() if isinstance(x, (n.Const, n.Attribute)) and x.label == key)
    found = (x if isinstance(x, n.Attribute) else x.parent for x in words)
    return [x for x in found if not isinstance(x, n.Pair)]


def _is_read(node: Node) -> bool:
    emptied = n.last_name(node) == "pop" or n.last_name(node.parent) == "clear"
    return not (emptied or is_target(node) or isinstance(node.parent, n.Delete))


def _never_signed(trip: RoundTrip, tree: Tree) -> Iterator[Filter | Handling]:
    """Thinking deltas are added to a block that is sent back, and signature deltas are not."""
    reads = [read for read in delta_reads(trip, tree, THINKING) if _goes_back(trip, read)]
    for read in {each.scope: each for each in reversed(reads)}.values():
        if not has_whole_blocks(trip, read):
            tests = [
                t for t in conditions(read) if {x.label for x in t.walk()} & {*_DELTAS[THINKING]}
            ]
            what = "thinking is gathered from a stream whose `signature_delta` events are ignored"
            requests = trip.requests(calls_read_at(trip, read))
            yield Handling("unsigned", (tests[-1] if tests else read).at, what, requests)
            yield from _without_redacted(trip, read) if trip.sent_unsigned(read) else ()


def _goes_back(trip: RoundTrip, read: Node) -> bool:
    """It is added to a block that is sent, or handed on where only unsigned ones are built."""
    target = read_of(read.statement.kids[0])
    if target and target.key == THINKING and writes_through(target.base):
        return bool(trip.changes_reach(target.base, THINKING))
    is_handed_on = trip.only_sends_unsigned and read.scope.own(n.Yield) and _is_used(trip, read)
    return bool(trip.sent_unsigned(read) or (is_handed_on and not trip.is_foreign(read)))
