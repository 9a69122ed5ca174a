"""Passes that rewrite sent messages once the history is large, or once they are marked."""

from tests.rules.programs import each, in_agent, in_chat, mismatches

PROGRAMS = {
    "pictures-counted-down": in_agent("""
        def manage(messages):
            left = 3
            for message in reversed([*messages]):
                for index in range(len(message["content"]) - 1, -1, -1):
                    if message["content"][index]["type"] != "image":
                        continue
                    if left > 0:
                        left -= 1
                        continue
                    message["content"][index] = {  # expect: THK107
                        "type": "text",
                        "text": "[an earlier picture was here]",
                    }
    """),
    "protected-positions": in_agent("""
        def shrink(messages):
            if len(str(messages)) < 90000:
                return messages
            working = [copy.deepcopy(m) for m in messages]
            protected = set(range(max(0, len(working) - 6), len(working)))
            for i, m in enumerate(working):
                if i in protected:
                    continue
                for block in m["content"]:
                    if (
                        block["type"] == "tool_result"
                        and len(block["content"]) > 2000
                    ):
                        block["content"] = (  # expect: THK107
                            f"{block['content'][:400]} ... [evicted]"
                        )
            return working

        def manage(messages):
            messages[:] = shrink(messages)
    """),
    "offloaded-under-pressure": in_chat("""
        def offload(message):
            blocks = []
            for b in message["content"]:
                if b["type"] == "tool_result" and len(b["content"]) > 4000:
                    blocks.append(
                        {
                            "type": "tool_result",
                            "tool_use_id": b["tool_use_id"],
                            "content": "[moved to a file]",
                        }
                    )
                    continue
                blocks.append(b)
            return {"role": message["role"], "content": blocks}

        def prepare(history):
            used = sum(len(str(m)) for m in history)
            if used > 90000:
                return [offload(m) for m in history]  # expect: THK107
            return history
    """),
    "capped-for-every-request": in_chat("""
        def offload(message):
            blocks = []
            for b in message["content"]:
                if b["type"] == "tool_result" and len(b["content"]) > 4000:
                    blocks.append(
                        {
                            "type": "tool_result",
                            "tool_use_id": b["tool_use_id"],
                            "content": "[moved to a file]",
                        }
                    )
                    continue
                blocks.append(b)
            return {"role": message["role"], "content": blocks}

        def prepare(history):
            if len(history) > 0:
                return [offload(m) for m in history]
            return history
    """),
    "shortened-past-a-threshold": in_chat("""
        def tokens(messages):
            return sum(len(str(m["content"])) for m in messages) // 4

        def prepare(history):
            if tokens(history) < 50000:
                return history
            out = []
            for m in history:
                out.append(
                    {  # expect: THK107
                        **m,
                        "content": m["content"][:2000]
                        if m["role"] == "user"
                        else m["content"],
                    }
                )
            return out
    """),
    "collapsed-by-distance": in_chat("""
        def prepare(history):
            n = len(history)
            out = []
            for i in range(n):
                m = history[i]
                if m["role"] == "user":
                    following = i + 1
                    distance = n - 1 - following
                    if distance > 6:
                        out.append(
                            {  # expect: THK107
                                "role": "user",
                                "content": f"[collapsed after {n - i} turns]",
                            }
                        )
                        continue
                out.append(m)
            return out
    """),
    "cleared-by-id": """
        class View:
            def __init__(self):
                self.cleared = set()

            def render(self, turns):
                out = []
                for turn in turns:
                    if turn["role"] == "user" and turn["id"] in self.cleared:
                        out.append(
                            {"role": "user", "content": "[result cleared]"}  # expect: THK107
                        )
                        continue
                    out.append(turn)
                return out

            def free(self, turns):
                for turn in turns[:-4]:
                    self.cleared.add(turn["id"])

        view, turns = View(), []
        for line in sys.stdin:
            turns.append(user(line))
            if len(turns) > 30:
                view.free(turns)
            turns.append(assistant(ask(view.render(turns))))
    """,
    "positions-removed": in_agent("""
        def manage(messages):
            removed, size = set(), len(str(messages))
            for i in range(1, len(messages) - 4):
                if size < 50000:
                    break
                removed.add(i)
                size -= len(str(messages[i]))
            messages[:] = [m for i, m in enumerate(messages) if i not in removed]  # expect: THK105
    """),
    "popped-from-a-deep-copy": in_chat("""
        def prepare(history):
            out, first = copy.deepcopy(history), 1
            while len(out) > 4 + first:
                if len(str(out)) < 50000:
                    break
                out.pop(first)  # expect: THK105
            return out
    """),
    "grouped-into-turns": in_chat("""
        def group(messages):
            turns = []
            for m in messages:
                if m["role"] == "assistant" or not turns:
                    turns.append([])
                turns[-1].append(m)
            return turns

        def prepare(history):
            turns = group(history[1:])
            kept = []
            for turn in turns[len(turns) - 4 :]:  # expect: THK105
                kept.extend(turn)
            return [history[0], user("Summary of the rest."), *kept]
    """),
    "grouped-then-flattened": in_agent("""
        def rounds(messages):
            found, current = [], []
            for m in messages:
                if m["role"] == "user" and current:
                    found.append(current)
                    current = []
                current.append(m)
            found.append(current)
            return found

        def manage(messages):
            groups = rounds(messages)
            recent = groups[-3:]  # expect: THK106
            messages[:] = [m for group in recent for m in group]
    """),
    "groups-popped": in_agent("""
        def manage(messages):
            groups = []
            for m in messages:
                if m["role"] == "user":
                    groups.append([m])
                else:
                    groups[-1].append(m)
            while len(groups) > 5:
                groups.pop(0)  # expect: THK106
            messages[:] = [m for group in groups for m in group]
    """),
    "summary-input-shortened": in_agent("""
        def for_summary(messages):
            return [{**m, "content": str(m["content"])[:500]} for m in messages]

        def manage(messages):
            if len(str(messages)) > 90000:
                summary = text_of(ask([*for_summary(messages), user("Summarise.")]))
                messages[:] = [user(summary)]
    """),
    "markers-moved-in-long-histories": in_chat("""
        def prepare(history):
            if len(history) < 8:
                return history
            out = copy.deepcopy(history)
            for m in out[-2:]:
                m["content"][-1]["cache_control"] = {"type": "ephemeral"}
            return out
    """),
    "flagged-before-first-sent": """
        class View:
            def __init__(self):
                self.hidden = set()

            def render(self, turns):
                out = []
                for turn in turns:
                    if turn["role"] == "user" and turn["id"] in self.hidden:
                        out.append({"role": "user", "content": "[withheld for safety]"})
                        continue
                    out.append(turn)
                return out

            def hide(self, key):
                self.hidden.add(key)

        view, turns = View(), []
        for number, line in enumerate(sys.stdin):
            if "secret" in line:
                view.hide(number)
            turns.append({**user(line), "id": number})
            turns.append(assistant(ask(view.render(turns))))
    """,
    "new-results-cleaned-in-long-histories": """
        def clean(new):
            for m in new:
                if m.get("images"):
                    m["images"] = None

        def run(messages):
            while True:
                reply = ask(messages)
                messages.append(assistant(reply))
                new = [results(reply)]
                if len(messages) > 5:
                    clean(new)
                messages.extend(new)

        run([user("hi")])
    """,
    "media-stripped-for-a-retry": """
        def without_media(messages):
            return [
                {  # expect: THK107
                    **m,
                    "content": [
                        b if b["type"] != "image" else {"type": "text", "text": "[image left out]"}
                        for b in m["content"]
                    ],
                }
                for m in messages
            ]

        def send(messages):
            for _ in range(2):
                try:
                    return ask(messages)
                except anthropic.BadRequestError:
                    messages = without_media(messages)

        turns = []
        for line in sys.stdin:
            turns.append(user(json.loads(line)))
            turns.append(assistant(send(turns)))
    """,
    "filtered-by-the-loop-that-is-handed-it": """
        def run(messages):
            for turn in range(9):
                if turn == 1:
                    messages[:] = [  # expect: THK105
                        m for m in messages if m.get("origin") != "peer"
                    ]
                messages.append(assistant(ask(messages)))
                messages.append(user("ok"))

        class Session:
            def __init__(self):
                self.messages = []

            def send(self, text):
                self.messages.append(user(text))
                run(self.messages)

        session = Session()
        for line in sys.stdin:
            session.send(line)
    """,
    "summary-from-a-transcript": in_agent(r"""
        def transcript(messages):
            lines = []
            for m in messages:
                for block in m.get("content", ""):
                    if block["type"] == "text":
                        lines.append(block["text"])
                    elif block["type"] == "tool_use":
                        given = json.dumps(block["input"])
                        lines.append(f"{block['name']}({given})")
            return "\n".join(lines)

        def summarised(messages):
            keep = messages[-6:]  # expect: THK106
            text = transcript(messages[:-6])
            return [user(text_of(ask([user(text)]))), *keep]

        def visible(messages):
            return [b for b in messages[-1]["content"] if b["type"] not in REASONING]

        def manage(messages):
            json.dump(visible(messages), sys.stdout)
            messages[:] = summarised(messages)
    """),
    "recursive-trim": """
        def fit(turns):
            if len(str(turns)) < 100_000:
                return turns
            return fit(turns[2:])  # expect: THK106

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=fit(turns)
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "fixed-drop-under-pressure": """
        def fit(turns):
            if len(str(turns)) > 100_000:
                return turns[4:]  # expect: THK106
            return turns

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=fit(turns)
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "only-the-system-message-is-skipped": """
        def fit(turns):
            if len(turns) > 10 and turns[0]["role"] == "system":
                return turns[1:]
            return turns

        def chat(questions):
            turns = []
            for text in questions:
                turns.append({"role": "user", "content": text})
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=fit(turns)
                )
                turns.append({"role": "assistant", "content": reply.content})
    """,
    "compacted-flag-filter": """
        from dataclasses import dataclass

        @dataclass
        class Entry:
            message: dict
            archived: bool = False

        class Agent:
            def __init__(self):
                self.log = []

            def archive(self):
                for entry in self.log[:-10]:
                    entry.archived = True

            def run(self, text):
                self.log.append(Entry({"role": "user", "content": text}))
                self.archive()
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    messages=[e.message for e in self.log if not e.archived],  # expect: THK105
                )
                self.log.append(Entry({"role": "assistant", "content": reply.content}))
    """,
    "dict-flag-filter": """
        class Agent:
            def __init__(self):
                self.log = []

            def run(self, text):
                self.log.append({"role": "user", "content": text})
                for entry in self.log[:-10]:
                    entry["hidden"] = True
                sent = [  # expect: THK105
                    {"role": m["role"], "content": m["content"]}
                    for m in self.log
                    if not m.get("hidden")
                ]
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=sent
                )
                self.log.append({"role": "assistant", "content": reply.content})
    """,
    "ui-only-flag-filter": """
        class Agent:
            def __init__(self):
                self.log = []

            def run(self, text):
                self.log.append({"role": "user", "content": text})
                self.log.append({"role": "user", "content": "(working)", "hidden": True})
                sent = [
                    {"role": m["role"], "content": m["content"]}
                    for m in self.log
                    if not m.get("hidden")
                ]
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=sent
                )
                self.log.append({"role": "assistant", "content": reply.content})
    """,
    "flag-makes-a-placeholder": """
        from dataclasses import dataclass

        @dataclass
        class Entry:
            role: str
            content: object
            pruned: bool = False

        class Agent:
            def __init__(self):
                self.log = []

            def prune(self):
                for entry in self.log[:-10]:
                    if entry.role == "user":
                        entry.pruned = True

            def run(self, text):
                self.log.append(Entry("user", text))
                self.prune()
                sent = [
                    {
                        "role": e.role,
                        "content": "[Old result cleared]"  # expect: THK107
                        if e.pruned
                        else e.content,
                    }
                    for e in self.log
                ]
                reply = client.messages.create(
                    model="claude-opus-5-5", max_tokens=999, messages=sent
                )
                self.log.append(Entry("assistant", reply.content))
    """,
    "flag-that-no-request-reads": """
        class Agent:
            def __init__(self):
                self.log = []

            def run(self, text):
                self.log.append({"role": "user", "content": text})
                for entry in self.log[:-1]:
                    entry["saved"] = True
                fresh = [m for m in self.log if not m.get("saved")]
                print(fresh)
                reply = client.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=999,
                    messages=[{"role": m["role"], "content": m["content"]} for m in self.log],
                )
                self.log.append({"role": "assistant", "content": reply.content})
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
