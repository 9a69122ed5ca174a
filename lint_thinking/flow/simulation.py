"""Can this code run when that value looks like a given sample? Yes, no, or None for unknown.

if block.type == "thinking":  # No, when `block` is a sample of a redacted block.
    kept.append(block)
"""

from __future__ import annotations

from dataclasses import replace

from lint_thinking.flow.cells import Cell, Grade, Op, Place
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.instance_tests import is_instance
from lint_thinking.flow.reads import field_read
from lint_thinking.flow.samples import (
    UNKNOWN,
    Member,
    Sample,
    Truth,
    as_value,
    compared,
    every,
    field_of,
    has_field,
    joined,
    negated,
    some,
)
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import Guard, extent, guards, leaves, loops_around
from lint_thinking.syntax.fields import ANY, Read
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned

#: The simulations of functions that were called, which simulations can share.
Entered = dict[tuple[object, ...], "Simulation"]

_DEEPEST_CALL = 3
_TEXT_METHODS = frozenset(
    {"lower", "upper", "casefold", "strip", "lstrip", "rstrip", "startswith", "endswith"}
)
_DUMPS = frozenset({"model_dump", "to_dict", "dict", "asdict", "vars", "_asdict"})
_COPIES = frozenset({"copy", "deepcopy", "model_copy", "cast", "frozenset", "set", "tuple", "list"})


def runs(
    graph: Graph, node: Node, subject: Node, sample: Sample, within: Node | None = None
) -> Truth:
    """Only guards inside `within` count: by default, inside the loop that binds `subject`."""
    return Simulation(graph, subject, sample).runs(node, within)


def holds(graph: Graph, test: Node, subject: Node, sample: Sample) -> Truth:
    return Simulation(graph, subject, sample).holds(test)


def filters_out(graph: Graph, code: n.Comprehension, sample: Sample) -> bool:
    item = code.clauses[0].target
    return any(holds(graph, test, item, sample) is False for test in code.conditions)


def code_around(graph: Graph, subject: Node) -> Node:
    """The loop or the function that runs once for each value of `subject`."""
    names = [subject] if isinstance(subject, (n.Bind, n.Parameter)) else subject.find(n.Name)
    bindings = [b for x in names for b in (graph.scopes.reaching(x) if type(x) is n.Name else [x])]
    for outer in subject.ancestors():
        repeats = isinstance(outer, (n.For, n.While, n.Comprehension))
        if repeats and any(binding in outer for binding in bindings):
            return outer
    if isinstance(subject, n.Parameter):
        return subject.function
    counted = isinstance(subject, n.Index) and loops_around(subject)
    return extent(counted[0]) if counted else subject.scope


class Simulation:
    """Evaluates one function's expressions, given that `subject` has the value `sample`."""

    def __init__(
        self, graph: Graph, subject: Node, sample: object, entered: Entered | None = None
    ) -> None:
        self.graph, self.subject, self._depth = graph, subject, 0
        #: The functions entered since the depth last grew.
        self._forwarders: tuple[Node, ...] = ()
        self.code = code_around(graph, subject)
        self._entered: Entered = {} if entered is None else entered
        self._values: dict[Node, object] = {}
        self._assumed: list[tuple[Node, object]] = []
        self._passes: dict[Node, Truth] = {}
        #: What has an assumed value that is known.
        self.given: list[Node] = []
        self.assume(subject, sample)

    def assume(self, node: Node, value: object) -> None:
        """For a binding, a variable, or an expression wherever it is repeated."""
        bindings = self.graph.scopes.reaching(node) if isinstance(node, n.Name) else []
        self._values.update(dict.fromkeys([node, *bindings], value))
        self.given += [node] * (value is not UNKNOWN)
        if not isinstance(node, (n.Name, n.Bind, n.Parameter)):
            self._assumed.append((node, value))

    def enter(self, call: Node) -> list[Simulation]:
        """A simulation for each function that a call runs, with the arguments that it is given."""
        simulations = []
        receiver = call.receiver if isinstance(call, n.Call) else getattr(call, "base", None)
        links = self.graph.callees(call) if self._depth < _DEEPEST_CALL else ()
        for link in links:
            given = dict(link.arguments)
            if receiver and link.function.receiver:
                given[link.function.receiver] = receiver
            values = {parameter: self.value(node) for parameter, node in given.items()}
            known = [
                (p, value) for p, value in values.items() if not isinstance(value, (dict, tuple))
            ]
            depth = (self._depth, self._forwarders)
            key = (link.function, depth, *((p, _identity(value)) for p, value in known))
            if not given or link.deferred:
                continue
            if len(known) < len(values) or key not in self._entered:
                simulation = Simulation(self.graph, *next(iter(values.items())), self._entered)
                # A chain of wrappers adds no depth. Wrappers that may each call any other do,
                # or they would be entered in every order.
                is_wrapper = len(links) == 1 and link.function.only_forwards
                if is_wrapper and link.function not in self._forwarders:
                    simulation._depth = self._depth
                    simulation._forwarders = (*self._forwarders, link.function)
                else:
                    simulation._depth = self._depth + 1
                for parameter, value in values.items():
                    simulation.assume(parameter, value)
                key += (id(simulation),) * (len(known) < len(values))
                self._entered[key] = simulation
            simulations.append(self._entered[key])
        return simulations

    # Control

    def runs(self, node: Node, within: Node | None = None) -> Truth:
        within = within or self.code
        asserts = (a for a in within.find(n.Assert) if a.order < node.first and node in a.parent)
        return every(
            map(self.allows, guards(node, within) + [Guard(a.value, True) for a in asserts])
        )

    def allows(self, guard: Guard) -> Truth:
        node = guard.node
        if isinstance(node, (n.If, n.Match)):
            return self.passes(node)
        truth = self._takes(node) if isinstance(node, n.Case) else self.holds(node)
        return truth if guard.holds else negated(truth)

    def passes(self, statement: Node) -> Truth:
        """Whether control gets to the end of a statement."""
        if statement not in self._passes:
            self._passes[statement] = None
            self._passes[statement] = self._passing(statement)
        return self._passes[statement]

    def _passing(self, statement: Node) -> Truth:
        if isinstance(statement, n.Block):
            return every(map(self.passes, statement.kids))
        branches: list[tuple[Truth, Node]]
        if isinstance(statement, n.If):
            branches = [(self.holds(a.test) if a.test else True, a.body) for a in statement.arms]
        elif isinstance(statement, n.Match):
            branches = [(self._takes(case), case.body) for case in statement.cases]
        else:
            return not leaves(statement)
        ends: set[Truth] = set()
        for taken, body in branches:
            if taken is not False:
                ends.add(self.passes(body))
            if taken:
                break
        else:
            ends.add(True)
        return ends.pop() if len(ends) == 1 else None

    def _takes(self, case: n.Case) -> Truth:
        fits = self._fits(case.pattern, self.value(case.subject))
        return every([fits, self.holds(case.guard)]) if case.guard and fits is not False else fits

    def _fits(self, pattern: Node, value: object) -> Truth:
        if isinstance(pattern, n.CapturePattern):
            if pattern.target and value is not UNKNOWN:
                self._values[pattern.target] = value
            return self._fits(pattern.pattern, value) if pattern.pattern else True
        if isinstance(pattern, n.OrPattern):
            return some(self._fits(kid, value) for kid in pattern.kids)
        if isinstance(pattern, n.ValuePattern):
            return compared("==", value, self.value(pattern.value))
        if isinstance(pattern, n.ClassPattern):
            parts = [(each.name, each.value) for each in pattern.keywords]
            kind = is_instance(self.graph, value, pattern.cls, self.value)
        elif isinstance(pattern, n.MappingPattern) and isinstance(value, Sample):
            parts = [(n.string_of(pair.key) or ANY, pair.value) for pair in pattern.pairs]
            kind = every(has_field(value, key) for key, _ in parts)
        elif isinstance(pattern, n.SequencePattern) and isinstance(value, tuple):
            fit = map(self._fits, pattern.kids, value)
            return every(fit) if len(value) == len(pattern.kids) else None
        else:
            return None if value is UNKNOWN else False
        return every([kind, *(self._fits(part, field_of(value, key)) for key, part in parts)])

    # Values

    def holds(self, test: Node) -> Truth:
        if isinstance(test, n.Not):
            return negated(self.holds(test.value))
        if isinstance(test, n.BoolOp):
            return (every if test.operator == "and" else some)(map(self.holds, test.kids))
        value = self.value(test)
        return None if value is UNKNOWN else bool(value)

    def value(self, node: Node) -> object:
        if node not in self._values:
            self._values[node] = UNKNOWN  # A value that depends on itself.
            assumed = [value for each, value in self._assumed if self._is_same(node, each)]
            self._values[node] = assumed[0] if assumed else self._evaluate(node)
        return self._values[node]

    def result(self, function: n.Function) -> object:
        """What a function returns, if that is the same on every way that can be taken."""
        if function in self._values:
            return self._values[function]
        self._values[function] = UNKNOWN
        if function.own(n.Yield):
            return UNKNOWN
        returns = [r for r in function.own(n.Return) if self.runs(r, function) is not False]
        values = [self.value(r.value) if r.value else None for r in returns]
        self._values[function] = joined(values + [None] * (self.passes(function.body) is not False))
        return self._values[function]

    def _is_same(self, one: Node, other: Node) -> bool:
        first, second = field_read(self.graph, one), field_read(self.graph, other)
        if first and second and not (isinstance(one, n.Index) and n.string_of(one.key) is None):
            return first.key == second.key and self._is_same(first.base, second.base)
        return type(one) is type(other) and one.label == other.label and one.form == other.form

    def _evaluate(self, node: Node) -> object:
        if isinstance(node, n.Const):
            return node.value
        if isinstance(node, n.Name):
            return self._name(node)
        if isinstance(node, n.Bind):
            return self.value(given) if (given := assigned(node)) else UNKNOWN
        if isinstance(node, n.Walrus):
            return self.value(node.value)
        if isinstance(node, n.Compare):
            return as_value(compared(node.operator, self.value(node.left), self.value(node.right)))
        if isinstance(node, n.Not):
            return as_value(self.holds(node))
        if isinstance(node, n.BoolOp):
            return self._either(node)
        if isinstance(node, n.IfExp):
            test = self.holds(node.test)
            ways = [node.body] * (test is not False) + [node.otherwise] * (test is not True)
            return joined(map(self.value, ways))
        if isinstance(node, (n.Display, n.Dict, n.Binary)):
            return self._collection(node)
        if read := field_read(self.graph, node):
            return self._read(node, read)
        return self._call(node) if isinstance(node, n.Call) else UNKNOWN

    def _either(self, node: n.BoolOp) -> object:
        for operand in node.kids[:-1]:
            truth = self.holds(operand)
            if truth is None:
                return as_value(self.holds(node))
            if truth == (node.operator == "or"):
                return self.value(operand)
        return self.value(node.kids[-1])

    def _collection(self, node: Node) -> object:
        if isinstance(node, n.Dict):
            keys = [self.value(e.key) if isinstance(e, n.Pair) else UNKNOWN for e in node.entries]
            if not keys or not all(isinstance(key, str) for key in keys):
                return UNKNOWN
            return {k: self.value(e.value) for k, e in zip(keys, node.entries, strict=True)}
        if isinstance(node, n.Binary) and node.operator not in "+|":
            return UNKNOWN
        items: list[object] = []
        for kid in node.kids:
            if isinstance(kid, n.Star) or isinstance(node, n.Binary):
                inner = self.value(kid.value if isinstance(kid, n.Star) else kid)
                if not isinstance(inner, tuple):
                    return UNKNOWN
                items += inner
            else:
                items.append(self.value(kid))
        return tuple(items)

    def _name(self, use: n.Name) -> object:
        bindings = self.graph.scopes.reaching(use)
        own = [b for b in bindings if not isinstance(b, n.Alias)]
        if not any(b in self._values or b.scope is use.scope for b in own):
            return self._constant(use)
        for case in (b.enclosing(n.Case) for b in bindings if type(b.parent) is n.CapturePattern):
            if case:
                self._fits(case.pattern, self.value(case.subject))
        if len(bindings) > 1 and all(b in self.code and b.order < use.order for b in bindings):
            ways = [(b, every([self.runs(b, _shared(b, use)), _is_met(b, use)])) for b in bindings]
            last_sure = max((i for i, (_, sure) in enumerate(ways) if sure), default=0)
            bindings = [b for b, sure in ways[last_sure:] if sure is not False]
        value = joined(map(self.value, bindings))
        changed = isinstance(value, (tuple, dict)) and any(map(self._is_changed, bindings))
        return UNKNOWN if changed else value

    def _is_changed(self, cell: Cell) -> bool:
        uses = (edge.target for edge in self.graph.outgoing.get(cell, ()))
        return any(edge.mutates for use in uses for edge in self.graph.incoming.get(use, ()))

    def _constant(self, use: n.Name | n.Attribute) -> object:
        """A string or a collection that is defined elsewhere. An enum's member is its value."""
        cell: Cell = use
        for _ in range(8):
            edges = [e for e in self.graph.incoming.get(cell, ()) if e.op is Op.SAME]
            if len(edges) != 1 or edges[0].grade is Grade.GUESSED or self._is_changed(cell):
                break
            cell = edges[0].source
            if not isinstance(cell, (Place, n.Name, n.Attribute, n.Bind, n.Parameter)):
                if isinstance(value := self.value(cell), (str, tuple, dict)) and value:
                    return value
                if isinstance(cell, n.Call) and cell.name == "auto":
                    return use.name.lower()
                break
        is_member = isinstance(use, n.Attribute) and n.last_name(use.base)[:1].isupper()
        return use.name.lower() if is_member and use.name.isupper() else UNKNOWN

    def _read(self, node: Node, read: Read) -> object:
        base, key = self.value(read.base), read.key
        if key == ANY:
            asked = node.key if isinstance(node, n.Index) else node.kids[-1 - bool(read.default)]
            key = found if isinstance(found := self.value(asked), str) else ANY
        default = self.value(read.default) if read.default else None
        if isinstance(base, Sample):
            by_attribute = n.last_name(node) == "getattr" and base.is_mapping
            if key in base.lacks or (by_attribute and key in base.fields):
                return default if isinstance(node, n.Call) else UNKNOWN
            return base.fields[key] if key in base.fields else self._returned(node)
        if isinstance(base, dict) and key != ANY:
            return base.get(key, default)
        if isinstance(base, str) and key == "value":
            return base
        if isinstance(node, n.Attribute) and base is UNKNOWN:
            kinds = {token.kind for token in self.graph.tokens(node.base)}
            if node.name.isupper() or (kinds and kinds <= {"class", "module"}):
                return self._constant(node)
        return UNKNOWN

    def _returned(self, call: Node) -> object:
        simulations = self.enter(call) if len(self.graph.callees(call)) < 4 else []
        return joined(t.result(t.code) for t in simulations if isinstance(t.code, n.Function))

    def _call(self, call: n.Call) -> object:
        name, given = call.name, [self.value(each) for each in call.positional]
        receiver = self.value(call.receiver) if call.receiver else UNKNOWN
        if isinstance(receiver, Member) and name in ("startswith", "endswith"):
            return UNKNOWN  # It stands for any text.
        if isinstance(receiver, str) and name in _TEXT_METHODS:
            plain = all(isinstance(each, str) for each in _flat(given))
            return getattr(receiver, name)(*given) if plain and len(given) < 2 else UNKNOWN
        if name == "join" and given == [""]:
            return ""
        first = receiver if isinstance(receiver, Sample) or not given else given[-1]
        if name == "isinstance" and len(given) == 2:
            return as_value(is_instance(self.graph, given[0], call.positional[1], self.value))
        if name == "hasattr" and len(given) == 2 and isinstance(sample := given[0], Sample):
            if sample.is_mapping is not None and given[1] in _DUMPS:
                return not sample.is_mapping
            return as_value(given[1] == "get" if sample.is_mapping else has_field(sample, given[1]))
        if name in _DUMPS and isinstance(first, Sample):
            return replace(first, is_mapping=True)
        if name in _COPIES and isinstance(first, (Sample, tuple)):
            return first
        if name in ("str", "bool", "len") and isinstance(first, (str, bool)):
            return {"str": str(first), "bool": bool(first), "len": len(str(first))}[name]
        passed = (receiver, *given, *map(self.value, call.keywords.values()))
        return (
            self._returned(call) if any(isinstance(v, (Sample, str)) for v in passed) else UNKNOWN
        )


def _identity(value: object) -> object:
    if isinstance(value, Sample):
        return id(value.fields), value.is_mapping
    return type(value), value


def _shared(one: Node, other: Node) -> Node | None:
    return next((outer for outer in one.ancestors() if other in outer), None)


def _is_met(binding: Node, use: Node) -> Truth:
    """Unknown for one in a loop or a handler that the use is outside of."""
    apart = (outer for outer in binding.ancestors() if use not in outer)
    return None if any(isinstance(x, (n.For, n.While, n.Handler)) for x in apart) else True


def _flat(values: list[object]) -> list[object]:
    return [item for value in values for item in (value if isinstance(value, tuple) else [value])]
