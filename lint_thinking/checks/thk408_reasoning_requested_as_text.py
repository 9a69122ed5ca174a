"""`domains/prompts.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import handling_problem, handlings
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    for handling in handlings(facts, "reasoning asked for"):
        names = [r.model.name for r in handling.requests if r.model and r.model.guards_reasoning]
        if names or any(request.model_id is None for request in handling.requests):
            outcome = f"{names[0] if names else 'a current model'} may refuse such a request"
            yield handling_problem(handling, outcome, "warning")


RULE = Rule(
    code="THK408",
    name="reasoning-requested-as-text",
    summary="A prompt tells the model to write its reasoning into the reply.",
    advice='Take the instruction out, and set `"display": "summarized"` in `thinking` to read '
    "the reasoning.",
    url=links.docs("build-with-claude/refusals-and-fallback#keep-reasoning-in-thinking-blocks"),
    check=check,
    opt_in=True,
)
