"""Builds a call's `Request` for each model that can reach it."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property, partial

from lint_thinking.facts.request import Choice, Marker, Request
from lint_thinking.findings import Location
from lint_thinking.flow.cells import Grade, Link
from lint_thinking.flow.evaluation.core import FUEL_FOR_A_QUESTION
from lint_thinking.flow.evaluation.evaluator import Evaluator
from lint_thinking.flow.evaluation.logic import Condition, Conjunction
from lint_thinking.flow.evaluation.values import Occurrence, Outcome, Value, merged
from lint_thinking.flow.graph import Graph
from lint_thinking.map.options import Options
from lint_thinking.map.requests import models, vendors
from lint_thinking.map.requests.editors import SdkCallEditor, SiteEditor
from lint_thinking.map.requests.fields import RequestFields, given
from lint_thinking.map.requests.guards import Reached
from lint_thinking.map.requests.later_turns import later_turns
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.routes.sdk import SdkCall
from lint_thinking.syntax.fields import read_of
from lint_thinking.syntax.nodes import (
    Assign,
    Attribute,
    Call,
    Const,
    Keyword,
    Node,
    Pair,
    string_of,
)

TRANSFORMATIONS = "input_transformations"
_CHOSEN_OUTSIDE = "a setting or a caller"
#: It is enough that these may be sent: what matters is that the program asks for them at all.
_IF_POSSIBLE = ("thinking.block_binding.prefix_mismatch_behavior",)


class Variants:
    def __init__(self, graph: Graph, call: ApiCall, options: Options) -> None:
        self._graph, self._call, self._options = graph, call, options
        self._ev = Evaluator(graph, options.catalogue.is_claude)
        #: For each model id, when it is the one, and where it is written.
        self._when: dict[str | None, Condition] = {}
        self._written: dict[str, Node | None] = {}
        self._editors: dict[Node, SiteEditor] = {}
        self._sources: tuple[str, ...] = ()
        self._callers: list[tuple[Link, Condition]] = []

    def requests(self) -> tuple[Request, ...]:
        found = self._for_each_model()
        self._ev.finish()
        return found

    def _for_each_model(self) -> tuple[Request, ...]:
        ev, call, options = self._ev, self._call, self._options
        holders = lookups.sources(self._graph, call.expressions("model"))
        ev.suspects = models.near(self._graph, holders)
        ev.unread = _senders(self._graph, call.site)
        model = self._read_model()
        is_open = None in self._when
        menu = models.menu(self._graph, call.anchor, holders, options.catalogue) if is_open else {}
        if ev.given_up and not any(map(options.catalogue.is_claude, self._written)):
            menu |= models.ids_among(
                [each for each in holders if each.tree is call.anchor.tree], options.catalogue
            )
        menu = {each: at for each, at in menu.items() if each not in self._written}
        chosen = vendors.judged_models(self._graph, self._written | menu, is_open, call, options)
        supposed = options.target_models
        if is_open and options.assumed_models:
            assumed = tuple(filter(options.catalogue.is_claude, options.assumed_models))
            supposed = (supposed or assumed) if assumed else ()
            chosen, menu = list(supposed), {}
        if not chosen:
            return ()
        written = (str(origin.at) for origin in self._written.values() if origin)
        self._sources = (*dict.fromkeys(written), *[_CHOSEN_OUTSIDE] * is_open)
        if added := list(dict.fromkeys([*supposed, *menu])):
            self._suppose(model, added)
            self._written |= menu | dict.fromkeys(supposed)
        ev.topics = list(self._when.values())
        self._callers = [(k, w) for ways in ev.callers_asked.values() for k, w in ways if k and w]
        fields, self._guards = RequestFields(ev, call).values, Reached(ev, call)
        reached, self._later_turns = self._guards.when(), later_turns(ev, call)
        found = []
        for model_id in chosen:
            own = self._when.get(model_id, ev.never)
            if Conjunction(frozenset([own, reached])):
                pinned = not is_open or model_id in supposed
                found.append(
                    self._request(model_id, pinned, self._choices(fields, model_id, reached))
                )
        return tuple(found)

    def _read_model(self) -> Value:
        ev, site = self._ev, self._call.site
        unknown = partial(ev.unknown, Occurrence(site), True)
        value = ev.bounded(
            FUEL_FOR_A_QUESTION, site, partial(given, ev, self._call.slots("model")), unknown
        )
        self._when, self._written = {}, {}
        for outcome in sorted(value, key=lambda o: o.origin.position if o.origin else ("", 0)):
            named = isinstance(outcome.value, str) and outcome.value
            if named or outcome.kind == "unknown":
                self._when[named or None] = self._when.get(named or None, ev.never) | value[outcome]
            if named:
                self._written.setdefault(named, outcome.origin)
        self._when = self._when or {None: ev.always}
        return value

    def _suppose(self, model: Value, ids: list[str]) -> None:
        """Lets each of `ids` stand wherever the model comes from."""
        ev = self._ev
        *ways, otherwise = ev.logic.one_of("the model", len(ids) + 1)
        supposed = [(Outcome(each, marked=True), way) for each, way in zip(ids, ways, strict=True)]
        assumed: dict[Hashable, Value] = {}
        for outcome in model:
            if outcome.kind == "unknown":
                own = outcome._replace(value=outcome.value._replace(trail=()), site=None)
                assumed[outcome.value.identity] = merged([*supposed, (own, otherwise)])
                for source in ev.inputs[outcome.value.identity]:
                    assumed.setdefault(
                        source, ev.unknown(Occurrence(outcome.value.node), True, (source,))
                    )
            elif isinstance(origin := outcome.origin, Const) and string_of(origin):
                own = next(iter(ev.just(origin.value, origin)))
                assumed[origin] = merged([*supposed, (own, otherwise)])
        ev.assume(assumed)
        defined = ev.where(self._read_model())
        self._when = {model_id: when & otherwise for model_id, when in self._when.items()}
        self._when |= {each: way & defined for each, way in zip(ids, ways, strict=True)}

    def _choices(
        self, fields: dict[str, Value], model_id: str | None, reached: Condition
    ) -> dict[str, tuple[Choice, ...]]:
        ev, logic, own = self._ev, self._ev.logic, self._when[model_id]
        others = models.rows_of_others(self._written, model_id)
        runs = ev.bounded(
            FUEL_FOR_A_QUESTION, self._call.site, lambda: logic.possibly(own & reached), lambda: own
        )

        def choices(path: str) -> tuple[Choice, ...]:
            found, rest = [], runs & logic.possibly(ev.where(fields[path]))
            for outcome, when in fields[path].items():
                if path in _IF_POSSIBLE:
                    when = logic.possibly(own & reached & when)
                else:
                    when = runs & logic.certainly(~own | (reached & when))
                anothers = outcome.origin and any(outcome.origin in row for row in others)
                site = outcome.site
                if when and outcome.value is not Marker.UNKNOWN and not anothers:
                    if model_id and site and self._guards.is_left_open(site, own):
                        continue
                    if model_id and site and self._guards.is_refused(site, own):
                        continue
                    found.append(
                        Choice(
                            outcome.value,
                            (site or self._call.site).at,
                            Conjunction(frozenset([when])),
                            self._editor(site),
                            outcome.origin.at if outcome.origin else None,
                        )
                    )
                    rest &= ~when
            return (
                *found,
                *[Choice(Marker.UNKNOWN, self._call.site.at, Conjunction(frozenset([rest])))]
                * bool(rest),
            ) or unknown

        unknown = (Choice(Marker.UNKNOWN, self._call.site.at),)
        found = {
            path: ev.bounded(
                FUEL_FOR_A_QUESTION, self._call.site, partial(choices, path), lambda: unknown
            )
            for path in fields
        }
        return {
            path: each
            for path, each in found.items()
            if any(c.value is not Marker.ABSENT for c in each)
        }

    def _editor(self, site: Node | None) -> SiteEditor | None:
        if not isinstance(site, (Keyword, Pair, Assign)):
            return None
        return self._editors.setdefault(
            site, SiteEditor(self._graph, site, self._ev.suspects or ())
        )

    def _request(
        self, model_id: str | None, pinned: bool, fields: dict[str, tuple[Choice, ...]]
    ) -> Request:
        call, site = self._call, self._call.site
        origin = self._written.get(model_id or "")
        return Request(
            call.route,
            site.at,
            call.method,
            call.beta,
            model_id,
            self._options.catalogue.find(model_id) if model_id else None,
            origin.at if origin else None,
            pinned,
            fields,
            self._transformations_reads,
            SdkCallEditor(call) if isinstance(call, SdkCall) else None,
            later_turns=self._later_turns,
            on_a_cloud=call.is_on_a_cloud,
            is_target=model_id in self._options.target_models,
            model_sources=self._sources,
            not_through=frozenset(
                link.site.at
                for link, when in self._callers
                if not Conjunction(frozenset([when, self._when[model_id]]))
            ),
        )

    @cached_property
    def _transformations_reads(self) -> tuple[Location, ...]:
        """Those that fail where the reply has no such field."""
        graph = self._graph
        spelt = graph.program.named(Node, TRANSFORMATIONS)
        reads = (node if isinstance(node, Attribute) else node.parent for node in spelt)
        bases = {
            node: read.base
            for node in reads
            if (read := read_of(node)) and not isinstance(node, Call)
        }
        replies = set(lookups.uses(graph, self._call.site)) if bases else set()
        return tuple(node.at for node, base in bases.items() if base in replies)


def _senders(graph: Graph, site: Node) -> set[Node]:
    """The functions that make this request, and so give something made from its reply."""
    found: set[Node] = set()
    work = [site.scope]
    for scope in work:
        if scope not in found:
            found.add(scope)
            work += [link.site.scope for link in graph.callers(scope) if link.grade < Grade.GUESSED]
    return found
