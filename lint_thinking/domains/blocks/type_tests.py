"""Finds the test that treats two types of block differently, which is the line to change."""

from __future__ import annotations

from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.flow.simulation import Simulation
from lint_thinking.map.blocks import THINKING
from lint_thinking.map.routes import lookups
from lint_thinking.map.type_switches import TypeSwitch
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import Guard, conditions
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.tree import remembered


def telling_test(switch: TypeSwitch, kind: str, other: str) -> Node | None:
    """The first test that comes out differently for two kinds of block."""
    for form in switch.forms:
        if found := _first_difference(
            switch.simulations(kind)[form], switch.simulations(other)[form]
        ):
            return found
    lost = [use for use in switch.keeping(kind) if use not in switch.uses(other)]
    tests = [test for use in lost for test in conditions(use.top, switch.code)]
    return tests[-1] if tests else next((use.node for use in lost), None)


def _first_difference(one: Simulation, other: Simulation) -> Node | None:
    for node in _tests_and_calls(one.code):
        if isinstance(node, n.Case):
            guard = Guard(node, True)
            if one.allows(guard) != other.allows(guard) and one.runs(node) is not False:
                differs = node.guard and one.holds(node.guard) != other.holds(node.guard)
                return node.guard if differs else node.pattern
        elif _is_test(node) and one.holds(node) != other.holds(node):
            if one.runs(node) is False and other.runs(node) is False:
                continue
            inner = map(_first_difference, one.enter(node), other.enter(node))
            return next(filter(None, inner), node)
        elif isinstance(node, n.Call) and one.runs(node) is not False:
            inner = map(_first_difference, one.enter(node), other.enter(node))
            if found := next(filter(None, inner), None):
                return found
    return None


@remembered
def _tests_and_calls(code: Node) -> list[Node]:
    """In the order in which they run."""
    found = (x for x in code.walk() if isinstance(x, (n.Case, n.Call)) or _is_test(x))
    return sorted(found, key=lambda x: x.pattern.order if isinstance(x, n.Case) else x.order)


def _is_test(node: Node) -> bool:
    parent = node.parent
    if isinstance(node, (n.Compare, n.Not)) or n.last_name(node) in ("isinstance", "hasattr"):
        return isinstance(node, (n.Compare, n.Not, n.Call))
    in_test = isinstance(parent, n.BoolOp) and not isinstance(parent.parent, (n.Assign, n.Keyword))
    in_test = in_test and not _gives_a_default(parent)
    in_clause = isinstance(parent, n.Clause) and node in parent.conditions
    is_plain = not isinstance(node, n.BoolOp)
    return is_plain and (in_test or in_clause or getattr(parent, "test", None) is node)


def _gives_a_default(either: Node) -> bool:
    """`str(block.get("text") or "")`"""
    return either.label == "or" and isinstance(either.kids[-1], (n.Const, n.Dict, n.Display))


def line_to_change(trip: RoundTrip, test: Node) -> Node:
    """The list of types, where the test takes it from a constant."""
    if isinstance(test, n.Compare) and test.operator.endswith("in"):
        for made in lookups.sources(trip.graph, [(test.right, ())]):
            listed = made.kids[1] if isinstance(made, n.Call) and made.kids[1:] else made
            if made not in test and any(n.string_of(kid) == THINKING for kid in listed.kids):
                return listed if listed.tree is test.tree else test
    return test
