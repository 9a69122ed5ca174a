"""An agent's history: where hooks and users are handed it, and where they hand it back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from lint_thinking.facts.request import Request
from lint_thinking.flow.cells import Path, node_of
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import NEAR, State, order_of
from lint_thinking.flow.trace import Trace
from lint_thinking.map import persistence
from lint_thinking.map.frameworks import langchain
from lint_thinking.map.frameworks.agent import Agent, UserHook
from lint_thinking.map.frameworks.agents import given
from lint_thinking.map.frameworks.hooks import NODE
from lint_thinking.map.frameworks.wiring import results, updates
from lint_thinking.map.history import LIST, LISTS, History, Outlets
from lint_thinking.map.quoting import note
from lint_thinking.map.replies import Replies
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.routes.agents import AgentCall
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ITEM, called, entries_of
from lint_thinking.syntax.nodes import Call, Node

_MESSAGES: Path = ("messages", ITEM)


def with_agents(
    graph: Graph,
    agents: list[Agent],
    calls: Mapping[ApiCall, tuple[Request, ...]],
    sent: Mapping[ApiCall, Trace],
    replies: Replies,
    found: list[History],
) -> list[History]:
    """`found`, with each agent's history in place of those that were only its graph's state."""
    histories = []
    for agent in agents:
        homes = sorted(set(_homes(agent)), key=order_of)
        own: dict[ApiCall, tuple[Request, ...]] = {
            c: r for c, r in calls.items() if isinstance(c, AgentCall) and c.agent is agent
        }
        of_nodes = {
            c: calls[c]
            for c, t in sent.items()
            if _is_graph(agent) and any(t.has(h.cell) for h in homes)
        }
        if own or of_nodes:
            history = _history(
                graph, agent, {**own, **of_nodes}, homes, [sent[c] for c in of_nodes]
            )
            nodes = (graph.result(hook.function) for hook in agent.hooks)
            history.replays = bool(own) or any(map(replies.signature.has, nodes))
            kept = "keeps each reply whole" if history.replays else "is given no whole reply"
            history.evidence = [note(agent.made, f"{agent.framework.name} {kept}")]
            histories.append(history)
    taken = {call for history in histories if history.replays for call in history.calls}
    return [
        *(h for h in found if h.declared or not (h.calls and taken >= h.calls.keys())),
        *histories,
    ]


def _is_graph(agent: Agent) -> bool:
    return agent.kind == langchain.GRAPH


def _history(
    graph: Graph,
    agent: Agent,
    calls: dict[ApiCall, tuple[Request, ...]],
    homes: list[State],
    sent: list[Trace],
) -> History:
    outlets = Outlets()
    for hook in agent.hooks:
        _add_outlets(graph, agent, hook, outlets)
    inputs = [state for run in agent.runs for state in _given_history(graph, agent, run)]
    if agent.continues and not agent.keepers:
        outlets.kept += inputs
    for call in _methods(agent, langchain.WRITES_STATE):
        values = (call.keywords.get("values"), call.argument(1))
        changes = (x for value in values if value for x in lookups.sources(graph, [(value, ())]))
        outlets.kept += (s for each in changes for s in _replacements(graph, each))
    ends = backward(graph, [*outlets.sent, *outlets.kept], LISTS)
    history = History(graph, calls, [], homes, forward(graph, homes, LISTS), [*sent, ends])
    history.foreign, history.agent, history.outlets = True, agent, outlets
    history.loads = [
        node_of(state.cell) for state in persistence.loads_in(graph, backward(graph, inputs, LISTS))
    ]
    history.loads += _durable_keepers(graph, agent)
    return history


def _homes(agent: Agent) -> Iterator[State]:
    framework = agent.framework
    for hook in agent.hooks:
        for takes in hook.row.takes:
            inner = {"messages": LIST, "state": _MESSAGES}.get(takes.role)
            if inner and (parameter := hook.parameter(takes.parameter)):
                yield State(parameter, (*takes.path, *inner))
    if framework.history_attribute:
        yield State(agent.made, (framework.history_attribute, ITEM))
    for call in _methods(agent, langchain.READS_STATE):
        yield State(call, (*langchain.SAVED_STATE, *_MESSAGES))
    for name in framework.returned_history if agent.continues and not agent.keepers else ():
        if not name.endswith("()"):
            yield from (State(run, (name, ITEM)) for run in agent.runs)
            continue
        calls = (c for run in agent.runs for c in run.tree.named(Call, name.removesuffix("()")))
        yield from (State(call, LIST) for call in calls)


def _methods(agent: Agent, names: tuple[str, ...]) -> list[Call]:
    calls = (called(holder.parent) for holder in agent.holders.nodes())
    return [call for call in calls if call and call.name in names]


def _given_history(graph: Graph, agent: Agent, run: Call) -> list[State]:
    path = agent.framework.given_history
    if path[:1] == ("0",):
        return [State(each, (*path[1:], ITEM)) for each in run.positional[:1]]
    return [State(each, LIST) for each in given(graph, run, path)] if path else []


def _add_outlets(graph: Graph, agent: Agent, hook: UserHook, outlets: Outlets) -> None:
    gives, returned = hook.row.gives, results(hook.function)
    if hook.row.per_run and not agent.continues:
        return
    outlets.hooks.add(hook.function)
    if gives == "handed request":
        handler = hook.parameter(1)
        calls = lookups.calls_of(graph, handler) if handler else ()
        for request in filter(
            None, (call.argument(0) or call.keywords.get("request") for call in calls)
        ):
            outlets.sent.append(State(request, _MESSAGES))
            for name, paths in agent.framework.request_fields.items():
                outlets.fields[name] += (State(request, path) for path in paths)
    elif gives in ("system", "tools"):
        outlets.fields[gives] += map(State, returned)
    elif gives in ("messages", "request"):
        # A function that is given the state returns the list for one request.
        is_for_one = any(takes.role == "state" for takes in hook.row.takes)
        path = LIST if gives == "messages" or is_for_one else _MESSAGES
        (outlets.sent if is_for_one else outlets.kept).extend(
            State(each, path) for each in returned
        )
    for update in updates(graph, hook):
        instead = entries_of(update).get(langchain.SENT_INSTEAD)
        outlets.sent += [State(instead, LIST)] if instead else []
        is_replaced = hook.row is NODE and not _merges(graph, agent)
        outlets.kept += [State(update, _MESSAGES)] if is_replaced else _replacements(graph, update)


def _replacements(graph: Graph, update: Node) -> list[State]:
    """Under `add_messages`, a list only takes the history's place after all of that is removed."""
    items = backward(graph, [State(update, (*_MESSAGES, "id"))], NEAR).nodes()
    is_whole = any(n.last_name(item) == langchain.REMOVE_ALL for item in items)
    return [State(update, _MESSAGES)] if is_whole and isinstance(update, n.Dict) else []


def _merges(graph: Graph, agent: Agent) -> bool:
    """Whether a graph's state has a reducer for `messages`. A class from a library has one."""
    schema = agent.made.argument(0) or agent.made.keywords.get("state_schema")
    classes = graph.classes.named_by(schema) if schema else []
    fields = [
        each
        for cls in classes
        for each in cls.own(n.Declare)
        if n.last_name(each.target) == "messages"
    ]
    if fields:
        return any(n.last_name(x) == "Annotated" for x in fields[0].annotation.walk())
    return n.last_name(schema) != "dict"


def _durable_keepers(graph: Graph, agent: Agent) -> list[Node]:
    sources = lookups.sources(graph, [(keeper, ()) for keeper in agent.keepers])
    return [
        node
        for node in sources
        if isinstance(node, Call)
        and any(
            n.last_name(x).endswith(agent.framework.durable_keepers) for x in node.callee.walk()
        )
    ]
