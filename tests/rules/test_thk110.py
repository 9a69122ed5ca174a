from tests.rules.programs import each, flagged
from tests.support import codes, findings

FAULTY = {
    "file-resumed-under-a-new-clock": """
        STORE = Path("chat.json")
        system = f"Today is {date.today()}."
        history = json.loads(STORE.read_text()) if STORE.exists() else []
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history, system=system)))

        STORE.write_text(json.dumps(history))
    """,
    "database-resumed-under-a-reread-file": {
        "app.py": """
            from store import load, save
            system = Path("MEMORY.md").read_text()
            history = load(sys.argv[1])
            for line in sys.stdin:
                history.append(user(line))
                history.append(assistant(ask(history, system=system)))
                save(sys.argv[1], history)
        """,
        "store.py": """
            db = sqlite3.connect("chats.db")

            def load(name):
                row = db.execute("SELECT body FROM chats WHERE name = ?", (name,)).fetchone()
                return json.loads(row[0]) if row else []

            def save(name, history):
                db.execute("REPLACE INTO chats VALUES (?, ?)", (name, json.dumps(history)))
        """,
    },
    "tools-fetched-afresh": """
        tools = requests.get("https://tools.example/catalog").json()
        with open("chat.json") as file:
            history = json.load(file)

        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history, tools=tools)))

        with open("chat.json", "w") as file:
            json.dump(history, file)
    """,
}

CORRECT = {
    "system-stored-with-the-history": """
        STORE = Path("chat.json")
        if STORE.exists():
            state = json.loads(STORE.read_text())
        else:
            state = {"system": f"Today is {date.today()}.", "messages": []}

        for line in sys.stdin:
            state["messages"].append(user(line))
            state["messages"].append(assistant(ask(state["messages"], system=state["system"])))

        STORE.write_text(json.dumps(state))
    """,
    "constant-system": """
        STORE = Path("chat.json")
        history = json.loads(STORE.read_text())
        history.append(user(sys.argv[1]))
        history.append(assistant(ask(history, system="You are a tutor.", tools=TOOLS)))
        STORE.write_text(json.dumps(history))
    """,
    "saved-but-never-resumed": """
        system, history = f"Today is {date.today()}.", []
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history, system=system)))

        Path("transcript.json").write_text(json.dumps(history))
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK110"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'system = f"Today is {date.today()}."'
    assert flagged(FAULTY["file-resumed-under-a-new-clock"]) == [(line, "error")]


def test_it_points_to_the_call_that_resumes_with_the_new_prompt():
    source = """
        import datetime, json, anthropic

        def load(path):
            return json.load(open(path))

        def resume(path, system, text):
            turns = load(path)
            turns.append({"role": "user", "content": text})
            reply = anthropic.Anthropic().messages.create(
                model="claude-opus-5-5", max_tokens=999, system=system, messages=turns
            )
            turns.append({"role": "assistant", "content": reply.model_dump()["content"]})
            json.dump(turns, open(path, "w"))

        system = f"Today is {datetime.date.today()}."
        resume("chat.json", system, input())
    """
    (found,) = findings({"app.py": source})
    places = [x for x in found.related if x.message == "it is resumed with this `system` here"]
    assert (found.code, [each.line - found.line for each in places]) == ("THK110", [1])
