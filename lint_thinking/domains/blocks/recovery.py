"""Whether a handler that retries with `drop_block` keeps that choice for later turns."""

from __future__ import annotations

import re

from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.map.routes import lookups
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import called, root_of, writes_through
from lint_thinking.syntax.nodes import Node

_DROP_BLOCK = "drop_block"
#: The names of calls that only tell someone.
REPORTS = re.compile(
    r"_*(print\w*|debug|info|warn\w*|error|exception|critical|log\w*|echo|emit\w*|notify\w*"
    r"|record\w*|report\w*|capture\w*|inc\w*|on_\w+|write|add_event|set_attribute|notice|status)"
)


def forgotten_drop_block(
    trip: RoundTrip, code: Node, site: Node, resends: list[n.Call]
) -> Node | None:
    choice = _drop_block(trip, code)
    return choice if choice and not _is_remembered(trip, code, site, resends) else None


def _drop_block(trip: RoundTrip, code: Node) -> Node | None:
    """The code of a handler that spells `drop_block`, or names a constant that does."""
    for node in code.walk():
        is_given = isinstance(node, n.Name) and not called(node)
        values = lookups.sources(trip.graph, [(node, ())]) if is_given else []
        constants = (x for each in values if isinstance(each.scope, n.Module) for x in each.walk())
        if _DROP_BLOCK in map(n.string_of, (node, *constants)):
            return node
    return None


def _is_remembered(trip: RoundTrip, code: Node, site: Node, resends: list[n.Call]) -> bool:
    """Whether a handler leaves anything behind that a later turn could find."""
    others = [c for c in code.find(n.Call) if not any(c in call for call in resends)]
    if any(trip.graph.callees(c) and not REPORTS.fullmatch(c.name) for c in others):
        return True
    if any(isinstance(each.value, n.Tuple) for each in code.find(n.Return)):
        return True
    changed = [w.base for x in code.walk() for w in writes_through(x)]
    if not all(isinstance(each, n.Name) for each in changed):
        return True  # A part of a new dict may be an old one.
    changed += (x for x in code.find(n.Bind) if not any(c in x.statement for c in resends))
    changed += (c.receiver for c in others if c.receiver and not REPORTS.fullmatch(c.name))
    caught = code.parent.target if isinstance(code.parent, n.Handler) else None
    roots = {n.last_name(root_of(x) or x) for x in changed} - {n.last_name(caught), ""}
    return any(_outlasts_a_turn(name, site) for name in roots)


def _outlasts_a_turn(name: str, site: Node) -> bool:
    """A variable does not when it is made anew for each turn, in a loop or by a call."""
    scope = site.scope
    turns = [
        loop for loop in loops_around(site) if any(c.name == "append" for c in loop.find(n.Call))
    ]
    parameters = scope.parameters if isinstance(scope, n.Function) else []
    if any(name in each.names for each in scope.own(n.Nonlocal)):
        return True
    if any(each.name == name and each.sign == "**" for each in parameters):
        return bool(turns)
    first = next((each for each in scope.own(n.Bind) if each.name == name), None)
    if first is None or any(each.name == name for each in parameters):
        return True
    is_shared = isinstance(first.statement.kids[-1], (n.Name, n.Attribute, n.Index))
    is_read = any(each.name == name for each in scope.own(n.Name) if not each.enclosing(n.Handler))
    return is_shared or (is_read and any(first not in loop for loop in turns))
