"""Where the parts of a reply go."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from lint_thinking.flow.cells import Cell, Edge, Grade, Op, Place
from lint_thinking.flow.constants import literal
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.reads import field_read
from lint_thinking.flow.simulation import Simulation
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import Rules, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.blocks import (
    THINKING,
    essential,
    own_kind,
)
from lint_thinking.map.routes.call import ApiCall
from lint_thinking.map.thinking_filters import ThinkingFilter, field_removals, thinking_filter
from lint_thinking.map.type_switches import TypeSwitches
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.fields import ANY, ITEM, entries_of, read_of
from lint_thinking.syntax.nodes import Node

# The tags of the traces: which part of a reply the value is.
#: An HTTP response, or text from it that has not been parsed.
RAW = "raw"
#: A message, a stream, an event, or anything else around the blocks.
REPLY = "reply"
#: The same in litellm's shape, where `content` is only the text.
COMPLETION = "completion"
CONTENT, BLOCK, SIGNATURE = "content", "block", "signature"
#: Anything else that is read or computed from a block.
TAKEN = "taken"
#: Tool calls that are not blocks, as litellm gives them or a Converse stream starts them.
CALLS = "calls"

#: How far inside other values each part is followed.
_DEEPEST = {RAW: 1, REPLY: 2, COMPLETION: 2, CONTENT: 4, BLOCK: 5, SIGNATURE: 5, TAKEN: 4, CALLS: 4}
_MOST_KEYS = 3
#: All replies are followed in one trace, and many requests must not use each other's steps up.
_STEPS_FOR_A_REPLY = 60
_TEXT_KEYS = frozenset({"text", "arguments", "partial_json", "name", "id", "model"})
_ENVELOPES = frozenset(
    {ITEM, "message", "output", "choices", "body", "stream", "delta", "data", "chunk", "bytes"}
    | {"current_message_snapshot", "snapshot", "result", "response", "raw", "contentBlockDelta"}
    | {"contentBlockStart", "reasoningContent", "provider_specific_fields", "additional_kwargs"}
)
_PARTS = {
    "content": CONTENT, "content_blocks": CONTENT, "thinking_blocks": CONTENT,
    "content_block": BLOCK, "signature": SIGNATURE, "text": TAKEN, "text_stream": TAKEN,
    "tool_calls": CALLS, "partial_json": TAKEN, "thinking": TAKEN, "reasoning_content": TAKEN,
    "start": CALLS, "toolUse": CALLS,
}  # fmt: skip
_INNER_BLOCKS = ("reasoningContent", "reasoningText")
_SPLITTING = re.compile(r"\w*(iter|read|split|partition|json|text)\w*")
_TEXT_OF_STREAM = ("get_final_text", "text")
#: Functions that give the text that they are given, reshaped.
_RESHAPING = frozenset(
    {"join", "str", "strip", "lstrip", "rstrip", "replace", "format", "sub", "dedent", "split"}
    | {"b64encode", "b64decode"}
)


#: Says of an edge, and of the state that it leads to, that a trace ends before it.
Stop = Callable[[Edge, State], bool]


class Replies:
    def __init__(
        self, graph: Graph, calls: Iterable[ApiCall], switches: TypeSwitches | None = None
    ) -> None:
        self._graph = graph
        self.calls = [call for call in calls if call.gives_reply]
        self.switches = switches or TypeSwitches(graph)
        self._sites = {call.site for call in self.calls}
        self._subsets: dict[frozenset[ApiCall], Replies] = {}

    def of(self, calls: Iterable[ApiCall]) -> Replies:
        """The same for some of the calls."""
        chosen = frozenset(calls)
        if chosen not in self._subsets:
            subset = Replies(self._graph, (c for c in self.calls if c in chosen), self.switches)
            subset._sites = self._sites
            self._subsets[chosen] = subset
        return self._subsets[chosen]

    @cached_property
    def content(self) -> Trace:
        """Anything taken from a reply's content, and the reply around it."""
        return self.follow(None)

    @cached_property
    def signature(self) -> Trace:
        """A thinking block's signature, and the block, list or reply around it."""
        return self.follow(THINKING)

    def calls_behind(self, trace: Trace, states: Iterable[State]) -> list[ApiCall]:
        reached = trace.leading_to(states).reached
        found = (each for state in reached for each in self._by_start.get(state, ()))
        return [call for _, call in sorted(found, key=lambda each: each[0])]

    @cached_property
    def _by_start(self) -> dict[State, list[tuple[int, ApiCall]]]:
        found = defaultdict(list)
        for number, call in enumerate(self.calls):
            found[start_of(call)].append((number, call))
        return found

    def follow(
        self,
        kind: str | None,
        starts: Iterable[State] | None = None,
        stop: Stop | None = None,
        by_value: bool = True,
    ) -> Trace:
        """Blocks of one type, by default from every reply, as far as the tests let them pass."""

        def step(before: State, edge: Edge, after: State) -> State | None:
            found = self._step(kind, before, edge, after)
            return None if found is None or (stop and stop(edge, found)) else found

        def read_by_helper(state: State) -> Iterator[State]:
            edge = self._helper_read(state.cell) if state.is_read else None
            if edge and state.path[:1] in ((), (edge.key,)):
                yield from filter(None, [step(state, edge, State(edge.target, state.path[1:]))])

        # `content: str` is often given a list of blocks.
        rules = Rules(inside=True, derived=True, by_value=by_value, typed=False, step=step)
        starts = map(start_of, self.calls) if starts is None else starts
        rules = rules.but(extra=read_by_helper, per_start=_STEPS_FOR_A_REPLY)
        return forward(self._graph, starts, rules)

    def _step(self, kind: str | None, before: State, edge: Edge, after: State) -> State | None:
        tag: str | None = str(before.tag)
        if edge.op in (Op.PASS, Op.DERIVE) and edge.target in self._sites:
            return None
        if edge.crossing > 0 and self._helper_read(edge.source):
            return None
        if not before.is_read:
            pass
        elif edge.op is Op.DERIVE or (edge.op is Op.PASS and tag == TAKEN and not before.path):
            tag = _computed(before, edge)
        elif edge.op is Op.GET and not before.path:
            tag = _part(str(tag), edge, self._key_of(edge))
        elif edge.op is Op.GET and before.path[0] not in (ITEM, key := self._key_of(edge)):
            # A key that is not written out is taken to be an index or an id, not a member's name.
            is_member = (
                isinstance(edge.node, n.Attribute) if key != ANY else before.path[0].isidentifier()
            )
            tag = None if is_member else tag
        elif tag == RAW and edge.op is Op.CLONE and n.last_name(edge.node) in ("json", "loads"):
            tag = REPLY
        elif tag == SIGNATURE and after.path == (SIGNATURE,) and _builds_block(after.cell):
            after, tag = after._replace(path=()), BLOCK
        # `return request, model` only carries a gateway's message to its request.
        is_carried = tag == COMPLETION and after.path[:2] == ("0", "messages")
        if tag is None or after.nesting - is_carried > _DEEPEST[tag]:
            return None
        if self.is_spurious(edge, after):
            return None
        if tag in (REPLY, COMPLETION) and not after.path and self._is_text(edge):
            return None
        is_text = tag in (TAKEN, SIGNATURE, RAW) and not after.path
        if not is_text and _holds_text(after, tag):
            return None
        if kind and before.is_read and self._is_stopped(kind, edge, after, tag):
            return None
        return after.tagged(tag)

    def _is_text(self, edge: Edge) -> bool:
        """`body.get("response", "")`, or the result of a `-> str`, is no reply around blocks."""
        cell, graph = edge.target, self._graph
        if isinstance(cell, Place):
            is_scalar = cell.kind == "result" and cell in graph.scalars
            return is_scalar and not graph.allows(cell, (CONTENT,), frozenset())
        is_lookup = edge.op is Op.GET and isinstance(cell, n.Call) and cell.name == "get"
        return is_lookup and n.string_of(cell.kids[-1]) == ""

    def _helper_read(self, cell: Cell) -> Edge | None:
        """`helper(cell, "key")` as the one read that it is, which the helper's body cannot show."""
        call = cell.parent if isinstance(cell, Node) else None
        read = field_read(self._graph, call) if isinstance(call, n.Call) else None
        if call is None or read is None or read.base is not cell or read_of(call):
            return None
        return Edge(cell, call, Op.GET, call, read.key)

    def _key_of(self, edge: Edge) -> str:
        node = edge.node
        if edge.key != ANY or not isinstance(node, (n.Index, n.Call)):
            return edge.key
        key = literal(self._graph, node.key if isinstance(node, n.Index) else node.argument(0))
        return key if isinstance(key, str) else ANY

    def is_spurious(self, edge: Edge, after: State) -> bool:
        """Whether a step is one that only the graph's merging of unrelated values allows."""
        keys = [key for key in after.path if key != ITEM]
        if len(keys) > min(len(set(keys)), _MOST_KEYS) or (
            not after.is_read and edge.grade is Grade.GUESSED
        ):
            return True
        is_field = isinstance(edge.target, Place) and edge.target.kind == "field"
        # A change to one object's field is not one to all that the field is given.
        return not after.is_read and is_field and not isinstance(edge.source, (n.Name, n.Bind))

    def _is_stopped(self, kind: str, edge: Edge, after: State, tag: object) -> bool:
        cell = after.cell
        if tag in (TAKEN, CALLS) or (tag == SIGNATURE and SIGNATURE not in essential(kind)):
            return True
        if edge.op is Op.COPY and n.last_name(edge.node) in ("filter", "filterfalse"):
            items = (
                p for link in self._graph.callees(edge.node) for p in link.function.parameters[-1:]
            )
            return any(not self.switches.of(item).uses(kind) for item in items)
        if not isinstance(cell, Node) or not (
            type(cell) is n.Name or field_read(self._graph, cell)
        ):
            return False
        if (tag, after.path) in ((CONTENT, ()), (BLOCK, (ITEM,))):
            asks = any(
                n.last_name(x) == "isinstance" for test in conditions(cell) for x in test.walk()
            )
            return asks and Simulation(self._graph, cell, (BLOCK,)).runs(cell, cell.scope) is False
        if tag != BLOCK or after.path:
            return False
        return not self.switches.of(cell).may_run(kind, cell)

    @cached_property
    def thinking_filters(self) -> list[ThinkingFilter]:
        found = [each for switch in self.switches.all if (each := thinking_filter(switch))]
        return [*found, *field_removals(self._graph)]


def start_of(call: ApiCall) -> State:
    tag = {"http": RAW, "invoke_model": RAW, "litellm": COMPLETION}.get(call.route, REPLY)
    return State(call.reply, (), tag)


def _part(tag: str, edge: Edge, key: str) -> str | None:
    """What a read gives."""
    key = ITEM if key.isdigit() else key
    if tag == CONTENT:
        return BLOCK if key in (ITEM, ANY) else None
    if tag == BLOCK:
        if key in (*_INNER_BLOCKS, ANY):
            return BLOCK if key != ANY else SIGNATURE
        return {SIGNATURE: SIGNATURE, "toolUse": CALLS, "type": None}.get(key, TAKEN)
    if tag == CALLS:
        return CALLS if key in (ITEM, ANY, "function", "toolUse") else TAKEN
    if tag in (SIGNATURE, TAKEN):
        return None
    if tag == RAW and key in ("text", "content") and isinstance(edge.node, n.Attribute):
        return RAW
    if tag == COMPLETION and key == "content":
        return TAKEN
    return tag if key in _ENVELOPES else _PARTS.get(key)


def _computed(before: State, edge: Edge) -> str | None:
    node, tag = edge.node, str(before.tag)
    name = n.last_name(node)
    if tag == RAW:
        is_receiver = isinstance(node, n.Call) and node.receiver is edge.source
        return RAW if name in _RESHAPING or (is_receiver and _SPLITTING.fullmatch(name)) else None
    if tag in (REPLY, COMPLETION):
        return TAKEN if name in _TEXT_OF_STREAM else None
    reshapes = isinstance(node, n.Text) or (isinstance(node, n.Call) and name in _RESHAPING)
    if not reshapes or before.path not in ((), (ITEM,)):
        return None
    return SIGNATURE if tag == SIGNATURE else TAKEN


def _holds_text(after: State, tag: str) -> bool:
    """Whether a step is into a member that is text in every message format."""
    keys = {*(after.path[:-1] if tag in (TAKEN, SIGNATURE) else after.path)}
    keys |= {after.cell.name} if isinstance(after.cell, n.Attribute) else set()
    return not _TEXT_KEYS.isdisjoint(keys) or ("delta" in keys and tag in (CONTENT, BLOCK))


def _builds_block(cell: Cell) -> bool:
    if not isinstance(cell, (n.Dict, n.Call)):
        return False
    kind = n.string_of(entries_of(cell).get("type")) or own_kind(n.last_name(cell))
    return kind == THINKING
