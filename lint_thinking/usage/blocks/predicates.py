"""Which types of block get through `filter(predicate, blocks)`."""

from __future__ import annotations

from lint_thinking.flow.calls import own_nodes
from lint_thinking.flow.evaluation import truth
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.values import Value
from lint_thinking.flow.writes import positional
from lint_thinking.usage.blocks.sieves import Sieve, Sieves
from lint_thinking.usage.blocks.trial import Unit


def predicate_of(graph: Graph, sieves: Sieves, value: Value) -> Sieve | None:
    made = value.node
    if made.kind != "call" or made.name != "filter" or len(positional(made)) != 2:
        return None
    functions = graph.values(positional(made)[0])
    if len(functions) != 1 or functions[0].kind != "function":
        return None
    function = functions[0].node
    parameters = [p for p in function.kids[1].kids if p.name not in ("self", "cls")]
    return sieves.of_unit(Unit(function, parameters[0].name)) if parameters else None


def accepts(predicate: Sieve, kind: str) -> bool:
    trial = predicate.trial(kind)
    return any(
        trial.may_reach(result) and any(w.value for w in truth.holds(trial, result.kids[0], None))
        for result in own_nodes(predicate.unit.code, "return")
    )
