"""Whether a change falls between two requests of one conversation."""

import pytest

from tests.mapped import changes, facts_of, filled, kinds

AGENT = """
    class Agent:
        def __init__(self):
            self.messages = []
            self.prompt = "Be brief."
            self.ready = False

        def reset(self):
            self.messages = []

        def configure(self, prompt):
            self.prompt = prompt

        def turn(self, text):
            self.messages.append(user(text))
            self.messages.append(assistant(ask(self.messages, system=self.prompt)))

    agent = Agent()
    HOLE
"""
LOOP = "for line in sys.stdin:\n    {}\n    agent.turn(line)"
#: The first of each pair changes the prompt during a conversation, and the second does not.
TWINS = {
    "before-the-first-request": (
        'agent.turn("a")\nagent.configure("b")\nagent.turn("c")',
        'agent.configure("b")\nagent.turn("a")\nagent.turn("c")',
    ),
    "after-the-last-request": (
        'agent.turn("a")\nagent.prompt = "b"\nagent.turn("c")',
        'agent.turn("a")\nagent.turn("c")\nagent.prompt = "b"',
    ),
    "reset-before": (
        LOOP.format("agent.configure(line)"),
        LOOP.format("agent.reset(); agent.configure(line)"),
    ),
    "reset-on-some-ways-only": (
        LOOP.format('agent.configure(line)\n    if line == "new": agent.reset()'),
        LOOP.format('if line == "new": agent.configure(line); agent.reset()'),
    ),
    "emptied-in-place": (
        LOOP.format("agent.prompt = line; del agent.messages[-2:]"),
        LOOP.format("agent.prompt = line; del agent.messages[:]"),
    ),
    "replaced-by-a-summary": (
        LOOP.format("agent.prompt = line; agent.messages = list(agent.messages)"),
        LOOP.format('agent.prompt = line; agent.messages = [user(f"So far: {agent.messages}")]'),
    ),
    "new-holder": (
        LOOP.format("agent.prompt = line"),
        LOOP.format("agent = Agent(); agent.prompt = line"),
    ),
    "while-the-history-is-empty": (
        LOOP.format("if agent.messages: agent.configure(line)"),
        LOOP.format("if not agent.messages: agent.configure(line)"),
    ),
    "while-its-length-is-zero": (
        LOOP.format("if len(agent.messages) == 8: agent.configure(line)"),
        LOOP.format("if len(agent.messages) == 0: agent.configure(line)"),
    ),
    "behind-a-flag-that-it-sets": (
        LOOP.format("if not agent.ready: agent.prompt = line; agent.ready = False"),
        LOOP.format("if not agent.ready: agent.prompt = line; agent.ready = True"),
    ),
    "refused-once-begun": (
        LOOP.format("if not line: raise ValueError\n    agent.prompt = line"),
        "def prepare(a, text):\n    if a.messages: raise ValueError\n    a.prompt = text\n"
        + LOOP.format('if line == "/x": prepare(agent, line)'),
    ),
    "kept-once-set": (
        LOOP.format("agent.prompt = line or agent.prompt"),
        LOOP.format("agent.prompt = agent.prompt or line"),
    ),
    "behind-an-early-return": tuple(
        f"def prepare(a, text):\n    if a.ready: return\n    a.prompt = text\n    {last}\n"
        + LOOP.format("prepare(agent, line)")
        for last in ("pass", "a.ready = True")
    ),
}

SIDE_REQUEST = """
    def check(history):
        return ask([*history, user("Is that right?")])

    history = []
    for line in sys.stdin:
        history.append(user(line))
        history.append(assistant(ask(history)))
        reply = check(history)
        HOLE
"""


@pytest.mark.parametrize(("late", "early"), TWINS.values(), ids=TWINS)
def test_a_write_counts_only_during_a_conversation(late, early):
    assert kinds(filled(AGENT, late)) == ["system"]
    assert kinds(filled(AGENT, early)) == []


def test_a_setter_that_nothing_calls_is_a_doubt():
    (history,) = (h for h in facts_of(filled(AGENT, "")).conversations if h.requests)
    assert [(change.kind, bool(change.doubt)) for change in history.changes] == [("system", True)]


def test_the_call_behind_a_change_is_shown():
    (change,) = changes(filled(AGENT, LOOP.format("agent.configure(line)")))
    assert "this call makes the change" in [place.message for place in change.related]


def test_a_message_is_transient_only_if_its_reply_is_kept():
    assert kinds(filled(SIDE_REQUEST, "history.append(assistant(reply))")) == ["transient"]
    assert kinds(filled(SIDE_REQUEST, "print(text_of(reply))")) == []


def test_a_call_that_passes_a_new_list_begins_a_conversation():
    source = """
        def run(messages, system):
            while True:
                reply = ask(messages, system=system)
                messages.append(assistant(reply))
                if reply.stop_reason != "tool_use":
                    return text_of(reply)
                HOLE
                messages.append(user(answer))

        run([user(sys.argv[1])], "Lead.")
    """
    helper = 'answer = run({}, f"Help. It is {{datetime.now()}}.")'
    assert set(kinds(filled(source, helper.format("messages")))) == {"system"}
    assert kinds(filled(source, helper.format('[user("Look it up.")]'))) == []


def test_a_loop_that_chooses_the_history_may_choose_its_prompt():
    source = """
        def debate(roles):
            histories = defaultdict(list)
            while True:
                for name, prompt in roles.items():
                    histories[KEY].append(user("Go on."))
                    histories[KEY].append(assistant(ask(histories[KEY], system=prompt)))
    """
    assert kinds(source.replace("KEY", '"all"')) == ["system"]
    assert kinds(source.replace("KEY", "name")) == []
