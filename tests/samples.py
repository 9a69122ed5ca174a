"""Small programs with known findings, for tests of everything around the analysis."""

import json


def request(extra="", model='"claude-opus-5-5"', name="ask"):
    """A function that makes one request. `extra` is on line 5."""
    return (
        f"def {name}(client):\n"
        "    return client.messages.create(\n"
        f"        model={model},\n"
        "        max_tokens=8000,\n"
        f"        {extra}\n"
        '        messages=[{"role": "user", "content": "Hello"}],\n'
        "    )\n"
    )


def with_own_client(source):
    """A client that is passed in may have any timeout and any headers."""
    return "import anthropic\nclient = anthropic.Anthropic()\n" + source.replace("(client)", "()")


CLEAN = request()
#: THK306, an error on line 5, with an unsafe fix.
ERROR = request("temperature=0.2,")
#: THK312, a warning on line 5.
WARNING = request('thinking={"type": "enabled", "budget_tokens": 2000},', '"claude-opus-4-6"')
#: THK001.
BROKEN = CLEAN.replace("(client):", "(client:")
#: THK306 in `app.py`, which the model in `models.py` causes.
ACROSS_FILES = {
    "app.py": request("temperature=0.2,", "MODEL") + "\n\nfrom models import MODEL\n",
    "models.py": 'MODEL = "claude-opus-5-5"\n',
}
#: THK106 on line 5, held back because only the replies' text is kept.
HELD_BACK = """\
def chat(client, questions):
    messages = []
    for question in questions:
        messages.append({"role": "user", "content": question})
        del messages[:-9]
        reply = client.messages.create(model="claude-opus-5-5", max_tokens=900, messages=messages)
        text = "".join(block.text for block in reply.content if block.type == "text")
        messages.append({"role": "assistant", "content": text})
"""


def notebook(*cells):
    """A cell that starts with `#md` is Markdown."""
    rows = [
        {
            "cell_type": "markdown" if cell.startswith("#md") else "code",
            "metadata": {},
            "source": cell.splitlines(keepends=True),
        }
        for cell in cells
    ]
    metadata = {"kernelspec": {"name": "python3", "language": "python"}}
    return json.dumps({"cells": rows, "metadata": metadata, "nbformat": 4}, indent=1)
