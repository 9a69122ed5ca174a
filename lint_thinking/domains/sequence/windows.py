"""Tells a window that slides on every turn from a cut that is made rarely."""

from __future__ import annotations

from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node


def slides(cut: Node) -> bool:
    """`if len(messages) > 40: del messages[:-10]` leaves room to grow, and so does not."""
    if isinstance(cut, n.Call) and "maxlen" in cut.keywords:
        return True
    tests = [
        outer.test
        for outer in cut.ancestors()
        if isinstance(outer, (n.Arm, n.While)) and outer.test and outer.scope is cut.scope
        if isinstance(outer, n.Arm) or _limit(outer.test)
    ]
    bounds = [bound for each in cut.find(n.Slice) for bound in (each.lower, each.upper)]
    kept = {_negated(bound) for bound in bounds if bound} - {None}
    if not kept:  # One message at a time, down to the limit.
        return not bounds and len(tests) == 1 and _limit(tests[0]) is not None
    if not tests and cut.scope.own(n.Return)[:-1]:
        return False  # It may leave early, under a test of its own.
    return all((limit := _limit(test)) is not None and _size(limit) in kept for test in tests)


def _limit(test: Node) -> Node | None:
    """`limit` in `len(messages) > limit`."""
    is_length = isinstance(test, n.Compare) and n.last_name(test.left) == "len"
    return test.kids[-1] if is_length and test.label in (">", ">=") else None


def _size(node: Node) -> object:
    return node.value if isinstance(node, n.Const) else node.form


def _negated(bound: Node) -> object:
    """The size `n` in `-n`."""
    if isinstance(bound, n.Const) and isinstance(bound.value, int) and bound.value < 0:
        return -bound.value
    return _size(bound.value) if isinstance(bound, n.Negative) else None
