"""Which types of block a list can hold, after every filter on the way to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.flow.control import extent, loops_around
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.scopes import assigned
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import ITEMS, positional, stored
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.origins import Replies
from lint_thinking.usage.blocks.predicates import accepts, predicate_of
from lint_thinking.usage.blocks.samples import BLOCKS, EMPTY, EVERY_TYPE, REDACTED, THINKING
from lint_thinking.usage.blocks.sieves import Sieve, Sieves, sink_of

Kinds = frozenset[str]
_NONE: Kinds = frozenset()
_CONVERSE = {"toolUse": "tool_use", "reasoningContent": THINKING, "toolResult": "tool_result"}
_CLASSES = {
    "ToolUseBlock": "tool_use",
    "RedactedThinkingBlock": REDACTED,
    "ThinkingBlock": THINKING,
}


class Insertion(NamedTuple):
    """An expression whose value becomes an item of a list, or each of whose items does."""

    node: Node
    merges: bool
    #: The innermost loop that it runs in, and that the list outlasts.
    loop: Node | None


def insertions(graph: Graph, value: Value) -> list[Insertion]:
    """In source order."""
    found = [(node, True) for node in value.sources]
    found += [(entry.node, entry.each) for entry in value.entries]
    for write in graph.writes(value):
        node = stored(write)
        if node and write.key == ITEMS and write.action != "augment":
            found.append((node, write.merges))
    return [Insertion(node, merges, _loop_of(graph, node, value.node)) for node, merges in found]


def _loop_of(graph: Graph, node: Node, made: Node) -> Node | None:
    loops = loops_around(node)
    if not loops and node.scope.kind == "function" and node.scope is not made.scope:
        links = graph.callers(node.scope)
        loops = loops_around(links[0].site) if len(links) == 1 else []
    return next((loop for loop in loops if made is extent(loop) or made not in extent(loop)), None)


def sites_in(graph: Graph, node: Node, code: Node) -> list[Node]:
    """`node` if it is in `code`, or else the calls there of the helper that holds it."""
    if node in code or node.scope.kind != "function":
        return [node] if node in code else []
    return [link.site for link in graph.callers(node.scope) if link.site in code]


def items_source(loop: Node) -> Node | None:
    """The collection that a loop goes through."""
    if loop.kind == "while" or loop.kids[1].name == "range":
        loads = (n for n in extent(loop).walk() if n.kind == "index" and n.kids[1].kind == "name")
        return next((load.kids[0] for load in loads), None)
    source = loop.kids[1]
    return positional(source)[0] if source.name == "enumerate" and positional(source) else source


class BlockKinds:
    def __init__(self, graph: Graph, sieves: Sieves, replies: Replies) -> None:
        self._graph, self._sieves, self._replies = graph, sieves, replies
        self._known: dict[Value, Kinds] = {}

    def of_list(self, value: Value) -> Kinds:
        value = value.original or value
        if value.kind == "opaque":
            return EVERY_TYPE if self._replies.part(value) in (None, "content") else _NONE
        if value.kind not in ("list", "tuple", "copy", "dict"):
            return _NONE
        if value not in self._known:
            self._known[value] = _NONE
            found = (self.inserted(each) for each in insertions(self._graph, value))
            kinds = _NONE.union(*found)
            if predicate := predicate_of(self._graph, self._sieves, value):
                kinds = frozenset(k for k in kinds if k not in BLOCKS or accepts(predicate, k))
            self._known[value] = kinds
        return self._known[value]

    def of_lists(self, node: Node | None) -> Kinds:
        return _NONE.union(*map(self.of_list, self._graph.values(node) if node else ()))

    def inserted(self, insertion: Insertion) -> Kinds:
        if insertion.merges:
            return self.of_lists(insertion.node)
        values = self._graph.values(insertion.node)
        built = [self.written_types(value) for value in values]
        found = _NONE.union(*filter(None, built))
        if any(kinds is None for kinds in built):
            found |= self._passed_whole(insertion.node, insertion.loop, depth=3)
        return found

    def written_types(self, block: Value) -> Kinds | None:
        """The types that a block is built with. None when it is another block, or a copy of one."""
        graph = self._graph
        if block.kind == "opaque" and block.node.kind == "call" and not block.path:
            name = block.node.name.removeprefix("Beta")
            if name.endswith("Block"):
                return _with_empty({_CLASSES.get(name, "text")})
        if block.kind in ("opaque", "copy"):
            return None if self._replies.part(block) != "other" else _NONE
        if block.kind not in ("dict", "instance"):
            return _NONE
        keyed = {_CONVERSE[entry.key] for entry in block.entries if entry.key in _CONVERSE}
        if THINKING in keyed and "redactedContent" in block.node.text:
            keyed = {REDACTED}
        types = graph.field(block, "type")
        if not keyed and any(value.node.kind != "const" for value in types):
            return None
        return _with_empty(keyed or {str(value.node.value) for value in types})

    def _passed_whole(self, node: Node, loop: Node | None, depth: int) -> Kinds:
        sieve = self._sieves.of_loop(loop) if loop else None
        if loop and sieve and any(self.feeds(sieve, kind, node) for kind in EVERY_TYPE):
            offered = self.offered(loop, sieve)
            return frozenset(kind for kind in offered & EVERY_TYPE if self.feeds(sieve, kind, node))
        if loop is None and (current := self._current_item(node)) is not None:
            return current
        if node.kind == "call" and node.name == "next" and positional(node):
            return self.of_lists(positional(node)[0])
        if node.kind == "index" and node.kids[1].kind == "const":
            return self.of_lists(node.kids[0])
        if node.kind == "call" and node.name in self._graph.library.same_data and depth:
            return (
                self._passed_whole(node.kids[0].kids[0], loop, depth - 1)
                if node.kids[0].kids
                else _NONE
            )
        given = (
            [assigned(b) for b in self._graph.scopes.reaching(node)] if node.kind == "name" else []
        )
        if given and all(given) and depth:
            return _NONE.union(
                *(
                    self._passed_whole(value, next(iter(loops_around(value)), None), depth - 1)
                    for value in given
                    if value and value.kind != "const"
                )
            )
        return EVERY_TYPE

    def _current_item(self, node: Node) -> Kinds | None:
        """For a loop's item in a list that is made afresh each time round."""
        loops = loops_around(node) if node.kind == "name" else []
        loop = next((each for each in loops if each.kids[0].text == node.value), None)
        sieve = self._sieves.of_loop(loop) if loop and loop.kind != "while" else None
        if loop is None or sieve is None:
            return None
        offered = self.offered(loop, sieve) & EVERY_TYPE
        return frozenset(kind for kind in offered if sieve.trial(kind).may_reach(node))

    def offered(self, loop: Node, sieve: Sieve) -> Kinds:
        if sieve.unit.is_stream_start:
            return EVERY_TYPE
        return self.of_lists(items_source(loop))

    @staticmethod
    def feeds(sieve: Sieve, kind: str, node: Node) -> bool:
        """Whether a block of this type gets into the list that `node` is added to."""
        uses = [use for use in sieve.uses(kind) if use.member in (None, "type")]
        if any(use.gives(node) for use in uses):
            return True
        loose = any(sink_of(use.top) is None and not use.overwritten for use in uses)
        return loose and sieve.trial(kind).may_reach(node)

    def upstream(self, value: Value, seen: dict[Value, None]) -> Iterator[tuple[Value, Insertion]]:
        """Every insertion into this list, and into the lists that its items come from."""
        value = value.original or value
        if value in seen or value.kind not in ("list", "tuple", "copy", "dict"):
            return
        seen[value] = None
        for insertion in insertions(self._graph, value):
            yield value, insertion
            for source in self.feeding(insertion):
                for other in self._graph.values(source):
                    yield from self.upstream(other, seen)

    def feeding(self, insertion: Insertion) -> Iterator[Node]:
        node = insertion.node
        if insertion.merges:
            yield node
            return
        if insertion.loop and (source := items_source(insertion.loop)):
            yield source
        given = (
            [assigned(b) for b in self._graph.scopes.reaching(node)] if node.kind == "name" else []
        )
        for value in (node, *given):
            if value and value.kind == "call" and value.name == "next":
                yield from positional(value)[:1]
            elif value and value.kind == "index":
                yield value.kids[0]


def _with_empty(kinds: set[str]) -> Kinds:
    return frozenset(kinds | {EMPTY} if THINKING in kinds else kinds)
