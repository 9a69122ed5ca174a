"""What a run understood and left out, so that silence is not mistaken for safety."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from lint_thinking.project.run_result import RunResult
from lint_thinking.report.escaping import plain
from lint_thinking.report.places import line_of
from lint_thinking.report.reference import table

_MOST_LISTED = 5


def summary(result: RunResult, verbose: bool) -> str:
    return "".join(plain(line) + "\n" for line in _lines(result, verbose))


def map_summary(result: RunResult, verbose: bool) -> str:
    """A file that could not be read is a gap in the map, so it is named here."""
    unread = [f"{line_of(f)}: {f.message}" for f in result.findings if f.code == "THK001"]
    lines = (scope(result), *_listed("Not read:", unread, verbose), *_notes(result))
    return "".join(plain(line) + "\n" for line in lines)


def statistics(result: RunResult) -> str:
    counts = Counter((finding.code, finding.name) for finding in result.findings)
    return table([[str(count), *rule] for rule, count in sorted(counts.items())])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def scope(result: RunResult) -> str:
    requests = counted(result.requests, "request")
    if result.conversations is None:
        return f"Checked a log of {counted(result.requests, 'record')}."
    named = sum(len(origin.named) for origin in result.origins)
    read = sum({id(o.documents): len(o.documents) for o in result.origins}.values())
    around = f" (with {read - named:,} more of the project)" if read > named else ""
    conversations = counted(result.conversations, "conversation")
    return f"Checked {counted(named, 'file')}{around}: {requests}, {conversations}."


def tally(result: RunResult) -> str:
    checked = scope(result)
    levels = Counter(item.problem.severity for item in result.items)
    found = " and ".join(counted(count, level) for level, count in sorted(levels.items()))
    return f"{checked} Found {found}." if found else f"{checked} No findings."


def _lines(result: RunResult, verbose: bool) -> Iterator[str]:
    yield tally(result)
    if any(o.settings.target_models or o.settings.assume_models for o in result.origins):
        from lint_thinking.report import upgrade

        yield from upgrade.findings_by_source(result)
        yield from upgrade.unjudged_rules(result)
    if result.fixed:
        yield f"Fixed {counted(result.fixed, 'finding')}."
    fixes = Counter(fix.safe for item in result.items if (fix := item.applicable_fix))
    for safe, flags in ((True, "--fix"), (False, "--fix --unsafe-fixes")):
        if fixes[safe]:
            yield f"{fixes[safe]:,} fixable with {flags}."
    hidden = {
        "suppressed by comments": result.suppressed,
        "in the baseline": result.baselined,
        "in the merge base": result.unchanged,
    }
    if parts := [f"{count:,} {reason}" for reason, count in hidden.items() if count]:
        yield f"Not shown: {', '.join(parts)}."
    held_back = [
        f"{line_of(item.finding)} {item.diagnostic.code}: {item.problem.held_back};"
        " --strict reports it"
        for item in result.held_back
    ]
    yield from _listed("Held back:", held_back, verbose)
    stale = "Stale baseline entries (--write-baseline removes them):"
    yield from _listed(stale, result.stale_entries, verbose)
    unresolved = [f"{line_of(place)}: {place.message}" for place in result.unresolved]
    if verbose:
        yield from _listed("Not resolved:", unresolved, verbose)
    elif unresolved:
        yield f"{counted(len(unresolved), 'value')} not resolved; --verbose lists them."
    for path in result.unseen[:_MOST_LISTED]:
        yield (
            f"{path} uses Claude, but no request was found, so a clean run shows little. See --map."
        )
    yield from _notes(result)


def _notes(result: RunResult) -> Iterator[str]:
    if result.unread:
        yield f"{counted(result.unread, 'file')} of the project could not be read (THK001)."
    yield from (f"Bound reached: {bound}" for bound in dict.fromkeys(result.bounds))
    yield from dict.fromkeys(result.notes)


def _listed(title: str, entries: Sequence[str], verbose: bool) -> Iterator[str]:
    shown = entries if verbose else entries[:_MOST_LISTED]
    if shown:
        yield title
    yield from (f"  {entry}" for entry in shown)
    if len(entries) > len(shown):
        yield f"  and {len(entries) - len(shown):,} more; --verbose lists them"
