"""Which of the changes found near a history are about that history, and how surely."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from lint_thinking.domains.context import Context
from lint_thinking.facts.conversation import Change
from lint_thinking.findings import Location
from lint_thinking.map.blocks import names_claude
from lint_thinking.map.history import LIST
from lint_thinking.syntax.nodes import Arm, BoolOp, Compare, Function, Node, last_name, string_of

_ANOTHER_VENDOR = "only another vendor's adapter runs it"
_ANOTHER_MODEL = "it only runs for another vendor's model"
_ANY_CLAUDE = {"claude", "claude-", "anthropic"}
_TANGLED = "the history could not be told apart from other lists here"
#: Where messages spread past the bound and the list has more aliases, objects have been mixed up.
_MOST_ALIASES = 1500
#: With so many, most of the program seems to send the history.
_NOTHING_IS_NEAR = 4 * _MOST_ALIASES


def of_this_history(context: Context, changes: Iterable[Change]) -> Iterator[Change]:
    """Doubts other vendors' code, and in a tangle all that is not on the history's own way."""
    history = context.history
    for change in changes:
        around = _functions_around(context, change)
        if any(each in context.other_vendors and each not in history.adapter for each in around):
            change = replace(change, doubt=_ANOTHER_VENDOR)
        if any(
            _lies_in(change.at, arm.body)
            for each in around
            for arm in each.own(Arm)
            if _is_for_another(arm)
        ):
            change = replace(change, doubt=_ANOTHER_MODEL)
        is_sure = history.declared or _is_told_apart(context, change, around)
        yield change if is_sure else replace(change, doubt=change.doubt or _TANGLED)


def _is_told_apart(context: Context, change: Change, around: list[Function]) -> bool:
    history, aliases = context.history, len(context.history.lasting.before)
    if history.held.is_complete:
        if context.parts.is_complete or aliases <= _MOST_ALIASES:
            return True
        given = [each for function in around for each in function.parameters]
        is_handed = any(
            history.way.has(x, LIST) or history.way.changes_show(x, LIST) for x in given
        )
        if is_handed and aliases < _NOTHING_IS_NEAR:
            return True  # The list goes on from this function to a request.
    is_near = any(each in context.timing.sends or each in history.adapter for each in around)
    if change.cause:
        is_near &= any(_lies_in(at, each) for at in change.causes for each in around)
    return is_near and change.kind not in ("thinking", "transient") and aliases < _NOTHING_IS_NEAR


def _functions_around(context: Context, change: Change) -> list[Function]:
    tree = context.graph.program.tree(change.at.path)
    return tree.around(Function, change.at) if tree else []


def _lies_in(at: Location, code: Node) -> bool:
    return at.path == code.tree.path and code.at.line <= at.line <= code.at.end_line


def _is_for_another(arm: Arm) -> bool:
    """It asks for another vendor's model, or an arm before it takes all of Claude's."""
    earlier = (each.kids[0] for each in arm.parent.kids if each.order < arm.first)
    takes_claude = any(
        _words_matched(test) and _words_matched(test) <= _ANY_CLAUDE for test in earlier
    )
    return takes_claude or _is_anothers(arm.test)


def _is_anothers(test: Node | None) -> bool:
    """`"mistral" in model`, `provider == "gemini" and ...`, `model.startswith("gemini")`"""
    if isinstance(test, BoolOp):
        return (any if test.operator == "and" else all)(map(_is_anothers, test.kids))
    words = _words_matched(test)
    return bool(words) and all(names_claude(word) is False for word in words)


def _words_matched(test: Node | None) -> set[str]:
    is_match = isinstance(test, Compare) and test.operator in ("==", "in")
    if test is None or not (is_match or last_name(test) == "startswith"):
        return set()
    return {word for kid in test.kids for x in (kid, *kid.kids) if (word := string_of(x))}
