"""What can make a prompt, the tools or the effort differ from one request to the next."""

from tests.rules.programs import each, in_adapter, mismatches

PROGRAMS = {
    "effort-by-length": in_adapter("""
        def build(messages):
            return {
                "messages": messages,
                "output_config": {
                    "effort": "high" if len(messages) == 1 else "low"  # expect: THK403
                },
            }
    """),
    "effort-by-length-converted": in_adapter("""
        def build(messages):
            out = []
            for m in messages:
                out.append({"role": m["role"], "content": m["content"]})
            native = {"messages": out}
            native["output_config"] = {
                "effort": "high" if len(out) == 1 else "low"  # expect: THK403
            }
            return native
    """),
    "tools-filtered-in-body": {
        "app.py": """
            def build(messages):
                return {"messages": messages}
        """,
        "adapter.py": """
            class ClaudeModel:
                def generate(self, messages, tools):
                    body = {"model": MODEL, "max_tokens": 4096, "messages": messages}
                    if tools:
                        body["tools"] = list(tools)
                        if len(messages) < 8:
                            body["tools"] = [  # expect: THK102
                                t for t in body["tools"] if t["name"] != "give_up"
                            ]
                    return client.messages.create(**body)
        """,
    },
    "system-cwd": """
        def solve(task):
            messages = [user(task)]
            while True:
                r = ask(messages, tools=TOOLS, system=f"You are in {os.getcwd()}")  # expect: THK101
                messages.append(assistant(r))
                if r.stop_reason != "tool_use":
                    return
                for b in r.content:
                    if b.type == "tool_use" and b.name == "cd":
                        os.chdir(b.input["path"])
                messages.append(results(r))
    """,
    "system-cwd-good": """
        def solve(task):
            messages = [user(task)]
            while True:
                r = ask(messages, tools=TOOLS, system=f"You are in {os.getcwd()}")
                messages.append(assistant(r))
                if r.stop_reason != "tool_use":
                    return
                messages.append(results(r))
    """,
    "system-per-question-foreign": """
        def answer(question, history):
            system = "You help."
            if "today" in question:
                system += " Mind the date."  # expect: THK101
            return ask(history + [user(question)], system=system)
    """,
    "sys-psutil": """
        import psutil, shutil

        history = []
        for line in sys.stdin:
            history.append(user(line))
            history.append(
                assistant(
                    ask(
                        history,
                        system=f"Memory: {psutil.virtual_memory().available}",  # expect: THK101
                    )
                )
            )
    """,
    "sys-redis": """
        import redis

        store = redis.Redis()
        history = []
        for line in sys.stdin:
            history.append(user(line))
            r = ask(history, system=f"Notes: {store.get('notes')}")  # expect: THK101
            history.append(assistant(r))
            store.set("notes", text_of(r))
    """,
    "sys-elapsed-loop": """
        async def run(task):
            messages = [user(task)]
            loop = asyncio.get_running_loop()
            end = loop.time() + 60
            while True:
                r = await aclient.messages.create(
                    model=MODEL,
                    max_tokens=9,
                    messages=messages,
                    tools=TOOLS,
                    system=f"{end - loop.time():.0f}s left",  # expect: THK101
                )
                messages.append(assistant(r))
                if r.stop_reason != "tool_use":
                    return
                messages.append(results(r))
    """,
    "sys-first-turn-only": """
        class C:
            def __init__(self):
                self.h = []

            def say(self, t):
                kwargs = {}
                if not self.h:
                    kwargs["system"] = "You help."  # expect: THK101
                self.h.append(user(t))
                self.h.append(assistant(ask(self.h, **kwargs)))
    """,
    "sys-foreign-any-tool-result": in_adapter("""
        def build(messages):
            system = "You help."
            if any(isinstance(m["content"], list) for m in messages):  # expect: THK101
                system += " Cite the tool results."
            return {"system": system, "messages": messages}
    """),
    "sys-foreign-last-role": in_adapter("""
        def build(messages):
            system = "You help."
            if messages[-1]["role"] == "tool":
                system += " Explain the result."  # expect: THK101
            return {"system": system, "messages": messages}
    """),
    "sys-foreign-dumps": in_adapter("""
        def build(messages):
            system = "You help."
            if len(json.dumps(messages)) > 100000:
                system += " Be brief."  # expect: THK101
            return {"system": system, "messages": messages}
    """),
    "sys-foreign-estimate": in_adapter("""
        def estimate(messages):
            total = 0
            for m in messages:
                total += len(str(m.get("content", ""))) // 4
            return total

        def build(messages):
            return {
                "system": f"You help. {estimate(messages)} tokens used.",  # expect: THK101
                "messages": messages,
            }
    """),
    "sys-foreign-first-good": in_adapter("""
        def build(messages):
            system = "You help."
            if "code" in str(messages[0]["content"]):
                system += " Write code."
            return {"system": system, "messages": messages}
    """),
    "tools-foreign-after-result": """
        def generate(messages, tools):
            kwargs = {}
            if tools and messages[-1]["role"] != "tool":
                kwargs["tools"] = tools  # expect: THK103
            return ask(messages, **kwargs)
    """,
    "tools-foreign-choice-none": """
        def generate(messages, tools, tool_choice="auto"):
            kwargs = {}
            if tools and tool_choice != "none":
                kwargs["tools"] = tools  # expect: THK103
            return ask(messages, **kwargs)
    """,
    "tools-slice-step": """
        def run(task):
            messages = [user(task)]
            for step in range(9):
                r = ask(messages, tools=TOOLS[: step + 1])  # expect: THK102
                messages.append(assistant(r))
                messages.append(results(r))
    """,
    "tools-sorted-good": """
        def run(task):
            messages, uses = [user(task)], defaultdict(int)
            for step in range(9):
                r = ask(messages, tools=sorted(TOOLS, key=lambda t: -uses[t["name"]]))
                for b in r.content:
                    if b.type == "tool_use":
                        uses[b.name] += 1
                messages.append(assistant(r))
                messages.append(results(r))
    """,
    "developer-hoist": in_adapter(r"""
        def build(messages):
            notes = [m["content"] for m in messages if m["role"] == "developer"]  # expect: THK104
            return {
                "system": "\n".join(notes),
                "messages": [m for m in messages if m["role"] != "developer"],
            }
    """),
    "reversed-system": in_adapter("""
        def build(messages):
            system = next(  # expect: THK104
                (m["content"] for m in reversed(messages) if m["role"] == "system"), ""
            )
            return {
                "system": system,
                "messages": [m for m in messages if m["role"] != "system"],
            }
    """),
    "hoist-tail-only": in_adapter("""
        def build(messages):
            system = messages[0]["content"]
            for m in messages[1:]:
                if m["role"] == "system":  # expect: THK104
                    system += m["content"]
            return {"system": system, "messages": [m for m in messages if m["role"] != "system"]}
    """),
    "streamlit-selectbox": """
        import streamlit as st

        persona = st.sidebar.selectbox("Persona", ["a", "b"])
        if "m" not in st.session_state:
            st.session_state.m = []
        if q := st.chat_input():
            st.session_state.m.append(user(q))
            st.session_state.m.append(
                assistant(ask(st.session_state.m, system=f"You are {persona}"))  # expect: THK101
            )
    """,
    "env-good": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            history.append(
                assistant(
                    ask(
                        history,
                        system=f"You are {os.environ.get('USER')} in {Path.cwd()}",
                    )
                )
            )
    """,
    "iadd-toolset": """
        class Toolset:
            def __init__(self):
                self.tools = [SEARCH]

            def __iadd__(self, tool):
                self.tools.append(tool)  # expect: THK102
                return self

        def main():
            toolset, history = Toolset(), []
            for line in sys.stdin:
                if line == "/write":
                    toolset += WRITE
                history.append(user(line))
                history.append(assistant(ask(history, tools=toolset.tools)))
    """,
    "other-field-of-body-good": """
        def tidy(body):
            for key in ("stop", "metadata"):
                body[key] = body[key.lower()]

        def run(task):
            history = [user(task)]
            for step in range(9):
                body = {"model": MODEL, "max_tokens": 9, "messages": history, "system": "You help."}
                body["metadata"] = {"user_id": str(time.time())}
                tidy(body)
                history += [assistant(client.messages.create(**body)), user("Go on")]
    """,
    "registry-replaced": """
        class Registry:
            def __init__(self, specs):
                self._specs = {spec["name"]: spec for spec in specs}

            def schemas(self):
                return list(self._specs.values())

        class Agent:
            def __init__(self, registry: Registry):
                self.registry = registry

            def run(self, task, stalled):
                turns = [{"role": "user", "content": task}]
                while True:
                    reply = client.messages.create(
                        model="claude-opus-5-5",
                        max_tokens=999,
                        tools=self.registry.schemas(),
                        messages=turns,
                    )
                    turns.append({"role": "assistant", "content": reply.content})
                    for name in stalled(reply):
                        self.registry = Registry(  # expect: THK102
                            [s for s in self.registry.schemas() if s["name"] != name]
                        )
                    turns.append({"role": "user", "content": "go on"})
    """,
    "tools-reordered": """
        TOOLS = [{"name": "read", "input_schema": {}}, {"name": "write", "input_schema": {}}]

        def chat(questions, guess):
            turns = []
            for question in questions:
                likely = guess(question)
                first = [t for t in TOOLS if t["name"] in likely]
                rest = [t for t in TOOLS if t["name"] not in likely]
                turns.append({"role": "user", "content": question})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, tools=first + rest, messages=turns
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "tools-minus-set": """
        class Agent:
            def __init__(self, tools):
                self.turns, self.tools, self.allowed = [], tools, {"a", "b"}

            def run(self):
                for text in sys.stdin:
                    self.turns.append({"role": "user", "content": text})
                    reply = client.messages.create(
                        model="claude-opus-5-5",
                        max_tokens=999,
                        tools=[  # expect: THK102
                            t for t in self.tools if t["name"] in self.allowed
                        ],
                        messages=self.turns,
                    )
                    self.turns.append(
                        {"role": "assistant", "content": reply.content}
                    )
                    self.allowed.difference_update({"b"})
    """,
    "setattr-command": """
        class Settings:
            tone = "dry"

        class Agent:
            def __init__(self):
                self.turns, self.settings = [], Settings()

            def run(self):
                for text in sys.stdin:
                    if text.startswith("/set "):
                        _, key, value = text.split()
                        setattr(self.settings, key, value)
                        continue
                    self.turns.append({"role": "user", "content": text})
                    reply = client.messages.create(
                        model="claude-opus-5-5",
                        max_tokens=999,
                        system=f"Be {self.settings.tone}.",  # expect: THK101
                        messages=self.turns,
                    )
                    self.turns.append({"role": "assistant", "content": reply.content})
    """,
    "setattr-of-another-setting": """
        class Settings:
            tone = "dry"
            width = 80

        class Agent:
            def __init__(self):
                self.turns, self.settings = [], Settings()

            def run(self):
                for text in sys.stdin:
                    key = "width"
                    setattr(self.settings, key, len(text))
                    self.turns.append({"role": "user", "content": text})
                    reply = client.messages.create(
                        model="claude-opus-5-5",
                        max_tokens=999,
                        system=f"Be {self.settings.tone}.",
                        messages=self.turns,
                    )
                    self.turns.append({"role": "assistant", "content": reply.content})
    """,
    "each-side-has-its-own-prompt": """
        from dataclasses import dataclass, field

        @dataclass
        class Side:
            system: str
            turns: list = field(default_factory=list)

        def debate():
            sides, said = [Side("For."), Side("Against.")], "Begin."
            for _ in range(5):
                for side in sides:
                    side.turns.append({"role": "user", "content": said})
                    reply = client.messages.create(
                        model="claude-opus-5-5",
                        max_tokens=999,
                        system=side.system,
                        messages=side.turns,
                    )
                    side.turns.append({"role": "assistant", "content": reply.content})
                    said = reply.content[-1].text
    """,
    "each-stage-has-its-own-history": """
        STAGES = [{"name": "a", "prompt": "Plan."}, {"name": "b", "prompt": "Act."}]

        def run():
            histories = collections.defaultdict(list)
            for _ in range(3):
                for stage in STAGES:
                    turns = histories[stage["name"]]
                    turns.append({"role": "user", "content": "Go"})
                    reply = client.messages.create(
                        model="claude-opus-5-5",
                        max_tokens=999,
                        system=stage["prompt"],
                        messages=turns,
                    )
                    turns.append({"role": "assistant", "content": reply.content})
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
