"""Lists in which messages only wait to join a history, such as a queue of steering messages."""

from __future__ import annotations

from lint_thinking.map.beginnings import empties
from lint_thinking.map.history import LIST, History
from lint_thinking.map.messages import roles
from lint_thinking.map.replies import Replies
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import is_target, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned


def is_queue(history: History, replies: Replies) -> bool:
    """No reply is seen to join it, and a function that empties it hands its messages on."""
    added = [store.source for store in history.stores]
    if any(replies.signature.has(x) or "assistant" in roles(history.graph, x) for x in added):
        return False
    lists = {*history.lasting.nodes(LIST)}
    drains = {node.scope for node in lists if _is_emptied(node)}
    results = (each.value for scope in drains for each in scope.own(n.Return))
    return any(value and history.holds(value) for value in results)


def _is_emptied(node: Node) -> bool:
    if isinstance(node, n.Attribute) and is_target(node):
        return isinstance(value := assigned(node), n.List) and not value.kids
    return any(map(empties, writes_through(node)))
