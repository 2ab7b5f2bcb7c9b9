"""The values that flow through a run: JSON, plus the unknown."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from leafwise.model.value_types import ANY, KIND_NAMES, ValueType

MASK = "**********"

_LONGEST_ORIGIN = 160
_MOST_SOURCES = 4
_DEEPEST_TERM = 24
_ENCODER = json.JSONEncoder(default=lambda unknown: ["$unknown", unknown.key])


class Unknown:
    """A value that only the cloud knows.

    `origin` says where it came from, for people. `key` is its identity: two unknowns with one key are the same
    question. A value computed from unknowns keeps its `function` and `arguments`, so that assumptions about it can
    agree with each other, and its `sources`, the unknowns that it started from. Its `type` holds every value that it
    can turn out to be.
    """

    __slots__ = ("arguments", "depth", "function", "key", "origin", "sources", "type")

    def __init__(self, origin: str, key: str | None = None, type: ValueType = ANY) -> None:
        self.origin = origin
        self.type = type if type.kinds else ANY
        self.key = origin.casefold() if key is None else key
        self.sources: tuple[str, ...] = (origin,)
        self.function = ""
        self.arguments: tuple[Value, ...] = ()
        self.depth = 0

    def member(self, name: str | int, found: ValueType | None = None) -> Unknown:
        """A property or an item of this value. `found` is its type, if that has been worked out."""
        step = f"[{name}]" if isinstance(name, int) else f".{name}"
        found = found or (ANY if self.type is ANY else self.type.member(name))
        if len(self.origin) > _LONGEST_ORIGIN:
            return Unknown.derived("member", (self, name), found)
        member = Unknown(self.origin + step, self.key + step.casefold(), found)
        if self.function:
            member.sources = self.sources
        return member

    def typed(self, type: ValueType) -> Unknown:
        """The same unknown, with another type."""
        twin = Unknown(self.origin, self.key, type)
        twin.sources, twin.function = self.sources, self.function
        twin.arguments, twin.depth = self.arguments, self.depth
        return twin

    @staticmethod
    def derived(function: str, arguments: Sequence[Value], type: ValueType = ANY) -> Unknown:
        """The result of a function, of whose arguments at least one holds an unknown."""
        inputs: list[Unknown] = []
        shown: list[str] = []
        identities: list[object] = [function]
        for argument in arguments:
            if isinstance(argument, Unknown):
                inputs.append(argument)
                shown.append(argument.origin)
                identities.append((0, argument.key))
            elif isinstance(argument, str):
                shown.append(f"'{shorten(argument, 40)}'")
                identities.append(argument)
            elif argument is None or isinstance(argument, int):
                shown.append(shorten(text := "null" if argument is None else str(argument).lower(), 40))
                identities.append((1, text))
            else:
                inputs += unknowns_in(argument)
                shown.append(preview(argument, 40))
                identities.append((1, _ENCODER.encode(argument)))
        if len(inputs) == 1:
            sources, depth = inputs[0].sources, inputs[0].depth + 1
        else:
            sources = tuple({source: None for unknown in inputs for source in unknown.sources})[:_MOST_SOURCES]
            depth = 1 + max([unknown.depth for unknown in inputs], default=0)
        origin = f"{function}({', '.join(shown)})"
        if len(origin) > _LONGEST_ORIGIN:
            origin = f"{function}(… {', '.join(sources)} …)"
        # A loop can nest results without end, so the key is a digest and old arguments are let go.
        result = Unknown(origin, f"#{hash(tuple(identities)):x}", type)
        result.sources = sources
        result.function = function
        if depth <= _DEEPEST_TERM:
            result.arguments, result.depth = tuple(arguments), depth
        return result

    def as_text(self) -> str:
        """This value for a message. If it was joined from known and unknown parts, the known ones show whole."""
        if self.function != "concat" or not self.arguments:
            return repr(self)
        parts = self.arguments
        return "".join(
            p.as_text() if isinstance(p, Unknown) else p if isinstance(p, str) else preview(p) for p in parts
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unknown) and other.key == self.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"‹{self.origin}›"


Value: TypeAlias = bool | int | float | str | Unknown | list["Value"] | dict[str, "Value"] | None
"""JSON, in which any part may be unknown. Never changed once it is shared."""


class OpenObject(dict[str, Value]):
    """An object that decides what reading a missing property gives: an unknown, a null, or its own error."""

    __slots__ = ()

    def absent(self, name: str, null_safe: bool) -> Value:
        """The value of a property that is not there. Raises LookupError, with the reason, if reading it fails."""
        raise NotImplementedError


def unknowns_in(value: Value) -> Iterator[Unknown]:
    """Every unknown in a value, at any depth."""
    if isinstance(value, Unknown):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, (Unknown, list, dict)):
                yield from unknowns_in(item)


def holds_unknown(value: Value) -> bool:
    if isinstance(value, (list, dict)):
        return next(unknowns_in(value), None) is not None
    return isinstance(value, Unknown)


def to_json(value: Value) -> Any:
    """A copy that `json.dumps` takes, with each unknown as `{"$unknown": origin}`."""
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_json(item) for item in value]
    return {"$unknown": value.origin} if isinstance(value, Unknown) else value


def as_object(value: Value) -> dict[str, Value]:
    """The value if it is an object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def as_list(value: Value) -> list[Value]:
    """The value if it is a list, and otherwise an empty one."""
    return value if isinstance(value, list) else []


def as_text(value: Value) -> str:
    """The value if it is text, and otherwise empty text."""
    return value if isinstance(value, str) else ""


def entry(mapping: Value, name: str) -> Value:
    """The value under a key in any letter case; None if there is none, or no mapping."""
    return mapping.get(spelling(mapping, name)) if isinstance(mapping, dict) else None


def spelling(mapping: Mapping[str, object], name: str) -> str:
    """The key of a mapping that is `name` in any letter case, or else `name` itself."""
    if name in mapping:
        return name
    folded = name.casefold()
    for key in mapping:
        if key.casefold() == folded:
            return key
    return name


def same(left: Value, right: Value) -> bool:
    """Equality as JSON sees it: true is not 1."""
    if isinstance(left, dict):
        return (
            isinstance(right, dict) and left.keys() == right.keys() and all(same(v, right[k]) for k, v in left.items())
        )
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def may_be(value: Value, *kinds: type) -> bool:
    """Whether a value is of one of these kinds, or is an unknown that can be. A Boolean is no `int`."""
    if isinstance(value, Unknown):
        return value.type.may_be(*kinds)
    return (dict if isinstance(value, dict) else type(value)) in kinds


def type_name(value: Value) -> str:
    """The type in Data Factory's words. That of an unknown may be several, or "Unknown"."""
    if isinstance(value, Unknown) and value.type.kinds != ANY.kinds:
        return value.type.name
    return "Object" if isinstance(value, dict) else KIND_NAMES.get(type(value), "Unknown")


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def preview(value: Value, width: int = 60) -> str:
    """A value on one line, cut to `width`. The cost follows the width, not the size of the value."""
    text = ""
    for piece in _pieces(value, width):
        text += piece
        if len(text) > width:
            break
    return shorten(text, width)


def _pieces(value: Value, width: int) -> Iterator[str]:
    if isinstance(value, dict):
        yield "{"
        for number, (key, item) in enumerate(value.items()):
            yield f"{', ' if number else ''}{key}: "
            yield from _pieces(item, width)
        yield "}"
    elif isinstance(value, list):
        yield "["
        for number, item in enumerate(value):
            yield ", " if number else ""
            yield from _pieces(item, width)
        yield "]"
    elif isinstance(value, Unknown):
        yield repr(value)
    else:
        yield json.dumps(value[: width + 1] if isinstance(value, str) else value, ensure_ascii=False)
