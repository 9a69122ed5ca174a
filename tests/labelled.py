"""The model-labelled programs in `cases/`, whose faults carry `# expect:` markers."""

import re
from pathlib import Path
from typing import NamedTuple

MARKER = re.compile(r"[ \t]*# expect: ([A-Z0-9|, ]+)$", re.MULTILINE)
CASES = sorted(
    path
    for path in Path(__file__).with_name("cases").glob("*/*")
    if path.stem.endswith(("_bad", "_good"))
)


class Fault(NamedTuple):
    path: str
    line: int
    #: Any one of these may report it.
    codes: frozenset[str]

    def is_shown_by(self, finding):
        return (finding.path, finding.line) == (self.path, self.line) and finding.code in self.codes


def read(case):
    """The files without their markers, and the faults that the markers name."""
    paths = {"app.py": case}
    if case.is_dir():
        paths = {path.relative_to(case).as_posix(): path for path in sorted(case.rglob("*.py"))}
    texts = {name: path.read_text(encoding="utf-8") for name, path in paths.items()}
    return unmarked(texts), faults_in(texts)


def unmarked(texts):
    return {name: MARKER.sub("", text) for name, text in texts.items()}


def faults_in(texts):
    return [
        Fault(name, text.count("\n", 0, marker.start()) + 1, frozenset(codes.strip().split("|")))
        for name, text in texts.items()
        for marker in MARKER.finditer(text)
        for codes in marker[1].split(",")
    ]


def unmet(faults, found):
    missed = [
        f"missed {fault.path}:{fault.line} {'|'.join(sorted(fault.codes))}"
        for fault in faults
        if not any(map(fault.is_shown_by, found))
    ]
    stray = [
        f"stray {finding.path}:{finding.line} {finding.code}"
        for finding in found
        if not any(fault.is_shown_by(finding) for fault in faults)
    ]
    return missed + stray
