import pytest

from tests.request_source import MANUAL, USER, line_of, only, program, rejected, request

PREFILL = {"role": "assistant", "content": "{"}


@pytest.mark.parametrize(
    ("model", "fields", "faulty"),
    [
        ("claude-opus-5-5", {}, True),
        ("claude-sonnet-4-6", {}, True),
        ("claude-sonnet-4-5", {"thinking": MANUAL}, True),
        ("claude-sonnet-4-5", {}, False),
        ("claude-opus-9", {}, False),
    ],
)
def test_by_model_and_thinking(model, fields, faulty):
    assert rejected(request(model, messages=[USER, PREFILL], **fields)) == ["THK307"] * faulty


@pytest.mark.parametrize(
    "fields",
    [
        {"messages": [USER, PREFILL, USER]},
        {"compaction": {"type": "summarize"}, "betas": ["compact-2026-09-04"]},
        {"fallback_credit_token": "token"},
        {"method": "messages.count_tokens", "max_tokens": ...},
    ],
    ids=["example", "compaction", "credit", "counting"],
)
def test_an_assistant_turn_that_is_no_prefill(fields):
    base = {"method": "beta.messages.create", "messages": [USER, PREFILL]}
    assert rejected(request(**base | fields)) == []


def test_a_prefill_appended_to_an_unknown_history():
    source = program("""
        def as_json(history):
            messages = list(history)
            messages.append({"role": "assistant", "content": "{"})
            return client.messages.create(model="claude-opus-5-5", max_tokens=99, messages=messages)
    """)
    assert "append" in line_of(source, only(source))


def test_a_paused_turn_that_is_resumed():
    source = program("""
        while True:
            reply = client.messages.create(model="claude-opus-5-5", max_tokens=99, messages=HI)
            HI.append({"role": "assistant", "content": reply.content})
            if reply.stop_reason != "pause_turn":
                break
    """)
    assert rejected(source) == []


def test_a_chat_that_opens_with_a_written_greeting():
    source = program("""
        messages = [*HI, {"role": "assistant", "content": "How can I help?"}]
        while True:
            messages.append({"role": "user", "content": input()})
            client.messages.create(model="claude-opus-5-5", max_tokens=99, messages=messages)
            messages.append({"role": "assistant", "content": "Noted."})
    """)
    assert rejected(source) == []
