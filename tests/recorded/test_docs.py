"""Runs the code in docs/recorded-requests.md, through the real SDK and the real command."""

import json
import subprocess
import sys
from functools import partial

import anthropic

from tests.fake_api import FakeApi
from tests.pages import ROOT, example

PAGE = (ROOT / "docs/recorded-requests.md").read_text("utf-8")


def test_the_capture_recipe(monkeypatch, tmp_path):
    on_mock = partial(anthropic.DefaultHttpxClient, transport=FakeApi().transport)
    mocked = partial(anthropic.Anthropic, api_key="SECRET", http_client=on_mock())
    monkeypatch.setattr(anthropic, "Anthropic", mocked)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example(PAGE, "Capturing requests"), names)

    messages = [{"role": "user", "content": "Hello"}]
    request = {"model": "claude-opus-5-5", "max_tokens": 99, "messages": messages}
    reply = names["client"].messages.create(system="It is Monday.", **request)
    messages += [{"role": "assistant", "content": reply.content}, messages[0]]
    with names["client"].beta.messages.stream(system="It is Friday.", **request) as stream:
        stream.until_done()
    names["client"].middleware[-1].__self__.flush()

    assert "SECRET" not in (tmp_path / "requests.jsonl").read_text()
    command = [sys.executable, "-m", "lint_thinking", "--requests", "requests.jsonl", "--format"]
    runs = {
        name: subprocess.run([*command, name], capture_output=True, text=True)
        for name in ("json", "full", "sarif")
    }
    [finding] = json.loads(runs["json"].stdout)
    assert (finding["code"], finding["path"], finding["line"]) == ("THK101", "requests.jsonl", 2)
    assert all(run.returncode == 1 and "signed-" not in run.stdout for run in runs.values())


def test_the_recipe_for_tests(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {"client": FakeApi().client()}
    exec(example(PAGE, "In your own tests"), names)
    records = names["recorder"].records
    del records[1]["request"]["messages"][1]["content"][1]
    [finding] = names["lint_thinking"].check_requests(records)
    assert (finding.code, finding.line) == ("THK201", 2)
