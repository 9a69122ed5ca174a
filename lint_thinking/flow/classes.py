"""The project's classes: their hierarchy, their members, and what annotations name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from lint_thinking.flow.cells import Place
from lint_thinking.flow.program import Program
from lint_thinking.flow.symbols import Symbols
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import Write, read_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import Scopes

CONSTRUCTORS = ("__init__", "__post_init__", "model_post_init", "__attrs_post_init__")


def is_constructor(scope: n.Scope) -> bool:
    """A validator of pydantic's runs as the object is made, too."""
    validates = isinstance(scope, n.Function) and scope.has_decorator("model_validator")
    return validates or scope.name in CONSTRUCTORS


class Classes:
    def __init__(self, program: Program, scopes: Scopes, symbols: Symbols) -> None:
        self._scopes, self._symbols = scopes, symbols
        self.all = program.all(n.Class)
        self._ancestry: dict[n.Class, list[n.Class]] = {}
        self._subtypes: dict[n.Class, list[n.Class]] = {}
        self._places: dict[tuple[n.Class, str], Place] = {}
        self._shared, self._kin = cache(self._find_shared), cache(self._find_kin)
        self.declared_fields = cache(self._declared_fields)
        self._writes = {cls: list(_writes_to_self(cls)) for cls in self.all}
        self._below: dict[n.Class, list[n.Class]] = defaultdict(list)
        self._by_name: dict[str, list[n.Class]] = defaultdict(list)
        self._fields: dict[n.Class, set[str]] = {}
        #: The classes that define a member themselves, by its name.
        self.definers: dict[str, list[n.Class]] = defaultdict(list)
        for cls in self.all:
            self._by_name[cls.name].append(cls)
        for cls in self.all:
            for ancestor in self.ancestry(cls):
                self._below[ancestor].append(cls)
            stored = {key for key, write in self._writes[cls] if write.key == key}
            self._fields[cls] = stored | {bind.name for bind in cls.own(n.Bind)}
            for name in self._fields[cls] | {method.name for method in cls.own(n.Function)}:
                self.definers[name].append(cls)

    def named_by(self, node: Node) -> list[n.Class]:
        node = node.base if isinstance(node, n.Index) else node
        found = self._symbols.of(node)
        return [symbol for symbol in found if isinstance(symbol, n.Class)]

    def ancestry(self, cls: n.Class) -> list[n.Class]:
        """The class itself first, and each base before its own bases."""
        if cls not in self._ancestry:
            self._ancestry[cls] = [cls]
            bases = [base for node in cls.bases for base in self.named_by(node)]
            line = [cls, *(a for base in bases for a in self.ancestry(base) if a is not cls)]
            self._ancestry[cls] = list(dict.fromkeys(reversed(line)))[::-1]
        return self._ancestry[cls]

    def inherits(self, cls: n.Class, *names: str) -> bool:
        bases = (base for ancestor in self.ancestry(cls) for base in ancestor.bases)
        return any(n.last_name(b.base if isinstance(b, n.Index) else b) in names for b in bases)

    def subtypes(self, cls: n.Class) -> list[n.Class]:
        """The class, those below it and, for a protocol, those that have all of its methods."""
        if cls not in self._subtypes:
            found = list(self._below[cls])
            bases = [n.last_name(b.base if isinstance(b, n.Index) else b) for b in cls.bases]
            names = [method.name for method in cls.own(n.Function)]
            if "Protocol" in bases and names:
                found += self.having(names)
            self._subtypes[cls] = list(dict.fromkeys(found))
        return self._subtypes[cls]

    def having(self, names: list[str]) -> list[n.Class]:
        """The classes that have all of these members."""
        candidates = {d: None for cls in self.definers.get(names[0], ()) for d in self._below[cls]}
        return [cls for cls in candidates if all(self.has(cls, name) for name in names)]

    def has(self, cls: n.Class, name: str) -> bool:
        return self.has_field(cls, name) or bool(self.methods(cls, name))

    def has_field(self, cls: n.Class, name: str) -> bool:
        return any(name in self._fields[ancestor] for ancestor in self.ancestry(cls))

    def methods(self, cls: n.Class, name: str, skip: int = 0) -> list[n.Function]:
        """With a property's setter, and without `@overload` stubs."""
        for ancestor in self.ancestry(cls)[skip:]:
            found = [m for m in self._scopes.defined(ancestor, name) if isinstance(m, n.Function)]
            if found:
                return [method for method in found if not method.has_decorator("overload")]
        return []

    def _declared_fields(self, cls: n.Class) -> list[str]:
        """In the order that a generated constructor takes them."""
        statements = (s for ancestor in reversed(self.ancestry(cls)) for s in ancestor.body.kids)
        declared = (s for s in statements if isinstance(s, (n.Declare, n.Assign)) and s.annotation)
        return list(dict.fromkeys(n.last_name(statement.kids[0]) for statement in declared))

    def is_record(self, cls: n.Class) -> bool:
        """Whether its objects are plain values: no method changes one once it is built."""
        return cls not in self._stateful and "Protocol" not in map(n.last_name, cls.bases)

    @cached_property
    def _stateful(self) -> set[n.Class]:
        return {
            below
            for cls, writes in self._writes.items()
            if any(
                write.node.scope.name not in CONSTRUCTORS or _is_empty_store(write.value)
                for _, write in writes
            )
            for below in self._below[cls]
        }

    def field(self, cls: n.Class, name: str) -> Place:
        """One cell for all the classes that can share an object and define the field.

        class Chat(Agent):
            def reset(self): self.turns = []  # The same cell as `turns` in `Agent`.
        """
        if (cls, name) not in self._places:
            sharing = [a for a in self.ancestry(cls) if name in self._fields[a]]
            self._places[cls, name] = self._shared(tuple(sharing or self.ancestry(cls)[-1:]), name)
        return self._places[cls, name]

    def _find_shared(self, definers: tuple[n.Class, ...], name: str) -> Place:
        sharing = list(definers)
        for definer in sharing:
            kin = self._kin(definer)
            sharing += (
                a
                for a in self.definers.get(name, ())
                if a in kin and name in self._fields[a] and a not in sharing
            )
        owner = min(sharing, key=lambda each: (len(self.ancestry(each)), each.position))
        return self._places.setdefault((owner, name), Place("field", owner, name))

    def _find_kin(self, cls: n.Class) -> set[n.Class]:
        """The classes that one of its objects can also be an instance of."""
        return {ancestor for below in self._below[cls] for ancestor in self.ancestry(below)}

    def spelt(self, node: Node, name: str) -> list[n.Class]:
        """The classes that a word in a quoted annotation can mean."""
        symbols = self._symbols.in_file(node.tree, name)
        return [s for s in symbols or [*self._by_name.get(name, ())] if isinstance(s, n.Class)]


def _writes_to_self(cls: n.Class) -> Iterator[tuple[str, Write]]:
    """Each change that a method makes to a field or to what it holds, with the field's name."""
    for method in cls.own(n.Function):
        receiver = method.receiver
        for use in method.find(n.Name) if receiver else ():
            if receiver and use.name == receiver.name:
                yield from (
                    (w.key, w) for w in writes_through(use) if w.action in ("set", "augment")
                )
                access = use.parent
                field = access.name if isinstance(access, n.Attribute) else ""
                while field and (read := read_of(access)) and read.base.order < access.order:
                    yield from ((f".{field}", write) for write in writes_through(access))
                    inner, access = access, access.parent
                    if inner is not getattr(access, "base", None):
                        break


def _is_empty_store(value: Node | None) -> bool:
    """A constructor that makes an empty container means to fill it later."""
    is_empty = isinstance(value, (n.List, n.Dict)) and not value.kids
    return is_empty or n.last_name(value) in ("defaultdict", "deque", "OrderedDict")
