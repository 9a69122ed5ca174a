"""`domains/variation/settings.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._prefix import (
    changes,
    related_places,
)
from lint_thinking.checks._replies import (
    can_think,
)
from lint_thinking.facts import Facts
from lint_thinking.findings import Problem


def check(facts: Facts) -> Iterator[Problem]:
    for conversation, change in changes(facts, "model"):
        requests = conversation.requests if conversation.replays_thinking else ()
        writers = {request.model for request in requests if can_think(request)}
        for writer, reader in permutations(dict.fromkeys(r.model for r in requests if r.model), 2):
            moves = not change.models or change.models == (writer.id, reader.id)
            if moves and writer in writers and reader.reads(writer) is False:
                message = (
                    f"{change.what}; {reader.name} cannot read the thinking of {writer.name}, "
                    "so that reasoning is lost"
                )
                yield Problem(change.at, message, related_places(conversation, change), "warning")
                break


RULE = Rule(
    code="THK404",
    name="model-switch-loses-thinking",
    summary="A conversation moves to a model that cannot read its thinking.",
    advice="Stay on one model for a conversation, or move only to one that reads the earlier "
    "model's blocks.",
    url=links.preserved_thinking("switching-models"),
    check=check,
    columns=("readable",),
    opt_in=True,
)
