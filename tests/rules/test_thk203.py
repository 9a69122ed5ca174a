from tests.rules.programs import each, flagged, in_adapter, in_stream_loop, in_tool_loop, project
from tests.support import codes

FAULTY = {
    "no-signature": in_tool_loop("""
        def serialise(block):
            if block.type == "thinking":
                return {"type": "thinking", "thinking": block.thinking}
            return block.model_dump()

        def convert(content):
            return [serialise(block) for block in content]
    """),
    "empty-signature": in_tool_loop("""
        from anthropic.types import ThinkingBlockParam

        def serialise(block):
            if block.type == "thinking":
                return ThinkingBlockParam(type="thinking", thinking=block.thinking, signature="")
            return block

        def convert(content):
            return [serialise(block) for block in content]
    """),
    "invented-signature": in_adapter("""
        def part(p):
            if p["type"] == "reasoning":
                return {"type": "thinking", "thinking": p["text"], "signature": "placeholder"}
            return p

        def build(messages):
            return {"messages": [{**m, "content": [part(p) for p in m["content"]]} for m in messages]}
    """),  # noqa: E501
    "accumulator-ignores-the-delta": in_stream_loop("""
        def accumulate(events):
            blocks = []
            for event in events:
                if event.type == "content_block_start":
                    blocks.append(event.content_block.model_dump())
                elif event.type == "content_block_delta":
                    if event.delta.type == "thinking_delta":
                        blocks[-1]["thinking"] += event.delta.thinking
                    elif event.delta.type == "text_delta":
                        blocks[-1]["text"] += event.delta.text
            return blocks
    """),
}

CORRECT = {
    "empty-signature-seeds-an-accumulator": in_stream_loop("""
        def accumulate(events):
            blocks, arguments = [], ""
            for event in events:
                if event.type == "content_block_start":
                    if event.content_block.type == "thinking":
                        blocks.append({"type": "thinking", "thinking": "", "signature": ""})
                    else:
                        blocks.append(event.content_block.model_dump())
                elif event.type == "content_block_delta":
                    delta = event.delta
                    if delta.type == "thinking_delta":
                        blocks[-1]["thinking"] += delta.thinking
                    elif hasattr(delta, "signature"):
                        blocks[-1]["signature"] = delta.signature
                    elif delta.type == "text_delta":
                        blocks[-1]["text"] += delta.text
                    elif delta.type == "input_json_delta":
                        arguments += delta.partial_json
                elif event.type == "content_block_stop" and arguments:
                    blocks[-1]["input"], arguments = json.loads(arguments), ""
            return blocks
    """),
    "signature-added-under-a-condition": in_tool_loop("""
        def serialise(block):
            if block.type != "thinking":
                return block.model_dump()
            out = {"type": "thinking", "thinking": block.thinking}
            if getattr(block, "signature", ""):
                out["signature"] = block.signature
            return out

        def convert(content):
            return [serialise(block) for block in content]
    """),
    "synthetic-start-event": """
        def as_events(messages):
            for index, block in enumerate(ask(messages).content):
                start = block.model_dump()
                if block.type == "thinking":
                    start = {"type": "thinking", "thinking": "", "signature": ""}
                yield {"type": "content_block_start", "index": index, "content_block": start}
                if block.type == "thinking":
                    delta = {"type": "signature_delta", "signature": block.signature}
                    yield {"type": "content_block_delta", "index": index, "delta": delta}
    """,
    "deltas-shown-and-the-final-message-stored": """
        SHOWN = {"type": "adaptive", "display": "summarized"}
        history = []
        for line in sys.stdin:
            history.append(user(line))
            with client.messages.stream(
                model=MODEL, max_tokens=4096, thinking=SHOWN, messages=history
            ) as stream:
                for event in stream:
                    if event.type == "content_block_delta" and event.delta.type == "thinking_delta":
                        print(json.dumps({"type": "thinking", "thinking": event.delta.thinking}))
                history.append(assistant(stream.get_final_message()))
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK203"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'return {"type": "thinking", "thinking": block.thinking}'
    assert flagged(FAULTY["no-signature"]) == [(line, "error")]


def test_a_stream_that_hands_on_no_signature_is_a_fault_beside_the_converter():
    source = """
        def thoughts(messages):
            for event in ask(messages, stream=True):
                if event.type == "content_block_delta" and event.delta.type == "thinking_delta":
                    yield event.delta.thinking

        messages = [user("Hello")]
        while True:
            block = {"type": "thinking", "thinking": "".join(thoughts(messages))}
            messages += [{"role": "assistant", "content": [block]}, user("Go on")]
    """
    assert [line.split()[0] for line, _ in flagged(source)] == ["if", "yield", "block"]
    assert codes(project(source)) == ["THK201", "THK203", "THK203"]
