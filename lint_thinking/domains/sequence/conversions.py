"""Loops that make a request's list, and word a message one way while it is new and another later.

for i, message in enumerate(messages):
    text = message.text if i > len(messages) - 6 else message.text[:200]
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.ages import depends_on_age, is_for_the_newest, looks_ahead
from lint_thinking.domains.sequence.contents import (
    CONTENT_FIELD,
    is_prose,
    is_sized,
    names_bulky_block,
)
from lint_thinking.domains.sequence.exemptions import is_stripped_after
from lint_thinking.domains.sequence.placeholders import answers_a_call, placeholders, shortens
from lint_thinking.domains.sequence.positions import ingredients
from lint_thinking.domains.sequence.pressure import (
    is_flagged_later,
    is_marked_later,
    is_under_pressure,
)
from lint_thinking.domains.sequence.routines import Routines
from lint_thinking.domains.variation.volatile import CLOCK, volatile_source
from lint_thinking.facts.conversation import Change
from lint_thinking.flow.cells import Edge, Grade, Op, Place
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import INGREDIENTS, State
from lint_thinking.map.history import LIST
from lint_thinking.map.quoting import note, quoted
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.fields import called
from lint_thinking.syntax.nodes import Node


class Conversions:
    def __init__(self, context: Context, routines: Routines) -> None:
        self._context, self._routines = context, routines
        self._graph, self._history, self._timing = context.graph, context.history, context.timing

    def changes(self) -> Iterator[Change]:
        passes: dict[Node, list[Edge]] = defaultdict(list)
        for edge in (each for each in self._history.list_steps() if each.op is Op.MAP):
            is_whole = isinstance(edge.node, n.Comprehension)
            for loop in [edge.node] if is_whole else self._routines.passes_around(edge.node)[-1:]:
                passes[loop].append(edge)
        for loop, fills in passes.items():
            if self._timing.between(loop):
                replaced = [change for fill in fills for change in self._replaced(loop, fill)]
                yield from replaced or self._reworded(loop, fills)

    def _replaced(self, loop: Node, fill: Edge) -> Iterator[Change]:
        """A placeholder stands where an old message or block was."""
        rewrites = self._history.rewrites
        spans = {part.span for part in self._context.parts_at(fill.source)}
        is_kept = rewrites.has(fill.source) and rewrites.has(fill.target)
        is_kept = is_kept or fill.target in rewrites.changed_cells
        always = spans == {"old"} or (is_kept and not self._routines.precedes_every_request(loop))
        always = always or is_under_pressure(self._context, loop)
        for site, made in placeholders(self._graph, loop):
            tests = [test for test in conditions(site, loop) if not looks_ahead(test)]
            aged = (always and is_sized(made)) or any(map(self._depends_on_age, tests))
            aged = aged or any(is_marked_later(self._context, test) for test in tests)
            if aged and not is_stripped_after(self._context, site):
                what = f"{quoted(made)} takes the place of something that was already sent"
                related = (note(made, "it is made here"), note(loop, "for each of these"))
                yield Change("edited", site.at, what, related)

    def _reworded(self, loop: Node, fills: list[Edge]) -> Iterator[Change]:
        """One pass is one fault, shown in the loop itself where it can be."""
        nodes = sorted(self._wording(loop, fills), key=lambda node: node not in loop)
        change = next(filter(None, (self._judge(node, loop) for node in nodes)), None)
        if change and not is_stripped_after(self._context, loop):
            yield change

    def _wording(self, loop: Node, fills: list[Edge]) -> list[Node]:
        """What the content of the new list's messages is made of, in the loop and its helpers."""
        walked = {fill.source for fill in fills}

        def step(state: State, edge: Edge, following: State) -> State | None:
            cell = following.cell
            if edge.grade is Grade.GUESSED and edge.op is not Op.PASS:
                return None
            if edge.op is Op.MAP or edge.receives or edge.summed_up or cell in walked:
                return None
            if isinstance(cell, Place):
                return None if cell.is_shared else following
            is_unread = edge.op is Op.PUT and not CONTENT_FIELD.fullmatch(edge.key)
            leaves = (
                edge.crossing and isinstance(state.cell, n.Parameter) and state.cell in loop.scope
            )
            is_later = edge.mutates and edge.node.scope is loop.scope and edge.node not in loop
            is_far = is_later or (not state.is_read and edge.crossing)
            return None if is_unread or leaves or is_far else following

        starts = (State(fill.target, LIST) for fill in fills)
        trace = backward(self._graph, starts, INGREDIENTS.but(deepest=3, step=step))
        nodes = (node for node in trace.nodes() if node in loop or node.scope is not loop.scope)
        return [node for node in nodes if not any(map(answers_a_call, node.ancestors()))]

    def _judge(self, node: Node, loop: Node) -> Change | None:
        graph, related = self._graph, (note(loop, "for each of these"),)
        cuts = shortens(node) and not self._history.way.has(node, LIST)
        pieces = node.kids if isinstance(node, n.Text) else [node]
        words = any(is_prose(graph, x) and not called(x.parent) for x in pieces)
        if self._is_worked_out_anew(node):
            what = f"{quoted(node)} words a message that was already sent anew for each request"
            return Change("edited", node.at, what, related)
        if not (cuts or words or isinstance(node, n.Name)):
            return None
        tests = conditions(node, loop if node in loop else None)
        if not (cuts or words):
            return self._bulk_left_out(tests)
        # Stand-ins for what is missing keep the API from refusing the request.
        if any(test.find(n.Not) or looks_ahead(test) for test in tests):
            return None
        if any(map(self._depends_on_age, tests)):
            what = f"{quoted(node.statement)} rewords a message once it is no longer new"
            return Change("edited", node.at, what, related)
        if cuts and is_under_pressure(self._context, loop) and self._timing.keeps_reply(loop):
            what = f"{quoted(node)} shortens sent messages once the history is large"
            return Change("edited", node.at, what, related)
        is_prefill = any(test.named(n.Const, "assistant") for test in tests)
        if words and not is_prefill and is_for_the_newest(graph, node, loop):
            what = f"{quoted(node.statement)} adds to the newest message for this request only"
            return Change("transient", node.at, what) if self._timing.keeps_reply(loop) else None
        return None

    def _is_worked_out_anew(self, node: Node) -> bool:
        """A clock in a message's text, or a length that is shared out among the messages."""
        if isinstance(node, n.Slice) and node.upper and shortens(node):
            sizes = (x for x in ingredients(self._graph, node.upper) if isinstance(x, n.Binary))
            counts = (x.kids[-1] for x in sizes if x.operator in ("/", "//"))
            lengths = (x for each in counts for x in each.find(n.Call) if x.name == "len")
            return any(self._history.holds(given) for x in lengths for given in x.positional)
        is_fallback = node.enclosing(n.BoolOp)
        is_in_text = isinstance(node, n.Call) and node.enclosing(n.Text) and not is_fallback
        return bool(is_in_text) and volatile_source(self._graph, node) == CLOCK

    def _bulk_left_out(self, tests: list[Node]) -> Change | None:
        """`if block["type"] == "image" and is_old: continue`"""
        for test in (each for each in tests if isinstance(each, n.BoolOp)):
            arm = test.parent
            skips = isinstance(arm, n.Clause) or [type(x) for x in arm.kids[-1].kids] == [
                n.Continue
            ]
            is_bulk = names_bulky_block(test)
            if skips and is_bulk and self._depends_on_age(test):
                what = f"{quoted(test)} takes a block out of a message that was already sent"
                return Change("edited", test.at, what)
        return None

    def _depends_on_age(self, test: Node) -> bool:
        return depends_on_age(self._context, test) or is_flagged_later(self._context, test)
