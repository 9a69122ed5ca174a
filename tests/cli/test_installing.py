"""The ways that users get the command. These tests need a package index."""

import os
import shutil
import sys

import pytest
import yaml

from tests.cli.test_docs import snippets
from tests.project import test_new_findings as new
from tests.samples import ERROR, notebook
from tests.workspace import REPOSITORY, SCRIPTS, Workspace

SHIPPED = ("lint_thinking", "rules", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml")
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())

AGENT = """\
from prompts import system_prompt

def chat(client, questions):
    messages = []
    for question in questions:
        messages.append({"role": "user", "content": question})
        reply = client.messages.create(
            model="claude-opus-5-5", max_tokens=900, system=system_prompt(), messages=messages
        )
        messages.append({"role": "assistant", "content": reply.content})
"""
PROMPTS = 'import time\n\ndef system_prompt():\n    return "Be brief."\n'


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository that holds today's files, committed or not."""
    root = tmp_path_factory.mktemp("clone")
    for name in SHIPPED:
        if (REPOSITORY / name).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(REPOSITORY / name, root / name, ignore=ignore)
        else:
            shutil.copy(REPOSITORY / name, root)
    return Workspace(root).commit().root


def succeeds(workspace, *command, **options):
    result = workspace.spawn(*map(str, command), **options)
    assert result.status == 0, result.out + result.err
    return result


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_works_outside_the_checkout(workspace, clone, source):
    target = f"git+{clone.as_uri()}"
    if source == "wheel":
        # With no --wheel, it is built from the source distribution, which proves that too.
        succeeds(workspace, sys.executable, "-m", "build", "--no-isolation", "-o", "../dist", clone)
        (target,) = (workspace.root.parent / "dist").glob("*.whl")
    succeeds(workspace, sys.executable, "-m", "venv", "--without-pip", "../env")
    pip = (sys.executable, "-m", "pip", "--python", "../env/bin/python")
    succeeds(workspace, *pip, "install", "--quiet", "--no-compile", target)
    command = "../env/bin/lint-thinking"
    assert workspace.write({"app.py": ERROR}).spawn(command).out.startswith("app.py:5:")
    page = (REPOSITORY / "rules/THK306.md").read_text(encoding="utf-8")
    assert succeeds(workspace, command, "--explain", "THK306").out == page


def test_pre_commit_sees_a_fault_from_whichever_file_is_staged(workspace, clone):
    def hook(name, text):
        workspace.git("reset", "-q", "--hard")
        workspace.write({name: text}).git("add", name)
        home = {"PRE_COMMIT_HOME": str(workspace.root.parent / "pre-commit")}
        return workspace.spawn(str(SCRIPTS / "pre-commit"), "try-repo", str(clone), env=home)

    workspace.write({"agent.py": AGENT, "prompts.py": PROMPTS, "unstaged.py": ERROR}).commit()
    result = hook("agent.py", AGENT + "        messages = messages[-9:]\n")
    assert (result.status, "THK106" in result.out, "THK306" in result.out) == (1, True, False)
    result = hook("prompts.py", PROMPTS.replace('"Be brief."', 'f"It is {time.time()}."'))
    assert (result.status, "THK101" in result.out, "THK306" in result.out) == (1, True, False)


def test_pre_commit_with_a_baseline_stops_only_what_is_new(workspace, clone):
    def hook(files):
        workspace.git("reset", "-q", "--hard")
        workspace.write(files).git("add", *files)
        home = {"PRE_COMMIT_HOME": str(workspace.root.parent / "pre-commit")}
        return workspace.spawn(str(SCRIPTS / "pre-commit"), "try-repo", str(clone), env=home)

    workspace.write(new.PROJECT).run("--write-baseline", new.BASELINE)
    workspace.configure(f'baseline = "{new.BASELINE}"').commit()
    for name in ("another model", "another caller", "a second cut", "a type leaves a constant"):
        files, code = new.FAULTS[name]
        result = hook(files)
        assert (result.status, code in result.out) == (1, True)
    assert hook(new.HARMLESS["an unrelated argument"]).status == 0


def test_the_documented_pre_commit_snippet_works_as_pasted(workspace, clone):
    (workspace.root.parent / "lint-thinking").symlink_to(clone)
    snippet = snippets("docs/integrations.md", "yaml")[0]
    workspace.configure('extend-exclude = ["old.py"]').write({".pre-commit-config.yaml": snippet})
    workspace.write({"n.ipynb": notebook(ERROR), "old.py": ERROR}).commit()
    home = {"PRE_COMMIT_HOME": str(workspace.root.parent / "pre-commit")}
    result = workspace.spawn(str(SCRIPTS / "pre-commit"), "run", "--all-files", env=home)
    assert (result.status, result.out.count("THK306")) == (1, 1)
    assert "n.ipynb:cell 1:5:" in result.out


def test_the_hook_manifest_is_valid_and_takes_notebooks(workspace):
    manifest = REPOSITORY / ".pre-commit-hooks.yaml"
    succeeds(workspace, SCRIPTS / "pre-commit", "validate-manifest", manifest)
    (hook,) = yaml.safe_load(manifest.read_text())
    assert hook["types_or"] == ["python", "jupyter"]


def test_the_action_is_valid_and_pastes_no_input_into_a_script(workspace):
    schema = ("--builtin-schema", "vendor.github-actions")
    succeeds(workspace, SCRIPTS / "check-jsonschema", *schema, REPOSITORY / "action.yml")
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


def run_step(workspace, step, runner, **given):
    """As the runner starts a bash step."""
    inputs = {name: given.get(name, row["default"]) for name, row in ACTION["inputs"].items()}
    env = {
        name: inputs[value.removeprefix("${{ inputs.").removesuffix(" }}")]
        for name, value in step["env"].items()
    }
    bash = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
    return workspace.spawn(*bash, step["run"], env=runner | env)


def test_the_actions_steps(workspace, clone):
    workspace.write({"src/old.py": ERROR, "venv.py": "open('imported', 'w')"}).commit()
    workspace.write({"my src/new.py": ERROR, "other.py": ERROR})
    temporary = workspace.root.parent
    runner = {
        "RUNNER_TEMP": str(temporary),
        "GITHUB_ACTION_PATH": str(clone),
        "GITHUB_ENV": str(temporary / "env"),
        "GITHUB_STEP_SUMMARY": str(temporary / "summary.md"),
    }
    install, lint = ACTION["runs"]["steps"]
    result = run_step(workspace, install, runner, python=sys.executable)
    assert result.status == 0, result.err
    runner |= dict(line.split("=", 1) for line in workspace.read("../env").splitlines())

    given = {"paths": 'src "my src"', "since": "main", "sarif-file": "out/a b.sarif"}
    result = run_step(workspace, lint, runner, **given)
    (annotation,) = result.out.splitlines()
    assert result.status == 1
    assert annotation.startswith("::error file=my src/new.py,line=5,")
    assert "my%20src/new.py" in workspace.read("out/a b.sarif")
    assert workspace.read("../summary.md").count("| error |") == 1

    assert run_step(workspace, lint, runner).out.count("::error") == 3
    assert run_step(workspace, lint, runner, args="--ignore THK306").status == 0
    for name in ("paths", "args", "since"):
        assert run_step(workspace, lint, runner, **{name: "$(touch ran); touch ran"}).status == 2
    assert not {"ran", "imported"} & set(os.listdir())
