"""The graph and the evaluator on plain Python: what can `probe(...)` be given?"""

from textwrap import dedent

import pytest

from lint_thinking.flow.evaluation.evaluator import Evaluator
from lint_thinking.flow.evaluation.outcomes import is_constant
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.program import Program
from lint_thinking.syntax.parse import summarize
from lint_thinking.syntax.tree import Tree


class Texts:
    def __init__(self, files):
        self.files = {path: dedent(text) for path, text in files.items()}
        self.paths = sorted(files)
        self.parsed = []

    def data(self, path):
        return self.files[path].encode()

    def trees(self, paths):
        self.parsed += paths
        return [Tree(path, self.files[path], summarize(self.files[path])) for path in paths]


def probed(files):
    sources = Texts({"app.py": files} if isinstance(files, str) else files)
    graph = Graph(Program(sources, ["app.py"], sources.paths, ()))
    (call,) = [node for node in graph.program.start[0].of_kind("call") if node.name == "probe"]
    return graph, call.kids[1], sources


REACHING = {
    "the last assignment": ("x = 1\nx = 2\nprobe(x)", {2}),
    "both branches": ("x = 0\nif c:\n x = 1\nelse:\n x = 2\nprobe(x)", {1, 2}),
    "not a branch that returns": ("def f(c):\n x = 1\n if c:\n  x = 2\n  return\n probe(x)", {1}),
    "round a loop": ("x = 1\nwhile c:\n probe(x)\n x = 2", {1, 2}),
    "an alias's append": ("a = []\nb = a\nb.append(1)\nprobe(a[0])", {1}),
    "not a copy's append": ("a = [1]\nb = list(a)\nb.append(2)\nprobe(a[0])", {1}),
    "keywords": ("def f(**k):\n probe(k['a'])\nf(a=1, b=2)", {1}),
    "a generator": ("def g():\n yield 0, 1\nfor _, x in g():\n probe(x)", {1}),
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


@pytest.mark.parametrize(("files", "expected"), REACHING.values(), ids=REACHING)
def test_the_literals_that_reach_an_expression(files, expected):
    graph, node, _ = probed(files)
    assert {v.node.value for v in graph.values(node) if v.node.kind == "const"} == expected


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
    "recursion": ("def f(n):\n return f(n + 1)\nprobe(f(0))", set()),
    "a pattern that would never finish": (
        "import re\nprobe(re.match('(a*)*b', 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'))",
        set(),
    ),
}


@pytest.mark.parametrize(("files", "expected"), EVALUATED.values(), ids=EVALUATED)
def test_the_constants_that_an_expression_can_be(files, expected):
    graph, node, _ = probed(files)
    assert {o.value for o in Evaluator(graph).evaluate(node) if is_constant(o.value)} == expected


def test_only_the_files_that_a_question_needs_are_parsed():
    files = {"app.py": "from a import X\nimport b\nprobe(X)", "a.py": "X = 1", "b.py": "Y = 2"}
    graph, node, sources = probed(files)
    graph.values(node)
    assert sources.parsed == ["app.py", "a.py"]
