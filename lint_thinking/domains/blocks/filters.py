"""Code that lets only some types of block go back."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.domains.blocks.fixes import widening
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.facts.replies import Filter
from lint_thinking.facts.request import Request
from lint_thinking.flow.cells import Op
from lint_thinking.flow.simulation import Simulation, field_read
from lint_thinking.flow.states import State
from lint_thinking.map.blocks import EMPTY, OPTIONAL, REDACTED, TEXT, THINKING, TOOL_USE, own_kind
from lint_thinking.map.quoting import note
from lint_thinking.map.replies import BLOCK, CONTENT, REPLY, SIGNATURE, start_of
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.type_switches import BlockUse, TypeSwitch
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import Guard, conditions
from lint_thinking.syntax.fields import ITEM, read_of
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned
from lint_thinking.syntax.tree import remembered

#: Only ever silences: a member that marks or holds a redacted block's payload.
_REDACTED_MEMBER = re.compile(r"(is_)?(redacted|encrypted)(?!_thinking$|Content$)\w*")
_PARTS_OF_BLOCKS = ("delta", "reasoningContent", "reasoningText")


def outermost(trip: RoundTrip) -> Iterator[TypeSwitch]:
    """A helper is judged as a part of the code that hands it the block."""
    for switch in trip.switches.all:
        is_delta = _read_as(switch) in _PARTS_OF_BLOCKS or trip.holding(switch.subject, REPLY)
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


def _read_as(switch: TypeSwitch) -> str:
    """The member of an event that the block is, if it comes from a stream."""
    given = assigned(switch.subject) or switch.subject
    return _key_of(given.kids[0] if isinstance(given, n.BoolOp) else given)


def origins_of(trip: RoundTrip, switch: TypeSwitch) -> list[ApiCall]:
    return trip.origins(switch.subject, BLOCK)


def filters(trip: RoundTrip) -> Iterator[Filter]:
    for switch in outermost(trip):
        if found := _judged(trip, switch):
            yield found


def _judged(trip: RoundTrip, switch: TypeSwitch) -> Filter | None:
    thinking, redacted = thinking_kept(trip, switch), switch.keeping(REDACTED)
    if not thinking and (not redacted or _read_as(switch) == "content_block"):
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
        s for s in trip.switches.all if s is not switch and s.subject.scope is _home(switch)
    ]
    if test is None or _has_no_type_for_redacted(trip, switch, test, bool(thinking)):
        offered.discard(REDACTED)
    elif thinking and REDACTED not in keeps and _keeps_redacted(trip, switch, siblings):
        keeps.add(REDACTED)
    elif not thinking and (not switch.keeping(TEXT) or _is_split(switch, siblings)):
        return None
    place = _line_to_change(trip, test) if test else switch.code
    emptiness = telling_test(switch, THINKING, EMPTY) if EMPTY not in keeps else None
    if emptiness is None and thinking:
        keeps.add(EMPTY)
    is_partial = REDACTED in offered and (REDACTED in keeps) != (THINKING in keeps)
    is_partial &= not telling_test(switch, THINKING, EMPTY)
    blocks = [] if place in switch.code else [note(switch.subject, "the blocks")]
    words = switch.code.find(n.Const) if REDACTED not in keeps else []
    named = [word for word in words if word.value == REDACTED and word not in place]
    return Filter(
        place.at,
        frozenset(keeps & offered),
        frozenset(offered - keeps),
        requests,
        replayed,
        emptiness.at if emptiness else None,
        widening(trip, switch, place) if is_partial else None,
        (_home(switch) if rebuilds or _read_as(switch) == "content_block" else switch.code).at,
        rebuilds and (not origins or bool(trip.graph.classes_of(switch.subject))),
        (*blocks, *(note(word, "they are passed over here") for word in named)),
    )


def _home(switch: TypeSwitch) -> Node:
    return switch.code if isinstance(switch.code, n.Scope) else switch.code.scope


def _is_whole(use: BlockUse) -> bool:
    return use.member is None


def _rebuilds(switch: TypeSwitch, thinking: list[BlockUse]) -> bool:
    """Whether a thinking block is made into something else, rather than passed on as it is."""
    whole = [use.node for use in thinking if _is_whole(use)]
    makers = (node.parent.parent for node in whole if isinstance(node.parent, n.Keyword))
    if any(own_kind(n.last_name(maker)) == THINKING for maker in makers):
        return True
    return len(whole) < len(thinking) and not (whole and any(map(_is_whole, switch.uses(TEXT))))


def thinking_kept(trip: RoundTrip, switch: TypeSwitch) -> list[BlockUse]:
    """A block that is rebuilt with no signature is kept too, though not intact."""
    if found := switch.keeping(THINKING):
        return found
    uses = switch.uses(THINKING)
    codes = {switch.code, *(use.node.scope for use in uses if use.node is not use.top)}
    origins = origins_of(trip, switch)
    made = (b.node for b in trip.built_in(codes, THINKING) if trip.destinations(b.node, origins))
    return [BlockUse(b, THINKING, u.top, u.certain) for b in made for u in uses if u.node in b]


def _kept(
    trip: RoundTrip, switch: TypeSwitch, kind: str, thinking: list[BlockUse], linked: bool
) -> bool:
    """Where thinking is traced to a request, a block that only goes elsewhere is not kept."""
    uses = switch.keeping(kind)
    if linked and thinking and kind != REDACTED and all(map(_is_whole, thinking)):
        return any(use.member or trip.receivers(use.node) for use in uses)
    return bool(uses)


def _is_rebuilt_for_replay(
    trip: RoundTrip, switch: TypeSwitch, origins: list[ApiCall], receivers: list[ApiCall]
) -> bool | None:
    """A signature has no other use, unless the blocks are also kept as they came.

    thoughts.append(Thought(block.thinking, block.signature))
    turn.raw = reply.content  # With this, the thoughts may be only for show.
    """
    if is_kept_whole_too(trip, switch, origins, REDACTED):
        return None
    if origins or receivers:
        return True
    made = trip.built_in(trip.helpers(switch.code, 1), THINKING)
    named = any(own_kind(name.name) == THINKING for name in switch.code.find(n.Name))
    if not (made or named) or not trip.replays or not trip.speaks_wire(switch.subject):
        return None
    # Where other code provides for redacted blocks, this may be for a view or an export.
    return bool(trip.near(switch.subject)) or all(b.kind != REDACTED for b in trip.built)


def is_kept_whole_too(
    trip: RoundTrip, switch: TypeSwitch, origins: list[ApiCall], kind: str = THINKING
) -> bool:
    home = _home(switch)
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
        return all(any(map(_is_whole, copy.uses(kind))) for kind in (THINKING, REDACTED, TOOL_USE))
    is_copy = isinstance(parent, n.Call) and parent.name in ("list", "tuple", "deepcopy")
    return isinstance(parent.parent if is_copy else parent, (n.Pair, n.Keyword))


def _leads_to(trip: RoundTrip, cell: object, switch: TypeSwitch) -> bool:
    """Whether the list is only wrapped up on its way to the switch."""
    trace = trip.fresh
    ways = trace.leading_to(trip.holding(switch.subject, BLOCK))
    return any(state.cell is cell for state in ways.reached)


def _is_passed_for_replay(trip: RoundTrip, switch: TypeSwitch, uses: list[BlockUse]) -> bool | None:
    """With no trace to a request. False holds the finding back, and None drops it."""
    whole = [use.node for use in uses if _is_whole(use)]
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
    is_stored = isinstance(statement, n.Assign) and _key_of(statement.kids[0]) == "thinking_blocks"
    reads = switch.source.walk() if switch.source else []
    return is_stored and any(_key_of(node) == "thinking_blocks" for node in reads)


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
        return node is parent.value and _key_of(parent.targets[0]) == "content"
    key = parent.key.label if isinstance(parent, n.Pair) else n.last_name(parent)
    return isinstance(parent, (n.Pair, n.Keyword)) and key == "content"


def _key_of(node: Node) -> str:
    return read.key if (read := read_of(node)) else ""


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


def _keeps_redacted(trip: RoundTrip, switch: TypeSwitch, siblings: list[TypeSwitch]) -> bool:
    """In another loop of the function, or under another name."""
    keepers = [other for other in siblings if other.keeping(REDACTED)]
    apart = [other for other in keepers if not other.keeping(TEXT)]
    if any(map(_is_whole, switch.keeping(THINKING))) and switch.keeping(TOOL_USE):
        # The turn itself is filtered, so what is done with redacted blocks elsewhere is no help.
        codes = [switch.code]
        if any(_has_same_source(other, switch) for other in apart):
            return True
    elif apart or any(_has_same_source(other, switch) for other in keepers):
        return True
    else:
        codes = [*trip.helpers(switch.code, 1), _home(switch)]
        codes += [link.site.scope for link in trip.graph.callers(switch.code)]
    functions = [code for code in codes if not isinstance(code, n.Module)]
    if any("data" in b.members for b in trip.built_in(functions, REDACTED)):
        return True
    reads = (field_read(trip.graph, x) for code in codes[:1] for x in code.walk())
    return any(read and _REDACTED_MEMBER.fullmatch(read.key) for read in reads)


def _has_same_source(one: TypeSwitch, other: TypeSwitch) -> bool:
    if not one.source or not other.source or one.source.form != other.source.form:
        return False
    return all(s.code.statement.kids[0].form != one.source.form for s in (one, other))


def _is_split(switch: TypeSwitch, siblings: list[TypeSwitch]) -> bool:
    """Whether the thinking that one loop leaves out is taken by another."""
    return any(s.keeping(THINKING) and _has_same_source(s, switch) for s in siblings)


def _has_no_type_for_redacted(trip: RoundTrip, switch: TypeSwitch, test: Node, keeps: bool) -> bool:
    """The project's own class for thinking may stand for both kinds."""
    graph = trip.graph
    if keeps and not origins_of(trip, switch) and _is_kept_under_another_name(trip, switch):
        return True
    named = [x for x in test.walk() if own_kind(n.last_name(x)) == THINKING]
    own = [cls for name in named for cls in graph.classes.named_by(name)]
    own += [c for c in graph.classes_of(switch.subject) if not origins_of(trip, switch)]
    from_sdk = any("anthropic" in full for name in named for full in graph.library_names(name))
    if not own and (from_sdk or not named):
        return False
    fields = (field for cls in own for field in graph.classes.declared_fields(cls))
    if any(map(_REDACTED_MEMBER.fullmatch, fields)) or not _holders_of_redacted(trip).isdisjoint(
        own
    ):
        return True
    if any(b.kind == REDACTED and not b.wire for b in trip.built):
        return False
    spelt = graph.program.spells(REDACTED, "redactedContent")
    return spelt or not keeps or any(map(_is_whole, switch.keeping(THINKING)))


def _holders_of_redacted(trip: RoundTrip) -> set[n.Class]:
    """`ThinkingPart(signature=block.data)`, in a parser's branch for redacted blocks."""
    payloads = (use.node for s in trip.switches.all for use in s.keeping(REDACTED) if use.member)
    calls = (call for node in payloads if (call := lookups.handed_to(node)))
    return {cls for call in calls for cls in trip.graph.classes_called(call.callee)}


def _is_kept_under_another_name(trip: RoundTrip, switch: TypeSwitch) -> bool:
    """Whether a parser makes redacted blocks into something that the switch may provide for."""
    if any(map(_is_whole, switch.keeping(THINKING))) or any(b.kind == REDACTED for b in trip.built):
        return False
    parsers = (
        s for s in trip.switches.all if origins_of(trip, s) or _read_as(s) == "content_block"
    )
    kept = any(parser.keeping(REDACTED) for parser in parsers)
    return kept and not any(
        s.tag == BLOCK and not s.path
        for s in trip.carrying(REDACTED).by_cell.get(switch.subject, ())
    )


def telling_test(switch: TypeSwitch, kind: str, other: str) -> Node | None:
    """The first test that comes out differently for two kinds of block."""
    for form in switch.forms:
        if found := _first_difference(
            switch.simulations(kind)[form], switch.simulations(other)[form]
        ):
            return found
    lost = [use for use in switch.keeping(kind) if use not in switch.uses(other)]
    tests = [test for use in lost for test in conditions(use.top, switch.code)]
    return tests[-1] if tests else next((use.node for use in lost), None)


def _first_difference(one: Simulation, other: Simulation) -> Node | None:
    for node in _tests_and_calls(one.code):
        if isinstance(node, n.Case):
            guard = Guard(node, True)
            if one.allows(guard) != other.allows(guard) and one.runs(node) is not False:
                differs = node.guard and one.holds(node.guard) != other.holds(node.guard)
                return node.guard if differs else node.pattern
        elif _is_test(node) and one.holds(node) != other.holds(node):
            if one.runs(node) is False and other.runs(node) is False:
                continue
            inner = map(_first_difference, one.enter(node), other.enter(node))
            return next(filter(None, inner), node)
        elif isinstance(node, n.Call) and one.runs(node) is not False:
            inner = map(_first_difference, one.enter(node), other.enter(node))
            if found := next(filter(None, inner), None):
                return found
    return None


@remembered
def _tests_and_calls(code: Node) -> list[Node]:
    """In the order in which they run."""
    found = (x for x in code.walk() if isinstance(x, (n.Case, n.Call)) or _is_test(x))
    return sorted(found, key=lambda x: x.pattern.order if isinstance(x, n.Case) else x.order)


def _is_test(node: Node) -> bool:
    parent = node.parent
    if isinstance(node, (n.Compare, n.Not)) or n.last_name(node) in ("isinstance", "hasattr"):
        return isinstance(node, (n.Compare, n.Not, n.Call))
    in_test = isinstance(parent, n.BoolOp) and not isinstance(parent.parent, (n.Assign, n.Keyword))
    in_clause = isinstance(parent, n.Clause) and node in parent.conditions
    is_plain = not isinstance(node, n.BoolOp)
    return is_plain and (in_test or in_clause or getattr(parent, "test", None) is node)


def _line_to_change(trip: RoundTrip, test: Node) -> Node:
    """The list of types, where the test takes it from a constant."""
    if isinstance(test, n.Compare) and test.operator.endswith("in"):
        for made in lookups.sources(trip.graph, [(test.right, ())]):
            listed = made.kids[1] if isinstance(made, n.Call) and made.kids[1:] else made
            if made not in test and any(n.string_of(kid) == THINKING for kid in listed.kids):
                return listed if listed.tree is test.tree else test
    return test
