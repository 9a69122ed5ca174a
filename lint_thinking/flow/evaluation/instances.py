"""The project's objects: which one is meant, its attributes, and whose method runs."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial

from lint_thinking.flow.cells import Link
from lint_thinking.flow.classes import CONSTRUCTORS
from lint_thinking.flow.evaluation.dicts import Dicts
from lint_thinking.flow.evaluation.logic import Condition
from lint_thinking.flow.evaluation.reach import can_follow
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Frame,
    Occurrence,
    Outcome,
    Ref,
    Value,
    merged,
    select,
    then,
)
from lint_thinking.flow.symbols import Symbol
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import Write
from lint_thinking.syntax.nodes import Attribute, Call, Class, Function, Node


class Instances(Dicts):
    """An instance whose `node` is its class is one that is made outside the project."""

    @abstractmethod
    def of_symbols(self, symbols: Sequence[Symbol], read: Occurrence) -> Value: ...

    def any_instance(self, classes: Sequence[Class]) -> Value:
        """Throughout a hierarchy, one choice says which object is meant."""
        found: list[tuple[Outcome, Condition]] = []
        tops = list(dict.fromkeys(self.graph.classes.ancestry(cls)[-1] for cls in classes))
        for top, chosen in zip(tops, self.logic.one_of(tuple(tops), len(tops)), strict=True):
            every: Value = self.once((top, "instances"), partial(self._instances, top), dict)
            found += [(o, when & chosen) for o, when in every.items() if o.value.detail in classes]
        return merged(found)

    def _instances(self, top: Class) -> Value:
        below = [
            cls
            for cls in self.graph.classes.subtypes(top)
            if self.graph.classes.ancestry(cls)[-1] is top
        ]
        made = [
            Ref("instance", node, None, cls)
            for cls in below
            for node in self.index.constructions(cls)
        ]
        return dict(zip(map(Outcome, made), self.logic.one_of(top, len(made)), strict=True))

    def receiver(self, method: Function, frame: Frame | None) -> Value:
        """What `self` or `cls` is."""
        assert method.owner
        classes = self.graph.classes.subtypes(method.owner)
        at = Occurrence(method, frame)

        def anyone() -> Value:
            return self.any_instance(classes) or self.just(
                Ref("instance", classes[0], None, classes[0])
            )

        if frame and frame.receiver:
            return self.just(frame.receiver)
        given = self._called_on(frame.link, frame.outer) if frame and frame.link else None
        if given is None and self.graph.classes.inherits(method.owner, "Enum", "StrEnum"):
            return self.unknown(at, True)
        found = (
            then(
                given,
                lambda o: (
                    anyone() if o.kind == "unknown" and not o.raises_doubt else {o: self.always}
                ),
            )
            if given
            else anyone()
        )
        if method.has_decorator("classmethod"):
            return then(
                found,
                lambda o: (
                    self.just(Ref("class", o.value.detail, None, o.value.detail))
                    if o.kind == "instance"
                    else {o: self.always}
                ),
            )
        return found

    def _called_on(self, link: Link, frame: Frame | None) -> Value | None:
        access = link.site.callee if isinstance(link.site, Call) else link.site
        if not isinstance(access, Attribute) or access.name != link.function.name:
            return None
        scope = access.scope
        if n.last_name(access.base) == "super" or access.name == "__init__":
            return (
                self.evaluate(scope.receiver, frame)
                if isinstance(scope, Function) and scope.receiver
                else None
            )
        return self.evaluate(access.base, frame)

    def dispatch(self, site: Node, frame: Frame | None) -> list[tuple[Link, Condition]]:
        links = list({link.function: link for link in self.graph.callees(site)}.values())
        if len(links) < 2:
            return [(link, self.always) for link in links]
        access = site.callee if isinstance(site, Call) else site
        is_method = isinstance(access, Attribute) and all(
            k.function.name == access.name and k.function.owner for k in links
        )
        targets = self.evaluate(access.kids[0] if is_method else access, frame)
        found = dict.fromkeys((link.function for link in links), self.never)
        for target, when in targets.items():
            ref = target.value
            if target.kind in ("instance", "class") and is_method:
                chosen = self.graph.classes.methods(ref.detail, n.last_name(access))
            else:
                chosen = (
                    [ref.node] if target.kind == "function" else [] if ref is None else list(found)
                )
            chosen = [function for function in chosen if function in found]
            ways = self.logic.one_of((site, frame), len(chosen), doubtful=True)
            for function, way in zip(chosen, ways, strict=True):
                found[function] |= when & way
        return [(link, found[link.function]) for link in links if found[link.function]]

    # Attributes

    def attribute(self, ref: Ref, key: str, read: Occurrence) -> Value:
        if ref.kind == "module":
            return self.of_symbols(self.graph.symbols.member(ref.detail, key), read)
        if ref.kind == "function":
            return self.unknown(read)
        unknown = partial(self.unknown, read, False, (ref.identity, key))
        stores = self.index.stores(ref.detail, key)
        here = [
            write
            for write in stores
            if write.node.scope is read.node.scope and can_follow(write.node, read.node)
        ]
        building = read.node.scope.name in CONSTRUCTORS or _is_validator(read.node.scope)
        if building and ref.kind == "instance":
            found = self.once(
                (ref, key, read, "so far"), partial(self._built, ref, key, read.node), unknown
            )
        else:
            found = self.once(
                (ref, key, "attribute"),
                partial(self._at_any_time, ref, key, stores),
                partial(
                    self.once, (ref, key, "built"), partial(self._built, ref, key, None), unknown
                ),
            )
            for write in here:
                found = self._stored(write, read.node, read.frame, found)
        return self.read_at(found, read)

    def _stored(self, write: Write, use: Node | None, frame: Frame | None, found: Value) -> Value:
        for run in self.runs(write.node, use, frame):
            new = partial(self.unknown, Occurrence(write.node, frame))
            if write.action == "set" and write.value and write.value is not write.base.parent:
                new = partial(self.evaluate, write.value, run.frame)
            found = select(run.happens(), new, found.copy)
        return found

    def _at_any_time(self, ref: Ref, key: str, stores: list[Write]) -> Value:
        unknown = partial(self.unknown, Occurrence(ref.node), False, (ref.identity, key))
        found = self.once((ref, key, "built"), partial(self._built, ref, key, None), unknown)
        line = self.graph.classes.ancestry(ref.detail)
        for write in stores:
            scope = write.node.scope
            own = (
                isinstance(scope, Function)
                and scope.receiver
                and write.base.label == scope.receiver.name
            )
            if own and (
                scope.name in CONSTRUCTORS or _is_validator(scope) or scope.scope not in line
            ):
                continue
            if (
                ref.kind == "class"
                or len(self.index.constructions(ref.detail)) < 2
                or self.may_be(write.base, ref)
            ):
                # A method that sets several attributes has run for all of them or for none.
                ran = self.logic.variable((scope, "ran"))
                frame = (
                    self.call_frame(scope, None, None, ref)
                    if own and isinstance(scope, Function)
                    else None
                )
                after = self._stored(write, None, frame, found)
                found = select(ran, after.copy, found.copy)
        set_later = {o: when for o, when in found.items() if o.value is not ABSENT}
        return select(self.where(set_later), set_later.copy, unknown) if set_later else found

    def _built(self, ref: Ref, key: str, until: Node | None) -> Value:
        """The attribute once the object is made, or when its constructor gets to `until`."""
        classes, cls = self.graph.classes, ref.detail
        declared = (self.graph.scopes.defined(ancestor, key) for ancestor in classes.ancestry(cls))
        given = [
            b for bindings in declared for b in bindings[-1:] if not isinstance(b.parent, n.Declare)
        ]
        found = self.of_symbols(given[:1], Occurrence(cls)) if given else self.just(ABSENT)
        if ref.kind == "class":
            return found
        if (
            not classes.methods(cls, "__init__")
            and key in classes.declared_fields(cls)
            and not key.isupper()
        ):
            found = self._generated(ref, ref.node, ref.frame, key, found)
        validators = [
            m for a in classes.ancestry(cls)[::-1] for m in a.own(Function) if _is_validator(m)
        ]
        for method in (
            *(m for name in CONSTRUCTORS for m in classes.methods(cls, name)),
            *validators,
        ):
            link = next((k for k in self.graph.callees(ref.node) if k.function is method), None)
            found, stopped = self._run(
                ref, key, self.call_frame(method, link, ref.frame, ref), found, until
            )
            if stopped:
                break
        return found

    def _run(
        self, ref: Ref, key: str, frame: Frame, found: Value, until: Node | None
    ) -> tuple[Value, bool]:
        """Applies what a constructor stores, itself or through the object's other methods."""
        use = until if until and until in frame.extent else None
        for step in self._steps(ref, key, frame):
            node = (
                step
                if isinstance(step, Call)
                else step.site
                if isinstance(step, Link)
                else step.node
            )
            if use and not can_follow(node, use):
                continue
            if isinstance(step, Write):
                found = self._stored(step, use, frame, found)
                continue
            if isinstance(step, Call):
                after = self._generated(ref, step, frame, key, found)
            else:
                after, stopped = self._run(
                    ref, key, self.call_frame(step.function, step, frame, ref), found, until
                )
                if stopped:
                    return after, True
            if after != found:
                ran = self.logic.some(run.happens() for run in self.runs(node, use, frame))
                found = select(ran, after.copy, found.copy)
        return found, bool(use)

    def _steps(self, ref: Ref, key: str, frame: Frame) -> Iterator[Write | Link | Call]:
        method, classes = frame.extent, self.graph.classes
        own = method.receiver.name if isinstance(method, Function) and method.receiver else ""
        stores = {
            w.node: w
            for w in self.index.stores(ref.detail, key)
            if w.node in method and w.base.label == own
        }
        calls = (
            c
            for c in method.find(Call)
            if c.name == "__init__" or (c.receiver and c.receiver.label == own)
        )
        for node in sorted({*stores, *calls}, key=lambda each: each.order):
            if node in stores:
                yield stores[node]
            elif isinstance(node, Call) and node.scope is method and frame.depth < 8:
                links = self.graph.callees(node)
                if node.name != "__init__":
                    bodies = classes.methods(ref.detail, node.name)
                    links = [
                        k
                        for k in links
                        if k.function in bodies
                        and k.function.tree.named(Attribute, key)
                        and k.function is not method
                    ]
                elif not links and (
                    key in node.keywords or key in classes.declared_fields(ref.detail)
                ):
                    yield node  # A library's base class takes the fields as keywords.
                yield from links[:1]

    def _generated(
        self, ref: Ref, call: Node, frame: Frame | None, key: str, default: Value
    ) -> Value:
        """A field of a class whose constructor is written for it, as a dataclass's is."""
        at, classes = Occurrence(call, frame), self.graph.classes
        required = all(outcome.value is ABSENT for outcome in default)

        def loose(doubtful: bool = False) -> Value:
            unknown = partial(self.unknown, at, doubtful, (ref.identity, key))
            return (
                unknown()
                if required or doubtful
                else self.either((ref.identity, key), [unknown, default.copy])
            )

        if not isinstance(call, Call) or any(isinstance(a, n.Star) for a in call.arguments):
            return loose()
        by_position = zip(classes.declared_fields(ref.detail), call.positional, strict=False)
        if argument := (dict(by_position) | call.keywords).get(key):
            return self.evaluate(argument, frame)
        found = loose() if required or classes.inherits(ref.detail, "BaseSettings") else default
        for spread in call.spreads:
            entries = self.member(self.evaluate(spread, frame), key, Occurrence(spread, frame))
            found = then(
                entries,
                partial(
                    lambda below, o: (
                        below
                        if o.value is ABSENT
                        else loose(o.raises_doubt)
                        if o.kind == "unknown" and not o.site
                        else {o: self.always}
                    ),
                    found,
                ),
            )
        return found


def _is_validator(scope: Node) -> bool:
    return (
        isinstance(scope, Function)
        and scope.has_decorator("model_validator")
        and not scope.has_decorator("classmethod")
    )
