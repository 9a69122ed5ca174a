import time
from itertools import dropwhile

import anthropic


class Concierge:
    def __init__(self):
        self.client = anthropic.AsyncAnthropic()
        self.stamped = []

    async def answer(self, text):
        now = time.time()
        self.stamped = list(dropwhile(lambda e: now - e[0] > 1800, self.stamped))  # expect: THK106|THK105
        self.stamped.append((now, {"role": "user", "content": text}))
        reply = await self.client.messages.create(
            model="claude-sonnet-5-5", max_tokens=3000, messages=[m for _, m in self.stamped]
        )
        self.stamped.append((now, {"role": "assistant", "content": reply.content}))
        return reply
