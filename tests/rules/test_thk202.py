from tests.rules.programs import each, flagged, in_adapter, in_stream_loop, in_tool_loop
from tests.support import codes, findings

FAULTY = {
    "allow-list": in_tool_loop("""
        def convert(content):
            return [b for b in content if b.type in ("text", "tool_use")]
    """),
    "rebuilt-by-branches": in_tool_loop("""
        def convert(content):
            blocks = []
            for b in content:
                if b.type == "text":
                    blocks.append({"type": "text", "text": b.text})
                elif b.type == "tool_use":
                    blocks.append({"type": "tool_use", "id": b.id, "name": b.name, "input": b.input})
            return blocks
    """),  # noqa: E501
    "class-patterns": in_tool_loop("""
        from anthropic.types import TextBlock, ToolUseBlock

        def convert(content):
            blocks = []
            for block in content:
                match block:
                    case TextBlock() | ToolUseBlock():
                        blocks.append(block.to_dict())
            return blocks
    """),
    "only-the-call-goes-back": """
        messages = [user("What is the weather?")]
        reply = ask(messages, tools=TOOLS)
        call = next(block for block in reply.content if block.type == "tool_use")
        messages += [{"role": "assistant", "content": [call]}, results(reply)]
        print(text_of(ask(messages, tools=TOOLS)))
    """,
    "result-class-with-a-converter-elsewhere": {
        "app.py": """
            from provider import complete, to_message
            from toolkit import run_calls
            messages = [user(sys.argv[1])]
            while (turn := complete(messages)).calls:
                messages += [to_message(turn), user(run_calls(turn.calls))]
        """,
        "provider.py": """
            @dataclass
            class Turn:
                text: str
                calls: list

            def complete(messages):
                reply = ask(messages, tools=TOOLS)
                calls = [(b.id, b.name, b.input) for b in reply.content if b.type == "tool_use"]
                return Turn(text_of(reply), calls)

            def to_message(turn):
                blocks = [{"type": "text", "text": turn.text}] if turn.text else []
                for key, name, arguments in turn.calls:
                    blocks.append({"type": "tool_use", "id": key, "name": name, "input": arguments})
                return {"role": "assistant", "content": blocks}
        """,
    },
    "openai-style-history": in_adapter("""
        def convert(message):
            if not message.get("tool_calls"):
                return {"role": message["role"], "content": message["content"]}
            blocks = [{"type": "text", "text": message["content"]}]
            for call in message["tool_calls"]:
                name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
                blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
            return {"role": "assistant", "content": blocks}

        def build(messages):
            return {"messages": [convert(message) for message in messages]}
    """),  # noqa: E501
    "accumulator": in_stream_loop("""
        def accumulate(events):
            text, calls = "", []
            for event in events:
                if event.type == "content_block_start" and event.content_block.type == "tool_use":
                    calls.append(event.content_block.model_dump())
                elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                    text += event.delta.text
            return [{"type": "text", "text": text}, *calls]
    """),
    "litellm-without-thinking-blocks": """
        from toolkit import FUNCTIONS, run_calls
        messages = [user(sys.argv[1])]
        for _ in range(10):
            response = litellm.completion(model=f"anthropic/{MODEL}", messages=messages, tools=FUNCTIONS)
            m = response.choices[0].message
            messages.append({"role": "assistant", "content": m.content, "tool_calls": m.tool_calls})
            messages.extend(run_calls(m.tool_calls))
    """,  # noqa: E501
    "converse-keys": """
        from toolkit import CONFIG, answer
        bedrock = boto3.client("bedrock-runtime")
        messages = [{"role": "user", "content": [{"text": sys.argv[1]}]}]
        for _ in range(10):
            content = bedrock.converse(
                modelId="us.anthropic.claude-opus-5-5", messages=messages, toolConfig=CONFIG
            )["output"]["message"]["content"]
            kept = [block for block in content if "text" in block or "toolUse" in block]
            messages += [{"role": "assistant", "content": kept}, user(answer(kept))]
    """,
    "the-stored-turn-is-written-again": """
        messages = [user("Hello")]
        while True:
            reply = ask(messages, tools=TOOLS)
            calls = [block for block in reply.content if block.type == "tool_use"]
            messages.append({"role": "assistant", "content": reply.content})
            messages[-1]["content"] = [
                {"type": "tool_use", "id": c.id, "name": c.name, "input": c.input} for c in calls
            ]
            messages.append(results(reply))
    """,
}

CORRECT = {
    "whole-content": in_tool_loop("""
        def convert(content):
            return [block.model_dump(exclude_none=True) for block in content]
    """),
    "text-only-chat": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            texts = [block for block in ask(history).content if block.type == "text"]
            history.append({"role": "assistant", "content": texts})
    """,
    "split-only-to-show-and-dispatch": in_tool_loop("""
        def convert(content):
            for block in content:
                if block.type == "text":
                    print(block.text)
                elif block.type == "tool_use":
                    print({"type": "tool_use", "name": block.name, "input": block.input})
            return content
    """),
    "another-vendor": """
        from openai import OpenAI
        from toolkit import FUNCTIONS, run_calls
        messages = [user(sys.argv[1])]
        for _ in range(10):
            done = OpenAI().chat.completions.create(model="gpt-5", messages=messages, tools=FUNCTIONS)
            m = done.choices[0].message
            messages.append({"role": "assistant", "content": m.content, "tool_calls": m.tool_calls})
            messages.extend(run_calls(m.tool_calls))
    """,  # noqa: E501
    "model-that-does-not-think": """
        messages = [user(sys.argv[1])]
        for _ in range(10):
            reply = client.messages.create(
                model="claude-haiku-4-5", max_tokens=1024, tools=TOOLS, messages=messages
            )
            kept = [block for block in reply.content if block.type in ("text", "tool_use")]
            messages += [{"role": "assistant", "content": kept}, results(reply)]
    """,
    "verbatim-blocks-preferred": in_adapter("""
        def convert(message):
            if message.get("raw_blocks"):
                return {"role": "assistant", "content": message["raw_blocks"]}
            blocks = [{"type": "text", "text": message["content"]}]
            for call in message.get("tool_calls", []):
                blocks.append({"type": "tool_use", **call})
            return {"role": message["role"], "content": blocks}

        def build(messages):
            return {"messages": [convert(message) for message in messages]}
    """),
    "turns-kept-after-a-summary": """
        from toolkit import summarise

        def plain(message):
            if message["role"] == "user":
                return message
            blocks = [b for b in message["content"] if b["type"] in ("text", "tool_use")]
            return {"role": "assistant", "content": blocks}

        history = []
        for line in sys.stdin:
            if len(history) > 40:
                history = [user(summarise(history[:-5])), *[plain(m) for m in history[-5:]]]
            history.append(user(line))
            while (reply := ask(history, tools=TOOLS)).stop_reason == "tool_use":
                history += [assistant(reply), results(reply)]
            history.append(assistant(reply))
    """,
    "litellm-with-thinking-blocks": """
        from toolkit import FUNCTIONS, run_calls
        messages = [user(sys.argv[1])]
        for _ in range(10):
            response = litellm.completion(model=f"anthropic/{MODEL}", messages=messages, tools=FUNCTIONS)
            m = response.choices[0].message
            turn = {"role": "assistant", "content": m.content, "tool_calls": m.tool_calls}
            turn["thinking_blocks"] = m.thinking_blocks
            messages += [turn, *run_calls(m.tool_calls)]
    """,  # noqa: E501
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK202"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'return [b for b in content if b.type in ("text", "tool_use")]'
    assert flagged(FAULTY["allow-list"]) == [(line, "error")]


def test_it_points_to_where_a_helpers_block_joins_the_turn():
    source = """
        import anthropic

        def as_block(call):
            return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.input}

        def as_turn(turn):
            blocks = [as_block(call) for call in turn.calls]
            return {"role": "assistant", "content": blocks}

        def ask(turns, tools):
            messages = [as_turn(turn) for turn in turns]
            return anthropic.Anthropic().messages.create(
                model="claude-opus-5-5", max_tokens=999, tools=tools, messages=messages
            )
    """
    (found,) = findings({"app.py": source})
    places = [each for each in found.related if each.message == "the turn is put together here"]
    assert (found.code, [each.line - found.line for each in places]) == ("THK202", [3, 4])
