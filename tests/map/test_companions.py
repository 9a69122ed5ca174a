"""`system` and `tools` are judged where they are handed on, when the adapter hides them."""

from tests.rules.programs import each
from tests.support import codes

PROVIDER = """
    from toolkit import Envelope

    class Provider:
        def complete(self, turns, system_prompt, tool_specs):
            envelope = Envelope()
            envelope.fill(system_prompt, tool_specs)
            return ask(turns, system=envelope.prompt, tools=envelope.tools)
"""

LOOP = """
    from provider import Provider

    def solve(task):
        provider, turns = Provider(), [user(task)]
        started = f"It is {{datetime.now()}}."
        for step in range(20):
            reply = provider.complete(turns, {system}, {tools})
            turns.append(assistant(reply))
            turns.append(results(reply))

    for line in sys.stdin:
        solve(line)
"""


def program(system="started", tools="TOOLS"):
    return {"provider.py": PROVIDER, "app.py": LOOP.format(system=system, tools=tools)}


@each({"clock": program(system='f"It is {datetime.now()}."')})
def test_a_prompt_that_changes(source):
    assert codes(source) == ["THK101"]


@each({"narrowed": program(tools="TOOLS if step < 10 else [SEARCH]")})
def test_tools_that_change(source):
    assert codes(source) == ["THK102"]


@each({"built-once": program()})
def test_a_prompt_that_is_built_for_each_conversation(source):
    assert codes(source) == []
