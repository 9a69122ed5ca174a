"""The steps from source files to facts, in order: choose files, link them, map, and judge."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from lint_thinking.domains import blocks
from lint_thinking.domains.agents import agent_changes
from lint_thinking.domains.attribution import of_this_history
from lint_thinking.domains.context import Context
from lint_thinking.domains.gaps import gaps
from lint_thinking.domains.outlines import outline_of, outline_of_runner
from lint_thinking.domains.prompts import reasoning_requests
from lint_thinking.domains.runner import runner_changes
from lint_thinking.domains.sequence.changes import list_changes
from lint_thinking.domains.sequence.parts import parts_of
from lint_thinking.domains.sequence.unlinked import unlinked_changes
from lint_thinking.domains.transplants import transplants
from lint_thinking.domains.variation.fields import FieldChanges
from lint_thinking.facts import Facts
from lint_thinking.facts.conversation import Change, Conversation, Kind
from lint_thinking.facts.request import Request
from lint_thinking.flow.build import build_graph
from lint_thinking.flow.cells import node_of
from lint_thinking.flow.program import Program
from lint_thinking.flow.sources import Sources
from lint_thinking.flow.tokens import MOST_OBJECTS
from lint_thinking.flow.trace import Trace
from lint_thinking.map import requests, routes, selection
from lint_thinking.map.conversations import Conversations
from lint_thinking.map.declared import cells_named
from lint_thinking.map.frameworks.agent import Agent
from lint_thinking.map.frameworks.histories import with_agents
from lint_thinking.map.frameworks.wiring import wire_agents
from lint_thinking.map.history import History, by_list, reached
from lint_thinking.map.inputs import files_behind
from lint_thinking.map.options import Options
from lint_thinking.map.persistence import loads_into
from lint_thinking.map.quoting import note
from lint_thinking.map.relevance import TOPICS
from lint_thinking.map.replay import weigh_replay
from lint_thinking.map.replies import Replies
from lint_thinking.map.routes.agents import calls_of
from lint_thinking.map.routes.call import AGENT
from lint_thinking.map.seams import unlink_other_vendors
from lint_thinking.map.timing import Timing
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.tree import RECURSION_LIMIT

_NO_CLAUDE = "this call serves several vendors, and no Claude model is seen to reach it"
_SET_ASIDE = f"{_NO_CLAUDE}; name one with `--assume-model`"
_OVER_BUDGET = "a question about this code went past its budget, so its answer is unknown"


def analyse(sources: Sources, options: Options) -> Facts:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    facts = Facts(sdk_major=options.sdk_major)
    with _collection_paused():
        for program in selection.programs(sources, options, facts.bounds):
            if program.trees:
                with _contained(facts, program.trees[0].root):
                    _Analysis(program, options, facts).run()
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


@contextmanager
def _contained(facts: Facts, place: Node) -> Iterator[None]:
    """A fault of ours in one place must not cost the findings elsewhere."""
    try:
        yield
    except Exception as error:
        facts.failures.append((place.tree.path, f"{type(error).__name__}: {error}"))


class _Analysis:
    def __init__(self, program: Program, options: Options, facts: Facts) -> None:
        self._options, self._facts = options, facts
        self._agents: list[Agent] = []
        self._graph = build_graph(
            program, routes.SAME_DATA, TOPICS, lambda flow: self._agents.extend(wire_agents(flow))
        )
        #: The calls that cannot go to Claude.
        self._elsewhere: dict[routes.ApiCall, tuple[Request, ...]] = {}
        self._calls: dict[routes.ApiCall, tuple[Request, ...]] = {}

    def run(self) -> None:
        graph, facts, calls = self._graph, self._facts, self._calls
        self._name_crowded_files()
        self._read_requests()
        other_vendors = unlink_other_vendors(graph, calls)
        facts.inputs.append(
            partial(files_behind, graph, {call.site: call for call in reversed(calls)})
        )
        replies = Replies(graph, calls)
        first = next(iter(calls)).site if calls else graph.program.trees[0].root
        histories: list[History] = []
        with _contained(facts, first):
            histories = self._find_histories(replies)
        for history in histories:
            with _contained(facts, node_of(history.homes[0].cell) if history.homes else first):
                timing = Timing(history)
                parts = parts_of(history, timing)
                self._judge(Context(graph, history, timing, replies, parts, other_vendors))
        with _contained(facts, first):
            blocks.judge(graph, calls | self._elsewhere, replies, histories, facts)
        with _contained(facts, first):
            facts.conversations += transplants(graph, calls, replies)
        with _contained(facts, first):
            facts.handlings += (
                *requests.handlings(graph, calls),
                *reasoning_requests(graph, calls),
            )
            facts.watches_transformations |= requests.watches_transformations(graph)
            facts.caches_prompts |= requests.caches_prompts(graph)
        facts.conversations.append(Conversation((), tuple(unlinked_changes(graph, histories))))
        followed = {call for history in histories for call in history.calls}
        for call in (each for each in calls if each.method == "tool_runner"):
            changes = tuple(runner_changes(graph, call))
            facts.conversations.append(Conversation(calls[call], changes, True, True))
            if call not in followed:
                facts.understood += 1
                facts.outlines.append(outline_of_runner(graph, call))
                followed.add(call)
        facts.lone_requests += (
            note(
                call.site,
                "no reply is seen to join its `messages`, and no caller outside fills them",
            )
            for call in calls
            if call not in followed
        )
        self._name_cut_traces()

    def _name_cut_traces(self) -> None:
        paths = sorted({node.tree.path for node in self._graph.exhausted})
        self._facts.bounds += (
            f"a value in {path} spreads too far, and was followed only in part" for path in paths
        )
        places = sorted(self._graph.over_budget, key=lambda node: node.position, reverse=True)
        first = {node.tree.path: node for node in places}
        self._facts.unresolved += (note(first[path], _OVER_BUDGET) for path in sorted(first))

    def _name_crowded_files(self) -> None:
        if paths := sorted(self._graph.crowded):
            more = f" and {len(paths) - 1:,} more" if paths[1:] else ""
            self._facts.bounds.append(
                f"a variable in {paths[0]}{more} can hold over {MOST_OBJECTS} kinds of object,"
                " and the rest were not followed"
            )

    def _read_requests(self) -> None:
        graph, facts = self._graph, self._facts
        of_agents = [call for agent in self._agents for call in calls_of(graph, agent)]
        models = {call.model[0] for call in of_agents if call.model}
        direct = routes.find_calls(graph, self._options.wrappers)
        # Again afterwards, when it is known which of these calls are another vendor's too.
        unlink_other_vendors(graph, [*direct, *of_agents])
        for call in (*(each for each in direct if each.site not in models), *of_agents):
            if call.site.tree.path not in graph.program.own:
                continue
            with _contained(facts, call.site):
                if found := requests.requests_of(graph, call, self._options):
                    self._calls[call] = found
                    facts.requests += found
                    if all(request.model_id is None for request in found):
                        facts.unresolved.append(note(call.site, "the model is not known"))
                else:
                    self._elsewhere[call] = ()
                    if call.multi_vendor:
                        facts.unresolved.append(note(call.site, _NO_CLAUDE))
                        facts.lone_requests.append(note(call.site, _SET_ASIDE))

    def _find_histories(self, replies: Replies) -> list[History]:
        graph, options = self._graph, self._options
        sending = {c: r for c, r in self._calls.items() if c.method not in ("count_tokens", AGENT)}
        counts = [call for call in self._calls if call.method == "count_tokens"]
        conversations = Conversations(graph, sending)
        histories = conversations.find(replies, options.histories)
        owners = by_list(each for each in histories if each.stores)
        for history in histories:
            history.owners = owners
            history.counts = [call for call in counts if reached(history.held, [call])]
            history.loads = loads_into(graph, history.origins)
            weigh_replay(history, replies, options.replays_thinking)
        kept = {c for h in histories if h.replays and h.stores and not h.projected for c in h.calls}
        for history in histories:
            history.is_second_view = history.projected and kept >= history.calls.keys()
        sent = conversations.sent
        histories = with_agents(graph, self._agents, self._calls, sent, replies, histories)
        if (options.prompts or options.tool_lists) and not any(h.replays for h in histories):
            histories.append(
                History(
                    graph,
                    {},
                    [],
                    [],
                    Trace([]),
                    [],
                    declared=True,
                    replays=options.replays_thinking,
                )
            )
        return histories

    def _judge(self, context: Context) -> None:
        history, facts = context.history, self._facts
        fields = FieldChanges(context)
        changes = [*list_changes(context), *gaps(context)]
        changes += () if history.is_second_view else fields.changes()
        changes = list(of_this_history(context, [*changes, *agent_changes(context)]))
        advice = history.agent.framework.advice if history.agent else {}
        changes = [
            replace(each, advice=each.advice or advice.get(each.kind, "")) for each in changes
        ]
        declared: dict[Kind, tuple[str, ...]] = {
            "system": self._options.prompts,
            "tools": self._options.tool_lists,
        }
        for kind, names in declared.items():
            if cells := [cell for name in names for cell in cells_named(context.graph, name)]:
                changes += fields.declared(kind, cells)
        stored_at = history.stores[0].node.at if history.stores else None
        facts.conversations.append(
            Conversation(history.requests, _distinct(changes), history.replays, True, stored_at)
        )
        facts.understood += bool(history.homes or history.agent)
        facts.outlines.append(outline_of(context, fields.variations))


def _distinct(changes: list[Change]) -> tuple[Change, ...]:
    """One for each place and kind; a sure one before a doubtful one."""
    ranked = sorted(changes, key=lambda change: (change.at, bool(change.doubt)))
    found: dict[object, Change] = {}
    for change in ranked:
        first = found.setdefault(
            key := (change.kind, change.at, change.cause, change.models), change
        )
        if first is not change and not change.doubt:
            found[key] = replace(first, causes=(*first.causes, *change.causes))
    return tuple(found.values())
