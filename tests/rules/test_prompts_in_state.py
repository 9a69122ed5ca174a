"""A prompt or tools that are kept in a cache, a record, a table or the state of a run."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "snapshot-invalidated-by-note": r"""
        from typing import NamedTuple

        class Snapshot(NamedTuple):
            identity: str
            notes: str

            def text(self):
                return self.identity + "\n\n" + self.notes

        class Companion:
            def __init__(self, notes_path):
                self.notes_path = notes_path
                self._snapshot = None
                self.log = []

            def snapshot(self):
                if self._snapshot is None:
                    self._snapshot = Snapshot(
                        "You are a study partner.", self.notes_path.read_text()  # expect: THK101
                    )
                return self._snapshot

            def remember(self, fact):
                with self.notes_path.open("a") as out:
                    out.write(fact + "\n")
                self._snapshot = None

            def say(self, text):
                self.log.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=4096,
                    system=self.snapshot().text(),
                    messages=self.log,
                )
                self.log.append({"role": "assistant", "content": reply.content})

        companion = Companion(Path("notes.md"))
        for line in sys.stdin:
            if line.startswith("!"):
                companion.remember(line[1:].strip())
            else:
                companion.say(line)
    """,
    "patch-route-setattr": """
        from fastapi import FastAPI
        from pydantic import BaseModel

        app = FastAPI()

        class Room(BaseModel):
            title: str = "untitled"
            instructions: str = "You are a wine adviser."
            messages: list = []

        class RoomPatch(BaseModel):
            title: str | None = None
            instructions: str | None = None

        ROOMS: dict[str, Room] = {}

        @app.patch("/rooms/{rid}")
        async def update(rid: str, patch: RoomPatch):
            room = ROOMS[rid]
            for key, value in patch.model_dump(exclude_none=True).items():
                setattr(room, key, value)  # expect: THK101

        @app.post("/rooms/{rid}/say")
        async def say(rid: str, text: str):
            room = ROOMS.setdefault(rid, Room())
            room.messages.append({"role": "user", "content": text})
            reply = await aclient.messages.create(
                model="claude-opus-5-5",
                max_tokens=4096,
                system=room.instructions,
                messages=room.messages,
            )
            room.messages.append({"role": "assistant", "content": reply.content})
            return [b.text for b in reply.content if b.type == "text"]
    """,
    "graph-state-countdown-header": r"""
        from typing import TypedDict

        class State(TypedDict):
            goal: str
            left: int
            tail: list

        def think(state: State):
            header = {
                "role": "user",
                "content": "%s\nRounds left: %d" % (state["goal"], state["left"]),
            }
            reply = client.messages.create(
                model="claude-opus-5-5", max_tokens=4096, messages=[header] + state["tail"]
            )
            state["tail"].append({"role": "assistant", "content": reply.content})
            return "critique"

        def critique(state: State):
            state["left"] -= 1  # expect: THK108
            if state["left"] == 0:
                return None
            state["tail"].append({"role": "user", "content": "Tighten it further."})
            return "think"

        NODES = {"think": think, "critique": critique}

        def run(goal):
            state: State = {"goal": goal, "left": 4, "tail": []}
            node = "think"
            while node:
                node = NODES[node](state)
            return state

        run("Write a product tagline.")
    """,
    "todo-board-through-provider": {
        "backend.py": """
            @dataclass
            class Call:
                system: str
                tools: list
                messages: list

            class ClaudeBackend:
                def complete(self, call):
                    return client.messages.create(
                        model="claude-opus-5-5",
                        max_tokens=4096,
                        system=call.system,
                        tools=call.tools,
                        messages=call.messages,
                    )

            BACKENDS = {"claude": ClaudeBackend}

            def open_backend(name):
                return BACKENDS[name]()
        """,
        "planner.py": r"""
            from backend import Call, open_backend

            KIT = [
                {
                    "name": "add_todo",
                    "description": "Add a task.",
                    "input_schema": {
                        "type": "object",
                        "properties": {"title": {"type": "string"}},
                    },
                }
            ]

            class Board:
                def __init__(self):
                    self.items = []

                def add(self, title):
                    self.items.append(title)
                    return "added"

                def __str__(self):
                    return "\n".join(f"- {item}" for item in self.items)

            def plan(goal):
                backend, board = open_backend("claude"), Board()
                messages = [{"role": "user", "content": goal}]
                while True:
                    reply = backend.complete(
                        Call(
                            f"Break the goal down.\nOpen tasks:\n{board}",  # expect: THK101
                            KIT,
                            messages,
                        )
                    )
                    messages.append(
                        {"role": "assistant", "content": reply.content}
                    )
                    uses = [b for b in reply.content if b.type == "tool_use"]
                    if not uses:
                        return board
                    messages.append(
                        {
                            "role": "user",
                            "content": [
                                {
                                    "type": "tool_result",
                                    "tool_use_id": u.id,
                                    "content": board.add(u.input["title"]),
                                }
                                for u in uses
                            ],
                        }
                    )

            print(plan(sys.argv[1]))
        """,
    },
    "view-generator-renders-brief": r"""
        from string import Template

        BRIEF = Template("Task: $task\nFiles in the workspace:\n$files")

        class Workspace:
            def __init__(self, root, task):
                self.root = root
                self.task = task
                self.turns = []

            def view(self):
                yield {  # expect: THK108
                    "role": "user",
                    "content": BRIEF.substitute(
                        task=self.task, files="\n".join(os.listdir(self.root))
                    ),
                }
                yield from self.turns

        def step(workspace):
            reply = client.messages.create(
                model="claude-opus-5-5",
                max_tokens=4096,
                system="You guide a migration.",
                messages=list(workspace.view()),
            )
            workspace.turns.append({"role": "assistant", "content": reply.content})
            return "".join(b.text for b in reply.content if b.type == "text")

        def main():
            workspace = Workspace(".", sys.argv[1])
            while True:
                print(step(workspace))
                answer = input("> ")
                if not answer:
                    return
                workspace.turns.append({"role": "user", "content": answer})

        main()
    """,
    "ok-pydantic-keeps-banner": """
        from pydantic import BaseModel, Field

        class Case(BaseModel):
            system: str = Field(
                default_factory=lambda: f"You triage claims. Opened {datetime.now().isoformat()}."
            )
            touched: float = 0.0
            messages: list[dict] = Field(default_factory=list)

        class Cabinet:
            def __init__(self, root):
                self.root = root

            def get(self, key):
                try:
                    return Case.model_validate_json((self.root / key).read_text())
                except FileNotFoundError:
                    return Case()

            def put(self, key, case):
                case.touched = time.time()
                (self.root / key).write_text(case.model_dump_json())

        def handle(cabinet, key, text):
            case = cabinet.get(key)
            case.messages.append({"role": "user", "content": text})
            reply = client.messages.create(
                model="claude-opus-5-5", max_tokens=4096, system=case.system, messages=case.messages
            )
            case.messages.append(
                {
                    "role": "assistant",
                    "content": [b.model_dump(exclude_none=True) for b in reply.content],
                }
            )
            cabinet.put(key, case)

        for line in sys.stdin:
            handle(Cabinet(Path("cases")), *line.split(" ", 1))
    """,
    "ok-connector-adds-deferred-tool": """
        class Shelf:
            def __init__(self):
                self.specs = [
                    {"type": "tool_search_tool_regex_20251119", "name": "tool_search_tool_regex"}
                ]
                self.connected = set()

            def connect(self, name):
                if name not in self.connected:
                    self.connected.add(name)
                    self.specs.append(self._lazy(name))

            @staticmethod
            def _lazy(name):
                return {
                    "name": name,
                    "description": f"Query {name}.",
                    "input_schema": {"type": "object"},
                    "defer_loading": True,
                }

        async def exchange(shelf, messages):
            while True:
                reply = await aclient.messages.create(
                    model="claude-opus-5-5", max_tokens=4096, tools=shelf.specs, messages=messages
                )
                messages.append({"role": "assistant", "content": reply.content})
                if reply.stop_reason != "tool_use":
                    return
                messages.append(
                    {
                        "role": "user",
                        "content": [
                            {"type": "tool_result", "tool_use_id": b.id, "content": "no rows"}
                            for b in reply.content
                            if b.type == "tool_use"
                        ],
                    }
                )

        async def main():
            shelf, messages = Shelf(), []
            while line := input("> "):
                if line.startswith("/connect "):
                    shelf.connect(line.split()[1])
                else:
                    messages.append({"role": "user", "content": line})
                    await exchange(shelf, messages)

        asyncio.run(main())
    """,
    "prompt-row-updated": """
        db = sqlite3.connect("chats.db")
        db.execute("insert or ignore into chats values (1, 'Be brief.')")
        turns = []
        for line in sys.stdin:
            if line.startswith("/persona"):
                db.execute("update chats set prompt = ? where id = 1", (line,))
                continue
            turns.append(user(line))
            row = db.execute("select prompt from chats where id = 1").fetchone()  # expect: THK101
            turns.append(assistant(ask(turns, system=row[0])))
    """,
    "prompt-row-only-touched": """
        db = sqlite3.connect("chats.db")
        db.execute("insert or ignore into chats values (1, 'Be brief.', 0)")
        turns = []
        for line in sys.stdin:
            db.execute("update chats set seen = ? where id = 1", (time.time(),))
            turns.append(user(line))
            row = db.execute("select prompt from chats where id = 1").fetchone()
            turns.append(assistant(ask(turns, system=row[0])))
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
