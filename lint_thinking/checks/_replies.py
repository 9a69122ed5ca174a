"""What the checks on replies share: whether a request can think, and where it is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lint_thinking.api.limits import THINKING_OFF
from lint_thinking.checks._requests import places_of
from lint_thinking.facts import Facts
from lint_thinking.facts.replies import Handling, HandlingKind
from lint_thinking.facts.request import Choice, Marker, Request
from lint_thinking.findings import Problem, Related, Severity

_MOST_REQUESTS_SHOWN = 4


def thinks_under(request: Request, kind: Choice, given: Choice) -> bool:
    """For one value of `thinking.type` and of `thinking`. An unknown model is a current one."""
    if kind.sent:
        return kind.value not in THINKING_OFF or kind.value == "between_tools"
    if given.value is Marker.OBJECT:
        return True
    return request.model is None or request.model.thinks_by_default is not False


def can_think(request: Request) -> bool:
    return any(
        thinks_under(request, *both) for both in request.together("thinking.type", "thinking")
    )


def any_can_think(requests: tuple[Request, ...]) -> bool:
    """With no request in reach, the code's own handling of thinking is the evidence."""
    return not requests or any(map(can_think, requests))


def handlings(facts: Facts, *kinds: HandlingKind) -> Iterator[Handling]:
    return (handling for handling in facts.handlings if handling.kind in kinds)


def request_places(requests: Iterable[Request]) -> tuple[Related, ...]:
    return tuple(Related(at, "the request") for at in places_of(requests)[:_MOST_REQUESTS_SHOWN])


def handling_problem(handling: Handling, outcome: str, severity: Severity = "error") -> Problem:
    related = (*handling.related, *request_places(handling.requests))
    return Problem(
        handling.at,
        f"{handling.what}; {outcome}",
        related,
        severity,
        handling.fix,
        handling.doubt,
        causes=handling.causes,
        requests=places_of(handling.requests),
    )


def severity_among(affected: list[Request]) -> Severity:
    """A warning when it happens on no model that is known."""
    return "error" if any(request.model_id for request in affected) else "warning"
