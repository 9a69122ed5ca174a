"""Wrappers that run a function which they are handed, and give back its result.

reply = with_retries(lambda: claude.ask(turns))
other = with_retries(lambda: gemini.ask(turns))  # `reply` does not come out here.
"""

from __future__ import annotations

from lint_thinking.flow import library
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import Scopes, assigned
from lint_thinking.syntax.tree import remembered


@remembered
def thunk_parameter(function: Node) -> n.Parameter | None:
    """The parameter whose call, with no arguments, gives every value that is returned."""
    if not isinstance(function, n.Function) or function.own(n.Yield):
        return None
    values = _returned(function)
    calls = [x for x in values if isinstance(x, n.Call) and not x.arguments and not x.receiver]
    names = {call.name for call in calls} if len(calls) == len(values) else set()
    return next((each for each in function.parameters if names == {each.name}), None)


def _returned(function: n.Function) -> list[Node]:
    """What it gives, by way of local variables too. A `None` only stands for no try yet."""
    found: list[Node] = []
    work = [each.value for each in function.own(n.Return) if each.value]
    seen: set[str] = set()
    for value in map(_unwrapped, work):
        variables = function.named(n.Bind, value.name) if isinstance(value, n.Name) else []
        if variables and n.last_name(value) not in seen:
            seen.add(n.last_name(value))
            work += (assigned(each) or each for each in variables)
        elif not variables and not (isinstance(value, n.Const) and value.value is None):
            found.append(value)
    return found


def _unwrapped(value: Node) -> Node:
    """`asyncio.wait_for(call(), timeout)`"""
    passes_on = library.FUNCTIONS.get(n.last_name(value)) == [(0, (library.SAME,))]
    return (value.argument(0) if passes_on and isinstance(value, n.Call) else None) or value


def written_function(scopes: Scopes, given: Node | None) -> n.Function | None:
    """The lambda, or the one inner function, that an argument is."""
    found = scopes.reaching(given) if isinstance(given, n.Name) else [given]
    only = found[0] if len(found) == 1 else None
    return only if isinstance(only, n.Function) and not only.decorators else None
