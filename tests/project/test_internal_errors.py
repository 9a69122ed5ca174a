"""Our own faults, and runs that are cut short."""

import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

import lint_thinking
from lint_thinking.checks import all_rules
from lint_thinking.project import workers
from lint_thinking.syntax import parse
from tests.samples import CLEAN, ERROR, WARNING
from tests.workspace import COMMAND

SLOW = CLEAN + "x = [f(a.b, c) for a in d]\n" * 60_000


def test_a_fault_in_a_rule_names_the_file_and_loses_nothing_else(workspace, monkeypatch):
    rule = all_rules()["THK306"]

    def check(facts):
        if any(request.at.path == "b.py" for request in facts.requests):
            raise KeyError("oops")
        return rule.check(facts)

    monkeypatch.setitem(all_rules(), "THK306", replace(rule, check=check))
    workspace.write({"a.py": ERROR, "b.py": WARNING, "c.py": ERROR + "# never cached\n"})
    for _ in range(2):
        result = workspace.run("--format=json", "--exit-zero", "--quiet")
        assert result.status == 2
        assert [finding["code"] for finding in result.json] == ["THK306", "THK312", "THK306"]
        assert result.err.startswith("lint-thinking: b.py: internal error in THK306: KeyError")
    assert workspace.run("--ignore", "THK306").status == 1


@pytest.mark.parametrize("fault", [TypeError, BaseException])
def test_a_fault_in_one_file_loses_nothing_else(workspace, monkeypatch, fault):
    summarize = parse.summarize

    def failing(text):
        if "cursed" in text:
            raise fault("oops")
        return summarize(text)

    monkeypatch.setattr(parse, "summarize", failing)
    workspace.write({"a.py": CLEAN + "# cursed\n", "b.py": ERROR})
    with pytest.raises(lint_thinking.InternalError, match=r"a\.py: internal error") as caught:
        lint_thinking.lint()
    assert [finding.path for finding in caught.value.findings] == ["b.py"]


class TimerOfHangs(threading.Timer):
    """Its time is up when its worker says that it hangs, however slow the machine is."""

    def run(self):
        sign = f"../hung-{self.function.__self__._process.pid}"
        while not self.finished.wait(0.02):
            if os.path.exists(sign):
                self.function()


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        ("os.kill(os.getpid(), 9)", "the parser stopped"),
        ("(os.mkdir(f'../hung-{os.getpid()}'), time.sleep(9999))", "limit of 60 seconds"),
    ],
)
def test_a_parser_that_dies_or_hangs_costs_one_file(workspace, monkeypatch, mishap, words, jobs):
    start = workers._START.replace(
        "serve()",
        "import os, time, lint_thinking.project.parsing as p; parse = p.parse; "
        f"p.parse = lambda text: {mishap} if 'cursed' in text else parse(text); serve()",
    )
    workspace.write({"a.py": ERROR + "# cursed\n", "b.py": ERROR})
    flags = ("--jobs", jobs, "--cache-dir", "../cache")
    with monkeypatch.context() as patch:
        patch.setattr(workers, "_START", start)
        patch.setattr(workers, "_WORTH_A_WORKER", 1)
        patch.setattr(workers.threading, "Timer", TimerOfHangs)
        lost, other = workspace.findings(*flags)
    assert (lost["code"], other["code"]) == ("THK001", "THK306")
    assert words in lost["message"]
    assert workspace.found(*flags) == ["a.py THK306", "b.py THK306"]


def eventually(condition):
    deadline = time.monotonic() + 600
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value


def running_in_session(session):
    found = []
    for entry in filter(str.isdigit, os.listdir("/proc")):
        try:
            state, _, _, owner = (
                Path(f"/proc/{entry}/stat").read_text().rpartition(")")[2].split()[:4]
            )
        except OSError:
            continue
        if int(owner) == session and state != "Z":
            found.append(int(entry))
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("whole_group", [True, False])
def test_ctrl_c_ends_cleanly_and_leaves_no_worker(workspace, whole_group):
    workspace.write({"a.py": SLOW, "b.py": SLOW + "\n"})
    process = subprocess.Popen(
        [COMMAND, "--jobs=2", "--no-cache"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        # A shell starts background jobs with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert eventually(lambda: len(running_in_session(process.pid)) == 3)
    (os.killpg if whole_group else os.kill)(process.pid, signal.SIGINT)
    assert process.communicate(timeout=600)[0] == b""
    assert process.returncode == 130
    assert running_in_session(process.pid) == []


def test_a_closed_pipe_ends_quietly(workspace):
    workspace.write({"app.py": ERROR})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([COMMAND], stdout=writer, stderr=subprocess.PIPE, timeout=600)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
