import pytest

from lint_thinking.project import checking
from tests.samples import ACROSS_FILES, CLEAN, ERROR, notebook, request, with_own_client
from tests.workspace import Workspace

SINCE = ("--since", "main")


@pytest.fixture
def branch(workspace):
    workspace.write({"old.py": ERROR, **ACROSS_FILES}).commit().git("switch", "-qc", "topic")
    return workspace


def test_committed_edited_and_untracked_lines_are_new(branch):
    branch.write({"committed.py": ERROR}).commit()
    branch.write({"old.py": ERROR.replace("ask", "first") + ERROR, "un tracked é.py": ERROR})
    result = branch.command(*SINCE, "--format=json")
    found = [(finding["path"], finding["line"]) for finding in result.json]
    assert found == [("committed.py", 5), ("old.py", 5), ("un tracked é.py", 5)]
    assert "2 in the merge base" in result.err


def test_moved_lines_new_line_ends_and_a_rename_are_not_new(branch):
    branch.git("mv", "old.py", "renamed.py")
    branch.write({"app.py": ("import os\n" + ACROSS_FILES["app.py"]).replace("\n", "\r\n")})
    assert branch.found(*SINCE) == []


def test_another_model_with_the_same_fault_is_not_new(branch):
    branch.write({"models.py": 'MODEL = "claude-sonnet-5-5"\n'})
    assert branch.found(*SINCE) == []


def test_the_users_files_and_index_are_left_alone(branch):
    branch.write({"old.py": "import os\n" + ERROR, "new.py": ERROR})
    files = [file for file in branch.root.rglob("*") if file.is_file()]
    before = [(file.read_bytes(), file.stat().st_mtime_ns) for file in files]
    assert branch.found(*SINCE) == ["new.py THK306"]
    assert [file for file in branch.root.rglob("*") if file.is_file()] == files
    assert [(file.read_bytes(), file.stat().st_mtime_ns) for file in files] == before


def test_the_merge_base_is_analysed_once(branch, monkeypatch):
    checked, check = [], checking.check_project
    monkeypatch.setattr(
        checking, "check_project", lambda *given: checked.append(1) or check(*given)
    )
    for name in ("one", "two"):
        branch.write({"new.py": request("top_k=3,", name=name)})
        assert branch.found(*SINCE, "--cache-dir", "../cache") == ["new.py THK306"]
    assert len(checked) == 3


def test_a_finding_whose_suppression_was_removed_is_new(workspace):
    workspace.write({"a.py": ERROR.replace("0.2,", "0.2,  # noqa: THK306")}).commit()
    assert workspace.write({"a.py": ERROR}).found(*SINCE) == ["a.py THK306"]


def test_settings_may_name_what_the_merge_base_lacks(branch):
    branch.write({"store.py": "ROWS = []\n", "store_user.py": ERROR})
    branch.write({"app.py": ACROSS_FILES["app.py"] + "ROWS = []\n"})
    assert branch.found(*SINCE, "--histories", "app.ROWS") == ["store_user.py THK306"]


def test_a_clone_without_the_old_files_is_refused_and_nothing_is_fetched(branch, monkeypatch):
    branch.write({"old.py": "import os\n" + ERROR}).commit()
    branch.git("config", "uploadpack.allowFilter", "true")
    branch.git("clone", "-q", "--filter=blob:none", branch.root.as_uri(), "../c")
    monkeypatch.chdir("../c")
    result = branch.run("--since", "origin/main")
    assert result.status == 2
    assert "--filter" in result.err


def test_a_line_deleted_inside_the_finding_counts(workspace):
    patient = with_own_client(request("timeout=900,").replace("8000", "64000"))
    assert workspace.write({"a.py": patient}).commit().found() == []
    workspace.write({"a.py": patient.replace("        timeout=900,\n", "")})
    assert workspace.found(*SINCE) == ["a.py THK310"]


def test_what_main_changed_meanwhile_is_not_new(branch):
    branch.git("switch", "-q", "main")
    branch.write({"old.py": CLEAN}).commit().git("switch", "-q", "topic")
    assert branch.found(*SINCE) == []


def test_from_a_subfolder_and_in_a_notebook(workspace, monkeypatch):
    workspace.write({"sub/n.ipynb": notebook(ERROR)}).commit()
    workspace.write({"sub/n.ipynb": notebook("#md", ERROR, request("top_k=3,", name="new"))})
    monkeypatch.chdir("sub")
    assert [finding["cell"] for finding in workspace.findings(*SINCE)] == [3]


def test_a_submodule_is_compared_with_the_commit_that_was_pinned(workspace):
    inner = Workspace(workspace.root / "inner").write({"old.py": ERROR}).commit()
    inner.git("branch", "-m", "trunk")
    workspace.commit()
    inner.write({"new.py": ERROR}).commit()
    Workspace(workspace.root / "added").write({"a.py": ERROR}).commit()
    assert workspace.found(*SINCE) == ["added/a.py THK306", "inner/new.py THK306"]


@pytest.mark.parametrize("ref", ["mian", "--output=x", ""])
def test_an_unknown_ref_says_what_to_do(branch, ref):
    result = branch.run(f"--since={ref}")
    assert result.status == 2
    assert "git fetch" in result.err


def test_a_shallow_clone_says_what_to_do(branch, monkeypatch):
    branch.commit().git(
        "clone", "-q", "--depth=1", "--no-single-branch", branch.root.as_uri(), "../c"
    )
    monkeypatch.chdir("../c")
    result = branch.run("--since", "origin/main")
    assert result.status == 2
    assert "fetch-depth: 0" in result.err


def test_outside_a_repository(workspace):
    result = workspace.run(*SINCE)
    assert result.status == 2
    assert "needs a git repository" in result.err
