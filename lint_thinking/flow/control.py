"""What must hold for a node to run, read from the shape of its function."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.syntax.tree import Node

JUMPS = ("return", "raise", "continue", "break")
LOOPS = ("for", "while")


class Guard(NamedTuple):
    """A test that is true, a `case` that matches, or an `if` or `match` that is passed through."""

    node: Node
    holds: bool


def leaves(node: Node, jumps: tuple[str, ...] = JUMPS) -> bool:
    """Whether a statement or block always ends in one of `jumps`."""
    if node.kind in ("block", "arm", "with", "handler", "case"):
        return bool(node.kids) and leaves(node.kids[-1], jumps)
    if node.kind == "if":
        return not node.kids[-1].kids[0] and all(leaves(arm, jumps) for arm in node.kids)
    if node.kind == "try":
        return all(leaves(part, jumps) for part in node.kids[:-2])
    return node.kind in jumps


def may_leave(node: Node) -> bool:
    if node.kind in ("block", "if", "match"):
        return any(may_leave(kid) for kid in node.kids)
    return node.kind in JUMPS or (node.kind in ("arm", "case") and may_leave(node.kids[-1]))


def guards(node: Node, within: Node | None = None) -> list[Guard]:
    """Outermost first. Those that also guard `within` as a whole are left out."""
    found: list[Guard] = []
    inner = node
    for outer in node.ancestors():
        if inner is within:
            break
        found += reversed(list(_guards_in(outer, inner)))
        inner = outer
    return found[::-1]


def _guards_in(outer: Node, inner: Node) -> Iterator[Guard]:
    kind, kids = outer.kind, outer.kids
    earlier = (kid for kid in kids if kid.order < inner.first)
    if kind == "block":
        yield from (Guard(s, True) for s in earlier if s.kind in ("if", "match") and may_leave(s))
    elif kind == "if":
        yield from (Guard(arm.kids[0], False) for arm in earlier)
    elif kind == "match":
        yield from (Guard(case, False) for case in earlier if case.kind == "case")
    elif kind in ("arm", "while") and inner is kids[1] and kids[0]:
        yield Guard(kids[0], True)
    elif kind == "case" and inner is kids[2]:
        yield Guard(outer, True)
    elif kind == "ifexp" and inner is not kids[1]:
        yield Guard(kids[1], inner is kids[0])
    elif kind in ("and", "or"):
        yield from (Guard(operand, kind == "and") for operand in earlier)
    elif kind == "comp" and inner is kids[0]:
        yield from (Guard(test, True) for clause in kids[1:] for test in clause.kids[2:])


def tests_of(guard: Guard) -> list[Node]:
    """The expressions that decide a guard."""
    node = guard.node
    if node.kind == "case":
        return [part for part in (node.parent.kids[0], *node.kids[:2]) if part]
    if node.kind == "match":
        return [node.kids[0]]
    if node.kind != "if":
        return [node]
    jumps = [jump for jump in node.walk() if jump.kind in JUMPS and jump.scope is node.scope]
    inner = (g for jump in jumps for g in guards(jump, node) if g.node.kind not in ("if", "match"))
    return list(dict.fromkeys(test for g in inner for test in tests_of(g)))


def conditions(node: Node, within: Node | None = None) -> list[Node]:
    return [test for guard in guards(node, within) for test in tests_of(guard)]


def loops_around(node: Node) -> list[Node]:
    """The `for`, `while` and comprehension clauses that repeat a node, innermost first."""
    found, inner = [], node
    for outer in node.ancestors():
        if outer.kind in LOOPS and inner is not outer.kids[-1]:
            if outer.kind == "while" or inner is outer.kids[2]:
                found.append(outer)
        elif outer.kind == "comp" and inner is outer.kids[0]:
            found += reversed(outer.kids[1:])
        inner = outer
    return found


def filters_of(comp: Node) -> list[Node]:
    """The `if` tests of a comprehension."""
    return [test for clause in comp.kids[1:] for test in clause.kids[2:]]


def extent(loop: Node) -> Node:
    """The code that a loop or a clause repeats."""
    return loop.parent if loop.kind == "clause" else loop


def enclosing(node: Node, *kinds: str) -> Node | None:
    return next((outer for outer in node.ancestors() if outer.kind in kinds), None)


def can_follow(first: Node, second: Node) -> bool:
    """Whether `second` can run after `first` in one function, without going round a loop."""
    if first.order >= second.order:
        return False
    jumps = JUMPS if all(second in extent(loop) for loop in loops_around(first)) else JUMPS[:2]
    for outer in first.ancestors():
        if second in outer:
            if outer.kind in ("if", "match", "ifexp"):
                return first.parent.kind != "block" and _in_test(first, outer)
            return True
        if outer.kind == "block" and leaves(outer, jumps) and not _is_caught(outer, second):
            return False
    return False


def _in_test(node: Node, branching: Node) -> bool:
    if branching.kind == "if":
        return any(node in arm.kids[0] for arm in branching.kids)
    return node in branching.kids[branching.kind == "ifexp"]


def _is_caught(block: Node, later: Node) -> bool:
    attempt = enclosing(block, "try")
    return bool(attempt and block in attempt.kids[0] and later not in attempt.kids[0])
