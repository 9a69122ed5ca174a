"""Names the edit between what came before a turn then and what comes before it now."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lint_thinking.recorded.excerpts import (
    LoggedChange,
    block_difference,
    describe,
    first_difference,
)
from lint_thinking.recorded.prompt import LoggedBlock, Message, Prompt, digest


def edits(then: Prompt, then_index: int, now: Prompt, now_index: int) -> Iterator[LoggedChange]:
    """At most one change each of `system`, `tools` and `messages`."""
    old = [message for message in then.messages[:then_index] if message.in_prefix]
    new = [message for message in now.messages[:now_index] if message.in_prefix]
    hoisted = _hoisted(old, then, now)
    if _values(then.system) != _values(now.system):
        path, what = block_difference("system", then.system, now.system)
        if hoisted:
            what = f"took in the system message from {hoisted[0].path}: it {what}"
        yield LoggedChange("THK104" if hoisted else "THK101", path, what, 0)
    if change := _tools(then, then.loaded_tools(then_index), now, now.loaded_tools(now_index)):
        yield change
    old = [message for message in old if not any(message is moved for moved in hoisted)]
    if new and _is_new_signed_summary(new[0], old):
        new = new[1:]
        old = old[max(0, len(old) - len(new)) :]
    if change := _messages(old, new, now.messages, now_index):
        yield change


def _values(blocks: Sequence[LoggedBlock]) -> list[object]:
    return [block.value for block in blocks]


def _hoisted(old: list[Message], then: Prompt, now: Prompt) -> list[Message]:
    before, after = (Message("system", "system", prompt.system).text for prompt in (then, now))
    staying = {message.digest for message in now.messages}
    gone = (m for m in old if m.role == "system" and m.digest not in staying)
    return [message for message in gone if message.text in after and message.text not in before]


def _is_new_signed_summary(first: Message, old: list[Message]) -> bool:
    signature = first.blocks[0].value.get("signature") if first.role == "compaction" else None
    earlier = old[0].blocks[0].value.get("signature") if old and old[0].blocks else None
    return bool(signature) and signature != earlier


def _tools(
    then: Prompt, old: dict[str, LoggedBlock], now: Prompt, new: dict[str, LoggedBlock]
) -> LoggedChange | None:
    if old and not now.tools:
        return LoggedChange(
            "THK103", "tools", f"changed from <list of {len(then.tools)}> to nothing", 0
        )
    for name in {**old, **new}:
        before, after = then.tools.get(name), now.tools.get(name)
        if before and not after:
            return LoggedChange("THK102", "tools", f"lost the tool `{name[:64]}`", 0)
        if after and not before:
            return LoggedChange("THK102", after.path, f"is a new tool, `{name[:64]}`", 0)
        if before and after and before.value != after.value:
            return LoggedChange(
                "THK102", *first_difference(after.path, before.value, after.value), 0
            )
    return None


def _messages(
    old: list[Message], new: list[Message], sent: list[Message], turn: int
) -> LoggedChange | None:
    ending = _run_in_common(old[::-1], new[::-1])
    if ending == len(old) == len(new):
        return None
    start = 0 if ending == len(new) else _run_in_common(old, new)
    ending = min(ending, len(old) - start, len(new) - start)
    removed, added = old[start : len(old) - ending], new[start : len(new) - ending]
    here = new[start] if start < len(new) else sent[turn]
    place = next(index for index, message in enumerate(sent) if message is here)
    # What followed the assistant's last turn had been sent in that one request only.
    sent_once = all(message.role != "assistant" for message in old[start:])

    if _turns(removed) > _turns(added):
        code = "THK105" if start else "THK106"
    elif removed and added and _edited_in_place(removed, added):
        code = _kind_of_edit(removed[0], here, first=start == 0, sent_once=sent_once)
        if removed[0].options != here.options:
            path, what = first_difference(here.path, removed[0].options, here.options)
        else:
            path, what = block_difference(f"{here.path}.content", removed[0].spoken, here.spoken)
        return LoggedChange(code, path, what, min(place + 1, turn))
    elif len(removed) <= len(added):
        code = "THK107"
    elif "clear_at" in removed[0].options or (sent_once and start):
        code = "THK109"
    else:
        code = "THK105" if start else "THK106"
    was = old[start] if start < len(old) else None
    what = f"changed from {describe(was)} to {describe(here)}"
    if was and describe(was) == describe(here):
        path, difference = block_difference("content", was.spoken, here.spoken)
        what = f"is another {here.role} turn: `{path.removeprefix(f'{here.path}.')}` {difference}"
    return LoggedChange(code, here.path, what, place)


def _run_in_common(old: Sequence[Message], new: Sequence[Message]) -> int:
    differing = (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a.digest != b.digest)
    return next(differing, min(len(old), len(new)))


def _turns(messages: list[Message]) -> int:
    return sum(message.role == "assistant" for message in messages)


def _edited_in_place(removed: list[Message], added: list[Message]) -> bool:
    """The first message was changed, rather than moved, pushed along or taken out."""
    moved = any(removed[0].digest == message.digest for message in added)
    pulled_up = any(added[0].digest == message.digest for message in removed)
    return removed[0].role == added[0].role and not moved and not pulled_up


def _kind_of_edit(old: Message, new: Message, *, first: bool, sent_once: bool) -> str:
    if "clear_at" in old.options:
        return "THK109"
    before, after = ({digest(b.value): b for b in message.spoken} for message in (old, new))
    lost = [before[key] for key in before.keys() - after.keys()]
    gained = [after[key] for key in after.keys() - before.keys()]
    if old.role != "user" or not lost or any(block.type != "text" for block in lost):
        return "THK107"
    within = all(str(block.value.get("text")) in old.text for block in gained)
    if not gained or (sent_once and within and new.text != old.text):
        return "THK109"
    return "THK108" if first else "THK107"
