"""What a domain is given to judge one conversation."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from lint_thinking.domains.sequence.parts import Part
from lint_thinking.flow.cells import Cell, Path
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.trace import Trace
from lint_thinking.map.history import History
from lint_thinking.map.replies import Replies
from lint_thinking.map.request_objects import RequestObjects
from lint_thinking.map.thinking_filters import ThinkingFilter
from lint_thinking.map.timing import Timing
from lint_thinking.syntax.nodes import Function, Node


@dataclass(frozen=True, eq=False)
class Context:
    graph: Graph
    history: History
    timing: Timing
    replies: Replies
    #: Where its messages and their blocks go, tagged with `Part`.
    parts: Trace
    #: The functions that only serve other vendors.
    other_vendors: set[Function]

    def parts_at(self, cell: Cell | None, path: Path | None = None) -> list[Part]:
        """How a cell's value stands to the history: at one path, or anywhere in it."""
        states = self.parts.by_cell.get(cell, ()) if cell else ()
        return [s.tag for s in states if isinstance(s.tag, Part) and path in (None, s.path)]

    @cached_property
    def request_objects(self) -> RequestObjects:
        return RequestObjects(self.history, self.timing)

    @cached_property
    def thinking_filters(self) -> list[ThinkingFilter]:
        """`options.pop("thinking")` is none: it takes a setting from what holds the messages."""
        found = self.replies.thinking_filters if self.history.replays else []
        return [each for each in found if not self._holds_the_messages(each.source)]

    def _holds_the_messages(self, node: Node | None) -> bool:
        states = self.parts.by_cell.get(node, ()) if node else ()
        return any(state.path[:1] == ("messages",) for state in states)
