"""Where a piece of code stands between a reply and a request."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable
from functools import cache, cached_property

from lint_thinking.domains.blocks.built import COPIED, Built, built_blocks
from lint_thinking.facts.request import Request
from lint_thinking.findings import Location
from lint_thinking.flow.cells import Cell, Edge, Op, Path
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import Rules, State, paths_match
from lint_thinking.flow.trace import Trace
from lint_thinking.map.blocks import EMPTY, REDACTED, TEXT, THINKING, TOOL_USE, names_claude
from lint_thinking.map.history import History
from lint_thinking.map.replies import (
    BLOCK,
    CONTENT,
    RAW,
    REPLY,
    SIGNATURE,
    TAKEN,
    Replies,
    start_of,
)
from lint_thinking.map.routes import ApiCall
from lint_thinking.map.routes.call import calls_by_scope
from lint_thinking.map.type_switches import TypeSwitch
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, ITEM, entries_of, is_target
from lint_thinking.syntax.nodes import Node

_CALLER_DEPTH = 3
#: How a path ends when a block is on its own, in a list or in a pair.
_LISTED = ((), (ITEM,), ("0",), ("1",))
_WIRE_WORDS = (
    "tool_use", "redacted_thinking", "signature_delta", "reasoningContent", "anthropic",
    "ToolUseBlock", "ThinkingBlockParam",
)  # fmt: skip
_OTHER_WIRE_WORDS = (
    "choices", "reasoning_content", "function_call_output", "functionCall", "thoughtSignature",
    "encrypted_content",
)  # fmt: skip


class RoundTrip:
    def __init__(
        self,
        graph: Graph,
        calls: dict[ApiCall, tuple[Request, ...]],
        replies: Replies,
        histories: list[History],
    ) -> None:
        self.histories = histories
        #: The content of the turns that callers outside the project send back.
        self._given = [
            State(home.cell, (*home.path, "content"), CONTENT)
            for history in histories
            if history.foreign and history.replays and not history.stores
            for home in history.homes
        ]
        self.graph, self.replies, self.switches = graph, replies, replies.switches
        self.all_calls = calls
        self.calls = [call for call, requests in calls.items() if requests]
        self.built: list[Built] = list(built_blocks(graph))
        self._numbers = {call: number for number, call in enumerate(calls)}
        self._calls_in = calls_by_scope(calls)
        self._sites_in = cache(self._calls_from)
        self._kinds_sent: set[tuple[ApiCall, str]] = set()
        self._carrying: dict[str, Trace] = {}
        self._unsigned: dict[Node, list[Built]] = {}
        self._origins: dict[tuple[Node, tuple[str, ...]], list[ApiCall]] = {}

    def requests(self, calls: Iterable[ApiCall]) -> tuple[Request, ...]:
        return tuple(r for call in dict.fromkeys(calls) for r in self.all_calls.get(call, ()))

    def asked(self, calls: list[ApiCall], read: Node) -> tuple[Request, ...]:
        """Leaves out the models that only other callers of a shared wrapper ask for."""
        sites = self._sites_in(frozenset(call.site.scope for call in calls)).get(read.scope)
        return tuple(r for r in self.requests(calls) if not sites or not sites <= r.not_through)

    def _calls_from(self, senders: frozenset[Node]) -> dict[Node, set[Location]]:
        """By function, its calls that lead to one of `senders`."""
        found: dict[Node, set[Location]] = defaultdict(set)
        for _ in range(_CALLER_DEPTH):
            links = [link for scope in senders for link in self.graph.callers(scope)]
            for site in (link.site for link in links if link.site.scope is not link.function):
                found[site.scope].add(site.at)
            senders = frozenset(link.site.scope for link in links)
        return found

    def built_in(self, codes: Iterable[Node], kind: str) -> list[Built]:
        return [b for code in codes for b in self.built if b.kind == kind and b.node in code]

    # Toward a request

    def _arrivals(self, trace: Trace, call: ApiCall) -> list[State]:
        """The states in which blocks are in the content of a request's messages."""
        keys = ("content", "thinking_blocks") if call.route == "litellm" else ("content",)
        return [
            state
            for node, path in call.expressions("messages")
            for state in trace.by_cell.get(node, ())
            for key in keys
            if state.tag in (BLOCK, CONTENT)
            and paths_match(state.path, (*path, ITEM, key, *[ITEM] * (state.tag == BLOCK)))
        ]

    @cached_property
    def _ways(self) -> dict[ApiCall, set[tuple[Cell, Path]]]:
        """For each request, where the blocks that it sends have been, as they are sent."""
        ways: dict[ApiCall, set[tuple[Cell, Path]]] = {call: set() for call in self.calls}
        losing = [switch for switch in self.switches.all if _may_lose_thinking(switch)]
        for kind in (THINKING, REDACTED, TOOL_USE):
            uses = (use for switch in losing for use in switch.uses(kind))
            passed = (use.node for use in uses if use.member is None)
            made = (block.node for block in self.built if block.kind in (kind, COPIED))
            starts = [State(node, (), BLOCK) for node in (*passed, *made)]
            starts += map(start_of, self.replies.calls)
            trace = self.replies.follow(kind, starts, self._is_detour, by_value=False)
            for call in self.calls:
                arrivals = self._arrivals(trace, call)
                self._kinds_sent.update([(call, kind)] if arrivals else [])
                states = trace.leading_to(arrivals).reached
                ways[call].update(
                    (s.cell, (*s.path, ITEM) if s.tag == CONTENT else s.path)
                    for s in states
                    if s.tag in (BLOCK, CONTENT)
                )
        return ways

    def _is_detour(self, edge: Edge, after: State) -> bool:
        """Of a trace through fields' own cells, which makes it needless to follow their objects."""
        made = edge.node
        if edge.op is not Op.PUT:
            return edge.op is Op.PASS and len(after.path) < 2
        if edge.key in ("content", "messages", ITEM):
            return n.string_of(entries_of(made).get("role")) == "user"
        return isinstance(made, n.Call) and bool(self.graph.classes_called(made.callee))

    def sent(self, path: Path = ()) -> list[Node]:
        """The blocks that go into a request, or with `(ITEM,)` the lists of them."""
        cells = {cell for way in self._ways.values() for cell, at in way if at == path}
        return sorted((c for c in cells if isinstance(c, Node)), key=lambda node: node.position)

    def receivers(self, *nodes: Node) -> list[ApiCall]:
        """The requests that these blocks, or lists of blocks, go into."""
        return self._in_order(call for node in nodes for call in self._receivers.get(node, ()))

    @cached_property
    def _receivers(self) -> dict[Cell, list[ApiCall]]:
        found = defaultdict(list)
        for call, way in self._ways.items():
            for cell in (cell for cell, path in way if path in ((), (ITEM,))):
                found[cell].append(call)
        return found

    def _in_order(self, calls: Iterable[ApiCall]) -> list[ApiCall]:
        return sorted(set(calls), key=self._numbers.__getitem__)

    def changes_reach(self, block: Node, key: str) -> list[ApiCall]:
        """The requests that see a change to a member of this very object."""
        return self.reached_from(State(block, (key,), SIGNATURE, 0))

    def reached_from(self, start: State) -> list[ApiCall]:
        trace = self.replies.follow(THINKING, [start], self._is_detour, False)
        return [call for call in self.calls if self.gets_to(trace, [call])]

    def turns_reached(self, starts: list[State], codes: list[Node] | None = None) -> list[Node]:
        """The first messages, other than the user's, whose content the values become."""

        def step(before: State, edge: Edge, after: State) -> State | None:
            inside = codes is None or any(edge.node in code for code in codes)
            is_stored = isinstance(before.cell, Node) and "role" in entries_of(before.cell)
            if not inside or edge.op is Op.PASS or edge.receives or is_stored:
                return None
            near = after.path[-1:] in _LISTED and len(after.path) <= 2 and edge.key != ANY
            return after if near and not self.replies.is_spurious(edge, after) else None

        steps = forward(self.graph, starts, Rules(by_value=True, step=step)).steps
        stores = (
            edge for before, edge, _ in steps if before.path in _LISTED[1:] and edge.op is Op.PUT
        )
        turns = (edge.node for edge in stores if edge.key == "content")
        roles = ((turn, entries_of(turn).get("role")) for turn in turns)
        return [
            t for t, role in roles if role and n.string_of(role) not in ("user", "tool", "system")
        ]

    def destinations(self, block: Node, origins: list[ApiCall]) -> list[ApiCall]:
        """Its `receivers`; or, where it joins the only turn made of a reply, that reply's call."""
        found = self.receivers(block)
        if found or not origins or self.replays:
            return found
        turns = self.turns_reached([State(block)])
        if not turns or any("stop_reason" in entries_of(turn) for turn in turns):
            return []
        steps = self.replies.of(origins).signature.steps
        stored = (e for _, e, after in steps if after.tag != SIGNATURE and _is_put_away(e, after))
        return [] if any(edge.node not in turns for edge in stored) else origins

    def carrying(self, kind: str) -> Trace:
        """Where the blocks of one type go, whether they come in a reply or are built."""
        if kind not in self._carrying:
            made = [State(b.node, (), BLOCK) for b in self.built if b.kind == kind]
            starts = [*map(start_of, self.replies.calls), *made]
            self._carrying[kind] = self.replies.follow(kind, starts)
        return self._carrying[kind]

    @cached_property
    def alterable(self) -> Trace:
        """Where the thinking blocks go that can be changed on their way back, callers' too."""
        own = self.carrying(THINKING)
        return self.replies.follow(THINKING, [*own.starts, *self._given]) if self._given else own

    def gets_to(self, trace: Trace, calls: Iterable[ApiCall] | None = None) -> bool:
        return any(
            paths_match(state.path[: len(path) + 1], (*path, ITEM))
            and state.tag != RAW
            and (state.tag != REPLY or len(state.path) == len(path) + 1)
            for call in (self.calls if calls is None else calls)
            for node, path in call.expressions("messages")
            for state in trace.by_cell.get(node, ())
        )

    def sends_thinking(self, calls: list[ApiCall]) -> bool:
        traced = any(self._ways.get(c) and (c, THINKING) in self._kinds_sent for c in calls)
        return traced or self.gets_to(self.carrying(THINKING), calls)

    @cached_property
    def replays(self) -> bool:
        """Whether anything in the project sends thinking back."""
        signed = any(b.kind == THINKING and b.wire and b.signature for b in self.built)
        return signed or self.gets_to(self.replies.signature)

    def sent_unsigned(self, text: Node) -> list[Built]:
        """The blocks that a reply's thinking text goes back in, where no signature is ever read."""
        if not self._builds_without_signatures or self.is_foreign(text):
            return []
        if text not in self._unsigned:
            trace = self.replies.follow(None, [State(text, (), TAKEN)], by_value=False)
            made = (b for b in self.built if b.kind == THINKING and not b.signature)
            kept = (b for b in made if not b.wire or self.receivers(b.node))
            self._unsigned[text] = [b for b in kept if any(map(trace.has, b.members.values()))]
        return self._unsigned[text]

    @cached_property
    def _sent_thinking(self) -> list[Built]:
        """The thinking blocks that are written for a request, unless a stream's are signed."""
        made = (b for b in self.built if b.kind == THINKING and b.wire and self.receivers(b.node))
        return [] if self.graph.program.spells("signature_delta") else list(made)

    @cached_property
    def _builds_without_signatures(self) -> bool:
        signed = self.replies.signature
        is_read = any(state.tag == SIGNATURE for state in signed.reached) or self.gets_to(signed)
        return bool(self._sent_thinking) and not is_read

    @property
    def only_sends_unsigned(self) -> bool:
        sent = self._sent_thinking
        return bool(sent) and not any(block.signature or ANY in block.members for block in sent)

    # From a reply

    @cached_property
    def fresh(self) -> Trace:
        """The parts of a reply, until they are stored in a turn."""
        return self.replies.follow(None, stop=_is_put_away)

    def fresh_from(self, calls: list[ApiCall]) -> Trace:
        return self.replies.follow(None, map(start_of, calls), _is_put_away)

    def is_given(self, key: str) -> bool:
        """Whether any dict or message in the project is given this key."""
        words = self.graph.program.named(Node, key)
        return any(
            "role" in entries_of(word.parent)
            if isinstance(word, n.Keyword)
            else is_target(word) or is_target(word.parent) or _is_key(word)
            for word in words
            if not isinstance(word, (n.Name, n.Bind, n.Parameter))
        )

    def holding(self, cell: Cell, *tags: str) -> list[State]:
        """The ways in which a value is itself one of these parts of a reply."""
        return [s for s in self.fresh.by_cell.get(cell, ()) if not s.path and s.tag in tags]

    def origins(self, node: Node, *tags: str) -> list[ApiCall]:
        """The calls of whose reply it is such a part."""
        if (node, tags) not in self._origins:
            states = self.holding(node, *tags)
            self._origins[node, tags] = self.replies.calls_behind(self.fresh, states)
        return self._origins[node, tags]

    # With no link either way

    def near(self, node: Node) -> list[ApiCall]:
        """The calls in the same function, or else the same class, or else the same file."""
        scope = node.scope
        while True:
            found = self._calls_in.get(scope, [])
            if found or isinstance(scope, n.Module):
                return found
            scope = scope.scope

    def is_foreign(self, node: Node) -> bool:
        """Whether it belongs to another vendor's adapter, and has no request to Claude by it."""
        scope = node if isinstance(node, n.Scope) else node.scope
        while not isinstance(scope, n.Module):
            if any(self.all_calls[c] and c.anchor in scope for c in self._calls_in.get(scope, ())):
                return False
            if (
                isinstance(scope, n.Function)
                and not self.receivers(node)
                and _signs_otherwise(scope)
            ):
                return True
            named = names_claude(scope.name)
            if named is not None and (isinstance(scope, n.Class) or not self.receivers(node)):
                return not named
            scope = scope.scope
        if near := self.near(node):
            return not self.requests(near) and all(call.route != "converse" for call in near)
        imported = {names_claude(alias.module) for alias in node.tree.all(n.Alias)}
        speaks_another = False in imported or node.tree.spells(*_OTHER_WIRE_WORDS)
        return speaks_another and not self.speaks_wire(node) and not self.receivers(node)

    def speaks_wire(self, node: Node) -> bool:
        return bool(self.near(node)) or node.tree.spells(*_WIRE_WORDS)

    def helpers(self, code: Node, depth: int = 2) -> list[Node]:
        """`code`, and the functions that it calls. One that only calls another is no level."""
        depths = {code: 0}
        work = deque([code])
        while work:
            caller = work.popleft()
            forwards = isinstance(caller, n.Function) and caller.only_forwards
            below = depths[caller] + (not forwards)
            links = (link for call in caller.find(n.Call) for link in self.graph.callees(call))
            for function in (link.function for link in links) if below <= depth else ():
                if below < depths.get(function, depth + 1):
                    depths[function] = below
                    work.append(function)
        return list(depths)


def _signs_otherwise(function: n.Function) -> bool:
    """Whether it takes its signatures from another vendor's reasoning items."""
    return bool(function.named(Node, "encrypted_content"))


def _is_key(word: Node) -> bool:
    around = word.parent
    return word is around.key if isinstance(around, n.Pair) else n.last_name(around) == "setdefault"


def _may_lose_thinking(switch: TypeSwitch) -> bool:
    kept = {bool(switch.keeping(kind)) for kind in (THINKING, EMPTY, REDACTED)}
    return len(kept) > 1 or (kept == {False} and all(map(switch.keeping, (TEXT, TOOL_USE))))


def _is_put_away(edge: Edge, after: State) -> bool:
    if after.tag == TAKEN:
        return bool(edge.crossing) or after.path not in ((), (ITEM,))
    is_content = edge.op is Op.PUT and edge.key == "content"
    return is_content and (edge.mutates or "role" in entries_of(edge.node))
