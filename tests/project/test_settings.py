import pytest

from lint_thinking.checks import all_rules
from lint_thinking.project.selection import is_enabled
from lint_thinking.settings import Settings
from tests.samples import ERROR, WARNING, request

BOTH = ["a.py THK306", "tests/deep/b.py THK312"]
FIRST, SECOND = BOTH[:1], BOTH[1:]


@pytest.fixture
def project(workspace):
    return workspace.write({"a.py": ERROR, "tests/deep/b.py": WARNING})


@pytest.mark.parametrize(
    ("settings", "flags", "found"),
    [
        ("", "", BOTH),
        ("", "--select THK30", FIRST),
        ("", "--select unsupported-sampling,THK312", BOTH),
        ("", "--select THK306 --select THK312", BOTH),
        ("", "--ignore THK3", []),
        ("", "--select THK306 --ignore THK3", FIRST),
        ("", "--select THK3 --ignore THK306", SECOND),
        ("", "--select THK306 --ignore THK306", []),
        ('select = ["THK306"]', "--select THK312", SECOND),
        ('select = ["THK306"]', "--extend-select THK312", BOTH),
        ('ignore = ["THK306"]', "--ignore THK312", FIRST),
        ('extend-ignore = ["THK306"]', "--extend-ignore THK312", []),
        ('ignore = ["THK3"]', "--isolated", BOTH),
        ('per-file-ignores = {"tests/*" = ["THK3"]}', "", FIRST),
        ('per-file-ignores = {"b.py" = ["THK306"], "./a.py" = ["THK306"]}', "", SECOND),
        ("", "--per-file-ignores tests/*:THK301,THK312,a.py:THK1", FIRST),
    ],
)
def test_selection(project, settings, flags, found):
    assert project.configure(settings).found(*flags.split()) == found


def test_an_opt_in_rule_runs_only_when_selected():
    code = next(code for code, rule in all_rules().items() if rule.opt_in)
    assert not is_enabled(code, Settings())
    assert not is_enabled(code, Settings(ignore=("THK306",)))
    assert is_enabled(code, Settings(extend_select=(code,)))


def test_severity_by_the_longest_prefix(project):
    project.configure('severity = {THK3 = "error", unsupported-sampling = "warning"}')
    assert [finding["severity"] for finding in project.findings()] == ["warning", "error"]
    assert project.run("a.py", "--fail-on", "error").status == 0


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('selct = ["THK1"]', "Did you mean 'select'?"),
        ('extend_select = ["THK1"]', "Did you mean 'extend-select'?"),
        ('select = "THK3"', 'Did you mean ["THK3"]?'),
        ("select = [3]", "list of strings"),
        ('select = ["thk306"]', "Did you mean 'THK306'?"),
        ('ignore = ["unsupported-sample"]', "Did you mean 'unsupported-sampling'?"),
        ('ignore = [""]', "matches no rule"),
        ('fail-on = "errors"', "Did you mean 'error'?"),
        ('severity = {THK306 = "warn"}', "Did you mean 'warning'?"),
        ('strict = "yes"', "true or false"),
        ('per-file-ignores = ["a.py"]', "expected a table"),
        ('exclude = ["[z-a]"]', "not a valid pattern"),
        ('sdk-version = "latest"', "expected a version"),
        ('wrappers = ["ask()"]', "dotted name"),
        ("baseline = 1", "file name"),
        ('target-models = ["claude-opus-55"]', "claude-opus-5-5"),
        ('models.mine = {like = "claude-opus-55"}', "claude-opus-5-5"),
        ("select = [", "not valid TOML"),
    ],
)
def test_a_mistake_exits_2_and_names_the_cure(workspace, settings, words):
    result = workspace.configure(settings).run()
    assert result.status == 2
    assert words in result.err


def test_a_misspelt_table_is_not_passed_over(workspace):
    result = workspace.write({"pyproject.toml": "[tool.lint_thinking]\n"}).run()
    assert result.status == 2
    assert "[tool.lint-thinking]" in result.err


def test_settings_saved_on_windows(project):
    text = '\ufeff# café\r\n[tool.lint-thinking]\r\n\tignore = ["THK306"]\r\n'
    assert project.write({"pyproject.toml": text}).found() == SECOND
    result = project.write({"pyproject.toml": text[1:].encode("utf-16")}).run()
    assert result.status == 2
    assert "not UTF-8" in result.err


def test_config_names_another_file(project):
    project.configure('ignore = ["THK306"]')
    project.write({"tests/lint.toml": '[tool.lint-thinking]\nexclude = ["/deep"]'})
    assert project.found("--config", "tests/lint.toml") == FIRST
    assert project.run("--config", "a.py").status == 2
    assert project.run("--config", "missing.toml").status == 2


def test_settings_follow_the_project_and_not_the_working_directory(project, monkeypatch):
    project.configure('per-file-ignores = {"tests/*" = ["THK3"]}')
    monkeypatch.chdir(project.root.parent)
    assert project.found("project") == ["project/a.py THK306"]
    monkeypatch.chdir(project.root / "tests")
    assert project.found("..") == ["../a.py THK306"]


def test_a_nested_project_has_its_own_settings_or_inherits(workspace):
    workspace.configure('ignore = ["THK306"]').write(
        {
            "heir/pyproject.toml": "[project]\nname = {{ template }}",
            "heir/a.py": ERROR,
            "own/pyproject.toml": "[tool.lint-thinking]",
            "own/a.py": ERROR,
        }
    )
    assert workspace.found() == workspace.found("heir/a.py", "own/a.py") == ["own/a.py THK306"]


def test_a_private_alias(workspace):
    workspace.write({"app.py": request("temperature=0.2,", '"house-model"')})
    assert workspace.found() == []
    workspace.configure('models.house-model = {like = "claude-opus-5-5"}')
    assert workspace.found() == ["app.py THK306"]
    assert "\nhouse-model " in workspace.run("--list-models").out


def test_sdk_version(workspace):
    workspace.write({"app.py": request("temperature=0.2,", '"claude-haiku-4-5"')})
    assert workspace.configure('sdk-version = "0.75.0"').found() == []
    assert workspace.configure('sdk-version = "1.2"').found() == ["app.py THK306"]


def test_a_wrapper_in_a_project_that_never_names_the_sdk(workspace):
    source = 'import gateway\ngateway.ask(model="claude-opus-5-5", temperature=0.2)\n'
    assert workspace.write({"app.py": source}).found() == []
    assert workspace.configure('wrappers = ["gateway.ask"]').found() == ["app.py THK306"]
