"""Does `probe()` run when `m` is a system message, and when it is a user's?"""

from textwrap import dedent, indent

import pytest

from lint_thinking.flow.build import build_graph
from lint_thinking.flow.program import Program
from lint_thinking.flow.samples import Member, Sample
from lint_thinking.flow.simulation import runs
from lint_thinking.syntax.nodes import Bind, Call
from lint_thinking.syntax.parse import summarize
from lint_thinking.syntax.tree import Tree

PRELUDE = """
from library import HumanMessage, SystemMessage as Instructions, Speaker
LIFTED = frozenset({"system", *("developer",)})
GROWING = ["user"]
GROWING.append(setting)

class Role(Enum):
    SYSTEM = "system"
    USER = auto()

class Message:
    role: str

    @property
    def is_system(self):
        return self.role == "system"

class Rules(Message):
    role: Literal["system"] = "system"

class Question(Message):
    role = "user"

def field(source, key):
    return source.get(key) if isinstance(source, dict) else getattr(source, key, None)

def has_role(message, role):
    if message is None:
        return False
    return message.role == role

def convert(messages: list[Message]):
    for m in messages:
"""
SYSTEM = Sample({"role": "system"}, frozenset({"SystemMessage"}))
USER = Sample({"role": "user"}, frozenset({"HumanMessage"}))

SYSTEM_ONLY = [
    'if m["role"] == "system": probe()',
    'if m.get("role", "user") != "system": continue\nprobe()',
    'if m.role == "user": pass\nelse: probe()',
    'role = getattr(m, "role", None) or "user"\nif role.lower() in LIFTED: probe()',
    'if isinstance(m, dict): role = m["role"]\nelse: role = m.role\nif role in LIFTED: probe()',
    'if (role := m.role) and role.startswith("sys"): probe()',
    'if field(m, "role") == "system": probe()',
    'if has_role(m, "system"): probe()',
    "if m.is_system: probe()",
    'assert m.role == "system"\nprobe()',
    "if m.role is Role.SYSTEM: probe()",
    "if m.role.value == Role.SYSTEM.value: probe()",
    "if m.role != Role.USER: probe()",
    "if m.role == Speaker.SYSTEM: probe()",
    "if isinstance(m, Instructions): probe()",
    "if not isinstance(m, (str, HumanMessage)): probe()",
    "if isinstance(m, Rules): probe()",
    "if isinstance(m, Question): return\nprobe()",
    'match m:\n    case {"role": "user" | "tool"}: pass\n    case _: probe()',
    'match m.role:\n    case other if other != "system": continue\nprobe()',
    'plain = m.model_dump()\nplain["role"] == "system" and probe()',
    'x = [probe() for _ in m.parts if m.role == "system"]',
    'if m.role == "user":\n    if flag: continue\n    else: break\nprobe()',
]
OTHERS = {
    "probe()": (True, True),
    'if m.role == "system" and flag: probe()': (None, False),
    'if m.role == "system" or flag: probe()': (True, None),
    'if m.role == "user" and flag: continue\nprobe()': (True, None),
    'if other.role == "system": probe()': (None, None),
    "if m.role in GROWING: probe()": (None, None),
    "if m.content: probe()": (None, None),
    'm = load()\nif m.role == "system": probe()': (None, None),
}


def answers(body):
    text = dedent(PRELUDE) + indent(body, " " * 8) + "\n"
    tree = Tree("app.py", text, summarize(text))
    graph = build_graph(Program([tree]))
    probe, subject = tree.named(Call, "probe")[0], tree.named(Bind, "m")[0]
    return tuple(runs(graph, probe, subject, sample) for sample in (SYSTEM, USER))


@pytest.mark.parametrize("body", SYSTEM_ONLY)
def test_every_spelling_of_one_test(body):
    assert answers(body) == (True, False)


@pytest.mark.parametrize(("body", "expected"), OTHERS.items())
def test_what_the_sample_does_not_decide_is_unknown(body, expected):
    assert answers(body) == expected


def test_a_member_stands_for_any_text():
    text = 'for m in ms:\n    if m.signature.startswith("own:"): probe()\n'
    tree = Tree("app.py", text, summarize(text))
    probe, subject = tree.named(Call, "probe")[0], tree.named(Bind, "m")[0]
    block = Sample({"signature": Member("signature")})
    assert runs(build_graph(Program([tree])), probe, subject, block) is None
