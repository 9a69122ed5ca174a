"""Saved histories that go on under tools or a prompt which are made afresh."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "only-text-is-saved-and-cut": """
        def load(key):
            return json.loads(Path(key).read_text())
        def save(key, turns):
            plain = [m for m in turns if isinstance(m["content"], str)]
            Path(key).write_text(json.dumps(plain[-20:]))
        def handle(key, text):
            turns = load(key)
            turns.append(user(text))
            while (reply := ask(turns, tools=TOOLS)).stop_reason == "tool_use":
                turns += [assistant(reply), results(reply)]
            turns.append({"role": "assistant", "content": text_of(reply)})
            save(key, turns)
    """,
    "saved-as-text-and-resumed-on-another-day": """
        def load(key):
            return json.loads(Path(key).read_text())
        def flat(content):
            if isinstance(content, str):
                return content
            return " ".join(b.get("text", "") for b in content)
        def save(key, turns):
            plain = [{"role": m["role"], "content": flat(m["content"])[:2000]} for m in turns]
            Path(key).write_text(json.dumps(plain))
        def handle(key, text):
            system = f"{date.today()}"
            turns = load(key)
            turns.append(user(text))
            while (reply := ask(turns, tools=TOOLS, system=system)).stop_reason == "tool_use":
                turns += [assistant(reply), results(reply)]
            turns.append(assistant(reply))
            save(key, turns)
    """,
    "tools-from-json-rpc": """
        def rpc(method, params=None):
            proc.stdin.write(json.dumps({"method": method, "params": params}))
            return json.loads(proc.stdout.readline())["result"]

        turns = []
        for line in sys.stdin:
            turns.append(user(line))
            turns.append(assistant(ask(turns, tools=rpc("tools/list")["tools"])))  # expect: THK102
    """,
    "own-list-tools-wrapper-on-resume": """
        class Server:
            def __init__(self, session):
                self._session = session

            def list_tools(self):
                return self._submit(self._session.list_tools())  # expect: THK110

            def _submit(self, coroutine):
                return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

        def main(session):
            tools = [
                {"name": t.name, "input_schema": t.inputSchema}
                for t in Server(session).list_tools()
            ]
            turns = json.load(open("chat.json"))
            turns.append(user(input()))
            turns.append(assistant(ask(turns, tools=tools)))
            json.dump(turns, open("chat.json", "w"))
    """,
    "loaded-under-a-fresh-system-message": """
        def call(messages):
            return client.messages.create(
                model=MODEL, max_tokens=900, system=messages[0]["content"], messages=messages[1:]
            )

        class App:
            def __init__(self):
                self.messages = [self.system_message()]

            def system_message(self):
                return {"role": "system", "content": f"Today is {date.today()}."}  # expect: THK110

            def load(self, name):
                data = json.load(open(name))
                loaded = [m for m in data.get("messages", []) if m.get("role") != "system"]
                self.messages = [self.system_message()] + loaded

            def step(self, text):
                self.messages.append(user(text))
                self.messages.append(assistant(call(self.messages)))
                json.dump({"messages": self.messages}, open("last.json", "w"))

        app = App()
        for line in sys.stdin:
            if line.startswith("/load"):
                app.load(line[6:])
            else:
                app.step(line)
    """,
    "saved-prompt-loaded-with-the-rest": """
        def call(messages):
            return client.messages.create(
                model=MODEL, max_tokens=900, system=messages[0]["content"], messages=messages[1:]
            )

        class App:
            def __init__(self):
                self.messages = [{"role": "system", "content": f"Today is {date.today()}."}]

            def load(self, name):
                self.messages = json.load(open(name))["messages"]

            def step(self, text):
                self.messages.append(user(text))
                self.messages.append(assistant(call(self.messages)))
                json.dump({"messages": self.messages}, open("last.json", "w"))

        app = App()
        for line in sys.stdin:
            if line.startswith("/load"):
                app.load(line[6:])
            else:
                app.step(line)
    """,
    "redis-call-with-keywords-only": """
        import redis

        store = redis.Redis()

        def chat(key, text):
            store.ltrim(key, 0, 99)
            turns = [json.loads(row) for row in store.lrange(name=key, start=0, end=-1)]
            store.rpush(key, json.dumps(assistant(ask([*turns, user(text)]))))
    """,
    "msgspec-resume-rereads-agents-md": {
        "records.py": r"""
            import msgspec

            class Record(msgspec.Struct):
                role: str
                content: str | list[dict]

            class Journal:
                def __init__(self, name):
                    self.path = Path(f"{name}.jsonl")

                def replay(self):
                    if not self.path.exists():
                        return []
                    return [
                        msgspec.json.decode(line, type=Record)
                        for line in self.path.read_bytes().splitlines()
                    ]

                def write(self, record):
                    with self.path.open("ab") as out:
                        out.write(msgspec.json.encode(record) + b"\n")
        """,
        "cli.py": r"""
            from records import Journal, Record

            def main(name):
                journal = Journal(name)
                records = journal.replay()
                system = (
                    "You are a coding aide.\n" + Path("AGENTS.md").read_text()  # expect: THK110
                )
                for line in sys.stdin:
                    records.append(Record("user", line))
                    journal.write(records[-1])
                    reply = client.messages.create(
                        model="claude-opus-5-5",
                        max_tokens=4096,
                        system=system,
                        messages=[
                            {"role": r.role, "content": r.content}
                            for r in records
                        ],
                    )
                    records.append(
                        Record(
                            "assistant",
                            [
                                b.model_dump(exclude_none=True)
                                for b in reply.content
                            ],
                        )
                    )
                    journal.write(records[-1])

            main(sys.argv[1])
        """,
    },
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
