"""Small questions about an expression, each answered by one trace."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from functools import partial

from lint_thinking.flow import library
from lint_thinking.flow.cells import Edge, Grade, Op, Path
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward, forward
from lint_thinking.flow.states import NEARBY, Rules, State
from lint_thinking.flow.trace import Trace
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, called
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.tree import Tree

Start = tuple[Node, Path]
_MOST_STEPS = 8000


def _states(starts: Iterable[Start]) -> list[State]:
    return [State(node, path) for node, path in starts]


def _is_near(edge: Edge, following: State, deepest: int) -> bool:
    """Keeps a trace off the rest of the program: the objects and containers around the value."""
    detour = not following.is_read and (edge.op is not Op.SAME or edge.grade is Grade.GUESSED)
    return len(following.path) <= deepest and not (edge.receives or edge.summed_up or detour)


def _same_value(state: State, edge: Edge, following: State) -> State | None:
    plain = edge.op is not Op.PASS and following.is_read
    return following if plain and _is_near(edge, following, 1) else None


def sources(graph: Graph, starts: Iterable[Start]) -> list[Node]:
    """The expressions that the value passes through on its way here."""
    return backward(graph, _states(starts), Rules(step=_same_value)).nodes()


def literals(graph: Graph, starts: Iterable[Start]) -> list[Node]:
    """The literals that the value can be, also out of the rows of a table."""

    def step(state: State, edge: Edge, following: State) -> State | None:
        return (
            following
            if edge.op is not Op.PASS and _is_near(edge, following, 3) and following.is_read
            else None
        )

    return [x for x in backward(graph, _states(starts), Rules(step=step)).nodes() if n.string_of(x)]


def holders(graph: Graph, starts: Iterable[Start], helpers: Container[Node] = ()) -> Trace:
    """Follows mappings back to where the last key of the path is put in."""
    states = _states(starts)
    deepest = max((len(state.path) for state in states), default=0) + 1

    def step(state: State, edge: Edge, following: State) -> State | None:
        if edge.op is Op.PASS and not (
            isinstance(edge.node, n.Call) and edge.source is edge.node.argument(0)
        ):
            return None
        near = _is_near(edge, following, deepest) and not _leaves(edge, helpers)
        return following if state.path and near else None

    # A request's body is written near its call; further off, the trace has left it behind.
    return backward(graph, states, Rules(step=step, budget=_MOST_STEPS))


def entries(trace: Trace) -> list[tuple[State, Edge]]:
    """Of a `holders` trace: each mapping that gets the key, and the edge that puts it in."""
    return [(at, edge) for at, edge, after in trace.steps if edge.op is Op.PUT and not after.path]


def keys_of(graph: Graph, node: Node, path: Path = (), helpers: Container[Node] = ()) -> set[str]:
    return {edge.key for _, edge in entries(holders(graph, [(node, (*path, ANY))], helpers))}


def _leaves(edge: Edge, helpers: Container[Node]) -> bool:
    """Whether a backward step goes out to the callers of one of these functions."""
    return (
        edge.crossing > 0
        and isinstance(edge.target, n.Parameter)
        and edge.target.function in helpers
    )


def _within_text(
    helpers: Container[Node], state: State, edge: Edge, following: State
) -> State | None:
    gives_text = edge.op is Op.PASS and n.last_name(edge.node) in _GIVE_TEXT
    if _leaves(edge, helpers) or (edge.grade is Grade.GUESSED and not gives_text):
        return None
    if edge.op is not Op.DERIVE:
        return following if following.is_read and _is_near(edge, following, 2) else None
    maker = edge.node
    formats = isinstance(maker, n.Call) and maker.name in library.TEXT_METHODS | {"str"}
    return following if not state.path and (formats or isinstance(maker, _JOINS)) else None


_GIVE_TEXT = ("urljoin", "getenv", "URL")
_JOINS = (n.Text, n.Binary, n.Augment)


def texts(graph: Graph, nodes: Iterable[Node], helpers: Container[Node] = ()) -> set[str]:
    """The literal pieces that strings are put together from."""
    found = backward(
        graph,
        map(State, nodes),
        Rules(derived=True, budget=NEARBY * 4, step=partial(_within_text, helpers)),
    ).nodes()
    pieces = (p for node in found for p in (node.kids if isinstance(node, n.Text) else [node]))
    return {text for piece in pieces if (text := n.string_of(piece))}


def uses(graph: Graph, node: Node) -> list[Node]:
    """The expressions that the value reaches, itself included."""
    return forward(graph, [State(node)], Rules(step=_same_value)).nodes()


def reaches(graph: Graph, node: Node, ends: list[Start]) -> bool:
    """Whether the value gets to one of `ends`, at its path."""
    deepest = max(len(path) for _, path in ends) + 1

    def step(state: State, edge: Edge, following: State) -> State | None:
        return following if edge.op is not Op.PASS and _is_near(edge, following, deepest) else None

    trace = forward(graph, [State(node)], Rules(step=step))
    return any(trace.has(*end) for end in ends)


def is_library_call(graph: Graph, call: n.Call) -> bool:
    own = any(link.grade < Grade.GUESSED and not link.deferred for link in graph.callees(call))
    return not own and not graph.classes_called(call.callee)


def handed_to(node: Node) -> n.Call | None:
    """The call that takes `node` as an argument."""
    outer = node.parent.parent if isinstance(node.parent, n.Keyword) else node.parent
    return outer if isinstance(outer, n.Call) and outer.callee is not node else None


def calls_of(graph: Graph, callee: Node) -> Iterator[n.Call]:
    return (call for use in uses(graph, callee) if (call := called(use)))


def imports(node: Node, package: str) -> bool:
    """Whether the file of `node` imports the package."""
    return any(alias.module.partition(".")[0] == package for alias in node.tree.all(n.Alias))


def library_uses(graph: Graph, tree: Tree, package: str, name: str) -> list[Node]:
    """The names and attributes that stand for a member of a package, whatever it is imported as."""
    spellings = {name, *(alias.name for alias in tree.all(n.Alias) if alias.member == name)}
    found: list[Node] = [node for word in sorted(spellings) for node in tree.named(n.Name, word)]
    return [
        node
        for node in (*found, *tree.named(n.Attribute, name))
        if any(x.startswith(package) and x.endswith(f".{name}") for x in graph.library_names(node))
    ]
