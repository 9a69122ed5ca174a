"""Judges each write that a field's value depends on: a cause, a refresh, or part of setting up."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.contents import with_definitions
from lint_thinking.domains.variation.causes import Cause, Mode, is_the_list
from lint_thinking.domains.variation.decisions import deciding
from lint_thinking.domains.variation.refreshes import (
    fills_cache,
    is_refresh,
    is_restored,
    keeps_part,
    may_keep_part,
    narrows_itself,
    value_written,
    values_of,
)
from lint_thinking.flow.cells import Edge, Op, Place, node_of
from lint_thinking.flow.classes import is_constructor
from lint_thinking.flow.constants import is_empty, literals
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.states import State
from lint_thinking.map.blocks import TEXT, own_kind
from lint_thinking.map.quoting import quoted
from lint_thinking.map.routes import lookups
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.fields import ANY, ITEM, Write, entries_of, root_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import binder

REMOVALS = ("pop", "popleft", "remove", "discard", "clear", "delete", "cut")
NO_CALLER = "nothing in the project is seen to run the change during a conversation"
ON_ERROR = "it only changes after an error"
_FROM_A_MESSAGE = "it is taken from a system message, and there may be only a leading one"
_WHOLE_OBJECT = "a whole object is replaced, and this part of it may stay the same"
_OF_A_BLOCK = "it changes a text block, which may belong to a message"
_WITH_THE_MODEL = "it changes together with the model"
_MODEL_SETTING = re.compile(r"(?i)_*(\w+_)?(models?|provider|backend)(_config)?(_name|_id)?")
_SHUTS_DOWN = re.compile("close|clean|shutdown|teardown|destroy|exit|^_*(end|stop)")
#: A function with more branches than this is a dispatcher of commands, not one command.
_MOST_BRANCHES = 5

#: The write is a cause, or its value is to be followed in a mode, or it does not matter.
Verdict = Cause | Mode | None


class Writes:
    def __init__(
        self, context: Context, varies: Callable[[list[Node]], bool], is_model: bool
    ) -> None:
        """`varies` says whether tests can go one way for one request and another for the next."""
        self._graph, self._history, self._timing = context.graph, context.history, context.timing
        self._varies, self._request_objects = varies, context.request_objects
        self._parts_at = context.parts_at
        self._models = set() if is_model else set(self._history.model_cells)
        self._models |= set() if is_model else self._providers()

    def _providers(self) -> set[Node]:
        """The assignments that swap the object which makes the request, and so its model too."""
        receivers = (
            each.node.receiver for each in self._history.gates if isinstance(each.node, n.Call)
        )
        edges = (edge for each in receivers if each for edge in self._graph.incoming.get(each, ()))
        places = {edge.source for edge in edges if isinstance(edge.source, Place)}
        return {edge.node for place in places for edge in self._graph.incoming.get(place, ())}

    def local(self, state: State, binding: n.Bind, rivals: list[n.Named]) -> Verdict:
        timing = self._timing
        if binding.scope not in timing.sends:
            return Mode.LIVE
        if timing.between(binding) is Late.NO:
            return Mode.FIXED
        if isinstance(binding.parent, n.Augment):  # `turn += 1` goes on from its earlier values.
            rivals = [*rivals, *self._graph.scopes.reaching(binding)]
        carried_over = timing.is_carried_over(binding, rivals)
        value = value_written(binding)
        if not carried_over or isinstance(binder(binding), n.For) or keeps_part(value, state.path):
            return Mode.LIVE
        if may_keep_part(self._graph, binding, value, state.path):
            return Mode.LIVE
        if is_refresh(self._graph, value, list(map(value_written, rivals))) or self._is_steady(
            binding
        ):
            return Mode.LIVE
        return self._cause(binding, binding.name, state, binding, Late.YES, is_empty(value))

    def _is_steady(self, binding: n.Bind) -> bool:
        """Whether a write in the loop is made before every request or before none."""
        sends = [*self._timing.sends[binding.scope]]
        if isinstance(binding.parent, n.Augment) or all(s.order < binding.order for s in sends):
            return False
        tests = deciding(binding, sends)
        return not tests or not self._varies(tests)

    def shared(self, state: State, edge: Edge, place: Place) -> Verdict:
        """An assignment to a field, or to a variable that another scope reads.

        self.system = PLAN_PROMPT  # Between two requests, a cause.
        self.system = build_prompt()  # As it was first built: look inside the call.
        """
        node, owner, timing = edge.node, place.owner, self._timing
        if isinstance(owner, n.Function) and (node.parent is owner or node.scope is owner):
            if isinstance(node, n.Bind) and owner in timing.sends:
                return self.local(state, node, self._graph.scopes.defined(owner, node.name))
            if self._history.agent and not any(
                owner is h or owner in h for h in self._history.outlets.hooks
            ):
                return Mode.FIXED  # A hook's closure is made with the agent.
            again = owner in timing.sends or any(
                timing.between(k.site) for k in self._graph.callers(owner)
            )
            return Mode.LIVE if again else Mode.FIXED
        if owner in self._history.adapter:
            return Mode.LIVE  # A closure's variable, which lasts for one request.
        if isinstance(node, n.Pair):
            return self._in_state(state, node, place)
        makers = (
            [link.site for link in self._graph.callers(node.scope)]
            if node.scope.name == "__init__"
            else [node]
        )
        if any(timing.beginnings.carries_on(site) and timing.between(site) for site in makers):
            return Mode.LIVE
        if self._request_objects.has_class(owner):
            return Mode.LIVE
        if not isinstance(node, (n.Attribute, n.Bind)):
            return Mode.FIXED
        value, others = value_written(edge.source), values_of(self._graph, place)
        late = timing.between(node, node.base if isinstance(node, n.Attribute) else None)
        if late is Late.NO:
            fills_in = node.scope in timing.sends and timing.in_cycle(node) and timing.between(node)
            return Mode.LIVE if fills_in or self._is_refilled(node, place) else Mode.FIXED
        if is_constructor(node.scope) or keeps_part(value, state.path):
            return Mode.FIXED
        if is_restored(self._graph, node, value):
            return None
        if is_empty(value) and (self._lazy_fills(place) or _SHUTS_DOWN.search(node.scope.name)):
            return None
        if any(each.value and each.value.form == node.form for each in node.scope.own(n.Return)):
            return Mode.LIVE  # A getter that keeps what it last worked out.
        if is_refresh(self._graph, value, others) and not (
            _is_from_a_message(node) or self._is_given_another(value) or self._sums_up(value)
        ):
            return Mode.LIVE if late is Late.YES else Mode.FIXED
        if _is_set_again(self._graph, value, others):
            return Mode.LIVE
        if isinstance(value, n.Const) and all(other.form == value.form for other in others):
            return None
        if state.path and state.path[0] in entries_of(value) and keeps_part(value, (ANY,)):
            # `replace(config, mode=mode)` is a write to that one setting.
            name = f"{place.name}.{state.path[0]}"
            return self._cause(node, name, state, (place, state.path[0]), late)
        cause = self._cause(node, place.name, state, place, late, is_empty(value))
        is_holder = (
            state.path and state.path[0].isidentifier() and state.path[0] not in entries_of(value)
        )
        is_holder = is_holder and not narrows_itself(self._graph, value)
        doubt = _OF_A_BLOCK if own_kind(n.last_name(owner)) == TEXT else None
        return replace(cause, doubt=cause.doubt or (_WHOLE_OBJECT if is_holder else doubt))

    def _sums_up(self, value: Node) -> bool:
        """`self.summary = summarise(self.turns[:-10])` has other turns to work on each time."""
        nodes = with_definitions(self._graph, value)
        parts = (part for node in nodes for part in self._parts_at(node))
        return any(part.depth < 0 and part.span in ("old", "middle") for part in parts)

    def _in_state(self, state: State, entry: n.Pair, place: Place) -> Verdict:
        """A change that a hook or a tool returns to the state of a framework's agent."""
        agent, late = self._history.agent, self._timing.between(entry)
        if agent is None or late is Late.NO or fills_cache(self._graph, entry, "", place.name):
            return Mode.FIXED
        by_tool = any(hook.row.is_tool and entry in hook.function for hook in agent.hooks)
        counts = any(x.value == place.name for x in entry.value.find(n.Const))
        # What is otherwise worked out only once is worked out again because it has changed.
        is_renewed = bool(self._lazy_fills(place)) and not isinstance(entry.value, n.Const)
        if by_tool or is_renewed or (counts and isinstance(entry.value, (n.Binary, n.Display))):
            return self._cause(entry, place.name, state, place, late)
        return Mode.LIVE

    def _is_given_another(self, value: Node) -> bool:
        """Whether a setter is called in the conversation with something else than at its start."""
        graph = self._graph
        given = {b for name in value.find(n.Name) for b in graph.scopes.reaching(name)}
        links = graph.callers(value.scope)
        passed = {node: k.site for k in links for p, node in k.arguments.items() if p in given}
        late = [node for node, site in passed.items() if self._timing.between(site) is Late.YES]
        first = {node.form for node in passed if node not in late}
        # Where every call can be late, the plain ones stand for the start.
        first = first or {node.form for node in passed if isinstance(node, (n.Name, n.Attribute))}
        return bool(first) and any(node.form not in first for node in late)

    def _lazy_fills(self, place: Place) -> list[Node]:
        nodes = (edge.node for edge in self._graph.incoming.get(place, ()))
        return [node for node in nodes if fills_cache(self._graph, node, "", place.name)]

    def _is_refilled(self, node: Node, place: Place) -> bool:
        """A cache that is emptied during the conversation is worked out again."""
        return node in self._lazy_fills(place) and any(
            is_empty(value_written(edge.source)) and self._timing.between(edge.node) is Late.YES
            for edge in self._graph.incoming.get(place, ())
            if not is_constructor(edge.node.scope)
        )

    def in_place(self, state: State, edge: Edge) -> Verdict:
        """A change to an object that was not made for this request.

        self.tools.append(found)  # A cause.
        body["tools"] = self.tools  # It only fills in this request.
        """
        base, node, timing = node_of(edge.target), edge.node, self._timing
        late = timing.between(node, base)
        holders = (each.base for each in base.find(n.Attribute))
        if any(map(self._request_objects.has, holders)):
            return Mode.LIVE
        if late is Late.NO and node.scope in timing.sends and timing.between(node):
            return Mode.LIVE  # It is a new object after all, and is being filled in.
        if late is Late.NO or is_constructor(node.scope):
            return Mode.FIXED
        if isinstance(node, n.Attribute) and self._graph.classes_of(base):
            return None  # The field's own cell has this write.
        wanted = state.path[0] if state.path and state.path[0].isidentifier() else None
        merged = node_of(edge.source)
        is_given = wanted in entries_of(merged) or _is_a_patch(self._graph, merged)
        if wanted and edge.op is not Op.PUT and not is_given:
            return Mode.LIVE  # `options.update(more)` may not touch this key.
        may_prepare = edge.key != ITEM or node.scope in self._history.adapter
        is_counted = isinstance(node, n.Augment) and self._history.is_kept_in(base)
        if may_prepare and not is_counted and self.prepares_request(base):
            return Mode.LIVE
        if fills_cache(self._graph, node, edge.key, n.last_name(base)):
            return Mode.FIXED
        if wanted and edge.key == ANY and not self._may_set(node, wanted):
            return None
        value = value_written(edge.source)
        replaces = (
            edge.op is Op.PUT and edge.key not in (ITEM, ANY) and not isinstance(value, n.Augment)
        )
        if replaces and not isinstance(value, n.Const) and self._precedes_each(node):
            return Mode.LIVE
        subject = (n.last_name(base) or base.form, edge.key if replaces else "", node.tree)
        return self._cause(node, quoted(base).strip("`"), state, subject, late, is_empty(value))

    def removal(self, state: State, write: Write, withholds: bool) -> Cause | None:
        base, late = write.base, self._timing.between(write.node, write.base)
        if late is Late.NO or (write.key == ANY and state.path and state.path[0].isidentifier()):
            return None
        subject = (n.last_name(base) or base.form, "", base.tree)
        return self._cause(write.node, quoted(base).strip("`"), state, subject, late, withholds)

    def prepares_request(self, changed: Node) -> bool:
        """Whether it is an argument that an adapter, or its helper, treats alike each time."""
        root = root_of(changed)
        is_argument = root is not None and root.name != "self" and not root.name.isupper()
        return is_argument and self._is_in_adapter(changed, 3)

    def _is_in_adapter(self, node: Node, depth: int) -> bool:
        function, history, sends = node.scope, self._history, self._timing.sends
        if function in sends:
            stores = [store.node.scope for store in history.stores]
            return not stores or (function in history.carriers and function not in stores)
        return any(
            any(link.site in send for send in sends.get(link.site.scope, ()))
            or self._is_in_adapter(link.site, depth - 1)
            for link in (self._graph.callers(function) if depth else ())
        )

    def _may_set(self, node: Node, wanted: str) -> bool:
        """`settings[name] = value` in a setter, as against one entry of a table among many."""
        keys = [index.key for index in node.statement.find(n.Index)] or node.kids[2:3]
        keys = [key for key in keys if wanted in (literals(self._graph, key) or [wanted])]
        bindings = [
            b for k in keys if isinstance(k, n.Name) for b in self._graph.scopes.reaching(k)
        ]
        is_typed_in = n.last_name(node) == "setattr" and any(
            isinstance(binder(binding), n.Assign) for binding in bindings
        )  # `name, value = line.split()`
        return is_typed_in or any(isinstance(binding, n.Parameter) for binding in bindings)

    def _precedes_each(self, node: Node) -> bool:
        sends = [*self._timing.sends.get(node.scope, ())]
        return any(site.order > node.order for site in sends) and not deciding(node, sends)

    def _cause(
        self,
        node: Node,
        name: str,
        state: State,
        subject: object,
        late: Late,
        empties: bool = False,
    ) -> Cause:
        write = node.statement
        chooses_model = self._models and _MODEL_SETTING.fullmatch(name.rpartition(".")[2])
        doubt = self._doubt(write, late) or (_WITH_THE_MODEL if chooses_model else None)
        later = (each for each in write.scope.find(n.Attribute) if each.order > write.order)
        refilled = any(each.name == name and writes_through(each) for each in later)
        empties = not refilled and empties and (is_the_list(state))
        return Cause(write, f"`{name}` is changed", state, subject, True, doubt, empties)

    def _doubt(self, write: Node, late: Late) -> str | None:
        if late is Late.PERHAPS and _may_set_up(write):
            return NO_CALLER
        sends = write.scope in self._timing.sends
        calls = [] if sends else self._timing.late_calls(write, 1)
        if self._timing.follows_failure(write) or (
            calls and all(map(self._timing.follows_failure, calls))
        ):
            return ON_ERROR
        if _is_from_a_message(write):
            return _FROM_A_MESSAGE
        return None if sends or self._models.isdisjoint(_targets(write.scope)) else _WITH_THE_MODEL


def _is_a_patch(graph: Graph, merged: Node) -> bool:
    """What a web route is sent, which may have any key: `room.update(patch.model_dump())`."""
    given = (binding for name in merged.find(n.Name) for binding in graph.scopes.reaching(name))
    routes = (each.function for each in given if isinstance(each, n.Parameter))
    return any(route.has_decorator("patch", "put", "post") for route in routes)


def _is_set_again(graph: Graph, value: Node, values: list[Node]) -> bool:
    """`agent.tools = self.tools`, where the agent was made with that same field."""
    others = [(each, ()) for each in values if each is not value]
    if not isinstance(value, n.Attribute) or not all(isinstance(x, n.Name) for x, _ in others):
        return False
    return any(x.form == value.form and x is not value for x in lookups.sources(graph, others))


def _may_set_up(write: Node) -> bool:
    """A setter of a library is for setting it up; one that takes nothing acts on a live object."""
    function = write.scope
    if isinstance(write, n.Do) and n.last_name(write.value) in REMOVALS:
        return True
    return not (isinstance(function, n.Function) and function.parameters == [function.receiver])


def _targets(scope: n.Scope) -> list[Node]:
    """What a short function, such as a setter, assigns to beyond its own variables."""
    if not isinstance(scope, n.Function) or len(scope.own(n.Arm)) > _MOST_BRANCHES:
        return []
    shared = {name for each in scope.own(n.Global) for name in each.names}
    targets = (target for each in scope.own(n.Assign) for target in each.targets)
    return [t for t in targets if isinstance(t, n.Attribute) or n.last_name(t) in shared]


def _is_from_a_message(write: Node) -> bool:
    compared = (each.right for test in conditions(write) for each in test.find(n.Compare))
    return any(n.string_of(each) == "system" for each in compared)
