"""Helpers that edit message-shaped data, and that no conversation is seen to use."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.domains.sequence.cuts import removal
from lint_thinking.domains.sequence.hoisting import HOISTED
from lint_thinking.domains.sequence.positions import Position, position
from lint_thinking.facts.conversation import Change
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.simulation import Simulation
from lint_thinking.map.history import LIST, History
from lint_thinking.map.messages import SYSTEM, USER
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import read_of, writes_through
from lint_thinking.syntax.nodes import Node

#: A name is too little for a finding, but enough to say that a spot was held back.
_HISTORY_NAME = re.compile(r"_*(\w+_)?(messages|msgs|history|conversation|turns)")


def unlinked_changes(graph: Graph, histories: list[History]) -> Iterator[Change]:
    held = {node for history in histories for node in history.held.nodes(LIST)}
    for tree in graph.program.trees:
        for node in (*tree.all(n.Name), *tree.all(n.Attribute)):
            if not isinstance(node.parent, (n.Slice, n.Index, n.Attribute, n.Clause)):
                continue
            if _HISTORY_NAME.fullmatch(node.name) and node not in held:
                yield from _removals(graph, node)
                yield from _hoists(graph, node)


def _hoists(graph: Graph, node: Node) -> Iterator[Change]:
    """`[m["content"] for m in messages if m["role"] == "system"]`"""
    clause = node.parent
    if isinstance(clause, n.Clause) and isinstance(listed := clause.parent, n.Comprehension):
        system, user = (Simulation(graph, clause.target, each) for each in (SYSTEM, USER))
        takes_text = read_of(listed.element) and n.last_name(listed.parent) != "next"
        if takes_text and system.runs(listed.element) and user.runs(listed.element) is False:
            yield Change("hoisted", listed.at, HOISTED)


def _removals(graph: Graph, node: Node) -> Iterator[Change]:
    for write in writes_through(node):
        where = write.where
        if write.action == "cut" and isinstance(where, n.Slice) and where.upper:
            yield removal("deleted" if where.lower else "truncated", write.node)
        elif (
            write.action in ("pop", "delete")
            and (index := n.integer_of(where)) is not None
            and index >= 0
        ):
            yield removal("deleted" if index else "truncated", write.node)
    tail = node.parent
    if not isinstance(tail, n.Slice) or node is not tail.base or isinstance(tail.parent, n.Clause):
        return
    if (
        isinstance(tail.statement, (n.Return, n.Assign))
        and position(graph, tail.lower) is Position.MOVING
    ):
        parts: list[n.Slice | n.Index] = [
            *tail.statement.find(n.Slice),
            *tail.statement.find(n.Index),
        ]
        keeps_head = any(p is not tail and p.base.form == node.form for p in parts)
        yield removal("deleted" if keeps_head else "truncated", tail)
