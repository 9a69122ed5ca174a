from functools import reduce

import anthropic

client = anthropic.Anthropic()


def ask(history, text):
    asked = history + [{"role": "user", "content": text}]
    reply = client.messages.create(model="claude-opus-5-5", max_tokens=5000, messages=asked)
    return asked + [{"role": "assistant", "content": reply.content}]


def advance(history, chapter):
    if len(history) > 24:
        blocks = ask(history, "Write a handover note.")[-1]["content"]
        history = [{"role": "user", "content": "".join(b.text for b in blocks if b.type == "text")}]
    return ask(history, chapter)


def read_book(chapters):
    return reduce(advance, chapters, [])
