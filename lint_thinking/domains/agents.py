"""What is done to the prefix through a framework's own components and interfaces."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.exemptions import is_stripped_after
from lint_thinking.domains.variation.writes import NO_CALLER
from lint_thinking.facts.conversation import Change, Kind
from lint_thinking.flow.constants import literal
from lint_thinking.flow.graph import Graph
from lint_thinking.map.frameworks import langchain
from lint_thinking.map.frameworks.agent import Agent
from lint_thinking.map.frameworks.agents import given, library_calls
from lint_thinking.map.frameworks.table import Component
from lint_thinking.map.quoting import note, quoted
from lint_thinking.map.routes import lookups
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, loops_around
from lint_thinking.syntax.fields import called, read_of, writes_through
from lint_thinking.syntax.nodes import Node

_NOT_INSTALLED = "it is not seen to be handed to an agent"
_UNKNOWN_OPTION = "its options could not be worked out"
_NO_RUN = "the agent is not seen to be run twice"


def agent_changes(context: Context) -> Iterator[Change]:
    if agent := context.history.agent:
        yield from _by_components(context.graph, agent)
        yield from _by_default(context.graph, agent)
        yield from _removals(context, agent)
        yield from _through_attributes(context, agent)


def _change(row: Component, at: Node, name: str, doubt: str | None) -> Change:
    return Change(row.kind, at.at, f"{name} {row.what}", doubt=doubt, advice=row.advice)


def _by_components(graph: Graph, agent: Agent) -> Iterator[Change]:
    for made, row, is_installed in agent.components:
        doubt = row.doubt or (None if is_installed else _NOT_INSTALLED)
        keyword, harmless = row.unless or ("", ())
        if value := made.keywords.get(keyword):
            known = isinstance(value, n.Const) or literal(graph, value) is not None
            if known and literal(graph, value) in harmless:
                continue
            doubt = doubt or (None if known or isinstance(value, n.Dict) else _UNKNOWN_OPTION)
        yield _change(row, made, f"`{row.name}`", doubt)


def _by_default(graph: Graph, agent: Agent) -> Iterator[Change]:
    framework, made = agent.framework, agent.made
    for row, keyword, chosen in framework.options:
        values = given(graph, made, (keyword,))
        yield from (_change(row, x, row.name, None) for x in values if literal(graph, x) == chosen)
    if framework.default is None:
        return
    row, replaced_by = framework.default
    if not any(given(graph, made, (keyword,)) for keyword in replaced_by):
        is_handed_on = any(map(lookups.handed_to, agent.holders.nodes()))
        if agent.continues or (is_handed_on and not agent.runs):
            doubt = _UNKNOWN_OPTION if _has_hidden_options(graph, made) else None
            yield _change(row, made, row.name, doubt if agent.continues else _NO_RUN)


def _has_hidden_options(graph: Graph, call: n.Call) -> bool:
    sources = lookups.sources(graph, [(spread, ()) for spread in call.spreads])
    return any(
        isinstance(each, n.Parameter) and not graph.callers(each.function) for each in sources
    )


def _removals(context: Context, agent: Agent) -> Iterator[Change]:
    """`RemoveMessage(id=m.id)`, for some messages that later ones follow."""
    for call in library_calls(context.graph, agent.framework.packages, langchain.REMOVAL):
        identity = call.keywords.get("id") or call.argument(0)
        read = read_of(identity) if identity else None
        parts = [x for x in context.parts_at(read.base if read else None, ()) if not x.depth]
        spans = {part.span for part in parts}
        loops = loops_around(call)
        chooses = bool(
            loops and conditions(call, loops[0] if isinstance(loops[0], n.For) else loops[0].parent)
        )
        kind: Kind | None = "truncated" if spans & {"old", "first"} and not chooses else None
        if not kind and (spans & {"middle", "old"} or ("all" in spans and chooses)):
            kind = "deleted"
        if kind and not is_stripped_after(context, call):
            effect = "the oldest turns" if kind == "truncated" else "messages that were sent"
            what = f"{quoted(call)} removes {effect}, and later ones stay"
            related = tuple(
                note(p.taken_by, "they are chosen here") for p in parts[:1] if p.taken_by
            )
            yield Change(kind, call.at, what, related)


def _through_attributes(context: Context, agent: Agent) -> Iterator[Change]:
    framework = agent.framework
    registry, changers = framework.tool_registry
    for holder in agent.holders.nodes():
        found: list[tuple[Kind, Node]] = [
            ("system", write.node)
            for write in writes_through(holder)
            if write.key == framework.system_attribute
        ]
        if isinstance(holder.parent, n.Attribute) and holder.parent.name == registry:
            for use in lookups.uses(context.graph, holder.parent):
                call = called(use.parent)
                found += [("tools", call)] if call and call.name in changers else []
                tables = writes_through(use.parent) if isinstance(use.parent, n.Attribute) else []
                found += [("tools", write.node) for write in tables[:1]]
        for kind, node in found:
            if (late := context.timing.between(node)) is not Late.NO:
                what = f"{quoted(node)} changes `{kind}` during the conversation"
                yield Change(kind, node.at, what, doubt=None if late is Late.YES else NO_CALLER)
