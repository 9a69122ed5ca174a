"""Whether a write that falls between two requests gives a variable a different value."""

from __future__ import annotations

from lint_thinking.domains.sequence.contents import with_definitions
from lint_thinking.flow.cells import Cell, Op, Path, node_of
from lint_thinking.flow.constants import is_empty
from lint_thinking.flow.graph import Graph
from lint_thinking.map.once import empty_before
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, entries_of, filters_items_of, read_of
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned


def value_written(source: Cell) -> Node:
    """The expression behind the cell that an assignment's edge starts from."""
    node = node_of(source)
    return (assigned(node) if isinstance(node, (n.Bind, n.Attribute)) else None) or node


def values_of(graph: Graph, place: Cell) -> list[Node]:
    edges = (edge for edge in graph.incoming.get(place, ()) if edge.op is Op.SAME)
    return [value_written(edge.source) for edge in edges if isinstance(edge.source, Node)]


def is_refresh(graph: Graph, value: Node, others: list[Node]) -> bool:
    """Whether a value is worked out again in the way that it always is."""
    value = _resolved(graph, value)
    if isinstance(value, (n.Const, n.Augment, n.Bind)) or is_empty(value):
        return False
    if narrows_itself(graph, value):
        return False
    earlier = [_resolved(graph, other) for other in others if not is_empty(other)]
    earlier = [other for other in earlier if other is not value]
    if isinstance(value, n.Call) and graph.callees(value):
        return not earlier or any(_is_same_call(value, other) for other in earlier)
    built = isinstance(value, (n.Text, n.Display, n.Dict, n.Comprehension, n.Binary))
    return any(value.form == other.form for other in earlier if not isinstance(other, n.Name)) or (
        built and not earlier
    )


def narrows_itself(graph: Graph, value: Node) -> bool:
    """`self.tools = Registry([tool for tool in self.tools if tool.name != failed])`"""
    target = value.statement.kids[0]
    made = with_definitions(graph, value)
    return isinstance(target, n.Attribute) and any(filters_items_of(x, target) for x in made)


def _is_same_call(call: n.Call, other: Node) -> bool:
    if not isinstance(other, n.Call) or other.name != call.name:
        return False
    choices = [
        [x.form for x in each.walk() if isinstance(x, n.Const) or _is_filter(x)]
        for each in (call, other)
    ]
    return choices[0] == choices[1]


def _is_filter(node: Node) -> bool:
    return isinstance(node, n.Comprehension) and bool(node.conditions)


def _resolved(graph: Graph, value: Node) -> Node:
    bindings = graph.scopes.reaching(value) if isinstance(value, n.Name) else []
    given = (
        assigned(bindings[0]) if len(bindings) == 1 and bindings[0].scope is value.scope else None
    )
    return given or value


def keeps_part(value: Node, path: Path) -> bool:
    """`replace(config, model=m)` leaves every other field as it was."""
    if path and isinstance(value.parent, n.Augment) and isinstance(value.parent.value, n.Dict):
        return path[0] not in entries_of(value.parent.value)
    if not path or not isinstance(value, (n.Call, n.Dict)):
        return False
    copies = n.last_name(value) in ("replace", "_replace", "model_copy", "evolve")
    spreads = isinstance(value, n.Dict) and any(isinstance(kid, n.Spread) for kid in value.kids)
    return (copies or spreads) and path[0] not in entries_of(value)


def may_keep_part(graph: Graph, variable: n.Bind, value: Node, path: Path) -> bool:
    """`request = hook(request)`, or a library's result, may have this field as it was."""
    if not path or not path[0].isidentifier() or path[0] in entries_of(value):
        return False
    is_own = graph.callees(value) or graph.classes_of(value)
    is_unseen = isinstance(value, n.Call) and not is_own and not read_of(value)
    return is_unseen or bool(value.named(n.Name, variable.name))


def fills_cache(graph: Graph, write: Node, key: str, name: str) -> bool:
    """`if self.prompt is None: self.prompt = ...`, `if key not in cache: cache[key] = ...`"""
    empty = list(empty_before(write))
    if any(_is_looked_up(graph, each, name) for each in empty):
        return True
    emptied = ((read_of(each) or each) for each in empty)
    if any(
        getattr(each, "key", None) == name or getattr(each, "name", None) == name
        for each in emptied
    ):
        return True
    stores_back = isinstance(write, n.Call) and write.name == "setdefault"
    looked_up = key == ANY and any(
        (read := read_of(node))
        and n.last_name(read.base) == name
        and read.key == ANY
        and _is_returned(node)
        for node in (*write.scope.own(n.Index), *write.scope.own(n.Call))
    )
    memo = "cache" in name.lower() and any(each.value for each in write.scope.own(n.Return))
    return stores_back or looked_up or memo


def _is_looked_up(graph: Graph, use: Node, table: str) -> bool:
    """`found = table.get(key)`, in a function that goes on to `return found`."""
    bindings = graph.scopes.reaching(use) if isinstance(use, n.Name) else []
    reads = (read_of(value) for each in bindings if (value := assigned(each)))
    is_returned = any(
        each.value and each.value.form == use.form for each in use.scope.own(n.Return)
    )
    return is_returned and any(read and n.last_name(read.base) == table for read in reads)


def _is_returned(read: Node) -> bool:
    statement = read.statement
    if isinstance(statement, n.Assign) and read is statement.value:
        name = n.last_name(statement.targets[0])
        return any(
            r.value and name in {x.name for x in r.value.find(n.Name)} and r.enclosing(n.If)
            for r in read.scope.own(n.Return)
        )
    return isinstance(statement, n.Return)


def is_restored(graph: Graph, target: Node, value: Node) -> bool:
    """`saved = agent.tools`, and in `finally`, `agent.tools = saved`. Any fault lies between."""
    attempt, saved = target.enclosing(n.Try), _resolved(graph, value)
    is_cleanup = attempt and attempt.cleanup and target in attempt.cleanup
    return bool(is_cleanup) and saved is not value and saved.form == target.form
