"""Telling conversations, forks and retries apart."""

from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recorded.logs import (
    Chat,
    bodies,
    faults,
    faults_either_way,
    text,
    thought,
    tool_chat,
    user,
)

STEPS = st.lists(
    st.tuples(st.integers(0, 9), st.sampled_from(["ask", "ask", "new", "fork", "retry", "undo"])),
    max_size=25,
)


def busy_log(steps):
    """Faultless conversations that say the same words under different system prompts."""
    chats = [Chat("c0").ask("Hello")]
    log = chats[0].log
    for pick, step in steps:
        chat, name = chats[pick % len(chats)], f"c{len(chats)}"
        if step == "new":
            chats.append(Chat(name, log, system=f"You serve user {pick}.").ask("Hello"))
        elif step == "fork":
            chats.append(chat.fork(name).ask("Try another way"))
        elif step == "retry":
            chat.messages.pop()
            chat.send()
        else:
            if step == "undo" and len(chat.messages) > 2:
                del chat.messages[-2:]
            chat.ask("Go on")
    return chats, log


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(STEPS)
def test_interleaving_forks_retries_and_rewinds_are_clean(steps):
    assert faults_either_way(busy_log(steps)[1]) == []


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(STEPS, st.integers(0, 9))
def test_one_edit_among_them_is_one_finding(steps, pick):
    chats, log = busy_log(steps)
    edited = chats[pick % len(chats)]
    edited.body["system"] = "You are someone else."
    line = len(edited.ask().log)
    for chat in chats:
        chat.ask()
    assert faults_either_way(log) == [(line, "THK101")]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(STEPS, st.integers(0, 25))
def test_a_log_of_pairs_may_start_anywhere(steps, start):
    assert faults(busy_log(steps)[1][start:]) == []


def test_a_log_of_bodies_may_start_in_the_middle_or_have_holes():
    log = bodies(tool_chat().ask().ask().ask().log)
    assert faults(log[2:]) == faults(log[::2]) == faults(log[::3]) == []


def test_similar_openings_are_not_linked_once_the_log_is_known_to_be_partial():
    log = tool_chat().log[2:]
    Chat("b", log).ask("Summarise ticket 41 for the customer.")
    log.append(Chat("c").ask("Summarise ticket 42 for the customer.").ask().log[1])
    assert faults(bodies(log)) == []


@pytest.mark.parametrize(
    ("first", "then", "code"),
    [
        ([text("It is 09:00. Plan my day.")], [text("It is 09:05. Plan my day.")], "THK108"),
        ([text("Plan my day."), text("Be brief.")], [text("Plan my day.")], "THK109"),
        ([text("Plan my day. Be brief.")], [text("Plan my day.")], "THK109"),
    ],
)
def test_an_edit_between_the_first_two_requests(first, then, code):
    chat = Chat(messages=[user(*first)]).send()
    chat.messages[0] = user(*then)
    assert faults_either_way(chat.ask().log) == [(2, code)]


def test_a_system_prompt_that_changes_every_time_is_reported_every_time():
    chat = Chat()
    for minute in range(3):
        chat.body["system"] = f"It is 09:0{minute}."
        chat.ask()
    assert faults_either_way(chat.log) == [(2, "THK101"), (3, "THK101")]


def test_a_rejected_edit_is_reported_once_and_undoing_it_is_clean():
    chat = tool_chat()
    edited = deepcopy(chat.body) | {"system": "Changed."}
    edited["messages"].append(user(text("Go on.")))
    chat.log += [{"request": edited, "response": {"type": "error", "error": {}}}] * 2
    assert faults_either_way(chat.ask().log) == [(4, "THK101")]


def test_thinking_moved_to_another_conversation():
    chat = Chat().ask().ask()
    Chat("b", chat.log, messages=[user(text("New topic.")), chat.messages[1]]).ask()
    assert faults_either_way(chat.log) == [(3, "THK108")]


def test_a_side_request_without_thinking_and_a_fresh_start_are_clean():
    chat = tool_chat()
    Chat("title", chat.log, system="Name this chat.", tools=[]).ask("Fix the tests.")
    chat.messages[:] = []
    assert faults_either_way(chat.ask("So far: we read a file.").ask().log) == []


@pytest.mark.parametrize("merged", [False, True])
def test_a_paused_turn_that_is_resumed(merged):
    search = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}
    chat = Chat().ask().ask(None, thought("paused"), search).send()
    if merged:
        rest = chat.messages.pop()["content"]
        chat.messages[-1]["content"] += rest
    assert faults_either_way(chat.ask().ask().log) == []


def test_a_thread_continuation_has_no_prefix():
    chat = Chat(thread={"type": "create"}).ask()
    chat.body.update(thread={"type": "continue"}, system=None, tools=None)
    assert faults_either_way(chat.ask().log) == []


def test_another_vendors_requests_are_passed_over():
    body = {"model": "gpt-5", "messages": [{"role": "tool", "content": None}]}
    assert faults([body]) == []
