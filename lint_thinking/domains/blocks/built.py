"""Blocks that the project puts together itself."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.flow.constants import literal
from lint_thinking.flow.graph import Graph
from lint_thinking.map.blocks import REDACTED, THINKING, TOOL_USE, own_kind
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, entries_of, read_of, writes_through
from lint_thinking.syntax.nodes import Node

#: The kind of a block that takes its type from another.
COPIED = "copied"
_CONVERSE = {"toolUse": TOOL_USE, "reasoningText": THINKING, "redactedContent": REDACTED}


class Built(NamedTuple):
    node: Node
    kind: str
    #: With `ANY` among the keys if it may have more.
    members: dict[str, Node]
    #: It is in the API's own form, rather than one of the project's classes.
    wire: bool

    @property
    def signature(self) -> Node | None:
        """The expression for its signature, unless that is a constant."""
        return signature_among(self.members)


def signature_among(members: dict[str, Node]) -> Node | None:
    given = (value for key, value in members.items() if key.endswith("signature") or key == "sig")
    return next((value for value in given if not isinstance(value, n.Const)), None)


def members_of(graph: Graph, node: Node) -> dict[str, Node]:
    """What a dict or an object is made with, and what its variable is given afterwards."""
    if isinstance(node, n.Name):
        made = [b.parent.kids[-1] for b in graph.scopes.reaching(node)]
        return members_of(graph, made[0]) if made and isinstance(made[0], n.Dict) else {ANY: node}
    members = dict(entries_of(node))
    for kid in node.kids:
        if isinstance(kid, n.Spread) and (written := _written_out(kid.value)):
            members |= {key: value for each in written for key, value in entries_of(each).items()}
        elif isinstance(kid, n.Spread) or (n.last_name(node) == "dict" and kid in node.kids[1:2]):
            members |= {} if isinstance(kid, n.Keyword) else {ANY: kid}
        elif isinstance(kid, n.Pair) and not isinstance(kid.key, n.Const):
            key = literal(graph, kid.key)
            members[key if isinstance(key, str) else ANY] = kid.value
    target = node.parent.kids[0] if isinstance(node.parent, n.Assign) else None
    for edge in graph.outgoing.get(target, ()) if target else ():
        for write in writes_through(edge.target) if isinstance(edge.target, n.Name) else ():
            if write.value:
                members[ANY if write.merges else write.key] = write.value
    return members


def _written_out(mapping: Node) -> list[Node]:
    """The dicts of `{...} if test else {...}`. Empty unless every key is spelt out."""
    arms = [mapping.body, mapping.otherwise] if isinstance(mapping, n.IfExp) else [mapping]
    is_plain = all(isinstance(x, n.Dict) and len(entries_of(x)) == len(x.kids) for x in arms)
    return arms if is_plain else []


def built_blocks(graph: Graph) -> Iterator[Built]:
    for tree in graph.program.trees:
        for node in (*tree.all(n.Dict), *tree.all(n.Call)):
            if found := _as_block(graph, node):
                yield found


def _as_block(graph: Graph, node: Node) -> Built | None:
    entries = entries_of(node)
    named = own_kind(node.name) if isinstance(node, n.Call) else None
    if any(isinstance(kid, n.Pair) and not isinstance(kid.key, n.Const) for kid in node.kids):
        entries = members_of(graph, node)
    inner = entries.get("reasoningContent")
    for key, value in (members_of(graph, inner) if inner else entries).items():
        if key in _CONVERSE and (inner or key == "toolUse"):
            members = {"data": value} if key == "redactedContent" else members_of(graph, value)
            is_servers = n.string_of(members.get("type")) == "server_tool_use"
            return None if is_servers else Built(node, _CONVERSE[key], members, True)
    kind = literal(graph, entries.get("type")) or named
    if not kind and _is_made_by_a_factory(graph, node):
        return Built(node, TOOL_USE, members_of(graph, node), True)
    if not kind and "type" in entries and (read := read_of(entries["type"])) and read.key == "type":
        kind = COPIED if node.tree.spells(TOOL_USE, THINKING) else None
    if kind not in (THINKING, REDACTED, TOOL_USE, COPIED):
        return None
    is_own = isinstance(node, n.Call) and bool(graph.classes_called(node.callee))
    wire = "type" in entries or (n.last_name(node).endswith("Param") and not is_own)
    members = members_of(graph, node)
    if isinstance(node, n.Call) and node.positional:
        members.setdefault(ANY, node.positional[0])
    return Built(node, str(kind), members, wire and not is_own)


def _is_made_by_a_factory(graph: Graph, node: Node) -> bool:
    """`block("tool_use", id=...)`, for `def block(kind, **fields): return {"type": kind, ...}`"""
    if not isinstance(node, n.Call) or TOOL_USE not in map(n.string_of, node.positional):
        return False
    return any(
        n.last_name(entries_of(made).get("type")) == parameter.name
        for link in graph.callees(node)
        for parameter, given in link.arguments.items()
        if n.string_of(given) == TOOL_USE
        for made in link.function.own(n.Dict)
    )
