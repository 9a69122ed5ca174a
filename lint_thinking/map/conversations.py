"""Finds the histories: lists that a reply joins, or that come from outside, and that are sent."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from lint_thinking.facts.request import Request
from lint_thinking.flow.cells import Cell, Edge, Op, Place, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import EXACT, NEARBY, State, order_of
from lint_thinking.flow.trace import Trace
from lint_thinking.map.converters import link_converters
from lint_thinking.map.declared import cells_named
from lint_thinking.map.entries import entries
from lint_thinking.map.history import (
    LIST,
    LISTS,
    History,
    aliases,
    arriving,
    as_messages,
    is_field_of_a_record,
    is_state,
    message_states,
    reached,
)
from lint_thinking.map.messages import roles
from lint_thinking.map.queries import query_of
from lint_thinking.map.queues import is_queue
from lint_thinking.map.replies import Replies
from lint_thinking.map.resuming import through_storage
from lint_thinking.map.routes import ApiCall
from lint_thinking.map.stores import Stores
from lint_thinking.syntax.control import extent, loops_around
from lint_thinking.syntax.fields import ANY, ITEM
from lint_thinking.syntax.nodes import (
    Assign,
    Attribute,
    Augment,
    Binary,
    Bind,
    Call,
    For,
    Index,
    List,
    Name,
    Node,
    Parameter,
    Star,
    last_name,
    string_of,
)
from lint_thinking.syntax.scopes import assigned

_SENT = LISTS.but(by_value=False)
#: Follows a list, and not the messages that are taken out of it.
_WHOLE = LISTS.but(step=lambda at, edge, to: as_messages(at, edge, to) if to.path else None)


class Conversations:
    def __init__(self, graph: Graph, calls: dict[ApiCall, tuple[Request, ...]]) -> None:
        self._graph, self._calls = graph, calls
        #: For each call, all that its `messages` is made from.
        self.sent = self._trace_sent()
        while link_converters(graph, self.sent.values()):
            self.sent = self._trace_sent()
        self._senders: dict[Cell, list[ApiCall]] = defaultdict(list)
        for call, trace in self.sent.items():
            for cell in trace.by_cell:
                self._senders[cell].append(call)

    def _trace_sent(self) -> dict[ApiCall, Trace]:
        """Where one call's trace reaches the bound, those beside it would too, and share one."""
        found: dict[ApiCall, Trace] = {}
        for call in (each for each in self._calls if each not in found):
            trace = found[call] = backward(self._graph, message_states(call), _SENT)
            others = () if trace.is_complete else self._calls
            beside = [each for each in others if each.site.tree is call.site.tree]
            if beside[1:]:
                starts = (state for each in beside for state in message_states(each))
                found |= dict.fromkeys(beside, backward(self._graph, starts, _SENT))
        return found

    def find(self, replies: Replies, declared: tuple[str, ...]) -> list[History]:
        stores = Stores(self._graph, self.sent, replies)
        groups = self._grouped(stores.find())
        kept = (history for history in map(self._own, groups) if history.calls)
        own = _merged([history for history in kept if not is_queue(history, replies)])
        own = [history for history in own if not self._is_a_stage(history, own, stores)]
        found = [*own, *self._foreign(own)]
        if not any(replies.signature.has(store.source) for h in own for store in h.stores):
            found += self._projected(found, replies)
        for homes in filter(None, map(self._declared_homes, declared)):
            known = [h for h in found if any(h.is_lasting(home.cell) for home in homes)]
            if not known:
                known = [self._history([], homes, homes)]
                found += known
            for history in known:
                history.declared = True
        return found

    def _is_a_stage(self, history: History, others: list[History], stores: Stores) -> bool:
        """A local list that another history's messages pass through on their way to a request."""
        if any(is_state(home.cell) for home in history.homes):
            return False
        if any(stores.makes_requests(store.node.scope) for store in history.stores):
            return False
        if any(map(stores.is_callers_list, history.stores)):
            return False
        return any(other is not history and _feeds(other, history) for other in others)

    def _kept_in(self, store: Edge) -> list[State]:
        """The list that a store changes, or the one that its statement makes.

        turns.append(reply)  # `turns`
        self.turns = [*self.turns, reply]  # `self.turns`
        """
        start, statement = State(store.target, LIST), store.node.statement
        if store.mutates:
            return [start]

        def step(state: State, edge: Edge, following: State) -> State | None:
            return following if state.is_read and node_of(edge.target) in statement else None

        ends = forward(self._graph, [start], EXACT.but(step=step))
        changed = [
            State(e.target, LIST) for _, e, s in ends.steps if e.mutates and len(s.path) == 1
        ]
        targets = statement.kids[:-1] if isinstance(statement, (Assign, Augment)) else []
        return changed or [s for each in targets for s in ends.by_cell.get(each, ())] or [start]

    def _grouped(self, stores: list[Edge]) -> list[list[Edge]]:
        """Stores to the same variable or field belong to one history."""
        groups: dict[Edge, tuple[set[object], list[Edge]]] = {}
        leaders: dict[object, Edge] = {}
        for store in stores:
            cells = filter(_is_named, aliases(self._graph, self._kept_in(store)).changed_cells)
            owner = self._graph.scopes.owner
            names: set[object] = {(owner(c), c.name) if isinstance(c, Bind) else c for c in cells}
            same = [groups.pop(each) for each in {leaders[x] for x in names if x in leaders}]
            names = names.union(*(group[0] for group in same))
            groups[store] = names, [*(edge for _, edges in same for edge in edges), store]
            leaders.update(dict.fromkeys(names, store))
        order = {store: number for number, store in enumerate(stores)}
        return [sorted(edges, key=order.__getitem__) for _, edges in groups.values()]

    def _own(self, stores: list[Edge]) -> History:
        kept = [state for store in stores for state in self._kept_in(store)]
        starts = [State(s.target, LIST, None, 0 if s.mutates else -1) for s in stores]
        starts += [state._replace(written=len(state.path) - 1) for state in kept]
        starts += (state for store in stores if not store.mutates for state in _continued(store))
        history = self._history(stores, kept, starts)
        named = [s for s in aliases(self._graph, kept).changed_states if _is_named(s.cell)]
        # A list that is copied into a field and sent from there is kept there too.
        way = history.held.leading_to(reached(history.held, history.calls))
        shared = (state for state in way.states if state.path and is_state(state.cell))
        fields = [state for state in shared if not is_field_of_a_record(self._graph, state.cell)]
        history.homes = sorted({*named, *fields} or kept, key=order_of)
        return history

    def _history(self, stores: list[Edge], homes: list[State], starts: list[State]) -> History:
        """A record's fields are followed by value if that gets anywhere, since it is exact."""
        for rules in (LISTS, LISTS.but(by_value=False)):
            held = forward(self._graph, starts, rules)
            near = {call for cell in held.by_cell for call in self._senders.get(cell, ())}
            sent = {call: self.sent[call] for call in sorted(near, key=lambda c: c.site.position)}
            held = through_storage(self._graph, held, list(sent.values()), rules)
            if calls := {call: self._calls[call] for call in sent if reached(held, [call])}:
                break
        return History(self._graph, calls, stores, homes, held, [sent[call] for call in calls])

    def _projected(self, found: list[History], replies: Replies) -> list[History]:
        """A history that is kept as a tree, a log or a table, and listed for each request.

        self.entries[key] = Entry(reply)
        messages = [entry.message for entry in self.branch()]
        """
        graph, calls = self._graph, list(self._calls)
        way = replies.signature.leading_to(arriving(replies.signature, calls))
        kept = (e for _, e, _ in way.steps if e.mutates and e.op is Op.PUT and e.key in (ANY, ITEM))
        stores = [edge for edge in dict.fromkeys(kept) if self._changes_state(edge)]
        listed = {node for call in calls for node in self.sent[call].nodes(LIST)}
        variables = (node for node in listed if isinstance(node, Bind) and _is_own_list(node))
        made = [
            State(node, LIST)
            for node in sorted(variables, key=lambda node: node.position)
            if not any(history.holds(node) for history in found)
            and ((stores and way.has(node)) or self._may_be_kept(node, found))
        ]
        first = {state.cell for state in made}
        first -= {e.target for _, e, _ in forward(graph, made, _WHOLE).steps}
        made = [state for state in made if state.cell in first] or made
        if not made:
            return []
        # After `messages = session.messages`, every other read of that property gives it too.
        values = (assigned(node_of(state.cell)) for state in made)
        getters = (k.function for x in values if isinstance(x, Attribute) for k in graph.callees(x))
        starts = [*made, *(State(graph.result(getter), LIST) for getter in getters)]
        history = self._history(stores, made, starts)
        history.homes, history.projected = made, True
        return [history] if history.calls else []

    def _may_be_kept(self, variable: Bind, found: list[History]) -> bool:
        """A loop sends it again, or it is taken from an object: not written out for one request."""
        loops = (loop for call in self._senders[variable] for loop in loops_around(call.site))
        if any(loop.scope is variable.scope and variable not in extent(loop) for loop in loops):
            return True
        if roles(self._graph, variable, LIST) == {"tool"}:
            return False
        if all(self._served([history for history in found if history.stores], variable)):
            return False
        near = backward(self._graph, [State(variable, LIST)], LISTS.but(budget=NEARBY // 5))
        asked = (node.callee if isinstance(node, Call) else node for node in near.nodes(LIST))
        return any(isinstance(each, Attribute) and last_name(each.base) != "self" for each in asked)

    def _changes_state(self, edge: Edge) -> bool:
        return any(is_state(each.source) for each in self._graph.incoming.get(edge.target, ()))

    def _foreign(self, own: list[History]) -> Iterator[History]:
        """One history for all the ways in that lead to the requests of one file."""
        served = {carrier.owner for history in own for carrier in history.carriers} - {None}
        groups: dict[str, list[State]] = defaultdict(list)
        passing: dict[Cell, list[History]] = defaultdict(list)
        for history in own:
            for cell in history.origins.by_cell.keys() | history.way.by_cell.keys():
                passing[cell].append(history)
        for entry in entries(self._graph, self.sent):
            node = node_of(entry.cell)
            if isinstance(node, Parameter) and node.function.owner in served:
                continue  # A method of the project's own provider that nothing happens to call.
            if isinstance(node, Parameter) and node.sign and any(self._served(own, node)):
                continue  # `**options` could hold anything, and the messages are known.
            joined = passing[node]
            for history in joined:
                history.foreign |= any(home.cell is node for home in history.homes)
                history.givers += [node] if isinstance(node, Parameter) else []
            calls = [c for c in self._senders[node] if not any(c in h.calls for h in joined)]
            calls = [c for c in calls if not self._is_sent_item_by_item(node, c)]
            if calls and not (joined and all(c in h.calls for c in calls for h in own)):
                groups[calls[0].site.tree.path].append(entry)
        for states in groups.values():
            history = self._history([], states, states)
            queries = (query_of(self._graph, node_of(s.cell)) for s in states)
            history.foreign, history.queries = True, [query for query in queries if query]
            if history.calls:
                yield history

    def _served(self, histories: list[History], cell: Cell) -> list[bool]:
        """For each request that a cell goes into, whether it sends one of these histories."""
        return [any(call in h.calls for h in histories) for call in self._senders[cell]]

    def _is_sent_item_by_item(self, entry: Node, call: ApiCall) -> bool:
        """A list that gets a request for each of its items is one of questions, not a history."""
        walked = (loop.source for loop in loops_around(call.site) if isinstance(loop, For))
        return any(isinstance(x, Name) and entry in self._graph.scopes.reaching(x) for x in walked)

    def _declared_homes(self, name: str) -> list[State]:
        named = [State(cell, LIST) for cell in cells_named(self._graph, name)]
        results = [s for s in named if isinstance(s.cell, Place) and s.cell.kind == "result"]
        behind = backward(self._graph, results, LISTS).states
        return [*named, *(state for state in behind if state.path and is_state(state.cell))]


def _continued(store: Edge) -> Iterator[State]:
    """The earlier uses of the list that a store makes a longer one from.

    reply = ask(turns)  # This request opens the conversation,
    check = ask([*turns, as_turn(reply), question])  # though no reply has joined its list.
    """
    made = node_of(store.target)
    if isinstance(made, Parameter):
        return  # `add(reply)`, for `def add(*messages)`
    parts = (made.parent if isinstance(made.parent, Binary) else made).kids[0]
    if not isinstance(parts, Star) and not isinstance(made.parent, Binary):
        lists = (each for each in made.scope.own(List) if each.order < made.first and each.kids)
        if parts is not store.source:  # Both lists are written out, and begin alike.
            yield from (State(each, LIST) for each in lists if each.kids[0].form == parts.form)
        return
    old, path = parts.value if isinstance(parts, Star) else parts, LIST
    if isinstance(old, Index) and (key := string_of(old.key)):
        old, path = old.base, (key, ITEM)
    if isinstance(old, Name) and not loops_around(old):
        uses = (use for use in old.scope.own(Name) if use.name == old.name)
        yield from (State(use, path) for use in uses if use.order < old.order)


def _is_own_list(variable: Bind) -> bool:
    """Not `[*messages, question]`, which is a copy of another."""
    value = assigned(variable)
    return value is not None and not any(isinstance(kid, Star) for kid in value.kids[:1])


def _is_named(cell: Cell) -> bool:
    return isinstance(cell, (Bind, Parameter)) or is_state(cell)


def _merged(histories: list[History]) -> list[History]:
    """Lists that are each copied into the other are one history."""
    found: list[History] = []
    holders: dict[Cell, list[History]] = defaultdict(list)
    for history in histories:
        cells = (*(store.target for store in history.stores), *(h.cell for h in history.homes))
        near = {each for cell in cells for each in holders[cell]}
        rivals = (each for each in found if each in near) if near else ()
        if same := next((h for h in rivals if _feeds(h, history) and _feeds(history, h)), None):
            same.stores += history.stores
            same.homes = sorted({*same.homes, *history.homes}, key=order_of)
        else:
            found.append(history)
            for cell in {state.cell for state in history.held.reached}:
                holders[cell].append(history)
    return found


def _feeds(source: History, target: History) -> bool:
    lists = [store.target for store in target.stores]
    filled = any(source.holds(each) or each in source.held.changed_cells for each in lists)
    return filled or any(source.held.has(home.cell, home.path) for home in target.homes)
