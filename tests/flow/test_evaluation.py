"""The evaluator on plain Python: what can `probe(...)` be given?"""

import itertools
import random
from textwrap import dedent

import pytest

from lint_thinking.flow.build import build_graph
from lint_thinking.flow.evaluation.evaluator import Evaluator
from lint_thinking.flow.evaluation.logic import Logic
from lint_thinking.flow.program import Program
from lint_thinking.syntax.nodes import Call
from lint_thinking.syntax.parse import summarize
from lint_thinking.syntax.tree import Tree


def evaluated(files):
    files = {"app.py": files} if isinstance(files, str) else files
    program = Program(
        Tree(path, dedent(text), summarize(dedent(text))) for path, text in files.items()
    )
    (call,) = program.tree("app.py").named(Call, "probe")
    ev = Evaluator(build_graph(program), lambda text: text == "marked")
    return ev, ev.evaluate(call.arguments[0])


def constants(files):
    return {outcome.value for outcome in evaluated(files)[1] if outcome.is_constant}


REACHING = {
    "the last assignment": ("x = 1\nx = 2\nprobe(x)", {2}),
    "both branches": ("x = 0\nif c:\n x = 1\nelse:\n x = 2\nprobe(x)", {1, 2}),
    "not a branch that returns": ("def f(c):\n x = 1\n if c:\n  x = 2\n  return\n probe(x)", {1}),
    "round a loop": ("x = 1\nwhile c:\n probe(x)\n x = 2", {1, 2}),
    "an alias's append": ("a = []\nb = a\nb.append(1)\nprobe(a[0])", {1}),
    "not a copy's append": ("a = [1]\nb = list(a)\nb.append(2)\nprobe(a[0])", {1}),
    "keywords": ("def f(**k):\n probe(k['a'])\nf(a=1, b=2)", {1}),
    "a partial": ("from functools import partial\ndef f(a, b):\n probe(b)\npartial(f, 1)(2)", {2}),
    "a subclass": ("class A:\n k = 1\n def f(self):\n  probe(self.k)\nclass B(A):\n k = 2", {1, 2}),
    "a dataclass": ("class A:\n k: int\n j: int\nprobe(A(1, j=2).k)", {1}),
    "an import cycle": (
        {"app.py": "from b import Y\nX = 1\nprobe(Y)", "b.py": "from app import X\nY = X"},
        {1},
    ),
    "a caller elsewhere": (
        {"app.py": "def f(x):\n probe(x)", "pkg/b.py": "import app\napp.f(1)"},
        {1},
    ),
}


EVALUATED = {
    "arithmetic": ("A = 2\nprobe(A * 3 + 1)", {7}),
    "branches stay apart": ("a = 1 if c else 2\nb = 10 if c else 20\nprobe(a + b)", {11, 22}),
    "callers stay apart": ("def f(a, b):\n probe(a + b)\nf(1, 10)\nf(2, 20)", {11, 22}),
    "a key that is replaced": ("d = {'k': 1}\nd['k'] = 2\nprobe(d['k'])", {2}),
    "a key that is removed": ("d = {'k': 1}\nd.pop('k')\nprobe(d.get('k', 3))", {3}),
    "a helper's write": ("def f(d):\n d['k'] = 2\nd = {'k': 1}\nf(d)\nprobe(d['k'])", {2}),
    "a table": ("T = {'a': 1, 'b': 2}\nprobe(T[name])", {1, 2}),
    "a default of the environment": ("import os\nprobe(int(os.getenv('N', '5')))", {5}),
    "a search": (
        "def f(s):\n for p in ('a', 'b'):\n  if s.startswith(p):\n   return 1\n return 0\n"
        "probe(f('bc'))",
        {1},
    ),
    "a loop over known keys": (
        "d = {'a': 1, 'b': 2}\nfor k in ('a',):\n del d[k]\nprobe(d.get('a', 3))",
        {3},
    ),
    "a copy that is filtered": (
        "d = {k: v for k, v in {'a': 1}.items() if k != 'a'}\nprobe(d.get('a', 3))",
        {3},
    ),
    "an unknown equals one thing": (
        "a = 1 if c == 'x' else 2\nb = 10 if c == 'y' else 20\nprobe(a + b)",
        {21, 12, 22},
    ),
    "a test of the caller's": ("def f(a):\n probe(a)\nfor x in (0, 5):\n if x:\n  f(x)", {5}),
    "a library's constructor": (
        "class A(Base):\n def __init__(self):\n  super().__init__(k=4)\nprobe(A().k)",
        {4},
    ),
    "many callers": (
        "def f(a):\n probe(a)\n" + "".join(f"f({n})\n" for n in range(150)),
        set(range(150)),
    ),
    "recursion": ("def f(n):\n return f(n + 1)\nprobe(f(0))", set()),
    "a pattern that would never finish": (
        "import re\nprobe(re.match('(a*)*b', 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'))",
        set(),
    ),
}


@pytest.mark.parametrize("kind", REACHING | EVALUATED)
def test_the_constants_that_an_expression_can_be(kind):
    files, expected = (REACHING | EVALUATED)[kind]
    assert constants(files) == expected


@pytest.mark.parametrize(("argument", "certain"), [("plain", {1, 2}), ("marked", set())])
def test_nothing_is_certain_under_an_unread_test_of_a_marked_value(argument, certain):
    ev, value = evaluated(f"name = '{argument}'\nprobe(1 if check(name) else 2)")
    assert {o.value for o, when in value.items() if ev.logic.certainly(when)} == certain


@pytest.mark.parametrize("seed", range(20))
def test_conditions_agree_with_truth_tables(seed):
    chance, logic = random.Random(seed), Logic()
    runs = frozenset(itertools.product((False, True), repeat=4))
    pool = [
        (logic.variable(i, doubtful=i == 2), frozenset(r for r in runs if r[i])) for i in range(4)
    ]
    for _ in range(60):
        (a, in_a), (b, in_b) = chance.choices(pool, k=2)
        sure = frozenset(r for r in in_a if (*r[:2], not r[2], r[3]) in in_a)
        options = [
            (a & b, in_a & in_b),
            (a | b, in_a | in_b),
            (~a, runs - in_a),
            (logic.certainly(a), sure),
        ]
        pool.append(chance.choice(options))
    for (a, in_a), (b, in_b) in itertools.combinations(pool, 2):
        assert (a is b, bool(a)) == (in_a == in_b, bool(in_a))


@pytest.mark.parametrize("count", range(1, 10))
def test_exactly_one_way_is_taken(count):
    logic = Logic()
    ways = logic.one_of("point", count)
    assert len(ways) == count and all(ways) and logic.some(ways) is logic.always
    assert not any(a & b for a, b in itertools.combinations(ways, 2))
