"""Scaffolding for the rules' small programs: a client module, and applications with one hole."""

from textwrap import dedent

import pytest

from tests.labelled import faults_in, unmarked, unmet
from tests.support import findings

IMPORTS = """\
import asyncio, copy, itertools, json, logging, os, sqlite3, sys, time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path

import anthropic, boto3, httpx, litellm, requests

from llm import API, HEADERS, MODEL, REASONING, SEARCH, TOOLS, WRITE
from llm import aclient, ask, assistant, client, results, text_of, user
"""

LLM = """
    import os

    import anthropic
    from toolkit import run_tool

    client = anthropic.Anthropic()
    aclient = anthropic.AsyncAnthropic()
    API = "https://api.anthropic.com/v1/messages"
    HEADERS = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "anthropic-version": "2023-06-01"}
    MODEL = "claude-opus-5-5"
    REASONING = ("thinking", "redacted_thinking")
    SEARCH = {"name": "search", "description": "Search.", "input_schema": {"type": "object"}}
    WRITE = {"name": "write", "description": "Write.", "input_schema": {"type": "object"}}
    TOOLS = [SEARCH, WRITE]

    def ask(messages, **options):
        return client.messages.create(model=MODEL, max_tokens=4096, messages=messages, **options)

    def user(content):
        return {"role": "user", "content": content}

    def assistant(reply):
        return {"role": "assistant", "content": [block.model_dump() for block in reply.content]}

    def text_of(reply):
        return "".join(block.text for block in reply.content if block.type == "text")

    def results(reply):
        return user([
            {"type": "tool_result", "tool_use_id": b.id, "content": run_tool(b.name, b.input)}
            for b in reply.content
            if b.type == "tool_use"
        ])
"""

#: For a program that is one file, with no `llm.py` beside it.
HEAD = """
import anthropic, datetime, json, os
client = anthropic.Anthropic()
def ask(messages, **options):
    return client.messages.create(
        model="claude-opus-5-5", max_tokens=999, messages=messages, **options
    )
def user(text):
    return {"role": "user", "content": text}
def turn(reply):
    return {"role": "assistant", "content": reply.content}
"""

AGENT = """
    from app import manage
    from providers import make_provider

    class Agent:
        def __init__(self, provider):
            self.provider = provider
            self.messages = []

        def turn(self, text):
            self.messages.append(user(text))
            while True:
                manage(self.messages)
                reply = self.provider.complete(self.messages)
                self.messages.append(assistant(reply))
                if reply.stop_reason != "tool_use":
                    return text_of(reply)
                self.messages.append(results(reply))

    agent = Agent(make_provider(os.environ.get("PROVIDER", "direct")))
    for line in sys.stdin:
        print(agent.turn(line))
"""

PROVIDERS = """
    class Direct:
        def __init__(self, model):
            self.model = model
            self.api = anthropic.Anthropic()

        def complete(self, messages):
            request = {"model": self.model, "max_tokens": 4096, "messages": messages}
            request["tools"] = TOOLS
            for attempt in range(3):
                try:
                    return self.api.messages.create(**request)
                except anthropic.RateLimitError:
                    time.sleep(2**attempt)
            raise TimeoutError

    class Vertex(Direct):
        def __init__(self, model):
            self.model = model
            self.api = anthropic.AnthropicVertex()

    def make_provider(name):
        return {"direct": Direct, "vertex": Vertex}[name](os.environ.get("MODEL", MODEL))
"""

CHAT = """
    from app import prepare

    history = []
    for line in sys.stdin:
        history.append(user(line))
        reply = ask(prepare(history))
        history.append(assistant(reply))
"""

ADAPTER = """
    from app import build

    class ClaudeModel:
        def __init__(self, model):
            self.model = model

        async def generate(self, messages, tools):
            fields = build(messages)
            return await aclient.messages.create(
                model=self.model, max_tokens=4096, tools=tools, **fields
            )
"""

TOOL_LOOP = """
    from app import convert

    def solve(task):
        messages = [user(task)]
        while True:
            reply = ask(messages, tools=TOOLS)
            messages.append({"role": "assistant", "content": convert(reply.content)})
            if reply.stop_reason != "tool_use":
                return text_of(reply)
            messages.append(results(reply))

    print(solve(sys.argv[1]))
"""

STREAM_LOOP = """
    from app import accumulate
    from toolkit import run_calls

    def solve(task):
        messages = [user(task)]
        while True:
            events = client.messages.create(
                model=MODEL, max_tokens=4096, tools=TOOLS, messages=messages, stream=True
            )
            blocks = accumulate(events)
            messages.append({"role": "assistant", "content": blocks})
            calls = [block for block in blocks if block["type"] == "tool_use"]
            if not calls:
                return blocks
            messages.append(user(run_calls(calls)))

    print(solve(sys.argv[1]))
"""


def in_agent(source):
    """An agent calls `manage(messages)` on its history before each request."""
    return {"app.py": source, "agent.py": AGENT, "providers.py": PROVIDERS}


def in_chat(source):
    """A chat with no tools sends `prepare(history)`."""
    return {"app.py": source, "chat.py": CHAT}


def in_adapter(source):
    """A library sends the fields that `build(messages)` makes of its caller's history."""
    return {"app.py": source, "adapter.py": ADAPTER}


def in_tool_loop(source):
    """A tool loop stores `convert(reply.content)`."""
    return {"app.py": source, "loop.py": TOOL_LOOP}


def in_stream_loop(source):
    """A tool loop stores the blocks that `accumulate(events)` returns."""
    return {"app.py": source, "loop.py": STREAM_LOOP}


def project(source):
    """The program's files, each with the usual imports, beside `llm.py`."""
    files = {"app.py": source} if isinstance(source, str) else source
    return {"llm.py": LLM, **{name: IMPORTS + dedent(text) for name, text in files.items()}}


def each(programs):
    projects = [project(source) for source in programs.values()]
    return pytest.mark.parametrize("source", projects, ids=list(programs))


def flagged(source, **options):
    """The text of the line and the severity of each finding."""
    files = project(source)
    return [
        (dedent(files[found.path]).splitlines()[found.line - 1].strip(), found.severity)
        for found in findings(files, **options)
    ]


def mismatches(files):
    """The `# expect:` markers with no finding on their line, and the findings with no marker."""
    return unmet(faults_in(files), findings(unmarked(files)))
