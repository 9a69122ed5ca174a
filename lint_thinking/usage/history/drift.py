"""Fields that differ between two requests of a conversation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from typing import Any

from lint_thinking.facts.conversation import Change, Kind
from lint_thinking.findings import Fix, Replacement
from lint_thinking.flow.changes import Cause
from lint_thinking.flow.control import can_follow
from lint_thinking.flow.evaluation import contents
from lint_thinking.flow.evaluation.outcomes import ABSENT, Outcome, Ref, is_constant
from lint_thinking.flow.lifetime import Recurs
from lint_thinking.flow.writes import keyword
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.hoisting import drops_system_messages
from lint_thinking.usage.history.lineage import Send
from lint_thinking.usage.requests import spans
from lint_thinking.usage.requests.fields import FieldEvaluator
from lint_thinking.usage.routes.sdk import SdkCall
from lint_thinking.usage.wording import note, quoted

_PREFIX: tuple[Kind, ...] = ("system", "tools")
_THINKING = (("thinking", "type"), ("thinking", "budget_tokens"), ("output_config", "effort"))
_EMPTY, _FILLED = "empty", "filled"


def drifts(history: History) -> Iterator[Change]:
    sends = [send for send in history.sends if _resends_thinking(history, send)]
    ev = FieldEvaluator(history.graph)
    for field in _PREFIX:
        found = list(_differences(history, ev, sends, field))
        if cause := cause_in(history, sends, field):
            # What is built from the history's own system messages is hoisting, not a rebuild.
            hoisted = field == "system" and any(
                drops_system_messages(history.graph, e) for e in history.edges
            )
            if not (hoisted and history.is_adapter) or cause.what == "the clock":
                found.append(_changed(history, ev, sends, field, cause))
        elif history.is_resumed and (cause := cause_in(history, sends, field, across_runs=True)):
            found += _resumed(history, field, cause)
        yield from found
    if history.reply_stores:
        yield from _settings(history, ev, sends)


def _resends_thinking(history: History, send: Send) -> bool:
    if any(c.known for r in send.requests for c in r.choices("thread.previous_message_id")):
        return False
    if send.call.method == "count_tokens" or not any(v in history.bearing for v in send.lists):
        return not history.bearing
    return history.keeps_reply(send) or history.carries_thinking(send)


def cause_in(
    history: History, sends: list[Send], field: str, *path: str, across_runs: bool = False
) -> Cause | None:
    changes, doubtful = history.changes(across_runs, ignoring_model=field != "model"), None
    for send in sends:
        for node, rest in send.call.expressions(field):
            if across_runs or history.lifetime.recurs(node):
                cause = changes.find(node, (*rest, *path), send.links)
                if cause and not (
                    history.reply_stores
                    or not (history.foreign or history.is_adapter)
                    or cause.is_own
                    or cause.doubt
                ):
                    continue
                if cause and not cause.doubt:
                    return cause
                doubtful = doubtful or cause
    return doubtful


def from_cause(kind: Kind, subject: str, cause: Cause) -> Change:
    place, node = cause.place, cause.node
    where = "" if node.at.line == place.at.line and node.tree is place.tree else f" at {node.at}"
    if cause.what.endswith("changed"):
        what = f"{subject} differs between requests, as {cause.what}{where}"
    else:
        source = f" ({quoted(node)}{where})" if node.kind == "call" else where
        what = f"{subject} is rebuilt for each request from {cause.what}{source}"
    steps = {step.scope: step for step in reversed(cause.trail) if step.scope is not place.scope}
    related = [
        note(node, "the value changes here"),
        *(note(s, "it passes through here") for s in steps.values()),
    ]
    return Change(kind, place.at, what, tuple(related), cause.doubt)


def _changed(
    history: History, ev: FieldEvaluator, sends: list[Send], field: Kind, cause: Cause
) -> Change:
    if field == "tools":
        for send in sends:
            outcomes = ev.given(send.call.slots(field), send.frame)
            kinds = {_presence(ev, outcome) for outcome in outcomes}
            lists = {
                o.value.value
                for o in outcomes
                if isinstance(o.value, Ref) and _presence(ev, o) != _EMPTY
            }
            if (
                _EMPTY in kinds
                and len(kinds) > 1
                and len(lists) == 1
                and _is_fixed(history, outcomes)
            ):
                site = next(o.site for o in outcomes if _presence(ev, o) == _EMPTY) or cause.place
                related = (note(cause.node, "this decides when"),)
                what = "`tools` is withheld from some requests of the conversation"
                return Change(
                    "tools withheld", site.at, what, related, cause.doubt, _choice_fix(site, send)
                )
    return from_cause(field, f"`{field}`", cause)


def _is_fixed(history: History, outcomes: list[Outcome]) -> bool:
    lists = [o.value.value for o in outcomes if isinstance(o.value, Ref)]
    return not any(
        history.lifetime.recurs(v.node) and v.node.kids and v.kind != "opaque" for v in lists
    ) and not any(history.graph.writes(value) for value in lists)


def _presence(ev: FieldEvaluator, outcome: Outcome) -> Any:
    value = outcome.value
    if value is ABSENT or (is_constant(value) and not value):
        return _EMPTY
    if contents.is_container(value) and not any(w.value for w in contents.is_filled(ev, value)):
        return _EMPTY
    return value if is_constant(value) else _FILLED


def _differences(
    history: History, ev: FieldEvaluator, sends: list[Send], field: Kind
) -> Iterator[Change]:
    """Between requests that are written at different places."""
    given = {send: ev.given(send.call.slots(field), send.frame) for send in sends}
    values = {send: {_presence(ev, outcome) for outcome in given[send]} for send in sends}
    for first, second in _successive(history, sends):
        before, after = values[first], values[second]
        site, related = (
            _own_site(second, first),
            (note(_own_site(first, second), "the other request"),),
        )
        if after == {_EMPTY} and _is_sent(ev, given[first]):
            if field == "tools":
                what = "this request leaves out the `tools` that the conversation was held with"
                yield Change(
                    "tools withheld", site.at, what, related, fix=_restoring_fix(first, second)
                )
            else:
                what = "this request leaves out the `system` that the conversation was held with"
                yield Change(field, site.at, what, related)
        elif (
            history.keeps_reply(first)
            and _EMPTY not in after
            and _differ(ev, given[first], given[second])
        ):
            if not history.keeps_reply(second) or _comes_first(first, second):
                what = f"this request resends the history with a different `{field}`"
                yield Change(field, site.at, what, related)


def _is_sent(ev: FieldEvaluator, outcomes: list[Outcome]) -> bool:
    return any(outcome.site and _presence(ev, outcome) != _EMPTY for outcome in outcomes)


def _differ(ev: FieldEvaluator, first: list[Outcome], second: list[Outcome]) -> bool:
    before, after = _fingerprints(ev, first), _fingerprints(ev, second)
    return bool(before and after and before.isdisjoint(after))


def _fingerprints(ev: FieldEvaluator, outcomes: list[Outcome]) -> set[Any] | None:
    """None unless every value is known well enough to compare."""
    found: set[Any] = set()
    for outcome in ev.listed(outcomes):
        value = outcome.value
        if isinstance(value, tuple) and all(value):
            items = [ev.evaluate(*place) for place in value]
            names = [
                ev.only(contents.members(ev, i, "name", p))
                for i, p in zip(items, value, strict=True)
            ]
            if not all(isinstance(name, str) for name in names):
                return None
            found.add(frozenset(names) or None)
        elif isinstance(value, str) or value is None or value is ABSENT:
            found.add(value.strip() or None if isinstance(value, str) else None)
        else:
            return None
    return found


def _successive(history: History, sends: list[Send]) -> Iterator[tuple[Send, Send]]:
    """Pairs of which the second can resend the reply to the first."""
    for first, second in permutations(sends, 2):
        before, after = _own_site(first, second), _own_site(second, first)
        if not (history.keeps_reply(first) and history.reply_stores) or before is after:
            continue
        if before.scope is after.scope and can_follow(before, after):
            yield first, second
        elif (
            _may_alternate(history, before, after) and history.lifetime.recurs(after) is Recurs.YES
        ):
            yield first, second


def _may_alternate(history: History, first: Node, second: Node) -> bool:
    """Twins on two branches of one function, such as a streaming one, serve different runs."""
    return first.scope is not second.scope or can_follow(second, first)


def _comes_first(first: Send, second: Send) -> bool:
    before, after = _own_site(first, second), _own_site(second, first)
    return (before.tree.path, before.order) < (after.tree.path, after.order)


def _own_site(send: Send, other: Send) -> Node:
    """The outermost call that is not shared with the other request."""
    return next((site for site in reversed(send.sites) if site not in other.sites), send.sites[-1])


def _restoring_fix(first: Send, second: Send) -> Fix | None:
    before, after = first.call.invocation.keywords, second.call.invocation
    end, tools = spans.after_last_keyword(after.site), before.get("tools")
    local = first.call.site.scope is after.site.scope and not (first.links or second.links)
    if not (local and end and tools and isinstance(second.call, SdkCall)) or after.spreads:
        return None
    if "tool_choice" in after.keywords or any(n.kind in ("call", "ifexp") for n in tools.walk()):
        return None
    choice = ', tool_choice={"type": "none"}'
    if emptied := after.keywords.get("tools"):
        edits = (Replacement(emptied.at, tools.text), Replacement(end, choice))
        return Fix(
            _KEEP_TOOLS,
            False,
            edits
            if emptied.at.end_line != end.line or emptied.at.end_column != end.column
            else (Replacement(emptied.at, tools.text + choice),),
        )
    return Fix(_KEEP_TOOLS, False, (Replacement(end, f", tools={tools.text}{choice}"),))


_KEEP_TOOLS = "keep `tools` and send `tool_choice` none"


def _choice_fix(site: Node, send: Send) -> Fix | None:
    value, call = site.kids[-1] if site.kids else site, send.call.invocation
    if site.parent is not call.site or value.kind != "ifexp" or not isinstance(send.call, SdkCall):
        return None
    if "tool_choice" in call.keywords or call.spreads or "#" in value.text:
        return None
    body, test, otherwise = value.kids
    if "[]" not in (body.text, otherwise.text) or "\n" in value.text:
        return None
    ways = ('"none"', '"auto"') if body.text == "[]" else ('"auto"', '"none"')
    tools = otherwise if body.text == "[]" else body
    choice = f'{{"type": {ways[0]} if {test.text} else {ways[1]}}}'
    return Fix(
        _KEEP_TOOLS, False, (Replacement(site.at, f"tools={tools.text}, tool_choice={choice}"),)
    )


def _resumed(history: History, field: str, cause: Cause) -> Iterator[Change]:
    roots = {value.root for value in history.loaded}
    graph = history.graph
    given = [value for send in history.sends for value in send.call.values(graph, field)]
    if any(value.root in roots for value in given):
        return
    what = (
        f"a stored history resumes under a `{field}` that is made afresh from "
        f"{cause.what} ({quoted(cause.node)} at {cause.node.at})"
    )
    related = [note(cause.node, "the value changes here")]
    related += [note(node, "the history is loaded here") for node in history.loading_sites()]
    yield Change("resumed", cause.place.at, what, tuple(related))


def _settings(history: History, ev: FieldEvaluator, sends: list[Send]) -> Iterator[Change]:
    for field, member in _THINKING:
        if (cause := cause_in(history, sends, field, member)) and not cause.doubt:
            known = {c.value for r in history.requests for c in r.choices(f"{field}.{member}")}
            if len(known) > 1 or not all(
                c.known for r in history.requests for c in r.choices(f"{field}.{member}")
            ):
                yield from_cause("thinking", f"`{field}.{member}`", cause)
                break
    for first, second in _successive(history, sends):
        for field, member in _THINKING:
            before, after = (_setting(ev, send, field, member) for send in (first, second))
            if before and after and before.isdisjoint(after) and ABSENT not in before:
                what = f"this request resends the history with a different `{field}.{member}`"
                if not _is_default(second, member, before, after):
                    related = (note(_own_site(first, second), "the other request"),)
                    yield Change("thinking", _own_site(second, first).at, what, related)
                    break
    yield from _switches(history, sends)


def _setting(ev: FieldEvaluator, send: Send, field: str, member: str) -> set[Any] | None:
    given = ev.given(send.call.slots(field), send.frame)
    outcomes = ev.member(given, member, contents.Place(send.call.site))
    values = {ABSENT if outcome.value is None else outcome.value for outcome in outcomes}
    return values if all(value is ABSENT or is_constant(value) for value in values) else None


def _is_default(send: Send, member: str, before: set[Any], after: set[Any]) -> bool:
    """Spelling out a default is no change."""
    models = [request.model for request in send.requests if request.model]
    defaults: set[Any] = {"adaptive" if m.thinks_by_default else "disabled" for m in models}
    if member == "effort":
        defaults = {model.default_effort for model in models}
    return after == {ABSENT} and (not models or before <= defaults) and member != "budget_tokens"


def _switches(history: History, sends: list[Send]) -> Iterator[Change]:
    cause = cause_in(history, sends, "model")
    if cause and not cause.doubt:
        yield from_cause("model", "the model", cause)
    for first, second in _successive(history, sends):
        site, related = (
            _own_site(second, first),
            (note(_own_site(first, second), "the other request"),),
        )
        models = [{request.model_id for request in send.requests} for send in (first, second)]
        if models[0].isdisjoint(models[1]):
            ids = tuple(
                r.model.id for send in (first, second) for r in send.requests[:1] if r.model
            )
            yield Change(
                "model", site.at, "the conversation moves to another model", related, models=ids
            )
        if (
            (keys := [{key.text for key in _api_keys(send)} for send in (first, second)])
            and all(keys)
            and keys[0].isdisjoint(keys[1])
        ):
            yield Change(
                "account", site.at, "the conversation moves to a client with another key", related
            )
    for send in sends:
        keys, client = _api_keys(send), _client_of(send.call.site.kids[0])
        recurring = [key for key in keys if history.lifetime.recurs(key) is Recurs.YES]
        for node in [client] if len({key.text for key in keys}) > 1 else recurring:
            cause = history.changes().find(node)
            if cause and not cause.doubt:
                yield from_cause("account", "the API key", cause)


def _client_of(callee: Node) -> Node:
    while callee.kind == "attr" and callee.value != "messages":
        callee = callee.kids[0]
    callee = callee.kids[0] if callee.kind == "attr" else callee
    return callee.kids[0] if callee.kind == "attr" and callee.value == "beta" else callee


def _api_keys(send: Send) -> list[Node]:
    made = (send.call.client or []) if isinstance(send.call, SdkCall) else []
    return [key for call in made if (key := keyword(call, "api_key", "auth_token"))]
