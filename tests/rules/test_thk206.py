from tests.rules.programs import each, flagged, in_chat
from tests.support import codes

FAULTY = {
    "removed-from-middle-turns": """
        history = []
        for line in sys.stdin:
            for turn in history[2:-2]:
                if turn["role"] == "assistant":
                    turn["content"] = [b for b in turn["content"] if b["type"] not in REASONING]
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
    "left-out-of-one-request": in_chat("""
        def plain(message):
            if message["role"] == "user":
                return message
            return {**message, "content": [b for b in message["content"] if b["type"] not in REASONING]}

        def prepare(history):
            if history[-1]["content"].startswith("quick:"):
                return [plain(message) for message in history]
            return history
    """),  # noqa: E501
    "left-out-of-a-retry": """
        def plain(history):
            stripped = copy.deepcopy(history)
            for turn in stripped:
                if turn["role"] == "assistant":
                    turn["content"] = [b for b in turn["content"] if b["type"] not in REASONING]
            return stripped

        history = []
        for line in sys.stdin:
            history.append(user(line))
            try:
                reply = ask(history)
            except anthropic.APITimeoutError:
                reply = ask(plain(history))
            history.append(assistant(reply))
    """,
}

CORRECT = {
    "removed-from-the-oldest-turns": """
        history = []
        for line in sys.stdin:
            for turn in history[:-6]:
                if turn["role"] == "assistant":
                    turn["content"] = [b for b in turn["content"] if b["type"] not in REASONING]
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
    "all-removed-on-a-model-switch": """
        model, history = MODEL, []
        for line in sys.stdin:
            if line.startswith("/model "):
                model = line[7:]
                for turn in history:
                    if turn["role"] == "assistant":
                        turn["content"] = [b for b in turn["content"] if b["type"] not in REASONING]
                continue
            history.append(user(line))
            reply = client.messages.create(model=model, max_tokens=4096, messages=history)
            history.append(assistant(reply))
    """,
    "left-out-when-first-stored": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            blocks = [block for block in ask(history).content if block.type not in REASONING]
            history.append({"role": "assistant", "content": blocks})
    """,
    "side-request": """
        def plain(message):
            if message["role"] == "user":
                return message
            return {**message, "content": [b for b in message["content"] if b["type"] not in REASONING]}

        history = []
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history)))
            print(text_of(ask([*[plain(m) for m in history], user("Title this chat.")])))
    """,  # noqa: E501
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK206"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = "for turn in history[2:-2]:"
    assert flagged(FAULTY["removed-from-middle-turns"]) == [(line, "error")]
