"""A call that sends a request, in terms that every route shares."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from lint_thinking.facts.request import Route
from lint_thinking.flow import library
from lint_thinking.flow.cells import Path
from lint_thinking.flow.graph import Graph
from lint_thinking.map.routes import lookups
from lint_thinking.syntax.fields import called
from lint_thinking.syntax.nodes import Call, Keyword, Node, Spread

#: The `method` of a call that stands for all the requests of a framework's agent.
AGENT = "agent"


class Slot(NamedTuple):
    """Where a field may be given: under `path` in a call's keywords, or in one expression."""

    arguments: tuple[Node, ...]
    path: Path

    def expressions(self) -> Iterator[tuple[Node, Path]]:
        """Each expression that can hold the field, with the rest of the path into it."""
        for argument in self.arguments:
            if isinstance(argument, Spread):
                yield argument.value, self.path
            elif not isinstance(argument, Keyword):
                yield argument, self.path
            elif argument.name == self.path[0]:
                yield argument.value, self.path[1:]


def keyed(call: Call) -> tuple[Node, ...]:
    return tuple(each for each in call.arguments if isinstance(each, (Keyword, Spread)))


@dataclass(frozen=True)
class Invocation:
    """One run of a library's function, directly or through something that it is handed to."""

    site: Call
    positional: tuple[Node, ...]
    #: Keywords and `**` arguments; later ones win.
    keyed: tuple[Node, ...]
    #: The calls inside a helper that do the sending.
    inner: tuple[Call, ...] = ()

    @classmethod
    def of(cls, call: Call, after: Node | None = None) -> Invocation:
        given = (each for each in call.positional if not after or each.order > after.order)
        return cls(call, tuple(given), keyed(call))

    @property
    def keywords(self) -> dict[str, Node]:
        return {each.name: each.value for each in self.keyed if isinstance(each, Keyword)}


def invocations(graph: Graph, callee: Node) -> list[Invocation]:
    """The runs of a function from outside the project, wherever it is passed or stored."""
    if call := called(callee):
        return [Invocation.of(call)]
    direct: list[Invocation] = []
    handed: list[Invocation] = []
    for use in lookups.uses(graph, callee):
        if call := called(use):
            direct.append(Invocation.of(call))
        elif (call := lookups.handed_to(use)) and call.name == "partial":
            bound = Invocation.of(call, use)
            runs = invocations(graph, call) if use is callee else []
            direct += [replace(run, keyed=bound.keyed + run.keyed) for run in runs] or [bound]
        elif call and _runs_it(graph, call, use):
            handed.append(Invocation.of(call, use))
    # A helper that is handed the function and its arguments may serve other calls too.
    for outer in list(handed):
        if outer not in handed:
            continue
        helpers = [link.function for link in graph.callees(outer.site)]
        within = [
            r for r in (*direct, *handed) if r is not outer and any(r.site in h for h in helpers)
        ]
        direct = [run for run in direct if run not in within]
        handed = [run for run in handed if run not in within and run is not outer]
        handed.append(replace(outer, inner=tuple(run.site for run in within)))
    return direct + handed


def _runs_it(graph: Graph, call: Call, function: Node) -> bool:
    """Whether `call` takes the function's arguments along with it."""
    if lookups.is_library_call(graph, call):
        return call.name in library.RUNNERS or bool(keyed(call))
    passes_on = (p.sign == "**" for link in graph.callees(call) for p in link.function.parameters)
    return bool(keyed(call)) and any(passes_on) and function in call.positional


@dataclass(eq=False)
class ApiCall:
    """By default the fields are keywords, named as the API names them."""

    route: ClassVar[Route]

    invocation: Invocation
    method: str = "create"
    beta: bool = False
    streams: bool = False
    #: The call serves other vendors too, so an unknown model is not taken to be Claude.
    multi_vendor: bool = False

    @property
    def site(self) -> Call:
        return self.invocation.site

    @property
    def anchor(self) -> Node:
        """Where the request is made, when the site serves several vendors."""
        return self.site

    @property
    def reply(self) -> Node:
        """The expression that gives the reply, the stream or the HTTP response."""
        return self.site

    @property
    def gives_reply(self) -> bool:
        """Whether the site's value is the reply, in some wrapping."""
        return self.method not in ("count_tokens", AGENT)

    @property
    def system_in_messages(self) -> bool:
        """Whether the route takes the system prompt as the first of the messages."""
        return False

    @property
    def is_first_party(self) -> bool:
        """Whether the call can only go to Anthropic."""
        return False

    @property
    def is_on_a_cloud(self) -> bool:
        """Whether it is known to go to Bedrock or Vertex."""
        return self.route in ("converse", "invoke_model")

    def slots(self, field: str) -> list[Slot]:
        """Later ones win."""
        return [Slot(self.invocation.keyed, (field,))]

    def beta_slots(self) -> list[Slot] | None:
        """Later ones replace earlier ones. None when betas may be set out of sight."""
        return None

    def repaired(self, graph: Graph) -> frozenset[str]:
        """The fields that the library drops or corrects before it sends them."""
        return frozenset()

    def expressions(self, field: str) -> list[tuple[Node, Path]]:
        return [found for slot in self.slots(field) for found in slot.expressions()]


def calls_by_scope(calls: Iterable[ApiCall]) -> dict[Node, list[ApiCall]]:
    """For each function, class and module, the calls that are made in it, at any depth."""
    found: dict[Node, list[ApiCall]] = defaultdict(list)
    for call in calls:
        scopes = [call.site.scope, call.anchor.scope]
        for scope in scopes:
            scopes += [scope.scope] * (scope.scope not in scopes)
        for scope in set(scopes):
            found[scope].append(call)
    return found
