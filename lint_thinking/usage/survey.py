"""The steps from source files to facts, in order."""

from __future__ import annotations

import gc
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from lint_thinking.facts import Facts
from lint_thinking.facts.conversation import Change, Conversation
from lint_thinking.facts.replies import Handling
from lint_thinking.findings import Location
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.program import SOURCE_BUDGET, Program
from lint_thinking.flow.sources import Sources
from lint_thinking.syntax.tree import RECURSION_LIMIT, Node, Tree
from lint_thinking.usage import relevance, routes
from lint_thinking.usage.blocks.sieves import Sieve
from lint_thinking.usage.history.drift import drifts
from lint_thinking.usage.history.edits import edits
from lint_thinking.usage.history.gaps import gaps
from lint_thinking.usage.history.history import History, group
from lint_thinking.usage.history.hoisting import hoists
from lint_thinking.usage.history.lineage import MOST_LISTS, Lineage, Send
from lint_thinking.usage.history.payload import Payload
from lint_thinking.usage.history.removals import removals
from lint_thinking.usage.history.runner import runner_changes
from lint_thinking.usage.history.settings import settings
from lint_thinking.usage.history.strays import strays
from lint_thinking.usage.history.transients import transients
from lint_thinking.usage.history.url_sources import url_sources
from lint_thinking.usage.options import Options
from lint_thinking.usage.replies import accumulators, emptiness, filters, rebuilding
from lint_thinking.usage.replies.options import dropped_options
from lint_thinking.usage.replies.reads import reads
from lint_thinking.usage.replies.retries import retries
from lint_thinking.usage.requests.variants import variants
from lint_thinking.usage.routes.call import ApiCall
from lint_thinking.usage.scene import Scene
from lint_thinking.usage.wording import note

_TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|[^/]*_test\.py$|conftest\.py$)")
_CHANGE_FINDERS = (
    drifts,
    settings,
    runner_changes,
    hoists,
    removals,
    edits,
    transients,
    gaps,
    url_sources,
)
_NEARBY_LINES = 4
#: Bytes of files that only might matter, which even a large project can have parsed.
_ALWAYS_AFFORDABLE = 600_000
_TANGLED = "its history could not be told apart from other data"
_TRANSFORMATIONS = "input_transformations"


def survey(sources: Sources, options: Options) -> Facts:
    """Tests are surveyed apart, so that their fakes never reach the program's own requests."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    facts = Facts(sdk_major=options.sdk_major)
    tests = [path for path in sources.paths if _TEST_FILE.search(path)]
    program = [path for path in sources.paths if not _TEST_FILE.search(path)]
    with _collection_paused():
        for paths in (program, tests):
            foreign = [p for p in paths if relevance.serves_another_vendor(p, sources.data(p))]
            searched = sorted(set(paths) - set(foreign))
            start, crowded = _starting_files(sources, searched, options, tests=paths is tests)
            if start:
                program_read = Program(sources, start, searched, foreign)
                _Survey(Graph(program_read, routes.SAME_DATA, crowded), options, facts).run()
    facts.handlings = _merged(facts.handlings)
    facts.watches_transformations = any(
        map(relevance.reads_transformations, map(sources.data, sources.paths))
    )
    return facts


@contextmanager
def _collection_paused() -> Iterator[None]:
    """The graph is millions of linked objects that all live to the end."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _starting_files(
    sources: Sources, paths: Sequence[str], options: Options, tests: bool
) -> tuple[list[str], bool]:
    """Smallest first, so that a bound leaves out the fewest, and whether too much might matter."""
    wrappers = [name.rpartition(".")[2].encode() for name in options.wrappers]
    texts = {path: sources.data(path) for path in paths}
    wrapping = {path for path, data in texts.items() if any(name in data for name in wrappers)}
    matters = relevance.makes_requests if tests else relevance.may_matter
    found = [path for path, data in texts.items() if path in wrapping or matters(data)]
    large = sum(map(len, texts.values())) > SOURCE_BUDGET
    if crowded := large and sum(len(texts[path]) for path in found) > _ALWAYS_AFFORDABLE:
        found = [p for p in found if p in wrapping or relevance.surely_matters(texts[p])]
    return sorted(found, key=lambda path: len(texts[path])), crowded


def _merged(handlings: list[Handling]) -> list[Handling]:
    """One for each place, with every request that it reaches."""
    found: dict[tuple[str, Location], Handling] = {}
    for handling in handlings:
        first = found.setdefault((handling.kind, handling.at), handling)
        if first is not handling:
            found[handling.kind, handling.at] = replace(
                first, requests=first.requests + handling.requests
            )
    return list(found.values())


def _distinct(changes: list[Change]) -> tuple[Change, ...]:
    """Edits of one kind within a few lines of each other are branches of one fault."""
    kept: list[Change] = []
    for change in sorted(changes, key=lambda each: (bool(each.doubt), each.at)):
        twins = (
            k
            for k in kept
            if (k.kind, k.at.path, k.models) == (change.kind, change.at.path, change.models)
        )
        if not any(abs(twin.at.line - change.at.line) <= _NEARBY_LINES for twin in twins):
            kept.append(change)
    return tuple(kept)


class _Survey:
    def __init__(self, graph: Graph, options: Options, facts: Facts) -> None:
        self._graph, self._options, self._facts = graph, options, facts

    @contextmanager
    def _contained(self, tree: Tree) -> Iterator[None]:
        """A fault of ours in one place must not cost the findings elsewhere."""
        try:
            yield
        except Exception as error:
            self._facts.failures.append((tree.path, f"{type(error).__name__}: {error}"))

    def run(self) -> None:
        calls = self._find_calls()
        scene = Scene.of(self._graph, calls)
        lineage = Lineage(scene)
        # In a large project the files that matter most must be read before the budget is spent.
        for call in (call for call in calls if not call.multi_vendor):
            with self._contained(call.site.tree):
                Payload(scene, call.values(self._graph, "messages"))
        for call in calls:
            with self._contained(call.site.tree):
                self._read_requests(scene, call)
        histories = self._histories(scene, lineage)
        linked: set[Sieve] = set()
        for history in histories:
            with self._contained(history.sends[0].call.site.tree):
                linked |= self._read_history(history)
        for call in scene.variants:
            with self._contained(call.site.tree):
                for finder in (reads, retries, dropped_options):
                    self._facts.handlings += finder(scene, call)
        understood = (h for h in histories if h.replays or h.reply_stores or not h.loaded)
        traced = {c.node for h in understood for v in h.lists for c in v.holders if c.node}
        for tree in self._graph.program.start:
            with self._contained(tree):
                self._read_unlinked(scene, tree, histories, linked, traced)
        if self._graph.program.budget_spent or self._graph.budget_spent:
            self._facts.bounds.append(
                "the project is large, so some callers and helpers were not read"
            )

    def _find_calls(self) -> list[ApiCall]:
        found: list[ApiCall] = []
        for tree in self._graph.program.start:
            with self._contained(tree):
                known = {call.site for call in found}
                calls = routes.find_calls(self._graph, tree, self._options.wrappers)
                found += [call for call in calls if call.site not in known]
        return found

    def _read_requests(self, scene: Scene, call: ApiCall) -> None:
        reading = self._transformation_reads(call)
        if models := variants(self._graph, call, self._options, reading):
            scene.variants[call] = models
            self._facts.requests += [variant.request for variant in models]
            if all(variant.request.model_id is None for variant in models):
                self._facts.unresolved.append(note(call.site, "the model is not known"))

    def _transformation_reads(self, call: ApiCall) -> tuple[Location, ...]:
        graph = self._graph
        if not graph.program.paths_with(_TRANSFORMATIONS):
            return ()
        members = [
            m for reply in graph.values(call.site) for m in graph.field(reply, _TRANSFORMATIONS)
        ]
        nodes = [node for member in members for node in graph.holders(member)]
        return tuple(
            n.at for n in nodes if n.kind in ("attr", "index") and len(graph.values(n)) == 1
        )

    def _histories(self, scene: Scene, lineage: Lineage) -> list[History]:
        sends: list[Send] = []
        for call in scene.variants:
            with self._contained(call.site.tree):
                own = [send for send in lineage.sends(call) if send.requests and send.sent]
                sends += own
                if not own:
                    self._facts.unresolved.append(
                        note(call.site, "`messages` could not be followed")
                    )
        histories = []
        for members in group(scene, lineage, sends):
            with self._contained(members[0].call.site.tree):
                histories.append(History(scene, lineage, members))
        return histories

    def _read_history(self, history: History) -> set[Sieve]:
        facts = self._facts
        continues = bool(history.reply_stores or history.foreign or history.replays)
        facts.conversations += continues
        stored_at = history.reply_stores[0][1].at if history.reply_stores else None
        found = [change for finder in _CHANGE_FINDERS for change in finder(history)]
        if len(history.lists) >= MOST_LISTS:
            found = [replace(change, doubt=change.doubt or _TANGLED) for change in found]
        changes = _distinct(found)
        facts.histories.append(
            Conversation(history.requests, changes, history.replays, continues, stored_at)
        )
        sieves = filters.linked(history)
        facts.filters += filter(None, sieves.values())
        facts.handlings += [
            *rebuilding.without_thinking(history),
            *rebuilding.rebuilt_blocks(history),
        ]
        return set(sieves)

    def _read_unlinked(
        self,
        scene: Scene,
        tree: Tree,
        histories: list[History],
        linked: set[Sieve],
        traced: set[Node],
    ) -> None:
        facts = self._facts
        facts.filters += filters.unlinked(scene, tree, linked)
        facts.handlings += emptiness.skipped_in_stream(tree)
        facts.handlings += accumulators.accumulated(scene, tree, histories)
        for function in (f for f in tree.of_kind("function") if "signature" in f.text):
            sieves = scene.sieves.within(function)
            for sieve in (sieve for sieve in sieves if sieve.thinking_test):
                facts.handlings += rebuilding.last_block_only(scene, sieve, sieves)
        facts.histories += (each for each in strays(self._graph, tree, traced) if each.changes)
