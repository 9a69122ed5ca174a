from tests.rules.programs import each, flagged
from tests.support import codes

FAULTY = {
    "final-answer-without-tools": """
        def solve(task):
            messages = [user(task)]
            for _ in range(5):
                reply = ask(messages, tools=TOOLS)
                messages += [assistant(reply), results(reply)]
            return client.messages.create(model=MODEL, max_tokens=4096, messages=messages)
    """,
    "summary-with-emptied-tools": """
        class Agent:
            def __init__(self):
                self.messages = []

            def call(self, messages, tools):
                return ask(messages, tools=tools)

            def send(self, text):
                self.messages.append(user(text))
                self.messages.append(assistant(self.call(self.messages, TOOLS)))
                if len(self.messages) > 40:
                    summary = self.call([*self.messages, user("Summarise.")], [])
                    self.messages = [user(text_of(summary))]

        agent = Agent()
        for line in sys.stdin:
            agent.send(line)
    """,
    "key-popped-on-the-last-step": """
        def solve(task):
            messages = [user(task)]
            for step in range(5):
                request = dict(model=MODEL, max_tokens=4096, tools=TOOLS, messages=messages)
                if step == 4:
                    request.pop("tools")
                reply = client.messages.create(**request)
                messages += [assistant(reply), results(reply)]
    """,
}

CORRECT = {
    "tool-choice-none": """
        def solve(task):
            messages = [user(task)]
            for _ in range(5):
                reply = ask(messages, tools=TOOLS)
                messages += [assistant(reply), results(reply)]
            return ask(messages, tools=TOOLS, tool_choice={"type": "none"})
    """,
    "summary-of-a-flat-transcript": """
        def solve(task):
            messages, said = [user(task)], []
            for _ in range(5):
                reply = ask(messages, tools=TOOLS)
                messages += [assistant(reply), results(reply)]
                said.append(text_of(reply))
            return ask([user("Summarise: " + " ".join(said))])
    """,
    "thread-continuation": """
        first = client.beta.messages.create(
            model=MODEL, max_tokens=4096, tools=TOOLS, messages=[user("Find the invoice.")]
        )
        client.beta.messages.create(
            model=MODEL,
            max_tokens=4096,
            messages=[results(first)],
            thread={"type": "continue", "previous_message_id": first.id},
            betas=["message-threads-2026-08-12"],
        )
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK103"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = "return client.messages.create(model=MODEL, max_tokens=4096, messages=messages)"
    assert flagged(FAULTY["final-answer-without-tools"]) == [(line, "error")]
