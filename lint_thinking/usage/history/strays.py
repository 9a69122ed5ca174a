"""Helpers that edit message-shaped data, and that no request is seen to use."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.facts.conversation import Change
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.writes import writes_through
from lint_thinking.syntax.tree import Node, Tree
from lint_thinking.usage.blocks.trial import unit_of
from lint_thinking.usage.history.hoisting import WHAT, gathers_system_text
from lint_thinking.usage.history.removals import is_from_end, removal

#: A name is too little for a finding, but enough to say that a spot was held back.
_HISTORY_NAME = re.compile(r"_*(\w+_)?(messages|msgs|history|conversation|turns)")
_ROLE = re.compile(r"""["']role["']|\.role\b""")


def strays(graph: Graph, tree: Tree, traced: set[Node]) -> Iterator[Change]:
    """`traced` are the expressions that are known to belong to a conversation."""
    for loop in tree.of_kind("for", "clause"):
        unit = unit_of(loop)
        if unit and loop.kids[1] not in traced and "system" in unit.code.text:
            if _ROLE.search(unit.code.text) and (place := gathers_system_text(graph, unit)):
                yield Change("hoisted", place.at, WHAT)
    for node in tree.of_kind("name", "attr"):
        if node not in traced and _HISTORY_NAME.fullmatch(node.name):
            yield from _removals(node)


def _removals(node: Node) -> Iterator[Change]:
    for write in writes_through(node):
        where = write.where
        if write.action == "cut" and where and where.kids[2]:
            yield removal("deleted" if where.kids[1] else "truncated", write.node)
        elif (
            write.action in ("pop", "delete")
            and where
            and isinstance(where.value, int)
            and where.value >= 0
        ):
            yield removal("deleted" if where.value else "truncated", write.node)
    part = node.parent
    if part.kind == "slice" and node is part.kids[0] and is_from_end(part.kids[1]):
        if part.statement.kind in ("return", "assign") and part.parent.kind != "clause":
            keeps_head = re.search(rf"{re.escape(node.text)}\[(:\w+|0)\]", part.statement.text)
            yield removal("deleted" if keeps_head else "truncated", part)
