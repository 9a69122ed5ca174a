"""Works out operators, string methods, builtins and the usual ways to declare a default."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Any

from lint_thinking.flow.control import filters_of
from lint_thinking.flow.evaluation import contents, searches, sequences, truth
from lint_thinking.flow.evaluation.memory import CONSULTED
from lint_thinking.flow.evaluation.outcomes import (
    ABSENT,
    Frame,
    Iteration,
    Outcome,
    Place,
    Ref,
    Sample,
    Unknown,
    bounded,
    either,
    is_constant,
    is_unknown,
    select,
    under,
)
from lint_thinking.flow.writes import keyword, positional
from lint_thinking.syntax.tree import Node

if TYPE_CHECKING:
    from lint_thinking.flow.evaluation.evaluator import Evaluator

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "int": int, "float": float, "str": str, "len": len, "min": min, "max": max, "round": round,
    "abs": abs,
}  # fmt: skip
_TEXT_METHODS = frozenset(
    [
        "lower",
        "upper",
        "casefold",
        "strip",
        "lstrip",
        "rstrip",
        "startswith",
        "endswith",
        "replace",
        "split",
        "rsplit",
        "partition",
        "rpartition",
        "removeprefix",
        "removesuffix",
        "find",
        "isdigit",
        "group",
        "groups",
        "count",
    ]
)
_SEARCHES = ("search", "match", "fullmatch", "findall", "sub")
_LISTING = ("tuple", "list", "set", "frozenset")
_VIEWS = ("items", "keys", "values")
_GIVES_CONSTANTS = ("map", "split", "groups", "findall", "sorted", *_VIEWS)
_DECLARATIONS = ("field", "Field", "Option", "Argument")
#: A repeated group can take exponential time, even on a short string.
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_LARGEST = 10**12
_LONGEST = 2000


def _applied(function: Callable[..., Any], values: Sequence[Any]) -> Any:
    try:
        result = function(*values)
    except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError, re.error):
        return ABSENT
    if isinstance(result, (str, list, tuple)):
        return (
            ABSENT if len(result) > _LONGEST else tuple(result) if type(result) is list else result
        )
    return ABSENT if isinstance(result, int) and abs(result) > _LARGEST else result


def _combine(
    ev: Evaluator, place: Place, operands: list[list[Outcome]], function: Callable[..., Any]
) -> list[Outcome]:
    rows = [Outcome(())]
    for operand in operands:
        rows = bounded(
            Outcome((*row.value, o.value), o.when, row.origin or o.origin)
            for row in rows
            for o in under(row.when, operand)
        )
    found = []
    for row in rows:
        values = [sequences.constants(ev, v) or v if isinstance(v, Ref) else v for v in row.value]
        values = [ev.implied(value) for value in values]
        result = _applied(function, values) if all(map(is_constant, values)) else ABSENT
        if result is ABSENT:
            result = ev.unknown(*place, *values)[0].value
        found.append(Outcome(result, row.when, row.origin))
    return bounded(found)


def computed(
    ev: Evaluator, node: Node, parts: list[Node], frame: Frame | None, function: Callable[..., Any]
) -> list[Outcome]:
    operands, marks = ev.watched(lambda: [ev.evaluate(part, frame) for part in parts])
    found = _combine(ev, Place(node, frame), operands, function)
    if marks & CONSULTED and any(isinstance(o.value, str) for each in operands for o in each):
        doubted = ev.doubted(node, frame)[0].value
        return [o._replace(value=doubted) if isinstance(o.value, Unknown) else o for o in found]
    return found


def fold(
    ev: Evaluator, node: Node, operands: list[list[Outcome]], frame: Frame | None
) -> list[Outcome]:
    def apply(left: Any, right: Any) -> Any:
        numbers = isinstance(left, (int, float)) and isinstance(right, (int, float))
        return _OPERATORS[node.value](left, right) if numbers or node.value == "+" else ABSENT

    found = operands[0]
    for operand in operands[1:]:
        found = _combine(ev, Place(node, frame), [found, operand], apply)
    return found


def call(ev: Evaluator, node: Node, frame: Frame | None) -> list[Outcome] | None:
    """None for a call that is not modelled here."""
    callee, given = node.kids[0], positional(node)
    if any(argument.kind == "star" for argument in given):
        return None
    if node.name == "getenv" or callee.text.endswith("environ.get"):
        default = given[1] if len(given) > 1 else keyword(node, "default")
        setting = ev.unknown(node, None)
        return either(node, [setting, ev.evaluate(default, frame)]) if default else setting
    if node.name == "dumps" and given:
        return ev.evaluate(given[0], frame)
    if node.name in _DECLARATIONS:
        default = given[0] if given else keyword(node, "default")
        return ev.evaluate(default, frame) if default else None
    if node.name == "auto" and node.scope.kind == "class" and node.parent.kind == "assign":
        return [Outcome(_automatic(node.parent), origin=node)]
    if node.name in ("fnmatch", "fnmatchcase") and len(given) == 2:
        return computed(ev, node, given, frame, fnmatchcase)
    if callee.kind == "attr":
        return _method(ev, node, given, frame)
    bindings = ev.graph.scopes.reaching(callee) if callee.kind == "name" else []
    if not given or (bindings and node.name not in ("cast", "deepcopy")):
        return None
    return _function(ev, node, given, frame)


def _automatic(member: Node) -> str | int:
    """The value of an enum's member."""
    if "StrEnum" in member.scope.kids[1].text:
        return member.kids[0].name.lower()
    return sum(s.kind == "assign" and s.order <= member.order for s in member.parent.kids)


def _quantified(ev: Evaluator, comp: Node, frame: Frame | None, wanted: bool) -> list[Outcome]:
    """Whether some element's truth is `wanted`."""

    def fits(inner: Frame | None) -> list[Outcome]:
        ways = truth.holds(ev, comp.kids[0], inner)
        return ways if wanted else truth.negated(ways)

    found = searches.first_element(ev, comp, frame, fits, lambda _: truth.YES, truth.NO)
    if found is not None:
        return found
    tests = filters_of(comp)
    return truth.exists(
        ev,
        lambda: truth.every([*(truth.holds(ev, test, frame) for test in tests), fits(frame)]),
        [(clause, frame) for clause in comp.kids[1:]],
    )


def _sorted(ev: Evaluator, node: Node, frame: Frame | None) -> list[Outcome] | None:
    key, reverse = keyword(node, "key"), keyword(node, "reverse")
    if not ev.looks_outside or (key and key.text != "len") or (reverse and reverse.kind != "const"):
        return None
    order = partial(sorted, key=len if key else None, reverse=bool(reverse and reverse.value))
    return _if_known(computed(ev, node, node.kids[1:2], frame, order))


def _if_known(found: list[Outcome]) -> list[Outcome] | None:
    return found if all(is_constant(o.value) for o in found) else None


def _function(
    ev: Evaluator, node: Node, given: list[Node], frame: Frame | None
) -> list[Outcome] | None:
    name, first = node.name, given[0]
    if name in _FUNCTIONS:
        return computed(ev, node, given, frame, _FUNCTIONS[name])
    if name == "cast":
        return ev.evaluate(given[-1], frame)
    if name == "bool":
        return truth.holds(ev, first, frame)
    if name in ("any", "all") and first.kind == "comp":
        ways = _quantified(ev, first, frame, name == "any")
        return ways if name == "any" else truth.negated(ways)
    if name == "next" and first.kind == "comp":
        default = ev.evaluate(given[1], frame) if given[1:] else ev.doubted(node, frame)
        element = partial(ev.evaluate, first.kids[0])
        return searches.first_element(ev, first, frame, lambda _: truth.YES, element, default)
    if name == "map" and len(given) == 2 and first.text in _FUNCTIONS:
        return _if_known(
            computed(ev, node, given[1:], frame, lambda v: tuple(map(_FUNCTIONS[first.text], v)))
        )
    if name == "sorted":
        return _sorted(ev, node, frame)
    if name in _LISTING and first.kind == "call" and first.name in _GIVES_CONSTANTS:
        return _if_known(ev.evaluate(first, frame))
    if name == "isinstance" and len(given) == 2:
        return bounded(
            way
            for o in ev.evaluate(first, frame)
            for way in under(o.when, truth.is_instance(ev, o.value, given[1], Place(node, frame)))
        )
    if name in ("getattr", "hasattr") and len(given) > 1:
        found = contents.looked_up(ev, first, given[1], frame)
        if name == "getattr":
            return _or_default(ev, found, given[2:], frame)
        if all(isinstance(o.value, Sample) for o in ev.evaluate(first, frame)):
            return [Outcome(o.value is not ABSENT, o.when) for o in found]
    if name in ("dict", "deepcopy") and len(node.kids) == 2:
        copied = ev.evaluate(first, frame)
        return copied if any(isinstance(o.value, Sample) for o in copied) else None
    return None


def _or_default(
    ev: Evaluator, found: list[Outcome], default: list[Node], frame: Frame | None
) -> list[Outcome]:
    fallback = ev.evaluate(default[0], frame) if default else [Outcome(None)]

    def results(outcome: Outcome) -> list[Outcome]:
        if isinstance(outcome.value, Unknown) and default and not outcome.value.doubtful:
            return either((outcome.value.identity, "set"), [[outcome], fallback])
        return fallback if outcome.value is ABSENT else [outcome]

    return bounded(result for o in found for result in under(o.when, results(o)))


def _method(
    ev: Evaluator, node: Node, given: list[Node], frame: Frame | None
) -> list[Outcome] | None:
    name, receiver = node.name, node.kids[0].kids[0]
    if name in _TEXT_METHODS and receiver.text not in ("dataclasses", "copy"):
        return computed(ev, node, [receiver, *given], frame, lambda v, *a: getattr(v, name)(*a))
    if name in _SEARCHES and given:
        return _search(ev, node, given, frame)
    if name not in ("get", "pop", "setdefault", "copy", *_VIEWS, *ev.graph.library.same_data):
        return None
    bases = ev.evaluate(receiver, frame)
    if any(
        isinstance(o.value, Ref) and o.value.value.kind in ("instance", "module") for o in bases
    ):
        partial_dump = any(
            kid.value in ("exclude", "include", "exclude_unset", "exclude_defaults")
            for kid in node.kids[1:]
        )
        return ev.unknown(node, frame) if partial_dump else None
    if name in ("get", "pop", "setdefault"):
        if not given:
            return None
        return _or_default(ev, contents.looked_up(ev, receiver, given[0], frame), given[1:], frame)
    if name in _VIEWS:
        return _view(ev, bases, Place(node, frame))
    return bases if name != "copy" or any(isinstance(o.value, Sample) for o in bases) else None


def _view(ev: Evaluator, bases: list[Outcome], read: Place) -> list[Outcome] | None:
    base = bases[0].value if len(bases) == 1 else None
    keys = tuple(base.members) if isinstance(base, Sample) else sequences.constants(ev, base)
    if keys is None:
        return None
    if read.node.name == "keys":
        return [Outcome(keys)]
    values = [ev.for_a_row(partial(contents.members, ev, bases, key, read)) for key in keys]
    if any(len(value) != 1 for value in values):
        return None
    if read.node.name == "values":
        return [Outcome(tuple(value[0].value for value in values))]
    return [Outcome(tuple((key, v[0].value) for key, v in zip(keys, values, strict=True)))]


def _search(
    ev: Evaluator, node: Node, given: list[Node], frame: Frame | None
) -> list[Outcome] | None:
    receiver = node.kids[0].kids[0]
    if receiver.name == "re" and len(given) > 1:
        source, pattern, given = node, given[0], given[1:]
    else:
        made = [value.node for value in ev.graph.values(receiver)]
        if len(made) > 1 and all(each.name == "compile" for each in made):
            made = [o.origin or node for o in ev.evaluate(receiver, frame)]
        if len(made) != 1 or made[0].name != "compile" or not positional(made[0]):
            return None
        source, pattern = made[0], positional(made[0])[0]
    flags = re.IGNORECASE if re.search(r"\bre\.I(GNORECASE)?\b", source.text) else 0

    def search(expression: str, *texts: str) -> Any:
        risky = _REPEATED_GROUP.search(expression) or len(re.findall(r"[*+]", expression)) > 6
        if risky or max(map(len, texts)) > 200:
            return ABSENT
        return getattr(re, node.name)(expression, *texts, flags=flags)

    return computed(ev, node, [pattern, *given[: 1 + (node.name == "sub")]], frame, search)


def comprehended(ev: Evaluator, ref: Ref, key: Any) -> list[Outcome]:
    """One member of a dict comprehension over a known table, or one that copies another dict."""
    node, frame = ref.value.node, ref.frame
    pair, clause = node.kids[:2]
    target = clause.kids[0]
    if not ref.value.sources or target.kind != "tuple" or pair.kids[1].text != target.kids[-1].text:
        return searches.first_element(
            ev,
            node,
            frame,
            lambda inner: truth.equals(ev, pair.kids[0], inner, key),
            lambda inner: [o._replace(site=pair) for o in ev.evaluate(pair.kids[1], inner)],
            [Outcome(ABSENT)],
        ) or [Outcome(Unknown((node, key)))]
    source = ref.value.sources[0]
    found = contents.members(ev, ev.evaluate(source, frame), key, Place(source, frame))

    def filtered(entry: Outcome) -> list[Outcome]:
        if entry.value is ABSENT or not clause.kids[2:]:
            return [entry]
        inner = Frame(Iteration(clause, (), node.scope, [Outcome((key, entry.value))]), frame)
        kept = truth.every(truth.holds(ev, test, inner) for test in clause.kids[2:])
        if len(kept) > 1:
            return [entry if is_unknown(entry.value) else Outcome(Unknown((node, key)))]
        return select(kept, [entry], [Outcome(ABSENT)])

    return bounded(o for entry in found for o in under(entry.when, filtered(entry)))
