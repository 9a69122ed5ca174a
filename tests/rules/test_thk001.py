import pytest

from tests.samples import BROKEN, CLEAN, ERROR

CONFLICT = "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> topic\n"


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (CLEAN + "x = = 1\n", 8, "not checked"),
        (CLEAN + 'print "hello"\n', 8, "not checked"),
        (CLEAN + CONFLICT, 8, "merge conflict"),
        (CLEAN + "x = '\0'\n", 8, "NUL"),
        (CLEAN.encode() + b"x = '\xe9'\n", 8, "not valid utf-8"),
        (b"# caf\xe9\n" + CLEAN.encode(), 1, "encoding"),
        (CLEAN.encode("utf-16"), 1, "UTF-16"),
        ("# coding: klingon\n" + CLEAN, 1, "klingon"),
        ("# coding: rot13\n" + CLEAN, 1, "cannot be decoded"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_names_the_cause_and_the_run_goes_on(workspace, content, line, cause):
    broken, other = workspace.write({"a.py": content, "b.py": ERROR}).findings()
    assert (broken["path"], broken["code"], broken["line"]) == ("a.py", "THK001", line)
    assert cause in broken["message"]
    assert other["code"] == "THK306"


def test_a_broken_file_that_cannot_matter_is_left_alone(workspace):
    assert workspace.write({"old.py": 'print "hello"\n', "app.py": CLEAN}).found() == []


def test_a_broken_file_that_a_value_comes_from_is_reported(workspace):
    app = CLEAN.replace('"claude-opus-5-5"', "MODEL") + "from models import MODEL\n"
    workspace.write({"app.py": app, "models.py": "MODEL = = 1\n"})
    assert workspace.found() == ["models.py THK001"]


def test_syntax_newer_than_the_running_python_is_read(workspace):
    newer = 'type Pair[T] = tuple[T, T]\nlabel = f"{names["first"]}"\npage = t"{label}"\n'
    assert workspace.write({"app.py": ERROR + newer}).found() == ["app.py THK306"]


def test_the_summary_still_counts_it_when_the_rule_is_off(workspace):
    result = workspace.write({"app.py": BROKEN}).run("--select", "THK3")
    assert (result.status, result.out) == (0, "")
    assert "1 file of the project could not be read" in result.err
