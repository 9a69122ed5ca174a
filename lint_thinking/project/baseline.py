"""A stored list of accepted findings, so that only new ones are reported."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lint_thinking.checks import all_rules
from lint_thinking.project import baseline_file
from lint_thinking.project.baseline_v1 import Parser, accepted_by
from lint_thinking.project.files import relative
from lint_thinking.project.identity import Fault, earlier_selves, faults_of, keep_only, without_old
from lint_thinking.project.run_result import RulePlace, RunResult, SourceRoot
from lint_thinking.project.selection import is_enabled_in


def apply_baselines(result: RunResult, parse: Parser) -> None:
    for file in sorted({o.settings.baseline for o in result.origins if o.settings.baseline}):
        origins = [origin for origin in result.origins if origin.settings.baseline == file]
        everything = [item for item in result.everything if item.origin in origins]
        shown = {item.place for item in result.items}
        now = faults_of(everything)
        stored = baseline_file.read(file)
        before = _entries_for(now, stored, origins)
        old_style = {e: n for e, n in stored.items() if baseline_file.is_of_version_1(e)}
        whole = accepted_by(old_style, [i for i in everything if i.place not in before], parse)
        new = without_old((item for item in result.items if item.place not in whole), now, before)
        result.baselined += keep_only(result, new)
        used = Counter(entry for place, entry in (before | whole).items() if place in shown)
        result.stale_entries += [
            f"{relative(entry.mark.path, Path.cwd())} {entry.code}"
            + (f" in {entry.mark.scope}" if entry.mark.scope else "")
            for entry in sorted(stored - used, key=lambda entry: (entry.mark.path, entry))
            if not result.failures and _was_checked(entry, origins)
        ]
        if whole:
            result.notes.append(
                f"{relative(file, Path.cwd())} has entries of version 1, which accept any cause"
                " of their faults. --write-baseline brings them up to date."
            )


def write_baseline(file: Path, result: RunResult) -> int:
    """Entries for files and rules that this run did not check stay. Gives their number."""
    stored = baseline_file.read(file) if os.path.lexists(file) else Counter()
    now, shown = faults_of(result.everything), {item.place for item in result.items}
    before = _entries_for(now, stored, result.origins)
    others = stored - Counter(entry for place, entry in before.items() if place in shown)
    kept = [entry for entry in others.elements() if not _was_checked(entry, result.origins)]
    baseline_file.write(file, [*kept, *(now[place] for place in shown)])
    return len(kept)


def _entries_for(
    now: dict[RulePlace, Fault], stored: Counter[Fault], origins: Sequence[SourceRoot]
) -> dict[RulePlace, Fault]:
    """An entry for a file that is there, but was not read, cannot be taken to have moved."""
    read = {origin.file(path) for origin in origins for path in origin.documents}
    old = [
        entry
        for entry, count in stored.items()
        if not baseline_file.is_of_version_1(entry)
        if entry.mark.path in read or not os.path.lexists(entry.mark.path)
        for _ in range(min(count, len(now)))
    ]
    return {place: old[position] for place, position in earlier_selves(old, now).items()}


def _was_checked(entry: Fault, origins: Sequence[SourceRoot]) -> bool:
    file = entry.mark.path
    for origin in origins:
        if file in origin.named:
            return entry.code in all_rules() and is_enabled_in(entry.code, file, origin.settings)
    named = (folder for origin in origins for folder in origin.named_folders)
    return not os.path.lexists(file) and any(map(Path(file).is_relative_to, named))
