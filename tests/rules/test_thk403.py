from tests.rules.programs import each, flagged
from tests.support import codes

FAULTY = {
    "effort-by-question": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            reply = ask(history, output_config={"effort": "high" if len(line) > 80 else "low"})
            history.append(assistant(reply))
    """,
    "budget-grows": """
        messages = [user(sys.argv[1])]
        for step in range(1, 5):
            reply = client.messages.create(
                model="claude-opus-4-5",
                max_tokens=16000,
                tools=TOOLS,
                thinking={"type": "enabled", "budget_tokens": 2048 * step},
                messages=messages,
            )
            messages += [assistant(reply), results(reply)]
    """,
    "type-set-by-a-command": """
        thinking, history = {"type": "adaptive"}, []
        for line in sys.stdin:
            if line == "/fast":
                thinking = {"type": "disabled"}
            history.append(user(line))
            reply = client.messages.create(
                model="claude-opus-5", max_tokens=4096, thinking=thinking, messages=history
            )
            history.append(assistant(reply))
    """,
}

CORRECT = {
    "display-changes": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            thinking = {"type": "adaptive", "display": "summarized" if "why" in line else "omitted"}
            history.append(assistant(ask(history, thinking=thinking)))
    """,
    "block-binding-changes": """
        BETA = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
        thinking, history = {"type": "adaptive"}, []
        for line in sys.stdin:
            if line == "/strict":
                thinking["block_binding"] = {"prefix_mismatch_behavior": "error"}
            history.append(user(line))
            history.append(assistant(ask(history, thinking=thinking, extra_headers=BETA)))
    """,
    "effort-chosen-for-each-conversation": """
        for task in sys.stdin:
            config, messages = {"effort": "high" if len(task) > 80 else "low"}, [user(task)]
            for _ in range(10):
                reply = ask(messages, tools=TOOLS, output_config=config)
                messages += [assistant(reply), results(reply)]
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK403"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'reply = ask(history, output_config={"effort": "high" if len(line) > 80 else "low"})'
    assert flagged(FAULTY["effort-by-question"]) == [(line, "warning")]
