"""Takes a log through both kinds of check, one record at a time, and words what they find."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import astuple, replace
from typing import TYPE_CHECKING

from lint_thinking.api.enforcement import refusal
from lint_thinking.api.models import Model
from lint_thinking.findings import Location, Problem, Related, Severity
from lint_thinking.recorded.compaction import compaction_faults
from lint_thinking.recorded.excerpts import LoggedChange
from lint_thinking.recorded.history import LoggedHistory
from lint_thinking.recorded.prompt import Prompt, ShapeError, digest
from lint_thinking.recorded.reading import Record
from lint_thinking.recorded.single import request_problems
from lint_thinking.recorded.store import Store

if TYPE_CHECKING:
    from lint_thinking.map.options import Options


def check_log(records: Iterable[Record], options: Options) -> Iterator[tuple[str, Problem]]:
    """Rule codes with their problems, in the order of the records."""
    with closing(Store()) as store:
        history = LoggedHistory(store)
        for record in records:
            fault = record.fault
            try:
                for code, problem in () if fault else _check(record, options, history, store):
                    message = problem.message + f" (sent from {record.caller})" * bool(
                        record.caller
                    )
                    # JSON can spell half a surrogate pair, which no output could encode.
                    message = message.encode(errors="replace").decode()
                    yield code, replace(problem, message=message)
            except ShapeError as error:
                fault = f"the record is not in the shape of the Messages API: {error}"
            except RecursionError:
                fault = "the record is nested too deeply to check"
            except sqlite3.Error as error:
                message = f"the log was checked only up to here; its temporary file failed: {error}"
                yield "THK001", Problem(record.at, message)
                return
            if fault:
                yield "THK001", Problem(record.at, fault)


def _check(
    record: Record, options: Options, history: LoggedHistory, store: Store
) -> Iterator[tuple[str, Problem]]:
    model_id = spelt if isinstance(spelt := record.body.get("model"), str) else None
    if model_id and options.catalogue.is_other_vendor(model_id):
        return
    prompt = Prompt.of(record.body)
    ids = options.target_models or (model_id,)
    models = [options.catalogue.find(name) if name else None for name in ids]

    # A thread's history is on the server, so its continuations have no prefix to compare.
    if _member(record.body, "thread", "type") != "continue":
        for change, earlier in history.add(record, prompt):
            slides = change.code == "THK106" and _starts_to_slide(store, record.at, earlier)
            if problem := _worded(change, earlier, record, prompt, models, slides):
                yield change.code, problem

    conversation = prompt.messages[0].digest if prompt.messages else ""
    for fault in compaction_faults(record.body):
        if store.first_time(digest(conversation, fault)):
            yield "THK113", Problem(record.at, f"{fault}, so the API answers 400")
    for name, model in zip(ids, models, strict=True):
        target = bool(options.target_models)
        for code, found in request_problems(record, name, model, target=target):
            place = found.at.path
            message = f"{place}: {found.message}" if "[" in place else found.message
            if store.first_time(digest(conversation, message)):
                yield code, Problem(record.at, message, severity=found.severity)


def _starts_to_slide(store: Store, at: Location, earlier: Location | None) -> bool:
    """Whether this cut is the second in two requests running."""
    cuts = (store.get(f"cuts {astuple(earlier)}") or 0) + 1 if earlier else 1
    store.put(f"cuts {astuple(at)}", cuts)
    return cuts == 2


def _worded(
    change: LoggedChange,
    earlier: Location | None,
    record: Record,
    prompt: Prompt,
    models: list[Model | None],
    slides: bool,
) -> Problem | None:
    message = f"`{change.path}` {change.what}"
    related: tuple[Related, ...] = ()
    if earlier and earlier != record.at:
        column = f", column {earlier.column}" if earlier.line == record.at.line else ""
        message += f", compared with the record on line {earlier.line}{column}"
        related = (Related(earlier, "the earlier record"),)
    if change.invalid_from is None:
        return Problem(record.at, f"{message}; the turn does not go back as it came", related)

    count = sum(len(turn.seals) for turn in prompt.messages[change.invalid_from :])
    message += f"; this invalidates {count} thinking block{'s' * (count != 1)}"
    severity: Severity = "warning"
    behavior = _member(record.body, "thinking", "block_binding", "prefix_mismatch_behavior")
    if all(model and model.prefix_check is False for model in models):
        message += " on models that check the prefix, and restarts the cache on this one"
    elif behavior != "drop_block":
        message, severity = f"{message}, so {refusal(models, behavior == 'error')}", "error"
    elif slides:
        message += ", which the API drops on every turn as the window slides"
    elif change.code == "THK106":
        return None  # The guide's own remedy for a summary that keeps recent turns.
    else:
        message += ", which the API drops"
    return Problem(record.at, message, related, severity)


def _member(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value
