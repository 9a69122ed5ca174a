"""Finds the user's functions that a framework runs, and which agents run each."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.flow.constants import literal
from lint_thinking.flow.graph import Graph
from lint_thinking.map.frameworks import langchain
from lint_thinking.map.frameworks.agent import Agent, UserHook
from lint_thinking.map.frameworks.table import Framework, Hook, Takes
from lint_thinking.map.routes import lookups
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import called
from lint_thinking.syntax.nodes import Function, Node

NODE = Hook(
    "argument",
    (langchain.ADD_NODE,),
    (Takes(0, "state"), Takes("runtime", "context", ("context",))),
    "update",
)

#: A function, and the code that names it to the framework.
_Found = tuple[Function, Node]


def attach_hooks(graph: Graph, framework: Framework, agents: list[Agent]) -> None:
    """A hook that is not seen to go to any agent may go to each."""
    for row in framework.hooks:
        for function, naming in _FINDERS[row.by](graph, framework, row):
            users = [agent for agent in agents if _is_given(graph, agent, function, naming)]
            others = [each for each in agents if row.is_tool or each.kind != langchain.GRAPH]
            for agent in users or others:
                if (function, row) not in agent.hooks:
                    agent.hooks.append(UserHook(function, row))
    for agent in (each for each in agents if each.kind == langchain.GRAPH):
        calls = (called(holder.parent) for holder in agent.holders.nodes())
        for call in (each for each in calls if each and each.name == langchain.ADD_NODE):
            action = call.keywords.get("action") or next(reversed(call.positional[:2]), call)
            agent.hooks += (UserHook(function, NODE) for function in _functions(graph, action))


def _is_given(graph: Graph, agent: Agent, function: Function, naming: Node) -> bool:
    receivers = (x.base for x in naming.find(n.Attribute))
    if (
        naming in agent.parts
        or naming is agent.made
        or any(agent.holders.has(x, ()) for x in receivers)
    ):
        return True
    tokens = (token for part in agent.parts for token in graph.tokens(part))
    return any(
        token.node is function
        or (
            token.kind == "instance"
            and isinstance(token.node, n.Class)
            and function.owner in graph.classes.ancestry(token.node)
        )
        for token in tokens
    )


def _functions(graph: Graph, value: Node) -> list[Function]:
    """Those that a value is, or lists. An object stands for its `__call__`."""
    found: list[Function] = []
    for token, path in graph.held.get(value, {}):
        if isinstance(token.node, Function) and len(path) <= 1:
            found.append(token.node)
        elif token.kind == "instance" and isinstance(token.node, n.Class) and not path:
            found += graph.classes.methods(token.node, "__call__")
    return sorted(set(found), key=lambda function: function.position)


def _is_of(graph: Graph, framework: Framework, node: Node) -> bool:
    names = graph.library_names(node)
    return any(name.startswith(framework.packages) for name in names)


def _methods(graph: Graph, framework: Framework, row: Hook) -> Iterator[_Found]:
    for cls in graph.classes.all:
        bases = (
            x for each in graph.classes.ancestry(cls) for base in each.bases for x in base.walk()
        )
        if any(
            n.last_name(x) in framework.hook_bases and _is_of(graph, framework, x) for x in bases
        ):
            yield from ((f, cls.bases[0]) for f in cls.own(Function) if f.name in row.names)


def _decorated(graph: Graph, framework: Framework, row: Hook) -> Iterator[_Found]:
    for function in graph.program.all(Function):
        for decorator in function.decorators:
            name = decorator.callee if isinstance(decorator, n.Call) else decorator
            is_unknown = isinstance(name, n.Attribute) and not graph.tokens(name.base)
            is_named = is_unknown and any(lookups.imports(name, p) for p in framework.packages)
            spelt = {n.last_name(name), *(x.rpartition(".")[2] for x in graph.library_names(name))}
            if spelt.isdisjoint(row.names) or not (is_named or _is_of(graph, framework, name)):
                continue
            keywords = decorator.keywords if isinstance(decorator, n.Call) else {}
            options = {(key, literal(graph, value)) for key, value in keywords.items()}
            if row.unless not in options and (not row.only_with or row.only_with in options):
                yield function, name


def _arguments(graph: Graph, framework: Framework, row: Hook) -> Iterator[_Found]:
    trees = [
        t
        for t in graph.program.trees
        if any(lookups.imports(t.root, p) for p in framework.packages)
    ]
    for name, _, keyword in (each.partition(".") for each in row.names):
        for call in (each for tree in trees for each in tree.all(n.Call)):
            callee = call.callee.base if isinstance(call.callee, n.Index) else call.callee
            value = call.keywords.get(keyword) if keyword else call.argument(0)
            if (
                value
                and n.last_name(callee) == name
                and not graph.classes_called(callee)
                and all(k.deferred for k in graph.callees(call))
            ):
                yield from ((function, call) for function in _functions(graph, value))


def _annotated(graph: Graph, framework: Framework, row: Hook) -> Iterator[_Found]:
    for function in graph.program.all(Function):
        first = UserHook(function, row).parameter(0)
        kind = first.annotation if first else None
        is_event = kind and n.last_name(kind).endswith(row.names) and _is_of(graph, framework, kind)
        if is_event and kind and "Initialized" not in n.last_name(kind):
            yield function, kind


_FINDERS = {
    "method": _methods,
    "decorator": _decorated,
    "argument": _arguments,
    "annotation": _annotated,
}
