"""A project's own types for blocks, which need not divide them as the API does."""

from __future__ import annotations

import re

from lint_thinking.flow.graph import Graph
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.samples import THINKING
from lint_thinking.usage.blocks.sieves import Sieve
from lint_thinking.usage.blocks.trial import member_read

#: Only ever silences: a member that marks or holds a redacted block's payload.
_REDACTED_MEMBER = re.compile(r"(is_)?(redacted|encrypted)(?!_thinking$|Content$)\w*|data")


def _classes(graph: Graph, sieve: Sieve) -> list[Node]:
    """The project's classes that a thinking block is tested for, or made into."""
    test = sieve.thinking_test
    names = [test] if test else []
    made = (use.node.parent for use in sieve.uses(THINKING) if use.member == "signature")
    calls = (node.parent if node.kind == "keyword" else node for node in made)
    names += [call.kids[0] for call in calls if call.kind == "call"]
    return [cls for name in names if name.kind != "const" and (cls := graph.classes.resolve(name))]


def is_tested_by(graph: Graph, sieve: Sieve) -> bool:
    test = sieve.thinking_test
    if sieve.keeping(THINKING) and _reads_redacted_member(sieve):
        return True
    if test is None:
        return False
    if test.kind != "const":
        return graph.classes.resolve(test) is not None
    subject = next((n for n in sieve.unit.code.walk() if n.text == sieve.unit.subject), None)
    values = graph.values(subject) if subject and subject.kind != "param" else []
    return bool(values) and all(value.kind == "instance" for value in values)


def _reads_redacted_member(sieve: Sieve) -> bool:
    helpers = {use.node.scope for use in sieve.uses(THINKING) if use.node is not use.top}
    nodes = (node for code in (sieve.unit.code, *helpers) for node in code.walk())
    reads = (member_read(node) for node in nodes if node.kind == "name")
    return any(read and read[1] != "data" and _REDACTED_MEMBER.fullmatch(read[1]) for read in reads)


def cover_redacted(graph: Graph, sieve: Sieve) -> bool:
    """Whether the type for thinking is also the one for redacted thinking."""
    fields = (f for cls in _classes(graph, sieve) for f in graph.classes.declared_fields(cls))
    return _reads_redacted_member(sieve) or any(map(_REDACTED_MEMBER.fullmatch, fields))


def have_redacted_class(graph: Graph) -> bool:
    trees = (tree for tree in graph.program.start if "Redacted" in tree.text)
    return any("Redacted" in cls.value for tree in trees for cls in tree.of_kind("class"))
