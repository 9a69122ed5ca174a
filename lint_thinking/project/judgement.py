"""Narrows an examination to what the settings, the comments and the named paths ask for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from lint_thinking.facts.outline import Outline
from lint_thinking.findings import Location
from lint_thinking.map.relevance import plainly_uses_claude
from lint_thinking.project.examination import Examination, Spot
from lint_thinking.project.outcome import Item, Origin, Outcome
from lint_thinking.project.selection import chosen_severity, is_enabled, is_enabled_in
from lint_thinking.project.suppressions import Suppressions, ignores_whole_file
from lint_thinking.syntax.scanning import Scan


def judge(
    examination: Examination, members: Sequence[Origin], outcome: Outcome, obey_noqa: bool
) -> None:
    """Adds the share of one project, or of the members that were analysed as one, to `outcome`."""
    first = members[0]
    suppressions = Suppressions(examination.comments, obey_noqa)
    is_ignored = cache(lambda path: ignores_whole_file(first.document(path).text))
    failures = [
        failure
        for failure in examination.failures
        if not failure.code or any(is_enabled(failure.code, m.settings) for m in members)
    ]

    def naming(places: Iterable[Location], inputs: Iterable[str] = ()) -> Origin | None:
        """The member whose settings apply: the one that names the first named place."""
        paths = (*(at.path for at in places), *inputs)
        return next((m for path in paths for m in members if m.file(path) in m.named), None)

    def is_on(code: str, path: str) -> bool:
        file = first.file(path)
        owner = next((member for member in members if file in member.named), first)
        return is_enabled_in(code, file, owner.settings)

    def admit(spot: Spot) -> None:
        hidden = suppressions.hide(spot)
        hidden |= obey_noqa and is_ignored(spot.problem.at.path)
        origin = naming(Item(spot, first).locations, spot.inputs)
        file = first.file(spot.problem.at.path)
        outcome.everything.append(Item(spot, origin or first))
        if not origin or not is_enabled_in(spot.code, file, origin.settings):
            outcome.unread += spot.code == "THK001"
        elif hidden:
            outcome.suppressed += origin.settings.strict or not spot.problem.held_back
            outcome.unread += spot.code == "THK001"
        elif spot.problem.held_back and not origin.settings.strict:
            outcome.held_back.append(Item(spot, origin))
        else:
            outcome.items.append(_graded(Item(spot, origin)))

    for spot in examination.spots:
        admit(spot)
    # Where the analysis fell short, a rule's silence does not show that a comment is stale.
    complete = not failures and not any(spot.code == "THK001" for spot in examination.spots)
    for spot in list(suppressions.stale(lambda code, path: complete and is_on(code, path))):
        admit(spot)

    outcome.origins += members
    outcome.requests += examination.requests
    if outcome.conversations is not None:
        outcome.conversations += examination.conversations
    outcome.outlines += [(each, first) for each in examination.outlines if naming(_places(each))]
    outcome.lone_requests += [(r, first) for r in examination.lone_requests if naming([r.at])]
    outcome.unresolved += map(first.place, examination.unresolved)
    outcome.bounds += map(first.reword, examination.bounds)
    outcome.notes += map(first.reword, examination.notes)
    outcome.failures += [replace(f, path=first.shown(f.path)) for f in failures]
    if not (examination.requests or examination.conversations or failures):
        using = (p for p, d in first.documents.items() if plainly_uses_claude(Scan(d.code)))
        outcome.unseen += map(first.shown, islice(using, 1))


def _places(outline: Outline) -> Iterator[Location]:
    yield from outline.requests
    yield from (home.at for home in outline.homes)
    yield from (build.place.at for build in (*outline.system, *outline.tools))
    yield from (note.at for note in (*outline.replay_evidence, *outline.guesses, *outline.stops))


def _graded(item: Item) -> Item:
    problem = item.problem
    if problem.held_back:
        message = f"{problem.message} (held back without --strict: {problem.held_back})"
        problem = replace(problem, severity="warning", message=message)
    elif severity := chosen_severity(item.spot.code, item.origin.settings):
        problem = replace(problem, severity=severity)
    return Item(replace(item.spot, problem=problem), item.origin)
