"""Code that takes thinking out of a turn, and leaves the rest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.flow.graph import Graph
from lint_thinking.map.blocks import (
    REASONING,
    REDACTED,
    TEXT,
    THINKING,
    THINKING_FIELD,
    TOOL_USE,
)
from lint_thinking.map.type_switches import TypeSwitch, is_removed
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import is_own_field, writes_through
from lint_thinking.syntax.nodes import Node

_SEARCHES = ("next", "any", "all", "sum", "len", "max", "min")


class ThinkingFilter(NamedTuple):
    """Code that passes on a turn's other blocks, and drops its thinking."""

    #: The comprehension, loop, `filter` call or converter; or the removal of a field.
    node: Node
    #: The list of blocks that it reads, or the message whose field it removes.
    source: Node | None
    #: False if it drops thinking only under a condition that is not about the block.
    always: bool = True
    #: It names thinking, rather than keeping text and tool calls only.
    deliberate: bool = True


def thinking_filter(switch: TypeSwitch) -> ThinkingFilter | None:
    node = switch.predicate_of or switch.code
    if n.last_name(node.parent) in _SEARCHES:
        return None  # `next(b for b in blocks if b.type != "thinking")` leaves the list as it is.
    if any(use.node.enclosing(n.Text) for use in switch.keeping(TOOL_USE)):
        return None  # It writes the blocks out as text, to be read or measured.
    others = switch.keeping(TOOL_USE) + switch.keeping(TEXT)
    for kind in (THINKING, REASONING):
        removals = [use for use in switch.uses(kind) if is_removed(use)]
        if removals and not any(map(is_removed, switch.uses(TEXT))):
            return ThinkingFilter(node, switch.source, any(use.certain for use in removals))
        kept = switch.keeping(kind)
        whole = [use for use in switch.keeping(TEXT) if use.member is None]
        unknown_kept = switch.keeping("compaction")
        if not kept and (whole or switch.keeping(TOOL_USE)) and switch.keeping(TEXT):
            if kind == THINKING or unknown_kept:
                named = bool(unknown_kept or switch.keeping(REDACTED))
                return ThinkingFilter(node, switch.source, deliberate=named)
        elif kept and others and not any(use.certain for use in kept):
            same = {use.node for use in kept} <= {use.node for use in whole if use.certain}
            if same:
                return ThinkingFilter(node, switch.source, always=False)
    return None


def field_removals(graph: Graph) -> Iterator[ThinkingFilter]:
    """`message.pop("thinking_blocks")`, `message.thinking = None`, `replace(m, thinking=[])`"""
    for tree in graph.program.trees:
        for word in (*tree.all(n.Const), *tree.all(n.Attribute), *tree.all(n.Keyword)):
            if not isinstance(key := word.label, str) or not THINKING_FIELD.fullmatch(key):
                continue
            access = word if isinstance(word, n.Attribute) else word.parent
            if isinstance(word, n.Keyword):
                if n.last_name(access) in ("replace", "_replace") and _is_nothing(word.value):
                    yield ThinkingFilter(access, access.kids[1] if len(access.kids) > 2 else None)
                continue
            base = access.receiver if isinstance(access, n.Call) else getattr(access, "base", None)
            for write in writes_through(base) if base and not is_own_field(access) else ():
                gone = write.action in ("pop", "delete") or _is_nothing(write.value)
                if gone and write.key == key and write.action != "setdefault":
                    yield ThinkingFilter(write.node, base)


def _is_nothing(node: Node | None) -> bool:
    return not node.value if isinstance(node, n.Const) else type(node) is n.List and not node.kids
