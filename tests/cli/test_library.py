import json
from dataclasses import asdict
from pathlib import Path

import pytest

import lint_thinking
from tests.samples import ACROSS_FILES, ERROR, HELD_BACK, WARNING


def test_findings_have_the_fields_of_the_json_output(workspace):
    workspace.write(ACROSS_FILES)
    (finding,) = lint_thinking.lint(["."])
    fields = asdict(finding, dict_factory=lambda pairs: {k: v for k, v in pairs if k != "cell"})
    assert isinstance(finding, lint_thinking.Finding)
    assert [json.loads(json.dumps(fields))] == workspace.findings()


def test_one_path_needs_no_list(workspace):
    workspace.write({"a.py": ERROR, "b.py": ERROR})
    assert [f.path for f in lint_thinking.lint("a.py")] == ["a.py"]
    assert [f.path for f in lint_thinking.lint(Path("b.py"))] == ["b.py"]
    assert lint_thinking.lint([]) == []


def test_keywords_act_as_the_flags(workspace):
    workspace.write({"a.py": ERROR, "b.py": WARNING, "c.py": HELD_BACK})
    workspace.configure('select = ["THK312"]')

    def codes(**keywords):
        return [finding.code for finding in lint_thinking.lint(**keywords)]

    assert codes() == ["THK312"]
    assert codes(select=["THK306"]) == ["THK306"]
    assert codes(extend_select=["THK106"], strict=True) == ["THK312", "THK106"]
    assert codes(isolated=True, ignore=["THK312"]) == ["THK306"]
    assert codes(select=["THK301"], target_models=["claude-opus-5-5"]) == ["THK301"]


def test_a_mistake_raises(workspace):
    with pytest.raises(lint_thinking.UsageError, match="THK306"):
        lint_thinking.lint(select=["THK3066"])


def test_check_requests(workspace):
    body = {
        "model": "claude-opus-5-5",
        "max_tokens": 9,
        "messages": [{"role": "user", "content": "a"}],
    }
    (finding,) = lint_thinking.check_requests([body, body | {"temperature": 0.2}])
    assert (finding.code, finding.line) == ("THK306", 2)
    with pytest.raises(lint_thinking.UsageError, match="list"):
        lint_thinking.check_requests(body)
