"""Decides whether a call can reach Claude at all, and on which of its models it is judged."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from lint_thinking.api.model_ids import canonical_id, names_claude, names_other_vendor
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.program import Program
from lint_thinking.map.options import Options
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.routes.addresses import VERSION
from lint_thinking.map.routes.call import AGENT
from lint_thinking.map.routes.sdk import SdkCall
from lint_thinking.syntax.control import guards
from lint_thinking.syntax.nodes import Assign, BoolOp, Compare, Const, Node, Parameter, string_of
from lint_thinking.syntax.scopes import class_around
from lint_thinking.syntax.tree import Tree

_CLAUDE = re.compile("claude")
_CLAUDE_WORDS = ("claude", "anthropic")
_OWN_KEY = "ANTHROPIC_API_KEY"
_OWN_HOSTS = ("https://api.anthropic.com", "https://api.anthropic.com/v1")
#: Where other vendors serve this API.
_COMPATIBLE_HOST = re.compile(r"^https://\S+/anthropic/?$")
_BEDROCK_ID = re.compile(r"^[a-z.]+\.[a-z][\w.-]+:\d+$")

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
        if written and not (is_open and _is_written_for_claude(written, call)):
            return []
        if not (options.target_models or _is_the_way_to_claude(graph, call)):
            return []
    elif not claude and _has_another_host(graph, call, options):
        return []
    elif not claude and not (is_open and _has_borrowed_defaults(program, written, call)):
        # A long menu has a few ids whose vendor is not known.
        if 2 * sum(map(catalogue.is_other_vendor, written)) > len(written):
            return []
        kept = list(written)
    if options.target_models and not is_open:
        return list(options.target_models)
    return list(dict.fromkeys([*options.target_models, *kept, *[None] * is_open]))


def _claude_ids(program: Program, tree: Tree | None = None) -> Iterator[str]:
    texts = (str(x.value) for x in program.strings(_CLAUDE) if tree is None or x.tree is tree)
    return filter(canonical_id, texts)


def _is_written_for_claude(written: Mapping[str, Node | None], call: ApiCall) -> bool:
    """The gateway's own file sets Claude's key up, or handles its thinking and names no other."""
    own = call.anchor.tree
    if _sets_up_claudes_key(call):
        return True
    is_own_default = any(origin and origin.tree is own for origin in written.values())
    return not is_own_default and own.spells("thinking_blocks") and own.spells(*_CLAUDE_WORDS)


def _sets_up_claudes_key(call: ApiCall) -> bool:
    return call.route == "litellm" and call.anchor.tree.spells(_OWN_KEY)


def _is_in_claudes_branch(call: ApiCall) -> bool:
    """`if provider == "anthropic":`"""
    tests = (x for guard in guards(call.site) if guard.holds for x in _conjuncts(guard.node))
    equal = (test for test in tests if isinstance(test, Compare) and test.operator == "==")
    return any(string_of(test.right) in _CLAUDE_WORDS for test in equal)


def _conjuncts(test: Node) -> list[Node]:
    return list(test.kids) if isinstance(test, BoolOp) and test.operator == "and" else [test]


def _hosts(texts: Iterable[str | None]) -> list[str]:
    return [text for text in texts if text and text.startswith("https://")]


def _has_another_host(graph: Graph, call: ApiCall, options: Options) -> bool:
    """Other vendors serve this API too. Their adapter sets their address, and names no Claude."""
    own, owner = call.anchor.tree, class_around(call.anchor)
    clients = call.client or () if isinstance(call, SdkCall) else ()
    given = [url for client in clients if (url := client.keywords.get("base_url"))]
    hosts = [text for text in _hosts(lookups.texts(graph, given)) if own.spells(text)]
    if owner and names_claude(owner.name) is False:
        hosts = hosts or _hosts(string_of(each.value) for each in owner.own(Assign))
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
    """The call shows signs of Claude, or the project provides for it and has no other route."""
    program = graph.program
    if call.method == AGENT:
        return graph.remembered(_offers_claude_to_a_framework)
    if call.route == "litellm" and _uses_litellm_for_claude(program, call):
        return True
    if _is_in_claudes_branch(call):
        return True
    choosers = {node.scope for node in lookups.sources(graph, call.expressions("model"))}
    if any(word.value == "anthropic/" for scope in choosers for word in scope.own(Const)):
        return True  # The code that chooses this call's model knows Claude's prefix.
    if graph.remembered(_has_a_direct_route):
        return False
    if call.route in ("converse", "invoke_model"):
        is_named = any("anthropic." in model_id for model_id in _claude_ids(program))
        return is_named or (call.route == "converse" and _may_converse_with_claude(program))
    return _provides_for_claude(program) or program.spells(*_THINKING_WORDS)


def _uses_litellm_for_claude(program: Program, call: ApiCall) -> bool:
    own_ids = _claude_ids(program, call.anchor.tree)
    return (
        "thinking" in call.invocation.keywords
        or _sets_up_claudes_key(call)
        or program.spells("thinking_blocks")  # This gateway's word for Claude's thinking.
        or any(model_id.startswith("anthropic/") for model_id in own_ids)
    )


def _may_converse_with_claude(program: Program) -> bool:
    """It provides for Claude by name, or leaves the model to its users and knows of no other."""
    others = (string_of(each) or "" for each in program.strings(_BEDROCK_ID))
    return program.spells(*_CLAUDE_WORDS) or not any(map(names_other_vendor, others))


def _offers_claude_to_a_framework(graph: Graph) -> bool:
    program = graph.program
    return (
        program.spells(*_OWN_MODELS, _OWN_KEY, *_OWN_HOSTS)
        or any(lookups.imports(tree.root, "langchain_anthropic") for tree in program.trees)
        or any(names_claude(string_of(node) or "") for node in program.all(Const))
    )


def _has_a_direct_route(graph: Graph) -> bool:
    program = graph.program
    return program.spells(VERSION) or any(
        lookups.imports(t.root, "anthropic") for t in program.trees
    )


def _provides_for_claude(program: Program) -> bool:
    """Other vendors tell their users to put the key in Claude's variable too."""
    if program.spells(*_OWN_HOSTS) or any(_claude_ids(program)):
        return True
    hosts = (string_of(each) or "" for each in program.strings(_COMPATIBLE_HOST))
    return program.spells(_OWN_KEY) and not any(map(names_other_vendor, hosts))
