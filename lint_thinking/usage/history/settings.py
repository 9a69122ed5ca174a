"""Thinking settings, models and keys that change within a conversation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from lint_thinking.facts.conversation import Change
from lint_thinking.facts.request import Marker
from lint_thinking.flow.evaluation.outcomes import ABSENT, Place, is_constant
from lint_thinking.flow.lifetime import Recurs
from lint_thinking.flow.writes import keyword
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.comparison import (
    cause_in,
    from_cause,
    own_site,
    resending,
    successive,
)
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.lineage import Send
from lint_thinking.usage.requests.fields import FieldEvaluator
from lint_thinking.usage.routes.sdk import SdkCall
from lint_thinking.usage.wording import note

_THINKING = (("thinking", "type"), ("thinking", "budget_tokens"), ("output_config", "effort"))


def settings(history: History) -> Iterator[Change]:
    if not history.reply_stores:
        return
    sends, ev = resending(history), FieldEvaluator(history.graph)
    yield from islice(_varying_settings(history, sends), 1)
    for first, second in successive(history, sends):
        for field, member in _THINKING:
            before, after = (_setting(ev, send, field, member) for send in (first, second))
            differs = before and after and before.isdisjoint(after) and ABSENT not in before
            if differs and not _is_default(second, member, before, after):
                what = f"this request resends the history with a different `{field}.{member}`"
                related = (note(own_site(first, second), "the other request"),)
                yield Change("thinking", own_site(second, first).at, what, related)
                break
    yield from _models(history, sends)
    yield from _accounts(history, sends)


def _varying_settings(history: History, sends: list[Send]) -> Iterator[Change]:
    for field, member in reversed(_THINKING):
        path = f"{field}.{member}"
        values = {choice.value for request in history.requests for choice in request.choices(path)}
        varies = len(values) > 1 or Marker.UNKNOWN in values
        cause = cause_in(history, sends, field, member) if varies else None
        if cause and not cause.doubt:
            yield from_cause("thinking", f"`{path}`", cause)


def _setting(ev: FieldEvaluator, send: Send, field: str, member: str) -> set[Any]:
    """Empty unless every value is known."""
    outcomes = ev.member(
        ev.given(send.call.slots(field), send.frame), member, Place(send.call.site)
    )
    values = {ABSENT if outcome.value is None else outcome.value for outcome in outcomes}
    return values if all(value is ABSENT or is_constant(value) for value in values) else set()


def _is_default(send: Send, member: str, before: set[Any], after: set[Any]) -> bool:
    """Spelling out a default is no change."""
    models = [request.model for request in send.requests if request.model]
    defaults: set[Any] = {"adaptive" if m.thinks_by_default else "disabled" for m in models}
    if member == "effort":
        defaults = {model.default_effort for model in models}
    return after == {ABSENT} and (not models or before <= defaults) and member != "budget_tokens"


def _models(history: History, sends: list[Send]) -> Iterator[Change]:
    cause = cause_in(history, sends, "model")
    if cause and not cause.doubt:
        yield from_cause("model", "the model", cause)
    for first, second in successive(history, sends):
        before, after = ({r.model_id for r in send.requests} for send in (first, second))
        if before.isdisjoint(after):
            ids = tuple(
                r.model.id for send in (first, second) for r in send.requests[:1] if r.model
            )
            related = (note(own_site(first, second), "the other request"),)
            what = "the conversation moves to another model"
            yield Change("model", own_site(second, first).at, what, related, models=ids)


def _accounts(history: History, sends: list[Send]) -> Iterator[Change]:
    for first, second in successive(history, sends):
        before, after = ({key.text for key in _api_keys(send)} for send in (first, second))
        if before and after and before.isdisjoint(after):
            related = (note(own_site(first, second), "the other request"),)
            what = "the conversation moves to a client with another key"
            yield Change("account", own_site(second, first).at, what, related)
    for send in sends:
        keys = _api_keys(send)
        chosen = [key for key in keys if history.lifetime.recurs(key) is Recurs.YES]
        if len({key.text for key in keys}) > 1:
            chosen = [_client_of(send.call.site.kids[0])]
        for cause in filter(None, map(history.cause_of, chosen)):
            yield from_cause("account", "the API key", cause)


def _client_of(callee: Node) -> Node:
    while callee.kind == "attr" and callee.value != "messages":
        callee = callee.kids[0]
    callee = callee.kids[0] if callee.kind == "attr" else callee
    return callee.kids[0] if callee.kind == "attr" and callee.value == "beta" else callee


def _api_keys(send: Send) -> list[Node]:
    made = (send.call.client or []) if isinstance(send.call, SdkCall) else []
    return [key for call in made if (key := keyword(call, "api_key", "auth_token"))]
