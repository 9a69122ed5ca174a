"""File names and source text stay text in every output."""

import json
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lint_thinking.report import FORMATS
from lint_thinking.report.escaping import json_text, markdown, plain
from tests.samples import HELD_BACK, request

NAMES = [
    "::stop-commands::x.py",
    "a\n::notice::x.py",
    "b\r##[group]x.py",
    "c\x1b]0;title\x07\x9b2J.py",
    "[d](e) <img src=f> | `g` @h www.example.invalid.py",
    os.fsdecode(b"not-utf8-\xff.py"),
]
SOURCE = request(
    'temperature=0.2,  # \x1b[2J ##[group] \u202e\n        system="""\n  ::notice::x\n""",'
)
TEXT = st.lists(st.sampled_from([*":#[]\n\r\x1b\x85\u2028 <>|`\\*&a", "::", "##["])).map("".join)


def assert_inert(text):
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u202e]|##\[", text)
    assert not re.search(r"^\s*::(?!error file=|warning file=)", text, re.MULTILINE)


@pytest.fixture
def awkward(workspace):
    return workspace.write({**dict.fromkeys(NAMES, SOURCE), "::held\x1b.py": HELD_BACK})


@pytest.mark.parametrize("name", FORMATS)
def test_each_format(awkward, name):
    result = awkward.run("--format", name, "--verbose")
    assert result.status == 1
    assert result.out.count("THK306") >= len(NAMES)
    assert_inert(result.out + result.err)
    if name in ("concise", "github"):
        assert result.out.count("\n") == len(NAMES)


def test_json_keeps_the_real_names(awkward):
    assert [finding["path"] for finding in awkward.findings()] == sorted(NAMES)


def test_patches_and_usage_errors(awkward):
    patch = awkward.run("--diff", "--unsafe-fixes").out
    assert patch.count("+++ ") == len(NAMES)
    assert_inert(patch.replace("\t", ""))
    assert_inert(awkward.run("missing" + NAMES[1] + NAMES[3]).err)


def test_the_step_summary(awkward):
    awkward.run("--format=github", env={"GITHUB_STEP_SUMMARY": "../page.md"})
    rows = [row for row in awkward.read("../page.md").split("\n") if row.startswith("| error")]
    assert len(rows) == len(NAMES)
    for row in rows:
        _, _, place, _, message, _ = row.split("|")
        assert not re.search(r"[\[\]<>`@]|www\.", place + message)


@given(TEXT)
def test_any_text(text):
    assert_inert(plain(text))
    assert "\n" not in plain(text)
    assert not re.search(r"[\n|<>\[\]`*\\]", markdown(text))
    assert_inert(json_text([text]))
    assert json.loads(json_text([text])) == [text]
