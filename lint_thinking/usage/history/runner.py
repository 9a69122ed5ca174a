"""Changes made through the SDK's tool runner, which holds the history itself."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.facts.conversation import Change
from lint_thinking.flow.control import loops_around
from lint_thinking.flow.writes import called, writes_through
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.positions import is_from_end
from lint_thinking.usage.history.removals import removal


def runner_changes(history: History) -> Iterator[Change]:
    graph = history.graph
    sites = [send.call.site for send in history.sends if send.call.method == "tool_runner"]
    for holder in (node for site in sites for v in graph.values(site) for node in graph.holders(v)):
        call = called(holder.parent) if holder.parent.value == "set_messages_params" else None
        if call is None or not loops_around(call):
            continue
        for made in (value.node for argument in call.kids[1:] for value in graph.values(argument)):
            yield from _replaced(made)


def _replaced(params: Node) -> Iterator[Change]:
    """`params` is the new dict, or the function that makes it."""
    pairs = [(n.kids[0].value, n) for n in params.walk() if n.kind == "pair"]
    writes = (w for n in params.walk() if n.kind == "name" for w in writes_through(n))
    for key, node in (*pairs, *((write.key, write.node) for write in writes)):
        value = node.kids[-1]
        if (
            key in ("system", "tools")
            and value.kind != "index"
            and "cache_control" not in node.text
        ):
            what = f"the runner's `{key}` is replaced during the conversation"
            yield Change("system" if key == "system" else "tools", node.at, what)
        elif key == "messages":
            tails = (n for n in value.walk() if n.kind == "slice" and is_from_end(n.kids[1]))
            yield from (removal("truncated", tail) for tail in tails)
