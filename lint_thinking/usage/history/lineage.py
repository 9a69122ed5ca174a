"""The lists that a request's `messages` is made from, and the calls that bring them there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lint_thinking.facts.request import Request
from lint_thinking.flow.calls import Link, is_method
from lint_thinking.flow.control import enclosing, extent, loops_around
from lint_thinking.flow.evaluation.outcomes import Frame
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import keyword, positional
from lint_thinking.syntax.tree import Node
from lint_thinking.usage.blocks.kinds import Insertion, insertions, items_source
from lint_thinking.usage.blocks.trial import member_read, unit_of
from lint_thinking.usage.requests.fields import FieldEvaluator
from lint_thinking.usage.routes.call import ApiCall
from lint_thinking.usage.scene import Scene

#: langchain's and litellm's functions that give back part of a history.
EDITORS = ("trim_messages", "filter_messages", "merge_message_runs")
MOST_LISTS = 120
_DEEPEST_HISTORY = 3
_LONGEST_CHAIN = 6
_MOST_SENDS = 24
_ASSISTANT_TURN = re.compile(r"""["']role["']: ?["']assistant["']""")


class Edge(NamedTuple):
    derived: Value
    source: Value
    #: The expression for the source.
    node: Node
    #: The loop that takes the source's messages one at a time; None if they are taken together.
    loop: Node | None = None


@dataclass(eq=False)
class Send:
    """One request, as it is reached through one chain of calls."""

    call: ApiCall
    #: Innermost first.
    links: tuple[Link, ...]
    #: The lists that can be `messages` itself.
    sent: list[Value]
    lists: dict[Value, None]
    requests: tuple[Request, ...] = ()

    @property
    def sites(self) -> list[Node]:
        return [self.call.site, *(link.site for link in self.links)]

    @property
    def frame(self) -> Frame | None:
        frame = None
        for link in reversed(self.links):
            frame = Frame(link, frame)
        return frame


def _is_stray_option(value: Value) -> bool:
    """Unknown options that are merged into a request could hold `messages`, but do not."""
    given = value.root.node.kind in ("param", "class") or "extra_body" in value.path
    return value.kind == "opaque" and value.path[-1:] == ("messages",) and given


def _can_be_history(value: Value) -> bool:
    """Not the blocks of one of the project's own messages, nor anything deep in unknown data."""
    owners = (cell.owner for cell in value.holders if cell.key == "content" and cell.owner)
    is_content = value.kind == "list" and any(owner.kind == "instance" for owner in owners)
    return not is_content and len(value.path) <= _DEEPEST_HISTORY


def _is_fresh_in(graph: Graph, value: Value, scope: Node) -> bool:
    """Whether a list comes straight from a plain function that `scope` calls."""
    maker = value.node.scope
    plain = maker.kind == "function" and not is_method(maker)
    return plain and any(link.site.scope is scope for link in graph.callers(maker))


class Lineage:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._graph = scene, scene.graph
        self._edges: dict[Value, list[Edge]] = {}
        self._own: dict[Value, list[Insertion]] = {}
        self._sending: dict[Node, bool] = {}

    def edges(self, value: Value) -> list[Edge]:
        if value not in self._edges:
            self._edges[value], self._own[value] = [], []
            self._trace(value)
        return self._edges[value]

    def own_insertions(self, value: Value) -> list[Insertion]:
        """Those that add a new message, rather than one taken from another list."""
        self.edges(value)
        return self._own[value]

    def _trace(self, value: Value) -> None:
        made, edges = value.node, self._edges[value]
        if value.original:
            edges.append(Edge(value, value.original, made))
        taken: list[tuple[Node, Node | None]] = []
        if value.kind == "opaque" and made.name in EDITORS and not value.path:
            given = next(iter(positional(made)), keyword(made, "messages"))
            taken += [(given, None)] if given else []
        for insertion in insertions(self._graph, value):
            loop = self._converting_loop(value, insertion.node)
            source = items_source(loop) if loop else None
            if source:
                taken.append((source, loop))
            elif insertion.merges:
                taken.append((insertion.node, None))
            elif insertion.node.parent.kind != "assign":
                self._own[value].append(insertion)
        for node, loop in dict.fromkeys(taken):
            edges += [Edge(value, source, node, loop) for source in self.lists_of(node)]

    def lists_of(self, node: Node) -> list[Value]:
        found = []
        for value in self._graph.values(node):
            if value.kind == "instance":
                for method in self._graph.classes.members(value.node, "__iter__"):
                    found += self._graph.settled(self._graph.calls.result(method))
            elif value.kind in ("list", "tuple", "copy", "opaque"):
                found.append(value)
        return [v for v in found if self._scene.replies.part(v) is None and _can_be_history(v)]

    def _converting_loop(self, value: Value, node: Node) -> Node | None:
        """The outermost loop that fills a list from the messages of another."""
        made, sites = value.node, [node]
        if node.scope is not made.scope and node.scope.kind == "function":
            links = self._graph.callers(node.scope)
            sites = [*(link.site for link in links if link.site.scope is made.scope), node]
        for site in sites:
            # A loop that adds new messages to a list held elsewhere converts nothing.
            local = site.scope in (made, made.scope) or _is_fresh_in(self._graph, value, site.scope)
            for loop in reversed(loops_around(site)):
                code, unit = extent(loop), unit_of(loop)
                fills = (made is code or made not in code) and (
                    local or (unit and node.text == unit.subject)
                )
                if fills and not self._sends(code, 3) and self._takes_messages(loop):
                    return loop
        return None

    def _takes_messages(self, loop: Node) -> bool:
        unit = unit_of(loop)
        if unit is None:
            return loop.kind != "while" and loop.kids[1].name not in ("items", "zip")
        for node in unit.code.walk():
            if node.kind in ("name", "index") and node.text == unit.subject:
                read = member_read(node)
                if read is None and node.parent.kind not in ("pair", "text", "keyword"):
                    return True
                if read and read[1] in ("role", "content", "parts", "blocks", "reply"):
                    return True
                turn = enclosing(node, "dict")
                if turn and turn in unit.code and _ASSISTANT_TURN.search(turn.text):
                    return True
        return False

    def _sends(self, code: Node, depth: int) -> bool:
        if code not in self._sending:
            self._sending[code] = False
            calls = [node for node in code.walk() if node.kind == "call"]
            links = (k for call in calls for k in self._graph.calls.from_site.get(call, ()))
            self._sending[code] = any(call in self._scene.replies.calls for call in calls) or (
                depth > 0 and any(self._sends(link.function, depth - 1) for link in list(links))
            )
        return self._sending[code]

    def closure(self, start: Iterable[Value], blocked: Iterable[Value] = ()) -> dict[Value, None]:
        barred = set(blocked)
        queue = [value for value in start if value not in barred]
        found = dict.fromkeys(queue)
        for value in queue:
            for edge in self.edges(value):
                if (
                    edge.source not in found
                    and edge.source not in barred
                    and len(found) < MOST_LISTS
                ):
                    found[edge.source] = None
                    queue.append(edge.source)
        return found

    def sends(self, call: ApiCall) -> list[Send]:
        graph = self._graph
        sent = [
            v
            for v in call.values(graph, "messages")
            if v.kind not in ("scalar", "dict", "external")
        ]
        if any(value.kind != "opaque" for value in sent):
            sent = [value for value in sent if not _is_stray_option(value)]
        everything = self.closure(sent)
        watched = [*everything, *call.values(graph, "system"), *call.values(graph, "tools")]
        watched += self._mappings([node for node, path in call.expressions("messages") if path])
        parameters = {
            c.node for v in watched for c in v.holders if c.node and c.node.kind == "param"
        }
        chains = self._chains(call.site.scope, (), parameters)
        return [
            self._send(call, links, sent, everything, parameters)
            for links, _ in zip(chains, range(_MOST_SENDS), strict=False)
        ]

    def _mappings(self, nodes: list[Node]) -> dict[Value, None]:
        found: dict[Value, None] = {}
        for node in nodes:
            for value in self._graph.values(node):
                if value not in found:
                    found[value] = None
                    nodes += value.sources
        return found

    def _chains(
        self, scope: Node, links: tuple[Link, ...], wanted: set[Node]
    ) -> Iterator[tuple[Link, ...]]:
        while scope.kind == "function" and wanted.isdisjoint(scope.kids[1].kids):
            scope = scope.scope
        callers = self._graph.callers(scope) if scope.kind == "function" else []
        inside = {scope, *(link.function for link in links)}
        callers = [link for link in callers if link.site.scope not in inside]
        if not callers or len(links) >= _LONGEST_CHAIN:
            yield links
            return
        for link in callers:
            yield from self._chains(link.site.scope, (*links, link), wanted)

    def _send(
        self,
        call: ApiCall,
        links: tuple[Link, ...],
        sent: list[Value],
        everything: dict[Value, None],
        parameters: set[Node],
    ) -> Send:
        """Leaves out the lists that only other callers of the same functions pass."""
        lists: dict[Value, None] = {}
        blocked: set[Value] = set()
        for link in reversed(links):
            own = [p for p in link.parameters if p in parameters]
            recursive = [k for k in self._graph.callers(link.function) if k.site in link.function]
            passed = [v for k in (link, *recursive) for p in own for v in self._passed(k, p)]
            allowed = [value for value in self._unwrapped(passed) if value in everything]
            lists |= self.closure(allowed, blocked)
            everyone = self._unwrapped([v for p in own for v in self._graph.values(p)])
            blocked |= set(everyone) - set(allowed)
        scopes = {call.site.scope, *(link.site.scope for link in links)}
        for parameter in sorted(parameters, key=lambda node: (node.tree.path, node.order)):
            helper = parameter.parent.parent
            callers = [] if helper in scopes else self._graph.callers(helper)
            near = [link for link in callers if link.site.scope in scopes]
            if near and len(near) < len(callers):
                passed = [
                    v for link in near for v in self._passed(link, parameter) if v in everything
                ]
                kept = self.closure(passed, blocked)
                blocked |= set(self._graph.values(parameter)) - set(kept) - set(lists)
        sent = [value for value in sent if value not in blocked]
        send = Send(call, links, sent, self.closure(sent, blocked) | lists)
        send.requests = self._requests(send)
        return send

    def _requests(self, send: Send) -> tuple[Request, ...]:
        variants = self._scene.variants[send.call]
        reaching = [variant for variant in variants if variant.comes_through(list(send.links))]
        if not reaching:  # Only a few routes are kept for each model.
            given = FieldEvaluator(self._graph).given(send.call.slots("model"), send.frame)
            models = {o.value if isinstance(o.value, str) else None for o in given}
            reaching = [variant for variant in variants if variant.request.model_id in models]
        return tuple(variant.request for variant in reaching)

    def _passed(self, link: Link, parameter: Node) -> list[Value]:
        graph = self._graph
        if parameter.value[0] == "*":
            return [graph.calls.collected(link, parameter)]
        if parameter in link.given:
            return graph.values(link.given[parameter])
        mappings = [value for spread in link.spreads for value in graph.values(spread)]
        return [member for value in mappings for member in graph.field(value, parameter.name)]

    def _unwrapped(self, values: list[Value]) -> list[Value]:
        held = [v.fields["messages"] for v in values if v.kind == "dict" and "messages" in v.fields]
        return [*values, *(member for cell in held for member in cell.values)]
