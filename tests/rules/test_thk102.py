from tests.rules.programs import each, flagged
from tests.support import codes

FAULTY = {
    "appended": """
        tools, history = [SEARCH], []
        for line in sys.stdin:
            if line == "/unlock":
                tools.append(WRITE)
                continue
            history.append(user(line))
            history.append(assistant(ask(history, tools=tools)))
    """,
    "removed-after-use": """
        def solve(task):
            tools, messages = list(TOOLS), [user(task)]
            while (reply := ask(messages, tools=tools)).stop_reason == "tool_use":
                messages += [assistant(reply), results(reply)]
                if len(messages) > 10 and SEARCH in tools:
                    tools.remove(SEARCH)
    """,
    "filtered-by-mode": """
        class Agent:
            def __init__(self):
                self.planning, self.messages = True, []

            def approve(self):
                self.planning = False

            def offered(self):
                return [t for t in TOOLS if not self.planning or t["name"] == "search"]

            def send(self, text):
                self.messages.append(user(text))
                self.messages.append(assistant(ask(self.messages, tools=self.offered())))

        agent = Agent()
        for line in sys.stdin:
            if line == "/approve":
                agent.approve()
            agent.send(line)
    """,
    "description-edited": """
        def solve(task):
            tools, messages = copy.deepcopy(TOOLS), [user(task)]
            for left in range(10, 0, -1):
                tools[0]["description"] = f"Search. {left} searches left."
                reply = ask(messages, tools=tools)
                messages += [assistant(reply), results(reply)]
    """,
    "listed-from-a-server-each-turn": """
        from mcp import ClientSession

        async def solve(session: ClientSession, task):
            messages = [user(task)]
            while True:
                listing = await session.list_tools()
                tools = [{"name": t.name, "input_schema": t.inputSchema} for t in listing.tools]
                reply = await aclient.messages.create(
                    model=MODEL, max_tokens=4096, tools=tools, messages=messages
                )
                if reply.stop_reason != "tool_use":
                    return reply
                messages += [assistant(reply), results(reply)]
    """,
    "registry-in-another-file": {
        "app.py": """
            from registry import Registry
            registry, history = Registry(), []
            for line in sys.stdin:
                if line.startswith("/load "):
                    registry.register(json.loads(Path(line[6:]).read_text()))
                    continue
                history.append(user(line))
                history.append(assistant(ask(history, tools=registry.schemas())))
        """,
        "registry.py": """
            class Registry:
                def __init__(self):
                    self._tools = {"search": SEARCH}

                def register(self, tool):
                    self._tools[tool["name"]] = tool

                def schemas(self):
                    return list(self._tools.values())
        """,
    },
    "another-list-on-the-second-call": """
        messages = [user("Fix the typo.")]
        reply = ask(messages, tools=[SEARCH])
        messages += [assistant(reply), results(reply)]
        print(text_of(ask(messages, tools=[SEARCH, WRITE])))
    """,
    "grown-on-invoke-model": """
        bedrock = boto3.client("bedrock-runtime")
        body = {"anthropic_version": "bedrock-2023-05-31", "max_tokens": 4096}
        body.update(tools=[SEARCH], messages=[])
        for line in sys.stdin:
            if "edit" in line:
                body["tools"].append(WRITE)
            body["messages"].append(user(line))
            raw = bedrock.invoke_model(modelId="anthropic.claude-opus-5-5", body=json.dumps(body))
            content = json.loads(raw["body"].read())["content"]
            body["messages"].append({"role": "assistant", "content": content})
    """,
}

CORRECT = {
    "deferred-tool-appended": """
        tools, history = [SEARCH], []
        for line in sys.stdin:
            if line == "/unlock":
                tools.append({**WRITE, "defer_loading": True})
            history.append(user(line))
            history.append(assistant(ask(history, tools=tools)))
    """,
    "filtered-by-start-up-settings": """
        def solve(task, allowed):
            messages = [user(task)]
            for _ in range(10):
                reply = ask(messages, tools=[t for t in TOOLS if t["name"] in allowed])
                messages += [assistant(reply), results(reply)]

        solve(sys.argv[1], set(sys.argv[2:]))
    """,
    "runner-adds-tools": """
        from toolkit import search, write
        runner = client.beta.messages.tool_runner(
            model=MODEL,
            max_tokens=4096,
            tools=[search],
            messages=[user("Fix the typo.")],
            betas=["inline-tools-2026-09-15"],
        )
        for reply in runner:
            if "ready" in text_of(reply):
                runner.add_tools(write)
                runner.remove_tools(search)
    """,
    "registered-before-the-first-request": """
        class Agent:
            def __init__(self):
                self.tools, self.messages = [], []

            def register(self, tool):
                self.tools.append(tool)

            def send(self, text):
                self.messages.append(user(text))
                self.messages.append(assistant(ask(self.messages, tools=self.tools)))

        agent = Agent()
        for tool in TOOLS:
            agent.register(tool)

        for line in sys.stdin:
            agent.send(line)
    """,
    "relisted-for-each-new-conversation": """
        async def serve(session, tasks):
            for task in tasks:
                listing = await session.list_tools()
                tools = [{"name": t.name, "input_schema": t.inputSchema} for t in listing.tools]
                messages = [user(task)]
                while (reply := ask(messages, tools=tools)).stop_reason == "tool_use":
                    messages += [assistant(reply), results(reply)]
    """,
    "cache-marker-on-the-last-tool": """
        tools, history = copy.deepcopy(TOOLS), []
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history, tools=tools)))
            tools[-1]["cache_control"] = {"type": "ephemeral"}
    """,
    "reordered": """
        tools, history = list(TOOLS), []
        for line in sys.stdin:
            tools.sort(key=lambda tool: tool["name"] not in line)
            history.append(user(line))
            history.append(assistant(ask(history, tools=tools)))
    """,
    "same-list-built-for-each-request": """
        def schemas():
            tools = [SEARCH]
            tools.append(WRITE)
            return tools

        history = []
        for line in sys.stdin:
            history.append(user(line))
            history.append(assistant(ask(history, tools=schemas())))
    """,
    "setattr-of-other-flags": """
        from toolkit import load_settings

        def raise_flag(settings, flag):
            setattr(settings, flag, True)

        settings, messages = load_settings(), [user("Hello")]
        while True:
            reply = ask(messages, tools=settings.tools)
            messages += [assistant(reply), results(reply)]
            raise_flag(settings, "nudged")
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK102"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = "tools.append(WRITE)"
    assert flagged(FAULTY["appended"]) == [(line, "error")]
