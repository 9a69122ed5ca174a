"""Models that an open request is known to take, because the code lists them."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "listed-for-a-type-that-it-refuses": """
        import os

        CAPABLE = frozenset({"claude-opus-4-8", "claude-haiku-4-5"})

        def options(model):
            found = {"model": model, "max_tokens": 8000}
            if model in CAPABLE:
                found["thinking"] = {"type": "enabled", "budget_tokens": 2000}  # expect: THK301
            return found, "thinking" in found

        def ask(text):
            found, _ = options(os.environ["MODEL"])
            return client.messages.create(messages=[{"role": "user", "content": text}], **found)
    """,
    "listed-for-a-type-that-it-takes": """
        import os

        MANUAL = ("claude-haiku-4-5", "claude-sonnet-4-5")

        def ask(text):
            model = os.environ["MODEL"]
            found = (
                {"thinking": {"type": "enabled", "budget_tokens": 2000}} if model in MANUAL else {}
            )
            return client.messages.create(
                model=model, max_tokens=8000, messages=[{"role": "user", "content": text}], **found
            )
    """,
    "setting-beside-the-model": """
        class Bot:
            def __init__(self, model="claude-opus-4-8", deep=False):
                self.model, self.deep = model, deep

            def ask(self, text):
                found = {"model": self.model, "max_tokens": 8000}
                if self.deep:
                    found["thinking"] = {"type": "enabled", "budget_tokens": 2000}  # expect: THK301
                return client.messages.create(messages=[{"role": "user", "content": text}], **found)
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
