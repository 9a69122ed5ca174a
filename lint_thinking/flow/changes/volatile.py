"""Calls outside the project whose result can differ from one moment to the next."""

from __future__ import annotations

import re

from lint_thinking.flow.graph import Graph
from lint_thinking.syntax.tree import Node

_SOURCES = {
    "the clock": r"(.*\.)?(now|utcnow|today|localdate)"
    r"|time\.(time|time_ns|ctime|asctime|localtime|gmtime|monotonic|perf_counter)",
    "a random value": r"(.*\.)?(random\.\w+|secrets\.\w+|uuid[14]|urandom)",
    "a file": r"open|(.*\.)?(read_text|read_bytes|listdir|scandir|iterdir|r?glob)|os\.walk",
    "a command's output": r"subprocess\.\w+|os\.popen",
    "a server": r"(requests|httpx)\.(get|post)|(.*\.)?(urlopen|list_tools|fetchall|fetchone)",
    "user input": r"input",
}
_PATTERNS = {what: re.compile(pattern) for what, pattern in _SOURCES.items()}
_QUERY = re.compile(r"""["']\s*select\s""", re.IGNORECASE)
_PACKAGED = re.compile(r"__file__|resources\.|\bfiles\(")
_DEEPEST_PATH = 4


def volatile_source(graph: Graph, call: Node) -> str | None:
    if call.kind != "call":
        return None
    callee = call.kids[0]
    names = graph.external_names(callee) or [
        callee.text if len(callee.text) < 80 else f".{call.name}"
    ]
    if "time.strftime" in names and len(call.kids) == 2:
        return "the clock"
    if call.name in ("execute", "fetch") and _QUERY.search(call.text):
        return "a database"
    if names == ["next"] and any(
        v.node.name in ("cycle", "count") for v in graph.values(call.kids[-1])
    ):
        return "an iterator"
    for what, pattern in _PATTERNS.items():
        if any(pattern.fullmatch(name) for name in names):
            return (
                None if what == "a file" and _ships_with_code(graph, call, _DEEPEST_PATH) else what
            )
    return None


def _ships_with_code(graph: Graph, path: Node, depth: int) -> bool:
    """A file found beside the source is part of the program, and does not change as it runs."""
    if _PACKAGED.search(path.text):
        return True
    names = [node for node in path.walk() if node.kind in ("name", "attr", "call")] if depth else []
    made = (value.root.node for node in names for value in graph.values(node))
    return any(
        _ships_with_code(graph, node, depth - 1)
        for node in dict.fromkeys(made)
        if node not in path and node.kind in ("call", "binary", "text")
    )
