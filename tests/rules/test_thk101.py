from tests.rules.programs import each, flagged
from tests.support import codes

FAULTY = {
    "clock-in-the-call": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            reply = client.messages.create(
                model=MODEL,
                max_tokens=4096,
                system=f"Be brief. It is {datetime.now():%H:%M}.",
                messages=history,
            )
            history.append(assistant(reply))
    """,
    "clock-two-calls-down-in-another-file": {
        "app.py": """
            from prompts import system_prompt

            def solve(task):
                messages = [user(task)]
                for _ in range(20):
                    reply = ask(messages, system=system_prompt(), tools=TOOLS)
                    messages.append(assistant(reply))
                    if reply.stop_reason != "tool_use":
                        break
                    messages.append(results(reply))
        """,
        "prompts.py": """
            def environment():
                return f"Platform: {sys.platform}. Time: {time.strftime('%X')}"

            def system_prompt():
                return " ".join(["You are a coding agent.", environment()])
        """,
    },
    "field-set-by-a-slash-command": {
        "app.py": """
            from commands import dispatch

            @dataclass
            class Session:
                persona: str = "a tutor"
                messages: list = field(default_factory=list)

            def send(session, text):
                session.messages.append(user(text))
                reply = ask(session.messages, system=f"You are {session.persona}.")
                session.messages.append(assistant(reply))

            session = Session()
            for line in sys.stdin:
                if line.startswith("/"):
                    dispatch(session, line)
                else:
                    send(session, line)
        """,
        "commands.py": """
            def dispatch(session, line):
                name, _, argument = line.partition(" ")
                if name == "/persona":
                    session.persona = argument
        """,
    },
    "file-reread-while-streaming": """
        async def chat(queue):
            history = []
            while text := await queue.get():
                history.append(user(text))
                notes = Path("MEMORY.md").read_text()
                async with aclient.messages.stream(
                    model=MODEL, max_tokens=4096, system=notes, messages=history
                ) as stream:
                    reply = await stream.get_final_message()
                history.append({"role": "assistant", "content": reply.content})
    """,
    "augmented-in-a-closure": """
        def make_chat():
            system, history = "You are a concierge.", []

            def say(text):
                nonlocal system
                if text.startswith("Remember"):
                    system += text
                history.append(user(text))
                history.append(assistant(ask(history, system=system)))
            return say

        say = make_chat()
        for line in sys.stdin:
            say(line)
    """,
    "second-call-forgets-the-argument": """
        def call(messages, system=""):
            options = {"tools": TOOLS}
            if system:
                options["system"] = system
            return ask(messages, **options)

        messages = [user("Find the invoice.")]
        first = call(messages, "You are a bookkeeper.")
        messages += [assistant(first), results(first)]
        print(text_of(call(messages)))
    """,
    "counter-over-raw-http": """
        messages = []
        for number, line in enumerate(sys.stdin):
            messages.append(user(line))
            body = {"model": MODEL, "max_tokens": 4096, "messages": messages}
            body["system"] = f"This is question {number} of 20."
            data = requests.post(API, headers=HEADERS, json=body).json()
            messages.append({"role": "assistant", "content": data["content"]})
    """,
    "mode-flag-on-converse": """
        bedrock = boto3.client("bedrock-runtime")
        messages, terse = [], False
        for line in sys.stdin:
            if line == "/terse":
                terse = not terse
                continue
            messages.append({"role": "user", "content": [{"text": line}]})
            response = bedrock.converse(
                modelId="us.anthropic.claude-opus-5-5",
                system=[{"text": "Be terse." if terse else "Be thorough."}],
                messages=messages,
            )
            messages.append(response["output"]["message"])
    """,
    "per-user-history-in-a-web-handler": """
        from web import app
        CHATS = defaultdict(list)

        @app.post("/chat")
        def chat(user_id: str, text: str):
            history = CHATS[user_id]
            history.append(user(text))
            reply = ask(history, system=f"Today is {date.today()}.")
            history.append(assistant(reply))
            return text_of(reply)
    """,
    "clock-on-langchain": """
        from langchain_anthropic import ChatAnthropic
        from langchain_core.messages import HumanMessage, SystemMessage
        model, turns = ChatAnthropic(model=MODEL), []
        for line in sys.stdin:
            turns.append(HumanMessage(line))
            turns.append(model.invoke([SystemMessage(f"Now: {datetime.now()}"), *turns]))
    """,
    "grows-in-the-loop-of-a-later-turn": """
        class Agent:
            def __init__(self):
                self.messages = []

            def step(self, system):
                reply = ask(self.messages, system=system)
                self.messages.append(assistant(reply))

            def turn(self, limit):
                self.messages.append(assistant(ask(self.messages, system="Be brief.")))
                system = "Be brief."
                while True:
                    self.step(system)
                    system = system + " Hurry."
    """,
}

CORRECT = {
    "built-once-from-a-clock": """
        class Chat:
            def __init__(self):
                self.system = f"Started at {datetime.now()}."
                self.messages = []

            def send(self, text):
                self.messages.append(user(text))
                self.messages.append(assistant(ask(self.messages, system=self.system)))

        chat = Chat()
        for line in sys.stdin:
            chat.send(line)
    """,
    "rebuilt-from-start-up-fields": """
        class Chat:
            def __init__(self, language):
                self.language, self.messages, self.turns = language, [], 0

            def system(self):
                return f"Answer in {self.language}."

            def send(self, text):
                self.turns += 1
                self.messages.append(user(text))
                self.messages.append(assistant(ask(self.messages, system=self.system())))

        chat = Chat(sys.argv[1])
        for line in sys.stdin:
            chat.send(line)
    """,
    "new-conversation-each-iteration": """
        for task in sys.stdin:
            system, messages = f"It is {datetime.now()}.", [user(task)]
            while (reply := ask(messages, system=system, tools=TOOLS)).stop_reason == "tool_use":
                messages += [assistant(reply), results(reply)]
    """,
    "depends-on-the-model-only": """
        model, history = MODEL, []
        for line in sys.stdin:
            if line.startswith("/model "):
                model = line.split()[1]
                continue
            history.append(user(line))
            system = "Be brief." if "haiku" in model else "Be thorough."
            reply = client.messages.create(
                model=model, max_tokens=4096, system=system, messages=history
            )
            history.append(assistant(reply))
    """,
    "cached-builder": """
        from functools import cache

        @cache
        def system_prompt():
            return Path("AGENTS.md").read_text() + str(date.today())

        history = []
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history, system=system_prompt())))
    """,
    "built-lazily-once": """
        class Chat:
            def __init__(self):
                self.system, self.messages = None, []

            def send(self, text):
                if self.system is None:
                    self.system = f"Started at {datetime.now()}."
                self.messages.append(user(text))
                self.messages.append(assistant(ask(self.messages, system=self.system)))

        chat = Chat()
        for line in sys.stdin:
            chat.send(line)
    """,
    "command-also-clears-the-history": """
        system, history = "You are a tutor.", []
        for line in sys.stdin:
            if line.startswith("/persona "):
                system = line[9:]
                history.clear()
                continue
            history.append(user(line))
            history.append(assistant(ask(history, system=system)))
    """,
    "text-only-history": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            reply = ask(history, system=f"It is {datetime.now()}.")
            history.append({"role": "assistant", "content": text_of(reply)})
    """,
    "cache-marker-on-later-turns": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            block = {"type": "text", "text": "You are a tutor."}
            if len(history) > 4:
                block["cache_control"] = {"type": "ephemeral"}
            history.append(assistant(ask(history, system=[block])))
    """,
    "side-request-for-a-title": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history, system="You are a tutor.")))
            print(text_of(ask([user(line)], system=f"Title this, dated {date.today()}.")))
    """,
    "request-comes-from-a-generator": """
        def steps(messages):
            while True:
                reply = yield {"system": "Be brief.", "messages": messages}
                messages.append(assistant(reply))

        history = [user("Hello")]
        run = steps(history)
        request = next(run)
        while True:
            reply = ask(history, system=request["system"])
            history.append(assistant(reply))
            request = run.send(reply)
    """,
    "a-log-beside-the-first-message": """
        @dataclass
        class Turn:
            role: str
            content: object
            seen: list = field(default_factory=list)

        turns = [Turn("user", "Hello")]
        for line in sys.stdin:
            turns[0].seen.append(f"{datetime.now()}")
            reply = ask([{"role": t.role, "content": t.content} for t in turns])
            turns += [Turn("assistant", reply.content), Turn("user", line)]
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK101"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'system=f"Be brief. It is {datetime.now():%H:%M}.",'
    assert flagged(FAULTY["clock-in-the-call"]) == [(line, "error")]
