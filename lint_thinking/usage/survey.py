from __future__ import annotations

from lint_thinking.facts import Facts
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.program import Program
from lint_thinking.flow.sources import Sources
from lint_thinking.usage import relevance, routes
from lint_thinking.usage.options import Options
from lint_thinking.usage.requests.variants import variants


def survey(sources: Sources, options: Options) -> Facts:
    facts = Facts(sdk_major=options.sdk_major)
    start = [p for p in sources.paths if relevance.makes_requests(sources.data(p))]
    graph = Graph(Program(sources, start, sources.paths), routes.SAME_DATA)
    for tree in graph.program.start:
        for call in routes.find_calls(graph, tree, options.wrappers):
            facts.requests += [v.request for v in variants(graph, call, options, ())]
    return facts
