"""Evaluates expressions, names and calls of the project's functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from lint_thinking.flow.cells import Grade, Link, Op, Token
from lint_thinking.flow.evaluation.logic import Condition
from lint_thinking.flow.evaluation.parameters import MOST_TIES, Parameters
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Frame,
    Occurrence,
    Outcome,
    Ref,
    Value,
    cases,
    frame_around,
    merged,
    select,
    then,
)
from lint_thinking.flow.symbols import Symbol
from lint_thinking.syntax import control
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned, binder

_DEEPEST_CALL = 60
_MOST_CALLEES = _MOST_OBJECTS = 8
_Option = tuple[Condition, Callable[[], Value]]


class Evaluator(Parameters):
    def evaluate(self, node: Node, frame: Frame | None = None) -> Value:
        if isinstance(node, n.Const):
            plain = node.value is None or isinstance(node.value, bool)
            return self.assumed.get(node) or self.just(node.value, None if plain else node)
        at = Occurrence(node, frame_around(node, frame))
        return self.once(
            at, lambda: self.widened(self._work_out(at), at), partial(self.unknown, at)
        )

    def _work_out(self, at: Occurrence) -> Value:
        node, frame = at
        match node:
            case n.Name():
                return self._name(node, frame)
            case n.Bind():
                return self._bind(node, frame)
            case n.Parameter():
                return self.parameter(node, frame)
            case n.Attribute():
                return self._attribute(node, at)
            case n.Call():
                return self._call(node, at)
            case n.Index():
                found = self.look_up(
                    self.evaluate(node.base, frame), self.evaluate(node.key, frame), at
                )
                return {
                    o: when for o, when in found.items() if o.value is not ABSENT
                } or self.opaque(at)
            case n.Dict() | n.Display() | n.Comprehension():
                is_dict = isinstance(node, n.Dict) or isinstance(
                    node.kids[0] if node.kids else None, n.Pair
                )
                return self.just(Ref("dict" if is_dict else "list", node, frame), node)
            case n.Function() | n.Class():
                return self.just(
                    Ref("class", node, None, node)
                    if isinstance(node, n.Class)
                    else Ref("function", node),
                    node,
                )
            case n.IfExp():
                return select(
                    self.holds(node.test, frame),
                    partial(self.evaluate, node.body, frame),
                    partial(self.evaluate, node.otherwise, frame),
                )
            case n.BoolOp():
                return self._either_operand(node, node.kids, frame)
            case n.Not():
                return self.boolean(self.holds(node, frame))
            case n.Compare():
                sides = self.evaluate(node.left, frame), self.evaluate(node.right, frame)
                return self.boolean(self.compare(node.operator, *sides, at))
            case n.Walrus():
                return self.evaluate(node.value, frame)
            case n.Binary():
                operands = [self.evaluate(kid, frame) for kid in node.kids]
                kinds = {o.kind for operand in operands for o in operand}
                if node.operator in "+|" and kinds & {"list", "dict"}:
                    return self.just(Ref("dict" if "dict" in kinds else "list", node, frame), node)
                return self.operate(node, operands, frame)
            case n.Text():
                return self.computed(at, node.kids, lambda *parts: "".join(map(str, parts)))
            case n.Negative():
                return self.computed(at, node.kids, lambda number: -number)
            case n.Slice():
                ends = [
                    self.evaluate(end, frame) if end else self.just(None)
                    for end in (node.lower, node.upper, node.step)
                ]
                return self.combine(
                    at, [self.evaluate(node.base, frame), *ends], lambda v, *e: v[slice(*e)]
                )
        return self.opaque(at)

    def _either_operand(self, node: n.BoolOp, operands: list[Node], frame: Frame | None) -> Value:
        first = self.evaluate(operands[0], frame)
        if len(operands) == 1:
            return first
        if (
            node.operator == "or"
            and isinstance(operands[1], (n.Dict, n.Display))
            and not operands[1].kids
            and not operands[2:]
        ):
            # `options or {}`: an empty one does as well as the default.
            return then(
                first,
                lambda o: (
                    {o: self.always}
                    if o.kind != "constant" or o.value
                    else self.evaluate(operands[1], frame)
                ),
            )
        truths = [
            (o, when, self.is_true(o, Occurrence(operands[0], frame))) for o, when in first.items()
        ]
        kept = merged(
            (o, when & (true if node.operator == "or" else ~true)) for o, when, true in truths
        )
        rest = self.where(first) & ~self.where(kept)
        return cases(
            [
                (self.always, kept),
                (rest, self._either_operand(node, operands[1:], frame) if rest else {}),
            ]
        )

    # Names

    def _name(self, node: n.Name | n.Bind, frame: Frame | None) -> Value:
        scopes = self.graph.scopes
        bindings = scopes.reaching(node)
        if not bindings or any(isinstance(binding, n.Alias) for binding in bindings):
            return self.read_at(
                self.of_symbols(self.graph.symbols.of(node), Occurrence(node)),
                Occurrence(node, frame),
            )
        home = scopes.owner(bindings[0])
        use: Node = node
        # A closure is taken to run where it is defined.
        while isinstance(home, n.Function) and use.scope is not home and use.scope in home:
            use = use.scope
        if isinstance(home, n.Module) and node.scope is not home:
            return self.read_at(
                self.of_symbols(bindings, Occurrence(node)), Occurrence(node, frame)
            )
        found = self._bound(bindings, use, frame)
        reads = [Occurrence(use, frame_around(use.parent, frame))] * (use is not node)
        return self.read_at(found, *reads, Occurrence(node, frame))

    def of_symbols(self, symbols: Sequence[Symbol], read: Occurrence) -> Value:
        """A definition at the top of a module or a class, as code that runs later sees it."""
        bindings = [symbol for symbol in symbols if not isinstance(symbol, Token)]
        if not bindings:
            token = next((symbol for symbol in symbols if isinstance(symbol, Token)), None)
            if token and token.kind == "module":
                return self.just(Ref("module", read.node, None, token.name))
            return self.unknown(
                read, False, token.name if token else (read.node.scope, read.node.form)
            )
        owner = self.graph.scopes.owner(bindings[0])
        edges = self.graph.incoming.get(self.graph.variable(owner, bindings[0].name), ())
        stores = sorted(
            (e.node for e in edges if isinstance(e.node, n.Attribute)), key=lambda e: e.position
        )
        later = [
            (self.logic.variable((s.scope, "ran")), partial(self._received, s, None))
            for s in stores
        ]
        return self.first_of([*later, (self.always, partial(self._bound, bindings, None, None))])

    def _bound(self, bindings: Sequence[Node], use: Node | None, frame: Frame | None) -> Value:
        """Later bindings replace earlier ones, where they run."""
        if len(bindings) == 1:
            return self.evaluate(bindings[0], frame)
        home = self.graph.scopes.owner(bindings[0])
        bindings = sorted(
            bindings, key=lambda b: not isinstance(b, n.Parameter) and b.scope is not home
        )
        options: list[_Option] = [(self.always, partial(self.evaluate, bindings[0], frame))]
        for binding in bindings[1:]:
            if binding.scope is not home:
                ran = self.logic.variable((binding.scope, "ran"))
            elif use and (
                binding.order > use.order
                or use is binding
                or (isinstance(binder(binding), (n.Assign, n.Augment)) and use in binder(binding))
            ):
                ran = self.logic.variable((binding, frame, "an earlier round"))
            else:
                runs = self.runs(binding, use, frame)
                options += [
                    (run.happens(), partial(self.evaluate, binding, run.frame)) for run in runs
                ]
                continue
            options.append((ran, partial(self.evaluate, binding, frame)))
        return self.first_of(reversed(options))

    def _bind(self, node: n.Bind, frame: Frame | None) -> Value:
        if not isinstance(node.parent, n.Augment):
            return self._received(node, frame)
        before = self._name(node, frame)
        objects = {o: when for o, when in before.items() if o.kind in ("list", "dict")}
        operands = [before, self.evaluate(node.parent.value, frame)]
        return select(
            self.where(objects), objects.copy, partial(self.operate, node.parent, operands, frame)
        )

    def _received(self, target: Node, frame: Frame | None) -> Value:
        parent, at = target.parent, Occurrence(target, frame)
        if value := assigned(target):
            return self.evaluate(value, frame)
        if isinstance(parent, (n.For, n.Clause)):
            current = frame
            while current and current.loop is not parent:
                current = current.outer
            if current and current.item:
                return current.item.value()
            return self.any_item(self.loop_items(parent, frame), Occurrence(parent, frame))
        if isinstance(parent, n.Display) and not any(isinstance(k, n.Star) for k in parent.kids):
            whole, index = self._received(parent, frame), parent.kids.index(target)
            return then(
                whole, lambda o: self.member({o: self.always}, self._position(o, index), at)
            )
        if isinstance(parent, n.WithItem):
            return self.evaluate(parent.value, frame)
        if isinstance(parent.parent, n.Case):
            return self.evaluate(parent.parent.subject, frame)
        return self.unknown(at)

    def _position(self, whole: Outcome, index: int) -> int | str:
        fields = (
            self.graph.classes.declared_fields(whole.value.detail)
            if whole.kind == "instance"
            else []
        )
        return fields[index] if index < len(fields) else index

    # Attributes and calls

    def _attribute(self, node: n.Attribute, at: Occurrence) -> Value:
        if self.graph.callees(node):
            return self._returned(at)
        classes = self.graph.classes_of(node.base, Grade.TYPED)

        def read(base: Outcome) -> Value:
            whole = {base: self.always}
            if base.kind == "unknown" and classes and not base.raises_doubt:
                known = self.any_instance(classes)
                whole = select(self.where(known), known.copy, whole.copy)
            return self.member(whole, node.name, at)

        bases = self.evaluate(node.base, at.frame)
        found = self.widened(then(bases, read), at)
        if len(bases) > _MOST_OBJECTS:
            # A table of models as objects: it takes a few ties for each to say which one is meant.
            found = self.simplified(found, at, node, MOST_TIES + 4 * len(bases))
        return {o: when for o, when in found.items() if o.value is not ABSENT} or self.unknown(
            at, True, (node.scope, node.form)
        )

    def _call(self, call: n.Call, at: Occurrence) -> Value:
        graph, frame = self.graph, at.frame
        if classes := graph.classes_called(call.callee):
            chosen = self.evaluate(call.callee, frame) if classes[1:] else self.evaluate(classes[0])
            return then(
                chosen,
                lambda o: (
                    self._constructed(call, o.value.node, frame)
                    if o.kind == "class"
                    else self.unknown(at, o.raises_doubt)
                ),
            )
        links = [
            link for link in graph.callees(call) if not link.deferred and self._gives_result(link)
        ]
        own = any(link.grade < Grade.GUESSED for link in links) and call.name not in (
            "field",
            "Field",
        )
        if not own and (found := self.library_call(call, frame)) is not None:
            return found
        if links:
            return self._returned(at)
        is_new = not any(
            edge.op in (Op.PASS, Op.DERIVE, Op.COPY, Op.PUT)
            for edge in graph.incoming.get(call, ())
        )
        return self.unknown(at) if is_new and call.arguments else self.opaque(at)

    def _gives_result(self, link: Link) -> bool:
        result = self.graph.result(link.function)
        return any(edge.source is result for edge in self.graph.incoming.get(link.site, ()))

    def _constructed(self, call: n.Call, cls: n.Class, frame: Frame | None) -> Value:
        if self.graph.classes.inherits(cls, "Enum", "StrEnum", "IntEnum") and call.positional:
            return self.evaluate(call.positional[0], frame)
        if self.graph.classes.inherits(cls, "TypedDict"):
            return self.just(Ref("dict", call, frame, tuple(call.positional[:1])), call)
        return self.just(Ref("instance", call, frame, cls), call)

    def _returned(self, at: Occurrence) -> Value:
        ways = self.dispatch(*at)
        if len(ways) > _MOST_CALLEES and isinstance(at.node, n.Call) and not at.node.receiver:
            return self.opaque(at)  # A helper that runs any callback.
        return cases((when, self._result(link, at)) for link, when in ways) or self.opaque(at)

    def _result(self, link: Link, at: Occurrence) -> Value:
        function, outer = link.function, at.frame
        if function in self.unread:
            return self.unknown(at)
        recursive = any(f.extent is function for f in _chain(outer))
        yields = bool(function.own(n.Yield)) or bool(function.own(n.YieldFrom))
        if (
            recursive
            or yields
            or (outer and outer.depth >= _DEEPEST_CALL)
            or not function.own(n.Return)
        ):
            return self.opaque(at)
        frame = self.call_frame(function, link, outer)
        returns = partial(self.first_of, self._returns(function, frame))
        return self.apart(
            at.node, returns, partial(self.unknown, at, any(map(self.is_suspect, at.node.walk())))
        )

    def _returns(self, function: n.Function, frame: Frame) -> Iterator[_Option]:
        for statement in function.own(n.Return):
            attempt = statement.enclosing(n.Try)
            for run in self.runs(statement, None, frame, exits=False):
                when = run.happens()
                value = (
                    self.evaluate(statement.value, run.frame)
                    if when and statement.value
                    else self.just(None, statement)
                )
                if attempt and statement in attempt.body:
                    when &= self.where(value)  # Where it raises, a handler returns.
                yield when, value.copy
        if not control.leaves(function.body):
            yield self.always, partial(self.just, None, function)


def _chain(frame: Frame | None) -> Iterator[Frame]:
    while frame:
        yield frame
        frame = frame.outer
