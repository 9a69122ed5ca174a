"""A project as it stood at the merge base with a git ref, and the findings that are newer."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lint_thinking.project import git
from lint_thinking.project.discovery import Project, nearest_with
from lint_thinking.project.documents import Document, from_bytes, load
from lint_thinking.project.files import relative
from lint_thinking.project.identity import earlier_selves, faults_of, keep_only, without_old
from lint_thinking.project.run_result import RunResult
from lint_thinking.project.walk import ROOT_MARKERS, descend, is_source
from lint_thinking.settings import UsageError


@dataclass
class _Base:
    #: None for a submodule that was added since.
    commit: str | None
    files: dict[str, git.Blob] = field(default_factory=dict)


class MergeBase:
    def __init__(self, ref: str, projects: Sequence[Project]) -> None:
        self._bases: dict[Path, _Base] = {}
        self._new_names: dict[str, str] = {}
        for top in sorted({_repository(project.root) for project in projects}):
            commit = self._commit(top, ref)
            self._bases[top] = _Base(commit, git.files_at(top, commit) if commit else {})
            self._new_names |= git.renames(top, commit) if commit else {}

    def _commit(self, top: Path, ref: str) -> str | None:
        outer = next((folder for folder in top.parents if folder in self._bases), None)
        if outer is None:
            return git.merge_base(top, ref)
        commit = self._bases[outer].commit
        return commit and git.pinned_commit(outer, commit, relative(top, outer))

    def documents(self, project: Project) -> Iterator[tuple[str, Document]]:
        """By absolute path. They are read from git's own store, with no checkout."""
        top = _repository(project.root)
        files = self._bases[top].files
        wanted = [f for f in files if f in project.listing.files or _was_in(project, f, files)]
        for file, data in zip(wanted, git.contents(top, [files[f] for f in wanted]), strict=True):
            if not files[file].is_link:
                yield file, from_bytes(file, data)
                continue
            target = os.path.normpath(os.path.join(os.path.dirname(file), os.fsdecode(data)))
            if target not in files:
                yield file, load(file)
            elif target not in wanted:
                yield file, from_bytes(file, git.contents(top, [files[target]])[0])

    def keep_new(self, result: RunResult, earlier: RunResult) -> None:
        """`earlier` is what the same settings give at the merge base."""
        result.failures += [each for each in earlier.failures if each not in result.failures]
        now = faults_of(result.everything)
        found = faults_of(earlier.everything)
        old = [
            fault._replace(mark=fault.mark._replace(path=self._new_name(fault.mark.path)))
            for fault in found.values()
        ]
        places, reported = list(found), {item.place for item in earlier.items}
        pairs = earlier_selves(old, now).items()
        seen = {place: old[position] for place, position in pairs}
        before = {place: old[position] for place, position in pairs if places[position] in reported}
        result.unchanged = keep_only(result, without_old(result.items, now, before))
        result.held_back = without_old(result.held_back, now, seen)

    def _new_name(self, file: str) -> str:
        return self._new_names.get(file, file)


def _repository(folder: Path) -> Path:
    top = nearest_with(folder, ".git")
    if top is None:
        raise UsageError(f"--since needs a git repository, and {folder} is not in one.")
    return top


def _was_in(project: Project, file: str, files: dict[str, git.Blob]) -> bool:
    """Whether a file that is now gone would be listed, if it were still there."""
    if not is_source(os.path.basename(file)) or os.path.lexists(file):
        return False
    path = Path(file)
    inner = (f for f in path.parents if f != project.root and f.is_relative_to(project.root))
    return (
        path.is_relative_to(project.root)
        and not any(str(folder / marker) in files for folder in inner for marker in ROOT_MARKERS)
        and not descend(project.top, path, project.settings, was_tracked=True)[1]
    )
