"""What a list holds at the moment that it is read."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

from lint_thinking.flow.evaluation.core import FUEL_FOR_A_LIST
from lint_thinking.flow.evaluation.logic import Condition
from lint_thinking.flow.evaluation.mutations import Mutations
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Element,
    Occurrence,
    Outcome,
    Ref,
    Value,
    cases,
)
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY
from lint_thinking.syntax.nodes import Node


class Lists(Mutations):
    @abstractmethod
    def member_of(self, outcome: Outcome, key: Any, read: Occurrence) -> Value: ...

    @abstractmethod
    def keys(self, value: Value) -> list[Any]: ...

    def items(self, value: Value, read: Occurrence) -> list[Element]:
        found = []
        for outcome, when in value.items():
            own = self.once(
                (outcome.value, read.node if outcome.kind == "constant" else None, "items"),
                partial(self._items, outcome, read),
                lambda: [self.gap(read)],
            )
            found += (
                own
                if when is self.always
                else self._only_if(partial(self.logic.every, [when]), own)
            )
        return found

    def _only_if(
        self, test: Callable[[], Condition], items: list[Element], repeats: bool = False
    ) -> list[Element]:
        return [
            Element(
                partial(self.all_happen, test, i.is_there), i.value, i.node, i.repeats or repeats
            )
            for i in items
        ]

    def item(self, value: Callable[[], Value], node: Node) -> Element:
        return Element(lambda: self.always, value, node)

    def _items(self, outcome: Outcome, read: Occurrence) -> list[Element]:
        ref = outcome.value
        if type(ref) is tuple:
            return [
                self.item(partial(self.member_of, outcome, i, read), read.node)
                for i in range(len(ref))
            ]
        if outcome.kind == "dict":
            return self.view(outcome, "keys", read)
        if outcome.kind not in ("list", "unknown"):
            return (
                [self.gap(read, outcome.raises_doubt)]
                if ref is not None and ref is not ABSENT
                else []
            )
        made = Occurrence(ref.node, ref.frame)
        if ref.kind == "list":
            found = self.bounded(
                FUEL_FOR_A_LIST,
                ref.node,
                partial(self.first_items, ref),
                lambda: [self.gap(made, any(map(self.is_suspect, ref.node.walk())))],
            )
        else:
            found = [
                self.gap(made, ref.doubtful)._replace(is_there=partial(self.is_true, outcome, made))
            ]
        for write, run, in_turn in self.mutations(ref):
            at = Occurrence(write.value or write.node, run.frame)
            adds = write.action in ("append", "extend", "insert", "update")
            new = [self.gap(at)]
            if adds and write.value and (in_turn or not write.merges):
                new = (
                    self.items(self.evaluate(*at), at)
                    if write.merges
                    else [self.item(partial(self.evaluate, *at), at.node)]
                )
            new = self._only_if(run.happens, new, run.repeats)
            if write.action == "insert" and n.integer_of(write.where) == 0 and in_turn:
                found = new + found
            elif adds and write.action != "insert":
                found = found + new
            else:  # Any item may be gone, or elsewhere.
                kept = partial(self._survives, run.happens, at)
                found = self._only_if(kept, found) + new
        return found

    def _survives(self, happens: Callable[[], Condition], at: Occurrence) -> Condition:
        return ~(happens() & self.logic.variable(at, doubtful=True))

    def first_items(self, ref: Ref) -> list[Element]:
        """Before any change to the list."""
        node, frame = ref.node, ref.frame
        if isinstance(node, n.Comprehension):
            runs = self.runs(node.element, node, frame)
            return [
                Element(
                    r.happens,
                    partial(self.evaluate, node.element, r.frame),
                    node.element,
                    r.repeats,
                )
                for r in runs
            ]
        found: list[Element] = []
        for kid in node.kids:
            if isinstance(node, n.Display) and not isinstance(kid, n.Star):
                found.append(self.item(partial(self.evaluate, kid, frame), kid))
            else:
                at = Occurrence(kid.value if isinstance(kid, n.Star) else kid, frame)
                found += self.items(self.evaluate(*at), at)
        return found

    def view(self, whole: Outcome, name: str, read: Occurrence) -> list[Element]:
        """A mapping's `keys`, `values` or `items`."""
        found = []
        for key in self.keys({whole: self.always}):
            value = partial(self.member_of, whole, key, read)
            parts = {"keys": partial(self.just, key, read.node), "values": value}
            shown = parts.get(name) or partial(
                self.just, Ref("pair", read.node, None, (whole, key))
            )
            there = partial(lambda value: self.present(value()), value)
            found.append(
                self.gap(read, whole.raises_doubt)
                if key == ANY
                else Element(there, shown, read.node)
            )
        return found

    def item_at(self, whole: Outcome, index: Any, read: Occurrence) -> Value:
        items = self.items({whole: self.always}, read)
        unknown = partial(self.unknown, read, True, (whole.value.identity, index))
        if type(index) is not int:
            return unknown()
        #: When exactly so many items have gone by.
        passed = [self.always] + [self.never] * (index if index >= 0 else ~index)
        found = []
        for item in items if index >= 0 else items[::-1]:
            there = item.is_there()
            if item.repeats:
                found.append(
                    (
                        there & self.logic.some(passed),
                        self.unknown(read, any(o.raises_doubt for o in item.value())),
                    )
                )
                passed = [when & ~there for when in passed]
                continue
            if here := passed[-1] & there:
                found.append((here, item.value()))
            passed = [
                self.logic.choose(there, a, b)
                for a, b in zip([self.never, *passed], passed, strict=False)
            ]
            if not any(passed):
                break
        return cases(found)

    def any_item(self, items: list[Element], at: Occurrence) -> Value:
        ways = self.logic.one_of(at, len(items))
        there = (
            (way & (self.always if i.repeats else i.is_there()), i)
            for way, i in zip(ways, items, strict=True)
        )
        return cases((when, item.value()) for when, item in there if when) or self.unknown(at)
