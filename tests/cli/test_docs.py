"""Keeps the README and the manual true."""

import re
import shlex

import pytest
import yaml

import lint_thinking
from lint_thinking.cli import main
from lint_thinking.project.config import _READERS
from tests.samples import ERROR
from tests.workspace import REPOSITORY, SCRIPTS


def page(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


def snippets(name, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page(name))


def test_the_readme_shows_real_output(workspace, monkeypatch):
    command, shown = snippets("README.md", "console")[0].split("\n", 1)
    monkeypatch.chdir(REPOSITORY)
    result = workspace.command(*shlex.split(command)[2:])
    assert shown == result.out + result.err, f"paste the output of `{command}` into README.md"


def test_the_page_on_the_map_shows_real_output(workspace, monkeypatch):
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page("docs/map.md"))
    for language, text in blocks:
        first, rest = text.split("\n", 1)
        if language == "python":
            workspace.write({first.removeprefix("# "): rest})
        elif language == "toml":
            workspace.write({"pyproject.toml": text})
        else:
            monkeypatch.chdir(REPOSITORY if first.endswith("examples") else workspace.root)
            result = workspace.run(*shlex.split(first)[2:])
            assert rest == result.out + result.err, f"paste the output of `{first}` into the page"


def test_the_example_has_its_three_faults(workspace, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    assert sorted(f["code"] for f in workspace.findings("examples")) == [
        "THK101",
        "THK106",
        "THK201",
    ]


def test_ci_runs_the_readmes_test_command():
    assert snippets("README.md", "sh")[1].strip() in page(".ci/run")


def test_all_that_is_public_is_documented():
    flags = [option.opts[-1] for option in main.params if option.opts[0].startswith("-")]
    manual = page("docs/command-line.md")
    names = [*flags, *_READERS, *lint_thinking.__all__]
    assert [
        name for name in names if f"`{name}`" not in manual and f"`--{name}`" not in manual
    ] == []
    inputs = yaml.safe_load(page("action.yml"))["inputs"]
    assert [name for name in inputs if f"| `{name}` |" not in page("docs/integrations.md")] == []


def test_links_lead_to_files():
    for file in (REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page(file)):
            assert (file.parent / target).exists(), f"{file.name} links to {target}"


def test_the_settings_are_accepted(workspace):
    (settings,) = snippets("docs/command-line.md", "toml")
    workspace.write({"pyproject.toml": settings, "a.py": ERROR, "scripts/old/b.py": ERROR})
    assert workspace.found() == ["a.py THK306"]


@pytest.mark.parametrize(
    ("start", "schema"), [("on:", "github-workflows"), ("lint-thinking:", "gitlab-ci")]
)
def test_the_ci_snippets_fit_their_schemas(workspace, start, schema):
    found = [text for text in snippets("docs/integrations.md", "yaml") if text.startswith(start)]
    files = {f"{number}.yml": text for number, text in enumerate(found)}
    check = (str(SCRIPTS / "check-jsonschema"), "--builtin-schema", f"vendor.{schema}")
    result = workspace.write(files).spawn(*check, *files)
    assert result.status == 0, result.out + result.err


def test_the_gitlab_snippet_writes_its_report(workspace):
    job = yaml.safe_load(snippets("docs/integrations.md", "yaml")[-1])["lint-thinking"]
    workspace.write({"app.py": ERROR, "tools/lint-thinking/examples/a.py": ERROR})
    assert workspace.command(*shlex.split(job["script"][-1])[1:]).status == 1
    assert workspace.read(job["artifacts"]["reports"]["codequality"]).count("check_name") == 1
