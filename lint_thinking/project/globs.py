"""Matches paths against patterns in `.gitignore` syntax."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from lint_thinking.settings import Globs

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def verdict(globs: Globs, path: str, is_folder: bool = False) -> bool | None:
    """True if the absolute path matches, False if a `!` pattern spares it, else None."""
    base = os.path.join(globs.base, "")
    if path.startswith(base):
        relative = path[len(base) :].replace(os.sep, "/")
        patterns = globs.patterns
    else:
        # A pattern with no folder in it names files anywhere, as it does in flake8.
        relative = os.path.basename(path)
        patterns = tuple(p for p in globs.patterns if "/" not in p.rstrip("/"))
    return _compiled(patterns).check_file(relative + "/" * is_folder).include


def is_valid(pattern: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern], backend="simple")
    except (ValueError, re.error):
        return False
    return True


@lru_cache(maxsize=1024)
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    # git passes over a line that it cannot read.
    return GitIgnoreSpec.from_lines(filter(is_valid, patterns), backend="simple")
