"""Code that lets only some of a reply's blocks go back."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.facts.replies import Filter
from lint_thinking.facts.request import Request
from lint_thinking.findings import Fix, Replacement
from lint_thinking.flow.classes import class_of
from lint_thinking.flow.control import guards, tests_of
from lint_thinking.flow.evaluation import truth
from lint_thinking.flow.values import Value
from lint_thinking.syntax.tree import Node, Tree
from lint_thinking.usage.blocks import own_types
from lint_thinking.usage.blocks.kinds import Insertion
from lint_thinking.usage.blocks.predicates import accepts, predicate_of
from lint_thinking.usage.blocks.samples import EMPTY, EVERY_TYPE, OPTIONAL, REDACTED, THINKING
from lint_thinking.usage.blocks.sieves import Sieve, sink_of
from lint_thinking.usage.history.history import History
from lint_thinking.usage.replies.accumulators import without_redacted
from lint_thinking.usage.scene import Scene

_WIRE_WORDS = re.compile(
    r"anthropic|claude|tool_use|signature_delta|reasoningContent", re.IGNORECASE
)


def linked(history: History) -> dict[Sieve, Filter | None]:
    """The loops that fill the content of a request's assistant turns."""
    scene = history.scene
    found: dict[Sieve, Filter | None] = {}
    optional = frozenset(kind for request in history.requests for kind in _optional_types(request))
    asked = EVERY_TYPE | optional
    groups: dict[tuple[Node, str], list[tuple[Sieve, Value, Insertion]]] = {}
    for value, insertion in history.payload.insertions:
        loop = insertion.loop
        sieve = scene.sieves.of_loop(loop) if loop and not insertion.merges else None
        if loop and sieve:
            groups.setdefault((loop.scope, loop.kids[1].text), []).append((sieve, value, insertion))
    for members in groups.values():
        keeps = {kind for sieve, _, each in members for kind in _kept(scene, sieve, each, asked)}
        if any(use.overwritten for sieve, _, _ in members for use in sieve.keeping(THINKING)):
            keeps |= {THINKING, EMPTY}
            keeps |= {REDACTED for sieve, _, _ in members if sieve.handles_redacted}
        sieve, _, insertion = next((m for m in members if m[0].thinking_test), members[0])
        offered = scene.kinds.offered(insertion.loop, sieve) if insertion.loop else EVERY_TYPE
        blocks = (block for _, value, _ in members for block in scene.graph.field(value))
        if REDACTED not in keeps and any(_carries_redacted_data(scene, block) for block in blocks):
            offered -= {REDACTED}  # The application's own types spell it some other way.
        # A loop may fill this list with tool calls and keep its thinking somewhere else.
        found |= {each: None for each, _, _ in members if keeps & {THINKING} or not _signs(each)}
        if (
            sieve in found
            and keeps
            and THINKING in offered
            and (sieve.thinking_test or THINKING in keeps)
        ):
            found[sieve] = _filter(
                scene, sieve, frozenset(keeps), offered & EVERY_TYPE | optional, history.requests
            )
    for value in dict.fromkeys(value for value, _ in history.payload.insertions):
        if predicate := predicate_of(scene.graph, scene.sieves, value):
            found[predicate] = _by_predicate(history, predicate, value, optional)
    return found


def _by_predicate(
    history: History, predicate: Sieve, value: Value, optional: frozenset[str]
) -> Filter:
    offered = history.scene.kinds.of_lists(value.sources[0]) & EVERY_TYPE | optional
    keeps = frozenset(kind for kind in offered if accepts(predicate, kind))
    place = predicate.thinking_test.parent if predicate.thinking_test else value.node
    return Filter(place.at, keeps, offered - keeps, history.requests)


def _signs(sieve: Sieve) -> bool:
    return any(use.member == "signature" for use in sieve.uses(THINKING))


def _optional_types(request: Request) -> Iterator[str]:
    paths = ("tools.server", "context_management.edits")
    options = [name for path in paths for choice in request.choices(path) for name in choice.names]
    options += ["mcp_servers" for choice in request.choices("mcp_servers") if choice.sent]
    for start, kinds in OPTIONAL.items():
        yield from kinds if any(option.startswith(start) for option in options) else ()


def _builds(scene: Scene, block: Value, kind: str) -> bool:
    return kind in (scene.kinds.written_types(block) or ())


def _carries_redacted_data(scene: Scene, block: Value) -> bool:
    return _builds(scene, block, REDACTED) and any(
        e.key in ("data", "reasoningContent") for e in block.entries
    )


def _kept(scene: Scene, sieve: Sieve, insertion: Insertion, kinds: frozenset[str]) -> Iterator[str]:
    node = insertion.node
    rebuilds = any(_builds(scene, block, THINKING) for block in scene.graph.values(node))
    for kind in kinds:
        uses, reached = sieve.keeping(kind), sieve.trial(kind).may_reach(node)
        # A block that is rebuilt with no signature is kept, though not intact.
        if rebuilds and kind in (THINKING, EMPTY) and not sieve.keeping(THINKING):
            uses = sieve.uses(kind)
            if reached and sieve.thinking_test and not sieve.trial("text").may_reach(node):
                yield kind
        direct = any(use.gives(node) for use in uses)
        if direct or (reached and any(sink_of(use.top) is None for use in uses)):
            yield kind


def _filter(
    scene: Scene,
    sieve: Sieve,
    keeps: frozenset[str],
    offered: frozenset[str],
    requests: tuple[Request, ...],
    replayed: bool = True,
) -> Filter:
    test, code = sieve.thinking_test, sieve.unit.code
    if test and test.scope.kind != "function" and test not in code:
        test = None  # A shared constant, which is not the line to change.
    place = test.parent if test and test.parent.kind in ("compare", "call") else test
    place = place or (code if code.kind == "comp" else code.kids[code.kind != "while"])
    emptiness = _emptiness_test(sieve) if EMPTY not in keeps else None
    own = own_types.is_tested_by(scene.graph, sieve)
    if own and own_types.cover_redacted(scene.graph, sieve):
        keeps, offered = keeps - {REDACTED}, offered - {REDACTED}
    elif own and THINKING not in keeps and not own_types.have_redacted_class(scene.graph):
        keeps -= {REDACTED}
    return Filter(
        place.at,
        keeps,
        offered - keeps,
        requests,
        replayed,
        emptiness.at if emptiness else None,
        _widening(sieve),
        sieve.unit.scope.at,
        own,
    )


def _emptiness_test(sieve: Sieve) -> Node | None:
    """The test that a thinking block passes and an empty one fails."""
    trial = sieve.trial(EMPTY)
    if trial.dropping_test:
        return trial.dropping_test
    reads = [
        n.parent
        for n in trial.literals
        if n.value == THINKING and n.parent.kind in ("call", "index")
    ]
    uses = sieve.keeping(THINKING)
    tested = (
        guard for use in uses if use.node is use.top for guard in guards(use.node, sieve.unit.code)
    )
    failed = (g for g in tested if not any(way.value for way in truth.all_hold(trial, [g], None)))
    tests = [test for guard in failed for test in tests_of(guard)]
    own = [test for test in tests if not any(sieve.calls_helper(n) for n in test.walk())]
    return next(iter([*own[-1:], *reads, *tests]), None)


def _widening(sieve: Sieve) -> Fix | None:
    """Safe only where the blocks that pass the test are used whole."""
    literal = sieve.thinking_test
    if (
        literal is None
        or literal.kind != "const"
        or any(use.member for use in sieve.uses(THINKING))
    ):
        return None
    test, title = literal.parent, "treat `redacted_thinking` blocks the same way"
    members = r"""\.(thinking|signature)\b|[\[(]["'](thinking|signature)["']"""
    if (
        re.search(members, sieve.unit.code.text.replace(test.text, ""))
        or literal not in sieve.unit.code
    ):
        return None
    twin = literal.text.replace(THINKING, REDACTED)
    if test.kind == "compare" and literal is test.kids[1]:
        gap = test.tree.text[test.kids[0].end : literal.start]
        if gap.strip() in ("==", "!="):
            operator = " in " if test.value == "==" else " not in "
            at = test.tree.locate(test.kids[0].end, literal.end)
            return Fix(title, True, (Replacement(at, f"{operator}({literal.text}, {twin})"),))
    elif test.kind != "compare":
        joint = " | " if test.kind == "is_value" else ", "
        return Fix(title, True, (Replacement(literal.at, f"{literal.text}{joint}{twin}"),))
    return None


def unlinked(scene: Scene, tree: Tree, seen: set[Sieve]) -> Iterator[Filter]:
    """Where no request is in reach, a kept signature shows that blocks are on their way back."""
    if "hinking" not in tree.text and "reasoningContent" not in tree.text:
        return
    for scope in (*tree.of_kind("function"), tree.root):
        if "hinking" not in scope.text and "reasoningText" not in scope.text:
            continue
        sieves = scene.sieves.within(scope)
        for sieve in sieves:
            if sieve not in seen and sieve.thinking_test:
                yield from _judged_alone(scene, sieve, sieves)
    yield from without_redacted(scene, tree)


def _judged_alone(scene: Scene, sieve: Sieve, siblings: list[Sieve]) -> Iterator[Filter]:
    scope = sieve.unit.scope
    keeps = {kind for kind in (THINKING, EMPTY, REDACTED, "text") if sieve.keeping(kind)}
    signs = _signs(sieve)
    if sieve.unit.is_stream_start and handles_signature_deltas(scope) and THINKING not in keeps:
        keeps, signs = keeps | {THINKING, EMPTY}, True
    if THINKING in keeps and (_is_handled_nearby(scene, sieve, siblings)):
        keeps.add(REDACTED)
    if signs and is_also_kept_whole(scene, sieve):
        return
    offered = frozenset({THINKING, EMPTY, REDACTED})
    code = sieve.unit.code
    takes_a_block = code.kind != "function" or any(
        sieve.unit.subject.startswith(p.name) for p in code.kids[1].kids
    )
    if signs and takes_a_block and _WIRE_WORDS.search(scope.tree.text):
        yield _filter(scene, sieve, frozenset(keeps), offered, ())
    elif not signs and (sieve.passes_whole(THINKING) or sieve.strips_thinking):
        into_turn = _goes_into_a_turn(scene, sieve)
        if into_turn or (scene.graph.program.small and _is_loose(scene, sieve)):
            yield _filter(scene, sieve, frozenset(keeps), offered, (), replayed=False)


def is_also_kept_whole(scene: Scene, sieve: Sieve) -> bool:
    """Whether the reply that a loop takes apart also goes into a message as it came."""
    code, graph = sieve.unit.code, scene.graph
    values = graph.values(code.kids[1]) if code.kind == "for" else []
    contents = (value for value in values if scene.replies.part(value) == "content")
    for node in (node for content in contents for node in graph.holders(content)):
        copy = scene.sieves.of_loop(node.parent) if node.parent.kind == "clause" else None
        if copy and copy.passes_whole(REDACTED) and copy.passes_whole("text"):
            node = node.parent.parent
        if node.parent.kind == "pair" and node.parent.kids[0].value == "content":
            return True
    return False


def handles_signature_deltas(scope: Node) -> bool:
    return "signature_delta" in (class_of(scope) or scope).text or "SignatureDelta" in scope.text


def _is_handled_nearby(scene: Scene, sieve: Sieve, siblings: list[Sieve]) -> bool:
    if any(
        other is not sieve and other.handles_redacted and not other.strips_thinking
        for other in siblings
    ):
        return True
    code = sieve.unit.code
    literals = (node.text for node in code.walk() if node.kind == "dict")
    if any(REDACTED in text and re.search(r"""["']data["']""", text) for text in literals):
        return True
    callers = (
        [link.site.scope for link in scene.graph.callers(code)] if code.kind == "function" else []
    )
    if any("redacted" in caller.text.lower() for caller in callers if caller.kind == "function"):
        return True
    elsewhere = sieve.unit.scope.text.replace(code.text, "") if code.kind != "function" else ""
    return bool(re.search(r"""["']redacted_thinking|RedactedThinking""", elsewhere))


def _goes_into_a_turn(scene: Scene, sieve: Sieve) -> bool:
    code = sieve.unit.code
    return code.kind == "comp" and any(
        "content" in (outer.kids[0].text if outer.kind in ("pair", "assign") else "")
        for outer in code.ancestors()
    )


def _is_loose(scene: Scene, sieve: Sieve) -> bool:
    """Whether nothing shows where the kept blocks go."""
    code, graph = sieve.unit.code, scene.graph
    made = [code] if code.kind == "comp" else [
        sink.kids[0].kids[0] for use in sieve.keeping(THINKING) + sieve.keeping("text")
        if (sink := sink_of(use.top)) and sink.kind == "call"
    ]  # fmt: skip
    holders = [
        n for node in made for v in graph.values(node) if v.kind == "list" for n in graph.holders(v)
    ]
    shown = any(
        node.parent.kind in ("for", "clause", "index")
        or node.parent.name in ("len", "print", "next", "sum", "any")
        for node in holders
    )
    return bool(holders) and not shown
