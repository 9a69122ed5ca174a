"""Thinking that is removed from middle turns, or from one request and not from the next."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.parts import Part
from lint_thinking.domains.variation.decisions import deciding
from lint_thinking.domains.variation.search import TESTED, Variation
from lint_thinking.facts.conversation import Change
from lint_thinking.flow.cells import Op
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import INGREDIENTS, State
from lint_thinking.map.quoting import note
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, loops_around
from lint_thinking.syntax.fields import read_of, root_of
from lint_thinking.syntax.nodes import Node

_MIDDLE = "thinking is removed from middle turns while earlier ones keep theirs"
_ONE_REQUEST = "thinking is left out of this request but stays in the history, and is sent again"
_ONE_MODEL = "thinking is left out while another model is chosen, and is sent again afterwards"
_OPEN_CALL = "all thinking is removed while a tool call is open"
#: Members of a message or an event that say nothing of the model that made it.
_OWN = ("id", "role", "type", "content", "payload", "name")
_BAD_REQUESTS = ("BadRequestError",)


def gaps(context: Context) -> Iterator[Change]:
    yield from _kept_for_one_model(context)
    for each in context.thinking_filters:
        found = context.parts_at(each.source) if each.deliberate else []
        if not found or context.timing.between(each.node) is Late.NO:
            continue
        related = (note(each.node, "the thinking is removed here"),)
        for part in found:
            loop = part.taken_by
            if part.span == "middle" and loop:
                yield Change("thinking gap", getattr(loop, "source", loop).at, _MIDDLE, related)
        if _is_for_good(context, each.node, found):
            every_turn = any(part.span == "all" for part in found)
            if every_turn and each.always and _is_inside_a_tool_round(context, each.node):
                yield Change("thinking gap", each.node.at, _OPEN_CALL)
            continue
        if each.always:
            for site in _occasional_uses(context, each.node, set()):
                yield Change("thinking gap", site.at, _ONE_REQUEST, related)
            if _is_occasional(context, each.node):
                yield Change("thinking gap", each.node.at, _ONE_REQUEST)


def _is_for_good(context: Context, node: Node, parts: list[Part]) -> bool:
    """Whether the stripped turns take the place of the history's own."""
    statement = node.statement
    target = statement.targets[0] if isinstance(statement, n.Assign) else None
    in_place = isinstance(target, (n.Index, n.Attribute, n.Slice)) and any(
        not p.copy for p in parts
    )
    scopes = {node.scope, *(link.site.scope for link in context.graph.callers(node.scope))}
    steps = context.history.rewrites.steps
    return in_place or any(
        e.op in (Op.MAP, Op.CLONE) and e.node.scope in scopes for _, e, _ in steps
    )


def _kept_for_one_model(context: Context) -> Iterator[Change]:
    """`if message.model == model`: the turn goes back whole when the user switches back."""
    graph, history = context.graph, context.history
    steps = (edge for edge in history.list_steps() if not history.rewrites.has(edge.target))
    passing = history.adapter | {edge.node.scope for edge in steps}
    helpers = {k.function for code in passing for c in code.find(n.Call) for k in graph.callees(c)}
    codes = sorted(passing | helpers, key=lambda code: code.position) if history.replays else []
    tests = (each for code in codes for each in code.find(n.Compare))
    seen: set[Node] = set()
    for test in (x for x in tests if x.statement not in seen and not _only_looks_up(context, x)):
        for stored, current in permutations(test.kids) if test.operator in ("==", "!=") else ():
            root = root_of(stored) if (read := read_of(stored)) and read.key not in _OWN else None
            if root and context.parts.has(root, ()) and not isinstance(current, n.Const):
                made_of = backward(graph, [State(current)], INGREDIENTS.but(by_value=False))
                if not history.model_cells.isdisjoint(made_of.by_cell):
                    seen.add(test.statement)
                    sites = (link.site for link in graph.callers(test.scope))
                    related = tuple(note(site, "it is asked here") for site in sites)
                    yield Change("thinking gap", test.at, _ONE_MODEL, related[:4])


def _only_looks_up(context: Context, test: Node) -> bool:
    """`{call.id for m in messages if m.model == model ...}` chooses nothing that is sent."""
    listed = test.enclosing(n.Comprehension)
    if listed is None or test in listed.element:
        return False
    return not context.history.way.has(listed) and not context.replies.signature.has(listed)


def _occasional_uses(context: Context, node: Node, seen: set[Node]) -> Iterator[Node]:
    """The calls that strip a copy which is sent, for some requests only."""
    history, scope = context.history, node.scope
    if scope in seen:
        return
    seen.add(scope)
    for link in context.graph.callers(scope):
        site = link.site
        on_the_way = history.way.has(site) or any(history.way.has(a) for a in site.ancestors())
        handler = site.enclosing(n.Handler)
        if handler and on_the_way:
            caught = {n.last_name(each) for each in handler.caught.walk()} if handler.caught else ()
            if not set(caught) & set(_BAD_REQUESTS) and context.timing.keeps_reply(site):
                yield site
        elif (
            on_the_way and _depends_on_the_turn(context, site) and context.timing.keeps_reply(site)
        ):
            yield site
        elif scope not in context.timing.sends:
            yield from _occasional_uses(context, site, seen)


def _is_occasional(context: Context, strip: Node) -> bool:
    """`if lean: blocks = without_thinking(blocks)`, on the way to a request."""
    result = context.graph.result(strip.scope) if isinstance(strip.scope, n.Function) else strip
    is_sent = any(trace.has(result) for trace in context.history.sent)
    # A test of the message's place may strip the oldest turns, and do so from then on.
    is_for_all = not any(test.find(n.Compare) for test in conditions(strip))
    is_optional = is_sent and is_for_all and _depends_on_the_turn(context, strip)
    return is_optional and context.timing.keeps_reply(strip)


def _depends_on_the_turn(context: Context, site: Node) -> bool:
    tests = deciding(site, [*context.timing.sends.get(site.scope, ())])
    starts = [State(test, (), TESTED) for test in tests]
    return any(not cause.doubt for cause in Variation(context, starts).causes)


def _is_inside_a_tool_round(context: Context, node: Node) -> bool:
    """In the loop that answers tool calls, before each request, and with no test of its own."""
    loops = [loop for loop in loops_around(node) if isinstance(loop, (n.While, n.For))]
    sends = [
        site for site in context.timing.sends.get(node.scope, ()) if loops and site in loops[-1]
    ]
    if not sends or not context.timing.in_cycle(node) or conditions(loops[0], loops[-1])[1:]:
        return False
    stops = (test for test in loops[-1].find(n.Compare) if n.last_name(test.left) == "stop_reason")
    return any(n.string_of(test.right) == "tool_use" for test in stops) and not deciding(
        loops[0], sends
    )
