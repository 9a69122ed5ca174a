"""Parsers that keep thinking, but not as it came."""

import pytest

from tests.mapped import filled
from tests.rules.programs import project
from tests.support import codes

LOOP = """
    def parsed(reply):
        HOLE

    def solve(task):
        messages = [user(task)]
        while True:
            reply = ask(messages, tools=TOOLS)
            messages.append({"role": "assistant", "content": parsed(reply)})
            messages.append(results(reply))
"""
JOINED = """
    texts, seals = [], []
    for block in reply.content:
        if block.type == "thinking":
            texts.append(block.thinking)
            seals.append(block.signature)
    return [{"type": "thinking", "thinking": "".join(texts), "signature": "".join(seals)}]
"""
REGROUPED = """
    kept = []
    for block in reply.content:
        if block.type in REASONING:
            kept.append(block)
    kept.extend(block for block in reply.content if block.type == "tool_use")
    return kept
"""
IN_ORDER = """
    kept = []
    for block in reply.content:
        if block.type in (*REASONING, "text", "tool_use"):
            kept.append(block)
    return kept
"""


@pytest.mark.parametrize(
    ("parser", "found"), [(JOINED, True), (REGROUPED, True), (IN_ORDER, False)]
)
def test_blocks_that_are_joined_or_regrouped(parser, found):
    assert ("THK205" in codes(project(filled(LOOP, parser)))) is found


@pytest.mark.parametrize(
    ("test", "expected"),
    [("supports(MODEL)", []), ("os.environ.get('FORCE')", ["THK308"])],
)
def test_a_value_under_a_test_of_the_model_that_cannot_be_decided(test, expected):
    source = f"""
        from profiles import supports

        def send(text):
            choice = {{"type": "any"}} if {test} else {{"type": "auto"}}
            return client.messages.create(
                model=MODEL, max_tokens=99, messages=[user(text)], tools=TOOLS, tool_choice=choice
            )
    """
    assert codes(project(source)) == expected


@pytest.mark.parametrize(("branch", "expected"), [("REASONING", ["THK201"]), ('("image",)', [])])
def test_an_allow_list_in_front_of_a_parser(branch, expected):
    source = f"""
        def parse(blocks):
            return [dict(b) for b in blocks if b["type"] in {branch} or b["type"] == "text"]

        def read(payload):
            known = [b for b in payload if b["type"] in ("text", "thinking", "tool_use")]
            print(parse(known))
    """
    assert codes(project(source)) == expected
