"""Abstract values, and the solver that moves them between cells."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from lint_thinking.flow.writes import Write
from lint_thinking.syntax.tree import Node

#: A cell that would hold more than this is a general-purpose helper's; the rest is dropped.
_CROWD = 80
CONTAINERS = ("list", "tuple", "dict", "copy")


class Entry(NamedTuple):
    """What a container starts with under `key`: the value of `node`, or each item of it."""

    key: str
    node: Node
    each: bool = False


class Value:
    """All the objects that one place makes.

    `kind` is one of `CONTAINERS`; `scalar`; `instance` (one per class), `class`, `function`,
    `partial` or `module`; `external`, a name from outside the project; or `opaque`, an object
    that an unknown caller or callee supplies. The last two have members, found by `path`.
    """

    __slots__ = (
        "entries", "fields", "holders", "kind", "node", "original", "path", "root", "sources",
        "tracked", "writes",
    )  # fmt: skip

    def __init__(self, kind: str, node: Node, path: tuple[str, ...] = ()) -> None:
        self.kind, self.node, self.path = kind, node, path
        self.root = self
        self.entries: list[Entry] = []
        #: Expressions whose contents this container starts with.
        self.sources: list[Node] = []
        #: What this is a deep copy of.
        self.original: Value | None = None
        self.fields: dict[str, Cell] = {}
        self.writes: dict[Write, None] = {}
        self.holders: list[Cell] = []
        self.tracked = False

    def __repr__(self) -> str:
        return f"{self.kind}:{self.node!r}{'.'.join(self.path)}"

    @property
    def dotted(self) -> str:
        return ".".join(self.path) if self.kind == "external" else ""


class Cell:
    """The values of an expression or binding (`node`), or of `owner`'s field `key`."""

    __slots__ = (
        "base", "followed", "inputs", "key", "listeners", "node", "outputs", "owner", "values",
    )  # fmt: skip

    def __init__(self, node: Node | None = None, owner: Value | None = None, key: str = "") -> None:
        self.node, self.owner, self.key = node, owner, key
        self.values: dict[Value, None] = {}
        self.inputs: list[Cell] = []
        self.outputs: dict[Cell, None] = {}
        self.listeners: list[Callable[[Value], object]] = []
        #: The cell whose values' field `key` this one reads.
        self.base: Cell | None = None
        self.followed = False


class Solver:
    """A work list. Listeners may hear of one value twice."""

    def __init__(self, on_tracked: Callable[[Cell], None]) -> None:
        self._work: deque[tuple[Callable[..., object], tuple[Any, ...]]] = deque()
        self._last: deque[Callable[[], object]] = deque()
        self._on_tracked = on_tracked

    def later(self, task: Callable[..., object], *arguments: Any) -> None:
        self._work.append((task, arguments))

    def when_idle(self, task: Callable[[], object]) -> None:
        """For decisions that rest on something being absent."""
        self._last.append(task)

    def run(self) -> None:
        work = self._work
        while work or self._last:
            if not work:
                self._last.pop()()
                continue
            task, arguments = work.popleft()
            task(*arguments)

    def add(self, cell: Cell, value: Value) -> None:
        if value not in cell.values and len(cell.values) < _CROWD:
            cell.values[value] = None
            value.holders.append(cell)
            self._work.append((self._deliver, (cell, value)))

    def _deliver(self, cell: Cell, value: Value) -> None:
        if value.tracked:
            self._follow(cell)
        for output in cell.outputs:
            self.add(output, value)
        for listener in tuple(cell.listeners):
            listener(value)

    def flow(self, source: Cell, target: Cell) -> None:
        if target not in source.outputs and source is not target:
            source.outputs[target] = None
            target.inputs.append(source)
            for value in source.values:
                self.add(target, value)

    def listen(self, cell: Cell, listener: Callable[[Value], object]) -> None:
        cell.listeners.append(listener)
        for value in cell.values:
            self.later(listener, value)

    def track(self, value: Value) -> None:
        """Find every place that `value` goes."""
        if not value.tracked:
            value.tracked = True
            for cell in value.holders:
                self._follow(cell)

    def _follow(self, cell: Cell) -> None:
        if not cell.followed:
            cell.followed = True
            self.later(self._on_tracked, cell)
