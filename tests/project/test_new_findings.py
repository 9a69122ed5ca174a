"""A commit that adds a fault is stopped in all three ways, and a harmless one in none."""

import pytest

from tests.samples import BROKEN, ERROR

BASELINE = "lint-thinking-baseline.json"

PROJECT = {
    "config.py": 'MODEL = "claude-haiku-4-5"\n',
    "kinds.py": 'KEPT = ("thinking", "redacted_thinking", "text", "tool_use")\n',
    "titles.py": """\
import anthropic
from config import MODEL

def title(text):
    reply = anthropic.Anthropic().messages.create(
        model=MODEL, max_tokens=99, messages=[{"role": "user", "content": text}]
    )
    return reply.content[0].text
""",
    "helper.py": """\
def ask(client, text, max_tokens, model="claude-opus-5-5"):
    messages = [{"role": "user", "content": text}]
    return client.messages.create(model=model, max_tokens=max_tokens, messages=messages)
""",
    "essays.py": """\
from helper import ask

def essay(client):
    return ask(client, "Write.", max_tokens=200000)
""",
    "adapter.py": """\
def send(client, history, prompt, tools):
    system, rest = [prompt], []
    for message in history:
        if message["role"] == "system":
            system.append(message["content"])
        else:
            rest.append(message)
    return client.messages.create(
        model="claude-opus-5-5",
        max_tokens=900,
        system=" ".join(system),
        tools=tools,
        messages=rest,
    )
""",
    "prompts.py": """\
from datetime import datetime
from pathlib import Path

def build_prompt():
    return f"It is {datetime.now()}."
""",
    "agent.py": """\
from adapter import send
from kinds import KEPT
from prompts import build_prompt

class Agent:
    def __init__(self, client):
        self.client = client
        self.turns = []
        self.tools = [{"name": "look", "input_schema": {"type": "object"}}]

    def trim(self):
        self.turns = self.turns[-20:]

    def run(self, lines):
        for line in lines:
            if line == "/more":
                self.tools.append({"name": "more", "input_schema": {"type": "object"}})
            self.turns.append({"role": "user", "content": line})
            self.trim()
            reply = send(self.client, self.turns, build_prompt(), self.tools)
            kept = [block for block in reply.content if block.type in KEPT]
            self.turns.append({"role": "assistant", "content": kept})
""",
    "closing.py": """\
TOOLS = [{"name": "look", "input_schema": {"type": "object"}}]

def solve(client, task):
    messages = [{"role": "user", "content": task}]
    for _ in range(5):
        reply = client.messages.create(
            model="claude-opus-5-5", max_tokens=900, tools=TOOLS, messages=messages
        )
        messages.append({"role": "assistant", "content": reply.content})
        messages.append({"role": "user", "content": run_tools(reply)})
    return client.messages.create(model="claude-opus-5-5", max_tokens=901, messages=messages)
""",
}
ACCEPTED = ["THK101", "THK102", "THK103", "THK106", "THK309"]


def edited(path, old, new):
    assert old in PROJECT[path]
    return {path: PROJECT[path].replace(old, new)}


def after(path, line, more):
    return edited(path, f"{line}\n", f"{line}\n{more}\n")


def everywhere(old, new):
    return {path: text.replace(old, new) for path, text in PROJECT.items() if old in text}


CUT = "        self.turns = self.turns[-20:]"
CALLER = PROJECT["essays.py"].replace("essay(", "story(")
FAULTS = {
    "another model": (edited("config.py", "haiku-4-5", "opus-5-5"), "THK207"),
    "a type leaves a constant": (edited("kinds.py", '"redacted_thinking", ', ""), "THK201"),
    "a system message": (
        after(
            "agent.py",
            "            self.trim()",
            '            self.turns.append({"role": "system", "content": "Be brief."})',
        ),
        "THK104",
    ),
    "another caller": ({"a.py": CALLER.replace("200000", "300000")}, "THK309"),
    "another caller with the same value": ({"z.py": CALLER}, "THK309"),
    "a second cut": (after("agent.py", CUT, CUT.replace("20", "9")), "THK106"),
    "the same cut again": (after("agent.py", CUT, CUT), "THK106"),
    "a second source of the prompt": (
        edited("prompts.py", '}."', "}. {Path('notes').read_text()}\""),
        "THK101",
    ),
    "a second clock": (edited("prompts.py", '}."', '}, or {datetime.utcnow()}."'), "THK101"),
    "a second change to the tools": (
        after(
            "agent.py",
            "            self.trim()",
            '            if line == "/less":\n                self.tools.pop()',
        ),
        "THK102",
    ),
    "a copy of a faulty file": ({"closing_too.py": PROJECT["closing.py"]}, "THK103"),
    "an unreadable file": ({"broken.py": BROKEN}, "THK001"),
}
HARMLESS = {
    "an unrelated argument": edited("closing.py", "901", "950"),
    "a new argument": edited("adapter.py", "max_tokens=900,", "max_tokens=900, timeout=9,"),
    "a caller within the limit": {"a.py": CALLER.replace("200000", "2000")},
    "a larger window": edited("agent.py", "-20", "-30"),
    "other words": edited("prompts.py", "It is", "The time is"),
    "a renamed function": everywhere("build_prompt", "instructions"),
    "a renamed class": everywhere("Agent", "Assistant"),
    "a renamed field": everywhere("self.turns", "self.log"),
    "a renamed field and method": {
        "agent.py": PROJECT["agent.py"].replace("turns", "log").replace("trim", "shorten")
    },
    "a renamed file": {"closing.py": None, "ending.py": PROJECT["closing.py"]},
    "a function that moves to another file": {
        "prompts.py": None,
        "agent.py": PROJECT["agent.py"].replace(
            "from prompts import build_prompt\n", PROJECT["prompts.py"]
        ),
    },
    "a value that gets a name": {
        "essays.py": "LONG = 200000\n" + PROJECT["essays.py"].replace("200000", "LONG")
    },
    "a comment": after("agent.py", CUT, "        # Keeps the newest."),
}


@pytest.fixture
def adopted(workspace):
    workspace.write(PROJECT)
    assert sorted({finding["code"] for finding in workspace.findings()}) == ACCEPTED
    workspace.run("--write-baseline", BASELINE)
    return workspace.commit()


def three_ways(workspace, files):
    """The codes that the baseline, `--since` and the hook each report after a change."""
    written = {path: text for path, text in files.items() if text is not None}
    for path in files.keys() - written.keys():
        (workspace.root / path).unlink()
    workspace.write(written)
    ways = (("--baseline", BASELINE), ("--since", "main"), ("--baseline", BASELINE, *written))
    return [{finding["code"] for finding in workspace.findings(*flags)} for flags in ways]


@pytest.mark.parametrize("name", FAULTS)
def test_a_new_fault_is_stopped(adopted, name):
    files, code = FAULTS[name]
    assert three_ways(adopted, files) == [{code}] * 3


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_change_passes(adopted, name):
    assert three_ways(adopted, HARMLESS[name]) == [set()] * 3
    assert "Stale" not in adopted.run("--baseline", BASELINE).err


def test_the_new_cause_is_pointed_out(adopted):
    adopted.write(FAULTS["another caller"][0])
    (finding,) = adopted.findings("--since", "main")
    first = finding["related"][0]
    assert (first["path"], first["line"], first["message"]) == ("a.py", 4, "this cause is new")


def test_one_cause_in_place_of_another_is_new(adopted):
    swapped = edited("prompts.py", "datetime.now()", "Path('notes').read_text()")
    assert three_ways(adopted, swapped) == [{"THK101"}] * 3


def test_a_warning_that_becomes_an_error_is_new(workspace):
    older = PROJECT["closing.py"].replace('"claude-opus-5-5"', "MODEL")
    workspace.write({"closing.py": f"from config import MODEL\n{older}"})
    workspace.write({"config.py": 'MODEL = "claude-opus-4-6"\n'}).run("--write-baseline", BASELINE)
    assert [finding["severity"] for finding in workspace.commit().findings()] == ["warning"]
    assert three_ways(workspace, {"config.py": 'MODEL = "claude-opus-5-5"\n'}) == [{"THK103"}] * 3


def test_a_named_file_shows_only_what_depends_on_it(adopted):
    adopted.write(FAULTS["another model"][0])
    assert adopted.found("config.py") == ["titles.py THK207"]
    assert adopted.found("essays.py") == ["helper.py THK309"]


def test_writing_for_a_named_file_does_not_count_a_finding_twice(adopted):
    before = adopted.read(BASELINE)
    adopted.run("--write-baseline", BASELINE, "essays.py")
    assert adopted.read(BASELINE) == before


@pytest.mark.parametrize("flags", [("--baseline", BASELINE), ("--since", "main")])
def test_an_accepted_unreadable_file_is_still_said_to_be_unchecked(workspace, flags):
    workspace.write({"a.py": BROKEN, "b.py": ERROR}).run("--write-baseline", BASELINE)
    result = workspace.commit().run(*flags)
    assert (result.status, result.out) == (0, "")
    assert "1 file of the project could not be read" in result.err
