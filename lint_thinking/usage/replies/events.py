"""Finds the code that receives an event, by the class or the tag that tells it from the others.

Events travel through queues, buses and sockets that the graph cannot follow.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.flow.control import conditions, enclosing, guards
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.writes import ITEMS, key_of, positional
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.trial import member_read
from lint_thinking.usage.relevance import serves_another_vendor

#: Only ever silences: an event with no such word in its class or tag may be any event.
_ABOUT_THINKING = re.compile("think|reason|thought", re.IGNORECASE)
_MOST_FILES = 12


class Event(NamedTuple):
    """An object, a dict, a tuple or a list of arguments that carries one value of interest."""

    #: Class names, strings and enum members.
    marks: frozenset[str]
    #: Where the value is: under a name, or at a distance from the tag.
    member: str | None
    offset: int | None = None
    #: Its place in a class pattern.
    position: int | None = None


def event_around(graph: Graph, node: Node) -> tuple[Node, Event] | None:
    """The expression that packs `node` with a mark, and what it makes."""
    parent = node.parent
    maker = parent.parent if parent.kind in ("keyword", "pair") else parent
    if maker.kind == "dict":
        parts = [kid.kids[-1] for kid in maker.kids]
        return maker, Event(_marks(parts, node), key_of(parent.kids[0]))
    if maker.kind not in ("call", "tuple"):
        return None
    ordered = maker.kids if maker.kind == "tuple" else positional(maker)
    named = [kid.kids[0] for kid in maker.kids if kid.kind == "keyword"]
    marks = _marks([*ordered, *named], node)
    member = parent.value if parent.kind == "keyword" else None
    if maker.kind == "call" and (cls := graph.classes.resolve(maker.kids[0])):
        fields = _fields(graph, cls)
        if member is None and ordered.index(node) < len(fields):
            member = fields[ordered.index(node)]
        defaults = [s.kids[-1] for s in cls.kids[2].kids if s.kind == "assign"]
        marks |= _marks(defaults, node)
        if _ABOUT_THINKING.search(cls.value) or _marks(defaults, node) or len(maker.kids) == 2:
            marks |= {cls.value}
        position = fields.index(member) if member in fields else None
        return maker, Event(marks, member, position=position)
    tag = next((part for part in ordered if _marks([part], node)), None)
    offset = ordered.index(node) - ordered.index(tag) if tag and node in ordered else None
    return maker, Event(marks, member, offset)


def marks_of(call: Node) -> frozenset[str]:
    return _marks([kid.kids[0] if kid.kind == "keyword" else kid for kid in call.kids[1:]], call)


def _fields(graph: Graph, cls: Node) -> list[str]:
    for method in graph.classes.members(cls, "__init__"):
        if method.kind == "function":
            return [parameter.name for parameter in method.kids[1].kids[1:]]
    return list(graph.classes.declared_fields(cls))


def _marks(parts: list[Node], carried: Node) -> frozenset[str]:
    words = (
        part.value
        for part in parts
        if part is not carried
        and isinstance(part.value, str)
        and (part.kind == "const" or (part.kind in ("name", "attr") and part.value.isupper()))
    )
    return frozenset(
        w for w in words if _ABOUT_THINKING.search(w) and re.fullmatch(r"[\w.:/-]+", w)
    )


def received(graph: Graph, event: Event) -> Iterator[tuple[Node, bool]]:
    """In code that runs for this kind of event: the carried value, or else the whole event."""
    for mark in sorted(event.marks):
        word = max(re.findall(r"\w+", mark), key=lambda each: bool(_ABOUT_THINKING.search(each)))
        test = r"""(?:==|!=| is|case|isinstance\(| in [(\[{]|\w:)[^\n]{0,80}?\b%s\b"""
        if len(graph.program.paths_with(word, test)) > _MOST_FILES and not graph.program.small:
            continue
        for tree in graph.program.mentioning(word, test):
            if serves_another_vendor(tree.path, tree.text.encode()):
                continue
            for kind in ("const", "name", "attr"):
                for node in tree.named(kind, mark):
                    yield from _reads_under(graph, node, event)


def branch_for(mark: Node) -> list[Node]:
    """The nodes that run only once a test has found `mark`."""
    test = mark.parent.parent if mark.parent.kind in ("tuple", "list", "set") else mark.parent
    if test.kind == "binary":
        test = test.parent
    if test.kind in ("is_value", "is_class"):
        case = enclosing(test, "case")
        return case.kids[2].walk() if case else []
    if test.kind != "compare" and not (test.kind == "call" and test.name == "isinstance"):
        return []
    found = test.value not in ("!=", "not in", "is not")
    while test.parent.kind in ("and", "or", "not"):
        test = test.parent
        found ^= test.kind == "not"
    owner = test.parent
    if owner.kind == "arm" and found:
        return owner.kids[1].walk()
    if owner.kind == "arm":
        skip = owner.parent
        later = [s for s in skip.parent.kids if s.order > skip.order]
        passed = later and any(guard.node is skip for guard in guards(later[0]))
        return [node for statement in later for node in statement.walk()] if passed else []
    element = owner.parent.kids[0] if owner.kind == "clause" else owner.kids[0]
    return element.walk() if found and owner.kind in ("clause", "ifexp") else []


def _reads_under(graph: Graph, mark: Node, event: Event) -> Iterator[tuple[Node, bool]]:
    if mark.parent.kind == "param" and mark is mark.parent.kids[0]:
        branch = graph.scopes.uses(mark.parent)
    else:
        branch = branch_for(mark)
    if not branch:
        return
    tested = _tested_name(mark)
    for node in branch:
        read = member_read(node) if node.kind in ("name", "attr", "index", "call") else None
        if read and read[1] == event.member and event.member != ITEMS:
            yield read[0], False
        elif node.kind == "name" and node.parent.kind == "call" and node.value == tested:
            yield node, True
    for binding in _bindings(graph, mark, event):
        yield from ((use, False) for use in graph.scopes.uses(binding) if use in branch)


def _tested_name(mark: Node) -> str | None:
    test = enclosing(mark, "compare", "call", "match")
    subject = test.kids[test.kind == "call"] if test and len(test.kids) > 1 else None
    if subject is None or (subject.kind == "name" and test and test.kind == "compare"):
        return None  # A tag alone.
    return next((node.value for node in subject.walk() if node.kind == "name"), None)


def is_for_other_events(use: Node, event: Event) -> bool:
    """Whether a use of an event is under a test of its kind, and not one for this kind."""
    tests = conditions(use)
    parts = [part for test in tests for part in test.walk()]
    if any(
        part.value in event.marks and use in branch_for(part)
        for part in parts
        if isinstance(part.value, str)
    ):
        return False
    comparisons = (part for part in parts if part.kind == "compare" and "is" not in part.value)
    return (
        any(part.kind in ("is_value", "is_class") for part in parts)
        or any(
            part.kids[1].kind != "const" or isinstance(part.kids[1].value, str)
            for part in comparisons
        )
        or any(part.name == "isinstance" and use.text in part.text for part in parts)
    )


def _bindings(graph: Graph, mark: Node, event: Event) -> Iterator[Node]:
    """The variables that a pattern, an unpacking or a call puts the carried value in."""
    test = mark.parent
    if test.kind == "is_class":
        for place, part in enumerate(test.kids[1:]):
            if part.value == event.member if part.kind == "keyword" else place == event.position:
                yield from (node for node in part.walk() if node.kind == "bind")
        return
    case = enclosing(mark, "case") if test.kind == "is_value" else None
    comparison = enclosing(mark, "compare")
    subject = case.parent.kids[0] if case else comparison.kids[0] if comparison else None
    if event.offset is None or subject is None or subject.kind != "name":
        return
    for tag in graph.scopes.reaching(subject):
        if tag.kind == "param" or tag.parent.kind == "tuple":
            place = tag.parent.kids.index(tag) + event.offset
            yield from (n for n in tag.parent.kids[place : place + 1] if n.kind == tag.kind)
