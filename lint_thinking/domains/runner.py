"""Changes made through the SDK's tool runner, which holds the history itself."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.sequence.contents import marks_cache
from lint_thinking.domains.sequence.cuts import removal
from lint_thinking.domains.sequence.positions import Position, position
from lint_thinking.facts.conversation import Change
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import State
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import called, entries_of, writes_through
from lint_thinking.syntax.nodes import Dict, Index, Name, Node, Slice, last_name


def runner_changes(graph: Graph, call: ApiCall) -> Iterator[Change]:
    for holder in forward(graph, [State(call.site)]).nodes():
        update = (
            called(holder.parent) if last_name(holder.parent) == "set_messages_params" else None
        )
        if update and loops_around(update):
            for params in backward(graph, map(State, update.positional)).nodes():
                yield from _replaced(graph, params)


def _replaced(graph: Graph, params: Node) -> Iterator[Change]:
    """`params` is the new dict, or the function that makes it."""
    given = [entry for each in params.find(Dict) for entry in entries_of(each).items()]
    writes = (write for name in params.find(Name) for write in writes_through(name))
    for key, value in (*given, *((w.key, w.value or w.node) for w in writes)):
        unchanged = isinstance(value, Index) or marks_cache(graph, value.walk())
        if key in ("system", "tools") and not unchanged:
            what = f"the runner's `{key}` is replaced during the conversation"
            yield Change("system" if key == "system" else "tools", value.at, what)
        elif key == "messages":
            tails = (s for s in value.find(Slice) if position(graph, s.lower) is Position.MOVING)
            yield from (removal("truncated", tail) for tail in tails)
