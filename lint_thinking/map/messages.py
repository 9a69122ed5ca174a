"""What kind of message an expression makes."""

from __future__ import annotations

import re

from lint_thinking.flow.cells import Cell, Edge, Link, Op, Path
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.flow.samples import Sample
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import NEAR, State
from lint_thinking.syntax.fields import ITEM, entries_of, read_of
from lint_thinking.syntax.nodes import (
    Attribute,
    Call,
    Compare,
    Const,
    Display,
    Name,
    Node,
    Return,
    Scope,
    Text,
    Tuple,
    Yield,
    last_name,
    string_of,
)

#: The words by which programs and libraries name each role.
_ROLES = {
    "system": "system", "developer": "system", "user": "user", "human": "user", "tool": "tool",
    "assistant": "assistant", "ai": "assistant", "model": "assistant", "bot": "assistant",
}  # fmt: skip
_MAKES_TEXT = ("join", "strip", "rstrip", "str")
_CLASS = re.compile(r"(?:Chat)?(System|User|Human|Tool|Assistant|AI)\w*(?:Message|Turn|Msg)\w*")

SYSTEM = Sample({"role": "system"}, frozenset({"SystemMessage", "SystemTurn"}))
#: What OpenAI's format calls a system message.
DEVELOPER = Sample({"role": "developer"}, frozenset({"DeveloperMessage"}))
USER = Sample({"role": "user"}, frozenset({"UserMessage", "HumanMessage", "UserTurn"}))
ASSISTANT = Sample(
    {"role": "assistant"}, frozenset({"AssistantMessage", "AIMessage", "AssistantTurn"})
)


def written_role(node: Node) -> str | None:
    """The role that a dict, a constructor or a `("system", text)` pair spells out."""
    if role := entries_of(node).get("role"):
        return _role_word(role)
    if isinstance(node, Call):
        if named := _CLASS.fullmatch(node.name):
            return _ROLES[named[1].lower()]
        if (node.name[:1].isupper() or node.name == "cls") and len(node.arguments) > 1:
            return _role_word(node.arguments[0])
    return _role_word(node.kids[0]) if isinstance(node, Tuple) and len(node.kids) == 2 else None


def _role_word(node: Node) -> str | None:
    word = node.name.lower() if isinstance(node, Attribute) else string_of(node)
    return None if word == "model" and isinstance(node, Attribute) else _ROLES.get(word or "")


def roles(graph: Graph, cell: Cell, path: Path = ()) -> set[str]:
    """The roles of the new messages at `path` in a value. Those taken from a list do not count."""
    start = State(cell, (*path, "role"))
    found: set[str | None] = set()
    for state in backward(graph, [start], NEAR.but(step=_not_from_a_list)).states:
        if isinstance(state.cell, Node) and state.path == ("role",):
            found.add(written_role(state.cell))
        elif isinstance(state.cell, Node) and not state.path:
            found.add(_role_word(state.cell))
    return {role for role in found if role}


def _not_from_a_list(state: State, edge: Edge, following: State) -> State | None:
    picks = edge.op is Op.GET and following.path.count(ITEM) > state.path.count(ITEM)
    return None if picks or (edge.op is Op.GET and edge.key.isdigit()) else following


def returns_text(graph: Graph, function: Scope) -> bool:
    """Whether all that it hands back is text, in which no block of a reply can be."""
    values = [unchanged_value(graph, each.value) for each in function.own(Return) if each.value]
    return (
        bool(values)
        and not function.own(Yield)
        and all(isinstance(v, (Text, Const)) or last_name(v) in _MAKES_TEXT for v in values)
    )


def may_add_a_reply(graph: Graph, link: Link) -> bool:
    """False for a call that is given a message, or a role, which is not the assistant's."""
    given = link.arguments.values()
    known = {role for each in given for role in (_role_word(each), *roles(graph, each)) if role}
    return not known or "assistant" in known


def names_system(node: Node) -> bool:
    word = node.label if isinstance(node, (Const, Attribute, Name)) else None
    return word in ("system", "SYSTEM", "SystemMessage", "SystemTurn") and (
        isinstance(node.parent, (Compare, Display, Call)) or isinstance(node, Const)
    )


def asks_for_text(test: Node) -> bool:
    """`isinstance(message["content"], str)`"""
    read = read_of(test.kids[1]) if last_name(test) == "isinstance" and test.kids[2:] else None
    return bool(read and read.key == "content") and last_name(test.kids[2]) == "str"
