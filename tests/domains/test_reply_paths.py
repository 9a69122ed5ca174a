"""A reply's blocks, on their way through code that other replies or blocks pass too."""

from textwrap import dedent

import pytest

from tests.mapped import filled
from tests.rules.programs import project
from tests.support import codes, findings

LOOP = """
    def solve(task):
        turns = [user(task)]
        while True:
            reply = ask(turns, tools=TOOLS)
            if reply.stop_reason != "tool_use":
                break
            HOLE
            turns.append(results(reply))
"""
WHOLE = "turns.append(assistant(reply))\n"
BY_TYPE = '{"type": b.type, **({"text": b.text} if b.type == "text" else OTHERS)}'
REBUILT = f'turns.append({{"role": "assistant", "content": [{BY_TYPE} for b in reply.content]}})'
SEARCH = 'texts = [b.text for b in reply.content if b.type == "text"]\n'
STORED = {
    REBUILT.replace("OTHERS", '{"id": b.id, "name": b.name, "input": b.input}'): ["THK203"],
    REBUILT.replace("OTHERS", "b.model_dump()"): [],
    WHOLE + 'turns[-1]["content"].sort(key=lambda b: b["type"])': ["THK205"],
    WHOLE + 'task.log.sort(key=lambda entry: entry["type"])': [],
    WHOLE + SEARCH + "if not texts:\n    print(reply.content[0].text)": [],
    WHOLE + SEARCH + "if task.is_verbose:\n    print(reply.content[0].text)": ["THK207"],
}


@pytest.mark.parametrize(("code", "expected"), STORED.items(), ids=range(len(STORED)))
def test_code_that_stores_a_reply(code, expected):
    assert codes(project(filled(LOOP, code))) == expected


def test_a_retry_helper_keeps_two_vendors_replies_apart():
    source = """
        def retried(call):
            for _ in range(3):
                try:
                    return call()
                except OSError:
                    continue

        def first_of_claude(turns):
            return retried(lambda: ask(turns)).content[0].text

        def first_of_another(other, turns):
            return retried(lambda: other.generate(turns)).content[0].text
    """
    assert codes(project(source)) == ["THK207"]


def test_another_vendors_first_messages_do_not_reach_claudes_request():
    source = """
        class Claude:
            def start(self, text):
                return [user(text)]

            def step(self, state):
                return client.messages.create(model=MODEL, max_tokens=99, messages=state)

        class Chat:
            def start(self, text):
                return [{"role": "system", "content": "Be brief."}, user(text)]

            def step(self, state):
                return self.api.chat.completions.create(model="gpt-5", messages=state)

        adapter = {"claude": Claude, "chat": Chat}[sys.argv[1]]()
        adapter.step(adapter.start(input()))
    """
    assert codes(project(source)) == []


def test_a_gateways_turn_is_rebuilt_in_a_file_that_reads_choices():
    files = {
        "gateway.py": """
            import litellm

            def complete(turns, tools):
                return litellm.completion(model="anthropic/claude-opus-5-5", messages=turns, tools=tools)
        """,  # noqa: E501
        "loop.py": """
            from gateway import complete

            def solve(turns):
                while True:
                    message = complete(turns, [{"type": "function"}]).choices[0].message
                    turns.append({"role": "assistant", "tool_calls": message.tool_calls})
        """,
    }
    assert codes(files) == ["THK202"]


def test_a_lost_redacted_block_is_shown_where_blocks_start():
    source = dedent("""
        def read(turns):
            for event in ask(turns, stream=True):
                if event.type == "content_block_start":
                    yield ("start", event.index)
                elif event.type == "content_block_delta" and event.delta.type == "signature_delta":
                    yield ("signature", event.delta.signature)
    """)
    files = project(source)
    (finding,) = findings(files)
    assert "content_block_start" in dedent(files[finding.path]).splitlines()[finding.line - 1]


PLAIN = """
    blocks = [b.model_dump() for b in reply.content]
    if TEST:
        blocks = [
            {"type": "tool_use", "id": b.id, "name": b.name, "input": b.input}
            for b in reply.content
            if b.type == "tool_use"
        ]
    turns.append({"role": "assistant", "content": blocks})
"""


@pytest.mark.parametrize(("test", "expected"), [("task.is_plain", ["THK202"]), ("not blocks", [])])
def test_the_blocks_are_replaced_under_a_test(test, expected):
    assert codes(project(filled(LOOP, PLAIN.replace("TEST", test)))) == expected


OWN_TURNS = """
    @dataclass
    class Turn:
        role: str
        tool_calls: list
        blocks: list = ()

    def complete(turns):
        sent = [{"role": turn.role, "content": turn.blocks} for turn in turns]
        reply = ask(sent, tools=TOOLS)
        return Turn("assistant", [b.id for b in reply.content if b.type == "tool_use"], reply.content)

    def solve(turns):
        while True:
            reply = complete(turns)
            turns.append(Turn("assistant", reply.tool_calls, reply.blocks))
            if input():
                turns[-1] = Turn("assistant", HOLE)
"""  # noqa: E501


@pytest.mark.parametrize(
    ("given", "expected"),
    [("reply.tool_calls", ["THK202"]), ("reply.tool_calls, reply.blocks", [])],
)
def test_the_projects_own_turn_is_made_without_its_blocks(given, expected):
    assert codes(project(OWN_TURNS.replace("HOLE", given))) == expected
