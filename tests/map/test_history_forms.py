"""Histories that are kept, or get their replies, in less direct ways."""

from tests.mapped import filled, kinds


def test_a_reducer_keeps_it_in_a_tuple():
    source = """
        from dataclasses import replace

        @dataclass(frozen=True)
        class State:
            messages: tuple = ()

        def reduce(state, event):
            if event.kind == "reply":
                turn = {"role": "assistant", "content": event.blocks}
                return replace(state, messages=state.messages + (turn,))
            return replace(state, messages=state.messages[-10:])

        def convert(turn):
            return {"role": turn["role"], "content": [
                {"type": "thinking", "thinking": b.text, "signature": b.signature}
                for b in turn["content"]
            ]}

        def run(events):
            state = State()
            while True:
                events.publish(ask([convert(turn) for turn in state.messages]))
                state = reduce(state, events.take())
    """
    assert kinds(source) == ["truncated"]


def test_it_is_the_input_of_a_request_in_the_responses_style():
    source = """
        def send(request):
            return ask(request["input"])

        def chat():
            items = []
            while input():
                items.append(assistant(send({"input": items[-10:]})))
    """
    assert kinds(source) == ["truncated"]


def test_a_reply_comes_through_an_iterator_of_parts_that_merge():
    source = """
        class ThinkingPart:
            def __init__(self, text, signature):
                self.text, self.signature = text, signature

            def merge(self, more):
                self.text += more.text

        class Stream:
            def __init__(self, reply):
                self.parts = (ThinkingPart(b.thinking, b.signature) for b in reply.content)

            def __next__(self):
                return self.parts.__next__()

        def convert(turn):
            return {"role": turn.role, "content": [
                {"type": "thinking", "thinking": p.text, "signature": p.signature}
                for p in turn.parts
            ]}

        @dataclass
        class Turn:
            role: str
            parts: list[ThinkingPart]

        def chat():
            turns = []
            while input():
                stream = Stream(ask([convert(turn) for turn in turns[-10:]]))
                turns.append(Turn("assistant", [part for part in stream]))
    """
    assert kinds(source) == ["truncated"]


def test_a_placeholder_before_a_lookup_begins_no_conversation():
    source = """
        CHATS = {}

        def expire(turns):
            for turn in turns:
                for block in turn["content"]:
                    if block["type"] == "tool_result":
                        block["content"] = "It has expired."

        def handle(key, text):
            turns = None
            try:
                turns = CHATS.setdefault(key, [])
                expire(turns)
                turns.append(user(text))
                while input():
                    turns.append(assistant(reply := ask(turns)))
                    turns.append(results(reply))
            finally:
                print(turns)
    """
    assert kinds(source) == ["edited"]


def test_one_method_stores_the_users_text_and_thinking_without_a_signature():
    source = """
        class History:
            def __init__(self):
                self.turns = []

            def add(self, turn):
                self.turns.append(turn)
                del self.turns[:-10]

        def chat(history: History):
            while True:
                history.add({"role": "user", "content": f"Next: {input()}"})
                blocks = [{"type": "thinking", "thinking": b.thinking} for b in ask(history.turns).content]
                history.add({"role": "assistant", "content": blocks})
    """  # noqa: E501
    assert kinds(source) == ["truncated"]


def test_a_caller_outside_gives_the_first_messages():
    source = """
        def solve(messages):
            turns = list(messages)
            while input():
                system = [m["content"] for m in turns if m["role"] == "system"]
                rest = [m for m in turns if m["role"] != "system"]
                turns.append(assistant(ask(rest, system=system)))
    """
    assert kinds(source) == ["hoisted"]


def test_blocks_that_are_kept_whole_reach_it_through_a_queue():
    source = """
        @dataclass
        class Raw:
            data: dict

        @dataclass
        class Turn:
            role: str
            blocks: list[Raw]

        def chat(bus):
            turns = []
            while input():
                sent = [{"role": t.role, "content": [b.data for b in t.blocks]} for t in turns[-9:]]
                for block in ask(sent).content:
                    bus.publish(Raw(block.model_dump()))
                turns.append(Turn("assistant", bus.collect()))
    """
    assert kinds(source) == ["truncated"]


LOG = """
    class Session:
        def __init__(self):
            self.entries = {}

        def add(self, key, message):
            self.entries[key] = {"message": message}

        @property
        def messages(self):
            listed = []
            for entry in self.entries.values():
                listed.append(entry["message"])
            return listed

    class Turn:
        def __init__(self, messages):
            self.messages, self.events = messages, []

        def run(self, publish):
            publish(assistant(complete(self.messages, TOOLS)))

    def complete(messages, tools):
        return ask(messages, tools=tools)

    def summarise(messages):
        return "".join(complete([*messages, user("Sum up.")], None).lines)

    def chat(session):
        for line in sys.stdin:
            messages = session.messages
            HOLE
            Turn(messages).run(lambda reply: session.add(line, reply))

    chat(Session())
"""


def test_a_list_that_is_made_from_a_log_is_no_home_though_an_object_holds_it():
    assert kinds(filled(LOG, 'messages.append(user("Be quick."))')) == ["transient"]
    assert kinds(filled(LOG, "pass")) == []


def test_a_summary_of_a_log_is_a_side_request():
    assert kinds(filled(LOG, "print(summarise(session.messages))")) == ["tools withheld"]


def test_the_adapter_keeps_the_blocks_of_a_history_of_text():
    source = """
        class Adapter:
            def __init__(self):
                self.blocks = {}

            def complete(self, turns):
                wire = []
                for turn in turns:
                    wire.append({"role": turn["role"], "content": self.blocks[turn["content"]]})
                reply = client.messages.create(model=MODEL, max_tokens=99, messages=wire)
                self.blocks[reply.id] = list(reply.content)
                return f"{reply.id}"

        adapter, turns = Adapter(), []
        for line in sys.stdin:
            turns.append({"role": "assistant", "content": adapter.complete(turns)})
            del turns[:-10]
    """
    assert kinds(source) == ["truncated"]
