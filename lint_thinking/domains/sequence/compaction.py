"""Compaction that is asked for, or applied, where the API refuses it."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.facts.conversation import Change
from lint_thinking.flow.cells import node_of
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import INGREDIENTS, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.messages import written_role
from lint_thinking.map.quoting import note, quoted
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.fields import Write, writes_through
from lint_thinking.syntax.nodes import Node

_ADDING = ("append", "extend", "insert", "augment")


def misapplied_compaction(context: Context) -> Iterator[Change]:
    compacting = [
        call
        for call, requests in context.history.calls.items()
        if requests and all(c.sent for request in requests for c in request.choices("compaction"))
    ]
    for call in compacting:
        yield from _kept_with_its_turns(context, call)
    yield from _inside_a_tool_call(context, compacting)


def _writes(context: Context, scope: n.Scope) -> list[Write]:
    lists = (x for x in scope.body.walk() if x.scope is scope and context.history.is_lasting(x))
    return [write for each in lists for write in writes_through(each)]


def _replacements(context: Context, scope: n.Scope) -> list[n.Assign]:
    return [x for x in scope.own(n.Assign) if context.history.is_lasting(x.value)]


def _kept_with_its_turns(context: Context, call: ApiCall) -> Iterator[Change]:
    """`messages.append(summary)` or `[summary, *messages]`, with no turn taken out."""
    history, scope = context.history, call.site.scope
    summary = context.replies.of([call]).signature
    writes = [each for each in _writes(context, scope) if each.node.order > call.site.order]
    replacements = [each for each in _replacements(context, scope) if each.order > call.site.order]
    found: list[Node] = [
        write.node
        for write in writes
        if write.action in _ADDING and write.value and _is_summary(context, summary, write.value)
        if not replacements and all(other.action in _ADDING for other in writes)
    ]
    for value in (each.value for each in replacements):
        parts = [kid.value if isinstance(kid, n.Star) else kid for kid in value.kids]
        olds = (x for x in parts if isinstance(x, (n.Name, n.Attribute)) and history.is_lasting(x))
        is_joined = isinstance(value, (n.Display, n.Binary)) and any(olds)
        if is_joined and summary.has(value) and all(w.action in _ADDING for w in writes):
            found += [value] * any(_is_summary(context, summary, part) for part in parts)
    for node in found:
        what = f"{quoted(node)} keeps the compaction block with the turns that it summarises"
        yield Change("compaction", node.at, what, (note(call.site, "the summary is made here"),))


def _is_summary(context: Context, summary: Trace, value: Node) -> bool:
    """Made from this call's reply alone, and not from the list that it has joined."""
    return summary.has(value) and not any(map(context.history.is_lasting, value.walk()))


def _inside_a_tool_call(context: Context, compacting: list[ApiCall]) -> Iterator[Change]:
    """Between the statement that stores a reply and the one that adds its tools' results."""
    for store in context.history.stores:
        scope = store.node.scope
        added = [w for w in _writes(context, scope) if w.action in _ADDING and w.value]
        results = [w.node for w in added if w.value and _holds_results(context, w.value)]
        if not results or store.node in results or written_role(node_of(store.source)) == "user":
            continue
        flow = context.graph.scopes.flow(scope)
        barriers = [write.node for write in added]
        for node in _compactions(context, scope, compacting):
            result = next(
                (each for each in results if flow.reaches(node, each, [store.node])), None
            )
            is_after = store.node.order < node.order and flow.reaches(store.node, node, barriers)
            if result and is_after and node.order < result.order and _goes_with(node, result):
                what = f"{quoted(node)} compacts the history while a tool call waits for its result"
                yield Change("compaction", node.at, what, (note(result, "the result comes here"),))


def _holds_results(context: Context, message: Node) -> bool:
    if written_role(message) != "user":
        return False
    nodes = backward(context.graph, [State(message)], INGREDIENTS).nodes()
    return "tool_result" in map(n.string_of, nodes)


def _compactions(context: Context, scope: n.Scope, compacting: list[ApiCall]) -> list[Node]:
    """Requests for a summary, or else places where a new list of one user message takes over."""
    makers = {call.site.scope for call in compacting} - {scope}
    asked: list[Node] = [call.site for call in compacting if call.site.scope is scope]
    asked += (
        call
        for call in scope.own(n.Call)
        if any(link.function in makers for link in context.graph.callees(call))
    )
    lists = (x.value for x in _replacements(context, scope) if isinstance(x.value, n.List))
    return asked or [x for x in lists if list(map(written_role, x.kids)) == ["user"]]


def _goes_with(node: Node, result: Node) -> bool:
    """False when its own test may be about the same thing as the result's: whether tools ran."""
    own, theirs = (set(conditions(each)) for each in (node, result))
    words = {x.label for test in own - theirs for x in test.walk()}
    names = {x.name for test in theirs for x in test.find(n.Name)}
    return words.isdisjoint({"stop_reason", "tool_use", *names})
