"""What a library changes in a request before it sends it, where that depends on the request.

Read in litellm 1.114.2, langchain-anthropic 1.9.3 and instructor 1.18.0.
"""

from __future__ import annotations

from dataclasses import replace

from lint_thinking.api.limits import SAMPLING_DEFAULTS
from lint_thinking.facts.request import Choice, Marker, Request
from lint_thinking.flow.constants import literal
from lint_thinking.flow.graph import Graph
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.routes.sdk import SdkCall
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import is_target

_DROP_PARAMS = "drop_params"
#: instructor forces its tool on every other model, unless thinking is asked for.
_UNFORCED_BY_INSTRUCTOR = (
    "claude-opus-5-5", "claude-sonnet-5-5", "claude-fable-5-1", "claude-mythos-5-1",
)  # fmt: skip


def as_the_library_sends(graph: Graph, call: ApiCall, request: Request) -> Request:
    library = call.library if isinstance(call, SdkCall) and call.library else call.route
    if library == "litellm":
        return _through_litellm(graph, call, replace(request, route="litellm", editor=None))
    if library == "langchain":
        return _through_langchain(request)
    return _through_instructor(graph, call, request) if library == "instructor" else request


def _without(request: Request, *names: str) -> Request:
    kept = {path: each for path, each in request.fields.items() if path.split(".")[0] not in names}
    return replace(request, fields=kept)


def _may_ask_to_think(request: Request) -> bool:
    asking = ("enabled", "adaptive", Marker.UNKNOWN)
    return any(kind.value in asking for kind in request.choices("thinking.type"))


def _through_litellm(graph: Graph, call: ApiCall, request: Request) -> Request:
    """`drop_params` removes only what the model never takes."""
    model = request.model
    if model is None or not _may_drop_params(graph, call):
        return request
    sampling = SAMPLING_DEFAULTS if model.sampling == "never" else ()
    return _without(request, *sampling, *["tool_choice"] * (model.forced_tool == "never"))


def _may_drop_params(graph: Graph, call: ApiCall) -> bool:
    """On this call, or for all calls by `litellm.drop_params = True`."""
    own = [node for node, rest in call.expressions(_DROP_PARAMS) if not rest]
    spreads = [(node, rest) for node, rest in call.expressions(_DROP_PARAMS) if rest]
    puts = lookups.entries(lookups.holders(graph, spreads))
    own += (e.source for _, e in puts if e.key == _DROP_PARAMS and isinstance(e.source, n.Node))
    options = graph.program.named(n.Attribute, _DROP_PARAMS)
    shared = (x.parent.kids[-1] for x in options if is_target(x) and _is_litellm(graph, x.base))
    return any(literal(graph, value) is not False for value in (*own, *shared))


def _is_litellm(graph: Graph, node: n.Node) -> bool:
    """Lazy imports hand the module around, so an object of no known class may be it."""
    return "litellm" in graph.library_names(node) or not graph.tokens(node)


def _through_langchain(request: Request) -> Request:
    if _may_ask_to_think(request):
        return _without(request, "tool_choice")
    efforts = request.model.efforts if request.model else None
    may_set_effort = not all(each.left_out for each in request.choices("output_config.effort"))
    is_unset = all(each.left_out for each in request.choices("thinking"))
    if may_set_effort and is_unset and (efforts is None or "xhigh" in efforts):
        values = {
            "thinking": Marker.OBJECT,
            "thinking.type": "adaptive",
            "thinking.display": "summarized",
        }
        added = {path: (Choice(value, request.at),) for path, value in values.items()}
        return replace(request, fields={**request.fields, **added})
    return request


def _through_instructor(graph: Graph, call: ApiCall, request: Request) -> Request:
    shape = call.invocation.keywords.get("response_model")
    is_spared = not request.model or request.model.like in _UNFORCED_BY_INSTRUCTOR
    if not shape or isinstance(shape, n.Const) or is_spared or _may_ask_to_think(request):
        return request
    clients = lookups.sources(graph, [(x, ()) for x in call.site.callee.walk()])
    makers = [x for x in clients if isinstance(x, n.Call) and x.name in ("from_anthropic", "patch")]
    # Another `mode` asks for JSON, and uses no tool.
    if not makers or any(len(each.arguments) > 1 for each in makers):
        return request
    forced = {"tool_choice.type": (Choice("tool", shape.at),)}
    return replace(request, fields={**forced, **request.fields})
