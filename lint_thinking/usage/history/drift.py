"""Fields that differ between two requests of a conversation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from typing import Any

from lint_thinking.facts.conversation import Change, Kind
from lint_thinking.flow.changes.cause import Cause
from lint_thinking.flow.control import can_follow
from lint_thinking.flow.evaluation import contents, sequences
from lint_thinking.flow.evaluation.outcomes import ABSENT, Outcome, Ref, is_constant
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.writes import ITEMS
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.comparison import (
    cause_in,
    comes_first,
    from_cause,
    own_site,
    resending,
    successive,
)
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.hoisting import drops_system_messages
from lint_thinking.usage.history.lineage import Send
from lint_thinking.usage.history.tool_fixes import choice_fix, restoring_fix
from lint_thinking.usage.requests.fields import FieldEvaluator
from lint_thinking.usage.wording import note, quoted

_PREFIX: tuple[Kind, ...] = ("system", "tools")
_PACKING = ("keyword", "pair")
_CALLERS_DEPTH = 3
_EMPTY, _FILLED = "empty", "filled"


def drifts(history: History) -> Iterator[Change]:
    sends = resending(history)
    ev = FieldEvaluator(history.graph)
    for field in _PREFIX:
        found = list(_differences(history, ev, sends, field))
        if cause := cause_in(history, sends, field):
            if field != "system" or not _is_hoisted(history, cause):
                found.append(_changed(history, ev, sends, field, cause))
        elif history.is_resumed and (cause := cause_in(history, sends, field, across_runs=True)):
            found += _resumed(history, field, cause)
        yield from found


def _is_hoisted(history: History, cause: Cause) -> bool:
    """What is built from the history's own system messages is hoisting, not a rebuild."""
    in_message = cause.origin == "state" and cause.what in (ITEMS, "content", "text")
    if not (in_message or (history.is_adapter and cause.what != "the clock")):
        return False
    return any(drops_system_messages(history.graph, edge) for edge in history.edges)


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
                    "tools withheld", site.at, what, related, cause.doubt, choice_fix(site, send)
                )
    return from_cause(field, f"`{field}`", cause)


def _is_fixed(history: History, outcomes: list[Outcome]) -> bool:
    lists = [o.value.value for o in outcomes if isinstance(o.value, Ref)]
    made = (value.node for value in lists if value.kind != "opaque" and value.node.kids)
    return not any(map(history.lifetime.recurs, made)) and not any(map(history.graph.writes, lists))


def _presence(ev: FieldEvaluator, outcome: Outcome) -> Any:
    value = outcome.value
    if value is ABSENT or (is_constant(value) and not value):
        return _EMPTY
    if contents.is_container(value) and not any(w.value for w in sequences.is_filled(ev, value)):
        return _EMPTY
    return value if is_constant(value) else _FILLED


def _differences(
    history: History, ev: FieldEvaluator, sends: list[Send], field: Kind
) -> Iterator[Change]:
    """Between requests that are written at different places."""
    given = {send: ev.given(send.call.slots(field), send.frame) for send in sends}
    values = {send: {_presence(ev, outcome) for outcome in given[send]} for send in sends}
    for first, second in successive(history, sends):
        _before, after = values[first], values[second]
        site, related = (
            own_site(second, first),
            (note(own_site(first, second), "the other request"),),
        )
        if after == {_EMPTY} and _is_sent(ev, given[first]):
            if field == "tools":
                what = "this request leaves out the `tools` that the conversation was held with"
                yield Change(
                    "tools withheld", site.at, what, related, fix=restoring_fix(first, second)
                )
            else:
                what = "this request leaves out the `system` that the conversation was held with"
                yield Change(field, site.at, what, related)
        elif (
            history.keeps_reply(first)
            and _EMPTY not in after
            and _differ(ev, given[first], given[second])
        ) and (not history.keeps_reply(second) or comes_first(first, second)):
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


def _resumed(history: History, field: Kind, cause: Cause) -> Iterator[Change]:
    roots = {value.root for value in history.loaded}
    graph = history.graph
    given = [value for send in history.sends for value in send.call.values(graph, field)]
    stores = {read.tree for read in history.restored}
    held = (cell.node for value in given for cell in value.holders if cell.node)
    packed = (node for node in held if node.tree in stores and node.parent.kind in _PACKING)
    saved = any(not history.lifetime.holds_event(node.statement) for node in packed)
    if saved or any(value.root in roots or value.root.node in history.restored for value in given):
        return
    if cause.what == "the clock" and _is_called_again(history, cause.node):
        yield from_cause(field, f"`{field}`", cause)
        return
    what = (
        f"a stored history resumes under a `{field}` that is made afresh from "
        f"{cause.what} ({quoted(cause.node)} at {cause.node.at})"
    )
    related = [note(cause.node, "the value changes here")]
    related += [note(node, "the history is loaded here") for node in history.loading_sites()]
    yield Change("resumed", cause.place.at, what, tuple(related))


def _is_called_again(history: History, clock: Node) -> bool:
    """Whether one run loads and reads the clock twice, so that it fails without any restart."""
    graph = history.graph
    loading = {f for site in history.loading_sites() for f in _reaching(graph, site.scope)}
    for function in loading & _reaching(graph, clock.scope):
        sites = [link.site for link in graph.callers(function)]
        if any(a.scope is b.scope and can_follow(a, b) for a, b in permutations(sites, 2)):
            return True
    return False


def _reaching(graph: Graph, scope: Node, depth: int = _CALLERS_DEPTH) -> set[Node]:
    """A function and those that call it."""
    if scope.kind != "function":
        return set()
    callers = {link.site.scope for link in graph.callers(scope)} if depth else set()
    return {scope}.union(*(_reaching(graph, caller, depth - 1) for caller in callers))
