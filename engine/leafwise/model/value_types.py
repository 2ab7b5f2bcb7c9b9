"""What is known about a value that only the cloud has: its possible kinds, and the shape of an object or an array."""

from __future__ import annotations

from collections.abc import Mapping
from types import NoneType
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from leafwise.model.values import Value

REST = "…"
"""In an object of which only some properties are known, the key of the unknown that stands for the others."""
KIND_NAMES = {
    str: "String",
    int: "Integer",
    float: "Float",
    bool: "Boolean",
    list: "Array",
    dict: "Object",
    NoneType: "Null",
}
_NONE: Mapping[str, Any] = {}
# A loop can wrap a value with each pass, so a type describes only this many levels, and this many items.
_DEEPEST = 6
_MOST_ITEMS = 50


class ValueType(NamedTuple):
    """A set of JSON values. It may hold more values than can occur, never fewer. Names match in any letter case."""

    kinds: frozenset[type]
    """The Python types that the value may have."""
    properties: Mapping[str, ValueType] = _NONE
    """What an object has or may have."""
    required: frozenset[str] = frozenset()
    """Those of `properties` that it surely has."""
    closed: bool = False
    """Whether it has nothing beyond `properties`."""
    absent: Mapping[str, str] = _NONE
    """Properties that it cannot have, closed or not, each with the reason and the fix."""
    items: ValueType | None = None
    """The type of an array's items; None for any."""

    def may_be(self, *kinds: type) -> bool:
        return not self.kinds.isdisjoint(kinds)

    def only(self, *kinds: type) -> ValueType:
        """This type, for a value that turned out to be of one of these kinds."""
        return self._replace(kinds=self.kinds.intersection(kinds))

    def without(self, *kinds: type) -> ValueType:
        return self._replace(kinds=self.kinds.difference(kinds))

    def member(self, name: str | int) -> ValueType:
        """The type of a property or an item where reading it succeeds; IMPOSSIBLE if there can be none."""
        if isinstance(name, int):
            return (self.items or ANY) if list in self.kinds else IMPOSSIBLE
        if dict not in self.kinds:
            return IMPOSSIBLE
        if found := _named(self.properties, name):
            return union(*found)
        return IMPOSSIBLE if self.closed or _named(self.absent, name) else ANY

    def surely_has(self, name: str) -> bool:
        return any(name.casefold() == each.casefold() for each in self.required)

    def why_absent(self, name: str) -> str:
        """The reason given for a property that an object cannot have, if any."""
        return next(iter(_named(self.absent, name)), "")

    @property
    def name(self) -> str:
        """The kinds in Data Factory's words, such as "String or Null"."""
        if self.kinds == ANY.kinds:
            return "Any"
        names = " or ".join(name for kind, name in KIND_NAMES.items() if kind in self.kinds)
        return names.replace("Integer or Float", "Number")


def of_kinds(*kinds: type) -> ValueType:
    return ValueType(frozenset(kinds))


ANY = of_kinds(*KIND_NAMES)
IMPOSSIBLE = of_kinds()
"""The type that no value has."""
NULL = of_kinds(NoneType)
BOOLEAN = of_kinds(bool)
INTEGER = of_kinds(int)
FLOAT = of_kinds(float)
NUMBER = of_kinds(int, float)
TEXT = of_kinds(str)
ARRAY = of_kinds(list)
OBJECT = of_kinds(dict)
_SCALARS = {kind: scalar for scalar in (NULL, BOOLEAN, INTEGER, FLOAT, TEXT) for kind in scalar.kinds}


def array_of(items: ValueType) -> ValueType:
    return ValueType(ARRAY.kinds, items=items)


def object_of(
    required: Mapping[str, ValueType] = _NONE,
    optional: Mapping[str, ValueType] = _NONE,
    *,
    closed: bool = False,
    absent: Mapping[str, str] = _NONE,
) -> ValueType:
    """An object that surely has `required`, may have `optional`, and cannot have `absent`, for the reasons given."""
    return ValueType(OBJECT.kinds, {**required, **optional}, frozenset(required), closed, absent)


def union(*types: ValueType) -> ValueType:
    """The type of a value that has any one of these types."""
    result = IMPOSSIBLE
    for other in types:
        if other is ANY:
            return ANY
        if result is IMPOSSIBLE:
            result = other
        elif other is not result:
            result = _either(result, other)
    return result


def _either(left: ValueType, right: ValueType) -> ValueType:
    kinds = left.kinds | right.kinds
    arrays = [side.items for side in (left, right) if list in side.kinds]
    items = union(*filter(None, arrays)) if arrays and None not in arrays else None
    if dict not in left.kinds or dict not in right.kinds:
        return (left if dict in left.kinds else right)._replace(kinds=kinds, items=items)
    names = {**left.properties, **right.properties}
    return ValueType(
        kinds,
        {name: union(left.member(name), right.member(name)) for name in names},
        left.required & right.required,
        left.closed and right.closed,
        {
            name: reason
            for name, reason in {**right.absent, **left.absent}.items()
            if not (left.member(name).kinds or right.member(name).kinds)
        },
        items,
    )


def type_of(value: Value, depth: int = _DEEPEST) -> ValueType:
    """The type of any value, known or not."""
    if value is None or isinstance(value, (str, int, float)):
        return _SCALARS.get(type(value), ANY)
    if isinstance(value, list):
        if not depth or len(value) > _MOST_ITEMS:
            return ARRAY
        return array_of(union(*[type_of(item, depth - 1) for item in value]))
    if isinstance(value, dict):
        # A subclass decides for itself what it has beyond its keys.
        if not depth or len(value) > _MOST_ITEMS or type(value) is not dict or REST in value:
            return OBJECT
        return object_of({name: type_of(item, depth - 1) for name, item in value.items()}, closed=True)
    return value.type if depth == _DEEPEST else _pruned(value.type, depth)


def _pruned(whole: ValueType, depth: int) -> ValueType:
    if not (whole.properties or whole.items):
        return whole
    if not depth:
        return ValueType(whole.kinds)
    properties = {name: _pruned(each, depth - 1) for name, each in whole.properties.items()}
    return whole._replace(properties=properties, items=whole.items and _pruned(whole.items, depth - 1))


def _named(mapping: Mapping[str, Any], name: str) -> list[Any]:
    if name in mapping:
        return [mapping[name]]
    folded = name.casefold()
    if folded not in map(str.casefold, mapping):
        return []
    return [item for key, item in mapping.items() if key.casefold() == folded]
