"""Finds the agents that a program makes, their runs, and what each is set up with."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.flow.cells import Edge, Grade, Op, Path, Place
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import NEAR, NEARBY, Rules, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.frameworks.agent import Agent, UsedComponent
from lint_thinking.map.frameworks.hooks import attach_hooks
from lint_thinking.map.frameworks.langchain import LANGCHAIN
from lint_thinking.map.frameworks.pydantic_ai import PYDANTIC_AI
from lint_thinking.map.frameworks.strands import STRANDS
from lint_thinking.map.frameworks.table import Framework
from lint_thinking.map.routes import lookups
from lint_thinking.map.routes.call import Slot, keyed
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import called
from lint_thinking.syntax.nodes import Call, Node

FRAMEWORKS = (LANGCHAIN, PYDANTIC_AI, STRANDS)
#: Methods that give the same agent, or a graph's compiled form.
_SAME_AGENT = ("compile", "with_config")


def find_agents(graph: Graph) -> list[Agent]:
    found = []
    for framework in FRAMEWORKS:
        agents = [
            _agent(graph, framework, kind, made)
            for kind in framework.agents
            for made in library_calls(graph, framework.packages, kind)
        ]
        if agents:
            _attach_unlinked_runs(graph, framework, agents)
            attach_hooks(graph, framework, agents)
            _attach_components(graph, framework, agents)
        found += agents
    return sorted(found, key=lambda agent: agent.made.position)


def library_calls(graph: Graph, packages: tuple[str, ...], name: str) -> list[Call]:
    """With type arguments too, as in `Agent[Deps, str](...)`."""
    uses = (
        use.parent if isinstance(use.parent, n.Index) and use is use.parent.base else use
        for tree in graph.program.trees
        for package in packages
        for use in lookups.library_uses(graph, tree, package, name)
    )
    return list(dict.fromkeys(filter(None, map(called, uses))))


def given(graph: Graph, call: Call, path: Path) -> list[Node]:
    """What a call is given under a keyword, also through `**options`, unless that is None."""
    found: list[Node] = []
    for node, rest in Slot(keyed(call), path).expressions():
        puts = lookups.entries(lookups.holders(graph, [(node, rest)])) if rest else []
        found += [e.source for _, e in puts if isinstance(e.source, Node)] if rest else [node]
    return [node for node in found if not (isinstance(node, n.Const) and node.value is None)]


def follow(graph: Graph, made: Call) -> Trace:
    """Where an agent goes."""

    def same_agent(state: State) -> Iterator[State]:
        access = state.cell.parent if isinstance(state.cell, Node) and not state.path else None
        if isinstance(access, n.Attribute) and access.name in _SAME_AGENT:
            yield from map(State, filter(None, [called(access)]))

    def step(state: State, edge: Edge, following: State) -> State | None:
        return None if edge.op is Op.PASS or edge.summed_up else following

    rules = Rules(loose_keys=False, deepest=2, budget=4 * NEARBY, step=step, extra=same_agent)
    return forward(graph, [State(made)], rules)


def _agent(graph: Graph, framework: Framework, kind: str, made: Call) -> Agent:
    holders = follow(graph, made)
    methods = [call for node in holders.nodes() if (call := called(node.parent) or called(node))]
    runs = [
        call
        for call in methods
        if ("__call__" if holders.has(call.callee, ()) else call.name) in framework.runs
    ]
    setups = [made, *(call for call in methods if call.name in _SAME_AGENT)]
    arguments = [
        a.kids[0] if isinstance(a, (n.Keyword, n.Spread)) else a
        for c in (made, *runs)
        for a in c.arguments
        if c is made or n.last_name(a) in ("capabilities", "toolsets")
    ]
    agent = Agent(framework, made, kind, holders, runs, _parts(graph, arguments))
    agent.keepers = [node for call in setups for node in given(graph, call, (framework.keeper,))]
    agent.continues = bool(agent.keepers) or _shares_history(graph, agent)
    return agent


def _parts(graph: Graph, arguments: list[Node]) -> set[Node]:
    def step(state: State, edge: Edge, following: State) -> State | None:
        is_near = state.is_read or edge.grade < Grade.GUESSED
        return following if is_near and not edge.receives else None

    rules = NEAR.but(inside=True, deepest=3, budget=4 * NEARBY, step=step)
    return set(backward(graph, map(State, arguments), rules).nodes())


def _shares_history(graph: Graph, agent: Agent) -> bool:
    framework = agent.framework
    if framework.history_attribute:
        return any(_can_repeat(graph, agent, run) for run in agent.runs)
    if not framework.given_history:
        return False
    if framework.given_history[0] != "0":
        return any(given(graph, run, framework.given_history) for run in agent.runs)
    results = [State(run, framework.returned_history) for run in agent.runs]
    inputs = {run.argument(0) for run in agent.runs}
    return any(
        cell in inputs
        for cell in forward(graph, [s._replace(path=(*s.path, "*")) for s in results], NEAR).by_cell
    )


def _can_repeat(graph: Graph, agent: Agent, run: Call) -> bool:
    """Whether the same object can be run here after it was run before."""
    holder = run.callee if agent.holders.has(run.callee, ()) else run.receiver
    way = agent.holders.trail(State(holder or run))
    sites = [run, *(edge.node for _, edge in way if edge and edge.crossing > 0)]
    makers = [agent.made, *(edge.node for _, edge in way if edge and edge.crossing < 0)]
    is_kept = any(isinstance(s.cell, Place) and s.cell.is_shared for s, _ in way)
    if is_kept and isinstance(run.scope, n.Function) and run.scope.name != "main":
        return True
    loops = (loop for site in sites for loop in loops_around(site))
    flow = graph.scopes.flow(run.scope)
    earlier = (other for other in agent.runs if other.scope is run.scope and other is not run)
    return any(not any(made in loop for made in makers) for loop in loops) or any(
        flow.reaches(other, run, [made for made in makers if made.scope is run.scope])
        for other in earlier
    )


def _attach_unlinked_runs(graph: Graph, framework: Framework, agents: list[Agent]) -> None:
    """A run with the framework's own keyword, on an object of which nothing is known."""
    known = {run for agent in agents for run in agent.runs}
    marks = {framework.context, *framework.given_history[:1]} if framework.context else set()
    calls = (c for t in graph.program.trees for name in framework.runs for c in t.named(Call, name))
    for call in calls:
        is_unknown = call.receiver and not graph.tokens(call.receiver) and call not in known
        if is_unknown and not marks.isdisjoint(call.keywords) and not graph.callees(call):
            # An agent that is only ever run in sight is not the one.
            for agent in (each for each in agents if _is_handed_out(each)):
                agent.runs.append(call)
                agent.continues |= _shares_history(graph, agent)


def _is_handed_out(agent: Agent) -> bool:
    return any(isinstance(cell, Place) and cell.kind == "result" for cell in agent.holders.by_cell)


def _attach_components(graph: Graph, framework: Framework, agents: list[Agent]) -> None:
    for row in framework.components:
        for made in library_calls(graph, (row.package,), row.name):
            users = [agent for agent in agents if made in agent.parts]
            for agent in users or agents:
                agent.components.append(UsedComponent(made, row, bool(users)))
