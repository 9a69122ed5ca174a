"""Two places that send one history, and give a field different values.

reply = ask(turns, tools=TOOLS)
summary = ask([*turns, sum_up])
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import permutations
from typing import NamedTuple

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.contents import with_definitions
from lint_thinking.domains.variation.first_messages import Head
from lint_thinking.domains.variation.site_values import SiteValues, Value
from lint_thinking.findings import Location
from lint_thinking.flow.cells import Cell, Edge, Op, Path, Place, node_of
from lint_thinking.flow.constants import literals
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.flow.simulation import filters_out
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import EXACT, NEAR, NEARBY, State
from lint_thinking.map.history import LIST
from lint_thinking.map.messages import ASSISTANT, roles
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import ITEM
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned

_ON_ERROR = "it only differs after an error"
_OTHER_USE = "the two requests may never be made for one conversation"


class Difference(NamedTuple):
    earlier: Value
    later: Value
    doubt: str | None
    #: The statement between the two that makes them differ.
    write: Node | None = None

    def spans(self, at: Location) -> bool:
        """Whether a place lies between the two, in one function."""
        first, second = self.earlier.site, self.later.site
        is_near = first.scope is second.scope and at.path == first.tree.path
        return is_near and first.at.end_line < at.line < second.at.line


class Siblings:
    def __init__(
        self, context: Context, starts: dict[ApiCall, list[State]], ignored: Collection[str]
    ) -> None:
        self._context, self._starts, self._ignored = context, starts, ignored
        self._graph, self._history, self._timing = context.graph, context.history, context.timing
        self._values = SiteValues(context, ignored)
        #: The functions that send the history without being handed it.
        self._keepers = {*self._timing.sends} if self._history.held.is_complete else set()

    def differences(self) -> Iterator[Difference]:
        seen: set[Node] = set()
        is_kept = self._history.stores or self._history.projected
        for values in self._groups() if is_kept and self._history.replays else ():
            for earlier, later in permutations(values, 2):
                if later.site not in seen and (found := self._compare(earlier, later)):
                    seen.add(later.site)
                    yield found

    def of_counts(self, field: str) -> Iterator[Difference]:
        """Counts of the whole history with a field that no request of it has."""
        history = self._history
        sent = [self._values.at(call.site, starts) for call, starts in self._starts.items()]
        for call in history.counts if sent and history.stores and history.replays else ():
            is_whole = any(history.is_lasting(node) for node, _ in call.expressions("messages"))
            if not is_whole or not self._timing.between(call.site):
                continue
            count = self._values.at(call.site, [State(*each) for each in call.expressions(field)])
            if all(_surely_differ(each, count) for each in sent):
                yield Difference(sent[0], count, None)

    def of_heads(self, heads: list[Head]) -> Iterator[Difference]:
        """Side requests that put a system message of their own in front of the history."""
        history, timing = self._history, self._timing
        if not history.replays:
            return
        aside = [x for x in heads if not x.lasts and not timing.keeps_reply(x.code)]
        others = (m for m in history.system_messages if all(m is not x.value for x in aside))
        usual = [self._values.at(each, [State(each, ("content",))]) for each in others if aside]
        for head in (x for x in aside if usual and history.keeps_thinking(x.code)):
            if self._leaves_replies_out(head.code):
                continue
            own = self._values.at(head.code, [State(head.value, ("content",))])
            words = {each for each in own.ingredients if isinstance(each, str) and " " in each}
            if words.difference(*(each.ingredients for each in usual)):
                yield Difference(usual[0], own, None)

    def _groups(self) -> Iterator[list[Value]]:
        """The requests themselves, and then the calls of each function that passes the field on."""
        if len(self._starts) > 1:
            yield [self._values.at(self._place_of(call), x) for call, x in self._starts.items()]
        starts = [state for states in self._starts.values() for state in states]
        rules = EXACT.but(
            inside=True, derived=True, deepest=3, budget=2 * NEARBY, step=self._in_senders
        )
        trace = backward(self._graph, starts, rules)
        wanted: dict[tuple[Cell, Path], bool] = defaultdict(bool)
        for cell, path, is_derived, _ in trace.states:
            wanted[cell, path[: (*path, ITEM).index(ITEM)]] |= not is_derived
        for (parameter, path), is_whole in wanted.items():
            if not isinstance(parameter, n.Parameter) or parameter is parameter.function.receiver:
                continue
            function = parameter.function
            links = (k for k in self._timing.callers(function) if not self._timing.is_long_shot(k))
            sites = [link.site for link in links if link.site not in function]
            if len(sites) > 1 and function in self._history.carriers | self._keepers:
                values = [
                    self._values.at(site, self._given(site, parameter, path)) for site in sites
                ]
                # Where only an ingredient is missing, the field is still there.
                yield [
                    v
                    if is_whole or self._is_emptied(v.site, parameter)
                    else v._replace(ingredients=v.ingredients | {path})
                    for v in values
                ]

    def _place_of(self, call: ApiCall) -> Node:
        """`with_retries(lambda: ask(turns))` sends where it stands."""
        function = call.site.scope
        sites = [link.site for link in self._timing.callers(function)]
        is_beside = len(sites) == 1 and function in sites[0].scope and sites[0] not in function
        is_nested = is_beside and isinstance(sites[0].scope, n.Function)
        return sites[0] if is_nested or (is_beside and call.site in sites[0]) else call.site

    def _is_emptied(self, site: Node, parameter: n.Parameter) -> bool:
        """Whether a call gives an empty list or dict, and so nothing to make the field from."""
        given = (
            unchanged_value(self._graph, node_of(s.cell)) for s in self._given(site, parameter, ())
        )
        return any(isinstance(each, (n.Display, n.Dict)) and not each.kids for each in given)

    def _given(self, site: Node, parameter: n.Parameter, path: Path) -> list[State]:
        """What one call gives for a parameter, or for a part of it."""
        found = []
        edges = [edge for edge in self._graph.incoming.get(parameter, ()) if edge.node is site]
        for edge in edges:
            if edge.op is Op.GET:
                found.append(State(edge.source, (edge.key, *path)))
            elif edge.op is not Op.PUT:
                found.append(State(edge.source, path))
            elif path[:1] == (edge.key,):
                found.append(State(edge.source, path[1:]))
        written = any(edge.op is Op.SAME for edge in edges)
        return found + [State(each, path) for each in [parameter.default] if each and not written]

    def _in_senders(self, state: State, edge: Edge, following: State) -> State | None:
        """From the field to the parameters that make it, and no further than the senders."""
        cell = following.cell
        if isinstance(cell, Place) and cell.is_shared and not isinstance(cell.owner, n.Function):
            return None
        if edge.receives and node_of(state.cell).parent in self._timing.sends:
            return None
        if (
            self._context.parts.has(cell, following.path)
            or edge.key in self._ignored
            or cell in self._history.model_cells
        ):
            return None
        if (
            isinstance(state.cell, n.Parameter)
            and edge.crossing
            and state.cell.function in self._timing.sends
            and edge.node not in self._timing.sends.get(edge.node.scope, ())
        ):
            return None
        if edge.op in (Op.DERIVE, Op.PASS) and state.path[:1] not in ((), (ITEM,)):
            return None
        following = following.tagged(state.tag or edge.op is Op.DERIVE or None)
        return following if state.is_read or not edge.crossing else None

    def _compare(self, earlier: Value, later: Value) -> Difference | None:
        timing, first, second = self._timing, earlier.site, later.site
        if write := self._write_between(earlier, later):
            return Difference(
                earlier, later, _ON_ERROR if write.enclosing(n.Handler) else None, write
            )
        if first.scope is second.scope and earlier.open == later.open and earlier.open:
            # What cannot be seen is the same in both, and only the rest can differ.
            earlier, later = (
                each._replace(ingredients=each.ingredients | each.open, open=frozenset())
                for each in (earlier, later)
            )
        if earlier.ingredients == later.ingredients and earlier.is_absent == later.is_absent:
            return None
        if (
            isinstance(first, n.Call)
            and first.spreads
            and (earlier.open or not earlier.ingredients)
        ):
            return None  # `send(**options)` is not known to give the field at all.
        if ((earlier.open or later.open) and not later.is_absent) or first is second:
            return None
        if self._are_other_lists(first, second) or not self._carries_thinking(second):
            return None
        if choice := _choice_between(first, second):
            is_odd = later.is_absent and self._callers_disagree(choice)
            return Difference(earlier, later, None) if is_odd else None
        if first.scope is second.scope:
            if not timing.follows(first, second):
                return None
            if timing.follows(second, first) and not self._is_the_odd_one(earlier, later):
                return None
            return Difference(earlier, later, _ON_ERROR if second.enclosing(n.Handler) else None)
        if not (timing.keeps_reply(first) and timing.repeats(second)):
            return None
        if not self._is_the_odd_one(earlier, later):
            return None
        if isinstance(second.scope, n.Function) and second.scope.is_lambda and not later.is_absent:
            return Difference(earlier, later, _OTHER_USE)
        helper = any(link.site.scope is first.scope for link in self._graph.callers(second.scope))
        return Difference(
            earlier, later, None if helper or not timing.keeps_reply(second) else _OTHER_USE
        )

    def _callers_disagree(self, choice: Node) -> bool:
        """`if with_tools:`, in a method of the history's keeper that is given both values."""
        test = choice.arms[0].test if isinstance(choice, n.If) else None
        flag = test.value if isinstance(test, n.Not) else test
        given = self._graph.scopes.reaching(flag) if isinstance(flag, n.Name) else []
        is_parameter = len(given) == 1 and isinstance(given[0], n.Parameter)
        if not is_parameter or choice.scope in self._history.carriers:
            return False
        values = (node_of(edge.source) for edge in self._graph.incoming.get(given[0], ()))
        return {x for each in values for x in literals(self._graph, each) or ()} == {True, False}

    def _write_between(self, earlier: Value, later: Value) -> Node | None:
        """`ask(**body)`, `body["system"] = other`, and `ask(**body)` with the reply in it."""
        first, second = earlier.site, later.site
        # A loop that retries the pair brings the write round to the first request too.
        between = {each for each in later.writes if each.order < second.order}
        late = (x for x in between | (later.writes - earlier.writes) if x.order > first.order)
        write = min(late, key=lambda each: each.order, default=None)
        is_next = write and first.scope is second.scope and self._timing.follows(first, second)
        is_other = earlier.ingredients != later.ingredients or earlier.open != later.open
        is_other = is_other or bool(write and _surely_alters(write, earlier.writes))
        return write if is_next and is_other and self._carries_thinking(second) else None

    def _are_other_lists(self, *sites: Node) -> bool:
        """A helper that stores the reply serves each caller's own list."""
        history = self._history
        rules = NEAR.but(step=_to_its_home)
        homes = []
        for site in sites:
            given = [
                State(e.source, LIST)
                for e in history.gates
                if e.node is site and history.is_lasting(e.source)
            ]
            homes.append(
                {s.cell for s in backward(self._graph, given, rules).states if s.path == LIST}
            )
        return all(homes) and homes[0].isdisjoint(homes[1])

    def _is_the_odd_one(self, earlier: Value, later: Value) -> bool:
        """Where either can come first: the side request, else the one that lacks the field."""
        ranks = [
            (
                not self._timing.keeps_reply(v.site),
                bool(v.site.enclosing(n.Handler)),
                v.is_absent,
                v.site.position,
            )
            for v in (earlier, later)
        ]
        return ranks[1] > ranks[0]

    def _is_first_use_of_a_new_list(self, use: Node) -> bool:
        """`turns = [question]` and then `respond(turns)`, which is the first to add a reply."""
        given = self._graph.scopes.reaching(use) if isinstance(use, n.Name) else []
        made = assigned(given[0]) if len(given) == 1 and not loops_around(use) else None
        if made is None or not self._timing.beginnings.is_new_list(made):
            return False
        is_only_use = [edge.target for edge in self._graph.outgoing.get(given[0], ())] == [use]
        return is_only_use and not any("assistant" in roles(self._graph, x) for x in made.kids)

    def _leaves_replies_out(self, code: Node) -> bool:
        """`[m for m in messages if m["role"] == "user"]`"""
        picks = (x for x in with_definitions(self._graph, code) if isinstance(x, n.Comprehension))
        own = (each for each in picks if self._history.holds(each.clauses[0].source))
        return any(filters_out(self._graph, each, ASSISTANT) for each in own)

    def _carries_thinking(self, site: Node) -> bool:
        history = self._history
        if self._leaves_replies_out(site):
            return False
        listed = _listed_for(self._graph, site) if isinstance(site, n.Call) else None
        if listed and self._timing.beginnings.is_new_list(unchanged_value(self._graph, listed)):
            return bool(history.signed and history.signed.has(listed))
        if listed and self._is_first_use_of_a_new_list(listed):
            return False
        given = [edge.source for edge in history.gates if edge.node is site]
        given += [
            node
            for call in history.calls
            if call.site is site
            for node, _ in call.expressions("messages")
        ]
        return not given or any(map(history.keeps_thinking, given))


def _listed_for(graph: Graph, site: n.Call) -> Node | None:
    """`send(messages=turns)`, or `request = Request(messages=turns)` and then `send(request)`."""
    made = (unchanged_value(graph, name) for each in site.positional for name in each.find(n.Name))
    calls = (each for each in (site, *made) if isinstance(each, n.Call))
    return next((call.keywords["messages"] for call in calls if "messages" in call.keywords), None)


def _surely_differ(sent: Value, count: Value) -> bool:
    if count.is_absent:
        is_spread = isinstance(sent.site, n.Call) and bool(sent.site.spreads)
        return bool(sent.ingredients) or (bool(sent.open) and not is_spread)
    return not (sent.open or count.open) and sent.ingredients != count.ingredients


def _surely_alters(write: Node, earlier: Collection[Node]) -> bool:
    """It filters a list, or adds words to a text, as no earlier write does."""
    if any(each is not write and each.form == write.form for each in earlier):
        return False
    joins = (x for x in write.walk() if isinstance(x, (n.Augment, n.Binary, n.Text)))
    has_words = any((n.string_of(kid) or "").strip() for each in joins for kid in each.kids)
    return has_words or any(each.conditions for each in write.find(n.Comprehension))


def _choice_between(first: Node, second: Node) -> Node | None:
    """The `if` that they are two arms of. Its test decides, and may always go the same way."""
    shared = next((outer for outer in first.ancestors() if second in outer), None)
    is_choice = isinstance(shared, (n.If, n.IfExp, n.Match)) and first.scope is second.scope
    return shared if is_choice else None


def _to_its_home(state: State, edge: Edge, following: State) -> State | None:
    return following if state.is_read and following.path and edge.op is not Op.PASS else None
