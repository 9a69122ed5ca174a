"""What a parameter holds: an argument, its default, or something from outside."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from lint_thinking.flow.cells import Grade, Link
from lint_thinking.flow.evaluation.builtins import Builtins
from lint_thinking.flow.evaluation.logic import Condition, Conjunction
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Frame,
    Occurrence,
    Outcome,
    Ref,
    Value,
    cases,
    merged,
    then,
)
from lint_thinking.syntax import control
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import called
from lint_thinking.syntax.nodes import Node

MOST_TIES = 80


class Parameters(Builtins):
    def parameter(self, node: n.Parameter, frame: Frame | None) -> Value:
        function = node.function
        frame = frame if frame and frame.extent is function else None
        if node is function.receiver:
            return self.receiver(function, frame)
        if frame and frame.link:
            return self._passed(node, frame)
        if frame and function.name == "__init__":
            return self._from_outside(node, frame)
        found = []
        for link, when in self.callers_asked.setdefault(function, self.callers(function)):
            if link is None:
                found.append((when, self._from_outside(node, None)))
            elif when := when & self._passes(link, node):
                at = Occurrence(
                    link.arguments.get(node, node), self.call_frame(function, link, None)
                )
                unknown = partial(self.unknown, at, self.is_suspect(node))
                passed = self.apart(link.site, partial(self._passed, node, at.frame), unknown)
                found.append((when, self.simplified(passed, node, link.site)))
        return cases(found) or self._from_outside(node, None)

    def callers(self, function: n.Function) -> list[tuple[Link | None, Condition]]:
        """When each call is the one that runs the function. None is one from outside."""
        links: list[Link | None] = [
            k for k in self.graph.callers(function) if k.site not in function
        ]
        sure = any(k and k.grade < Grade.GUESSED for k in links)
        offered = function.name == "__init__" or not function.owner
        links += [None] * (
            not sure or (offered and self.index.is_exported(function.owner or function))
        )
        return list(zip(links, self.logic.one_of(function, len(links)), strict=True))

    def simplified(self, value: Value, what: Hashable, site: Node, most: int = MOST_TIES) -> Value:
        """Of a value from all over the program, keeps the outcomes but not all their ties."""
        logic, point = self.logic, (what, site)
        doubt = (
            logic.variable(point, True)
            if self.topics and site in self.untied and len(value) > 1
            else self.always
        )
        if doubt is self.always and not logic.is_larger(value.values(), most):
            return value
        if not self.topics:
            self.untied.add(site)
        found = []
        for (outcome, when), way in zip(
            value.items(), logic.one_of(point, len(value)), strict=True
        ):
            sure = logic.certainly(when)
            met = [topic for topic in self.topics if Conjunction(frozenset([topic, sure or when]))]
            tied = self.always if len(met) == len(self.topics) else logic.some(met)
            found.append((outcome, way & tied & (doubt if sure else logic.variable(point, True))))
        return merged(found)

    def _passes(self, link: Link, parameter: n.Parameter) -> Condition:
        """When a call is made, by only those tests that are on the argument itself."""
        site, argument = link.site, link.arguments.get(parameter)
        passed = {part.form for part in (argument.walk() if argument else ()) if _is_variable(part)}
        guards = [
            guard
            for guard in (self.index.guards(site) if passed else ())
            if any(
                _is_variable(part) and part.form in passed
                for test in control.tests_of(guard)
                for part in test.walk()
            )
        ]
        found = self.all_hold(guards, None)
        callee = site.callee if isinstance(site, n.Call) else site
        if isinstance(callee, n.Name) and len(self.graph.callees(site)) > 1 and not link.deferred:
            found &= self.logic.possibly(self.is_called(link, None))
        return found

    def _from_outside(self, node: n.Parameter, frame: Frame | None) -> Value:
        options = [d for d in node.function.decorators if n.last_name(d) == "option"]
        known = [partial(self.evaluate, node.default)] if node.default else []
        unknown = partial(self.unknown, Occurrence(node, frame))
        return self.either(
            (node, frame), [unknown, *known, *self.option_values(options, node.name)]
        )

    def _passed(self, node: n.Parameter, frame: Frame | None) -> Value:
        assert frame and frame.link
        link, at = frame.link, Occurrence(node, frame)
        if argument := link.arguments.get(node):
            return self.evaluate(argument, frame.outer)
        if node.sign == "**":
            return self.just(Ref("dict", node, frame), node)
        indirect = n.last_name(link.site) not in (
            node.function.name,
            n.last_name(node.function.owner),
        )
        bound = [
            k.arguments[node]
            for k in self.graph.callers(node.function)
            if k.deferred and node in k.arguments
        ]
        if bound and indirect:
            return self.either(at, [partial(self.evaluate, argument) for argument in bound])
        unseen = link.deferred or any(isinstance(kid, n.Star) for kid in link.site.kids)
        found = (
            self.evaluate(node.default)
            if node.default and not unseen
            else self._from_outside(node, frame)
        )
        for spread in link.spreads:
            given = self.member(
                self.evaluate(spread, frame.outer), node.name, Occurrence(spread, frame.outer)
            )
            found = then(given, partial(self._given_or, found))
        return found

    def _given_or(self, default: Value, given: Outcome) -> Value:
        if given.kind == "unknown" and not given.site and not given.raises_doubt:
            return self.either(
                (given.value.identity, "given"), [{given: self.always}.copy, default.copy]
            )
        return default if given.value is ABSENT else {given: self.always}


def _is_variable(node: Node) -> bool:
    """A name or an attribute that is used whole."""
    return (
        isinstance(node, (n.Name, n.Attribute))
        and not called(node)
        and not (isinstance(node.parent, n.Attribute) and not called(node.parent))
        and node.name != "self"
    )
