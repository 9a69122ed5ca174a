import pytest

from tests.request_source import USER, line_of, only, program, rejected, request

OFF = {"type": "disabled"}


def with_effort_message(model, thinking, effort):
    change = {"role": "system", "content": [], "output_config": {"effort": effort}}
    betas = ["mid-conversation-output-config-2026-07-01"]
    fields = {"thinking": thinking, "messages": [USER, change], "betas": betas}
    return request(model, "beta.messages.create", **fields)


def test_it_sits_on_the_effort():
    source = request("claude-opus-5", thinking=OFF, output_config={"effort": "xhigh"})
    finding = only(source)
    assert finding.code == "THK302" and "output_config" in line_of(source, finding)


@pytest.mark.parametrize(
    ("model", "thinking", "effort", "expected"),
    [
        ("claude-haiku-5-5", OFF, "low", ["THK302"]),
        ("claude-sonnet-5-5", {"type": "between_tools"}, "medium", ["THK302"]),
        ("claude-haiku-5-5", OFF, "medium", []),
        ("claude-haiku-5-5", {"type": "adaptive"}, "low", []),
        ("claude-opus-5", OFF, "low", []),
    ],
)
def test_a_per_message_effort(model, thinking, effort, expected):
    assert rejected(with_effort_message(model, thinking, effort)) == expected


def test_values_of_different_branches_are_not_combined():
    source = program("""
        def ask(level):
            options = {}
            if level == "none":
                options["thinking"] = {"type": "disabled"}
            else:
                options["output_config"] = {"effort": "max"}
            client.messages.create(model="claude-opus-5", max_tokens=99, messages=HI, **options)
    """)
    assert rejected(source) == []


def test_a_refused_type_is_the_only_fault():
    assert rejected(request(thinking=OFF, output_config={"effort": "max"})) == ["THK301"]
