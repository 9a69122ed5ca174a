from tests.rules.programs import each, flagged, in_agent, in_chat
from tests.support import codes

FAULTY = {
    "slice-deleted": in_agent("""
        def manage(messages):
            if len(messages) > 40:
                del messages[1:3]
    """),
    "popped-from-the-middle": in_agent("""
        def manage(messages):
            while len(json.dumps(messages)) > 400_000:
                messages.pop(1)
    """),
    "removed-through-a-side-list": in_agent("""
        def manage(messages):
            stale = [m for m in messages[:-4] if len(str(m["content"])) > 10_000]
            for message in stale:
                messages.remove(message)
    """),
    "head-plus-tail": in_chat("""
        def prepare(history):
            if len(history) <= 20:
                return history
            head, tail = history[:2], history[-17:]
            return head + tail
    """),
    "middle-replaced-by-nothing": in_agent("""
        def manage(messages):
            if len(messages) > 40:
                messages[2:-10] = []
    """),
    "history-class-forgets-a-topic": """
        class History:
            def __init__(self):
                self.items = []

            def add(self, message):
                self.items.append(message)

            def forget(self, word):
                self.items = [m for m in self.items if word not in str(m["content"])]

        history = History()
        for line in sys.stdin:
            if line.startswith("/forget "):
                history.forget(line[8:])
                continue
            history.add(user(line))
            history.add(assistant(ask(history.items)))
    """,
    "chosen-index-in-a-session-dict": """
        def handle(session, line):
            if line.startswith("/delete "):
                del session["messages"][int(line[8:])]
                return
            session["messages"].append(user(line))
            session["messages"].append(assistant(ask(session["messages"])))

        session = {"messages": []}
        for line in sys.stdin:
            handle(session, line)
    """,
    "slice-deleted-on-litellm": """
        messages = []
        for line in sys.stdin:
            messages.append(user(line))
            if len(messages) > 30:
                del messages[2:4]
            response = litellm.completion(model="anthropic/claude-opus-5-5", messages=messages)
            messages.append(response.choices[0].message)
    """,
    "only-the-dialogue-is-kept": in_agent("""
        def manage(messages):
            if len(messages) > 300:
                messages[:] = [m for m in messages if m["content"] and not m.get("tool_calls")]
    """),
}

CORRECT = {
    "undo-by-pop": """
        history = []
        for line in sys.stdin:
            if line == "/undo":
                history.pop()
                history.pop()
                continue
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
    "rolled-back-to-a-saved-length": """
        history = []
        for line in sys.stdin:
            mark = len(history)
            try:
                history.append(user(line))
                while (reply := ask(history, tools=TOOLS)).stop_reason == "tool_use":
                    history += [assistant(reply), results(reply)]
                history.append(assistant(reply))
            except KeyboardInterrupt:
                del history[mark:]
    """,
    "rewound-to-a-prefix": """
        history = []
        for line in sys.stdin:
            if line.startswith("/rewind "):
                history = history[: 2 * int(line[8:])]
                continue
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
    "cleared": """
        history = []
        for line in sys.stdin:
            if line == "/clear":
                del history[:]
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
    "entries-that-are-never-sent": """
        log = []
        for line in sys.stdin:
            log.append({"role": "status", "content": f"Received at {datetime.now()}"})
            log.append(user(line))
            log.append(assistant(ask([entry for entry in log if entry["role"] != "status"])))
    """,
    "copy-cut-to-measure": in_agent("""
        def manage(messages):
            probe = list(messages)
            del probe[1:-2]
            logging.info("head and tail take %d bytes", len(json.dumps(probe)))
    """),
    "filtered-for-display": in_agent("""
        def manage(messages):
            for message in [m for m in messages if m["role"] == "user"]:
                print(message["content"])
    """),
    "text-only-history": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            if len(history) > 20:
                del history[1:3]
            history.append({"role": "assistant", "content": text_of(ask(history))})
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK105"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = "del messages[1:3]"
    assert flagged(FAULTY["slice-deleted"]) == [(line, "error")]
