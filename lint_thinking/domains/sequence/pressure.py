"""Passes that leave a message as it is at first, and rewrite it once the history is too large."""

from __future__ import annotations

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.contents import with_definitions
from lint_thinking.flow.cells import Place, node_of
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.fields import read_of, writes_through
from lint_thinking.syntax.nodes import Node

_ORDERINGS = ("<", "<=", ">", ">=")
#: `len(messages) > 2` asks whether there is anything to work on.
_FEW_MESSAGES = (0, 1, 2)


def is_under_pressure(context: Context, code: Node, climbs: int = 2) -> bool:
    """Whether it only runs, here or in each caller, once the history is large or was refused.

    if tokens(messages) > budget:
        messages = [shortened(message) for message in messages]
    """
    tests = (test for test in conditions(code) if not isinstance(test.parent, n.While))
    if context.timing.follows_failure(code):
        return True
    if any(_weighs_the_history(context, test) for test in tests):
        return True
    is_helper = climbs and code.scope not in context.timing.sends
    links = context.timing.callers(code.scope) if is_helper else []
    return bool(links) and all(is_under_pressure(context, k.site, climbs - 1) for k in links)


def _weighs_the_history(context: Context, test: Node) -> bool:
    compared = (x for x in test.find(n.Compare) if x.operator in _ORDERINGS)
    limits = (x for x in compared if n.integer_of(x.right) not in _FEW_MESSAGES)
    calls = (x for each in limits for x in with_definitions(context.graph, each.left))
    given = (x for call in calls if isinstance(call, n.Call) for x in call.walk())
    return any(map(context.history.holds, given))


def is_marked_later(context: Context, test: Node) -> bool:
    """Whether it looks a message up in a table that is filled from sent messages.

    if message.id in self.cleared: ...
    for message in messages[:-4]: self.cleared.add(message.id)
    """
    graph, tables = context.graph, []
    for node in with_definitions(graph, test):
        if isinstance(node, n.Compare) and node.operator == "in":
            tables.append(node.right)
        elif isinstance(node, n.Call) and (read := read_of(node)):
            tables.append(read.base)
    edges = (edge for table in tables for edge in graph.incoming.get(table, ()))
    fields = (e.source for e in edges if isinstance(e.source, Place) and e.source.kind == "field")
    uses = (node_of(edge.target) for field in fields for edge in graph.outgoing.get(field, ()))
    return any(
        _is_from_a_sent_message(context, write.where or write.value)
        and context.timing.between(write.node) is Late.YES
        for use in uses
        for write in writes_through(use)
        if write.value and write.node.scope is not test.scope
    )


def _is_from_a_sent_message(context: Context, key: Node | None) -> bool:
    nodes = with_definitions(context.graph, key) if key else []
    parts = (part for node in nodes for part in context.parts_at(node))
    return any(part.depth >= 0 and part.span in ("all", "old", "middle") for part in parts)


def is_flagged_later(context: Context, test: Node) -> bool:
    """Whether it asks a message for a flag that is set on old ones.

    sent = [message for message in messages if not message.archived]
    for message in messages[:-4]: message.archived = True
    """
    reads = (read for node in test.walk() if (read := read_of(node)))
    flags = {read.key for read in reads if _spans(context, read.base)}
    words = (word for flag in flags for word in context.graph.program.named(Node, flag))
    holders = (x.base if isinstance(x, n.Attribute) else x.parent.kids[0] for x in words)
    return any(
        write.key in flags
        and isinstance(write.value, n.Const)
        and type(write.value.value) is bool
        and context.timing.between(write.node) is Late.YES
        for message in holders
        if _spans(context, message) & {"old", "middle"}
        for write in writes_through(message)
    )


def _spans(context: Context, message: Node) -> set[str]:
    return {part.span for part in context.parts_at(message, ()) if part.depth >= 0}
