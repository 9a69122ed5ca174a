"""The model-labelled programs in `cases/`, whose faults carry `# expect:` markers."""

import re
from pathlib import Path

MARKER = re.compile(r"[ \t]*# expect: ([A-Z0-9|, ]+)$", re.MULTILINE)
CASES = sorted(
    path
    for path in Path(__file__).with_name("cases").glob("*/*")
    if path.stem.endswith(("_bad", "_good"))
)


def read(case):
    """The files without their markers, and for each fault the codes that may report it."""
    paths = {p.name: p for p in sorted(case.glob("*.py"))} if case.is_dir() else {"app.py": case}
    texts = {name: path.read_text(encoding="utf-8") for name, path in paths.items()}
    markers = [marker for text in texts.values() for marker in MARKER.findall(text)]
    faults = [set(fault.strip().split("|")) for marker in markers for fault in marker.split(",")]
    return {name: MARKER.sub("", text) for name, text in texts.items()}, faults
