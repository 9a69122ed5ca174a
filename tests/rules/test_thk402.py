from tests.rules.programs import each, flagged
from tests.support import codes

FAULTY = {
    "stripped-and-retried": """
        def complete(messages):
            try:
                return ask(messages)
            except anthropic.BadRequestError:
                for m in messages:
                    m["content"] = [b for b in m["content"] if b["type"] not in REASONING]
                return ask(messages)
    """,
    "switched-off-and-retried": """
        def complete(messages):
            request = dict(model="claude-opus-5", max_tokens=4096, messages=messages)
            try:
                return client.messages.create(**request, thinking={"type": "adaptive"})
            except anthropic.APIStatusError as error:
                if error.status_code != 400:
                    raise
                return client.messages.create(**request, thinking={"type": "disabled"})
    """,
    "same-body-resent": """
        def complete(messages):
            for attempt in range(3):
                try:
                    return ask(messages)
                except anthropic.BadRequestError:
                    time.sleep(2**attempt)
    """,
    "status-code-over-raw-http": """
        def complete(body):
            response = requests.post(API, headers=HEADERS, json=body)
            if response.status_code == 400:
                for m in body["messages"]:
                    m["content"] = [b for b in m["content"] if b["type"] not in REASONING]
                response = requests.post(API, headers=HEADERS, json=body)
            return response.json()
    """,
    "a-flag-for-the-builder": """
        from toolkit import as_wire

        def complete(messages):
            strip_thinking = False
            while True:
                try:
                    return ask(as_wire(messages, strip_thinking))
                except anthropic.BadRequestError:
                    if not strip_thinking:
                        strip_thinking = True
                        continue
                    raise
    """,
}

CORRECT = {
    "logged": """
        def complete(messages):
            try:
                return ask(messages)
            except anthropic.BadRequestError as error:
                logging.warning("dropping thinking: %s", error)
                for m in messages:
                    m["content"] = [b for b in m["content"] if b["type"] not in REASONING]
                return ask(messages)
    """,
    "logged-by-the-caller": """
        def complete(messages):
            try:
                return ask(messages), None
            except anthropic.BadRequestError as error:
                for m in messages:
                    m["content"] = [b for b in m["content"] if b["type"] not in REASONING]
                return ask(messages), error

        def answer(messages):
            reply, problem = complete(messages)
            if problem:
                logging.warning("thinking was dropped: %s", problem)
            return reply
    """,
    "general-retry-wrapper": """
        def retry(call):
            for attempt in range(3):
                try:
                    return call()
                except anthropic.APIError:
                    time.sleep(2**attempt)
            return call()

        def complete(messages):
            return retry(lambda: ask(messages))
    """,
    "bad-request-raised-again": """
        def complete(messages):
            while True:
                try:
                    return ask(messages)
                except anthropic.BadRequestError:
                    raise
                except anthropic.RateLimitError:
                    time.sleep(5)
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK402"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = "except anthropic.BadRequestError:"
    assert flagged(FAULTY["stripped-and-retried"]) == [(line, "warning")]
