from tests.rules.programs import each, flagged, in_chat
from tests.support import codes

FAULTY = {
    "reminder-added-to-the-request": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            reply = ask(history + [user("Remember to cite sources.")])
            history.append(assistant(reply))
    """,
    "appended-then-popped": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            history.append(user("Remember to cite sources."))
            reply = ask(history)
            history.pop()
            history.append(assistant(reply))
    """,
    "injected-in-a-copy": in_chat("""
        def prepare(history):
            outgoing = copy.deepcopy(history)
            outgoing[-1]["content"] += " Remember to cite sources."
            return outgoing
    """),
    "retrieved-text-sent-but-not-stored": """
        from toolkit import retrieve
        history = []
        for line in sys.stdin:
            reply = ask([*history, user(f"{retrieve(line)} Question: {line}")])
            history += [user(line), assistant(reply)]
    """,
    "a-prompt-from-the-settings": """
        class Agent:
            def __init__(self, config):
                self.config, self.history = config, []

            def step(self, observation):
                self.history.append(user(observation))
                closing = {"role": "user", "content": self.config.step_prompt}
                self.history.append(assistant(ask([*self.history, closing])))
    """,
}

CORRECT = {
    "reminder-stays": """
        history = []
        for line in sys.stdin:
            history += [user(line), user("Remember to cite sources.")]
            history.append(assistant(ask(history)))
    """,
    "reply-is-discarded-too": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history)))
            print(text_of(ask(history + [user("Suggest a follow-up question.")])))
    """,
    "stored-after-the-request-succeeds": """
        history = []
        for line in sys.stdin:
            question = user(line)
            reply = ask(history + [question])
            history += [question, assistant(reply)]
    """,
    "popped-when-the-request-fails": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            try:
                reply = ask(history)
            except anthropic.APIConnectionError:
                history.pop()
                continue
            history.append(assistant(reply))
    """,
    "a-converter-adds-it-in-a-helper": in_chat("""
        def flush(wire, images):
            if images:
                wire.append({"role": "user", "content": "The tools gave these images."})

        def prepare(history):
            wire = []
            for message in history:
                wire.append(message)
                flush(wire, message.get("images"))
            return wire
    """),
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK109"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'reply = ask(history + [user("Remember to cite sources.")])'
    assert flagged(FAULTY["reminder-added-to-the-request"]) == [(line, "error")]
