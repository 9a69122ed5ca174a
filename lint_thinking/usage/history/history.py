"""One conversation: its requests, its lists, and where replies join them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from operator import eq

from lint_thinking.facts.request import Request
from lint_thinking.flow.changes.cause import Cause, Question
from lint_thinking.flow.changes.walk import find_cause
from lint_thinking.flow.heap import SESSION_STATE
from lint_thinking.flow.lifetime import Lifetime
from lint_thinking.flow.onward import leads_to
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import ITEMS, Write
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.samples import THINKING
from lint_thinking.usage.history.lineage import EDITORS, Edge, Lineage, Send
from lint_thinking.usage.history.own_types import (
    is_looked_up,
    is_own_reply,
    storage_reads,
    thinking_holders,
)
from lint_thinking.usage.history.payload import (
    Payload,
    holds_thinking,
    parts_of,
    reaches_reply,
    roles_of,
)
from lint_thinking.usage.scene import Scene

#: Marks that the prefix check ignores.
CACHE_WORDS = ("cache_control", "cachePoint")
_THINKING_WORDS = re.compile("thinking_blocks|redacted_thinking")
_TEXT_ONLY = re.compile(r"\[str, ?str\]|\[str\]")


def group(scene: Scene, lineage: Lineage, sends: list[Send]) -> list[list[Send]]:
    """Sends that can resend one stored list belong to one conversation."""
    lists = {send: _stored_lists(scene, lineage, send) for send in sends}
    users = defaultdict(list)
    for send in sends:
        for value in lists[send]:
            users[value].append(send)
    groups, waiting = [], {send: place for place, send in enumerate(sends)}
    for first in sends:
        members = {first: waiting.pop(first)} if first in waiting else {}
        queue = list(members)
        for send in queue:
            joined = [o for value in lists[send] for o in users.pop(value, ()) if o in waiting]
            members |= {other: waiting.pop(other) for other in dict.fromkeys(joined)}
            queue += joined
        groups.append(sorted(members, key=members.__getitem__))
    return list(filter(None, groups))


def _stored_lists(scene: Scene, lineage: Lineage, send: Send) -> set[Value]:
    answered = {
        v
        for v in send.lists
        if any(reaches_reply(scene, i.node) for i in lineage.own_insertions(v))
    }
    roots = {value for value in send.lists if not lineage.edges(value)}
    return answered | {v for v in roots if v.node.scope.value == "__init__"} if answered else roots


class History:
    def __init__(self, scene: Scene, lineage: Lineage, sends: list[Send]) -> None:
        self.scene, self.graph, self.lineage, self.sends = scene, scene.graph, lineage, sends
        self.lists = {value: None for send in sends for value in send.lists}
        self.edges = [e for v in self.lists for e in lineage.edges(v) if e.source in self.lists]
        self.payload = Payload(scene, [value for send in sends for value in send.sent])
        added = [(v, each.node) for v in self.lists for each in lineage.own_insertions(v)]
        added = [(value, node) for value, node in added if not self._is_moved(node)]
        #: Where a message that holds a reply's thinking is put into a list.
        self.thinking_stores = [(v, node) for v, node in added if holds_thinking(scene, node)]
        self.reply_stores = self.thinking_stores or self._converted_stores(added)

    def _converted_stores(self, added: list[tuple[Value, Node]]) -> list[tuple[Value, Node]]:
        converted = {edge.derived for edge in self.edges if edge.loop}
        if not self.payload.builds_thinking:
            return [(v, n) for v, n in added if v not in converted and reaches_reply(self.scene, n)]
        holders = thinking_holders(self.graph, self.payload)
        sent = {value for send in self.sends for value in send.sent}
        return [
            (value, node)
            for value, node in added
            if not (value in converted and (value in sent or node.scope is value.node.scope))
            and node not in value.node
            and is_own_reply(self.scene, node, holders)
        ]

    def _is_moved(self, message: Node) -> bool:
        """Whether a message only comes from another of the lists."""
        values = self.graph.values(message)
        if any(value.kind == "instance" for value in values) and is_looked_up(self.graph, message):
            return True
        unknown = (value for value in values if value.kind == "opaque")
        return any(v.path[-1:] == (ITEMS,) and not self.scene.replies.call_of(v) for v in unknown)

    @cached_property
    def requests(self) -> tuple[Request, ...]:
        return tuple({id(r): r for send in self.sends for r in send.requests}.values())

    @cached_property
    def foreign(self) -> list[Value]:
        """Histories that an unknown caller holds."""
        return [v for v in self._unknown if v.root.node.kind in ("param", "module")]

    @cached_property
    def loaded(self) -> list[Value]:
        """Histories that come from a file, a database or another package."""
        return [
            v for v in self._unknown if v.root.node.kind == "call" and v.node.name not in EDITORS
        ]

    @property
    def _unknown(self) -> list[Value]:
        return [value for value in self.lists if value.kind == "opaque"]

    @cached_property
    def is_adapter(self) -> bool:
        intact = [
            v for v in self.foreign if self.payload.passes_content_of(v) and not self._is_text(v)
        ]
        converts = self.payload.builds_thinking and (self.foreign or not self.reply_stores)
        return bool(intact or converts)

    def _is_text(self, value: Value) -> bool:
        parameter = value.root.node
        if parameter.kind != "param" or not parameter.kids[0]:
            return False
        classes = filter(None, map(self.graph.classes.resolve, parameter.kids[0].walk()))
        fields = [m.parent for cls in classes for m in self.graph.classes.members(cls, "content")]
        plain = any(
            f.value == "annotated"
            and re.fullmatch(r"(Optional\[)?str(\]| \| None)?", f.kids[1].text)
            for f in fields
        )
        return plain or bool(_TEXT_ONLY.search(parameter.kids[0].text))

    @cached_property
    def is_resumed(self) -> bool:
        """Whether whole replies are saved and a saved history is loaded."""
        if self.reply_stores and self.restored:
            return True
        if not any(self.payload.passes_content_of(value) for value in self.loaded):
            return False
        return bool(self.thinking_stores) or self._is_saved()

    @cached_property
    def restored(self) -> list[Node]:
        """The reads of storage from which the project's own thinking objects are made again."""
        return storage_reads(self.scene, self.payload)

    def _is_saved(self) -> bool:
        graph = self.graph
        calls = (
            call
            for tree in graph.program.mentioning("json", r"%s\.dump")
            for call in tree.of_kind("call")
        )
        for saved in (
            call.kids[1] for call in calls if call.name in ("dumps", "dump") and call.kids[1:]
        ):
            Payload(self.scene, graph.values(saved))  # Asks for the fields that could hold a reply.
            for value in graph.values(saved):
                graph.field(value, "content")
            if holds_thinking(self.scene, saved):
                return True
        return False

    @cached_property
    def replays(self) -> bool:
        rebuilt = self.payload.rebuilt_without_thinking
        in_part = any(_THINKING_WORDS.search(place.scope.text) for place in rebuilt)
        if rebuilt and not (self.payload.builds_thinking or in_part):
            return False
        stored = bool(self.thinking_stores) and THINKING in self.payload.kinds
        stored = stored or self.payload.builds_thinking
        runner = any(send.call.method == "tool_runner" for send in self.sends)
        return stored or runner or self.is_adapter or self.is_resumed

    @cached_property
    def stored(self) -> dict[Value, None]:
        """The lists that last from one request to the next."""
        seeds = [value for value, _ in self.reply_stores]
        if self.is_adapter or (self.is_resumed and not self.restored) or not seeds:
            seeds += [*self.foreign, *self.loaded]
        if not self.reply_stores:
            seeds += [v for v in self.lists if not self.lineage.edges(v) and self.graph.writes(v)]
        # A literal that wraps new messages stands for the list that it is joined to.
        joined = [e.derived for e in self.edges if e.source in seeds and self._is_wrapper(e.source)]
        seeds = [v for v in seeds if not self._is_wrapper(v) or not self._flows_on(v)] + joined
        found = dict.fromkeys(seeds)
        for seed in seeds:
            cycle = (v for v in self.lineage.closure([seed]) if seed in self.lineage.closure([v]))
            found.update(dict.fromkeys(v for v in cycle if v in self.lists))
        return found

    def _is_wrapper(self, value: Value) -> bool:
        return (
            value.node.kind in ("list", "tuple")
            and not value.sources
            and not self.graph.writes(value)
        )

    def _flows_on(self, value: Value) -> bool:
        return any(edge.source is value for edge in self.edges)

    @cached_property
    def bearing(self) -> dict[Value, None]:
        """The lists that hold sent messages: the stored ones, and what is made from them."""
        found = dict(self.stored)
        while more := [
            e.derived for e in self.edges if e.source in found and e.derived not in found
        ]:
            found.update(dict.fromkeys(more))
        return found

    @cached_property
    def parts(self) -> dict[Value, None]:
        return parts_of(self.graph, self.bearing)

    def feeds_a_stored_list(self, value: Value) -> bool:
        return value in self.lineage.closure(self.stored)

    def edges_from_history(self) -> list[Edge]:
        return [edge for edge in self.edges if edge.source in self.bearing]

    def writes(self) -> Iterator[tuple[Value, Write]]:
        return ((value, write) for value in self.bearing for write in self.graph.writes(value))

    @cached_property
    def lifetime(self) -> Lifetime:
        derived = {e.derived for e in self.edges_from_history()}
        derived -= {v for v in derived if self._is_refilled_only(v)}
        seeds = [e.source for e in self.edges if e.derived in self.stored and self._seeds(e)]
        born = [v for v in (*self.bearing, *seeds) if v not in derived and v not in self.foreign]
        born = born if self.stored else [v for v in self.lists if not self.lineage.edges(v)]
        refilled = {edge.node.scope for edge in self.edges_from_history()}
        cleared = [
            w.node for _, w in self.writes() if w.action == "clear" and w.node.scope not in refilled
        ]
        starts = [
            value.root.node for value in born if value.root.node.kind not in ("param", "module")
        ]
        lifetime = Lifetime(self.graph, [send.sites for send in self.sends], starts + cleared)
        lifetime.counts_uncalled = bool(self.reply_stores) or not (self.foreign or self.is_adapter)
        owners = (cell.owner for value in self.stored for cell in value.holders if cell.owner)
        lifetime.reruns = any(owner.path == (SESSION_STATE,) for owner in owners)
        return lifetime

    def _is_refilled_only(self, value: Value) -> bool:
        """Whether a list starts afresh, and takes old messages only through later writes."""
        made = value.node
        edges = [edge for edge in self.lineage.edges(value) if edge.source in self.bearing]
        copied = any(e.node in made or (e.loop and e.node.scope is made.scope) for e in edges)
        return value in self.stored and not copied

    def _seeds(self, edge: Edge) -> bool:
        """Whether a list is the first value of a variable that is then rebound to longer ones."""
        fresh = edge.source not in self.bearing and edge.node.kind in ("name", "attr")
        return fresh and any(value in self.stored for value in self.graph.values(edge.node))

    @cached_property
    def question(self) -> Question:
        """What can change between two requests, other than the history and the model."""
        graph = self.graph
        messages = [m for value in self.stored for m in graph.field(value) if m.kind == "dict"]
        turns = [m for m in messages if "system" not in roles_of(self.scene, m)]
        contents = frozenset(value for m in turns for value in graph.field(m, "content"))
        own = [m for value in self.stored for m in graph.field(value) if m.kind == "instance"]
        blocks = [value for m in own for value in graph.field(m, "content")]
        return Question(
            graph,
            self.lifetime,
            ignored=frozenset([*self.lists, *self.models]),
            held=frozenset(value for value in (*contents, *blocks) if value.kind == "list"),
            varying=contents if self.reply_stores else frozenset(),
            harmless_words=(*CACHE_WORDS, "defer_loading"),
        )

    @cached_property
    def models(self) -> list[Value]:
        return [value for send in self.sends for value in send.call.values(self.graph, "model")]

    def cause_of(self, node: Node) -> Cause | None:
        """Why an expression surely differs from one request to the next."""
        cause = find_cause(self.question, node)
        return None if cause is None or cause.doubt else cause

    def carries_thinking(self, send: Send) -> bool:
        return THINKING in Payload(self.scene, send.sent).kinds

    def nearest(self, places: list[Node]) -> Node:
        """Other providers' converters can take the same list; Claude's is nearest its request."""
        own = self.sends[0].call.site.tree.path.split("/")
        return max(places, key=lambda node: sum(map(eq, node.tree.path.split("/"), own)))

    def loading_sites(self) -> list[Node]:
        """The call that reads a saved history, and the calls that lead to it."""
        reads = self.restored or [value.root.node for value in self.loaded]
        return [*reads, *(site for read in reads for site in self.lifetime.sites_of(read.scope))]

    def keeps_reply(self, send: Send) -> bool:
        """Whether this request's reply joins the history. If not, it is a side request."""
        return not self.reply_stores or send in self._main_sends

    @cached_property
    def _main_sends(self) -> list[Send]:
        stores = [node for _, node in self.reply_stores]
        found = [
            send
            for send in self.sends
            if any(
                leads_to(self.graph, site, stores, site is send.sites[-1]) for site in send.sites
            )
        ]
        # Where the way back is too tangled to follow, the plain requests are the main ones.
        plain = [
            send
            for send in self.sends
            if send.call.method != "count_tokens" and not self._adds_a_message(send)
        ]
        return found or plain

    def _adds_a_message(self, send: Send) -> bool:
        copies = (
            value for value in send.lists if value in self.bearing and value not in self.stored
        )
        return any(
            edge.source not in self.bearing
            for value in copies
            for edge in self.lineage.edges(value)
        )
