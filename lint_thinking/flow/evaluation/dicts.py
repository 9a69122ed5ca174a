"""What a dict holds at the moment that it is read, and the member of any value."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

from lint_thinking.flow.evaluation.lists import Lists
from lint_thinking.flow.evaluation.logic import Condition
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Frame,
    Occurrence,
    Outcome,
    Ref,
    Value,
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


class Dicts(Lists):
    @abstractmethod
    def attribute(self, ref: Ref, key: str, read: Occurrence) -> Value: ...

    @abstractmethod
    def operate(self, node: n.Operation, operands: list[Value], frame: Frame | None) -> Value: ...

    def member(self, value: Value, key: Any, read: Occurrence) -> Value:
        return self.widened(
            then(value, lambda outcome: self.member_of(outcome, key, read)), read, key
        )

    def member_of(self, outcome: Outcome, key: Any, read: Occurrence) -> Value:
        ref = outcome.value
        if not isinstance(ref, Ref):
            if isinstance(ref, (str, tuple)) and isinstance(key, int):
                inside = -len(ref) <= key < len(ref)
                return {outcome._replace(value=ref[key]): self.always} if inside else {}
            is_enum = key == "value" and ref is not None
            return {outcome: self.always} if is_enum else self.just(ABSENT)
        if ref.kind == "pair":
            whole, name = ref.detail
            return self.member_of(whole, name, read) if key else self.just(name, ref.node)
        if ref.kind == "list":
            return self.item_at(outcome, key, read)
        if ref.kind not in ("dict", "unknown"):
            unknown = partial(self.unknown, read, self.is_suspect(read.node), (ref.identity, key))
            return self.apart(read.node, partial(self.attribute, ref, str(key), read), unknown)
        unknown = partial(self.unknown, read, ref.doubtful, (ref.identity, key))
        return self.once((ref, key, "entry"), lambda: self._entry(ref, key, read), unknown)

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
