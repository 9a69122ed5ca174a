"""A POST to `/v1/messages` with any HTTP library."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from lint_thinking.flow.calls import Invocation
from lint_thinking.flow.evaluation.contents import keys_of
from lint_thinking.flow.graph import Graph
from lint_thinking.syntax.tree import Node, Tree
from lint_thinking.usage.routes.call import ApiCall, Slot, keyed

_SENDING = ("post", "stream", "request", "Request", "build_request", "connect_sse", "aconnect_sse")
_BODIES = ("data", "content", "body", "json")
_DEEPEST_ADDRESS = 4


@dataclass(eq=False)
class HttpCall(ApiCall):
    route = "http"

    #: The body, when it is given by position.
    body: Node | None = None

    def slots(self, field: str) -> list[Slot]:
        if self.body:
            return [Slot((self.body,), (field,))]
        return [Slot(keyed(self.invocation), (body, field)) for body in _BODIES]

    def beta_slots(self) -> list[Slot] | None:
        # A session can carry headers of its own, unless the call shows that it sets them all.
        headers = self.invocation.keywords.get("headers")
        complete = headers and (headers.kind != "dict" or "anthropic-version" in headers.text)
        return [Slot(keyed(self.invocation), ("headers", "anthropic-beta"))] if complete else None


def find(graph: Graph, tree: Tree) -> Iterator[ApiCall]:
    versioned = "anthropic-version" in tree.text
    if not versioned and "v1/messages" not in tree.text:
        return
    wanted = "/messages" if versioned else "v1/messages"
    for site in dict.fromkeys(_sending_calls(graph, tree, wanted)):
        invocation = Invocation(site, tuple(site.kids[1:]))
        addresses = [*invocation.positional[:3], *filter(None, [invocation.keywords.get("url")])]
        texts = [text for node in addresses for text in _texts(graph, node, _DEEPEST_ADDRESS)]
        endpoints = [text for text in texts if wanted in text and "/batches" not in text]
        call = HttpCall(invocation)
        if endpoints and not call.expressions("messages"):
            bodies = (
                n
                for n in invocation.positional[1:]
                if any("messages" in keys_of(graph, v) for v in graph.values(n))
            )
            call.body = next(bodies, None)
        if endpoints and call.expressions("messages"):
            call.method = "count_tokens" if "count_tokens" in endpoints[0] else "create"
            yield call


def _sending_calls(graph: Graph, tree: Tree, endpoint: str) -> Iterator[Node]:
    """Those in this file, and those elsewhere that an address written here is passed to."""
    yield from (site for site in tree.of_kind("call") if site.name in _SENDING)
    for text in tree.of_kind("const"):
        if isinstance(text.value, str) and text.value.endswith(endpoint):
            address = text.parent if text.parent.kind in ("text", "binary") else text
            for holder in (
                node for value in graph.values(address) for node in graph.holders(value)
            ):
                call = holder.parent.parent if holder.parent.kind == "keyword" else holder.parent
                if call.kind == "call" and call.name in _SENDING:
                    yield call


def _texts(graph: Graph, node: Node, depth: int) -> Iterator[str]:
    """The literal parts of an address."""
    if node.kind == "const":
        yield str(node.value)
    elif node.kind in ("text", "binary", "call") and depth:
        for kid in node.kids[node.kind == "call" :]:
            yield from _texts(graph, kid, depth - 1)
    if node.kind in ("name", "attr", "call", "or", "ifexp") and depth:
        for value in graph.values(node):
            if value.node is not node and value.kind != "external":
                yield from _texts(graph, value.node, depth - 1)
