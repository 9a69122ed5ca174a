"""Compares an assistant turn with the way it first came."""

from __future__ import annotations

from itertools import zip_longest
from typing import NamedTuple

from lint_thinking.recorded.excerpts import LoggedChange
from lint_thinking.recorded.prompt import SEALS, LoggedBlock, Message, digest

_SPOKEN = {"text": ("text",), "tool_use": ("name", "input")}


class Fingerprint(NamedTuple):
    """Enough of a block to know it again."""

    type: str
    seal: str | None
    #: Stands for a thinking block's text. None when that is empty.
    text: str | None
    #: Stands for what a text block or a tool call says.
    said: str | None = None


def outline(turn: Message) -> list[Fingerprint]:
    return [
        Fingerprint(block.type, block.seal, digest(text) if text else None, _said(block))
        for block in turn.blocks
        for text in [block.value.get("thinking")]
    ]


def _said(block: LoggedBlock) -> str | None:
    """Libraries add fields of their own to a block, so only these count."""
    parts = [block.value.get(key) for key in _SPOKEN.get(block.type, ())]
    return digest(parts) if any(parts) else None


def reworded(first: list[Fingerprint], turn: Message) -> LoggedChange | None:
    """A text or a call that no longer is what the turn's own later thinking followed."""
    now = outline(turn)
    last = next((block.seal for block in reversed(now) if block.seal), None)
    seals = [block.seal for block in first]
    if last is None or last not in seals or any(block.type == "fallback" for block in first):
        return None
    then = [block.said for block in first[: seals.index(last)] if block.said]
    end = [block.seal for block in now].index(last)
    spoken = [index for index in range(end) if now[index].said]
    for was, index in zip_longest(then, spoken):
        if index is None or now[index].said != was:
            path = f"{turn.path}.content" if index is None else turn.blocks[index].path
            return LoggedChange("THK205", path, "is not what came before the turn's later thinking")
    return None


def malformed(turn: Message) -> LoggedChange | None:
    """A thinking block that is refused whatever it first was."""
    for block in turn.blocks:
        if block.type in SEALS and not block.seal:
            code = "THK203" if block.type == "thinking" else "THK201"
            return LoggedChange(code, block.path, f"has no `{SEALS[block.type]}`")
        if block.type == "thinking" and "thinking" not in block.value:
            return LoggedChange("THK204", block.path, "has lost its empty `thinking` field")
    return None


def altered(
    first: list[Fingerprint], turn: Message, *, latest: bool, oldest: bool
) -> LoggedChange | None:
    """`latest` is the last assistant turn of its request; `oldest`, the first with thinking."""
    now = outline(turn)
    # A turn in which the server changed models has to be filtered before it goes back.
    if now == first or any(block.type == "fallback" for block in first):
        return None
    path = f"{turn.path}.content"
    types = f"{_types(first)} -> {_types(now)}"
    sealed = {block.seal: block for block in first if block.seal}
    lost = [block for seal, block in sealed.items() if seal not in turn.seals]
    for block, was in zip(turn.blocks, now, strict=True):
        if was.seal and was.seal not in sealed and any(b.type == was.type for b in lost):
            code = "THK203" if was.type == "thinking" else "THK201"
            return LoggedChange(code, f"{block.path}.{SEALS[was.type]}", "is not the one that came")
        if was.seal in sealed and sealed[was.seal].text not in (None, was.text):
            return LoggedChange("THK205", f"{block.path}.thinking", "is not the text that came")
    if lost and not turn.seals:
        return LoggedChange("THK202", path, f"has an open tool call without its thinking: {types}")
    if lost and (latest or not _trimmed(list(sealed), turn.seals, oldest=oldest)):
        return LoggedChange(
            _cause_of_loss(lost, now), path, f"has lost part of its thinking: {types}"
        )
    kept = {block.type for block in now} | {"text", "tool_use", *SEALS}
    if dropped := [block.type for block in first if block.type not in kept]:
        return LoggedChange("THK209", path, f"has lost its `{dropped[0]}` block: {types}")
    order = [[block.seal or block.type for block in blocks] for blocks in (first, now)]
    if order[0] != order[1] and sorted(order[0]) == sorted(order[1]):
        return LoggedChange("THK205", path, f"has its blocks in another order: {types}")
    return None


def _trimmed(first: list[str], now: list[str], *, oldest: bool) -> bool:
    """Cut at an end only. If later thinking follows the cut, that is found as a gap."""
    start = first.index(now[0]) if oldest and now[0] in first else 0
    return first[start : start + len(now)] == now


def _cause_of_loss(lost: list[Fingerprint], now: list[Fingerprint]) -> str:
    if all(block.type == "redacted_thinking" for block in lost):
        return "THK201"
    if all(block.type == "thinking" and not block.text for block in lost):
        others_empty = any(block.type == "thinking" and not block.text for block in now)
        return "THK205" if others_empty else "THK204"
    return "THK205" if any(block.type == "thinking" for block in now) else "THK201"


def _types(blocks: list[Fingerprint], most: int = 6) -> str:
    names = [block.type for block in blocks[:most]]
    return f"[{', '.join(names)}{', ...' if len(blocks) > most else ''}]"
