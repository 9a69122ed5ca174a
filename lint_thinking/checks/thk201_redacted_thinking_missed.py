from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import (
    any_can_think,
    request_places,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    for each in facts.filters:
        if "thinking" in each.keeps and "redacted_thinking" in each.drops:
            message = (
                "`thinking` blocks are kept but `redacted_thinking` ones are lost; "
                "a turn that had one goes back incomplete, so the API answers 400"
            )
        elif "thinking" in each.drops and "redacted_thinking" in each.keeps:
            message = (
                "`thinking` blocks are removed but `redacted_thinking` ones stay; "
                "a turn that had both goes back altered, so the API answers 400"
            )
        else:
            continue
        yield Problem(
            each.at,
            message,
            request_places(each.requests),
            "error" if any_can_think(each.requests) else "warning",
            each.widening,
            None if each.replayed else "the blocks reach no request",
        )


RULE = Rule(
    code="THK201",
    name="redacted-thinking-missed",
    summary='Blocks are told apart by `type == "thinking"` alone.',
    advice="Treat `redacted_thinking` as you treat `thinking`, and keep its `data`. Best of "
    "all, send the reply's `content` back whole.",
    url=links.thinking("redacted-thinking-blocks"),
    check=check,
)
