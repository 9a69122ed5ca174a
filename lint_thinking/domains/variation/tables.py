"""Whether what a query reads from a database can change during a conversation."""

from __future__ import annotations

import re

from lint_thinking.flow.graph import Graph
from lint_thinking.map.timing import Timing
from lint_thinking.syntax.nodes import Const, Node

_ONE_ROW = re.compile(r"(?is)\s*select\s+([\w\s,]+?)\s+from\s+(\w+)\s+where\s+\w+\s*=\s*\S+\s*")
_WRITE = re.compile(r"(?is)^\s*(insert\b.*?\binto|replace\s+into|update)\s+(\w+)(.*)")
_KEEPS_THE_ROW = re.compile(r"(?is)^\s*insert\b(?!.*\b(replace|update)\b)")


def is_set_up_once(graph: Graph, timing: Timing, read: Node) -> bool:
    """It reads one row that the program makes itself, and never rewrites between two requests.

    db.execute("insert or ignore into chats values (?, ?)", (chat, prompt))
    db.execute("select prompt from chats where id = ?", (chat,)).fetchone()
    """
    queries = (_ONE_ROW.fullmatch(str(each.value)) for each in read.find(Const))
    query = next(filter(None, queries), None)
    if query is None or read.label not in ("fetchone", "execute"):
        return False
    if read.label == "execute" and read.parent.label != "fetchone":
        return False
    columns, table = set(re.findall(r"\w+", query[1].lower())), query[2].lower()
    found = ((each, _WRITE.match(str(each.value))) for each in graph.program.strings(_WRITE))
    writes = [(node, write) for node, write in found if write and write[2].lower() == table]
    return bool(writes) and not any(
        _may_change(write, columns) and timing.between(node) for node, write in writes
    )


def _may_change(write: re.Match[str], columns: set[str]) -> bool:
    if write[1].lower() == "update":
        return not columns.isdisjoint(re.findall(r"\w+", write[3].lower()))
    return not _KEEPS_THE_ROW.match(write[0])
