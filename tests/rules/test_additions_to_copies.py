"""Text that joins a copy of the history for one request."""

from tests.rules.programs import each, in_chat, mismatches

PROGRAMS = {
    "hint-from-a-parameter": in_chat("""
        def with_hint(messages, hint):
            block = {"type": "text", "text": hint}
            out = list(messages)
            for i in range(len(out) - 1, -1, -1):
                if out[i].role != "user":
                    continue
                out[i] = out[i].model_copy(  # expect: THK109
                    update={"content": [*out[i].content, block]}, deep=True
                )
                return out
            return out

        def prepare(history):
            return with_hint(history, os.environ["HINT"])
    """),
    "inserted-after-the-last-result": in_chat("""
        NOTE = "The picture that the tool made follows."

        def prepare(history):
            last = None
            for index, m in enumerate(history):
                if m["role"] == "user":
                    last = index
            if last is None:
                return history
            wired = list(history)
            wired.insert(  # expect: THK109
                last + 1, {"role": "user", "content": [{"type": "text", "text": NOTE}]}
            )
            return wired
    """),
    "extended-with-recalled": in_chat("""
        def recalled():
            return [user(f"You remember: {open('notes').read()}")]

        def prepare(history):
            messages = list(history)
            extra = recalled()
            if extra:
                messages.extend(extra)  # expect: THK109
            return messages
    """),
    "copy-extended-with-what-is-stored-next": """
        class Agent:
            def __init__(self):
                self.turns = []

            def step(self, text):
                new = [user(f"Question: {text}")]
                messages = list(self.turns)
                messages.extend(new)
                reply = ask(messages)
                self.turns.extend(new)
                self.turns.append(assistant(reply))

        agent = Agent()
        for line in sys.stdin:
            agent.step(line)
    """,
    "question-added-to-the-last-of-a-head": """
        @dataclass
        class Message:
            role: str
            content: list

        def send(messages):
            return ask([{"role": m.role, "content": m.content} for m in messages])

        def summarise(span):
            request = [Message(m.role, list(m.content)) for m in span]
            request[-1].content.append({"type": "text", "text": "Summarise all of this."})
            return text_of(send(request))

        turns = []
        for line in sys.stdin:
            if line == "/recap":
                print(summarise(turns[:21]))
            turns.append(Message("user", [line]))
            turns.append(Message("assistant", send(turns).content))
    """,
    "reminder-on-the-unpacked-last": """
        def run(task):
            turns = [{"role": "user", "content": [{"type": "text", "text": task}]}]
            for step in range(20):
                *earlier, last = turns
                last = {  # expect: THK109
                    **last,
                    "content": [*last["content"], {"type": "text", "text": f"Step {step} of 20"}],
                }
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=[*earlier, last]
                )
                turns += [
                    {"role": "assistant", "content": reply.content},
                    {"role": "user", "content": [{"type": "text", "text": "ok"}]},
                ]
    """,
    "cache-marker-on-unpacked-last": """
        def run(task):
            turns = [{"role": "user", "content": [{"type": "text", "text": task}]}]
            for step in range(20):
                *earlier, last = turns
                last = {
                    **last,
                    "content": [
                        {**b, "cache_control": {"type": "ephemeral"}} for b in last["content"]
                    ],
                }
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=[*earlier, last]
                )
                turns += [
                    {"role": "assistant", "content": reply.content},
                    {"role": "user", "content": [{"type": "text", "text": "ok"}]},
                ]
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
