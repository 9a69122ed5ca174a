"""Reads the fields whose facts are not plain scalars: betas, messages and context edits."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from lint_thinking.facts.request import Marker, Turn
from lint_thinking.flow.evaluation.core import FUEL_FOR_A_LIST
from lint_thinking.flow.evaluation.evaluator import Evaluator
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Element,
    Occurrence,
    Outcome,
    Value,
    changed,
    merged,
    select,
    then,
)
from lint_thinking.syntax.fields import ANY
from lint_thinking.syntax.nodes import Call, Const, Node, Text

#: langchain's message classes.
ROLE_OF_CLASS = {"SystemMessage": "system", "HumanMessage": "user", "AIMessage": "assistant"}
_CONVERSE_BLOCKS = {"text": "text", "toolUse": "tool_use", "toolResult": "tool_result"}
#: A list with more forms than this is as good as unknown up to that point.
_MOST_FORMS = 32


def plain(ev: Evaluator, value: Value) -> Value:
    """With the values that a `Choice` holds."""

    def marker(outcome: Outcome) -> Value:
        def marked(value: object) -> Value:
            return {outcome._replace(value=value): ev.always}

        if outcome.kind == "list":
            filled = partial(ev.is_true, outcome, Occurrence(outcome.value.node))
            when = ev.bounded(FUEL_FOR_A_LIST, outcome.value.node, filled, lambda: ev.always)
            return select(
                ev.logic.possibly(when), partial(marked, Marker.FILLED), partial(marked, ())
            )
        if outcome.kind != "constant":
            return marked(Marker.OBJECT if outcome.kind == "dict" else Marker.UNKNOWN)
        return marked(Marker.ABSENT if outcome.value is ABSENT else outcome.value)

    return then(value, marker)


def _folded(
    ev: Evaluator, parts: Iterable[Value], start: Any, add: Callable[[Any, Any], Any], unknown: Any
) -> Value:
    """Adds up the parts of a list, each of which is None where it is not there."""
    found = ev.just(start)
    for part in parts:
        found = merged(
            (
                Outcome(so_far.value if o.value is None else add(so_far.value, o.value)),
                before & when,
            )
            for so_far, before in found.items()
            for o, when in part.items()
        )
        if len(found) > _MOST_FORMS:
            found = ev.just(unknown)
    return found


def _if_there(ev: Evaluator, item: Element, read: Callable[[Value], Value]) -> Value:
    return select(item.is_there(), lambda: read(item.value()), partial(ev.just, None))


def names(ev: Evaluator, value: Value, at: Occurrence, key: str | None = None) -> Value:
    """A list of names, or a string of them with commas, as a set. With `key`, of objects."""

    def union(one: Any, other: Any) -> Any:
        return Marker.UNKNOWN if Marker.UNKNOWN in (one, other) else one | other

    def of_item(item: Value) -> Value:
        found = then(ev.member(item, key, at) if key else item, of)
        return changed(
            found,
            lambda o: (
                o if isinstance(o.value, frozenset) else Outcome(None if key else Marker.UNKNOWN)
            ),
        )

    def of(outcome: Outcome) -> Value:
        given, origin = outcome.value, outcome.origin
        if (
            outcome.kind == "unknown"
            and isinstance(origin, Call)
            and origin.name == "join"
            and origin.positional
        ):
            found = then(ev.evaluate(origin.positional[0], given.frame), of)
        elif outcome.kind == "list" or type(given) is tuple:
            parts = (
                of_item(item.value()) if item.repeats else _if_there(ev, item, of_item)
                for item in ev.items({outcome: ev.always}, at)
            )
            found = _folded(ev, parts, frozenset(), union, Marker.UNKNOWN)
        elif isinstance(given, str):
            found = ev.just(frozenset(name.strip() for name in given.split(",")))
        else:
            found = ev.just(ABSENT if given is None or given is ABSENT else Marker.UNKNOWN)
        return changed(found, lambda each: outcome._replace(value=each.value))

    return then(value, of)


def turns(ev: Evaluator, messages: Value, call: Node, hide_system: bool) -> Value:
    gap = (Turn(None, call.at),)

    def joined(head: tuple[Turn, ...], tail: tuple[Turn, ...]) -> tuple[Turn, ...]:
        return head + tail[head[-1:] == tail[:1] == gap :]

    def of_message(item: Element, message: Outcome) -> Outcome:
        turn = turn_of(ev, message, item.node)
        if turn is None or (turn.role == "system" and hide_system):
            return Outcome(gap)
        return Outcome((turn,))

    def part(item: Element) -> Value:
        if item.repeats:
            return ev.just(gap)
        read = partial(_if_there, ev, item, lambda value: changed(value, partial(of_message, item)))
        return ev.bounded(FUEL_FOR_A_LIST, item.node, read, partial(ev.just, gap))

    def of(outcome: Outcome) -> Value:
        if outcome.kind not in ("list", "unknown"):
            return {
                outcome._replace(
                    value=ABSENT if outcome.value is ABSENT else Marker.UNKNOWN
                ): ev.always
            }
        found = _folded(
            ev, map(part, ev.items({outcome: ev.always}, Occurrence(call))), (), joined, gap
        )
        return changed(found, lambda each: Outcome(each.value, None, outcome.site))

    return then(messages, of)


def _text(ev: Evaluator, whole: Value, key: str, at: Occurrence) -> str | None:
    """The member, if it is the same string on every branch."""
    values = [outcome.value for outcome in ev.member(whole, key, at)]
    return values[0] if values and isinstance(values[0], str) and len(set(values)) == 1 else None


def turn_of(ev: Evaluator, outcome: Outcome, node: Node) -> Turn | None:
    made, message, at = outcome.origin, {outcome: ev.always}, Occurrence(node)
    if isinstance(made, Call) and made.name in ROLE_OF_CLASS:
        written = any(
            isinstance(part, (Const, Text)) for part in (*made.positional, *made.keywords.values())
        )
        return Turn(ROLE_OF_CLASS[made.name], node.at, blocks=("text",), written=written)
    role = _text(ev, message, "role", at) if outcome.kind == "dict" else None
    if role is None:
        return None
    keys = frozenset(ev.keys(message))
    blocks, written = (
        _blocks(ev, ev.member(message, "content", at), at) if role != "user" else (None, False)
    )
    effort = _text(ev, ev.member(message, "output_config", at), "effort", at)
    return Turn(
        role,
        node.at,
        None if ANY in keys else keys,
        blocks,
        written,
        _text(ev, message, "clear_at", at),
        effort,
        _added_tools(ev, message, at) if "tool_addition" in (blocks or ()) else frozenset(),
    )


def _added_tools(ev: Evaluator, message: Value, at: Occurrence) -> frozenset[str]:
    blocks = ev.items(ev.member(message, "content", at), at)
    tools = [ev.member(block.value(), "tool", at) for block in blocks]
    tools += [ev.member(tool, "definition", at) for tool in tools]
    return frozenset(filter(None, (_text(ev, tool, "type", at) for tool in tools)))


def all_deferred(ev: Evaluator, tools: Value, at: Occurrence) -> Value:
    """True for a list of tools, known in full, that each have `defer_loading`."""

    def of(outcome: Outcome) -> Value:
        items = ev.items({outcome: ev.always}, at) if outcome.kind == "list" else []
        flags = [o.value for item in items for o in ev.member(item.value(), "defer_loading", at)]
        is_deferred = bool(flags) and all(flag is True for flag in flags)
        return {outcome._replace(value=is_deferred or ABSENT): ev.always}

    return then(tools, of)


def _blocks(ev: Evaluator, content: Value, at: Occurrence) -> tuple[tuple[str, ...] | None, bool]:
    """The types of the blocks, and whether the program wrote them all."""
    if all(isinstance(o.value, str) or isinstance(o.origin, Text) for o in content):
        return (("text",) if any(o.value for o in content) else ()), True
    if len(content) != 1 or next(iter(content)).kind != "list":
        return None, False
    types, written = [], True
    for item in ev.items(dict.fromkeys(content, ev.always), at):
        if item.repeats or ~item.is_there():
            return None, False
        block = item.value()
        keyed = (_CONVERSE_BLOCKS[key] for key in ev.keys(block) if key in _CONVERSE_BLOCKS)
        if (kind := _text(ev, block, "type", at) or next(keyed, None)) is None:
            return None, False
        types.append(kind)
        written &= kind == "text" and _blocks(ev, ev.member(block, "text", at), at)[1]
    return tuple(types), written
