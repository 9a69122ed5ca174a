"""When a test, a comparison or a pattern holds."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

from lint_thinking.flow.evaluation.core import Core
from lint_thinking.flow.evaluation.logic import Condition
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Element,
    Frame,
    Occurrence,
    Outcome,
    Ref,
    Value,
    frame_around,
    merged,
    then,
)
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node

_MOST_TUPLES = 64
_NEGATIONS = {"!=": "==", "is not": "is", "not in": "in", ">=": "<", "<=": ">"}
_COMPARISONS: dict[str, Callable[[Any, Any], object]] = {
    "==": operator.eq, "is": operator.eq, "<": operator.lt, ">": operator.gt,
    "in": lambda item, whole: item in whole,
}  # fmt: skip
_BUILTIN_TYPES = {
    "dict": {"dict", "Mapping", "MutableMapping"},
    "list": {"list", "tuple", "set", "frozenset", "Sequence", "Iterable"},
}


class Truth(Core):
    @cached_property
    def _compared_with(self) -> dict[Hashable, dict[Any, Condition]]:
        """For each unknown, when it equals each constant that it has been compared with."""
        return {}

    def boolean(self, condition: Condition) -> Value:
        return merged([(Outcome(True), condition), (Outcome(False), ~condition)])

    def holds(self, test: Node, frame: Frame | None) -> Condition:
        at = Occurrence(test, frame_around(test, frame))
        if isinstance(test, n.BoolOp):
            combine = self.logic.every if test.operator == "and" else self.logic.some
            return combine(self.holds(kid, frame) for kid in test.kids)
        if isinstance(test, n.Not):
            return ~self.holds(test.value, frame)

        def work() -> Condition:
            if isinstance(test, n.Case):
                matches = self._matches(test.pattern, self.evaluate(test.subject, frame), frame)
                return matches & self.holds(test.guard, frame) if test.guard else matches
            return self.test_each(self.evaluate(test, frame), lambda o: self.is_true(o, at))

        def bounded() -> Condition:
            screens = any(map(_screens, test.find(n.Compare)))
            matters = screens or any(map(self.is_suspect, test.walk()))
            return self.apart(test, work, lambda: self.logic.variable(at, matters), not matters)

        return self.once((at, "holds"), bounded, lambda: self.logic.variable(at))

    def test_each(self, value: Value, test: Callable[[Outcome], Condition]) -> Condition:
        """Nothing is certain where the value is not defined."""
        found = self.logic.some(when & test(outcome) for outcome, when in value.items())
        if undefined := ~self.where(value):
            return found | (undefined & self.logic.variable("undefined", doubtful=True))
        return found

    def is_true(self, outcome: Outcome, at: Occurrence) -> Condition:
        value = outcome.value
        if outcome.kind == "unknown":
            return self.logic.variable((value.identity, "true"), value.doubtful)
        if outcome.kind in ("list", "dict"):
            items = self.items({outcome: self.always}, at)
            return self.logic.some(item.is_there() for item in items)
        return self.logic.of(value is not ABSENT and value)

    def equals(self, unknown: Ref, constant: Any) -> Condition:
        """It equals one constant at most, and is as true as that one."""
        earlier = self._compared_with.setdefault((unknown.identity, unknown.doubtful), {})
        if constant not in earlier:
            true = self.logic.variable((unknown.identity, "true"), unknown.doubtful)
            own = self.logic.variable((unknown.identity, "is", constant), unknown.doubtful)
            earlier[constant] = (
                own & (true if constant else ~true) & ~self.logic.some(earlier.values())
            )
        return earlier[constant]

    def refined(self, outcome: Outcome) -> Value:
        """An unknown key of a table, split into the table's keys and the rest."""
        value = outcome.value
        compared = (
            self._compared_with.get((value.identity, False), {})
            if outcome.kind == "unknown" and value.identity in self.table_keys
            else {}
        )
        known = [(Outcome(text), when) for text, when in compared.items() if isinstance(text, str)]
        return merged([*known, (outcome, ~self.logic.some(when for _, when in known))])

    def compare(self, name: str, lefts: Value, rights: Value, at: Occurrence) -> Condition:
        if name in _NEGATIONS:
            return ~self.compare(_NEGATIONS[name], lefts, rights, at)

        def related(left: Outcome) -> Condition:
            possible = {o: when for o, when in rights.items() if when & lefts[left]}
            return self.test_each(possible, lambda right: self._related(name, left, right, at))

        return self.test_each(lefts, related)

    def _related(self, name: str, left: Outcome, right: Outcome, at: Occurrence) -> Condition:
        one, other = {left: self.always}, {right: self.always}
        if left.is_constant and right.is_constant:
            try:
                return self.logic.of(_COMPARISONS[name](left.value, right.value))
            except (TypeError, KeyError):
                pass
        elif name == "in" and right.kind == "dict" and left.is_constant:
            return self.test_each(
                self.member(other, left.value, at), lambda o: self._is_member(o, left)
            )
        elif name == "in" and (right.kind in ("list", "dict") or type(right.value) is tuple):
            return self.logic.some(self._is_item(left, item, at) for item in self.items(other, at))
        elif name in ("==", "is") and (same := self._same(left, right)) is not None:
            return same
        elif "list" in (left.kind, right.kind):
            ones, others = self.frozen(one, at), self.frozen(other, at)
            pairs = [(a, b, ones[a] & others[b]) for a in ones for b in others]
            known = [
                (self._related(name, a, b, at), w)
                for a, b, w in pairs
                if w and a.is_constant and b.is_constant
            ]
            rest = ~self.logic.some(when for _, when in known) & self.logic.variable(
                at, doubtful=True
            )
            return self.logic.some(test & when for test, when in known) | rest
        sides = [o.value.identity if isinstance(o.value, Ref) else o.value for o in (left, right)]
        key = ("<", *sides[::-1]) if name == ">" else (name, *sides)
        return self.logic.variable(key, left.raises_doubt or right.raises_doubt)

    def _same(self, left: Outcome, right: Outcome) -> Condition | None:
        for one, other in ((left, right), (right, left)):
            if one.kind == "unknown" and other.is_constant:
                return self.equals(one.value, other.value)
        kinds = {left.kind, right.kind}
        if "unknown" in kinds or any(type(o.value) is tuple for o in (left, right)):
            return None
        if "constant" in kinds:
            return self.never
        return (
            self.logic.of(left.value.identity == right.value.identity)
            if "list" not in kinds
            else None
        )

    def _is_member(self, found: Outcome, key: Outcome) -> Condition:
        if found.kind == "unknown" and found.site is None:
            return ~self.equals(
                found.value._replace(doubtful=found.raises_doubt or key.marked), None
            )
        return self.logic.of(found.value is not ABSENT)

    def _is_item(self, wanted: Outcome, item: Element, at: Occurrence) -> Condition:
        if item.repeats and wanted.raises_doubt:
            return self.logic.variable((at, item.node), doubtful=True)
        same = self.compare("==", {wanted: self.always}, item.value(), at)
        return self.for_item(same, item.is_there, item.repeats)

    def for_item(
        self, test: Condition, is_there: Callable[[], Condition], repeats: bool
    ) -> Condition:
        """That an unknown list may be empty does not settle a test which is in doubt."""
        in_doubt = repeats and self.logic.certainly(test) is not test
        return test & is_there() if test and not in_doubt else test

    def frozen(self, value: Value, at: Occurrence) -> Value:
        """With each list of known constants as a tuple."""
        return then(
            value, lambda o: self._as_tuple(o, at) if o.kind == "list" else {o: self.always}
        )

    def _as_tuple(self, whole: Outcome, at: Occurrence) -> Value:
        found = self.just((), whole.origin)
        for item in self.items({whole: self.always}, at):
            there = item.is_there()
            parts = self.frozen(item.value(), at) if there and not item.repeats else {}
            longer = (
                (
                    so_far._replace(
                        value=(*so_far.value, o.value), marked=so_far.marked or o.marked
                    ),
                    before & there & when,
                )
                for so_far, before in found.items()
                for o, when in parts.items()
                if o.is_constant
            )
            found = merged([*longer, *((o, when & ~there) for o, when in found.items())])
            if not found or len(found) > _MOST_TUPLES:
                return {whole: self.always}
        return merged([*found.items(), (whole, ~self.where(found))])

    def is_instance(self, outcome: Outcome, classes: Node) -> Condition:
        names = {each.name for each in classes.walk() if isinstance(each, (n.Name, n.Attribute))}
        value = outcome.value
        if outcome.kind == "instance":
            return self.logic.of(
                self.graph.classes.inherits(value.detail, *names) or value.detail.name in names
            )
        if outcome.kind == "constant":
            return self.logic.of(type(value).__name__ in names)
        if outcome.kind in _BUILTIN_TYPES and names & {
            *_BUILTIN_TYPES["dict"],
            *_BUILTIN_TYPES["list"],
            "str",
            "int",
            "bool",
        }:
            return self.logic.of(names & _BUILTIN_TYPES[outcome.kind])
        found = self.logic.variable((value.identity, classes.form), value.doubtful)
        return found & ~self.equals(value, None) if outcome.kind == "unknown" else found

    def _matches(self, pattern: Node, given: Value, frame: Frame | None) -> Condition:
        at = Occurrence(pattern, frame)
        if isinstance(pattern, n.CapturePattern):
            return self._matches(pattern.pattern, given, frame) if pattern.pattern else self.always
        if isinstance(pattern, n.ValuePattern):
            return self.compare("==", given, self.evaluate(pattern.value, frame), at)
        if isinstance(pattern, n.OrPattern):
            return self.logic.some(self._matches(kid, given, frame) for kid in pattern.kids)
        if isinstance(pattern, (n.Pair, n.Keyword)):
            key = pattern.name if isinstance(pattern, n.Keyword) else pattern.key.label
            found = self.member(given, key, at)
            return self.present(found) & self._matches(pattern.value, found, frame)
        if isinstance(pattern, n.MappingPattern):
            return self.logic.every(self._matches(pair, given, frame) for pair in pattern.pairs)
        if isinstance(pattern, n.ClassPattern):
            typed = self.test_each(given, lambda outcome: self.is_instance(outcome, pattern.cls))
            return typed & self.logic.every(
                self._matches(k, given, frame) for k in pattern.keywords
            )
        return self.logic.variable(at, self.is_in_doubt([pattern.parent.parent.kids[0]], frame))


def _screens(test: n.Compare) -> bool:
    """Whether a test, if it were left free, would let through the very values that it keeps out."""
    arm = test.enclosing(n.Arm)
    is_chosen = test.operator in ("==", "!=", "in", "not in") and arm and test not in arm.body
    uses = arm.body.find(type(test.left)) if arm and is_chosen else []
    return test.operator[0] in "<>" or any(use.form == test.left.form for use in uses)
