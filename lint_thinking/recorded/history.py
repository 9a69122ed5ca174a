"""Judges each request against the earlier ones whose thinking it sends back."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.findings import Location
from lint_thinking.recorded import replies
from lint_thinking.recorded.edits import edits
from lint_thinking.recorded.excerpts import LoggedChange
from lint_thinking.recorded.origins import Origin, Origins
from lint_thinking.recorded.prompt import Binding, Prompt, digest
from lint_thinking.recorded.reading import Record
from lint_thinking.recorded.store import Store

#: A fault, and the earlier record that it is measured against, if there is one.
Found = tuple[LoggedChange, Location | None]


class LoggedHistory:
    """Later requests carry a fault along; it is reported on the first only."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._origins = Origins(store)

    def add(self, record: Record, prompt: Prompt) -> list[Found]:
        bindings = prompt.bindings()
        origins = dict(sorted(self._origins.trace(record, prompt, bindings).items()))
        thinking = {i: origin for i, origin in origins.items() if prompt.messages[i].seals}
        edited = list(self._prefix_edits(prompt, bindings, thinking))
        is_edited = any(change.path.startswith("messages") for change, _ in edited)
        damaged = list(self._damaged_turns(prompt, origins, is_edited))
        gaps = list(self._gaps(prompt, bindings, thinking))
        # A deleted message or a damaged turn leaves a gap, which is no second fault.
        explained = damaged or is_edited
        found = edited
        for change, origin in damaged[:1] if explained else gaps[:1]:
            found.append((change, self._origins.recall(origin)[0] if origin else None))
        return found

    def _prefix_edits(
        self, prompt: Prompt, bindings: list[Binding], origins: dict[int, Origin]
    ) -> Iterator[Found]:
        newly_unbound = [
            (index, origin)
            for index, origin in origins.items()
            if bindings[index][:2] != origin.binding[:2]
            and self._store.first_time(f"edit {prompt.messages[index].seals} {bindings[index][:2]}")
        ]
        if newly_unbound:
            # The newest turn has the most before it, and the fewest edits since its origin.
            index, origin = newly_unbound[-1]
            at, earlier = self._origins.recall(origin)
            yield from ((change, at) for change in edits(earlier, origin.index, prompt, index))

    def _damaged_turns(
        self, prompt: Prompt, origins: dict[int, Origin], is_edited: bool
    ) -> Iterator[tuple[LoggedChange, Origin | None]]:
        turns = [i for i, message in enumerate(prompt.messages) if message.role == "assistant"]
        oldest = next((i for i in turns if prompt.messages[i].seals), None)
        for index in turns:
            turn, origin = prompt.messages[index], origins.get(index)
            change = replies.malformed(turn)
            if not change and origin:
                change = replies.altered(
                    origin.blocks, turn, latest=index == turns[-1], oldest=index == oldest
                )
            reworded = replies.reworded(origin.blocks, turn) if origin and not change else None
            found = change or reworded
            is_new = found and self._store.first_time(digest(turn.digest, replies.outline(turn)))
            # Later turns show an edit of an earlier one better, with its before and after.
            if found and is_new and not (reworded and is_edited):
                yield found, origin

    def _gaps(
        self, prompt: Prompt, bindings: list[Binding], origins: dict[int, Origin]
    ) -> Iterator[tuple[LoggedChange, Origin | None]]:
        for index, origin in origins.items():
            now, then, turn = bindings[index], origin.binding, prompt.messages[index]
            restored = now.seals_before > then.seals_before
            if not restored and now.last_seal in (None, then.last_seal):
                continue
            if self._store.first_time(f"gap {turn.seals} {now.last_seal} {restored}"):
                cause = "thinking was put back" if restored else "thinking is missing"
                counts = f"blocks before it went from {then.seals_before} to {now.seals_before}"
                what = f"follows a stretch where {cause} ({counts})"
                yield LoggedChange("THK206", turn.path, what, index), origin
