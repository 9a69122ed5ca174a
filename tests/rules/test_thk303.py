import pytest

from tests.request_source import ADAPTIVE, fixed, only, program, rejected, request


@pytest.mark.parametrize(
    ("model", "thinking", "says"),
    [
        ("claude-opus-4-8", {"type": "disabled", "display": "omitted"}, "`display` with"),
        ("claude-opus-4-8", {"type": "disabled", "block_binding": {}}, "`block_binding` with"),
        ("claude-sonnet-5-5", {"type": "between_tools", "budget_tokens": 2000}, '"enabled" only'),
        ("claude-opus-5-5", {"type": "adaptive", "budget_tokens": 2000}, '"enabled" only'),
        ("claude-opus-5-5", {"type": "adaptiv"}, 'did you mean "adaptive"?'),
        ("claude-opus-5-5", {"typ": "adaptive"}, 'did you mean "type"?'),
        ("claude-opus-5-5", {"type": "adaptive", "display": "summarised"}, '"summarized"?'),
        ("claude-opus-5-5", {"type": "adaptive", "effort": "low"}, "no key `effort`"),
        ("claude-opus-5-5", {"display": "summarized"}, "has no `type`"),
        ("claude-haiku-4-5", {"type": "enabled", "budgetTokens": 2000}, '"budget_tokens"?'),
        ("claude-opus-9", {"type": "adaptive", "dispaly": "omitted"}, '"display"?'),
    ],
)
def test_a_wrong_thinking_option(model, thinking, says):
    finding = only(request(model, thinking=thinking))
    assert finding.code == "THK303" and says in finding.message


def test_a_wrong_mismatch_behavior():
    thinking = ADAPTIVE | {"block_binding": {"prefix_mismatch_behavior": "drop"}}
    betas = ["thinking-binding-controls-2026-08-01"]
    source = request(method="beta.messages.create", thinking=thinking, betas=betas)
    assert "drop_block" in only(source).message


@pytest.mark.parametrize(
    ("model", "effort", "expected"),
    [
        ("claude-opus-5-5", "adaptive", ["THK303"]),
        ("claude-opus-4-6", "xhigh", ["THK303"]),
        ("claude-haiku-4-5", "low", ["THK303"]),
        ("claude-opus-4-6", "max", []),
        ("claude-opus-5-5", None, []),
        ("claude-opus-9", "ultra", []),
    ],
)
def test_effort(model, effort, expected):
    assert rejected(request(model, output_config={"effort": effort})) == expected


@pytest.mark.parametrize(
    ("model", "thinking"),
    [
        ("claude-opus-5-5", {"type": "adaptive", "display": "summarized"}),
        ("claude-opus-5-5", {"type": "adaptive", "display": None}),
        ("claude-opus-9", {"type": "continuous", "pace": "slow"}),
    ],
)
def test_valid_or_possibly_new_options(model, thinking):
    assert rejected(request(model, thinking=thinking)) == []


def test_an_option_added_in_the_branch_that_takes_it():
    source = program("""
        def ask(think):
            thinking = {"type": "disabled"}
            if think:
                thinking["type"] = "adaptive"
                thinking["display"] = "summarized"
            client.messages.create(
                model="claude-opus-4-8", max_tokens=99, thinking=thinking, messages=HI
            )
    """)
    assert rejected(source) == []


def test_options_merged_into_the_callers_thinking():
    source = program("""
        def ask(thinking):
            client.messages.create(
                model="claude-opus-5-5", max_tokens=99, messages=HI,
                thinking={**thinking, "display": "summarized"},
            )
    """)
    assert rejected(source) == []


def test_an_option_that_is_never_valid_is_safely_removed():
    assert fixed(request(thinking=ADAPTIVE | {"budget_tokens": 2000})) == request(thinking=ADAPTIVE)


def test_an_option_that_is_sometimes_valid_is_not_removed():
    source = program("""
        def ask(think):
            client.messages.create(
                model="claude-opus-4-8", max_tokens=99, messages=HI,
                thinking={"type": "adaptive" if think else "disabled", "display": "summarized"},
            )
    """)
    finding = only(source)
    assert (finding.code, finding.fix) == ("THK303", None)
