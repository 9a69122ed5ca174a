"""The edges by which a framework hands its state, its context and the agent itself to hooks."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.flow.cells import Cell, Grade, Op, Path, Place, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import NEAR, State
from lint_thinking.flow.tokens import Propagation
from lint_thinking.map.frameworks.agent import Agent, UserHook
from lint_thinking.map.frameworks.agents import find_agents, follow, given
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import entries_of
from lint_thinking.syntax.nodes import Node

#: The name of the cell that holds what one run is given as its context.
CONTEXT = "context"


def wire_agents(flow: Propagation) -> list[Agent]:
    agents = find_agents(flow.graph)
    for agent in agents:
        _wire(flow, agent)
    flow.settle()
    if agents:
        _confirm_guesses(flow.graph)
    for agent in (each for each in agents if each.framework.history_attribute):
        agent.holders = follow(flow.graph, agent.made)
    return agents


def _confirm_guesses(graph: Graph) -> None:
    """A member that was matched by name is sure, once its object is seen to reach the hook."""
    for edge in (each for edges in graph.incoming.values() for each in edges):
        if edge.grade is Grade.GUESSED and isinstance(edge.node, n.Attribute):
            owners = {_class_with(edge.source), _class_with(edge.target)}
            if not owners.isdisjoint(graph.classes_of(edge.node.base, Grade.TYPED)):
                edge.grade = Grade.TYPED


def _class_with(cell: Cell) -> Node | None:
    """The class that has this field, or whose property has this `self` or result."""
    if isinstance(cell, n.Parameter):
        return cell.function.owner
    owner = node_of(cell) if isinstance(cell, Place) else None
    return owner.owner if isinstance(owner, n.Function) else owner


def _wire(flow: Propagation, agent: Agent) -> None:
    graph, made = flow.graph, agent.made
    state = Place("temporary", made, "state")
    sources: dict[str, list[Cell]] = {"state": [state], "agent": [made], "context": []}
    for run in agent.runs:
        context = Place("temporary", run, CONTEXT)
        sources["context"].append(context)
        for value in given(graph, run, (agent.framework.context,)):
            flow.connect(value, context, Op.SAME, run)
    keys: dict[str, Place] = {}
    for hook in agent.hooks:
        for takes in hook.row.takes:
            parameter = hook.parameter(takes.parameter)
            for source in sources.get(takes.role, ()) if parameter else ():
                assert parameter
                _put(flow, source, takes.path, parameter)
        for key, value in (
            pair for update in updates(graph, hook) for pair in entries_of(update).items()
        ):
            if key == "messages":
                continue
            if key not in keys:
                keys[key] = Place("external", made, key)
                flow.connect(keys[key], state, Op.PUT, made, key)
            flow.connect(value, keys[key], Op.SAME, value.parent)


def _put(flow: Propagation, source: Cell, path: Path, parameter: n.Parameter) -> None:
    steps = [(Op.PUT, key) for key in reversed(path)] or [(Op.SAME, "")]
    flow.chain(source, steps, parameter, parameter)


def results(function: n.Function) -> list[Node]:
    return [each.value for each in function.own(n.Return) if each.value]


def updates(graph: Graph, hook: UserHook) -> Iterator[n.Dict]:
    """The dicts of changes to the state that a hook returns, itself or in a `Command`."""
    values = results(hook.function) if hook.row.gives == "update" else []
    paths: list[Path] = [("update",)] if hook.row.is_tool else [(), ("update",)]
    starts = [State(value, path) for value in values for path in paths]
    yield from (each for each in backward(graph, starts, NEAR).nodes() if isinstance(each, n.Dict))
