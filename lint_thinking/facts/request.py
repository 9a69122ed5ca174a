"""One request to one model, as plain data. Source code and recorded traffic both yield these."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from math import isfinite
from typing import Any, Literal, Protocol

from lint_thinking.api.models import Model
from lint_thinking.facts.editing import CallEditor, ValueEditor
from lint_thinking.findings import Location

Route = Literal[
    "sdk",
    "http",
    "invoke_model",
    "converse",
    "litellm",
    "langchain",
    "wrapper",
    "log",
    "pydantic-ai",
    "strands",
]


class Runs(Protocol):
    """Some of the runs of a program. It is falsy when there are none."""

    def __and__(self, other: Any, /) -> Runs: ...


class Marker(Enum):
    ABSENT = "the field is not sent"
    UNKNOWN = "nothing is known, not even whether the field is sent"
    OBJECT = "a JSON object, whose members are fields of their own"
    GIVEN = "a value that is sent, and is not known"
    FILLED = "a list or a text that is not empty"


@dataclass(frozen=True)
class Choice:
    """One value that a field can have: a `Marker`, a JSON scalar, or `()` for an empty list."""

    value: Any
    #: Where the field is set.
    at: Location
    #: None stands for every run.
    when: Runs | None = None
    editor: ValueEditor | None = field(default=None, compare=False)
    #: Where the value is written, which may be in a caller.
    origin: Location | None = field(default=None, compare=False)

    @property
    def known(self) -> bool:
        return self.value is not Marker.ABSENT and self.value is not Marker.UNKNOWN

    @property
    def sent(self) -> bool:
        """Known, and not JSON null, which the API takes as leaving the field out."""
        return self.known and self.value is not None

    @property
    def left_out(self) -> bool:
        return self.value is Marker.ABSENT or self.value is None

    @property
    def number(self) -> float | None:
        value = self.value
        return value if type(value) is int or (type(value) is float and isfinite(value)) else None

    @property
    def names(self) -> frozenset[str]:
        """The members of `betas` or `context_management.edits`; none when they are unknown."""
        return self.value if isinstance(self.value, frozenset) else frozenset()

    @property
    def turns(self) -> tuple[Turn, ...]:
        """The entries of `messages`; none when they are unknown."""
        return self.value if isinstance(self.value, tuple) else ()


@dataclass(frozen=True)
class Turn:
    """One entry of `messages`. With no role it stands for any number of unknown messages."""

    role: str | None
    at: Location
    #: The message's keys; None when they are not all known.
    keys: frozenset[str] | None = None
    #: Block types in order, a string being one `text`. Empty content is `()`, unknown is None.
    blocks: tuple[str, ...] | None = None
    #: The program wrote the content itself; it is not a reply sent back.
    written: bool = False
    clear_at: str | None = None
    effort: str | None = None
    #: The types of what its `tool_addition` blocks add.
    added_tools: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Request:
    """A call that can reach several models yields one `Request` for each.

    `fields` is keyed by dotted path in the native Messages shape on every route
    (`thinking.budget_tokens`, `tool_choice.type`). These entries differ from the wire:

    - `betas`: the frozenset of betas in effect, from whichever header or keyword wins.
    - `messages`: a tuple of `Turn`.
    - `context_management.edits`: a frozenset of the edits' types.
    - `tools.deferred`: True when each tool has `defer_loading`.
    - `keyword.<name>`: `betas`, `temperature`, `top_p` or `top_k` given as a keyword of an SDK
      method, as opposed to through `extra_body` or a header.

    `timeout` is known when the call or its client sets one; `stream` is True on any streaming
    call. A field that a library drops or repairs itself is left out.
    """

    route: Route
    at: Location
    #: On the SDK: `create`, `stream`, `parse`, `count_tokens`, `batch`, `tool_runner`, `thread`.
    method: str = "create"
    beta_method: bool = False
    #: The id as spelt, or None when an unknown caller or setting chooses it.
    model_id: str | None = None
    #: The table's row, or None when the id is unknown or newer than the table.
    model: Model | None = None
    #: Where the id is written; None for a target, an assumed model or a default.
    model_at: Location | None = None
    #: Only literals reach the model.
    pinned: bool = False
    fields: Mapping[str, tuple[Choice, ...]] = field(default_factory=dict)
    #: Where this request's `input_transformations` is read.
    transformations_reads: tuple[Location, ...] = ()
    editor: CallEditor | None = field(default=None, compare=False)
    #: The framework that sends it again with `drop_block` when the prefix check fails.
    recovered_by: str = ""
    #: For each system message that a loop adds to `messages`: itself between its neighbours.
    later_turns: tuple[tuple[Turn, ...], ...] = ()
    #: The model is a target, and neither written nor assumed.
    is_target: bool = False
    #: For people: where the call's own ids come from, whatever model it is judged on.
    model_sources: tuple[str, ...] = ()
    #: It goes to Bedrock or Vertex, which have fewer betas than the Claude API.
    on_a_cloud: bool = False
    #: The calls of a shared wrapper by which only other models get here.
    not_through: frozenset[Location] = frozenset()

    def choices(self, path: str) -> tuple[Choice, ...]:
        """Never empty. A member that nothing sets is absent, or unknown where its parent is."""
        if found := self.fields.get(path):
            return found
        parent, dot, _ = path.rpartition(".")
        return tuple(
            Choice(
                Marker.UNKNOWN if outer.value is Marker.UNKNOWN else Marker.ABSENT,
                outer.at,
                outer.when,
            )
            for outer in (self.choices(parent) if dot else (Choice(Marker.ABSENT, self.at),))
        )

    def members(self, path: str) -> list[str]:
        """The keys that can be set directly under `path`."""
        parts = (name.rpartition(".") for name in self.fields)
        return [member for parent, _, member in parts if parent == path]

    def together(self, *paths: str) -> Iterator[tuple[Choice, ...]]:
        """The combinations of values that one run of the program can send."""
        return self._extend((), None, paths)

    def _extend(
        self, chosen: tuple[Choice, ...], when: Runs | None, paths: tuple[str, ...]
    ) -> Iterator[tuple[Choice, ...]]:
        if not paths:
            yield chosen
            return
        for choice in self.choices(paths[0]):
            both = when
            if choice.when is not None:
                both = choice.when if when is None else when & choice.when
            if both is None or both:
                yield from self._extend((*chosen, choice), both, paths[1:])
