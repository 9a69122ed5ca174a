"""What an index or a bound of a slice says about where in a history it points."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.flow.calls import own_nodes
from lint_thinking.flow.control import conditions, enclosing
from lint_thinking.flow.evaluation.evaluator import Evaluator
from lint_thinking.flow.scopes import assigned
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.history.history import History

_MOST_INPUTS = 40
SIZE = re.compile(r"\blen\(|token|budget|limit|max|size|chars", re.IGNORECASE)


def bound_of(node: Node, history: History) -> int | None:
    """A slice's bound or an index, if it is a fixed number."""
    if not node:
        return 0
    outcomes = _Local(history.graph).evaluate(node)
    numbers = [o.value for o in outcomes if type(o.value) is int]
    return max(numbers, key=abs) if numbers and len(numbers) == len(outcomes) else None


class _Local(Evaluator):
    looks_outside = False


def is_saved_length(history: History, node: Node) -> bool:
    """Whether a position marks where the newest messages begin."""
    bindings = history.graph.scopes.reaching(node) if node.kind == "name" else []
    given = [assigned(binding) for binding in bindings] or [node]
    texts = [value.text if value else "" for value in given if not (value and value.text == "None")]
    return bool(texts) and all(re.fullmatch(r"len\([\w.]+\)( ?- ?1)?", text) for text in texts)


def is_unseen(history: History, index: Node) -> bool:
    """Whether an index is a lasting cursor that a loop brings up to the newest message."""
    loop = enclosing(index, "while")
    if loop is None:
        return False
    bindings = history.graph.scopes.reaching(index) if index.kind == "name" else []
    cursors = {node.text for node in (index, *filter(None, map(assigned, bindings)))}
    catching_up = re.fullmatch(r"(\w+\.[\w.]+) < len\([\w.]+\)", loop.kids[0].text)
    return bool(catching_up and catching_up[1] in cursors)


def is_from_end(node: Node) -> bool:
    return node.kind == "negative" or (
        node.kind == "const" and type(node.value) is int and node.value < 0
    )


def complement(history: History, tail: Node) -> Node | None:
    """The slice that carries on where `tail` starts, if it is sent too."""
    heads = (v.node for v in history.lists if v.node.kind == "slice" and v.node.scope is tail.scope)
    return next(
        (
            h
            for h in heads
            if h.kids[2]
            and h.kids[2].text in tail.kids[1].text
            and h is not tail
            and _adjoins(h.kids[2], tail.kids[1])
        ),
        None,
    )


def _adjoins(upper: Node, lower: Node) -> bool:
    return upper.text == lower.text or lower.text.replace(" ", "") == f"{upper.text}+1".replace(
        " ", ""
    )


def moves(history: History, bound: Node) -> bool:
    """Whether a position depends on the length of the history, and so moves on as it grows."""
    queue = [bound]
    for node in queue:
        parts = node.walk()
        if any(_counts_from_end(history, part) for part in parts):
            return True
        inputs = (source for part in parts for source in _inputs(history, part))
        queue += [each for each in inputs if each not in queue][: max(0, _MOST_INPUTS - len(queue))]
    cause = history.cause_of(bound) if history.reply_stores else None
    return bool(cause and cause.origin == "state")


def _counts_from_end(history: History, part: Node) -> bool:
    if part.kind == "binary":
        return part.value == "-" and "len(" in part.kids[0].text
    if part.kind == "name":
        steps = [b for b in history.graph.scopes.reaching(part) if b.parent.kind == "augment"]
        return any(map(is_over_a_limit, steps))
    return is_from_end(part) and part.parent.kind != "index"


def is_over_a_limit(node: Node) -> bool:
    """Whether code runs because something has grown too large."""
    return any(SIZE.search(test.text) and ">" in test.text for test in conditions(node))


def _inputs(history: History, part: Node) -> Iterator[Node]:
    for binding in history.graph.scopes.reaching(part) if part.kind == "name" else ():
        if binding.parent.kind in ("assign", "for"):
            yield binding.parent.kids[1 if binding.parent.kind == "for" else -1]
    for link in history.graph.callees(part) if part.kind == "call" else ():
        yield from (statement.kids[0] for statement in own_nodes(link.function, "return"))
