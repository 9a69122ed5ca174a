"""An application that keeps its history in classes of its own, behind a converter."""

import pytest

from tests.support import codes

TYPES = """
from dataclasses import dataclass, field

@dataclass
class Thought:
    text: str
    signature: str

@dataclass
class Sealed:
    data: str

@dataclass
class Said:
    text: str

@dataclass
class Turn:
    role: str
    content: list = field(default_factory=list)
"""

PROVIDER = """
import anthropic
from kinds import Said, Sealed, Thought, Turn

def wire(part):
    if isinstance(part, Thought):
        return {"type": "thinking", "thinking": part.text, "signature": part.signature}
    if isinstance(part, Sealed):
        return {"type": "redacted_thinking", "data": part.data}
    return {"type": "text", "text": part.text}

def ask(turns, system, tools):
    messages = [{"role": t.role, "content": [wire(p) for p in t.content]} for t in turns]
    reply = anthropic.Anthropic().messages.create(
        model="claude-opus-5-5", max_tokens=999, system=system, tools=tools, messages=messages
    )
    parts = []
    for block in reply.content:
        if block.type == "thinking":
            parts.append(Thought(block.thinking, block.signature))
        elif block.type == "redacted_thinking":
            parts.append(Sealed(block.data))
        else:
            parts.append(Said(block.text))
    return Turn("assistant", parts)
"""

AGENT = """
import datetime, json
from collections import deque
from pathlib import Path
from kinds import Said, Sealed, Thought, Turn
from provider import ask

class Toolbox:
    def __init__(self):
        self.specs = []
    def put(self, spec):
        self.specs.append(spec)
    def forget(self):
        self.specs.pop()

def small_toolbox():
    other = Toolbox()
    other.put({"name": "web"})
    return other

class Agent:
    def __init__(self, system):
        self.system, self.turns, self.box = system, [], Toolbox()
        self.pending, self.seen, self.shown = deque(), 0, ""
    def step(self, line):
        self.turns.append(Turn("user", [Said(line)]))
        self.turns.append(ask(self.turns, self.system, self.box.specs))
        AFTER

def main():
    agent = Agent(SYSTEM)
    START
    while True:
        agent.step(input())
"""

RESUME = """for row in json.loads(Path("saved.json").read_text()):
        parts = [Thought(p["text"], p["signature"]) for p in row["thoughts"]]
        parts += [Sealed(p["data"]) for p in row["sealed"]]
        agent.turns.append(Turn(row["role"], parts))"""
DATED = 'f"Today is {datetime.date.today()}"'


def found(after="pass", start="pass", system='"Help."'):
    agent = AGENT.replace("AFTER", after.replace("\n", "\n        "))
    agent = agent.replace("START", start).replace("SYSTEM", system)
    return codes({"kinds.py": TYPES, "provider.py": PROVIDER, "agent.py": agent}, select=["THK1"])


@pytest.mark.parametrize(
    ("after", "code"),
    [
        ('if line == "/plan":\n    self.system = "Only plan."', "THK101"),
        ('if line == "/web":\n    self.box.put({"name": "web"})', "THK102"),
        ('self.turns = [Turn("user", [Said("summary")])] + self.turns[-6:]', "THK106"),
    ],
)
def test_what_the_application_changes_is_found(after, code):
    assert found(after) == [code]


@pytest.mark.parametrize(
    "after",
    [
        "pass",
        "delegate(small_toolbox())",
        'self.pending.append(Turn("user", [Said(line)]))\n'
        "self.turns.append(self.pending.popleft())",
        "self.shown = self.turns[-1].content[-1].text\nself.shown += line",
        "while self.seen < len(self.turns):\n"
        "    self.turns[self.seen] = mask(self.turns[self.seen])\n"
        "    self.seen += 1",
    ],
    ids=["nothing", "another toolbox", "a queue", "a shown copy", "a cursor"],
)
def test_look_alikes_are_left_alone(after):
    assert found(after) == []


def test_a_saved_session_under_a_new_prompt():
    assert found(start=RESUME, system=DATED) == ["THK110"]
    assert found(start=RESUME) == []
    assert found(system=DATED) == []


def test_a_summary_that_the_project_calls_compaction_is_not_the_servers():
    assert found('log("compaction")\nself.turns = self.turns[-6:]') == ["THK106"]
