"""One module per way to reach the API. Each finds its calls and says where their fields are."""

from __future__ import annotations

from collections.abc import Sequence

from lint_thinking.flow.graph import Graph
from lint_thinking.map.routes import bedrock, http, langchain, litellm, sdk, wrappers
from lint_thinking.map.routes.call import ApiCall
from lint_thinking.syntax.nodes import Node

__all__ = ["SAME_DATA", "ApiCall", "find_calls"]

#: Methods of replies, streams and blocks that give the same data in another form.
SAME_DATA = frozenset(
    {"to_param", "parse", "get_final_message", "until_done", "iter_sse", "aiter_sse"}
)

_ROUTES = (sdk.find, bedrock.find, litellm.find, langchain.find, http.find)


def find_calls(graph: Graph, wrapper_names: Sequence[str] = ()) -> list[ApiCall]:
    """In source order. What each one gives is no longer taken to be what it was handed."""
    found = [
        call for route in _ROUTES for tree in graph.program.trees for call in route(graph, tree)
    ]
    found = found or list(http.find_handed_over(graph))
    distinct: dict[tuple[object, ...], ApiCall] = {}
    routes: dict[Node, str] = {}
    for call in (*found, *wrappers.find(graph, wrapper_names)):
        if routes.setdefault(call.site, call.route) == call.route:
            key = (call.site, call.method, *call.expressions("model"), *call.expressions("tools"))
            # Where either resource may be the one, the beta one takes all that the other does.
            distinct[key] = call if call.beta else distinct.get(key, call)
    for call in distinct.values():
        for site in (call.site, *call.invocation.inner):
            graph.sever(site)
    return sorted(distinct.values(), key=lambda call: (call.site.position, call.anchor.position))
