from tests.rules.programs import each, flagged, in_adapter, in_agent, in_chat
from tests.support import codes

FAULTY = {
    "old-results-shortened": in_agent("""
        def manage(messages):
            for message in messages[:-4]:
                if isinstance(message["content"], list):
                    for block in message["content"]:
                        if block["type"] == "tool_result":
                            block["content"] = block["content"][:200]
    """),
    "blocks-gathered-in-a-side-list": in_agent("""
        def manage(messages):
            found = []
            for message in messages:
                if message["role"] == "user" and isinstance(message["content"], list):
                    found.extend(b for b in message["content"] if b["type"] == "tool_result")
            for block in found[:-3]:
                block["content"] = "[cleared]"
    """),
    "blocks-from-a-generator": in_agent("""
        def tool_results(messages):
            for message in messages:
                for block in message["content"]:
                    if isinstance(block, dict) and block.get("type") == "tool_result":
                        yield block

        def manage(messages):
            for block in list(tool_results(messages))[:-3]:
                block.update(content="[cleared]")
    """),
    "old-images-removed": """
        history = []
        for path in sys.argv[1:]:
            for message in history:
                if message["role"] == "user":
                    message["content"] = [b for b in message["content"] if b["type"] != "image"]
            image = {"type": "image", "source": {"type": "file", "file_id": path}}
            history.append(user([image, {"type": "text", "text": "What changed?"}]))
            history.append(assistant(ask(history)))
    """,
    "replaced-by-index": in_agent("""
        def manage(messages):
            for i in range(1, len(messages) - 6):
                if messages[i]["role"] == "user":
                    messages[i] = user("[elided]")
    """),
    "inserted-before": """
        history = []
        for line in sys.stdin:
            if line.startswith("/pin "):
                history.insert(0, user(Path(line[5:]).read_text()))
                continue
            history.append(user(line))
            history.append(assistant(ask(history)))
    """,
    "reordered": in_agent("""
        def manage(messages):
            messages.sort(key=lambda message: "IMPORTANT" in str(message["content"]))
    """),
    "shortened-by-age-in-a-copy": in_chat("""
        def prepare(history):
            out = []
            for i, message in enumerate(history):
                if message["role"] == "user" and i < len(history) - 6:
                    message = {**message, "content": message["content"][:100]}
                out.append(message)
            return out
    """),
    "old-results-cleared-on-converse": """
        from toolkit import CONFIG, answer
        bedrock = boto3.client("bedrock-runtime")
        messages = [{"role": "user", "content": [{"text": sys.argv[1]}]}]
        for _ in range(20):
            for message in messages[:-2]:
                for block in message["content"]:
                    if "toolResult" in block:
                        block["toolResult"]["content"] = [{"text": "[cleared]"}]
            turn = bedrock.converse(
                modelId="us.anthropic.claude-opus-5-5", messages=messages, toolConfig=CONFIG
            )["output"]["message"]
            messages += [turn, {"role": "user", "content": answer(turn)}]
    """,
    "old-indexes-listed-first": in_chat("""
        def prepare(history):
            with_images = [i for i, m in enumerate(history) if isinstance(m["content"], list)]
            older = with_images[:-3]
            view = list(history)
            for index in older:
                view[index] = {**history[index], "content": "An image was here."}
            return view
    """),
}

CORRECT = {
    "newest-message-before-it-is-sent": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            history[-1]["content"] += f" (sent at {datetime.now()})"
            history.append(assistant(ask(history)))
    """,
    "shortened-inside-the-append-method": """
        class History:
            def __init__(self, task):
                self.messages = [user(task)]

            def add_results(self, message):
                for block in message["content"]:
                    block["content"] = block["content"][:2000]
                self.messages.append(message)

        history = History(sys.argv[1])
        while (reply := ask(history.messages, tools=TOOLS)).stop_reason == "tool_use":
            history.messages.append(assistant(reply))
            history.add_results(results(reply))
    """,
    "cache-marker-moved": in_agent("""
        def manage(messages):
            for message in messages:
                if isinstance(message["content"], list):
                    for block in message["content"]:
                        block.pop("cache_control", None)
            if isinstance(messages[-1]["content"], list):
                messages[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    """),
    "string-wrapped-as-one-text-block": in_agent("""
        def manage(messages):
            for message in messages:
                if isinstance(message["content"], str):
                    message["content"] = [{"type": "text", "text": message["content"]}]
    """),
    "deep-copy-edited-for-a-log": in_agent("""
        def manage(messages):
            masked = copy.deepcopy(messages)
            for message in masked:
                message["content"] = str(message["content"])[:80]
            logging.debug("%s", masked)
    """),
    "same-cut-on-every-request": in_chat("""
        def prepare(history):
            return [user(m["content"][:5000]) if m["role"] == "user" else m for m in history]
    """),
    "same-role-turns-merged-in-a-copy": in_adapter("""
        def build(messages):
            merged = []
            for message in messages:
                if merged and merged[-1]["role"] == message["role"]:
                    merged[-1]["content"].extend(message["content"])
                else:
                    merged.append({"role": message["role"], "content": list(message["content"])})
            return {"messages": merged}
    """),
    "inserted-before-the-first-request": """
        messages = [user(sys.argv[1])]
        messages.insert(0, user(Path("BRIEF.md").read_text()))
        while (reply := ask(messages, tools=TOOLS)).stop_reason == "tool_use":
            messages += [assistant(reply), results(reply)]
    """,
    "a-result-goes-among-the-newest": """
        from toolkit import place_of, run_calls

        messages = [user("Hello")]

        def record(result):
            messages.insert(place_of(result.tool_call_id), result)

        while True:
            reply = ask(messages, tools=TOOLS)
            messages.append(assistant(reply))
            for result in run_calls(reply):
                record(result)
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK107"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'block["content"] = block["content"][:200]'
    assert flagged(FAULTY["old-results-shortened"]) == [(line, "error")]
