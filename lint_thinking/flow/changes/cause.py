"""The question that is asked about an expression, and the answer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from lint_thinking.flow.calls import Link
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.lifetime import Lifetime
from lint_thinking.flow.values import Value
from lint_thinking.syntax.tree import Node

#: The keys that lead from an object to the part of it that matters.
Path = tuple[str, ...]
#: `outside` is the clock, a file and the like; `state` is a place that is written.
Origin = Literal["outside", "state", "progress", "argument"]
#: Nodes that pass a value along without making anything of it.
PLUMBING = ("name", "attr", "index", "keyword", "or", "bind", "param", "spread")
FALLBACK = "it changes only after a request has failed"


@dataclass(frozen=True)
class Question:
    graph: Graph
    lifetime: Lifetime
    #: Objects whose changes are someone else's concern.
    ignored: frozenset[Value] = frozenset()
    #: What those objects hold.
    held: frozenset[Value] = frozenset()
    #: Values that are known to differ from one event to the next.
    varying: frozenset[Value] = frozenset()
    #: A write that mentions one of these is no change.
    harmless_words: tuple[str, ...] = ()
    #: Ask what differs between two runs of the program, rather than within one.
    across_runs: bool = False
    #: Whether a change counts when only a failed event brings it about.
    counts_fallbacks: bool = True


class Context(NamedTuple):
    link: Link
    outer: Context | None
    #: The walk came in through this call, so all of the callee runs whenever the call does.
    entered: bool


def context_of(scope: Node, context: Context | None, entered: bool = False) -> Context | None:
    while context and (context.link.function is not scope or (entered and not context.entered)):
        context = context.outer
    return context


@dataclass(frozen=True)
class Cause:
    origin: Origin
    #: A noun phrase; for `state`, the name of the place.
    what: str
    node: Node
    #: The expressions from the cause back to the one that was asked about.
    trail: tuple[Node, ...] = ()
    doubt: str | None = None

    @property
    def is_own(self) -> bool:
        """Whether the code itself brings the change about, whatever its caller passes."""
        if self.origin == "state":
            return self.node.text.startswith("self.")
        return self.node.kind == "call"

    @property
    def place(self) -> Node:
        """The line to mend: a write that sets the value itself, or else what builds it."""
        built = [node for node in self.trail if node.kind not in PLUMBING]
        if not built:
            return self.node if self.origin == "state" or not self.trail else self.trail[0]
        home = next((node.scope for node in reversed(built) if node.kind != "call"), None)
        return ([node for node in built if node.scope is home] or built)[-1]
