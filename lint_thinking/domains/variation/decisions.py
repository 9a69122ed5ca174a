"""The tests that decide which value an expression has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lint_thinking.domains.sequence.contents import marks_cache
from lint_thinking.flow.cells import Edge, Op, node_of
from lint_thinking.flow.constants import is_empty
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.mutations import unchanged_value
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, exits_of, guards, tests_of
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned, binder


def deciding(node: Node, user: list[Node]) -> list[Node]:
    """The tests that decide whether a node runs, less those that decide that for `user` too."""
    shared = {guard.node for each in user for guard in guards(each)}
    own = [guard for guard in guards(node) if guard.node not in shared]
    tests = (test for each in own if _leaves_a_choice(each.node, node) for test in tests_of(each))
    return [test for test in tests if not _is_presence(test, node)]


def _is_presence(test: Node, code: Node) -> bool:
    """`if tools: body["tools"] = convert(tools)` passes the value on, and decides nothing."""
    subject = test.left if isinstance(test, n.Compare) and is_empty(test.right) else test
    uses = (
        (code if test in code else code.statement).find(type(subject))
        if isinstance(subject, (n.Name, n.Attribute))
        else []
    )
    return any(use.form == subject.form and use not in test for use in uses)


def _leaves_a_choice(guard: Node, node: Node) -> bool:
    """An earlier `raise` gives no other value, and an earlier `return` is judged as a return."""
    if not isinstance(guard, (n.If, n.Match)):
        return True
    kinds = (n.Continue, n.Break, n.Return) if isinstance(node, n.Return) else (n.Continue, n.Break)
    return any(isinstance(jump, kinds) for jump in exits_of(guard))


class Decision(NamedTuple):
    code: Node
    tests: list[Node]
    #: One way gives nothing at all.
    withholds: bool = False


def choices(graph: Graph, node: Node, sends: list[Node]) -> Iterator[Decision]:
    if isinstance(node, n.IfExp) and not _is_presence(node.test, node):
        yield Decision(node, [node.test], is_empty(node.body) or is_empty(node.otherwise))
    elif isinstance(node, n.Comprehension) and not _is_joined_to_the_rest(graph, node):
        yield Decision(node, node.conditions)
    elif isinstance(node, n.Slice):
        ends = [end for end in node.kids[1:] if not isinstance(end, n.Const)]
        yield Decision(node, [*ends, *_ranking(graph, node)])
    elif isinstance(node, n.Name) and len(bindings := graph.scopes.reaching(node)) > 1:
        values = {value.form if (value := assigned(b)) else b for b in bindings}
        own = (b for b in bindings if isinstance(b, n.Bind) and b.scope is node.scope)
        for each in own if len(values) > 1 else ():  # Working it out again is no choice.
            yield Decision(each.statement, deciding(each, [node]), is_empty(assigned(each)))
    exit = node.parent
    if isinstance(exit, n.Yield) or (
        isinstance(exit, n.Return) and len(node.scope.own(n.Return)) > 1
    ):
        yield Decision(exit, deciding(exit, []), is_empty(node))
    for edge in graph.outgoing.get(node, ()):
        if edge.mutates and edge.op is not Op.MAP and isinstance(edge.target, n.Name):
            if _only_marks_cache(graph, node):
                continue
            # A loop's variable is a part of something that was there before the tests around it.
            made = [
                b for b in graph.scopes.reaching(edge.target)[:1] if type(binder(b)) is not n.For
            ]
            users = (*made, *sends)
            tests = deciding(edge.node, [user for user in users if user.scope is node.scope])
            withholds = edge.key in ("tools", "system") and not _overwrites(graph, edge)
            yield Decision(edge.node.statement, tests, withholds)


def _ranking(graph: Graph, best: n.Slice) -> list[Node]:
    """What decides the order of a sorted list, and so which items `ranked[:5]` takes."""
    if best.upper is None:
        return []
    ranked = unchanged_value(graph, best.base)
    alike = (x for x in best.scope.own(n.Call) if x.receiver and x.receiver.form == ranked.form)
    sorts = [x for x in alike if x.name == "sort"]
    sorts += [ranked] if isinstance(ranked, n.Call) and ranked.name == "sorted" else []
    keys = (key for call in sorts if isinstance(key := call.keywords.get("key"), n.Function))
    results = [each.value for key in keys for each in key.own(n.Return) if each.value]
    return [ranked, *results] if sorts else []


def _is_joined_to_the_rest(graph: Graph, part: n.Comprehension) -> bool:
    """Two filters that only reorder a list.

    likely = [tool for tool in tools if tool.name in guesses]
    tools = likely + [tool for tool in tools if tool.name not in guesses]
    """
    joins = (each for each in part.scope.own(n.Binary) if each.operator == "+")
    for join in joins if len(part.conditions) == 1 else ():
        sides = [unchanged_value(graph, kid) for kid in join.kids]
        others = (x for x in sides if isinstance(x, n.Comprehension) and part in sides)
        if any(_takes_the_rest(part, other) for other in others):
            return True
    return False


def _takes_the_rest(one: n.Comprehension, other: n.Comprehension) -> bool:
    first, second = ((x.element.form, x.clauses[0].source.form) for x in (one, other))
    if first != second or len(other.conditions) != 1:
        return False
    a, b = one.conditions[0], other.conditions[0]
    if isinstance(a, n.Compare) and isinstance(b, n.Compare):
        is_alike = (a.left.form, a.right.form) == (b.left.form, b.right.form)
        return is_alike and {a.operator, b.operator} in ({"in", "not in"}, {"==", "!="})
    return any(isinstance(x, n.Not) and x.value.form == y.form for x, y in ((a, b), (b, a)))


def _overwrites(graph: Graph, write: Edge) -> bool:
    """Whether the mapping has been given another value under this key, so one is sent anyway."""
    holder = node_of(write.target)
    made = graph.scopes.reaching(holder) if isinstance(holder, n.Name) else []
    uses = (edge.target for each in made for edge in graph.outgoing.get(each, ()))
    puts = (
        edge
        for cell in (*uses, *map(assigned, made))
        if cell
        for edge in graph.incoming.get(cell, ())
    )
    earlier = (edge for edge in puts if node_of(edge.source).order < write.node.statement.first)
    is_there = any(edge.op is Op.PUT and edge.key == write.key for edge in earlier)
    return is_there and not is_empty(node_of(write.source))


def _only_marks_cache(graph: Graph, node: Node) -> bool:
    """`body["system"] = [{"text": body["system"], "cache_control": ...}]`"""
    target, value = node.statement.kids[0], node.statement.kids[-1]
    code = value.walk() if isinstance(node.statement, n.Assign) else []
    return any(each.form == target.form for each in code) and marks_cache(graph, code, 0)


def overriding(graph: Graph, node: Node) -> Iterator[Decision]:
    """`request.override(tools=...)`, which a hook may do for some requests only."""
    call = node.parent.parent
    if isinstance(node.parent, n.Keyword) and n.last_name(call) == "override":
        sites = [call]
        for site in sites:  # A helper may do it always, and be called only at times.
            sites += (link.site for link in graph.callers(site.scope) if link.site not in sites)
        tests = [t for site in sites for t in conditions(site) if not _is_presence(t, node)]
        yield Decision(node.parent, tests, is_empty(node))
