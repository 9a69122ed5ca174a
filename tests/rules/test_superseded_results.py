"""Results that are cleared once a later one covers the same thing."""

from tests.rules.programs import each, in_agent, mismatches

PROGRAMS = {
    "dedupe-reads": """
        def manage(messages):
            latest = {}
            for m in messages:
                for b in m["content"]:
                    if b.get("type") == "tool_result":
                        if b["path"] in latest:
                            latest[b["path"]]["content"] = "[superseded]"  # expect: THK107
                        latest[b["path"]] = b

        h = [user("x")]
        while True:
            manage(h)
            r = ask(h, tools=TOOLS)
            h += [assistant(r), results(r)]
    """,
    "supersede-reversed": in_agent("""
        def manage(messages):
            seen = set()
            for m in reversed(messages):
                for b in m["content"]:
                    if b.get("type") == "tool_result":
                        if b["path"] in seen:
                            b["content"] = "[superseded]"  # expect: THK107
                        seen.add(b["path"])
    """),
    "supersede-two-passes": in_agent("""
        def manage(messages):
            latest = {}
            for i, m in enumerate(messages):
                latest[m.get("path")] = i
            for i, m in enumerate(messages):
                if m.get("path") and latest[m["path"]] != i:
                    m["content"] = "[superseded]"  # expect: THK107
    """),
    "truncate-new-result-good": """
        def run(q):
            messages = [user(q)]
            while True:
                r = ask(messages, tools=TOOLS)
                messages.append(assistant(r))
                messages.append(results(r))
                for b in messages[-1]["content"]:
                    b["content"] = b["content"][:2000]
    """,
    "result-index-invalidated": """
        KIT = [
            {
                "name": "open_note",
                "description": "Show a note.",
                "input_schema": {"type": "object", "properties": {"path": {"type": "string"}}},
            }
        ]

        class Tracker:
            def __init__(self):
                self.latest = {}

            def record(self, path, block):
                previous = self.latest.get(path)
                if previous is not None:
                    previous["content"] = "[superseded by a later read]"  # expect: THK107
                self.latest[path] = block

        class Executor:
            def __init__(self, tracker):
                self.tracker = tracker

            def execute(self, call):
                block = {
                    "type": "tool_result",
                    "tool_use_id": call.id,
                    "content": Path(call.input["path"]).read_text(),
                }
                self.tracker.record(call.input["path"], block)
                return block

        def work(task, executor):
            log = [{"role": "user", "content": task}]
            for _ in range(30):
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=4096, tools=KIT, messages=log
                )
                log.append({"role": "assistant", "content": reply.content})
                if reply.stop_reason != "tool_use":
                    break
                log.append(
                    {
                        "role": "user",
                        "content": [
                            executor.execute(b) for b in reply.content if b.type == "tool_use"
                        ],
                    }
                )

        work(sys.argv[1], Executor(Tracker()))
    """,
    "write-arguments-elided": """
        KIT = [
            {
                "name": "draft",
                "description": "Store a draft.",
                "input_schema": {"type": "object", "properties": {"body": {"type": "string"}}},
            }
        ]

        def blocks_of(messages, kind):
            for message in messages:
                if isinstance(message["content"], list):
                    yield from (b for b in message["content"] if b["type"] == kind)

        class Writer:
            def __init__(self, brief):
                self.drafts = []
                self.messages = [{"role": "user", "content": brief}]

            def relieve(self):
                for call in blocks_of(self.messages[:-4], "tool_use"):
                    call["input"].update(body="(stored)")  # expect: THK107

            def step(self):
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=4096, tools=KIT, messages=self.messages
                )
                self.messages.append(
                    {"role": "assistant", "content": [b.to_dict() for b in reply.content]}
                )
                calls = [b for b in reply.content if b.type == "tool_use"]
                if not calls:
                    return False
                self.drafts.extend(c.input["body"] for c in calls)
                self.messages.append(
                    {
                        "role": "user",
                        "content": [
                            {"type": "tool_result", "tool_use_id": c.id, "content": "stored"}
                            for c in calls
                        ],
                    }
                )
                if reply.usage.input_tokens > 80_000:
                    self.relieve()
                return True

        writer = Writer(sys.argv[1])
        while writer.step():
            pass
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
