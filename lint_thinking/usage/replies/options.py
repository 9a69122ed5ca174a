"""Adapters that pass on only part of the options which their caller gave."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.facts.replies import Handling
from lint_thinking.flow.control import conditions, filters_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import stored
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.trial import member_read
from lint_thinking.usage.routes.call import ApiCall
from lint_thinking.usage.scene import Scene

_THINKING_KEYS = frozenset({"type", "display"})


def dropped_options(scene: Scene, call: ApiCall) -> Iterator[Handling]:
    graph = scene.graph
    requests = tuple(variant.request for variant in scene.variants[call])
    for value in call.values(graph, "thinking"):
        if value.kind == "dict" and _is_rebuilt(graph, value):
            what = "the caller's `thinking` is rebuilt key by key, without `block_binding`"
            yield Handling("option dropped", value.node.at, what, requests)
    for body in (
        v for node, path in call.expressions("thinking") if path for v in graph.values(node)
    ):
        for write in (
            graph.writes(body) if body.root.node.kind == "param" and body.kind == "opaque" else ()
        ):
            given = stored(write)
            literal = (
                given is not None and given.kind == "dict" and not graph.values(given)[0].sources
            )
            if (
                write.key == "thinking"
                and write.action == "set"
                and literal
                and not conditions(write.node)
            ):
                yield Handling(
                    "option dropped", write.node.at, "the caller's `thinking` is replaced", requests
                )
    for value in call.values(graph, "betas"):
        made = value.node
        tests = filters_of(made) if made.kind == "comp" else []
        allowed = any(test.kind == "compare" and test.value == "in" for test in tests)
        if allowed and _is_callers(graph, made.kids[1].kids[1]):
            what = "the caller's betas are filtered by a fixed list, so a newer one is lost"
            yield Handling("option dropped", made.at, what, requests)


def _is_callers(graph: Graph, node: Node) -> bool:
    return any(
        v.kind == "opaque" and v.root.node.kind in ("param", "class") for v in graph.values(node)
    )


def _is_rebuilt(graph: Graph, value: Value) -> bool:
    """Whether a dict takes some of its members from the same members of another."""
    made = value.node
    if "block_binding" in made.scope.text:
        return False
    if made.kind == "comp":
        allows = (
            any(test.value == "in" for test in made.kids[1].kids[2:])
            or made.kids[1].kids[1].name != "items"
        )
        return allows and any(_is_callers(graph, source) for source in value.sources)
    reads = (
        (entry.key, read[1])
        for entry in value.entries
        for node in entry.node.walk()
        if node.kind in ("name", "index")
        and node.text != "self"
        and (read := member_read(node))
        and read[0].kind != "attr"
    )
    return not value.sources and any(
        key == member and key in _THINKING_KEYS for key, member in reads
    )
