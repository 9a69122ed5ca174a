"""What is too big or too deep to parse, and a stack with room for everything else.

libcst's parser recurses in native code, so running out of stack kills the process. The limits
are therefore measured on the text, before it is parsed.
"""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable
from typing import NamedTuple, TypeVar

MAX_BYTES = 4_000_000
#: This and the next are CPython's own limits.
MAX_BRACKETS = 200
MAX_INDENTS = 99
#: Operators, calls and attribute reads in one expression, or `elif`s in one statement.
MAX_CHAIN = 2_500

_STACK_BYTES = 255 * 2**20  # Windows refuses 256 MiB. Untouched pages cost no memory.
_RECURSION_LIMIT = 40_000

#: A string literal without its prefix, or a comment.
STRING_OR_COMMENT = (
    r'"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"""'
    r"|'''[^'\\]*(?:(?:\\[\s\S]|'(?!''))[^'\\]*)*'''"
    r'|"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"'
    r"|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'"
    r"|#[^\n]*"
)
_PROSE = re.compile(STRING_OR_COMMENT)
_FORMAT_PREFIX = re.compile(r"[ftFT][rR]?$")
_BRACE = re.compile(r"[{}]")
_TOKEN = re.compile(
    r"""\n[ \t]*(?=\S)(?:elif\b)? | \\\n | [-+~.@%&|^"()\[\]{},;] | [*/<>]+
    | \b(?:and|or|not|if|for|await|lambda\b[^:(){}\[\]]{0,200})\b""",
    re.VERBOSE,
)

T = TypeVar("T")


class Refusal(NamedTuple):
    """Why a file cannot be analysed."""

    reason: str
    line: int = 1
    column: int = 1


def too_large() -> Refusal:
    return Refusal(f"it is over the limit of {MAX_BYTES // 1_000_000} MB of code")


def too_deep(text: str) -> Refusal | None:
    code = "\n" + _PROSE.sub(_without_prose, text) + "\n"
    blocks = _Blocks()
    # An expression is as deep as its operators, plus the calls and attributes of one operand,
    # plus the deepest part so far. `deepest` is that sum over the items before a comma.
    operators = trailers = part = deepest = 0
    outer: list[tuple[int, int, int]] = []
    for match in _TOKEN.finditer(code):
        token, passed = match.group(), None
        if token[0] == "\n":
            if not outer:
                operators = trailers = part = deepest = 0
                passed = blocks.enter(token)
        elif token in '."':
            trailers += 1
        elif token in "([{":
            outer.append((operators, trailers + 1, max(part, deepest)))
            operators = trailers = part = deepest = 0
            if len(outer) > MAX_BRACKETS:
                passed = f"{MAX_BRACKETS} nested brackets"
        elif token in ")]}":
            inside = max(deepest, operators + trailers + part)
            operators, trailers, part = outer.pop() if outer else (0, 0, 0)
            part, deepest = max(part, inside), 0
        elif token in ",;":
            deepest = max(deepest, operators + trailers + part)
            operators = trailers = part = 0
        elif token != "\\\n":
            operators, trailers, part = operators + 1, 0, max(part, trailers)
        if operators + trailers + part > MAX_CHAIN:
            passed = f"{MAX_CHAIN:,} terms in one expression"
        if passed:
            return Refusal(f"it is over the limit of {passed}", code.count("\n", 0, match.end()))
    return None


class _Blocks:
    def __init__(self) -> None:
        self._indents, self._elifs = [0], [0]

    def enter(self, line_start: str) -> str | None:
        """Takes a statement's line end and indentation, and returns the limit that it passes."""
        indents, elifs = self._indents, self._elifs
        width = len(line_start.removesuffix("elif")) - 1
        while width < indents[-1]:
            del indents[-1], elifs[-1]
        if width > indents[-1]:
            indents.append(width)
            elifs.append(0)
        elifs[-1] = elifs[-1] + 1 if line_start.endswith("elif") else 0
        if len(indents) > MAX_INDENTS + 1:
            return f"{MAX_INDENTS} levels of indentation"
        return f"{MAX_CHAIN:,} elif branches in a row" if sum(elifs) > MAX_CHAIN else None


def _without_prose(match: re.Match[str]) -> str:
    """A lone quote for a string, with an f-string's fields and the line ends kept."""
    literal = match.group()
    if literal[0] == "#":
        return ""
    kept = '"' + "\\\n" * literal.count("\n")
    start = match.start()
    if len(literal) > MAX_BRACKETS and _FORMAT_PREFIX.search(match.string, start - 2, start):
        kept += f"({','.join(_fields(literal))})".replace("\n", " ")
    return kept


def _fields(literal: str) -> list[str]:
    fields = []
    depth = start = 0
    for brace in _BRACE.finditer(literal):
        if brace.group() == "{":
            start = start if depth else brace.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth and not literal.startswith("{{", start):
                fields.append(_PROSE.sub('"', literal[start : brace.end()]))
    return [field for field in fields if len(field) > MAX_BRACKETS]


_one_deep_call = threading.Lock()
_this_thread = threading.local()


def with_deep_stack(work: Callable[[], T]) -> T:
    """Run `work` where it can recurse through any file that is within the limits."""
    if getattr(_this_thread, "deep", False):
        return work()
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        _this_thread.deep = True
        # The recursion limit belongs to the process, so calls take turns and put it back.
        with _one_deep_call:
            limit = sys.getrecursionlimit()
            sys.setrecursionlimit(_RECURSION_LIMIT)
            try:
                results.append(work())
            except BaseException as error:
                errors.append(error)
            finally:
                sys.setrecursionlimit(limit)

    usual = threading.stack_size(_STACK_BYTES)
    try:
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    if errors:
        raise errors[0]
    return results[0]
