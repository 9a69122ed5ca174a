"""Which list a loop walks, when it builds another list item by item."""

from __future__ import annotations

from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import Loop, loops_around
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import Scopes, assigned


def walked_by(loop: n.For | n.While | n.Clause) -> list[Node]:
    """The sequences whose items a loop takes, by iteration or by index."""
    header = loop.test if isinstance(loop, n.While) else loop.source
    if isinstance(loop, n.While) or (isinstance(header, n.Call) and header.name == "range"):
        names = {each.name for each in header.find(n.Name)}  # `count = len(messages)`
        counts = (assigned(each) for name in names for each in loop.scope.named(n.Bind, name))
        lengths = (x for x in (*header.find(n.Call), *counts) if n.last_name(x) == "len")
        measured = {x.kids[1].form for x in lengths if isinstance(x, n.Call) and x.arguments}
        body = loop.parent if isinstance(loop, n.Clause) else loop
        indexed = [index.base for index in body.find(n.Index) if isinstance(index.key, n.Name)]
        return [base for base in indexed if base.form in measured][:1]
    if isinstance(header, n.Call) and header.name in ("enumerate", "zip"):
        return header.positional[:1]
    return [] if isinstance(header, n.Call) and header.name == "items" else [header]


def filling_loop(scopes: Scopes, output: Node) -> Loop | None:
    """The outermost loop that runs while the variable `output` keeps its list."""
    bindings = scopes.reaching(output) if isinstance(output, (n.Name, n.Bind)) else []
    if isinstance(output, n.Index) and isinstance(output.base, n.Name) and n.string_of(output.key):
        # `body = {"messages": []}`, and then `body["messages"].append(...)`
        made = scopes.reaching(output.base)
        bindings = [b for b in made if b.scope is output.scope and isinstance(assigned(b), n.Dict)]
    loops = [loop for loop in loops_around(output) if not all(b in loop for b in bindings)]
    return loops[-1] if loops else None


def mapping_copied(key: Node, value: Node, loop: n.For | n.Clause) -> Node | None:
    """The mapping that `key: value` copies, entry by entry, as the loop goes round."""
    target, source = loop.target, loop.source
    if not isinstance(key, n.Name):
        return None
    if isinstance(source, n.Call) and source.name == "items" and isinstance(target, n.Tuple):
        return source.receiver if target.kids[0].form == key.form else None
    if isinstance(value, n.Index) and value.key.form == key.form:
        return value.base
    if isinstance(value, n.Call) and value.name == "getattr" and len(value.arguments) > 1:
        return value.arguments[0] if value.arguments[1].form == key.form else None
    return None


def data_walked_by(function: n.Function) -> n.Parameter | None:
    """The parameter of a function that calls itself on each part of any list or dict."""
    data = next((p for p in function.parameters if p is not function.receiver), None)
    calls = function.body.find(n.Call)
    if data is None or not any(call.name == function.name and loops_around(call) for call in calls):
        return None
    tests = (c for c in calls if c.name == "isinstance" and n.last_name(c.argument(0)) == data.name)
    kinds = {name.name for test in tests for name in test.find(n.Name)}
    return data if kinds & {"dict", "Mapping"} and kinds & {"list", "Sequence"} else None
