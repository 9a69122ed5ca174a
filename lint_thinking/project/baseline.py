"""A stored list of accepted findings, so that only new ones are reported."""

from __future__ import annotations

import json
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from lint_thinking.checks import all_rules
from lint_thinking.project.files import read_regular, relative, write_atomically
from lint_thinking.project.outcome import Item, Origin, Outcome
from lint_thinking.project.selection import is_enabled_in
from lint_thinking.settings import UsageError

VERSION = 1


class Entry(NamedTuple):
    """It holds no line number, so it survives edits around the finding."""

    #: Relative to the baseline's folder.
    path: str
    code: str
    scope: str
    digest: str


def entry_for(item: Item, folder: Path) -> Entry:
    return Entry(relative(item.file, folder), item.spot.code, item.spot.scope, item.spot.digest)


def apply_baselines(outcome: Outcome) -> None:
    for file in sorted({o.settings.baseline for o in outcome.origins if o.settings.baseline}):
        folder = file.parent.resolve()
        origins = [origin for origin in outcome.origins if origin.settings.baseline == file]
        left = _read(file)
        new = []
        for item in outcome.items:
            if item.origin in origins and left[entry := entry_for(item, folder)] > 0:
                left[entry] -= 1
                outcome.baselined += 1
            else:
                new.append(item)
        outcome.items = new
        outcome.stale_entries += [
            f"{relative(folder / entry.path, Path.cwd())} {entry.code}"
            + (f" in {entry.scope}" if entry.scope else "")
            for entry, count in sorted(left.items())
            if count and not outcome.failures and _was_checked(entry, folder, origins)
        ]


def write_baseline(file: Path, outcome: Outcome) -> None:
    """Entries for files and rules that this run did not check stay as they are."""
    folder = file.parent.resolve()
    old = _read(file) if os.path.lexists(file) else Counter()
    kept = Counter({e: n for e, n in old.items() if not _was_checked(e, folder, outcome.origins)})
    entries = kept | Counter(entry_for(item, folder) for item in outcome.items)
    rows = [{**entry._asdict(), "count": count} for entry, count in sorted(entries.items())]
    text = json.dumps({"version": VERSION, "findings": rows}, indent=2) + "\n"
    try:
        write_atomically(file, text.encode())
    except OSError as error:
        raise UsageError(f"cannot write the baseline {file}: {error.strerror}.") from None


def _was_checked(entry: Entry, folder: Path, origins: list[Origin]) -> bool:
    file = os.path.normpath(folder / entry.path)
    for origin in origins:
        if file in origin.named:
            return entry.code in all_rules() and is_enabled_in(entry.code, file, origin.settings)
    named = (folder for origin in origins for folder in origin.named_folders)
    return not os.path.lexists(file) and any(map(Path(file).is_relative_to, named))


def _read(file: Path) -> Counter[Entry]:
    name = relative(file, Path.cwd())
    advice = "Restore it, or delete it and make it again with --write-baseline."
    try:
        stored = json.loads(read_regular(file))
    except FileNotFoundError:
        raise UsageError(
            f"the baseline {name} does not exist. --write-baseline makes it."
        ) from None
    except OSError as error:
        raise UsageError(f"cannot read the baseline {name}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"the baseline {name} is not valid JSON: {error}. {advice}") from None
    match stored:
        case {"version": int(version)} if version > VERSION:
            raise UsageError(
                f"the baseline {name} has version {version}, and this lint-thinking reads "
                f"version {VERSION}. Upgrade lint-thinking."
            )
        case {"version": 1, "findings": list(rows)}:
            pass
        case _:
            raise UsageError(f'the baseline {name} lacks "version" or "findings". {advice}')
    entries: Counter[Entry] = Counter()
    for number, row in enumerate(rows, 1):
        match row:
            case {
                "path": str(path),
                "code": str(code),
                "scope": str(scope),
                "digest": str(digest),
                "count": int(count),
            } if count > 0:
                entries[Entry(path, code, scope, digest)] += count
            case _:
                raise UsageError(f"entry {number} of the baseline {name} is damaged. {advice}")
    return entries
