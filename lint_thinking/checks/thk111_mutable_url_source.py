"""`domains/sequence/url_sources.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._prefix import (
    changes,
    prefix_problem,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    for conversation, change in changes(facts, "url source"):
        yield prefix_problem(
            conversation, replace(change, what=f"{change.what}, and its bytes can change")
        )


RULE = Rule(
    code="THK111",
    name="mutable-url-source",
    summary="An image or document stays in a conversation by URL.",
    advice="Upload the file and refer to its `file_id`, or send it as base64.",
    url=links.prefix_fix("files-by-id"),
    check=check,
    opt_in=True,
)
