"""Follows a reply's thinking text forwards, to see whether anyone is shown it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.flow.calls import Link
from lint_thinking.flow.classes import class_of
from lint_thinking.flow.control import conditions, guards
from lint_thinking.flow.evaluation import truth
from lint_thinking.flow.evaluation.outcomes import Frame, frame_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.writes import MUTATORS, called, is_target
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.samples import BLOCKS, THINKING
from lint_thinking.usage.blocks.trial import Trial, Unit, is_tested, member_read
from lint_thinking.usage.replies.events import (
    Event,
    event_around,
    is_for_other_events,
    marks_of,
    received,
)

_MOST_STEPS = 400
_PASSING = ("text", "binary", "or", "and", "ifexp", "slice", "list", "comp", "star", "other")
#: Only ever silence: what takes text to keep or to measure it.
_KEEPING = re.compile(
    r"debug|execute\w*|dump|set_?attr\w*|record\w*|save\w*|store\w*|insert\w*|put\w*|[hlr]?(set|push)"
    r"|track\w*|observe|inc|add_event"
)
_MEASURING = re.compile(r"len|hash|int|float|\w*(count|token|encode|search|match|find|with)\w*")
#: What sends a whole event to a terminal or a browser.
_SENDING = frozenset({"print", "send_json", "send_text", "jsonify", "JSONResponse"})
_STREAMING = frozenset({"StreamingResponse", "EventSourceResponse", "write_stream", "Response"})
_SERVING = frozenset({"get", "post", "route"})
_OUTPUT = re.compile(r"print\w*|s?echo|markdown|write")


class _Step(NamedTuple):
    node: Node
    #: What the text is packed in, if anything.
    event: Event | None = None
    frame: Frame | None = None
    #: It has left the function that read it.
    far: bool = False


def where_shown(graph: Graph, read: Node) -> Node | None:
    """The call that puts the text of `read` before a user."""
    steps = [_Step(read)]
    seen: set[object] = set()
    for step in steps:
        if len(seen) > _MOST_STEPS:
            break
        if step[:3] in seen or is_tested(step.node) or not _may_run(graph, step):
            continue
        seen.add(step[:3])
        if _shows(graph, step):
            return step.node.parent
        steps += _onward(graph, step)
    return None


def _may_run(graph: Graph, step: _Step) -> bool:
    """A shared handler does different things for each tag that it is called with."""
    if (
        step.event
        and step.far
        and step.node.kind == "name"
        and is_for_other_events(step.node, step.event)
    ):
        return False
    if step.frame is None or step.node.kind != "name":
        return True
    trial = Trial(graph, Unit(step.node.scope, ""), BLOCKS[THINKING])
    return any(way.value for way in truth.all_hold(trial, guards(step.node), step.frame))


def _call_taking(node: Node) -> Node | None:
    call = node.parent.parent if node.parent.kind == "keyword" else node.parent
    return call if call.kind == "call" and node is not call.kids[0] else None


def _shows(graph: Graph, step: _Step) -> bool:
    node = step.node
    if step.event and step.far and not (step.event.member or step.event.marks):
        return False  # It is somewhere deep in a larger object.
    if node.parent.kind in ("yield", "return"):
        return _is_served(graph, node.scope, streams=node.parent.kind == "yield")
    call = _call_taking(node)
    if call is None or "signature" in call.text or graph.callees(call):
        return False
    if step.event:
        return call.name in _SENDING
    if call.parent.kind != "do" and call.name not in _SENDING:
        return False
    if call.name in MUTATORS:
        return (
            call.name == "update" and step.far and node.parent is call and _is_widget(graph, call)
        )
    if _KEEPING.fullmatch(call.name) or _writes_a_file(graph, call):
        return False
    packed = event_around(graph, node)
    tagged = packed is not None and bool(packed[1].marks) and not _OUTPUT.fullmatch(call.name)
    return not tagged and not (step.far and _is_logging(call))


def _is_logging(call: Node) -> bool:
    return bool(re.search(r"(?i)(?<![a-z])log(ger|ging)?\.(?!write)", call.kids[0].text))


def _is_widget(graph: Graph, call: Node) -> bool:
    """A dict's `update` takes no text."""
    return not any(value.kind in ("dict", "list") for value in graph.values(call.kids[0].kids[0]))


def _writes_a_file(graph: Graph, call: Node) -> bool:
    receiver = call.kids[0].kids[:1] if call.name.startswith("write") else []
    values = [value for each in receiver for value in graph.values(each)]
    return call.name == "write_text" or any(v.node.name in ("open", "StringIO") for v in values)


def _is_served(graph: Graph, function: Node, streams: bool) -> bool:
    """Whether a web or chat framework sends on what this function gives."""
    if function.kind != "function":
        return False
    if any(d.kind == "call" and d.name in _SERVING for d in function.kids[0].kids):
        return True
    takers = (_call_taking(link.site) for link in graph.callers(function)) if streams else ()
    return any(
        call and (call.name in _STREAMING or call.name == "stream_with_context") for call in takers
    )


def _onward(graph: Graph, step: _Step) -> Iterator[_Step]:
    node, parent = step.node, step.node.parent
    if step.event and (read := member_read(node)):
        if read[1] == step.event.member and not is_target(read[0]):
            yield step._replace(node=read[0], event=None)
    elif _stands_in(node):
        return
    elif parent.kind in _PASSING:
        yield step._replace(node=parent)
    elif parent.kind == "attr":
        if (call := called(parent)) and (step.event or _gives_text(call)):
            yield step._replace(node=call)
    elif _is_bound(node):
        yield from _held_in(graph, parent.kids[0], step)
    elif parent.kind in ("return", "yield", "yieldfrom"):
        yield from _to_callers(graph, step)
    elif call := _call_taking(node):
        yield from _into_call(graph, call, step)
    elif parent.kind in ("pair", "tuple"):
        yield from _packed(graph, step)


def _stands_in(node: Node) -> bool:
    """Thinking that only takes the place of a missing answer is not there to be read."""
    parent = node.parent
    if parent.kind == "or":
        return node is parent.kids[-1] and not any(THINKING in k.text for k in parent.kids[:-1])
    missing = f"not {parent.kids[0].text}"
    return parent.kind == "assign" and any(missing in test.text for test in conditions(node))


def _is_bound(node: Node) -> bool:
    parent = node.parent
    if parent.kind in ("for", "clause"):
        return node is parent.kids[1]
    return parent.kind in ("assign", "augment", "walrus") and node is parent.kids[-1]


def _gives_text(call: Node) -> bool:
    return hasattr(str, call.name) and not _MEASURING.fullmatch(call.name)


def _held_in(graph: Graph, target: Node, step: _Step) -> Iterator[_Step]:
    if target.kind == "tuple" and step.event and (step.event.member or "").isdigit():
        place = int(step.event.member or 0)
        for part in target.kids[place : place + 1] if not step.event.marks else ():
            yield from _held_in(graph, part, step._replace(event=None))
    elif target.kind in ("bind", "name"):
        bindings = graph.scopes.reaching(target) if target.kind == "name" else [target]
        uses = (use for binding in bindings for use in graph.scopes.uses(binding))
        yield from (step._replace(node=use) for use in uses if _can_see(use, target))
    elif target.kind == "attr" and target.kids[0].name == "self" and (cls := class_of(target)):
        for access in graph.classes.own_accesses([cls], target.value):
            if not is_target(access):
                yield _Step(access, step.event, far=True)
    elif target.kind == "attr" and step.event is None and target.kids[0].kind == "name":
        packed = Event(frozenset(), target.value)
        yield from _held_in(graph, target.kids[0], step._replace(event=packed))


def _can_see(use: Node, target: Node) -> bool:
    """Branches of one test often reuse a name, each for its own value."""
    for outer in target.ancestors():
        if use in outer:
            return outer.kind not in ("if", "match") or target.parent.kind not in ("assign",)
    return True


def _to_callers(graph: Graph, step: _Step) -> Iterator[_Step]:
    if step.event and step.event.marks:
        return  # Its receivers are found by its marks.
    if step.frame and step.frame.link.function is step.node.scope:
        yield step._replace(node=step.frame.link.site, frame=step.frame.outer)
    else:
        yield from (
            _Step(link.site, step.event, far=True) for link in graph.callers(step.node.scope)
        )


def _into_call(graph: Graph, call: Node, step: _Step) -> Iterator[_Step]:
    links = graph.callees(call)
    if graph.classes.resolve(call.kids[0]):
        yield from _packed(graph, step)
        links = [link for link in links if _extends_a_library(link)]
    elif call.name in MUTATORS and not links and call.kids[0].kids:
        yield from _held_in(graph, call.kids[0].kids[0], step)
    elif not links and call.parent.kind != "do" and call.name != "dict":
        if not _MEASURING.fullmatch(call.name) and _is_formatting(call):
            yield step._replace(node=call)
    elif not any(step.node in link.given.values() for link in links):
        yield from _packed(graph, step)
    for link in links:
        if not frame_of(link.function, step.frame):
            frame = Frame(link, step.frame)
            for parameter in (p for p, given in link.given.items() if given is step.node):
                yield from (
                    _Step(use, step.event, frame, True) for use in graph.scopes.uses(parameter)
                )


def _extends_a_library(link: Link) -> bool:
    return "super().__init__" in link.function.text


def _is_formatting(call: Node) -> bool:
    """Other unknown calls, such as a request, give something else than they took."""
    known = ("str", "join", "format", "dumps", "fill", "indent", "dedent", "shorten", "escape")
    return call.name in known or call.name[:1].isupper() or call.name in ("style", "colored", "sub")


def _packed(graph: Graph, step: _Step) -> Iterator[_Step]:
    packed = event_around(graph, step.node)
    if packed is None:
        return
    maker, event = packed
    if maker.kind == "dict" and "signature" in maker.text:
        return  # On its way back to the API.
    if step.event:
        if maker.parent.kind != "do":
            yield step._replace(node=maker, event=step.event._replace(member=None))
        return
    frame = step.frame
    while frame and not event.marks:  # A tag that a caller gave is packed with the text.
        event, frame = event._replace(marks=marks_of(frame.link.site)), frame.outer
    if maker.kind == "tuple":
        event = event._replace(member=str(maker.kids.index(step.node)))
    if not (maker.kind == "dict" and event.marks == {THINKING} and event.member == THINKING):
        yield step._replace(node=maker, event=event)  # A block, unlike an event, is only stored.
    for node, whole in received(graph, event):
        yield _Step(node, event if whole else None, far=True)
