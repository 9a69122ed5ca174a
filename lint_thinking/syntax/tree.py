"""One file's nodes, built from the rows that its parse gave."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from operator import attrgetter
from typing import Any, TypeVar

from lint_thinking.findings import Location
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import N, Node

#: `[rows, comments]`. A row is `[kind, value, start, end, number of parts]`, in post-order.
Summary = list[list[list[Any]]]

T = TypeVar("T")
#: Enough for the deepest file that is within the stated limits.
RECURSION_LIMIT = 6000

#: Two more kinds of row make no node: `none`, an absent part, and `group`, a list of parts.
_CLASSES: dict[str, type[Node]] = {
    "name": n.Name, "bind": n.Bind, "const": n.Const, "text": n.Text, "other": n.Other,
    "attr": n.Attribute, "index": n.Index, "slice": n.Slice, "call": n.Call, "keyword": n.Keyword,
    "star": n.Star, "spread": n.Spread, "list": n.List, "tuple": n.Tuple, "set": n.Set,
    "dict": n.Dict, "pair": n.Pair, "comp": n.Comprehension, "clause": n.Clause, "ifexp": n.IfExp,
    "and": n.BoolOp, "or": n.BoolOp, "binary": n.Binary, "compare": n.Compare, "not": n.Not,
    "negative": n.Negative, "walrus": n.Walrus, "yield": n.Yield, "yieldfrom": n.YieldFrom,
    "module": n.Module, "block": n.Block, "do": n.Do, "assign": n.Assign, "declare": n.Declare,
    "augment": n.Augment, "return": n.Return, "raise": n.Raise, "assert": n.Assert,
    "delete": n.Delete, "import": n.Import, "alias": n.Alias, "global": n.Global,
    "nonlocal": n.Nonlocal, "pass": n.Pass, "break": n.Break, "continue": n.Continue, "if": n.If,
    "arm": n.Arm, "while": n.While, "for": n.For, "with": n.With, "item": n.WithItem, "try": n.Try,
    "handler": n.Handler, "function": n.Function, "param": n.Parameter, "class": n.Class,
    "match": n.Match, "case": n.Case, "is_value": n.ValuePattern, "is_any": n.CapturePattern,
    "is_either": n.OrPattern, "is_sequence": n.SequencePattern, "is_mapping": n.MappingPattern,
    "is_class": n.ClassPattern,
}  # fmt: skip
#: The commonest of those whose parts are all there, and are all nodes.
_FLAT = {n.Name, n.Bind, n.Const, n.Attribute, n.Call, n.Keyword, n.Block, n.Index, n.Pair, n.Do}
_ORDER = attrgetter("order")


class UnreadableSource(Exception):
    def __init__(self, reason: str, line: int = 1, column: int = 1) -> None:
        super().__init__(reason, line, column)
        self.reason, self.line, self.column = reason, line, column


class Tree:
    def __init__(self, path: str, text: str, summary: Summary) -> None:
        self.path, self.text = path, text
        rows, self._comments = summary
        self.nodes: list[Node] = []
        self._by_class: dict[type, list[Any]] = defaultdict(list)
        #: Answers about its nodes, which `remembered` keeps for as long as the tree lives.
        self.answers: dict[object, dict[Any, Any]] = defaultdict(dict)
        self.root = self._build(rows)
        self.root.parent = self.root.scope = self.root
        for node in reversed(self.nodes):
            outer = node.parent
            is_body = type(node) is n.Block and isinstance(outer, n.Scope)
            node.scope = outer if is_body else outer.scope  # type: ignore[assignment]

    def _build(self, rows: list[list[Any]]) -> n.Module:
        nodes, by_class = self.nodes, self._by_class
        stack: list[Any] = []
        nothing: list[Any] = []
        for kind, value, start, end, count in rows:
            parts = nothing
            if count:
                parts = stack[-count:]
                del stack[-count:]
            cls = _CLASSES.get(kind)
            if cls is None:
                stack.append(parts if kind == "group" else None)
                continue
            node = cls()
            node.tree, node.start, node.end = self, start, end
            node.order = node.first = len(nodes)
            node.kids = kids = parts if cls in _FLAT else _flattened(parts)
            if kids:
                node.first = kids[0].first
                for kid in kids:
                    kid.parent = node
            node.fill(value, parts)
            stack.append(node)
            nodes.append(node)
            by_class[cls].append(node)
        root: n.Module = stack[0]
        return root

    def all(self, kind: type[N]) -> list[N]:
        """In post-order."""
        if kind not in self._by_class:
            found = [nodes for each, nodes in self._by_class.items() if kind in each.__mro__]
            self._by_class[kind] = sorted({node for nodes in found for node in nodes}, key=_ORDER)
        return self._by_class[kind]

    def between(self, kind: type[N], first: int, last: int) -> list[N]:
        found = self.all(kind)
        return found[bisect_left(found, first, key=_ORDER) : bisect_right(found, last, key=_ORDER)]

    @cached_property
    def _by_word(self) -> dict[str, list[Node]]:
        groups: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            if isinstance(node, n.Named):
                groups[node.name].append(node)
            elif type(node) is n.Const and type(node.value) is str:
                groups[node.value].append(node)
        return groups

    @property
    def words(self) -> Iterable[str]:
        return self._by_word.keys()

    def named(self, kind: type[N], word: str) -> list[N]:
        """The names, attributes, strings, calls, definitions or keywords that spell `word`."""
        return [node for node in self._by_word.get(word, ()) if isinstance(node, kind)]

    def named_between(self, kind: type[N], word: str, first: int, last: int) -> list[N]:
        found = self._by_word.get(word, [])
        near = found[bisect_left(found, first, key=_ORDER) : bisect_right(found, last, key=_ORDER)]
        return [node for node in near if isinstance(node, kind)]

    def spells(self, *words: str) -> bool:
        """Whether the code, comments and docstrings apart, has one of these as a name or string."""
        return not self._by_word.keys().isdisjoint(words)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def locate(self, start: int, end: int) -> Location:
        return Location(self.path, *self._position(start), *self._position(end))

    def comments(self) -> list[tuple[Location, str]]:
        return [(self.locate(start, end), self.text[start:end]) for start, end in self._comments]

    def _nodes_at(self, line: int, column: int) -> list[Node]:
        starts = self._line_starts
        offset = starts[min(line, len(starts)) - 1] + column - 1
        path: list[Node] = [self.root]
        while True:
            kids = path[-1].kids
            if type(path[-1]) is n.Block:  # It can be long, and its statements do not overlap.
                kids = kids[: bisect_right(kids, offset, key=attrgetter("start"))][-1:]
            if not (inner := [kid for kid in kids if kid.start <= offset < kid.end]):
                return path
            path.append(inner[-1])

    def node_at(self, at: Location) -> Node:
        """The smallest node that covers a stretch."""
        around = self._nodes_at(at.line, at.column)
        end = at.end_line, at.end_column
        return next((node for node in around[::-1] if self._position(node.end) >= end), self.root)

    def around(self, kind: type[N], at: Location) -> list[N]:
        """The nodes of one class that hold a place, outermost first."""
        return [node for node in self._nodes_at(at.line, at.column) if isinstance(node, kind)]

    def statement_lines(self, line: int, column: int) -> range:
        """The lines of the innermost statement at a place; its header, if it has a body."""
        statements = [
            node
            for node in self._nodes_at(line, column)
            if isinstance(node, (n.Arm, n.Handler, n.Case))
            or (isinstance(node.parent, n.Block) and node.scope.name != "<lambda>")
        ]
        if not statements:
            return range(line, line + 1)
        statement = statements[-1]
        end = statement.end
        bodies = [kid for kid in statement.kids if isinstance(kid, (n.Block, n.Case))]
        if bodies:
            header = [kid.end for kid in statement.kids if kid.order < bodies[0].first]
            end = self._colon_after(max(header, default=statement.start))
        return range(self._position(statement.start)[0], self._position(end)[0] + 1)

    def _colon_after(self, offset: int) -> int:
        found = re.compile(r"(?:#[^\n]*\n|[^:#])*").match(self.text, offset)
        return found.end() if found else offset

    def enclosing_name(self, line: int, column: int) -> str:
        nodes = self._nodes_at(line, column)
        return ".".join(node.name for node in nodes if isinstance(node, (n.Function, n.Class)))


def remembered(question: Callable[[Node], T]) -> Callable[[Node], T]:
    """Works an answer out once for each node. Callers must not change it."""

    @wraps(question)
    def ask(node: Node) -> T:
        answers: dict[Node, T] = node.tree.answers[question]
        if node not in answers:
            answers[node] = question(node)
        return answers[node]

    return ask


def _flattened(parts: list[Any]) -> list[Node]:
    kids: list[Node] = []
    for part in parts:
        if type(part) is list:
            kids += part
        elif part is not None:
            kids.append(part)
    return kids
