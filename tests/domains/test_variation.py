"""Why `system` or `tools` can differ from one request to the next."""

import pytest

from tests.mapped import changes, facts_of, filled, kinds

LOOP = """
    import random, subprocess, uuid

    def chat(name, db):
        history = []
        for line in sys.stdin:
            history.append(user(line))
            HOLE
            history.append(assistant(ask(history, system=prompt)))
"""
SOURCES = {
    "date.today()": "the clock",
    'time.strftime("%H:%M")': "the clock",
    "time.time()": "the clock",
    "uuid.uuid4()": "a random value",
    "random.random()": "a random value",
    'random.choice(["a", "b"])': "a random value",
    'Path("NOTES.md").read_text()': "a file",
    'os.listdir(".")': "a file",
    'subprocess.check_output(["git", "status"])': "a command's output",
    "requests.get(name).text": "a server",
    'db.execute("SELECT fact FROM memory")': "a database",
    "len(history)": "the length of the history",
    "line": "the loop variable `line`",
}
STEADY = [
    "name.title()",
    'os.environ["USER"]',
    "os.getcwd()",
    'time.strftime("%Y", name)',
    '(Path(__file__).parent / "prompt.md").read_text()',
    "len(TOOLS)",
]

AGENT = """
    class Agent:
        def __init__(self, name):
            self.name, self.mode, self.notes, self.messages = name, "ask", [], []
            self.options = {"tone": "dry", "colour": "red"}
            self.prompt = self.build()

        def build(self):
            return f"{self.name} {self.mode} {self.options['tone']} {' '.join(self.notes)}"

        def turn(self, text):
            if text.startswith("/"):
                HOLE
            self.messages.append(user(text))
            self.messages.append(assistant(ask(self.messages, system=SYSTEM)))
"""
#: A command, and how many causes it is where the prompt is built each time, and where it is kept.
COMMANDS = {
    "self.mode = text": (1, 0),
    "self.notes.append(text)": (1, 0),
    'self.options["tone"] = text': (1, 0),
    'self.options["colour"] = text': (0, 0),
    'self.mode = "ask"': (0, 0),
    'self.mode = text\nif text == "/plan": self.mode = "plan"': (1, 0),
    "self.mode = text\nself.notes.append(text)": (2, 0),
    "self.prompt = self.build()": (0, 0),
    "self.mode = text\nself.prompt = self.build()": (1, 1),
    "self.prompt += text": (0, 1),
}

SIBLINGS = """
    RULES = "Be brief."

    def send(history, system=RULES, tools=TOOLS):
        return ask(history, system=system, tools=tools)

    def solve(task):
        history = [user(task)]
        history.append(assistant(send(history)))
        history.append(user("Check it."))
        HOLE
        history.append(assistant(reply))
"""
SECOND_CALLS = {
    "reply = send(history)": [],
    "reply = send(history, RULES)": [],
    "reply = send(history, tools=list(TOOLS))": [],
    'reply = send(history, [{"type": "text", "text": RULES}])': [],
    'reply = send(history, "Be strict.")': ["system"],
    'reply = send(history, RULES + " Be strict.")': ["system"],
    "reply = send(history, tools=[SEARCH])": ["tools"],
    "reply = send(history, tools=[])": ["tools withheld"],
}


def prompt_with(expression):
    return filled(LOOP, f'prompt = "Context: " + str({expression})')


@pytest.mark.parametrize(("expression", "cause"), SOURCES.items())
def test_a_volatile_source_is_named(expression, cause):
    (change,) = changes(prompt_with(expression))
    assert change.kind == "system"
    assert cause in change.what


@pytest.mark.parametrize("expression", STEADY)
def test_a_steady_source_is_no_cause(expression):
    assert kinds(prompt_with(expression)) == []


def test_each_independent_source_is_one_change():
    assert kinds(prompt_with("(date.today(), datetime.now())")) == ["system"]
    assert kinds(prompt_with("(date.today(), uuid.uuid4())")) == ["system", "system"]


@pytest.mark.parametrize(("command", "counts"), COMMANDS.items())
def test_a_write_is_a_cause_where_it_reaches_the_prompt(command, counts):
    source = filled(AGENT, command)
    found = [kinds(source.replace("SYSTEM", each)) for each in ("self.build()", "self.prompt")]
    assert found == [["system"] * count for count in counts]


@pytest.mark.parametrize(("call", "expected"), SECOND_CALLS.items())
def test_two_calls_are_compared_by_what_they_give(call, expected):
    assert kinds(filled(SIBLINGS, call)) == expected


def test_a_memo_is_worked_out_again_only_if_it_is_emptied():
    source = """
        class Agent:
            def __init__(self):
                self.messages, self.memo = [], None

            def prompt(self):
                if self.memo is None:
                    self.memo = Path("NOTES.md").read_text()
                return self.memo

            def turn(self, text):
                if text == "/reload":
                    HOLE
                self.messages.append(user(text))
                self.messages.append(assistant(ask(self.messages, system=self.prompt())))
    """
    assert kinds(filled(source, "self.memo = None")) == ["system"]
    assert kinds(filled(source, "print(self.memo)")) == []


def test_a_change_after_an_error_is_a_doubt():
    source = filled(
        AGENT, "try: ask(self.messages, system=self.build())\nexcept ValueError: self.mode = text"
    )
    histories = facts_of(source.replace("SYSTEM", "self.build()")).conversations
    assert [bool(change.doubt) for history in histories for change in history.changes] == [True]


CARRIED = """
    from dataclasses import replace

    @dataclass
    class Config:
        prompt: str
        colour: str

    def chat(verbose):
        history, config, tones = [], Config("Be brief.", "red"), itertools.cycle(["dry", "warm"])
        for line in sys.stdin:
            history.append(user(line))
            HOLE
            history.append(assistant(ask(history, system=config.prompt)))
"""
TWINS = {
    "a-copy-with-one-field-replaced": (
        'if line == "/x": config = replace(config, prompt="Be strict.")',
        'if line == "/x": config = replace(config, colour="blue")',
    ),
    "a-test-that-always-goes-one-way": (
        'if line == "/x": config = Config("Be full.", "red")',
        'if verbose: config = Config("Be full.", "red")',
    ),
    "an-iterator": (
        'config = Config(next(tones), "red")',
        'config = Config(next(iter(["dry"])), next(tones))',
    ),
}


@pytest.mark.parametrize(("fault", "twin"), TWINS.values(), ids=TWINS)
def test_a_variable_that_is_carried_from_round_to_round(fault, twin):
    assert kinds(filled(CARRIED, fault)) == ["system"]
    assert kinds(filled(CARRIED, twin)) == []
