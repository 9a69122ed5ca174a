"""Adapters that pass on only part of the options which their caller gave."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from lint_thinking.flow.evaluation.core import FUEL_FOR_A_QUESTION
from lint_thinking.flow.evaluation.evaluator import Evaluator
from lint_thinking.flow.evaluation.values import Occurrence
from lint_thinking.flow.graph import Graph
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.fields import entries_of, read_of, writes_through
from lint_thinking.syntax.nodes import Node

_THINKING_KEYS = frozenset({"type", "display"})


def dropped_options(graph: Graph, call: ApiCall) -> Iterator[tuple[Node, str]]:
    ev = Evaluator(graph)
    ev.suspects = ()
    for field in ("thinking", "betas"):
        trace = lookups.holders(graph, call.expressions(field))
        given = [edge.source for _, edge in lookups.entries(trace) if edge.key == field]
        starts = [node for node, path in call.expressions(field) if not path]
        for made in lookups.sources(
            graph, [(g, ()) for g in (*starts, *given) if isinstance(g, Node)]
        ):
            if field == "thinking" and _is_rebuilt(ev, made):
                yield made, "the caller's `thinking` is rebuilt key by key, without `block_binding`"
            elif (
                field == "betas"
                and isinstance(made, n.Comprehension)
                and _allows(made)
                and _is_callers(ev, made.clauses[0].source)
            ):
                yield (
                    made,
                    "the caller's betas are filtered by a fixed list, so a newer one is lost",
                )
        for write in (
            w
            for node in trace.changed_cells
            if isinstance(node, Node)
            for w in writes_through(node)
        ):
            value = (
                entries_of(write.value).get(field)
                if write.merges and write.value
                else write.value
                if write.key == field and write.action == "set"
                else None
            )
            if value and _replaces(value, write.node, field) and _is_callers(ev, write.base, field):
                yield write.node, f"the caller's `{field}` is replaced"


def _is_callers(ev: Evaluator, node: Node, key: str | None = None) -> bool:
    """Whether it, or its member, can be something that the program is handed."""

    def work() -> bool:
        value = ev.evaluate(node)
        return any(
            o.kind == "unknown" and not (key and o.site)
            for o in (ev.member(value, key, Occurrence(node)) if key else value)
        )

    return ev.bounded(FUEL_FOR_A_QUESTION, node, work, partial(bool, False))


def _allows(made: n.Comprehension) -> bool:
    return any(isinstance(test, n.Compare) and test.operator == "in" for test in made.conditions)


def _is_written_out(value: Node) -> bool:
    spreads = any(isinstance(kid, (n.Star, n.Spread)) for kid in value.kids)
    return isinstance(value, (n.Dict, n.Display)) and not spreads


def _replaces(value: Node, write: Node, field: str) -> bool:
    """A setting may choose the thinking, but a beta of the adapter's own should only be added."""
    tests = conditions(write)
    looks = any(node.label == field for test in tests for node in test.walk())
    return _is_written_out(value) and not looks and (field == "betas" or not tests)


def _is_rebuilt(ev: Evaluator, made: Node) -> bool:
    """Whether a dict takes some of its members from the same members of another."""
    if made.scope.named(Node, "block_binding"):
        return False
    if isinstance(made, n.Comprehension) and isinstance(made.element, n.Pair):
        source, read = made.clauses[0].source, read_of(made.element.value)
        if isinstance(source, n.Call) and source.name == "items" and source.receiver:
            return _allows(made) and _is_callers(ev, source.receiver)
        return bool(read and _is_callers(ev, read.base))
    reads = (
        (key, read_of(value))
        for key, value in entries_of(made).items()
        if not isinstance(value, n.Attribute)
    )
    copied = (
        read.base for key, read in reads if read and read.key == key and key in _THINKING_KEYS
    )
    return _is_written_out(made) and any(_is_callers(ev, base) for base in copied)
