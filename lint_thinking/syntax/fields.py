"""Reads and writes of an object's parts, whatever their spelling."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from lint_thinking.syntax.nodes import (
    Assign,
    Attribute,
    Augment,
    Call,
    Comprehension,
    Const,
    Delete,
    Dict,
    For,
    Function,
    Index,
    Keyword,
    Name,
    Node,
    Pair,
    Slice,
    Spread,
    WithItem,
    string_of,
)
from lint_thinking.syntax.scopes import assigned, binder

#: The key of a sequence's items. A tuple's members go under their positions: `0`, `1`.
ITEM = "*"
#: A key that is not written out.
ANY = "?"

_ADDING = {
    "append": "append", "add": "append", "appendleft": "insert", "insert": "insert",
    "extend": "extend", "extendleft": "extend", "put": "append", "put_nowait": "append",
}  # fmt: skip
_OTHER = frozenset(
    {"update", "setdefault", "pop", "popleft", "remove", "discard", "clear", "sort", "reverse"}
)
#: They take items out of a set, as `discard` does.
_NARROWING = frozenset({"difference_update", "intersection_update", "symmetric_difference_update"})
MUTATORS = frozenset(_ADDING) | _OTHER | _NARROWING


class Read(NamedTuple):
    base: Node
    key: str
    default: Node | None = None


@dataclass(frozen=True, eq=False)
class Write:
    """`action` is a mutating method's name, `set`, `augment`, `splice`, `delete` or `cut`."""

    node: Node
    action: str
    #: The expression for the changed object.
    base: Node
    key: str = ITEM
    #: What is stored. For an assignment that does not write it out, the target.
    value: Node | None = None
    #: The index, or the `Slice`.
    where: Node | None = None

    @property
    def merges(self) -> bool:
        """Whether `value` is a collection whose contents are added."""
        return self.action in ("extend", "update", "splice")


def key_of(node: Node | None) -> str:
    if not isinstance(node, Const):
        return ANY
    if type(node.value) is int:
        return str(node.value) if node.value >= 0 else ITEM
    return node.value if isinstance(node.value, str) else ANY


def read_of(node: Node) -> Read | None:
    """`x.k`, `x["k"]`, `x.get("k")` and `getattr(x, "k")` are one read."""
    if isinstance(node, Attribute):
        return Read(node.base, node.name)
    if isinstance(node, Index):
        return Read(node.base, key_of(node.key))
    if not isinstance(node, Call) or not node.arguments:
        return None
    given = node.positional
    if node.name == "get" and node.receiver and given:
        return Read(node.receiver, key_of(given[0]), node.argument(1))
    if node.name == "getattr" and len(given) > 1:
        return Read(given[0], key_of(given[1]), node.argument(2))
    return None


def root_of(node: Node) -> Name | None:
    """The variable that a chain of reads starts from."""
    while read := read_of(node):
        node = read.base
    return node if isinstance(node, Name) else None


def is_own_field(node: Node) -> bool:
    """`self.name`, in a method."""
    receiver = node.scope.receiver if isinstance(node.scope, Function) else None
    base = node.base if isinstance(node, Attribute) else None
    return receiver is not None and isinstance(base, Name) and base.name == receiver.name


def entries_of(node: Node) -> dict[str, Node]:
    """What a dict display, or a call's keywords, give under keys that are written out.

    Those of `copy(update={...})` count as keywords.
    """
    if isinstance(node, Call):
        given = node.keywords
        return given | entries_of(given["update"]) if "update" in given else given
    pairs = (e for e in node.entries if isinstance(e, Pair)) if isinstance(node, Dict) else ()
    return {key: pair.value for pair in pairs if (key := string_of(pair.key)) is not None}


def filters_items_of(code: Node, target: Node) -> bool:
    """`[tool for tool in self.tools if tool.enabled]`, for the target `self.tools`."""
    if not isinstance(code, Comprehension) or not code.conditions:
        return False
    return any(node.form == target.form for node in code.clauses[0].source.walk())


def is_target(node: Node) -> bool:
    made_by = binder(node)
    if isinstance(made_by, Assign):
        return any(node in target for target in made_by.targets)
    if isinstance(made_by, (Augment, For, WithItem)):
        return made_by.target is not None and node in made_by.target
    return False


def called(node: Node) -> Call | None:
    """The call whose callee is `node`."""
    parent = node.parent
    return parent if isinstance(parent, Call) and parent.callee is node else None


def writes_through(base: Node) -> list[Write]:
    """The changes made to the object that `base` gives, by the code directly around it."""
    access = base.parent
    if isinstance(access, Augment) and base is access.target and access.operator in "+|":
        action = "extend" if access.operator == "+" else "update"
        return [Write(access, action, base, value=access.value)]
    if isinstance(access, Call) and access.name == "setattr" and len(access.arguments) == 3:
        owner, name, value = access.arguments
        return [Write(access, "set", base, key_of(name), value, name)] if base is owner else []
    if not isinstance(access, (Attribute, Index, Slice)) or base is not access.base:
        return []
    if call := called(access):
        return _by_method(call, base) if call.name in MUTATORS else []
    statement = access.parent
    if isinstance(access, Slice):
        if isinstance(statement, Delete):
            return [Write(statement, "cut", base, where=access)]
        spliced = assigned(access)
        return [Write(statement, "splice", base, value=spliced, where=access)] if spliced else []
    where = access.key if isinstance(access, Index) else None
    key = access.name if isinstance(access, Attribute) else key_of(where)
    if isinstance(statement, Delete):
        return [Write(statement, "delete", base, key, where=where)]
    if not is_target(access):
        return []
    if isinstance(statement, Augment):
        return [Write(statement, "augment", base, key, statement.value, where)]
    return [Write(binder(access), "set", base, key, assigned(access) or access, where)]


def _by_method(call: Call, base: Node) -> list[Write]:
    method, given, first = call.name, call.positional, call.argument(0)
    if method in _ADDING:
        where = first if method == "insert" else None
        return [Write(call, _ADDING[method], base, value=given[-1] if given else None, where=where)]
    if method == "update":
        return [
            Write(each, "set", base, each.name, each.value)
            if isinstance(each, Keyword)
            else Write(call, "update", base, value=each.value if isinstance(each, Spread) else each)
            for each in call.arguments
        ]
    key = key_of(first) if first and method in ("setdefault", "pop") else ITEM
    value = call.argument(1) if method == "setdefault" else None
    return [Write(call, "discard" if method in _NARROWING else method, base, key, value, first)]
