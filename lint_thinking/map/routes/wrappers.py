"""Functions that the user's settings name as sending a request."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lint_thinking.flow.graph import Graph
from lint_thinking.map.names import Names
from lint_thinking.map.routes.call import ApiCall, Invocation, Slot, invocations
from lint_thinking.syntax.nodes import Alias, Attribute, Call, Function, Name, Node

#: What provider interfaces call the API's fields.
OTHER_NAMES = {
    "messages": ("history", "conversation", "msgs", "chat_history"),
    "system": ("system_prompt", "system_message", "instructions"),
    "tools": ("tool_schemas", "tool_defs", "tool_definitions", "tool_specs"),
    "model": ("model_name", "model_id"),
}


@dataclass(eq=False)
class WrapperCall(ApiCall):
    route = "wrapper"

    #: The positional arguments, by the names of the parameters that take them.
    by_position: dict[str, Node] = field(default_factory=dict)

    def slots(self, field: str) -> list[Slot]:
        names = (*OTHER_NAMES.get(field, ()), field)
        slots = [Slot((self.by_position[name],), ()) for name in names if name in self.by_position]
        # A provider method may take one object that holds the whole request.
        slots += [Slot((whole,), (name,)) for name in names if (whole := self._whole)]
        return slots + [Slot(self.invocation.keyed, (name,)) for name in names]

    @property
    def _whole(self) -> Node | None:
        given = self.by_position | self.invocation.keywords
        return next((given[n] for n in ("request", "req", "payload", "body") if n in given), None)


def find(graph: Graph, dotted_names: Sequence[str]) -> Iterator[ApiCall]:
    for dotted in dotted_names:
        yield from _own_calls(graph, dotted)
        last = dotted.rpartition(".")[2]
        for tree in graph.program.trees:
            spellings = {last, *(alias.name for alias in tree.all(Alias) if alias.member == last)}
            names: list[Node] = [n for word in sorted(spellings) for n in tree.named(Name, word)]
            for callee in (*names, *tree.named(Attribute, last)):
                if any(f".{name}".endswith(f".{dotted}") for name in _full_names(graph, callee)):
                    yield from (_call(graph, run) for run in invocations(graph, callee))


def _own_calls(graph: Graph, dotted: str) -> Iterator[WrapperCall]:
    found = Names(graph.program, graph.program.tree).look_up(dotted).found
    functions = [each.node for each in found if isinstance(each.node, Function)]
    for method in list(functions):
        below = graph.classes.subtypes(method.owner) if method.owner else []
        functions += [m for cls in below for m in graph.classes.methods(cls, method.name)]
    for link in (link for function in functions for link in graph.callers(function)):
        if isinstance(link.site, Call) and link.site.scope not in functions:
            yield _call(graph, Invocation.of(link.site))


def _call(graph: Graph, run: Invocation) -> WrapperCall:
    given = (pair for link in graph.callees(run.site) for pair in link.arguments.items())
    return WrapperCall(
        run, by_position={p.name: node for p, node in given if node in run.positional}
    )


def _full_names(graph: Graph, callee: Node) -> Iterator[str]:
    yield _dotted(callee)
    yield from (name.replace("()", "") for name in graph.library_names(callee))
    for function in (t.node for t in graph.tokens(callee) if isinstance(t.node, Function)):
        inside = function.tree.enclosing_name(function.at.line, function.at.column)
        yield f"{graph.program.module_name(function.tree)}.{inside}"
    if isinstance(callee, Attribute) and isinstance(callee.base, Name):
        for binding in graph.scopes.reaching(callee.base):
            if annotation := getattr(binding, "annotation", None):
                yield from (f"{name}.{callee.name}" for name in graph.library_names(annotation))


def _dotted(node: Node) -> str:
    if isinstance(node, Attribute):
        return f"{_dotted(node.base)}.{node.name}"
    return node.name if isinstance(node, Name) else ""
