"""Idioms that look like faults, and faults that look like idioms."""

from textwrap import dedent

import pytest

from tests.rules.programs import HEAD
from tests.samples import ERROR
from tests.support import codes

#: Bytes of source in a project that counts as large.
LARGE = 1_500_000

CONVERTER = """
    def convert(history):
        out = []
        for m in history:
            if m.role == "assistant" and m.tool_calls:
                calls = [{"type": "tool_use", "id": c.id, "input": c.args} for c in m.tool_calls]
                out.append({"role": "assistant", "content": calls})
            else:
                out.append({"role": m.role, "content": m.content})
        return out
    def complete(history, tools):
        return ask(convert(history), tools=tools)
"""

SHAPES = {
    "each item of a batch brings its own history": (
        """
        def run(jobs):
            for job in jobs:
                job.messages.append(turn(ask(job.messages, system=job.system)))
        """,
        [],
    ),
    "system depends on the key that finds the history": (
        """
        chats = {}
        def serve(events):
            for name, text in events:
                history = chats.setdefault(name, [])
                history.append(user(text))
                history.append(turn(ask(history, system=f"You talk to {name}.")))
        """,
        [],
    ),
    "a ladder of options that is climbed only on failure": (
        """
        def answer(question):
            history = [user(question)]
            for prompt in ("long", "short"):
                try:
                    history.append(turn(ask(history, system=prompt)))
                    return history
                except anthropic.RequestTooLargeError:
                    continue
        """,
        [],
    ),
    "a prompt that is made when the conversation starts": (
        """
        class Chat:
            def __init__(self):
                self.started, self.history = False, []
            def say(self, text):
                if not self.started:
                    self.system, self.started = open("prompt.txt").read(), True
                self.history.append(user(text))
                self.history.append(turn(ask(self.history, system=self.system)))
        """,
        [],
    ),
    "the newest messages are moved, from a saved length": (
        """
        history = []
        while True:
            mark = len(history)
            history.append(user(input()))
            newest = history[mark:]
            del history[mark:]
            history.extend(newest)
            history.append(turn(ask(history)))
        """,
        [],
    ),
    "the first block is only a last resort": (
        """
        def text(question):
            reply = ask([user(question)])
            parts = [b.text for b in reply.content if b.type == "text"]
            if parts:
                return "".join(parts)
            return reply.content[0].text
        """,
        [],
    ),
    "a leading system message is split off": (
        """
        def chat(messages):
            system = ""
            if messages[0]["role"] == "system":
                system, messages = messages[0]["content"], messages[1:]
            return ask(messages, system=system)
        chat([{"role": "system", "content": "Be brief."}, user("Hello")])
        """,
        [],
    ),
    "redacted blocks travel under a flag": (
        """
        def decode(block):
            if block["type"] == "thinking":
                if block.get("redacted"):
                    return {"type": "redacted_thinking", "data": block["secret"]}
                return {"type": "thinking", "thinking": "", "signature": block["signature"]}
        """,
        [],
    ),
    "a sibling provider's placeholder signature": (
        """
        class OpenAIProvider:
            def reply(self, text):
                return [{"type": "thinking", "thinking": text, "signature": "none"}]
        history = []
        while True:
            history.append(user(input()))
            content = ask(history).content if os.getenv("X") else OpenAIProvider().reply("a")
            history.append({"role": "assistant", "content": content})
        """,
        [],
    ),
    "plain content passes through beside a rebuilt tool turn": (CONVERTER, ["THK202"]),
    "old results are chosen by a set of indexes": (
        """
        def compact(history):
            old = set(list(range(len(history)))[:-3])
            return [user("...") if i in old else m for i, m in enumerate(history)]
        history = []
        while True:
            history = compact([*history, user(input())])
            history.append(turn(ask(history)))
        """,
        ["THK107"],
    ),
    "a script that is run again for each message": (
        """
        import streamlit as st
        if "history" not in st.session_state:
            st.session_state.history = []
        st.session_state.history.append(user(st.chat_input()))
        reply = ask(st.session_state.history, system=f"It is {datetime.datetime.now()}")
        st.session_state.history.append(turn(reply))
        """,
        ["THK101"],
    ),
    "the request is made in a lambda": (
        """
        def send(question, retrying):
            options = {"model": "claude-opus-5-5", "max_tokens": 99, "messages": [user(question)]}
            options["thinking"] = {"type": "enabled", "budget_tokens": 2000}
            options["max_tokens"] = 4000
            return retrying(lambda: client.messages.create(**options))
        """,
        ["THK301"],
    ),
    "a signed block is finished only if it has text": (
        """
        def is_signed(delta):
            return delta["type"] == "signature_delta"
        def finish(blocks, text, signature):
            if text:
                blocks.append({"text": text, "signature": signature})
        """,
        ["THK204"],
    ),
    "all thinking is stripped inside a tool round": (
        """
        history = [user("Go")]
        while True:
            for m in history:
                hidden = ("thinking", "redacted_thinking")
                m["content"] = [b for b in m["content"] if b.type not in hidden]
            reply = ask(history, tools=[{"name": "t"}])
            if reply.stop_reason != "tool_use":
                break
            history += [turn(reply), user([{"type": "tool_result"}])]
        """,
        ["THK206"],
    ),
}


@pytest.mark.parametrize(("source", "expected"), SHAPES.values(), ids=SHAPES)
def test_shape(source, expected):
    assert codes(HEAD + dedent(source)) == expected


def test_a_menu_in_the_settings_module_gives_known_models():
    files = {
        "config.py": """
            MENU = [{"id": "claude-sonnet-4-5"}, {"id": "claude-opus-4-7"}]
            current = "gpt-5"
            def choose(model):
                global current
                if any(entry["id"] == model for entry in MENU):
                    current = model
        """,
        "app.py": """
            import config
            def send(client, messages):
                return client.messages.create(
                    model=config.current, max_tokens=9000, messages=messages,
                    thinking={"type": "enabled", "budget_tokens": 2000},
                )
        """,
    }
    assert codes(files) == ["THK301"]


def test_a_fake_in_the_tests_does_not_reach_the_program():
    files = {
        "app.py": HEAD + "def send(text, **options):\n    return ask([user(text)], **options)\n",
        "tests/test_app.py": "from app import send\ndef test():\n    send('a', temperature=0.1)\n",
    }
    assert codes(files) == []


def test_a_large_project_is_still_read_where_it_calls_claude():
    filler = "x = 1\n" * (LARGE // 50)
    files = {f"filler{n}.py": filler for n in range(10)}
    assert codes({**files, "app.py": HEAD + dedent(CONVERTER)}) == ["THK202"]


def test_a_large_project_is_read_where_the_client_is_passed_in():
    filler = "# a comment\n" * (LARGE // 100)
    for start in ("", 'x = {"role": "admin"}\n'):
        files = {f"filler{n}.py": start + filler for n in range(10)}
        assert codes({**files, "app.py": ERROR}) == ["THK306"]
