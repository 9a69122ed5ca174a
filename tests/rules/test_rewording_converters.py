"""Converters that word a message by its age."""

from tests.rules.programs import each, in_adapter, in_chat, mismatches

PROGRAMS = {
    "shorten-by-output-length": in_adapter("""
        def build(messages):
            converted = []
            for m in messages:
                if m["role"] == "tool":
                    result = m["content"]
                    if len(converted) < len(messages) - 8:
                        result = result[:500]  # expect: THK107
                    converted.append(
                        user([{"type": "tool_result", "tool_use_id": m["id"], "content": result}])
                    )
                else:
                    converted.append({"role": m["role"], "content": m["content"]})
            return {"messages": converted}
    """),
    "shorten-by-index": in_adapter("""
        def build(messages):
            converted = []
            for i, m in enumerate(messages):
                content = m["content"]
                if m["role"] == "user" and i < len(messages) - 8 and isinstance(content, str):
                    content = content[:500]  # expect: THK107
                converted.append({"role": m["role"], "content": content})
            return {"messages": converted}
    """),
    "shorten-ifexp": in_adapter("""
        def build(messages):
            n = len(messages)
            return {
                "messages": [
                    {
                        "role": m["role"],
                        "content": m["content"]
                        if i >= n - 4
                        else str(m["content"])[:200],  # expect: THK107
                    }
                    for i, m in enumerate(messages)
                ]
            }
    """),
    "shorten-always-good": in_adapter("""
        def build(messages):
            converted = []
            for i, m in enumerate(messages):
                content = m["content"]
                if m["role"] == "user" and isinstance(content, str):
                    content = content[:500]
                converted.append({"role": m["role"], "content": content})
            return {"messages": converted}
    """),
    "drop-old-images-continue": in_adapter("""
        def build(messages):
            out = []
            for i, m in enumerate(messages):
                blocks = []
                for b in m["content"]:
                    if b["type"] == "image" and i < len(messages) - 3:  # expect: THK107
                        continue
                    blocks.append(b)
                out.append({"role": m["role"], "content": blocks})
            return {"messages": out}
    """),
    "helper-flag-old": in_adapter("""
        def convert(m, brief):
            text = m["content"]
            if brief and m["role"] == "user":
                text = text[:100]  # expect: THK107
            return {"role": m["role"], "content": text}

        def build(messages):
            return {"messages": [convert(m, i < len(messages) - 4) for i, m in enumerate(messages)]}
    """),
    "per-message-budget": in_adapter("""
        def build(messages):
            each = 100000 // len(messages)
            return {
                "messages": [
                    {**m, "content": m["content"][:each]}  # expect: THK107
                    if m["role"] == "user"
                    else m
                    for m in messages
                ]
            }
    """),
    "relative-time": in_chat("""
        def prepare(history):
            return [
                user(f"[{time.time() - m['at']:.0f}s ago] {m['content']}")  # expect: THK107
                if m["role"] == "user"
                else m
                for m in history
            ]
    """),
    "hint-last-in-loop": in_adapter(r"""
        def build(messages):
            out = []
            for i, m in enumerate(messages):
                content = m["content"]
                if i == len(messages) - 1 and m["role"] == "user":
                    content = content + "\n\nBe concise."  # expect: THK109
                out.append({"role": m["role"], "content": content})
            return {"messages": out}
    """),
    "cache-last-in-loop-good": in_adapter("""
        def build(messages):
            out = []
            for i, m in enumerate(messages):
                content = m["content"]
                if i >= len(messages) - 2 and isinstance(content, str):
                    content = [
                        {"type": "text", "text": content, "cache_control": {"type": "ephemeral"}}
                    ]
                out.append({"role": m["role"], "content": content})
            return {"messages": out}
    """),
    "prefill-strip-good": in_adapter("""
        def build(messages):
            out = []
            for i, m in enumerate(messages):
                content = m["content"]
                if i == len(messages) - 1 and m["role"] == "assistant":
                    content = content.rstrip()
                out.append({"role": m["role"], "content": content})
            return {"messages": out}
    """),
    "empty-stand-in-good": in_adapter("""
        def build(messages):
            out = []
            for i, m in enumerate(messages):
                content = m["content"]
                if not content and i < len(messages) - 1:
                    content = "(nothing was said)"
                out.append({"role": m["role"], "content": content})
            return {"messages": out}
    """),
    "save-slim": """
        def slim(m):
            if m["role"] == "user" and isinstance(m["content"], list):
                return {  # expect: THK107
                    **m,
                    "content": [{**b, "content": "[omitted]"} for b in m["content"]],
                }
            return m

        def main():
            history = json.loads(Path("c.json").read_text())
            history.append(user(sys.argv[1]))
            while True:
                r = ask(history, tools=TOOLS)
                history.append(assistant(r))
                if r.stop_reason != "tool_use":
                    break
                history.append(results(r))
            Path("c.json").write_text(json.dumps([slim(m) for m in history]))
    """,
    "orphan-repair-good": in_adapter("""
        def build(messages):
            out = []
            for i, m in enumerate(messages):
                out.append(m)
                if (
                    m["role"] == "assistant"
                    and i < len(messages) - 1
                    and messages[i + 1]["role"] == "assistant"
                ):
                    out.append(user("(continue)"))
            return {"messages": out}
    """),
    "stored-stamp-good": in_adapter("""
        def build(messages):
            return {
                "messages": [
                    {
                        "role": m["role"],
                        "content": f"[{m['at']}] {m['content']}"
                        if m["role"] == "user"
                        else m["content"],
                    }
                    for m in messages
                ]
            }
    """),
    "display-truncate-good": """
        class C:
            def __init__(self):
                self.h = []

            def say(self, t):
                self.h.append(user(t))
                self.h.append(assistant(ask(self.h)))

            def preview(self):
                return [
                    {**m, "content": str(m["content"])[:80]} if i < len(self.h) - 2 else m
                    for i, m in enumerate(self.h)
                ]
    """,
    "result-rebuilt-by-id": in_chat("""
        def id_of(block):
            return block.get("tool_use_id")

        def prepare(history):
            ids = [
                id_of(b)
                for m in history
                for b in m["content"]
                if b["type"] == "tool_result"
            ]
            keep = set(ids[-3:])
            out = []
            for m in history:
                blocks = []
                for b in m["content"]:
                    if b["type"] == "tool_result" and id_of(b) not in keep:
                        blocks.append(
                            {  # expect: THK107
                                "type": "tool_result",
                                "tool_use_id": id_of(b),
                                "content": "[cleared]",
                            }
                        )
                    else:
                        blocks.append(b)
                out.append({"role": m["role"], "content": blocks})
            return out
    """),
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
