"""Which functions a call runs, on what evidence, and what libraries do with their arguments."""

import pytest

from lint_thinking.flow.build import build_graph
from lint_thinking.flow.cells import Grade
from lint_thinking.flow.program import Program
from lint_thinking.flow.solver import forward
from lint_thinking.flow.states import Rules, State
from lint_thinking.flow.tokens import MOST_OBJECTS
from lint_thinking.syntax.fields import ITEM
from tests.graphs import calls, linked, parsed

RESOLVED, TYPED, GUESSED = Grade
CLASSES = """
class Base:
    def send(self, m): ...
class Claude(Base):
    def send(self, m): ...
    def count(self, m): ...
class Plain(Base): ...
class Mailer:
    def send(self, m): ...
    def attach(self, m): ...
"""
FAMILY = {"Base": TYPED, "Claude": TYPED}
SENDERS = {
    "Claude().send(1)": {"Claude": RESOLVED},
    "Plain().send(1)": {"Base": RESOLVED},
    'ALL = {"a": Claude, "b": Mailer}\nALL[name]().send(1)': {
        "Claude": RESOLVED,
        "Mailer": RESOLVED,
    },
    "ALL = {}\ndef register(cls): ALL[cls.name] = cls\nregister(Claude)\n"
    "def f(name): ALL.get(name)().send(1)": {"Claude": RESOLVED},
    "class Sub(Claude):\n  def go(self): super().send(1)": {"Claude": RESOLVED},
    "def f(p: Base): p.send(1)": FAMILY,
    'def f(p: "Base | None"): p.send(1)': FAMILY,
    "def f(all: list[Base]):\n  for p in all: p.send(1)": FAMILY,
    "def f(p: Claude): p.send(1)\nf(Mailer())": {"Claude": TYPED, "Mailer": RESOLVED},
    "class P(Protocol):\n  def attach(self, m): ...\ndef f(p: P): p.send(1)": {"Mailer": TYPED},
    'Tree = Union[Claude, list["Tree"]]\ndef f(p: Tree): p.send(1)': {"Claude": TYPED},
    "def f(p): p.send(1)": {"Base": GUESSED, "Claude": GUESSED, "Mailer": GUESSED},
    "def f(p):\n  p.attach(1)\n  p.send(1)": {"Mailer": GUESSED},
    "def f(client): client.messages.send(1)": {},
    "def f(p): p.count(1)": {},
    "import httpx\nhttpx.Client().send(1)": {},
}
IMPORTS = """
import asyncio, copy, json, threading
from collections import defaultdict, deque
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import chain, groupby
from typing import cast
def take(first, value=None): sink(value)
"""
CARRIED = [
    "partial(take, 1)(source())",
    "partial(take, value=source())(1)",
    "take(*(1, source()))",
    'take(1, **{"value": source()})',
    "def relay(*a, **k): take(*a, **k)\nrelay(1, value=source())",
    "threading.Thread(target=take, args=(1, source()))",
    "asyncio.to_thread(take, 1, source())",
    "loop.run_in_executor(None, take, 1, source())",
    "pool.submit(take, 1, source())",
    "class C:\n  @property\n  def p(self): return source()\nsink(C().p)",
    "class C:\n  @p.setter\n  def p(self, v): sink(v)\nC().p = source()",
    "class C:\n  def __call__(self, v): sink(v)\nC()(source())",
    "class C:\n  @classmethod\n  def of(cls, v): sink(v)\nC.of(source())",
    "class C:\n  @staticmethod\n  def of(v): sink(v)\nC().of(source())",
    'class C:\n  def do_x(self, v): sink(v)\ngetattr(C(), f"do_{name}")(source())',
    "class B:\n  def f(self, v): sink(v)\nclass C(B):\n  def f(self): super().f(source())",
    "@retry(3)\ndef f(v): return v\nsink(f(source()))",
    "@contextmanager\ndef f(): yield source()\nwith f() as x: sink(x)",
    "@dataclass\nclass C:\n  v: int = field(default_factory=lambda: source())\nsink(C().v)",
    "items = []\nadd = items.append\nadd(source())\nsink(items[0])",
    # One row of each kind in the library's table
    "sink(cast(int, source()))",
    "sink(asyncio.wait_for(source(), 1))",
    "sink(deque(sorted([source()])).popleft())",
    "sink(next(chain([], [source()])))",
    "sink(next(iter([]), source()))",
    "sink(next(chain.from_iterable([[source()]])))",
    "sink(next(filter(None, [source()])))",
    "sink(json.loads(json.dumps([source()]).encode())[0])",
    "for x in asyncio.gather(other, source()): sink(x)",
    "for i, x in enumerate([source()]): sink(x)",
    "for a, b in zip(other, [source()]): sink(b)",
    "for key, group in groupby([source()]): sink(next(group))",
    'for k, v in {"k": source()}.items(): sink(v)',
    'for v in {"k": source()}.copy().values(): sink(v)',
    'sink(dict(other, k=source())["k"])',
    'sink(other.model_copy(update={"k": source()}).k)',
    "sink(next(map(lambda x: x[0], [[source()]])))",
    "sink(reduce(lambda total, x: x, [source()]))",
    "sink(defaultdict(lambda: source())[name])",
    'v = ContextVar("v")\nv.set(source())\nsink(v.get())',
]
NOT_CARRIED = [
    "partial(take, source())(1)",
    "threading.Thread(target=take, args=(source(), 1))",
    "sink(cast(source(), 1))",
    "sink(len(source()))",
    "sink(source().strip())",
    "for i, x in enumerate([source()]): sink(i)",
    "for a, b in zip(other, [source()]): sink(a)",
    'sink(dict({"k": source()}, k=1)["k"])',
    "def list(x): return []\nsink(list([source()])[0])",
    "class A:\n  def __init__(self): self.v = source()\nclass B:\n  v = 1\nsink(B().v)",
    "def logged(f):\n  def inner(v): return f(v)\n  return inner\n"
    "@logged\ndef a(v): ...\n@logged\ndef b(v): sink(v)\na(source())",
]
PROJECTS = {
    "re-exported": {
        "app.py": "from pkg import give as g\nsink(g())",
        "pkg/__init__.py": "from .inner import *",
        "pkg/inner.py": "def give(): return source()",
    },
    "set-from-another-module": {
        "app.py": "import state\nstate.value = source()",
        "state.py": "value = None\ndef read(): sink(value)",
    },
    "imports-in-a-circle": {
        "app.py": "from b import lost, give\nkept = source()\nlost()\nsink(give())",
        "b.py": "import app\nfrom app import lost\ndef give(): return app.kept",
    },
    "stars-in-a-circle": {
        "app.py": "from b import *\nsink(give(missing))",
        "b.py": "from app import *\ndef give(x): return source()",
    },
}


def arrives(files, path=(), grade=RESOLVED):
    graph = linked(files)
    trace = forward(graph, [State(calls(graph, "source")[0])], Rules(grade=grade))
    return any(trace.has(sink.argument(0), path) for sink in calls(graph, "sink"))


@pytest.mark.parametrize(("body", "expected"), SENDERS.items())
def test_a_link_has_the_grade_of_its_evidence(body, expected):
    graph = linked(CLASSES + body)
    links = [
        k for call in calls(graph, "send") + calls(graph, "count") for k in graph.callees(call)
    ]
    assert {link.function.owner.name: link.grade for link in links} == expected


@pytest.mark.parametrize("body", CARRIED)
def test_carried_without_a_guess(body):
    assert arrives(IMPORTS + body)


@pytest.mark.parametrize("body", NOT_CARRIED)
def test_not_carried_even_by_a_guess(body):
    assert not arrives(IMPORTS + body, grade=GUESSED)


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_carried_between_files(files):
    assert arrives(files)


@pytest.mark.parametrize("body", ["sink(unknown([source()]))", "later(take, 1, [source()])"])
def test_an_unknown_call_passes_values_and_runs_callbacks_as_a_guess(body):
    assert arrives(IMPORTS + body, (ITEM,), GUESSED)
    assert not arrives(IMPORTS + body, (ITEM,), TYPED)


def test_what_a_library_gives_is_known_by_its_dotted_name():
    graph = linked("from anthropic import Anthropic as A\napi = A().messages\napi.create()")
    callee = calls(graph, "create")[0].callee
    assert graph.library_names(callee) == ["anthropic.Anthropic().messages.create"]


def test_wiring_a_library_carries_no_objects_over_the_last_edges():
    source = """
        class Notes:
            def trim(self): ...

        def keep(box):
            box.notes = Notes()
            return box.notes
    """
    graphs = [
        build_graph(Program([parsed(source)]), extend=extend)
        for extend in (lambda flow: None, lambda flow: flow.settle())
    ]
    assert len({sum(map(len, graph.held.values())) for graph in graphs}) == 1


def test_a_guess_that_fits_too_many_classes_keeps_those_on_the_topic():
    steps = "".join(f"class Step{n}:\n    def apply(self): pass\n" for n in range(MOST_OBJECTS))
    chat = "class Chat:\n    def apply(self): return self.messages\n"
    program = Program([parsed(steps + chat + "def run(step): step.apply()\n")])
    graph = build_graph(program, topics=["messages"])
    (call,) = calls(graph, "apply")
    assert [link.function.owner.name for link in graph.callees(call)] == ["Chat"]
    assert graph.crowded
