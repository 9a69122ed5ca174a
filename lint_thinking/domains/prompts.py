"""Literal prompts that tell the model to write its reasoning into the reply."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from lint_thinking.facts.replies import Handling
from lint_thinking.facts.request import Request
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import INGREDIENTS, NEARBY, State
from lint_thinking.map.routes import ApiCall
from lint_thinking.syntax import nodes as n

_TAG = r"<(?:thinking|think|reasoning|scratchpad)>"
_REASONING = (
    r"(?:(?:step.by.step|internal|inner|full|complete|entire) (?:reasoning|thinking|thoughts)"
    r"|chain.of.thought|thought process)"
)
_ASKS = re.compile(
    rf"\b(?:think|reason|write|put|show|wrap|output|place|work)\b.*\b(?:in|inside|within|between)"
    rf"\b.{{0,20}}{_TAG}|\buse\b.{{0,12}}{_TAG}"
    rf"|\b(?:show|write out|output|print|reveal|include) (?:all (?:of )?)?your {_REASONING}",
    re.IGNORECASE,
)
_FORBIDS = re.compile(r"\b(?:not|never|no|without|avoid)\b|n't\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*(?:\n|[-*\d])")
_LONGEST_SENTENCE = 400


def reasoning_requests(
    graph: Graph, calls: Mapping[ApiCall, tuple[Request, ...]]
) -> Iterator[Handling]:
    texts = graph.program.all(n.Const)
    asking = [node for node in texts if _asks_for_reasoning(n.string_of(node) or "")]
    reached: dict[n.Node, tuple[Request, ...]] = {}
    for call, requests in calls.items() if asking else ():
        starts = [State(*x) for field in ("system", "messages") for x in call.expressions(field)]
        trace = backward(graph, starts, INGREDIENTS.but(budget=4 * NEARBY))
        for node in asking:
            whole = node.parent if isinstance(node.parent, n.Text) else node
            if trace.has(whole):
                reached[whole] = (*reached.get(whole, ()), *requests)
    for prompt, requests in reached.items():
        what = "this prompt asks for the model's reasoning in the reply"
        yield Handling("reasoning asked for", prompt.at, what, requests)


def _asks_for_reasoning(text: str) -> bool:
    sentences = _SENTENCE_END.split(text) if " " in text else []
    short = (" ".join(each.split())[:_LONGEST_SENTENCE] for each in sentences)
    return any(_ASKS.search(each) and not _FORBIDS.search(each) for each in short)
