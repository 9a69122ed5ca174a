"""Where a reply joins a list that is sent: known by its flow, or by the role of what is added."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from lint_thinking.flow.cells import Cell, Edge, Grade, Op, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import NEARBY, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.history import INSIDE_A_MESSAGE, LIST, LISTS, aliases, is_state, reached
from lint_thinking.map.messages import may_add_a_reply, roles
from lint_thinking.map.replies import COMPLETION, REPLY, Replies
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import ITEM, entries_of
from lint_thinking.syntax.nodes import (
    Attribute,
    Binary,
    Bind,
    Call,
    For,
    Function,
    Keyword,
    List,
    Name,
    Node,
    Pair,
    Parameter,
    Scope,
    Star,
    Tuple,
    last_name,
)
from lint_thinking.syntax.scopes import assigned

_BLOCK_KEYS = {"type", "arguments", "input", "function"}


class Stores:
    def __init__(self, graph: Graph, sent: Mapping[ApiCall, Trace], replies: Replies) -> None:
        self._graph, self._sent, self._replies = graph, sent, replies
        self._steps = [step for trace in sent.values() for step in trace.steps]
        self._requesting = _requesting(graph, [call.site for call in sent])
        #: By scope, the calls that are given a list which is then sent.
        self._handovers: dict[Scope, list[Node]] = defaultdict(list)
        for site in self._sending_calls():
            self._handovers[site.scope].append(site)
        self._fills = {edge.node for _, edge, _ in self._steps if edge.op is Op.MAP}
        mapped = {node.scope for node in self._fills}
        #: The functions that make a list for a request, and neither send nor keep it themselves.
        self._converters = {s for s in mapped if isinstance(s, Function)} - set(self._handovers)

    def find(self) -> list[Edge]:
        additions = {
            edge: None
            for before, edge, after in self._steps
            if edge.op is Op.PUT and edge.key == ITEM and len(before.path) == 1 and not after.path
        }
        steps = self._replies.content.first_steps(lambda edge, _: edge in additions)
        first = {edge for edge, _ in steps}
        found = [
            edge
            for edge in additions
            if (edge.mutates and self._is_turn(edge) and self._lasts(edge))
            or (edge in first and not self._is_converted(edge) and self._is_reply(edge))
            or self._makes_next_state(edge)
        ]
        return sorted(found, key=lambda edge: edge.node.position)

    def makes_requests(self, scope: Scope) -> bool:
        return not self._requesting.isdisjoint(scope.own(Call))

    def _sending_calls(self) -> set[Node]:
        lists = [edge for state, edge, _ in self._steps if state.is_read and state.path]
        given = {edge.node for edge in lists if edge.crossing > 0 and not edge.receives}
        handed_back = {edge.node for edge in lists if edge.crossing < 0} - self._requesting
        sites = {call.site for call in self._sent}
        closures = (site.scope for site in sites if isinstance(site.scope.scope, Function))
        outer = {link.site for closure in closures for link in self._graph.callers(closure)}
        return {*(given - handed_back), *outer, *sites}

    def _sending_loops(self, node: Node) -> list[Node]:
        sites = self._handovers.get(node.scope, ())
        return [loop for loop in loops_around(node) if any(site in loop for site in sites)]

    def _is_converted(self, addition: Edge) -> bool:
        """What a converter adds is made from a stored reply, and does not store it.

        for turn in history:
            wire.append({"role": "assistant", "content": turn.blocks})
        """
        node = addition.node
        callers = [link.site for link in self._graph.callers(node.scope)]
        fills = [each in self._fills and not self._sending_loops(each) for each in (node, *callers)]
        in_helper = bool(callers) and all(fills[1:])
        in_converter = fills[0] or in_helper or any(node in each for each in self._converters)
        if in_converter or not addition.mutates:
            return in_converter
        fields = [
            e.source for e in self._graph.incoming.get(addition.target, ()) if is_state(e.source)
        ]
        return any(map(self._is_a_converters, fields)) or self._is_made_in_one_pass(addition.target)

    def _is_a_converters(self, field: Cell) -> bool:
        """`work = Work()`, a loop that fills `work.messages`, and `return work.messages`"""
        made = self._graph.constructions(node_of(field))
        return bool(made) and all(map(self._only_serves_a_conversion, made))

    def _only_serves_a_conversion(self, made: Call) -> bool:
        function, variable = made.scope, made.statement.kids[0]
        if not isinstance(function, Function) or not isinstance(variable, Bind):
            return False
        uses = [use for use in function.own(Name) if use.name == variable.name]
        return (
            all(isinstance(use.parent, (Attribute, Call, Keyword)) for use in uses)
            and any(use.enclosing(For) for use in uses)
            and not self.makes_requests(function)
            and any(trace.has(self._graph.result(function)) for trace in self._sent.values())
        )

    def _is_turn(self, addition: Edge) -> bool:
        """An assistant turn, a signed reply, or a value of no known role added after a request."""
        graph, source, node = self._graph, addition.source, addition.node
        if _is_block(source) or last_name(node_of(addition.target)) in INSIDE_A_MESSAGE:
            return False
        known = roles(graph, source)
        if "assistant" in known or self._replies.signature.has(source):
            return True
        given = graph.scopes.reaching(source) if isinstance(source, Name) else []
        if any(isinstance(each, Parameter) for each in given):
            links = graph.callers(node.scope)  # `add(message)` stores whatever its callers have.
            return not links or any(may_add_a_reply(graph, link) for link in links)
        sites = (s for s in node.scope.own(Call) if s in self._requesting and source is not s)
        earlier = (*self._handovers.get(node.scope, ()), *sites)
        return not known and any(site.order < node.order for site in earlier)

    def _makes_next_state(self, addition: Edge) -> bool:
        """`replace(state, messages=state.messages + (Message("assistant", ...),))`"""
        made = node_of(addition.target)
        made = made.parent if isinstance(made.parent, Binary) else made
        parts = (kid.value if isinstance(kid, Star) else kid for kid in made.kids)
        olds = [
            each for each in parts if isinstance(each, Attribute) and each is not addition.source
        ]
        holder = made.parent
        key = holder.key.label if isinstance(holder, Pair) else last_name(holder)
        is_same_field = isinstance(holder, (Pair, Keyword)) and any(x.name == key for x in olds)
        return (
            is_same_field
            and roles(self._graph, addition.source) == {"assistant"}
            and not self._handovers.get(made.scope)
        )

    def _is_reply(self, addition: Edge) -> bool:
        """Tool results, summaries and lists of calls come from a reply, but are not its turn."""
        if known := roles(self._graph, addition.source):
            return "assistant" in known
        if isinstance(addition.source, Tuple):
            return self._replies.signature.has(addition.source)
        parts = self._replies.content.by_cell.get(addition.source, ())
        if _is_block(addition.source) or not any(
            s.path or s.tag in (REPLY, COMPLETION) for s in parts
        ):
            return False
        rules = LISTS.but(mapped=False, budget=NEARBY)
        downstream = forward(self._graph, [State(addition.target, LIST, None, 0)], rules)
        return (
            not addition.mutates or self._lasts(addition) or bool(reached(downstream, self._sent))
        )

    def _lasts(self, addition: Edge) -> bool:
        """Whether the list outlives the function that adds to it, or a round of a sending loop.

        while True:
            turns.append(ask(turns))  # It lasts if `turns` was made before the loop.
        """
        target = addition.target
        fields = (e.source for e in self._graph.incoming.get(target, ()) if e.op is Op.SAME)
        if any(is_state(field) and not self._is_a_converters(field) for field in fields):
            return True
        made = self._graph.scopes.reaching(target) if isinstance(target, Name) else []
        is_new = bool(made) and all(isinstance(assigned(each), List) for each in made)
        if is_new and addition.node in self._fills and not self._sending_loops(addition.node):
            return False  # A converted list, even if an object then takes it to the request.
        held = aliases(self._graph, [State(target, LIST)])
        if kept := [cell for cell in held.by_cell if is_state(cell)]:
            return not all(map(self._is_a_converters, kept))
        if any(map(self._outlives_a_round, held.changed_cells - {target})):
            return True
        if self._is_converted(addition):
            return False
        is_given = any(isinstance(cell, Parameter) for cell in held.changed_cells)
        return is_given or self._outlives_a_round(target)

    def is_callers_list(self, addition: Edge) -> bool:
        """Whether a helper adds to it, and a sending loop hands it to that helper each round."""
        uses = aliases(self._graph, [State(addition.target, LIST)]).changed_cells
        return any(map(self._outlives_a_round, uses - {addition.target}))

    def _outlives_a_round(self, use: Cell) -> bool:
        """Whether it is a variable in a sending loop, and its list was made before that loop."""
        if not isinstance(use, Name):
            return False
        made = self._graph.scopes.reaching(use)
        return any(
            not all(binding in loop for binding in made) and not self._walks_messages(loop)
            for loop in self._sending_loops(use)
        )

    def _is_made_in_one_pass(self, filled: Cell) -> bool:
        """A list that a function fills in a loop, with no request near it."""
        graph, same = self._graph, aliases(self._graph, [State(filled, LIST)])
        lists = [state.cell for state in same.changed_states if state.path == LIST]
        makers = {cell.scope for cell in lists if isinstance(cell, Bind)}
        helpers = {cell.function for cell in lists if isinstance(cell, Parameter)}
        looping = {use.scope for use in lists if isinstance(use, Name) and use.enclosing(For)}
        sends = (
            site
            for sites in self._handovers.values()
            for site in sites
            if helpers.isdisjoint(link.function for link in graph.callees(site))
        )
        return (
            bool(makers)
            and all(isinstance(maker, Function) and maker in looping for maker in makers)
            and all(map(graph.callers, makers | helpers))
            and not any(map(is_state, same.by_cell))
            and not any(site in scope for site in sends for scope in makers | helpers)
        )

    def _walks_messages(self, loop: Node) -> bool:
        """As against a loop over questions, each of which is only put into a message."""
        if not isinstance(loop, For) or not any(t.has(loop.source) for t in self._sent.values()):
            return False
        uses = (use for each in loop.target.find(Bind) for use in loop.named(Name, each.name))
        return not any(
            isinstance(use.parent, Pair) and use.parent.key.label == "content" for use in uses
        )


def _requesting(graph: Graph, sites: list[Node]) -> set[Node]:
    """The calls that make one of these requests, themselves or through others."""
    found, work = set(sites), list(sites)
    while work:
        links = graph.callers(work.pop().scope)
        sure = {k.site for k in links if k.grade < Grade.GUESSED and not k.deferred} - found
        found |= sure
        work += sure
    return found


def _is_block(cell: Cell) -> bool:
    keys = entries_of(cell) if isinstance(cell, Node) else {}
    return "role" not in keys and not _BLOCK_KEYS.isdisjoint(keys)
