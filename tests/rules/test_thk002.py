import pytest

from tests.samples import BROKEN, CLEAN, HELD_BACK, request


@pytest.mark.parametrize(
    ("comment", "words"),
    [
        ("# noqa: THK306", "suppresses THK306"),
        ("# noqa: E501, THK3", "suppresses THK3,"),
        ("# noqa: THK999", "not a rule"),
        ("# lint-thinking: ignore[unsupported-sampling] why", "on this statement"),
        ("# lint-thinking: ignore-file[THK306]", "in this file"),
        ("# lint-thinking: ignore[unsuported-sampling]", "Did you mean 'unsupported-sampling'?"),
        ("# lint-thinking: ignore", "ignore[CODE]"),
        ("# lint-thinking: ignore[]", "ignore[CODE]"),
        ("# lint-thinking: disable=THK306", "ignore[CODE]"),
    ],
)
def test_reports_a_comment_that_hides_nothing(workspace, comment, words):
    (finding,) = workspace.write({"app.py": request(comment)}).findings()
    assert (finding["code"], finding["severity"]) == ("THK002", "warning")
    assert (finding["line"], finding["column"]) == (5, 9)
    assert words in finding["message"]


@pytest.mark.parametrize(
    "line",
    [
        "# noqa",
        "# noqa: E501",
        "temperature=0.2,  # noqa: THK306",
        "# lint-thinking: ignore[THK306, THK002]",
        'system="# noqa: THK306",',
        "# See THK306, which lint-thinking reports.",
    ],
)
def test_leaves_alone(workspace, line):
    assert workspace.write({"app.py": request(line)}).found() == []


def test_each_rule_of_a_comment_is_judged_alone(workspace):
    workspace.write({"app.py": request("temperature=0.2,  # noqa: THK306, THK301")})
    (finding,) = workspace.findings()
    assert "THK301" in finding["message"]


def test_a_file_with_no_request_is_judged_too(workspace):
    assert workspace.write({"a.py": "x = 1  # noqa: THK306\n"}).found() == ["a.py THK002"]


def test_a_rule_that_is_off_is_not_judged(workspace):
    workspace.write({"app.py": request("# noqa: THK306")})
    assert workspace.found("--ignore", "THK306") == []
    assert workspace.found("--per-file-ignores", "app.py:THK3") == []


def test_a_comment_on_a_held_back_spot_is_in_use(workspace):
    workspace.write({"app.py": HELD_BACK.replace("[:-9]", "[:-9]  # noqa: THK106")})
    assert workspace.found() == workspace.found("--strict") == []


def test_silence_proves_nothing_while_a_file_is_unreadable(workspace):
    workspace.write({"a.py": BROKEN, "b.py": CLEAN + "x = 1  # noqa: THK306\n"})
    assert workspace.found() == ["a.py THK001"]
