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
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
