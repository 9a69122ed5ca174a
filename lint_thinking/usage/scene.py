"""What every part of the survey works with."""

from __future__ import annotations

from dataclasses import dataclass

from lint_thinking.flow.graph import Graph
from lint_thinking.usage.blocks.kinds import BlockKinds
from lint_thinking.usage.blocks.origins import Replies
from lint_thinking.usage.blocks.sieves import Sieves
from lint_thinking.usage.requests.variants import Variant
from lint_thinking.usage.routes.call import ApiCall


@dataclass(frozen=True)
class Scene:
    graph: Graph
    #: The calls that can reach Claude, with their requests.
    variants: dict[ApiCall, list[Variant]]
    replies: Replies
    sieves: Sieves
    kinds: BlockKinds

    @classmethod
    def of(cls, graph: Graph, calls: list[ApiCall]) -> Scene:
        replies, sieves = Replies(calls), Sieves(graph)
        return cls(graph, {}, replies, sieves, BlockKinds(graph, sieves, replies))
