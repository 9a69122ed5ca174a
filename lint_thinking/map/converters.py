"""Takes a converter on trust where its own steps cannot be followed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lint_thinking.flow.cells import Edge, Grade, Op
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.loops import walked_by
from lint_thinking.flow.trace import Trace
from lint_thinking.map.beginnings import made_here
from lint_thinking.map.history import LIST
from lint_thinking.syntax.fields import called, read_of
from lint_thinking.syntax.nodes import (
    Attribute,
    Bind,
    Call,
    Const,
    For,
    Function,
    Name,
    Named,
    Node,
    Scope,
    Slice,
)
from lint_thinking.syntax.scopes import assigned


def link_converters(graph: Graph, traces: Iterable[Trace]) -> bool:
    """A function that walks messages by role, and makes a list that is sent, converts them.

    Says whether there was anything to add to the graph.
    """
    added = False
    for trace in traces:
        made: dict[Scope, list[Node]] = {}
        for node in trace.nodes(LIST):
            if isinstance(node.scope, Function) and _made_at(graph, node):
                made.setdefault(node.scope, []).append(node)
        for function, lists in made.items():
            loops = list(_message_loops(graph, function))
            if any(trace.has(source) for _, source in loops):
                continue
            for loop, source in loops[:1]:
                for output in lists:
                    is_filled = (_made_at(graph, output) or output).order < loop.order
                    edges = graph.incoming.get(output, ())
                    if is_filled and not any(edge.source is source for edge in edges):
                        graph.add(Edge(source, output, Op.MAP, loop, grade=Grade.GUESSED))
                        added = True
    return added


def _made_at(graph: Graph, output: Node) -> Node | None:
    """The variable that a list is made in, or that holds the object whose field it is."""
    if isinstance(output, Attribute) and isinstance(output.base, Name):
        bindings = graph.scopes.reaching(output.base)
        return next((b for b in bindings if b.scope is output.scope and made_here(graph, b)), None)
    return output if isinstance(output, Bind) and not isinstance(assigned(output), Slice) else None


def _message_loops(graph: Graph, function: Scope) -> Iterator[tuple[For, Node]]:
    for loop in function.own(For):
        if any(_is_asked_its_role(graph, each, loop.body) for each in loop.target.find(Bind)):
            yield from ((loop, source) for source in walked_by(loop))
        elif isinstance(loop.source, Call) and loop.body.named(Const, "assistant"):
            # `for kind, item in segments(history):`, and a turn is written for each.
            given = loop.source.positional[:1] if graph.callees(loop.source) else []
            yield from ((loop, source) for source in given)


def _is_asked_its_role(graph: Graph, variable: Named, code: Node, depth: int = 1) -> bool:
    """In this code, or in a helper that it is handed to."""
    for use in (each for each in code.find(Name) if each.name == variable.name):
        read = read_of(called(use.parent) or use.parent)
        if read and read.key == "role":
            return True
        for link in graph.callees(use.parent) if depth else ():
            handed = (p for p, given in link.arguments.items() if given is use)
            if any(_is_asked_its_role(graph, p, link.function.body, depth - 1) for p in handed):
                return True
    return False
