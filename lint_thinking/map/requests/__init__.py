"""What each call sends, for each model that can reach it."""

from __future__ import annotations

from lint_thinking.facts.replies import Handling
from lint_thinking.facts.request import Request
from lint_thinking.flow.graph import Graph
from lint_thinking.map.options import Options
from lint_thinking.map.requests.agents import as_an_agent_sends
from lint_thinking.map.requests.libraries import as_the_library_sends
from lint_thinking.map.requests.passthrough import dropped_options
from lint_thinking.map.requests.variants import TRANSFORMATIONS, Variants
from lint_thinking.map.routes import ApiCall
from lint_thinking.map.routes.agents import AgentCall

_CACHING = (
    "cache_control", "cachePoint", "cache_control_injection_points", "cache_config", "cache_prompt",
    "AnthropicPromptCachingMiddleware", "anthropic_cache_messages", "create_deep_agent",
)  # fmt: skip


def requests_of(graph: Graph, call: ApiCall, options: Options) -> tuple[Request, ...]:
    """Empty when the call cannot go to Claude."""
    found = Variants(graph, call, options).requests()
    if isinstance(call, AgentCall):
        found = tuple(as_an_agent_sends(graph, call, each, options) for each in found)
    return tuple(as_the_library_sends(graph, call, each) for each in found)


def handlings(graph: Graph, calls: dict[ApiCall, tuple[Request, ...]]) -> list[Handling]:
    return [
        Handling("option dropped", node.at, what, requests)
        for call, requests in calls.items()
        if requests
        for node, what in sorted(
            set(dropped_options(graph, call)), key=lambda each: each[0].position
        )
    ]


def watches_transformations(graph: Graph) -> bool:
    return graph.program.spells(TRANSFORMATIONS)


def caches_prompts(graph: Graph) -> bool:
    return graph.program.spells(*_CACHING)
