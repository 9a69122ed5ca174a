"""Stream readers that hand a reply's parts to other code."""

import pytest

from tests.rules.programs import each, project
from tests.support import codes

READER = """
    def read(question):
        text, seal, blocks = "", "", []
        for event in ask([user(question)], stream=True):
            if event.type == "content_block_start":
                opened = event.content_block
                if opened.type == "tool_use":
                    blocks.append(Call(opened.id))
                {start}
            elif event.type == "content_block_delta":
                if event.delta.type == "thinking_delta":
                    text += event.delta.thinking
                elif event.delta.type == "signature_delta":
                    {signed}
            elif event.type == "content_block_stop":
                {stop}
        {end}
        return blocks
"""
KEEP = "blocks.append(Thought(text, seal))"
SOUND = {
    "start": 'if opened.type == "redacted_thinking": blocks.append(Sealed(opened.data))',
    "signed": "seal = event.delta.signature",
    "stop": f"if seal: {KEEP}",
    "end": "pass",
}


def reader(**changes):
    return READER.format(**SOUND | changes)


FAULTY = {
    "no-redacted-branch": ("THK201", reader(start="pass")),
    "redacted-without-data": (
        "THK201",
        reader(start='if opened.type == "redacted_thinking": blocks.append(Thought("", ""))'),
    ),
    "closed-only-with-text": ("THK204", reader(stop=f"if text: {KEEP}")),
    "closed-only-with-both": ("THK204", reader(stop=f"if seal and text.strip(): {KEEP}")),
    "one-block-for-the-stream": ("THK205", reader(stop="pass", end=f"if seal: {KEEP}")),
}

CORRECT = {
    "sound": reader(),
    "text-or-signature": reader(stop=f"if text or seal: {KEEP}"),
    "other-starts-pass-whole": reader(start="else: blocks.append(opened)"),
    "signature-ignored": reader(start="pass", signed="pass", stop="pass"),
    "signature-only-logged": reader(
        start="pass", signed="logging.debug(event.delta.signature)", stop="pass"
    ),
    "signature-gathered-and-never-used": reader(start="pass", stop="pass"),
    "events-are-relayed": reader(start="yield event"),
    "the-sdk-builds-the-turn": reader(
        start="pass", stop=f"if text: {KEEP}", end="blocks = stream.get_final_message().content"
    ),
}


@pytest.mark.parametrize(("code", "source"), FAULTY.values(), ids=list(FAULTY))
def test_reported(code, source):
    assert codes(project(source)) == [code]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []
