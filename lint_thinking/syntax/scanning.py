"""What a file's tokens show without a parse. Comments and docstrings are never part of it."""

from __future__ import annotations

import re
from functools import cached_property

from lint_thinking.syntax.limits import STRING_OR_COMMENT

_STRING_OR_COMMENT = re.compile(f"({STRING_OR_COMMENT})".encode())
_PROSE = (b"#", b'"""', b"'''")
_WORD_BYTES = bytes(b if chr(b).isalnum() or b == 95 or b > 127 else 32 for b in range(256))
_CONTINUATION = re.compile(rb"\\\r?\n")
_IMPORT = re.compile(
    rb"[\n;:][ \t]*(?:from\b([^\n;:=(]*?)\b|from([. \t]+))?import\b[ \t]*(\([^)]*|[^\n;]*)",
)


class Scan:
    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def _pieces(self) -> list[bytes]:
        """Code and literals, by turns."""
        data = self._data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        return _STRING_OR_COMMENT.split(data.replace(b"\r", b"\n"))

    @cached_property
    def code(self) -> bytes:
        """With its short strings."""
        kept = (piece for piece in self._pieces if not piece.startswith(_PROSE))
        return _CONTINUATION.sub(b" ", b"".join(kept))

    @cached_property
    def bare(self) -> bytes:
        """With no strings."""
        return _CONTINUATION.sub(b" ", b"".join(self._pieces[::2]))

    @cached_property
    def words(self) -> frozenset[bytes]:
        return frozenset(self.code.translate(_WORD_BYTES).split())

    @cached_property
    def size(self) -> int:
        """Of the code alone, whatever its layout."""
        return len(self.bare.translate(None, b" \t\n\f"))

    def may_say(self, *words: bytes) -> bool:
        """A quick test that spares most files the scan. A comment can pass it."""
        return any(map(self._data.__contains__, words))

    def says(self, *words: bytes) -> bool:
        """Whether one of these is in a name or a short string."""
        return self.may_say(*words) and any(word in self.code for word in words)

    @cached_property
    def imports(self) -> list[tuple[str, str]]:
        """Each module as it is written, with the member that is taken from it, if any."""
        found = []
        code = b"\n" + self.bare if self.may_say(b"import") else b""
        for source, dots, clause in _IMPORT.findall(code):
            module = "".join((source or dots).decode(errors="replace").split())
            for item in clause.decode(errors="replace").lstrip("(").split(","):
                for name in item.split()[:1]:
                    found.append((module, name) if module else (name, ""))
        return found
