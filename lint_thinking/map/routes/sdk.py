"""The `anthropic` package's `messages` resource."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from lint_thinking.flow.cells import Op, Place
from lint_thinking.flow.graph import Graph
from lint_thinking.map.routes import lookups
from lint_thinking.map.routes.call import ApiCall, Slot, invocations, keyed
from lint_thinking.syntax.fields import ITEM, called
from lint_thinking.syntax.nodes import Attribute, Call, Const, Node, Parameter, last_name
from lint_thinking.syntax.tree import Tree

_METHODS = ("create", "acreate", "stream", "parse", "count_tokens", "tool_runner", "thread")
_RESOURCES = ("messages", "batches", "beta")
_RESPONSE_WRAPPERS = ("with_raw_response", "with_streaming_response")
_DERIVING = ("with_options", "copy")
_CLIENT = re.compile(r"(Async)?(Anthropic\w*|Client)")


@dataclass(eq=False)
class SdkCall(ApiCall):
    route = "sdk"

    #: The calls that make the client, constructors first. None when it is made out of sight.
    client: tuple[Call, ...] | None = None
    #: A batch item's `params`.
    params: Node | None = None
    #: The call that fetches a batch's replies.
    results: Node | None = None
    #: One that offers the SDK's interface, and changes the request on its way.
    library: Literal["", "litellm", "instructor"] = ""

    @property
    def reply(self) -> Node:
        return self.results or self.site

    @property
    def gives_reply(self) -> bool:
        return super().gives_reply and "response_model" not in self.invocation.keywords

    @property
    def system_in_messages(self) -> bool:
        return self.library == "instructor"

    @property
    def is_on_a_cloud(self) -> bool:
        made = [call for call in self.client or () if call.name not in _DERIVING]
        return bool(made) and all("Bedrock" in c.name or "Vertex" in c.name for c in made)

    @property
    def is_first_party(self) -> bool:
        return bool(self.client) and not any("base_url" in c.keywords for c in self.client or ())

    def slots(self, field: str) -> list[Slot]:
        if self.params:
            return [Slot((self.params,), (field,))]
        own = self.invocation.keyed
        if field == "timeout":
            return [*self._client_slots(("timeout",), ("http_client",)), Slot(own, (field,))]
        return [Slot(own, (field,)), Slot(own, ("extra_body", field))]

    def _client_slots(self, *paths: tuple[str, ...]) -> list[Slot]:
        return [Slot(keyed(call), path) for call in self.client or () for path in paths]

    def beta_slots(self) -> list[Slot] | None:
        own, options = (
            self.invocation.keyed,
            ("http_client", "default_headers", "set_default_headers"),
        )
        return [
            *self._client_slots(*((name, "anthropic-beta") for name in options)),
            Slot(own, ("betas",)),
            Slot(own, ("extra_headers", "anthropic-beta")),
            Slot(own, ("extra_body", "anthropic_beta")),
        ]


def find(graph: Graph, tree: Tree) -> Iterator[ApiCall]:
    for access in (node for method in _METHODS for node in tree.named(Attribute, method)):
        direct = called(access)
        if (
            direct
            and not direct.spreads
            and {"model", "max_tokens", "requests"}.isdisjoint(direct.keywords)
        ):
            continue
        for path, clients in _resources(graph, access.base).items():
            batch = path[-2:] == ("messages", "batches") and access.name == "create"
            if path[-1:] != ("messages",) and not batch:
                continue
            method = "batch" if batch else access.name.removeprefix("a")
            made = _client_calls(graph, clients)
            for invocation in invocations(graph, access):
                call = SdkCall(invocation, method, "beta" in path, method == "stream", client=made)
                call.library = _library(graph, call, access, clients)
                if batch:
                    given = [
                        (node, (*at, ITEM, "params")) for node, at in call.expressions("requests")
                    ]
                    items = lookups.entries(lookups.holders(graph, given))
                    params = {e.source: None for _, e in items if e.key == "params"}
                    fetches = graph.program.named(Call, "results")
                    ours = (each for each in fetches if last_name(each.receiver) == "batches")
                    call.results = max(ours, key=lambda each: each.tree is tree, default=None)
                    yield from (replace(call, params=p) for p in params if isinstance(p, Node))
                elif _has_request_fields(graph, call, access):
                    yield call


def _library(
    graph: Graph, call: SdkCall, access: Node, clients: list[Node]
) -> Literal["", "litellm", "instructor"]:
    if any(name.startswith("litellm.") for name in graph.library_names(access)):
        return "litellm"
    names = (name for client in clients for name in graph.library_names(client))
    is_patched = any(name.startswith("instructor.") for name in names)
    return "instructor" if is_patched or "response_model" in call.invocation.keywords else ""


def _written_path(node: Node) -> tuple[tuple[str, ...], Node]:
    path: tuple[str, ...] = ()
    while isinstance(node, Attribute) and node.name in (*_RESOURCES, *_RESPONSE_WRAPPERS):
        path, node = (node.name, *path) if node.name in _RESOURCES else path, node.base
    return path, node


def _resources(graph: Graph, node: Node) -> dict[tuple[str, ...], list[Node]]:
    """The attributes that lead from a client to `node`, with the expressions for that client."""
    path, root = _written_path(node)
    while isinstance(node, Attribute) and node is not root:
        if any(isinstance(edge.source, Place) for edge in graph.incoming.get(node, ())):
            # A field of the project's that is named after the resource it keeps.
            kept = [s for s in lookups.sources(graph, [(node, ())]) if s.form != node.form]
            if found := [(start, client) for start, client in map(_written_path, kept) if start]:
                after = path[len(_written_path(node)[0]) :]
                return {max((s for s, _ in found), key=len) + after: [c for _, c in found]}
        node = node.base
    held = [_written_path(each) for each in lookups.sources(graph, [(root, ())])]
    held = [(start, client) for start, client in held if start and not set(start) & set(path)]
    if not held:
        return {path: [root]}
    # Where either resource may be the one, the beta one takes all that the other does.
    return {max((start for start, _ in held), key=len) + path: [client for _, client in held]}


def _has_request_fields(graph: Graph, call: SdkCall, access: Node) -> bool:
    names = call.invocation.keywords
    if names.keys() & {"model", "max_tokens"} and ("messages" in names or call.method == "thread"):
        return True
    if len(names) == len(call.invocation.keyed) or "thread_id" in names:
        return False
    known = any(name.startswith("anthropic.") for name in graph.library_names(access))
    if known or lookups.imports(access, "anthropic"):
        return True
    found = lookups.entries(lookups.holders(graph, call.expressions("messages")))
    return "messages" in names or any(edge.key == "messages" for _, edge in found)


def _client_calls(graph: Graph, clients: list[Node]) -> tuple[Call, ...] | None:
    made: list[Call] = []
    derived: list[Call] = []
    while clients:
        found, clients = lookups.sources(graph, [(client, ()) for client in clients]), []
        for node in found:
            if isinstance(node, Call) and node.name in _DERIVING and node.receiver:
                clients += [node.receiver] * (node not in derived)
                derived.insert(0, node)
            elif isinstance(node, Call) and _makes_client(graph, node):
                made.append(node)
            elif _is_dead_end(graph, node):
                return None
    return tuple(dict.fromkeys((*made, *derived))) if made else None


def _makes_client(graph: Graph, call: Call) -> bool:
    names = [call.name, *(name.rpartition(".")[2] for name in graph.library_names(call.callee))]
    return any(map(_CLIENT.fullmatch, names)) and not graph.callees(call)


def _is_dead_end(graph: Graph, node: Node) -> bool:
    if isinstance(node, Parameter) and not graph.callers(node.function):
        return True
    edges = graph.incoming.get(node, ())
    return not isinstance(node, Const) and all(e.op in (Op.PASS, Op.DERIVE) for e in edges)
