"""Whether a call that could serve several vendors is taken to reach Claude."""

from textwrap import dedent

import pytest

from tests.mapped import facts_of
from tests.rules.programs import project
from tests.support import codes

FIRST_BLOCK = ["THK207"]
CONVERSE = """
    import boto3

    HOLE

    def ask(model, messages):
        client = boto3.client("bedrock-runtime")
        reply = client.converse(modelId=model, messages=messages)
        return reply["output"]["message"]["content"][0]["text"]
"""


@pytest.mark.parametrize(
    ("constant", "expected"),
    [
        ("", FIRST_BLOCK),
        ('MENU = ["amazon.nova-pro-v1:0"]', []),
        ('MENU, CACHING = ["amazon.nova-pro-v1:0"], ["claude", "nova"]', FIRST_BLOCK),
    ],
)
def test_converse_on_a_model_that_the_user_chooses(constant, expected):
    assert codes(dedent(CONVERSE).replace("HOLE", constant)) == expected


COMPATIBLE = """
    import os

    import httpx

    HOST, KEY = "HOLE", os.environ.get("ANTHROPIC_API_KEY")

    def ask(messages, model=os.environ.get("MODEL", "deepseek-chat")):
        body = {"model": model, "max_tokens": 100, "system": "Hi.", "messages": messages}
        return httpx.post(f"{HOST}/v1/messages", json=body).json()["content"][0]["text"]
"""


@pytest.mark.parametrize(
    ("host", "expected"),
    [("https://api.deepseek.com/anthropic", []), ("https://proxy.example", FIRST_BLOCK)],
)
def test_the_name_of_claudes_key_is_no_sign_beside_another_vendors_host(host, expected):
    assert codes(dedent(COMPATIBLE).replace("HOLE", host)) == expected


ADAPTER = """
    import anthropic

    class DeepSeekProvider:
        HOST = "HOLE"

        def ask(self, model, messages):
            client = anthropic.Anthropic(**self.options)
            return client.messages.create(model=model, max_tokens=9, messages=messages).content[0].text
"""  # noqa: E501


@pytest.mark.parametrize(
    ("host", "expected"), [("https://api.deepseek.com", []), ("https://proxy.example", FIRST_BLOCK)]
)
def test_a_class_is_another_vendors_by_its_name_and_its_host_together(host, expected):
    assert codes(dedent(ADAPTER).replace("HOLE", host)) == expected


def test_one_body_is_both_posted_and_streamed_by_a_shared_helper():
    source = """
        import httpx

        def post(url, body):
            return httpx.post(url, json=body).json()

        def build(messages):
            return {"model": "claude-opus-5-5", "max_tokens": 9, "messages": messages}

        def ask(messages):
            return post("/v1/messages", build(messages))["content"][0]["text"]

        def ask_again(messages):
            return post("/v1/messages", build(messages))["content"][0]["text"]

        def ask_another(messages):
            return post("/v1/chat/completions", {"model": "gpt-5", "messages": messages})
    """
    assert codes(dedent(source)) == FIRST_BLOCK * 2


def test_a_call_under_a_test_for_another_vendors_class():
    source = """
        class OpenAIClient:
            def generate(self, messages):
                return self.api.chat.completions.create(model="gpt-5", messages=messages)

        class ClaudeClient:
            def generate(self, messages):
                return ask(messages)

        def describe(name):
            chosen = {"a": OpenAIClient, "b": ClaudeClient}[name]()
            if isinstance(chosen, KIND):
                return chosen.generate([{"role": "system", "content": "Look."}, user("Hi")])
    """
    assert codes(project(source.replace("KIND", "OpenAIClient"))) == []
    assert codes(project(source.replace("KIND", "ClaudeClient"))) == ["THK311"]


def test_a_class_that_posts_to_another_vendors_path():
    source = """
        class Gateway:
            def complete(self, messages):
                for message in messages[:-4]:
                    message["content"] = "Left out."
                return self.http.post(PATH, json={"input": messages})

        class Direct:
            def complete(self, messages):
                return ask(messages)

        provider, history = {"a": Gateway, "b": Direct}[sys.argv[1]](), []
        while True:
            history.append(assistant(provider.complete(history)))
    """
    assert codes(project(source.replace("PATH", '"/responses"'))) == []
    assert codes(project(source.replace("PATH", '"/relay"'))) == ["THK107"]


GATEWAY = """
    def complete(messages, key, model=None):
        os.environ["HOLE"] = key
        return litellm.completion(model=model or "gpt-4o", messages=messages)
"""


@pytest.mark.parametrize(("key", "is_judged"), [("ANTHROPIC_API_KEY", True), ("GROQ_KEY", False)])
def test_a_gateway_is_judged_where_it_sets_up_claudes_key_and_else_is_on_the_map(key, is_judged):
    facts = facts_of(GATEWAY.replace("HOLE", key))
    assert any(request.route == "litellm" for request in facts.requests) is is_judged
    assert any("--assume-model" in each.message for each in facts.lone_requests) is not is_judged


@pytest.mark.parametrize(
    ("default", "is_judged"), [("anthropic/claude-opus-5-5", True), ("some-model", False)]
)
def test_a_gateway_whose_file_names_claude_is_judged_beside_a_direct_route(default, is_judged):
    facts = facts_of(f"""
        EXAMPLE = "{default}"

        def complete(messages, settings):
            return litellm.completion(model=settings.model, messages=messages)
    """)
    assert any(request.route == "litellm" for request in facts.requests) is is_judged
