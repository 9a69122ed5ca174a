"""Prompts and tools that are put together by an object, a search or a table of stages."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "builder-in-a-variable": r"""
        class Builder:
            def __init__(self):
                self.parts = []

            def add(self, text):
                self.parts.append(text)

            def build(self):
                return "\n".join(self.parts)

        def prompt():
            builder = Builder()
            builder.add("Help.")
            builder.add(f"Now: {time.time()}")
            return builder.build()

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=prompt(),  # expect: THK101
                    messages=turns,
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "builder-in-a-variable-constant": r"""
        class Builder:
            def __init__(self):
                self.parts = []

            def add(self, text):
                self.parts.append(text)

            def build(self):
                return "\n".join(self.parts)

        def prompt():
            builder = Builder()
            builder.add("Help.")
            builder.add("Be brief.")
            return builder.build()

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, system=prompt(), messages=turns
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "builder-run-once": r"""
        class Builder:
            def __init__(self):
                self.parts = []

            def add(self, text):
                self.parts.append(text)

            def build(self):
                return "\n".join(self.parts)

        class Agent:
            def __init__(self):
                self.turns, self.system = [], None

            def prompt(self):
                if self.system is None:
                    builder = Builder()
                    builder.add(f"{time.time()}")
                    self.system = builder.build()
                return self.system

            def run(self, text):
                self.turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=self.prompt(),
                    messages=self.turns,
                )
                self.turns.append({"role": "assistant", "content": reply.content})
    """,
    "prompt-in-thread": """
        async def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                notes = await asyncio.to_thread(Path("NOTES.md").read_text)  # expect: THK101
                reply = await client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, system=notes, messages=turns
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "aiofiles-prompt": """
        import aiofiles

        async def notes():
            async with aiofiles.open("NOTES.md") as file:
                return await file.read()

        async def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = await client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=await notes(),  # expect: THK101
                    messages=turns,
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "path-open-prompt": """
        def notes(root: Path):
            with (root / "NOTES.md").open() as file:
                return file.read()

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=notes(Path.home()),  # expect: THK101
                    messages=turns,
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "packaged-file-opened": """
        def notes():
            with (Path(__file__).parent / "NOTES.md").open() as file:
                return file.read()

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, system=notes(), messages=turns
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "orm-prompt": """
        from models import Note

        def chat(questions, session):
            turns = []
            for text in questions:
                notes = session.query(Note).all()
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=f"Use: {notes}",  # expect: THK101
                    messages=turns,
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "vector-search-prompt": """
        import chromadb

        store = chromadb.Client().get_collection("notes")

        def chat(questions):
            turns = []
            for text in questions:
                found = store.query(query_texts=[text])
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=f"Use: {found['documents']}",  # expect: THK101
                    messages=turns,
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "search-for-fixed-words": r"""
        from library import store

        def chat(questions):
            turns = []
            for text in questions:
                context = "\n".join(
                    hit.page_content for hit in store.similarity_search("house rules")
                )
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=f"Use: {context}",
                    messages=turns,
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "search-in-a-class": r"""
        from library import Memory

        class Recall:
            def __init__(self):
                self.memory = Memory()

            def about(self, text):
                found = self.memory.search(query=text, limit=3)
                return "\n".join(each["memory"] for each in found["results"])

        class Agent:
            def __init__(self):
                self.turns, self.recall = [], Recall()

            def run(self, text):
                system = "Help. " + self.recall.about(text)  # expect: THK101
                self.turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, system=system, messages=self.turns
                )
                self.turns.append({"role": "assistant", "content": reply.content})
    """,
    "own-keyword-search": r"""
        NOTES = [{"text": "a"}, {"text": "b"}]

        def relevant(text):
            words = set(text.lower().split())
            scored = [
                (len(words & set(note["text"].split())), note) for note in NOTES
            ]
            scored.sort(key=lambda pair: -pair[0])
            return [note for _, note in scored[:3]]

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                system = "Use: " + "\n".join(  # expect: THK101
                    note["text"] for note in relevant(text)
                )
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=system,
                    messages=turns,
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "own-ranked-tools": """
        TOOLS = [{"name": "a"}, {"name": "b"}]

        def best(text):
            return sorted(TOOLS, key=lambda tool: -text.count(tool["name"]))[:5]  # expect: THK102

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, tools=best(text), messages=turns
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "fixed-best-tools": """
        TOOLS = [{"name": "a"}, {"name": "b"}]

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    tools=sorted(TOOLS, key=lambda tool: tool["name"])[:5],
                    messages=turns,
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "own-sorted-tools": """
        TOOLS = [{"name": "a"}, {"name": "b"}]

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    tools=sorted(TOOLS, key=lambda tool: -text.count(tool["name"])),
                    messages=turns,
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "state-machine-prompts": """
        import enum

        class Phase(enum.Enum):
            PLAN = "Plan."
            ACT = "Act."

        def run(task):
            turns = [{"role": "user", "content": task}]
            for phase in Phase:  # expect: THK101
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, system=phase.value, messages=turns
                )
                turns += [
                    {"role": "assistant", "content": reply.content},
                    {"role": "user", "content": "Go on."},
                ]
    """,
    "stages-table": """
        STAGES = [{"prompt": "Plan.", "ask": "Go"}, {"prompt": "Act.", "ask": "Go"}]

        def run():
            turns = []
            for stage in STAGES:  # expect: THK101
                turns.append({"role": "user", "content": stage["ask"]})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, system=stage["prompt"], messages=turns
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "stages-with-one-prompt": """
        STAGES = [{"prompt": "Help.", "ask": "Plan"}, {"prompt": "Help.", "ask": "Act"}]

        def run():
            turns = []
            for stage in STAGES:
                turns.append({"role": "user", "content": stage["ask"]})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, system=stage["prompt"], messages=turns
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "summary-into-system": """
        def summarise(turns):
            return " ".join(str(t["content"])[:50] for t in turns)

        class Agent:
            def __init__(self):
                self.turns, self.summary = [], ""

            def run(self, text):
                self.turns.append({"role": "user", "content": text})
                if len(self.turns) > 40:
                    self.summary = summarise(self.turns[:-10])  # expect: THK101
                    self.turns = self.turns[-10:]  # expect: THK106
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system="Help. " + self.summary,
                    messages=self.turns,
                )
                self.turns.append({"role": "assistant", "content": reply.content})
    """,
    "summary-replaces-everything": """
        def summarise(turns):
            return " ".join(str(t["content"])[:50] for t in turns)

        class Agent:
            def __init__(self):
                self.turns, self.summary = [], ""

            def run(self, text):
                if len(self.turns) > 40:
                    self.summary = summarise(self.turns[:-1])
                    self.turns = []
                self.turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system="Help. " + self.summary,
                    messages=self.turns,
                )
                self.turns.append({"role": "assistant", "content": reply.content})
    """,
    "mode-adds-several-tools": """
        class Agent:
            def __init__(self):
                self.turns, self.tools = [], {}

            def go_online(self):
                self.tools["fetch"] = dict(name="fetch")  # expect: THK102
                self.tools["search"] = dict(name="search")

            def run(self):
                for text in sys.stdin:
                    if text == "/online":
                        self.go_online()
                    self.turns.append({"role": "user", "content": text})
                    reply = client.messages.create(
                        model="claude-opus-5-5",
                        max_tokens=999,
                        tools=list(self.tools.values()),
                        messages=self.turns,
                    )
                    self.turns.append({"role": "assistant", "content": reply.content})
    """,
    "new-session-id-for-each-job": """
        import uuid

        SESSIONS = {}

        def run(session_id, system, text):
            turns = SESSIONS.setdefault(session_id, [])
            turns.append({"role": "user", "content": text})
            for _ in range(5):
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, system=system, messages=turns
                )
                turns += [
                    {"role": "assistant", "content": reply.content},
                    {"role": "user", "content": "Go on."},
                ]

        def schedule(jobs):
            for job in jobs:
                run(str(uuid.uuid4()), f"Job {job} at {time.time()}", "Begin.")
    """,
    "one-session-id-for-all-jobs": """
        import uuid

        SESSIONS = {}

        def run(session_id, system, text):
            turns = SESSIONS.setdefault(session_id, [])
            turns.append({"role": "user", "content": text})
            reply = client.messages.create(
                model="claude-opus-5-5", max_tokens=999, system=system, messages=turns
            )
            turns.append({"role": "assistant", "content": reply.content})

        def schedule(jobs):
            session_id = str(uuid.uuid4())
            for _ in jobs:
                run(session_id, f"It is {time.time()}", "Begin.")  # expect: THK101
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
