"""Programs that differ from a fault, or from sound code, in one detail."""

import pytest

from tests.mapped import filled, kinds

AGENT = """
    from pydantic import BaseModel, model_validator

    NOTES = {}

    def remember(key):
        NOTES[key] = True

    def all_notes():
        return NOTES

    def with_cache_breakpoint(block):
        return {**block, "cache_breakpoint": "explicit"}

    def last_markable(blocks):
        return next((b for b in reversed(blocks) if b["type"] not in REASONING), None)

    class Meter:
        rounds = 0

        def tick(self):
            self.rounds += 1

    class Budget:
        def __init__(self):
            self.meter = Meter()

    class Run:
        def __init__(self):
            self.budget = Budget()

    class Agent:
        def __init__(self):
            self.turns, self.run, self.system_count = [], Run(), int(input())

        def solve(self, task):
            self.turns.append(user(task))
            while True:
                tools, sent = TOOLS, self.turns
                HOLE
                reply = ask(sent, tools=tools)
                self.turns.append(assistant(reply))
                self.turns.append(results(reply))
                self.run.budget.meter.tick()
                remember(reply.id)
"""
CODE = {
    "if all_notes() is not None:\n    tools = [SEARCH]": [],
    "if all_notes():\n    tools = [SEARCH]": ["tools"],
    "if self.run.budget.meter.rounds > 40:\n    tools = [t for t in tools if t != WRITE]": [
        "tools"
    ],
    'self.turns = sent = [*self.turns, user("Go on, please.")]': [],
    'sent = [*self.turns, user("Go on, please.")]': ["transient"],
    'sent = [*self.turns[:-3], user("Mind the plan."), *self.turns[-3:]]': ["transient"],
    'sent = [*self.turns[:1], user("Mind the plan."), *self.turns[1:]]': [],
    'sent = list(self.turns)\nsent.insert(len(sent) - 3, user("Mind the plan."))': ["transient"],
    'sent = list(self.turns)\nsent.insert(1, user("Mind the plan."))': [],
    "for turn in self.turns[:-1]:\n"
    '    turn["content"][0] = with_cache_breakpoint(turn["content"][0])': [],
    "self.turns[:] = self.turns[-20:]\n"
    'for turn in self.turns:\n    last_markable(turn["content"])': ["truncated"],
    "self.turns[:] = self.turns[self.system_count :]": [],
    "self.turns[:] = self.turns[int(input()) :]": ["truncated"],
    "gone = set(task.stale)\nsent = [m for i, m in enumerate(self.turns) if i not in gone]": [
        "deleted"
    ],
    "sent = [m for i, m in enumerate(self.turns) if i not in (0,)]": [],
    "sent = []\nfor i, m in enumerate(self.turns):\n    if i < len(self.turns) - 4:\n"
    '        sent.append({**m, "content": self.stand_in})\n'
    "    else:\n        sent.append(m)": ["edited"],
    "sent = []\nfor i, m in enumerate(self.turns):\n    if i < len(self.turns) - 4:\n"
    '        sent.append({**m, "content": m.blocks})\n'
    "    else:\n        sent.append(m)": [],
    "rows = []\nfor turn in self.turns:\n    if rows:\n"
    '        rows[-1]["content"] += "Said twice."\n'
    "    rows.append(turn if turn.get('copy') else {'content': ''})": [],
    'sent = self.turns[:-1] + [user([task, "Mind the plan."])]': ["transient"],
    'sent = self.turns[:2] + [user("Mind the plan.")]': [],
    "note = user(task)\nif note in self.turns:\n    self.turns.remove(note)\n"
    "self.turns.append(note)": ["deleted"],
    "note = user(task)\nself.turns.append(note)\nself.turns.remove(note)": [],
    "if not self.is_warned:\n    self.is_warned = True\n"
    '    sent = [*self.turns, user("Mind the plan.")]': ["transient"],
    'sent = []\nfor m in self.turns:\n    sent.append(m)\nsent.append(user("Mind the plan."))': [
        "transient"
    ],
    'used = [b["name"] for m in sent for b in m["content"] if "name" in b]\n'
    'tools = [t for t in tools if used.count(t["name"]) < 3]': ["tools"],
    'again = [m for m in self.turns if m["role"] == "user" and m["id"] in task.failed]\n'
    "self.turns.extend(again)": [],
    'known = {m["id"] for m in self.turns}\n'
    'self.turns.extend([m for m in [*task.new, *self.turns] if m["id"] not in known])': [],
    "for i in range(len(self.turns) - 1, -1, -1):\n"
    '    if self.turns[i]["role"] == "user":\n        del self.turns[i]\n        break': [],
    "for i in range(len(self.turns) - 1, -1, -1):\n"
    '    if self.turns[i].get("failed"):\n        del self.turns[i]': ["deleted"],
    "start = 0\nfor i in range(len(self.turns) - 1, -1, -1):\n"
    '    if self.turns[i]["role"] == "assistant":\n        start = i + 1\n        break\n'
    "for i in range(start, len(self.turns)):\n"
    "    if task.is_refused(i):\n        self.turns.pop(i)": [],
    "same = 0\nfor old, new in zip(self.turns, task.saved):\n"
    "    if old != new:\n        break\n    same += 1\n"
    "self.turns[:] = task.saved[:2] + self.turns[same:]": [],
    'last = max(i for i, m in enumerate(self.turns) if m["role"] == "user")\n'
    "sent = []\nfor i, m in enumerate(self.turns):\n"
    '    sent.append(user("[An image was here.]") if i != last and m.get("image") else m)': [
        "edited"
    ],
}


@pytest.mark.parametrize(("code", "expected"), CODE.items(), ids=range(len(CODE)))
def test_code_in_a_sending_loop(code, expected):
    assert kinds(filled(AGENT, code)) == expected


OWNER = """
    class Agent:
        def __init__(self, tools):
            self.turns, self.tools = [], tools

        def step(self):
            self.turns.append(assistant(ask(self.turns, tools=self.tools)))

    class App:
        def __init__(self):
            self.tools, self.few = TOOLS, [SEARCH]
            self.agent = Agent(self.tools)

        def serve(self):
            while input():
                HOLE
                self.agent.step()
"""


@pytest.mark.parametrize(("field", "expected"), [("tools", []), ("few", ["tools"])])
def test_a_field_is_given_the_value_that_it_was_made_with(field, expected):
    code = f"if input():\n    self.agent.tools = self.{field}"
    assert kinds(filled(OWNER, code)) == expected


def test_a_history_can_be_a_tuple():
    source = """
        def solve(task):
            turns = (user(task),)
            while True:
                turns = turns[-20:]
                turns = turns + (assistant(ask(turns)),)
    """
    assert kinds(source) == ["truncated"]


LOG = """
    @dataclass
    class Entry:
        message: object

    class Session:
        def __init__(self):
            self.entries = {}

        def add(self, message):
            self.entries[len(self.entries)] = Entry(message)

        @property
        def messages(self):
            return [entry.message for entry in self.entries.values()]

    def send(messages, tools):
        return ask(messages, tools=tools)

    def summary_of(messages):
        return str(send([*messages, user("Sum it up.")], HOLE).content[-1].text)

    class Agent:
        def __init__(self):
            self.session = Session()

        def solve(self):
            while True:
                messages = self.session.messages
                self.session.add(assistant(send(messages, TOOLS)))
                print(summary_of(self.session.messages))
"""


@pytest.mark.parametrize(("tools", "expected"), [("None", ["tools withheld"]), ("TOOLS", [])])
def test_a_side_request_sends_a_history_that_is_kept_as_a_log(tools, expected):
    assert kinds(LOG.replace("HOLE", tools)) == expected


def test_a_message_is_added_to_the_listing_of_a_log():
    send = "self.session.add(assistant("
    nudge = 'messages.append(user("Mind the plan."))\n' + " " * 16
    assert kinds(LOG.replace("HOLE", "TOOLS").replace(send, nudge + send)) == ["transient"]


RESUMED = """
    class Store:
        def load_turns(self, query):
            rows = sqlite3.connect("chats").execute(query).fetchall()
            return [self.decode(row) for row in rows]

        def decode(self, row):
            return {"role": row[0], "content": [*map(dict, json.loads(row[1]))]}

    def main():
        turns, system = Store().load_turns(sys.argv[1]), HOLE
        while True:
            turns.append(assistant(ask(turns, system=system)))
"""


@pytest.mark.parametrize(
    ("system", "expected"), [('f"It is {date.today()}."', ["resumed"]), ('"Be brief."', [])]
)
def test_a_history_is_resumed_from_rows(system, expected):
    assert kinds(RESUMED.replace("HOLE", system)) == expected


WITH_A_HEADER = """
    from pydantic import BaseModel

    class Header(BaseModel):
        system_prompt: str = ""
        folder: str = ""

    class Saved:
        def load(self, path):
            data = json.loads(open(path).read())
            self.header, self.turns = Header.model_validate(data["header"]), data["turns"]
            self.typed: Header = Header.model_validate(data)

    def main():
        saved = Saved()
        saved.load(sys.argv[1])
        system = [{"type": "text", "text": (HOLE).strip()}]
        while True:
            saved.turns.append(assistant(ask(saved.turns, system=system)))
"""


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ('saved.header.system_prompt or f"It is {date.today()}."', []),
        ('saved.typed.system_prompt or f"It is {date.today()}."', []),
        ('f"It is {date.today()} in {saved.header.folder}."', ["resumed"]),
    ],
)
def test_a_prompt_that_is_saved_in_a_header_is_not_made_afresh(system, expected):
    assert kinds(WITH_A_HEADER.replace("HOLE", system)) == expected


def test_a_validator_is_part_of_construction():
    source = """
        from pydantic import BaseModel, model_validator

        class Config(BaseModel):
            system: str = "Be brief."

            @model_validator(mode="after")
            def sign(self):
                self.system += " Be kind."
                return self

        class Agent:
            def __init__(self):
                self.turns, self.config = [], Config()

            def step(self):
                self.turns.append(assistant(ask(self.turns, system=self.config.system)))
    """
    assert kinds(source) == []


def test_the_middle_that_a_summary_is_made_from_is_not_kept():
    source = """
        class Chat:
            def __init__(self):
                self.turns = []

            def compact(self):
                recent, middle = self.turns[-4:], self.turns[1:-4]
                words = [len(turn) for turn in middle]
                for turn in middle:
                    words.append(turn["role"])
                self.turns = [self.turns[0], user(" ".join(words))] + recent

            def run(self):
                while True:
                    self.compact()
                    self.turns.append(assistant(ask(self.turns)))
    """
    assert kinds(source) == ["deleted"]
