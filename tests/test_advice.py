"""The linter accepts its own advice, wherever the mended code is put.

Each row is a fault and one mend that its rule's page recommends, as a step of one chat loop.
"""

from dataclasses import dataclass
from textwrap import dedent, indent

import pytest

from tests.support import findings

PROGRAM = """\
import logging
from datetime import datetime

import anthropic

client = anthropic.Anthropic()
THINKING = ("thinking", "redacted_thinking")
TOOLS = [{{"name": "search", "input_schema": {{"type": "object"}}}}]

{helper}

def chat(questions):
    system, tools, messages = "You are a guide.", list(TOOLS), []
    question = reply = content = sent = effort = None
{nested}
    for question in questions:
        messages.append({{"role": "user", "content": question}})
{before}
        reply = client.beta.messages.create(
            model="claude-opus-5-5", max_tokens=4096, system=system, tools=tools,
            messages={sent}, {fields}
        )
{after}
        messages.append({{"role": "assistant", "content": {content}}})
        for block in reply.content:
            if block.type == "tool_use":
                result = {{"type": "tool_result", "tool_use_id": block.id, "content": "ok"}}
                messages.append({{"role": "user", "content": [result]}})
"""
STATE = ("system", "tools", "messages", "question", "reply", "content", "sent")


@dataclass(frozen=True)
class Step:
    code: str
    #: The variables that it assigns.
    gives: str = ""
    #: More fields of the request.
    fields: str = ""

    def placed(self, where):
        body, helper, nested = dedent(self.code).strip() + "\n", "", ""
        outputs = {name.strip() for name in self.gives.split(",")}
        inputs = ", ".join(name for name in STATE[:5] if name in body)
        if where == "helper":
            ending = f"return {self.gives}\n" if self.gives else ""
            helper = f"def step({inputs}):\n{indent(body + ending, '    ')}"
            body = f"{self.gives} = step({inputs})" if self.gives else f"step({inputs})"
        elif where == "nested":
            opening = f"nonlocal {self.gives}\n" if self.gives else ""
            nested, body = f"def step():\n{indent(opening + body, '    ')}", "step()"
        body, late = indent(body, " " * 8), "reply" in inputs
        return PROGRAM.format(
            helper=helper,
            nested=indent(nested, "    "),
            before="" if late else body,
            after=body if late else "",
            sent="sent" if "sent" in outputs else "messages",
            content="content" if "content" in outputs else "reply.content",
            fields=self.fields,
        )


def kept(expression):
    return Step(f"content = {expression}", "content")


STRIP_IN_PLACE = """
        for turn in messages:
            if turn["role"] == "assistant":
                turn["content"] = [b for b in turn["content"] if b.type not in THINKING]
"""
TRIM = "\n    if len(messages) > 20:\n        del messages[:-10]"
DELETE = "\n    if len(messages) > 20:\n        del messages[1:-10]"
SHORTEN = """
    if len(messages) > 20:
        for old in messages[:-4]:
            if old["role"] == "user":
                old["content"] = old["content"][:200]"""
NOTE = 'messages.append({"role": "system", "content": question})\n'
WHOLE = kept("reply.content")
COMPACTION = Step(
    "pass",
    fields='betas=["compact-2026-01-12"], '
    'context_management={"edits": [{"type": "compact_20260112"}]}',
)

SERVERS = (
    'betas=["mcp-client-2025-11-20"], '
    'mcp_servers=[{"type": "url", "name": "docs", "url": "https://example.com/mcp"}]'
)
FAULTS = {
    "THK206": Step(STRIP_IN_PLACE.replace("in messages:", "in messages[2:-2]:")),
    "THK209": Step(
        'content = [b for b in reply.content if b.type in (*THINKING, "text", "tool_use")]',
        "content",
        SERVERS,
    ),
    "THK403": Step(
        'effort = "high" if question.startswith("/hard") else "low"',
        "effort",
        'output_config={"effort": effort}, cache_control={"type": "ephemeral"}',
    ),
    "THK101": Step('system = f"It is {datetime.now()}."', "system"),
    "THK102": Step('if question == "/web":\n    tools.append({"name": "web", "input_schema": {}})'),
    "THK103": Step("tools = TOOLS if len(messages) < 20 else []", "tools"),
    "THK104": Step(
        NOTE + 'system = "\\n".join(m["content"] for m in messages if m["role"] == "system")\n'
        'sent = [m for m in messages if m["role"] != "system"]',
        "system, sent",
    ),
    "THK105": Step(DELETE),
    "THK106": Step(TRIM),
    "THK107": Step(SHORTEN),
    "THK108": Step(
        'sent = [{"role": "user", "content": f"It is {datetime.now()}."}, *messages]', "sent"
    ),
    "THK109": Step('sent = [*messages, {"role": "user", "content": "Be brief."}]', "sent"),
    "THK201": kept('[b for b in reply.content if b.type in ("thinking", "text", "tool_use")]'),
    "THK202": kept('[b for b in reply.content if b.type in ("text", "tool_use")]'),
    "THK203": kept(
        '[{"type": "thinking", "thinking": b.thinking} if b.type == "thinking" else b'
        " for b in reply.content]"
    ),
    "THK204": kept('[b for b in reply.content if b.type != "thinking" or b.thinking]'),
    "THK205": kept("sorted(reply.content, key=lambda b: b.type not in THINKING)"),
    "THK207": Step("print(reply.content[0].text)"),
    "THK208": Step(
        'for b in reply.content:\n    if b.type == "thinking":\n        print(b.thinking)'
    ),
}
MENDS = {
    "THK206 strip the oldest turns only": Step(
        STRIP_IN_PLACE.replace("in messages:", "in messages[:-2]:")
    ),
    "THK209 pass every block on": Step("content = list(reply.content)", "content", SERVERS),
    "THK403 change the effort in a system message": Step(
        'effort = "high" if question.startswith("/hard") else "low"\n'
        'messages.append({"role": "system", "content": [], "output_config": {"effort": effort}})',
        fields='betas=["mid-conversation-output-config-2026-07-01"]',
    ),
    "THK101 append a system message": Step(
        'messages.append({"role": "system", "content": f"It is {datetime.now()}."})'
    ),
    "THK101 keep it fixed": Step('system = "You are a travel guide."', "system"),
    "THK102 offer the tool in a system message": Step(
        """
        if question == "/web":
            offer = {"type": "tool_addition", "tool": {"type": "tool_reference", "name": "search"}}
            messages.append({"role": "system", "content": [offer]})
        """,
        fields='betas=["inline-tools-2026-09-15"]',
    ),
    "THK102 defer its loading": Step(
        """
        if question == "/web":
            tools.append({"name": "web", "input_schema": {}, "defer_loading": True})
        """
    ),
    "THK103 forbid their use": Step(
        "tools = TOOLS", "tools", 'tool_choice={"type": "auto" if len(messages) < 20 else "none"}'
    ),
    "THK104 move only the leading one": Step(
        NOTE
        + dedent(
            """
            sent = messages
            if messages[0]["role"] == "system":
                system, sent = messages[0]["content"], messages[1:]
            """
        ),
        "system, sent",
    ),
    "THK105 let the server compact": COMPACTION,
    "THK105 strip the later thinking": Step(DELETE + STRIP_IN_PLACE),
    "THK106 let the server compact": COMPACTION,
    "THK106 start again from a summary": Step(
        """
        if len(messages) > 20:
            notes = client.messages.create(
                model="claude-opus-5-5", max_tokens=4096, system=system, tools=tools,
                messages=[*messages, {"role": "user", "content": "Sum up."}],
            )
            summary = "".join(b.text for b in notes.content if b.type == "text")
            messages = [{"role": "user", "content": summary}]
        """,
        "messages",
    ),
    "THK106 strip the kept turns in place": Step(TRIM + STRIP_IN_PLACE),
    "THK106 keep stripped copies": Step(
        """
        if len(messages) > 20:
            messages = [
                {**turn, "content": [b for b in turn["content"] if b.type not in THINKING]}
                if turn["role"] == "assistant" else turn
                for turn in messages[-10:]
            ]
        """,
        "messages",
    ),
    "THK107 shorten it before it is sent": Step(
        'messages[-1]["content"] = messages[-1]["content"][:200]'
    ),
    "THK107 let the server clear results": Step(
        "pass",
        fields='betas=["context-management-2025-06-27"], '
        'context_management={"edits": [{"type": "clear_tool_uses_20250919"}]}',
    ),
    "THK107 strip the later thinking": Step(SHORTEN + STRIP_IN_PLACE),
    "THK108 put it in the newest turn": Step(
        'messages.append({"role": "user", "content": f"It is {datetime.now()}."})'
    ),
    "THK109 keep it with clear_at": Step(
        'messages.append({"role": "system", "clear_at": "next_user_message", "content": "Brief."})',
        fields='betas=["mid-conversation-system-clear-at-2026-08-21"]',
    ),
    "THK201 send the content whole": WHOLE,
    "THK201 test for both types": kept(
        '[b for b in reply.content if b.type in (*THINKING, "text", "tool_use")]'
    ),
    "THK202 send the content whole": WHOLE,
    "THK202 keep every block in your own form": kept("[b.model_dump() for b in reply.content]"),
    "THK203 keep the signature": kept(
        '[{"type": "thinking", "thinking": b.thinking, "signature": b.signature}'
        ' if b.type == "thinking" else b for b in reply.content]'
    ),
    "THK204 drop only blank text": kept('[b for b in reply.content if b.type != "text" or b.text]'),
    "THK205 keep the sorted view beside the list": Step(
        "print(sorted(reply.content, key=lambda b: b.type not in THINKING))\n"
        "content = list(reply.content)",
        "content",
    ),
    "THK207 choose blocks by type": Step(
        'print("".join(b.text for b in reply.content if b.type == "text"))'
    ),
    "THK208 ask for a summary": Step(
        FAULTS["THK208"].code, fields='thinking={"type": "adaptive", "display": "summarized"}'
    ),
}
PLACES = pytest.mark.parametrize("where", ["inline", "helper", "nested"])


def found(step, where):
    source = step.placed(where)
    compile(source, "app.py", "exec")
    return [finding.code for finding in findings(source)], source


@PLACES
@pytest.mark.parametrize("code", FAULTS)
def test_the_fault_is_found(code, where):
    codes, source = found(FAULTS[code], where)
    assert code in codes, source


@PLACES
@pytest.mark.parametrize("mend", MENDS)
def test_the_mend_leaves_no_finding(mend, where):
    codes, source = found(MENDS[mend], where)
    assert codes == [], source


def test_every_fault_has_a_mend():
    assert {mend.split()[0] for mend in MENDS} == set(FAULTS)
