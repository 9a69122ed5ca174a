"""Says which findings are new. A finding is its fault and its causes, wherever they now stand."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple, TypeVar

from lint_thinking.findings import Related, Severity
from lint_thinking.project.marks import Mark
from lint_thinking.project.run_result import Item, RulePlace, RunResult

T = TypeVar("T")

#: What two marks must share to be the same code, from the surest to the loosest.
_LIKENESSES = [
    attrgetter(*names.split())
    for names in (
        "path scope digest",
        "path digest",  # Its function was renamed.
        "scope digest",  # Its file was renamed, or its function moved.
        "path scope shape",  # Its variables were renamed.
        "path scope head",  # Its arguments were edited.
        "digest",
        "path shape",
        "scope shape",
    )
]


class Fault(NamedTuple):
    """All that one rule says about one place. Its paths are absolute."""

    code: str
    mark: Mark
    severity: Severity = "error"
    causes: tuple[Mark, ...] = ()
    #: The lines around it, which tell a copy from its original. Baselines do not store them.
    neighbours: str = ""


def faults_of(items: Iterable[Item]) -> dict[RulePlace, Fault]:
    by_place: dict[RulePlace, list[Item]] = defaultdict(list)
    # What is reported comes first, and so is first to be accepted.
    for item in sorted(items, key=lambda item: (bool(item.problem.held_back), item.place)):
        by_place[item.place].append(item)
    return {place: _fault(alike) for place, alike in by_place.items()}


def _fault(items: list[Item]) -> Fault:
    first = items[0]
    sure = [i for i in items if not i.problem.held_back or i.origin.settings.strict] or items
    causes = {at: mark for item in sure for at, mark in _causes(item).items()}
    at, lines = first.problem.at, first.document.lines
    return Fault(
        first.diagnostic.code,
        first.diagnostic.mark._replace(path=first.file),
        "error" if any(item.problem.severity == "error" for item in sure) else "warning",
        tuple(sorted(causes.values())),
        "".join(line.strip() for line in lines[max(at.line - 3, 0) : at.end_line + 2]),
    )


def _causes(item: Item) -> dict[Related, Mark]:
    return {
        Related(at, "this cause is new"): mark._replace(path=item.origin.file(mark.path))
        for at, mark in zip(item.problem.causes, item.diagnostic.cause_marks, strict=True)
    }


def earlier_selves(old: Sequence[Fault], new: Mapping[RulePlace, Fault]) -> dict[RulePlace, int]:
    """For each place that had its fault before, the position of that in `old`."""

    def by_mark(likeness: Callable[[Mark], Hashable]) -> Callable[[Fault], Hashable]:
        # An unreadable file has no code to be known by, and so only its path.
        return lambda f: (f.code, likeness(f.mark), f.mark.path if not f.mark.digest else "")

    def by_causes(fault: Fault) -> Hashable:
        digests = frozenset(cause.digest for cause in fault.causes)
        return (fault.code, fault.mark.path, digests) if digests else object()

    keys: list[Callable[[Fault], Hashable]] = [
        lambda fault: fault,
        lambda fault: fault._replace(neighbours=""),
        *map(by_mark, _LIKENESSES),
        by_causes,
    ]
    places = list(new)
    return {places[at]: before for at, before in _paired(old, [*new.values()], keys).items()}


def _paired(
    old: Sequence[T], new: Sequence[T], keys: Iterable[Callable[[T], Hashable]]
) -> dict[int, int]:
    """Positions in `new` with positions in `old`, each used once, by the first key that agrees."""
    pairs: dict[int, int] = {}
    for key in keys:
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for position in sorted({*range(len(old))} - {*pairs.values()}, reverse=True):
            waiting[key(old[position])].append(position)
        for position, each in enumerate(new):
            if position not in pairs and (alike := waiting.get(key(each))):
                pairs[position] = alike.pop()
    return pairs


def without_old(
    items: Iterable[Item], now: Mapping[RulePlace, Fault], before: Mapping[RulePlace, Fault]
) -> list[Item]:
    """Those at a new place, with a new cause, or that were warnings and are now errors."""
    kept = []
    for item in items:
        if (old := before.get(item.place)) is None:
            kept.append(item)
            continue
        fault = now[item.place]
        known = _paired(old.causes, fault.causes, _LIKENESSES)
        added = {mark for position, mark in enumerate(fault.causes) if position not in known}
        notes = [note for note, mark in _causes(item).items() if mark in added]
        if notes or (old.severity, fault.severity) == ("warning", "error"):
            problem = replace(item.problem, related=(*notes, *item.problem.related))
            kept.append(Item(replace(item.diagnostic, problem=problem), item.origin))
    return kept


def keep_only(result: RunResult, new: list[Item]) -> int:
    """Returns how many findings that hides. A file that was not read is still owned up to."""
    hidden = len(result.items) - len(new)
    unread = [
        sum(item.diagnostic.code == "THK001" for item in each) for each in (result.items, new)
    ]
    result.items = new
    result.unread += unread[0] - unread[1]
    return hidden
