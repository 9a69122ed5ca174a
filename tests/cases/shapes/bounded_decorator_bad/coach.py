import anthropic
from limits import bounded


class Coach:
    def __init__(self):
        self.turns = []

    @bounded(20)
    def say(self, text):
        self.turns.append({"role": "user", "content": text})
        reply = anthropic.Anthropic().messages.create(model="claude-opus-5-5", max_tokens=3000, messages=self.turns)
        self.turns.append({"role": "assistant", "content": reply.content})
        return reply
