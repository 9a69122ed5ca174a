from tests.rules.programs import each, flagged
from tests.support import codes

FAULTY = {
    "second-key-for-the-second-request": """
        ours = anthropic.Anthropic(api_key=os.environ["TEAM_KEY"])
        theirs = anthropic.Anthropic(api_key=os.environ["CUSTOMER_KEY"])
        messages = [user("Design a schema.")]
        draft = ours.messages.create(model="claude-sonnet-5-5", max_tokens=999, messages=messages)
        messages += [assistant(draft), user("Review it.")]
        theirs.messages.create(model="claude-sonnet-5-5", max_tokens=999, messages=messages)
    """,
    "keys-rotated": """
        keys, history = itertools.cycle(os.environ["KEYS"].split(",")), []
        for line in sys.stdin:
            history.append(user(line))
            api = anthropic.Anthropic(api_key=next(keys))
            reply = api.messages.create(model="claude-sonnet-5-5", max_tokens=999, messages=history)
            history.append(assistant(reply))
    """,
    "spare-account-when-rate-limited": """
        main = anthropic.Anthropic(api_key=os.environ["MAIN_KEY"])
        spare = anthropic.Anthropic(api_key=os.environ["SPARE_KEY"])
        history = []
        for line in sys.stdin:
            history.append(user(line))
            request = dict(model="claude-haiku-5-5", max_tokens=999, messages=history)
            try:
                reply = main.messages.create(**request)
            except anthropic.RateLimitError:
                reply = spare.messages.create(**request)
            history.append(assistant(reply))
    """,
}

CORRECT = {
    "model-that-is-not-account-bound": """
        keys, history = itertools.cycle(os.environ["KEYS"].split(",")), []
        for line in sys.stdin:
            history.append(user(line))
            api = anthropic.Anthropic(api_key=next(keys))
            history.append(assistant(api.messages.create(model=MODEL, max_tokens=999, messages=history)))
    """,  # noqa: E501
    "new-client-with-the-same-key": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            api = anthropic.Anthropic(api_key=os.environ["TEAM_KEY"])
            reply = api.messages.create(model="claude-sonnet-5-5", max_tokens=999, messages=history)
            history.append(assistant(reply))
    """,
    "one-key-for-each-conversation": """
        for key in os.environ["KEYS"].split(","):
            api, history = anthropic.Anthropic(api_key=key), []
            for line in ("Design a schema.", "Review it."):
                history.append(user(line))
                reply = api.messages.create(model="claude-haiku-5-5", max_tokens=999, messages=history)
                history.append(assistant(reply))
    """,  # noqa: E501
}


@each(FAULTY)
def test_reported(source):
    assert codes(source, extend_select=["THK405"]) == ["THK405"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source, extend_select=["THK405"]) == []


def test_line_and_severity():
    line = 'theirs.messages.create(model="claude-sonnet-5-5", max_tokens=999, messages=messages)'
    assert flagged(FAULTY["second-key-for-the-second-request"], extend_select=["THK405"]) == [
        (line, "warning")
    ]
