"""What makes a cut or an edit harmless: the thinking after it goes too, or the server made it."""

from __future__ import annotations

import re

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.positions import ingredients
from lint_thinking.flow.graph import Graph
from lint_thinking.syntax.nodes import (
    Arm,
    Attribute,
    Bind,
    Call,
    Compare,
    Name,
    Node,
    Scope,
    string_of,
)

_COMPACTION_OPTION = re.compile("^compact[-_]20")
_MOST_CLIMBS = 2


def is_stripped_after(context: Context, node: Node, climbs: int = _MOST_CLIMBS) -> bool:
    """Whether thinking is taken out of the history after a node, before the next request.

    del turns[:-10]
    turns[:] = without_thinking(turns)
    """
    graph, scope = context.graph, node.scope
    strippers = [
        each.node
        for each in context.thinking_filters
        if each.always
        and each.source
        and context.parts.has(each.source)
        and (each.deliberate or _is_in_statement(graph, each.node, node.statement))
    ]
    if not strippers:
        return False
    flow = graph.scopes.flow(scope)
    sends = {flow.step_of(site) for site in context.timing.sends.get(scope, ())}
    here = flow.step_of(node)
    later = (flow.after([here], sends) | {here}) - sends
    nearby = [each for each in strippers if each.scope is scope]
    calls = (call for call in scope.own(Call) if not _is_set_aside(context, call))
    # What a callee does after the edit has been looked at, and what it does before is no mend.
    calls = (call for call in calls if call is not node or climbs == _MOST_CLIMBS)
    nearby += [call for call in calls if _runs_any(graph, call, strippers, 3)]
    nearby = [each for each in nearby if not _waits_for_another(graph, each, node)]
    if any(flow.step_of(each) in later or node in each for each in nearby):
        return True
    callers = context.timing.callers(scope) if climbs and flow.exit in later else []
    return bool(callers) and all(is_stripped_after(context, c.site, climbs - 1) for c in callers)


def _waits_for_another(graph: Graph, mend: Node, edit: Node) -> bool:
    """`if cut: strip(messages)`, where nothing that goes with this edit sets the flag."""
    arm = mend.enclosing(Arm)
    if arm is None or edit in arm or not isinstance(arm.test, Name):
        return False
    settings = graph.scopes.reaching(arm.test)
    return all(
        isinstance(each, Bind)
        and each.scope is edit.scope
        and edit not in each.statement
        and (edit not in each.statement.parent or each.order < edit.order)
        and each.statement.parent is not edit.statement.parent
        for each in settings
    )


def _runs_any(graph: Graph, call: Node, code: list[Node], depth: int) -> bool:
    """A mend spares code, so one that a callee makes only under a test of its own is none."""
    most_left: dict[Node, int] = {}
    work = [(call, depth)]
    while work:
        site, left = work.pop()
        for function in (link.function for link in graph.callees(site)):
            if any(node in function for node in code):
                return True
            below = left - (not function.only_forwards)
            if below > most_left.get(function, 0):
                most_left[function] = below
                work += ((each, below) for each in function.own(Call) if not each.enclosing(Arm))
    return False


def follows_compaction(graph: Graph, node: Node, bound: Node | None) -> bool:
    """Whether a cut is made where the server's own compaction block stands."""
    scopes: set[Scope] = {node.scope, *(each.scope for each in ingredients(graph, bound or node))}
    scopes |= {k.function for call in node.scope.own(Call) for k in graph.callees(call)}
    tested = any(
        string_of(operand) == "compaction"
        for scope in scopes
        for test in scope.body.find(Compare)
        for operand in test.kids
    )
    return tested and bool(graph.program.strings(_COMPACTION_OPTION))


def _is_in_statement(graph: Graph, code: Node, statement: Node) -> bool:
    return code in statement or any(
        _runs_any(graph, call, [code], 2) for call in statement.find(Call)
    )


def _is_set_aside(context: Context, call: Call) -> bool:
    """`summary = summarise(old)` strips what it reads, and not what is kept."""
    target, history = call.statement.kids[0], context.history
    given = (*call.positional, *call.keywords.values())
    is_for_others = isinstance(call.receiver, Attribute) and not history.held.has(call.receiver)
    if is_for_others and given and not any(map(history.held.has, given)):
        return True  # `self.provider.complete([request_for_a_summary])`
    return isinstance(target, Bind) and not history.way.has(target)
