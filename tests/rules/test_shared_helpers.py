"""A helper that several callers share must not mix them up, or lose any of them."""

from tests.support import codes

HEAD = """
import anthropic, os, time
client = anthropic.Anthropic()
"""


def test_a_callback_gets_only_the_model_of_the_caller_that_hands_it_over():
    source = """
def with_fallback(model, send):
    return send(model)
def think(messages):
    return with_fallback(os.environ["MODEL"], lambda model: client.messages.create(
        model=model, max_tokens=999, messages=messages, thinking={"type": "adaptive"}))
def title(messages):
    return with_fallback("claude-haiku-4-5", lambda model: client.messages.create(
        model=model, max_tokens=999, messages=messages))
"""
    assert codes(HEAD + source) == []
    assert codes(HEAD + source.replace('os.environ["MODEL"]', '"claude-haiku-4-5"')) == ["THK301"]


def test_the_last_of_many_callers_keeps_its_conversation():
    send = """
def send(model, messages, system):
    return client.messages.create(model=model, max_tokens=999, messages=messages, system=system)
"""
    others = "".join(
        f'def once_{n}(model):\n    send(model, [{{"role": "user", "content": "a"}}], "b")\n'
        for n in range(6)
    )
    chat = """
def chat(model):
    messages = []
    while True:
        messages.append({"role": "user", "content": input()})
        reply = send(model, messages, f"It is {time.time()}")
        messages.append({"role": "assistant", "content": reply.content})
"""
    assert codes(HEAD + send + others + chat) == ["THK101"]
