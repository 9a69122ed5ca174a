"""Whether a sample passes `isinstance` or a class pattern."""

from __future__ import annotations

from collections.abc import Callable

from lint_thinking.flow.graph import Graph
from lint_thinking.flow.samples import UNKNOWN, Sample, Truth, compared, some
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned

_MAPPINGS = frozenset({"dict", "Dict", "Mapping", "MutableMapping"})
_BUILTINS = {"str": str, "int": int, "float": float, "bool": bool, "bytes": bytes}
_SEQUENCES = frozenset({"list", "tuple", "List", "Sequence"})

_Evaluate = Callable[[Node], object]


def is_instance(graph: Graph, value: object, named: Node, evaluate: _Evaluate) -> Truth:
    if isinstance(named, (n.Tuple, n.Binary)):
        return some(is_instance(graph, value, kid, evaluate) for kid in named.kids)
    name = n.last_name(named)
    if not isinstance(value, Sample):
        kind = tuple if name in _SEQUENCES else _BUILTINS.get(name)
        return isinstance(value, kind) if kind and value is not UNKNOWN else None
    if name in _MAPPINGS:
        return value.is_mapping
    symbols = graph.symbols.of(named)
    if alias := next((assigned(s) for s in symbols if isinstance(s, n.Bind)), None):
        return is_instance(graph, value, alias, evaluate) if isinstance(alias, n.Tuple) else None
    if own := [symbol for symbol in symbols if isinstance(symbol, n.Class)]:
        below = (cls for each in own for cls in graph.classes.subtypes(each))
        return some(_is_of(graph, value, cls, evaluate) for cls in below)
    names = [name, *(each.rpartition(".")[2] for each in graph.library_names(named))]
    if not value.class_names.isdisjoint(names):
        return True
    general = name.startswith(("Base", "Any")) or name.endswith("ContentBlock")
    if general or any(each.endswith(name) for each in value.class_names if name.istitle()):
        return None
    return False if value.class_names or name in _BUILTINS or name in _SEQUENCES else None


def _is_of(graph: Graph, sample: Sample, cls: n.Class, evaluate: _Evaluate) -> Truth:
    """By the class's name, or by the value that it fixes for the sample's first field."""
    if cls.name in sample.class_names:
        return True
    key, expected = next(iter(sample.fields.items()), ("", None))
    for ancestor in graph.classes.ancestry(cls):
        for binding in graph.scopes.defined(ancestor, key):
            annotation = getattr(binding.parent, "annotation", None)
            fixed = isinstance(annotation, n.Index) and n.last_name(annotation.base) == "Literal"
            given = annotation.key if isinstance(annotation, n.Index) and fixed else None
            if given is None and (ancestor.bases or not annotation):
                given = assigned(binding)
            value = evaluate(given) if given else UNKNOWN
            return compared("==", expected, value) if isinstance(value, str) else None
    return None if graph.classes.has(cls, key) or not sample.class_names else False
