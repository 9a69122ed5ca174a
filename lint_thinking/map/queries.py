"""Queries that read a history from a database, message by message: SQL, an ORM or a Redis list."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.flow.constants import literal
from lint_thinking.flow.graph import Graph
from lint_thinking.syntax.nodes import Call, Negative, Node, Slice, last_name, string_of

_MESSAGE_COLUMN = re.compile("role|content|message|history|turn")


def query_of(graph: Graph, rows: Node) -> Node | None:
    """The query that a call is, or fetches the rows of."""
    if not isinstance(rows, Call) or graph.callees(rows):
        return None
    if rows.name == "lrange" or _ends_ordered_query(rows):
        return rows
    if rows.name in ("execute", "fetch"):
        words = _sql_words(rows)
        return rows if words[:1] == ["select"] and _MESSAGE_COLUMN.search(" ".join(words)) else None
    if rows.name != "fetchall":
        return None
    earlier = [call for call in rows.scope.own(Call) if call.order < rows.order]
    return next((c for c in reversed(earlier) if c.name == "execute" and query_of(graph, c)), None)


def windows_of(graph: Graph, query: Node) -> Iterator[Node]:
    """The code by which a query gives only the newest messages."""
    if {"desc", "limit"} <= set(_sql_words(query)):
        yield query
    if isinstance(query, Call) and query.name == "lrange" and (key := query.argument(0)):
        trims = graph.program.named(Call, "ltrim")
        same = (each for each in trims if each.kids[1:] and each.kids[1].form == key.form)
        yield from (each for each in (query, *same) if _counts_back(graph, each.argument(1)))
    elif any(map(_is_descending, query.named(Call, "order_by"))):
        head = query.parent
        yield from [head] if isinstance(head, Slice) and head.upper else query.named(Call, "limit")


def _ends_ordered_query(call: Call) -> bool:
    """`Message.objects.filter(...).order_by("id")`, `session.query(Message).order_by(...).all()`"""
    is_last = (
        not isinstance(call.parent.parent, Call) or call.parent is not call.parent.parent.callee
    )
    names = (last_name(node).lower() for node in call.walk())
    return (
        is_last and bool(call.named(Call, "order_by")) and any(map(_MESSAGE_COLUMN.search, names))
    )


def _is_descending(order: Call) -> bool:
    first = order.argument(0)
    return last_name(first) == "desc" or (string_of(first) or "").startswith("-")


def _counts_back(graph: Graph, start: Node | None) -> bool:
    value = literal(graph, start)
    return isinstance(start, Negative) or (isinstance(value, int) and value < -1)


def _sql_words(query: Node) -> list[str]:
    text = query.kids[1].walk() if query.kids[1:] else []
    return " ".join(string_of(part) or "" for part in text).lower().split()
