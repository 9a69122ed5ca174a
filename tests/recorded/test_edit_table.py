"""Each row of the guide's table "What counts as an edit", in the guide's order."""

import pytest

from tests.recorded.logs import (
    Chat,
    faults_either_way,
    strip_thinking,
    text,
    thought,
    tool,
    tool_chat,
    user,
)

REMINDER = {"role": "system", "clear_at": "next_user_message", "content": "Be brief."}
SUMMARY = {"type": "compaction", "content": "We read a file.", "signature": "SIGNED-summary"}


def after(chat):
    """Two more requests, so that a fault reported twice would show."""
    return faults_either_way(chat.ask().ask().log)


def with_image(source):
    chat = Chat()
    chat.messages.append(user({"type": "image", "source": source}, text("What is this?")))
    return chat.send().ask().ask()


def with_reminder():
    chat = Chat().ask()
    chat.messages.extend([user(text("Go on.")), dict(REMINDER)])
    return chat.send().ask()


def test_appending_messages():
    assert after(tool_chat()) == []


def test_adding_a_deferred_tool():
    chat = tool_chat()
    chat.body["tools"].append(tool("deploy", defer_loading=True))
    assert after(chat) == []


@pytest.mark.parametrize(("referenced", "expected"), [(False, []), (True, [(5, "THK102")])])
def test_editing_a_deferred_tool_counts_once_it_is_referenced(referenced, expected):
    chat = tool_chat()
    chat.body["tools"].append(tool("deploy", defer_loading=True))
    chat.messages.append(user(text("Ship it.")))
    if referenced:
        offer = {"type": "tool_addition", "tool": {"type": "tool_reference", "name": "deploy"}}
        chat.messages.append({"role": "system", "content": [offer]})
    chat.send().body["tools"][-1]["description"] = "Deploys."
    assert after(chat) == expected


@pytest.mark.parametrize("turns", [[1], [1, 3], [5], [3, 5], [1, 5], [1, 3, 5]])
def test_removing_thinking_from_the_start_the_end_or_everywhere(turns):
    chat = tool_chat()
    strip_thinking(*(chat.messages[index] for index in turns))
    assert after(chat) == []


@pytest.mark.parametrize(
    "fields",
    [
        {"output_config": {"effort": "low"}},
        {"max_tokens": 100},
        {"tool_choice": {"type": "none"}},
        {"metadata": {"user_id": "u"}},
        {"thinking": {"type": "adaptive", "display": "summarized"}},
        {"model": "claude-sonnet-5-5"},
    ],
)
def test_changing_another_parameter(fields):
    chat = tool_chat()
    chat.body.update(fields)
    assert after(chat) == []


def test_adding_moving_and_removing_cache_control():
    chat = tool_chat(system=[text("You fix failing tests.")])
    for block in [*chat.body["system"], *chat.body["tools"], *chat.messages[2]["content"]]:
        block["cache_control"] = {"type": "ephemeral"}
        chat.ask()
        del block["cache_control"]
    assert after(chat) == []


def test_a_signed_url_that_rotates():
    chat = with_image({"type": "url", "url": "https://files.test/a.png?signature=1"})
    chat.messages[0]["content"][0]["source"]["url"] = "https://files.test/a.png?signature=2"
    assert after(chat) == []


def test_context_editing_on_the_server():
    chat = tool_chat()
    chat.body["context_management"] = {"edits": [{"type": "clear_tool_uses_20250919"}]}
    assert after(chat) == []


@pytest.mark.parametrize("drop_earlier", [False, True])
def test_compaction_on_the_server(drop_earlier):
    summary = {"type": "compaction", "content": "Question a4 came after we read a file."}
    chat = tool_chat().ask(None, summary, thought("compacted"), text("Next."))
    if drop_earlier:
        del chat.messages[:-1]
    assert after(chat) == []


def test_a_cleared_system_message_left_in_place():
    assert after(with_reminder()) == []


@pytest.mark.parametrize(("index", "block"), [(4, 0), (3, 1)], ids=["user", "assistant"])
def test_editing_an_earlier_message(index, block):
    chat = tool_chat().ask()
    chat.messages[index]["content"][block]["text"] = "Something else."
    assert after(chat) == [(5, "THK107")]


def test_editing_an_earlier_system_message():
    chat = Chat().ask()
    chat.messages.extend([user(text("Go on.")), {"role": "system", "content": "Read only."}])
    chat.send().messages[3]["content"] = "Write freely."
    assert after(chat) == [(3, "THK107")]


def test_reordering_earlier_messages():
    chat = Chat().ask().ask().ask().ask()
    chat.messages[2], chat.messages[4] = chat.messages[4], chat.messages[2]
    assert after(chat) == [(5, "THK107")]


def test_inserting_a_message():
    chat = tool_chat()
    chat.messages.insert(0, user(text("Some background.")))
    assert after(chat) == [(4, "THK107")]


def test_deleting_messages_from_the_middle():
    chat = tool_chat()
    del chat.messages[1:3]
    assert after(chat) == [(4, "THK105")]


@pytest.mark.parametrize("summary", [[], [user(text("So far: we read a file."))]])
def test_deleting_the_oldest_messages(summary):
    chat = tool_chat()
    chat.messages[:4] = summary
    assert after(chat) == [(4, "THK106")]


def test_a_signed_summary_in_place_of_the_messages_it_covers():
    chat = tool_chat().ask()
    chat.messages[:4] = [{"role": "assistant", "content": [SUMMARY]}]
    assert after(chat) == []


def test_a_signed_summary_does_not_excuse_an_edit_to_the_kept_turns():
    chat = tool_chat().ask()
    chat.messages[:4] = [{"role": "assistant", "content": [SUMMARY]}]
    chat.messages[3]["content"][0]["text"] = "Something else."
    assert after(chat) == [(5, "THK107")]


def test_rendering_the_first_message_again():
    chat = tool_chat()
    chat.messages[0]["content"][0]["text"] = "Branch: release. Fix the tests."
    assert after(chat) == [(4, "THK108")]


@pytest.mark.parametrize("content", ["", "Lines", [text("[cleared]")]])
def test_clearing_or_shortening_a_tool_result(content):
    chat = tool_chat()
    chat.messages[2]["content"][0]["content"] = content
    assert after(chat) == [(4, "THK107")]


def test_encoding_an_image_again():
    chat = with_image({"type": "base64", "media_type": "image/png", "data": "AAAA"})
    chat.messages[0]["content"][0]["source"]["data"] = "BBBB"
    assert after(chat) == [(4, "THK107")]


def test_changing_the_input_of_a_tool_call():
    chat = tool_chat()
    chat.messages[1]["content"][1]["input"] = {}
    assert after(chat) == [(4, "THK107")]


@pytest.mark.parametrize("index", [0, 2, 4])
def test_adding_text_to_an_earlier_user_turn(index):
    chat = tool_chat()
    chat.messages[index]["content"].append(text("Be brief."))
    assert after(chat) == [(4, "THK107")]


def test_removing_text_that_was_added_last_time():
    chat = tool_chat()
    chat.messages.append(user(text("Go on."), text("Be brief.")))
    chat.send().messages[-2]["content"].pop()
    assert after(chat) == [(5, "THK109")]


@pytest.mark.parametrize("system", ["You review code.", None, [text("You fix"), text("tests.")]])
def test_changing_the_system_prompt(system):
    chat = tool_chat()
    chat.body["system"] = system
    assert after(chat) == [(4, "THK101")]


def test_moving_a_system_message_into_the_system_prompt():
    chat = Chat().ask()
    chat.messages.extend([user(text("Go on.")), {"role": "system", "content": "Read only."}])
    chat.send().body["system"] += "\n" + chat.messages.pop(3)["content"]
    assert after(chat) == [(3, "THK104")]


@pytest.mark.parametrize(
    ("tools", "code"),
    [
        ([tool("read"), tool("write"), tool("deploy")], "THK102"),
        ([tool("read")], "THK102"),
        ([tool("read"), tool("save")], "THK102"),
        ([tool("read"), tool("write", description="Saves.")], "THK102"),
        ([], "THK103"),
    ],
    ids=["add", "remove", "rename", "edit", "withhold"],
)
def test_changing_the_tools(tools, code):
    chat = tool_chat()
    chat.body["tools"] = tools
    assert after(chat) == [(4, code)]


def test_removing_thinking_from_the_middle():
    chat = tool_chat()
    strip_thinking(chat.messages[3])
    assert after(chat) == [(4, "THK206")]


@pytest.mark.parametrize("turns", [[1], [5], [1, 3, 5]])
def test_putting_thinking_back(turns):
    chat = tool_chat()
    whole = {index: chat.messages[index]["content"] for index in turns}
    strip_thinking(*(chat.messages[index] for index in turns))
    chat.ask()
    for index, content in whole.items():
        chat.messages[index]["content"] = content
    assert after(chat) == [(5, "THK206")]


def test_other_bytes_behind_a_url_do_not_show_in_a_log():
    assert after(with_image({"type": "url", "url": "https://files.test/latest.png"})) == []


def test_deleting_a_turn_scoped_message():
    chat = with_reminder()
    del chat.messages[3]
    assert after(chat) == [(4, "THK109")]


def test_rewording_a_turn_scoped_message():
    chat = with_reminder()
    chat.messages[3]["content"] = "Be very brief."
    assert after(chat) == [(4, "THK109")]


def test_spellings_that_are_no_edit():
    chat = tool_chat()
    chat.body["tools"].reverse()
    chat.body["system"] = [text("You fix failing tests.\n")]
    chat.messages[0]["content"] = chat.messages[0]["content"][0]["text"]
    chat.messages[1]["content"][1] = dict(reversed(chat.messages[1]["content"][1].items()))
    chat.messages[2]["content"][0].update(content=[text("Lines of one")], is_error=False)
    chat.messages[3]["content"][1]["citations"] = None
    assert after(chat) == []


def test_an_edit_with_no_thinking_after_it():
    chat = tool_chat()
    chat.messages[2]["content"][0]["content"] = "[cleared]"
    strip_thinking(chat.messages[3], chat.messages[5])
    assert after(chat) == []
