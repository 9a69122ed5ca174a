"""THK205 on a turn that is joined from separate lists, with no way from the reply to follow."""

import pytest

from tests.mapped import filled
from tests.rules.programs import flagged

ADAPTER = """
    from bus import publish, stored_turns

    def read(stream):
        for event in stream:
            if event.type == "content_block_delta" and event.delta.type == "signature_delta":
                publish("signature", event.delta.signature)

    def to_turn(record):
        HOLE
        return {"role": "assistant", "content": blocks}

    def step():
        read(ask([to_turn(record) for record in stored_turns()], stream=True))
"""
THOUGHT = '{"type": "thinking", "thinking": part.text, "signature": part.signature}'
CALL = '{"type": "tool_use", "id": part.id, "name": part.name, "input": part.input}'
APART = f"""\
blocks = []
for part in record.thoughts:
    blocks.append({THOUGHT})
blocks.extend({CALL} for part in record.calls)
"""
BY_TURNS = f"""\
blocks = []
for part in record.parts:
    if part.signature:
        blocks.append({THOUGHT})
    else:
        blocks.append({CALL})
"""
VERBATIM = 'if record.raw_blocks:\n    return {"role": "assistant", "content": record.raw_blocks}\n'


def test_all_thinking_and_then_all_calls():
    found = flagged(filled(ADAPTER, APART), select=["THK205"])
    assert [line for line, _ in found] == ["for part in record.thoughts:"]


@pytest.mark.parametrize("code", [BY_TURNS, VERBATIM + APART], ids=["by turns", "a last resort"])
def test_the_order_is_kept(code):
    assert flagged(filled(ADAPTER, code), select=["THK205"]) == []
