"""What is known about a program's use of the Messages API. Checks read nothing else."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from lint_thinking.facts.conversation import Conversation
from lint_thinking.facts.outline import Outline
from lint_thinking.facts.replies import Filter, Handling
from lint_thinking.facts.request import Request
from lint_thinking.findings import Location, Related


@dataclass
class Facts:
    requests: list[Request] = field(default_factory=list)
    #: The `sdk-version` setting's major number, if it is set.
    sdk_major: int | None = None
    conversations: list[Conversation] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)
    handlings: list[Handling] = field(default_factory=list)
    #: Something in the project reads `input_transformations`.
    watches_transformations: bool = False
    #: Something in the project asks for prompt caching.
    caches_prompts: bool = False
    #: How many conversations were understood.
    understood: int = 0
    outlines: list[Outline] = field(default_factory=list)
    #: Requests that belong to no conversation, each with the reason.
    lone_requests: list[Related] = field(default_factory=list)
    #: What could not be resolved, for `--verbose`.
    unresolved: list[Related] = field(default_factory=list)
    #: Bounds on the work that were hit; the summary always shows them.
    bounds: list[str] = field(default_factory=list)
    #: For each program, the other files that decide what the code at a place does.
    inputs: list[Callable[[Location], set[str]]] = field(default_factory=list)
    #: Faults of our own, as a path and a description. The other facts still hold.
    failures: list[tuple[str, str]] = field(default_factory=list)
