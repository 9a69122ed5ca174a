"""Which bindings a name can refer to. A binding is a bind, param, alias, function or class."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict

from lint_thinking.flow.control import JUMPS, LOOPS, leaves
from lint_thinking.syntax.tree import SCOPES, Node, Tree

_Table = dict[tuple[Node, str], list[Node]]


def binder(binding: Node) -> Node:
    """The statement, clause or item that makes a binding."""
    node = binding.parent if binding.kind in ("bind", "attr", "index") else binding
    while node.kind in ("tuple", "list", "star"):
        node = node.parent
    return node


def assigned(target: Node) -> Node | None:
    """The expression that an assignment gives to `target`, where it is written out."""
    parent = target.parent
    if parent.kind == "tuple":
        values = assigned(parent)
        parallel = values and values.kind == "tuple" and len(values.kids) == len(parent.kids)
        return values.kids[parent.kids.index(target)] if values and parallel else None
    plain = parent.kind in ("assign", "walrus") and target is not parent.kids[-1]
    return parent.kids[-1] if plain else None


class Scopes:
    def __init__(self) -> None:
        self._tables: dict[Tree, _Table] = {}
        self._reaching: dict[Node, list[Node]] = {}
        self._owners: dict[Node, Node] = {}

    def _table(self, tree: Tree) -> _Table:
        if tree not in self._tables:
            shared = {
                (node.scope, name): node.kind
                for node in tree.of_kind("global", "nonlocal")
                for name in node.value
            }
            table: _Table = defaultdict(list)
            bindings = tree.of_kind("bind", "param", "alias", "function", "class")
            for node in sorted(bindings, key=lambda binding: binding.order):
                if node.parent.kind == "declare" and node.scope.kind != "class":
                    continue
                owner, name = self._written_in(node), node.name
                while kind := shared.get((owner, name)):
                    if owner.kind == "module":
                        break
                    owner = tree.root if kind == "global" else owner.scope
                self._owners[node] = owner
                table[owner, name].append(node)
            self._tables[tree] = table
        return self._tables[tree]

    @staticmethod
    def _written_in(binding: Node) -> Node:
        if binding.kind == "param":
            return binding.parent.parent
        made_by = binder(binding)
        return made_by.parent if made_by.kind == "clause" else binding.scope

    def owner(self, binding: Node) -> Node:
        """The scope or comprehension whose variable this is."""
        self._table(binding.tree)
        return self._owners.get(binding) or binding.scope

    def defined(self, scope: Node, name: str) -> list[Node]:
        return self._table(scope.tree).get((scope, name), [])

    def uses(self, binding: Node) -> list[Node]:
        owner, name = self.owner(binding), binding.name
        names = binding.tree.named("name", name)
        low = bisect_left(names, owner.first, key=lambda node: node.order)
        high = bisect_left(names, owner.order, key=lambda node: node.order)
        augments = [b for b in self.defined(owner, name) if b.parent.kind == "augment"]
        return [use for use in (*names[low:high], *augments) if binding in self.reaching(use)]

    def reaching(self, use: Node) -> list[Node]:
        """The bindings whose value `use` can read, in source order."""
        if use not in self._reaching:
            self._reaching[use] = self._resolve(use)
        return self._reaching[use]

    def _resolve(self, use: Node) -> list[Node]:
        table, inner, nested = self._table(use.tree), use, False
        while inner.kind != "module":
            outer = inner.parent
            if outer.kind == "comp" and use not in outer.kids[1].kids[1]:
                if found := table.get((outer, use.value)):
                    return found
            elif outer.kind in SCOPES and inner.kind == "block":
                found = table.get((outer, use.value))
                if found and not (nested and outer.kind == "class"):
                    if nested or len(found) == 1:
                        return found
                    return _Reach(use, outer, found).result()
                nested = True
            inner = outer
        return []


class _Reach:
    """Walks backwards from a use until every path has met a binding."""

    def __init__(self, use: Node, scope: Node, bindings: list[Node]) -> None:
        self._use = use
        self._found = {b for b in bindings if b.kind != "param" and b.scope is not scope}
        self._local = [b for b in bindings if b not in self._found]

    def result(self) -> list[Node]:
        inner = self._use
        for outer in self._use.ancestors():
            if self._step_out(inner, outer):
                break
            inner = outer
        else:
            self._found.update(b for b in self._local if b.kind == "param")
        return sorted(self._found, key=lambda binding: binding.order)

    def _inside(self, node: Node) -> list[Node]:
        low = bisect_left(self._local, node.first, key=lambda binding: binding.order)
        high = bisect_left(self._local, node.order + 1, key=lambda binding: binding.order)
        return self._local[low:high]

    def _step_out(self, inner: Node, outer: Node) -> bool:
        kids = outer.kids
        if outer.kind == "block":
            before = kids[: bisect_left(kids, inner.order, key=lambda kid: kid.order)]
            return any(self._through(statement) for statement in reversed(before))
        if outer.kind == "for" and inner is kids[2] and self._through(kids[0]):
            return True
        if outer.kind in LOOPS and not (outer.kind == "for" and inner is kids[1]):
            self._anywhere_in(kids[-2])
            return outer.kind == "while" and inner is kids[1] and self._through(kids[0])
        if outer.kind == "try" and inner is not kids[0]:
            self._found.update(self._inside(kids[0]))
        elif outer.kind == "if":
            self._found.update(
                b for arm in kids if arm.order < inner.first for b in self._inside(arm.kids[0])
            )
        elif outer.kind in ("with", "handler", "case", "arm", "and", "or"):
            return any(self._through(kid) for kid in reversed(kids) if kid.order < inner.first)
        elif outer.kind in ("ifexp", "comp"):
            self._found.update(b for kid in kids if kid is not inner for b in self._inside(kid))
        return False

    def _anywhere_in(self, body: Node) -> None:
        self._found.update(
            binding
            for binding in self._inside(body)
            if not leaves(binding.statement.parent, JUMPS[:2])
        )

    def _through(self, node: Node) -> bool:
        """Collect the bindings that outlast `node`; say whether every path through it meets one."""
        inside = self._inside(node)
        if not inside:
            return False
        kids = node.kids
        if node.kind in ("block", "with", "arm", "case", "handler"):
            return leaves(node) or any(self._through(kid) for kid in reversed(kids))
        if node.kind in LOOPS:
            self._anywhere_in(node)
            return False
        if node.kind == "if":
            self._found.update(b for arm in kids for b in self._inside(arm.kids[0]))
            return self._through_all(kids) and not kids[-1].kids[0]
        if node.kind == "match":
            return self._through_all(kids[1:]) and kids[-1].kids[0].kind == "is_any"
        if node.kind == "try":
            if self._through(kids[-1]):
                return True
            body = self._through(kids[-2]) or self._through(kids[0])
            return self._through_all(kids[1:-2]) and body
        self._found.update(inside)
        return True

    def _through_all(self, branches: list[Node]) -> bool:
        ends = [leaves(branch) or self._through(branch) for branch in branches]
        return all(ends)
