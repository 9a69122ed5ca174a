"""Which bindings a name can refer to."""

from __future__ import annotations

from collections import defaultdict
from operator import attrgetter

from lint_thinking.syntax.cfg import ControlFlow
from lint_thinking.syntax.nodes import (
    Alias,
    Assign,
    Bind,
    Class,
    Clause,
    Comprehension,
    Declare,
    Display,
    Function,
    Global,
    Module,
    Named,
    Node,
    Nonlocal,
    Parameter,
    Scope,
    Star,
    Walrus,
)
from lint_thinking.syntax.tree import Tree

#: A binding is a `Bind`, `Parameter`, `Alias`, `Function` or `Class`.
_Table = dict[tuple[Node, str], list[Named]]


def binder(target: Node) -> Node:
    """The statement, clause or item that assigns to a target."""
    node = target.parent
    while isinstance(node, (Display, Star)):
        node = node.parent
    return node


def assigned(target: Node) -> Node | None:
    """The expression that an assignment gives to `target`, where it is written out."""
    parent = target.parent
    if isinstance(parent, Display):
        values = assigned(parent)
        if not isinstance(values, Display) or len(values.kids) != len(parent.kids):
            return None
        starred = any(isinstance(kid, Star) for kid in (*values.kids, *parent.kids))
        return None if starred else values.kids[parent.kids.index(target)]
    if isinstance(parent, Assign):
        return parent.value if target in parent.targets else None
    return parent.value if isinstance(parent, Walrus) and target is parent.target else None


class Scopes:
    def __init__(self) -> None:
        self._tables: dict[Tree, _Table] = {}
        self._owners: dict[Node, Node] = {}
        self._clause_variables: dict[Tree, set[str]] = defaultdict(set)
        self._flows: dict[Scope, ControlFlow] = {}
        self._reaching: dict[Named, list[Named]] = {}
        self._live: dict[Scope, tuple[dict[Node, int], dict[Named, int]]] = {}

    def flow(self, scope: Scope) -> ControlFlow:
        if scope not in self._flows:
            self._flows[scope] = ControlFlow(scope)
        return self._flows[scope]

    def _table(self, tree: Tree) -> _Table:
        if tree in self._tables:
            return self._tables[tree]
        statements = [*tree.all(Nonlocal), *tree.all(Global)]
        shared = {(node.scope, name): node for node in statements for name in node.names}
        table: _Table = defaultdict(list)
        kinds: tuple[type[Named], ...] = (Bind, Parameter, Alias, Function, Class)
        bindings = [node for kind in kinds for node in tree.all(kind)]
        for node in sorted(bindings, key=attrgetter("order")):
            if isinstance(node.parent, Declare) and not isinstance(node.scope, Class):
                continue
            owner = _written_in(node)
            while isinstance(owner, (Function, Class)) and (to := shared.get((owner, node.name))):
                owner = tree.root if isinstance(to, Global) else owner.scope
            self._owners[node] = owner
            table[owner, node.name].append(node)
            if isinstance(owner, Comprehension):
                self._clause_variables[tree].add(node.name)
        self._tables[tree] = table
        return table

    def owner(self, binding: Node) -> Node:
        """The scope or comprehension whose variable this is."""
        if binding not in self._owners:
            self._table(binding.tree)
        return self._owners.get(binding) or binding.scope

    def defined(self, owner: Node, name: str) -> list[Named]:
        return self._table(owner.tree).get((owner, name), [])

    def home(self, use: Named) -> Node | None:
        """The scope or comprehension whose variable a name reads. None for a builtin."""
        table, nested = self._table(use.tree), False
        if (use.scope, use.name) in table and use.name not in self._clause_variables[use.tree]:
            return use.scope
        inner: Node = use
        while not isinstance(inner, Module):
            outer = inner.parent
            if isinstance(outer, Scope) and inner is outer.body:
                if (outer, use.name) in table and not (nested and isinstance(outer, Class)):
                    return outer
                nested = True
            elif (
                isinstance(outer, Comprehension)
                and (outer, use.name) in table
                and use not in outer.clauses[0].source
            ):
                return outer
            inner = outer
        return None

    def reaching(self, use: Named) -> list[Named]:
        """The bindings whose value a name can read, in source order."""
        if use not in self._reaching:
            self._reaching[use] = self._find_reaching(use)
        return self._reaching[use]

    def _find_reaching(self, use: Named) -> list[Named]:
        home = self.home(use)
        found = self.defined(home, use.name) if home else []
        if len(found) < 2 or home is not use.scope:
            return found
        scope = use.scope
        live, bits = self._live_bindings(scope)
        flow = self.flow(scope)
        step = flow.step_of(use)
        before = live.get(step, 0)
        return [
            binding
            for binding in found
            if binding not in bits
            or before & bits[binding]
            or (isinstance(binding.parent, Walrus) and flow.step_of(binding) is step)
        ] or found

    def _live_bindings(self, scope: Scope) -> tuple[dict[Node, int], dict[Named, int]]:
        """Reaching definitions: for each step, a bit for each binding that can be in force."""
        if scope in self._live:
            return self._live[scope]
        flow = self.flow(scope)
        own: list[Named] = [*scope.own(Bind), *scope.own(Alias), *scope.own(Function)]
        own += scope.parameters if isinstance(scope, Function) else []
        own = [binding for binding in own if self._owners.get(binding) is scope]
        bits = {binding: 1 << number for number, binding in enumerate(own)}
        by_name: dict[str, int] = defaultdict(int)
        for binding, bit in bits.items():
            by_name[binding.name] |= bit
        made: dict[Node, int] = defaultdict(int)
        replaced: dict[Node, int] = defaultdict(int)
        for binding, bit in bits.items():
            step = flow.step_of(binding)
            made[step] |= bit
            replaced[step] |= by_name[binding.name]
        live = {flow.entry: 0}
        work = [flow.entry]
        while work:
            step = work.pop()
            after = live[step] & ~replaced[step] | made[step]
            for later in flow.successors[step]:
                if later not in live or after & ~live[later]:
                    live[later] = live.get(later, 0) | after
                    work.append(later)
        self._live[scope] = live, bits
        return live, bits


def _written_in(binding: Node) -> Node:
    if isinstance(binding, Parameter):
        return binding.function
    made_by = binder(binding)
    in_clause = isinstance(made_by, Clause) and binding in made_by.target
    return made_by.parent if in_clause else binding.scope


def class_around(node: Node) -> Class | None:
    """The class whose method, or whose method's inner function, has the node."""
    scope = node.scope
    while isinstance(scope, Function):
        scope = scope.scope
    return scope if isinstance(scope, Class) else None
