from tests.rules.programs import each, flagged, in_agent, in_chat
from tests.support import codes

FAULTY = {
    "tail-slice": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            history = history[-21:]
            history.append(assistant(ask(history)))
    """,
    "window-for-each-request": in_chat("""
        WINDOW = 21

        def prepare(history):
            return history[max(0, len(history) - WINDOW) :]
    """),
    "popped-from-the-front": in_agent("""
        def manage(messages):
            while len(json.dumps(messages)) > 400_000:
                messages.pop(0)
    """),
    "leading-slice-deleted": in_agent("""
        def manage(messages):
            excess = len(messages) - 40
            if excess > 0:
                del messages[:excess]
    """),
    "cleared-then-extended": in_agent("""
        def manage(messages):
            if len(messages) > 40:
                recent = messages[-10:]
                messages.clear()
                messages.extend([user("Earlier work is in NOTES.md."), *recent])
    """),
    "summary-by-slice-assignment": in_agent("""
        from toolkit import summarise

        def manage(messages):
            if len(messages) > 40:
                messages[:-10] = [user(summarise(messages[:-10]))]
    """),
    "bounded-deque-for-each-user": """
        class Bot:
            def __init__(self):
                self.chats = defaultdict(lambda: deque(maxlen=20))

            async def on_message(self, author, text):
                chat = self.chats[author]
                chat.append(user(text))
                reply = await aclient.messages.create(
                    model=MODEL, max_tokens=4096, messages=list(chat)
                )
                chat.append({"role": "assistant", "content": reply.content})
    """,
    "tail-saved-to-a-file": """
        STORE = Path("chat.json")
        history = json.loads(STORE.read_text()) if STORE.exists() else []
        history.append(user(sys.argv[1]))
        history.append(assistant(ask(history)))
        STORE.write_text(json.dumps(history[-20:]))
    """,
    "langchain-trim-messages": """
        from langchain_anthropic import ChatAnthropic
        from langchain_core.messages import HumanMessage, trim_messages
        model, turns = ChatAnthropic(model=MODEL), []
        for line in sys.stdin:
            turns.append(HumanMessage(line))
            turns.append(model.invoke(trim_messages(turns, max_tokens=20, token_counter=len)))
    """,
    "before-a-converter-that-fills-the-body": """
        @dataclass
        class Turn:
            role: str
            blocks: list

        def as_body(turns):
            body = {"model": MODEL, "max_tokens": 4096, "messages": []}
            for turn in turns:
                if turn.role == "assistant":
                    body["messages"].append({"role": "assistant", "content": turn.blocks})
                else:
                    body["messages"].append({"role": "user", "content": turn.blocks})
            return body

        def complete(turns):
            return client.messages.create(**as_body(turns[-20:]))
    """,
}

CORRECT = {
    "kept-turns-stripped-for-good": """
        def plain(message):
            if message["role"] == "user":
                return message
            blocks = [b for b in message["content"] if b["type"] not in REASONING]
            return {"role": "assistant", "content": blocks}

        history = []
        for line in sys.stdin:
            if len(history) > 40:
                history = [plain(message) for message in history[-10:]]
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
    "one-summary-message": """
        history = []
        for line in sys.stdin:
            if len(history) > 40:
                history[:] = [user(text_of(ask([*history, user("Summarise.")])))]
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
    "signed-compaction-block": """
        def call(messages, **extra):
            betas = ["compact-2026-09-04"]
            return client.beta.messages.create(
                model=MODEL, max_tokens=4096, messages=messages, betas=betas, **extra
            )

        history = []
        for line in sys.stdin:
            if len(history) > 40:
                summary = call(history[:-4], compaction={"type": "summarize"})
                if summary.stop_reason == "compaction":
                    history = [assistant(summary), *history[-4:]]
            history.append(user(line))
            history.append(assistant(call(history)))
    """,
    "a-rare-cut-under-drop-block": """
        history = []
        for line in sys.stdin:
            if len(history) > 200:
                history = history[-20:]
            history.append(user(line))
            reply = client.beta.messages.create(
                model=MODEL,
                max_tokens=4096,
                messages=history,
                thinking={
                    "type": "adaptive",
                    "block_binding": {"prefix_mismatch_behavior": "drop_block"},
                },
                betas=["thinking-binding-controls-2026-08-01"],
            )
            logging.info("dropped: %s", reply.input_transformations)
            history.append(assistant(reply))
    """,
    "trimmed-text-memory-seeds-a-local-list": """
        class Agent:
            def __init__(self):
                self.memory = []

            def run(self, task):
                messages = [*self.memory, user(task)]
                while (reply := ask(messages, tools=TOOLS)).stop_reason == "tool_use":
                    messages += [assistant(reply), results(reply)]
                self.memory += [user(task), {"role": "assistant", "content": text_of(reply)}]
                self.memory = self.memory[-10:]

        agent = Agent()
        for line in sys.stdin:
            agent.run(line)
    """,
    "queue-that-is-not-the-history": """
        pending, history = [user(line) for line in sys.stdin], []
        while pending:
            history.append(pending.pop(0))
            history.append(assistant(ask(history)))
    """,
    "tail-for-display": in_agent("""
        def manage(messages):
            for message in messages[-3:]:
                print(message["role"], message["content"])
    """),
    "split-and-rejoined-for-a-cache-marker": in_chat("""
        def prepare(history):
            block = {"type": "text", "text": history[-1]["content"]}
            return history[:-1] + [user([{**block, "cache_control": {"type": "ephemeral"}}])]
    """),
    "the-system-entries-are-set-aside": """
        class Session:
            def __init__(self, rules):
                self.messages = [{"role": "system", "content": rule} for rule in rules]
                self.system_count = len(self.messages) - self.messages.count(None)

            def turn(self, text):
                self.messages.append(user(text))
                reply = ask(self.messages[self.system_count :])
                self.messages.append(assistant(reply))
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK106"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = "history = history[-21:]"
    assert flagged(FAULTY["tail-slice"]) == [(line, "error")]
