"""The solver: does what `source()` gives reach `sink(...)`, and where in its argument?"""

import random

import pytest

from lint_thinking.flow import solver
from lint_thinking.flow.cells import Grade, Op
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import Rules, State
from lint_thinking.flow.worklist import Worklist
from lint_thinking.syntax.fields import ITEM
from lint_thinking.syntax.nodes import Name, Node
from tests.graphs import calls, linked

HELPERS = """
from copy import deepcopy
def same(value): return value
def twice(value): return same(same(value))
def boxed(value): return {"k": value}
def add(items, item): items.append(item)
def again(value): return again(value) if flag else value
"""
ARRIVES = {
    "x = source()\nsink(x)": (),
    "sink([source()])": (ITEM,),
    'sink({"k": [source()]})': ("k", ITEM),
    'x = {"k": source()}\nsink(x.get("k"))': (),
    "a, b = 1, source()\nsink(b)": (),
    "for x in [source()]: sink(x)": (),
    "sink([x for x in [source()]][1:] + other)": (ITEM,),
    "sink(boxed(twice(source())))": ("k",),
    "sink(again(source()))": (),
    "def items(): yield source()\nsink(items())": (ITEM,),
    # Changes in place
    "a = []\nb = a\nb.append(source())\nsink(a)": (ITEM,),
    "a = []\nb = a\na.append(source())\nsink(b)": (ITEM,),
    "a = []\nadd(a, source())\nsink(a)": (ITEM,),
    'a = []\nbox = {"k": a}\nbox["k"].append(source())\nsink(a)': (ITEM,),
    'a = [{}]\nb = list(a)\nb[0]["k"] = source()\nsink(a[0])': ("k",),
}
NEVER_ARRIVES = [
    "x = source()\nx = 1\nsink(x)",
    'x = {"k": source()}\nsink(x["other"])',
    "a, b = 1, source()\nsink(a)",
    'sink({**boxed(source()), "k": 1})',
    'sink(f"{source()}")',
    "same(source())\nsink(same(other))",
    "twice(source())\nsink(twice(other))",
    "again(source())\nsink(again(other))",
    "a, b = [], []\nadd(a, source())\nadd(b, 1)\nsink(b)",
    "a = []\nb = list(a)\nb.append(source())\nsink(a)",
    'a = [{}]\nb = deepcopy(a)\nb[0]["k"] = source()\nsink(a)',
]
NEEDS = [
    ('sink(f"{source()}")', (), Rules(), Rules(derived=True)),
    ('sink(source()["k"])', (), Rules(), Rules(inside=True)),
    ("sink(unknown(source()))", (), Rules(grade=Grade.TYPED), Rules()),
    ("sink(boxed(source())[name])", (), Rules(loose_keys=False), Rules()),
    ("sink([[source()]])", (ITEM, ITEM), Rules(deepest=1), Rules()),
]


def ends(body):
    graph = linked(HELPERS + body)
    return graph, calls(graph, "source")[0], calls(graph, "sink")[0].argument(0)


def texts(cells):
    return [cell.text for cell in cells if isinstance(cell, Node)]


@pytest.mark.parametrize(("body", "path"), ARRIVES.items())
def test_a_value_is_followed_both_ways(body, path):
    graph, source, sink = ends(body)
    assert forward(graph, [State(source)]).has(sink, path)
    assert backward(graph, [State(sink, path)]).has(source, ())


@pytest.mark.parametrize("body", NEVER_ARRIVES)
def test_a_value_is_kept_apart_both_ways(body):
    graph, source, sink = ends(body)
    assert not forward(graph, [State(source)]).has(sink)
    starts = [State(sink, path) for path in [(), (ITEM,), ("k",), (ITEM, "k")]]
    assert not backward(graph, starts).has(source, ())


@pytest.mark.parametrize(("body", "path", "without", "with_it"), NEEDS)
def test_a_rule_opens_a_kind_of_step(body, path, without, with_it):
    graph, source, sink = ends(body)
    assert not forward(graph, [State(source)], without).has(sink, path)
    assert forward(graph, [State(source)], with_it).has(sink, path)


@pytest.mark.parametrize("mapped", [True, False])
def test_a_converted_list_counts_as_its_source_on_request(mapped):
    graph, source, sink = ends('sink([{"text": m.text} for m in source()])')
    assert (
        forward(graph, [State(source, (ITEM,))], Rules(mapped=mapped)).has(sink, (ITEM,)) is mapped
    )


def test_a_hook_can_tag_a_value_or_stop_it():
    graph, source, sink = ends("x = source()\nsink(deepcopy(x) if flag else x)")

    def tags(on_clone):
        rules = Rules(step=lambda _, edge, new: on_clone(new) if edge.op is Op.CLONE else new)
        return {state.tag for state in forward(graph, [State(source)], rules).by_cell[sink]}

    assert tags(lambda state: state._replace(tag="cloned")) == {None, "cloned"}
    assert tags(lambda state: None) == {None}


def test_the_way_to_an_end_leaves_out_other_calls_of_a_helper():
    graph, source, sink = ends("x = source()\nside = x\nlog(same(side))\nsink(same(x))")
    whole = forward(graph, [State(source)])
    way = whole.leading_to([State(sink)])
    assert "side" in texts(whole.nodes())
    assert set(texts(way.nodes())) == {"source()", "x", "value", "same(x)"}


def test_a_trail_is_a_shortest_way_and_its_edges_join_up():
    graph, source, sink = ends("x = source()\nfar = x\nsink(far or x)")
    trace = forward(graph, [State(source)])
    trail = trace.trail(State(sink))
    assert texts(state.cell for state, _ in trail) == ["source()", "x", "x", "far or x"]
    assert [edge.source for _, edge in trail[1:]] == [state.cell for state, _ in trail[:-1]]
    assert trace.trail(State(sink, ("k",))) == []


def test_a_bound_that_is_hit_is_shown(monkeypatch):
    graph, source, _ = ends("sink(twice(twice(source())))")
    assert forward(graph, [State(source)]).is_complete
    assert not forward(graph, [State(source)], Rules(budget=3)).is_complete
    assert graph.exhausted == []  # Whoever sets a budget answers for it.
    monkeypatch.setattr(solver, "MOST_STEPS", 3)
    assert not forward(graph, [State(source)]).is_complete
    assert graph.exhausted == [source]


def test_a_structure_that_is_put_into_itself_has_an_end():
    graph, source, sink = ends('x = source()\nwhile flag: x = {"next": x}\nsink(x)')
    trace = forward(graph, [State(source)])
    assert trace.is_complete
    assert trace.has(sink, ("next", "next"))
    assert texts(trace.stops) == ['{"next": x}']


VALUES = ["{}", "[{}]", "list({})", "same({})", "twice({})", "boxed({})", '{}["k"]', "{}[-1]"]
VALUES += ["{} or {}", "deepcopy({})", "again({})"]
CHANGES = ["{}.append({})", "add({}, {})", '{}["k"] = {}']


def random_program(seed):
    """Each statement uses earlier variables, and the changes come last."""
    chance, names, lines = random.Random(seed), ["v0", "v1"], ["v0 = source()", "v1 = []"]
    for name in (f"v{number}" for number in range(2, 9)):
        lines.append(f"{name} = " + chance.choice(VALUES).format(*chance.choices(names, k=2)))
        names.append(name)
    lines += [chance.choice(CHANGES).format(*chance.sample(names, 2)) for _ in range(2)]
    return "\n".join([*lines, f"sink({', '.join(names)})"])


@pytest.mark.parametrize("seed", range(12))
def test_the_order_of_work_changes_nothing(seed, monkeypatch):
    graph, source, sink = ends(random_program(seed))

    def answers():
        there = forward(graph, [State(source)], Rules(deepest=3))
        back = backward(graph, [State(sink, (ITEM,))], Rules(deepest=3))
        way = there.leading_to(there.states[-1:])
        trails = [[state for state, _ in there.trail(end)] for end in there.states[-5:]]
        return there.states, there.changed_states, back.states, way.states, trails

    def take_any(self):
        self.rotate(chance.randrange(len(self)))
        return self.pop()

    expected, chance = answers(), random.Random(seed)
    monkeypatch.setattr(Worklist, "take", take_any)
    assert answers() == expected


@pytest.mark.parametrize("seed", range(12))
def test_forward_and_backward_agree(seed):
    graph, source, _ = ends(random_program(seed))
    rules = Rules(deepest=3)
    there = forward(graph, [State(source)], rules)
    for name in calls(graph, "sink")[0].find(Name)[1:]:
        for path in [(), (ITEM,), ("k",)]:
            back = backward(graph, [State(name, path)], rules)
            assert back.has(source, ()) == there.has(name, path), (name.text, path)
