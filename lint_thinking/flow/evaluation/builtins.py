"""Operators, string methods, builtins, and the usual ways to declare a default."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from lint_thinking.flow import library
from lint_thinking.flow.evaluation.instances import Instances
from lint_thinking.flow.evaluation.logic import Condition
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Element,
    Frame,
    Occurrence,
    Outcome,
    Ref,
    Value,
    cases,
    then,
)
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.nodes import Call, Node

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "int": int, "float": float, "str": str, "len": len, "min": min, "max": max, "round": round,
    "abs": abs, "fnmatch": fnmatchcase, "fnmatchcase": fnmatchcase,
}  # fmt: skip
_TEXT_METHODS = frozenset(
    "lower upper casefold strip lstrip rstrip startswith endswith replace split rsplit partition"  # noqa: SIM905
    " rpartition removeprefix removesuffix find isdigit group groups count".split()
)
_SEARCHES = ("search", "match", "fullmatch", "findall", "sub")
_LISTS = ("tuple", "list", "set", "frozenset", "sorted", "fromkeys")
_VIEWS = ("items", "keys", "values")
_COPIES = (
    "dict",
    "OrderedDict",
    "copy",
    "deepcopy",
    "replace",
    "asdict",
    "vars",
    "SimpleNamespace",
    "MappingProxyType",
)
_OWN_COPIES = ("copy", "model_copy", "_replace", "_asdict", "model_dump", "dict", "to_dict")
_DECLARATIONS = ("field", "Field", "PrivateAttr", "Option", "Argument")
#: The keywords of a dump that leave fields out.
_PARTIAL_DUMP = frozenset({"exclude", "include", "exclude_unset", "exclude_defaults"})
#: A repeated group can take exponential time, even on a short string.
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_LARGEST, _LONGEST = 10**12, 2000


def _applied(function: Callable[..., Any], values: Sequence[Any]) -> Any:
    try:
        result = function(*values)
    except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError, re.error):
        return ABSENT
    if isinstance(result, (str, list, tuple)) and len(result) > _LONGEST:
        return ABSENT
    too_large = isinstance(result, int) and abs(result) > _LARGEST
    return ABSENT if too_large else tuple(result) if type(result) is list else result


def _search(name: str, pattern: str | re.Pattern[str], *texts: str, flags: int = 0) -> Any:
    source = pattern if isinstance(pattern, str) else pattern.pattern
    risky = _REPEATED_GROUP.search(source) or len(re.findall(r"[*+]", source)) > 6
    if risky or any(len(text) > 200 for text in texts):
        return ABSENT
    return getattr(re, name)(pattern, *texts, flags=flags)


class Builtins(Instances):
    def combine(self, at: Occurrence, operands: list[Value], function: Callable[..., Any]) -> Value:
        rows: list[tuple[tuple[Outcome, ...], Condition]] = [((), self.always)]
        for operand in operands:
            options = then(self.frozen(operand, at), self.refined).items()
            rows = [
                ((*row, o), both) for row, when in rows for o, w in options if (both := when & w)
            ]
        found = []
        for row, when in rows:
            marked = any(outcome.raises_doubt or outcome.kind == "list" for outcome in row)
            known = all(outcome.is_constant for outcome in row)
            result = _applied(function, [o.value for o in row]) if known else ABSENT
            if result is ABSENT:
                identity = (at.node.scope, at.node.form, at.frame)
                self.inputs[identity] += [o.value.identity for o in row if o.kind == "unknown"]
                found.append((when, self.unknown(at, marked, identity)))
            else:
                origin = next((o.origin for o in row if o.marked), row[0].origin if row else None)
                marked |= isinstance(result, str) and self.is_marked(result)
                found.append((when, {Outcome(result, origin, None, marked): self.always}))
        return cases(found)

    def computed(
        self, at: Occurrence, parts: Sequence[Node], function: Callable[..., Any]
    ) -> Value:
        return self.combine(at, [self.evaluate(part, at.frame) for part in parts], function)

    def operate(self, node: n.Operation, operands: list[Value], frame: Frame | None) -> Value:
        def apply(found: Any, *others: Any) -> Any:
            for other in others:
                numbers = isinstance(found, (int, float)) and isinstance(other, (int, float))
                found = _OPERATORS[node.operator if numbers or node.operator == "+" else ""](
                    found, other
                )
            return found

        return self.combine(Occurrence(node, frame), operands, apply)

    def library_call(self, call: Call, frame: Frame | None) -> Value | None:
        """None for a call that is not modelled here."""
        name, given, at = call.name, call.positional, Occurrence(call, frame)
        if any(isinstance(argument, n.Star) for argument in given):
            return None
        if name == "getenv" or (name == "get" and n.last_name(call.receiver) == "environ"):
            key = self.evaluate(given[0], frame) if given else {}
            identity = ("environment", *(o.value for o in key))
            setting = partial(self.unknown, at, False, identity)
            default = call.argument(1) or call.keywords.get("default")
            return (
                self.either(identity, [setting, partial(self.evaluate, default, frame)])
                if default
                else setting()
            )
        if name in _DECLARATIONS:
            return self._declared(call, frame)
        is_function = not call.receiver or any(
            t.kind == "library" and ("." not in t.name or name[:1].isupper())
            for t in self.graph.tokens(call.receiver)
        )
        if call.receiver and not is_function and name != "fromkeys":
            return self._method(call, call.receiver, at)
        if name == "auto" and isinstance(call.scope, n.Class):
            named = self.graph.classes.inherits(call.scope, "StrEnum")
            return self.just(
                n.last_name(call.parent.kids[0]).lower() if named else call.order, call
            )
        if name in _LISTS:
            return self.just(Ref("list", call, frame), call)
        if name in _COPIES or (name[:1].isupper() and name.endswith(("Param", "ModelSettings"))):
            return self._copy(call, given[:1], frame)
        return self._function(call, given, at) if given else None

    def _declared(self, call: Call, frame: Frame | None) -> Value | None:
        if default := call.argument(0) or call.keywords.get(library.DEFAULT):
            return self.evaluate(default, frame)
        factory = next(filter(None, map(call.keywords.get, library.DEFAULT_FACTORIES)), None)
        if (
            isinstance(factory, n.Function)
            and isinstance(result := factory.body.kids[0], n.Return)
            and result.value
        ):
            return self.evaluate(result.value, frame)
        made = self.graph.classes_called(factory) if factory else []
        return self.just(Ref("instance", made[0], None, made[0])) if made else None

    def _copy(self, call: Call, sources: list[Node], frame: Frame | None) -> Value:
        def copied(source: Outcome) -> Value:
            if source.is_constant:
                return {source: self.always}
            is_list = source.kind == "list" and call.name.endswith("copy")
            return self.just(
                Ref("list", call, frame) if is_list else Ref("dict", call, frame, tuple(sources)),
                call,
            )

        return (
            then(self.evaluate(sources[0], frame), copied)
            if sources
            else self.just(Ref("dict", call, frame, ()), call)
        )

    def first_items(self, ref: Ref) -> list[Element]:
        call = ref.node
        if not isinstance(call, Call):
            return super().first_items(ref)
        source = call.argument(0) or call.receiver
        at = Occurrence(source or call, ref.frame)
        value = self.evaluate(*at) if source else {}
        if call.name in _VIEWS:
            views = (
                (when, self.view(o, call.name, Occurrence(call, ref.frame)))
                for o, when in value.items()
            )
            return [
                i
                for when, view in views
                for i in self._only_if(partial(self.logic.every, [when]), view)
            ]
        found = self.items(value, at)
        if call.name != "sorted" or not call.keywords:
            return found
        values = [next(iter(item.value()), Outcome(None)).value for item in found]
        key, reverse = call.keywords.get("key"), call.keywords.get("reverse")
        if n.last_name(key) != "len" or not all(isinstance(each, str) for each in values):
            return [self.gap(at, doubtful=True)]
        order = sorted(
            range(len(found)), key=lambda i: len(values[i]), reverse=bool(reverse and reverse.label)
        )
        return [found[index] for index in order]

    def _function(self, call: Call, given: list[Node], at: Occurrence) -> Value | None:
        name, first, frame = call.name, given[0], at.frame
        if name in _FUNCTIONS and not call.keywords:
            return self.computed(at, given, _FUNCTIONS[name])
        if name in ("cast", "dumps"):
            return self.evaluate(given[-1], frame)
        if name == "bool":
            return self.boolean(self.holds(first, frame))
        if name in ("any", "all"):
            items, wanted = self.items(self.evaluate(first, frame), at), name == "any"
            found = self.logic.some(self._is(item, wanted, at) for item in items)
            return self.boolean(found if wanted else ~found)
        if name == "next":
            options = ((i.is_there(), i.value) for i in self.items(self.evaluate(first, frame), at))
            default = [(self.always, partial(self.evaluate, each, frame)) for each in given[1:]]
            return self.first_of(option for part in (options, default) for option in part)
        if name == "compile" or name in _SEARCHES:
            ignores = any(a.name in ("I", "IGNORECASE") for a in call.find(n.Attribute))
            parts = given[: {"compile": 1, "sub": 3}.get(name, 2)]
            return self.computed(at, parts, partial(_search, name, flags=re.IGNORECASE * ignores))
        if len(given) < 2:
            return None
        if name == "map" and (function := _FUNCTIONS.get(n.last_name(first))):
            return self.computed(at, given[1:], lambda values: tuple(map(function, values)))
        if name == "isinstance":
            return self.boolean(
                self.test_each(self.evaluate(first, frame), lambda o: self.is_instance(o, given[1]))
            )
        if name == "getattr":
            return self._or_default(
                self.look_up(self.evaluate(first, frame), self.evaluate(given[1], frame), at),
                call.argument(2),
                at,
            )
        return None

    def _is(self, item: Element, wanted: bool, at: Occurrence) -> Condition:
        if not item.is_there():
            return self.never
        true = self.test_each(item.value(), lambda outcome: self.is_true(outcome, at))
        return self.for_item(true if wanted else ~true, item.is_there, item.repeats)

    def _or_default(self, found: Value, default: Node | None, at: Occurrence) -> Value:
        fallback = (
            partial(self.evaluate, default, at.frame) if default else partial(self.just, None)
        )

        def result(outcome: Outcome) -> Value:
            if (
                outcome.kind == "unknown"
                and default
                and not outcome.site
                and not outcome.raises_doubt
            ):
                unset = self.equals(outcome.value, None)
                return cases([(~unset, {outcome: self.always}), (unset, fallback())])
            return fallback() if outcome.value is ABSENT else {outcome: self.always}

        return then(found, result)

    def _method(self, call: Call, receiver: Node, at: Occurrence) -> Value | None:
        name, given, frame = call.name, call.positional, at.frame
        if name == "encode":
            return self.evaluate(receiver, frame)
        if name in _TEXT_METHODS or name == "join":
            return self.computed(at, [receiver, *given], lambda text, *a: getattr(text, name)(*a))
        if name in _SEARCHES:
            return self.computed(at, [receiver, *given], partial(_search, name))
        if name in ("get", "pop", "setdefault") and given:
            found = self.look_up(self.evaluate(receiver, frame), self.evaluate(given[0], frame), at)
            return self._or_default(found, call.argument(1), at)
        if name in _VIEWS:
            return self.just(Ref("list", call, frame), call)
        if name in _OWN_COPIES and _PARTIAL_DUMP.isdisjoint(call.keywords):
            return self._copy(call, [receiver], frame)
        return None

    def unknown_member(self, ref: Ref, key: Any, read: Occurrence) -> Value:
        unknown = super().unknown_member(ref, key, read)
        if n.last_name(ref.node) != "parse_args":
            return unknown
        offered = self.option_values(ref.node.tree.named(Call, "add_argument"), str(key))
        return self.either((ref.identity, key), [unknown.copy, *offered])

    def option_values(self, options: Sequence[Node], name: str) -> list[Callable[[], Value]]:
        """The default and the choices of a command-line option."""
        flags = (name, "--" + name.replace("_", "-"))
        found: list[Callable[[], Value]] = []
        for option in options:
            if isinstance(option, Call) and any(n.string_of(a) in flags for a in option.arguments):
                default, choices = option.keywords.get("default"), option.keywords.get("choices")
                found += [partial(self.evaluate, default)] if default else []
                found += (
                    [i.value for i in self.items(self.evaluate(choices), Occurrence(choices))]
                    if choices
                    else []
                )
        return found
