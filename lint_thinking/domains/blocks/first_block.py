"""Code that reads a reply as if it began with text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from lint_thinking.domains.blocks.fixes import text_fix
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.facts.replies import Handling
from lint_thinking.flow.cells import Op
from lint_thinking.flow.reads import field_read
from lint_thinking.flow.states import State
from lint_thinking.map.blocks import TEXT, THINKING
from lint_thinking.map.quoting import quoted
from lint_thinking.map.replies import BLOCK, CONTENT
from lint_thinking.map.type_switches import is_tested
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, extent
from lint_thinking.syntax.fields import ITEM, called, writes_through
from lint_thinking.syntax.nodes import Node


def taken_for_text(trip: RoundTrip) -> Iterator[Handling]:
    seen: set[Node] = set()
    for before, edge, after in trip.fresh.steps:
        content, block = before.cell, after.cell
        if (before.tag, before.path, edge.op) != (CONTENT, (), Op.GET) or block in seen:
            continue
        if not isinstance(content, Node) or not isinstance(block, Node):
            continue
        seen.add(block)
        every = isinstance(edge.node, (n.For, n.Clause)) and edge.key == ITEM
        first = edge.key.isdigit() or _is_first(edge.node, block)
        if not (first or every) or _is_cut(trip, content):
            continue
        for read in _text_reads(trip, block, edge.node if every else None)[:1]:
            calls = [c for c in trip.origins(content, CONTENT) if c.route != "litellm"]
            calls = [call for call in calls if not every or call.route != "langchain"]
            which = "every block of the reply" if every else "the reply's first block"
            which = "a block of the reply" if edge.key.isdigit() and edge.key != "0" else which
            if calls:
                what = f"{quoted(read)} takes {which} for text"
                fix = text_fix(calls[0], read, block) if edge.key == "0" else None
                yield Handling("first block read", read.at, what, trip.asked(calls, read), fix=fix)


def _is_first(code: Node, block: Node) -> bool:
    """`next(iter(content))`, or `first, *rest = content`"""
    unpacked = isinstance(block.parent, n.Display) and block is block.parent.kids[0]
    return n.last_name(code) == "next" or (isinstance(code, n.Assign) and unpacked)


def _is_cut(trip: RoundTrip, content: Node) -> bool:
    """Whether the list may have been sliced, filtered or turned round since it came."""
    ways = (pairwise(trip.fresh.trail(state)) for state in trip.holding(content, CONTENT))
    steps = ((before, edge) for way in ways for (before, _), (_, edge) in way if edge)
    copies = (edge.node for before, edge in steps if edge.op is Op.COPY and not before.path)
    return any(
        isinstance(x, n.Slice) or n.last_name(x) in ("filter", "reversed", "sorted") for x in copies
    )


def _text_reads(trip: RoundTrip, block: Node, loop: Node | None) -> list[Node]:
    """The reads of `text` that a thinking block in this place would come to."""
    found = []
    trace = trip.replies.follow(THINKING, [State(block, (), BLOCK)])
    holders = [x for x in trace.nodes() if trip.holding(x, BLOCK)]
    for holder in holders:
        node = called(holder.parent) or holder.parent
        read = field_read(trip.graph, node)
        if not read or read.key != TEXT or read.base is not holder:
            continue
        if isinstance(node, n.Call) and is_tested(node):
            continue  # `if block.get("text"):` is a check, where `if block.text:` raises.
        if not trip.switches.of(holder).may_run(THINKING, node) or _is_provided_for(trip, node):
            continue
        if isinstance(loop, (n.For, n.Clause)):
            unchecked = node in extent(loop) and not conditions(node, extent(loop))
            tried = node.enclosing(n.Try) or node.enclosing(n.With)
            if not unchecked or isinstance(node, n.Call) or (tried and tried in extent(loop)):
                continue
        found.append(node)
    return found


def _is_provided_for(trip: RoundTrip, read: Node) -> bool:
    """It is a last resort, it has a fallback, or the reply is known to hold one block."""
    tests = conditions(read)
    loops: list[n.For | n.Clause] = [*read.scope.own(n.For), *read.scope.own(n.Clause)]
    items = (loop.target for loop in loops if trip.holding(loop.target, BLOCK))
    searches = map(trip.switches.of, items)
    searched = [s for s in searches if read not in s.code and s.keeping(TEXT)]
    asked = {name.name for test in tests for name in test.find(n.Name)}
    for search in (each for each in searched if each.code.order < read.order):
        blocks = (use.top.statement for use in search.keeping(TEXT))
        code = (x for each in blocks for x in (each.parent if each in search.code else each).walk())
        found = {x.label for x in code if isinstance(x, n.Bind) or writes_through(x)}
        if search.code.find(n.Return) or not asked.isdisjoint(found):
            return True
    if searched and isinstance(read, n.Call):
        return True
    for test in (x for each in tests for x in each.find(n.Compare)):
        if n.last_name(test.left) == "len" and n.integer_of(test.right) == 1:
            return test.operator in ("==", "!=", ">")
    handlers = attempt.handlers if (attempt := read.enclosing(n.Try)) else []
    return any(x.label == TEXT and _is_read(trip, x) for h in handlers for x in h.body.walk())


def _is_read(trip: RoundTrip, word: Node) -> bool:
    node = word if isinstance(word, n.Attribute) else word.parent
    read = field_read(trip.graph, node)
    return bool(read and trip.holding(read.base, BLOCK))
