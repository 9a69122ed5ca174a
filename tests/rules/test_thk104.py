from tests.rules.programs import each, flagged, in_adapter
from tests.support import codes

FAULTY = {
    "loop-that-appends": in_adapter("""
        def build(messages):
            system, rest = [], []
            for message in messages:
                if message["role"] == "system":
                    system.append(message["content"])
                else:
                    rest.append(message)
            return {"system": " ".join(system), "messages": rest}
    """),
    "two-comprehensions": in_adapter("""
        def build(messages):
            system = " ".join(m["content"] for m in messages if m["role"] == "system")
            return {"system": system, "messages": [m for m in messages if m["role"] != "system"]}
    """),
    "last-one-wins-in-a-pair": in_adapter("""
        def split(messages):
            system, rest = anthropic.NOT_GIVEN, []
            for message in messages:
                if message.get("role") in ("system", "developer"):
                    system = message["content"]
                    continue
                rest.append(message)
            return rest, system

        def build(messages):
            rest, system = split(messages)
            return dict(messages=rest, system=system)
    """),
    "index-loop-that-concatenates": in_adapter("""
        def build(messages):
            system, rest, i = "", [], 0
            while i < len(messages):
                role = messages[i]["role"]
                if role == "system":
                    system += messages[i]["content"]
                else:
                    rest.append(messages[i])
                i += 1
            return {"system": system, "messages": rest}
    """),
    "enum-role": in_adapter("""
        from enum import Enum

        class Role(str, Enum):
            SYSTEM = "system"
            USER = "user"
            ASSISTANT = "assistant"

        def build(messages):
            system, rest = [], []
            for message in messages:
                if message.role == Role.SYSTEM:
                    system.append({"type": "text", "text": message.content})
                else:
                    rest.append({"role": message.role.value, "content": message.content})
            return {"system": system, "messages": rest}
    """),
    "message-classes": in_adapter("""
        from framework.messages import SystemMessage

        def build(messages):
            system, rest = [], []
            for message in messages:
                if isinstance(message, SystemMessage):
                    system.append(message.content)
                else:
                    rest.append({"role": message.role, "content": message.content})
            return {"system": " ".join(system), "messages": rest}
    """),
    "match-in-a-gateway": """
        async def forward(request):
            payload = await request.json()
            body = {"model": payload["model"], "max_tokens": 4096, "system": [], "messages": []}
            for message in payload["messages"]:
                match message["role"]:
                    case "system":
                        body["system"].append({"type": "text", "text": message["content"]})
                    case _:
                        body["messages"].append(message)
            async with httpx.AsyncClient() as http:
                return await http.post(API, headers=HEADERS, json=body)
    """,
    "own-history-with-a-later-notice": """
        def complete(messages):
            system = [m["content"] for m in messages if m["role"] == "system"]
            return ask([m for m in messages if m["role"] != "system"], system=" ".join(system))

        history = [{"role": "system", "content": "You are a tutor."}]
        for line in sys.stdin:
            history.append(user(line))
            if "exam" in line:
                history.append({"role": "system", "content": "Give hints only."})
            history.append(assistant(complete(history)))
    """,
    "merged-into-a-leading-message": in_adapter("""
        def build(messages):
            notes = [m["content"] for m in messages if m["role"] == "system"]
            rest = [m for m in messages if m["role"] != "system"]
            messages = [{"role": "system", "content": " ".join(notes)}, *rest]
            return {"system": messages[0]["content"], "messages": messages[1:]}
    """),
    "a-chat-format-with-thinking-beside-the-text": """
        def complete(messages):
            system, wire = [], []
            for message in messages:
                if message["role"] == "system":
                    system.append(message["text"])
                    continue
                blocks = [*message.get("extra").get("thinking_blocks")]
                blocks.append({"type": "text", "text": message["text"]})
                wire.append({"role": message["role"], "content": blocks})
            print(text_of(ask(wire, system=" ".join(system))))
    """,
}

CORRECT = {
    "appended-first-to-a-new-list": """
        def send(messages):
            system = " ".join(m["content"] for m in messages if m["role"] == "system")
            return ask([m for m in messages if m["role"] != "system"], system=system, tools=TOOLS)

        def opening(prompt, task):
            messages = []
            if prompt:
                messages.append({"role": "system", "content": prompt})
            messages.append(user(task))
            return messages

        for line in sys.stdin:
            turns = opening("Be brief.", line)
            while (reply := send(turns)).stop_reason == "tool_use":
                turns += [assistant(reply), results(reply)]
    """,
    "first-message-only": in_adapter("""
        def build(messages):
            if messages and messages[0]["role"] == "system":
                return {"system": messages[0]["content"], "messages": messages[1:]}
            return {"messages": messages}
    """),
    "until-another-role-is-seen": in_adapter("""
        def build(messages):
            system, rest = [], []
            for message in messages:
                if message["role"] == "system" and not rest:
                    system.append(message["content"])
                else:
                    rest.append(message)
            return {"system": " ".join(system), "messages": rest}
    """),
    "loop-that-breaks": in_adapter("""
        def build(messages):
            system = []
            for message in messages:
                if message["role"] != "system":
                    break
                system.append(message["content"])
            return {"system": " ".join(system), "messages": messages[len(system) :]}
    """),
    "leading-flag": in_adapter("""
        def build(messages):
            system, rest, leading = [], [], True
            for message in messages:
                if leading and message["role"] == "system":
                    system.append(message["content"])
                    continue
                leading = False
                rest.append(message)
            return {"system": " ".join(system), "messages": rest}
    """),
    "helper-given-the-leading-run": in_adapter("""
        def system_text(messages):
            return " ".join(m["content"] for m in messages if m["role"] == "system")

        def build(messages):
            head = list(itertools.takewhile(lambda m: m["role"] == "system", messages))
            return {"system": system_text(head), "messages": messages[len(head) :]}
    """),
    "branch-for-models-that-take-none": """
        def complete(model, messages):
            system = anthropic.omit
            if model.startswith(("claude-haiku-4", "claude-sonnet-4")):
                system = " ".join(m["content"] for m in messages if m["role"] == "system")
                messages = [m for m in messages if m["role"] != "system"]
            return client.messages.create(
                model=model, max_tokens=4096, system=system, messages=messages
            )
    """,
    "only-caller-passes-a-leading-one": """
        def complete(messages):
            system = [m["content"] for m in messages if m["role"] == "system"]
            return ask([m for m in messages if m["role"] != "system"], system=" ".join(system))

        history = [{"role": "system", "content": "You are a tutor."}]
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(complete(history)))
    """,
    "another-vendor": """
        from openai import OpenAI

        def complete(messages):
            system = " ".join(m["content"] for m in messages if m["role"] == "system")
            rest = [m for m in messages if m["role"] != "system"]
            return OpenAI().responses.create(model="gpt-5", instructions=system, input=rest)
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK104"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'if message["role"] == "system":'
    assert flagged(FAULTY["loop-that-appends"]) == [(line, "error")]
