import errno
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lint_thinking.engine import Run, RunOptions
from lint_thinking.project import cache, workers
from lint_thinking.project.config import Configuration
from lint_thinking.project.project_result import ProjectResult
from lint_thinking.report import render
from lint_thinking.report.summary import summary
from tests.samples import ACROSS_FILES, BROKEN, CLEAN, ERROR, HELD_BACK, WARNING, notebook
from tests.workspace import COMMAND

OWN_CACHE = ("--cache-dir", "../cache")
FILES = st.sampled_from(["app.py", "models.py", "sub/app.py", "tests/test_app.py", "n.ipynb"])
TEXTS = st.sampled_from(
    [
        *ACROSS_FILES.values(),
        *(CLEAN, ERROR, WARNING, BROKEN, HELD_BACK, ""),
        ERROR.replace("0.2", "1.0"),
        ERROR.replace("0.2,", "0.2,  # noqa: THK306"),
        'MODEL = "claude-haiku-4-5"\n',
        'MODEL = "house"\n',
        notebook(ERROR),
        notebook("#md", ERROR),
    ]
)
SETTINGS = st.sampled_from(
    [
        "",
        "strict = true",
        'ignore = ["THK306"]',
        'exclude = ["models.py"]',
        'sdk-version = "1"',
        'target-models = ["claude-haiku-4-5"]',
        'models.house = {like = "claude-opus-5-5"}',
        'models.house = {like = "claude-haiku-4-5"}',
    ]
)
STEPS = st.one_of(
    st.tuples(st.just("write"), FILES, TEXTS),
    st.tuples(st.just("write"), st.just("models.py"), TEXTS),
    st.tuples(st.just("delete"), FILES),
    st.tuples(st.just("rename"), FILES, FILES),
    st.tuples(st.just("configure"), SETTINGS),
)


def entries(workspace):
    return [path for path in (workspace.root.parent / "cache").rglob("*") if path.is_file()]


def output(**options):
    with Run(RunOptions(["."], Configuration({}), **options)) as run:
        outcome = run.check()
    return render("json", outcome), render("gitlab", outcome), summary(outcome, verbose=True)


@settings(max_examples=30)
@given(st.lists(STEPS, min_size=3, max_size=8))
def test_the_cached_result_always_equals_the_uncached_one(workspace, steps):
    for path in [*workspace.root.rglob("*.py"), *workspace.root.rglob("*.ipynb")]:
        path.unlink()
    workspace.write(ACROSS_FILES).configure("")
    for step in steps:
        match step:
            case "write", name, text:
                workspace.write({name: text})
                os.utime(name, (1, 1))
            case "delete", name:
                (workspace.root / name).unlink(missing_ok=True)
            case "rename", old, new if os.path.exists(old):
                os.makedirs(os.path.dirname(new) or ".", exist_ok=True)
                os.replace(old, new)
            case "configure", text:
                workspace.configure(text)
        cached = {"use_cache": True, "cache_dir": workspace.root.parent / "cache"}
        assert output(**cached) == output(**cached) == output()


def imported(workspace, *flags):
    """The heavy modules that the command imports, and `worker` if it starts one."""
    script = (
        "import sys\n"
        "sys.addaudithook(lambda event, _: event == 'subprocess.Popen' and print('worker'))\n"
        "from lint_thinking.cli import main\n"
        "try:\n    main()\n"
        "finally:\n    print(*{'libcst', 'lint_thinking.analysis'} & set(sys.modules))\n"
    )
    flags = (*flags, "--output-file", "../out")
    return set(workspace.spawn(sys.executable, "-c", script, *flags).out.split())


def test_nothing_heavy_starts_when_nothing_changed_or_nothing_matters(workspace):
    assert imported(workspace.write({"a.py": "print(1)\n"}), *OWN_CACHE) == set()
    workspace.write(ACROSS_FILES)
    assert imported(workspace, *OWN_CACHE) == {"worker", "lint_thinking.analysis"}
    assert imported(workspace, *OWN_CACHE) == set()
    workspace.write({"a.py": "print(2)\n"})
    assert imported(workspace, *OWN_CACHE) == {"lint_thinking.analysis"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda path, other: path.write_bytes(b""),
        lambda path, other: path.write_bytes(path.read_bytes()[:-9]),
        lambda path, other: path.write_bytes(path.read_bytes().replace(b"\x01", b"\x02")),
        lambda path, other: path.write_bytes(other),
        lambda path, other: (path.unlink(), path.mkdir()),
        lambda path, other: (path.unlink(), os.mkfifo(path)),
    ],
    ids=["emptied", "cut", "flipped", "swapped", "folder", "pipe"],
)
def test_a_damaged_entry_only_costs_time(workspace, damage):
    expected = workspace.write(ACROSS_FILES).run(*OWN_CACHE)
    paths = entries(workspace)
    contents = [path.read_bytes() for path in paths]
    assert len(paths) >= 2
    for path, other in zip(paths, contents[1:] + contents[:1], strict=True):
        damage(path, other)
    assert workspace.run(*OWN_CACHE) == expected


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_only_costs_time(workspace, monkeypatch, number):
    def refuse(*arguments, **keywords):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("pathlib.Path.replace", refuse)
    assert workspace.write({"a.py": ERROR}).found(*OWN_CACHE) == ["a.py THK306"]
    assert entries(workspace) == []
    assert workspace.found("--cache-dir", f"{os.devnull}/cache") == ["a.py THK306"]


def test_concurrent_runs_and_a_killed_one(workspace):
    workspace.write({f"a{n}.py": ERROR + "x = 1\n" * (200 + n) for n in range(30)})
    runs = [subprocess.Popen([COMMAND, "-q", *OWN_CACHE], stdout=subprocess.PIPE) for _ in range(3)]
    while not entries(workspace) and runs[0].poll() is None:
        pass
    runs[0].kill()
    outputs = [run.communicate()[0].decode() for run in runs]
    assert outputs[1] == outputs[2] == workspace.run(*OWN_CACHE).out
    assert outputs[1].count("THK306") == 30


def test_output_is_the_same_for_any_number_of_jobs(workspace, monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_A_WORKER", 1)
    workspace.write({**ACROSS_FILES, "b.py": BROKEN, "c.py": HELD_BACK, "d.py": WARNING})
    one, three = (workspace.run("--no-cache", "-v", "--jobs", jobs) for jobs in "13")
    assert one == three
    assert one.out.count("\n") == 3


def test_a_user_with_no_home_runs_without_it(workspace, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.delenv("HOME")
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    result = workspace.write({"a.py": ERROR}).run()
    assert (result.status, sorted(os.listdir())) == (1, ["a.py", "pyproject.toml"])
    assert "cache" not in result.err


def test_no_cache_writes_nothing(workspace):
    assert workspace.write({"a.py": ERROR}).found("--no-cache", *OWN_CACHE) == ["a.py THK306"]
    assert entries(workspace) == []


def test_a_repository_can_neither_supply_nor_redirect_the_cache(workspace):
    workspace.write({"a.py": ERROR}).run(*OWN_CACHE)
    for path in entries(workspace):
        cache.Cache(workspace.root / "forged").put(path.name, ProjectResult().encode())
    shutil.copytree("forged", "../outside")
    assert workspace.found("--cache-dir", "../outside") == []  # The forgery is a good one.
    result = workspace.run("--cache-dir", "forged")
    assert "THK306" in result.out
    assert "The cache was not used" in result.err
    assert workspace.configure('cache-dir = "../outside"').run().status == 2


def test_new_code_of_ours_misses_old_entries(workspace, monkeypatch):
    workspace.write({"a.py": ERROR}).run(*OWN_CACHE)
    before = len(entries(workspace))
    for module in ("engine", "project.sources"):
        monkeypatch.setattr(f"lint_thinking.{module}.code_version", lambda *_: b"another")
    workspace.run(*OWN_CACHE)
    assert len(entries(workspace)) == 2 * before > 0


def test_trimming_drops_the_least_recently_used_and_only_ours(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 16 * 3 * 4096)
    store, keys = cache.Cache(tmp_path), [f"a{number:063}" for number in range(6)]
    for age, key in enumerate(keys):
        store.put(key, b"value")
        os.utime(tmp_path / "a" / key, (age, age))
    (tmp_path / "a" / "notes.txt").write_bytes(b"x" * 50_000)
    store.get(keys[0])
    store.trim()
    assert sorted(os.listdir(tmp_path / "a")) == [keys[0], keys[4], keys[5], "notes.txt"]
