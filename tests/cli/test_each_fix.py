"""Each rule's fix, through the installed command."""

import pytest

from tests.samples import ERROR, WARNING, request, with_own_client

KEEPS_THINKING = """\
def chat(client, questions):
    messages = []
    for question in questions:
        messages.append({"role": "user", "content": question})
        reply = client.messages.create(model="claude-opus-5-5", max_tokens=900, messages=messages)
        kept = [block for block in reply.content if block.type in ("thinking", "text")]
        messages.append({"role": "assistant", "content": kept})
"""
DROPS_TOOLS = """\
TOOLS = [{"name": "look", "input_schema": {"type": "object"}}]

def solve(client, task):
    messages = [{"role": "user", "content": task}]
    for _ in range(5):
        reply = client.messages.create(
            model="claude-opus-5-5", max_tokens=900, tools=TOOLS, messages=messages
        )
        messages.append({"role": "assistant", "content": reply.content})
        messages.append({"role": "user", "content": run_tools(reply)})
    return client.messages.create(model="claude-opus-5-5", max_tokens=900, messages=messages)
"""
UPDATES = request('thinking={"type": "adaptive", "display": "updates"},')


def reading(extra, *lines):
    return request(extra).replace("return", "reply =") + "".join(f"    {x}\n" for x in lines)


SHOWS_THINKING = reading(
    'thinking={"type": "adaptive"},',
    "for block in reply.content:",
    '    if block.type == "thinking":',
    "        print(block.thinking)",
)

#: The source, whether its fix is safe, and what the fixed file holds.
FIXES = {
    "THK201": (KEEPS_THINKING, True, '"redacted_thinking"'),
    "THK303": (
        request('thinking={"type": "adaptive", "budget_tokens": 2000},'),
        True,
        '"adaptive"}',
    ),
    "THK305": (
        UPDATES.replace("client.", "client.beta."),
        True,
        'betas=["thinking-display-updates',
    ),
    "THK103": (DROPS_TOOLS, False, 'tool_choice={"type": "none"}'),
    "THK207": (reading("", "return reply.content[0].text"), False, '.type == "text"'),
    "THK208": (SHOWS_THINKING, False, '"display": "summarized"'),
    "THK301": (WARNING.replace("opus-4-6", "opus-5-5"), False, '{"type": "adaptive"}'),
    "THK306": (ERROR, False, "max_tokens=8000,\n        messages="),
    "THK310": (reading("", "return reply").replace("8000", "64000"), False, "get_final_message()"),
    "THK312": (WARNING, False, '{"type": "adaptive"}'),
}


@pytest.mark.parametrize("code", FIXES)
def test_the_fix_clears_the_finding(workspace, code):
    source, safe, expected = FIXES[code]
    (finding,) = workspace.write({"app.py": with_own_client(source)}).findings()
    assert (finding["code"], finding["fix"] and finding["fix"]["safe"]) == (code, safe)
    result = workspace.command("--fix", *([] if safe else ["--unsafe-fixes"]))
    assert (result.status, result.out) == (0, "")
    fixed = workspace.read("app.py")
    assert expected in fixed
    compile(fixed, "app.py", "exec")
    workspace.run("--fix", "--unsafe-fixes")
    assert workspace.read("app.py") == fixed


def test_a_branch_that_reads_the_thinking_text_is_not_widened(workspace):
    rebuilt = '{"type": "thinking", "thinking": block.thinking, "signature": block.signature}'
    source = KEEPS_THINKING.replace("[block for", f"[{rebuilt} for")
    workspace.write({"app.py": source.replace('in ("thinking", "text")', '== "thinking"')})
    (finding,) = workspace.findings("--select", "THK201")
    assert finding["fix"] is None
