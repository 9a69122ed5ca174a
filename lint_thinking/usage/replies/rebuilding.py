"""Turns and thinking blocks that are put together again, differently from how they came."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.facts.replies import Handling
from lint_thinking.flow.classes import class_of
from lint_thinking.flow.control import loops_around
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import stored
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.kinds import Insertion, insertions, items_source
from lint_thinking.usage.blocks.samples import THINKING
from lint_thinking.usage.blocks.sieves import Sieve
from lint_thinking.usage.history.history import History
from lint_thinking.usage.history.payload import is_accumulated
from lint_thinking.usage.relevance import (
    makes_requests,
    names_another_vendor,
    serves_another_vendor,
)
from lint_thinking.usage.replies import emptiness, signatures
from lint_thinking.usage.replies.accumulators import never_filled
from lint_thinking.usage.replies.filters import is_also_kept_whole
from lint_thinking.usage.scene import Scene
from lint_thinking.usage.wording import note, quoted

_EDITING = ("strip", "lstrip", "rstrip", "replace", "sub", "shorten", "lower")


def without_thinking(history: History) -> Iterator[Handling]:
    places = history.payload.rebuilt_without_thinking
    if not places or not _resends_turns(history):
        return
    keeping = [send for send in history.sends if history.keeps_reply(send)] or history.sends
    requests = tuple(request for send in keeping for request in send.requests)
    own = [p for p in places if not _is_another_vendors(p)]
    if own:
        place = history.nearest(own)
        others = tuple(note(other, "and here") for other in own if other.scope is not place.scope)
        what = "a turn with tool calls is rebuilt without its thinking blocks"
        yield Handling("rebuilt without thinking", place.at, what, requests, others)


def _resends_turns(history: History) -> bool:
    if history.reply_stores or history.foreign or any(edge.loop for edge in history.edges):
        return True
    blocks = history.payload.blocks
    ids = [v for b in blocks if b.kind == "dict" for v in history.graph.field(b, "id")]
    return any(map(history.scene.replies.call_of, [*blocks, *ids]))


def _is_another_vendors(node: Node) -> bool:
    """A turn from a sibling provider goes back to that provider."""
    cls = class_of(node)
    by_class = (
        cls is not None
        and names_another_vendor(cls.value)
        and not makes_requests(cls.text.encode())
    )
    return by_class or serves_another_vendor(node.tree.path, node.tree.text.encode())


def rebuilt_blocks(history: History) -> Iterator[Handling]:
    scene, requests = history.scene, history.requests
    for block in history.payload.thinking_literals:
        converse = any(entry.key == "reasoningContent" for entry in block.entries)
        if block.kind != "dict" or converse or _is_another_vendors(block.node):
            continue
        if fault := signatures.fault_of(scene, block):
            yield Handling(
                "unsigned", block.node.at, f"a thinking block is rebuilt {fault}", requests
            )
        for text in scene.graph.field(block, THINKING):
            if edit := _edit_of(scene, text, block):
                what = f"{quoted(edit)} changes the text of a thinking block"
                yield Handling("rearranged", edit.at, what, requests)
    yield from signatures.stripped(history)
    yield from never_filled(history)
    yield from emptiness.skipped_on_the_way(history)
    for block in history.payload.blocks:
        for write in scene.graph.writes(block):
            value = stored(write)
            if write.key == THINKING and write.action == "set" and value and _rewrites(value):
                what = f"{quoted(write.node)} changes the text of a thinking block"
                yield Handling("rearranged", write.node.at, what, requests)
    for content in dict.fromkeys(value for value, _ in history.payload.insertions):
        yield from _rearranged(history, content)


def _rewrites(value: Node) -> bool:
    if value.kind in ("binary", "text"):
        return any(kid.kind == "slice" for kid in value.kids)
    edited = value.kind == "call" and value.name in _EDITING
    return edited or value.kind == "slice" or (value.kind == "const" and bool(value.value))


def _edit_of(scene: Scene, text: Value, block: Value) -> Node | None:
    node = text.node
    if node.kind == "const" or (text.kind == "opaque" and text.path) or is_accumulated(block):
        return None
    reads = [
        v
        for part in node.walk()
        if part.kind in ("attr", "index", "name")
        for v in scene.graph.values(part)
    ]
    from_reply = any(
        scene.replies.call_of(v) and v.path[-1:] == (THINKING,) and "delta" not in v.path
        for v in reads
    )
    return node if from_reply and (_rewrites(node) or node.name == "join") else None


def _rearranged(history: History, content: Value) -> Iterator[Handling]:
    scene = history.scene
    added = insertions(scene.graph, content)
    thinking = [each for each in added if THINKING in scene.kinds.inserted(each)]
    others = [
        each for each in added if each not in thinking and scene.kinds.inserted(each) & {"tool_use"}
    ]
    for first in thinking:
        if "tool_use" in scene.kinds.inserted(first):
            continue
        sources = _split_from(scene, first)
        if (others and _takes_out_calls(scene, first)) or any(
            other.loop is not first.loop or not first.loop
            for other in others
            if sources & _split_from(scene, other)
        ):
            only = not first.merges and first.loop is None
            what = (
                "only one of a reply's thinking blocks is sent back"
                if only
                else "a reply's blocks are regrouped by type"
            )
            place = content.node if content.node.kids else first.node
            yield Handling(
                "rearranged", place.at, what, history.requests, (note(first.node, "the thinking"),)
            )
            return
    made = content.node
    if made.kind == "call" and made.name == "sorted" and "type" in made.text and thinking:
        yield Handling(
            "rearranged", made.at, "a reply's blocks are sorted by type", history.requests
        )


def _takes_out_calls(scene: Scene, insertion: Insertion) -> bool:
    """Whether a whole turn is passed on but for its tool calls, which then lose their places."""
    loop = insertion.loop
    sieve = scene.sieves.of_loop(loop) if loop and loop.kind == "clause" else None
    if loop is None or sieve is None or "tool_use" not in scene.kinds.offered(loop, sieve):
        return False
    return (
        sieve.passes_whole(THINKING)
        and sieve.passes_whole("text")
        and not sieve.keeping("tool_use")
    )


def _split_from(scene: Scene, insertion: Insertion) -> set[Value]:
    """The replies whose blocks were sorted by type to give these."""
    graph, node = scene.graph, insertion.node
    loops = [insertion.loop] if insertion.loop else []
    lists = graph.values(node) if insertion.merges else []
    for source in scene.kinds.feeding(insertion):
        lists += graph.values(source)
    bindings = graph.scopes.reaching(node) if node.kind == "name" else []
    loops += [loop for binding in bindings for loop in loops_around(binding)[:1]]
    seen: dict[Value, None] = {}
    loops += [
        each.loop for value in lists for _, each in scene.kinds.upstream(value, seen) if each.loop
    ]
    sources = filter(None, map(items_source, loops))
    return {
        v for source in sources for v in graph.values(source) if scene.replies.part(v) == "content"
    }


def last_block_only(scene: Scene, sieve: Sieve, siblings: list[Sieve]) -> Iterator[Handling]:
    """A loop that keeps one signature, however many thinking blocks the reply has."""
    uses = sieve.keeping(THINKING)
    code = sieve.unit.code
    if code.kind != "for" or sieve.unit.is_stream_start or not uses:
        return
    if all(
        (use.overwritten or _overwrites(scene, use.top, code)) and use.member for use in uses
    ) and not any(other is not sieve and other.keeping(THINKING) for other in siblings):
        source = code.kids[1]
        verbatim = [
            n
            for n in sieve.unit.scope.walk()
            if n.text == source.text
            and n is not source
            and n.parent.kind in ("clause", "keyword", "pair", "call")
        ]
        if source.name == "content" and not verbatim and not is_also_kept_whole(scene, sieve):
            what = "only the last thinking block's signature is kept, so several blocks become one"
            yield Handling("rearranged", uses[0].top.at, what)


def _overwrites(scene: Scene, value: Node, loop: Node) -> bool:
    """Whether it is stored in one member of an object that outlasts the loop."""
    statement = value.parent
    target = statement.kids[0]
    if (
        statement.kind != "assign"
        or target.kind not in ("attr", "index")
        or target.kids[0].kind != "name"
    ):
        return False
    fixed = target.kind == "attr" or target.kids[1].kind == "const"
    reread = any(n.text == target.text and n is not target for n in loop.walk())
    return (
        fixed
        and not reread
        and not any(b in loop for b in scene.graph.scopes.reaching(target.kids[0]))
    )
