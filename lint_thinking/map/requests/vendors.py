"""Decides whether a call can reach Claude at all, and on which of its models it is judged."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from lint_thinking.api.model_ids import canonical_id, names_claude, names_other_vendor
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.program import Program
from lint_thinking.map.options import Options
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.routes.addresses import VERSION
from lint_thinking.map.routes.call import AGENT
from lint_thinking.map.routes.sdk import SdkCall
from lint_thinking.syntax.nodes import Const, Node, Parameter, string_of
from lint_thinking.syntax.tree import Tree

_CLAUDE = re.compile("claude")
_OWN_SETTINGS = ("ANTHROPIC_API_KEY", "https://api.anthropic.com", "https://api.anthropic.com/v1")

#: A framework's names for Claude's provider.
_OWN_MODELS = ("ChatAnthropic", "AnthropicModel", "anthropic", "anthropic:")
#: Through a gateway, only Claude takes or gives these.
_THINKING_WORDS = ("thinking_blocks", "budget_tokens", "adaptive")


def judged_models(
    graph: Graph, written: Mapping[str, Node | None], is_open: bool, call: ApiCall, options: Options
) -> list[str | None]:
    """Of the ids that reach a call, each with where it is written. None is any that a user sets."""
    catalogue, program = options.catalogue, graph.program
    claude = [model_id for model_id in written if catalogue.is_claude(model_id)]
    kept = claude
    if call.route == "http" and call.is_first_party:  # Other platforms' spellings go elsewhere.
        kept = [model_id for model_id in claude if model_id.startswith("claude")] or claude
    if not claude and call.multi_vendor:
        if written or not (options.target_models or _is_the_way_to_claude(graph, call)):
            return []
    elif not claude and _has_another_host(graph, call, options):
        return []
    elif not claude and not (is_open and _has_borrowed_defaults(program, written, call)):
        if written and all(map(catalogue.is_other_vendor, written)):
            return []
        kept = list(written)
    if options.target_models and not is_open:
        return list(options.target_models)
    return list(dict.fromkeys([*options.target_models, *kept, *[None] * is_open]))


def _claude_ids(program: Program, tree: Tree | None = None) -> Iterator[str]:
    texts = (str(x.value) for x in program.strings(_CLAUDE) if tree is None or x.tree is tree)
    return filter(canonical_id, texts)


def _has_another_host(graph: Graph, call: ApiCall, options: Options) -> bool:
    """Other vendors serve this API too. Their adapter sets their address, and names no Claude."""
    own = call.anchor.tree
    clients = call.client or () if isinstance(call, SdkCall) else ()
    given = [url for client in clients if (url := client.keywords.get("base_url"))]
    hosts = [
        text
        for text in lookups.texts(graph, given)
        if text.startswith("https://") and own.spells(text)
    ]
    if (
        not hosts
        or any("anthropic.com" in host for host in hosts)
        or any(_claude_ids(graph.program, own))
    ):
        return False
    holders = lookups.sources(graph, call.expressions("model"))
    defaults = (string_of(x.default) for x in holders if isinstance(x, Parameter) and x.tree is own)
    is_theirs = any(map(options.catalogue.is_other_vendor, filter(None, defaults)))
    return is_theirs or all(map(names_other_vendor, hosts))


def _has_borrowed_defaults(
    program: Program, written: Mapping[str, Node | None], call: ApiCall
) -> bool:
    """A default that other providers share says nothing about the call to Anthropic's own API."""
    own = call.anchor.tree
    if any(origin and origin.tree is own for origin in written.values()):
        if any(_claude_ids(program, own)):
            return call.is_first_party
        # With no other adapter for Claude, the user points this one at it.
        others = (tree for tree in program.trees if tree is not own)
        return _provides_for_claude(program) and not any(map(_is_an_adapter, others))
    return call.is_first_party or _provides_for_claude(program)


def _is_an_adapter(tree: Tree) -> bool:
    builds = tree.spells("max_tokens") and tree.spells("tool_use_id") and tree.spells(VERSION)
    return builds or lookups.imports(tree.root, "anthropic")


def _is_the_way_to_claude(graph: Graph, call: ApiCall) -> bool:
    """The project provides for Claude, and has no route of its own that would take it there."""
    program = graph.program
    if call.method == AGENT:
        return graph.remembered(_offers_claude_to_a_framework)
    if call.route == "litellm" and "thinking" in call.invocation.keywords:
        return True
    choosers = {node.scope for node in lookups.sources(graph, call.expressions("model"))}
    if any(word.value == "anthropic/" for scope in choosers for word in scope.own(Const)):
        return True  # The code that chooses this call's model knows Claude's prefix.
    if call.route == "litellm" and program.spells("thinking_blocks"):
        return True  # That is this gateway's word for Claude's thinking.
    if graph.remembered(_has_a_direct_route):
        return False
    if call.route in ("converse", "invoke_model"):
        return any("anthropic." in model_id for model_id in _claude_ids(program))
    return _provides_for_claude(program) or program.spells(*_THINKING_WORDS)


def _offers_claude_to_a_framework(graph: Graph) -> bool:
    program = graph.program
    return (
        program.spells(*_OWN_MODELS, *_OWN_SETTINGS)
        or any(lookups.imports(tree.root, "langchain_anthropic") for tree in program.trees)
        or any(names_claude(string_of(node) or "") for node in program.all(Const))
    )


def _has_a_direct_route(graph: Graph) -> bool:
    program = graph.program
    return program.spells(VERSION) or any(
        lookups.imports(t.root, "anthropic") for t in program.trees
    )


def _provides_for_claude(program: Program) -> bool:
    spelt = program.spells(*_OWN_SETTINGS)
    return spelt or any(_claude_ids(program))
