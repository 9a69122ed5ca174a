"""Of all the calls of a function, those that serve one conversation."""

from __future__ import annotations

from lint_thinking.flow.cells import Grade, Link
from lint_thinking.flow.thunks import thunk_parameter, written_function
from lint_thinking.map.history import History
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node

_FEW_CALLEES = 3


class Callers:
    def __init__(self, history: History) -> None:
        self._history, self._graph = history, history.graph
        self._gate_sites = {edge.node for edge in history.gates}
        self._requests = {call.site for call in history.calls}
        given = (home.cell for home in history.homes if history.foreign)
        self._entries = {each.function for each in given if isinstance(each, n.Parameter)}
        self._callers: dict[n.Scope, list[Link]] = {}

    def callers(self, function: n.Scope) -> list[Link]:
        """The calls that serve this conversation, of a function that may serve others too."""
        if function not in self._callers:
            self._callers[function] = self._find_callers(function)
        return self._callers[function]

    def _find_callers(self, function: n.Scope) -> list[Link]:
        links = self._graph.callers(function)
        if function in self._entries:  # A wrapper of the SDK is not called by its own requests.
            links = [link for link in links if link.site not in self._requests]
        if function in self._history.carriers:
            return [link for link in links if link.site in self._gate_sites]
        return [each for link in links for each in self._past_a_wrapper(link)]

    def _past_a_wrapper(self, link: Link) -> list[Link]:
        """`with_retries(lambda: ask(turns))` runs this lambda, and its other callers do not."""
        graph, wrapper = self._graph, link.site.scope
        thunk = thunk_parameter(wrapper)
        calls = graph.callers(wrapper) if thunk else ()
        given = ((k, k.arguments.get(thunk)) for k in calls if thunk)
        return [k for k, x in given if written_function(graph.scopes, x) is link.function] or [link]

    def serves(self, site: Node, function: n.Scope) -> bool:
        return any(link.site is site for link in self.callers(function))

    def is_long_shot(self, link: Link) -> bool:
        """One of many functions that a call might run, such as any hook or any tool."""
        names = {each.function.name for each in self._graph.callees(link.site)}
        many = len(self._graph.callees(link.site)) > _FEW_CALLEES
        return (
            link.site not in self._gate_sites
            and many
            and (len(names) > 1 or link.grade is Grade.GUESSED)
        )
