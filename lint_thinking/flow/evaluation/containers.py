"""What a dict or a list holds at the moment that it is read."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

from lint_thinking.flow.evaluation.core import FUEL_FOR_A_LIST
from lint_thinking.flow.evaluation.logic import Condition
from lint_thinking.flow.evaluation.mutations import Mutations
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Element,
    Frame,
    Occurrence,
    Outcome,
    Ref,
    Value,
    cases,
    changed,
    select,
    set_at,
    then,
)
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, ITEM, Write
from lint_thinking.syntax.nodes import Node

_REMOVING = ("pop", "delete", "clear")


class _DictStep(NamedTuple):
    """One step in filling a dict."""

    action: Literal["set", "setdefault", "augment", "merge", "remove"]
    #: A key, or the expression for one.
    key: str | Node | None
    value: Node | None
    site: Node
    frame: Frame | None
    happens: Callable[[], Condition] | None = None


class Containers(Mutations):
    @abstractmethod
    def attribute(self, ref: Ref, key: str, read: Occurrence) -> Value: ...

    @abstractmethod
    def operate(self, node: n.Operation, operands: list[Value], frame: Frame | None) -> Value: ...

    def member(self, value: Value, key: Any, read: Occurrence) -> Value:
        return self.widened(
            then(value, lambda outcome: self._member(outcome, key, read)), read, key
        )

    def _member(self, outcome: Outcome, key: Any, read: Occurrence) -> Value:
        ref = outcome.value
        if not isinstance(ref, Ref):
            if isinstance(ref, (str, tuple)) and isinstance(key, int):
                inside = -len(ref) <= key < len(ref)
                return {outcome._replace(value=ref[key]): self.always} if inside else {}
            is_enum = key == "value" and ref is not None
            return {outcome: self.always} if is_enum else self.just(ABSENT)
        if ref.kind == "pair":
            whole, name = ref.detail
            return self._member(whole, name, read) if key else self.just(name, ref.node)
        if ref.kind == "list":
            return self._item_at(outcome, key, read)
        if ref.kind not in ("dict", "unknown"):
            unknown = partial(self.unknown, read, self.is_suspect(read.node), (ref.identity, key))
            return self.apart(read.node, partial(self.attribute, ref, str(key), read), unknown)
        unknown = partial(self.unknown, read, ref.doubtful, (ref.identity, key))
        return self.once((ref, key, "entry"), lambda: self._entry(ref, key, read), unknown)

    # Dicts

    def _entries(self, ref: Ref, key: Any = None) -> Iterator[_DictStep]:
        node, frame = ref.node, ref.frame
        if isinstance(node, n.Comprehension) and isinstance(pair := node.element, n.Pair):
            for run in self.runs(pair, node, frame):
                yield _DictStep("set", pair.key, pair.value, pair, run.frame, run.happens)
        elif ref.kind == "dict":
            yield from _written_entries(ref)

        def wanted(write: Write) -> bool:
            return key is None or write.key in (key, ANY, ITEM)

        for write, run, _ in self.mutations(ref, wanted):
            where = write.where or (None if write.key == ITEM else write.key)
            step = _DictStep("set", where, write.value, write.node, run.frame, run.happens)
            if write.action in _REMOVING or write.action == "update":
                yield step._replace(action="merge" if write.merges else "remove")
            elif write.action == "set":
                yield step
            elif write.action in ("setdefault", "augment"):
                yield step._replace(action="augment" if write.action == "augment" else "setdefault")

    def _entry(self, ref: Ref, key: Any, read: Occurrence) -> Value:
        found = self.just(ABSENT)
        if ref.kind == "unknown":
            found = self.unknown_member(ref, key, read)
        elif isinstance(ref.node, n.Parameter) and any(
            p.name == key and p is not ref.node for p in ref.node.function.parameters
        ):
            ref = ref._replace(detail="without what was passed")
        for entry in self._entries(ref, key):
            after = self._after(entry, key, found)
            if after != found:
                when = entry.happens() if entry.happens else self.always
                found = select(when, after.copy, found.copy)
        return self.read_at(found, *ref.trail)

    def unknown_member(self, ref: Ref, key: Any, read: Occurrence) -> Value:
        return self.unknown(read, ref.doubtful, (ref.identity, key))

    def _after(self, entry: _DictStep, key: Any, found: Value) -> Value:
        at = Occurrence(entry.value or entry.site, entry.frame)
        if entry.action == "merge":
            return self.overlaid(found, self.member(self.evaluate(*at), key, at))

        def new() -> Value:
            if entry.action == "remove":
                return {Outcome(ABSENT, site=entry.site): self.always}
            given = self.evaluate(*at) if entry.value else self.just(None)
            if isinstance(entry.site, n.Augment):
                lists = {o: when for o, when in found.items() if o.kind in ("list", "dict")}
                given = select(
                    self.where(lists),
                    lambda: lists,
                    partial(self.operate, entry.site, [found, given], entry.frame),
                )
            if isinstance(entry.site.parent, n.Comprehension):
                return changed(given, lambda o: o._replace(site=o.site or entry.site))
            given = set_at(given, entry.site)
            return (
                select(self.present(found), lambda: found, lambda: given)
                if entry.action == "setdefault"
                else given
            )

        def under(name: Outcome) -> Value:
            if name.kind != "unknown":
                return new() if name.value == key else found
            if entry.action == "remove":
                return select(self.present(found), partial(self.unknown, at, True), lambda: found)
            return self.overlaid(found, self.unknown(at, name.raises_doubt, (at, key)))

        if isinstance(entry.key, n.Const):
            return new() if entry.key.value == key else found
        if isinstance(entry.key, Node):
            return then(self.evaluate(entry.key, entry.frame), under)
        return new() if entry.key in (key, None) else found

    def overlaid(self, earlier: Value, later: Value) -> Value:
        """An unknown mapping is not taken to replace what is known to be there."""

        def result(top: Outcome) -> Value:
            if top.kind == "unknown" and top.site is None:
                return changed(earlier, lambda below: top if below.value is ABSENT else below)
            return earlier if top.value is ABSENT else {top: self.always}

        return then(later, result)

    def keys(self, value: Value) -> list[Any]:
        """The keys that the mappings can have. `ANY` is among them if some are not known."""
        refs = (outcome.value for outcome in value if isinstance(outcome.value, Ref))
        found = (self.once((ref, "keys"), partial(self._keys, ref), lambda: [ANY]) for ref in refs)
        return list(dict.fromkeys(key for keys in found for key in keys))

    def _keys(self, ref: Ref) -> list[Any]:
        if ref.kind == "instance":
            return list(self.graph.classes.declared_fields(ref.detail)) or [ANY]
        found: list[Any] = [] if ref.kind == "dict" else [ANY]
        for entry in self._entries(ref) if ref.kind in ("dict", "unknown") else ():
            if entry.action == "merge" and entry.value:
                found += self.keys(self.evaluate(entry.value, entry.frame))
            elif (
                not isinstance(entry.key, (n.Const, str)) and entry.happens and not entry.happens()
            ):
                continue
            elif entry.action != "remove" and isinstance(entry.key, Node):
                found += [
                    o.value if o.is_constant else ANY for o in self.evaluate(entry.key, entry.frame)
                ]
            elif entry.action != "remove":
                found.append(entry.key)
        return found

    def look_up(self, tables: Value, keys: Value, read: Occurrence) -> Value:
        def under(key: Outcome) -> Value:
            if not key.is_constant:
                return then(tables, lambda table: self._under_unknown(table, key, read))
            found = self.member(tables, key.value, read)
            if not key.marked or all(o.kind != "unknown" for o in found):
                return found
            # The table has rows that are not known, and one of them may be for this key.
            doubt = partial(self.unknown, read, True, (read, key.value))
            return then(
                found,
                lambda o: doubt() if o.kind == "unknown" or o.value is ABSENT else {o: self.always},
            )

        return then(self.frozen(keys, read), under)

    def _under_unknown(self, table: Outcome, key: Outcome, read: Occurrence) -> Value:
        whole, doubtful = {table: self.always}, key.raises_doubt or table.raises_doubt
        identity = (
            (table.value.identity, key.value.identity)
            if Ref is type(table.value) is type(key.value)
            else None
        )
        unknown = partial(self.unknown, read, doubtful, identity)
        if key.kind != "unknown" or table.kind not in ("dict", "list"):
            return unknown()
        if table.kind == "list":
            return unknown() if doubtful else self.any_item(self.items(whole, read), read)
        names = self.keys(whole)
        self.table_keys.add(key.value.identity)
        rows = [
            (self.equals(key.value, k), partial(self.member, whole, k, read))
            for k in names
            if k != ANY
        ]
        return self.first_of(
            [
                *rows,
                (self.always, unknown if ANY in names or not names else partial(self.just, ABSENT)),
            ]
        )

    # Lists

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
                self.item(partial(self._member, outcome, i, read), read.node)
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
            value = partial(self._member, whole, key, read)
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

    def _item_at(self, whole: Outcome, index: Any, read: Occurrence) -> Value:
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


def _written_entries(ref: Ref) -> Iterator[_DictStep]:
    """Of a display, a union, a copy with keywords, or the keywords that a `**` parameter takes."""
    node, frame = ref.node, ref.frame
    parts = node.kids
    if isinstance(node, n.Parameter) and frame and frame.link:
        named = {parameter.name for parameter in node.function.parameters if parameter is not node}
        site, frame = frame.link.site, frame.outer
        parts = [
            k
            for k in site.kids
            if isinstance(k, (n.Keyword, n.Spread)) and k.label not in named and not ref.detail
        ]
    elif isinstance(node, n.Call):
        parts = [*ref.detail, *(k for k in node.arguments if isinstance(k, (n.Keyword, n.Spread)))]
    for part in parts:
        if isinstance(part, n.Pair):
            yield _DictStep("set", part.key, part.value, part, frame)
        elif isinstance(part, n.Keyword) and part.name != "update":
            yield _DictStep("set", part.name, part.value, part, frame)
        else:
            source = part.value if isinstance(part, (n.Spread, n.Keyword)) else part
            yield _DictStep("merge", None, source, part, frame)
