from tests.request_source import ADAPTIVE, MANUAL, fixed, only, program, rejected, request


def test_it_is_a_warning():
    finding = only(request("claude-opus-4-6", thinking=MANUAL))
    assert (finding.code, finding.severity) == ("THK312", "warning")


def test_silent_where_manual_thinking_is_the_only_kind():
    assert rejected(request("claude-opus-4-5", thinking=MANUAL)) == []


def test_a_model_that_refuses_the_same_line_comes_first():
    source = program(f"""
        for model in ["claude-opus-4-6", "claude-opus-4-7"]:
            client.messages.create(model=model, max_tokens=4096, messages=HI, thinking={MANUAL})
    """)
    assert rejected(source) == ["THK301"]


def test_the_fix():
    source, mended = (request("claude-opus-4-6", thinking=kind) for kind in (MANUAL, ADAPTIVE))
    assert fixed(source, "--unsafe-fixes") == mended
