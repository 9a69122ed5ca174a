"""Finds the request that produced each assistant turn.

A thinking block is valid only after what came before it then, so nothing else has to be known
about conversations: interleaving, forks and retries all follow from each turn's origin.
"""

from __future__ import annotations

import re
from collections import deque
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

from lint_thinking.findings import Location
from lint_thinking.recorded.prompt import Binding, Message, Prompt, digest
from lint_thinking.recorded.reading import Record
from lint_thinking.recorded.replies import Fingerprint, outline
from lint_thinking.recorded.store import Store

_UNANSWERED_KEPT = 16
_CHARACTERS_COMPARED = 2000
_SHARE_OF_WORDS = 0.5


@dataclass(frozen=True)
class Origin:
    record: int
    #: The turn's place among that record's messages.
    index: int
    binding: Binding
    #: The turn as it was first seen.
    blocks: list[Fingerprint]


class _Asked(NamedTuple):
    """A request whose reply was not recorded."""

    record: int
    position: int
    binding: tuple[Any, ...]


class Origins:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._number = 0
        self._unanswered: deque[tuple[_Asked, str]] = deque(maxlen=_UNANSWERED_KEPT)
        #: Until a turn appears whose request is not in the log, likeness is evidence of a link.
        self._complete = True

    def trace(self, record: Record, prompt: Prompt, bindings: list[Binding]) -> dict[int, Origin]:
        """The origins of the turns that have thinking or an open tool call, by their place."""
        self._number += 1
        body = {key: record.body.get(key) for key in ("system", "tools", "messages")}
        reply = (record.response or {}).get("content")
        self._store.put(f"record {self._number}", (astuple(record.at), body, reply))
        turns = [i for i, message in enumerate(prompt.messages) if message.role == "assistant"]
        origins, new = {}, []
        for index in turns:
            turn = prompt.messages[index]
            if origin := self._known(turn.seals or (turn.tool_calls if index == turns[-1] else [])):
                origins[index] = origin
            elif turn.seals:
                new.append(index)
        for index in new:
            turn = prompt.messages[index]
            # Its calls are known and its signatures are not: they were changed on the way back.
            origins[index] = self._known(turn.tool_calls) or self._adopt(
                prompt, index, bindings[index], alone=len(new) == 1
            )
        self._note_request(record, prompt)
        return origins

    def recall(self, origin: Origin) -> tuple[Location, Prompt]:
        at, body, reply = self._store.get(f"record {origin.record}")
        prompt = Prompt.of(body)
        return Location(*at), prompt.with_reply(reply) if reply else prompt

    def _known(self, names: list[str]) -> Origin | None:
        for name in names:
            if found := self._store.get(f"turn {digest(name)}"):
                record, index, binding, blocks = found
                return Origin(record, index, Binding(*binding), [Fingerprint(*b) for b in blocks])
        return None

    def _remember(self, names: list[str], origin: Origin) -> None:
        value = origin.record, origin.index, tuple(origin.binding), list(map(tuple, origin.blocks))
        for name in names:
            self._store.put(f"turn {digest(name)}", value)

    def _note_request(self, record: Record, prompt: Prompt) -> None:
        response = record.response or {}
        if "error" in response:
            return
        answered = prompt.with_reply(response.get("content"))
        index, binding = len(answered.messages) - 1, answered.bindings()[-1]
        if "content" in response:
            reply = answered.messages[index]
            origin = Origin(self._number, index, binding, outline(reply))
            self._remember([*reply.seals, *reply.tool_calls], origin)
            return
        asked = _Asked(self._number, index, tuple(binding))
        for key in _links(answered, index, binding):
            self._store.put(key, tuple(asked))
        self._unanswered.append((asked, _question(answered, index)))

    def _adopt(self, prompt: Prompt, index: int, binding: Binding, *, alone: bool) -> Origin:
        """Place a turn that no recorded response holds. With no request for it, it is trusted."""
        keys = _links(prompt, index, binding)
        # Several new turns at once mean that requests are missing, so only a sure link will do.
        found = next(filter(None, map(self._store.get, keys if alone else keys[:2])), None)
        asked = _Asked(*found) if found else None
        after_summary = index > 0 and prompt.messages[index - 1].role == "compaction"
        if not asked and not after_summary:
            asked = self._most_alike(_question(prompt, index), binding) if alone else None
            self._complete = self._complete and asked is not None
        asked = asked or _Asked(self._number, index, tuple(binding))
        for entry in [entry for entry in self._unanswered if entry[0] == asked]:
            self._unanswered.remove(entry)
        turn = prompt.messages[index]
        origin = Origin(asked.record, asked.position, Binding(*asked.binding), outline(turn))
        self._remember(turn.seals, origin)
        return origin

    def _most_alike(self, question: str, binding: Binding) -> _Asked | None:
        words = _words(question)
        best, most = None, 0.0
        for asked, earlier in self._unanswered if self._complete else ():
            others = _words(earlier)
            shared = len(words & others)
            if not shared or Binding(*asked.binding).head != binding.head:
                continue
            enough = shared >= _SHARE_OF_WORDS * min(len(words), len(others))
            if enough and (likeness := shared / len(words | others)) >= most:
                best, most = asked, likeness
        return best


def _links(prompt: Prompt, index: int, binding: Binding) -> list[str]:
    """What a request has in common with the turn that answers it, the surest first."""
    links = [
        f"exact {binding}",
        f"prefix {binding.head} {binding.history}",
        f"history {binding.history}",
    ]
    earlier = (prompt.messages[i] for i in range(index - 1, -1, -1))
    if previous := next((message for message in earlier if message.role == "assistant"), None):
        links += (f"after {digest(name)}" for name in [*previous.seals[:1], *previous.tool_calls])
    return links


def _question(prompt: Prompt, index: int) -> str:
    """The start of what was said between the assistant's previous turn and this one."""
    said: list[Message] = []
    while index > 0 and prompt.messages[index - 1].role != "assistant":
        index -= 1
        said.append(prompt.messages[index])
    return " ".join(message.text for message in reversed(said))[:_CHARACTERS_COMPARED]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
