"""A history that is kept as rounds, a log or a tree, and listed for each request."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "rounds-chain-slice": """
        class Memory:
            def __init__(self):
                self.rounds = []

            def begin(self, text):
                current = [{"role": "user", "content": text}]
                self.rounds.append(current)
                return current

            def trim(self):
                pass

            def wire(self):
                return list(itertools.chain.from_iterable(self.rounds[-5:]))  # expect: THK106

        memory = Memory()
        for line in sys.stdin:
            current = memory.begin(line)
            reply = client.messages.create(model=MODEL, max_tokens=4096, messages=memory.wire())
            current.append({"role": "assistant", "content": reply.content})
            memory.trim()
    """,
    "rounds-star-pop": """
        class Memory:
            def __init__(self):
                self.rounds = []

            def begin(self, text):
                current = [{"role": "user", "content": text}]
                self.rounds.append(current)
                return current

            def trim(self):
                if len(self.rounds) > 5:
                    self.rounds.pop(0)  # expect: THK106

            def wire(self):
                return list(itertools.chain(*self.rounds))

        memory = Memory()
        for line in sys.stdin:
            current = memory.begin(line)
            reply = client.messages.create(model=MODEL, max_tokens=4096, messages=memory.wire())
            current.append({"role": "assistant", "content": reply.content})
            memory.trim()
    """,
    "rounds-sum-deque": """
        class Memory:
            def __init__(self):
                self.rounds = deque(maxlen=5)  # expect: THK106

            def begin(self, text):
                current = [{"role": "user", "content": text}]
                self.rounds.append(current)
                return current

            def trim(self):
                pass

            def wire(self):
                return sum(self.rounds, [])

        memory = Memory()
        for line in sys.stdin:
            current = memory.begin(line)
            reply = client.messages.create(model=MODEL, max_tokens=4096, messages=memory.wire())
            current.append({"role": "assistant", "content": reply.content})
            memory.trim()
    """,
    "rounds-sum-ok": """
        class Memory:
            def __init__(self):
                self.rounds = []

            def begin(self, text):
                current = [{"role": "user", "content": text}]
                self.rounds.append(current)
                return current

            def trim(self):
                pass

            def wire(self):
                return sum(self.rounds, [])

        memory = Memory()
        for line in sys.stdin:
            current = memory.begin(line)
            reply = client.messages.create(model=MODEL, max_tokens=4096, messages=memory.wire())
            current.append({"role": "assistant", "content": reply.content})
            memory.trim()
    """,
    "rounds-sessions-evicted-ok": """
        class Server:
            def __init__(self):
                self.sessions = []

            def open(self):
                self.sessions.append([])
                if len(self.sessions) > 100:
                    self.sessions.pop(0)

            def say(self, text):
                turns = self.sessions[-1]
                turns.append(user(text))
                reply = ask(turns)
                turns.append(assistant(reply))

        server = Server()
        for line in sys.stdin:
            if line == "new":
                server.open()
            else:
                server.say(line)
    """,
    "tombstoned-event-projection": {
        "journal.py": """
            @dataclass(frozen=True)
            class Said:
                turn: int
                role: str
                content: object

            @dataclass(frozen=True)
            class Retracted:
                turn: int

            def project(events):
                hidden = {event.turn for event in events if isinstance(event, Retracted)}
                messages = []
                for event in events:
                    if not isinstance(event, Said):
                        continue
                    if event.turn in hidden:  # expect: THK105
                        continue
                    messages.append({"role": event.role, "content": event.content})
                return messages
        """,
        "shell.py": """
            from journal import Retracted, Said, project

            def run():
                events = []
                for turn, line in enumerate(sys.stdin):
                    if line.startswith("/forget "):
                        events.append(Retracted(int(line.split()[1])))
                        continue
                    events.append(Said(turn, "user", line))
                    reply = client.messages.create(
                        model="claude-opus-5-5", max_tokens=4096, messages=project(events)
                    )
                    events.append(Said(turn, "assistant", reply.content))

            run()
        """,
    },
    "sticky-summary-view": {
        "view.py": """
            @dataclass
            class Folded:
                covered: int = 0
                digest: str = ""

            def render(transcript, folded):
                if not folded.covered:
                    return list(transcript)
                lead = {"role": "user", "content": "Earlier: " + folded.digest}
                return [lead, *transcript[folded.covered :]]  # expect: THK106
        """,
        "runner.py": """
            from view import Folded, render

            def outline(messages):
                return "; ".join(m["content"][:80] for m in messages if m["role"] == "user")

            class Runner:
                def __init__(self):
                    self.transcript = []
                    self.folded = Folded()

                def turn(self, text):
                    self.transcript.append({"role": "user", "content": text})
                    reply = client.messages.create(
                        model="claude-opus-5-5",
                        max_tokens=4096,
                        messages=render(self.transcript, self.folded),
                    )
                    self.transcript.append({"role": "assistant", "content": reply.content})
                    if reply.usage.input_tokens > 100_000 and len(self.transcript) > 6:
                        edge = len(self.transcript) - 6
                        self.folded = Folded(edge, outline(self.transcript[:edge]))

            runner = Runner()
            for line in sys.stdin:
                runner.turn(line)
        """,
    },
    "backward-budget-segments": """
        class Window:
            def __init__(self, budget):
                self.budget = budget
                self.items = []

            def push(self, role, content):
                self.items.append({"role": role, "content": content})

            def replace_all(self, items):
                self.items = list(items)

            def recent(self):
                kept, spent = [], 0
                for item in reversed(self.items):  # expect: THK106
                    kept.insert(0, item)
                    spent += len(str(item["content"])) // 4
                    if spent > self.budget and item["role"] == "user":
                        break
                return kept

        class Coder:
            def __init__(self):
                self.window = Window(60_000)

            def chat(self, text):
                self.window.push("user", text)
                self.window.replace_all(self.window.recent())
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=4096, messages=self.window.items
                )
                self.window.push("assistant", reply.content)

        coder = Coder()
        while text := input("> "):
            coder.chat(text)
    """,
    "tree-listed-from-its-leaf": """
        @dataclass
        class Entry:
            parent: object
            role: str
            content: object

        class Tree:
            def __init__(self):
                self.leaf = None

            def grow(self, role, content):
                self.leaf = Entry(self.leaf, role, content)

            def path(self):
                entry, trail = self.leaf, []
                while entry is not None:
                    trail.append({"role": entry.role, "content": entry.content})
                    entry = entry.parent
                trail.reverse()
                return trail

        tree = Tree()
        for line in sys.stdin:
            tree.grow("user", line)
            tree.grow("assistant", ask(tree.path()).content)
    """,
    "lean-flag-per-request": """
        @dataclass(frozen=True)
        class UserTurn:
            text: str

            def wire(self, lean):
                return {"role": "user", "content": self.text}

        @dataclass(frozen=True)
        class ModelTurn:
            blocks: tuple

            def wire(self, lean):
                blocks = list(self.blocks)
                if lean:
                    blocks = [  # expect: THK206
                        b
                        for b in blocks
                        if b.type not in ("thinking", "redacted_thinking")
                    ]
                return {"role": "assistant", "content": blocks}

        class Chat:
            def __init__(self):
                self.turns = []

            def send(self, text, lean=False):
                self.turns.append(UserTurn(text))
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=4096,
                    messages=[t.wire(lean) for t in self.turns],
                )
                self.turns.append(ModelTurn(tuple(reply.content)))

        chat = Chat()
        for line in sys.stdin:
            chat.send(line, lean=line.startswith("quick:"))
    """,
    "ok-oldest-reasoning-watermark": """
        class Archive:
            def __init__(self):
                self.turns = []
                self.watermark = 0

            def add(self, role, content):
                self.turns.append({"role": role, "content": content})

            def age(self, keep):
                self.watermark = max(self.watermark, len(self.turns) - keep)

            def __iter__(self):
                for position, turn in enumerate(self.turns):
                    if position < self.watermark and turn["role"] == "assistant":
                        yield {
                            "role": "assistant",
                            "content": [
                                b
                                for b in turn["content"]
                                if b.type not in ("thinking", "redacted_thinking")
                            ],
                        }
                    else:
                        yield turn

        def main():
            archive = Archive()
            for line in sys.stdin:
                archive.add("user", line)
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=4096, messages=list(archive)
                )
                archive.add("assistant", reply.content)
                if reply.usage.input_tokens > 120_000:
                    archive.age(6)

        main()
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
