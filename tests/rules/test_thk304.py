import pytest

from tests.request_source import TOOLS, program, rejected, request

INTERLEAVED = ["interleaved-thinking-2025-05-14"]


def budget(tokens, model="claude-sonnet-4-5", **fields):
    thinking = {"type": "enabled", "budget_tokens": tokens}
    return request(model, "beta.messages.create", thinking=thinking, **fields)


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [(0, ["THK304"]), (1023, ["THK304"]), (1024, []), (4095, []), (4096, ["THK304"])],
)
def test_the_bounds(tokens, expected):
    assert rejected(budget(tokens)) == expected


def test_a_missing_budget():
    assert rejected(request("claude-sonnet-4-5", thinking={"type": "enabled"})) == ["THK304"]


def test_a_budget_that_the_caller_may_supply():
    source = program("""
        def ask(options):
            thinking = {"type": "enabled", **options}
            client.messages.create(
                model="claude-sonnet-4-5", max_tokens=4096, messages=HI, thinking=thinking
            )
    """)
    assert rejected(source) == []


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"betas": INTERLEAVED, "tools": TOOLS}, []),
        ({"betas": INTERLEAVED}, ["THK304"]),
        ({"tools": TOOLS}, ["THK304"]),
        ({"betas": INTERLEAVED, "tools": TOOLS, "model": "claude-haiku-4-5"}, ["THK304"]),
    ],
)
def test_interleaved_thinking_may_exceed_max_tokens(fields, expected):
    assert rejected(budget(8000, **fields)) == expected


def test_a_refused_type_is_the_only_fault():
    assert rejected(budget(10, "claude-opus-5-5")) == ["THK301"]


@pytest.mark.parametrize(
    ("tokens", "limit", "expected"),
    [
        ("BUDGETS[level]", "4096", ["THK304"]),
        ("LIMIT // 8", "LIMIT", ["THK304"]),
        ("BUDGETS[level]", "BUDGETS[level] + 1000", []),
        ("min(BUDGETS[level], LIMIT - 1)", "LIMIT", []),
        ("level", "LIMIT", []),
    ],
)
def test_computed_budgets(tokens, limit, expected):
    source = program(f"""
        BUDGETS = {{"low": 2000, "high": 16000}}
        LIMIT = 4096

        def ask(level):
            client.messages.create(
                model="claude-sonnet-4-5", max_tokens={limit}, messages=HI,
                thinking={{"type": "enabled", "budget_tokens": {tokens}}},
            )
    """)
    assert rejected(source) == expected


def test_a_limit_raised_in_the_branch_that_thinks():
    source = program("""
        def ask(think):
            options = {"model": "claude-sonnet-4-5", "max_tokens": 1000, "messages": HI}
            if think:
                options["thinking"] = {"type": "enabled", "budget_tokens": 8000}
                options["max_tokens"] += 8000
            client.messages.create(**options)
    """)
    assert rejected(source) == []
