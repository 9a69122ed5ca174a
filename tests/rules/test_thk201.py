from tests.rules.programs import each, flagged, in_adapter, in_stream_loop, in_tool_loop
from tests.support import codes

FAULTY = {
    "allow-list": in_tool_loop("""
        def convert(content):
            return [b for b in content if b.type in ("thinking", "text", "tool_use")]
    """),
    "rebuilt-by-branches": in_tool_loop("""
        def convert(content):
            blocks = []
            for b in content:
                kind = getattr(b, "type", None)
                if kind == "thinking":
                    blocks.append({"type": kind, "thinking": b.thinking, "signature": b.signature})
                elif kind == "text":
                    blocks.append({"type": kind, "text": b.text})
                elif kind == "tool_use":
                    blocks.append({"type": kind, "id": b.id, "name": b.name, "input": b.input})
            return blocks
    """),
    "sdk-classes": in_tool_loop("""
        from anthropic.types import TextBlock, ToolUseBlock
        from anthropic.types import ThinkingBlock as Thought

        def convert(content):
            return [b for b in content if isinstance(b, (Thought, TextBlock, ToolUseBlock))]
    """),
    "match-whose-redacted-branch-only-logs": in_tool_loop("""
        def convert(content):
            blocks = []
            for block in content:
                match block.type:
                    case "thinking" | "text" | "tool_use":
                        blocks.append(block.to_dict())
                    case "redacted_thinking":
                        logging.info("part of the reasoning was redacted")
            return blocks
    """),
    "redacted-branch-discards-data": in_tool_loop("""
        def convert(content):
            blocks = []
            for block in content:
                if block.type == "redacted_thinking":
                    blocks.append({"type": "redacted_thinking"})
                else:
                    blocks.append(block.model_dump())
            return blocks
    """),
    "stripped-by-a-predicate": """
        def is_thought(block):
            return block["type"] == "thinking"

        history = []
        for line in sys.stdin:
            history.append(user(line))
            body = {"model": MODEL, "max_tokens": 4096, "messages": history}
            content = httpx.post(API, headers=HEADERS, json=body).json()["content"]
            kept = [block for block in content if not is_thought(block)]
            history.append({"role": "assistant", "content": kept})
    """,
    "accumulator-without-a-redacted-branch": in_stream_loop("""
        def accumulate(events):
            blocks = {}
            for event in events:
                if event.type == "content_block_start":
                    start = event.content_block
                    if start.type == "thinking":
                        blocks[event.index] = {"type": "thinking", "thinking": "", "signature": ""}
                    elif start.type in ("text", "tool_use"):
                        blocks[event.index] = start.model_dump()
                elif event.type == "content_block_delta":
                    if event.delta.type == "thinking_delta":
                        blocks[event.index]["thinking"] += event.delta.thinking
                    elif event.delta.type == "signature_delta":
                        blocks[event.index]["signature"] = event.delta.signature
                    elif event.delta.type == "text_delta":
                        blocks[event.index]["text"] += event.delta.text
            return list(blocks.values())
    """),
    "neutral-parts-with-a-converter-elsewhere": {
        "app.py": """
            from wire import from_wire, to_wire
            messages = [user(sys.argv[1])]
            while (reply := ask(messages, tools=TOOLS)).stop_reason == "tool_use":
                parts = from_wire(reply)
                messages.append({"role": "assistant", "content": [to_wire(part) for part in parts]})
                messages.append(results(reply))
        """,
        "wire.py": """
            @dataclass
            class Reasoning:
                text: str
                proof: str

            def from_wire(reply):
                parts = []
                for block in reply.content:
                    if block.type == "thinking":
                        parts.append(Reasoning(block.thinking, block.signature))
                    elif block.type in ("text", "tool_use"):
                        parts.append(block.model_dump())
                return parts

            def to_wire(part):
                if isinstance(part, Reasoning):
                    return {"type": "thinking", "thinking": part.text, "signature": part.proof}
                return part
        """,
    },
}

CORRECT = {
    "both-named-in-a-constant": in_tool_loop("""
        KEPT = frozenset({*REASONING, "text", "tool_use"})

        def convert(content):
            return [block for block in content if block.type in KEPT]
    """),
    "sibling-branch": in_tool_loop("""
        def convert(content):
            blocks = []
            for b in content:
                if b.type == "thinking":
                    blocks.append(dict(type=b.type, thinking=b.thinking, signature=b.signature))
                elif b.type == "redacted_thinking":
                    blocks.append({"type": b.type, "data": b.data})
                elif b.type in ("text", "tool_use"):
                    blocks.append(b.model_dump())
            return blocks
    """),
    "last-branch-passes-the-rest": in_tool_loop("""
        def serialise(b):
            if b.type == "thinking":
                return {"type": "thinking", "thinking": b.thinking, "signature": b.signature}
            return b.model_dump()

        def convert(content):
            return list(map(serialise, content))
    """),
    "substring-test": in_tool_loop("""
        def convert(content):
            return [b for b in content if "thinking" in b.type or b.type in ("text", "tool_use")]
    """),
    "guards-a-cache-marker": in_adapter("""
        def build(messages):
            messages = copy.deepcopy(messages)
            last = messages[-1]["content"][-1]
            if last["type"] != "thinking":
                last["cache_control"] = {"type": "ephemeral"}
            return {"messages": messages}
    """),
    "drops-only-unsigned-thinking": in_adapter("""
        def unsigned(block):
            return block.get("type") == "thinking" and not block.get("signature")

        def build(messages):
            return {
                "messages": [
                    {**m, "content": [b for b in m["content"] if not unsigned(b)]} for m in messages
                ]
            }
    """),
    "counted": in_tool_loop("""
        def convert(content):
            thoughts = [block for block in content if block.type == "thinking"]
            logging.info("%d thinking blocks", len(thoughts))
            return content
    """),
    "masked-in-a-log-copy": in_tool_loop("""
        def convert(content):
            logging.debug("%s", [b.model_dump() for b in content if b.type != "thinking"])
            return [block.model_dump() for block in content]
    """),
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK201"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'return [b for b in content if b.type in ("thinking", "text", "tool_use")]'
    assert flagged(FAULTY["allow-list"]) == [(line, "error")]


def test_wrappers_that_may_each_call_any_other_are_not_entered_in_every_order():
    names = [f"step_{n}" for n in range(12)]
    steps = "".join(f"def {name}(part, n):\n    return STEPS[n](part, n)\n" for name in names)
    program = f"""
import anthropic
{steps}
STEPS = [{", ".join(names)}]
client, messages = anthropic.Anthropic(), []
while True:
    reply = client.messages.create(model="claude-opus-5-5", max_tokens=900, messages=messages)
    kept = []
    for block in reply.content:
        step_0(len(kept), 0)
        if block.type in ("thinking", "text", "tool_use"):
            kept.append(block)
    messages.append({{"role": "assistant", "content": kept}})
"""
    assert codes(program) == ["THK201"]
