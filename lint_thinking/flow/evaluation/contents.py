"""Evaluates what a dict holds at the moment that it is read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lint_thinking.flow.evaluation import builtins, defaults, instances, sequences
from lint_thinking.flow.evaluation.memory import CONSULTED
from lint_thinking.flow.evaluation.ordering import MOST_WRITES, Step, steps
from lint_thinking.flow.evaluation.outcomes import (
    ABSENT,
    Frame,
    Outcome,
    Place,
    Ref,
    Sample,
    Unknown,
    bounded,
    either,
    frame_of,
    identity,
    is_constant,
    is_unknown,
    select,
    under,
)
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.values import CONTAINERS, Value
from lint_thinking.flow.writes import ITEMS, stored
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.evaluation.evaluator import Evaluator

_NOTHING = [Outcome(ABSENT)]


def is_container(value: object) -> bool:
    return isinstance(value, Ref) and value.value.kind in CONTAINERS


def overlaid(earlier: list[Outcome], later: list[Outcome]) -> list[Outcome]:
    """An unknown mapping is not taken to replace what is known to be there."""

    def results(top: Outcome) -> list[Outcome]:
        if isinstance(top.value, Unknown) and top.site is None:
            return [top if below.value is ABSENT else below for below in earlier]
        return earlier if top.value is ABSENT else [top]

    return bounded(outcome for top in later for outcome in under(top.when, results(top)))


def members(ev: Evaluator, bases: list[Outcome], key: Any, read: Place) -> list[Outcome]:
    return bounded(
        o for base in bases for o in under(base.when, _member(ev, base.value, key, read))
    )


def _member(ev: Evaluator, base: Any, key: Any, read: Place) -> list[Outcome]:
    if isinstance(base, Sample):
        return [Outcome(base.members.get(key, ABSENT))]
    if isinstance(base, Unknown):
        return [Outcome(Unknown((base.identity, key), base.doubtful))]
    if not isinstance(base, Ref):
        if isinstance(base, (str, tuple)) and isinstance(key, int):
            return [Outcome(base[key])] if -len(base) <= key < len(base) else []
        return [Outcome(base)] if key == "value" and base is not None else _NOTHING
    value = base.value
    if value.kind == "module":
        return ev.in_module(value, key, read.node)
    if value.kind in ("instance", "class"):
        return instances.attribute(ev, base, str(key), read)
    if value.kind == "external":
        return [Outcome(Ref(member)) for member in ev.graph.field(value, str(key))]
    if value.kind not in (*CONTAINERS, "opaque"):
        return ev.unknown(read.node, read.frame)
    find = sequences.item_at if value.kind in ("list", "tuple") else _entry
    return ev.once(
        (base, key), lambda: find(ev, base, key, read), lambda: [Outcome(Unknown((value, key)))]
    )


def _entry(ev: Evaluator, base: Ref, key: Any, read: Place) -> list[Outcome]:
    if not ev.looks_outside and base.value.kind == "opaque":
        return [Outcome(Unknown((base.value, key)))]
    found = _initial(ev, base, key, read)
    for step in steps(ev, base, (key, ITEMS)):
        after = _after(ev, step, key, found)
        if after is not found and (doubt := instances.if_made_for_writer(ev, step.write)):
            after = list(under(doubt, after))
        found = select(step.gate, after, found)
    return [
        o._replace(value=o.value.via(*base.trail)) if is_container(o.value) else o for o in found
    ]


def _set_by(ev: Evaluator, node: Node, frame: Frame | None, site: Node) -> list[Outcome]:
    return [outcome._replace(site=site) for outcome in ev.evaluate(node, frame)]


def _from_mapping(ev: Evaluator, node: Node, frame: Frame | None, key: Any) -> list[Outcome]:
    return members(ev, ev.evaluate(node, frame), key, Place(node, frame))


def _initial(ev: Evaluator, ref: Ref, key: Any, read: Place) -> list[Outcome]:
    value = ref.value
    if value.original:
        return _member(ev, Ref(value.original), key, read)
    if value.kind == "opaque":
        unknown = [Outcome(Unknown((value, key)))]
        return either((value, key), [unknown, *defaults.of_parsed_option(ev, value, key)])
    if value.node.kind == "comp":
        return builtins.comprehended(ev, ref, key)
    found = _NOTHING
    parts = [*value.sources, *(entry.node for entry in value.entries)]
    for node in sorted(parts, key=lambda part: part.order):
        frame, site = frame_of(node.scope, ref.frame), node.parent
        if node in value.sources:
            found = overlaid(found, _from_mapping(ev, node, frame, key))
        elif site.kind == "keyword":
            found = _set_by(ev, node, frame, site) if site.value == key else found
        elif site.kids[0].kind != "const" or site.kids[0].value == key:
            found = _if_key(ev, site.kids[0], frame, key, Place(node, frame), found)
    return found


def _if_key(
    ev: Evaluator, where: Node, frame: Frame | None, key: Any, new: Place, found: list[Outcome]
) -> list[Outcome]:
    keys = ev.evaluate(where, frame)
    if not any(o.value == key for o in keys):
        unknown = [Outcome(Unknown(where))]
        return overlaid(found, unknown) if any(is_unknown(o.value) for o in keys) else found
    gate = [Outcome(o.value == key, o.when) for o in keys]
    return select(gate, _set_by(ev, new.node, new.frame, new.node.parent), found)


def _after(ev: Evaluator, step: Step, key: Any, found: list[Outcome]) -> list[Outcome]:
    write, frame, value = step.write, step.frame, stored(step.write)
    if write.action == "update" and value:
        return overlaid(found, _from_mapping(ev, value, frame, key))
    if write.action in ("pop", "delete", "clear"):
        keys = [o.value for o in ev.evaluate(write.where, frame)] if write.where else [key]
        if any(map(is_unknown, keys)):
            return [Outcome(Unknown(write.node))]
        return [Outcome(ABSENT, site=write.node)] if key in keys else found
    if write.action == "set" and value and write.key == ITEMS and write.where:
        return _if_key(ev, write.where, frame, key, Place(value, frame), found)
    if write.key != key:
        return found
    if write.action == "augment" and value:
        added = builtins.fold(ev, write.node, [found, ev.evaluate(value, frame)], frame)
        return [outcome._replace(site=write.node) for outcome in added]
    new = _set_by(ev, value, frame, write.node) if value else ev.unknown(write.node, frame)
    if write.action == "setdefault":
        return bounded(n for o in found for n in under(o.when, new if o.value is ABSENT else [o]))
    return new


def keys_of(graph: Graph, value: Value) -> Iterator[str]:
    """The literal keys that a mapping can have."""
    mappings = [value]
    for mapping in mappings:
        writes = graph.writes(mapping)
        keys = [*(entry.key for entry in mapping.entries), *(w.key for w in writes if w.value)]
        yield from (key for key in keys if key != ITEMS)
        sources = [*mapping.sources, *(w.value for w in writes if w.action == "update" and w.value)]
        inner = [other for source in sources for other in graph.values(source)]
        inner += filter(None, [mapping.original])
        mappings += [other for other in inner if other not in mappings][
            : max(0, MOST_WRITES - len(mappings))
        ]


def looked_up(ev: Evaluator, base: Node, key: Node, frame: Frame | None) -> list[Outcome]:
    bases, read = ev.evaluate(base, frame), Place(base.parent, frame)
    keys, marks = ev.watched(lambda: ev.evaluate(key, frame))

    def found(chosen: Any) -> list[Outcome]:
        if is_constant(chosen):
            entries = members(ev, bases, chosen, read)
            if marks & CONSULTED and _may_miss_rows(ev, bases, entries):
                return ev.doubted(*read)
            return entries
        if marks & CONSULTED:
            return ev.doubted(*read)
        if ev.is_assumed(chosen) or not isinstance(chosen, (Ref, Unknown)):
            return ev.unknown(read.node, frame, chosen)
        return bounded(
            o for b in bases for o in under(b.when, _any_value(ev, b.value, chosen, read))
        )

    return bounded(o for k in keys for o in under(k.when, found(k.value)))


def _may_miss_rows(ev: Evaluator, tables: list[Outcome], entries: list[Outcome]) -> bool:
    """Whether a table is filled in ways that do not show what it has under one key."""
    if any(is_unknown(o.value) for o in entries):
        return True
    return any(o.value is ABSENT for o in entries) and any(
        write.key == ITEMS
        for table in tables
        if is_container(table.value)
        for write in ev.graph.writes(table.value.value)
    )


def _any_value(ev: Evaluator, base: Any, key: Ref | Unknown, read: Place) -> list[Outcome]:
    if not (is_container(base) and ev.looks_outside) or len(base.value.entries) > MOST_WRITES:
        return ev.unknown(read.node, read.frame)
    if base.value.kind != "dict":
        return either(read, sequences.items(ev, base, read))
    names = dict.fromkeys(keys_of(ev.graph, base.value))
    chosen = frozenset({((identity(key), "is"), None)})
    found = [Outcome(ABSENT, chosen)] if names else ev.unknown(read.node, read.frame)
    for name in names:
        found += under(frozenset({((identity(key), "is"), name)}), _member(ev, base, name, read))
    return found
