"""boto3's `bedrock-runtime` client: `invoke_model` and `converse`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from lint_thinking.flow.graph import Graph
from lint_thinking.map.routes import bodies, lookups
from lint_thinking.map.routes.call import ApiCall, Invocation, Slot, invocations
from lint_thinking.syntax.nodes import Attribute, Node
from lint_thinking.syntax.tree import Tree

_NATIVE = "additionalModelRequestFields"
_CONVERSE_PATHS = {
    "model": ("modelId",),
    "messages": ("messages",),
    "system": ("system",),
    "tools": ("toolConfig", "tools"),
    "tool_choice": ("toolConfig", "toolChoice"),
    "max_tokens": ("inferenceConfig", "maxTokens"),
    "temperature": ("inferenceConfig", "temperature"),
    "top_p": ("inferenceConfig", "topP"),
    "output_config": ("outputConfig",),
}


@dataclass(eq=False)
class InvokeCall(ApiCall):
    route = "invoke_model"

    #: Claude's body, where other vendors' bodies reach the same call.
    body: Node | None = None

    def slots(self, field: str) -> list[Slot]:
        if self.body and field != "model":
            return [Slot((self.body,), (field,))]
        return [Slot(self.invocation.keyed, ("modelId",) if field == "model" else ("body", field))]

    def beta_slots(self) -> list[Slot] | None:
        return self.slots("anthropic_beta")


@dataclass(eq=False)
class ConverseCall(ApiCall):
    route = "converse"

    def slots(self, field: str) -> list[Slot]:
        paths = [*filter(None, [_CONVERSE_PATHS.get(field)]), (_NATIVE, field)]
        own = self.invocation.keyed
        return [Slot(own, path) for path in paths[: 1 if field in ("model", "messages") else 2]]

    def beta_slots(self) -> list[Slot] | None:
        return self.slots("anthropic_beta")


def find(graph: Graph, tree: Tree) -> Iterator[ApiCall]:
    for method in (
        "invoke_model",
        "invoke_model_with_response_stream",
        "converse",
        "converse_stream",
    ):
        streams = method.endswith("stream")
        for run in (r for node in tree.named(Attribute, method) for r in invocations(graph, node)):
            if not _names_a_model(graph, run):
                continue
            if method.startswith("converse"):
                yield ConverseCall(run, streams=streams, multi_vendor=True)
            else:
                yield from _invoke_calls(graph, run, streams)


def _names_a_model(graph: Graph, run: Invocation) -> bool:
    if not lookups.is_library_call(graph, run.site) and not run.inner:
        return False
    keys = {key for mapping in run.site.spreads for key in lookups.keys_of(graph, mapping)}
    if "modelId" in run.keywords or "modelId" in keys:
        return True
    # An object that turns its own fields into the request may spell no key out.
    return bool(run.site.spreads) and graph.program.spells("bedrock-runtime")


def _invoke_calls(graph: Graph, run: Invocation, streams: bool) -> Iterator[InvokeCall]:
    starts = list(Slot(run.keyed, ("body",)).expressions())
    sent = bodies.Sent(graph, starts)
    ours = [body for body in sent.bodies if "anthropic_version" in body.keys]
    if not sent.bodies and any(lookups.keys_of(graph, node, path) for node, path in starts):
        return  # An embedding, an image, or a text completion.
    if not ours or len(ours) == len(sent.bodies):
        yield InvokeCall(run, streams=streams, multi_vendor=not ours)
    else:
        yield from (InvokeCall(run, streams=streams, body=node) for _, node, _ in sent.apart(ours))
