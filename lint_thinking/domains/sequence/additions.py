"""Messages that are added for one request and are gone from the next."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.contents import is_prose, marks_cache
from lint_thinking.domains.sequence.copies import added_to_copies, lists_joined_behind
from lint_thinking.domains.sequence.positions import Position, position
from lint_thinking.facts.conversation import Change
from lint_thinking.flow.cells import Edge, Place
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import INGREDIENTS, NEAR, NEARBY, State
from lint_thinking.map.history import LIST, History
from lint_thinking.map.messages import roles
from lint_thinking.map.quoting import note, quoted
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import entries_of, is_own_field, writes_through
from lint_thinking.syntax.nodes import Node

_PROMPT_NAME = re.compile("_prompt$|instruction|reminder|nudge|hint")
_NO_TEXT = "the caller may store the same message afterwards"


def transients(context: Context) -> Iterator[Change]:
    graph, history, timing = context.graph, context.history, context.timing
    lost = list(_rounds_lost_with_a_copy(context))
    forked = {scope for scope, _ in lost}
    yield from (change for _, change in lost)
    for message, code, in_front in (*added_to_copies(history), *lists_joined_behind(history)):
        others = (roles(graph, message) | roles(graph, message, LIST)) - {"user", "system"}
        if in_front or others or _is_in_converter(history, code):
            continue
        if _takes_replies_too(context, code) or _follows_a_head(context, code):
            continue
        if _is_assigned_back(context, code):
            continue
        made_of = _made_of(context, message)
        if any(node.label == "tool_result" for node in made_of) or _is_stored_too(context, message):
            continue
        if marks_cache(graph, made_of, 0) or code.scope in forked:
            continue
        if (timing.between(code) or timing.in_cycle(code)) and timing.keeps_reply(code):
            has_text = any(_is_own_text(context, node) for node in made_of)
            what = f"{quoted(message)} is sent with this request only, while its reply is kept"
            yield Change("transient", code.at, what, doubt=None if has_text else _NO_TEXT)
    yield from _taken_back(context)


def _is_own_text(context: Context, node: Node) -> bool:
    """Words that the program writes, or keeps among its settings: `self.config.step_prompt`."""
    is_setting = isinstance(node, n.Attribute) and is_own_field(node.base)
    is_prompt = is_setting and _PROMPT_NAME.search(n.last_name(node))
    return bool(is_prompt) or isinstance(node, n.Text) or is_prose(context.graph, node)


def _is_assigned_back(context: Context, code: Node) -> bool:
    """`self.turns = [*self.turns, note]`, or the same to a variable that a sending loop keeps."""
    statement = code.parent
    if not isinstance(statement, n.Assign):
        return False
    target = statement.targets[0]
    if not any(each.form == target.form for each in code.walk()):
        return False
    if isinstance(target, n.Attribute):
        return is_own_field(target)
    uses = (each for each in code.find(n.Name) if each.form == target.form)
    return any(target in context.graph.scopes.reaching(use) for use in uses)


def _follows_a_head(context: Context, code: Node) -> bool:
    """`messages[:cut] + [question]`: a reply to that cannot be the conversation's next turn."""
    if any(n.integer_of(each.upper) == -1 for each in code.find(n.Slice)):
        return False  # It stands in for the newest message.
    spans = {part.span for part in context.parts_at(code, LIST)}
    return bool(spans) and spans <= {"old", "middle"}


def _is_in_converter(history: History, code: Node) -> bool:
    """In a loop over the messages, or in a helper that such a loop calls."""
    sites = (code, *(link.site for link in history.graph.callers(code.scope)))
    loops = [loop for site in sites for loop in loops_around(site) if isinstance(loop, n.For)]
    return any(history.holds(node) for loop in loops for node in loop.source.walk())


def _made_of(context: Context, message: Node) -> list[Node]:
    """What a message is built from, in its own function and the ones that it calls."""

    def step(state: State, edge: Edge, following: State) -> State | None:
        cell = following.cell
        climbs = isinstance(state.cell, n.Parameter) and state.cell.function is message.scope
        is_field = isinstance(cell, Place) and cell.kind == "field"
        return (
            None
            if climbs or is_field or context.history.holds(state.cell) or not state.is_read
            else following
        )

    rules = INGREDIENTS.but(step=step)
    trace = backward(context.graph, [State(message)], rules)
    nodes = [state.cell for state in trace.states if isinstance(state.cell, Node)]
    nodes += entries_of(message).values()
    return [*nodes, *(kid for node in nodes if isinstance(node, n.Text) for kid in node.kids)]


def _is_stored_too(context: Context, message: Node) -> bool:
    """The same object, or one that is written the same way, is put in the history."""
    graph, origins = context.graph, context.history.origins
    if isinstance(message, n.Name) and any(origins.has(b) for b in graph.scopes.reaching(message)):
        return True
    bindings = graph.scopes.reaching(message) if isinstance(message, n.Name) else []
    downstream = forward(graph, map(State, bindings), NEAR.but(budget=NEARBY // 5))
    if any(
        edge.mutates and context.history.is_lasting(edge.target) for _, edge, _ in downstream.steps
    ):
        return True
    stored = [x for x in origins.nodes() if x.scope is message.scope and x not in message]
    return any(node.form == message.form for each in stored for node in (each, *each.kids))


def _taken_back(context: Context) -> Iterator[Change]:
    """`append`, a request, `pop`, and then the reply is stored."""
    history, timing = context.history, context.timing
    writes = [write for node in history.lasting.nodes(LIST) for write in writes_through(node)]
    for undo in (
        w for w in writes if w.action in ("pop", "delete") and not w.node.enclosing(n.Handler)
    ):
        if undo.where and position(context.graph, undo.where) is not Position.LAST:
            continue
        scope = undo.node.scope
        flow = context.graph.scopes.flow(scope)
        for added in (w for w in writes if w.action == "append" and w.node.scope is scope):
            if added.node.order > undo.node.order or added.node.statement.parent is not _block_of(
                undo.node
            ):
                continue
            sends = [
                s
                for s in timing.sends.get(scope, ())
                if added.node.order < s.order < undo.node.order
            ]
            stores = [s for s in timing.stores.get(scope, ()) if s is not added.node]
            stored = any(
                flow.reaches(undo.node, store, timing.sends.get(scope, ())) for store in stores
            )
            paused = any(added.node.order < y.order < undo.node.order for y in scope.own(n.Yield))
            wraps = paused and any(timing.keeps_reply(k.site) for k in context.graph.callers(scope))
            is_last = not any(
                added.node.order < w.node.order < undo.node.order
                for w in writes
                if w.node.scope is scope
            )
            if is_last and ((sends and stored) or wraps):
                what = f"{quoted(added.node)} is undone after the request, while its reply is kept"
                yield Change(
                    "transient", added.node.at, what, (note(undo.node, "it is removed here"),)
                )


def _block_of(node: Node) -> Node:
    """The block of a statement, or of the `try` whose `finally` it is in."""
    block = node.statement.parent
    outer = block.parent
    return outer.parent if isinstance(outer, n.Try) and block is outer.cleanup else block


def _rounds_lost_with_a_copy(context: Context) -> Iterator[tuple[Node, Change]]:
    """Tool rounds are added to a copy, and only the last reply to the history itself."""
    graph, history = context.graph, context.history
    for store in history.stores if history.signed else ():
        scope = store.node.scope
        copies = (each for each in history.held.nodes(LIST) if each.scope is scope)
        for copy in (
            each for each in copies if not history.is_lasting(each) and history.is_sent(each)
        ):
            bindings = graph.scopes.reaching(copy) if isinstance(copy, n.Name) else []
            if not bindings or any(map(history.rewrites.has, bindings)):
                continue
            turns = [
                w
                for w in writes_through(copy)
                if w.value and w.action == "append" and "assistant" in roles(graph, w.value)
            ]
            if turns and graph.scopes.flow(scope).reaches(turns[0].node, store.node, bindings):
                what = "the last reply is kept, but not the tool rounds that came before it"
                related = (
                    note(turns[0].node, "they are added to a copy here"),
                    note(bindings[0], "the copy"),
                )
                yield scope, Change("deleted", store.node.at, what, related)
                break


def _takes_replies_too(context: Context, code: Node) -> bool:
    """A list that replies are added to as well is a history of its own, and no passing copy."""
    target = code.receiver if isinstance(code, n.Call) else None
    if target and context.history.is_another(target):
        return True
    uses = (use for use in code.scope.own(n.Name) if target and use.form == target.form)
    writes = (write for use in uses for write in writes_through(use))
    flow = context.graph.scopes.flow(code.scope)
    added = (
        write.value
        for write in writes
        if write.value
        if not (
            _is_in_converter(context.history, write.node) and flow.reaches(write.node, code, [])
        )
    )
    signed = context.replies.signature
    is_followed = context.history.signed is not None
    return any(
        signed.has(each) or (not is_followed and "assistant" in roles(context.graph, each))
        for each in added
    )
