from tests.rules.programs import each, flagged, in_tool_loop
from tests.support import codes

FAULTY = {
    "omitted-by-default": """
        for block in ask([user("Hello")], thinking={"type": "adaptive"}).content:
            if block.type == "thinking":
                print(block.thinking)
    """,
    "omitted-by-choice": """
        reply = client.messages.create(
            model="claude-opus-4-6",
            max_tokens=4096,
            thinking={"type": "adaptive", "display": "omitted"},
            messages=[user("Hello")],
        )
        print("".join(block.thinking for block in reply.content if block.type == "thinking"))
    """,
    "streamed-deltas": """
        with client.messages.stream(model=MODEL, max_tokens=4096, messages=[user("Hi")]) as stream:
            for event in stream:
                if event.type == "content_block_delta" and event.delta.type == "thinking_delta":
                    sys.stdout.write(event.delta.thinking)
    """,
}

CORRECT = {
    "summarized": """
        reply = ask([user("Hello")], thinking={"type": "adaptive", "display": "summarized"})
        print([block.thinking for block in reply.content if block.type == "thinking"])
    """,
    "updates": """
        reply = ask(
            [user("Hello")],
            tools=TOOLS,
            thinking={"type": "adaptive", "display": "updates"},
            extra_headers={"anthropic-beta": "thinking-display-updates-2026-08-18"},
        )
        print([block.thinking for block in reply.content if block.type == "thinking"])
    """,
    "between-tools": """
        reply = client.messages.create(
            model="claude-sonnet-5-5",
            max_tokens=4096,
            tools=TOOLS,
            thinking={"type": "between_tools"},
            messages=[user("Hello")],
        )
        print([block.thinking for block in reply.content if block.type == "thinking"])
    """,
    "copied-for-replay": in_tool_loop("""
        def convert(content):
            return [
                {"type": "thinking", "thinking": b.thinking, "signature": b.signature}
                if b.type == "thinking"
                else b
                for b in content
            ]
    """),
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK208"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = "print(block.thinking)"
    assert flagged(FAULTY["omitted-by-default"]) == [(line, "error")]
