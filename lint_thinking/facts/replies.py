"""What becomes of a reply's blocks on their way back to the API, or to the user."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from lint_thinking.facts.request import Request
from lint_thinking.findings import Fix, Location, Related


@dataclass(frozen=True)
class Filter:
    """Code that takes blocks one at a time and passes on some of them."""

    at: Location
    #: Block types, and `empty thinking` for a signed block with no text.
    keeps: frozenset[str]
    drops: frozenset[str]
    #: The requests that its result reaches; none when only wire words show where it goes.
    requests: tuple[Request, ...] = ()
    #: Whether its result is known to go back to the API.
    replayed: bool = True
    #: The test that an empty thinking block fails.
    emptiness_test: Location | None = None
    widening: Fix | None = None
    #: The function that holds it.
    within: Location | None = None
    #: It sorts the project's own block classes, and so sees only what was first made into them.
    sorts_own_types: bool = False
    related: tuple[Related, ...] = ()
    #: Other filters that are reported with it.
    causes: tuple[Location, ...] = ()


HandlingKind = Literal[
    "rebuilt without thinking", "unsigned", "rearranged", "first block read", "thinking shown",
    "silent retry", "same body retried", "option dropped", "empty skipped", "recovery forgotten",
    "reasoning asked for",
]  # fmt: skip


@dataclass(frozen=True)
class Handling:
    """One thing that the code does with a reply, an error or a caller's options."""

    kind: HandlingKind
    at: Location
    #: What happens, as a clause.
    what: str
    requests: tuple[Request, ...] = ()
    related: tuple[Related, ...] = ()
    fix: Fix | None = None
    #: Nothing in the project asks for the text, so an unknown `display` counts as absent.
    never_sets_display: bool = False
    #: Other code that does the same, and is reported with it.
    causes: tuple[Location, ...] = ()
    #: The evidence that is missing, if any is.
    doubt: str | None = None
