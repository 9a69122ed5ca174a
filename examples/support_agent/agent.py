import anthropic

from support_agent.history import History
from support_agent.prompts import system_prompt
from support_agent.tools import TOOLS, run_tool


class Agent:
    def __init__(self):
        self.client = anthropic.Anthropic()
        self.history = History()

    def ask(self, question):
        self.history.add_user(question)
        self.history.trim()
        while True:
            reply = self.client.messages.create(
                model="claude-opus-5-5",
                max_tokens=4096,
                system=system_prompt(),
                tools=TOOLS,
                messages=self.history.messages,
            )
            self.history.add_reply(reply)
            calls = [block for block in reply.content if block.type == "tool_use"]
            if not calls:
                return "".join(block.text for block in reply.content if block.type == "text")
            self.history.add_user([run_tool(call) for call in calls])


if __name__ == "__main__":
    agent = Agent()
    while question := input("> "):
        print(agent.ask(question))
