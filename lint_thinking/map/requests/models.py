"""Where a call's model is held, and the menus that an open model is chosen from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from lint_thinking.api.models import Catalogue
from lint_thinking.flow.cells import Cell, Op, keys_match
from lint_thinking.flow.graph import Graph
from lint_thinking.map.routes import lookups
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.fields import ITEM
from lint_thinking.syntax.nodes import Node

_MOST_STEPS, _MOST_CELLS = 3, 20_000


def near(graph: Graph, holders: list[Node], inside: bool = True) -> set[Cell]:
    """What may hold the model, a part of it, or something that a few steps compute from it."""
    work: list[tuple[Cell, str, int]] = [(node, "", 0) for node in holders]
    seen = set(work)
    for cell, key, steps in work:
        if inside and len(seen) > _MOST_CELLS:
            return near(graph, holders, inside=False)
        for edge in graph.outgoing.get(cell, ()):
            if edge.op is Op.PUT:
                following = (edge.target, edge.key, steps) if inside and not key else None
            elif edge.op is Op.GET:
                following = (
                    (edge.target, "", steps) if not key or keys_match(key, edge.key) else None
                )
            elif edge.op in (Op.DERIVE, Op.PASS):
                following = None if key or steps == _MOST_STEPS else (edge.target, "", steps + 1)
            else:
                following = None if edge.receives else (edge.target, key, steps)
            if following and following not in seen:
                seen.add(following)
                work.append(following)
    return {cell for cell, key, _ in seen if not key}


def menu(
    graph: Graph, call: Node, holders: list[Node], catalogue: Catalogue
) -> dict[str, Node | None]:
    """The ids that a test or a `Literal` annotation holds a choice to, and its defaults."""
    offered = (
        each
        for holder in holders
        for find in (_tested, _given_thinking, _annotated)
        for each in find(graph, holder)
    )
    own = (each for each in holders if isinstance(each, n.Parameter) and each.tree is call.tree)
    defaults = (each.default for each in own if each.default)
    return ids_among((*offered, *defaults), catalogue)


def ids_among(nodes: Iterable[Node], catalogue: Catalogue) -> dict[str, Node | None]:
    found: dict[str, Node | None] = {}
    for node in sorted(set(nodes), key=lambda each: each.position):
        if (text := n.string_of(node)) and catalogue.find(text):
            found.setdefault(text, node)
    return found


def _tested(graph: Graph, holder: Node) -> Iterator[Node]:
    """What it is compared with before it is refused, or stored."""
    scope = holder.scope
    if not isinstance(holder, n.Name) or not isinstance(scope, n.Function):
        return
    stored = isinstance(holder.parent, (n.Assign, n.Return)) and graph.scopes.reaching(holder)
    stores_far = stored and any(isinstance(s, n.Global) for s in scope.body.kids)
    tests = [test for refusal in scope.own(n.Raise) for test in conditions(refusal)[-1:]]
    for test in [scope.body] if stores_far else tests:
        for compare in test.find(n.Compare):
            sides = [compare.left, compare.right]
            if holder.form not in (side.form for side in sides):
                continue
            if compare.operator == "not in" or (stores_far and compare.operator == "in"):
                yield from lookups.literals(graph, [(compare.right, (ITEM,))])
            elif compare.operator == "==":
                yield from lookups.literals(
                    graph, [(s, ()) for s in sides if isinstance(s, n.Index)]
                )


def _given_thinking(graph: Graph, holder: Node) -> Iterator[Node]:
    """`if model in THINKERS: body["thinking"] = ...`"""
    for arm in holder.scope.own(n.Arm) if isinstance(holder, n.Name) else ():
        is_setting = arm.test and any(each.label == "thinking" for each in arm.body.walk())
        for compare in arm.test.find(n.Compare) if arm.test and is_setting else ():
            if compare.operator in ("==", "in") and compare.left.form == holder.form:
                path = (ITEM,) * (compare.operator == "in")
                yield from lookups.literals(graph, [(compare.right, path)])


def _annotated(graph: Graph, holder: Node) -> Iterator[Node]:
    declaration = holder.parent if isinstance(holder, n.Bind) else holder
    annotation = (
        declaration.annotation if isinstance(declaration, (n.Parameter, n.Assign)) else None
    )
    aliases = [(name, ()) for name in annotation.find(n.Name)] if annotation else []
    for written in (annotation, *lookups.sources(graph, aliases)) if annotation else ():
        for index in written.find(n.Index) if isinstance(written, (n.Index, n.Binary)) else ():
            yield from index.key.find(n.Const) if n.last_name(index.base) == "Literal" else ()


def rows_of_others(written: Mapping[str, Node | None], model_id: str | None) -> list[Node]:
    """Where a table gives each model its settings: the rows that are not for this one."""
    rows = {}
    for each, origin in written.items():
        row = (
            origin.parent.parent
            if origin and isinstance(origin.parent, (n.Pair, n.Keyword))
            else None
        )
        built = isinstance(row, n.Dict) or (isinstance(row, n.Call) and row.name[:1].isupper())
        if row and built and not any(isinstance(kid, n.Spread) for kid in row.kids):
            rows[each] = row
    own = rows.get(model_id or "")
    if model_id is None and len(rows) > 1:
        return list(rows.values())
    return [row for row in rows.values() if own and own not in row]
