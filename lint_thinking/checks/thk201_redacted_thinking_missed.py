"""`domains/blocks/filters.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import (
    any_can_think,
    request_places,
)
from lint_thinking.checks._requests import places_of
from lint_thinking.facts import Facts
from lint_thinking.facts.replies import Filter
from lint_thinking.findings import Location, Problem, Related

_LOST = (
    "`thinking` blocks are kept but `redacted_thinking` ones are lost; "
    "a turn that had one goes back incomplete, so the API answers 400"
)
_LEFT = (
    "`thinking` blocks are removed but `redacted_thinking` ones stay; "
    "a turn that had both goes back altered, so the API answers 400"
)


def check(facts: Facts) -> Iterator[Problem]:
    losing = _one_per_function(
        f for f in facts.filters if "thinking" in f.keeps and "redacted_thinking" in f.drops
    )
    # Blocks that are lost on the way in never come to the code that sorts them later.
    at_intake = [each for each in losing if each.replayed and not each.sorts_own_types]
    later = [each for each in losing if each.sorts_own_types] if at_intake else []
    related = tuple(Related(each.at, "and here") for each in later)
    yield from (_problem(each, _LOST, related) for each in losing if each not in later)
    for each in facts.filters:
        if "thinking" in each.drops and "redacted_thinking" in each.keeps:
            yield _problem(each, _LEFT)


def _one_per_function(filters: Iterable[Filter]) -> list[Filter]:
    found: dict[Location, Filter] = {}
    for each in sorted(filters, key=lambda each: not each.replayed):
        key = each.within or each.at
        first = found.setdefault(key, each)
        if first is not each:
            found[key] = replace(
                first,
                requests=first.requests + each.requests,
                causes=(*first.causes, *[each.at] * each.replayed),
            )
    return list(found.values())


def _problem(each: Filter, message: str, related: tuple[Related, ...] = ()) -> Problem:
    return Problem(
        each.at,
        message,
        (*each.related, *related, *request_places(each.requests)),
        "error" if any_can_think(each.requests) else "warning",
        each.widening,
        None if each.replayed else "the blocks reach no request",
        causes=(*each.causes, *(place.at for place in related)),
        requests=places_of(each.requests),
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
