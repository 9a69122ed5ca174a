"""`domains/blocks/turns.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import (
    can_think,
    handling_problem,
    handlings,
)
from lint_thinking.facts import Facts
from lint_thinking.facts.request import Marker, Request
from lint_thinking.findings import Problem


def _has_tools(request: Request) -> bool:
    return any(choice.value not in (Marker.ABSENT, None, ()) for choice in request.choices("tools"))


def check(facts: Facts) -> Iterator[Problem]:
    for handling in handlings(facts, "rebuilt without thinking"):
        with_tools = {request.at for request in handling.requests if _has_tools(request)}
        # An open model can be chosen on every route to its call, and only a few are listed.
        if any(
            can_think(request)
            and (_has_tools(request) if request.model_id else request.at in with_tools)
            for request in handling.requests
        ):
            outcome = (
                "the model loses its reasoning between tool calls "
                "(mending this exposes any edits to the prefix)"
            )
            yield handling_problem(handling, outcome)


RULE = Rule(
    code="THK202",
    name="thinking-dropped",
    summary="A turn with tool calls is rebuilt without its thinking.",
    advice="Store the reply's `content` whole and send it back unchanged. The API then checks "
    "the prefix, so run with `--strict` first to see the edits that it would refuse.",
    url=links.thinking("preserving-thinking-blocks"),
    check=check,
)
