"""Why a field can differ from one request to the next, and how the cause gets into it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from lint_thinking.flow.states import State
from lint_thinking.syntax.fields import ITEM
from lint_thinking.syntax.nodes import Node


class Mode(IntEnum):
    #: It is worked out for each request.
    LIVE = auto()
    #: It is a variable that is read for each request.
    READ = auto()
    #: It was worked out once. Only a change to the object itself shows.
    FIXED = auto()


class Influence(NamedTuple):
    """The tag of a state: how its value gets into the field."""

    mode: Mode = Mode.LIVE
    #: It is the field, or a part that is put in it as it is.
    whole: bool = True
    #: It is the field itself, and not only a part of it.
    itself: bool = True
    #: Its only effect is to decide a test.
    tested: bool = False
    #: That test chooses between the field and nothing.
    withholds: bool = False
    #: The test only asks whether it is None, so what is inside it does not matter.
    presence: bool = False


def use_of(state: State) -> Influence:
    assert isinstance(state.tag, Influence)
    return state.tag


@dataclass(frozen=True, eq=False)
class Cause:
    #: The write, the call or the variable.
    node: Node
    #: As a clause for a write, and as a noun for a source.
    what: str
    state: State
    #: Causes with the same subject are one fault.
    subject: object
    is_write: bool = False
    doubt: str | None = None
    empties: bool = False

    @property
    def use(self) -> Influence:
        return use_of(self.state)


def is_the_list(state: State) -> bool:
    """Whether a cell holds the field itself, or the list that it is converted from."""
    use = use_of(state)
    return use.itself or (use.whole and state.path[:1] == (ITEM,))
