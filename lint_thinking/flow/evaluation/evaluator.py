"""Evaluates names, operators and calls of the project's functions."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from lint_thinking.flow.calls import INITIALIZERS, Link, is_method, own_nodes
from lint_thinking.flow.control import enclosing, guards, leaves, tests_of
from lint_thinking.flow.evaluation import (
    builtins,
    contents,
    defaults,
    instances,
    searches,
    sequences,
    truth,
)
from lint_thinking.flow.evaluation.memory import CONSULTED, Memory
from lint_thinking.flow.evaluation.outcomes import (
    ABSENT,
    ALWAYS,
    Frame,
    Outcome,
    Place,
    Ref,
    Unknown,
    When,
    bounded,
    depth_of,
    either,
    frame_of,
    is_constant,
    select,
    undecided,
    under,
)
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.scopes import assigned, binder
from lint_thinking.flow.values import Value
from lint_thinking.syntax.tree import Node

_MOST_CALLERS = 12
_MOST_BINDINGS = 24
_DEEPEST_CALL = 5
_THRIFT_WHEN_LARGE = 3
_ASSUMABLE = ("name", "attr", "index", "call")


class Evaluator(Memory):
    """Subclasses say what is assumed."""

    #: Whether to look at a function's callers and at what other methods store.
    looks_outside = True
    #: Whether `if_made` can tell one object from another.
    has_rivals = False

    def __init__(self, graph: Graph) -> None:
        super().__init__(1 if graph.program.small else _THRIFT_WHEN_LARGE)
        self.graph = graph
        self.surroundings: dict[Hashable, truth.Surroundings] = {}

    def assumed(self, node: Node, frame: Frame | None) -> list[Outcome] | None:
        return None

    def doubts(self, node: Node) -> bool:
        """Whether an expression that cannot be worked out may depend on what is assumed."""
        return False

    def if_made(self, maker: Node) -> When:
        """The doubt on a call or a literal that is written for something other than is assumed."""
        return ALWAYS

    def implied(self, value: Any) -> Any:
        """The constant that an unknown value must be for the assumption to hold, or else itself."""
        return value

    def rests_on_assumed(self, parts: list[Node], frame: Frame | None) -> bool:
        """Whether any variable in these expressions is worked out from what is assumed."""
        return False

    def is_assumed(self, value: object) -> bool:
        return isinstance(value, Unknown) and value.doubtful

    def unknown(self, node: Node, frame: Frame | None, *inputs: object) -> list[Outcome]:
        doubtful = any(self.is_assumed(value) for value in inputs)
        return [Outcome(Unknown((node.scope, node.text, frame), doubtful), origin=node)]

    def doubted(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return self.unknown(node, frame, Unknown(None, doubtful=True))

    def _given_up(self, node: Node, frame: Frame | None) -> list[Outcome]:
        about = [node, frame.link.site] if frame and frame.row is None else [node]
        doubtful = any(self.doubts(each) for each in about if each.kind == "call")
        return self.doubted(node, frame) if doubtful else self.unknown(node, frame)

    def evaluate(self, node: Node, frame: Frame | None = None) -> list[Outcome]:
        if node.kind == "const":
            return self._const(node, frame)
        return self.once(
            (node, frame), lambda: self._work_out(node, frame), lambda: self._given_up(node, frame)
        )

    def _work_out(self, node: Node, frame: Frame | None) -> list[Outcome]:
        found = self.assumed(node, frame) if node.kind in _ASSUMABLE else None
        if found is not None:
            return found
        method: Callable[[Node, Frame | None], list[Outcome]]
        method = getattr(self, f"_{node.kind}", self.unknown)
        return method(node, frame)

    def from_graph(self, node: Node, frame: Frame | None) -> list[Outcome]:
        local = node.kind != "call" or node.name in ("frozenset", "set", "tuple", "list")
        values = self.graph.values(node) if self.looks_outside or local else []
        if len(values) != 1 or values[0].kind == "scalar":
            return self.unknown(node, frame)
        return [Outcome(Ref(values[0], frame), origin=node)]

    _list = _tuple = _set = _comp = _function = _class = from_graph

    def _dict(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return list(under(self.if_made(node), self.from_graph(node, frame)))

    def _const(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return [Outcome(node.value, origin=node)]

    def _none(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return [Outcome(None, origin=node)]

    def _walrus(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return self.evaluate(node.kids[-1], frame)

    def _name(self, node: Node, frame: Frame | None) -> list[Outcome]:
        bindings = self.graph.scopes.reaching(node)
        if not bindings:
            return self.follow_values(node)
        home, use = self.graph.scopes.owner(bindings[0]), node
        # A closure is taken to run where it is defined.
        while home.kind == "function" and use.scope is not home and use.scope.kind != "module":
            use = use.scope
        found = self.bound(bindings, use if use.scope is home else None, frame)
        read = Place(use, frame_of(home, frame) if use is not node else frame)
        return [_passing(outcome, read) for outcome in found]

    def bound(self, bindings: list[Node], use: Node | None, frame: Frame | None) -> list[Outcome]:
        """Later bindings replace earlier ones, where they run."""
        found: list[Outcome] = []
        for binding in bindings[-_MOST_BINDINGS:]:
            home = binding.parent.parent if binding.kind == "param" else binding.scope
            inner = searches.outside_loops(binding, home, frame)
            if use and len(bindings) > 1 and binding.order < use.order:
                searched = searches.found_by_loop(self, binding, use, inner, found)
                if searched is not None:
                    found = searched
                    continue
            values = self.evaluate(binding, inner)
            if binding.kind == "param" or len(bindings) == 1:
                found = values
            elif home is not self.graph.scopes.owner(binding) or (
                use and binding.order > use.order
            ):
                found = select(undecided(binding), values, found)
            else:
                found = select(truth.gate(self, binding, use, inner), values, found)
        return found

    def follow_values(self, node: Node) -> list[Outcome]:
        """For an imported name: evaluate the bindings that the graph leads to."""
        self.graph.values(node)
        cell, seen = self.graph.cell(node), set()
        while len(cell.inputs) == 1 and cell.inputs[0] not in seen:
            cell = cell.inputs[0]
            seen.add(cell)
            if cell.owner and cell.owner.kind == "module":
                return self.in_module(cell.owner, cell.key, node)
        return self.from_graph(node, None)

    def in_module(self, module: Value, name: str, node: Node) -> list[Outcome]:
        self.graph.field(module, name)
        inputs = [cell.node for cell in self.graph.heap.field(module, name).inputs if cell.node]
        bindings = [source for source in inputs if source.kind != "attr"]
        if not bindings:
            return self.from_graph(node, None)
        stores = [
            value for source in inputs if source.kind == "attr" and (value := assigned(source))
        ]
        later = [self.evaluate(value) for value in stores]
        return either((module, name), [self.bound(bindings, None, None), *later])

    def _alias(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return self.follow_values(node)

    def _bind(self, node: Node, frame: Frame | None) -> list[Outcome]:
        made_by = node.parent
        if made_by.kind == "augment":
            before = self._name(node, frame)
            objects = [o for o in before if isinstance(o.value, Ref)]
            operands = [
                [o for o in before if o not in objects],
                self.evaluate(made_by.kids[1], frame),
            ]
            return [*objects, *builtins.fold(self, made_by, operands, frame)]
        return self.received(node, frame)

    def received(self, target: Node, frame: Frame | None) -> list[Outcome]:
        parent = target.parent
        if value := assigned(target):
            return self.evaluate(value, frame)
        if parent.kind in ("for", "clause"):
            return sequences.each_item(self, parent, frame)
        if parent.kind in ("tuple", "list") and not any(k.kind == "star" for k in parent.kids):
            whole = self.received(parent, frame)
            return contents.members(self, whole, parent.kids.index(target), Place(target, frame))
        if parent.kind == "is_any" and binder(parent).kind == "is_any" and not parent.kids[0]:
            case = enclosing(parent, "case")
            if case and parent is case.kids[0]:
                return self.evaluate(case.parent.kids[0], frame)
        return self.from_graph(target, frame) if self.looks_outside else self.unknown(target, frame)

    def _param(self, node: Node, frame: Frame | None) -> list[Outcome]:
        function = node.parent.parent
        if node is node.parent.kids[0] and is_method(function) and node.name in ("self", "cls"):
            return instances.receiver(self, node, frame)
        if frame:
            return self._passed(frame.link, node, frame.outer)
        if not self.looks_outside:
            return self.unknown(node, frame)
        if links := self.callers(function):
            outside = [self.unknown(node, None)] if self.graph.calls.is_exported(function) else []
            tried = self.worth_trying([link.site for link in links], _MOST_CALLERS)
            passed = (self._from_caller(k, node) if k.site in tried else [] for k in links)
            return either(function, [*passed, *outside])
        given = [Outcome(Ref(value), origin=node) for value in self.graph.values(node)]
        given = [o for o in given if o.value.value.node is node or o.value.value.kind == "instance"]
        declared = defaults.of_parameter(self, node)
        return either(node, [given[:1] or self.unknown(node, None), *declared])

    def callers(self, function: Node) -> list[Link]:
        """In the order that the branching point `function` numbers them."""
        return [link for link in self.graph.callers(function) if link.site not in function]

    def worth_trying(self, makers: list[Node], most: int) -> list[Node]:
        return ([maker for maker in makers if not self.if_made(maker)] or makers)[:most]

    def _from_caller(self, link: Link, parameter: Node) -> list[Outcome]:
        argument = link.given.get(parameter)
        about = [argument] if argument else link.spreads
        frames = [Frame(giver, None) for giver in self.graph.givers(link)[:_MOST_CALLERS]]
        ways = [self._passed(link, parameter, frame) for frame in frames]
        passed = either(link, ways) if ways else self._passed(link, parameter, None)
        return select(
            self.reached(link.site, about), list(under(self.if_made(link.site), passed)), []
        )

    def reached(self, node: Node, about: list[Node]) -> list[Outcome]:
        """Whether `node` runs, by only those tests that bear on `about` or on what is assumed."""
        names = {
            part.text for each in about for part in each.walk() if part.kind in ("name", "attr")
        }
        names.discard("self")

        def bears(test: Node) -> bool:
            return self.doubts(test) or any(
                part.text in names for part in test.walk() if part.kind in ("name", "attr")
            )

        return truth.all_hold(self, (g for g in guards(node) if any(map(bears, tests_of(g)))), None)

    def _passed(self, link: Link, parameter: Node, outer: Frame | None) -> list[Outcome]:
        if argument := link.given.get(parameter):
            return self.evaluate(argument, frame_of(argument.scope, outer))
        if parameter.value[0] == "*":
            return [Outcome(Ref(self.graph.calls.collected(link, parameter), outer))]
        default = parameter.kids[1]
        found = self.evaluate(default) if default else self.unknown(parameter, outer)
        if any(argument.kind == "star" for argument in link.arguments):
            found = self.unknown(parameter, outer)
        for spread in link.spreads:
            given = self.evaluate(spread, outer)
            given = contents.members(self, given, parameter.name, Place(spread, outer))
            found = contents.overlaid(found, given)
        return found

    def _attr(self, node: Node, frame: Frame | None) -> list[Outcome]:
        bases = self.evaluate(node.kids[0], frame)
        owned = any(isinstance(o.value, Ref) and o.value.value.kind == "instance" for o in bases)
        if owned and (getters := self.graph.callees(node)):
            return instances.dispatched(self, bases, getters, frame)
        return self._present(contents.members(self, bases, node.value, Place(node, frame)), node)

    def _index(self, node: Node, frame: Frame | None) -> list[Outcome]:
        found = contents.looked_up(self, node.kids[0], node.kids[1], frame)
        if all(o.value is ABSENT for o in found) and self.rests_on_assumed(node.kids[1:], frame):
            return self.doubted(node, frame)
        return self._present(found, node)

    def _present(self, found: list[Outcome], node: Node) -> list[Outcome]:
        return [o for o in found if o.value is not ABSENT] or self.unknown(node, None)

    def _slice(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return builtins.computed(self, node, node.kids, frame, lambda v, *ends: v[slice(*ends)])

    def _text(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return builtins.computed(self, node, node.kids, frame, lambda *p: "".join(map(str, p)))

    def _negative(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return builtins.computed(self, node, node.kids, frame, lambda number: -number)

    def _binary(self, node: Node, frame: Frame | None) -> list[Outcome]:
        operands = [self.evaluate(kid, frame) for kid in node.kids]
        if any(contents.is_container(o.value) for operand in operands for o in operand):
            return self.from_graph(node, frame)
        return builtins.fold(self, node, operands, frame)

    def _ifexp(self, node: Node, frame: Frame | None) -> list[Outcome]:
        body, test, otherwise = node.kids
        return bounded(
            outcome
            for way in truth.holds(self, test, frame)
            for outcome in under(way.when, self.evaluate(body if way.value else otherwise, frame))
        )

    def _or(self, node: Node, frame: Frame | None) -> list[Outcome]:
        found = self.evaluate(node.kids[-1], frame)
        for operand in reversed(node.kids[:-1]):
            found = bounded(
                result
                for outcome in self.evaluate(operand, frame)
                for way in truth.of_outcome(self, outcome, operand)
                for result in under(
                    way.when, [outcome] if way.value is (node.kind == "or") else found
                )
            )
        return found

    _and = _or

    def _not(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return truth.negated(truth.holds(self, node.kids[0], frame))

    def _compare(self, node: Node, frame: Frame | None) -> list[Outcome]:
        return truth.compared(self, node, frame)

    def _call(self, node: Node, frame: Frame | None) -> list[Outcome]:
        found = builtins.call(self, node, frame)
        if found is not None:
            return found
        links = self.graph.callees(node)
        if links and links[0].function.value not in INITIALIZERS:
            if len(links) > 1 and node.kids[0].kind == "attr" and self.looks_outside:
                receivers = self.evaluate(node.kids[0].kids[0], frame)
                return instances.dispatched(self, receivers, links, frame)
            return self.returned(links, frame)
        if made := instances.constructed(self, node, frame):
            return made
        values = self.graph.values(node)
        if values and all(value.kind != "opaque" for value in values):
            own = all(value.node is node and value.kind != "scalar" for value in values)
            if not own and self.rests_on_assumed(node.kids, frame):
                return self.doubted(node, frame)
            return self.from_graph(node, frame)
        inputs = [kid.kids[0] if kid.kind == "keyword" else kid for kid in node.kids[1:]]
        inputs += node.kids[0].kids[:1]
        given, marks = self.watched(
            lambda: [o.value for kid in inputs for o in self.evaluate(kid, frame)]
        )
        named = marks & CONSULTED and any(isinstance(value, str) for value in given)
        if named or self.rests_on_assumed([k for k in inputs if k.kind == "comp"], frame):
            return self.doubted(node, frame)
        if any(map(self.is_assumed, given)) or all(map(is_constant, given)):
            return self.unknown(node, frame, *given)
        return self.from_graph(node, frame)

    def returned(self, links: list[Link], frame: Frame | None) -> list[Outcome]:
        return either(links[0].site, (self._result(link, frame) for link in links[:_MOST_CALLERS]))

    def _result(self, link: Link, outer: Frame | None) -> list[Outcome]:
        function, frame = link.function, Frame(link, outer)
        returns = own_nodes(function, "return")
        too_deep = frame_of(function, outer) or depth_of(outer) >= _DEEPEST_CALL
        if too_deep or not returns or own_nodes(function, "yield", "yieldfrom"):
            doubtful = self.rests_on_assumed(list(link.arguments), outer)
            return self.doubted(link.site, outer) if doubtful else self.unknown(link.site, outer)
        found = [] if leaves(function.kids[-1]) else [Outcome(None, origin=function)]
        for statement in reversed(returns):
            searched = searches.found_by_loop(self, statement, None, frame, found)
            if searched is not None:
                found = searched
                continue
            gate = truth.gate(self, statement, None, frame, early_exits=False)
            taken = any(way.value for way in gate)
            found = select(gate, self.evaluate(statement.kids[0], frame) if taken else [], found)
        return found


def _passing(outcome: Outcome, place: Place) -> Outcome:
    if isinstance(outcome.value, Ref):
        return outcome._replace(value=outcome.value.via(place))
    return outcome
