"""What was understood of each conversation, as `--map` shows it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from lint_thinking.findings import Location, Related

Cadence = Literal["once", "per conversation", "per request"]


@dataclass(frozen=True)
class NamedPlace:
    """Code that holds or makes a value."""

    at: Location
    #: The dotted name that a setting would take for it. Empty for an unnamed expression.
    name: str = ""


@dataclass(frozen=True)
class Build:
    """One place where `system` or `tools` gets its value."""

    place: NamedPlace
    cadence: Cadence


@dataclass(frozen=True)
class Outline:
    #: Where the history lives. Empty when callers outside the project hold it.
    homes: tuple[NamedPlace, ...]
    requests: tuple[Location, ...]
    replays_thinking: bool
    #: Why thinking is, or is not, taken to be replayed.
    replay_evidence: tuple[Related, ...] = ()
    system: tuple[Build, ...] = ()
    tools: tuple[Build, ...] = ()
    #: Links that rest on a name alone.
    guesses: tuple[Related, ...] = ()
    #: Where following stopped, and why.
    stops: tuple[Related, ...] = ()
