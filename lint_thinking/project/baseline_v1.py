"""What an entry of a version 1 baseline accepts.

It names the code that was flagged, and no cause. The same fault may now be placed elsewhere, or be
reported once for each cause.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum

from lint_thinking.findings import Location
from lint_thinking.project.documents import Document
from lint_thinking.project.files import relative
from lint_thinking.project.identity import Fault
from lint_thinking.project.marks import mark_of
from lint_thinking.project.run_result import Item, RulePlace
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.tree import Tree

Parser = Callable[[Document], Tree | None]

#: Rules whose findings are still placed where they were.
_STAYED = ("THK0", "THK3", "THK207")
#: Rules with one finding for a whole way between reply and request, which may be at either end.
_ONCE_FOR_A_PROGRAM = ("THK201", "THK202", "THK208")
#: Rules that can name the same fault.
_TWINS = ({"THK102", "THK103"}, {"THK105", "THK106"})


class _Tie(IntEnum):
    """How a finding is tied to the code that was flagged, from the surest to the loosest."""

    ON_IT = 0
    POINTS_TO_IT = 1
    IN_ITS_FUNCTION = 2
    POINTS_TO_ITS_FUNCTION = 3
    POINTS_TO_ITS_FILE = 4
    SAME_RULE = 5


def accepted_by(
    entries: Mapping[Fault, int], items: Sequence[Item], parse: Parser
) -> dict[RulePlace, Fault]:
    found: dict[RulePlace, Fault] = {}
    left = dict(entries)

    def accept(entry: Fault, item: Item, is_free: bool = False) -> None:
        if item.place not in found and (left[entry] > 0 or is_free):
            found[item.place] = entry
            left[entry] -= 1

    items = sorted(items, key=lambda item: (bool(item.problem.held_back), item.place))
    for item in items:
        entry = Fault(
            item.diagnostic.code, item.diagnostic.mark._replace(path=item.file, shape="", head="")
        )
        if entry in entries:
            accept(entry, item)
    ties = []
    for entry in entries:
        open_items = [item for item in items if item.place not in found]
        own = sorted(_ties(entry, open_items, left[entry] > 0, parse), key=lambda each: each[0])
        closest = max(_Tie.POINTS_TO_IT, own[0][0] if own and left[entry] else _Tie.ON_IT)
        # Version 1 had one finding for a field, however many causes made it vary.
        ties += [
            (tie, entry, item, bool(item.problem.cause) and tie <= closest) for tie, item in own
        ]
    for _, entry, item, is_free in sorted(
        ties, key=lambda each: (bool(each[2].problem.held_back), each[0])
    ):
        accept(entry, item, is_free)
    return found


def _ties(
    entry: Fault, items: Sequence[Item], is_unused: bool, parse: Parser
) -> Iterator[tuple[_Tie, Item]]:
    """None if the flagged code is gone: its fault was mended, and what is found now is new."""
    family = (item for item in items if item.diagnostic.code[:4] == entry.code[:4])
    wanted = (item for item in family if is_unused or item.problem.cause)
    candidates = [
        i for i in wanted if relative(entry.mark.path, i.origin.root) in i.origin.documents
    ]
    if not candidates:
        return
    origin = candidates[0].origin
    document = origin.document(relative(entry.mark.path, origin.root))
    tree = parse(document)
    for node in _flagged(entry, tree, document) if tree else ():
        yield from ((tie, i) for i in candidates if (tie := _tie(entry, node, i)) is not None)


def _tie(entry: Fault, flagged: Node, item: Item) -> _Tie | None:
    file = entry.mark.path
    if item.file == file and _overlap(item.problem.at, flagged.at):
        return _Tie.ON_IT
    if item.diagnostic.code != entry.code and {item.diagnostic.code, entry.code} not in _TWINS:
        return None
    own = [at for at in _places(item) if item.origin.file(at.path) == file]
    if any(_overlap(at, flagged.statement.at) for at in own):
        return _Tie.POINTS_TO_IT
    if item.file == file and item.diagnostic.mark.scope == entry.mark.scope:
        return _Tie.IN_ITS_FUNCTION
    if any(_overlap(at, flagged.scope.at) for at in own):
        return _Tie.POINTS_TO_ITS_FUNCTION
    if own and not entry.code.startswith(_STAYED):
        return _Tie.POINTS_TO_ITS_FILE
    return _Tie.SAME_RULE if entry.code in _ONCE_FOR_A_PROGRAM else None


def _places(item: Item) -> list[Location]:
    return [*item.locations, *item.problem.causes, *item.problem.requests]


def _flagged(entry: Fault, tree: Tree, document: Document) -> Iterator[Node]:
    name = entry.mark.scope.rpartition(".")[2]
    for node in tree.nodes:
        if node.scope.name in (name, "<lambda>"):
            at = node.at
            if mark_of(document.lines, at, "").digest == entry.mark.digest:
                yield from [node] * (tree.enclosing_name(at.line, at.column) == entry.mark.scope)


def _overlap(one: Location, other: Location) -> bool:
    return one.line <= other.end_line and other.line <= one.end_line
