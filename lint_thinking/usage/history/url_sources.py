"""Images and documents that a history refers to by address."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.facts.conversation import Change
from lint_thinking.usage.history.history import History
from lint_thinking.usage.wording import note


def url_sources(history: History) -> Iterator[Change]:
    for part in history.parts if history.reply_stores else ():
        given = {entry.key: entry.node for entry in part.entries}
        if "url" in given and "type" in given and given["type"].value == "url":
            what = "an image or document is sent by URL and stays in the conversation"
            yield Change("url source", part.node.at, what, (note(given["url"], "the address"),))
