from tests.rules.programs import each, flagged
from tests.support import codes

FAULTY = {
    "second-request-on-a-smaller-model": """
        messages = [user("Design a schema.")]
        messages += [assistant(ask(messages)), user("Summarise it.")]
        client.messages.create(model="claude-haiku-5-5", max_tokens=999, messages=messages)
    """,
    "routed-by-length": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            model = "claude-fable-5-1" if len(line) > 80 else "claude-sonnet-5-5"
            reply = client.messages.create(model=model, max_tokens=4096, messages=history)
            history.append(assistant(reply))
    """,
    "fallback-when-rate-limited": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            try:
                reply = ask(history)
            except anthropic.RateLimitError:
                reply = client.messages.create(model="claude-opus-5", max_tokens=999, messages=history)
            history.append(assistant(reply))
    """,  # noqa: E501
}

CORRECT = {
    "moves-to-a-model-that-reads-them": """
        messages = [user("Design a schema.")]
        draft = client.messages.create(model="claude-opus-5", max_tokens=4096, messages=messages)
        messages += [assistant(draft), user("Review it.")]
        print(text_of(ask(messages)))
    """,
    "chosen-once": """
        model, history = "claude-fable-5-1" if "--deep" in sys.argv else "claude-sonnet-5-5", []
        for line in sys.stdin:
            history.append(user(line))
            reply = client.messages.create(model=model, max_tokens=4096, messages=history)
            history.append(assistant(reply))
    """,
    "side-request-on-a-smaller-model": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history)))
            client.messages.create(model="claude-haiku-5-5", max_tokens=99, messages=[user(line)])
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source, extend_select=["THK404"]) == ["THK404"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source, extend_select=["THK404"]) == []


def test_line_and_severity():
    line = 'client.messages.create(model="claude-haiku-5-5", max_tokens=999, messages=messages)'
    assert flagged(FAULTY["second-request-on-a-smaller-model"], extend_select=["THK404"]) == [
        (line, "warning")
    ]
