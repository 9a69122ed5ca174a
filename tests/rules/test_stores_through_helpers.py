"""Replies that join the history by way of a helper, a buffer or a closure."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "stored-through-varargs": """
        class Agent:
            def __init__(self):
                self.history = []

            def _add(self, *messages):
                self.history.extend(messages)
                self.history = self.history[-20:]  # expect: THK106

            def run(self, text):
                self._add({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=list(self.history)
                )
                self._add({"role": "assistant", "content": reply.content})
    """,
    "stored-through-varargs-sum": """
        class Agent:
            def __init__(self):
                self.history = ()

            def _add(self, *messages):
                self.history = (*self.history, *messages)[-20:]  # expect: THK106

            def run(self, text):
                self._add({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=list(self.history)
                )
                self._add({"role": "assistant", "content": reply.content})
    """,
    "stored-pair-augmented": """
        class Agent:
            def __init__(self):
                self.history = []

            def _add(self, *messages):
                self.history += messages
                self.history = self.history[-20:]  # expect: THK106

            def run(self, text):
                question = {"role": "user", "content": text}
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=[*self.history, question]
                )
                self._add(question, {"role": "assistant", "content": reply.content})
    """,
    "pending-then-committed": """
        class Agent:
            def __init__(self):
                self.history, self.pending = [], []

            def commit(self):
                self.history = (self.history + self.pending)[-20:]  # expect: THK106
                self.pending = []

            def run(self, text):
                self.pending.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=self.history + self.pending
                )
                self.pending.append({"role": "assistant", "content": reply.content})
                self.commit()
    """,
    "pending-extended": """
        class Agent:
            def __init__(self):
                self.history, self.pending = [], []

            def run(self, text):
                self.pending.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=f"It is {time.time()}",  # expect: THK101
                    messages=self.history + self.pending,
                )
                self.pending.append({"role": "assistant", "content": reply.content})
                self.history.extend(self.pending)
                self.pending.clear()
    """,
    "web-session-closure": """
        def make_app():
            sessions = collections.defaultdict(list)

            async def on_message(user, text):
                async with lock(user):
                    turns = sessions[user]
                    turns.append({"role": "user", "content": text})
                    reply = await client.messages.create(
                        model="claude-opus-5-5", max_tokens=999, messages=turns
                    )
                    turns.append({"role": "assistant", "content": reply.content})
                    sessions[user] = turns[-20:]  # expect: THK106

            return on_message
    """,
    "app-factory": """
        import flask

        def create_app():
            app, turns = flask.Flask(__name__), []

            @app.post("/chat")
            def chat():
                turns.append({"role": "user", "content": flask.request.json["text"]})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=f"{time.time()}",  # expect: THK101
                    messages=turns,
                )
                turns.append({"role": "assistant", "content": reply.content})
                return "ok"

            return app
    """,
    "closure-with-a-fixed-prompt": """
        def converse(system_for):
            turns, system = [], f"{time.time()}"

            def say(text):
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, system=system, messages=turns
                )
                turns.append({"role": "assistant", "content": reply.content})

            return say
    """,
    "entries-in-a-loop-over-questions": """
        from dataclasses import dataclass

        @dataclass
        class Entry:
            message: dict
            score: float

        def chat(questions, rate):
            log = []
            for text in questions:
                log.append(Entry({"role": "user", "content": text}, rate(text)))
                if len(log) > 40:
                    log.remove(min(log, key=lambda e: e.score))  # expect: THK105
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=[e.message for e in log]
                )
                log.append(Entry({"role": "assistant", "content": reply.content}, 1))
    """,
    "converter-passes-only-the-users-blocks": """
        def wire(messages):
            sent = []
            for message in messages:
                if message["role"] == "assistant":
                    sent.append(
                        {
                            "role": "assistant",
                            "content": [{"type": "text", "text": message["text"]}],
                        }
                    )
                else:
                    sent.append({"role": "user", "content": message["content"]})
            return sent

        def complete(messages):
            return client.messages.create(
                model="claude-opus-5-5",
                max_tokens=999,
                system=f"It is {time.time()}",
                messages=wire(messages),
            )
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
