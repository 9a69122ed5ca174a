"""What a run reports, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]


@dataclass(frozen=True, order=True)
class Location:
    """A stretch of text. Lines and columns count code points from 1; the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Related:
    """Another place that takes part in a fault."""

    at: Location
    message: str


@dataclass(frozen=True)
class Replacement:
    """New text for a stretch of source. An empty stretch is an insertion."""

    at: Location
    text: str


@dataclass(frozen=True)
class Fix:
    """Replacements in one file that mend a fault together."""

    title: str
    safe: bool
    replacements: tuple[Replacement, ...]


@dataclass(frozen=True)
class Problem:
    """What a check says about one place."""

    at: Location
    message: str
    related: tuple[Related, ...] = ()
    severity: Severity = "error"
    fix: Fix | None = None
    #: The evidence that is missing, when the pattern is there but the harm is not shown.
    held_back: str | None = None
