"""Evaluates the project's objects: which one is meant, its attributes, and whose method runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lint_thinking.flow.calls import INITIALIZERS, Invocation, Link
from lint_thinking.flow.classes import decorated
from lint_thinking.flow.control import can_follow
from lint_thinking.flow.evaluation import contents, truth
from lint_thinking.flow.evaluation.ordering import MOST_WRITES
from lint_thinking.flow.evaluation.outcomes import (
    ALWAYS,
    DOUBT,
    Frame,
    Outcome,
    Place,
    Ref,
    Unknown,
    When,
    bounded,
    either,
    frame_of,
    select,
    under,
)
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import Write, stored
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.evaluation.evaluator import Evaluator

_MOST_TIED = 3
_FROM_THE_ENVIRONMENT = frozenset({"BaseSettings"})


def _class_of(value: object) -> Node | None:
    if isinstance(value, Ref) and value.value.kind in ("instance", "class"):
        return value.value.node
    return None


def constructed(ev: Evaluator, call: Node, frame: Frame | None) -> list[Outcome]:
    """The object that a call of one of the project's classes makes. Empty for any other call."""
    made = {v.node: v for v in ev.graph.values(call) if v.kind == "instance"}
    if not (made and ev.looks_outside):
        return []
    callees = ev.graph.values(call.kids[0])
    if not any(callee.kind == "class" for callee in callees):
        return []
    chosen = [Outcome(Ref(callees[0]))] if len(callees) == 1 else ev.evaluate(call.kids[0], frame)

    def instance(callee: object) -> list[Outcome]:
        cls = _class_of(callee)
        if cls not in made:
            return ev.unknown(call, frame, callee)
        return [Outcome(Ref(made[cls], frame, made_by=call), ev.if_made(call), call)]

    return bounded(o for callee in chosen for o in under(callee.when, instance(callee.value)))


def receiver(ev: Evaluator, parameter: Node, frame: Frame | None) -> list[Outcome]:
    """What `self` or `cls` is."""
    possible = ev.graph.values(parameter)
    if frame and ev.looks_outside:
        by_class = {value.node: value for value in possible}
        found = [
            o if o.value.value is by_class[cls] else Outcome(Ref(by_class[cls]), o.when)
            for o in _called_on(ev, frame)
            if (cls := _class_of(o.value)) in by_class and cls
        ]
        if found:
            return found
    top = ev.graph.classes.ancestry(parameter.parent.parent.scope)[-1]
    return either(top, ([Outcome(Ref(value))] for value in possible))


def _called_on(ev: Evaluator, frame: Frame) -> list[Outcome]:
    site = frame.link.site
    outer = frame_of(site.scope, frame.outer)
    access = site.kids[0] if site.kind == "call" else site
    if access.kind != "attr" or access.value != frame.link.function.value:
        is_made = site.kind == "call" and frame.link.function.value in INITIALIZERS
        return constructed(ev, site, outer) if is_made else []
    if access.kids[0].name != "super":
        return ev.evaluate(access.kids[0], outer)
    own = site.scope.kids[1].kids[:1] if site.scope.kind == "function" else []
    return ev.evaluate(own[0], outer) if own else []


def dispatched(
    ev: Evaluator, receivers: list[Outcome], links: list[Link], frame: Frame | None
) -> list[Outcome]:
    """The result of a method or a property that several classes define."""
    if len(links) == 1 or not ev.looks_outside:
        return ev.returned(links, frame)
    results: dict[tuple[Link, ...], list[Outcome]] = {}

    def result(value: object) -> list[Outcome]:
        if isinstance(value, Unknown) and value.doubtful:
            return ev.doubted(links[0].site, frame)
        cls = _class_of(value)
        own = ev.graph.classes.members(cls, links[0].site.name) if cls else []
        if cls and not own:  # A base class that leaves the method to its subclasses.
            return []
        chosen = tuple([link for link in links if link.function in own] or links)
        if chosen not in results:
            results[chosen] = ev.returned(list(chosen), frame)
        return results[chosen]

    present = [o for o in receivers if o.value is not None]
    found = bounded(o for each in present for o in under(each.when, result(each.value)))
    return found or ev.returned(links, frame)


def attribute(ev: Evaluator, base: Ref, key: str, read: Place) -> list[Outcome]:
    instance = ev.graph.value("instance", base.value.node)[0]
    made = Place(base.made_by, base.frame) if base.made_by else None
    return ev.once(
        (instance, made, key, read),
        lambda: _attribute(ev, instance, made, key, read),
        lambda: [Outcome(Unknown((instance, key)))],
    )


def _attribute(
    ev: Evaluator, instance: Value, made: Place | None, key: str, read: Place
) -> list[Outcome]:
    graph, cls = ev.graph, instance.node
    declared = [m for m in graph.classes.members(cls, key) if m.parent.kind != "declare"]
    found = ev.bound(declared, None, None)
    unknown = [Outcome(Unknown((instance, key)), origin=read.node)]
    if not ev.looks_outside:
        return found if declared and declared[0].parent.value != "annotated" else found or unknown
    graph.field(instance, key)
    if graph.calls.has_generated_field(cls, key) and not key.isupper():
        found = _generated(ev, cls, made, key, found, unknown)
    by_scope: dict[Node, list[Write]] = {}
    for write in graph.writes(instance):
        if write.key == key:
            by_scope.setdefault(write.node.scope, []).append(write)
    here = [w for w in by_scope.pop(read.node.scope, ()) if can_follow(w.node, read.node)]
    constructors = [s for s in by_scope if s.value in INITIALIZERS][::-1]
    for scope in (*constructors, *(s for s in by_scope if decorated(s, "model_validator"))):
        frame = _constructing(ev, cls, scope, made)
        found = _stored_in_turn(ev, by_scope.pop(scope), Place(scope, frame), found)
    # A method that sets several attributes has either run for all of them or for none.
    tied = [s for s in by_scope if len(by_scope) <= _MOST_TIED and _sets_several(s)]
    options = [under(frozenset(((scope, "ran"), False) for scope in tied), found)]
    for scope, writes in by_scope.items():
        ran = frozenset({((scope, "ran"), True)} if scope in tied else ())
        stores = _stored_in_turn(ev, writes, Place(scope), [])
        options.append(under(ran | if_made_for_writer(ev, writes[0]), stores))
    found = _stored_in_turn(ev, here, read, either((instance, key), options))
    found = [o._replace(value=o.value.via(read)) if isinstance(o.value, Ref) else o for o in found]
    return found or unknown


def _sets_several(scope: Node) -> bool:
    statements = scope.kids[-1].kids if scope.kind == "function" else []
    targets = (t for s in statements if s.kind == "assign" for t in s.kids[0].walk())
    return sum(t.kind == "attr" and t.kids[0].text == "self" for t in targets) > 1


def if_made_for_writer(ev: Evaluator, write: Write) -> When:
    """The doubt on a write that only reaches objects made for something other than is assumed."""
    owner, scope = write.base, write.node.scope
    while ev.has_rivals and owner.kind in ("attr", "index"):
        owner = owner.kids[0]
    if not ev.has_rivals or owner.kind != "name" or scope.value in INITIALIZERS:
        return ALWAYS
    links = ev.callers(scope) if owner.value == "self" and scope.kind == "function" else []
    frames: list[Frame | None] = [Frame(link, None) for link in links]
    objects = [o for frame in frames[:_MOST_TIED] or [None] for o in ev.evaluate(owner, frame)]
    made = [o for o in objects if isinstance(o.value, Ref) and o.value.made_by]
    others = made and len(made) == len(objects) and all(o.when >= DOUBT for o in made)
    return DOUBT if others else ALWAYS


def _constructing(ev: Evaluator, cls: Node, constructor: Node, made: Place | None) -> Frame | None:
    """The frame in which a constructor runs for this object, or for any object of this class."""
    graph, line = ev.graph, ev.graph.classes.ancestry(cls)
    if not made and constructor in graph.classes.members(cls, constructor.value):
        return None
    links = graph.callers(constructor)
    if made and (direct := [link for link in links if link.site is made.node]):
        return Frame(direct[0], made.frame)
    below = line[: line.index(constructor.scope)] if constructor.scope in line else []
    for link in links:
        child = link.site.scope
        if child.value == constructor.value == link.site.name and child.scope in below:
            return Frame(link, _constructing(ev, cls, child, made))
    return None


def _generated(
    ev: Evaluator,
    cls: Node,
    made: Place | None,
    key: str,
    default: list[Outcome],
    unknown: list[Outcome],
) -> list[Outcome]:
    """A field of a class whose constructor is written for it, as a dataclass's is."""
    graph = ev.graph
    loose = either((cls, key), [unknown, default])

    def given(invocation: Invocation, frame: Frame | None) -> list[Outcome]:
        argument = graph.calls.field_arguments(cls, invocation).get(key)
        if argument and argument.kind != "star":
            return ev.evaluate(argument, frame)
        if any(argument.kind == "star" for argument in invocation.positional):
            return unknown
        found = default
        for spread in invocation.spreads:
            entries = contents.members(ev, ev.evaluate(spread, frame), key, Place(spread, frame))
            if any(isinstance(o.value, Unknown) and not o.site for o in entries):
                doubtful = any(ev.is_assumed(o.value) for o in entries)
                return ev.doubted(spread, frame) if doubtful else loose
            found = contents.overlaid(found, entries)
        return found

    if graph.classes.inherits(cls, _FROM_THE_ENVIRONMENT):
        return loose
    if made:
        return given(Invocation.of(made.node), made.frame)
    calls = list(graph.calls.of_value[graph.calls.track_class(cls)])
    tried = ev.worth_trying([call.site for call in calls], MOST_WRITES)
    options = [under(ev.if_made(c.site), given(c, None)) if c.site in tried else () for c in calls]
    return either(cls, options) if options else loose


def _stored_in_turn(
    ev: Evaluator, writes: list[Write], use: Place, found: list[Outcome]
) -> list[Outcome]:
    for write in sorted(writes, key=lambda each: each.node.order):
        value = stored(write) if write.action == "set" else None
        new = ev.evaluate(value, use.frame) if value else ev.unknown(write.node, use.frame)
        read = use.node if use.node.kind != "function" and use.node.kind != "module" else None
        found = select(truth.gate(ev, write.node, read, use.frame), new, found)
    return found
