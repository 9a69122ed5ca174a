import pytest

from tests.request_source import ADAPTIVE, MANUAL, TOOLS, line_of, only, program, rejected, request


@pytest.mark.parametrize("choice", [{"type": "any"}, {"type": "tool", "name": "lookup"}])
@pytest.mark.parametrize(
    ("model", "thinking", "faulty"),
    [
        ("claude-opus-5-5", ..., True),
        ("claude-sonnet-5-5", {"type": "between_tools"}, True),
        ("claude-sonnet-4-5", MANUAL, True),
        ("claude-sonnet-4-5", ..., False),
        ("claude-haiku-5-5", ..., False),
        ("claude-opus-4-6", ADAPTIVE, False),
    ],
)
def test_by_model_and_thinking(choice, model, thinking, faulty):
    source = request(model, thinking=thinking, tools=TOOLS, tool_choice=choice)
    assert rejected(source) == ["THK308"] * faulty


@pytest.mark.parametrize("kind", ["auto", "none"])
def test_a_choice_that_forces_nothing(kind):
    assert rejected(request(tools=TOOLS, tool_choice={"type": kind})) == []


def test_it_sits_on_the_choice():
    source = request("claude-haiku-4-5", thinking=MANUAL, tools=TOOLS, tool_choice={"type": "any"})
    assert "tool_choice" in line_of(source, only(source))


def test_a_builder_that_drops_thinking_to_force_a_tool():
    source = program(f"""
        def ask(force):
            options = {{"thinking": {MANUAL}, "tools": {TOOLS}}}
            if force:
                options["tool_choice"] = {{"type": "any"}}
                del options["thinking"]
            client.messages.create(
                model="claude-haiku-4-5", max_tokens=4096, messages=HI, **options
            )
    """)
    assert rejected(source) == []
