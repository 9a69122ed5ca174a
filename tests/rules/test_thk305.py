import pytest

from tests.request_source import ADAPTIVE, USER, fixed, only, program, rejected, request

BINDING = "thinking-binding-controls-2026-08-01"
UPDATES = "thinking-display-updates-2026-08-18"
BOUND = ADAPTIVE | {"block_binding": {"prefix_mismatch_behavior": "error"}}
REMOVAL = {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "lookup"}}


def beta(**fields):
    return request(method="beta.messages.create", **fields)


def system(**keys):
    return {"messages": [USER, {"role": "system", "content": "Be brief."} | keys]}


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        (BINDING, {"thinking": BOUND}),
        (UPDATES, {"thinking": ADAPTIVE | {"display": "updates"}}),
        ("compact-2026-09-04", {"compaction": {"type": "summarize"}}),
        (
            "context-management-2025-06-27",
            {"context_management": {"edits": [{"type": "clear_thinking_20251015"}]}},
        ),
        ("mid-conversation-system-clear-at-2026-08-21", system(clear_at="next_user_message")),
        ("mid-conversation-output-config-2026-07-01", system(output_config={"effort": "low"})),
        ("inline-tools-2026-09-15", system(content=[REMOVAL])),
    ],
)
def test_each_feature_needs_its_beta(name, fields):
    finding = only(beta(**fields))
    assert finding.code == "THK305" and name in finding.message
    assert rejected(beta(betas=[name], **fields)) == []


def test_the_older_beta_for_tool_changes_will_do():
    betas = ["mid-conversation-tool-changes-2026-07-01"]
    assert rejected(beta(betas=betas, **system(content=[REMOVAL]))) == []


def test_reading_input_transformations():
    read = "print(reply.input_transformations)\n"
    assert "no such field" in only(beta() + read).message
    assert rejected(beta(betas=[BINDING]) + read) == []


def test_betas_on_a_method_that_has_no_such_keyword():
    assert "TypeError" in only(request(betas=[BINDING], thinking=BOUND)).message


@pytest.mark.parametrize(
    ("client", "keywords", "expected"),
    [
        ("client", "extra_headers=HEADERS", []),
        ("anthropic.Anthropic(default_headers=HEADERS)", "", []),
        ("client.with_options(default_headers=HEADERS)", "", []),
        ("anthropic.Anthropic(default_headers=HEADERS)", 'betas=["other"]', ["THK305"]),
        ("client", 'betas=[BETA], extra_headers={"anthropic-beta": "other"}', ["THK305"]),
        ("client", "betas=given", []),
        ("client", 'betas=["other", *given]', []),
        ("client", "extra_headers=given", []),
        ("client", "**given", []),
        ("given", "", []),
    ],
)
def test_where_headers_come_from(client, keywords, expected):
    source = program(f"""
        BETA = "{BINDING}"
        HEADERS = {{"Anthropic-Beta": "other," + BETA}}

        def ask(given):
            {client}.beta.messages.create(
                model="claude-opus-5-5", max_tokens=99, messages=HI, thinking={BOUND}, {keywords}
            )
    """)
    assert rejected(source) == expected


def test_a_field_and_its_beta_set_in_one_branch():
    source = program(f"""
        def ask(strict):
            thinking, betas = {{"type": "adaptive"}}, []
            if strict:
                thinking["block_binding"] = {{"prefix_mismatch_behavior": "error"}}
                betas.append("{BINDING}")
            client.beta.messages.create(
                model="claude-opus-5-5", max_tokens=99, messages=HI, thinking=thinking, betas=betas
            )
    """)
    assert rejected(source) == []


def test_the_fix_adds_every_missing_beta_to_the_list():
    thinking = BOUND | {"display": "updates"}
    mended = beta(thinking=thinking, betas=[BINDING, UPDATES, "other"])
    assert fixed(beta(thinking=thinking, betas=["other"])) == mended


def test_the_fix_follows_a_list_of_several_lines():
    source = beta(thinking=BOUND, betas=["x"]).replace("['x']", "[\n        'x',  # why\n    ]")
    assert fixed(source) == source.replace("'x'", f"'{BINDING}',\n        'x'")


@pytest.mark.parametrize(
    ("source", "added"),
    [
        (beta(thinking=BOUND), f'betas=["{BINDING}"]'),
        (beta(thinking=BOUND, betas=[]), f'betas=["{BINDING}"]'),
        (request(thinking=BOUND), f'extra_headers={{"anthropic-beta": "{BINDING}"}}'),
    ],
    ids=["beta", "empty", "plain"],
)
def test_the_fix_when_no_beta_is_sent(source, added):
    assert added in fixed(source) and rejected(fixed(source)) == []


def test_no_fix_beside_other_headers():
    assert only(request(thinking=BOUND, extra_headers={"x-team": "a"})).fix is None
