"""The checks on single requests, through libraries other than the SDK."""

import pytest

from tests.request_source import HI, MANUAL, TOOLS, rejected

BODY = f'"max_tokens": 30_000, "messages": {HI}, "thinking": THINKING'
ROUTES = {
    "http": f"""
        import httpx
        httpx.post("https://api.anthropic.com/v1/messages", json={{"model": "MODEL", {BODY}}})
    """,
    "invoke_model": f"""
        import json, boto3
        boto3.client("bedrock-runtime").invoke_model(
            modelId="us.anthropic.MODEL",
            body=json.dumps({{"anthropic_version": "bedrock-2023-05-31", {BODY}}}),
        )
    """,
    "converse": """
        import boto3
        boto3.client("bedrock-runtime").converse(
            modelId="global.anthropic.MODEL",
            messages=[{"role": "user", "content": [{"text": "Hi"}]}],
            inferenceConfig={"maxTokens": 30_000},
            additionalModelRequestFields={"thinking": THINKING},
        )
    """,
    "litellm": f"""
        import litellm
        litellm.completion(**{{"model": "anthropic/MODEL", {BODY}}})
    """,
    "langchain": """
        from langchain_anthropic import ChatAnthropic
        ChatAnthropic(model="MODEL", max_tokens=30_000, thinking=THINKING).invoke("Hi")
    """,
    "wrapper": f"""
        from company.llm import ask
        ask(**{{"model": "MODEL", {BODY}}})
    """,
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("model", "thinking", "expected"),
    [
        ("claude-opus-5-5", {"type": "adaptive"}, []),
        ("claude-haiku-4-5", {"type": "between_tools"}, ["THK301"]),
        ("claude-opus-5-5", {"type": "adaptive", "display": "summary"}, ["THK303"]),
        ("claude-haiku-4-5", MANUAL, []),
    ],
)
def test_thinking_on_every_route(route, model, thinking, expected):
    source = ROUTES[route].replace("MODEL", model).replace("THINKING", repr(thinking))
    settings = '[tool.lint-thinking]\nwrappers = ["company.llm.ask"]\n'
    assert rejected({"app.py": source, "pyproject.toml": settings}) == expected


@pytest.mark.parametrize(
    ("model", "thinking"),
    [
        ("claude-opus-5-5", MANUAL),
        ("claude-opus-5-5", {"type": "disabled"}),
        ("claude-haiku-4-5", {"type": "adaptive"}),
    ],
)
def test_litellm_translates_the_thinking_type(model, thinking):
    source = ROUTES["litellm"].replace("MODEL", model).replace("THINKING", repr(thinking))
    assert rejected(source) == []


def test_converse_spells_its_fields_differently():
    source = """
        import boto3
        boto3.client("bedrock-runtime").converse(
            modelId="us.anthropic.claude-opus-5-5",
            messages=[{"role": "user", "content": [{"text": "Hi"}]}],
            inferenceConfig={"maxTokens": 200_000, "temperature": 0.2},
            toolConfig={"tools": [{"toolSpec": {"name": "lookup"}}], "toolChoice": {"any": {}}},
        )
    """
    assert rejected(source) == ["THK306", "THK308", "THK309"]
    assert rejected(source.replace("anthropic.claude-opus-5-5", "amazon.nova-pro-v1:0")) == []


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ("temperature=0.2", ["THK306"]),
        ("temperature=0.2, drop_params=True", []),
        (f'tools={TOOLS}, tool_choice="required"', ["THK308"]),
        ("", []),
    ],
)
def test_litellm_moves_the_system_prompt_and_can_drop_fields(keywords, expected):
    source = f"""
        from litellm import completion
        messages = [{{"role": "system", "content": "Be brief."}}, *{HI}]
        completion(model="anthropic/claude-opus-5-5", messages=messages, {keywords})
    """
    assert rejected(source) == expected


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ('model="claude-opus-5-5"', ["THK308"]),
        (f'model="claude-haiku-4-5", max_tokens=4096, thinking={MANUAL}', []),
        ('model="claude-opus-4-8", temperature=0', ["THK306"]),
        ('model="claude-opus-5-5", thinking={"type": "adaptive", "display": "updates"}', []),
    ],
)
def test_langchain_drops_a_forced_tool_and_adds_some_betas(keywords, expected):
    source = f"""
        from langchain_anthropic import ChatAnthropic
        chat = ChatAnthropic({keywords})
        chat.bind_tools({TOOLS}, tool_choice="any").invoke("Hi")
    """
    assert rejected(source) == expected
