"""Turns that do not go back as they came."""

import pytest

from tests.recorded.logs import Chat, bodies, call, faults, redacted, result, text, thought, user

PLAN, EMPTY, HIDDEN = thought("plan", "First I read."), thought("empty"), redacted("hidden")
SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}
SAID, CALL = text("Reading."), call("one")
REPLY = [PLAN, HIDDEN, SEARCH, SAID, EMPTY, CALL]


def sent_back(content, reply=REPLY):
    chat = Chat().ask(None, *reply)
    chat.messages[-1]["content"] = content
    chat.messages.append(user(result("one")))
    return chat.send().ask().log


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ([PLAN, SEARCH, SAID, EMPTY, CALL], "THK201"),
        ([HIDDEN, SEARCH, SAID, CALL], "THK201"),
        ([PLAN, {"type": "redacted_thinking"}, SEARCH, SAID, EMPTY, CALL], "THK201"),
        ([SAID, CALL], "THK202"),
        ([PLAN | {"signature": ""}, *REPLY[1:]], "THK203"),
        ([PLAN | {"signature": "invented"}, *REPLY[1:]], "THK203"),
        ([PLAN, HIDDEN, SEARCH, SAID, CALL], "THK204"),
        ([*REPLY[:4], {"type": "thinking", "signature": EMPTY["signature"]}, CALL], "THK204"),
        ([PLAN | {"thinking": "First"}, *REPLY[1:]], "THK205"),
        ([PLAN, HIDDEN, EMPTY, SEARCH, SAID, CALL], "THK205"),
        (REPLY[1:], "THK205"),
        ([PLAN, HIDDEN, SAID, EMPTY, CALL], "THK209"),
    ],
)
def test_a_damaged_turn_is_reported_once(content, code):
    assert faults(sent_back(content)) == [(2, code)]


@pytest.mark.parametrize(
    "content", [REPLY, [*REPLY[:4], EMPTY | {"thinking": "Ignored by the API."}, CALL]]
)
def test_a_faithful_turn(content):
    assert faults(sent_back(content)) == []


def test_a_turn_with_a_fallback_block_may_be_filtered():
    switch = {"type": "fallback"}
    assert faults(sent_back([switch, EMPTY, CALL], reply=[PLAN, SAID, switch, EMPTY, CALL])) == []


def test_a_missing_signature_shows_without_responses():
    assert faults(bodies(sent_back([PLAN | {"signature": None}, CALL]))) == [(2, "THK203")]


def test_thinking_edited_later_shows_without_responses():
    chat = Chat().ask(None, dict(PLAN), SAID).ask()
    chat.messages[1]["content"][0]["thinking"] = "First"
    assert faults(bodies(chat.ask().log)) == [(3, "THK205")]


def test_an_answer_may_be_stored_without_its_thinking():
    chat = Chat().ask().ask()
    del chat.messages[-1]["content"][0]
    assert faults(chat.ask().ask().log) == []


def test_the_oldest_block_may_go_from_an_old_turn():
    chat = Chat().ask(None, PLAN, SAID, EMPTY, SAID).ask()
    del chat.messages[1]["content"][0]
    assert faults(chat.ask().log) == []
