"""`map/requests/passthrough.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import (
    handling_problem,
    handlings,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    for handling in handlings(facts, "option dropped"):
        yield handling_problem(
            handling, "the caller cannot choose what happens on a mismatch", "warning"
        )


RULE = Rule(
    code="THK406",
    name="passthrough-filtered",
    summary="An adapter rebuilds the caller's `thinking` or betas from an allow-list.",
    advice="Copy the caller's value and change only the keys that you must.",
    url=links.prefix_fix("libraries-proxies-gateways"),
    check=check,
    opt_in=True,
)
