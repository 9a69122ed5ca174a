"""One conversation's list of messages: where it is kept, and its way to the requests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from lint_thinking.facts.request import Request
from lint_thinking.findings import Related
from lint_thinking.flow.cells import Cell, Edge, Op, Path, Place, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import EXACT, NEARBY, Rules, State, paths_match
from lint_thinking.flow.trace import Trace
from lint_thinking.map.frameworks.agent import Agent
from lint_thinking.map.messages import written_role
from lint_thinking.map.persistence import is_saved, loads_in
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax.fields import ANY, ITEM
from lint_thinking.syntax.nodes import Call, Class, Function, Index, Name, Node, Parameter, Tuple
from lint_thinking.syntax.scopes import class_around

LIST: Path = (ITEM,)
#: `sessions[user]["messages"][i]`
_DEEPEST = 3
#: A message, or an entry that holds one, has at least one of these.
MESSAGE_MEMBERS = frozenset(
    {"role", "content", "contents", "parts", "blocks", "text", "message", "messages", "payload"}
)
#: Not `input`, which is also where requests in OpenAI's Responses style have their messages.
INSIDE_A_MESSAGE = ("content", "text", "tool_calls", "arguments", "parts", "blocks")


def message_states(call: ApiCall, inner: Path = ()) -> list[State]:
    return [State(node, (*path, ITEM, *inner)) for node, path in call.expressions("messages")]


def aliases(graph: Graph, starts: list[State]) -> Trace:
    """The cells that hold these very lists, and not copies of them."""
    return forward(
        graph,
        [start._replace(written=len(start.path) - 1) for start in starts],
        Rules(loose_keys=False, members=MESSAGE_MEMBERS, step=_same_list),
    )


def as_messages(state: State, edge: Edge, following: State) -> State | None:
    """A list of messages is never inside a message, and only a list comes back from a guess."""
    inside = following.path[:1] and following.path[0] in INSIDE_A_MESSAGE
    cell = following.cell
    inside = inside or (
        isinstance(cell, Place) and cell.kind == "field" and cell.name in INSIDE_A_MESSAGE
    )
    if inside or edge.summed_up or following.nesting > max(_DEEPEST, len(state.path)):
        return None
    if edge.op is Op.PASS and isinstance(call := edge.node, Call):
        given = (call.argument(0), *map(call.keywords.get, ("messages", "history")))
        return following if state.path == LIST and edge.source in given else None
    return following._replace(path=LIST) if following.path == (ANY,) else following


LISTS = EXACT.but(mapped=True, members=MESSAGE_MEMBERS, step=as_messages)


def reached(held: Trace, calls: Iterable[ApiCall]) -> list[State]:
    """The states in which a list is the `messages` of one of these calls."""
    wanted = (state for call in calls for state in message_states(call))
    pairs = ((state, each) for each in wanted for state in held.by_cell.get(each.cell, ()))
    return [state for state, each in pairs if paths_match(state.path, each.path)]


def arriving(trace: Trace, calls: Iterable[ApiCall]) -> list[State]:
    """The states in which a value is somewhere in the `messages` of one of these calls."""
    wanted = (state for call in calls for state in message_states(call))
    pairs = ((state, each) for each in wanted for state in trace.by_cell.get(each.cell, ()))
    return [state for state, each in pairs if paths_match(state.path[: len(each.path)], each.path)]


def is_state(cell: Cell) -> bool:
    """A field or a module's variable, as against a closure's variable."""
    return isinstance(cell, Place) and cell.is_shared and not isinstance(cell.owner, Function)


def is_field_of_a_record(graph: Graph, cell: Cell) -> bool:
    """Whether it is a field of a class whose objects are plain values."""
    owner = node_of(cell)
    return isinstance(owner, Class) and graph.classes.is_record(owner)


def _same_list(state: State, edge: Edge, following: State) -> State | None:
    if (
        not following.path
        or not as_messages(state, edge, following)
        or edge.builds
        or edge.op in (Op.CLONE, Op.PASS)
    ):
        return None
    if edge.op in (Op.COPY, Op.EXTEND) and len(state.path) == 1:
        return None
    return (
        following._replace(written=len(following.path) - 1) if following.written > 0 else following
    )


@dataclass
class Outlets:
    """Where the user's code hands a framework what it is to send."""

    #: Lists of messages, for one request or in place of the history.
    sent: list[State] = field(default_factory=list)
    kept: list[State] = field(default_factory=list)
    fields: dict[str, list[State]] = field(default_factory=lambda: defaultdict(list))
    #: The functions that the framework runs between two requests.
    hooks: set[Function] = field(default_factory=set)

    @property
    def nodes(self) -> list[Node]:
        states = (*self.sent, *self.kept, *(s for each in self.fields.values() for s in each))
        return list(dict.fromkeys(node_of(state.cell) for state in states))


@dataclass(eq=False)
class History:
    graph: Graph
    calls: dict[ApiCall, tuple[Request, ...]]
    #: The edges by which a reply joins it.
    stores: list[Edge]
    #: Where it is kept between requests, or where it enters the project.
    homes: list[State]
    #: Everywhere that its messages go.
    held: Trace
    #: For each of its requests, all that `messages` is made from.
    sent: list[Trace]
    #: Code outside the project holds it, and each call is a new request.
    foreign: bool = False
    #: The parameters by which code outside the project gives it messages.
    givers: list[Node] = field(default_factory=list)
    #: It is kept in some other form, and its list is made anew for each request.
    projected: bool = False
    #: It is projected, and its requests also send a list that replies are seen to join.
    is_second_view: bool = False
    #: The user's settings name it.
    declared: bool = False
    #: The calls that count its tokens. They run the prefix check too.
    counts: list[ApiCall] = field(default_factory=list)
    #: The calls that read it back from a file or a database.
    loads: list[Node] = field(default_factory=list)
    #: The queries that read it from a database, row by row.
    queries: list[Node] = field(default_factory=list)
    replays: bool = False
    evidence: list[Related] = field(default_factory=list)
    #: The way of a thinking block from a reply to a request, where all of it can be followed.
    signed: Trace | None = None
    #: The framework's agent that keeps it, if one does.
    agent: Agent | None = None
    outlets: Outlets = field(default_factory=Outlets)
    #: For each list of the program that replies join, the histories that it is.
    owners: dict[Cell, list[History]] = field(default_factory=dict, repr=False)

    @property
    def requests(self) -> tuple[Request, ...]:
        return tuple(request for requests in self.calls.values() for request in requests)

    @property
    def grows(self) -> bool:
        """Whether replies are known to join it."""
        return bool(self.stores or self.agent)

    @cached_property
    def lasting(self) -> Trace:
        return aliases(self.graph, self.homes)

    @cached_property
    def _ends(self) -> list[State]:
        return [*reached(self.held, self.calls), *self.outlets.sent, *self.outlets.kept]

    @cached_property
    def way(self) -> Trace:
        """From where it is kept to a request, or back to where it is kept."""
        return self.held.leading_to([*self._ends, *self.homes])

    @cached_property
    def _kept_in(self) -> list[State]:
        """`options["messages"] = ...` changes `**options`, and not the list that a caller holds."""
        own = (h for h in self.homes if self.stores or getattr(h.cell, "sign", "") != "**")
        return [*own, *self.outlets.kept]

    @cached_property
    def rewrites(self) -> Trace:
        """From where it is kept back to there."""
        return self.held.leading_to(self._kept_in)

    @cached_property
    def origins(self) -> Trace:
        """All that is put where it is kept."""
        return backward(self.graph, self._kept_in, LISTS)

    def holds(self, cell: Cell) -> bool:
        """Whether it is the list of messages, a copy or a part of it."""
        return self.held.has(cell, LIST)

    def is_lasting(self, cell: Cell) -> bool:
        return self.lasting.has(cell, LIST)

    def is_kept_in(self, cell: Cell) -> bool:
        """`state` in `state["messages"].append(reply)`, as against a request's options."""
        paths = {state.path for state in self.lasting.by_cell.get(cell, ()) if state.path[1:]}
        return bool(self.stores and paths) and any(home.path in paths for home in self.homes)

    def is_another(self, cell: Cell) -> bool:
        """Whether it is the list of another conversation."""
        return any(each is not self for each in self.owners.get(cell, ()))

    def is_sent(self, cell: Cell) -> bool:
        """Whether a change to this very list shows in a request."""
        return self.is_lasting(cell) or any(trace.changes_show(cell, LIST) for trace in self.sent)

    def list_steps(self) -> Iterator[Edge]:
        """The edges on its way that make one list from another."""
        steps = (
            edge for state, edge, _ in self.way.steps if state.is_read and len(state.path) == 1
        )
        return iter(dict.fromkeys(e for e in steps if e.op in (Op.COPY, Op.MAP, Op.PASS)))

    @cached_property
    def added_to(self) -> set[Cell]:
        """The fields and variables through which a reply is stored."""
        incoming = self.graph.incoming
        return {edge.source for store in self.stores for edge in incoming.get(store.target, ())}

    @cached_property
    def keepers(self) -> list[Place]:
        """The fields and variables that keep it, less those of objects that only carry it about."""
        graph, added_to = self.graph, self.added_to
        places = [home.cell for home in self.homes if isinstance(home.cell, Place)]
        if added_to.isdisjoint(places):
            return places
        behind = backward(graph, [State(p, LIST) for p in places if p in added_to], LISTS)
        feeding = (p for p in places if behind.has(p) and not is_field_of_a_record(graph, p))
        return [*(p for p in places if p in added_to), *(p for p in feeding if p not in added_to)]

    @cached_property
    def gates(self) -> list[Edge]:
        """The arguments that carry it into a function which goes on to send it."""
        loaded = (state.cell for state in loads_in(self.graph, self.held))
        return self.held.entries_before(self._ends, {*self.keepers, *loaded})

    @cached_property
    def carriers(self) -> set[Function]:
        """The functions that are handed it and send it."""
        return {edge.target.function for edge in self.gates if isinstance(edge.target, Parameter)}

    @cached_property
    def adapter(self) -> set[Node]:
        """The functions that only prepare requests, and so run alike for each one."""
        files = {tree for call in self.calls for tree in (call.site.tree, call.anchor.tree)}
        found: list[Node] = [each for each in self.carriers if each.tree in files]
        found += self._senders_for_others()
        found = [each for each in found if not any(store.node in each for store in self.stores)]
        for function in found:
            called = (k.function for call in function.find(Call) for k in self.graph.callees(call))
            near = (f for f in called if f.tree is function.tree or self._is_handed(f))
            found += {each: 0 for each in near if each not in found}
        return set(found)

    def _senders_for_others(self) -> list[Node]:
        """The functions that send it, and their callers in the class, where it is not kept."""
        kept_in = [node_of(place) for place in self.keepers] + [s.node for s in self.stores]
        kept_in += (k.site for store in self.stores for k in self.graph.callers(store.node.scope))
        found: list[Node] = []
        for scope in {call.site.scope for call in self.calls} if not self.agent else ():
            owner: Node = class_around(scope) or scope
            if isinstance(scope, Function) and not any(each in owner for each in kept_in):
                found.append(scope)
        for function in found:
            owner = class_around(function) or function
            callers = (link.site.scope for link in self.graph.callers(function))
            found += [x for x in dict.fromkeys(callers) if x in owner and x not in found]
        return found

    def _is_handed(self, function: Function) -> bool:
        return any(trace.has(each) for trace in self.sent for each in function.parameters) or any(
            trace.has(self.graph.result(function)) for trace in self.sent
        )

    @cached_property
    def system_messages(self) -> list[Node]:
        """The system messages that the project itself puts in it."""
        nodes = (node for trace in (self.origins, *self.sent) for node in trace.nodes())
        return [node for node in dict.fromkeys(nodes) if written_role(node) == "system"]

    def keeps_thinking(self, cell: Cell) -> bool:
        """False when the messages that pass here are shown to reach a request without it."""
        if self.signed is None or self.signed.has(cell) or cell in self.signed.changed_cells:
            return True
        return self._from_storage.has(cell)

    def is_saved_after(self, node: Node) -> bool:
        """Whether its function goes on to save the history that a later run loads."""
        flow = self.graph.scopes.flow(node.scope)
        return any(save.scope is node.scope and flow.reaches(node, save) for save in self._saves)

    @cached_property
    def _saves(self) -> list[Node]:
        """Where it is encoded for storage, and the calls of the functions that do that."""
        cells = self.held.by_cell if self.loads else ()
        own = [node_of(cell) for cell in cells if is_saved(self.graph, cell)]
        return [*own, *(link.site for each in own for link in self.graph.callers(each.scope))]

    @cached_property
    def _from_storage(self) -> Trace:
        """A reply's own trace ends where it is saved."""
        loaded = (state for load in self.loads for state in self.origins.by_cell.get(load, ()))
        return self.origins.leading_to(loaded) if self.is_saved_with_thinking else Trace([])

    @cached_property
    def is_saved_with_thinking(self) -> bool:
        signed = self.signed.by_cell if self.loads and self.signed else ()
        return any(is_saved(self.graph, cell) for cell in signed)

    @cached_property
    def model_sources(self) -> Trace:
        starts = [State(*each) for call in self.calls for each in call.expressions("model")]
        return backward(self.graph, starts, EXACT.but(budget=4 * NEARBY, step=_same_value))

    @cached_property
    def model_cells(self) -> set[Cell]:
        """The cells that hold the model's id."""
        return {state.cell for state in self.model_sources.states if not state.path}

    @cached_property
    def keys(self) -> set[Node]:
        """The variables that choose it among others: `user` in `sessions[user]`."""
        reads = (edge for state, edge, _ in self.lasting.steps if edge.key == ANY and state.path)
        keys = (
            e.node.key if isinstance(e.node, Index) else e.node.kids[1:2]
            for e in reads
            if isinstance(e.node, (Index, Call))
        )
        names = (
            name
            for key in keys
            for each in (key if isinstance(key, list) else [key])
            for name in each.find(Name)
        )
        bindings = {binding for name in names for binding in self.graph.scopes.reaching(name)}
        # `for name, prompt in prompts.items()` chooses both at once.
        return bindings | {
            kid for each in bindings if isinstance(each.parent, Tuple) for kid in each.parent.kids
        }


def _same_value(state: State, edge: Edge, following: State) -> State | None:
    return following if edge.op in (Op.SAME, Op.GET, Op.PUT, Op.COPY) else None


def by_list(histories: Iterable[History]) -> dict[Cell, list[History]]:
    found: dict[Cell, list[History]] = {}
    for history in histories:
        for cell in filter(history.is_lasting, history.lasting.by_cell):
            found.setdefault(cell, []).append(history)
    return found
