"""Writes small programs around one request, for the tests of THK3xx."""

import tempfile
from pathlib import Path
from textwrap import dedent

from click.testing import CliRunner

from lint_thinking.cli import main
from tests.support import codes, findings

CLIENT = "import anthropic\n\nclient = anthropic.Anthropic()\n"
HI = '[{"role": "user", "content": "Hi"}]'
ADAPTIVE = {"type": "adaptive"}
MANUAL = {"type": "enabled", "budget_tokens": 2048}
TOOLS = [{"name": "lookup", "input_schema": {"type": "object"}}]
USER = {"role": "user", "content": "Hi"}


def request(model="claude-opus-5-5", method="messages.create", **fields):
    """A program that makes one call with these literal values."""
    fields = {"model": model, "max_tokens": 4096, "messages": [USER]} | fields
    keywords = "".join(f"    {k}={v!r},\n" for k, v in fields.items() if v is not ...)
    return f"{CLIENT}reply = client.{method}(\n{keywords})\n"


def program(body):
    """The body, after a `client` and a list of messages called `HI`."""
    return f"{CLIENT}HI = {HI}\n{dedent(body)}"


def rejected(files, **options):
    return codes(files, select=["THK3"], **options)


def only(files, **options):
    [finding] = findings(files, select=["THK3"], **options)
    return finding


def line_of(source, finding):
    return source.splitlines()[finding.line - 1]


def fixed(source, *flags):
    """The source after `--fix`, which a second run must leave alone."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "app.py")
        path.write_bytes(source.encode())
        results = []
        for _ in range(2):
            arguments = ["--fix", *flags, "--select=THK3", "--isolated", "--no-cache", "--jobs=1"]
            run = CliRunner().invoke(main, [*arguments, "--exit-zero", str(path)])
            assert run.exit_code == 0, run.output
            results.append(path.read_bytes().decode())
        assert results[0] == results[1]
        compile(results[0], "app.py", "exec")
        return results[0]
