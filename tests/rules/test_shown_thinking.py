"""Thinking text that reaches a user through events, callbacks and web responses."""

from tests.rules.programs import each, flagged
from tests.support import codes

PRODUCER = """
    from events import Answer, Musing

    def produce(question, emit=None):
        with client.messages.stream(
            model=MODEL, max_tokens=4096, messages=[user(question)]{options}
        ) as stream:
            for event in stream:
                if event.type == "content_block_delta" and event.delta.type == "thinking_delta":
                    {handing}
"""

EVENTS = """
    @dataclass
    class Answer:
        words: str

    @dataclass
    class Musing:
        words: str
        kind: str = "model.thought"

    @dataclass
    class Notice:
        kind: str
        words: str
"""


def program(handing, consumer, options=""):
    producer = PRODUCER.format(handing=handing, options=options)
    return {"app.py": producer, "events.py": EVENTS, "view.py": consumer}


BY_CLASS = """
    from app import produce
    from events import Answer, Musing
    for item in produce(sys.argv[1]):
        match item:
            case Answer(words):
                print(words)
            case Musing(words):
                {}
"""
BY_TUPLE = """
    from app import produce
    for kind, payload in produce(sys.argv[1]):
        if kind == "text":
            print(payload)
        elif kind == "reasoning":
            {}
"""
BY_CALLBACK = """
    from app import produce

    def handle(kind, payload):
        if kind == "text":
            print(payload)
        elif kind == "reasoning":
            {}

    produce(sys.argv[1], handle)
"""
REPACKED = """
    from app import produce
    from events import Notice

    def render(notice):
        if notice.kind == "reasoning":
            {}
        elif notice.kind == "text":
            print(notice.words)

    produce(sys.argv[1], lambda kind, words: render(Notice(kind, words)))
"""
OVER_A_SOCKET = """
    class Panel:
        def add(self, words):
            self.words += words
            self.label.update(self.words)

    panel = Panel()
    for line in sys.stdin:
        item = json.loads(line)
        if item["kind"] != "model.thought":
            continue
        {}
"""
AS_CLASS = "yield Musing(event.delta.thinking)"
AS_TUPLE = 'yield "reasoning", event.delta.thinking'
AS_ARGUMENTS = 'emit("reasoning", event.delta.thinking)'
PUBLISHED = "emit(Musing(words=event.delta.thinking))"

FAULTY = {
    "event-class": program(AS_CLASS, BY_CLASS.format("print(words.strip())")),
    "tagged-tuple": program(AS_TUPLE, BY_TUPLE.format("sys.stdout.write(payload)")),
    "tagged-callback": program(AS_ARGUMENTS, BY_CALLBACK.format('print(f"... {payload}")')),
    "tag-packed-later": program(AS_ARGUMENTS, REPACKED.format("print(notice.words)")),
    "over-a-socket": program(PUBLISHED, OVER_A_SOCKET.format('panel.add(item["words"])')),
    "server-sent-events": program(
        """yield f"data: {json.dumps({'thought': event.delta.thinking})}" """,
        """
        from app import produce
        from fastapi.responses import StreamingResponse

        def answer(question):
            return StreamingResponse(produce(question))
        """,
    ),
    "web-socket": program('emit.send_json({"thought": event.delta.thinking})', ""),
    "returned-beside-the-answer": """
        def solve(question):
            reply = ask([user(question)])
            thoughts = [b.thinking for b in reply.content if b.type == "thinking"]
            return "".join(thoughts), text_of(reply)

        working, answer = solve(sys.argv[1])
        print(working)
    """,
    "raw-lines-in-a-helper": """
        def read(lines):
            for line in lines:
                delta = parse(line).get("delta", {})
                if delta.get("type") == "thinking_delta":
                    print(delta["thinking"])

        body = {"model": MODEL, "max_tokens": 4096, "messages": [user("Hi")], "stream": True}
        read(requests.post(API, headers=HEADERS, json=body, stream=True).iter_lines())
    """,
    "tagged-dict": program(
        'yield {"type": "reasoning", "text": event.delta.thinking}',
        BY_TUPLE.format("print(payload)"),
    ),
    "streamed-as-a-message": program(
        'yield dict(role="assistant", reasoning_content=event.delta.thinking)',
        BY_TUPLE.format("print(payload)"),
    ),
}

CORRECT = {
    "summarized": program(
        AS_CLASS,
        BY_CLASS.format("print(words)"),
        ', thinking={"type": "adaptive", "display": "summarized"}',
    ),
    "options-from-outside": program(
        AS_CLASS, BY_CLASS.format("print(words)"), ', **json.loads(os.environ["OPTIONS"])'
    ),
    "class-ignored": program(AS_CLASS, BY_CLASS.format('print("working")')),
    "tuple-only-starts-a-spinner": program(AS_TUPLE, BY_TUPLE.format('spin("working")')),
    "callback-skips-it": program(AS_ARGUMENTS, BY_CALLBACK.format("pass")),
    "packed-later-and-skipped": program(AS_ARGUMENTS, REPACKED.format("pass")),
    "only-counted": program(AS_TUPLE, BY_TUPLE.format("print(len(payload))")),
    "only-logged": program(AS_TUPLE, BY_TUPLE.format("logging.info(payload)")),
    "only-saved": program(AS_TUPLE, BY_TUPLE.format('open("trace", "a").write(payload)')),
    "another-member": program(PUBLISHED, OVER_A_SOCKET.format('panel.add(item["kind"])')),
    "a-library-with-no-receiver": program(AS_CLASS, ""),
    "only-the-answer-is-printed": """
        def solve(question):
            reply = ask([user(question)])
            thoughts = [b.thinking for b in reply.content if b.type == "thinking"]
            return "".join(thoughts), text_of(reply)

        working, answer = solve(sys.argv[1])
        print(answer)
    """,
    "converse-signed-piece": """
        runtime = boto3.client("bedrock-runtime")

        @dataclass
        class Piece:
            kind: str
            body: str = ""
            proof: str = ""

        def decode(message):
            for item in message["content"]:
                if "text" in item:
                    yield Piece("say", item["text"])
                elif "redactedContent" in item["reasoningContent"]:
                    yield Piece("sealed", item["reasoningContent"]["redactedContent"])
                else:
                    inner = item["reasoningContent"]["reasoningText"]
                    yield Piece("reason", inner["text"], inner["signature"])

        out = runtime.converse(
            modelId="us.anthropic.claude-opus-5-5", messages=[user([{"text": "Hi"}])]
        )
        print(
            "".join(piece.body for piece in decode(out["output"]["message"]) if piece.kind == "say")
        )
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK208"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_sits_where_the_text_is_read():
    assert flagged(FAULTY["event-class"]) == [(AS_CLASS, "error")]


def test_an_event_that_nothing_here_shows_is_held_back():
    assert flagged(CORRECT["a-library-with-no-receiver"], strict=True) == [(AS_CLASS, "warning")]
