"""Chooses the fixes to make, keeps the fixed files in memory, and saves them."""

from __future__ import annotations

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lint_thinking.findings import SuggestedFix
from lint_thinking.project.documents import Document
from lint_thinking.project.files import read_regular, write_atomically
from lint_thinking.project.run_result import Item
from lint_thinking.project.splicing import compatible, spliced


@dataclass
class Mending:
    before: bytes
    after: bytes
    fixes: int = 0


class Mendings:
    def __init__(self, unsafe: bool, parses: Callable[[Document], bool]) -> None:
        self._unsafe, self._parses = unsafe, parses
        self.by_file: dict[str, Mending] = {}

    @property
    def count(self) -> int:
        return sum(mending.fixes for mending in self.by_file.values())

    def advance(self, items: Iterable[Item]) -> bool:
        """Makes one pass, and says whether any file changed."""
        offered: dict[str, list[SuggestedFix]] = defaultdict(list)
        documents = {}
        for item in items:
            if (fix := item.applicable_fix) and (fix.safe or self._unsafe):
                offered[item.file].append(fix)
                documents[item.file] = item.document
        changed = [file for file in offered if self._mend(file, documents[file], offered[file])]
        return bool(changed)

    def _mend(self, file: str, document: Document, fixes: list[SuggestedFix]) -> bool:
        # If the fixes do not parse together, the first that parses alone is made.
        for group in (compatible(fixes), *([fix] for fix in fixes)):
            result = spliced(document, [edit for fix in group for edit in fix.edits])
            if result and result.raw != document.raw and self._is_sound(document, result):
                mending = self.by_file.setdefault(file, Mending(document.raw, result.raw))
                mending.after = result.raw
                mending.fixes += len(group)
                return True
        return False

    def _is_sound(self, before: Document, after: Document) -> bool:
        """The compiler refuses more than a parser does, but may be too old for the file."""
        return self._parses(after) and (_compiles(after) or not _compiles(before))

    def save(self) -> dict[str, str]:
        """Forgets the files that had to be left alone, and returns the reason for each."""
        refused = {}
        for file, mending in list(self.by_file.items()):
            if reason := _save(file, mending.before, mending.after):
                refused[file] = reason
                del self.by_file[file]
        return refused


def _compiles(document: Document) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(document.text, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _save(file: str, before: bytes, after: bytes) -> str | None:
    """Returns the reason if the file is left alone."""
    try:
        if read_regular(file) != before:
            return "it changed while it was being checked"
        if not os.access(file, os.W_OK) or not os.stat(file).st_mode & 0o222:
            return "it is read-only"
        write_atomically(Path(file), after)
    except OSError as error:
        return f"it cannot be written ({error.strerror})"
    return None
