from tests.rules.programs import each, flagged, in_adapter, in_tool_loop
from tests.support import codes

FAULTY = {
    "text-shortened": in_tool_loop("""
        def convert(content):
            blocks = [block.model_dump() for block in content]
            for block in blocks:
                if block["type"] == "thinking":
                    block["thinking"] = block["thinking"][:500]
            return blocks
    """),
    "regrouped-by-type": in_tool_loop("""
        def convert(content):
            thoughts = [block for block in content if block.type in REASONING]
            others = [block for block in content if block.type not in REASONING]
            return thoughts + others
    """),
    "sorted-by-type": in_tool_loop("""
        def convert(content):
            return sorted(content, key=lambda block: block.type not in REASONING)
    """),
    "only-the-last-kept": in_tool_loop("""
        def convert(content):
            thought, rest = None, []
            for block in content:
                if block.type in REASONING:
                    thought = block
                else:
                    rest.append(block)
            return [thought, *rest] if thought else rest
    """),
    "merged": in_tool_loop("""
        def convert(content):
            text, signature, rest = "", None, []
            for block in content:
                if block.type == "thinking":
                    text += block.thinking
                    signature = block.signature
                else:
                    rest.append(block)
            return [{"type": "thinking", "thinking": text, "signature": signature}, *rest]
    """),
}

CORRECT = {
    "joined-copy-beside-the-verbatim-list": """
        @dataclass
        class Turn:
            reasoning: str
            blocks: list

        def parse(reply):
            joined = "".join(b.thinking for b in reply.content if b.type == "thinking")
            return Turn(joined, list(reply.content))

        messages = [user(sys.argv[1])]
        for _ in range(10):
            reply = ask(messages, tools=TOOLS, thinking={"type": "adaptive", "display": "summarized"})
            messages += [{"role": "assistant", "content": parse(reply).blocks}, results(reply)]
    """,  # noqa: E501
    "already-split-by-an-outside-format": in_adapter("""
        def convert(message):
            blocks = list(message.get("thinking_blocks") or [])
            blocks.append({"type": "text", "text": message["content"]})
            blocks += [{"type": "tool_use", **call} for call in message.get("tool_calls", [])]
            return {"role": message["role"], "content": blocks}

        def build(messages):
            return {"messages": [convert(message) for message in messages]}
    """),
    "grouped-only-to-count": in_tool_loop("""
        def convert(content):
            ordered = sorted(content, key=lambda block: block.type)
            for kind, group in itertools.groupby(ordered, key=lambda block: block.type):
                logging.info("%s: %d", kind, len(list(group)))
            return content
    """),
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK205"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'block["thinking"] = block["thinking"][:500]'
    assert flagged(FAULTY["text-shortened"]) == [(line, "error")]
