"""Code that a guard lets run only once: `if self.prompt is None: self.prompt = build()`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from lint_thinking.flow.graph import Graph
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import Guard, guards, leaves, loops_around
from lint_thinking.syntax.fields import is_target, read_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned

_LIFECYCLE = re.compile("init|close|clean|disconnect|stop|shutdown|reset|clear|exit")


def runs_once(graph: Graph, node: Node, is_history: Callable[[Node], bool]) -> bool:
    """Whether it runs only while the history is empty, or a variable that it then sets is."""
    value = node.statement.value if isinstance(node.statement, n.Assign) else None
    if (
        isinstance(value, n.BoolOp)
        and value.operator == "or"
        and value.kids[0].form == node.statement.kids[0].form
    ):
        return isinstance(value.kids[0], n.Attribute)  # `self.prompt = self.prompt or build()`
    if any(_is_first_turn(guard, is_history) or _lowers_its_flag(guard) for guard in guards(node)):
        return True
    return any(is_history(empty) or _is_filled(graph, empty, node) for empty in empty_before(node))


def empty_before(node: Node) -> Iterator[Node]:
    """The expressions that must be false, None or missing for a node to run."""
    for guard in guards(node):
        branch = guard.node
        if isinstance(branch, n.If):
            arm = branch.arms[0]
            if arm.test and leaves(arm, (n.Return, n.Raise)):
                yield from _empty(Guard(arm.test, False))
        elif not isinstance(branch.parent, n.While):
            yield from _empty(guard)


def _empty(guard: Guard) -> Iterator[Node]:
    test, holds = guard
    if isinstance(test, n.Not):
        yield from _empty(Guard(test.value, not holds))
    elif isinstance(test, n.BoolOp):
        if (test.operator == "and") == holds:
            for operand in test.kids:
                yield from _empty(Guard(operand, holds))
    elif isinstance(test, n.Compare):
        equal = (test.operator in ("is", "==")) == holds
        if test.operator in ("in", "not in"):
            if (test.operator == "not in") == holds and isinstance(test.left, n.Const):
                yield test
        elif isinstance(test.right, n.Const) and not test.right.value and equal:
            measured = isinstance(test.left, n.Call) and test.left.name == "len"
            if test.operator in ("is", "==", "is not", "!="):
                yield test.left.kids[-1] if measured or n.integer_of(test.right) else test.left
    elif not holds:
        yield test


def _is_filled(graph: Graph, empty: Node, node: Node) -> bool:
    """Whether the guarded code gives a lasting variable a value that is not empty."""
    scope = node.scope
    if isinstance(empty, n.Compare):  # `if "prompt" not in state:`
        bases = (x for x in scope.body.find(type(empty.right)) if x.form == empty.right.form)
        keys = {write.key for base in bases for write in writes_through(base)}
        return empty.left.label in keys
    if isinstance(empty, n.Call) and empty.name == "hasattr" and len(empty.arguments) == 2:
        name = empty.arguments[1].label
    else:
        read = read_of(empty)
        name = read.key if read else empty.name if isinstance(empty, n.Name) else None
    if isinstance(empty, n.Name) and not _outlives_the_guard(graph, empty):
        return False
    if isinstance(name, str) and _is_busy_flag(empty, name):
        return False
    called = [link.function for link in graph.callees(node)]
    for code in (scope, *called):
        targets: list[Node] = [*code.own(n.Attribute), *code.own(n.Bind), *code.own(n.Index)]
        for target in targets:
            read = read_of(target)
            same = isinstance(target, n.Bind) == isinstance(empty, n.Name)
            if same and (read.key if read else target.label) == name and is_target(target):
                value = assigned(target)
                follows = code is not scope or target.order > empty.order
                # A flag that is raised after a failure, or in some cases, is no latch.
                nested = target.enclosing(n.Handler) or target.enclosing(n.Arm)
                is_flag = isinstance(value, n.Const) and code is scope
                follows = follows and not (is_flag and nested and node not in nested)
                if follows and not (isinstance(value, n.Const) and not value.value):
                    return True
    return False


def _outlives_the_guard(graph: Graph, name: n.Name) -> bool:
    """A global, or a local that is set once in a loop; not a parameter's default being filled."""
    bindings = graph.scopes.reaching(name)
    return graph.scopes.home(name) is not name.scope or any(b.order > name.order for b in bindings)


def _is_busy_flag(flag: Node, name: str) -> bool:
    """It is lowered again when the work is done, and not only when everything is shut down."""
    lowered = (each for each in flag.tree.named(n.Attribute, name) if is_target(each))
    return any(
        getattr(assigned(each), "value", None) is False and not _LIFECYCLE.search(each.scope.name)
        for each in lowered
    )


def _is_first_turn(guard: Guard, is_history: Callable[[Node], bool]) -> bool:
    """`if len(messages) == 1:`"""
    test = guard.node
    if not (guard.holds and isinstance(test, n.Compare) and test.operator in ("==", "<=", "<")):
        return False
    measured = (
        test.left.kids[-1] if isinstance(test.left, n.Call) and test.left.name == "len" else None
    )
    return measured is not None and is_history(measured) and n.integer_of(test.right) in (1, 2)


def _lowers_its_flag(guard: Guard) -> bool:
    """`if first: first = False`, where nothing but the start raises it."""
    flag, arm = guard.node, guard.node.parent
    if not (guard.holds and isinstance(flag, (n.Name, n.Attribute)) and isinstance(arm, n.Arm)):
        return False
    targets = (each for each in flag.tree.named(Node, flag.name) if each.form == flag.form)
    values = [
        (each, value.value) for each in targets if isinstance(value := assigned(each), n.Const)
    ]
    raised = [each for each, value in values if value is True]
    at_start = all(
        each.scope.name == "__init__"
        or (isinstance(each, n.Bind) and not loops_around(each) and each.scope is flag.scope)
        for each in raised
    )
    return (
        bool(raised) and at_start and any(each in arm and value is False for each, value in values)
    )
