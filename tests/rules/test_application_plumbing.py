"""Faults that lie behind helpers, events, factories and flags."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "chainlit": """
        import chainlit as cl
        @cl.on_chat_start
        def start():
            cl.user_session.set("turns", [])
        @cl.on_message
        async def main(message):
            turns = cl.user_session.get("turns")
            turns.append(user(message.content))
            reply = ask(turns, system=f"Now {datetime.now()}")  # expect: THK101
            turns.append(assistant(reply))
            cl.user_session.set("turns", turns[-20:])  # expect: THK106
    """,
    "a-row-from-a-query": """
        from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, Session
        from sqlalchemy import JSON
        class Base(DeclarativeBase): pass
        class Chat(Base):
            turns: Mapped[list] = mapped_column(JSON, default=list)
            prompt: Mapped[str] = mapped_column()
        db = Session()

        def post(chat_id, text):
            chat = db.query(Chat).filter_by(id=chat_id).first()
            chat.turns = chat.turns[-20:] + [user(text)]  # expect: THK106
            reply = ask(chat.turns, system="Be kind.")
            chat.turns.append(assistant(reply))
            db.commit()
            return text_of(reply)
    """,
    "a-prompt-kept-under-the-sessions-key": """
        PROMPTS = {}
        SESSIONS = defaultdict(list)

        def handle(session_id, text):
            turns = SESSIONS[session_id]
            turns.append(user(text))
            reply = ask(turns, system=PROMPTS.setdefault(session_id, f"Today is {date.today()}."))
            turns.append(assistant(reply))
            return text_of(reply)
    """,
    "images-never-sent": """
        def without_images(message):
            if isinstance(message["content"], str):
                return message
            return {**message, "content": [b for b in message["content"] if b["type"] != "image"]}

        turns = []
        for line in sys.stdin:
            turns.append(user(json.loads(line)))
            turns[:] = [without_images(m) for m in turns]
            reply = ask(turns)
            turns.append(assistant(reply))
    """,
    "old-images-dropped-in-a-bot": """
        import discord
        bot = discord.Client()
        CHANNELS = defaultdict(list)

        def without_images(message):
            if isinstance(message["content"], str):
                return message
            return {  # expect: THK107
                **message,
                "content": [b for b in message["content"] if b["type"] != "image"],
            }

        @bot.event
        async def on_message(message):
            turns = CHANNELS[message.channel.id]
            turns[:] = [without_images(m) for m in turns]
            images = [{"type": "image", "source": await encode(a)} for a in message.attachments]
            turns.append(user([*images, {"type": "text", "text": message.content}]))
            reply = ask(turns)
            turns.append(assistant(reply))
    """,
    "side-request-with-own-system-message": """
        class Agent:
            def __init__(self):
                self.turns = []

            def call(self, messages, tools=None):
                system = "".join(m["content"] for m in messages[:1] if m["role"] == "system")
                rest = messages[1:] if messages[0]["role"] == "system" else messages
                return client.messages.create(
                    model=MODEL, max_tokens=900, system=system, messages=rest, tools=tools or []
                )

            def step(self, text):
                self.turns.append(user(text))
                reply = self.call(
                    [{"role": "system", "content": "You are an agent."}, *self.turns], TOOLS
                )
                self.turns.append(assistant(reply))

            def summary(self):
                prompt = [  # expect: THK101
                    {"role": "system", "content": "Summarise the step."},
                    *self.turns,
                    user("Now summarise."),
                ]
                return self.call(prompt, TOOLS).content

        agent = Agent()
        for line in sys.stdin:
            agent.step(line)
            print(agent.summary())
    """,
    "flag-per-method": """
        class Chat:
            def __init__(self):
                self.turns = []

            def completion(self, include_functions=True):
                if include_functions:
                    return ask(self.turns, tools=TOOLS)
                else:
                    return ask(self.turns)  # expect: THK103

            def chat_round(self, text):
                self.turns.append(user(text))
                self.turns.append(assistant(self.completion(include_functions=False)))

            def full_round(self, text):
                self.turns.append(user(text))
                self.turns.append(assistant(self.completion()))
    """,
    "enum-mode-method": """
        import enum

        class Mode(enum.Enum):
            NORMAL = 1
            PLAN = 2

            def is_read_only(self):
                return self == Mode.PLAN

        class Agent:
            def __init__(self):
                self.turns, self.mode = [], Mode.NORMAL

            def step(self, text):
                self.turns.append(user(text))
                tools = TOOLS[:1] if self.mode.is_read_only() else TOOLS  # expect: THK102
                self.turns.append(assistant(ask(self.turns, tools=tools)))

        agent = Agent()
        for line in sys.stdin:
            if line == "/plan":
                agent.mode = Mode.PLAN
            agent.step(line)
    """,
    "loop-made-each-turn-by-factory": """
        class Loop:
            def __init__(self, history, tools):
                self.history, self.tools = history, tools

            def run(self, text):
                self.history.append(user(text))
                self.history.append(
                    assistant(ask(self.history, tools=self.tools))
                )

        class App:
            def __init__(self):
                self.mode, self.factory = "build", None

            def on_key(self, key):
                self.mode = key

            def on_submit(self, text):
                self.factory().run(text)

        def launch():
            app, history = App(), []

            def factory():
                return Loop(
                    history=history,
                    tools=[t for t in TOOLS if app.mode != "plan"],  # expect: THK102
                )

            app.factory = factory
            return app
    """,
    "items-recorded-by-a-helper": """
        def record(items, history):
            for item in items:
                history.append(item)

        def add_reply(reply, history):
            items = []
            items.append({"role": "assistant", "content": reply.content})
            record(items, history)

        def run(text):
            history, system = [user(text)], "Help."
            while True:
                if os.getcwd() not in system:
                    system = f"Help in {os.getcwd()}."  # expect: THK101
                add_reply(ask(history, system=system), history)
                history.append(user(input()))

        run("hi")
    """,
    "retry-helper-with-a-variable": """
        import httpx

        def with_retries(send):
            last = None
            for _ in range(3):
                response = send()
                last = response
                if response.status_code < 500:
                    return response
            return last

        def ask_other(turns):
            data = with_retries(
                lambda: httpx.post("https://example.com/chat/completions", json={"messages": turns})
            ).json()
            return {"role": "assistant", "content": data["content"]}

        def ask_claude(turns):
            body = {"model": MODEL, "max_tokens": 900, "messages": turns}
            data = with_retries(
                lambda: httpx.post("https://api.anthropic.com/v1/messages", json=body)
            ).json()
            return {
                "role": "assistant",
                "content": "".join(b["text"] for b in data["content"] if b["type"] == "text"),
            }

        turns = []
        for line in sys.stdin:
            turns = [*turns[-10:], user(line)]
            turns.append(ask_other(turns) if "other" in line else ask_claude(turns))
    """,
    "completions-of-a-prompt-box": """
        class Repl:
            def __init__(self, box, agent):
                self.box, self.agent = box, agent

            def first_hint(self):
                return self.box.state.completions[0]

            def on_command(self, name):
                self.agent.set_role(name)

        class Agent:
            def __init__(self):
                self.turns, self.system = [], "Help."

            def set_role(self, name):
                self.system = f"You are {name}."  # expect: THK101

            def step(self, text):
                self.turns.append(user(text))
                self.turns.append(assistant(ask(self.turns, system=self.system)))

        agent = Agent()
        repl = Repl(None, agent)
        for line in sys.stdin:
            if line.startswith("/"):
                repl.on_command(line)
            agent.step(line)
    """,
    "follow-up-after-a-retried-request": """
        def with_retries(send):
            for _ in range(3):
                return send()

        def chat(messages, tools):
            body = {"model": MODEL, "max_tokens": 900, "messages": list(messages), "tools": tools}
            reply = with_retries(lambda: client.messages.create(**body))
            if reply.stop_reason == "max_tokens":
                body["messages"].append({"role": "assistant", "content": reply.content})
                body["messages"].append(user("Go on."))
                body["tools"] = [t for t in body["tools"] if t["name"] != "bash"]  # expect: THK102
                reply = client.messages.create(**body)
            return reply.content[-1].text

        chat([user("hi")], TOOLS)
    """,
    "relisted-then-narrowed": """
        def definitions():
            return [t for t in TOOLS]

        def run(messages):
            tools, calls = definitions(), 0
            while True:
                reply = client.messages.create(
                    model=MODEL, max_tokens=900, tools=tools, messages=messages
                )
                messages.append({"role": "assistant", "content": reply.content})
                calls += len(reply.content)
                if reply.stop_reason == "tool_use":
                    messages.append(user("ok"))
                    tools = definitions()
                    if calls > 30:
                        tools = [t for t in tools if t["name"] != "search"]  # expect: THK102
                    continue
                else:
                    if client.messages.create(
                        model=MODEL, max_tokens=900, tools=tools, messages=messages
                    ):
                        break

        run([user("hi")])
    """,
    "an-event-is-no-new-conversation": """
        class Event:
            def __init__(self):
                self.replacement = None

            def replace(self, messages):
                self.replacement = messages

        def emit(messages=None):
            event = Event()
            if messages:
                event.replace(messages)
            return event

        class Agent:
            def __init__(self):
                self.turns = []

            def step(self, text):
                self.turns.append(user(text))
                for _ in range(9):
                    emit()
                    del self.turns[:-10]  # expect: THK106
                    self.turns = emit(self.turns).replacement
                    self.turns.append(assistant(ask(self.turns)))

        Agent().step("hi")
    """,
    "a-queue-of-events-is-no-new-conversation": """
        class Compacted:
            def __init__(self, messages):
                self.messages = messages

        class Agent:
            def __init__(self):
                self.turns = []

            def step(self, text):
                system = f"Today is {date.today()}."  # expect: THK101
                events = []
                self.turns.append(user(text))
                self.turns.append(assistant(ask(self.turns, system=system)))
                events.append({"messages": [user("Start again.")]})
                for event in events:
                    if len(self.turns) > 90:
                        self.turns = event["messages"]

        agent = Agent()
        for line in sys.stdin:
            agent.step(line)
    """,
    "side-request-on-text-only": """
        def call(messages):
            return client.messages.create(
                model=MODEL, max_tokens=900, system=messages[0]["content"], messages=messages[1:]
            )

        turns = []
        for line in sys.stdin:
            turns.append(user(line))
            turns.append(
                assistant(call([{"role": "system", "content": "You are an agent."}, *turns]))
            )
            said = [m for m in turns if m["role"] == "user"]
            print(call([{"role": "system", "content": "Give this chat a title."}, *said]).content)
    """,
    "side-request-with-the-same-prompt": """
        PROMPT = "You are an agent."

        def call(messages):
            return client.messages.create(
                model=MODEL, max_tokens=900, system=messages[0]["content"], messages=messages[1:]
            )

        turns = []

        def title():
            print(
                call([{"role": "system", "content": PROMPT}, *turns, user("Give a title.")]).content
            )

        def step(line):
            turns.append(user(line))
            turns.append(assistant(call([{"role": "system", "content": PROMPT}, *turns])))

        for line in sys.stdin:
            step(line)
            title()
    """,
    "flag-always-the-same": """
        class Chat:
            def __init__(self):
                self.turns = []

            def completion(self, with_tools):
                if with_tools:
                    return ask(self.turns, tools=TOOLS)
                else:
                    return ask(self.turns)

            def round(self, text):
                self.turns.append(user(text))
                self.turns.append(assistant(self.completion(True)))
    """,
    "fresh-list-to-a-helper-that-stores": """
        def respond(messages, tools=None):
            while True:
                reply = ask(messages, tools=tools or [])
                messages.append(assistant(reply))
                if reply.stop_reason != "tool_use":
                    return text_of(reply)
                messages.append(results(reply))

        class Agent:
            def __init__(self):
                self.turns = []

            def step(self, text):
                self.turns.append(user(text))
                return respond(messages=self.turns, tools=TOOLS)

            def name(self):
                question = [user("Think of a name.")]
                return respond(messages=question)

        agent = Agent()
        for line in sys.stdin:
            agent.step(line)
            agent.name()
    """,
    "new-agent-for-each-task-in-a-closure": """
        class Loop:
            def __init__(self, history, system):
                self.history, self.system = history, system

            def run(self, text):
                self.history.append(user(text))
                for _ in range(3):
                    self.history.append(assistant(ask(self.history, system=self.system)))

        def launch(tasks):
            examples = [user("An example.")]

            def factory(task):
                return Loop(history=list(examples), system=f"Task {task} at {datetime.now()}")

            for task in tasks:
                factory(task).run(task)

        launch(sys.argv)
    """,
    "seed-at-module-level": """
        class Loop:
            def __init__(self, history, system):
                self.history, self.system = history, system

            def run(self, text):
                self.history.append(user(text))
                for _ in range(3):
                    self.history.append(assistant(ask(self.history, system=self.system)))

        SEED = [user("An example.")]

        def solve(task):
            Loop(history=[*SEED], system=f"Task {task} at {datetime.now()}").run(task)

        for task in sys.argv:
            solve(task)
    """,
    "converter-with-an-out-list-in-the-loop": """
        def convert(turns, out):
            for turn in turns:
                out.append(
                    {"role": "assistant", "content": turn.blocks}
                    if turn.blocks
                    else user(turn.text)
                )

        @dataclass
        class Turn:
            text: str
            blocks: list

        turns = []
        for line in sys.stdin:
            turns.append(Turn(line, []))
            wire = []
            convert(turns, wire)
            turns.append(Turn("", ask(wire, system="Help.").content))
    """,
    "another-vendors-text-field": """
        def post(body):
            return httpx.post(API, headers=HEADERS, json=body).json()

        def answer(turns, vendor):
            data = post({"model": MODEL, "max_tokens": 900, "messages": turns})
            if vendor == "ollama":
                return data.get("response", "")
            return "".join(b["text"] for b in data["content"] if b["type"] == "text")

        turns = []
        for line in sys.stdin:
            turns = [*turns[-10:], user(line)]
            turns.append({"role": "assistant", "content": answer(turns, sys.argv[1])})
    """,
    "result-declared-as-text": """
        def answer(turns) -> str:
            data = httpx.post(
                API, headers=HEADERS, json={"model": MODEL, "max_tokens": 900, "messages": turns}
            ).json()
            if "result" in data:
                return data["result"]
            return "".join(b["text"] for b in data["content"] if b["type"] == "text")

        turns = []
        for line in sys.stdin:
            turns = [*turns[-10:], user(line)]
            turns.append({"role": "assistant", "content": answer(turns)})
    """,
    "requests-tried-in-turn": """
        def send(turns):
            plain = {"model": MODEL, "max_tokens": 900, "messages": turns}
            for number, options in enumerate([{**plain, "service_tier": "auto"}, plain]):
                try:
                    return client.messages.create(**options)
                except anthropic.RateLimitError:
                    print("attempt", number)

        turns = []
        for line in sys.stdin:
            turns = [*turns[-10:], user(line)]  # expect: THK106
            turns.append(assistant(send(turns)))
    """,
    "reminder-replaced": """
        def remind(turns, text):
            turns[:] = [  # expect: THK105
                m
                for m in turns
                if not (m["role"] == "system" and m["content"].startswith("<todo>"))
            ]
            turns.append({"role": "system", "content": f"<todo>{text}"})

        def chat(questions):
            turns = []
            for question in questions:
                turns.append({"role": "user", "content": question})
                remind(turns, "keep the list current")
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=turns
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "member-of-another-role": """
        from dataclasses import dataclass

        @dataclass
        class Said:
            text: str

        @dataclass
        class Ran:
            result: list

        def wire(turn):
            if isinstance(turn, Ran):
                return {"role": "user", "content": turn.result}
            return {"role": "assistant", "content": turn.text}

        def chat(questions, run):
            turns = []
            for step, question in enumerate(questions):
                turns.append(Ran(result=run(question)))
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    system=f"Step {step}",
                    messages=[wire(t) for t in turns],
                )
                turns.append(Said("".join(b.text for b in reply.content if b.type == "text")))
    """,
    "menu-of-other-vendors": """
        import httpx

        MODELS = {"a": "deepseek-v4-pro", "b": "kimi-k2.5", "c": "k3"}

        def chat(questions, choice, url):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                body = {"model": MODELS[choice], "max_tokens": 999, "messages": turns[-20:]}
                reply = httpx.post(
                    url + "/v1/messages", headers={"anthropic-version": "2023-06-01"}, json=body
                ).json()
                turns.append({"role": "assistant", "content": reply["content"]})
    """,
    "hoist-conditional-target": r"""
        def complete(messages):
            system, rest = [], []
            for message in messages:
                (system if message["role"] == "system" else rest).append(message)  # expect: THK104
            return client.messages.create(
                model="claude-opus-5-5",
                max_tokens=999,
                system="\n".join(m["content"] for m in system),
                messages=rest,
            )
    """,
    "gateway-named-for-a-cloud": """
        class Foundry:
            def chat(self, messages):
                return client.messages.create(model=MODEL, max_tokens=4096, messages=messages)

        class Gateway:
            def send(self, messages):
                raise NotImplementedError

        class OpenAIGateway(Gateway):
            def send(self, messages):
                return self.api.chat.completions.create(model="gpt-5", messages=messages)

        class AzureGateway(Gateway):
            def __init__(self):
                self.backend = Foundry()

            def send(self, messages):
                return self.backend.chat(messages)

        def chat(gateway: Gateway):
            turns = []
            for line in sys.stdin:
                turns.append(user(line))
                turns.append(assistant(gateway.send(turns)))
                del turns[:-10]  # expect: THK106
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
