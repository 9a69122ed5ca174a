"""Thinking blocks that go back without the signature that they came with."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.facts.replies import Handling
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import ITEMS, keyword, writes_through
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.samples import THINKING
from lint_thinking.usage.blocks.sieves import Sieve
from lint_thinking.usage.history.history import History
from lint_thinking.usage.scene import Scene
from lint_thinking.usage.wording import quoted


def stripped(history: History) -> Iterator[Handling]:
    """In loops that copy blocks of every type alike."""
    scene = history.scene
    for loop in dict.fromkeys(each.loop for _, each in history.payload.insertions if each.loop):
        sieve = scene.sieves.of_loop(loop)
        if (
            sieve
            and not sieve.unit.is_stream_start
            and THINKING in scene.kinds.offered(loop, sieve)
        ):
            for node in [*_type_alone(history, sieve), *_removals(sieve)][:1]:
                what = f"{quoted(node)} leaves a thinking block with no signature"
                yield Handling("unsigned", node.at, what, history.requests)


def _type_alone(history: History, sieve: Sieve) -> Iterator[Node]:
    if sieve.keeping(THINKING) or not any(use.member == "type" for use in sieve.uses(THINKING)):
        return
    copied = {use.node for use in sieve.uses(THINKING) if use.member == "type"}
    for block in history.payload.blocks:
        typed = any(entry.key == "type" and entry.node in copied for entry in block.entries)
        if typed and block.kind == "dict" and not block.sources and _is_kept(history, sieve, block):
            yield block.node


def _is_kept(history: History, sieve: Sieve, block: Value) -> bool:
    """The bare block may be made for every item and added only for some."""
    graph, trial = history.graph, sieve.trial(THINKING)
    added = (each.node for _, each in history.payload.insertions if each.node in sieve.unit.code)
    return any(block in graph.values(node) and trial.may_reach(node) for node in added)


def _removals(sieve: Sieve) -> Iterator[Node]:
    code, trial = sieve.unit.code, sieve.trial(THINKING)
    if "signature" not in code.text or not sieve.passes_whole(THINKING):
        return
    for node in code.walk():
        excluded = keyword(node, "exclude") if node.name == "model_dump" else None
        listed = excluded and any(kid.value == "signature" for kid in excluded.kids)
        if listed and any(use.node is node for use in sieve.uses(THINKING)):
            yield node
        for write in writes_through(node) if node.kind == "name" else ():
            removes = write.key == "signature" and write.action in ("pop", "delete")
            if removes and any(way.value and not way.when for way in trial.reaches(write.node)):
                yield write.node


def fault_of(scene: Scene, block: Value) -> str | None:
    graph = scene.graph
    signatures = graph.field(block, "signature")
    writes = [write for write in graph.writes(block) if write.key in ("signature", ITEMS)]
    seed = any(entry.key == THINKING and entry.node.value == "" for entry in block.entries)
    if block.sources or writes or seed or "delta" in block.node.scope.text:
        return None
    if not any(entry.key == "signature" for entry in block.entries):
        return "with no signature"
    if signatures and all(
        value.node.kind == "const" and value.kind == "scalar" for value in signatures
    ):
        given = [entry.node for entry in block.entries if entry.key == "signature"]
        if all(node.kind == "const" or node.text.isupper() for node in given):
            return (
                "with a made-up signature"
                if signatures[0].node.value
                else "with an empty signature"
            )
    return None
