"""Runs a loop or a function on one made-up item, and lists what it does with it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lint_thinking.flow import control
from lint_thinking.flow.evaluation import truth
from lint_thinking.flow.evaluation.evaluator import Evaluator
from lint_thinking.flow.evaluation.outcomes import Frame, Outcome, Sample, depth_of, frame_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.writes import ITEMS, MUTATORS, called, is_target, key_of, positional
from lint_thinking.syntax.tree import Node

_CONVERTING = frozenset({"dict", "cast", "deepcopy", "copy", "asdict", "dumps", "loads", "vars"})
_INSPECTING = frozenset({"isinstance", "hasattr", "type", "len", "bool", "any", "all", "sum"})
_SHOWING = re.compile(r"print\w*|debug|info|warn\w*|error|exception|log\w*|echo|repr")
_OBJECT_READ = re.compile(r"\.type\b|getattr|hasattr|model_dump")
_HELPER_DEPTH = 3


class Unit(NamedTuple):
    """Code that handles one item at a time, and the expression for that item."""

    code: Node
    subject: str

    @property
    def is_stream_start(self) -> bool:
        """The item is the block that a stream event starts."""
        return bool(re.search(r"""[."']content_block\b""", self.subject))

    @property
    def scope(self) -> Node:
        return self.code if self.code.kind == "function" else self.code.scope


class Use(NamedTuple):
    node: Node
    #: None when the item is passed on whole.
    member: str | None
    #: The expression in the unit itself: `node`, or the call of the helper that holds it.
    top: Node
    #: It goes into a variable that the next item overwrites.
    overwritten: bool = False

    def gives(self, value: Node) -> bool:
        return self.top in value or value in self.top or self.node in value


def unit_of(loop: Node) -> Unit | None:
    target, source = loop.kids[:2]
    if loop.kind != "while" and source.name == "enumerate" and target.kind == "tuple":
        target = target.kids[-1]
    code = control.extent(loop)
    if loop.kind == "while" or source.name == "range":
        loads = (n for n in code.walk() if n.kind == "index" and n.kids[1].kind == "name")
        load = next((n for n in loads if not is_target(n)), None)
        return Unit(code, load.text) if load else None
    return Unit(code, target.value) if target.kind == "bind" else None


def is_shown(node: Node) -> bool:
    return any(
        outer.kind == "raise" or (outer.kind == "call" and bool(_SHOWING.fullmatch(outer.name)))
        for outer in node.ancestors()
    )


def is_tested(node: Node) -> bool:
    inner = node
    for outer in node.ancestors():
        kind, place = outer.kind, outer.kids.index(inner) if outer.kind != "block" else -1
        if kind in ("compare", "not", "assert") or (kind == "call" and outer.name in _INSPECTING):
            return True
        if (kind, place) in (("arm", 0), ("while", 0), ("ifexp", 1), ("case", 1), ("match", 0)):
            return True
        if (kind == "clause" and place > 1) or (kind == "and" and inner is not outer.kids[-1]):
            return True
        inner = outer
    return False


def member_read(node: Node) -> tuple[Node, str] | None:
    """The expression around `node` that reads one of its members, and the member's name."""
    parent = node.parent
    if parent.kind == "index" and node is parent.kids[0] and key_of(parent.kids[1]) != ITEMS:
        return parent, key_of(parent.kids[1])
    if parent.kind == "attr":
        call = called(parent)
        if call is None:
            return parent, parent.value
        if parent.value in ("get", "pop") and positional(call):
            return call, key_of(positional(call)[0])
    elif parent.kind == "call" and len(parent.kids) > 2 and node is parent.kids[1]:
        key = key_of(parent.kids[2])
        if parent.name == "getattr" or (key != ITEMS and re.search("get|field|attr", parent.name)):
            return (parent, key) if key != ITEMS else None
    return None


class Trial(Evaluator):
    looks_outside = False

    def __init__(self, graph: Graph, unit: Unit, sample: Sample) -> None:
        super().__init__(graph)
        self._unit, self._sample = unit, sample
        self._followed: set[tuple[Node, Frame | None]] = set()
        #: The literals that tests compared something with.
        self.literals: list[Node] = []
        #: The test by which a copy of the item loses its empty members.
        self.dropping_test: Node | None = None

    def assumed(self, node: Node, frame: Frame | None) -> list[Outcome] | None:
        if self._is_subject(node):
            return [Outcome(self._sample)]
        if node.kind == "attr" and node.value.isupper() and self.graph.external_names(node):
            return [Outcome(node.value.lower())]  # Another package's enum of roles or types.
        if self._asks_for_a_dict(node, frame):
            return [Outcome(True)]
        if node.kind == "call" and node.name.startswith("is_") and len(node.kids) == 2:
            receiver = node.kids[0].kids[:1]
            if receiver and self._gives_sample(receiver[0], frame) and not self.graph.callees(node):
                asked = self.evaluate(node.kids[1], frame)
                return [Outcome(o.value == self._sample.members["type"]) for o in asked]
        return None

    def _asks_for_a_dict(self, node: Node, frame: Frame | None) -> bool:
        """`isinstance(b, dict) and b["type"] == ...`, in code that expects nothing else."""
        if node.name != "isinstance" or node.parent.kind != "and" or len(node.kids) != 3:
            return False
        code = self._unit.code if frame is None else node.scope
        return (
            node.kids[2].text == "dict"
            and "role" not in self._sample.members
            and not _OBJECT_READ.search(code.text)
            and self._gives_sample(node.kids[1], frame)
        )

    def _gives_sample(self, node: Node, frame: Frame | None) -> bool:
        return any(o.value is self._sample for o in self.evaluate(node, frame))

    def _is_subject(self, node: Node) -> bool:
        subject = self._unit.subject
        return (
            node.end - node.start == len(subject)
            and node.text == subject
            and node in self._unit.code
        )

    def _const(self, node: Node, frame: Frame | None) -> list[Outcome]:
        self.literals.append(node)
        return super()._const(node, frame)

    def reaches(self, node: Node, frame: Frame | None = None) -> list[Outcome]:
        guards = control.guards(node, self._unit.code if frame is None else None)
        return truth.all_hold(self, guards, frame)

    def may_reach(self, node: Node, frame: Frame | None = None) -> bool:
        return any(way.value for way in self.reaches(node, frame))

    def uses(self) -> list[Use]:
        self._followed.clear()
        found = [n for n in self._unit.code.walk() if n.kind in ("name", "attr", "index", "call")]
        subjects = [node for node in found if self._is_subject(node)]
        return [use for node in subjects for use in self._follow(node, self._sample, None, None)]

    def _follow(
        self, node: Node, held: Any, member: str | None, frame: Frame | None
    ) -> Iterator[Use]:
        """`node` gives `held`, which is the sample or its `member`."""
        if (node, frame) in self._followed or not self.may_reach(node, frame):
            return
        self._followed.add((node, frame))
        parent, whole = node.parent, isinstance(held, Sample)
        if whole and (read := member_read(node)):
            inner = held.members.get(read[1])
            if not is_target(read[0]) and read[0].name != "pop" and read[0].parent.kind != "delete":
                yield from self._follow(
                    read[0], inner, None if isinstance(inner, Sample) else read[1], frame
                )
        elif converted := self._converted(node, whole):
            yield from self._follow(converted, held, member, frame)
        elif parent.kind == "match" and whole:
            yield from self._captures(parent, held, frame)
        elif is_tested(node):
            self.evaluate(parent, frame)  # For the literals that it is compared with.
        elif is_shown(node):
            return
        elif parent.kind in ("assign", "walrus") and parent.kids[0].kind == "bind":
            yield from self._through_variable(parent.kids[0], held, member, frame)
        elif whole and (copied := self._copied_entries(node, frame)) is not None:
            copy = control.enclosing(node, "comp")
            if copied == [None] and copy:
                yield from self._follow(copy, held, None, frame)
            else:
                yield from (Use(node, key, _top(node, frame)) for key in copied)
        elif whole and (passed := list(self._into_helpers(node, frame))):
            for use, inner_frame in passed:
                yield from self._follow(use, held, member, inner_frame) if use else ()
        else:
            yield Use(node, member, _top(node, frame))

    def _converted(self, node: Node, whole: bool) -> Node | None:
        parent = node.parent
        if parent.kind == "attr" and (call := called(parent)):
            same = parent.value in self.graph.library.same_data or parent.value in (
                "copy",
                "model_copy",
            )
            return call if same and whole else None
        if parent.kind == "call" and parent.name in _CONVERTING and node is not parent.kids[0]:
            return parent
        passes = parent.kind == "or" or (parent.kind == "ifexp" and node is not parent.kids[1])
        return parent if passes else None

    def _through_variable(
        self, binding: Node, held: Any, member: str | None, frame: Frame | None
    ) -> Iterator[Use]:
        for use in self.graph.scopes.uses(binding):
            if frame or (use in self._unit.code and use.order > binding.order):
                yield from self._follow(use, held, member, frame)
            elif not is_tested(use) and not is_shown(use):
                yield Use(binding.parent.kids[-1], member, binding.parent, overwritten=True)

    def _captures(self, match: Node, held: Sample, frame: Frame | None) -> Iterator[Use]:
        for case in match.kids[1:]:
            for binding in (node for node in case.kids[0].walk() if node.kind == "bind"):
                owner = binding.parent.parent
                key = owner.value if owner.kind == "keyword" else None
                key = key_of(owner.kids[0]) if owner.kind == "pair" else key
                for use in self.graph.scopes.uses(binding):
                    yield from self._follow(use, held.members.get(key) if key else held, key, frame)

    def _copied_entries(self, node: Node, frame: Frame | None) -> list[str | None] | None:
        """For `{k: v for k, v in item.items() if ...}`: whole, or `lost` and the keys that are."""
        call = called(node.parent) if node.parent.value == "items" else None
        loop = call.parent if call else None
        if loop is None or loop.kind not in ("clause", "for") or loop.kids[0].kind != "tuple":
            return None
        key_name, value_name = (kid.text for kid in (loop.kids[0].kids * 2)[:2])
        code = control.extent(loop)
        kept = [
            n
            for n in code.walk()
            if n.kind == "name" and n.value == value_name and not is_tested(n)
        ]

        def survives(key: str) -> bool:
            trial = _EntryTrial(self.graph, Unit(code, ""), self._sample)
            trial.entry = {key_name: key, value_name: self._sample.members[key]}
            return any(trial.may_reach(use) for use in kept)

        keys = [key for key in ("thinking", "signature", "data") if key in self._sample.members]
        if (
            "thinking" in keys
            and not survives("thinking")
            and self._sample.members["thinking"] == ""
        ):
            self.dropping_test = (
                next(iter(control.conditions(kept[0], code)), None) if kept else None
            )
            return []
        return [None] if all(map(survives, keys)) else [key for key in keys if survives(key)]

    def _into_helpers(self, node: Node, frame: Frame | None) -> Iterator[tuple[Node | None, Frame]]:
        call = node.parent.parent if node.parent.kind == "keyword" else node.parent
        if call.kind != "call" or call.name in MUTATORS or depth_of(frame) >= _HELPER_DEPTH:
            return
        for link in self.graph.callees(call):
            inner = Frame(link, frame)
            for parameter, argument in link.given.items():
                if argument is node and not frame_of(link.function, frame):
                    yield None, inner
                    yield from ((use, inner) for use in self.graph.scopes.uses(parameter))


class _EntryTrial(Trial):
    entry: dict[str, Any]

    def assumed(self, node: Node, frame: Frame | None) -> list[Outcome] | None:
        known = node.kind == "name" and frame is None and node.value in self.entry
        return [Outcome(self.entry[node.value])] if known else None


def _top(node: Node, frame: Frame | None) -> Node:
    return _top(frame.link.site, frame.outer) if frame else node
