"""`domains/sequence/cuts.py` and `domains/sequence/subsets.py` find what this rule reports."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._prefix import (
    changes,
    drops_blocks,
    prefix_problem,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    for conversation, change in changes(facts, "truncated"):
        requests = conversation.requests
        if not (requests and all(map(drops_blocks, requests))):
            yield prefix_problem(conversation, change)
        elif change.slides:
            problem = prefix_problem(conversation, change)
            advice = "Cut rarely: let the history grow well past what you keep."
            yield replace(problem, message=f"{problem.message} on every turn", advice=advice)


RULE = Rule(
    code="THK106",
    name="history-truncated",
    summary="The oldest turns are dropped while later ones keep their thinking.",
    advice="Use compaction on the server, start again from one summary message, or take the "
    "thinking out of the turns that you keep.",
    url=links.prefix_fix("server-side-trimming"),
    check=check,
)
