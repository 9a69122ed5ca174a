import json
import sys
from textwrap import dedent

import pytest

import lint_thinking
from lint_thinking.checks import all_rules
from tests.samples import ACROSS_FILES, CLEAN, ERROR, HELD_BACK, WARNING, request


def test_a_clean_run_says_what_it_understood(workspace):
    result = workspace.write({"app.py": CLEAN, "other.py": ""}).command()
    assert (result.status, result.out) == (0, "")
    assert result.err == "Checked 2 files: 1 request, 0 conversations. No findings.\n"


def test_a_finding_is_one_line_that_ends_in_its_link(workspace):
    result = workspace.write({"app.py": ERROR}).command()
    (line,) = result.out.splitlines()
    assert result.status == 1
    assert line.startswith("app.py:5:")
    assert line.split()[1] == "THK306"
    assert line.endswith(all_rules()["THK306"].url)
    assert "Found 1 error." in result.err


@pytest.mark.parametrize(
    ("source", "flags", "status"),
    [
        (WARNING, [], 1),
        (WARNING, ["--fail-on", "error"], 0),
        (ERROR, ["--fail-on", "error"], 1),
        (ERROR, ["--exit-zero"], 0),
    ],
    ids=range(4),
)
def test_exit_status(workspace, source, flags, status):
    result = workspace.write({"app.py": source}).run(*flags)
    assert result.status == status
    assert result.out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["missing.py", "--exit-zero"], "no such file or folder: missing.py"),
        (["--selct", "THK1"], "--select"),
        (["--format", "xml"], "concise"),
        (["--jobs", "0"], "--jobs"),
        (["--fix", "--diff"], "cannot be used together"),
        (["--fix", "-"], "Use --diff"),
        (["--unsafe-fixes"], "needs --fix"),
        (["--stdin-filename", "a.py"], "needs the path"),
        (["--isolated", "--config", "pyproject.toml"], "cannot be used together"),
        (["--per-file-ignores", "THK306"], "PATTERN:RULES"),
        (["--explain", "THK3066"], "Did you mean 'THK306'?"),
        (["--target-model", "claude-opus-55"], "claude-opus-5-5"),
        (["--requests", "missing.jsonl"], "cannot read missing.jsonl"),
        (["--requests", "-", "."], "no other paths"),
        (["--output-file", "pyproject.toml/out"], "cannot write"),
    ],
    ids=str,
)
def test_bad_usage_exits_2_with_the_cause(workspace, flags, words):
    result = workspace.run(*flags)
    assert (result.status, result.out) == (2, "")
    assert words in result.err


def test_held_back_spots_are_named_and_strict_reports_them(workspace):
    result = workspace.write({"app.py": HELD_BACK}).run()
    assert (result.status, result.out) == (0, "")
    assert "1 request, 1 conversation" in result.err
    (line,) = [line for line in result.err.splitlines() if "app.py:5 THK106: " in line]
    assert line.endswith("; --strict reports it")
    (finding,) = workspace.findings("--strict")
    assert (finding["code"], finding["severity"]) == ("THK106", "warning")


def test_the_summary_names_five_spots_and_verbose_all(workspace):
    workspace.write({f"app{number}.py": HELD_BACK for number in range(7)})
    assert workspace.run().err.count("THK106") == 5
    assert "and 2 more" in workspace.run().err
    assert workspace.run("--verbose").err.count("THK106") == 7


def test_verbose_lists_what_was_not_resolved(workspace):
    workspace.write({"app.py": request(model="choose_model()")})
    assert "1 value not resolved; --verbose" in workspace.run().err
    assert "Not resolved:\n  app.py:" in workspace.run("--verbose").err


def test_quiet_prints_only_findings(workspace):
    result = workspace.write({"app.py": ERROR}).run("--quiet")
    assert (result.status, result.err, result.out.count("\n")) == (1, "", 1)


def test_statistics_never_spoil_a_machine_format(workspace):
    workspace.write({"a.py": ERROR, "b.py": ERROR})
    row = "2  THK306  unsupported-sampling\n"
    assert workspace.run("--statistics").out.endswith(row)
    result = workspace.run("--statistics", "--format", "json")
    assert len(result.json) == 2
    assert row in result.err


def test_standard_input(workspace):
    assert workspace.command("-", stdin=ERROR).out.startswith("stdin:5:")


def test_standard_input_stands_in_for_a_file_of_the_project(workspace):
    workspace.write({**ACROSS_FILES, "app.py": CLEAN})
    for name in ("app.py", "new/unsaved.py"):
        found = workspace.found("-", "--stdin-filename", name, stdin=ACROSS_FILES["app.py"])
        assert found == [f"{name} THK306"]


def test_output_file(workspace):
    workspace.write({"app.py": ERROR})
    result = workspace.command("--output-file", "out/report.txt", env={"FORCE_COLOR": "1"})
    assert (result.status, result.out) == (1, "")
    assert workspace.read("out/report.txt") == workspace.run().out


def test_a_target_model_shows_what_an_upgrade_breaks(workspace):
    workspace.write({"app.py": request("temperature=0.2,", '"claude-haiku-4-5"')})
    assert workspace.found() == []
    assert workspace.found("--target-model", "claude-opus-5-5") == ["app.py THK306"]


def test_reference_flags(workspace):
    assert workspace.command("--version").out == f"lint-thinking {lint_thinking.__version__}\n"
    listed = workspace.run("--list-rules").out.splitlines()
    assert [line.split()[0] for line in listed] == list(all_rules())
    for selector in ("THK002", "thk002", "unused-suppression"):
        assert workspace.run("--explain", selector).out.startswith("# THK002 unused-suppression")
    assert "\nclaude-opus-5-5 " in workspace.run("--list-models").out


def test_python_m_imports_nothing_from_the_checked_folder(workspace):
    trap = "open('imported', 'w')\n"
    names = ("click", "json", "typing", "libcst", "dataclasses", "msvcrt", "sitecustomize")
    workspace.write({"app.py": ERROR, **{f"{name}.py": trap for name in names}})
    result = workspace.spawn(sys.executable, "-m", "lint_thinking", "--no-cache")
    assert result.out.startswith("app.py:5:")
    assert not (workspace.root / "imported").exists()


def test_a_log_of_requests(workspace):
    body = {
        "model": "claude-opus-5-5",
        "max_tokens": 9,
        "messages": [{"role": "user", "content": "a"}],
    }
    log = f"{json.dumps(body)}\nnot json\n{json.dumps(body | {'temperature': 0.2})}\n"
    workspace.write({"log.jsonl": log})
    result = workspace.command("--requests", "log.jsonl", "--format", "json")
    found = [(f["path"], f["line"], f["code"]) for f in result.json]
    assert (result.status, found) == (1, [("log.jsonl", 2, "THK001"), ("log.jsonl", 3, "THK306")])
    assert workspace.found("--requests", "-", "--ignore", "THK0", stdin=log) == ["stdin THK306"]
    for name in ("full", "github", "gitlab", "sarif"):
        assert "temperature=0.2" in workspace.run("--requests", "log.jsonl", "--format", name).out


@pytest.mark.parametrize("flag", ["--output-file", "--write-baseline"])
@pytest.mark.parametrize("target", ["a.py", "./sub/../a.py", "link.txt", "other.py"])
def test_a_checked_file_is_never_written_over(workspace, flag, target):
    workspace.write({"a.py": ERROR, "other.py": ERROR, "sub/b.py": ""})
    (workspace.root / "link.txt").symlink_to("a.py")
    result = workspace.run("a.py", flag, target)
    assert (result.status, workspace.read(target)) == (2, ERROR)
    assert "is being checked" in result.err


@pytest.mark.parametrize("name", ["pyproject.toml", "lint.toml"])
def test_settings_are_never_written_over(workspace, name):
    settings = "[tool.lint-thinking]\nstrict = true\n"
    workspace.write({"pyproject.toml": settings, "lint.toml": settings})
    result = workspace.run("--config", "lint.toml", "--output-file", name)
    assert (result.status, workspace.read(name)) == (2, settings)
    assert "holds settings" in result.err


def test_an_unreadable_file_is_not_also_said_to_have_no_request(workspace):
    workspace.write({"app.py": b"import anthropic  # caf\xe9\nclient.messages.create(**body)\n"})
    result = workspace.run()
    assert "THK001" in result.out
    assert "no request was found" not in result.err


def test_a_partial_baseline_says_what_it_kept(workspace):
    source = "client.messages.create(model='claude-opus-5-5', messages=[], temperature=0)\n"
    workspace.write({"one.py": source, "two.py": source})
    workspace.run("--write-baseline", "known.json")
    result = workspace.run("--write-baseline", "known.json", "one.py")
    assert "Wrote 1 finding to known.json, and kept 1 that this run did not check." in result.err


def test_a_named_history_with_no_request_names_the_setting_that_is_missing(workspace):
    workspace.write({"store.py": "ROWS = []\ndef trim():\n    del ROWS[:-10]\n"})
    result = workspace.run("--histories", "store.ROWS")
    assert "it reaches no request, and `replays-thinking` is not set" in result.err


def test_a_checked_log_is_never_written_over(workspace):
    workspace.write({"log.jsonl": "{}\n"})
    result = workspace.run("--requests", "log.jsonl", "--output-file", "log.jsonl")
    assert (result.status, workspace.read("log.jsonl")) == (2, "{}\n")


def test_a_call_that_is_left_to_other_vendors_is_listed(workspace):
    source = """
        import boto3

        MENU = ["amazon.nova-pro-v1:0"]

        def ask(model, messages):
            return boto3.client("bedrock-runtime").converse(modelId=model, messages=messages)
    """
    workspace.write({"ask.py": dedent(source)})
    assert "no Claude model is seen to reach it" in workspace.run("--verbose").err
    assumed = workspace.run("--verbose", "--assume-model", "claude-opus-5-5")
    assert "no Claude model" not in assumed.err
