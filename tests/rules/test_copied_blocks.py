"""A reply's blocks that are picked, or copied with other members."""

from tests.rules.programs import each, in_adapter, in_tool_loop, mismatches

PROGRAMS = {
    "filter-reply-in-place": """
        def solve(task):
            history = [user(task)]
            while True:
                res = requests.post(
                    API,
                    headers=HEADERS,
                    json={"model": MODEL, "max_tokens": 99, "messages": history, "tools": TOOLS},
                ).json()
                res["content"] = [  # expect: THK202
                    b for b in res.get("content", []) if b["type"] in ("text", "tool_use")
                ]
                history.append({"role": "assistant", "content": res["content"]})
                if res["stop_reason"] != "tool_use":
                    return res
                history.append(
                    user(
                        [
                            {"type": "tool_result", "tool_use_id": b["id"], "content": "ok"}
                            for b in res["content"]
                            if b["type"] == "tool_use"
                        ]
                    )
                )
    """,
    "filter-reply-attr": """
        def solve(task):
            history = [user(task)]
            while True:
                res = ask(history, tools=TOOLS)
                res.content = [  # expect: THK202
                    b for b in res.content if b.type in ("text", "tool_use")
                ]
                history.append({"role": "assistant", "content": res.content})
                if res.stop_reason != "tool_use":
                    return res
                history.append(results(res))
    """,
    "drop-signature-key": in_tool_loop("""
        def convert(blocks):
            return [
                {k: v for k, v in b.model_dump().items() if k != "signature"}  # expect: THK203
                for b in blocks
            ]
    """),
    "allowed-keys": in_tool_loop("""
        KEYS = ("type", "text", "thinking", "data", "id", "name", "input")

        def convert(blocks):
            return [
                {k: v for k, v in b.model_dump().items() if k in KEYS}  # expect: THK203
                for b in blocks
            ]
    """),
    "allowed-keys-good": in_tool_loop("""
        KEYS = ("type", "text", "thinking", "signature", "data", "id", "name", "input")

        def convert(blocks):
            return [{k: v for k, v in b.model_dump().items() if k in KEYS} for b in blocks]
    """),
    "last-block-only": in_tool_loop("""
        def convert(blocks):
            return [blocks[-1]]  # expect: THK202
    """),
    "skip-first-block": in_tool_loop("""
        def convert(blocks):
            return blocks[1:] if blocks[0].type == "thinking" else blocks  # expect: THK202
    """),
    "hasattr-filter": in_tool_loop("""
        def convert(blocks):
            return [  # expect: THK202
                b for b in blocks if hasattr(b, "text") or hasattr(b, "input")
            ]
    """),
    "redact-all-strings": in_tool_loop(r"""
        import re

        def convert(blocks):
            out = []
            for b in blocks:
                d = b.model_dump()
                for key in ("text", "thinking"):
                    if key in d:
                        d[key] = re.sub(r"sk-\w+", "***", d[key])  # expect: THK205
                out.append(d)
            return out
    """),
    "spread-edit-thinking": in_tool_loop("""
        def convert(blocks):
            dumped = [b.model_dump() for b in blocks]
            return [
                {**b, "thinking": b["thinking"][:100]}  # expect: THK205
                if b["type"] == "thinking"
                else b
                for b in dumped
            ]
    """),
    "spread-blank-thinking": in_tool_loop("""
        def convert(blocks):
            return [
                b.model_copy(update={"thinking": "..."})  # expect: THK205
                if b.type == "thinking"
                else b
                for b in blocks
            ]
    """),
    "spread-blank-signature": in_tool_loop("""
        def convert(blocks):
            return [
                {**b.model_dump(), "signature": ""} if b.type == "thinking" else b  # expect: THK203
                for b in blocks
            ]
    """),
    "include-fields": in_tool_loop("""
        def convert(blocks):
            return [
                b.model_dump(  # expect: THK203
                    include={"type", "text", "thinking", "id", "name", "input"}
                )
                for b in blocks
            ]
    """),
    "litellm-exclude-thinking": """
        history = [user("x")]
        while True:
            m = (
                litellm.completion(
                    model="anthropic/claude-opus-5-5",
                    messages=history,
                    tools=TOOLS,
                )
                .choices[0]
                .message
            )
            history.append(
                m.model_dump(exclude={"thinking_blocks", "reasoning_content"})  # expect: THK202
            )
            for c in m.tool_calls:
                history.append(
                    {"role": "tool", "tool_call_id": c.id, "content": "ok"}
                )
    """,
    "litellm-include-keys": """
        history = [user("x")]
        while True:
            m = (
                litellm.completion(
                    model="anthropic/claude-opus-5-5", messages=history, tools=TOOLS
                )
                .choices[0]
                .message
            )
            history.append(
                {  # expect: THK202
                    k: v
                    for k, v in m.model_dump().items()
                    if k in ("role", "content", "tool_calls")
                }
            )
            for c in m.tool_calls:
                history.append({"role": "tool", "tool_call_id": c.id, "content": "ok"})
    """,
    "litellm-pop-thinking": """
        history = [user("x")]
        while True:
            m = (
                litellm.completion(model="anthropic/claude-opus-5-5", messages=history, tools=TOOLS)
                .choices[0]
                .message.model_dump()
            )
            m.pop("thinking_blocks", None)  # expect: THK202
            history.append(m)
            for c in m["tool_calls"]:
                history.append({"role": "tool", "tool_call_id": c["id"], "content": "ok"})
    """,
    "litellm-first-thinking": """
        history = [user("x")]
        while True:
            m = (
                litellm.completion(model="anthropic/claude-opus-5-5", messages=history, tools=TOOLS)
                .choices[0]
                .message
            )
            history.append(
                {
                    "role": "assistant",
                    "content": m.content,
                    "tool_calls": m.tool_calls,
                    "thinking_blocks": m.thinking_blocks[:1],  # expect: THK205
                }
            )
            for c in m.tool_calls:
                history.append({"role": "tool", "tool_call_id": c.id, "content": "ok"})
    """,
    "adapter-strips-thinking": in_adapter("""
        def build(messages):
            out = copy.deepcopy(messages)
            for m in out:
                for b in m["content"]:
                    if b["type"] == "thinking":
                        b["thinking"] = b["thinking"].strip()  # expect: THK205
            return {"messages": out}
    """),
    "adapter-pops-signature": in_adapter("""
        def build(messages):
            for m in messages:
                for b in m["content"]:
                    b.pop("signature", None)  # expect: THK203
            return {"messages": messages}
    """),
    "adapter-omits-signature": in_adapter("""
        def clean(b):
            return {  # expect: THK203
                k: v for k, v in b.items() if k not in ("signature", "citations")
            }

        def build(messages):
            return {
                "messages": [
                    {**m, "content": [clean(b) for b in m["content"]]}
                    for m in messages
                ]
            }
    """),
    "adapter-sort-blocks": in_adapter("""
        def build(messages):
            return {
                "messages": [
                    {
                        **m,
                        "content": sorted(  # expect: THK205
                            m["content"], key=lambda b: b["type"] != "thinking"
                        ),
                    }
                    for m in messages
                ]
            }
    """),
    "adapter-cut-thinking": in_adapter("""
        def build(messages):
            return {
                "messages": [
                    {
                        **m,
                        "content": [
                            {**b, "thinking": b["thinking"][:500]}  # expect: THK205
                            if b["type"] == "thinking"
                            else b
                            for b in m["content"]
                        ],
                    }
                    for m in messages
                ]
            }
    """),
    "adapter-drops-none-good": in_adapter("""
        def build(messages):
            return {
                "messages": [
                    {
                        **m,
                        "content": [
                            {k: v for k, v in b.items() if v is not None} for b in m["content"]
                        ],
                    }
                    for m in messages
                ]
            }
    """),
    "model-without-a-signature": """
        from pydantic import BaseModel

        class Block(BaseModel):
            type: str
            text: str | None = None
            thinking: str | None = None
            id: str | None = None
            name: str | None = None
            input: dict | None = None

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=turns
                )
                blocks = [
                    Block(**b.model_dump()).model_dump(exclude_none=True)  # expect: THK203
                    for b in reply.content
                ]
                turns.append({"role": "assistant", "content": blocks})
    """,
    "model-that-allows-extras": """
        from pydantic import BaseModel, ConfigDict

        class Block(BaseModel):
            model_config = ConfigDict(extra="allow")
            type: str
            thinking: str | None = None

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=turns
                )
                blocks = [
                    Block.model_validate(b.model_dump()).model_dump(exclude_none=True)
                    for b in reply.content
                ]
                turns.append({"role": "assistant", "content": blocks})
    """,
    "attribute-sweep-omits-signature": """
        KIT = [
            {
                "name": "grep_notes",
                "description": "Search the notes",
                "input_schema": {"type": "object"},
            }
        ]

        def snapshot(block):
            record = {"type": block.type}
            for attr in ("text", "thinking", "data", "id", "name", "input"):  # expect: THK203
                value = getattr(block, attr, None)
                if value is not None:
                    record[attr] = value
            return record

        async def provider_events(messages):
            async with aclient.messages.stream(
                model="claude-opus-5-5", max_tokens=4096, tools=KIT, messages=messages
            ) as stream:
                async for text in stream.text_stream:
                    yield {"event": "token", "text": text}
                final = await stream.get_final_message()
            yield {"event": "turn", "content": [snapshot(b) for b in final.content]}

        async def kernel(prompt):
            messages = [{"role": "user", "content": prompt}]
            while True:
                calls = []
                async for event in provider_events(messages):
                    if event["event"] == "token":
                        print(event["text"], end="")
                    else:
                        messages.append({"role": "assistant", "content": event["content"]})
                        calls = [b for b in event["content"] if b["type"] == "tool_use"]
                if not calls:
                    return
                messages.append(
                    {
                        "role": "user",
                        "content": [
                            {"type": "tool_result", "tool_use_id": c["id"], "content": "no match"}
                            for c in calls
                        ],
                    }
                )

        asyncio.run(kernel(sys.argv[1]))
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
