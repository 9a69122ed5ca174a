"""Follows a reply's thinking text forwards, to see whether anyone is shown it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.domains.blocks.built import members_of, signature_among
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.streams import calls_read_at, delta_reads, reads_of
from lint_thinking.facts.replies import Handling
from lint_thinking.facts.request import Marker, Request
from lint_thinking.findings import Related
from lint_thinking.flow.cells import Edge, Op, Path
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.reads import field_read
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import NEAR, State
from lint_thinking.map.blocks import THINKING
from lint_thinking.map.quoting import note, quoted
from lint_thinking.map.replies import BLOCK, COMPLETION, REPLY, SIGNATURE
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.type_switches import is_tested
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import Guard, conditions, guards, tests_of
from lint_thinking.syntax.fields import ITEM, MUTATORS, called, entries_of
from lint_thinking.syntax.nodes import Node

_KEEPING = re.compile(
    r"debug|execute\w*|dump|set_?attr\w*|record\w*|save\w*|store\w*|insert\w*|put\w*|[hlr]?(set|push)"
    r"|track\w*|observe|inc|add_event|write_text|call_soon\w*|create_task"
)
_FORMATTING = re.compile(
    r"str|join|format|fill|indent|dedent|shorten|escape|style|colored|sub|[lr]?strip|replace"
    r"|split\w*|wrap|[A-Z]\w*"
)
#: What sends a whole event to a terminal or a browser.
_SENDING = ("print", "send_json", "send_text", "jsonify", "JSONResponse")
_STREAMING = re.compile(r"(Streaming|EventSource)?Response|write_stream|stream_with_context")
#: Far from the reply, only a call with a name like these is taken to show what it is given.
_SHOWING = re.compile("print|echo|markdown|write$|^update$|send|display|show|render|caption")
_ABOUT_THINKING = re.compile("(?i)think|reasoning|thought|musing")
_GATEWAYS_TEXT = "reasoning_content"
_ONLY_HANDED_OUT = "the text is handed out as an event, and no code here is seen to show it"


class _Showing(NamedTuple):
    read: Node
    places: list[Related]
    doubt: str | None = None


def shown(trip: RoundTrip) -> Iterator[Handling]:
    """One for each file that makes the requests, since one `thinking` serves them all."""
    groups: dict[frozenset[ApiCall], list[_Showing]] = {}
    for read in _thinking_reads(trip):
        calls = [call for call in _calls_behind(trip, read) if not _may_summarize(trip, call)]
        if calls and (showing := _way_to_user(trip, read)):
            files = {call.site.tree for call in calls}
            shared = (key for key in groups if any(call.site.tree in files for call in key))
            groups.setdefault(next(shared, frozenset(calls)), []).append(showing)
    for key, showings in groups.items():
        (read, places, doubt), *others = sorted(showings, key=lambda each: bool(each.doubt))
        related = (*places, *(note(other.read, "and here") for other in others))
        calls = [call for call in trip.calls if call in key]
        what, requests = f"{quoted(read)} is shown", trip.asked(calls, read)
        unset = _never_sets_display(trip, requests)
        yield Handling("thinking shown", read.at, what, requests, related, None, unset, doubt=doubt)


def _calls_behind(trip: RoundTrip, read: Node) -> list[ApiCall]:
    member = field_read(trip.graph, read)
    if member and member.key == _GATEWAYS_TEXT:
        return trip.origins(member.base, COMPLETION)
    return calls_read_at(trip, read)


def _may_summarize(trip: RoundTrip, call: ApiCall) -> bool:
    """litellm asks for summaries itself when it is given `reasoning_effort`."""
    return call.route == "litellm" and trip.graph.program.spells("reasoning_effort")


def _thinking_reads(trip: RoundTrip) -> Iterator[Node]:
    for tree in trip.graph.program.trees:
        found = delta_reads(trip, tree, THINKING)
        for node, base in reads_of(trip, tree.root, THINKING):
            tested = any(c.value == THINKING for t in conditions(node) for c in t.find(n.Const))
            if trip.origins(base, BLOCK) or (tested and not trip.is_foreign(node)):
                found.append(node)
        for node, base in (
            reads_of(trip, tree.root, "text") if tree.spells("reasoningContent") else ()
        ):
            made = [base, *lookups.sources(trip.graph, [(base, ())])]
            keys = {read.key for x in made if (read := field_read(trip.graph, x))}
            if keys & {"reasoningContent", "reasoningText"} and trip.origins(base, BLOCK, REPLY):
                found.append(node)
        found += (
            node
            for node, base in reads_of(trip, tree.root, _GATEWAYS_TEXT)
            if trip.holding(base, COMPLETION)
        )
        yield from sorted(set(found), key=lambda node: node.position)


def _never_sets_display(trip: RoundTrip, requests: tuple[Request, ...]) -> bool:
    """The project writes `thinking` itself, and has no word for asking for the text."""
    if trip.graph.program.spells("summarized"):
        return False
    return trip.graph.program.spells("adaptive", "budget_tokens") or any(
        c.value is Marker.OBJECT for request in requests for c in request.choices(THINKING)
    )


def _way_to_user(trip: RoundTrip, read: Node) -> _Showing | None:
    """Text is followed until it is packed as an event. Then any code that shows one is enough."""
    graph, events = trip.graph, []

    def step(before: State, edge: Edge, after: State) -> State | None:
        node, packs = edge.node, edge.op is Op.PUT and edge.key != ITEM
        if len(after.path) > 2 or edge.receives or _stands_in(before.cell):
            return None
        if edge.op in (Op.DERIVE, Op.PASS):
            formats = isinstance(node, (n.Text, n.Binary)) or _FORMATTING.fullmatch(
                n.last_name(node)
            )
            is_text = before.path in ((), (ITEM,)) or isinstance(node, n.Text)
            return after if is_text and formats else None
        is_signed = packs and any(trip.holding(kid, SIGNATURE) for kid in node.kids)
        if is_signed or (packs and _is_for_the_api(graph, node)):
            return None  # On its way back to the API.
        is_labelled = packs and _ABOUT_THINKING.search(edge.key)
        events.extend([node] if is_labelled and not edge.mutates else [])
        if before.is_read and (packs or edge.crossing > 0) and _tags(node) and not is_labelled:
            return None
        is_chunk = isinstance(node.parent, n.Yield) and read in node
        lost = packs and before.is_read and not (is_labelled or is_chunk or edge.key.isdigit())
        return None if lost or trip.replies.is_spurious(edge, after) else after

    trace = forward(graph, [State(read)], NEAR.but(derived=True, step=step))
    held = [(state, state.cell) for state in trace.states if isinstance(state.cell, Node)]
    ends = [node.parent for state, node in held if _shows(trip, node, state.path, read)]
    events += (
        maker for state, node in held if not state.path and (maker := _event_made_of(graph, node))
    )
    ends += (*_displays(trip), *_server_sent_events(trip)) if events else ()
    places = [end for end in ends if end not in read.statement][:6]
    if ends:
        return _Showing(read, [note(place, "it is shown here") for place in places])
    is_handed_out = any(isinstance(each.parent, n.Yield) for each in events)
    return _Showing(read, [], _ONLY_HANDED_OUT) if is_handed_out else None


def _is_for_the_api(graph: Graph, made: Node) -> bool:
    return bool(signature_among(members_of(graph, made))) or "role" in entries_of(made)


def _event_made_of(graph: Graph, text: Node) -> Node | None:
    """The call, tuple or dict that takes the text and says that it is thinking."""
    member = text.parent
    maker = lookups.handed_to(text) or (member.parent if isinstance(member, n.Pair) else member)
    if not isinstance(maker, (n.Call, n.Tuple, n.Dict)):
        return None
    members = members_of(graph, maker)
    is_streamed = isinstance(maker.parent, n.Yield)
    is_block = isinstance(maker, n.Dict) and members.get(THINKING) is text and not is_streamed
    if is_block or signature_among(members):
        return None
    names = [n.last_name(maker), *([n.last_name(member)] if is_streamed else [])]
    inner = [
        each for each in members.values() if is_streamed and isinstance(each, (n.Call, n.Dict))
    ]
    is_tagged = any(map(_tags, (maker, *inner))) or any(map(_ABOUT_THINKING.search, names))
    return maker if is_tagged else None


def _tags(maker: Node) -> bool:
    """`emit("thinking", text)`, `Event(kind=Kind.REASONING, ...)`, `ThinkingDelta(text)`"""
    given = (kid.kids[-1] if isinstance(kid, (n.Pair, n.Keyword)) else kid for kid in maker.kids)
    words = (x.label for x in given if isinstance(x, n.Const) or n.last_name(x)[:1].isupper())
    return any(_ABOUT_THINKING.search(str(word)) for word in words)


def _shows(trip: RoundTrip, node: Node, path: Path, read: Node) -> bool:
    graph, function = trip.graph, node.scope
    if is_tested(node) or len(path) > 1:
        return False
    if isinstance(node.parent, (n.Yield, n.Return)) and isinstance(function, n.Function):
        takers = (n.last_name(lookups.handed_to(link.site)) for link in graph.callers(function))
        streams = isinstance(node.parent, n.Yield) and any(map(_STREAMING.fullmatch, takers))
        return streams or function.has_decorator("get", "post", "route")
    call = lookups.handed_to(node)
    if call is None or graph.callees(call) or signature_among(call.keywords):
        return False
    if path:
        is_whole = path == (ITEM,) or isinstance(node, n.Dict) or call.name != "print"
        return call.name in _SENDING and is_whole
    if function is not read.scope or call.name in _SENDING:
        return _is_output(trip, call)
    keeps = call.name in MUTATORS or _KEEPING.fullmatch(call.name) or _tags(call)
    return isinstance(call.parent, n.Do) and not keeps and not _writes_a_file(trip, call)


def _is_output(trip: RoundTrip, call: n.Call, depth: int = 0) -> bool:
    if links := trip.graph.callees(call):
        inner = (each for link in links for each in link.function.find(n.Call)) if depth else ()
        return any(_is_output(trip, each, depth - 1) for each in inner)
    if call.name == "update" and call.receiver and _is_a_dict(trip, call.receiver):
        return False
    is_named = call.name in _SENDING or _SHOWING.search(call.name)
    return bool(is_named) and not _writes_a_file(trip, call)


def _is_a_dict(trip: RoundTrip, node: Node) -> bool:
    made = lookups.sources(trip.graph, [(node, ())])
    return any(isinstance(each, n.Dict) or n.last_name(each) == "dict" for each in made)


def _writes_a_file(trip: RoundTrip, call: n.Call) -> bool:
    made = lookups.sources(trip.graph, [(call.receiver, ())]) if call.receiver else []
    return any(n.last_name(each) in ("open", "StringIO") for each in made)


def _displays(trip: RoundTrip) -> Iterator[Node]:
    """The calls that put out a value which is called thinking, or was tested for being so."""
    for statement in trip.graph.program.all(n.Do):
        call = statement.value
        if not isinstance(call, n.Call) or (_tags(call) and trip.graph.callees(call)):
            continue
        tests = [test for guard in guards(call) for test in _affirmed(guard)]
        tags = {test.left.form for test in tests if isinstance(test, n.Compare)}
        values = [
            node
            for argument in call.arguments
            for node in argument.walk()
            if isinstance(node, (n.Name, n.Attribute)) and not called(node) and not is_tested(node)
            if not node.name.isupper() and tags.isdisjoint((node.form, node.parent.form))
        ]
        words = (x.label for code in (*tests, *values) for x in code.walk())
        is_thinking = any(_ABOUT_THINKING.search(str(w)) for w in (call.scope.name, *words))
        if values and is_thinking and _is_output(trip, call, 2):
            yield call


def _server_sent_events(trip: RoundTrip) -> Iterator[Node]:
    """`{"event": "reasoning", "data": ...}`, in a program that streams to a browser."""
    program = trip.graph.program
    is_served = program.spells("EventSourceResponse", "text/event-stream")
    for word in program.named(n.Const, "event") if is_served else ():
        if {"event", "data"} <= entries_of(made := word.parent.parent).keys():
            sites = (link.site for link in trip.graph.callers(made.scope))
            yield from filter(_tags, (made, *sites))


def _affirmed(guard: Guard) -> list[Node]:
    """`kind == "thinking"` around the code, or `kind != "thinking"` to leave before it."""
    if isinstance(guard.node, (n.If, n.Match)):
        return [test for test in tests_of(guard) if test.label == "!="]
    return [test for test in tests_of(guard) if guard.holds and test.label != "!="]


def _stands_in(cell: object) -> bool:
    """Thinking that only takes the place of a missing answer is not there to be read."""
    if not isinstance(cell, Node):
        return False
    parent = cell.parent
    if isinstance(parent, n.BoolOp) and parent.operator == "or" and cell is parent.kids[-1]:
        return not any(_ABOUT_THINKING.search(str(x.label)) for x in parent.kids[0].walk())
    if isinstance(parent, n.Assign) and cell is parent.value:
        missing = (x.value.form for test in conditions(cell) for x in test.find(n.Not))
        return parent.targets[0].form in missing
    return False
