"""Messages and blocks in the program's own words, which stand in for what was there."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.domains.sequence.contents import (
    is_prose,
    marks_cache,
    with_definitions,
)
from lint_thinking.flow.graph import Graph
from lint_thinking.map.messages import roles
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import affirmed
from lint_thinking.syntax.fields import entries_of, read_of
from lint_thinking.syntax.nodes import Node

_PART_CLASS = re.compile("(Block|Message|Result|Content|Part)(Param)?$")
RESULT_IDS = ("tool_use_id", "tool_call_id", "toolUseId", "call_id")
_SHORTENS = re.compile("placeholder|stub|truncat|shorten|clip|elide|mask")


def placeholders(graph: Graph, loop: Node) -> Iterator[tuple[Node, Node]]:
    """The messages and blocks in the program's own words that a loop or its helpers make."""
    work: list[tuple[Node | None, Node, int]] = [(None, loop, 2)]
    while work:
        site, code, depth = work.pop()
        for made in (each for each in code.walk() if isinstance(each, (n.Dict, n.Call))):
            if _is_placeholder(graph, made):
                yield site or made, made
            elif (
                depth
                and isinstance(made, n.Call)
                and not graph.classes_called(made.callee)
                and len(links := graph.callees(made)) == 1
            ):
                work.append((site or made, links[0].function.body, depth - 1))


def _is_placeholder(graph: Graph, made: n.Dict | n.Call) -> bool:
    """A message, a result or a text block whose words are the program's, or are cut short."""
    if any(map(answers_a_call, (made, *made.ancestors()))):
        return False
    given = entries_of(made)
    words = [value for key, value in given.items() if key in ("content", "text")]
    if isinstance(made, n.Call):
        if not made.kids[1:] or not (
            _PART_CLASS.search(made.name)
            or (any(is_prose(graph, each) for each in made.positional) and roles(graph, made))
        ):
            return False
        words = words or made.positional[:2]
    nodes = [node for value in words for node in with_definitions(graph, value)]
    if any(node.label in ("is_error", "system") for node in made.find(n.Const)) or marks_cache(
        graph, nodes, 0
    ):
        return False
    return any(
        isinstance(v, n.Text)
        or is_prose(graph, v)
        or any(isinstance(each, n.Text) for each in with_definitions(graph, v)[:8])
        for v in words
    ) or any(shortens(node) for node in nodes if isinstance(node, n.Call))


def shortens(node: Node) -> bool:
    """`text[:200]` or `truncate(text)`, but not `blocks[:-1]`, to which a marked one is added."""
    if isinstance(node, n.Slice):
        return node.upper is not None and n.integer_of(node.upper) != -1
    return isinstance(node, n.Call) and bool(_SHORTENS.search(node.name))


def answers_a_call(made: Node) -> bool:
    """A result for a call that had none, as against one that takes its id from an older result."""
    ids = [value for key, value in entries_of(made).items() if key in RESULT_IDS]
    reads = (read_of(node) for value in ids for node in value.walk())
    is_new = bool(ids) and not any(read and read.key in RESULT_IDS for read in reads)
    return is_new and not any(map(_asks_for_a_result, affirmed(made)))


def _asks_for_a_result(test: Node) -> bool:
    """`kind == "tool_result"`"""
    is_match = isinstance(test, n.Compare) and test.operator == "=="
    return is_match and test.kids[-1].label == "tool_result"
