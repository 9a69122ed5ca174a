"""Builds the graph in three rounds, each on weaker evidence than the last."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from lint_thinking.flow import library
from lint_thinking.flow.annotations import Annotations
from lint_thinking.flow.calls import Calls
from lint_thinking.flow.cells import Grade, Op, Token
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.linking import Access, Linker
from lint_thinking.flow.mutability import Mutability
from lint_thinking.flow.program import Program
from lint_thinking.flow.scalars import scalar_cells
from lint_thinking.flow.tokens import MOST_OBJECTS, Propagation
from lint_thinking.flow.wiring import Wiring
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, called
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import binder

#: Resources of vendors' clients. Their methods are not the project's, whatever they are called.
_RESOURCES = ("messages", "completions", "responses", "models", "batches")


def build_graph(
    program: Program,
    same_data: frozenset[str] = frozenset(),
    topics: Sequence[str] = (),
    extend: Callable[[Propagation], object] = lambda flow: None,
) -> Graph:
    """`same_data` names more methods that give their receiver's data in another form.

    Where too many classes fit a guess, those that spell one of `topics` are kept.
    `extend` adds the edges that a library makes out of sight.
    """
    graph = Graph(program)
    flow = Propagation(graph)
    linker = Linker(flow)
    calls = Calls(flow, linker, same_data)
    wiring = Wiring(flow, linker, calls)
    for tree in program.trees:
        for node in tree.nodes:
            wiring.wire(node)
    flow.settle()

    flow.grade = Grade.TYPED
    annotations = Annotations(graph)
    graph.annotated, graph.allows = annotations.written, annotations.allows
    for cell, types in annotations.written.items():
        for cls, path in (each for each in types if len(each[1]) <= 2):
            if isinstance(cls, n.Class) and not graph.classes.inherits(cls, "TypedDict"):
                flow.give(cell, Token("subtype", cls), path)
    flow.settle()

    flow.grade = Grade.GUESSED
    fitting = cache(partial(_fitting, graph, topics))
    for from_names in (True, False):  # A guess about `a` may settle what `a.b` is.
        for access, cls in list(_guesses(graph, wiring.accesses, from_names, fitting)):
            linker.member(access, Token("instance", cls))
        flow.settle()
    sites = program.all(n.Call)
    unknown = [call for call in sites if calls.is_unknown(call)]
    for call in unknown:
        calls.guess_callbacks(call)
    flow.settle()

    flow.grade = Grade.RESOLVED
    for call in unknown:
        calls.guess_result(call)
    for access in wiring.accesses:
        if not called(access.node):
            _connect_by_value(flow, access)
    graph.sort_links()
    flow.discard_pending()  # The last edges carry values, but link no more calls.
    extend(flow)
    graph.sort_links()
    graph.scalars = scalar_cells(graph, annotations.scalars())
    edges = (edge for edges in graph.incoming.values() for edge in edges if edge.mutates)
    wiring.written += ((e.target, e.key if e.op is Op.PUT else ANY) for e in edges)
    graph.may_change = Mutability(graph.incoming, wiring.written, graph.scalars).may_change
    flow.finish()
    wiring.written.clear()
    wiring.accesses.clear()
    linker.finish()
    return graph


def _connect_by_value(flow: Propagation, access: Access) -> None:
    """A record, or an object of no known class, carries its fields with it as a dict does.

    request = Request(messages=history)
    send(request.messages)  # This `history`, and not every request's.
    """
    graph, node = flow.graph, access.node
    classes = graph.classes_of(access.base, Grade.TYPED)
    if classes and not any(map(graph.classes.is_record, classes)):
        return
    if any(token.kind in ("module", "class") for token in graph.tokens(access.base)):
        return
    if access.stored:
        flow.connect(access.stored, access.base, Op.PUT, node, access.name, mutates=True)
    elif not graph.callees(node):
        flow.connect(access.base, node, Op.GET, node, access.name)


def _fitting(graph: Graph, topics: Sequence[str], *members: str) -> list[n.Class]:
    """Linking every `step.run()` to every class with a `run` would take quadratic time."""
    found = graph.classes.having(list(members))
    if len(found) <= MOST_OBJECTS:
        return found
    graph.crowded.add(found[0].tree.path)
    lines = ((cls, graph.classes.ancestry(cls)) for cls in found)
    return [cls for cls, line in lines if any(a.named(Node, x) for a in line for x in topics)]


def _guesses(
    graph: Graph, accesses: list[Access], names: bool, having: Callable[..., list[n.Class]]
) -> Iterator[tuple[Access, n.Class]]:
    """For an object that nothing is known of, the classes that have all that is asked of it.

    def step(agent):
        agent.store.add(agent.ask())  # Any class with both `store` and `ask`.
    """
    asked: dict[object, list[Access]] = defaultdict(list)
    for access in accesses:
        base = access.base
        is_super = isinstance(base, n.Call) and base.name == "super"
        if isinstance(base, n.Name) == names and not graph.tokens(base) and not is_super:
            asked[base.scope, base.form].append(access)
    classes = graph.classes
    for group in asked.values():
        base = group[0].base
        members = sorted({a.name for a in group if a.name in classes.definers})
        if not set(members) - library.BUILTIN_METHODS:
            continue
        if isinstance(base, n.Attribute) and base.name in _RESOURCES:
            continue
        fitting = having(*members)
        for access in group:
            if called(access.node) and access.name not in library.BUILTIN_METHODS:
                yield from ((access, cls) for cls in fitting or having(access.name))
            elif not _is_item(graph, base):
                if any(
                    not m.has_decorator(*library.PROPERTIES, "setter")
                    for c in fitting
                    for m in classes.methods(c, access.name)
                ):
                    continue  # A read of `x.name` is no sign of a method called so.
                places = {classes.field(c, access.name) for c in fitting if classes.is_record(c)}
                yield from (
                    (access, cls)
                    for cls in fitting
                    if len(places) == 1 or not classes.is_record(cls)
                )


def _is_item(graph: Graph, node: Node) -> bool:
    bindings = graph.scopes.reaching(node) if isinstance(node, n.Name) else []
    return any(isinstance(binder(binding), (n.For, n.Clause)) for binding in bindings)
