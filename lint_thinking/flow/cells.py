"""What the flow graph is made of: cells that hold values, and edges between them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Literal, NamedTuple

from lint_thinking.syntax.fields import ANY, ITEM
from lint_thinking.syntax.nodes import Function, Node, Parameter

#: The keys that lead from a cell's value to a part of it: `("messages", ITEM)`.
Path = tuple[str, ...]


@dataclass(eq=False, slots=True)
class Place:
    """A cell that is no expression."""

    #: A `variable` is one that other functions see. An `external` is a library's attribute.
    kind: Literal["field", "variable", "external", "result", "temporary"]
    #: The class, the scope, the function, or the code that needs the temporary.
    owner: Node
    name: str = ""

    @property
    def position(self) -> tuple[str, int, str, str]:
        return *self.owner.position, self.kind, self.name

    @property
    def is_shared(self) -> bool:
        """Whether its value outlives the call that stores it."""
        return self.kind in ("field", "variable", "external")


Cell = Node | Place


def node_of(cell: Cell) -> Node:
    return cell.owner if isinstance(cell, Place) else cell


class Grade(IntEnum):
    """What a link rests on."""

    RESOLVED = 0
    TYPED = 1
    GUESSED = 2


class Op(Enum):
    SAME = "is"
    COPY = "is a shallow copy of, or holds the items of"
    #: `+=`, which changes a list in place but not a string.
    EXTEND = "is extended by"
    CLONE = "is a deep copy or another encoding of"
    PUT = "holds, under the key"
    GET = "is the part, under the key, of"
    MAP = "is a list with an item made from each item of"
    DERIVE = "is computed from"
    PASS = "may be, after a call that cannot be seen into"


@dataclass(eq=False, slots=True)
class Edge:
    """`target` <op> `source`."""

    source: Cell
    target: Cell
    op: Op
    #: The code that does it. For an edge into or out of a function, the call.
    node: Node
    key: str = ""
    grade: Grade = Grade.RESOLVED
    #: 1 into a function, -1 out of one.
    crossing: int = 0
    #: It changes the target's object, which every alias of the target then sees.
    mutates: bool = False
    #: It fills a record's field at construction. The record carries that value with it too.
    builds: bool = False
    #: It gives a method its `self`.
    receives: bool = False
    #: It enters or leaves a function that copies any data, which another edge sums up.
    summed_up: bool = False
    #: Keys that a copy does not take over.
    hides: frozenset[str] = frozenset()


def keys_match(one: str, other: str) -> bool:
    if one == other or ANY in (one, other):
        return True
    return (one == ITEM and other.isdigit()) or (other == ITEM and one.isdigit())


class Token(NamedTuple):
    """Something that can be called, or whose attributes can be looked up."""

    #: A `subtype` is an instance of the class or of one below it. An `object` is what a call of
    #: something from a `library` gives, or an attribute of that. An `appender` is `items.append`.
    kind: Literal[
        "function", "class", "instance", "subtype", "module", "library", "object", "appender"
    ]
    node: Node | None = None
    #: A module's path, or the dotted name of something from a library.
    name: str = ""
    #: How many of a function's positional parameters are already filled.
    filled: int = 0
    #: The function was handed to a decorator.
    decorated: bool = False


class Link(NamedTuple):
    """A place that runs a function: a call, a read of a property, a `with`, a thread's start."""

    site: Node
    function: Function
    grade: Grade
    #: The arguments that are written out.
    arguments: dict[Parameter, Node]
    #: Mappings that are spread into the call with `**`.
    spreads: tuple[Node, ...] = ()
    #: The function is handed over, and someone else decides when and how often it runs.
    deferred: bool = False
