"""The order in which the statements of one function, class body or module can run."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from lint_thinking.syntax.nodes import (
    Block,
    Break,
    Call,
    CapturePattern,
    Const,
    Continue,
    For,
    If,
    Index,
    Match,
    Node,
    Raise,
    Return,
    Scope,
    Try,
    While,
    With,
)


@dataclass
class _Loop:
    head: Node
    breaks: list[Node] = field(default_factory=list)


class ControlFlow:
    """A step is a simple statement or a part of a header, such as a test or a loop's target.

    The scope stands for the entry, and its body for the exit.
    """

    def __init__(self, scope: Scope) -> None:
        self.entry: Node = scope
        self.exit: Node = scope.body
        self.successors: dict[Node, list[Node]] = {self.entry: [], self.exit: []}
        self._loops: list[_Loop] = []
        #: For each `try` being read, the steps that may be followed by its handlers.
        self._raising: list[list[Node]] = []
        #: For each `finally` being read, the returns that pass through it.
        self._returning: list[list[Node]] = []
        self._join(self._block(scope.body, [self.entry]), self.exit)

    def step_of(self, node: Node) -> Node:
        """The entry for a parameter; the first step of a compound statement."""
        inner = node
        while inner not in self.successors and inner is not inner.parent:
            inner = inner.parent
        if inner is self.exit and node is not self.exit:
            return next((kid for kid in node.walk() if kid in self.successors), self.entry)
        return inner

    def after(self, starts: Iterable[Node], avoiding: Collection[Node] = ()) -> set[Node]:
        """The steps that can run after one of `starts`, with none of `avoiding` in between."""
        seen: set[Node] = set()
        work = [later for start in starts for later in self.successors[start]]
        while work:
            step = work.pop()
            if step not in seen:
                seen.add(step)
                if step not in avoiding:
                    work += self.successors[step]
        return seen

    def reaches(self, first: Node, second: Node, avoiding: Iterable[Node] = ()) -> bool:
        barriers = set(map(self.step_of, avoiding))
        return self.step_of(second) in self.after([self.step_of(first)], barriers)

    def _join(self, before: list[Node], step: Node) -> None:
        for each in before:
            if step not in self.successors[each]:
                self.successors[each].append(step)

    def _step(self, node: Node, before: list[Node]) -> list[Node]:
        self.successors[node] = []
        self._join(before, node)
        if self._raising and any(isinstance(n, (Raise, Call, Index)) for n in node.walk()):
            self._raising[-1] += before  # A step that raises has not had its effect.
        return [node]

    def _block(self, block: Block | None, before: list[Node]) -> list[Node]:
        for statement in block.kids if block else ():
            before = self._statement(statement, before)
        return before

    def _statement(self, node: Node, before: list[Node]) -> list[Node]:
        if isinstance(node, If):
            return self._if(node, before)
        if isinstance(node, (For, While)):
            return self._loop(node, before)
        if isinstance(node, Try):
            return self._try(node, before)
        if isinstance(node, Match):
            return self._match(node, before)
        if isinstance(node, With):
            for item in node.items:
                before = self._step(item, before)
            return self._block(node.body, before)
        done = self._step(node, before)
        if isinstance(node, Return):
            self._leave(done)
        elif isinstance(node, Break) and self._loops:
            self._loops[-1].breaks += done
        elif isinstance(node, Continue) and self._loops:
            self._join(done, self._loops[-1].head)
        elif not isinstance(node, Raise):
            return done
        return []

    def _leave(self, steps: list[Node]) -> None:
        if self._returning:
            self._returning[-1] += steps
        else:
            self._join(steps, self.exit)

    def _if(self, node: If, before: list[Node]) -> list[Node]:
        ends: list[Node] = []
        for arm in node.arms:
            if arm.test is None:
                return ends + self._block(arm.body, before)
            before = self._step(arm.test, before)
            ends += self._block(arm.body, before)
        return ends + before

    def _match(self, node: Match, before: list[Node]) -> list[Node]:
        ends, before = [], self._step(node.subject, before)
        for case in node.cases:
            before = self._step(case.pattern, before)
            guarded = self._step(case.guard, before) if case.guard else []
            ends += self._block(case.body, guarded or before)
            before = before + guarded
            if isinstance(case.pattern, CapturePattern) and not (
                case.pattern.pattern or case.guard
            ):
                return ends
        return ends + before

    def _loop(self, node: For | While, before: list[Node]) -> list[Node]:
        if isinstance(node, For):
            # The loop itself is the step that asks for the next item.
            head = self._step(node, self._step(node.source, before))
            inside, done = self._step(node.target, head), head
        else:
            head = inside = self._step(node.test, before)
            done = [] if isinstance(node.test, Const) and node.test.value else head
        self._loops.append(_Loop(head[0]))
        self._join(self._block(node.body, inside), head[0])
        breaks = self._loops.pop().breaks
        return breaks + self._block(node.otherwise, done)

    def _try(self, node: Try, before: list[Node]) -> list[Node]:
        if node.cleanup:
            self._returning.append([])
        self._raising.append([])
        ends = self._block(node.body, before)
        raised = list(dict.fromkeys(self._raising.pop())) or before
        ends = self._block(node.otherwise, ends)
        for handler in node.handlers:
            ends = ends + self._block(handler.body, self._step(handler, raised))
        if self._raising:
            self._raising[-1] += raised
        if not node.cleanup:
            return ends
        returns = self._returning.pop()
        after = self._block(node.cleanup, ends + returns or raised)
        if returns:
            self._leave(after)
        return after if ends else []
