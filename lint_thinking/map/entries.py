"""Where a history that is held outside the project comes in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping

from lint_thinking.flow.graph import Graph
from lint_thinking.flow.states import State, order_of
from lint_thinking.flow.trace import Trace
from lint_thinking.map.queries import query_of
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax.nodes import Call, Node, Parameter

#: Methods that give the body of a web request.
_WEB_BODIES = ("json", "get_json")


def entries(graph: Graph, sent: Mapping[ApiCall, Trace]) -> list[State]:
    """In each function the most direct one: `messages`, and not `options["messages"]` too."""
    by_function: dict[Node, set[State]] = defaultdict(set)
    sites = {call.site for call in sent}
    for state in (s for trace in sent.values() for s in trace.states if s.path):
        node = state.cell
        if (
            isinstance(node, Node)
            and "extra_body" not in state.path
            and _is_entry(graph, node, sites)
        ):
            by_function[node.parent if isinstance(node, Parameter) else node].add(state)
    found = []
    for states in by_function.values():
        least = min(len(state.path) for state in states)
        found += [state for state in states if len(state.path) == least]
    return sorted(found, key=order_of)


def _is_entry(graph: Graph, node: Node, requests: Container[Node]) -> bool:
    if isinstance(node, Parameter):
        function = node.function
        if node is function.receiver or function.is_lambda:
            return False
        # A public method stays public when its own class calls it too.
        home = function.owner if function.owner and function.name[0] != "_" else function
        callers = (link for link in graph.callers(function) if link.site not in home)
        # A wrapper of the SDK's `create` seems to be called by the requests that it makes.
        return all(k.site in requests or (k.deferred and not k.arguments) for k in callers)
    if isinstance(node, Call) and node.name in _WEB_BODIES:
        return any(name.startswith("flask.request") for name in graph.library_names(node.callee))
    return query_of(graph, node) is not None
