"""Made-up values to run code on, and a logic of yes, no, and None for unknown."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

Truth = bool | None
UNKNOWN: Any = object()
_COMPARISONS: dict[str, Callable[[Any, Any], object]] = {
    "==": operator.eq, "is": operator.eq, "!=": operator.ne, "is not": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "in": lambda a, b: a in b, "not in": lambda a, b: a not in b,
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Sample:
    """A made-up object. A field is a scalar, a tuple or a sample; one left out is unknown."""

    fields: Mapping[str, object]
    #: The classes that it counts as an instance of.
    class_names: frozenset[str] = frozenset()
    #: The fields that it is known not to have.
    lacks: frozenset[str] = frozenset()
    #: Whether it is a dict rather than an object with attributes.
    is_mapping: Truth = None


class Member(str):
    """The value of a sample's field, which is the field's name, so that it can be followed."""

    __slots__ = ()


def every(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def some(truths: Iterable[Truth]) -> Truth:
    return negated(every(map(negated, truths)))


def negated(truth: Truth) -> Truth:
    return None if truth is None else not truth


def as_value(truth: Truth) -> object:
    return UNKNOWN if truth is None else truth


def joined(values: Iterable[object]) -> object:
    first, *others = [*values] or [UNKNOWN]
    for other in others:
        if isinstance(first, Sample) and isinstance(other, Sample) and first.fields is other.fields:
            first = (
                first if first.is_mapping == other.is_mapping else replace(first, is_mapping=None)
            )
        elif other != first:
            return UNKNOWN
    return first


def field_of(value: object, key: str) -> object:
    return value.fields.get(key, UNKNOWN) if isinstance(value, Sample) else UNKNOWN


def has_field(sample: Sample, key: object) -> Truth:
    return True if key in sample.fields else False if key in sample.lacks else None


def compared(sign: str, left: object, right: object) -> Truth:
    if left is UNKNOWN or right is UNKNOWN or sign not in _COMPARISONS:
        return None
    if sign.endswith("in") and isinstance(right, Sample):
        found = has_field(right, left) if isinstance(left, str) else None
        return found if sign == "in" else negated(found)
    if isinstance(right, tuple) and UNKNOWN in right and left not in right:
        return None
    if isinstance(left, Sample) and isinstance(right, Sample):
        return None
    try:
        return bool(_COMPARISONS[sign](left, right))
    except TypeError:
        return None
