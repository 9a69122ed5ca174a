"""Whether a history sends thinking blocks back, and the evidence for it."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.flow.cells import Edge, Grade, Op, Path, node_of
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import NEAR, Rules, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.blocks import THINKING, own_kind
from lint_thinking.map.history import (
    LIST,
    MESSAGE_MEMBERS,
    History,
    arriving,
    is_state,
    message_states,
)
from lint_thinking.map.messages import written_role
from lint_thinking.map.persistence import is_put_in_a_row, is_saved
from lint_thinking.map.queries import query_of
from lint_thinking.map.quoting import note
from lint_thinking.map.replies import BLOCK, Replies
from lint_thinking.map.resuming import is_only_text
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax.fields import ANY, ITEM, entries_of, is_own_field, writes_through
from lint_thinking.syntax.nodes import (
    Compare,
    Const,
    Dict,
    Function,
    Index,
    Node,
    Parameter,
    Text,
    integer_of,
    last_name,
    string_of,
)
from lint_thinking.syntax.scopes import class_around

#: The converter and the history are near the request; what is further off adds nothing.
_MOST_STEPS = 12_000
_THINKING = frozenset({"thinking", "redacted_thinking", "thinking_blocks"})
_SIGNED = ("signature_delta", "redacted_thinking", "thinking_blocks", "signature")
#: Where a signature is in a message, on each route.
_SIGNATURES: list[Path] = [
    ("content", ITEM, "signature"),
    ("content", ITEM, "thinking"),  # A block that has lost its signature is still sent.
    ("content", ITEM, "reasoningContent", "reasoningText", "signature"),
    ("thinking_blocks", ITEM, "signature"),
]


def weigh_replay(history: History, replies: Replies, stated: bool) -> None:
    """Sets `replays`, `evidence` and `signed`."""
    graph, signatures = history.graph, replies.signature
    wanted = [s for call in history.calls for s in _signature_states(call)]
    stored = [store for store in history.stores if signatures.has(store.source)]
    stored = stored or [s for s in history.stores if _is_signed_afterwards(s, signatures)]
    ends = arriving(signatures, history.calls)
    if stored and ends:
        saved = [s for s in signatures.states if is_saved(graph, s.cell)] if history.loads else []
        saved = [each for each in saved if not is_only_text(signatures, each)]
        history.replays, history.signed = True, signatures.leading_to([*ends, *saved])
        history.stores = stored
        if saved:  # What a query leaves out then has thinking in it.
            rows = (query_of(graph, node) for node in history.origins.nodes(LIST))
            history.queries = list(dict.fromkeys([*history.queries, *filter(None, rows)]))
        history.evidence = [
            note(store.node, "the reply is stored with its thinking") for store in stored
        ]
        return
    sources = backward(
        graph,
        wanted,
        Rules(loose_keys=False, deepest=5, typed=False, budget=_MOST_STEPS, step=_as_a_reply),
    )
    if stated:
        history.replays = True
        history.evidence = [note(c.site, "the settings say so") for c in history.calls][:1]
    elif sign := next(_signs(history, sources, signatures, stored), None):
        history.replays, history.evidence = True, [note(*sign)]
    else:
        why = (
            "its thinking is not sent back"
            if stored
            else "the reply is stored without its thinking"
        )
        history.evidence = [note(store.node, why) for store in stored or history.stores]
    if history.replays:  # A summary or a notice in the assistant's name is no reply.
        history.stores = [s for s in history.stores if not _is_text(history, s)] or history.stores


def _is_signed_afterwards(store: Edge, signatures: Trace) -> bool:
    """The stored turn gets its thinking in a later step.

    turns.append(as_turn(reply))
    turns[-1]["thinking_blocks"] = reply.thinking_blocks
    """
    turns = node_of(store.target)
    lasts = (x for x in turns.scope.own(Index) if integer_of(x.key) == -1 and x.order > turns.order)
    writes = (w for last in lasts if last.base.form == turns.form for w in writes_through(last))
    return any(write.value and signatures.has(write.value) for write in writes)


def _signs(
    history: History, sources: Trace, signatures: Trace, stored: list[Edge]
) -> Iterator[tuple[Node, str]]:
    """The evidence that there is short of a whole way from reply to request, surest first."""
    ends = arriving(signatures, history.calls)
    kept = any(sources.has(home.cell) for home in history.homes)
    is_forwarded = history.foreign and not (history.stores or history.queries)
    if is_forwarded and kept and _returns_thinking(history, signatures):
        yield node_of(history.homes[0].cell), "blocks are passed on as they come"
    if history.foreign and not history.owners and (asked := _asks_for_thinking(sources)):
        yield asked, "the caller's thinking blocks are sent"
    for cell, *_ in signatures.states if history.queries and kept else ():
        if is_saved(history.graph, cell) or is_put_in_a_row(history.graph, cell):
            yield node_of(cell), "the reply is saved with its thinking"
    if (written := _written_signatures(sources)) and (
        stored or _may_be_signed(history, sources) or _is_in_a_part(history, signatures, ends)
    ):
        yield written[0], "a thinking block is sent"
    if (whole := _kept_whole(sources, signatures)) and _has_room(history, sources):
        yield whole, "a reply's block is kept whole, and such blocks are sent"
    if handling := _unfollowed_handling(history, sources):
        yield handling, "the adapter handles signed thinking, and a stored turn can hold its blocks"
    if aside := _set_aside_by_adapter(history, signatures, ends):
        yield aside, "the adapter keeps the reply's blocks, and sends them back"
    if stored and kept:
        yield stored[0].node, "the reply is stored with its thinking"


def _signature_states(call: ApiCall) -> list[State]:
    return [state for inner in _SIGNATURES for state in message_states(call, inner)]


def _as_a_reply(state: State, edge: Edge, following: State) -> State | None:
    """Any text that an unknown call is given could otherwise pass for a list of blocks."""
    if edge.summed_up or following.path.count("content") > 1:
        return None
    is_users = edge.op is Op.PUT and written_role(edge.node) == "user"
    if is_users and not edge.node.tree.spells(*_SIGNED):
        return None  # A converter that knows of no thinking may still pass on the user's blocks.
    return None if edge.op is Op.PASS and state.path[:1] != (ITEM,) else following


def _written_signatures(sources: Trace) -> list[Node]:
    return [
        edge.node
        for _, edge, after in sources.steps
        if edge.op is Op.PUT and edge.key in ("signature", "thinking") and not after.path
        if not isinstance(edge.source, Const)
    ]


def _asks_for_thinking(sources: Trace) -> Node | None:
    """`blocks = message.get("thinking_blocks")`, where those blocks are what is sent."""
    reads = (edge for _, edge, _ in sources.steps if edge.op is Op.GET)
    return next((edge.node for edge in reads if edge.key == "thinking_blocks"), None)


def _returns_thinking(history: History, signatures: Trace) -> bool:
    """A caller can only send back thinking that it was given."""
    entries = (node_of(home.cell) for home in history.homes)
    scopes = (entry.parent if isinstance(entry, Parameter) else entry.scope for entry in entries)
    results = (history.graph.result(f) for f in scopes if isinstance(f, Function))
    routes, steps = {call.route for call in history.calls}, history.list_steps()
    is_proxy = routes == {"http"} and all(edge.op is not Op.MAP for edge in steps)
    return any(map(signatures.has, results)) or (is_proxy and len(history.homes[0].path) > 1)


def _set_aside_by_adapter(history: History, signatures: Trace, ends: list[State]) -> Node | None:
    """`self.blocks[call_id] = reply.content`, to be looked up when that call is sent again."""
    owners = {class_around(call.site) for call in history.calls} - {None}
    puts = (e for _, e, _ in signatures.leading_to(ends).steps if e.mutates and e.key == ANY)
    kept = (e.node for e in puts if isinstance(e.target, Node) and is_own_field(e.target))
    return next((node for node in kept if class_around(node) in owners), None)


def _kept_whole(sources: Trace, signatures: Trace) -> Node | None:
    """`Raw(data=block.model_dump())`, where the ways from the reply and to the request meet."""
    for _, edge, after in sources.steps:
        is_field = is_state(edge.target) and after.path == ("signature",) and after.is_read
        if is_field and any(
            s.tag == BLOCK and not s.path for s in signatures.by_cell.get(edge.source, ())
        ):
            return edge.node
    return None


def _may_be_signed(history: History, sources: Trace) -> bool:
    """The request can carry a signature. Can this history be where it comes from?"""
    return not history.stores or _has_room(history, sources)


def _is_in_a_part(history: History, signatures: Trace, ends: list[State]) -> bool:
    """The signature gets there by a field of a part that changes, so its object is not followed.

    class Thought:
        def merge(self, more): self.signature += more.signature
    """
    fields = (state.cell for state in signatures.leading_to(ends).reached)
    is_kept = any(
        is_state(cell) and own_kind(last_name(node_of(cell))) == THINKING for cell in fields
    )
    return is_kept and not all(_is_text(history, store) for store in history.stores)


def _unfollowed_handling(history: History, sources: Trace) -> Node | None:
    """Two signs that agree where the way from the reply to the store is lost, as in a queue.

    turns.append(Turn(queue.get()))  # It has room for blocks,
    if kind == "signature_delta": ...  # and the adapter takes signatures.
    """
    if not _has_room(history, sources):
        return None
    keys = {edge.key for _, edge, _ in sources.steps if edge.op is Op.PUT} - {"content", "text"}
    for store in history.stores:  # `turn["raw"]`, which the converter sends as it is.
        paths = (state.path for state in sources.by_cell.get(store.source, ()))
        wanted = {path[0] for path in paths if path[1:] == (ITEM, "signature")} & keys
        if any(_is_given(history, store, key) for key in wanted):
            return store.node
    trees = {call.site.tree for call in history.calls}
    trees |= {edge.node.tree for edge in history.list_steps() if edge.op is Op.MAP}
    trees = {tree for tree in trees if tree.spells(*_THINKING)}
    words = [node for tree in trees for word in _SIGNED for node in tree.named(Node, word)]
    words = [word for word in words if not _is_only_sought(word)]
    # Other vendors sign tool calls.
    words = [
        w
        for w in words
        if w.label != "signature" or _THINKING.intersection(x.label for x in w.scope.walk())
    ]
    return min(words, key=lambda node: node.position, default=None)


def _is_given(history: History, store: Edge, key: str) -> bool:
    """Whether a stored turn may have this member. A converter also reads those of other roles."""
    trace = backward(history.graph, [State(store.source, (key,))], NEAR)
    return not trace.is_complete or any(edge.key == key for _, edge, _ in trace.steps)


def _is_only_sought(word: Node) -> bool:
    """`"redacted_thinking" in error`, `hasattr(delta, "signature")`: neither keeps anything."""
    test = word.parent
    is_sought = isinstance(test, Compare) and test.operator == "in" and word is test.left
    return (is_sought or last_name(test) == "hasattr") and word.label != "thinking_blocks"


def _is_text(history: History, store: Edge) -> bool:
    """Whether the stored turn is written out, with text for its content and no other blocks."""
    rules = NEAR
    made = [
        n for n in backward(history.graph, [State(store.source)], rules).nodes() if written_role(n)
    ]
    if isinstance(store.source, Dict) and not {*entries_of(store.source)} & MESSAGE_MEMBERS:
        return True  # `{"question": question, "answer": answer}`
    plain = {"role", "content", "tool_calls", "name", "timestamp"}
    if not made or any(entries_of(each).keys() - plain for each in made):
        return False
    whole = backward(history.graph, [State(store.source)], rules.but(inside=True, step=_itself))
    if any(
        e.mutates and e.op is Op.PUT and e.key.isidentifier() and e.key not in plain
        for _, e, _ in whole.steps
    ):
        return False
    content = backward(history.graph, [State(store.source, ("content",))], rules).nodes()
    blocks = backward(
        history.graph, [State(store.source, ("content", ITEM, "type"))], rules
    ).nodes()
    if blocks and all(string_of(each) in ("text", "tool_use") for each in blocks):
        return True
    if "thinking" in map(string_of, blocks):
        return False  # The same store takes the user's text too.
    return any(
        isinstance(n, Text) or string_of(n) == "" or last_name(n) in ("join", "text", "str")
        for n in content
    )


def _itself(state: State, edge: Edge, following: State) -> State | None:
    """To what is put in a value, but not on to what is put in that."""
    is_member = edge.op is Op.PUT and not state.path
    return None if state.tag or following.path[1:] else following.tagged(is_member or None)


def _has_room(history: History, sources: Trace) -> bool:
    """Whether a stored turn can hold the blocks that the converter reads a signature from."""
    is_unseen = not sources.is_complete or any(
        edge.op is Op.MAP and edge.grade is Grade.GUESSED for edge in history.list_steps()
    )
    stores = (store for store in history.stores if is_unseen or sources.has(store.source))
    return any(not _is_text(history, store) for store in stores)
