import anthropic
import pytest

from tests.fake_api import FakeApi
from tests.request_source import fixed, only, program, rejected, request

CALL = 'messages.create(model="claude-opus-5-5", max_tokens=32_000, messages=HI)'


def test_a_sum_that_crosses_the_limit_at_one_setting():
    source = program("""
        BUDGETS = {"low": 2000, "high": 20000}

        def ask(level):
            limit = BUDGETS[level] + 4000
            return client.messages.create(model="claude-opus-5-5", max_tokens=limit, messages=HI)
    """)
    finding = only(source)
    assert finding.code == "THK310" and "max_tokens=24,000" in finding.message


def test_it_does_not_depend_on_the_model():
    source = program(f"def ask(model):\n    client.{CALL}").replace('"claude-opus-5-5"', "model")
    assert rejected(source) == ["THK310"]


@pytest.mark.parametrize(
    "body",
    [
        f"def ask(given):\n    given.{CALL}",
        f"def ask(**options):\n    client.{CALL[:-1]}, **options)",
        f"def ask(seconds):\n    anthropic.Anthropic(timeout=seconds).{CALL}",
        f"def ask(stream):\n    client.{CALL[:-1]}, stream=stream)",
    ],
    ids=["client", "keywords", "timeout", "stream"],
)
def test_silent_when_something_unknown_may_lift_the_limit(body):
    assert rejected(program(body)) == []


def test_a_large_limit_only_in_the_branch_that_streams():
    source = program("""
        def ask(long):
            options = {"model": "claude-opus-5-5", "max_tokens": 4096, "messages": HI}
            if long:
                options.update(max_tokens=64_000, stream=True)
            return client.messages.create(**options)
    """)
    assert rejected(source) == []


def test_the_fix_is_unsafe_and_its_result_runs(monkeypatch):
    source = request(max_tokens=32_000)
    assert fixed(source) == source
    monkeypatch.setattr(anthropic, "Anthropic", FakeApi().client)
    names = {}
    exec(fixed(source, "--unsafe-fixes"), names)
    assert names["reply"].content[-1].text == "Answer 0."


def test_the_fix_in_a_coroutine():
    source = program(f"async def ask():\n\treturn await client.{CALL}\n")
    assert fixed(source.replace(".Anthropic", ".AsyncAnthropic"), "--unsafe-fixes").endswith(
        f"\tasync with client.{CALL.replace('create', 'stream')} as reply_stream:\n"
        "\t\treturn await reply_stream.get_final_message()\n"
    )


@pytest.mark.parametrize(
    "statement",
    [
        f"print(client.{CALL})",
        f"if HI: client.{CALL}",
        f"raw = client.with_raw_response.{CALL}",
        f"reply = client.{CALL[:-1]}, stream=False)",
    ],
    ids=["nested", "one-line-if", "raw", "stream-keyword"],
)
def test_no_fix_unless_the_call_is_plain(statement):
    assert only(program(statement)).fix is None
