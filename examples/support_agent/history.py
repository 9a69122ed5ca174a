MOST_MESSAGES = 40


class History:
    def __init__(self):
        self.messages = []

    def add_user(self, content):
        self.messages.append({"role": "user", "content": content})

    def add_reply(self, reply):
        kept = [block for block in reply.content if block.type in ("thinking", "text", "tool_use")]
        self.messages.append({"role": "assistant", "content": kept})

    def trim(self):
        self.messages = self.messages[-MOST_MESSAGES:]
