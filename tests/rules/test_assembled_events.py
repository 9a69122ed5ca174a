"""A turn that is put together from the project's own events, one step after the stream."""

from tests.rules.programs import each, flagged
from tests.support import codes

PROGRAM = """
    def events(messages):
        for event in ask(messages, tools=TOOLS, stream=True):
            if event.type == "content_block_start":
                if event.content_block.type in ("redacted_thinking", "tool_use"):
                    yield "whole", event.content_block.model_dump()
            elif event.type == "content_block_stop":
                yield "block_end", None
            elif event.type == "content_block_delta":
                if event.delta.type == "thinking_delta":
                    yield "thought", event.delta.thinking
                elif event.delta.type == "signature_delta":
                    yield "seal", event.delta.signature

    def assemble(messages):
        blocks, words, seal = [], [], None

        def flush():
            nonlocal seal
            if seal:
                blocks.append({{"type": "thinking", "thinking": "".join(words), "signature": seal}})
            words.clear()
            seal = None

        for kind, payload in events(messages):
            if kind == "thought":
                {on_thought}
                words.append(payload)
            elif kind == "seal":
                seal = payload
                {on_seal}
            elif kind == "whole":
                flush()
                blocks.append(payload)
            elif kind == "block_end":
                {on_end}
        flush()
        return blocks

    messages = []
    for line in sys.stdin:
        messages.append(user(line))
        messages.append({{"role": "assistant", "content": assemble(messages)}})
"""


def program(on_thought="pass", on_seal="pass", on_end="pass"):
    return PROGRAM.format(on_thought=on_thought, on_seal=on_seal, on_end=on_end)


CORRECT = {
    "ended-at-the-signature": program(on_seal="flush()"),
    "ended-with-the-block": program(on_end="flush()"),
    "ended-when-the-next-begins": program(on_thought="if seal: flush()"),
}


@each({"never-ended": program()})
def test_two_blocks_in_a_row_become_one(source):
    assert codes(source) == ["THK205"]


def test_sits_where_the_signature_is_overwritten():
    assert flagged(program()) == [("seal = payload", "error")]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []
