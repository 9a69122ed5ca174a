from tests.rules.programs import each, flagged
from tests.support import codes

FAULTY = {
    "first-block": """
        reply = ask([user("Hello")])
        print(reply.content[0].text)
    """,
    "through-a-helper-and-a-local": """
        def first_text(message):
            block = message.content[0]
            return block.text.strip()

        async def greet():
            reply = await aclient.messages.create(model=MODEL, max_tokens=99, messages=[user("Hi")])
            return first_text(reply)
    """,
    "raw-http": """
        body = {"model": MODEL, "max_tokens": 1024, "messages": [user("Hello")]}
        print(requests.post(API, headers=HEADERS, json=body).json()["content"][0]["text"])
    """,
    "converse": """
        response = boto3.client("bedrock-runtime").converse(
            modelId="us.anthropic.claude-opus-5-5", messages=[user([{"text": "Hello"}])]
        )
        print(response["output"]["message"]["content"][0]["text"])
    """,
    "older-model-asked-to-think": """
        reply = client.messages.create(
            model="claude-haiku-4-5",
            max_tokens=4096,
            thinking={"type": "enabled", "budget_tokens": 2048},
            messages=[user("Hello")],
        )
        print(reply.content[0].text)
    """,
}

CORRECT = {
    "type-checked-first": """
        reply = ask([user("Hello")])
        if reply.content[0].type == "text":
            print(reply.content[0].text)
    """,
    "forced-tool-choice": """
        reply = client.messages.create(
            model="claude-opus-5",
            max_tokens=1024,
            tools=TOOLS,
            tool_choice={"type": "tool", "name": "search"},
            messages=[user("Hello")],
        )
        print(reply.content[0].input)
    """,
    "between-tools-without-tools": """
        reply = client.messages.create(
            model="claude-sonnet-5-5",
            max_tokens=1024,
            thinking={"type": "between_tools"},
            messages=[user("Hello")],
        )
        print(reply.content[0].text)
    """,
    "mcp-result": """
        async def look_up(session):
            result = await session.call_tool("search", {"query": text_of(ask([user("Hello")]))})
            return result.content[0].text
    """,
    "model-that-does-not-think-unasked": """
        reply = client.messages.create(model="claude-opus-4-8", max_tokens=99, messages=[user("Hi")])
        print(reply.content[0].text)
    """,  # noqa: E501
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK207"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = "print(reply.content[0].text)"
    assert flagged(FAULTY["first-block"]) == [(line, "error")]
