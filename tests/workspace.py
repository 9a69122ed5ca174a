"""A scratch project, and the command run in it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from lint_thinking.cli import main

REPOSITORY = Path(__file__).parent.parent
SCRIPTS = Path(sys.executable).parent
COMMAND = str(SCRIPTS / "lint-thinking")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@dataclass
class Workspace:
    root: Path

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def configure(self, settings):
        return self.write({"pyproject.toml": f"[tool.lint-thinking]\n{settings}\n"})

    def run(self, *arguments, stdin=None, env=None):
        """The command's `main` in this process, where a test can patch it."""
        result = CliRunner().invoke(main, arguments, stdin, env, catch_exceptions=False)
        return Result(result.exit_code, result.stdout_bytes.decode(), result.stderr)

    def spawn(self, *command, stdin="", env=None):
        """Any program, as a process in the working directory."""
        done = subprocess.run(
            command,
            input=stdin.encode(),
            env=os.environ | (env or {}),
            capture_output=True,
            timeout=600,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert "Traceback" not in result.err, result.err
        return result

    def command(self, *arguments, **options):
        """The installed command."""
        return self.spawn(COMMAND, *arguments, **options)

    def findings(self, *arguments, **options):
        result = self.run("--format", "json", *arguments, **options)
        assert result.status in (0, 1), result.err
        return result.json

    def found(self, *arguments, **options):
        """Each finding as `path code`."""
        return [f"{f['path']} {f['code']}" for f in self.findings(*arguments, **options)]

    def git(self, *arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        result = self.spawn("git", "-C", str(self.root), *identity, *arguments)
        assert result.status == 0, result.err
        return result.out

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change")
        return self
