"""What must hold for a node to run, read from the shape of its function."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.syntax.nodes import (
    Arm,
    Block,
    BoolOp,
    Case,
    Clause,
    Comprehension,
    For,
    Handler,
    If,
    IfExp,
    Jump,
    Match,
    Node,
    Try,
    While,
    With,
)
from lint_thinking.syntax.tree import remembered

Loop = For | While | Clause
_GUARDING = (Block, If, Match, Arm, While, Case, IfExp, BoolOp, Comprehension)


class Guard(NamedTuple):
    """A test that is true, a `case` that matches, or an `if` or `match` that is passed through."""

    node: Node
    holds: bool


def leaves(node: Node, jumps: tuple[type[Jump], ...] = (Jump,)) -> bool:
    """Whether a statement or block always ends in one of `jumps`."""
    if isinstance(node, (Block, Arm, With, Handler, Case)):
        return bool(node.kids) and leaves(node.kids[-1], jumps)
    if isinstance(node, If):
        return node.arms[-1].test is None and all(leaves(arm, jumps) for arm in node.arms)
    if isinstance(node, Try):
        return all(leaves(part, jumps) for part in (node.body, *node.handlers))
    return isinstance(node, jumps)


def may_leave(node: Node) -> bool:
    if isinstance(node, (Block, If, Match)):
        return any(map(may_leave, node.kids))
    return isinstance(node, Jump) or (isinstance(node, (Arm, Case)) and may_leave(node.body))


def guards(node: Node, within: Node | None = None) -> list[Guard]:
    """Outermost first. Those that also guard `within` as a whole are left out."""
    found: list[Guard] = []
    body = node.scope.body
    while node is not within and node is not body and node is not node.parent:
        if isinstance(node.parent, _GUARDING):
            found += _own_guards(node)
        node = node.parent
    return found[::-1]


@remembered
def _own_guards(node: Node) -> list[Guard]:
    """Those that its parent puts on it, innermost first."""
    return list(_guards_in(node.parent, node))[::-1]


@remembered
def _early_exits(block: Node) -> list[Guard]:
    return [Guard(s, True) for s in block.kids if isinstance(s, (If, Match)) and may_leave(s)]


def _guards_in(outer: Node, inner: Node) -> Iterator[Guard]:
    earlier = (kid for kid in outer.kids if kid.order < inner.first)
    if isinstance(outer, Block):
        yield from (guard for guard in _early_exits(outer) if guard.node.order < inner.first)
    elif isinstance(outer, If):
        yield from (Guard(arm.kids[0], False) for arm in earlier)
    elif isinstance(outer, Match):
        yield from (Guard(case, False) for case in earlier if isinstance(case, Case))
    elif isinstance(outer, (Arm, While)) and inner is outer.body and outer.test:
        yield Guard(outer.test, True)
    elif isinstance(outer, Case) and inner is outer.body:
        yield Guard(outer, True)
    elif isinstance(outer, IfExp) and inner is not outer.test:
        yield Guard(outer.test, inner is outer.body)
    elif isinstance(outer, BoolOp):
        yield from (Guard(operand, outer.operator == "and") for operand in earlier)
    elif isinstance(outer, Comprehension) and inner is outer.element:
        yield from (Guard(test, True) for test in outer.conditions)


@remembered
def exits_of(branching: Node) -> list[Jump]:
    """The jumps that leave an `if` or `match`, and so guard what follows it."""
    return [
        jump
        for jump in branching.find(Jump)
        if jump.scope is branching.scope
        and not any(isinstance(o, (For, While, Try)) and o in branching for o in jump.ancestors())
    ]


def tests_of(guard: Guard) -> list[Node]:
    """The expressions that decide a guard."""
    node = guard.node
    if isinstance(node, Case):
        return [part for part in (node.subject, node.pattern, node.guard) if part]
    if isinstance(node, Match):
        return [node.subject]
    if not isinstance(node, If):
        return [node]
    inner = (g for jump in exits_of(node) for g in guards(jump, node))
    tests = (test for g in inner if not isinstance(g.node, (If, Match)) for test in tests_of(g))
    return list(dict.fromkeys(tests))


def conditions(node: Node, within: Node | None = None) -> list[Node]:
    return [test for guard in guards(node, within) for test in tests_of(guard)]


def loops_around(node: Node) -> list[Loop]:
    """The `for`, `while` and comprehension clauses that repeat a node, innermost first."""
    found: list[Loop] = []
    inner = node
    for outer in node.ancestors():
        if isinstance(outer, (For, While)):
            if inner is outer.body or (isinstance(outer, While) and inner is outer.test):
                found.append(outer)
        elif isinstance(outer, Comprehension) and inner is outer.element:
            found += reversed(outer.clauses)
        inner = outer
    return found


def extent(loop: Loop) -> Node:
    """The code that a loop or a clause repeats."""
    return loop.parent if isinstance(loop, Clause) else loop


def affirmed(node: Node, within: Node | None = None) -> list[Node]:
    """The tests that are true where a node runs, with `a and b` taken apart."""
    found: list[Node] = []
    work = [guard.node for guard in guards(node, within) if guard.holds]
    for test in work:
        is_both = isinstance(test, BoolOp) and test.operator == "and"
        (work if is_both else found).extend(test.kids if is_both else [test])
    return found
