"""Says where two values first differ, briefly and without secrets."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from lint_thinking.recorded.prompt import LoggedBlock, Message
from lint_thinking.recorded.secrets import masked

_LEAD, _WIDTH = 16, 44
_SECRET_FIELD = re.compile(
    r"signature|encrypted|header|authoriz|cookie|password|secret|(?:key|token|\.data)\b", re.I
)


class LoggedChange(NamedTuple):
    """A fault in a request: its rule, its place in the body, and what happened there."""

    code: str
    path: str
    what: str
    #: The first message whose thinking it invalidates, when it is an edit of the prefix.
    invalid_from: int | None = None


def first_difference(path: str, before: object, after: object) -> tuple[str, str]:
    """The deepest path that holds the first difference, and `changed from ... to ...`."""
    while True:
        if isinstance(before, dict) and isinstance(after, dict):
            if before.get("type") != after.get("type"):
                break
            steps = [(f".{key}", before.get(key), after.get(key)) for key in {**before, **after}]
        elif isinstance(before, list) and isinstance(after, list):
            steps = [(f"[{i}]", *pair) for i, pair in enumerate(zip_longest(before, after))]
        else:
            break
        step = next((step for step in steps if step[1] != step[2]), None)
        if step is None:
            break
        path, before, after = (
            path + step[0][0] + masked(step[0][1:])[: _WIDTH - 1],
            step[1],
            step[2],
        )
    if _SECRET_FIELD.search(path):
        return path, "changed (its value is not shown)"
    start = 0
    if isinstance(before, str) and isinstance(after, str):
        if masked(before) == masked(after):
            return path, "changed in a part that looks like a secret, and is not shown"
        pairs = enumerate(zip_longest(masked(before), masked(after)))
        start = max(0, next((i for i, (old, new) in pairs if old != new), 0) - _LEAD)
    return path, f"changed from {_show(before, start)} to {_show(after, start)}"


def block_difference(
    path: str, before: Sequence[LoggedBlock], after: Sequence[LoggedBlock]
) -> tuple[str, str]:
    for old, new in zip_longest(before, after):
        if old and new and old.type == new.type == "text" and not new.path.endswith("]"):
            if old.value != new.value:
                return first_difference(new.path, old.value.get("text"), new.value.get("text"))
        elif not old or not new or old.value != new.value:
            place = new.path if new else f"{path}[{len(after)}]"
            return first_difference(place, old and old.value, new and new.value)
    return path, "changed"


def describe(message: Message | None) -> str:
    if message is None:
        return "nothing"
    return f"{message.role} {_show(message.spoken[0].value if message.spoken else None)}"


def _show(value: object, start: int = 0) -> str:
    if isinstance(value, str):
        text = masked(value)
        cut = "..." * (start > 0) + text[start : start + _WIDTH]
        return json.dumps(cut + "..." * (len(text) > start + _WIDTH), ensure_ascii=False)
    if isinstance(value, dict):
        if value.get("type") == "text":
            return _show(value.get("text"))
        return f"<{masked(str(value.get('type', 'object')))[:_WIDTH]}>"
    if isinstance(value, list):
        return f"<list of {len(value)}>"
    return "nothing" if value is None else masked(json.dumps(value))[:_WIDTH]
