"""Code that treats blocks by their type, and what it does with each type."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from lint_thinking.flow.control import extent, loops_around
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.scopes import binder
from lint_thinking.flow.writes import MUTATORS, positional
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.samples import BLOCKS, ESSENTIAL, REDACTED, THINKING
from lint_thinking.usage.blocks.trial import Trial, Unit, Use, member_read, unit_of

_HELPER_DEPTH = 2


def sink_of(node: Node) -> Node | None:
    """The `append`, `yield`, `return`, comprehension or call statement that takes a value."""
    for outer in node.ancestors():
        adds = outer.kind == "call" and outer.name in MUTATORS and node not in outer.kids[0]
        if adds or outer.kind in ("yield", "return", "do", "comp"):
            return outer
    return None


class Sieve:
    def __init__(self, graph: Graph, unit: Unit) -> None:
        self.unit = unit
        self._graph = graph
        self._trials: dict[str, tuple[Trial, list[Use]]] = {}

    def _run(self, kind: str) -> tuple[Trial, list[Use]]:
        if kind not in self._trials:
            trial = Trial(self._graph, self.unit, BLOCKS[kind])
            self._trials[kind] = trial, trial.uses()
        return self._trials[kind]

    def trial(self, kind: str) -> Trial:
        return self._run(kind)[0]

    def uses(self, kind: str) -> list[Use]:
        return self._run(kind)[1]

    def keeping(self, kind: str) -> list[Use]:
        """The uses that pass on enough of a block to send it back."""
        return [use for use in self.uses(kind) if use.member in (None, *ESSENTIAL[kind])]

    def calls_helper(self, node: Node) -> bool:
        return node.kind == "call" and bool(self._graph.callees(node))

    def passes_whole(self, kind: str) -> bool:
        return any(use.member is None for use in self.uses(kind))

    @cached_property
    def strips_thinking(self) -> bool:
        return self.passes_whole("text") and not self.keeping(THINKING)

    def takes_out_thinking(self, any_of_it: bool) -> bool:
        if self.strips_thinking:
            return bool(self.thinking_test) or self.passes_whole("tool_use")
        return any_of_it and self.passes_whole("text") and bool(self.thinking_test)

    @cached_property
    def thinking_test(self) -> Node | None:
        """The literal or the class name that singles out thinking blocks."""
        literals = self.trial(THINKING).literals
        compared = (n for n in literals if n.value == THINKING and _is_compared(n))
        named = (n for n in self.unit.code.walk() if n.name.endswith("ThinkingBlock"))
        classes = (n for n in named if n.kind != "call" and "Redacted" not in n.name)
        members = (n for n in literals if n.value in ("reasoningText", THINKING))
        return next(chain(compared, classes, members), None)

    @cached_property
    def handles_redacted(self) -> bool:
        return bool(self.keeping(REDACTED))


def _is_compared(literal: Node) -> bool:
    test = literal.parent
    return test.value in ("==", "!=") or test.kind in ("is_value", "tuple", "list", "set")


class Sieves:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._by_unit: dict[Unit, Sieve] = {}
        self._by_scope: dict[Node, list[Sieve]] = {}

    def of_unit(self, unit: Unit) -> Sieve:
        if unit not in self._by_unit:
            self._by_unit[unit] = Sieve(self._graph, unit)
        return self._by_unit[unit]

    def of_loop(self, loop: Node) -> Sieve | None:
        """For a loop over stream events, the item is the block that an event starts."""
        unit = unit_of(loop)
        if unit is None:
            return None
        for node in unit.code.walk():
            read = member_read(node) if node.kind == "name" and node.value == unit.subject else None
            if read and read[1] == "content_block":
                return self.of_unit(Unit(unit.code, read[0].text))
        return self.of_unit(unit)

    def within(self, scope: Node) -> list[Sieve]:
        """Those that test an item's type in this function's own code."""
        if scope not in self._by_scope:
            units = (self._unit_around(subject) for subject in _tested_for_type(scope))
            self._by_scope[scope] = [self.of_unit(u) for u in dict.fromkeys(units) if u]
        return self._by_scope[scope]

    def _unit_around(self, subject: Node) -> Unit | None:
        root = subject
        while root.kind in ("attr", "index", "call"):
            root = root.kids[0]
        for binding in self._graph.scopes.reaching(root) if root.kind == "name" else ():
            made_by = binder(binding)
            if made_by.kind in ("for", "clause"):
                return Unit(extent(made_by), subject.text)
            if binding.kind == "param":
                return Unit(binding.parent.parent, subject.text)
            loops = loops_around(binding)
            return Unit(extent(loops[0]) if loops else binding.scope, subject.text)
        return None

    def strips_thinking(
        self, code: Node, depth: int = _HELPER_DEPTH, any_of_it: bool = False
    ) -> bool:
        """Whether this code, or a helper that it calls, takes thinking blocks out of a turn."""
        scope = code if code.kind in ("function", "module") else code.scope
        inside = [sieve for sieve in self.within(scope) if sieve.unit.code in code]
        if any(sieve.takes_out_thinking(any_of_it) for sieve in inside):
            return True
        calls = [node for node in code.walk() if node.kind == "call"] if depth else []
        helpers = (link.function for call in calls for link in self._graph.callees(call))
        return any(
            self.strips_thinking(helper, depth - 1, any_of_it) for helper in dict.fromkeys(helpers)
        )


def _tested_for_type(scope: Node) -> Iterator[Node]:
    for node in scope.walk():
        if node.kind not in ("name", "attr", "index", "call"):
            continue
        read, parent = member_read(node), node.parent
        typed = read is not None and read[1] in ("type", "reasoningContent")
        tested = parent.name == "isinstance" and parent.kind == "call" and node is parent.kids[1]
        filtered = parent.kind == "call" and parent.parent.kind in ("clause", "not")
        by_class = (tested or parent.kind == "match") and "hinking" in parent.text
        if (typed or by_class or (filtered and node in positional(parent))) and node.scope is scope:
            yield node
