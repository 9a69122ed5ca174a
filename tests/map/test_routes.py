"""Which call stands for a request, and where its fields start."""

from textwrap import dedent

import pytest

from lint_thinking.flow.build import build_graph
from lint_thinking.flow.program import Program
from lint_thinking.map import routes
from lint_thinking.map.routes import lookups
from lint_thinking.syntax.parse import summarize
from lint_thinking.syntax.tree import Tree
from tests.support import codes

POST = """
import httpx, os
def post(url, body):
    return httpx.post(url, json=body).json()
"""
OURS = '{"model": m, "max_tokens": 9, "system": "s", "messages": "ours"}'
THEIRS = '{"model": m, "messages": "theirs", "stream_options": {}}'


def found(source, field="messages", wrappers=()):
    """For each request: what its site calls, and the literals that reach the field."""
    source = dedent(source)
    graph = build_graph(Program([Tree("app.py", source, summarize(source))]), routes.SAME_DATA)
    return [
        (call.site.name, [n.value for n in lookups.literals(graph, call.expressions(field))])
        for call in routes.find_calls(graph, wrappers)
    ]


def test_a_body_is_known_by_its_shape_alone():
    assert found(f"{POST}def ask(m):\n    post(os.environ['URL'], {OURS})") == [("post", ["ours"])]
    assert found(f"{POST}def ask(m):\n    post(os.environ['URL'], {THEIRS})") == []


def test_an_address_outweighs_a_shape():
    assert found(f"{POST}def ask(m):\n    post('/v1/chat/completions', {OURS})") == []


def test_the_site_is_where_the_body_enters_a_shared_helper():
    source = f"""{POST}
def again(url, body):
    return post(url, body)
def ours(m):
    again(os.environ["A"], {OURS})
def theirs(m):
    again(os.environ["B"], {THEIRS})
"""
    assert found(source) == [("again", ["ours"])]


def test_another_service_at_a_like_address():
    assert found(f"{POST}post('/im/v1/messages', {{'to': 'a', 'content': 'b'}})") == []


def test_a_body_that_is_passed_through():
    assert found(f"{POST}def proxy(body):\n    post('/v1/messages', body)") == [("post", [])]


@pytest.mark.parametrize(
    ("call", "site"),
    [
        ("retry(client.messages.create, model=m, messages='ours')", "retry"),
        ("asyncio.to_thread(client.messages.create, model=m, messages='ours')", "to_thread"),
        ("run = partial(client.messages.create, model=m)\nrun(messages='ours')", "run"),
    ],
)
def test_a_method_that_is_handed_on(call, site):
    source = f"""
import asyncio
from functools import partial
def retry(function, **keywords):
    return function(**keywords)
retry(other.chat.completions.create, model=m, messages='theirs')
{call}
"""
    assert found(source) == [(site, ["ours"])]


@pytest.mark.parametrize(("field", "value"), [("messages", "turns"), ("system", "brief")])
def test_a_wrapper_that_is_a_method_of_the_project(field, value):
    source = """
        class Provider:
            def stream(self, history, system_prompt): ...
        class Ours(Provider):
            def stream(self, history, system_prompt): ...
        def loop(provider: Ours):
            provider.stream("turns", "brief")
    """
    assert found(source, field, ["app.Provider.stream"]) == [("stream", [value])]


def test_a_body_that_is_handed_to_a_transport_of_the_projects_own():
    source = """
        from wire import seal

        def prepare(url, payload):
            return seal(url + str(payload))

        def build(messages):
            body = {"model": "claude-opus-5-5", "max_tokens": 9, "messages": messages, "top_k": 5}
            return prepare(url="https://api.anthropic.com/v1/messages", payload=body)
    """
    assert codes(source) == ["THK306"]
