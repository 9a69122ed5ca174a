"""The steps of a run, in order."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from lint_thinking.flow.modules import FLAT, Layout
from lint_thinking.map.relevance import makes_requests, may_matter
from lint_thinking.project.baseline import apply_baselines
from lint_thinking.project.cache import Cache, code_version, key_of, user_cache_folder
from lint_thinking.project.config import Configuration, analysis_options, shared
from lint_thinking.project.discovery import Discovery, Project, absolute
from lint_thinking.project.documents import Document, load
from lint_thinking.project.files import relative
from lint_thinking.project.filtering import add_filtered
from lint_thinking.project.marks import Mark
from lint_thinking.project.members import joined
from lint_thinking.project.project_result import Diagnostic, Failure, ProjectResult
from lint_thinking.project.run_result import RunResult, SourceRoot
from lint_thinking.project.suppressions import may_name_a_rule
from lint_thinking.settings import Settings, UsageError
from lint_thinking.syntax.limits import with_deep_stack
from lint_thinking.syntax.scanning import Scan

if TYPE_CHECKING:
    from lint_thinking.findings import Problem
    from lint_thinking.project.mending import Mendings
    from lint_thinking.project.merge_base import MergeBase
    from lint_thinking.project.sources import Progress, ProjectSources
    from lint_thinking.project.workers import Workers
    from lint_thinking.recorded import Record
    from lint_thinking.syntax.tree import Tree

STDIN_NAME = "stdin"
#: One fix can uncover another, and fixes that touch are made in separate passes.
_MOST_FIX_PASSES = 10
_NO_RECORDS = "The log is empty, so nothing was checked. Was the recorder attached?"
_NO_RESPONSES = (
    "The log has no responses, so THK201 to THK205 and THK209 could not compare a reply with what"
    " went back. `lint_thinking.Recorder` records them."
)


@dataclass(frozen=True)
class RunOptions:
    paths: Sequence[str]
    configuration: Configuration
    #: The text that stands for the path `-`, and the file that it is meant to be.
    stdin: bytes | None = None
    stdin_filename: str | None = None
    since: str | None = None
    use_baseline: bool = True
    obey_noqa: bool = True
    use_cache: bool = False
    cache_dir: Path | None = None
    #: How many processes may parse. 0 parses in this one, and None chooses a number.
    jobs: int | None = 0
    progress: Progress = lambda task, done, total: None


class Run(ExitStack):
    """Use it as a context manager, which stops the workers."""

    def __init__(self, run_options: RunOptions) -> None:
        super().__init__()
        self._options = run_options
        self._notes: list[str] = []
        self._has_analysed = False
        #: Text that counts instead of what is on disk, by absolute path.
        self._unsaved: dict[str, bytes] = {}
        paths, lone = list(run_options.paths), None
        if run_options.stdin is not None:
            file = absolute(run_options.stdin_filename or STDIN_NAME)
            self._unsaved[str(file)] = run_options.stdin
            paths = [str(file) if path == "-" else path for path in paths]
            lone = None if run_options.stdin_filename else file
        discovery = Discovery(run_options.configuration, self._unsaved)
        self._groups = joined(
            discovery.projects(paths, lone),
            discovery.member,
            lambda file: load(file, self._unsaved.get(file)).code,
        )

    @property
    def inputs(self) -> Iterator[str]:
        """The files that are read as code."""
        return (file for group in self._groups for p in group for file in p.listing.files)

    def check(self) -> RunResult:
        run_options, result = self._options, RunResult()
        merge_base = self._merge_base  # A wrong ref is refused before any work is done.
        with_findings = []
        for group in self._groups:
            members, known = self._read(group), len(result.items) + len(result.held_back)
            checked = self._check_project(members, _layout(group, members[0]))
            add_filtered(checked, members, result, run_options.obey_noqa)
            with_findings += [group] * (len(result.items) + len(result.held_back) > known)
        _sort(result)
        if run_options.use_baseline:
            apply_baselines(result, self._tree)
        if merge_base:
            merge_base.keep_new(result, self._check_earlier(merge_base, with_findings))
        result.notes += self._notes
        return result

    def _check_earlier(
        self, merge_base: MergeBase, groups: Iterable[Sequence[Project]]
    ) -> RunResult:
        result = RunResult()
        for group in groups:
            files = {project.root: dict(merge_base.documents(project)) for project in group}
            whole = [replace(project, named=set(files[project.root])) for project in group]
            members = _members(whole, dict(pair for own in files.values() for pair in own.items()))
            layout = _layout(group, members[0])
            try:
                checked = self._check_project(members, layout)
            except UsageError:  # The settings name something that was not there yet.
                checked = self._check_project(members, layout, names_exist=False)
            add_filtered(checked, members, result, self._options.obey_noqa)
        return result

    @cached_property
    def _merge_base(self) -> MergeBase | None:
        if self._options.since is None:
            return None
        from lint_thinking.project.merge_base import MergeBase

        return MergeBase(self._options.since, [p for group in self._groups for p in group])

    def mend(self, unsafe: bool) -> tuple[RunResult, Mendings]:
        """Fixes the named files in memory. Returns what is left, and the files that changed."""
        from lint_thinking.project.mending import Mendings

        mendings = Mendings(unsafe, lambda fixed: bool(self._tree(fixed)))
        result = self.check()
        for _ in range(_MOST_FIX_PASSES):
            if not mendings.advance(result.items):
                break
            self._unsaved.update((file, m.after) for file, m in mendings.by_file.items())
            result = self.check()
        return result, mendings

    def fix(self, unsafe: bool) -> RunResult:
        result, mendings = self.mend(unsafe)
        if refused := mendings.save():
            for file, reason in refused.items():
                self._notes.append(f"{relative(file, os.getcwd())} was not fixed: {reason}.")
                del self._unsaved[file]
            result = self.check()
        result.fixed = mendings.count
        return result

    def _read(self, group: Sequence[Project]) -> list[SourceRoot]:
        wanted = any(project.named for project in group)
        files = sorted({file for project in group for file in project.listing.files if wanted})
        documents = {}
        for done, file in enumerate(files):
            self._options.progress("Reading", done, len(files))
            documents[file] = load(file, self._unsaved.get(file))
        return _members(group, documents)

    def _tree(self, document: Document) -> Tree | None:
        return next(iter(self._sources({"": document}).trees([""])), None)

    def _check_project(
        self, members: Sequence[SourceRoot], layout: Layout, names_exist: bool = True
    ) -> ProjectResult:
        origin, settings = members[0], shared([member.settings for member in members])
        documents = origin.documents.values()
        uses_the_api = bool(settings.declared) or any(may_matter(d.code) for d in documents)
        if not uses_the_api and not any(d.refusal or may_name_a_rule(d.code) for d in documents):
            return ProjectResult()
        named = frozenset().union(*(member.named for member in members))
        is_partial = not named.issuperset(map(origin.file, origin.documents))
        inputs = chain(_inputs(origin, settings, layout), [bytes([names_exist, is_partial])])
        key = key_of(inputs) if self._options.use_cache else ""
        if cached := self._cache.get(key):
            return ProjectResult.decode(cached)
        sources = self._sources(origin.documents, layout)
        edited = (path for path in origin.documents if origin.file(path) in named)
        sources.expect(path for path in edited if makes_requests(Scan(sources.data(path))))
        from lint_thinking.project.checking import check_project

        if self._has_analysed:
            gc.collect()  # The last graph is garbage now, and is full of cycles.
        self._has_analysed = True
        options = analysis_options(settings)
        checked = with_deep_stack(
            lambda: check_project(sources, options, uses_the_api, names_exist, is_partial)
        )
        if key and sources.repeatable and not checked.failures:
            self._cache.put(key, checked.encode())
        return checked

    def _sources(self, documents: Mapping[str, Document], layout: Layout = FLAT) -> ProjectSources:
        from lint_thinking.project.sources import ProjectSources

        progress = self._options.progress
        return ProjectSources(documents, self._cache, self._workers, progress, layout)

    @cached_property
    def _workers(self) -> Workers | None:
        if self._options.jobs == 0:
            return None
        from lint_thinking.project.workers import Workers

        workers = Workers(self._options.jobs)
        self.callback(workers.close)
        return workers

    @cached_property
    def _cache(self) -> Cache:
        chosen = self._options.use_cache and (self._options.cache_dir or user_cache_folder())
        if not chosen:
            return Cache(None)
        folder = Path(os.path.realpath(chosen))
        # Entries that came with a checkout could hide findings.
        if any(
            folder.is_relative_to(p.top) for group in self._groups for p in group if p.is_marked
        ):
            self._notes.append(f"The cache was not used: {folder} is inside the checked project.")
            return Cache(None)
        cache = Cache(folder)
        self.callback(cache.trim)
        return cache


def _members(group: Sequence[Project], files: Mapping[str, Document]) -> list[SourceRoot]:
    """They share one root and one set of documents."""
    root = Path(os.path.commonpath([project.root for project in group]))
    documents = {_inside(root, file): files[file] for file in sorted(files)}
    return [
        SourceRoot(root, each.settings, documents, frozenset(each.named), (*each.named_folders,))
        for each in sorted(group, key=lambda project: not project.named)
    ]


def _inside(root: Path, file: str) -> str:
    return file[len(os.path.join(root, "")) :].replace(os.sep, "/")


def _layout(group: Sequence[Project], origin: SourceRoot) -> Layout:
    links = {}
    for link, target in (pair for project in group for pair in project.listing.links.items()):
        if Path(target).is_relative_to(origin.root) and link != target:
            start, real = _inside(origin.root, link), _inside(origin.root, target)
            below = (path for path in origin.documents if f"{path}/".startswith(f"{real}/"))
            links.update({start + path[len(real) :]: path for path in below})
    members = (_inside(origin.root, str(project.root)) for project in group if len(group) > 1)
    return Layout(tuple(members), tuple(sorted(links.items())))


def _inputs(origin: SourceRoot, settings: Settings, layout: Layout) -> Iterator[bytes]:
    """All that a project's result depends on."""
    yield code_version()
    yield ascii((settings, layout)).encode()
    for path, document in origin.documents.items():
        yield ascii((path, document.refusal)).encode()
        yield document.raw or document.code


def _sort(result: RunResult) -> None:
    result.items.sort(key=lambda item: item.order)
    result.held_back.sort(key=lambda item: item.order)


def check_records(records: Iterator[Record], path: str, settings: Settings) -> RunResult:
    """`path` names the log in the records' locations, relative to the working directory."""
    from lint_thinking.project.checking import worst_per_place
    from lint_thinking.project.internal_errors import describe
    from lint_thinking.recorded import check_log

    checked = ProjectResult()
    replies = 0

    def counted() -> Iterator[Record]:
        nonlocal replies
        for record in records:
            replies += "content" in (record.response or ())
            checked.requests += 1
            yield record

    options = analysis_options(settings)
    problems: list[tuple[str, Problem]] = []
    try:
        problems.extend(check_log(counted(), options))
    except Exception as error:
        checked.failures.append(Failure(path, describe(error)))
    checked.diagnostics = [
        Diagnostic(code, problem, Mark(path, digest=str(problem.at.line)))
        for code, problem in worst_per_place(problems)
    ]
    if not replies:
        checked.notes.append(_NO_RESPONSES if checked.requests else _NO_RECORDS)
    result = RunResult(conversations=None)
    origin = SourceRoot(Path.cwd(), settings, named=frozenset({os.path.abspath(path)}))
    add_filtered(checked, [origin], result, obey_noqa=True)
    _sort(result)
    return result
