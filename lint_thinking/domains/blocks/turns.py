"""Turns with tool calls that are put together again without their thinking."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.domains.blocks.built import members_of
from lint_thinking.domains.blocks.chat_messages import thinned, written_without_thinking
from lint_thinking.domains.blocks.converters import presumed_receivers
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.switches import origins_of, outermost, read_as, thinking_kept
from lint_thinking.facts.replies import Handling
from lint_thinking.flow.cells import node_of
from lint_thinking.flow.library import FUNCTIONS
from lint_thinking.flow.reads import field_read
from lint_thinking.flow.states import State
from lint_thinking.map.blocks import REDACTED, TEXT, THINKING, TOOL_USE
from lint_thinking.map.messages import roles
from lint_thinking.map.quoting import note
from lint_thinking.map.replies import (
    BLOCK,
    CALLS,
    CONTENT,
    RAW,
    REPLY,
    SIGNATURE,
    TAKEN,
)
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.routes.call import AGENT
from lint_thinking.map.type_switches import LOGGING, TypeSwitch
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, loops_around
from lint_thinking.syntax.fields import (
    ANY,
    ITEM,
    MUTATORS,
    called,
    entries_of,
    read_of,
    root_of,
)
from lint_thinking.syntax.nodes import Node

#: Only ever silences: any other field that gives a turn its blocks may hold them as they came.
_PLAIN_FIELD = re.compile(r"_?(content|text|\d+|[*?])|.*(call|tool|image|result|prompt|message).*")
_WHAT = "a turn with tool calls is rebuilt without its thinking blocks"


class _Rebuilding(NamedTuple):
    #: The tool call as it is built or passed on.
    node: Node
    receivers: list[ApiCall]
    #: The calls whose reply it is taken from, when that is done on the spot.
    origins: list[ApiCall]


def without_thinking(trip: RoundTrip) -> Iterator[Handling]:
    """One for each set of requests, however many converters stand on the way to them."""
    groups: list[list[_Rebuilding]] = []
    found = [*_built(trip), *_passed(trip), *_chat_messages(trip), *_made_without(trip)]
    found += _picked(trip)
    covered = {call for each in found for call in (*each.origins, *each.receivers)}
    found += (each for each in _parsed(trip) if covered.isdisjoint(each.origins))
    for each in sorted(found, key=lambda each: (not each.origins, each.node.position)):
        group = next((g for g in groups if _is_same_fault(g[0], each)), None)
        if group is None:
            groups.append([each])
        else:
            group.append(each)
    for first, *others in groups:
        calls = [call for each in (first, *others) for call in each.origins or each.receivers]
        places = {o.node.scope: o.node for o in others if o.node.scope is not first.node.scope}
        related = tuple(note(place, "and here") for place in places.values())
        related += tuple(
            note(x, "the reply is read here") for x in _readers(trip, calls, first.node)
        )
        related += tuple(
            note(x, "the call is sent back here") for x in _writers(trip, calls, first.node)
        )
        related += tuple(
            note(x, "the turn is put together here") for x in _assembly(trip, first.node)
        )
        at = first.node.parent if isinstance(first.node.parent, n.Comprehension) else first.node
        causes = tuple(place.at for place in places.values())
        yield Handling(
            "rebuilt without thinking", at.at, _WHAT, trip.requests(calls), related, causes=causes
        )


def _assembly(trip: RoundTrip, made: Node) -> list[Node]:
    """The turn that a tool call goes into, or where a turn is given its calls afterwards."""
    members = members_of(trip.graph, made)
    if "role" in members:
        calls = members.get("tool_calls")
        return [calls] if calls is not None and calls not in made else []
    helped = (link.site for link in trip.graph.callers(made.scope))
    sites = [site for site in helped if trip.carrying(TOOL_USE).has(site) and loops_around(site)]
    turns = trip.turns_reached([State(made)])
    return [x for x in dict.fromkeys((*sites, *turns)) if x not in made.statement][:3]


def _readers(trip: RoundTrip, calls: list[ApiCall], turn: Node) -> list[Node]:
    """Code elsewhere that takes the tool calls from these replies, and has to keep thinking too."""
    return [
        switch.subject
        for switch in outermost(trip)
        if turn not in switch.code and switch.keeping(TOOL_USE) and not thinking_kept(trip, switch)
        if not set(calls).isdisjoint(origins_of(trip, switch))
    ][:3]


def _writers(trip: RoundTrip, calls: list[ApiCall], turn: Node) -> list[Node]:
    """Code elsewhere that writes tool calls for these requests, and has to write thinking too."""
    made = (b.node for b in trip.built if b.kind == TOOL_USE and b.node.scope is not turn.scope)
    return [node for node in made if not set(calls).isdisjoint(trip.receivers(node))][:3]


def _is_same_fault(first: _Rebuilding, other: _Rebuilding) -> bool:
    if first.origins and other.origins:
        return first.node.scope is other.node.scope
    return first.node.scope is other.node.scope or bool({*first.receivers} & {*other.receivers})


def _built(trip: RoundTrip) -> Iterator[_Rebuilding]:
    for block in trip.built:
        node, members = block.node, block.members
        identity = members.get("id") or members.get("toolUseId") or members.get(ANY)
        if block.kind != TOOL_USE or not identity or isinstance(identity, (n.Const, n.Text)):
            continue
        origins = trip.origins(identity, TAKEN)
        receivers = trip.destinations(node, origins if "type" in members or block.wire else [])
        receivers = receivers or presumed_receivers(trip, block)
        if receivers and (origins or not trip.is_foreign(node)):
            in_loop = any(identity in s.code and origins_of(trip, s) for s in trip.switches.all)
            each = _Rebuilding(
                node, receivers, origins if in_loop or _sets_content(trip, node) else []
            )
            if _loses_thinking(trip, each):
                yield each


def _passed(trip: RoundTrip) -> Iterator[_Rebuilding]:
    """Tool calls that a filter passes on whole."""
    for switch in outermost(trip):
        if switch.keeping(REDACTED) or thinking_kept(trip, switch):
            continue
        origins = origins_of(trip, switch)
        whole = [use for use in switch.keeping(TOOL_USE) if use.member is None]
        whole = [use for use in whole if trip.destinations(use.node, origins)]
        if not whole:
            continue
        names_thinking = bool(switch.keeping("compaction"))
        if names_thinking and (not origins or _is_conditional(switch) or _is_for_each_turn(switch)):
            continue  # THK206 judges what is stripped on purpose.
        each = _Rebuilding(whole[0].top, trip.destinations(whole[0].node, origins), origins)
        if (origins or switch.keeping(TEXT)) and _loses_thinking(trip, each):
            yield each


def _picked(trip: RoundTrip) -> Iterator[_Rebuilding]:
    """`[reply.content[-1]]` and `reply.content[1:]` leave out the thinking, which comes first."""
    for content in trip.fresh.nodes():
        pick = content.parent
        if not isinstance(pick, (n.Index, n.Slice)) or not trip.holding(content, CONTENT):
            continue
        is_alone = isinstance(pick.parent, n.List) and len(pick.parent.kids) == 1
        start = pick.lower if isinstance(pick, n.Slice) else pick.key if is_alone else None
        is_whole_turn = not isinstance(pick.parent, (n.Star, n.Binary, n.Clause, n.For))
        if n.integer_of(start) and is_whole_turn and (receivers := trip.receivers(pick)):
            yield _Rebuilding(pick, receivers, trip.origins(content, CONTENT))


def _parsed(trip: RoundTrip) -> Iterator[_Rebuilding]:
    """With no converter in sight: calls are answered, and thinking gets no further than this."""
    words = trip.graph.program.named(n.Const, "tool_result")
    made = (word.parent.parent for word in words if isinstance(word.parent, (n.Pair, n.Keyword)))
    is_answered = any("tool_use_id" in entries_of(result) for result in made)
    for switch in outermost(trip) if not trip.replays else ():
        ids = [use.top for use in switch.keeping(TOOL_USE) if use.member == "id"]
        is_streamed = read_as(switch) == "content_block"
        origins = origins_of(trip, switch) if ids and (is_streamed or switch.keeping(TEXT)) else []
        if not is_answered and not (is_streamed and _sends_turns_of_others(trip, origins)):
            continue
        kept = (
            s for s in trip.replies.of(origins).signature.states if s.path or s.tag == SIGNATURE
        )
        if not origins or any(kept) or trip.sends_thinking(origins):
            continue
        if not _is_handed_out(trip, origins):
            yield _Rebuilding(ids[0], origins, origins)


def _sends_turns_of_others(trip: RoundTrip, calls: list[ApiCall]) -> bool:
    """A plugin's `messages` are made by its host, which answers the calls that it is told of."""
    choices = (each for r in trip.requests(calls) for each in r.choices("messages"))
    return not any(turn.role for choice in choices for turn in choice.turns[:1])


def _made_without(trip: RoundTrip) -> Iterator[_Rebuilding]:
    """The project's own turn, made with a reply's calls but not, as elsewhere, with its thinking.

    Turn(reply.text, reply.tool_calls, reply.blocks)
    Turn("Calling tools.", reply.tool_calls)
    """
    graph, replies = trip.graph, trip.replies
    words = graph.program.named(n.Attribute, "tool_calls") if trip.replays else []
    for calls in (each for each in words if replies.content.has(each)):
        made = lookups.handed_to(calls)
        if made is None or made.spreads or _is_given_thinking(trip, made):
            continue
        alike = (
            x for x in graph.program.named(n.Call, made.name) if x.callee.form == made.callee.form
        )
        is_own = graph.callees(made) or graph.classes_called(made.callee)
        if not is_own or not any(_is_given_thinking(trip, each) for each in alike):
            continue
        origins = replies.calls_behind(replies.content, replies.content.by_cell[calls])
        if "assistant" in roles(graph, made) and not trip.is_foreign(made):
            yield _Rebuilding(made, origins, origins)


def _is_given_thinking(trip: RoundTrip, made: n.Call) -> bool:
    return any(map(trip.replies.signature.has, (*made.positional, *made.keywords.values())))


def _is_handed_out(trip: RoundTrip, calls: list[ApiCall]) -> bool:
    """Whether a reply or its content goes to code that cannot be seen, which may store it."""
    for state in trip.replies.of(calls).signature.states:
        node = state.cell
        if isinstance(node, Node) and state.tag != RAW:
            call = lookups.handed_to(node)
            if call and not trip.graph.callees(call) and not field_read(trip.graph, call):
                if not any(call.name in known for known in (FUNCTIONS, LOGGING, MUTATORS)):
                    return True
            elif isinstance(node.parent, (n.Return, n.Yield)) and not trip.graph.callers(
                node.scope
            ):
                return True
    return False


def _is_conditional(switch: TypeSwitch) -> bool:
    tests = conditions(switch.code)
    return any(not isinstance(test.parent, n.While) for test in tests)


def _is_for_each_turn(switch: TypeSwitch) -> bool:
    """`for turn in history: [b for b in turn["content"] if ...]` is handed no new reply."""
    turn = root_of(switch.source) if switch.source else None
    loops = (x for x in loops_around(switch.code) if not isinstance(x, n.While))
    return turn is not None and any(x.target.label == turn.name for x in loops)


def _loses_thinking(trip: RoundTrip, each: _Rebuilding) -> bool:
    graph, node, thinking = trip.graph, each.node, trip.carrying(THINKING)
    turns = trip.turns_reached([State(node)])
    scopes = [node.scope, *(turn.scope for turn in turns)]
    if not turns:
        scopes += [link.site.scope for link in graph.callers(node.scope)]
    if each.origins and (content := _sets_content(trip, node)):
        return not thinking.has(content) and not _is_attached_later(trip, each)
    if each.origins and turns:
        parts = [[turn, *members_of(graph, turn).values()] for turn in turns]
        lost = any(not any(map(thinking.has, turn)) for turn in parts)
        lost = lost or _replaces_the_blocks(trip, node, turns) or _is_anothers(trip, each, parts)
        return lost and not _is_attached_later(trip, each)
    codes = [code for scope in scopes for code in trip.helpers(scope, 1)]
    signed = (*trip.built_in(codes, THINKING), *trip.built_in(codes, REDACTED))
    if any(block.wire for block in signed) or trip.sends_thinking(each.receivers):
        return False
    naming = [
        s for s in codes if any(word.value in (THINKING, REDACTED) for word in s.find(n.Const))
    ]
    for switch in trip.switches.all:
        kept = (
            switch.keeping(THINKING) if node in switch.code or switch.code.scope in naming else []
        )
        if kept and set(turns) <= set(trip.turns_reached([State(use.node) for use in kept])):
            return False
    return not _takes_stored_blocks(trip, codes, node) and _are_replies_kept(trip, each.receivers)


def _is_anothers(trip: RoundTrip, each: _Rebuilding, parts: list[list[Node]]) -> bool:
    """The turn only has thinking when it is filled from a second request, as a fallback is."""
    own, every = trip.replies.of(each.origins).signature, trip.replies.signature
    builds = trip.built_in(trip.helpers(each.node.scope, 1), THINKING)
    nodes = [node for turn in parts for node in turn]
    return not builds and any(map(every.has, nodes)) and not any(map(own.has, nodes))


def _sets_content(trip: RoundTrip, call: Node) -> Node | None:
    """The new value in `messages[-1]["content"] = [text, *calls]`, or in a reply's own content."""
    statement = call.statement
    read = read_of(statement.kids[0]) if isinstance(statement, n.Assign) else None
    if read is None or read.key != "content":
        return None
    is_stored = isinstance(read.base, n.Index) or trip.holding(read.base, REPLY, RAW)
    return statement.kids[-1] if is_stored else None


def _replaces_the_blocks(trip: RoundTrip, call: Node, turns: list[Node]) -> bool:
    """`blocks = reply.content`, and under some test `blocks = [text, *calls]`"""
    graph, thinking, variable = trip.graph, trip.carrying(THINKING), call.statement.kids[0]
    if not isinstance(variable, n.Bind) or thinking.has(variable):
        return False
    contents = (entries_of(turn).get("content") for turn in turns)
    names = (each for each in contents if isinstance(each, n.Name))
    return any(variable in graph.scopes.reaching(name) for name in names)


def _is_attached_later(trip: RoundTrip, each: _Rebuilding) -> bool:
    """Whether the reply's thinking is set aside, or the turn is only for when there is none."""
    own = trip.replies.of(each.origins).signature
    if any(s.tag == "signature" for s in own.states):
        return True
    for switch in trip.switches.all:
        apart = switch.keeping(THINKING) and not switch.keeping(TOOL_USE)
        if apart and own.has(switch.subject) and trip.gets_to(own):
            return True
    asked = (x for test in conditions(each.node) for x in test.walk())
    return any(own.has(x, (ITEM,)) for x in asked)


def _takes_stored_blocks(trip: RoundTrip, codes: list[Node], block: Node) -> bool:
    reads = ((x, field_read(trip.graph, x)) for code in codes for x in code.walk())
    fields = [
        x for x, read in reads if read and not called(x) and not _PLAIN_FIELD.fullmatch(read.key)
    ]
    if any(isinstance(x.parent, n.Return) and x.scope is block.scope for x in fields):
        return True
    starts = [State(x, path) for x in fields for path in ((ITEM,), ("content", ITEM))]
    return bool(trip.turns_reached(starts, codes))


def _are_replies_kept(trip: RoundTrip, calls: list[ApiCall]) -> bool:
    """A converter that is never handed a reply has no thinking to lose."""
    graph = trip.graph
    if any(call.method == AGENT for call in calls):
        return True
    for state in trip.fresh_from(calls).states:
        cell = state.cell
        is_result = isinstance(cell, Node) and isinstance(cell.parent, (n.Return, n.Yield))
        leaves = is_result and not graph.callers(node_of(cell).scope)
        if leaves or state.tag in (CONTENT, BLOCK, TAKEN, CALLS):
            return True
    files = {call.anchor.tree for call in calls}
    return any(s.subject.tree in files and s.keeping(TOOL_USE) for s in trip.switches.all)


def _chat_messages(trip: RoundTrip) -> Iterator[_Rebuilding]:
    written = (each for each in written_without_thinking(trip) if _are_replies_kept(trip, each[1]))
    keepers = {store.node.scope for history in trip.histories for store in history.stores}
    for node, receivers in (*written, *thinned(trip)):
        # Each loop that writes a turn for its own history has to be mended by itself.
        is_own = node.scope in keepers and roles(trip.graph, node) == {"assistant"}
        yield _Rebuilding(node, receivers, receivers if is_own else [])
