"""Judges `system`, `tools` and the first message, which should stay the same throughout."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.contents import CACHE_MARKERS
from lint_thinking.domains.sequence.exemptions import is_stripped_after
from lint_thinking.domains.variation import tool_fixes
from lint_thinking.domains.variation.causes import Cause, Influence, Mode
from lint_thinking.domains.variation.first_messages import Head, heads, heads_a_tail
from lint_thinking.domains.variation.refreshes import is_refresh
from lint_thinking.domains.variation.reports import changes_from, in_brief
from lint_thinking.domains.variation.resumption import (
    drops_saved_prompt,
    is_stored_with_history,
    resumed_afresh,
)
from lint_thinking.domains.variation.search import Variation
from lint_thinking.domains.variation.settings import SettingChanges
from lint_thinking.domains.variation.siblings import Difference, Siblings
from lint_thinking.domains.variation.starts import repeated, starts_of
from lint_thinking.domains.variation.writes import NO_CALLER
from lint_thinking.facts.conversation import Change, Kind
from lint_thinking.findings import Location
from lint_thinking.flow.cells import Cell
from lint_thinking.flow.constants import is_empty
from lint_thinking.flow.states import State
from lint_thinking.map.companions import companions
from lint_thinking.map.frameworks.agents import given as given_to
from lint_thinking.map.history import is_state
from lint_thinking.map.quoting import note, quoted
from lint_thinking.map.routes import lookups
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import entries_of
from lint_thinking.syntax.scopes import assigned

_ANOTHER_AGENT = "it changes several fields at once, and may begin another conversation"
_MAY_BE_REVEALED = "the tool may only appear during the run, which the framework does safely"
_MOST_TO_A_LINE = 2


class FieldChanges:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._graph, self._history, self._timing = context.graph, context.history, context.timing
        #: The traces of `system` and `tools`, for the map.
        self.variations: dict[str, Variation] = {}
        #: Where `system` is made from a clock or the like, which chooses no other agent.
        self._read_anew: set[tuple[Kind, Location, str]] = set()

    def changes(self) -> Iterator[Change]:
        """One line that changes several fields at once chooses another agent, not another value."""
        found = list(self._by_field())
        kinds: dict[object, set[Kind]] = defaultdict(set)
        for change in (each for each in found if not each.doubt):
            kinds[change.at, change.cause].add(change.kind)
        for change in found:
            is_shared = change.cause and len(kinds[change.at, change.cause]) > 1
            is_shared = is_shared and (change.kind, change.at, change.cause) not in self._read_anew
            yield replace(change, doubt=change.doubt or _ANOTHER_AGENT) if is_shared else change

    def _by_field(self) -> Iterator[Change]:
        tools = list(self._prefix_field("tools"))
        side_requests = {change.at for change in tools if change.kind == "tools withheld"}
        yield from tools
        yield from (c for c in self._prefix_field("system") if c.at not in side_requests)
        yield from self._first_messages()
        yield from SettingChanges(self._context).changes()

    def declared(self, kind: Kind, cells: list[Cell]) -> Iterator[Change]:
        """What the settings name is taken to be read for each request."""
        starts = [
            State(
                cell,
                (),
                Influence(Mode.LIVE if getattr(cell, "kind", "") in ("", "result") else Mode.READ),
            )
            for cell in cells
        ]
        variation = Variation(self._context, starts, CACHE_MARKERS, self._model)
        if kind not in self.variations or not self.variations[kind].trace.starts:
            self.variations[kind] = variation
        yield from (replace(c, doubt=None) for c, _ in changes_from(variation, kind, f"`{kind}`"))

    @cached_property
    def _model(self) -> set[Cell]:
        """A prompt that depends on the model changes only when the cache is lost anyway."""
        return self._history.model_cells

    def _prefix_field(self, field: Kind) -> Iterator[Change]:
        starts = starts_of(self._history, field)
        set_up = self._set_up(field)
        live = repeated(self._timing, starts) + self._from_hooks(field)
        live += set_up if self._is_agent_rebuilt else []
        stored = is_stored_with_history(self._context, live)
        live = [start.tagged(Influence(Mode.FIXED)) for start in live] if stored else live
        if field == "system":
            live += [State(head.value) for head in self._heads if head.is_system]
        variation = self.variations[field] = Variation(
            self._context, live, CACHE_MARKERS, self._model
        )
        judged = list(self._changes(field, variation))
        if not stored and (handed := self._as_handed_on(field, variation)):
            subjects = {cause.subject for change, cause in judged if not change.doubt}
            judged += (
                each for each in self._changes(field, handed) if each[1].subject not in subjects
            )
        found = list(_at_most_a_few_to_a_line([change for change, _ in judged]))
        found += self._replaced_heads(field, field == "system", found) if field == "system" else []
        siblings = Siblings(self._context, starts, CACHE_MARKERS)
        prompts = [head for head in self._heads if head.is_system and field == "system"]
        differences = (
            *siblings.differences(),
            *siblings.of_counts(field),
            *siblings.of_heads(prompts),
        )
        known = {at for change in found if not change.doubt for at in (change.at, *change.causes)}
        unknown = (each for each in differences if not any(map(each.spans, known)))
        found += (self._from_difference(field, each) for each in unknown)
        yield from found
        if self._history.loads and not stored:
            every = [*set_up, *(state for states in starts.values() for state in states)]
            kept = self._history.system_messages if field == "system" else []
            is_dropped = bool(kept) and drops_saved_prompt(self._context)
            fresh = [State(x) for x in kept if is_dropped or any(h.value is x for h in prompts)]
            reported = {at for change in found if not change.doubt for at in change.causes}
            yield from resumed_afresh(self._context, [*every, *fresh], field, reported)

    def _changes(self, field: Kind, variation: Variation) -> Iterator[tuple[Change, Cause]]:
        for change, cause in changes_from(variation, field, f"`{field}`"):
            fix = tool_fixes.choice_fix(self._history, variation.choice_of(cause))
            doubt = _MAY_BE_REVEALED if self._may_be_revealed(field, cause) else None
            if field == "system" and not cause.is_write and not cause.use.tested:
                self._read_anew.add((field, change.at, change.cause))
            yield replace(change, fix=fix, doubt=change.doubt or doubt), cause

    def _as_handed_on(self, field: Kind, sent: Variation) -> Variation | None:
        """The same search from what an adapter is given, where the adapter converts or hides it."""
        if not self._history.replays or not sent.trace.is_complete:
            return None
        found = companions(self._history, field)
        starts = (State(x, (), Influence()) for site, x in found if self._timing.repeats(site))
        unreached = [start for start in starts if start not in sent.trace.reached]
        return (
            Variation(self._context, unreached, CACHE_MARKERS, self._model) if unreached else None
        )

    def _from_hooks(self, field: str) -> list[State]:
        """A hook that returns tools, and no whole request, decides only on some of them."""
        return [
            state.tagged(Influence(itself=False)) if field == "tools" and not state.path else state
            for state in self._history.outlets.fields.get(field, [])
        ]

    def _may_be_revealed(self, field: str, cause: Cause) -> bool:
        agent = self._history.agent
        is_safe = agent and agent.framework.reveals_tools and not agent.continues
        return bool(is_safe) and field == "tools" and cause.use.tested

    def _set_up(self, field: str) -> list[State]:
        """What a framework's agent is made with."""
        agent = self._history.agent
        paths = agent.framework.fields.get(field, ()) if agent else ()
        return [
            State(x) for path in paths if agent for x in given_to(self._graph, agent.made, path)
        ]

    @cached_property
    def _is_agent_rebuilt(self) -> bool:
        """Whether an agent is made anew between two runs, while its history lives on elsewhere."""
        agent = self._history.agent
        if agent is None or not agent.continues or agent.framework.history_attribute:
            return False
        kept = lookups.sources(self._graph, [(keeper, ()) for keeper in agent.keepers])
        made = [x for x in kept if isinstance(x, n.Call) and not self._graph.callees(x)]
        is_fresh = any(x.scope is agent.made.scope and "Memory" in x.name for x in made)
        is_kept = any(map(is_state, agent.holders.by_cell))
        return not is_fresh and not is_kept and self._timing.between(agent.made) is Late.YES

    def _from_difference(self, field: Kind, difference: Difference) -> Change:
        earlier, later, doubt, write = difference
        names = (
            a
            for a in later.site.find(n.Name)
            if a.parent is later.site or a.parent.parent is later.site
        )
        given = {b: assigned(b) for name in names for b in self._graph.scopes.reaching(name)}
        changed = [
            b
            for b in given
            if b.scope is later.site.scope and given[b] and b not in earlier.site.scope
        ]
        related = (
            note(earlier.site, "an earlier request of the conversation"),
            *(note(b, "it is emptied here") for b in given if is_empty(given[b])),
            *(note(b, "the request is made from this") for b in changed[:3]),
        )
        kind, fix = field, None
        what = f"this request resends the history with a different `{field}`"
        if later.is_absent:
            what = f"this request leaves out the `{field}` that the conversation was held with"
        if later.is_absent and field == "tools":
            kind = "tools withheld"
            fix = tool_fixes.restoring_fix(self._history, earlier.site, later.site)
        elif write:
            what = f"{quoted(write)} changes `{field}` before the history is sent again"
            return Change(kind, write.at, what, (*related, note(later.site, "the next one")), doubt)
        return Change(kind, later.site.at, what, related, doubt, fix)

    @cached_property
    def _heads(self) -> list[Head]:
        return list(dict.fromkeys(heads(self._context)))

    def _first_messages(self) -> Iterator[Change]:
        starts = [
            State(head.value)
            for head in self._heads
            if not head.is_system and not heads_a_tail(self._context, head)
        ]
        variation = Variation(self._context, starts, CACHE_MARKERS, self._model)
        found = [c for c, _ in changes_from(variation, "first message", "the first message")]
        causes = tuple(at for each in found if not each.doubt for at in each.causes)
        yield from [replace(each, causes=causes) for each in found[:1]] or self._replaced_heads(
            "first message", False, found
        )

    def _replaced_heads(self, kind: Kind, is_system: bool, found: list[Change]) -> list[Change]:
        """Writes that give the history's own first message another text."""
        graph = self._graph
        shown = {
            (at.path, at.line)
            for c in found
            if not c.doubt
            for at in (c.at, *(r.at for r in c.related))
        }
        first = [entries_of(m).get("content", m) for m in self._history.system_messages]
        changes = []
        for head in (each for each in self._heads if each.lasts and each.is_system == is_system):
            text = entries_of(head.value).get("content", head.value)
            steady = is_refresh(graph, text, first) and not isinstance(head.code, n.Augment)
            if (
                steady
                or head.code.enclosing(n.Handler)
                or (head.code.at.path, head.code.at.line) in shown
            ):
                continue
            if is_stripped_after(self._context, head.code):
                continue
            late = self._timing.between(head.code)
            part = "system prompt" if is_system else "first message"
            what = f"{quoted(head.code)} rewrites the {part} during the conversation"
            changes.append(
                Change(
                    kind if is_system else "edited",
                    head.code.at,
                    what,
                    doubt=None if late is Late.YES else NO_CALLER,
                )
            )
        return changes


def _at_most_a_few_to_a_line(changes: list[Change]) -> Iterator[Change]:
    """One mend serves all the causes on a line, so the farther ones are only pointed to."""
    lines: dict[object, list[Change]] = defaultdict(list)
    for change in changes:
        lines[change.at, change.kind, change.doubt].append(change)
    for alike in lines.values():
        *first, last = alike[:_MOST_TO_A_LINE]
        more = (each for other in alike[_MOST_TO_A_LINE:] for each in in_brief(other))
        causes = tuple(at for other in alike[len(first) :] for at in other.causes)
        yield from (*first, replace(last, related=(*last.related, *more), causes=causes))
