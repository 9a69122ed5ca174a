"""The branches of hand-written stream readers, found by the names of the API's deltas."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.facts.request import Request
from lint_thinking.flow.writes import is_target
from lint_thinking.syntax.tree import Node, Tree
from lint_thinking.usage.blocks.trial import is_shown, is_tested, member_read
from lint_thinking.usage.replies.events import branch_for
from lint_thinking.usage.routes.call import ApiCall
from lint_thinking.usage.scene import Scene

_CALLER_DEPTH = 3
_HELPER_DEPTH = 2


def delta_reads(tree: Tree, member: str) -> list[Node]:
    """The reads of `thinking` or `signature` under a test for the delta that carries it."""
    if f"{member}_delta" not in tree.text and f"{member.title()}Delta" not in tree.text:
        return []
    classes = [f"{prefix}{member.title()}Delta" for prefix in ("", "Beta")]
    imported = {a.name for a in tree.of_kind("alias") if a.value[1].startswith("anthropic")}
    marks = tree.named("const", f"{member}_delta")
    marks = marks + [
        node for name in classes if name in imported for node in tree.named("name", name)
    ]
    nodes = (node for mark in marks for node in branch_for(mark))
    reads = (member_read(node) for node in nodes if node.kind in ("name", "attr", "index", "call"))
    found = (read[0] for read in reads if read and read[1] == member)
    return [n for n in dict.fromkeys(found) if not is_target(n) and not _is_held(n)]


def _is_held(read: Node) -> bool:
    """`block.get("signature", "")` on the way to adding a delta to it is not the delta's."""
    statement = read.statement
    target = statement.kids[0] if statement.kind == "assign" else None
    stored_in = target.kids[0].text if target and target.kind in ("attr", "index") else None
    return stored_in is not None and read.text.startswith((f"{stored_in}.", f"{stored_in}["))


def kept_signatures(tree: Tree) -> list[Node]:
    return [n for n in delta_reads(tree, "signature") if not is_tested(n) and not is_shown(n)]


def calls_read_by(scene: Scene, reader: Node) -> list[ApiCall]:
    """The requests nearest to a function: its own, its helpers', or else its callers'."""
    level = [reader]
    for _ in range(_CALLER_DEPTH + 1):
        for depth in range(_HELPER_DEPTH + 1):
            scopes = {each for scope in level for each in _with_helpers(scene, scope, depth)}
            if found := [call for call in scene.variants if call.site.scope in scopes]:
                return found
        links = (link for scope in level for link in scene.graph.callers(scope))
        level = list(dict.fromkeys(link.site.scope for link in links))[:8]
    return []


def requests_read_by(scene: Scene, reader: Node) -> tuple[Request, ...]:
    return tuple(v.request for call in calls_read_by(scene, reader) for v in scene.variants[call])


def _with_helpers(scene: Scene, scope: Node, depth: int) -> Iterator[Node]:
    """Only the links that are known already: those to a request have all been made."""
    yield scope
    for node in scope.walk() if depth else ():
        if node.kind == "call" and node.scope is scope:
            for link in list(scene.graph.calls.from_site.get(node, ())):
                yield from _with_helpers(scene, link.function, depth - 1)
