"""Narrows an examination to what the settings, the comments and the named paths ask for."""

from __future__ import annotations

from dataclasses import replace

from lint_thinking.project.examination import Examination, Spot
from lint_thinking.project.outcome import Item, Origin, Outcome
from lint_thinking.project.selection import chosen_severity, is_enabled, is_enabled_in
from lint_thinking.project.suppressions import Suppressions


def judge(examination: Examination, origin: Origin, outcome: Outcome, obey_noqa: bool) -> None:
    """Adds one project's share to `outcome`."""
    settings = origin.settings
    suppressions = Suppressions(examination.comments, obey_noqa)
    failures = [f for f in examination.failures if not f.code or is_enabled(f.code, settings)]

    def is_on(code: str, path: str) -> bool:
        return is_enabled_in(code, origin.file(path), settings)

    def admit(spot: Spot) -> None:
        hidden = suppressions.hide(spot)
        item = Item(spot, origin)
        named = any(origin.file(at.path) in origin.named for at in item.locations)
        if not named or not is_on(spot.code, spot.problem.at.path):
            outcome.unread += spot.code == "THK001"
        elif hidden:
            outcome.suppressed += settings.strict or not spot.problem.held_back
        elif spot.problem.held_back and not settings.strict:
            outcome.held_back.append(item)
        else:
            outcome.items.append(_graded(item))

    for spot in examination.spots:
        admit(spot)
    # Where the analysis fell short, a rule's silence does not show that a comment is stale.
    complete = not failures and not any(spot.code == "THK001" for spot in examination.spots)
    for spot in list(suppressions.stale(lambda code, path: complete and is_on(code, path))):
        admit(spot)

    outcome.origins.append(origin)
    outcome.requests += examination.requests
    if outcome.conversations is not None:
        outcome.conversations += examination.conversations
    outcome.unresolved += map(origin.place, examination.unresolved)
    outcome.notes += examination.bounds
    outcome.failures += [replace(f, path=origin.shown(f.path)) for f in failures]


def _graded(item: Item) -> Item:
    problem = item.problem
    if problem.held_back:
        message = f"{problem.message} (held back without --strict: {problem.held_back})"
        problem = replace(problem, severity="warning", message=message)
    elif severity := chosen_severity(item.spot.code, item.origin.settings):
        problem = replace(problem, severity=severity)
    return Item(replace(item.spot, problem=problem), item.origin)
