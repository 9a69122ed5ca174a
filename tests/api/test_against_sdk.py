"""Holds what we assume about the SDK against the real package, on a mock transport."""

import inspect
from typing import get_args

import anthropic
import pytest
from anthropic.types import AnthropicBetaParam, Model, OutputConfigParam
from anthropic.types.beta import BetaThinkingConfigParam

from lint_thinking.api import betas, limits
from lint_thinking.api.models import Catalogue
from tests.fake_api import FakeApi
from tests.request_source import HI, TOOLS, rejected

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

CLIENTS = [name for name in dir(anthropic) if hasattr(getattr(anthropic, name), "with_options")]


def literals(alias):
    return [word for member in get_args(alias) for word in get_args(member)]


def surfaces(resource, path="", depth=4):
    """Every method that takes a model and messages, under the client."""
    for name in dir(resource):
        if name in ("beta", "messages", "with_raw_response", "with_streaming_response") and depth:
            yield from surfaces(getattr(resource, name), f"{path}{name}.", depth - 1)
        elif "messages." in path and not name.startswith("_"):
            method = getattr(resource, name)
            if callable(method) and "model" in inspect.signature(method).parameters:
                yield path + name


SURFACES = list(surfaces(FakeApi().client()))


def run(source):
    api = FakeApi()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(anthropic, "Anthropic", api.client)
        exec(source, {})
    return [record["request"] for record in api.records]


def using(surface, keywords, client="Anthropic()"):
    """A program that makes the SDK send a request through this method."""
    method = surface.rpartition(".")[2]
    arguments = {"thread": "", "tool_runner": f"messages={HI}, tools=[], "}
    call = f"client.{surface}({arguments.get(method, f'messages={HI}, ')}{keywords})"
    statement = call + {"thread": f".send(*{HI})", "tool_runner": ".until_done()"}.get(method, "")
    if method == "stream" or "with_streaming_response" in surface:
        statement = f"with {call}:\n    pass"
    return f"import anthropic\nclient = anthropic.{client}\n{statement}\n"


def test_the_table_has_every_model_that_the_sdk_lists():
    listed = [*literals(Model), *anthropic._constants.MODEL_NONSTREAMING_TOKENS]
    assert len(listed) > 20
    assert [model for model in listed if not Catalogue().find(model)] == []


def test_the_sdk_lists_every_beta_that_we_name():
    ours = {value for name, value in vars(betas).items() if name.isupper() and type(value) is str}
    assert ours - set(literals(AnthropicBetaParam)) == set()


def test_the_sdk_has_the_same_thinking_options():
    theirs = {}
    for shape in get_args(BetaThinkingConfigParam):
        [kind] = (word for word in limits.THINKING_TYPES if word in str(shape.__annotations__))
        theirs[kind] = set(shape.__annotations__) - {"type"}
    assert theirs == {kind: set(keys) for kind, keys in limits.THINKING_KEYS.items()}
    efforts = str(OutputConfigParam.__annotations__["effort"])
    assert f"Literal{list(limits.EFFORTS)}" in efforts.replace('"', "'")


def test_the_search_for_clients_and_methods_finds_them():
    assert {"Anthropic", "AsyncAnthropicBedrock"} <= set(CLIENTS)
    assert {"messages.create", "beta.with_raw_response.messages.count_tokens"} <= set(SURFACES)


@pytest.mark.parametrize("surface", SURFACES)
def test_every_method_that_sends_a_request_is_linted(surface):
    limit = "" if "count_tokens" in surface else "max_tokens=99, "
    source = using(surface, limit + 'model="claude-opus-5-5", thinking={"type": "disabled"}')
    assert run(source)[0]["thinking"] == {"type": "disabled"}
    assert rejected(source) == ["THK301"]


@pytest.mark.parametrize("client", CLIENTS)
def test_every_client_is_known(client):
    source = using("messages.create", 'model="claude-opus-5-5", max_tokens=30_000', f"{client}()")
    assert rejected(source) == ["THK310"]


def assert_agreement_on_streaming(source):
    try:
        run(source)
    except ValueError as error:
        assert "Streaming is required" in str(error)
        assert rejected(source) == ["THK310"]
    else:
        assert rejected(source) == []


@pytest.mark.parametrize("surface", [name for name in SURFACES if "count_tokens" not in name])
def test_the_streaming_limit_by_method(surface):
    assert_agreement_on_streaming(using(surface, 'model="claude-opus-5-5", max_tokens=21_334'))


@pytest.mark.parametrize("max_tokens", [8192, 8193, 21_333, 21_334])
@pytest.mark.parametrize(
    "model", ["claude-opus-5-5", "claude-opus-4-1", *anthropic._constants.MODEL_NONSTREAMING_TOKENS]
)
def test_the_streaming_limit_by_model(model, max_tokens):
    assert_agreement_on_streaming(using("messages.create", f"{model=}, {max_tokens=}"))


@pytest.mark.parametrize(
    ("client", "keywords"),
    [
        ("Anthropic()", "stream=True"),
        ("Anthropic()", "stream=False"),
        ("Anthropic()", "timeout=900"),
        ("Anthropic()", "timeout=None"),
        ("Anthropic()", "timeout=anthropic.not_given"),
        ("Anthropic()", f"tools={TOOLS}"),
        ("Anthropic(timeout=600)", ""),
        ("Anthropic().with_options(timeout=30)", ""),
        ("Anthropic().with_options(max_retries=1)", ""),
    ],
)
def test_what_lifts_the_streaming_limit(client, keywords):
    keywords = f'model="claude-opus-5-5", max_tokens=30_000, {keywords}'
    assert_agreement_on_streaming(using("messages.create", keywords, client))
