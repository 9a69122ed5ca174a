import anthropic


class Channel:
    def __init__(self):
        self.client = anthropic.AsyncAnthropic()
        self.feed = []
        self.by_id = {}

    async def on_post(self, post_id, text):
        entry = self.by_id[post_id] = {"role": "user", "content": text}
        self.feed.append(entry)
        reply = await self.client.messages.create(model="claude-opus-5-5", max_tokens=2000, messages=self.feed)
        self.feed.append({"role": "assistant", "content": reply.content})
        return reply

    async def on_edit(self, post_id, text):
        if entry := self.by_id.get(post_id):
            entry["content"] = text  # expect: THK107

    def __len__(self):
        return len(self.feed)
