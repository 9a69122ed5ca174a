"""Tests that keep a signed thinking block only when it has text."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from lint_thinking.facts.replies import Handling
from lint_thinking.flow.control import guards, leaves
from lint_thinking.flow.writes import positional
from lint_thinking.syntax.tree import Node, Tree
from lint_thinking.usage.blocks.samples import THINKING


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
    text = _bare(text)
    found = {text.text}
    if text.kind == "index":
        found.add(f"{text.kids[0].text}.get({text.kids[1].text})")
    return found


def kept_only_with_text(tree: Tree) -> Iterator[Handling]:
    """A signed block that is put together from its parts only `if text:`."""
    pairs = [word.parent for word in tree.named("const", "signature") if word.parent.kind == "pair"]
    for pair in pairs:
        block = pair.parent
        members = {p.kids[0].value: p.kids[1] for p in block.kids if p.kind == "pair"}
        typed = "type" in members and members["type"].value == THINKING
        text = members.get(THINKING) or members.get("text")
        if not text or not (typed or "signature_delta" in tree.text):
            continue
        if "delta" in block.text or pair.kids[1].kind == "const":
            continue
        alone = sum(other.scope is pair.scope for other in pairs) == 1
        test = test_needing(block, _spellings(text))
        if alone and test and not _has_another_way(test):
            what = "a signed thinking block is kept only when it has text"
            yield Handling("empty skipped", test.at, what)


def _has_another_way(test: Node) -> bool:
    """Whether the branch for an empty text passes on the block or its signature."""
    arm = test.parent
    if arm.kind != "arm":
        return True
    others = [a for a in arm.parent.kids if a.order > arm.order]
    return any(not other.kids[0] or "signature" in other.text for other in others)
