"""Aliases that nothing changes are skipped, and no value is lost by it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import Rules, State
from lint_thinking.syntax.fields import ITEM
from tests.graphs import calls, linked

START = """
def same(value): return value
def add(items, item): items.append(item)
a, b, c = [], {}, [{}]
"""
STEPS = [
    "X = Y", "X = [Y]", 'X = {"k": Y}', 'X = Y["k"]', 'X = Y["other"]', "X = Y[0]", "X = Y[key]",
    "X = list(Y)", "X = same(Y)", "X.append(Y)", "X.append(source())", "add(X, source())",
    'X["k"] = Y', 'X["k"] = source()', "X[key] = source()", "X.update(Y)", "X += Y",
    'X["k"].append(source())', "for X in Y: pass",
]  # fmt: skip
variables = st.sampled_from("abc")
statements = st.builds(
    lambda step, x, y: step.replace("X", x).replace("Y", y),
    st.sampled_from(STEPS),
    variables,
    variables,
)


def argument(graph):
    (sink,) = calls(graph, "sink")
    return sink.arguments[0]


@settings(max_examples=150)
@given(st.lists(statements, max_size=8), st.sampled_from([(), (ITEM,), ("k",), ("k", ITEM)]))
def test_the_same_values_are_found_with_and_without_skipping(lines, path):
    graph = linked(START + "\n".join([*lines, "sink(a)"]))
    start, rules = [State(argument(graph), path)], Rules(inside=True, deepest=3)
    skipping = backward(graph, start, rules).states
    graph.may_change = lambda cell, path: True
    assert backward(graph, start, rules).states == skipping


@pytest.mark.parametrize(
    ("source", "is_scalar"),
    [
        ('x = f"{name}"\nsink(x)', True),
        ('x = "a" + name\nsink(x)', True),
        ("x = len(items) if flag else 0\nsink(x)", True),
        ("def f(x: str): sink(x)", True),
        ('x = [] if flag else "a"\nsink(x)', False),
        ("x = None\nsink(x)", False),
        ('def f(x="a"): sink(x)', False),
        ("def f(content: str): sink(content)", False),
    ],
)
def test_which_values_are_known_to_be_text_or_numbers(source, is_scalar):
    graph = linked(source)
    assert (argument(graph) in graph.scalars) is is_scalar


def test_a_change_under_one_key_says_nothing_of_another():
    graph = linked('a = {}\nsink(a)\na["k"] = source()')
    (made,) = graph.scopes.reaching(argument(graph))
    assert graph.may_change(made, ("k",))
    assert not graph.may_change(made, ("other",))
