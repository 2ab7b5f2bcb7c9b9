"""Functions on arrays and objects. Most take text as well."""

from collections.abc import Hashable, Sequence
from functools import partial
from types import NoneType

from leafwise.model import value_types
from leafwise.model.expression_errors import ExpressionError, UnknownMetError, refusal
from leafwise.model.sizes import measure
from leafwise.model.value_types import IMPOSSIBLE, NULL, REST, ValueType, array_of, type_of
from leafwise.model.values import Unknown, Value, may_be, type_name
from leafwise.systems.factory.expressions.access import find_key
from leafwise.systems.factory.expressions.characters import from_units, to_units
from leafwise.systems.factory.expressions.functions.registry import (
    ANYTHING,
    ARRAY,
    INTEGER,
    TEXT,
    ArgumentType,
    function,
)
from leafwise.systems.factory.expressions.rendering import joined

SEQUENCE = ArgumentType("text or an array", str, list)
COLLECTION = ArgumentType("text, an array or an object", str, list, dict)
CONTAINER = ArgumentType("an array or an object", list, dict)


def may_equal(left: ValueType, right: ValueType) -> bool:
    """Whether two types can have a value in common. A test for null stays open, as anything may have been left out."""
    return (
        left.may_be(*right.kinds)
        or (left.may_be(int, float) and right.may_be(int, float))
        or NULL.kinds in (left.kinds, right.kinds)
    )


def _containment(collection: Value, value: Value) -> ValueType | bool:
    whole = type_of(collection).only(*COLLECTION.types)
    if not whole.may_be(list) and not may_be(value, str):
        raise _not_searchable(value)
    if whole.kinds == {list} and not may_equal(whole.member(0), type_of(value)):
        return False
    if whole.kinds == {dict} and isinstance(value, str) and (whole.surely_has(value) or not whole.member(value).kinds):
        return whole.surely_has(value)
    return value_types.BOOLEAN


def _not_searchable(value: Value) -> ExpressionError:
    template = f"contains() can search text or an object's keys only for text, not the {type_name(value)} {{}}"
    return refusal(f"{template}; convert it with string()", value)


@function("contains(collection, value)", COLLECTION, ANYTHING, gives=_containment)
def contains(collection: str | list[Value] | dict[str, Value], value: Value) -> bool:
    if isinstance(collection, list):
        return identity(value) in identities(collection)
    if not isinstance(value, str):
        raise _not_searchable(value)
    if isinstance(collection, str):
        return value in collection
    is_there = find_key(collection, value) is not None
    if not is_there and isinstance(collection.get(REST), Unknown):
        raise UnknownMetError
    return is_there


@function("empty(collection)", ArgumentType("text, an array, an object or null", *COLLECTION.types, NoneType))
def empty(collection: Value) -> bool:
    return not collection


@function("length(collection)", SEQUENCE)
def length(sequence: str | list[Value]) -> int:
    return len(to_units(sequence) if isinstance(sequence, str) else sequence)


def _end_type(sequence: Value) -> ValueType:
    whole, is_split = type_of(sequence), isinstance(sequence, Unknown) and sequence.function == "split"
    return value_types.union(
        whole.member(0), whole.only(str), NULL if whole.may_be(list) and not is_split else IMPOSSIBLE
    )


def _part_type(name: str, sequence: Value, count: Value) -> ValueType:
    if isinstance(count, int):
        _not_negative(name, count)
    return type_of(sequence).only(*SEQUENCE.types)


@function("first(collection)", SEQUENCE, gives=_end_type)
def first(sequence: str | list[Value]) -> Value:
    if isinstance(sequence, str):
        return _cut(sequence[:1], 0, 1)
    return sequence[0] if sequence else None


@function("last(collection)", SEQUENCE, gives=_end_type)
def last(sequence: str | list[Value]) -> Value:
    if isinstance(sequence, str):
        return _cut(sequence[-1:], -1, None)
    return sequence[-1] if sequence else None


@function("take(collection, count)", SEQUENCE, INTEGER, gives=partial(_part_type, "take"))
def take(sequence: str | list[Value], count: int) -> Value:
    return _cut(sequence, 0, _not_negative("take", count))


@function("skip(collection, count)", SEQUENCE, INTEGER, gives=partial(_part_type, "skip"))
def skip(sequence: str | list[Value], count: int) -> Value:
    return _cut(sequence, _not_negative("skip", count), None)


def _cut(sequence: str | list[Value], start: int, end: int | None) -> Value:
    return from_units(to_units(sequence)[start:end]) if isinstance(sequence, str) else sequence[start:end]


def _not_negative(name: str, count: int) -> int:
    if count < 0:
        raise refusal(f"{name}() needs a count of 0 or more, not {{}}", count)
    return count


function("join(array, separator)", ARRAY, TEXT)(joined)


def _combined_type(name: str, *containers: Value) -> ValueType:
    arrays = [each for each in containers if not may_be(each, dict)]
    objects = [each for each in containers if not may_be(each, list)]
    if arrays and objects:
        raise _mixed(name, arrays[0], objects[0])
    array = array_of(value_types.union(*[type_of(each).member(0) for each in containers]))
    return value_types.union(IMPOSSIBLE if objects else array, IMPOSSIBLE if arrays else value_types.OBJECT)


def _mixed(name: str, one: Value, other: Value) -> ExpressionError:
    return refusal(f"{name}() takes all arrays or all objects, not both {{}} and {{}}", one, other)


@function("union(first, second, ...)", CONTAINER, gives=partial(_combined_type, "union"))
def union(*containers: Value) -> Value:
    objects, arrays = _objects_or_arrays("union", containers)
    merged: Value = [*_distinct(arrays).values()] if arrays else {k: v for each in objects for k, v in each.items()}
    measure(merged)
    return merged


@function("intersection(first, second, ...)", CONTAINER, gives=partial(_combined_type, "intersection"))
def intersection(*containers: Value) -> Value:
    objects, arrays = _objects_or_arrays("intersection", containers)
    if objects:
        return {
            key: item
            for key, item in objects[0].items()
            if all(key in other and identity(other[key]) == identity(item) for other in objects[1:])
        }
    items = _distinct(arrays[:1])
    common = set(items).intersection(*map(identities, arrays[1:]))
    return [item for key, item in items.items() if key in common]


def _distinct(arrays: Sequence[list[Value]]) -> dict[Hashable, Value]:
    items: dict[Hashable, Value] = {}
    for array in arrays:
        for key, item in zip(identities(array), array, strict=True):
            items.setdefault(key, item)
    return items


def _objects_or_arrays(name: str, containers: Sequence[Value]) -> tuple[list[dict[str, Value]], list[list[Value]]]:
    """The objects and the arrays among the arguments. Raises if there are both."""
    objects: list[dict[str, Value]] = []
    arrays: list[list[Value]] = []
    for each in containers:
        if isinstance(each, dict) and not arrays:
            objects.append(each)
        elif isinstance(each, list) and not objects:
            arrays.append(each)
        else:
            raise _mixed(name, containers[0], each)
    return objects, arrays


def identity(value: Value) -> Hashable:
    """A key that two values share exactly when equal. 2, 2.0 and true all differ; the order of keys does not count."""
    measure(value)
    return _identity(value)


def identities(array: list[Value]) -> list[Hashable]:
    """The identity of each item."""
    measure(array)
    return [item if type(item) is str else _identity(item) for item in array]


def _identity(value: Value) -> Hashable:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return (list, *[_identity(item) for item in value])
    if isinstance(value, dict):
        return frozenset([(key, _identity(item)) for key, item in value.items()])
    if isinstance(value, Unknown):
        raise UnknownMetError
    return (type(value).__name__, value)
