"""A reply's blocks that go back in another order, or fewer than they came."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from lint_thinking.domains.blocks.buckets import bucket_of, has_only_buckets, may_send_verbatim
from lint_thinking.domains.blocks.filters import is_kept_whole_too, origins_of, outermost
from lint_thinking.domains.blocks.scene import Scene
from lint_thinking.facts.replies import Handling
from lint_thinking.flow.cells import Path
from lint_thinking.flow.mutations import mutations
from lint_thinking.flow.states import State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.blocks import TEXT, THINKING, THINKING_FIELD, TOOL_USE, own_kind
from lint_thinking.map.replies import BLOCK, CONTENT, SIGNATURE
from lint_thinking.map.sieves import Sieve, Use
from lint_thinking.map.wording import note
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import extent, loops_around
from lint_thinking.syntax.fields import ANY, ITEM, entries_of, read_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned
from lint_thinking.syntax.tree import remembered

#: An expression that goes into a list: one block, or with `(ITEM,)` a list of them.
_Insertion = tuple[Node, Path]
_REGROUPED = "a reply's blocks are regrouped by type"


def rearranged(scene: Scene) -> Iterator[Handling]:
    single = [found for sieve in outermost(scene) if (found := _one_only(scene, sieve))]
    yield from single
    splitters = {s: _set_apart(scene, s) for s in outermost(scene) if _splits(scene, s)}
    serializers = [b.node.scope for b in scene.built if b.kind == THINKING and b.wire]
    serializers += [link.site.scope for scope in serializers for link in scene.graph.callers(scope)]
    lists = (made for scope in dict.fromkeys(serializers) for made in _lists_made(scope))
    is_found = bool(single)
    for node in dict.fromkeys((*scene.sent((ITEM,)), *lists)):
        if sorting := _sorting(scene, node):
            what = "a reply's blocks are sorted by type"
            yield Handling("rearranged", sorting.at, what, scene.requests(scene.receivers(node)))
        elif splitters and not single and (found := _regrouped(scene, node, splitters)):
            is_found = True
            yield found
    if not is_found and has_only_buckets(scene):
        yield from islice(_joined_from_buckets(scene), 1)


def _joined_from_buckets(scene: Scene) -> Iterator[Handling]:
    starts = (each.value for each in scene.graph.program.all(n.Assign))
    for made in (x for x in starts if isinstance(x, (n.List, n.Comprehension, n.Binary))):
        if not isinstance(made.scope, n.Function) or not _spells_thinking(made.scope):
            continue
        added = _insertions(scene, made)
        kinds = [(bucket_of(scene, x, bool(path)), place) for (x, path), place in added.items()]
        thoughts, calls = ([p for k, p in kinds if k == kind] for kind in (THINKING, TOOL_USE))
        apart = (t for t in thoughts for call in calls if _are_added_apart(scene, made, t, call))
        thought = next(apart, None)
        if thought and not scene.is_foreign(made) and not may_send_verbatim(made.scope):
            calls_near = scene.receivers(made) or scene.near(made) or scene.calls
            place = _place_of(made, thought)
            yield Handling("rearranged", place.at, _REGROUPED, scene.requests(calls_near))


@remembered
def _spells_thinking(scope: Node) -> bool:
    words = (n.last_name(x) or n.string_of(x) or "" for x in scope.walk())
    return any(THINKING_FIELD.fullmatch(word) or own_kind(word) == THINKING for word in {*words})


def _loops_since(made: Node, added: Node) -> list[Node]:
    return [extent(loop) for loop in loops_around(added) if made not in extent(loop)]


def _are_added_apart(scene: Scene, made: Node, thought: Node, call: Node) -> bool:
    """One after the other, and not by turns in one loop."""
    if {thought.scope, call.scope} != {made.scope}:
        return False
    flow = scene.graph.scopes.flow(made.scope)
    in_turn = flow.reaches(thought, call, [made]) or flow.reaches(call, thought, [made])
    shares_a_loop = any(call in loop for loop in _loops_since(made, thought))
    return not shares_a_loop and (in_turn or call in thought.statement)


def _place_of(made: Node, thought: Node) -> Node:
    loops = _loops_since(made, thought)
    return loops[-1].kids[0] if loops else made if thought in made else thought


def _lists_made(scope: n.Scope) -> list[Node]:
    """Those written out, and what else a variable that is appended to starts as."""
    filled = {
        call.receiver.label for call in scope.own(n.Call) if call.receiver and call.name == "append"
    }
    starts = (assigned(binding) for binding in scope.own(n.Bind) if binding.name in filled)
    return [*scope.own(n.List), *filter(None, starts)]


def _one_only(scene: Scene, sieve: Sieve) -> Handling | None:
    """A loop that keeps one thinking block or signature, however many the reply has."""
    uses, origins = sieve.keeping(THINKING), origins_of(scene, sieve)
    if not uses or not origins or not sieve.source or not scene.holding(sieve.source, CONTENT):
        return None
    code = sieve.code
    if joined := next((use for use in uses if use.member and _is_joined(use)), None):
        what = "the signatures of a reply's thinking blocks are joined into one"
        return Handling("rearranged", joined.top.at, what, scene.requests(origins))
    takes_first = n.last_name(code.parent) == "next" and not sieve.keeping(TOOL_USE)
    if not takes_first and not all(_is_overwritten(scene, use, code) for use in uses):
        return None
    if not any(use.member or scene.receivers(use.node) for use in uses):
        return None
    others = [s for s in scene.sieves.all if s is not sieve and s.subject.scope is code.scope]
    if any(s.keeping(THINKING) for s in others):
        return None
    if any(use.member for use in uses) and is_kept_whole_too(scene, sieve, origins):
        return None
    what = "only one of a reply's thinking blocks or signatures is kept"
    return Handling("rearranged", uses[0].top.at, what, scene.requests(origins))


def _is_joined(use: Use) -> bool:
    """`signatures.append(block.signature)`, and then `"".join(signatures)`"""
    call = use.node.parent
    if not isinstance(call, n.Call) or call.name != "append" or not call.receiver:
        return False
    joins = (each.argument(0) for each in call.scope.own(n.Call) if each.name == "join")
    return any(each and each.form == call.receiver.form for each in joins)


def _is_overwritten(scene: Scene, use: Use, loop: Node) -> bool:
    statement = use.top.statement
    target = root = statement.kids[0]
    if not isinstance(statement, (n.Assign, n.Augment)) or not isinstance(loop, n.For):
        return False
    if isinstance(statement, n.Augment) and not use.member:
        return False
    while read := read_of(root):
        if read.key in (ANY, ITEM):
            return False
        root = read.base
    mentions = [x for x in loop.body.walk() if x.form == root.form and x not in statement]
    if isinstance(root, n.Bind):
        return not any(type(x) is n.Name and not _is_test_of_buffer(x) for x in mentions)
    bindings = scene.graph.scopes.reaching(root) if isinstance(root, n.Name) else []
    reread = any(x.form == target.form for x in loop.body.find(type(target)) if x not in statement)
    return bool(bindings) and not reread and not any(binding in loop for binding in bindings)


def _is_test_of_buffer(name: Node) -> bool:
    return isinstance(name.parent, (n.Compare, n.Not, n.Arm))


def _sorting(scene: Scene, node: Node) -> Node | None:
    calls = [write.node for write in writes_through(node) if write.action == "sort"]
    for call in calls or [node] * (isinstance(node, n.Call) and node.name == "sorted"):
        key = entries_of(call).get("key")
        words = {x.label for code in (scene.helpers(key, 1) if key else ()) for x in code.walk()}
        # A sort is stable, so one that only brings results forward leaves a reply as it was.
        only_results = "tool_result" in words and words.isdisjoint((THINKING, TEXT, TOOL_USE))
        if "type" in words and not only_results and _holds(scene, (node, (ITEM,)), THINKING):
            return call
    return None


def _splits(scene: Scene, sieve: Sieve) -> bool:
    """Whether it sets a turn's thinking apart from its tool calls."""
    thinking, calls = (
        {_list_of(use) for use in sieve.keeping(kind)} for kind in (THINKING, TOOL_USE)
    )
    return bool(thinking) and thinking.isdisjoint(calls) and not scene.is_foreign(sieve.subject)


def _list_of(use: Use) -> object:
    """What the block is added to; None stands for the result, or anything else."""
    for outer in use.top.ancestors():
        if isinstance(outer, n.Comprehension):
            return outer
        if isinstance(outer, n.Call) and outer.name == "append" and outer.receiver:
            return outer.receiver.form
    return None


def _holds(scene: Scene, insertion: _Insertion, kind: str) -> bool:
    node, path = insertion
    found = ((s.tag, s.path) for s in scene.carrying(kind).by_cell.get(node, ()))
    return any(each in ((BLOCK, path), (CONTENT, path[1:] if path else None)) for each in found)


def _insertions(scene: Scene, made: Node) -> dict[_Insertion, Node]:
    """What a list is made with and given afterwards, each with its place in that function."""
    found: list[_Insertion] = []
    if isinstance(made, n.Binary):
        found += [(kid, (ITEM,)) for kid in made.kids]
    elif isinstance(made, n.List):
        found += [(k.value, (ITEM,)) if isinstance(k, n.Star) else (k, ()) for k in made.kids]
    elif isinstance(made, n.Comprehension):
        found.append((made.element, ()))
    elif isinstance(made, n.Call) and made.name in ("list", "deepcopy") and made.arguments:
        found.append((made.arguments[0], (ITEM,)))
    elif isinstance(made.parent, n.Assign) and made is made.parent.value:
        found.append((made, (ITEM,)))
    places = {each: each[0] for each in found}
    target = made.parent.kids[0]
    if isinstance(made.parent, n.Assign) and isinstance(target, n.Bind):
        uses = (
            e.target for e in scene.graph.outgoing.get(target, ()) if isinstance(e.target, Node)
        )
        for site, write in (each for use in uses for each in mutations(scene.graph, use)):
            if write.value and write.key == ITEM:
                is_here = site is write.node
                places[write.value, (ITEM,) * write.merges] = write.value if is_here else site
    return places


def _regrouped(scene: Scene, made: Node, splitters: dict[Sieve, Trace]) -> Handling | None:
    added = {} if scene.is_foreign(made) else _insertions(scene, made)
    places = {node: place for (node, _), place in added.items()}
    thinking, calling = ([x[0] for x in added if _holds(scene, x, k)] for k in (THINKING, TOOL_USE))
    # With no trace from a parser to a serializer, the name of a field still links them.
    fields = {key for trace in splitters.values() for s in trace.states for key in s.path}
    thinking += [x for x, _ in added if _field_of(x) in fields - {ITEM, ANY, "content"}]
    made_up = [b.node for b in scene.built_in(places, THINKING) if not b.signature]
    thoughts = [node for node in thinking if node not in calling + made_up]
    calls = [places[node] for node in calling if node not in thinking]
    for value, call in ((value, call) for value in thoughts for call in calls):
        thought = places[value]
        if not _are_added_apart(scene, made, thought, call):
            continue
        if split := next((s for s in splitters if _feeds(scene, s, splitters[s], value)), None):
            related = (note(split.subject, "they are set apart here"),)
            requests = scene.requests(scene.receivers(made))
            return Handling(
                "rearranged", _place_of(made, thought).at, _REGROUPED, requests, related
            )
    return None


def _field_of(node: Node) -> str | None:
    read = read_of(node.kids[0] if isinstance(node, n.BoolOp) else node)
    return read.key if read else None


def _set_apart(scene: Scene, sieve: Sieve) -> Trace:
    uses = sieve.keeping(THINKING)
    starts = [State(use.node, (), SIGNATURE if use.member else BLOCK) for use in uses]
    return scene.replies.follow(THINKING, starts)


def _feeds(scene: Scene, sieve: Sieve, trace: Trace, thought: Node) -> bool:
    """Whether this is where the thinking was set apart, with no verbatim list kept beside it."""
    origins = origins_of(scene, sieve)
    traced = any(map(trace.has, thought.walk()))
    walked = [loop.source for loop in loops_around(thought) if not isinstance(loop, n.While)]
    keys = [_field_of(x) for x in (thought, *walked[:1]) if any(map(n.string_of, x.walk()))]
    asked = [key for key in keys if key and THINKING_FIELD.fullmatch(key)]
    if asked and not traced and not any(map(scene.is_given, asked)):
        return False  # The serializer looks for a key that no message has.
    linked = traced or not set(scene.receivers(thought) or scene.near(thought)).isdisjoint(origins)
    return linked and not is_kept_whole_too(scene, sieve, origins)
