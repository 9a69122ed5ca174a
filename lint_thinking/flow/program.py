"""A fixed set of parsed files that are analysed together."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from lint_thinking.flow.modules import FLAT, Layout, Modules
from lint_thinking.syntax.nodes import Const, N
from lint_thinking.syntax.tree import Tree


class Program(Modules):
    """Imports resolve against all of the project's `paths`, of which `trees` are a part."""

    def __init__(
        self,
        trees: Iterable[Tree],
        paths: Iterable[str] = (),
        own: Iterable[str] | None = None,
        layout: Layout = FLAT,
        sayers: Callable[[str], Iterable[str]] = lambda word: (),
    ) -> None:
        """`sayers` gives the project's files whose code has a word."""
        self._sayers = sayers
        self.trees = sorted(trees, key=lambda tree: tree.path)
        self._trees = {tree.path: tree for tree in self.trees}
        super().__init__((*paths, *self._trees), layout)
        self._by_class: dict[type, list[Any]] = {}
        self._matching: dict[re.Pattern[str], list[Const]] = {}
        #: The files to judge. The others are here only because tests import them.
        self.own = frozenset(self._trees if own is None else own)

    def tree(self, path: str) -> Tree | None:
        return self._trees.get(path)

    def all(self, kind: type[N]) -> list[N]:
        if kind not in self._by_class:
            self._by_class[kind] = [node for tree in self.trees for node in tree.all(kind)]
        return self._by_class[kind]

    @cached_property
    def _spellers(self) -> dict[str, list[Tree]]:
        found = defaultdict(list)
        for tree in self.trees:
            for word in tree.words:
                found[word].append(tree)
        return found

    def named(self, kind: type[N], word: str) -> list[N]:
        """As `Tree.named`, in every file."""
        return [node for tree in self._spellers.get(word, ()) for node in tree.named(kind, word)]

    def spells(self, *words: str) -> bool:
        return not self._spellers.keys().isdisjoint(words)

    def strings(self, pattern: re.Pattern[str]) -> list[Const]:
        """The literal strings that have a match."""
        if pattern not in self._matching:
            words = filter(pattern.search, self._spellers)
            found = (node for word in words for node in self.named(Const, word))
            self._matching[pattern] = sorted(found, key=lambda node: node.position)
        return self._matching[pattern]

    def module_name(self, tree: Tree) -> str:
        return self.name_of(tree.path)

    def is_used_elsewhere(self, path: str, name: str) -> bool:
        """Whether a file that is left out may use a name that the file at `path` defines."""
        others = {each for each in self._sayers(name) if each not in self._trees}
        parts = self.name_of(path).split(".")
        return any(not others.isdisjoint(self._sayers(part)) for part in parts if others)
