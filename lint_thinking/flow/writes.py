"""The ways code changes an object in place, recognised from syntax alone."""

from __future__ import annotations

from dataclasses import dataclass

from lint_thinking.flow.scopes import assigned, binder
from lint_thinking.syntax.tree import Node

#: The key of a list's items, and of a dict's values under a key that is not a literal.
ITEMS = "*"

_ADDING = {
    "append": "append", "add": "append", "appendleft": "insert", "insert": "insert",
    "extend": "extend", "extendleft": "extend", "put": "append", "put_nowait": "append",
}  # fmt: skip
_OTHER = frozenset(
    {"update", "setdefault", "pop", "popleft", "remove", "discard", "clear", "sort", "reverse"}
)
MUTATORS = frozenset(_ADDING) | _OTHER


@dataclass(frozen=True)
class Write:
    """`action` is a mutating method's name, `set`, `augment`, `splice`, `delete` or `cut`."""

    node: Node
    action: str
    #: The expression for the changed object.
    base: Node
    key: str = ITEMS
    value: Node | None = None
    #: The index, or the `slice` node.
    where: Node | None = None

    @property
    def merges(self) -> bool:
        """Whether `value` is a collection whose contents are added."""
        return self.action in ("extend", "update", "splice")


def key_of(node: Node) -> str:
    return node.value if node.kind == "const" and isinstance(node.value, str) else ITEMS


def is_target(node: Node) -> bool:
    made_by = binder(node)
    if made_by.kind == "assign":
        return node.order < made_by.kids[-1].first and not (
            made_by.value and node not in made_by.kids[0]
        )
    return made_by.kind in ("augment", "for") and node in made_by.kids[0]


def positional(call: Node) -> list[Node]:
    return [kid for kid in call.kids[1:] if kid.kind not in ("keyword", "spread")]


def keyword(call: Node, *names: str) -> Node | None:
    found = (kid for kid in call.kids[1:] if kid.kind == "keyword" and kid.value in names)
    return next((kid.kids[0] for kid in found), None)


def called(node: Node) -> Node | None:
    """The call whose callee is `node`."""
    parent = node.parent
    return parent if parent.kind == "call" and parent.kids[0] is node else None


def writes_through(base: Node) -> list[Write]:
    """The changes made to the object that `base` gives, by the code directly around it."""
    access = base.parent
    if access.kind == "augment" and base is access.kids[0] and access.value in ("+", "|"):
        action = "extend" if access.value == "+" else "update"
        return [Write(access, action, base, value=access.kids[1])]
    if access.kind not in ("attr", "index", "slice") or base is not access.kids[0]:
        return []
    if access.kind == "attr" and (call := called(access)):
        return _by_method(call, base) if access.value in MUTATORS else []
    statement = access.parent
    if access.kind == "slice":
        if statement.kind == "delete":
            return [Write(statement, "cut", base, where=access)]
        value = assigned(access)
        return [Write(statement, "splice", base, value=value, where=access)] if value else []
    where = access.kids[1] if access.kind == "index" else None
    key = key_of(where) if where else access.value
    if statement.kind == "delete":
        return [Write(statement, "delete", base, key, where=where)]
    if not is_target(access):
        return []
    if statement.kind == "augment":
        return [Write(statement, "augment", base, key, statement.kids[1], where)]
    return [Write(binder(access), "set", base, key, access, where)]


def _by_method(call: Node, base: Node) -> list[Write]:
    method, arguments = call.name, positional(call)
    first = arguments[0] if arguments else None
    if method in _ADDING:
        where = first if method == "insert" else None
        value = arguments[-1] if arguments else None
        return [Write(call, _ADDING[method], base, value=value, where=where)]
    if method == "update":
        return [
            Write(kid, "set", base, kid.value, kid.kids[0])
            if kid.kind == "keyword"
            else Write(call, "update", base, value=kid.kids[0] if kid.kind == "spread" else kid)
            for kid in call.kids[1:]
        ]
    key = key_of(first) if first and method in ("setdefault", "pop") else ITEMS
    value = arguments[1] if method == "setdefault" and len(arguments) > 1 else None
    return [Write(call, method, base, key, value, first)]


def stored(write: Write) -> Node | None:
    """The expression that a write stores. `Write.value` is the target itself for an assignment."""
    value = write.value
    if value and write.action == "set" and write.node.kind != "keyword":
        return assigned(value)
    return value
