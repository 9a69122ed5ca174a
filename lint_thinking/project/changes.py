"""Which lines differ from the merge base with a git ref."""

from __future__ import annotations

import os
import subprocess
from difflib import SequenceMatcher
from pathlib import Path

from lint_thinking.findings import Location
from lint_thinking.project.discovery import nearest_with
from lint_thinking.project.documents import Document, from_bytes
from lint_thinking.project.files import relative
from lint_thinking.project.outcome import Item, Outcome
from lint_thinking.settings import UsageError

_NO_COMMIT = "0" * 40


def keep_changed(outcome: Outcome, ref: str) -> None:
    tops = {origin: _repository(origin.root) for origin in outcome.origins}
    changes: dict[Path, _Changes] = {}
    for top in sorted(set(tops.values())):
        outer = next((changes[folder] for folder in top.parents if folder in changes), None)
        base = outer.submodule_base(top) if outer else _merge_base(top, ref)
        changes[top] = _Changes(top, base)
    found = len(outcome.items)
    outcome.items = [item for item in outcome.items if changes[tops[item.origin]].touch(item)]
    outcome.held_back = [i for i in outcome.held_back if changes[tops[i.origin]].touch(i)]
    outcome.unchanged = found - len(outcome.items)


def _repository(folder: Path) -> Path:
    top = nearest_with(folder, ".git")
    if top is None:
        raise UsageError(f"--since needs a git repository, and {folder} is not in one.")
    return top


class _Changes:
    """Compares the text that was linted, so unsaved input and notebook cells count too."""

    def __init__(self, top: Path, base: str) -> None:
        self._top, self._base = top, base
        renames = _git(top, "diff", "--name-status", "-z", "-M", "--diff-filter=R", base, "--")
        words = os.fsdecode(renames.stdout).split("\0")
        self._old_names = dict(zip(words[2::3], words[1::3], strict=False))
        self._stretches: dict[str, list[tuple[int, int]]] = {}

    def submodule_base(self, top: Path) -> str:
        """The commit that the base pins. If it pins none, all that the submodule holds is new."""
        pinned = _git(
            self._top, "rev-parse", "--verify", f"{self._base}:{relative(top, self._top)}"
        )
        return pinned.stdout.decode().strip() or _NO_COMMIT

    def touch(self, item: Item) -> bool:
        if item.spot.code == "THK001":  # The line where parsing stopped says little.
            at = item.problem.at
            return not item.document.text or bool(self._changed(item, at))
        return any(
            start < at.end_line and at.line <= end
            for at in item.locations
            for start, end in self._changed(item, at)
        )

    def _changed(self, item: Item, at: Location) -> list[tuple[int, int]]:
        """Slices of the new lines. A deletion is an empty one, and touches only what spans it."""
        file = item.origin.file(at.path)
        if file not in self._stretches:
            old, new = self._at_base(file).lines, item.origin.document(at.path).lines
            steps = [] if old == new else SequenceMatcher(None, old, new).get_opcodes()
            self._stretches[file] = [
                (start, end) for kind, _, _, start, end in steps if kind != "equal"
            ]
        return self._stretches[file]

    def _at_base(self, file: str) -> Document:
        name = relative(file, self._top)
        blob = _git(
            self._top, "cat-file", "blob", f"{self._base}:{self._old_names.get(name, name)}"
        )
        return from_bytes(file, blob.stdout)


def _merge_base(top: Path, ref: str) -> str:
    shallow = _git(top, "rev-parse", "--is-shallow-repository")
    if shallow.returncode:
        raise UsageError(f"--since: git failed: {os.fsdecode(shallow.stderr).strip()}")
    commit = _git(top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if commit.returncode == 0:
        base = _git(top, "merge-base", commit.stdout.decode().strip(), "HEAD")
        if base.returncode == 0:
            return base.stdout.decode().strip()
    cause = f"{ref!r} shares no history with HEAD"
    advice = "Name the branch that this one started from."
    if commit.returncode:
        cause = f"git does not know {ref!r}"
        advice = "Check the spelling, or run `git fetch` and name it as in `origin/main`."
    if shallow.stdout.strip() == b"true":
        advice = (
            "This is a shallow clone: run `git fetch --unshallow`, or check out with "
            "`fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab."
        )
    raise UsageError(f"--since: {cause}. {advice}")


def _git(top: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", *arguments], cwd=top, capture_output=True, stdin=subprocess.DEVNULL
        )
    except OSError as error:
        raise UsageError(f"--since needs git, which did not start: {error.strerror}.") from None
