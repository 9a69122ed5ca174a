"""Tests that keep a signed thinking block only when it has text."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from lint_thinking.facts.replies import Handling
from lint_thinking.flow.control import JUMPS, guards, leaves
from lint_thinking.flow.writes import positional
from lint_thinking.syntax.tree import Node, Tree
from lint_thinking.usage.blocks.samples import EMPTY, THINKING
from lint_thinking.usage.history.history import History

SKIPPED = "a signed thinking block is kept only when it has text"
_READS_SIGNATURES = re.compile(r"""(==|case|in [(\[{][^\n]*) ?["']signature_delta""")


def test_needing(node: Node, texts: Collection[str]) -> Node | None:
    """The test by which `node` runs only if one of these expressions is not empty."""
    for guard in guards(node):
        test, holds = guard
        if test.kind == "if" and len(test.kids) == 1 and leaves(test.kids[0]):
            test, holds = test.kids[0].kids[0], False
        if any(_bare(part).text in texts for part in _true_parts(test, holds)):
            return test
    return None


def _true_parts(test: Node, holds: bool) -> Iterator[Node]:
    if test.kind == "not":
        yield from _true_parts(test.kids[0], not holds)
    elif test.kind == ("and" if holds else "or"):
        yield from (part for kid in test.kids for part in _true_parts(kid, holds))
    elif holds:
        yield test


def _bare(node: Node) -> Node:
    """Without the wrapping that leaves a text empty or not."""
    if node.kind == "call" and node.name == "strip" and node.kids[0].kids:
        return _bare(node.kids[0].kids[0])
    if node.kind == "call" and node.name in ("join", "len", "str") and positional(node):
        return _bare(positional(node)[0])
    if node.kind == "compare" and (node.value, node.kids[1].text) in ((">", "0"), ("!=", '""')):
        return _bare(node.kids[0])
    return node


def _spellings(text: Node) -> set[str]:
    """`m["text"]` is tested as `m.get("text")`."""
    found = {text.text}
    if text.kind == "index":
        found.add(f"{text.kids[0].text}.get({text.kids[1].text})")
    return found


def skipped_in_stream(tree: Tree) -> Iterator[Handling]:
    """A block that a stream reader puts together from its parts."""
    words = tree.named("const", "signature") if _READS_SIGNATURES.search(tree.text) else []
    for block in (word.parent.parent for word in words if word.parent.kind == "pair"):
        if test := _text_test(block):
            yield Handling("empty skipped", test.at, SKIPPED)


def skipped_on_the_way(history: History) -> Iterator[Handling]:
    """A block of a request that is put together from the project's own members."""
    for block in (each.node for each in history.payload.thinking_literals):
        sieves = history.scene.sieves.within(block.scope) if block.kind == "dict" else []
        passed = any(block in each.unit.code and each.passes_whole(EMPTY) for each in sieves)
        if block.kind == "dict" and not passed and (test := _text_test(block)):
            yield Handling("empty skipped", test.at, SKIPPED, history.requests)


def _text_test(block: Node) -> Node | None:
    members = {p.kids[0].value: p.kids[1] for p in block.kids if p.kind == "pair"}
    text, signature = members.get(THINKING) or members.get("text"), members.get("signature")
    if not text or not signature or signature.kind == "const" or "delta" in block.text:
        return None
    words = block.tree.named("const", "signature")
    alone = (
        sum(
            w.parent.kind == "pair" and w is w.parent.kids[0] and w.scope is block.scope
            for w in words
        )
        == 1
    )
    test = test_needing(block, _spellings(text))
    return test if alone and test and not _has_another_way(test, block) else None


def _has_another_way(test: Node, block: Node) -> bool:
    """Whether the branch for an empty text may pass on the block or its signature."""
    arm = test.parent
    if arm.kind != "arm":
        return True
    if block not in arm.parent:
        return any(statement.kind not in JUMPS for statement in arm.kids[1].kids)
    others = [other for other in arm.parent.kids if other.order > arm.order]
    return any(not other.kids[0] or "signature" in other.text for other in others)
