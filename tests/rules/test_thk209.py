from tests.rules.programs import each, flagged, in_tool_loop
from tests.support import codes

FAULTY = {
    "web-search": """
        tools, history = [{"type": "web_search_20250305", "name": "web_search"}], []
        for line in sys.stdin:
            history.append(user(line))
            content = ask(history, tools=tools).content
            kept = [b for b in content if b.type in (*REASONING, "text", "tool_use")]
            history.append({"role": "assistant", "content": kept})
    """,
    "code-execution-result-missing": """
        KEPT = {"thinking", "redacted_thinking", "text", "tool_use", "server_tool_use"}
        tools, history = [{"type": "code_execution_20250825", "name": "code_execution"}], []
        for line in sys.stdin:
            history.append(user(line))
            kept = [block for block in ask(history, tools=tools).content if block.type in KEPT]
            history.append({"role": "assistant", "content": kept})
    """,
    "mcp-connector": """
        history = []
        for line in sys.stdin:
            history.append(user(line))
            reply = client.beta.messages.create(
                model=MODEL,
                max_tokens=4096,
                messages=history,
                mcp_servers=[{"type": "url", "name": "docs", "url": "https://docs.example/mcp"}],
                tools=[{"type": "mcp_toolset", "mcp_server_name": "docs"}],
                betas=["mcp-client-2026-09-15"],
            )
            kept = [b for b in reply.content if b.type in REASONING or b.type == "text"]
            history.append({"role": "assistant", "content": kept})
    """,
}

CORRECT = {
    "client-tools-only": in_tool_loop("""
        def convert(content):
            return [b for b in content if b.type in (*REASONING, "text", "tool_use")]
    """),
    "every-type-listed": """
        KEPT = {*REASONING, "text", "server_tool_use", "web_search_tool_result"}
        tools, history = [{"type": "web_search_20250305", "name": "web_search"}], []
        for line in sys.stdin:
            history.append(user(line))
            kept = [block for block in ask(history, tools=tools).content if block.type in KEPT]
            history.append({"role": "assistant", "content": kept})
    """,
    "filtered-for-display": """
        tools, history = [{"type": "web_search_20250305", "name": "web_search"}], []
        for line in sys.stdin:
            history.append(user(line))
            reply = ask(history, tools=tools)
            print([block for block in reply.content if block.type in ("text", "tool_use")])
            history.append(assistant(reply))
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK209"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'kept = [b for b in content if b.type in (*REASONING, "text", "tool_use")]'
    assert flagged(FAULTY["web-search"]) == [(line, "error")]
