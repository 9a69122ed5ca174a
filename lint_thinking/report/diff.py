"""Fixes as a patch, in the files' own bytes so that `git apply` takes it."""

from __future__ import annotations

import difflib
import io
import os
import re
from collections.abc import Iterator

from lint_thinking.project.files import relative
from lint_thinking.project.mending import Mendings
from lint_thinking.report.escaping import no_command, plain, visible

# Tabs, form feeds and line ends are a patch's own business.
_CONTROL = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def patch(mendings: Mendings) -> bytes:
    return "".join(_lines(mendings)).encode(errors="surrogateescape")


def _lines(mendings: Mendings) -> Iterator[str]:
    for file, mending in sorted(mendings.by_file.items()):
        name = plain(relative(file, os.getcwd()))
        name += "\t" * (" " in name)  # As git marks the end of such a name.
        before, after = _split(mending.before), _split(mending.after)
        for line in difflib.unified_diff(before, after, f"a/{name}", f"b/{name}"):
            yield "\r".join(map(no_command, _CONTROL.sub(visible, line).split("\r")))
            if not line.endswith("\n"):
                yield "\n\\ No newline at end of file\n"


def _split(data: bytes) -> list[str]:
    return [line.decode(errors="surrogateescape") for line in io.BytesIO(data)]
