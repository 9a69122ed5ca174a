"""The small tree that the analysis reads. Kinds of node, as `kind(value)[kids]`:

Expressions
    name(id)  bind(id)  const(value)  text[parts]  attr(name)[base]  index[base, key]
    slice[base, lower, upper, step]  call("await" or None)[callee, arguments]
    keyword(name)[value]  star[value]  spread[value]  list, tuple, set[items]  dict[pair, spread]
    comp(shape)[element, clauses]  clause[target, source, conditions]  ifexp[body, test, else]
    and, or, binary(operator)[operands]  compare(operator)[left, right]  not, negative[operand]
    walrus[target, value]  yield, yieldfrom[value]  other[parts]  none (an absent part)
Statements
    module[block]  block[statements]  do[value]  assign[targets, value]  augment(op)[target, value]
    assign, declare("annotated")[target, annotation, value]  return[value]  raise, assert, delete
    import[alias([bound, module, member])]  global, nonlocal(names)  pass, break, continue
    if[arm[test, block]]  while[test, block, else]  for[target, source, block, else]
    with[item[value, target], block]  try[block, handler[type, name, block], else, finally]
    function(name)[decorators, params, returns, block]  param(sign + name)[annotation, default]
    class(name)[decorators, bases, block]  match[subject, case[pattern, guard, block]]
Patterns
    is_value[value]  is_any[pattern, name]  is_either, is_sequence[patterns]  is_mapping[pair]
    is_class[class, patterns, keyword]
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from lint_thinking.findings import Location

#: `[rows, comments]`. A row is `[kind, value, start, end, number of kids]`, in post-order.
Summary = list[list[list[Any]]]

#: Enough for the deepest file that is within the stated limits.
RECURSION_LIMIT = 6000

SCOPES = frozenset({"module", "function", "class"})


class UnreadableSource(Exception):
    def __init__(self, reason: str, line: int = 1, column: int = 1) -> None:
        super().__init__(reason, line, column)
        self.reason, self.line, self.column = reason, line, column


class Node:
    __slots__ = (
        "_scope",
        "end",
        "first",
        "kids",
        "kind",
        "order",
        "parent",
        "start",
        "tree",
        "value",
    )

    kind: str
    value: Any
    kids: list[Node]
    #: The module is its own parent.
    parent: Node
    tree: Tree
    start: int
    end: int
    #: The subtree is `tree.nodes[first : order + 1]`.
    first: int
    order: int

    def __repr__(self) -> str:
        return f"<{self.kind} {self.at} {self.text[:40]!r}>"

    def __bool__(self) -> bool:
        return self.kind != "none"

    def __contains__(self, other: Node) -> bool:
        return self.first <= other.order <= self.order and other.tree is self.tree

    @property
    def text(self) -> str:
        return self.tree.text[self.start : self.end]

    @property
    def at(self) -> Location:
        return self.tree.locate(self.start, self.end)

    @property
    def scope(self) -> Node:
        """The function, class or module whose body holds this node."""
        try:
            return self._scope
        except AttributeError:
            outer = self.parent
            inside = outer.kind == "module" or (self.kind == "block" and outer.kind in SCOPES)
            self._scope: Node = outer if inside else outer.scope
            return self._scope

    @property
    def statement(self) -> Node:
        node = self
        while node.parent.kind != "block" and node.kind != "module":
            node = node.parent
        return node

    @property
    def name(self) -> str:
        """The last identifier of a name, an attribute, a definition or what a call calls."""
        if self.kind == "call":
            return self.kids[0].name if self.kids[0].kind != "call" else ""
        if self.kind == "param":
            return str(self.value).lstrip("*=")
        if self.kind == "alias":
            return str(self.value[0])
        named = self.kind in ("name", "bind", "attr", "function", "class", "keyword")
        return self.value if named else ""

    def walk(self) -> list[Node]:
        return self.tree.nodes[self.first : self.order + 1]

    def ancestors(self) -> Iterator[Node]:
        """The nodes around this one, innermost first, inside its scope."""
        node = self
        while not (node.kind == "block" and node.parent.kind in SCOPES) and node.kind != "module":
            node = node.parent
            yield node


class Tree:
    def __init__(self, path: str, text: str, summary: Summary) -> None:
        self.path, self.text = path, text
        rows, self._comments = summary
        self.nodes: list[Node] = []
        stack: list[Node] = []
        for order, row in enumerate(rows):
            node = Node()
            node.kind, node.value, node.start, node.end, count = row
            node.tree, node.order = self, order
            if count:
                node.kids = kids = stack[-count:]
                del stack[-count:]
                node.first = kids[0].first
                for kid in kids:
                    kid.parent = node
            else:
                node.kids, node.first = [], order
            stack.append(node)
            self.nodes.append(node)
        self.root = stack[0]
        self.root.parent = self.root

    @cached_property
    def _by_kind(self) -> dict[str, list[Node]]:
        groups = defaultdict(list)
        for node in self.nodes:
            groups[node.kind].append(node)
        return groups

    def of_kind(self, *kinds: str) -> list[Node]:
        if len(kinds) == 1:
            return self._by_kind.get(kinds[0], [])
        return [node for kind in kinds for node in self._by_kind.get(kind, ())]

    @cached_property
    def _by_word(self) -> dict[tuple[str, str], list[Node]]:
        groups = defaultdict(list)
        for node in self.of_kind("name", "attr", "const", "function", "class", "keyword"):
            if isinstance(node.value, str):
                groups[node.kind, node.value].append(node)
        return groups

    def named(self, kind: str, word: str) -> list[Node]:
        """The names, attributes, strings, definitions or keywords that spell `word`."""
        return self._by_word.get((kind, word), [])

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
        path = [self.root]
        while inner := [kid for kid in path[-1].kids if kid.start <= offset < kid.end]:
            path.append(inner[-1])
        return path

    def statement_lines(self, line: int, column: int) -> range:
        """The lines of the innermost statement at a place; its header, if it has a body."""
        statements = [
            node
            for node in self._nodes_at(line, column)
            if node.kind in ("arm", "handler", "case")
            or (node.parent.kind == "block" and node.parent.parent.value != "<lambda>")
        ]
        if not statements:
            return range(line, line + 1)
        statement = statements[-1]
        end = statement.end
        bodies = [kid for kid in statement.kids if kid.kind in ("block", "case")]
        if bodies:
            header = [kid.end for kid in statement.kids if kid.order < bodies[0].first]
            end = self._colon_after(max(header, default=statement.start))
        return range(self._position(statement.start)[0], self._position(end)[0] + 1)

    def _colon_after(self, offset: int) -> int:
        found = re.compile(r"(?:#[^\n]*\n|[^:#])*").match(self.text, offset)
        return found.end() if found else offset

    def enclosing_name(self, line: int, column: int) -> str:
        nodes = self._nodes_at(line, column)
        return ".".join(node.value for node in nodes if node.kind in ("function", "class"))
