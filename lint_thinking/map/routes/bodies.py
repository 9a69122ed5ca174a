"""The bodies that reach a sending call, and which of them are in this API's shape."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import partial

from lint_thinking.flow.cells import Edge, Op, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.states import State
from lint_thinking.map.routes import lookups
from lint_thinking.syntax.fields import ITEM, entries_of
from lint_thinking.syntax.nodes import Call, List, Node, string_of

_OUR_KEYS = frozenset(
    {"system", "anthropic_version", "anthropic_beta", "output_config", "context_management"}
)
_OTHER_KEYS = frozenset(
    "stream_options max_completion_tokens response_format frequency_penalty presence_penalty"  # noqa: SIM905
    " reasoning_effort parallel_tool_calls logprobs logit_bias seed stop n options keep_alive"
    " inferenceConfig toolConfig schemaVersion max_output_tokens".split()
)


@dataclass(frozen=True, eq=False)
class Body:
    """A mapping that is given `messages`."""

    state: State
    node: Node
    keys: frozenset[str]
    #: From the sending call back to here.
    trail: list[tuple[State, Edge | None]]

    @property
    def calls(self) -> list[tuple[Call, Node]]:
        """The calls that hand it down to the sender, outermost first, each with the argument."""
        return _handing_down(self.trail)[::-1]


def _handing_down(trail: list[tuple[State, Edge | None]]) -> list[tuple[Call, Node]]:
    found, inside = [], 0
    for state, edge in trail:
        if edge and edge.crossing and edge.source is state.cell:
            if edge.crossing > 0 and not inside and isinstance(edge.node, Call):
                found += [(edge.node, state.cell)] if isinstance(state.cell, Node) else []
            inside = max(inside - edge.crossing, 0)
    return found


class Sent:
    def __init__(self, graph: Graph, starts: list[lookups.Start]) -> None:
        self._graph = graph
        self._trace = trace = lookups.holders(graph, [(n, (*p, "messages")) for n, p in starts])
        given = {at: e.target for at, e in lookups.entries(trace) if e.key == "messages"}
        self.bodies = [
            Body(at, node, frozenset(lookups.keys_of(graph, node)), trace.trail(at))
            for at, node in given.items()
            if isinstance(node, Node)
        ]

    def shape(self, body: Body) -> bool | None:
        """Whether the body is in this API's shape. None when it would suit others as well."""
        tools = (
            lookups.keys_of(self._graph, body.node, ("tools", ITEM))
            if "tools" in body.keys
            else set()
        )
        ours = bool(body.keys & _OUR_KEYS) or ("input_schema" in tools and "function" not in tools)
        others = bool(body.keys & _OTHER_KEYS) or (not ours and self._speaks_openai(body, tools))
        if ours == others:
            return None
        return ours and bool(body.keys & {"max_tokens", "model"})

    def _speaks_openai(self, body: Body, tools: set[str]) -> bool:
        written = entries_of(body.node)
        first = written["messages"].kids[:1] if isinstance(written.get("messages"), List) else []
        leads = any(string_of(entries_of(each).get("role")) == "system" for each in first)
        named = string_of(written.get("tool_choice")) is not None
        return leads or named or ("function" in tools and "input_schema" not in tools)

    def apart(self, ours: list[Body]) -> Iterator[tuple[Body, Node, Call | None]]:
        """For each of these: the last expression that it shares with no other body.

        With it comes the call that hands it to the code that they do share, if there is one.
        """
        others = self._trace.leading_to(body.state for body in self.bodies if body not in ours)
        shared = {state.cell for state in others.states}

        def is_apart(own: Container[State], edge: Edge | None, state: State) -> bool:
            is_whole = len(state.path) == 1 and not (edge and edge.op is Op.PASS)
            is_shared = state.cell in shared or state not in own
            return is_whole and isinstance(state.cell, Node) and not is_shared

        found: dict[Node, tuple[Body, Node, Call | None]] = {}
        for body in ours:
            own = self._trace.leading_to([body.state]).reached
            # One body may be both posted and streamed, by two calls.
            for _, state in self._trace.first_steps(partial(is_apart, own)):
                calls = _handing_down(self._trace.trail(state))
                node = node_of(state.cell)
                found.setdefault(node, (body, node, calls[-1][0] if calls else None))
        return iter(found.values())
