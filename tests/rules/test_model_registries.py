"""An adapter class that is made once for each model, with flags for what that model takes."""

from tests.rules.programs import flagged

ADAPTER = """
class Model:
    def __init__(self, name, adaptive=False, always_thinks=False):
        self.name, self.adaptive, self.always_thinks = name, adaptive, always_thinks

    def send(self, messages, think):
        options = {"model": self.name, "max_tokens": 9000, "messages": messages}
        if not think:
            if self.always_thinks:
                raise ValueError("It always thinks.")
            options["thinking"] = {"type": "disabled"}
        elif self.adaptive:
            options["thinking"] = {"type": "adaptive"}
        else:
            options["thinking"] = {"type": "enabled", "budget_tokens": 2000}
        return client.messages.create(**options)
"""
ROWS = (
    'register(Model("claude-opus-4-5"))\n'
    'register(Model("claude-opus-4-7", adaptive=True))\n'
    'register(Model("claude-opus-5-5", adaptive=True, always_thinks=True))\n'
) * 30


def test_each_model_keeps_its_own_flags():
    assert flagged(ADAPTER + ROWS, select=["THK301"]) == []


def test_a_wrong_flag_is_found():
    found = flagged(ADAPTER + ROWS + 'register(Model("claude-opus-4-8"))', select=["THK301"])
    assert ['"enabled"' in line for line, _ in found] == [True]
