"""What a run understood and left out, so that silence is not mistaken for safety."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from lint_thinking.project.outcome import Outcome
from lint_thinking.report.escaping import plain
from lint_thinking.report.places import line_of
from lint_thinking.report.reference import table

_MOST_LISTED = 5


def summary(outcome: Outcome, verbose: bool) -> str:
    return "".join(plain(line) + "\n" for line in _lines(outcome, verbose))


def statistics(outcome: Outcome) -> str:
    counts = Counter((finding.code, finding.name) for finding in outcome.findings)
    return table([[str(count), *rule] for rule, count in sorted(counts.items())])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def tally(outcome: Outcome) -> str:
    requests = counted(outcome.requests, "request")
    if outcome.conversations is None:
        checked = f"Checked a log of {counted(outcome.requests, 'record')}."
    else:
        named = sum(len(origin.named) for origin in outcome.origins)
        read = sum(len(origin.documents) for origin in outcome.origins)
        around = f" (with {read - named:,} more of the project)" if read > named else ""
        conversations = counted(outcome.conversations, "conversation")
        checked = f"Checked {counted(named, 'file')}{around}: {requests}, {conversations}."
    levels = Counter(item.problem.severity for item in outcome.items)
    found = " and ".join(counted(count, level) for level, count in sorted(levels.items()))
    return f"{checked} Found {found}." if found else f"{checked} No findings."


def _lines(outcome: Outcome, verbose: bool) -> Iterator[str]:
    yield tally(outcome)
    if outcome.fixed:
        yield f"Fixed {counted(outcome.fixed, 'finding')}."
    fixes = Counter(fix.safe for item in outcome.items if (fix := item.applicable_fix))
    for safe, flags in ((True, "--fix"), (False, "--fix --unsafe-fixes")):
        if fixes[safe]:
            yield f"{fixes[safe]:,} fixable with {flags}."
    hidden = {
        "suppressed by comments": outcome.suppressed,
        "in the baseline": outcome.baselined,
        "on unchanged lines": outcome.unchanged,
    }
    if parts := [f"{count:,} {reason}" for reason, count in hidden.items() if count]:
        yield f"Not shown: {', '.join(parts)}."
    if outcome.unread:
        yield f"{counted(outcome.unread, 'file')} of the project could not be read (THK001)."
    held_back = [
        f"{line_of(item.finding)} {item.spot.code}: {item.problem.held_back}; --strict reports it"
        for item in outcome.held_back
    ]
    yield from _listed("Held back:", held_back, verbose)
    stale = "Stale baseline entries (--write-baseline removes them):"
    yield from _listed(stale, outcome.stale_entries, verbose)
    unresolved = [f"{line_of(place)}: {place.message}" for place in outcome.unresolved]
    if verbose:
        yield from _listed("Not resolved:", unresolved, verbose)
    elif unresolved:
        yield f"{counted(len(unresolved), 'value')} not resolved; --verbose lists them."
    yield from dict.fromkeys(outcome.notes)


def _listed(title: str, entries: Sequence[str], verbose: bool) -> Iterator[str]:
    shown = entries if verbose else entries[:_MOST_LISTED]
    if shown:
        yield title
    yield from (f"  {entry}" for entry in shown)
    if len(entries) > len(shown):
        yield f"  and {len(entries) - len(shown):,} more; --verbose lists them"
