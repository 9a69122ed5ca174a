"""Less usual ways to write a cut."""

from tests.rules.programs import each, in_agent, in_chat, mismatches

PROGRAMS = {
    "reversed-head": in_chat("""
        def prepare(history):
            return history[::-1][:20][::-1]  # expect: THK106
    """),
    "reversed-list-head": in_chat("""
        def prepare(history):
            newest = list(reversed(history))[:20]  # expect: THK106
            return list(reversed(newest))
    """),
    "deque-copy": in_chat("""
        def prepare(history):
            return list(deque(history, maxlen=20))  # expect: THK106
    """),
    "range-index-copy": in_chat("""
        def prepare(history):
            return [
                history[i] for i in range(max(0, len(history) - 20), len(history))  # expect: THK106
            ]
    """),
    "drop-old-tool-rounds": in_chat("""
        def prepare(history):
            old, new = history[:-4], history[-4:]
            return [m for m in old if isinstance(m["content"], str)] + new  # expect: THK105
    """),
    "summary-then-keep": """
        class C:
            def __init__(self):
                self.h, self.summary, self.start = [], "", 0

            def say(self, t):
                self.h.append(user(t))
                if len(self.h) - self.start > 40:
                    self.start += 20
                self.h.append(assistant(ask(self.h[self.start :])))  # expect: THK106
    """,
    "load-capped": r"""
        def load():
            msgs = [json.loads(l) for l in Path("c.jsonl").read_text().splitlines()]
            return msgs[-400:]  # expect: THK106

        def main():
            history = load()
            for line in sys.stdin:
                history.append(user(line))
                history.append(assistant(ask(history)))
                Path("c.jsonl").write_text("\n".join(json.dumps(m) for m in history))
    """,
    "save-capped": """
        def main():
            history = json.loads(Path("c.json").read_text())
            history.append(user(sys.argv[1]))
            history.append(assistant(ask(history)))
            Path("c.json").write_text(json.dumps(history[-50:]))  # expect: THK106
    """,
    "undo-good": """
        class C:
            def __init__(self):
                self.h = []

            def say(self, t):
                self.h.append(user(t))
                try:
                    self.h.append(assistant(ask(self.h)))
                except Exception:
                    self.h.pop()

            def undo(self):
                self.h = self.h[:-2]

            def rewind(self, n):
                del self.h[n:]

            def retry(self):
                while self.h and self.h[-1]["role"] != "user":
                    self.h.pop()
    """,
    "cmd-edit-and-rewind-good": """
        class C:
            def __init__(self):
                self.h = []

            def run(self):
                for line in sys.stdin:
                    if line.startswith("/edit"):
                        _, i, text = line.split(" ", 2)
                        self.h[int(i)]["content"] = text
                        del self.h[int(i) + 1 :]
                    else:
                        self.h.append(user(line))
                    self.h.append(assistant(ask(self.h)))
    """,
    "redis-ltrim": """
        import redis

        db = redis.Redis()

        def on_message(k, text):
            db.rpush(k, json.dumps(user(text)))
            history = [json.loads(x) for x in db.lrange(k, 0, -1)]
            r = ask(history)
            db.rpush(k, json.dumps(assistant(r)))
            db.ltrim(k, -40, -1)  # expect: THK106
    """,
    "redis-lrange-tail": """
        import redis

        db = redis.Redis()

        def on_message(k, text):
            db.rpush(k, json.dumps(user(text)))
            history = [json.loads(x) for x in db.lrange(k, -20, -1)]  # expect: THK106
            r = ask(history)
            db.rpush(k, json.dumps(assistant(r)))
    """,
    "django-tail": """
        from chat.models import Message

        def view(request, conv):
            Message.objects.create(conv=conv, role="user", content=request.POST["q"])
            rows = Message.objects.filter(conv=conv).order_by("-id")[:20]  # expect: THK106
            r = ask([{"role": m.role, "content": m.content} for m in reversed(rows)])
            Message.objects.create(
                conv=conv, role="assistant", content=[b.model_dump() for b in r.content]
            )
    """,
    "sqlalchemy-tail": """
        from db import Message, session

        def view(conv, q):
            session.add(Message(conv=conv, role="user", content=q))
            rows = (
                session.query(Message)  # expect: THK106
                .filter_by(conv=conv)
                .order_by(Message.id.desc())
                .limit(20)
                .all()
            )
            r = ask([{"role": m.role, "content": m.content} for m in reversed(rows)])
            session.add(
                Message(conv=conv, role="assistant", content=[b.model_dump() for b in r.content])
            )
    """,
    "django-all-good": """
        from chat.models import Message

        def view(request, conv):
            rows = Message.objects.filter(conv=conv).order_by("id")
            r = ask([{"role": m.role, "content": m.content} for m in rows])
            Message.objects.create(
                conv=conv, role="assistant", content=[b.model_dump() for b in r.content]
            )
    """,
    "django-text-good": """
        from chat.models import Message

        def view(request, conv):
            rows = Message.objects.filter(conv=conv).order_by("-id")[:20]
            r = ask([{"role": m.role, "content": m.content} for m in reversed(rows)])
            Message.objects.create(conv=conv, role="assistant", content=text_of(r))
    """,
    "keeps-one-even-if-large": in_agent("""
        def manage(messages):
            recent, used = [], 0
            for m in reversed(messages):  # expect: THK106
                if used + len(str(m)) > 50000:
                    if not recent:
                        recent.insert(0, m)
                    break
                recent.insert(0, m)
                used += len(str(m))
            messages[:] = recent
    """),
    "session-class-property": """
        class Session:
            def __init__(self):
                self._log = []

            def add(self, role, content):
                self._log.append({"role": role, "content": content, "ts": time.time()})

            @property
            def messages(self):
                cutoff = time.time() - 3600
                return [  # expect: THK106
                    {"role": e["role"], "content": e["content"]}
                    for e in self._log
                    if e["ts"] > cutoff
                ]

        s = Session()
        for line in sys.stdin:
            s.add("user", line)
            s.add("assistant", ask(s.messages).content)
    """,
    "only-questions-kept-good": """
        from enum import StrEnum, auto

        class Role(StrEnum):
            user = auto()
            assistant = auto()

        history = []
        for line in sys.stdin:
            if line == "/compact":
                history = [m for m in history if m["role"] == Role.user and not m.get("injected")]
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
