"""The obvious example of each main pattern is never met with silence."""

import pytest

from tests.support import codes

CHAT = """\
import anthropic
client = anthropic.Anthropic()
def chat(turns):
    messages, tools = [], [{{"name": "search", "input_schema": {{}}}}]
    for turn in turns:
        messages.append({{"role": "user", "content": turn}})
        {edit}
        reply = client.messages.create(
            model="claude-opus-5-5", max_tokens=1024, messages=messages, {fields}
        )
        messages.append({{"role": "assistant", "content": reply.content}})
"""
STORE = 'messages.append({"role": "assistant", "content": reply.content})'
HOIST = 'system = [m["content"] for m in messages if m["role"] == "system"]'
FILTER = '[b for b in reply.content if b.type in ("thinking", "text", "tool_use")]'
PATTERNS = {
    "THK101": CHAT.format(edit='system = f"Turn {len(messages)}"', fields="system=system"),
    "THK102": CHAT.format(edit='tools.append({"name": turn})', fields="tools=tools"),
    "THK104": CHAT.format(
        edit=f'messages.append({{"role": "system", "content": turn}}); {HOIST}',
        fields="system=system",
    ).replace("messages=messages", 'messages=[m for m in messages if m["role"] != "system"]'),
    "THK105": CHAT.format(edit="del messages[1:3]", fields=""),
    "THK106": CHAT.format(edit="messages = messages[-10:]", fields=""),
    "THK201": CHAT.format(edit="", fields="").replace("reply.content", FILTER),
}
HEAD = "import anthropic\nclient = anthropic.Anthropic()\n"
VARIATIONS = {
    "plain": lambda text: text,
    "no-import": lambda text: text.replace(HEAD, ""),
    "client-passed-in": lambda text: text.replace(HEAD, "").replace("(turns)", "(client, turns)"),
    "older-model": lambda text: text.replace("claude-opus-5-5", "claude-sonnet-4-5"),
    "undefined-builder": lambda text: text.replace(": turn}", ": build_prompt(turn)}").replace(
        'f"Turn {len(messages)}"', "build_prompt(turn)"
    ),
    "no-reply-stored": lambda text: text.replace(STORE, "print(reply)").replace(
        STORE.replace("reply.content", FILTER), f"return {FILTER}"
    ),
}
HELPERS = {
    "THK101": """
        def send(client, messages):
            return client.messages.create(
                model=MODEL, max_tokens=99, system=f"Turn {len(messages)}", messages=messages
            )
    """,
    "THK102": """
        def send(client, messages, tools):
            tools.append({"name": f"step_{len(messages)}", "input_schema": {}})
            return client.messages.create(model=MODEL, tools=tools, messages=messages)
    """,
    "THK104": f"""
        def split(messages):
            {HOIST}
            return system, [m for m in messages if m["role"] != "system"]
    """,
    "THK105": "def prune(messages):\n    del messages[1:3]\n",
    "THK106": "def trim(messages):\n    return messages[-10:]\n",
    "THK201": f"def keep(reply):\n    return {FILTER}\n",
}


@pytest.mark.parametrize("variation", VARIATIONS)
@pytest.mark.parametrize("code", PATTERNS)
def test_a_pasted_example(code, variation):
    assert code in codes(VARIATIONS[variation](PATTERNS[code]), strict=True)


@pytest.mark.parametrize("code", HELPERS)
def test_a_helper_with_no_caller(code):
    assert code in codes(HELPERS[code], strict=True)
