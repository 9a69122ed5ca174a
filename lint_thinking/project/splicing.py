"""Splices fixes into a file's own bytes, so that everything outside them stays."""

from __future__ import annotations

import codecs
import io
import re
import tokenize
from collections.abc import Iterable, Sequence
from itertools import accumulate

from lint_thinking.findings import Edit, SuggestedFix
from lint_thinking.project.documents import Document, from_bytes


def compatible(fixes: Iterable[SuggestedFix]) -> list[SuggestedFix]:
    """The fixes that do not touch an earlier one. The others wait for the next pass."""
    chosen: list[SuggestedFix] = []
    for fix in fixes:
        taken = (edit for earlier in chosen for edit in earlier.edits)
        if not any(_touch(edit, other) for other in taken for edit in fix.edits):
            chosen.append(fix)
    return chosen


def _touch(one: Edit, other: Edit) -> bool:
    return _start(one) <= _end(other) and _start(other) <= _end(one)


def _start(edit: Edit) -> tuple[int, int]:
    return edit.line, edit.column


def _end(edit: Edit) -> tuple[int, int]:
    return edit.end_line, edit.end_column


def spliced(document: Document, edits: Sequence[Edit]) -> Document | None:
    """The file with the edits made, or None if its encoding cannot hold them faithfully."""
    encoding = tokenize.detect_encoding(io.BytesIO(document.raw).readline)[0].removesuffix("-sig")
    bom = len(codecs.BOM_UTF8) if document.raw.startswith(codecs.BOM_UTF8) else 0
    byte_starts = list(accumulate(map(len, document.raw[bom:].splitlines(True)), initial=bom))
    text_starts = list(accumulate((len(line) + 1 for line in document.lines), initial=0))

    def in_bytes(line: int, column: int) -> int:
        return byte_starts[line - 1] + len(document.lines[line - 1][: column - 1].encode(encoding))

    def in_text(line: int, column: int) -> int:
        return text_starts[line - 1] + column - 1

    raw, text = document.raw, document.text
    try:
        for edit in sorted(edits, key=_start, reverse=True):
            start, end = in_bytes(*_start(edit)), in_bytes(*_end(edit))
            new = edit.text.encode(encoding).replace(b"\n", _line_end(document.raw, start))
            raw = raw[:start] + new + raw[end:]
            text = text[: in_text(*_start(edit))] + edit.text + text[in_text(*_end(edit)) :]
    except UnicodeError:
        return None
    result = from_bytes("", raw)
    return result if result.decoded == text else None


def _line_end(raw: bytes, offset: int) -> bytes:
    ends = re.compile(rb"\r\n?|\n")
    found = ends.search(raw, offset) or ends.search(raw)
    return found.group() if found else b"\n"
