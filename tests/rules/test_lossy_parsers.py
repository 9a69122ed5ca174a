"""Parsers, converters and retries that lose a part of a reply."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "a-factory-of-blocks": """
        def block(kind, **fields):
            return {"type": kind, **fields}

        def solve(task):
            messages = [user(task)]
            while True:
                reply = ask(messages, tools=TOOLS)
                calls = [b for b in reply.content if b.type == "tool_use"]
                content = [block("text", text=text_of(reply))]
                for call in calls:
                    content.append(block("tool_use", id=call.id, name=call.name))  # expect: THK202
                messages += [{"role": "assistant", "content": content}, results(reply)]
    """,
    "a-stream-with-a-fallback-that-keeps-all": """
        def stream(messages):
            yield from client.messages.create(
                model=MODEL, max_tokens=999, tools=TOOLS, messages=messages, stream=True
            )

        def solve(task):
            messages = [user(task)]
            while True:
                content, call = [], None
                for event in stream(messages):
                    if event.type == "content_block_start":
                        block = event.content_block
                        if block.type == "tool_use":
                            call = {"type": "tool_use", "id": block.id}  # expect: THK202
                    elif event.type == "content_block_stop" and call:
                        content.append(call)
                if not content:
                    content = ask(messages, tools=TOOLS).content
                messages.append({"role": "assistant", "content": content})
                messages.append(user(run(content)))
    """,
    "own-blocks-with-a-positional-signature": """
        @dataclass
        class ThinkingBlock:
            text: str
            seal: str

        def parse(reply):
            calls = [b for b in reply.content if b.type == "tool_use"]
            content = []
            for b in reply.content:  # expect: THK205
                if b.type == "thinking":
                    content.append(ThinkingBlock(b.thinking, b.signature))
                elif b.type == "redacted_thinking":
                    content.append(b)
            content.extend(calls)
            return content

        def wire(block):
            if isinstance(block, ThinkingBlock):
                return {"type": "thinking", "thinking": block.text, "signature": block.seal}
            return block

        turns = []
        for line in sys.stdin:
            turns.append(user(line))
            turns.append(
                {"role": "assistant", "content": [wire(b) for b in parse(ask(turns, tools=TOOLS))]}
            )
    """,
    "unsigned-in-a-converter-that-a-base-class-runs": """
        from framework import Adapter, Client, Thought

        class ClaudeAdapter(Adapter):
            def to_message(self, turn):
                content = []
                for block in turn:
                    if isinstance(block, Thought):
                        content.append(
                            {"type": "thinking", "thinking": block.text}  # expect: THK203
                        )
                    else:
                        content.append(
                            {
                                "type": "tool_result",
                                "tool_use_id": block.id,
                                "content": block.text,
                            }
                        )
                return {"role": turn.role, "content": content}

        class ClaudeClient(Client):
            def invoke(self, memory):
                return client.messages.create(
                    model=MODEL, max_tokens=900, messages=self.contents(memory)
                )
    """,
    "redacted-becomes-placeholder-thinking": """
        @dataclass
        class ThinkingBlock:
            thinking: str
            signature: str = None
            meta: dict = None

        def parse(reply):
            blocks = []
            for item in reply.content:
                if item.type == "thinking":  # expect: THK201
                    blocks.append(ThinkingBlock(thinking=item.thinking, signature=item.signature))
                elif item.type == "redacted_thinking":
                    blocks.append(ThinkingBlock(thinking="[REDACTED]", meta={"payload": item.data}))
                elif item.type == "text":
                    blocks.append(item.text)
            return blocks

        def wire(b):
            if isinstance(b, ThinkingBlock):
                return {"type": "thinking", "thinking": b.thinking, "signature": b.signature}
            return {"type": "text", "text": b}

        def send(turns):
            return ask([{**turn, "content": [wire(b) for b in turn["content"]]} for turn in turns])

        turns = []
        for line in sys.stdin:
            turns.append({"role": "user", "content": [line]})
            turns.append({"role": "assistant", "content": parse(send(turns))})
    """,
    "redacted-written-back-from-its-member": """
        @dataclass
        class ThinkingBlock:
            thinking: str
            signature: str = None
            payload: str = None

        def parse(reply):
            blocks = []
            for item in reply.content:
                if item.type == "thinking":
                    blocks.append(ThinkingBlock(thinking=item.thinking, signature=item.signature))
                elif item.type == "redacted_thinking":
                    blocks.append(ThinkingBlock(thinking="", payload=item.data))
                elif item.type == "text":
                    blocks.append(item.text)
            return blocks

        def wire(b):
            if isinstance(b, str):
                return {"type": "text", "text": b}
            if b.payload:
                return {"type": "redacted_thinking", "data": b.payload}
            return {"type": "thinking", "thinking": b.thinking, "signature": b.signature}

        def send(turns):
            return ask([{**turn, "content": [wire(b) for b in turn["content"]]} for turn in turns])

        turns = []
        for line in sys.stdin:
            turns.append({"role": "user", "content": [line]})
            turns.append({"role": "assistant", "content": parse(send(turns))})
    """,
    "server-tool-blocks-not-kept": """
        def parse(reply):
            out = []
            for b in reply.content:  # expect: THK209
                if b.type in ("server_tool_use", "web_search_tool_result"):
                    continue
                out.append(b)
            return out

        turns = []
        for line in sys.stdin:
            turns.append(user(line))
            turns.append(
                {
                    "role": "assistant",
                    "content": parse(
                        ask(turns, tools=[{"type": "web_search_20250305", "name": "web_search"}])
                    ),
                }
            )
    """,
    "extra-body-dropped-on-400": """
        def send(turns):
            kwargs = {
                "model": MODEL,
                "max_tokens": 9000,
                "messages": turns,
                "extra_body": {"thinking": {"type": "adaptive"}},
            }
            for _ in range(3):
                try:
                    return client.messages.create(**kwargs)
                except Exception as e:
                    if getattr(e, "status_code", None) == 400 and "thinking" in str(e):
                        kwargs.pop("extra_body", None)  # expect: THK402
                        continue
                    raise
    """,
    "strip-flag-passed-to-converter": """
        def convert(turns, strip):
            return [
                {
                    **t,
                    "content": [b for b in t["content"] if not (strip and b["type"] in REASONING)],
                }
                for t in turns
            ]

        def send(turns):
            strip = False
            while True:
                try:
                    return ask(convert(turns, strip))
                except anthropic.BadRequestError as e:
                    if not strip and "signature" in str(e):
                        strip = True  # expect: THK402
                        continue
                    raise

        turns = []
        for line in sys.stdin:
            turns.append(user([{"type": "text", "text": line}]))
            turns.append(assistant(send(turns)))
    """,
    "thinking-event-shown-by-class": """
        @dataclass
        class ReasoningDelta:
            text: str

        def stream(turns):
            parts = {}
            for event in ask(turns, stream=True):
                if event.type == "content_block_delta" and event.delta.type == "thinking_delta":
                    thinking = event.delta.thinking  # expect: THK208
                    parts.setdefault(event.index, []).append(thinking)
                    yield ReasoningDelta(text=thinking)

        def to_sse(event):
            if isinstance(event, ReasoningDelta):
                return {"event": "reasoning_delta", "data": json.dumps({"delta": event.text})}

        def serve(turns):
            from sse_starlette import EventSourceResponse

            return EventSourceResponse(to_sse(e) for e in stream(turns))
    """,
    "empty-case-skipped": """
        from dataclasses import dataclass

        @dataclass
        class ThinkingBlock:
            text: str
            signature: str

        @dataclass
        class Opaque:
            raw: dict

        def parse(reply):
            return [
                ThinkingBlock(b.thinking, b.signature)
                if b.type == "thinking"
                else Opaque(b.model_dump())
                for b in reply.content
            ]

        def wire(blocks):
            content = []
            for block in blocks:
                match block:
                    case ThinkingBlock(text=""):  # expect: THK204
                        continue
                    case ThinkingBlock(text=text, signature=signature):
                        content.append(
                            {"type": "thinking", "thinking": text, "signature": signature}
                        )
                    case Opaque(raw=raw):
                        content.append(raw)
            return content

        def chat(questions):
            turns = []
            for question in questions:
                turns.append({"role": "user", "content": question})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=turns
                )
                turns.append({"role": "assistant", "content": wire(parse(reply))})
    """,
    "allow-list-by-index": """
        def read(events):
            blocks = {}
            for event in events:
                if event.type == "content_block_start":
                    blocks[event.index] = event.content_block.model_dump()
                elif event.type == "content_block_delta" and event.delta.type == "signature_delta":
                    blocks[event.index]["signature"] = event.delta.signature
            blocks = {
                i: block
                for i, block in blocks.items()
                if block.get("type") in {"text", "thinking", "tool_use"}  # expect: THK201
            }
            return [blocks[i] for i in sorted(blocks)]

        def chat(questions):
            turns = []
            for question in questions:
                turns.append({"role": "user", "content": question})
                events = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=turns, stream=True
                )
                turns.append({"role": "assistant", "content": read(events)})
    """,
    "unsigned-and-only-with-text": """
        def wire(turn):
            blocks = []
            if turn["thought"]:  # expect: THK204
                blocks.append({"type": "thinking", "thinking": turn["thought"]})  # expect: THK203
            return {
                "role": "assistant",
                "content": [*blocks, {"type": "text", "text": turn["text"]}],
            }

        def chat(question, turns):
            sent = [wire(turn) for turn in turns]
            return client.messages.create(
                model="claude-opus-5-5",
                max_tokens=999,
                messages=[*sent, {"role": "user", "content": question}],
            )
    """,
    "copy-beside-the-list": """
        def parts(blocks):
            text, signature = "", None
            for block in blocks:
                if block.type == "text":
                    text += block.text
                elif block.type == "thinking":
                    signature = block.signature
            return text, signature

        def thoughts(blocks):
            found = []
            for block in blocks:
                if block.type == "thinking":
                    found.append(
                        {
                            "type": "thinking",
                            "thinking": block.thinking,
                            "signature": block.signature,
                        }
                    )
                elif block.type == "redacted_thinking":
                    found.append({"type": "redacted_thinking", "data": block.data})
            return found

        def answer(turns):
            reply = client.messages.create(model="claude-opus-5-5", max_tokens=999, messages=turns)
            text, signature = parts(reply.content)
            return {
                "text": text,
                "signature": signature,
                "thinking_blocks": thoughts(reply.content),
            }

        def title(turns):
            reply = client.messages.create(model="claude-opus-5-5", max_tokens=999, messages=turns)
            text, _ = parts(reply.content)
            return text
    """,
    "converse-parser-with-defaults": """
        import boto3
        from dataclasses import dataclass

        @dataclass
        class Event:
            kind: str
            text: str = ""
            thinking_signature: str | None = None
            call: dict | None = None

        def parse(payload):
            events = []
            message = (payload.get("output") or {}).get("message") or {}
            for part in message.get("content") or []:
                if isinstance(part.get("text"), str):
                    events.append(Event("text", part["text"]))
                reasoning = part.get("reasoningContent")
                if isinstance(reasoning, dict):
                    inner = reasoning.get("reasoningText") or {}
                    if isinstance(inner, dict):
                        text = str(inner.get("text") or "")
                        signature = inner.get("signature")
                        if text:  # expect: THK201, THK204
                            events.append(
                                Event(
                                    "thinking",
                                    text,
                                    thinking_signature=str(signature) if signature else None,
                                )
                            )
                use = part.get("toolUse")
                if isinstance(use, dict):
                    events.append(
                        Event("call", call={"id": use.get("toolUseId"), "input": use.get("input")})
                    )
            return events

        def ask(messages):
            return parse(
                boto3.client("bedrock-runtime").converse(
                    modelId="anthropic.claude-opus-5-5", messages=messages
                )
            )
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
