"""Pairs of programs that differ in the one thing which makes a fault of a harmless shape."""

import pytest

from tests.mapped import changes, facts_of, filled, kinds

LOOP = """
    @dataclass
    class Draft:
        notes: list

    class Inbox:
        def __init__(self):
            self.waiting = []

        def put(self, message):
            self.waiting.append(message)

        def take(self, every):
            if every:
                taken, self.waiting = self.waiting[:], []
                return taken
            first, self.waiting = self.waiting[0], self.waiting[1:]
            return [first]

    def tidied(schema):
        schema.pop("title")
        return schema

    def describe(block):
        if block.type == "tool_use":
            return f"{block.name}({block.input})"
        return block if block.type != "thinking" else ""

    def solve(task, inbox: Inbox):
        messages, rounds, turn, system = [user(task)], [], 0, "Be brief."
        while True:
            tools = TOOLS
            HOLE
            reply = ask(messages, system=system, tools=tools)
            messages.append(assistant(reply))
            messages.append(results(reply))
            rounds.append(time.time())
"""
CODE = {
    'turn += 1\nsystem = f"Turn {turn}."': ["system"],
    'system = "Be brief."\nsystem += " Be kind."': [],
    'system = f"Round {len(rounds)}."': ["system"],
    'system = f"You have {len(TOOLS)} tools."': [],
    "tools = [SEARCH] if len(messages) == 1 else TOOLS": ["tools"],
    "tools = TOOLS if len(messages) > 0 else [SEARCH]": [],
    'for m in messages[len(task) :]:\n    m["content"] = m["content"][:99]': ["edited"],
    "messages.extend(inbox.take(task.every))": [],
    'draft = Draft([])\ndraft.notes.append("Be kind.")\nsystem = " ".join(draft.notes)': [],
    'draft = Draft([])\ndraft.notes.append(f"{time.time()}")\nsystem = " ".join(draft.notes)': [
        "system"
    ],
    "tools = copy.deepcopy(TOOLS)\nif len(messages) > 40:\n"
    '    for tool in tools:\n        tool["description"] = tool["description"][:80]': ["tools"],
    'tools = copy.deepcopy(TOOLS)\nfor tool in tools:\n    tool["description"] += "."': [],
    # A summary at the head is a part of the cut, and writing blocks out as text mends nothing.
    'messages = [user(f"Summary at {time.time()}"), *messages[-6:]]': ["truncated"],
    'messages = messages[-6:]\nprint([describe(b) for m in messages for b in m["content"]])': [
        "truncated"
    ],
}


@pytest.mark.parametrize("code", CODE)
def test_in_a_tool_loop(code):
    assert kinds(filled(LOOP, code)) == CODE[code]


SETTER = """
    class Session:
        def __init__(self):
            self.turns, self.schemas = [], []

        def offer(self, tools):
            self.schemas = [dict(tool) for tool in tools]

        def step(self):
            self.turns.append(assistant(ask(self.turns, tools=self.schemas)))

    def run(session: Session, lines):
        for line in lines:
            session.offer(TOOLS)
            HOLE
            session.step()
"""


def test_a_setter_that_is_given_something_else():
    narrower = 'if line == "/safe": session.offer([t for t in TOOLS if "read" in t["name"]])'
    assert kinds(filled(SETTER, narrower)) == ["tools"]
    assert kinds(filled(SETTER, "pass")) == []


SIDE_REQUEST = """
    def request(messages, bare):
        return {"messages": messages, "tools": [] if bare else TOOLS}

    def send(body):
        return client.messages.create(model="claude-opus-5-5", max_tokens=99, **body)

    def solve(task, plain):
        messages = [user(task)]
        for _ in range(9):
            reply = send(request(messages, bare=plain))
            messages.append(assistant(reply))
            messages.append(results(reply))
        return send(request(messages, bare=LAST))
"""


def test_a_flag_that_one_request_sets():
    assert kinds(SIDE_REQUEST.replace("LAST", "True")) == ["tools withheld"]
    assert kinds(SIDE_REQUEST.replace("LAST", "plain")) == []


def test_a_record_that_only_carries_the_history_begins_no_conversation():
    source = """
        @dataclass
        class Verdict:
            messages: list | None = None

        class Chat:
            def __init__(self):
                self.turns = []

            def review(self):
                return Verdict()

            def say(self, text):
                self.turns.append(user(text))
                del self.turns[2:4]
                verdict = self.review()
                if verdict.messages:
                    self.turns = verdict.messages
                self.turns.append(assistant(ask(self.turns)))
    """
    assert kinds(source) == ["deleted"]


MENDED = """
    def strip(messages):
        for m in messages:
            m["content"] = [b for b in m["content"] if b["type"] not in REASONING]

    def solve(task):
        messages = [user(task)]
        while True:
            changed = False
            if len(messages) > 50:
                messages[-9]["content"] = "[cleared]"
                FLAG
            if changed:
                strip(messages)
            reply = ask(messages)
            messages.append(assistant(reply))
"""


def test_a_mend_behind_a_flag_spares_only_the_edits_that_raise_it():
    assert kinds(MENDED.replace("FLAG", "changed = True")) == []
    assert kinds(MENDED.replace("FLAG", "pass")) == ["edited"]


def test_a_flag_that_only_a_failure_raises_is_no_latch():
    source = """
        def solve(task):
            messages, gave_up = [user(task)], False
            while True:
                if not gave_up:
                    try:
                        messages = messages[-20:]
                    except ValueError:
                        gave_up = True
                messages.append(assistant(ask(messages)))
    """
    assert kinds(source) == ["truncated"]


def test_each_setting_of_one_object_is_its_own_cause():
    source = """
        from dataclasses import replace

        @dataclass(frozen=True)
        class Options:
            model: str = MODEL
            mode: str = "ask"
            effort: str = "low"
            colour: str = "red"

        class Agent:
            def __init__(self):
                self.options, self.turns = Options(), []

            def run(self):
                for line in sys.stdin:
                    if line == "/set":
                        self.options = replace(self.options, KEY=line)
                    self.turns.append(user(line))
                    reply = client.messages.create(
                        model=self.options.model, max_tokens=99, messages=self.turns,
                        system=f"Mode: {self.options.mode}",
                        output_config={"effort": self.options.effort},
                    )
                    self.turns.append(assistant(reply))
    """
    found = {key: kinds(source.replace("KEY", key)) for key in ("mode", "effort", "colour")}
    assert found == {"mode": ["system"], "effort": ["thinking"], "colour": []}


def test_a_helper_that_changes_what_it_returns_is_only_building_it():
    source = """
        def schema_of(name):
            schema = json.loads(name)
            schema["additionalProperties"] = False
            return schema

        class Agent:
            def __init__(self):
                self.tools, self.turns = [{"name": "a", "input_schema": schema_of("{}")}], []

            def run(self):
                for line in sys.stdin:
                    print(schema_of(line))
                    self.turns.append(assistant(ask(self.turns, tools=self.tools)))
    """
    assert kinds(source) == []


def test_a_reply_that_is_read_as_text_is_not_kept():
    source = """
        def summary(messages):
            return text_of(ask([*messages, user("Sum it all up.")])).strip()

        def solve(task):
            messages = [user(task)]
            while True:
                print(summary(messages))
                messages.append(assistant(ask(messages)))
    """
    assert kinds(source) == []


def test_a_branch_for_another_vendors_model_is_held_back():
    nudge = """
        def solve(task, model):
            messages = [user(task)]
            while True:
                sent = messages
                if TEST:
                    sent = [*messages, user("Please go on with the task.")]
                messages.append(assistant(ask(sent)))
    """
    assert kinds(nudge.replace("TEST", '"mistral" in model.lower() and messages')) == []
    assert kinds(nudge.replace("TEST", '"gemini" in model or "claude" in model')) == ["transient"]


def test_a_message_that_moves_between_two_sent_lists_is_not_dropped():
    source = """
        def regroup(messages):
            head, rest = list(messages[:2]), list(messages[2:])
            while len(rest) > 9:
                MOVE
            return head + rest

        def solve(task):
            messages = [user(task)]
            while True:
                messages = regroup(messages)
                messages.append(assistant(ask(messages)))
    """
    assert kinds(source.replace("MOVE", "head.append(rest.pop(0))")) == []
    assert kinds(source.replace("MOVE", "print(rest.pop(0))")) == ["truncated"]


def test_putting_a_saved_value_back_is_not_the_fault():
    source = """
        class Agent:
            def __init__(self):
                self.turns, self.prompt = [], "Be brief."

            def step(self):
                self.turns.append(assistant(ask(self.turns, system=self.prompt)))

            def run(self):
                for line in sys.stdin:
                    saved = self.prompt
                    try:
                        HOLE
                        self.step()
                    finally:
                        self.prompt = saved
    """
    assert kinds(filled(source, "pass")) == []
    (change,) = changes(filled(source, "if line: self.prompt = line"))
    assert change.kind == "system"


def test_a_converter_that_fills_an_object_of_its_own_keeps_no_history():
    source = """
        @dataclass
        class Work:
            prompt: list
            turns: list

        def add(message, work: Work):
            if message["role"] == "assistant":
                work.turns.append({"role": "assistant", "content": message["content"]})
            else:
                work.turns.append(user(message["content"]))

        def convert(messages):
            work = Work([], [])
            for message in messages:
                add(message, work)
            work.prompt.append({"type": "text", "text": "Be brief."})
            return work.prompt, work.turns

        def solve(task):
            messages = [user(task)]
            while True:
                HOLE
                system, turns = convert(messages)
                messages.append(assistant(ask(turns, system=system)))
    """
    assert kinds(filled(source, "pass")) == []
    assert kinds(filled(source, "messages = messages[-6:]")) == ["truncated"]
    assert facts_of(filled(source, "pass")).understood == 1


def test_an_edit_is_no_routine_if_a_helper_adds_a_message_after_it():
    source = """
        class Chat:
            def __init__(self):
                self.turns = []

            def add(self, text):
                self.turns.append({"role": "user", "content": [{"type": "text", "text": text}]})

            def run(self):
                for turn in range(9):
                    BEFORE
                    for past in self.turns:
                        past["content"] = [b for b in past["content"] if "[turn" not in str(b)]
                    AFTER
                    self.turns.append(assistant(ask(self.turns)))
    """
    note = 'self.add(f"[turn {turn}]")'
    assert kinds(source.replace("BEFORE", "pass").replace("AFTER", note)) == ["edited"]
    assert kinds(source.replace("BEFORE", note).replace("AFTER", "pass")) == []


def test_a_turn_that_edits_old_messages_is_taken_to_be_run_again():
    source = """
        class State:
            def __init__(self):
                self.turns = []

        def turn(state: State, text):
            state.turns.append(user(text))
            for old in state.turns[:-10]:
                old["content"] = "[cleared]"
            state.turns.append(assistant(ask(state.turns)))

        def main():
            turn(State(), "Hello")
    """
    assert kinds(source) == ["edited"]
