"""When a call is made, and what the program does around it to keep a request from failing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from lint_thinking.flow.evaluation.core import FUEL_FOR_A_QUESTION
from lint_thinking.flow.evaluation.evaluator import Evaluator
from lint_thinking.flow.evaluation.logic import Condition
from lint_thinking.flow.evaluation.reach import can_follow
from lint_thinking.flow.evaluation.values import Outcome, Value
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.map.frameworks.langchain import ANY_VENDOR, CLAUDE_ONLY
from lint_thinking.map.routes import ApiCall, addresses, langchain, lookups
from lint_thinking.map.routes.http import HttpCall
from lint_thinking.syntax import control
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import read_of, writes_through
from lint_thinking.syntax.nodes import Node

_OPTIONAL = frozenset({"temperature", "top_p", "top_k", "tool_choice"})
_CAPABILITY = re.compile("(?i)capabilit|(^|_)supports_")
_CALLERS_UP, _LARGEST = 3, 300


class Reached:
    """When a call sends its request to Claude."""

    def __init__(self, ev: Evaluator, call: ApiCall) -> None:
        self._ev, self._call = ev, call
        holders = lookups.sources(ev.graph, call.expressions("model"))
        self._model_names = {
            node.name for node in holders if isinstance(node, (n.Name, n.Attribute))
        }

    def when(self) -> Condition:
        ev, anchor = self._ev, self._call.anchor
        found = ev.always
        for part in (
            self._goes_to_claude,
            partial(self._runs, anchor, _CALLERS_UP),
            self._passes_checks,
        ):
            both = partial(ev.all_happen, partial(ev.logic.every, [found]), part)
            # Code that seems never to run is more often misread than dead.
            narrower = ev.bounded(FUEL_FOR_A_QUESTION, anchor, both, lambda: ev.never)
            found = narrower if narrower and not ev.logic.is_larger([narrower], _LARGEST) else found
        return found

    def _is_on_the_model(self, code: Node, depth: int = 1) -> bool:
        for node in code.walk():
            if isinstance(node, (n.Name, n.Attribute)) and node.name in self._model_names:
                return True
            links = self._ev.graph.callees(node) if depth else ()
            if any(self._is_on_the_model(link.function.body, depth - 1) for link in links):
                return True
        return False

    def is_left_open(self, value: Node, model: Condition) -> bool:
        """Whether a value stands under a test of the model that goes either way for this one."""
        ev = self._ev

        def goes_either_way(test: Node) -> Condition:
            ways = (ev.all_hold([control.Guard(test, holds)], None) for holds in (True, False))
            return ev.logic.of(all(model & way for way in ways))

        tests = (
            part
            for test in control.conditions(value)
            for part in _operands(test)
            if _asks_a_profile(part)
            or any(self._is_on_the_model(x, 0) for x in _spelt_out(ev, part))
        )
        return any(
            ev.bounded(FUEL_FOR_A_QUESTION, test, partial(goes_either_way, test), lambda: ev.always)
            for test in tests
        )

    def is_refused(self, value: Node, model: Condition) -> bool:
        """`if self.always_thinks: raise ...`, and only then the value is set."""
        ev = self._ev
        exits = (g for g in control.guards(value) if isinstance(g.node, n.If))
        checks = [guard for guard in exits if guard.node.find(n.Raise)]

        def passes() -> bool:
            return bool(model & ev.all_hold(checks, None, raising=True))

        return bool(checks) and not ev.bounded(FUEL_FOR_A_QUESTION, value, passes, lambda: True)

    def _runs(self, node: Node, depth: int) -> Condition:
        """Of the callers' tests, only those on the model and on what they pass count."""
        ev, logic, scope = self._ev, self._ev.logic, node.scope
        found = ev.always
        for guard in control.guards(node):
            if any(map(self._is_on_the_model, control.tests_of(guard))):
                found &= ev.all_hold([guard], None, raising=True)
            elif depth == _CALLERS_UP:
                found &= logic.possibly(ev.all_hold([guard], None, raising=True))
        if not isinstance(scope, n.Function):
            return found
        if scope.receiver and depth >= _CALLERS_UP - 1:
            found &= ev.where(ev.evaluate(scope.receiver))

        def above() -> Condition:
            callers = ev.callers(scope)
            ways = [(when, self._runs(k.site, depth - 1)) for k, when in callers if k]
            return logic.every(~when | runs for when, runs in ways if runs is not ev.always)

        anyhow = partial(ev.logic.of, True)
        bounded = partial(ev.apart, scope, above, anyhow, depth < _CALLERS_UP)
        return found & ev.once((scope, depth, "runs"), bounded, anyhow) if depth else found

    def _passes_checks(self) -> Condition:
        """Whether the functions called just before return, rather than refuse this model."""
        ev, site = self._ev, self._call.anchor
        earlier = (
            s.value for s in site.scope.own(n.Do) if site in s.parent and can_follow(s, site)
        )
        refusals = (
            run.happens()
            for call in earlier
            if len(links := ev.graph.callees(call)) == 1 and self._is_on_the_model(call)
            for statement in links[0].function.own(n.Raise)
            if not statement.enclosing(n.Try)
            for run in ev.runs(statement, None, ev.call_frame(links[0].function, links[0], None))
        )
        return ~ev.logic.certainly(ev.logic.some(refusals))

    def _goes_to_claude(self) -> Condition:
        """Where one call serves several vendors."""
        ev, call = self._ev, self._call
        if isinstance(call, HttpCall):
            parts = (
                p
                for a in call.shared_address
                for p in (a.kids if isinstance(a, (n.Text, n.Binary)) else [a])
            )
            return ev.logic.every(self._is_our_address(ev.evaluate(part)) for part in parts)
        if (
            isinstance(call, langchain.ChatModelCall)
            and len(ev.graph.library_names(call.chain[0].callee)) != 1
        ):
            ours = (*CLAUDE_ONLY, *ANY_VENDOR)
            classes = ev.evaluate(call.chain[0].callee)
            return ev.where(classes, lambda o: n.last_name(o.origin) in ours)
        return ev.always

    def _is_our_address(self, address: Value) -> Condition:
        def pieces(outcome: Outcome) -> set[str]:
            if outcome.kind == "unknown":
                return lookups.texts(self._ev.graph, [outcome.value.node])
            return {outcome.value} if isinstance(outcome.value, str) else set()

        return self._ev.where(
            address,
            lambda o: (
                any(map(addresses.LAST_PART.search, pieces(o)))
                or not any(map(addresses.ANOTHER.search, pieces(o)))
            ),
        )


def _spelt_out(ev: Evaluator, test: Node) -> list[Node]:
    """`mode == "budget"` is a test of the model too, after `mode = thinking_mode(model)`."""
    sides = test.kids if isinstance(test, n.Compare) else [test]
    return [unchanged_value(ev.graph, side) for side in sides]


def _asks_a_profile(test: Node) -> bool:
    """`self.profile.get("supports_effort")`: a table of what each model takes."""
    return any(isinstance(x.label, str) and _CAPABILITY.search(x.label) for x in test.walk())


def _operands(test: Node) -> list[Node]:
    if isinstance(test, (n.BoolOp, n.Not)):
        return [part for kid in test.kids for part in _operands(kid)]
    return [test]


def removed_fields(graph: Graph, site: Node) -> frozenset[str]:
    """The fields that a handler takes out for a retry, or a decorator before the call."""
    attempts = [
        outer for outer in site.ancestors() if isinstance(outer, n.Try) and site in outer.body
    ]
    around: list[Node] = [handler for attempt in attempts for handler in attempt.handlers]
    for decorator in site.scope.decorators if isinstance(site.scope, n.Function) else ():
        made = graph.tokens(decorator.callee if isinstance(decorator, n.Call) else decorator)
        around += [token.node for token in made if isinstance(token.node, n.Function)]
    removing = (code for code in around if _removes_a_key(code))
    return _OPTIONAL.intersection(node.value for code in removing for node in code.find(n.Const))


def _removes_a_key(code: Node) -> bool:
    return any(w.action in ("pop", "delete") for node in code.walk() for w in writes_through(node))


def is_callers_choice(ev: Evaluator, choice: Outcome) -> bool:
    """A tool choice that only a caller outside the project makes is that caller's to get right."""

    def asked() -> Iterator[Outcome]:
        tests = (
            test
            for node in (choice.site, choice.origin)
            if node
            for test in control.conditions(node)
        )
        for part in (part for test in tests for part in test.walk()):
            read = read_of(part)
            if (read.key if read else isinstance(part, n.Name) and part.name) == "tool_choice":
                yield from ev.evaluate(part)

    given = list(asked())
    return bool(given) and all(o.value is None or o.kind == "unknown" for o in given)
