"""Evaluates what a dict, a list or an instance holds at the moment that it is read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from lint_thinking.flow.control import can_follow, extent, loops_around
from lint_thinking.flow.evaluation import builtins, truth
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
    undecided,
    under,
)
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.values import CONTAINERS, Value
from lint_thinking.flow.writes import ITEMS, Write, stored
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.evaluation.evaluator import Evaluator

_NOTHING = [Outcome(ABSENT)]
_GAP = [Outcome((None,))]
_HELPER_DEPTH = 2
_MOST_WRITES = 30


class Step(NamedTuple):
    """A write that may come before a read."""

    order: tuple[int, ...]
    write: Write
    gate: list[Outcome]
    frame: Frame | None
    #: It runs on the way to the read, rather than at some earlier time.
    in_turn: bool = True


def is_container(value: object) -> bool:
    return isinstance(value, Ref) and value.value.kind in CONTAINERS


def overlaid(earlier: list[Outcome], later: list[Outcome]) -> list[Outcome]:
    """An unknown mapping is not taken to replace what is known to be there."""

    def results(top: Outcome) -> list[Outcome]:
        if isinstance(top.value, Unknown) and top.site is None:
            return [top if below.value is ABSENT else below for below in earlier]
        return earlier if top.value is ABSENT else [top]

    return bounded(outcome for top in later for outcome in under(top.when, results(top)))


def steps(ev: Evaluator, ref: Ref, keys: tuple[str, ...] | None = None) -> list[Step]:
    writes = [w for w in ev.graph.writes(ref.value) if keys is None or w.key in keys]
    placed = (_place(ev, ref, write, write.node, _HELPER_DEPTH) for write in writes[:_MOST_WRITES])
    return sorted((step for step in placed if step), key=lambda step: step.order)


def _place(ev: Evaluator, ref: Ref, write: Write, node: Node, depth: int) -> Step | None:
    scope, made = node.scope, ref.value.node
    reads = [(rank, read) for rank, read in enumerate(ref.trail) if read.node.scope is scope]
    for rank, (read, frame) in reads:
        if can_follow(node, read):
            return Step((rank, node.order), write, truth.gate(ev, node, read, frame), frame)
    shared = made.scope.kind != "function" or any(p.node.kind == "attr" for p in ref.trail)
    looped = any(
        read.node in extent(loop) and made not in extent(loop)
        for loop in loops_around(node)
        for _, read in reads
    )
    if shared and scope is made.scope and not reads:
        return Step((-1, node.order), write, truth.gate(ev, node, made, ref.frame), ref.frame)
    if not reads and depth and scope.kind == "function":
        near = {place.node.scope for place in ref.trail}
        links = ev.graph.callers(scope)
        for link in [k for k in links if k.site.scope in near] or links[:_HELPER_DEPTH]:
            if step := _place(ev, ref, write, link.site, depth - 1):
                frame = Frame(link, step.frame)
                gate = truth.every([step.gate, truth.gate(ev, node, None, frame)])
                return Step((*step.order, node.order), write, gate, frame, step.in_turn)
    if looped or (shared and depth == _HELPER_DEPTH):
        frame = reads[0][1].frame if reads else None
        gate = truth.every([undecided(node), truth.gate(ev, node, None, frame)])
        return Step((len(ref.trail), node.order), write, gate, frame, in_turn=False)
    return None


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
        instance = ev.graph.value("instance", value.node)[0]
        unknown = [Outcome(Unknown((instance, key)))]
        return ev.once(
            (instance, key, read), lambda: _attribute(ev, instance, str(key), read), lambda: unknown
        )
    if value.kind == "external":
        return [Outcome(Ref(member)) for member in ev.graph.field(value, str(key))]
    if value.kind not in (*CONTAINERS, "opaque"):
        return ev.unknown(read.node, read.frame)
    find = _item_at if value.kind in ("list", "tuple") else _entry
    return ev.once(
        (base, key), lambda: find(ev, base, key, read), lambda: [Outcome(Unknown((value, key)))]
    )


def _entry(ev: Evaluator, base: Ref, key: Any, read: Place) -> list[Outcome]:
    if not ev.looks_outside and base.value.kind == "opaque":
        return [Outcome(Unknown((base.value, key)))]
    found = _initial(ev, base, key, read)
    for step in steps(ev, base, (key, ITEMS)):
        found = select(step.gate, _after(ev, step, key, found), found)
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
        return either((value, key), [unknown, *builtins.option_defaults(ev, value, key)])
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


def _attribute(ev: Evaluator, instance: Value, key: str, read: Place) -> list[Outcome]:
    graph, cls = ev.graph, instance.node
    declared = [m for m in graph.classes.members(cls, key) if m.parent.kind != "declare"]
    found = ev.bound(declared, None, None)
    unknown = [Outcome(Unknown((instance, key)), origin=read.node)]
    if not ev.looks_outside:
        return found if declared and declared[0].parent.value != "annotated" else found or unknown
    graph.field(instance, key)
    if graph.calls.has_generated_field(cls, key) and not key.isupper():
        found = _constructed(ev, cls, key, found, unknown)
    by_scope: dict[Node, list[Write]] = {}
    for write in graph.writes(instance):
        if write.key == key:
            by_scope.setdefault(write.node.scope, []).append(write)
    here = [w for w in by_scope.pop(read.node.scope, ()) if can_follow(w.node, read.node)]
    for scope in [s for s in by_scope if s.value in ("__init__", "__post_init__")][::-1]:
        found = _stored_in_turn(ev, by_scope.pop(scope), Place(scope), found)
    others = [_stored_in_turn(ev, writes, Place(scope), []) for scope, writes in by_scope.items()]
    found = _stored_in_turn(ev, here, read, either((instance, key), [found, *others]))
    found = [o._replace(value=o.value.via(read)) if isinstance(o.value, Ref) else o for o in found]
    return found or unknown


def _constructed(
    ev: Evaluator, cls: Node, key: str, default: list[Outcome], unknown: list[Outcome]
) -> list[Outcome]:
    graph = ev.graph
    made = list(graph.calls.of_value[graph.calls.track_class(cls)])
    if not made or graph.classes.inherits(cls, frozenset({"BaseSettings"})):
        return either((cls, key), [unknown, default])
    options = []
    for invocation in made[:_MOST_WRITES]:
        argument = graph.calls.field_arguments(cls, invocation).get(key)
        loose = either((cls, key), [unknown, default]) if invocation.spreads else default
        options.append(ev.evaluate(argument) if argument else loose)
    return either(cls, options)


def _stored_in_turn(
    ev: Evaluator, writes: list[Write], use: Place, found: list[Outcome]
) -> list[Outcome]:
    for write in sorted(writes, key=lambda each: each.node.order):
        value = stored(write) if write.action == "set" else None
        new = ev.evaluate(value, use.frame) if value else ev.unknown(write.node, use.frame)
        read = use.node if use.node.kind != "function" and use.node.kind != "module" else None
        found = select(truth.gate(ev, write.node, read, use.frame), new, found)
    return found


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
            : max(0, _MOST_WRITES - len(mappings))
        ]


def looked_up(ev: Evaluator, base: Node, key: Node, frame: Frame | None) -> list[Outcome]:
    bases, read = ev.evaluate(base, frame), Place(base.parent, frame)

    def found(chosen: Any) -> list[Outcome]:
        if is_constant(chosen):
            return members(ev, bases, chosen, read)
        if ev.is_assumed(chosen) or not isinstance(chosen, (Ref, Unknown)):
            return ev.unknown(read.node, frame, chosen)
        return bounded(
            o for b in bases for o in under(b.when, _any_value(ev, b.value, chosen, read))
        )

    return bounded(o for k in ev.evaluate(key, frame) for o in under(k.when, found(k.value)))


def _any_value(ev: Evaluator, base: Any, key: Ref | Unknown, read: Place) -> list[Outcome]:
    if not (is_container(base) and ev.looks_outside) or len(base.value.entries) > _MOST_WRITES:
        return ev.unknown(read.node, read.frame)
    if base.value.kind != "dict":
        return either(read, _items(ev, base, read))
    names = dict.fromkeys(keys_of(ev.graph, base.value))
    chosen = frozenset({((identity(key), "is"), None)})
    found = [Outcome(ABSENT, chosen)] if names else ev.unknown(read.node, read.frame)
    for name in names:
        found += under(frozenset({((identity(key), "is"), name)}), _member(ev, base, name, read))
    return found


def sequence(ev: Evaluator, value: Any, depth: int = 0) -> list[Outcome]:
    """Each outcome is a tuple of `Place`, with None for any number of unknown items."""
    return ev.once((value, sequence), lambda: _sequence(ev, value, depth), lambda: _GAP)


def _sequence(ev: Evaluator, value: Any, depth: int) -> list[Outcome]:
    if not is_container(value) or value.value.kind == "dict" or depth > _HELPER_DEPTH * 3:
        return _GAP
    made, node = value.value, value.value.node
    if node.kind in ("comp", "slice", "function", "bind") or made.original:
        return _GAP
    if node.kind == "call" and node.name not in ("list", "tuple", "set", "frozenset", "copy"):
        return _GAP
    found = [Outcome(())]
    for part in sorted([*made.sources, *(e.node for e in made.entries)], key=lambda n: n.order):
        found = _joined(found, _spliced(ev, Place(part, value.frame), part in made.sources, depth))
    done = steps(ev, value)
    read = value.trail[-1].node if value.trail else node
    if any(_recurs(step, value) for step in done):
        found = _joined(found, _GAP)
    for step in done:
        write, new = step.write, step.write.value
        if write.action not in ("append", "extend") or new is None:
            found = select(step.gate, _GAP, found) if step.in_turn else _GAP
        elif step.in_turn and all(read in extent(loop) for loop in loops_around(write.node)):
            added = _spliced(ev, Place(new, step.frame), write.merges, depth)
            found = select(step.gate, _joined(found, added), found)
        elif step.in_turn:
            found = _joined(found, _GAP)
    return found


def _recurs(step: Step, ref: Ref) -> bool:
    """Whether earlier runs of a write may have left items in the list."""
    made = ref.value.node
    if made.scope is not step.write.node.scope and any(p.node.kind == "attr" for p in ref.trail):
        return True
    loops = loops_around(step.write.node)
    outlives = made.scope.kind != "function" and step.write.node.scope.kind == "function"
    return not step.in_turn or outlives or any(made not in extent(loop) for loop in loops)


def _spliced(ev: Evaluator, place: Place, merges: bool, depth: int) -> list[Outcome]:
    if not merges:
        return [Outcome((place,))]
    parts = ev.evaluate(*place)
    return bounded(s for o in parts for s in under(o.when, sequence(ev, o.value, depth + 1)))


def _joined(heads: list[Outcome], tails: list[Outcome]) -> list[Outcome]:
    return bounded(
        Outcome(head.value + tail.value[head.value[-1:] == tail.value[:1] == (None,) :], tail.when)
        for head in heads
        for tail in under(head.when, tails)
    )


def _items(ev: Evaluator, value: Any, read: Place) -> list[list[Outcome]]:
    if isinstance(value, tuple):
        return [[Outcome(item)] for item in value]
    if is_container(value) and value.value.kind == "dict":
        return [[Outcome(key)] for key in dict.fromkeys(keys_of(ev.graph, value.value))]
    places = dict.fromkeys(place for way in sequence(ev, value) for place in way.value)
    return [ev.evaluate(*p) if p else ev.unknown(read.node, read.frame, value) for p in places]


def _item_at(ev: Evaluator, ref: Ref, index: Any, read: Place) -> list[Outcome]:
    def item(places: tuple[Place | None, ...]) -> list[Outcome]:
        if isinstance(index, int) and -len(places) <= index < len(places):
            passed = places[: index + 1] if index >= 0 else places[index:]
            if all(passed) and (place := places[index]):
                return ev.evaluate(*place)
        return ev.unknown(read.node, read.frame)

    return bounded(o for way in sequence(ev, ref) for o in under(way.when, item(way.value)))


def each_item(ev: Evaluator, loop: Node, frame: Frame | None) -> list[Outcome]:
    read = Place(loop.kids[0], frame)
    sources = ev.evaluate(loop.kids[1], frame)
    found = (under(s.when, either((loop, frame), _items(ev, s.value, read))) for s in sources)
    return bounded(o for group in found for o in group) or ev.unknown(*read)


def constants(ev: Evaluator, value: Any) -> tuple[Any, ...] | None:
    """The items of a collection that is fully known and never changes."""
    if isinstance(value, tuple):
        return value
    if not is_container(value) or ev.graph.writes(value.value):
        return None
    made = value.value
    if made.kind == "dict" and (made.sources or made.node.kind != "dict"):
        return None
    if made.kind == "dict":
        items = [ev.evaluate(pair.kids[0], value.frame) for pair in made.node.kids]
    elif len(ways := sequence(ev, value)) == 1 and all(ways[0].value):
        items = [ev.evaluate(*place) for place in ways[0].value]
    else:
        return None
    known = all(len(item) == 1 and is_constant(item[0].value) for item in items)
    return tuple(item[0].value for item in items) if known else None


def is_filled(ev: Evaluator, ref: Ref) -> list[Outcome]:
    value = ref.value
    if value.entries and value.node.kind != "comp":
        return truth.YES
    if value.node.kind in ("list", "dict", "tuple") and not value.sources:
        if not ev.graph.writes(value):
            return truth.NO
        done = steps(ev, ref) if ev.looks_outside else []
        if done and all(s.write.action in ("set", "append") for s in done):
            if not any(loops_around(step.write.node) for step in done):
                return truth.some(step.gate for step in done)
    return undecided((value, "true"))
