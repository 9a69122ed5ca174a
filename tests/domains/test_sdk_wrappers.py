"""A class that stands in for the SDK's `messages`, and is handed the caller's history."""

import pytest

from tests.mapped import filled, kinds

WRAPPER = """
    class Messages:
        def __init__(self, real):
            self.real = real

        def create(self, **options):
            messages = options.get("messages", [])
            if options.get("thinking") is False:
                options.pop("thinking")
            HOLE
            return self.real.messages.create(**options)

    class Client:
        def __init__(self):
            self.messages = Messages(anthropic.Anthropic())

    def wrap(real: Client):
        return Messages(real)
"""
CODE = {
    "pass": [],
    'options["messages"] = messages[-20:]': ["truncated"],
    'options["messages"] = [*messages, user("Keep it short.")]': ["transient"],
    'options["messages"] = [m for m in messages if not is_noise(m)]': [],
    """options["system"] = f"Turn {sum(m['role'] == 'user' for m in messages)}." """: ["system"],
    """options["system"] = f"{sum(len(t) for t in TOOLS)} fields." """: [],
}


@pytest.mark.parametrize(("code", "expected"), CODE.items(), ids=range(len(CODE)))
def test_what_it_does_to_the_options(code, expected):
    assert kinds(filled(WRAPPER, code)) == expected
