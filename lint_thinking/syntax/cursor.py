"""Finds each token's place in the text while a tree is walked in source order.

libcst's own position metadata costs several times the parse, and fails on long `elif` chains.
"""

from __future__ import annotations


class Cursor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = 0
        self.comments: list[list[int]] = []

    def take(self, token: str) -> int:
        """Move past the next `token` and return where it starts."""
        text = self.text
        while (found := text.find(token, self.offset)) > self.offset:
            if not self._pass_comment(found):
                break
        if found < 0:
            return self.offset
        self.offset = found + len(token)
        return found

    def take_word(self, word: str) -> int:
        """Like `take`, but not inside a keyword that the walk has stepped over."""
        text = self.text
        origin = self.offset
        while True:
            before = self.offset
            found = self.take(word)
            inside = text[self.offset : self.offset + 1].isalpha() or (
                found > origin and text[found - 1].isalpha()
            )
            if not inside or self.offset == before:
                return found

    def finish(self) -> None:
        while self._pass_comment(len(self.text)):
            pass

    def _pass_comment(self, limit: int) -> bool:
        # Every string is taken as a token, so a `#` between two tokens starts a comment.
        start = self.text.find("#", self.offset, limit)
        if start < 0:
            return False
        end = self.text.find("\n", start)
        self.offset = len(self.text) if end < 0 else end
        self.comments.append([start, self.offset])
        return True
