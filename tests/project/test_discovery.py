import os

import pytest

from tests.samples import ACROSS_FILES, BROKEN, CLEAN, ERROR


def paths(workspace, *arguments):
    return [finding["path"] for finding in workspace.findings(*arguments)]


@pytest.fixture
def loose(workspace):
    (workspace.root / "pyproject.toml").unlink()
    return workspace


def test_environments_and_tool_folders_are_skipped(workspace):
    folders = (".venv", "node_modules/x", ".tox/py", "oddly-named", "conda", "src")
    workspace.write({f"{folder}/a.py": ERROR for folder in folders})
    workspace.write({"oddly-named/pyvenv.cfg": "", "conda/conda-meta/history": "", "a.txt": ERROR})
    os.symlink("user@host.1234", "src/.#a.py")
    assert paths(workspace) == ["src/a.py"]


def test_gitignore_is_read_as_git_reads_it(workspace):
    names = ["build/a.py", "src/build/a.py", "a_gen.py", "src/b_gen.py", "src/c_gen.py", "top.py"]
    workspace.write(dict.fromkeys([*names, "src/top.py", "private.py"], ERROR))
    workspace.write({".gitignore": "\ufeffbuild/\r\n*_gen.py\r\n/top.py\r\n!\r\n"})
    workspace.write({"src/.gitignore": "!c_gen.py\n"}).git("init", "-q")
    workspace.write({".git/info/exclude": "private.py\n"})
    listed = workspace.git("ls-files", "--others", "--exclude-standard", "*.py").split()
    assert paths(workspace) == paths(workspace, "src") == listed == ["src/c_gen.py", "src/top.py"]


def test_exclude_replaces_the_usual_folders_and_extend_exclude_adds(workspace):
    workspace.write(dict.fromkeys(["a.py", "old/a.py", "venv/a.py"], ERROR))
    assert paths(workspace, "--exclude", "old") == ["a.py", "venv/a.py"]
    assert paths(workspace, "--extend-exclude", "./old/,missing") == ["a.py"]
    assert paths(workspace, "--extend-exclude", str(workspace.root / "a.py")) == ["old/a.py"]
    workspace.configure('extend-exclude = ["old"]')
    assert paths(workspace, "--extend-exclude", "/a.py") == []


@pytest.mark.parametrize("name", ["old/a.py", "old", "ignored/a.py", "ignored", "venv/a.py"])
def test_a_named_path_is_checked_unless_exclusion_is_forced(workspace, name):
    workspace.write(dict.fromkeys(["old/a.py", "ignored/a.py", "venv/a.py"], ERROR))
    workspace.write({".gitignore": "ignored\n"}).configure('extend-exclude = ["old"]')
    assert len(paths(workspace, name)) == 1
    assert paths(workspace, name, "--force-exclude") == []


def test_a_named_file_needs_no_suffix(workspace):
    assert paths(workspace.write({"bin/tool": ERROR}), "bin/tool", "--force-exclude") == [
        "bin/tool"
    ]


def test_one_file_gives_its_own_findings_and_those_it_causes(workspace):
    workspace.write({**ACROSS_FILES, "other.py": ERROR, "clean.py": CLEAN})
    in_tree = [finding for finding in workspace.findings() if finding["path"] == "app.py"]
    assert len(in_tree) == 1
    assert workspace.findings("app.py") == workspace.findings("models.py") == in_tree
    assert workspace.findings("clean.py") == []


def test_a_path_inside_a_message_starts_from_the_working_directory(workspace, monkeypatch):
    workspace.write(ACROSS_FILES)
    monkeypatch.chdir("..")
    (finding,) = workspace.findings("project")
    assert " project/models.py:1" in finding["message"]


def test_a_lone_file_is_read_with_the_siblings_it_imports(loose):
    loose.write({**ACROSS_FILES, "unrelated.py": BROKEN, "downloads/a.py": BROKEN})
    result = loose.run("app.py")
    assert "THK306" in result.out
    assert result.err.startswith("Checked 1 file (with 1 more of the project)")


def test_a_file_in_a_loose_package_is_read_with_the_package(loose):
    app = ACROSS_FILES["app.py"].replace("from models", "from pkg.models")
    loose.write(
        {"pkg/__init__.py": "", "pkg/app.py": app, "pkg/models.py": ACROSS_FILES["models.py"]}
    )
    assert paths(loose, "pkg/models.py") == paths(loose, "pkg") == paths(loose) == ["pkg/app.py"]


@pytest.mark.parametrize("marker", ["pyproject.toml", "README.md"])
def test_overlapping_arguments_in_any_order_give_each_finding_once(loose, marker):
    loose.write({marker: "", "a.py": ERROR, "sub/b.py": ERROR, "sub/inner/pyproject.toml": ""})
    loose.write({"sub/inner/c.py": ERROR})
    names = ["sub/b.py", ".", "sub", "./a.py", "sub/inner/c.py", str(loose.root / "a.py")]
    assert paths(loose) == ["a.py", "sub/b.py", "sub/inner/c.py"]
    assert loose.run(*names) == loose.run(*reversed(names)) == loose.run()


def test_links_give_no_finding_twice_and_no_endless_walk(workspace):
    workspace.write({"src/a.py": ERROR})
    os.symlink("src/a.py", "link.py")
    os.symlink("..", "src/up")
    assert paths(workspace) == paths(workspace, "link.py") == ["src/a.py"]


def test_a_loop_of_links_a_dead_link_and_a_pipe_get_one_line_each(workspace):
    os.symlink("loop.py", "loop.py")
    os.symlink("nowhere", "dead.py")
    os.mkfifo("pipe.py")
    os.mkfifo(".gitignore")
    workspace.write({"z.py": ERROR})
    found = ["dead.py THK001", "loop.py THK001", "pipe.py THK001", "z.py THK306"]
    assert workspace.found() == workspace.found("dead.py", "loop.py", "pipe.py", "z.py") == found


@pytest.mark.parametrize("error", [PermissionError(13, "Denied"), FileNotFoundError(2, "Gone")])
def test_a_file_that_is_unreadable_or_vanishes(workspace, monkeypatch, error):
    workspace.write({"a.py": CLEAN, "b.py": ERROR})
    real_open = os.open

    def failing(name, *arguments, **keywords):
        if str(name).endswith("/a.py"):
            raise error
        return real_open(name, *arguments, **keywords)

    monkeypatch.setattr(os, "open", failing)
    broken, other = workspace.findings()
    assert (broken["code"], other["code"]) == ("THK001", "THK306")
    assert error.strerror in broken["message"]


def test_a_folder_that_cannot_be_listed_is_reported(workspace, monkeypatch):
    workspace.write({"locked/a.py": CLEAN})
    real_scandir = os.scandir

    def failing(name):
        if str(name).endswith("/locked"):
            raise PermissionError(13, "Denied")
        return real_scandir(name)

    monkeypatch.setattr(os, "scandir", failing)
    assert workspace.found() == ["locked THK001"]
