"""Recognises helpers that give back the data they are given."""

from __future__ import annotations

from lint_thinking.flow.scopes import Scopes
from lint_thinking.syntax.tree import Node


def echoed_parameter(scopes: Scopes, function: Node) -> Node | None:
    """The parameter that every `return` gives, as it is or copied whole by recursion."""
    nodes = [node for node in function.kids[-1].walk() if node.scope is function]
    if any(node.kind in ("yield", "yieldfrom") for node in nodes):
        return None
    results = [node.kids[0] for node in nodes if node.kind == "return"]
    plain = [scopes.reaching(result) for result in results if result.kind == "name"]
    if not plain or any(each != plain[0] for each in plain):
        return None
    if [binding.kind for binding in plain[0]] != ["param"] or plain[0][0].name == "self":
        return None
    others = [result for result in results if result.kind != "name"]
    copies = [result for result in others if _copies_whole(result, function)]
    # Beside its copies of lists and dicts, such a helper converts strings and other leaves.
    leaves_only = copies and all(r.kind == "call" for r in others if r not in copies)
    return plain[0][0] if not others or leaves_only else None


def _copies_whole(result: Node, function: Node) -> bool:
    if result.kind != "comp" or any(clause.kids[2:] for clause in result.kids[1:]):
        return False
    item = result.kids[0].kids[-1] if result.kids[0].kind == "pair" else result.kids[0]
    return item.kind == "call" and item.name == function.value
