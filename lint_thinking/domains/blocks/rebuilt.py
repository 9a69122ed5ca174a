"""Thinking blocks that are put together again without their signature, or with other text."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.blocks.built import COPIED, Built
from lint_thinking.domains.blocks.scene import Scene
from lint_thinking.facts.replies import Handling, HandlingKind
from lint_thinking.facts.request import Request
from lint_thinking.flow.conditions import field_read
from lint_thinking.flow.constants import literals
from lint_thinking.flow.states import State
from lint_thinking.map.blocks import THINKING, UNSIGNED
from lint_thinking.map.replies import BLOCK, TAKEN
from lint_thinking.map.routes import lookups
from lint_thinking.map.wording import quoted
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, entries_of, is_target, writes_through
from lint_thinking.syntax.nodes import Node

_CHANGES = {
    "rearranged": "changes the text of a thinking block",
    "unsigned": "leaves a thinking block with no signature",
}
_EDITING = ("strip", "lstrip", "rstrip", "replace", "sub", "shorten", "lower")


def altered(scene: Scene) -> Iterator[Handling]:
    for block in (each for each in scene.built if each.kind == THINKING):
        text = block.members.get(THINKING) or block.members.get("text")
        calls = scene.destinations(block.node, scene.origins(text, TAKEN) if text else [])
        if scene.is_foreign(block.node):
            continue
        if _joins_signatures(block):
            what = "the signatures of all of a reply's thinking blocks are joined into one"
            yield Handling("rearranged", block.node.at, what, scene.requests(calls))
        if not calls:
            continue
        if fault := _signature_fault(scene, block):
            what = f"a thinking block is rebuilt {fault}"
            yield Handling("unsigned", block.node.at, what, scene.requests(calls))
        elif edit := _edit_of(scene, text):
            yield _change("rearranged", edit, scene.requests(calls))
    blocks = (s.cell for s in scene.carrying(THINKING).states if s.tag == BLOCK and not s.path)
    for node in blocks:
        if isinstance(node, n.Name):
            yield from _changed_in_place(scene, node)
    for block in scene.built:
        if block.kind == COPIED and ANY not in block.members and scene.receivers(block.node):
            yield from _copied_by_type(scene, block)


def _change(kind: HandlingKind, node: Node, requests: tuple[Request, ...]) -> Handling:
    return Handling(kind, node.at, f"{quoted(node)} {_CHANGES[kind]}", requests)


def _signature_fault(scene: Scene, block: Built) -> str | None:
    members, scope = block.members, block.node.scope
    text = entries_of(block.node).get(THINKING) or members.get("text")
    if not block.wire or ANY in members or text is None or n.string_of(text) == "":
        return None
    if any(other.signature for other in scene.built_in([scope], THINKING)):
        return None  # A last resort, for thinking that never had a signature.
    given = members.get("signature")
    if given is None:
        trace = scene.replies.follow(UNSIGNED, [State(block.node, (), BLOCK)])
        filled = any(
            write.key in ("signature", ANY)
            for node in trace.nodes()
            for write in writes_through(node)
        )
        dropped = scene.receivers(block.node) and not scene.gets_to(trace)
        return None if filled or dropped else "with no signature"
    fixed = isinstance(given, (n.Const, n.Text)) or _is_global(scene, given)
    if not fixed or any(c.value == "signature_delta" for c in scope.find(n.Const)):
        return None
    values = {"made up"} if isinstance(given, n.Text) else literals(scene.graph, given)
    if not values:
        return None
    return "with a made-up signature" if any(values) else "with an empty signature"


def _is_global(scene: Scene, node: Node) -> bool:
    return isinstance(node, n.Name) and isinstance(scene.graph.scopes.home(node), n.Module)


def _rewrites(value: Node) -> bool:
    if isinstance(value, (n.Binary, n.Text, n.IfExp)):
        return any(map(_rewrites, value.kids))
    return isinstance(value, n.Slice) or (isinstance(value, n.Call) and value.name in _EDITING)


def _edit_of(scene: Scene, text: Node | None) -> Node | None:
    """The expression that gives a reply's thinking other text."""
    if text is None:
        return None
    for made in [
        text,
        *(lookups.sources(scene.graph, [(text, ())]) if type(text) is n.Name else ()),
    ]:
        reads = (x for x in made.walk() if (r := field_read(scene.graph, x)) and r.key == THINKING)
        whole = [x for x in reads if scene.holding(x.kids[0], BLOCK) or not _is_delta(x)]
        joins = n.last_name(made) == "join" and any(scene.holding(x, TAKEN) for x in whole)
        if whole and (_rewrites(made) or joins):
            return made
    return None


def _is_delta(read: Node) -> bool:
    return any(x.label == "delta" for x in read.walk())


def _changed_in_place(scene: Scene, block: n.Name) -> Iterator[Handling]:
    sieve = scene.sieves.of(block)
    for write in writes_through(block):
        value = write.value
        kind: HandlingKind | None = None
        if write.key == THINKING and write.action == "set" and value:
            kind = "rearranged" if _rewrites(value) or n.string_of(value) else None
        elif write.key == "signature" and write.action != "setdefault":
            removes = write.action in ("pop", "delete") or isinstance(value, n.Const)
            always = removes and any(trial.runs(write.node) for trial in sieve.trials(THINKING))
            kind = "unsigned" if always and not _is_delta(sieve.code) else None
        if kind and (calls := scene.changes_reach(block, write.key)):
            yield _change(kind, write.node, scene.requests(calls))
    dump = block.parent.parent
    excluded = entries_of(dump).get("exclude") if n.last_name(dump) == "model_dump" else None
    if excluded and "signature" in map(n.string_of, excluded.kids) and scene.receivers(dump):
        yield _change("unsigned", dump, scene.requests(scene.receivers(dump)))


def _copied_by_type(scene: Scene, block: Built) -> Iterator[Handling]:
    """`{"type": block.type}`, with members added for every type but thinking."""
    made, read = block.node, field_read(scene.graph, block.members["type"])
    if read is None or not scene.carrying(THINKING).has(read.base, ()):
        return
    sieve = scene.sieves.of(read.base)
    holders = [x for x in lookups.uses(scene.graph, made) if x in sieve.code]
    kept = [x for x in holders if not isinstance(x.parent, n.Assign) and scene.receivers(x)]
    always = any(trial.runs(x) for x in kept for trial in sieve.trials(THINKING))
    if always and not sieve.keeping(THINKING):
        yield _change("unsigned", made, scene.requests(scene.receivers(made)))


def _joins_signatures(block: Built) -> bool:
    """`signature="".join(self.parts)`, where nothing empties the list between two blocks."""
    joined, owner = block.signature, block.node.scope.scope
    parts = joined.argument(0) if isinstance(joined, n.Call) and joined.name == "join" else None
    if not isinstance(parts, n.Attribute) or n.last_name(parts.base) != "self":
        return False
    uses = [
        x for x in owner.find(n.Attribute) if x.name == parts.name and x.scope.name != "__init__"
    ]
    return not any(is_target(x) or n.last_name(x.parent) == "clear" for x in uses)
