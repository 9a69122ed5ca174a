"""Code that treats blocks by their type, and what it does with a block of each type."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from lint_thinking.flow.constants import literal
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.loops import walked_by
from lint_thinking.flow.reads import field_read
from lint_thinking.flow.samples import UNKNOWN, Member, Sample, Truth, every
from lint_thinking.flow.simulation import Entered, Simulation, code_around
from lint_thinking.map.blocks import (
    REASONING,
    REDACTED,
    TEXT,
    THINKING,
    TOOL_USE,
    Samples,
    essential,
    own_kind,
)
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, called, is_target
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned, binder

_INSPECTING = frozenset({"isinstance", "hasattr", "type", "len", "bool", "any", "all", "sum", "id"})
LOGGING = frozenset(
    {"print", "pprint", "debug", "info", "warn", "warning", "error", "exception", "critical"}
    | {"log", "trace", "echo", "repr"}
)
#: Keys whose presence tells a block's type.
_TELLING_KEYS = ("reasoningContent", "toolUse", THINKING, "signature")
_BLOCK_WORDS = (THINKING, REDACTED, TOOL_USE, REASONING, "server_tool_use", "mcp_tool_use")
_FILTERS = ("filter", "filterfalse")


class BlockUse(NamedTuple):
    """An expression that passes on a block, or a member of it."""

    node: Node
    #: None for the whole block.
    member: str | None
    #: `node`, or the call in the switch's own code of the helper that holds it.
    top: Node
    #: True if it runs for every such block.
    certain: Truth


def is_logged(node: Node) -> bool:
    return any(
        isinstance(outer, n.Raise) or (isinstance(outer, n.Call) and outer.name in LOGGING)
        for outer in node.ancestors()
    )


def is_tested(node: Node) -> bool:
    """Whether only a decision depends on an expression."""
    inner = node
    for outer in node.ancestors():
        if isinstance(outer, (n.Compare, n.Not, n.Assert)):
            return True
        if isinstance(outer, n.Call) and outer.name in _INSPECTING:
            return True
        if isinstance(outer, n.Clause) and inner in outer.conditions:
            return True
        if isinstance(outer, n.BoolOp) and outer.operator == "and" and inner is not outer.kids[-1]:
            return True
        if any(getattr(outer, part, None) is inner for part in ("test", "guard", "subject")):
            return not isinstance(outer, n.Block)
        inner = outer
    return False


def is_removed(use: BlockUse) -> bool:
    return isinstance(use.node.parent, n.Call) and use.node.parent.name == "remove"


def _read_around(node: Node) -> Node | None:
    outer = called(node.parent) or node.parent
    return outer if isinstance(outer, (n.Attribute, n.Index, n.Call)) else None


def _aliases(node: Node) -> list[str]:
    """The variables that may be given the value of an expression, or a member of it."""
    holder = node.enclosing(n.Walrus) or node.statement
    if isinstance(holder, n.Match):
        return [bind.name for case in holder.cases for bind in case.pattern.find(n.Bind)]
    return [x.name for x in holder.kids[0].find(n.Bind)] if holder.kids else []


class _Shared(NamedTuple):
    """What is known of helpers, which many switches call."""

    entered: Entered
    uses: dict[Simulation, list[BlockUse]]


class TypeSwitch:
    """`code` runs once for each block, which is the value of `subject`."""

    def __init__(self, graph: Graph, samples: Samples, subject: Node, shared: _Shared) -> None:
        self.subject = subject
        self._graph, self._samples, self._shared = graph, samples, shared
        self._simulations: dict[str, list[Simulation]] = {}
        self._uses: dict[tuple[str, int], list[BlockUse]] = {}
        self.code = code_around(graph, subject)

    def simulations(self, kind: str) -> list[Simulation]:
        if kind not in self._simulations:
            samples = self._samples.of(kind)
            self._simulations[kind] = [
                Simulation(self._graph, self.subject, each, self._shared.entered)
                for each in samples
            ]
        return self._simulations[kind]

    @cached_property
    def source(self) -> Node | None:
        """The list whose items it takes."""
        if self.predicate_of:
            return self.predicate_of.argument(1)
        if isinstance(self.subject, n.Index):
            return self.subject.base
        loop = binder(self.subject)
        return next(iter(walked_by(loop)), None) if isinstance(loop, (n.For, n.Clause)) else None

    @cached_property
    def predicate_of(self) -> n.Call | None:
        sites = (link.site for link in self._graph.callers(self.code))
        return next((s for s in sites if isinstance(s, n.Call) and s.name in _FILTERS), None)

    @cached_property
    def forms(self) -> list[int]:
        """Of object and dict, those whose types the code tells apart."""
        kinds = (*_BLOCK_WORDS, TEXT)
        telling = [
            form
            for form in (0, 1)
            if len({frozenset(self._uses_in(kind, form)) for kind in kinds}) > 1
        ]
        return telling or [0, 1]

    def uses(self, kind: str) -> list[BlockUse]:
        return list({use: 0 for form in self.forms for use in self._uses_in(kind, form)})

    def keeping(self, kind: str) -> list[BlockUse]:
        """The uses that pass on enough of a block to send it back."""
        enough = (None, *essential(kind))
        return [use for use in self.uses(kind) if use.member in enough and not is_removed(use)]

    def may_run(self, kind: str, node: Node) -> bool:
        may = [simulation.runs(node) is not False for simulation in self.simulations(kind)]
        return may[0] if may[0] == may[1] else any(may[form] for form in self.forms)

    def _uses_in(self, kind: str, form: int) -> list[BlockUse]:
        if (kind, form) not in self._uses:
            simulation = self.simulations(kind)[form]
            if (call := self.predicate_of) and isinstance(self.code, n.Function):
                result = simulation.result(self.code)
                known = isinstance(result, bool | str | None)
                passes = bool(result) == (call.name == "filter") if known else None
                found = [] if passes is False else [BlockUse(call, None, call, passes)]
            else:
                found = list(self._find(simulation))
            self._uses[kind, form] = found
        return self._uses[kind, form]

    def _find(self, simulation: Simulation) -> Iterator[BlockUse]:
        for node in self._mentions(simulation):
            value, parent = simulation.value(node), node.parent
            if not isinstance(value, (Sample, Member)) or is_tested(node) or is_logged(node):
                continue
            runs = simulation.runs(node)
            if runs is False or is_target(node) or self._is_alias(simulation, node):
                continue
            call = parent.parent if isinstance(parent, n.Keyword) else parent
            call = called(parent) or call if isinstance(parent, n.Attribute) else call
            if isinstance(value, Sample) and (helpers := simulation.enter(call)):
                for helper in helpers:
                    if helper not in self._shared.uses:
                        self._shared.uses[helper] = list(self._find(helper))
                    for use in self._shared.uses[helper]:
                        yield use._replace(top=call, certain=every([runs, use.certain]))
            elif isinstance(value, Member) or not self._is_read(node):
                yield BlockUse(node, str(value) if isinstance(value, Member) else None, node, runs)

    def _mentions(self, simulation: Simulation) -> list[Node]:
        """The expressions that are the block or a member of it, in source order."""
        code = simulation.code
        parts = (x for given in simulation.given for x in given.walk())
        names = list({x.name: 0 for x in parts if isinstance(x, (n.Name, n.Bind, n.Parameter))})
        found: set[Node] = set()
        for name in names:
            for use in code.named(n.Name, name):
                start: Node = use
                while simulation.value(start) is UNKNOWN and (outer := _read_around(start)):
                    start = outer
                if isinstance(simulation.value(start), (Sample, Member)):
                    found.add(node := self._outermost(simulation, start))
                    names += [x for x in _aliases(node) if x not in names]
        return sorted(found, key=lambda node: node.order)

    def _outermost(self, simulation: Simulation, node: Node) -> Node:
        """The largest expression around `node` that is the block in another form, or a member."""
        while True:
            outer = called(node.parent) or node.parent
            if not isinstance(outer, (n.Attribute, n.Index, n.Call)) or is_target(outer):
                return node
            is_helper = self._graph.callees(outer) and not field_read(self._graph, outer)
            if is_helper or not isinstance(simulation.value(outer), (Sample, Member)):
                return node
            node = outer

    def _is_read(self, node: Node) -> bool:
        """Whether only a description, or a member of no account, is taken from the block."""
        outer = called(node.parent) or node.parent
        if isinstance(outer, n.Text) or n.last_name(outer) == "str":
            return True
        read = field_read(self._graph, outer)
        if read is None or read.base is not node:
            return False
        by_any_key = read.key == ANY and not is_target(outer)
        return not by_any_key and read.key not in ("__dict__", "root")

    def _is_alias(self, simulation: Simulation, node: Node) -> bool:
        """Whether it only goes into a variable whose uses are followed in their turn."""
        while isinstance(node.parent, (n.IfExp, n.BoolOp)):
            node = node.parent
        statement = node.parent
        target = statement.kids[0]
        if not isinstance(statement, (n.Assign, n.Walrus)) or not isinstance(target, n.Bind):
            return False
        reads = [edge.target for edge in self._graph.outgoing.get(target, ())]
        return isinstance(statement, n.Assign) and all(
            isinstance(read, n.Name)
            and read in simulation.code
            and (
                isinstance(simulation.value(read), (Sample, Member))
                or simulation.runs(read) is False
            )
            for read in reads
            if isinstance(read, Node)
        )


class TypeSwitches:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.samples = Samples(graph)
        self._made: dict[object, TypeSwitch] = {}
        self._shared = _Shared({}, {})
        self._subjects: dict[Node, Node] = {}

    def of(self, item: Node) -> TypeSwitch:
        """The switch whose block an expression is, through any aliases."""
        if item not in self._subjects:
            self._subjects[item] = self._origin(item)
        subject = self._subjects[item]
        key: object = subject
        if not isinstance(subject, (n.Bind, n.Parameter)):
            # One switch for an expression that is repeated, whichever is asked about first.
            code = code_around(self._graph, subject)
            key = code, subject.form
            if key not in self._made:
                alike = (x for x in code.find(type(subject)) if x.label == subject.label)
                subject = next((x for x in alike if x.form == subject.form), subject)
        if key not in self._made:
            self._made[key] = TypeSwitch(self._graph, self.samples, subject, self._shared)
        return self._made[key]

    def _origin(self, item: Node) -> Node:
        for _ in range(6):
            if isinstance(item, n.Name) and (bindings := self._graph.scopes.reaching(item)):
                item = bindings[0]
            if not isinstance(item, n.Bind) or (value := assigned(item)) is None:
                break
            names = [x for x in value.find(n.Name) if self._graph.scopes.reaching(x)]
            sample = self.samples.of(TEXT)[0]
            same = (
                x
                for x in names
                if isinstance(Simulation(self._graph, x, sample).value(value), Sample)
            )
            if (earlier := next(same, None)) is None:
                break
            item = earlier
        return item

    @cached_property
    def all(self) -> list[TypeSwitch]:
        """Those that test a block's type, themselves or in a helper, in source order."""
        graph = self._graph
        found = {
            self.of(item): 0 for tree in graph.program.trees for item in self._tested(tree.root)
        }
        level = list(found)
        for _ in range(2):
            level = [s for inner in level for s in self._handing(inner) if s not in found]
            for switch in level:
                if isinstance(switch.code, n.Function) and switch.code.only_forwards:
                    level += (s for s in self._handing(switch) if s not in level)
            found.update(dict.fromkeys(level, 0))
        return sorted(found, key=lambda switch: switch.subject.position)

    def _handing(self, helper: TypeSwitch) -> list[TypeSwitch]:
        subject = helper.subject
        links = self._graph.callers(helper.code) if isinstance(subject, n.Parameter) else ()
        given = (link.arguments.get(subject) for link in links if isinstance(subject, n.Parameter))
        return [s for s in dict.fromkeys(self.of(g) for g in given if g) if s is not helper]

    def around(self, helper: TypeSwitch) -> list[TypeSwitch]:
        """Those that hand their block to this one."""
        return [switch for switch in self._handing(helper) if switch in self._listed]

    @cached_property
    def _listed(self) -> set[TypeSwitch]:
        return set(self.all)

    def _tested(self, module: Node) -> Iterator[Node]:
        graph, tree = self._graph, module.tree
        naming = cache(self._has_block_word)
        for word in tree.named(Node, "type"):
            read = field_read(graph, word if isinstance(word, n.Attribute) else word.parent)
            if read and read.key == "type" and naming(word.scope):
                yield read.base
        for word in (word for key in _TELLING_KEYS for word in tree.named(n.Const, key)):
            test = word.parent
            if isinstance(test, n.Compare) and test.operator.endswith("in") and word is test.left:
                yield from [test.right] if isinstance(test.right, n.Name) else ()
            elif n.last_name(test) == "hasattr" or word.value in _TELLING_KEYS[:2]:
                read = field_read(graph, test)
                yield from [read.base] if read else test.kids[1:2] if type(test) is n.Call else ()
        for word in tree.named(n.Const, "input"):
            yield from word.parent.kids[1:2] if n.last_name(word.parent) == "hasattr" else ()
        for test in tree.all(n.Compare):
            named = test.operator.endswith("in") and isinstance(test.left, (n.Name, n.Attribute))
            if (
                named
                and isinstance(test.right, n.Name)
                and literal(graph, test.left) in _TELLING_KEYS[:2]
            ):
                yield test.right
        for call in tree.named(n.Call, "isinstance"):
            names = (n.last_name(x) for each in call.arguments[1:] for x in each.walk())
            if any(own_kind(name) in _BLOCK_WORDS for name in names):
                yield call.arguments[0]
        for case in tree.all(n.Case):
            words = (str(x.label) for x in case.pattern.walk())
            is_whole = any(map(case.pattern.find, (n.ClassPattern, n.MappingPattern)))
            if is_whole and any((own_kind(word) or word) in _BLOCK_WORDS for word in words):
                yield case.subject

    def _has_block_word(self, scope: n.Scope) -> bool:
        """Written out, or in a constant that something is compared with."""
        simulation = Simulation(self._graph, scope.body, None)
        sides = [test.right for test in scope.own(n.Compare)]
        sides += [pattern.value for pattern in scope.own(n.ValuePattern)]
        values = map(simulation.value, (*sides, *scope.own(n.Const)))
        listed = (v if isinstance(v, (tuple, dict)) else [v] for v in values)
        return any(word in _BLOCK_WORDS for words in listed for word in words)
