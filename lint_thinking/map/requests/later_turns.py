"""System messages that a loop adds to the very list that it sends, with their neighbours.

    while True:
        reply = client.messages.create(messages=messages, ...)
        messages.append({"role": "system", "content": reminder})

The value of `messages` at the call says nothing of these, as they belong to a later round.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from lint_thinking.facts.request import Turn
from lint_thinking.flow.cells import Grade
from lint_thinking.flow.evaluation.core import FUEL_FOR_A_LIST
from lint_thinking.flow.evaluation.evaluator import Evaluator
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.flow.states import State
from lint_thinking.map.history import LIST, aliases, reached
from lint_thinking.map.messages import written_role
from lint_thinking.map.requests.shapes import turn_of
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, loops_around
from lint_thinking.syntax.fields import Write, writes_through
from lint_thinking.syntax.nodes import Node

_CALLER_DEPTH = 2


def later_turns(ev: Evaluator, call: ApiCall) -> tuple[tuple[Turn, ...], ...]:
    graph = ev.graph
    if call.system_in_messages or _sorts_out_system_messages(call.site.scope):
        return ()
    loops = _loops_above(graph, call.site)
    found = []
    for write, message in graph.remembered(_system_additions) if loops else ():
        if (
            not loops.isdisjoint(_loops_above(graph, write.node))
            and not _depends_on_the_model(ev, write.node)
            and reached(aliases(graph, [State(write.base, LIST)]), [call])
        ):
            before, after = (_neighbour(graph, write, step) for step in (-1, 1))
            run = [None, before, *_added(graph, write), after, None]
            found.append(tuple(_turn(ev, each, message) for each in run))
    return tuple(dict.fromkeys(found))


def _system_additions(graph: Graph) -> list[tuple[Write, Node]]:
    found: list[tuple[Write, Node]] = []
    for message in (word.parent.parent for word in graph.program.named(n.Const, "system")):
        if written_role(message) != "system":
            continue
        for use in (message, *lookups.uses(graph, message)):
            statement = use.statement
            writes = (write for x in statement.walk() for write in writes_through(x))
            found += ((w, message) for w in writes if message in _added(graph, w))
    return found


def _added(graph: Graph, write: Write) -> list[Node]:
    """The messages that a write puts at the end of a list."""
    value = unchanged_value(graph, write.value) if write.value else None
    if write.action == "append" and value:
        return [value]
    is_listed = write.action in ("extend", "augment") and isinstance(value, n.Display)
    return [unchanged_value(graph, kid) for kid in value.kids] if value and is_listed else []


def _loops_above(graph: Graph, node: Node) -> set[Node]:
    sites = graph.calls_above([node], _CALLER_DEPTH, Grade.TYPED)
    return {loop for site in sites for loop in loops_around(site)}


def _sorts_out_system_messages(sender: n.Scope) -> bool:
    return any(
        n.string_of(side) == "system" for test in sender.own(n.Compare) for side in test.kids
    )


def _depends_on_the_model(ev: Evaluator, node: Node) -> bool:
    callers = (link.site for link in ev.graph.callers(node.scope))
    tests = (test for site in (node, *callers) for test in conditions(site))
    return any(part in (ev.suspects or ()) for test in tests for part in test.walk())


def _neighbour(graph: Graph, write: Write, step: int) -> Node | None:
    """The message that is surely added just before, with a `step` of -1, or just after."""
    for statement in _statements_from(write.node.statement, step):
        mentions = [x for x in statement.walk() if x.form == write.base.form]
        if mentions and isinstance(statement, (n.Do, n.Augment)):
            added = [each for w in writes_through(mentions[0]) for each in _added(graph, w)]
            return added[0 if step > 0 else -1] if added else None
        leaves = step > 0 and isinstance(statement, n.Jump)
        if mentions or leaves or any(map(graph.callees, statement.find(n.Call))):
            return None
    return None


def _statements_from(statement: Node, step: int) -> Iterator[Node]:
    """Its siblings in one direction, and then those of the `if` around it."""
    block = statement.parent.kids
    yield from block[block.index(statement) :: step][1:]
    if isinstance(statement.parent.parent, n.Arm):
        yield from _statements_from(statement.parent.parent.parent, step)


def _turn(ev: Evaluator, message: Node | None, near: Node) -> Turn:
    unknown = Turn(None, near.at)

    def read(node: Node) -> Turn:
        outcomes = list(ev.evaluate(node))
        return (turn_of(ev, outcomes[0], node) if len(outcomes) == 1 else None) or unknown

    if message is None:
        return unknown
    return ev.bounded(FUEL_FOR_A_LIST, message, partial(read, message), lambda: unknown)
