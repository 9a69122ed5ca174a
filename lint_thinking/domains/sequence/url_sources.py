"""Images and documents that a conversation refers to by URL."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.facts.conversation import Change
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import NEAR, NEARBY
from lint_thinking.syntax.fields import ITEM, entries_of
from lint_thinking.syntax.nodes import string_of

_WHAT = "this URL is fetched again for each request, and what it gives can change"


def url_sources(context: Context) -> Iterator[Change]:
    inner = ("content", ITEM, "source")
    starts = [home._replace(path=(*home.path, *inner)) for home in context.history.homes]
    for node in backward(context.graph, starts, NEAR.but(budget=4 * NEARBY)).nodes():
        if string_of(entries_of(node).get("type")) == "url":
            yield Change("url source", node.at, _WHAT)
