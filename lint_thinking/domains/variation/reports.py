"""Turns the causes of a field's variation into changes: one for each, on the line to change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from lint_thinking.domains.context import Context
from lint_thinking.domains.variation.causes import Cause, Influence, Mode, is_the_list
from lint_thinking.domains.variation.refreshes import value_written
from lint_thinking.domains.variation.search import Variation
from lint_thinking.domains.variation.writes import ON_ERROR
from lint_thinking.facts.conversation import Change, Kind
from lint_thinking.findings import Related
from lint_thinking.flow.cells import Edge, Grade, Op, Place
from lint_thinking.flow.constants import is_empty
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.states import State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.history import is_state
from lint_thinking.map.quoting import note, quoted
from lint_thinking.map.timing import Late
from lint_thinking.syntax.fields import ANY, ITEM
from lint_thinking.syntax.nodes import (
    Assign,
    Attribute,
    Augment,
    Bind,
    Call,
    Const,
    Dict,
    Index,
    Name,
    Node,
    Parameter,
)

#: Distances of a cause from its field: always sure, and never sure.
_NEAR, FARTHEST = 2, 3
#: Between those, only the nearest few causes are reported. A field's value has so many
#: ingredients only where the trace has mixed up objects.
_SURE_CAUSES, _MOST_CAUSES = 3, 24
FAR = "it is many steps away from the request, and may belong to another object"
_MOST_WRITES_SHOWN, _MOST_STEPS_SHOWN = 4, 8
_READ_HERE, _PASSES_HERE = "it is read here", "through here"


def changes_from(variation: Variation, kind: Kind, field: str) -> Iterator[tuple[Change, Cause]]:
    """Each function that writes the field itself is a fault. An ingredient is one, wherever set."""
    costs = distances(variation.context, variation.trace) if variation.causes else {}
    by_subject: dict[object, list[Cause]] = defaultdict(list)
    for cause in variation.causes:
        by_subject[cause.subject].append(cause)
    for causes in by_subject.values():
        causes.sort(key=lambda c: (bool(c.doubt), costs[c.state], not c.use.whole))
    nearest = sorted(
        by_subject.values(), key=lambda each: (bool(each[0].doubt), costs[each[0].state])
    )
    nearest = _one_for_each_update(nearest)
    is_clear = variation.trace.is_complete and variation.context.history.held.is_complete
    timing = variation.context.timing
    sends = timing.sends
    variation.context.graph.exhausted += (each[0].node for each in nearest[_MOST_CAUSES:][:1])
    for rank, causes in enumerate(nearest[:_MOST_CAUSES]):
        first, cost = causes[0], costs[causes[0].state]
        limit = FARTHEST if rank < _SURE_CAUSES else _NEAR
        is_at_hand = (
            isinstance(first.node, Call)
            and not first.use.tested
            and first.node.scope in sends
            and first.node not in sends[first.node.scope]
        )
        # `if self.state.turn > 40: tools = ...`, in a function that sends.
        choice = variation.choice_of(first) if isinstance(first.node, Augment) else None
        is_counter = choice is not None and choice.scope in sends and cost <= 2 * FARTHEST
        if not is_counter and cost > (limit if is_clear or is_at_hand else 1):
            first = replace(first, doubt=first.doubt or FAR)
        if (decided := variation.choice_of(first)) and timing.follows_failure(decided):
            first = replace(first, doubt=first.doubt or ON_ERROR)
        direct = {
            c.node.scope: c
            for c in causes[::-1]
            if c.is_write and is_the_list(c.state) and not c.doubt
        }
        is_direct = (
            not first.doubt and len(direct) > 1 and _line_to_change(variation, first) is first.node
        )
        for cause in direct.values() if is_direct else [first]:
            yield _change(variation, cause, causes, kind, field), cause


def _one_for_each_update(subjects: list[list[Cause]]) -> list[list[Cause]]:
    """Tables that one method keeps in step are one cause.

    self.tools[tool.name] = tool
    self.schemas[tool.name] = tool.schema

    So are the entries that it gives one table of tools.
    """
    found: dict[object, list[Cause]] = {}
    for causes in subjects:
        first = causes[0]
        target = first.node.kids[0] if isinstance(first.node, Assign) else None
        update = first.subject
        if isinstance(target, Index) and not isinstance(target.key, Const):
            update = target.key.form
        elif isinstance(target, Index) and isinstance(first.node.kids[-1], Call):
            update = target.base.form if first.state.path[:1] in ((), (ITEM,), (ANY,)) else update
        found.setdefault((first.node.scope, update), []).extend(causes)
    return list(found.values())


def distances(context: Context, trace: Trace) -> dict[State, int]:
    """Each step that could join unrelated values makes a cause less sure."""
    gates, sends = {edge.node for edge in context.history.gates}, context.timing.sends

    def weigh(state: State, edge: Edge | None, following: State) -> int:
        if edge is None:
            return int(following.cell is not state.cell)  # From a value to a test that decides it.
        guessed = edge.grade is Grade.GUESSED and edge.op is not Op.PASS and edge.node not in gates
        shared = isinstance(following.cell, Place) and following.cell.kind == "field"
        into_object = (
            edge.op is Op.PUT
            and not state.path
            and isinstance(edge.target, (Call, Name, Attribute))
            and edge.key.isidentifier()
        )
        # Whoever sets an agent up is further off than whoever sends with it.
        in_object = bool(state.path) and state.path[0].isidentifier() and state.is_read
        climbs = (
            edge.crossing > 0
            and in_object
            and edge.node not in gates
            and edge.node in sends.get(edge.node.scope, ())
        )
        passed_on = edge.op is Op.PASS and in_object and edge.node not in gates
        return 3 * guessed + shared + into_object + climbs + passed_on

    return defaultdict(int, trace.costs(weigh))


def _change(
    variation: Variation, cause: Cause, alike: list[Cause], kind: Kind, field: str
) -> Change:
    use, node = cause.use, cause.node
    steps = way_in(variation.trace, cause.state)
    at = _line_to_change(variation, cause)
    where = "" if node.at.line == at.at.line and node.tree is at.tree else f" at {node.at}"
    if cause.is_write:
        what = f"{field} differs between requests, as {cause.what}{where}"
    else:
        source = f" ({quoted(node)}{where})" if isinstance(node, Call) else where
        what = f"{field} is rebuilt for each request from {cause.what}{source}"
    if kind == "tools" and (use.withholds or cause.empties):
        kind, what = "tools withheld", "`tools` is withheld from some requests of the conversation"
    others = list(dict.fromkeys(each.node for each in alike if not each.doubt or each is cause))
    readers = variation.trace.leading_up_to(each.state for each in alike)
    related: list[Related] = [
        note(each, "it is changed here" if cause.is_write else "the value comes from here")
        for each in dict.fromkeys([node, *others[:_MOST_WRITES_SHOWN]])
    ]
    calls = [
        site
        for each in others[:2]
        if cause.is_write
        for site in variation.context.timing.late_calls(each, 2)
    ]
    related += [note(site, "this call makes the change") for site in calls[:_MOST_WRITES_SHOWN]]
    related += [note(each, "this has it worked out again") for each in _resets(variation, cause)]
    if decider := variation.choice_of(cause):
        related.append(note(decider, "it decides this"))
    related += [note(each, _READ_HERE) for each in readers[:_MOST_WRITES_SHOWN]]
    related += [note(each, f"it reaches {field} {_PASSES_HERE}") for each in shortened(steps)]
    builders = variation.context.graph.callees(at)
    twins = (k.site for link in builders for k in variation.context.graph.callers(link.function))
    again = [site for site in twins if variation.trace.has(site) and site is not at]
    late = (site for site in again if variation.context.timing.between(site))
    related += [note(site, "it is rebuilt here too") for site in late][:_MOST_STEPS_SHOWN]
    related += [] if cause.is_write else other_reads(variation.context.graph, variation.trace, node)
    subject = "" if kind == "tools withheld" else f"{cause.what} in {node.scope.name}"
    causes = tuple(each.at for each in others)
    return Change(kind, at.at, what, tuple(related), cause.doubt, cause=subject, causes=causes)


def _resets(variation: Variation, cause: Cause) -> list[Node]:
    """`self.prompt = None` during the conversation, for a cache on the cause's way."""
    graph, timing = variation.context.graph, variation.context.timing
    cells = (state.cell for state, _ in variation.trace.trail(cause.state))
    fields = (cell for cell in cells if is_state(cell) and not cause.is_write)
    writes = (edge for field in fields for edge in graph.incoming.get(field, ()))
    emptied = (edge.node for edge in writes if is_empty(value_written(edge.source)))
    return [node for node in emptied if timing.between(node) is Late.YES][:_MOST_WRITES_SHOWN]


def other_reads(graph: Graph, trace: Trace, source: Node) -> list[Related]:
    """Where a helper such as `read(path)` brings in several things, each place that uses it."""
    sites = [link.site for link in graph.callers(source.scope) if trace.has(link.site)]
    return [note(site, "this takes such a value") for site in sites if sites[1:]][
        :_MOST_STEPS_SHOWN
    ]


def in_brief(change: Change) -> list[Related]:
    """Where a cause is changed, and where it gets into the field."""
    way = [each for each in change.related if each.message.endswith((_READ_HERE, _PASSES_HERE))]
    return [*change.related[:2], *way[:_MOST_STEPS_SHOWN]]


def _line_to_change(variation: Variation, cause: Cause) -> Node:
    """A write to the field's own value, or else the code that builds the value for each request."""
    timing, builder, is_direct = variation.context.timing, None, True
    for state, edge in variation.trace.trail(cause.state):
        cell = state.cell
        left_sender = (
            edge
            and edge.crossing > 0
            and state.is_read
            and edge.node in timing.sends.get(edge.node.scope, ())
        )
        rebuilt = (
            edge
            and isinstance(edge.target, Place)
            and edge.target.is_shared
            and isinstance(state.tag, Influence)
            and state.tag.mode is Mode.LIVE
        )
        if left_sender or rebuilt:
            builder, is_direct = None, True
        if isinstance(cell, Dict) and not state.path:
            is_direct = False
        passes_on = isinstance(cell, (Name, Attribute, Index, Bind, Parameter)) or state.path[
            :1
        ] not in ((), (ITEM,))
        if builder is None and isinstance(cell, Node) and state.is_read and not passes_on:
            builder = cell
    if isinstance(cause.subject, Parameter) or (
        cause.is_write and cause.use.whole and (is_direct or builder is None)
    ):
        return cause.node
    choice = variation.choice_of(cause)
    return (
        choice
        if choice
        and (
            builder is None
            or cause.use.withholds
            or builder in choice
            or (builder.scope is choice.scope and not isinstance(builder, Call))
        )
        else builder or cause.node
    )


def way_in(trace: Trace, state: State) -> list[Node]:
    """From the request outward, the last place in each statement that the value passes."""
    found: dict[Node, Node] = {}
    for each, _ in trace.trail(state):
        node = each.cell
        if isinstance(node, Node) and each.is_read and not isinstance(node, (Parameter, Bind)):
            found[node.statement] = node
    return list(found.values())


def shortened(steps: list[Node]) -> list[Node]:
    """The first and the last step in each function, those far from the request first."""
    kept = [
        step
        for i, step in enumerate(steps)
        if i in (0, len(steps) - 1) or {steps[i - 1].scope, steps[i + 1].scope} != {step.scope}
    ]
    return (steps if len(steps) <= _MOST_STEPS_SHOWN else kept)[::-1][: _MOST_STEPS_SHOWN + 4]
