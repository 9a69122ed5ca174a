import anthropic


class Narrator:
    KEEP = frozenset({"thinking", "text"})  # expect: THK201

    def __init__(self):
        self.client = anthropic.AsyncAnthropic()
        self.story = []

    async def tell(self, cue):
        self.story.append({"role": "user", "content": cue})
        finished = []
        async with self.client.messages.stream(model="claude-fable-5-1", max_tokens=30000, messages=self.story) as stream:
            async for event in stream:
                if event.type == "text":
                    yield event.text
                elif event.type == "content_block_stop" and event.content_block.type in self.KEEP:
                    finished.append(event.content_block)
        self.story.append({"role": "assistant", "content": finished})
