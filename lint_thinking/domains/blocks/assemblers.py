"""Code that gathers thinking from events, and only makes a block when something else comes.

case ThinkingPart():
    thoughts.append(event.text)
    signature = event.signature  # A second block's takes the place of the first's.
case TextPart():
    flush_thinking()
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from lint_thinking.domains.blocks.built import Built
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.domains.blocks.streams import has_whole_blocks
from lint_thinking.facts.replies import Handling
from lint_thinking.map.blocks import THINKING
from lint_thinking.map.quoting import note
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import guards, tests_of
from lint_thinking.syntax.fields import is_own_field, is_target
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned

#: Only ever silences: how programs name the event or the number that sets two blocks apart.
_BOUNDARY = re.compile(
    r"(?i)(think|thought|reason|block|part)(ing)?_?(start|begin|stop|end|done|complete)|index$|idx$"
)
_WHAT = "nothing ends a thinking block at its signature, so two in a row become one"


def merged_in_assembly(trip: RoundTrip) -> Iterator[Handling]:
    if not trip.replays or not trip.graph.program.spells("signature_delta"):
        return
    by_buffer: dict[Node, list[Node]] = defaultdict(list)
    for block in (each for each in trip.built if each.kind == THINKING):
        for store in _signature_stores(block)[-1:]:
            by_buffer[store].append(block.node)
    for store, blocks in by_buffer.items():
        if trip.is_foreign(store) or has_whole_blocks(trip, store):
            continue
        if not any(_ends_a_block(flush, store) for flush in _flushes(trip, blocks)):
            related = tuple(note(block, "the block is made here") for block in blocks)
            requests = trip.requests(trip.receivers(*blocks) or trip.near(store))
            yield Handling("rearranged", store.statement.at, _WHAT, requests, related)


def _signature_stores(block: Built) -> list[Node]:
    """Where an event's signature is put in the one variable or field that the block reads."""
    buffer = block.signature
    buffer = buffer.kids[0] if isinstance(buffer, n.BoolOp) else buffer
    is_field = buffer is not None and is_own_field(buffer)
    if not isinstance(buffer, n.Named) or not (is_field or isinstance(buffer, n.Name)):
        return []
    scope = buffer.scope
    is_shared = is_field or any(buffer.name in each.names for each in scope.own(n.Nonlocal))
    same = (scope.scope if is_shared else scope).named(Node, buffer.name)
    targets = [each for each in same if each.form == buffer.form and is_target(each)]
    values = {each: value for each in targets if (value := assigned(each))}
    stores = [each for each, value in values.items() if not isinstance(value, n.Const)]
    is_buffer = len(stores) < len(values) and len(values) == len(targets)
    is_apart = all(each.statement.parent is not block.node.statement.parent for each in stores)
    return stores if is_buffer and is_apart and _gathers_text(block) else []


def _gathers_text(block: Built) -> bool:
    """Its text is joined from a list, or is a variable that grows."""
    scope = block.node.scope
    texts = [each for each in block.members.values() if each is not block.signature]
    grown = {each.target.form for each in scope.scope.find(n.Augment)}
    forms = {each.form for each in texts}
    texts += (x.value for x in scope.own(n.Assign) if x.targets[0].form in forms)
    return any(n.last_name(each) == "join" or each.form in grown for each in texts)


def _flushes(trip: RoundTrip, blocks: list[Node]) -> list[Node]:
    """Where the block is made, and the calls nearby that lead there."""
    found = list(blocks)
    for site in found:
        links = trip.graph.callers(site.scope)
        found += (k.site for k in links if k.site.tree is site.tree and k.site not in found)
    return found


def _ends_a_block(flush: Node, store: Node) -> bool:
    """It follows the signature, waits for one, or is made at the start or end of a block."""
    branch = store.enclosing(n.Case) or _branch_of(store) or store.scope
    if flush in branch and flush.order > store.order:
        return True
    tests = (test for guard in guards(flush) if guard.holds for test in tests_of(guard))
    captures = {x for case in flush.scope.own(n.Case) for x in case.pattern.find(n.Keyword)}
    tested = [x for test in tests for x in test.walk() if not any(x in each for each in captures)]
    is_asked_for = flush in branch or isinstance(flush.parent, n.Do)
    is_after_one = is_asked_for and any(each.form == store.form for each in tested)
    words = (flush.scope.name, *(each.label for each in tested))
    return is_after_one or any(isinstance(x, str) and _BOUNDARY.search(x) for x in words)


def _branch_of(store: Node) -> Node | None:
    """The branch for one kind of event, which is the first that has others beside it."""
    arms = (each for each in store.ancestors() if isinstance(each, n.Arm))
    return next((arm for arm in arms if arm.parent.kids[1:]), None)
