"""How fixes reach the disk. `tests/cli/test_each_fix.py` has what each rule's fix does."""

import os
import stat
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lint_thinking.checks import all_rules
from lint_thinking.engine import Run, RunOptions
from lint_thinking.findings import Edit, Fix, Replacement, SuggestedFix
from lint_thinking.project import mending
from lint_thinking.project.config import Configuration
from lint_thinking.project.documents import from_bytes
from lint_thinking.project.splicing import compatible, spliced
from tests.samples import ACROSS_FILES, ERROR, request

FIX = ("--fix", "--unsafe-fixes")
LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r"])
ALPHABETS = {"utf-8": "aé日🙂\u2028", "utf-8-sig": "aé日", "cp1252": "aé€", "shift_jis": "a日表"}


def prose(encoding):
    return st.text(ALPHABETS[encoding] + " \t\f#", max_size=8)


@settings(max_examples=40)
@given(st.data(), st.sampled_from(sorted(ALPHABETS)), st.sampled_from([0o644, 0o755, 0o600]))
def test_every_byte_outside_the_edit_stays(workspace, data, encoding, mode):
    words, quote = data.draw(prose(encoding)), data.draw(st.sampled_from("'\""))
    line = f'system="{words}", temperature=0.2, stop_sequences=["{words}"],  # {words}'
    header = "# a header\n" if "utf" in encoding else f"# coding: {encoding}\n"
    lines = f"\f\n# {words}\n{request(line)}".replace('"', quote).split("\n")
    ends = data.draw(st.lists(st.sampled_from(["\n", "\r\n"]), min_size=10, max_size=10))
    text = header + "".join(map(str.__add__, lines, ends))
    text = text.rstrip() if data.draw(st.booleans()) else text
    file = workspace.write({"app.py": text.encode(encoding)}).root / "app.py"
    file.chmod(mode)
    for fixed in (1, 0):
        with Run(RunOptions(["."], Configuration({}))) as run:
            outcome = run.fix(unsafe=True)
        assert (outcome.fixed, outcome.items) == (fixed, [])
        assert file.read_bytes() == text.replace("temperature=0.2, ", "").encode(encoding)
    assert stat.S_IMODE(file.stat().st_mode) == mode
    assert sorted(os.listdir()) == ["app.py", "pyproject.toml"]


@given(st.data(), LINE_ENDS, st.lists(prose("utf-8"), min_size=1, max_size=5))
def test_any_edit_lands_on_its_characters_with_the_files_line_ends(data, end, lines):
    places = st.sampled_from([(n, c) for n, text in enumerate(lines) for c in range(len(text) + 1)])
    (first, start), (last, stop) = sorted([data.draw(places), data.draw(places)])
    document = from_bytes("a.py", (end.join(lines) + end).encode("utf-8-sig"))
    result = spliced(document, [Edit(first + 1, start + 1, last + 1, stop + 1, "x\né")])
    middle = f"{lines[first][:start]}x{end}é{lines[last][stop:]}"
    expected = end.join([*lines[:first], middle, *lines[last + 1 :]]) + end
    assert result.raw == expected.encode("utf-8-sig")


def test_text_that_the_encoding_cannot_hold_is_not_written():
    assert spliced(from_bytes("a.py", b"# coding: ascii\nx\n"), [Edit(2, 1, 2, 2, "é")]) is None


def test_fixes_that_touch_take_turns(workspace):
    spans = [(1, 5), (4, 8), (5, 5), (9, 12)]
    fixes = [SuggestedFix("", True, (Edit(1, start, 1, end, ""),)) for start, end in spans]
    assert compatible(fixes) == [fixes[0], fixes[3]]
    workspace.write({"a.py": request("temperature=0.2, top_k=3, top_p=0.5, system='a',")})
    assert "Fixed 3 findings" in workspace.run(*FIX).err
    assert workspace.read("a.py") == request("system='a',")


def test_unsafe_fixes_wait_to_be_asked_for(workspace):
    result = workspace.write({"a.py": ERROR}).run("--fix")
    assert (result.status, workspace.read("a.py")) == (1, ERROR)
    assert "1 fixable with --fix --unsafe-fixes" in result.err


def test_a_symlink_stays_one(workspace):
    workspace.write({"../outside.py": ERROR})
    os.symlink("../outside.py", "link.py")
    assert workspace.run(*FIX).status == 0
    assert os.readlink("link.py") == "../outside.py"
    assert "temperature" not in workspace.read("../outside.py")


def test_only_named_files_are_written(workspace):
    workspace.write({**ACROSS_FILES, "other.py": ERROR})
    assert workspace.found(*FIX, "models.py") == ["app.py THK306"]
    assert workspace.found(*FIX, "app.py") == []
    assert workspace.read("other.py") == ERROR


def test_a_suppressed_finding_is_not_fixed(workspace):
    source = request("temperature=0.2,  # noqa: THK306")
    workspace.write({"a.py": source}).run(*FIX)
    assert workspace.read("a.py") == source


def test_a_fix_that_does_not_parse_is_not_written(workspace, monkeypatch):
    rule = all_rules()["THK306"]

    def check(facts):
        for problem in rule.check(facts):
            yield replace(problem, fix=Fix("Break it", True, (Replacement(problem.at, "(("),)))

    monkeypatch.setitem(all_rules(), "THK306", replace(rule, check=check))
    assert workspace.write({"a.py": ERROR}).found("--fix", "--no-cache") == ["a.py THK306"]
    assert workspace.read("a.py") == ERROR


def test_a_file_that_changed_meanwhile_is_left_alone(workspace, monkeypatch):
    def splice_while_the_user_saves(document, edits):
        workspace.write({"a.py": ERROR + "# newer\n"})
        return spliced(document, edits)

    monkeypatch.setattr(mending, "spliced", splice_while_the_user_saves)
    result = workspace.write({"a.py": ERROR}).run(*FIX)
    assert (result.status, workspace.read("a.py")) == (1, ERROR + "# newer\n")
    assert "a.py was not fixed: it changed" in result.err


def test_a_read_only_file_is_left_alone(workspace):
    (workspace.write({"a.py": ERROR}).root / "a.py").chmod(0o444)
    assert "it is read-only" in workspace.run(*FIX).err
    assert workspace.read("a.py") == ERROR


@pytest.mark.parametrize(
    ("mishap", "status"), [(OSError(28, "No space left"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_failed_write_leaves_the_file_whole(workspace, monkeypatch, mishap, status):
    def fail(*arguments):
        raise mishap

    monkeypatch.setattr("pathlib.Path.replace", fail)
    assert workspace.write({"a.py": ERROR}).run(*FIX, "--no-cache").status == status
    assert (workspace.read("a.py"), sorted(os.listdir())) == (ERROR, ["a.py", "pyproject.toml"])


@pytest.mark.parametrize(
    "source", [ERROR, "\ufeff" + ERROR.replace("\n", "\r\n"), ERROR.rstrip()], ids=range(3)
)
def test_diff_writes_nothing_and_applies_as_the_fix_does(workspace, source):
    workspace.write({"my app é.py": source, "twin.py": source}).git("init", "-q")
    result = workspace.command("--diff", "--unsafe-fixes", "my app é.py")
    assert (result.status, workspace.read("my app é.py")) == (1, source)
    assert workspace.spawn("git", "apply", stdin=result.out).status == 0
    workspace.run(*FIX, "twin.py")
    assert workspace.read("my app é.py") == workspace.read("twin.py") != source
    assert workspace.run("--diff", "--unsafe-fixes").status == 0
