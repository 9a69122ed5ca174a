"""Tool turns in a gateway's format, whose thinking is a field beside the calls."""

from tests.rules.programs import each, mismatches

GATEWAY = """
    def build(messages, tools):
        return {"model": "anthropic/claude-opus-5-5", "messages": messages, "tools": tools}, MODEL

    def chat(messages, tools=None):
        request, _ = build(messages, tools)
        return litellm.completion(**request).choices[0].message
"""

CONVERTER = """
    @dataclass
    class Answer:
        text: str
        calls: list
        thinking_blocks: list

    def convert(message):
        if message["role"] != "assistant":
            return message
        text = {"type": "text", "text": message["content"]}
        calls = [
            {"type": "tool_use", "id": c["id"], "name": c["name"], "input": c["input"]}
            for c in message.get("tool_calls", [])
        ]
        blocks = [*message.get("thinking_blocks", []), text, *calls]  # expect: THK205
        return {"role": "assistant", "content": blocks}

    def chat(messages):
        blocks = ask([convert(m) for m in messages], tools=TOOLS).content
        return Answer(
            "".join(b.text for b in blocks if b.type == "text"),
            [dict(id=b.id, name=b.name, input=b.input) for b in blocks if b.type == "tool_use"],
            [b.model_dump() for b in blocks if b.type in REASONING],
        )

    def solve(task):
        messages = [user(task)]
        while (answer := chat(messages)).calls:
            turn = {"role": "assistant", "content": answer.text, "tool_calls": answer.calls}
            turn["thinking_blocks"] = answer.thinking_blocks
            messages += [turn, user("Go on.")]
"""

PROGRAMS = {
    "imported-by-name": """
        import importlib

        def gateway():
            return importlib.import_module("litellm")

        def solve(task):
            messages, model = [user(task)], "anthropic/claude-opus-5-5"
            while True:
                reply = gateway().completion(model=model, messages=messages[-9:])  # expect: THK106
                messages += [reply.choices[0].message.model_dump(), user(input())]
    """,
    "in-claudes-branch": """
        def solve(task, provider, model):
            messages = [user(task)]
            while provider == "anthropic" and len(messages) < 99:
                reply = litellm.completion(model=model, messages=messages[-9:])  # expect: THK106
                messages += [reply.choices[0].message.model_dump(), user(input())]
    """,
    "thinking-added-to-the-stored-turn": """
        def solve(task):
            messages, model = [user(task)], "anthropic/claude-opus-5-5"
            while True:
                reply = litellm.completion(model=model, messages=messages).choices[0].message
                messages.append({"role": "assistant", "content": reply.content})
                messages[-1]["thinking_blocks"] = reply.thinking_blocks
                del messages[2:-8]  # expect: THK105
                messages.append(user(input()))
    """,
    "each-loop-is-its-own-fault": GATEWAY
    + """
    def solve(task):
        messages = [user(task)]
        while (reply := chat(messages, TOOLS)).tool_calls:
            turn = {"role": "assistant", "tool_calls": reply.tool_calls}  # expect: THK202
            messages.append(turn)

    def review(diff):
        notes = [user(diff)]
        while (reply := chat(notes, TOOLS)).tool_calls:
            turn = {"role": "assistant", "tool_calls": reply.tool_calls}  # expect: THK202
            notes.append(turn)
    """,
    "no-tools-are-offered": GATEWAY
    + """
    def plan(task):
        messages = [user(task)]
        while (reply := chat(messages)).tool_calls:
            messages.append({"role": "assistant", "tool_calls": reply.tool_calls})
    """,
    "the-sender-has-tools-of-its-own": """
        def chat(messages, tools=None):
            model = "anthropic/claude-opus-5-5"
            reply = litellm.completion(model=model, messages=messages, tools=tools or TOOLS)
            return reply.choices[0].message

        def plan(task):
            messages = [user(task)]
            while (reply := chat(messages)).tool_calls:
                turn = {"role": "assistant", "tool_calls": reply.tool_calls}  # expect: THK202
                messages.append(turn)
    """,
    "no-caller-gives-calls": GATEWAY
    + """
    class Session:
        def __init__(self):
            self.messages = []

        def add(self, role, content, **extra):
            message = {"role": role, "content": content}
            if "tool_calls" in extra:
                message["tool_calls"] = extra["tool_calls"]
            self.messages.append(message)

    session = Session()
    for line in sys.stdin:
        session.add("user", line)
        session.add("assistant", chat(session.messages, TOOLS).content)
    """,
    "one-loop-keeps-the-field-and-one-forgets": CONVERTER
    + """
    def review(diff):
        notes = [user(diff)]
        while (answer := chat(notes)).calls:
            notes.append(
                {  # expect: THK202
                    "role": "assistant",
                    "content": answer.text,
                    "tool_calls": answer.calls,
                }
            )
            notes[:] = notes[-20:]
    """,
    "a-helper-adds-the-field": CONVERTER
    + """
    def attach(turn, answer):
        turn["thinking_blocks"] = answer.thinking_blocks

    def review(diff):
        notes = [user(diff)]
        while (answer := chat(notes)).calls:
            turn = {"role": "assistant", "content": answer.text, "tool_calls": answer.calls}
            attach(turn, answer)
            notes.append(turn)
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
