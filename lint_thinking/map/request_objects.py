"""Objects that are made anew for each request, and only filled in on the way to it."""

from __future__ import annotations

from functools import cached_property

from lint_thinking.flow.cells import Cell
from lint_thinking.map.history import LIST, History
from lint_thinking.map.timing import Late, Timing
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import called
from lint_thinking.syntax.scopes import assigned


class RequestObjects:
    def __init__(self, history: History, timing: Timing) -> None:
        self._graph, self._history, self._timing = history.graph, history, timing
        self._known: dict[n.Node, bool] = {}

    def has(self, cell: Cell) -> bool:
        classes = self._graph.classes_of(cell)
        return bool(classes) and all(map(self.has_class, classes))

    def has_class(self, cls: n.Node) -> bool:
        if cls not in self._known:
            self._known[cls] = isinstance(cls, n.Class) and self._is_made_for_request(cls)
        return self._known[cls]

    def _is_made_for_request(self, cls: n.Class) -> bool:
        made, sends = self._graph.constructions(cls), self._timing.sends
        if not made or any(scope in cls for scope in sends):
            return False
        if any(isinstance(call.statement.kids[0], (n.Attribute, n.Index)) for call in made):
            return False
        if all(self._is_in_each_round(call) or self._is_a_builder(call) for call in made):
            return True
        is_made_by_a_sender = any(call.scope in sends for call in made)
        return is_made_by_a_sender and cls in self._carriers and self._is_handed_down(cls)

    @cached_property
    def _carriers(self) -> set[n.Node]:
        """The classes that have the messages on their way to a request."""
        history, classes_of = self._history, self._graph.classes_of
        lists = (x for x in history.way.nodes(LIST) if isinstance(x, n.Attribute))
        return {cls for each in lists for cls in classes_of(each.base)}

    def _is_in_each_round(self, made: n.Call) -> bool:
        timing = self._timing
        if made.scope in timing.stores and made.scope in timing.sends:
            return timing.in_cycle(made)
        return made.scope in self._history.adapter

    def _is_a_builder(self, made: n.Call) -> bool:
        """A helper makes it between two requests, fills it, and keeps only what it gives.

        builder = PromptBuilder()
        builder.add(today())
        return builder.build()
        """
        variable, scope = made.statement.kids[0], made.scope
        if not isinstance(variable, n.Bind) or assigned(variable) is not made:
            return False
        uses = scope.named(n.Name, variable.name)
        is_local = isinstance(scope, n.Function) and self._graph.scopes.owner(variable) is scope
        return (
            is_local
            and len(uses) > 1
            and scope not in self._timing.sends
            and all(use.scope is scope and called(use.parent) for use in uses)
            and self._timing.between(made) is Late.YES
        )

    def _is_handed_down(self, cls: n.Class) -> bool:
        """A function that sends is given one, and no loop of requests and replies keeps one.

        request = Request()
        for step in steps:
            step.fill(request)
        model.generate(request)
        """
        graph, timing = self._graph, self._timing
        senders = (scope for scope in timing.sends if isinstance(scope, n.Function))
        holders = [
            each
            for scope in senders
            for each in (*scope.parameters, *scope.own(n.Bind))
            if cls in graph.classes_of(each)
        ]
        is_handed_on = any(isinstance(each, n.Parameter) for each in holders)
        return is_handed_on and not any(map(self._outlasts, holders))

    def _outlasts(self, variable: n.Named) -> bool:
        """Whether one loop both sends with it and stores replies with it."""
        scope = variable.function if isinstance(variable, n.Parameter) else variable.scope
        stores = [store.node for store in self._history.stores]
        stores += [link.site for store in stores for link in self._graph.callers(store.scope)]
        events = (self._timing.sends.get(scope, ()), [x for x in stores if x.scope is scope])
        sending, storing = (
            {
                loop
                for site in sites
                if site.named(n.Name, variable.name)
                for loop in loops_around(site)
            }
            for sites in events
        )
        return any(variable not in loop for loop in sending & storing)
