"""Helpers that edit message-shaped data, and that no request is seen to use."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.facts.conversation import Change, Conversation
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.writes import writes_through
from lint_thinking.syntax.tree import Node, Tree
from lint_thinking.usage.blocks.samples import MESSAGES
from lint_thinking.usage.blocks.trial import Trial, Unit, unit_of
from lint_thinking.usage.history.hoisting import WHAT, gathers_system_text
from lint_thinking.usage.history.positions import is_from_end
from lint_thinking.usage.history.removals import removal

#: A name is too little for a finding, but enough to say that a spot was held back.
_HISTORY_NAME = re.compile(r"_*(\w+_)?(messages|msgs|history|conversation|turns)")
_SIGNED_THINKING = re.compile(r"thinking_blocks|redacted_thinking|[\"']signature[\"']")
_ROLE = re.compile(r"""["']role["']|\.role\b""")


def strays(graph: Graph, tree: Tree, traced: set[Node]) -> Iterator[Conversation]:
    """`traced` are the expressions that are known to belong to a conversation."""
    for loop in tree.of_kind("for", "clause"):
        unit = unit_of(loop) if loop.kids[1] not in traced else None
        if unit is None or "system" not in unit.code.text or not _ROLE.search(unit.code.text):
            continue
        replays = _replays_thinking(graph, unit)
        if (replays or graph.program.small) and (place := gathers_system_text(graph, unit)):
            yield Conversation((), (Change("hoisted", place.at, WHAT),), replays, replays)
    for node in tree.of_kind("name", "attr") if graph.program.small else ():
        if node not in traced and _HISTORY_NAME.fullmatch(node.name):
            yield Conversation((), tuple(_removals(node)))


def _replays_thinking(graph: Graph, unit: Unit) -> bool:
    """Whether a loop is a converter that sends signed thinking and leaves system messages out."""
    text = unit.code.text
    if unit.code.kind != "for" or not _SIGNED_THINKING.search(text) or "tool_use" not in text:
        return False
    messages = [
        node for node in unit.code.walk() if node.kind == "dict" and _ROLE.search(node.text)
    ]
    system = Trial(graph, unit, MESSAGES["system"])
    user = Trial(graph, unit, MESSAGES["user"])
    calls = [node for node in unit.code.walk() if node.name == "append" and node.kind == "call"]
    shared = {c.kids[0].text for c in calls if system.may_reach(c)} & {
        c.kids[0].text for c in calls if user.may_reach(c)
    }
    return bool(messages) and not shared and not any(map(system.may_reach, messages))


def _removals(node: Node) -> Iterator[Change]:
    for write in writes_through(node):
        where = write.where
        if write.action == "cut" and where and where.kids[2]:
            yield removal("deleted" if where.kids[1] else "truncated", write.node)
        elif write.action in ("pop", "delete") and where and where.text.isdigit():
            yield removal("deleted" if where.value else "truncated", write.node)
    part = node.parent
    is_tail = part.kind == "slice" and node is part.kids[0] and is_from_end(part.kids[1])
    if is_tail and part.statement.kind in ("return", "assign") and part.parent.kind != "clause":
        keeps_head = re.search(rf"{re.escape(node.text)}\[(:\w+|0)\]", part.statement.text)
        yield removal("deleted" if keeps_head else "truncated", part)
