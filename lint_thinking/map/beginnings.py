"""The code that begins a new conversation: it empties the history, or makes a new one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from lint_thinking.flow.cells import Edge, Grade, Op, Place, node_of
from lint_thinking.flow.classes import CONSTRUCTORS
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import NEARBY, State
from lint_thinking.map import persistence
from lint_thinking.map.history import LIST, LISTS, History, is_state
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import Write, is_own_field, is_target, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned, class_around

_LOOKUPS = (
    "get", "setdefault", "pop", "getattr", "next", "cast",
    "first", "one", "one_or_none", "scalar_one", "scalar_one_or_none", "get_or_404", "first_or_404",
)  # fmt: skip
_NEW_IDS = ("uuid1", "uuid4", "uuid7", "token_hex", "token_urlsafe")
_COPYING = ("dict", "list", "copy", "deepcopy", "replace", "model_copy", "loads")


def made_here(graph: Graph, binding: Node, depth: int = 2) -> bool:
    """Whether a variable is given a new object."""
    value = assigned(binding) if isinstance(binding, n.Bind) else None
    return value is not None and _is_new(graph, value, depth)


def _is_new(graph: Graph, value: Node, depth: int) -> bool:
    if isinstance(value, n.Name):
        bindings = graph.scopes.reaching(value) if depth else []
        local = [b for b in bindings if b.scope is value.scope and made_here(graph, b, depth - 1)]
        return bool(local) and local == bindings
    if not isinstance(value, n.Call):
        return isinstance(value, (n.Display, n.Dict, n.Comprehension))
    if graph.classes_called(value.callee) or value.name in _COPYING:
        return True
    if not graph.callees(value):  # A library's result, unless it is taken out of a container.
        return value.name not in _LOOKUPS and any(
            e.op is Op.PASS or e.op is Op.DERIVE for e in graph.incoming.get(value, ())
        )
    results = [
        r.value for link in graph.callees(value) for r in link.function.own(n.Return) if r.value
    ]
    return bool(results and depth) and all(_is_new(graph, each, depth - 1) for each in results)


def empties(write: Write) -> bool:
    where = write.where
    whole = isinstance(where, n.Slice) and where.upper is None
    from_start = isinstance(where, n.Slice) and (
        where.lower is None or n.integer_of(where.lower) in (0, 1)
    )
    return write.action == "clear" or (write.action == "cut" and whole and from_start)


class Beginnings:
    def __init__(self, history: History) -> None:
        self._history, self._graph = history, history.graph
        self._homes = {home.cell for home in history.homes}
        self._keepers = history.keepers
        fields = (home for home in self._homes if isinstance(home, Place) and is_state(home))
        self._carrying = [place for place in fields if place not in self._keepers]
        self._own: dict[n.Scope, set[Node]] = defaultdict(set)
        begun = [*self._assignments(), *self._emptyings(), *self._constructions()]
        if agent := history.agent:
            begun = [
                *self._emptyings(),
                *[agent.made] * (not agent.keepers and bool(agent.framework.history_attribute)),
            ]
        work = [] if history.projected else [x for x in begun if not self._only_flushes(x)]
        self._resetting = {node.scope for node in work if node.scope.name not in CONSTRUCTORS}
        while work:
            node = work.pop()
            scope = node.scope
            if node not in self._own[scope]:
                self._own[scope].add(node)
                arm = node.enclosing(n.Arm)
                if arm and arm.test and history.is_lasting(arm.test):  # `if items: items.clear()`
                    self._own[scope].add(arm.test)
                work += self._calls_that_always_begin(scope)

    def within(self, scope: n.Scope) -> set[Node]:
        return self._own.get(scope, set())

    def resets(self, scope: n.Scope) -> bool:
        """Whether the function itself replaces the history, as against constructing its owner."""
        return scope in self._resetting and any(
            isinstance(node, n.Attribute) for node in self.within(scope)
        )

    def _only_flushes(self, emptying: Node) -> bool:
        """`self.turns += self.pending`, and then `self.pending = []`"""
        emptied = emptying.receiver if isinstance(emptying, n.Call) else emptying
        if not isinstance(emptied, n.Attribute):
            return False
        for use in (x for x in emptying.scope.own(n.Attribute) if x.form == emptied.form):
            statement = use.statement
            lists = [x for x in statement.find(n.Attribute) if self._history.is_lasting(x)]
            others = [x.form for x in lists if x.form != emptied.form]
            adds = any(w.merges for x in lists for w in writes_through(x) if x.form in others)
            if use.order < emptied.order and (adds or len(others) > len(set(others))):
                return True
        return False

    def _calls_that_always_begin(self, scope: n.Scope) -> list[Node]:
        """A beginning spares code, so it is carried to callers only on proof."""
        flow = self._graph.scopes.flow(scope)
        lasting = [node for node in self._own[scope] if self._outlives(node)]
        if not lasting or flow.exit in flow.after([flow.entry], set(map(flow.step_of, lasting))):
            return []
        links = (link for link in self._graph.callers(scope) if link.grade < Grade.GUESSED)
        sites = (
            link.site for link in links if not link.deferred and self._only_runs(link.site, scope)
        )
        return [site for site in sites if not _is_default(site) and not self.carries_on(site)]

    def _outlives(self, beginning: Node) -> bool:
        """A new list or object in a local variable does nothing to the caller's conversation."""
        scopes = self._graph.scopes
        if isinstance(beginning, n.Bind):
            return scopes.owner(beginning) is not beginning.scope
        made = self._graph.classes_of(beginning) if isinstance(beginning, n.Call) else []
        target = beginning.parent.kids[0] if isinstance(beginning.parent, n.Assign) else None
        if (
            not made
            or not isinstance(target, n.Bind)
            or scopes.owner(target) is not beginning.scope
        ):
            return True
        return any(r.value and r.value.form == target.form for r in beginning.scope.own(n.Return))

    def _only_runs(self, site: Node, function: n.Scope) -> bool:
        """A call through a table of commands, or of a callback, may run another of them."""
        links = self._graph.callees(site)
        others = [k.function for k in links if k.function.name not in CONSTRUCTORS]
        alike = len(links) < 4 and all(f.owner and f.name == function.name for f in others)
        return alike or len(others) <= (function.name not in CONSTRUCTORS)

    def _assignments(self) -> Iterator[Node]:
        history = self._history
        fills = (
            e.target
            for s, e, _ in history.held.steps
            if e.mutates and s.is_read and e not in history.stores
        )
        refilled = {
            b
            for name in fills
            if isinstance(name, n.Name) and history.is_lasting(name)
            for b in self._graph.scopes.reaching(name)
        }
        refilled -= {
            b
            for s in history.stores
            if isinstance(s.target, n.Name)
            for b in self._graph.scopes.reaching(s.target)
        }
        for state in history.lasting.states:
            target = state.cell
            if not isinstance(target, (n.Bind, n.Attribute, n.Index)) or not is_target(target):
                continue
            if isinstance(target, n.Bind) and (target not in self._homes or target in refilled):
                continue
            is_placeholder = isinstance(assigned(target), n.Const) and not is_own_field(target)
            is_queue = state.path[:1] == LIST and len(state.path) > 1  # Of events that hold it.
            if is_placeholder or is_queue or self._only_carries(target):
                continue
            value, unpacked = assigned(target), target.parent
            if value is None and isinstance(unpacked, n.Display) and (value := assigned(unpacked)):
                state = state._replace(path=(str(unpacked.kids.index(target)), *state.path))
            if value and self._is_fresh(value, state):
                yield target
        for node, path in ((s.cell, s.path) for s in history.lasting.states if len(s.path) == 2):
            for write in writes_through(node) if isinstance(node, Node) else ():
                is_it = write.action == "set" and write.key == path[0] and write.value
                if is_it and write.value and self._is_fresh(write.value, State(write.value, LIST)):
                    yield write.node  # `session["messages"] = []`
        for home in history.homes:
            if home.cell in self._keepers:
                for edge in self._graph.incoming.get(home.cell, ()):
                    if isinstance(edge.node, n.Attribute) and self._begins(
                        edge, node_of(edge.source), home
                    ):
                        yield edge.node

    def _only_carries(self, target: Node) -> bool:
        """An object that only takes the history to a request, or its field for that."""
        classes = self._graph.classes_of(target)
        owners = {place.owner for place in self._carrying}
        edges = (edge for place in self._carrying for edge in self._graph.incoming.get(place, ()))
        is_carrier = bool(classes) and owners.issuperset(classes)
        return is_carrier or any(edge.node is target for edge in edges)

    def _begins(self, edge: Edge, value: Node, home: State) -> bool:
        if edge.node.scope.name in CONSTRUCTORS:
            return home.cell in self._held_by_owner
        return self._is_fresh(value, home)

    @cached_property
    def _held_by_owner(self) -> list[Place]:
        """The keepers whose object is the conversation, and no event or hook that it passes."""
        history, added_to = self._history, self._history.added_to
        code = (*(s.node for s in history.stores), *(gate.node for gate in history.gates))
        classes = {class_around(each) for each in (*code, *(c.site for c in history.calls))}
        own = [place for place in self._keepers if place in added_to or place.owner in classes]
        return own or self._keepers

    def _is_fresh(self, value: Node, at: State) -> bool:
        """Whether none of the messages so far can be in it.

        self.turns = [summary]  # Fresh.
        self.turns = [summary, *self.turns[-4:]]  # Not fresh.
        """
        if isinstance(value, n.Call) and len(at.path) > 1:
            given = (*value.positional, *value.keywords.values())
            if self._graph.classes_called(value.callee):
                return not any(map(self._history.holds, given))
            if any(self._history.held.has(each, at.path) for each in given):
                return False  # `state = hook(state)`
        trace = backward(self._graph, [State(value, at.path)], _AS_FIRST_MADE)
        if not trace.is_complete:
            return False
        for state in (each for each in trace.states if each.path):
            cell = state.cell
            if isinstance(cell, Place) and cell in self._homes:
                return False
            if (
                isinstance(cell, n.Bind)
                and cell in self._homes
                and not self._is_upstream(cell, value)
            ):
                return False
            if (
                isinstance(cell, n.Parameter)
                and cell in self._homes
                and (self._history.foreign or cell.function.name != "__init__")
            ):
                return False
        rebuilt = self._history.loads and any(edge.op is Op.MAP for _, edge, _ in trace.steps)
        return not (rebuilt or persistence.loads_in(self._graph, trace)) or self._is_switch(value)

    def _is_switch(self, value: Node) -> bool:
        """Loading a saved history over the current one moves to another conversation."""
        return isinstance(value.parent, n.Assign) and any(
            not isinstance(target, n.Bind) for target in value.parent.targets
        )

    def _is_upstream(self, binding: n.Bind, value: Node) -> bool:
        """A variable on the way to its first home, which no reply has joined yet."""
        flow = self._graph.scopes.flow(binding.scope)
        stores = [s.node for s in self._history.stores if s.node.scope is binding.scope]
        if binding.scope is value.scope:
            handed = any(binding.name == getattr(t, "name", None) for t in value.statement.kids[:1])
            return not handed and not any(flow.reaches(s, value, [binding]) for s in stores)
        return not stores and value not in binding.scope  # An inner function may run many times.

    def carries_on(self, construction: Node) -> bool:
        """`Loop(history=session.history, ...)`: a new object for the same conversation."""
        if not isinstance(construction, n.Call) or not self._graph.classes_called(
            construction.callee
        ):
            return False
        given = filter(
            self._history.holds, (*construction.positional, *construction.keywords.values())
        )
        traces = (
            backward(self._graph, [State(each, LIST)], _AS_FIRST_MADE)
            for each in given
            if self._is_old(each)
        )
        return any(
            any(map(is_state, t.by_cell)) or not persistence.loads_in(self._graph, t)
            for t in traces
        )

    def has_a_new_key(self, site: Node, sends: Iterable[Node]) -> bool:
        """`run(session_id=str(uuid4()))` names a conversation that no other call has."""
        links = self._graph.callees(site)
        for key in (x for link in links for p, x in link.arguments.items() if p in self._keys):
            made = unchanged_value(self._graph, key)
            is_new = any(call.name in _NEW_IDS for call in made.find(n.Call))
            is_sure = not made.find(n.BoolOp) and not made.find(n.IfExp)
            is_own = made is key or (
                loops_around(made) == loops_around(site) and {*sends} == {site}
            )
            if is_new and is_sure and is_own:
                return True
        return False

    @cached_property
    def _keys(self) -> list[n.Parameter]:
        """The parameters that choose the conversation, or are passed on as one that does."""
        found = [each for each in self._history.keys if isinstance(each, n.Parameter)]
        for key in found:
            given = (link.arguments.get(key) for link in self._graph.callers(key.function))
            names = (each for each in given if isinstance(each, n.Name))
            bindings = (each for name in names for each in self._graph.scopes.reaching(name))
            found += {x for x in bindings if isinstance(x, n.Parameter) and x not in found}
        return found

    def is_new_list(self, value: Node) -> bool:
        """Whether an argument is a list that is written out, with no earlier message in it."""
        return isinstance(value, n.List) and not any(isinstance(kid, n.Star) for kid in value.kids)

    def _emptyings(self) -> Iterator[Node]:
        history = self._history
        writes = [w for node in history.lasting.nodes(LIST) for w in writes_through(node)]
        refills = [w for w in writes if w.merges and w.value and self._is_old(w.value)]
        for write in writes:
            replaces = write.action == "splice" and write not in refills and _is_whole(write.where)
            refilled = any(r.node.scope is write.node.scope for r in refills)
            if replaces or (empties(write) and not refilled):
                yield write.node

    def _is_old(self, value: Node) -> bool:
        return not self._is_fresh(value, State(value, LIST))

    def _constructions(self) -> Iterator[Node]:
        """Calls of a class that keeps the history and has no constructor of its own."""
        graph = self._graph
        for place in self._held_by_owner:
            if isinstance(place.owner, n.Class) and not graph.classes.methods(
                place.owner, "__init__"
            ):
                calls = graph.program.named(n.Call, place.owner.name)
                for call in calls:
                    given = (*call.positional, *call.keywords.values())
                    if not _is_default(call) and not any(
                        self._history.holds(g) and self._is_old(g) for g in given
                    ):
                        yield call


def _is_whole(where: Node | None) -> bool:
    return isinstance(where, n.Slice) and where.lower is None and where.upper is None


def _is_default(call: Node) -> bool:
    """`sessions.setdefault(user, Session())`"""
    outer = call.parent
    return (isinstance(outer, n.Call) and outer.name in ("get", "setdefault")) or (
        isinstance(outer, (n.BoolOp, n.IfExp))
    )


def _as_first_made(state: State, edge: Edge, following: State) -> State | None:
    """What is added to a list afterwards does not make it old."""
    if edge.mutates and edge.op is Op.PUT and len(state.path) == 1:
        return None
    node = edge.node
    if isinstance(node, n.Slice) and node.lower is None and n.integer_of(node.upper) == 1:
        return None  # Only the first message stays.
    if isinstance(node, n.Index) and n.integer_of(node.key) == 0:
        return None
    if isinstance(node, n.Comprehension) and any(_is_system_test(test) for test in node.conditions):
        return None
    local = not edge.crossing and not isinstance(following.cell, Place)
    return following if state.is_read or edge.mutates or local else None


def _is_system_test(test: Node) -> bool:
    return (
        isinstance(test, n.Compare)
        and test.operator == "=="
        and n.string_of(test.right) == "system"
    )


_AS_FIRST_MADE = LISTS.but(budget=NEARBY // 3, step=_as_first_made)
