from tests.rules.programs import each, flagged, in_chat
from tests.support import codes

FAULTY = {
    "clock-in-the-first-message": """
        history = [user("")]
        for line in sys.stdin:
            history[0] = user(f"The time is {datetime.now()}.")
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
    "file-reread-in-front": in_chat("""
        def prepare(history):
            return [user(Path("NOTES.md").read_text()), *history]
    """),
    "rendered-from-turn-records": """
        def render(task, steps):
            messages = [user(f"{task} You have {20 - len(steps)} steps left.")]
            for reply, outcome in steps:
                messages += [assistant(reply), outcome]
            return messages

        steps = []
        while (reply := ask(render(sys.argv[1], steps), tools=TOOLS)).stop_reason == "tool_use":
            steps.append((reply, results(reply)))
    """,
}

CORRECT = {
    "rebuilt-from-constants": in_chat("""
        PROJECT = "billing"

        def prepare(history):
            return [user(f"We are working on {PROJECT}."), *history]
    """),
    "read-once-at-start-up": in_chat("""
        NOTES = Path("NOTES.md").read_text()

        def prepare(history):
            return [user(NOTES), *history]
    """),
    "new-conversation-each-time": """
        for task in sys.stdin:
            messages = [user(f"{datetime.now()}: {task}")]
            while (reply := ask(messages, tools=TOOLS)).stop_reason == "tool_use":
                messages += [assistant(reply), results(reply)]
    """,
    "rebuilt-only-when-the-first-request-failed": """
        messages = [user(Path("REPORT.md").read_text())]
        try:
            reply = ask(messages)
        except anthropic.RequestTooLargeError:
            messages[0] = user(Path("SUMMARY.md").read_text())
            reply = ask(messages)

        messages += [assistant(reply), user("Shorter, please.")]
        print(text_of(ask(messages)))
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK108"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'history[0] = user(f"The time is {datetime.now()}.")'
    assert flagged(FAULTY["clock-in-the-first-message"]) == [(line, "error")]
