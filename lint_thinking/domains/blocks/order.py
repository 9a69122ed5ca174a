"""A reply's blocks that go back in another order, or fewer than they came."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from lint_thinking.domains.blocks.buckets import bucket_of, has_only_buckets, may_send_verbatim
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.switches import (
    is_kept_whole_too,
    is_only_a_copy,
    origins_of,
    outermost,
    thinking_kept,
)
from lint_thinking.facts.replies import Handling
from lint_thinking.findings import Related
from lint_thinking.flow.cells import Path
from lint_thinking.flow.mutations import mutations
from lint_thinking.flow.states import State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.blocks import TEXT, THINKING, THINKING_FIELD, TOOL_USE, own_kind
from lint_thinking.map.quoting import note
from lint_thinking.map.replies import BLOCK, CONTENT, SIGNATURE
from lint_thinking.map.type_switches import BlockUse, TypeSwitch
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import extent, loops_around
from lint_thinking.syntax.fields import ANY, ITEM, entries_of, read_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned
from lint_thinking.syntax.tree import remembered

#: An expression that goes into a list: one block, or with `(ITEM,)` a list of them.
_Insertion = tuple[Node, Path]
_REGROUPED = "a reply's blocks are regrouped by type"


def rearranged(trip: RoundTrip) -> Iterator[Handling]:
    single = [found for switch in outermost(trip) if (found := _one_only(trip, switch))]
    yield from (*single, *_cut_short(trip))
    splitters = {s: _set_apart(trip, s) for s in outermost(trip) if _splits(trip, s)}
    serializers = [b.node.scope for b in trip.built if b.kind == THINKING and b.wire]
    serializers += [link.site.scope for scope in serializers for link in trip.graph.callers(scope)]
    lists = (made for scope in dict.fromkeys(serializers) for made in _lists_made(scope))
    # With no trace from a parser to a serializer, the name of a field still links them.
    fields = {key for trace in splitters.values() for s in trace.states for key in s.path}
    fields -= {ITEM, ANY, "content"}
    is_found = bool(single)
    sorts = trip.graph.program.named(n.Call, "sort") if trip.replays else []
    in_place = (call.receiver for call in sorts if call.receiver)
    anew = (x for x in trip.graph.program.named(n.Call, "sorted") if _is_sent_list(trip, x))
    for node in dict.fromkeys((*trip.sent((ITEM,)), *lists, *in_place, *anew)):
        if sorting := _sorting(trip, node):
            what = "a reply's blocks are sorted by type"
            yield Handling("rearranged", sorting.at, what, trip.requests(trip.receivers(node)))
        elif splitters and not single and (found := _regrouped(trip, node, splitters, fields)):
            is_found = True
            yield found
    if not is_found and has_only_buckets(trip):
        yield from islice(_joined_from_buckets(trip), 1)


def _is_sent_list(trip: RoundTrip, node: Node) -> bool:
    return trip.alterable.has(node) and bool(trip.reached_from(State(node, (), CONTENT)))


def _cut_short(trip: RoundTrip) -> Iterator[Handling]:
    """`message.thinking_blocks[:1]`"""
    for word in trip.graph.program.named(Node, "thinking_blocks"):
        blocks = word if isinstance(word, n.Attribute) else word.parent
        part, origins = blocks.parent, trip.origins(blocks, CONTENT)
        ends = (part.lower, part.upper) if isinstance(part, n.Slice) else ()
        if origins and any(map(n.integer_of, ends)) and trip.receivers(part):
            what = "only some of a reply's thinking blocks are kept"
            yield Handling("rearranged", part.at, what, trip.requests(origins))


def _joined_from_buckets(trip: RoundTrip) -> Iterator[Handling]:
    starts = (each.value for each in trip.graph.program.all(n.Assign))
    for made in (x for x in starts if isinstance(x, (n.List, n.Comprehension, n.Binary, n.Call))):
        if not isinstance(made.scope, n.Function) or not _spells_thinking(made.scope):
            continue
        added = _insertions(trip, made)
        kinds = [(bucket_of(trip, x, bool(path)), place) for (x, path), place in added.items()]
        thoughts, calls = ([p for k, p in kinds if k == kind] for kind in (THINKING, TOOL_USE))
        apart = (t for t in thoughts for call in calls if _are_added_apart(trip, made, t, call))
        thought = next(apart, None)
        if thought and not trip.is_foreign(made) and not may_send_verbatim(made.scope):
            calls_near = trip.receivers(made) or trip.near(made) or trip.calls
            place, related = _place_of(made, thought), (_calls_added(made, calls[0]),)
            yield Handling("rearranged", place.at, _REGROUPED, trip.requests(calls_near), related)


@remembered
def _spells_thinking(scope: Node) -> bool:
    words = (n.last_name(x) or n.string_of(x) or "" for x in scope.walk())
    return any(THINKING_FIELD.fullmatch(word) or own_kind(word) == THINKING for word in {*words})


def _loops_since(made: Node, added: Node) -> list[Node]:
    return [extent(loop) for loop in loops_around(added) if made not in extent(loop)]


def _are_added_apart(trip: RoundTrip, made: Node, thought: Node, call: Node) -> bool:
    """One after the other, and not by turns in one loop."""
    if {thought.scope, call.scope} != {made.scope}:
        return False
    flow = trip.graph.scopes.flow(made.scope)
    in_turn = flow.reaches(thought, call, [made]) or flow.reaches(call, thought, [made])
    shares_a_loop = any(call in loop for loop in _loops_since(made, thought))
    return not shares_a_loop and (in_turn or call in thought.statement)


def _place_of(made: Node, thought: Node) -> Node:
    loops = _loops_since(made, thought)
    return loops[-1].kids[0] if loops else made if thought in made else thought


def _calls_added(made: Node, call: Node) -> Related:
    return note(_place_of(made, call), "the tool calls are added here")


def _lists_made(scope: n.Scope) -> list[Node]:
    """Those written out, and what else a variable that is appended to starts as."""
    filled = {
        call.receiver.label for call in scope.own(n.Call) if call.receiver and call.name == "append"
    }
    starts = (assigned(binding) for binding in scope.own(n.Bind) if binding.name in filled)
    return [*scope.own(n.List), *filter(None, starts)]


def _one_only(trip: RoundTrip, switch: TypeSwitch) -> Handling | None:
    """A loop that keeps one thinking block or signature, however many the reply has."""
    uses, origins = thinking_kept(trip, switch), origins_of(trip, switch)
    if not uses or not origins or not switch.source or not trip.holding(switch.source, CONTENT):
        return None
    code = switch.code
    if joined := next((use for use in uses if use.member and _is_joined(use)), None):
        what = "the signatures of a reply's thinking blocks are joined into one"
        return Handling("rearranged", joined.top.at, what, trip.requests(origins))
    takes_first = n.last_name(code.parent) == "next" and not switch.keeping(TOOL_USE)
    if not takes_first and not all(_is_overwritten(trip, use, code) for use in uses):
        return None
    if not any(use.member or trip.receivers(use.node) for use in uses):
        return None
    others = [s for s in trip.switches.all if s is not switch and s.subject.scope is code.scope]
    if any(s.keeping(THINKING) for s in others) or is_only_a_copy(trip, switch):
        return None
    if any(use.member for use in uses) and is_kept_whole_too(trip, switch, origins):
        return None
    what = "only one of a reply's thinking blocks or signatures is kept"
    return Handling("rearranged", uses[0].top.at, what, trip.requests(origins))


def _is_joined(use: BlockUse) -> bool:
    """`signatures.append(block.signature)`, and then `"".join(signatures)`"""
    call = use.node.parent
    if not isinstance(call, n.Call) or call.name != "append" or not call.receiver:
        return False
    joins = (each.argument(0) for each in call.scope.own(n.Call) if each.name == "join")
    return any(each and each.form == call.receiver.form for each in joins)


def _is_overwritten(trip: RoundTrip, use: BlockUse, loop: Node) -> bool:
    statement = use.top.statement
    target = root = statement.kids[0]
    if not isinstance(statement, (n.Assign, n.Augment)) or not isinstance(loop, n.For):
        return False
    if isinstance(statement, n.Augment) and not use.member:
        return False
    while read := read_of(root):
        if read.key in (ANY, ITEM):
            return False
        root = read.base
    mentions = [x for x in loop.body.walk() if x.form == root.form and x not in statement]
    if isinstance(root, n.Bind):
        return not any(type(x) is n.Name and not _is_test_of_buffer(x) for x in mentions)
    bindings = trip.graph.scopes.reaching(root) if isinstance(root, n.Name) else []
    reread = any(x.form == target.form for x in loop.body.find(type(target)) if x not in statement)
    return bool(bindings) and not reread and not any(binding in loop for binding in bindings)


def _is_test_of_buffer(name: Node) -> bool:
    return isinstance(name.parent, (n.Compare, n.Not, n.Arm))


def _sorting(trip: RoundTrip, node: Node) -> Node | None:
    calls = [write.node for write in writes_through(node) if write.action == "sort"]
    for call in calls or [node] * (isinstance(node, n.Call) and node.name == "sorted"):
        key = entries_of(call).get("key")
        words = {x.label for code in (trip.helpers(key, 1) if key else ()) for x in code.walk()}
        # A sort is stable, so one that only brings results forward leaves a reply as it was.
        only_results = "tool_result" in words and words.isdisjoint((THINKING, TEXT, TOOL_USE))
        if "type" in words and not only_results and trip.alterable.has(node):
            return call
    return None


def _splits(trip: RoundTrip, switch: TypeSwitch) -> bool:
    """Whether it sets a turn's thinking apart from its tool calls."""
    thinking, calls = (
        {_list_of(use) for use in switch.keeping(kind)} for kind in (THINKING, TOOL_USE)
    )
    return bool(thinking) and thinking.isdisjoint(calls) and not trip.is_foreign(switch.subject)


def _list_of(use: BlockUse) -> object:
    """What the block is added to; None stands for the result, or anything else."""
    for outer in use.top.ancestors():
        if isinstance(outer, n.Comprehension):
            return outer
        if isinstance(outer, n.Call) and outer.name == "append" and outer.receiver:
            return outer.receiver.form
    return None


def _holds(trip: RoundTrip, insertion: _Insertion, kind: str) -> bool:
    node, path = insertion
    found = ((s.tag, s.path) for s in trip.carrying(kind).by_cell.get(node, ()))
    return any(each in ((BLOCK, path), (CONTENT, path[1:] if path else None)) for each in found)


def _insertions(trip: RoundTrip, made: Node) -> dict[_Insertion, Node]:
    """What a list is made with and given afterwards, each with its place in that function."""
    found: list[_Insertion] = []
    if isinstance(made, n.Binary):
        found += [(kid, (ITEM,)) for kid in made.kids]
    elif isinstance(made, n.List):
        found += [(k.value, (ITEM,)) if isinstance(k, n.Star) else (k, ()) for k in made.kids]
    elif isinstance(made, n.Comprehension):
        found.append((made.element, ()))
    elif isinstance(made, n.Call) and made.name in ("list", "deepcopy") and made.arguments:
        found.append((made.arguments[0], (ITEM,)))
    elif isinstance(made.parent, n.Assign) and made is made.parent.value:
        found.append((made, (ITEM,)))
    places = {each: each[0] for each in found}
    target = made.parent.kids[0]
    if isinstance(made.parent, n.Assign) and isinstance(target, n.Bind):
        uses = (e.target for e in trip.graph.outgoing.get(target, ()) if isinstance(e.target, Node))
        for site, write in (each for use in uses for each in mutations(trip.graph, use)):
            if write.value and write.key == ITEM:
                is_here = site is write.node
                places[write.value, (ITEM,) * write.merges] = write.value if is_here else site
    return places


def _regrouped(
    trip: RoundTrip, made: Node, splitters: dict[TypeSwitch, Trace], fields: set[str]
) -> Handling | None:
    added = {} if trip.is_foreign(made) else _insertions(trip, made)
    places = {node: place for (node, _), place in added.items()}
    thinking, calling = ([x[0] for x in added if _holds(trip, x, k)] for k in (THINKING, TOOL_USE))
    thinking += [x for x, _ in added if _field_of(x) in fields]
    made_up = [b.node for b in trip.built_in(places, THINKING) if not b.signature]
    thoughts = [node for node in thinking if node not in calling + made_up]
    calls = [places[node] for node in calling if node not in thinking]
    for value, call in ((value, call) for value in thoughts for call in calls):
        thought = places[value]
        if not _are_added_apart(trip, made, thought, call):
            continue
        if split := next((s for s in splitters if _feeds(trip, s, splitters[s], value)), None):
            related = (note(split.subject, "they are set apart here"), _calls_added(made, call))
            requests = trip.requests(trip.receivers(made))
            return Handling(
                "rearranged", _place_of(made, thought).at, _REGROUPED, requests, related
            )
    return None


def _field_of(node: Node) -> str | None:
    read = read_of(node.kids[0] if isinstance(node, n.BoolOp) else node)
    return read.key if read else None


def _set_apart(trip: RoundTrip, switch: TypeSwitch) -> Trace:
    uses = switch.keeping(THINKING)
    starts = [State(use.node, (), SIGNATURE if use.member else BLOCK) for use in uses]
    return trip.replies.follow(THINKING, starts)


def _feeds(trip: RoundTrip, switch: TypeSwitch, trace: Trace, thought: Node) -> bool:
    """Whether this is where the thinking was set apart, with no verbatim list kept beside it."""
    origins = origins_of(trip, switch)
    traced = any(map(trace.has, thought.walk()))
    walked = [loop.source for loop in loops_around(thought) if not isinstance(loop, n.While)]
    keys = [_field_of(x) for x in (thought, *walked[:1]) if any(map(n.string_of, x.walk()))]
    asked = [key for key in keys if key and THINKING_FIELD.fullmatch(key)]
    if asked and not traced and not any(map(trip.is_given, asked)):
        return False  # The serializer looks for a key that no message has.
    linked = traced or not set(trip.receivers(thought) or trip.near(thought)).isdisjoint(origins)
    return linked and not is_kept_whole_too(trip, switch, origins)
