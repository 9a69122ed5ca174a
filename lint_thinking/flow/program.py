"""The project's files, parsed only when the analysis asks for them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from posixpath import dirname

from lint_thinking.flow.sources import Sources
from lint_thinking.syntax.limits import MAX_BYTES
from lint_thinking.syntax.tree import Tree

#: A project with more bytes of source than this is large.
SOURCE_BUDGET = 1_500_000
#: Bytes parsed in a large project, beyond the files that the analysis starts from.
_BUDGET_WHEN_LARGE = 450_000
#: No less than a file may hold, or a project of one such file would go unread.
_START_BUDGET = MAX_BYTES
#: In a project above the budget, a word found in more files than this is too common to follow.
_COMMON = 6
_WORD_BYTES = bytes(b if chr(b).isalnum() or b == 95 or b > 127 else 32 for b in range(256))
_SOURCE_FOLDERS = ("src", "lib")


class Program:
    def __init__(
        self, sources: Sources, start: Sequence[str], searched: Sequence[str], barred: Sequence[str]
    ) -> None:
        """Only the `searched` files can supply callers and writes.

        Imports lead to any file, but in a large project not to the `barred` ones.
        """
        self._sources = sources
        self._searched = searched
        self._paths = set(sources.paths)
        sizes = accumulate(len(sources.data(path)) for path in start)
        within = [path for path, size in zip(start, sizes, strict=True) if size <= _START_BUDGET]
        self.start = sources.trees(sorted(within))
        self._trees: dict[str, Tree | None] = {tree.path: tree for tree in self.start}
        self.start_paths = frozenset(within)
        self._mentions: dict[tuple[str, str], list[str]] = {}
        self.small = sum(len(sources.data(path)) for path in searched) <= SOURCE_BUDGET
        self._budget = SOURCE_BUDGET if self.small else _BUDGET_WHEN_LARGE
        self._barred = frozenset(() if self.small else barred)
        self.budget_spent = len(within) < len(start)
        #: Words that were not followed into every file that has them.
        self.cut_short: set[str] = set()

    def tree(self, path: str) -> Tree | None:
        if path not in self._trees:
            if path in self._barred:
                return None
            size = len(self._sources.data(path))
            if size > self._budget:
                self.budget_spent = True
                return None
            self._budget -= size
            self._trees[path] = next(iter(self._sources.trees([path])), None)
        return self._trees[path]

    @cached_property
    def _index(self) -> dict[bytes, list[str]]:
        index = defaultdict(list)
        for path in self._searched:
            for word in set(self._sources.data(path).translate(_WORD_BYTES).split()):
                index[word].append(path)
        return index

    def paths_with(self, word: str, pattern: str = "") -> list[str]:
        """The files that hold `word`, and match `pattern` with the word in place of each `%s`."""
        if not pattern:
            return self._index.get(word.encode(), [])
        if (word, pattern) not in self._mentions:
            self._mentions[word, pattern] = self._matching(self.paths_with(word), word, pattern)
        return self._mentions[word, pattern]

    def says(self, path: str, word: str, pattern: str) -> bool:
        return word.encode() in self._sources.data(path) and bool(
            self._matching([path], word, pattern)
        )

    def _matching(self, paths: list[str], word: str, pattern: str) -> list[str]:
        if not paths:
            return paths
        search = re.compile(pattern.replace("%s", re.escape(word)).encode()).search
        return [path for path in paths if search(self._sources.data(path))]

    def mentioning(self, word: str, pattern: str, owner: str = "") -> list[Tree]:
        """Parse `paths_with`. A common word is followed only into files that name its owner."""
        paths = self.paths_with(word)
        if self.small or len(paths) <= _COMMON:
            paths = self.paths_with(word, pattern)
        else:
            if len(paths) > _COMMON * 4:
                self.cut_short.add(word)
            owners = set(self.paths_with(owner)) if owner else set()
            near = [path for path in paths if path in owners]
            if len(paths) <= _COMMON * 4:
                near = paths
            elif len(near) > _COMMON:
                near = [path for path in near if self._trees.get(path)]
            paths = [p for p in paths if p in self.start_paths or p in near]
            affordable = (p for p in paths if len(self._sources.data(p)) <= self._budget)
            unread = self._matching([p for p in affordable if p not in self._trees], word, pattern)
            paths = [path for path in paths if path in self._trees or path in unread]
        trees = [tree for path in paths if (tree := self.tree(path))]
        if len(trees) < len(paths):
            self.cut_short.add(word)
        return trees

    @cached_property
    def _by_last_name(self) -> dict[str, list[str]]:
        """Modules and folders, as paths with no suffix."""
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for path in self._sources.paths:
            stem = path.removesuffix(".py")
            while stem:
                found[stem.rpartition("/")[2]][stem] = None
                stem = dirname(stem)
        return {name: list(stems) for name, stems in found.items()}

    def file_of(self, module: str) -> str | None:
        candidates = (f"{module}/__init__.py".lstrip("/"), f"{module}.py")
        return next((path for path in candidates if path in self._paths), None)

    def submodule(self, module: str, name: str) -> str | None:
        stem = f"{module}/{name}".lstrip("/")
        return stem if stem in self._by_last_name.get(name, ()) else None

    def resolve(self, dotted: str, importer: str) -> str | None:
        """The project module that an import names, as a path with no suffix."""
        name = dotted.lstrip(".")
        relative = name.replace(".", "/")
        if dots := len(dotted) - len(name):
            for _ in range(dots):
                importer = dirname(importer)
            return f"{importer}/{relative}".strip("/")
        stems = [
            stem
            for stem in self._by_last_name.get(name.rpartition(".")[2], ())
            if f"/{stem}".endswith(f"/{relative}")
            and f"{stem}.py" != importer
            and self._is_import_root(stem[: -len(relative)], stem, importer)
        ]
        if stems:
            return max(stems, key=lambda stem: (importer.startswith(dirname(stem)), len(stem)))
        if "__init__.py" in self._paths and "/" in relative:  # The root is itself a package.
            inner = relative.partition("/")[2]
            return inner if self.file_of(inner) else None
        return None

    def _is_import_root(self, root: str, stem: str, importer: str) -> bool:
        if root and f"{root}__init__.py" in self._paths:
            return False
        if not self.file_of(stem) and not importer.startswith(root):
            return False
        return (
            importer.startswith(root)
            or root.rstrip("/").rpartition("/")[2] in _SOURCE_FOLDERS
            or "/" in stem[len(root) :]
        )
