"""Code that puts thinking blocks together from a stream's deltas."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.facts.replies import Filter, Handling
from lint_thinking.flow.classes import class_of
from lint_thinking.flow.control import conditions, enclosing, extent, loops_around
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.writes import MUTATORS, is_target
from lint_thinking.syntax.tree import Node, Tree
from lint_thinking.usage.blocks.samples import EMPTY, REDACTED, THINKING
from lint_thinking.usage.blocks.trial import Unit, is_shown, is_tested, member_read
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.payload import is_accumulated
from lint_thinking.usage.replies.deltas import delta_reads, kept_signatures, requests_read_by
from lint_thinking.usage.replies.emptiness import SKIPPED, test_needing
from lint_thinking.usage.scene import Scene

_SIGNATURE = re.compile(
    r"""signature_delta|SignatureDelta|delta\W{1,8}(get\W{1,3})?signature"""
    r"""|["']signature["'] in|hasattr\([^)]*signature"""
)
_SDK_ACCUMULATES = re.compile("get_final_message|current_message_snapshot|accumulate_event")


def accumulated(scene: Scene, tree: Tree, histories: list[History]) -> Iterator[Handling]:
    yield from _unsigned(scene, tree, histories)
    yield from _unsigned_converse(tree, histories)
    for read in _own_signatures(tree):
        for holder in _holders(scene.graph, read):
            yield from _merged(scene, holder)
            yield from _needs_text(scene, holder)


def _own_signatures(tree: Tree) -> list[Node]:
    """Those of readers that do not leave the turn to the SDK."""
    reads = kept_signatures(tree)
    return [n for n in reads if not _SDK_ACCUMULATES.search(n.scope.text)]


def _holders(graph: Graph, value: Node) -> list[Node]:
    """The variables and attributes that a delta's value is gathered in."""
    statement = value.statement
    if statement.kind == "do":
        call = statement.kids[0]
        adds = call.kind == "call" and call.name in MUTATORS and value not in call.kids[0]
        return call.kids[0].kids[:1] if adds else []
    if statement.kind not in ("assign", "augment") or value not in statement.kids[-1]:
        return []
    target, branch = statement.kids[0], statement.parent
    uses = graph.scopes.uses(target) if target.kind == "bind" else []
    later = [use for use in uses if use in branch and use.order > statement.order]
    passing = statement.kind == "assign" and later
    return [h for use in later for h in _holders(graph, use)] if passing else [target]


def _reads_of(holder: Node) -> list[Node]:
    """Other than to add to it."""
    if holder.kind in ("bind", "name"):
        found = [n for n in holder.tree.named("name", holder.value) if n in holder.scope]
    elif holder.kind == "attr" and holder.kids[0].name == "self":
        code = class_of(holder) or holder.scope
        found = [n for n in holder.tree.named("attr", holder.value) if n in code]
        found = [n for n in found if n.text == holder.text]
    else:
        return []
    return [n for n in found if n not in holder.statement and not is_target(n)]


def _kept(holder: Node) -> list[Node]:
    return [n for n in _reads_of(holder) if not is_tested(n) and not is_shown(n)]


def _merged(scene: Scene, holder: Node) -> Iterator[Handling]:
    """One variable holds the signature for the whole stream."""
    loops = loops_around(holder)
    if holder.kind != "bind" or not loops:
        return
    events, kept = extent(loops[0]), _kept(holder)
    if kept and not any(use in events for use in kept) and not _stops_early(holder, events):
        what = "one signature is kept for the whole stream, so several thinking blocks become one"
        requests = requests_read_by(scene, holder.scope)
        yield Handling("rearranged", holder.statement.at, what, requests)


def _stops_early(holder: Node, events: Node) -> bool:
    """A loop that ends with the block reads one block, and not the stream."""
    stops = (w for w in holder.tree.named("const", "content_block_stop") if w in events)
    branches = filter(None, (enclosing(word, "arm", "case") for word in stops))
    return any(n.kind in ("break", "return") for branch in branches for n in branch.walk())


def _needs_text(scene: Scene, holder: Node) -> Iterator[Handling]:
    reads = [n for n in delta_reads(holder.tree, THINKING) if n.scope is holder.scope]
    texts = {each.text for read in reads for each in _holders(scene.graph, read)}
    tests = [test_needing(use, texts) for use in _kept(holder)]
    if tests and all(tests) and tests[0]:
        yield Handling("empty skipped", tests[0].at, SKIPPED, requests_read_by(scene, holder.scope))


def without_redacted(scene: Scene, tree: Tree) -> Iterator[Filter]:
    """Readers that keep signatures but not a redacted block, which comes whole at its start."""
    signatures = [read for read in _own_signatures(tree) if _goes_on(scene.graph, read)]
    readers = dict.fromkeys(read.scope for read in signatures)
    starts = [
        read[0]
        for kind in ("attr", "const")
        for word in (tree.named(kind, "content_block") if readers else ())
        for node in (word.kids[:1] if kind == "attr" else _bases(word))
        if (read := member_read(node)) and not is_target(read[0])
    ]
    sieves = [scene.sieves.of_unit(Unit(start.scope, start.text)) for start in starts]
    if not starts or any(sieve.handles_redacted for sieve in sieves):
        return
    if any(
        _carries_data(word) for word in tree.named("const", REDACTED) if _is_beside(word, starts)
    ):
        return
    for reader in readers:
        near = [
            s
            for s in starts
            if s.scope is reader or (class_of(s) and class_of(s) is class_of(reader))
        ]
        if near and not _passes_events(near[0]):
            place = min(near, key=lambda start: start.scope is not reader)
            keeps, requests = frozenset({THINKING, EMPTY}), requests_read_by(scene, reader)
            yield Filter(place.at, keeps, frozenset({REDACTED}), requests, within=place.scope.at)


def _goes_on(graph: Graph, signature: Node) -> bool:
    holders = _holders(graph, signature)
    return not holders or any(each.kind not in ("bind", "name") or _kept(each) for each in holders)


def _bases(key: Node) -> list[Node]:
    """What a string may be looked up in."""
    lookup = key.parent
    if lookup.kind == "index":
        return lookup.kids[:1]
    return [*lookup.kids[0].kids[:1], lookup.kids[1]] if lookup.kind == "call" else []


def _is_beside(word: Node, starts: list[Node]) -> bool:
    return any(word.scope is start.scope for start in starts)


def _carries_data(word: Node) -> bool:
    branch = enclosing(word, "arm", "case")
    return branch is None or bool(re.search(r"""[."']data\b""", branch.text))


def _passes_events(start: Node) -> bool:
    """A relay hands on each event whole, whatever else it notes."""
    names = [n for n in start.walk() if n.kind == "name" and n.value != "getattr"]
    uses = [n for name in names for n in start.tree.named("name", name.value) if n in start.scope]
    return any(
        use.parent.kind in ("yield", "return")
        or (use.parent.kind == "call" and use.parent.name in MUTATORS)
        for use in uses
    )


def _unsigned(scene: Scene, tree: Tree, histories: list[History]) -> Iterator[Handling]:
    """Stream accumulators that gather a thinking block's text and never its signature."""
    if _SIGNATURE.search(tree.text):
        return
    for word in tree.named("const", "thinking_delta"):
        if re.search("get_final_message|current_message_snapshot", word.scope.text):
            continue
        branch = enclosing(word, "arm", "case")
        gathering = (
            [
                n
                for n in branch.kids[-1].walk()
                if n.kind in ("augment", "assign") or n.name == "append"
            ]
            if branch
            else []
        )
        for history in histories:
            writes = [w for block in history.payload.blocks for w in scene.graph.writes(block)]
            into_block = any(w.node in gathering and w.key == THINKING for w in writes)
            built = [
                b
                for b in history.payload.thinking_literals
                if is_accumulated(b) and b.node.tree is tree
            ]
            if gathering and (into_block or built):
                what = "this stream accumulator handles `thinking_delta` but not `signature_delta`"
                yield Handling("unsigned", word.parent.at, what, history.requests)


def never_filled(history: History) -> Iterator[Handling]:
    """Every block is opened as it starts, but only text and tool calls get their deltas."""
    scene = history.scene
    if THINKING not in history.payload.kinds or scene.graph.program.paths_with("signature_delta"):
        return
    for _, each in history.payload.insertions:
        sieve, text = each.loop and scene.sieves.of_loop(each.loop), each.node.tree.text
        if not (sieve and sieve.unit.is_stream_start and "text_delta" in sieve.unit.code.text):
            continue
        if re.search("(?i)signature|thinking_delta", text) or _SDK_ACCUMULATES.search(text):
            continue
        at_start = any("content_block_start" in test.text for test in conditions(each.node))
        at_stop = any("content_block_stop" in test.text for test in conditions(each.node))
        whole = any(use.member is None and use.gives(each.node) for use in sieve.uses(THINKING))
        if whole and at_start and not at_stop:
            what = "this stream accumulator opens thinking blocks but ignores `signature_delta`"
            yield Handling("unsigned", each.node.at, what, history.requests)


def _unsigned_converse(tree: Tree, histories: list[History]) -> Iterator[Handling]:
    if "contentBlockDelta" not in tree.text or _reads_signature(tree):
        return
    built = [
        word.parent for word in tree.named("const", "reasoningText") if word.parent.kind == "pair"
    ]
    for history in histories if built else ():
        if any(block.node.scope is built[0].scope for block in history.payload.blocks) or any(
            content.node.scope is built[0].scope for content in history.payload.contents
        ):
            what = "this stream accumulator gathers reasoning text but not its `signature`"
            yield Handling("unsigned", built[0].at, what, history.requests)


def _reads_signature(tree: Tree) -> bool:
    """An empty one that seeds a block is not read from anywhere."""
    seeds = len(re.findall(r"""["']signature["']: (?:""|''|None)""", tree.text))
    return tree.text.count("signature") > seeds
