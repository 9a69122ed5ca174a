"""Code that puts a message before sent ones, or changes their order."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.positions import Position, position
from lint_thinking.facts.conversation import Change
from lint_thinking.map.beginnings import made_here
from lint_thinking.map.history import LIST
from lint_thinking.map.messages import roles
from lint_thinking.map.quoting import quoted
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import root_of, writes_through
from lint_thinking.syntax.nodes import Node

_OF_A_RESULT = ("tool_result", "tool_use_id", "tool_call_id")


def rearrangements(context: Context) -> Iterator[Change]:
    history = context.history
    for made in (each for each in history.rewrites.nodes(LIST) if isinstance(each, n.List)):
        first, last = made.kids[:1], made.kids[-1:]  # `[note, *messages]`
        whole = any(isinstance(k, n.Star) and history.is_lasting(k.value) for k in last)
        is_note = (
            whole
            and first != last
            and roles(context.graph, first[0]) == {"user"}
            and made.enclosing(n.Arm)
        )
        if (
            is_note
            and isinstance(made.parent, n.Assign)
            and made.parent.targets[0].form == last[0].kids[0].form
            and context.timing.between(made)
        ):
            yield Change(
                "edited",
                made.at,
                f"{quoted(made)} puts a message before ones that were already sent",
            )
    for node in history.lasting.nodes(LIST):
        for write in writes_through(node):
            if write.action == "insert" and write.value:
                where = position(context.graph, write.where)
                role = roles(context.graph, write.value)
                is_block = not role and isinstance(write.value, (n.Call, n.Dict))
                if where in (Position.LAST, Position.MARK) or role & {"system", "tool"} or is_block:
                    continue
                if any(each.label in _OF_A_RESULT for each in write.node.scope.body.walk()):
                    continue  # It answers a tool call that was left open.
                what = "puts a message before ones that were already sent"
            elif write.action in ("sort", "reverse") and not _is_being_listed(context, node):
                what = "reorders messages that were already sent"
            else:
                continue
            if context.timing.between(write.node, root_of(node)) is not Late.NO:
                yield Change("edited", write.node.at, f"{quoted(write.node)} {what}")


def _is_being_listed(context: Context, messages: Node) -> bool:
    """A function that walks a tree or a table from the newest message turns its own list round."""
    graph = context.graph
    bindings = graph.scopes.reaching(messages) if isinstance(messages, n.Name) else []
    is_own = bool(bindings) and all(made_here(graph, each) for each in bindings)
    is_local = all(each.scope is messages.scope for each in bindings)
    return is_own and is_local and messages.scope not in context.timing.sends
