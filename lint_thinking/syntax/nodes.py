"""The typed nodes that the analysis reads. Each class fills its fields from one row's parts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from lint_thinking.findings import Location

if TYPE_CHECKING:
    from lint_thinking.syntax.tree import Tree

N = TypeVar("N", bound="Node")
#: What a row's kids were lowered to: a node, None for an absent part, or a list for a group.
Parts = list[Any]


class Node:
    __slots__ = ("_form", "end", "first", "kids", "order", "parent", "scope", "start", "tree")

    kids: list[Node]
    #: The module is its own parent.
    parent: Node
    #: The function, class or module whose body holds this node.
    scope: Scope
    tree: Tree
    start: int
    end: int
    #: The subtree is `tree.nodes[first : order + 1]`.
    first: int
    order: int

    def fill(self, value: Any, parts: Parts) -> None:
        pass

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.tree.path}:{self.at.line} {self.text[:50]!r}>"

    def __contains__(self, other: Node) -> bool:
        return self.first <= other.order <= self.order and other.tree is self.tree

    @property
    def text(self) -> str:
        """For quoting and for fixes. No decision may read it: it holds comments and layout."""
        return self.tree.text[self.start : self.end]

    @property
    def at(self) -> Location:
        return self.tree.locate(self.start, self.end)

    @property
    def position(self) -> tuple[str, int]:
        """Sorts nodes the same way whatever order the files were read in."""
        return self.tree.path, self.order

    @property
    def label(self) -> object:
        """What the node holds besides its kids."""
        return None

    @property
    def form(self) -> tuple[object, ...]:
        """Equal for two nodes that are the same code, however it is laid out."""
        try:
            return self._form
        except AttributeError:
            parts = ((_ALIKE.get(type(n), type(n)), n.label, len(n.kids)) for n in self.walk())
            self._form: tuple[object, ...] = tuple(parts)
            return self._form

    @property
    def statement(self) -> Node:
        node = self
        while not isinstance(node.parent, Block) and node is not node.parent:
            node = node.parent
        return node

    def walk(self) -> list[Node]:
        return self.tree.nodes[self.first : self.order + 1]

    def find(self, kind: type[N]) -> list[N]:
        """The nodes of one class in this subtree, nested functions included."""
        return self.tree.between(kind, self.first, self.order)

    def named(self, kind: type[N], word: str) -> list[N]:
        """Those of `find` that spell `word`."""
        return self.tree.named_between(kind, word, self.first, self.order)

    def ancestors(self) -> Iterator[Node]:
        """The nodes around this one, innermost first, up to the body of its scope."""
        node, body = self, self.scope.body
        while node is not body and node is not node.parent:
            node = node.parent
            yield node

    def enclosing(self, kind: type[N]) -> N | None:
        node, body = self, self.scope.body
        while node is not body and node is not node.parent:
            if isinstance(node := node.parent, kind):
                return node
        return None


class Named(Node):
    __slots__ = ("name",)
    name: str

    def fill(self, value: Any, parts: Parts) -> None:
        self.name = value

    @property
    def label(self) -> object:
        return self.name


class Operation(Node):
    __slots__ = ("operator",)
    operator: str

    def fill(self, value: Any, parts: Parts) -> None:
        self.operator = value

    @property
    def label(self) -> object:
        return self.operator


class Unary(Node):
    __slots__ = ("value",)
    value: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.value = parts[0]


# Expressions


class Name(Named):
    __slots__ = ()


class Bind(Named):
    """A name that is assigned."""

    __slots__ = ()


class Const(Node):
    __slots__ = ("value",)
    value: str | int | float | bool | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.value = value

    @property
    def label(self) -> object:
        return self.value


class Text(Node):
    """An f-string; its kids are its literal parts and its expressions."""

    __slots__ = ()


class Other(Node):
    """An expression that nothing looks into, such as `...` or `a < b < c`."""

    __slots__ = ()


class Attribute(Named):
    __slots__ = ("base",)
    base: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.name, self.base = value, parts[0]


class Index(Node):
    __slots__ = ("base", "key")
    base: Node
    key: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.base, self.key = parts


class Slice(Node):
    __slots__ = ("base", "lower", "step", "upper")
    base: Node
    lower: Node | None
    upper: Node | None
    step: Node | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.base, self.lower, self.upper, self.step = parts

    @property
    def label(self) -> object:
        return self.lower is None, self.upper is None


class Keyword(Named):
    __slots__ = ("value",)
    value: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.name, self.value = value, parts[0]


class Star(Unary):
    __slots__ = ()


class Spread(Unary):
    """`**value`"""

    __slots__ = ()


class Call(Named):
    """Its `name` is the last identifier of what it calls, or empty."""

    __slots__ = ("arguments", "awaited", "callee", "positional", "receiver")
    callee: Node
    receiver: Node | None
    arguments: tuple[Node, ...]
    positional: list[Node]
    awaited: bool

    def fill(self, value: Any, parts: Parts) -> None:
        callee, *given = parts
        self.callee, self.arguments, self.awaited = callee, tuple(given), bool(value)
        self.name = callee.name if isinstance(callee, (Name, Attribute)) else ""
        self.receiver = callee.base if isinstance(callee, Attribute) else None
        self.positional = [each for each in given if not isinstance(each, (Keyword, Spread))]

    @property
    def keywords(self) -> dict[str, Node]:
        if len(self.positional) == len(self.arguments):
            return {}
        return {each.name: each.value for each in self.arguments if isinstance(each, Keyword)}

    @property
    def spreads(self) -> list[Node]:
        if len(self.positional) == len(self.arguments):
            return []
        return [each.value for each in self.arguments if isinstance(each, Spread)]

    def argument(self, position: int) -> Node | None:
        return self.positional[position] if position < len(self.positional) else None


class Display(Node):
    """A list, tuple or set that is written out; its kids are its items."""

    __slots__ = ()


class List(Display):
    __slots__ = ()


class Tuple(Display):
    __slots__ = ()


class Set(Display):
    __slots__ = ()


class Pair(Node):
    __slots__ = ("key", "value")
    key: Node
    value: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.key, self.value = parts


class Dict(Node):
    __slots__ = ("entries",)
    entries: list[Pair | Spread]

    def fill(self, value: Any, parts: Parts) -> None:
        self.entries = parts


class Clause(Node):
    """`for target in source if condition` in a comprehension."""

    __slots__ = ("conditions", "source", "target")
    target: Node
    source: Node
    conditions: list[Node]

    def fill(self, value: Any, parts: Parts) -> None:
        self.target, self.source, *self.conditions = parts


class Comprehension(Node):
    __slots__ = ("clauses", "element", "shape")
    #: `list`, `set`, `generator`, or `dict`, whose element is a `Pair`.
    shape: str
    element: Node
    clauses: list[Clause]

    def fill(self, value: Any, parts: Parts) -> None:
        self.shape, self.element, self.clauses = value, parts[0], parts[1:]

    @property
    def conditions(self) -> list[Node]:
        return [test for clause in self.clauses for test in clause.conditions]


class IfExp(Node):
    __slots__ = ("body", "otherwise", "test")
    body: Node
    test: Node
    otherwise: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.body, self.test, self.otherwise = parts


class BoolOp(Operation):
    """`and` or `or` of its kids."""

    __slots__ = ()


class Binary(Operation):
    """One operator between all of its kids."""

    __slots__ = ()


class Compare(Operation):
    __slots__ = ("left", "right")
    left: Node
    right: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.operator, (self.left, self.right) = value, parts


class Not(Unary):
    __slots__ = ()


class Negative(Unary):
    __slots__ = ()


class Walrus(Node):
    __slots__ = ("target", "value")
    target: Node
    value: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.target, self.value = parts


class Yield(Node):
    __slots__ = ("value",)
    value: Node | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.value = parts[0]


class YieldFrom(Unary):
    __slots__ = ()


# Statements


class Block(Node):
    """Its kids are its statements."""

    __slots__ = ()


class Scope(Named):
    __slots__ = ("body",)
    body: Block

    def own(self, kind: type[N]) -> list[N]:
        """The nodes of one class in the body, less those of nested functions and classes."""
        return [node for node in self.body.find(kind) if node.scope is self]


class Module(Scope):
    __slots__ = ()

    def fill(self, value: Any, parts: Parts) -> None:
        self.name, self.body = "", parts[0]


class Parameter(Named):
    __slots__ = ("annotation", "default", "sign")
    #: `*`, `**`, `=` for a keyword-only parameter, or empty.
    sign: str
    annotation: Node | None
    default: Node | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.name = value.lstrip("*=")
        self.sign = value.removesuffix(self.name)
        self.annotation, self.default = parts

    @property
    def function(self) -> Function:
        assert isinstance(self.parent, Function)
        return self.parent


class Function(Scope):
    """A `def`, or a lambda, whose name is `<lambda>` and whose body is one `return`."""

    __slots__ = ("decorators", "parameters", "returns")
    decorators: list[Node]
    parameters: list[Parameter]
    returns: Node | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.name = value
        self.decorators, self.parameters, self.returns, self.body = parts

    @property
    def is_lambda(self) -> bool:
        return self.name == "<lambda>"

    @property
    def owner(self) -> Class | None:
        """The class that this is a method of."""
        return self.scope if isinstance(self.scope, Class) and not self.is_lambda else None

    @property
    def only_forwards(self) -> bool:
        """Its body is one call and nothing else, so it counts as no level of depth."""
        return len(self.body.kids) == 1 and len(self.body.find(Call)) == 1

    def has_decorator(self, *names: str) -> bool:
        return bool(self.decorators) and any(last_name(each) in names for each in self.decorators)

    @property
    def receiver(self) -> Parameter | None:
        """`self` or `cls`."""
        first = self.parameters[0] if self.parameters and self.owner else None
        return (
            first if first and not first.sign and not self.has_decorator("staticmethod") else None
        )


class Class(Scope):
    __slots__ = ("bases", "decorators")
    decorators: list[Node]
    bases: list[Node]

    def fill(self, value: Any, parts: Parts) -> None:
        self.name = value
        self.decorators, self.bases, self.body = parts


class Do(Unary):
    """An expression as a statement."""

    __slots__ = ()


class Assign(Node):
    __slots__ = ("annotation", "targets", "value")
    targets: list[Node]
    annotation: Node | None
    value: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.targets, self.value = parts[: 1 if value else -1], parts[-1]
        self.annotation = parts[1] if value else None


class Declare(Node):
    """`target: annotation` with no value."""

    __slots__ = ("annotation", "target")
    target: Node
    annotation: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.target, self.annotation = parts[:2]


class Augment(Operation):
    __slots__ = ("target", "value")
    target: Node
    value: Node

    def fill(self, value: Any, parts: Parts) -> None:
        self.operator, (self.target, self.value) = value, parts


class Jump(Node):
    __slots__ = ()


class Return(Jump):
    __slots__ = ("value",)
    value: Node | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.value = parts[0]


class Raise(Jump):
    __slots__ = ("error",)
    error: Node | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.error = parts[0]


class Break(Jump):
    __slots__ = ()


class Continue(Jump):
    __slots__ = ()


class Pass(Node):
    """Docstrings are lowered to this too."""

    __slots__ = ()


class Assert(Unary):
    __slots__ = ()


class Delete(Node):
    """Its kids are its targets."""

    __slots__ = ()


class Alias(Named):
    """`from module import member as name`. A plain import has no `member`."""

    __slots__ = ("member", "module")
    module: str
    member: str

    def fill(self, value: Any, parts: Parts) -> None:
        self.name, self.module, self.member = value


class Import(Node):
    __slots__ = ()


class Nonlocal(Node):
    __slots__ = ("names",)
    names: list[str]

    def fill(self, value: Any, parts: Parts) -> None:
        self.names = value


class Global(Nonlocal):
    __slots__ = ()


class Arm(Node):
    """An `if`, an `elif`, or an `else`, which has no test."""

    __slots__ = ("body", "test")
    test: Node | None
    body: Block

    def fill(self, value: Any, parts: Parts) -> None:
        self.test, self.body = parts


class If(Node):
    __slots__ = ("arms",)
    arms: list[Arm]

    def fill(self, value: Any, parts: Parts) -> None:
        self.arms = parts


class While(Node):
    __slots__ = ("body", "otherwise", "test")
    test: Node
    body: Block
    otherwise: Block | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.test, self.body, self.otherwise = parts


class For(Node):
    __slots__ = ("body", "otherwise", "source", "target")
    target: Node
    source: Node
    body: Block
    otherwise: Block | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.target, self.source, self.body, self.otherwise = parts


class WithItem(Node):
    __slots__ = ("target", "value")
    value: Node
    target: Node | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.value, self.target = parts


class With(Node):
    __slots__ = ("body", "items")
    items: list[WithItem]
    body: Block

    def fill(self, value: Any, parts: Parts) -> None:
        *self.items, self.body = parts


class Handler(Node):
    __slots__ = ("body", "caught", "target")
    caught: Node | None
    target: Node | None
    body: Block

    def fill(self, value: Any, parts: Parts) -> None:
        self.caught, self.target, self.body = parts


class Try(Node):
    __slots__ = ("body", "cleanup", "handlers", "otherwise")
    body: Block
    handlers: list[Handler]
    otherwise: Block | None
    cleanup: Block | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.body, *self.handlers, self.otherwise, self.cleanup = parts


class Case(Node):
    __slots__ = ("body", "guard", "pattern")
    pattern: Node
    guard: Node | None
    body: Block

    def fill(self, value: Any, parts: Parts) -> None:
        self.pattern, self.guard, self.body = parts

    @property
    def subject(self) -> Node:
        return self.parent.kids[0]


class Match(Node):
    __slots__ = ("cases", "subject")
    subject: Node
    cases: list[Case]

    def fill(self, value: Any, parts: Parts) -> None:
        self.subject, *self.cases = parts


# Patterns


class ValuePattern(Unary):
    __slots__ = ()


class CapturePattern(Node):
    """`pattern as target`, a bare name, `*name` or `_`."""

    __slots__ = ("pattern", "target")
    pattern: Node | None
    target: Node | None

    def fill(self, value: Any, parts: Parts) -> None:
        self.pattern, self.target = parts


class OrPattern(Node):
    __slots__ = ()


class SequencePattern(Node):
    __slots__ = ()


class MappingPattern(Node):
    __slots__ = ("pairs",)
    pairs: list[Pair]

    def fill(self, value: Any, parts: Parts) -> None:
        self.pairs = parts


class ClassPattern(Node):
    __slots__ = ("cls", "keywords")
    cls: Node
    keywords: list[Keyword]

    def fill(self, value: Any, parts: Parts) -> None:
        self.cls, self.keywords = parts[0], [part for part in parts if isinstance(part, Keyword)]


_ALIKE: dict[type, type] = {Bind: Name}


def last_name(node: Node | None) -> str:
    """The last identifier of a name, an attribute, a definition or what a call calls."""
    return node.name if isinstance(node, Named) else ""


def string_of(node: Node | None) -> str | None:
    return node.value if isinstance(node, Const) and isinstance(node.value, str) else None


def integer_of(node: Node | None) -> int | None:
    return node.value if isinstance(node, Const) and type(node.value) is int else None
