"""Changes that reach a conversation by some other way than its list or its request."""

import pytest

from tests.rules.programs import HEAD
from tests.support import codes

#: Each has a fault where `EDIT` is the first text, and none where it is the second.
SHAPES = {
    "a message that is kept in a variable": (
        """
def chat(lines):
    history = []
    for line in lines:
        question = {"role": "user", "content": line}
        history.append(question)
        EDIT
""",
        'history.append(turn(ask(history)))\n        question["content"] = "gone"',
        'question["content"] = "new"\n        history.append(turn(ask(history)))',
        "THK107",
    ),
    "results that are left from the round before": (
        """
class Browser:
    def __init__(self):
        self.history, self.latest = [], []
    def observe(self, page):
        for old in self.latest:
            old.update(EDIT)
        self.latest = [{"type": "tool_result", "tool_use_id": "a", "content": page}]
        self.history.append({"role": "user", "content": self.latest})
    def run(self, pages):
        for page in pages:
            self.history.append(turn(ask(self.history)))
            self.observe(page)
""",
        'content="gone"',
        "cache_control=None",
        "THK107",
    ),
    "a context manager": (
        """
from contextlib import contextmanager
history = []
@contextmanager
def hint(text):
    history.append(user(text))
    yield
    history.pop()
def step(line):
    history.append(user(line))
    with hint("Be brief."):
        reply = ask(history)
    EDIT
""",
        "history.append(turn(reply))",
        "print(reply)",
        "THK109",
    ),
    "steps that a generator turns into messages": (
        """
class Step:
    def __init__(self, said, failed):
        self.said, self.failed = said, failed
class Run:
    def __init__(self):
        self.steps = []
    def messages(self):
        for step in self.steps:
            yield {"role": "assistant", "content": step.said}
            yield user("go on")
    def go(self):
        while True:
            self.steps.append(Step(ask(list(self.messages())).content, check()))
            EDIT
""",
        "self.steps = [step for step in self.steps if not step.failed]",
        "print([step for step in self.steps if not step.failed])",
        "THK105",
    ),
    "an object that the constructor was given": (
        """
class Doctor:
    def __init__(self, probes):
        self.probes = probes
    def run(self, history):
        while True:
            tools = [probe.schema for probe in self.probes if probe.healthy]
            history.append(turn(ask(history, tools=tools)))
            for probe in self.probes:
                if probe.healthy:
                    EDIT
""",
        "probe.healthy = probe.check()",
        "probe.uses = probe.check()",
        "THK102",
    ),
    "a body that is filled in on each round": (
        """
def describe(db):
    return {"name": "sql", "description": str(list(db.execute("SELECT name FROM tables")))}
def run(db):
    body, fixed = {"messages": []}, describe(db)
    while True:
        body["tools"] = [EDIT]
        reply = client.messages.create(model="claude-opus-5-5", max_tokens=9, **body)
        body["messages"].append(turn(reply))
""",
        "describe(db)",
        "fixed",
        "THK102",
    ),
    "a prompt that is built on the first round": (
        """
def chat():
    history, system = [], None
    while True:
        history.append(user(input()))
        if EDIT:
            system = f"It is {datetime.datetime.now()}"
        history.append(turn(ask(history, system=system)))
""",
        "len(history) % 5 == 1",
        "system is None",
        "THK101",
    ),
    "an argument that the provider adjusts": (
        """
class Provider:
    def __init__(self, searches):
        self.searches = searches
    def send(self, history, tools):
        if EDIT:
            tools = tools + [{"name": "search"}]
        return ask(history, tools=tools)
def chat(provider: Provider):
    history = []
    while True:
        history.append(turn(provider.send(history, [{"name": "a"}])))
""",
        "len(history) > 4",
        "self.searches",
        "THK102",
    ),
    "a setter that a command calls": (
        """
class Gate:
    def __init__(self, mode):
        self.mode = mode
    def switch(self, mode):
        self.mode = mode
def chat():
    history, gate = [], Gate("act")
    gate.switch("review")
    while True:
        if input() == "/plan":
            EDIT
        history.append(turn(ask(history, system=f"Mode: {gate.mode}")))
""",
        'gate.switch("plan")',
        "print(gate.mode)",
        "THK101",
    ),
    "a tool that is replaced if it is there": (
        """
class Chat:
    def __init__(self):
        self.history, self.tools = [], {"run": {"name": "run"}}
    def step(self):
        self.history.append(turn(ask(self.history, tools=list(self.tools.values()))))
    def confine(self):
        if "run" EDIT self.tools:
            self.tools["run"] = {"name": "run", "description": "Confined."}
""",
        "in",
        "not in",
        "THK102",
    ),
    "a fallback for a server that refuses tools": (
        """
class Chat:
    def __init__(self):
        self.history, self.tools = [], [{"name": "a"}, {"name": "b"}]
    def step(self):
        try:
            self.history.append(turn(ask(self.history, tools=self.tools)))
        except anthropic.BadRequestError:
            pass
        EDIT
            self.tools = [{"name": "a"}]
""",
        "if input():",
        "except anthropic.NotFoundError:",
        "THK102",
    ),
    "the tail is what a key-value store keeps": (
        """
def save(store, history):
    EDIT
    store.set("short", json.dumps(history[-9:]))
def chat(store, line):
    history = [*json.loads(store_get(store)), user(line)]
    history.append({"role": "assistant", "content": ask(history).to_dict()["content"]})
    save(store, history)
""",
        "pass",
        'store.set("whole", json.dumps(history))',
        "THK106",
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_fault_is_found_and_its_twin_is_not(name):
    source, faulty, mended, code = SHAPES[name]
    assert codes(HEAD + source.replace("EDIT", faulty)) == [code]
    assert codes(HEAD + source.replace("EDIT", mended)) == []


def test_a_helper_that_cleans_any_data_keeps_its_callers_apart():
    source = """
def clean(data):
    if isinstance(data, list):
        return [clean(item) for item in data]
    return data
def chat(lines):
    history, log = [], [user("started")]
    for line in lines:
        history.append(turn(ask(clean(history))))
        log = clean(log)[-9:]
"""
    assert codes(HEAD + source) == []
    assert codes(HEAD + source.replace("log = clean(log)", "history = clean(history)")) == [
        "THK106"
    ]


@pytest.mark.parametrize("functions", [4, 12, 40])
def test_a_write_is_found_behind_a_chain_of_any_length(functions):
    steps = "".join(f"def step_{n + 1}():\n    return step_{n}()\n" for n in range(functions))
    source = f"""
STATE = {{"mode": "plan"}}
def step_0():
    return "Mode: " + STATE["mode"]
{steps}
def chat(lines):
    history = []
    for line in lines:
        history.append(turn(ask(history, system=step_{functions}())))
        STATE["mode"] = "act"
"""
    assert codes(HEAD + source) == ["THK101"]


@pytest.mark.parametrize(("key", "expected"), [("system", ["THK101"]), ("metadata", [])])
def test_extra_body_counts_only_for_the_fields_seen_in_it(key, expected):
    source = f"""
def chat(lines):
    history = []
    for line in lines:
        extra = {{k: v for k, v in [("a", line)]}} if not line else {{"{key}": line}}
        history.append(turn(ask(history, extra_body=extra)))
"""
    assert codes(HEAD + source) == expected


@pytest.mark.parametrize(("calls", "expected"), [(1, ["THK110"]), (2, ["THK101"])])
def test_a_saved_history_that_one_run_sends_twice_is_a_rebuild(calls, expected):
    source = """
def note(text):
    history = json.load(open("saved.json"))
    history.append(user(text))
    history.append(turn(ask(history, system=f"It is {datetime.datetime.now()}")))
    json.dump(history, open("saved.json", "w"))
"""
    assert codes(HEAD + source + 'note("hello")\n' * calls) == expected
