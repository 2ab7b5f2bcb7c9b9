"""The simplest questions about one unknown, and which answers to them can hold together.

An answer is ruled out only where no value could give it. What cannot be worked out here stays open.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeAlias, TypeGuard

from leafwise.model.scenario import UNSET, Unset
from leafwise.model.values import Value, same

Relation: TypeAlias = Literal["equals", "less", "greater"]
WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,13}")


def is_number(value: object) -> TypeGuard[float]:
    return type(value) in (int, float)


def _on_ascii(change: Callable[[str], Value]) -> Callable[[Value], Value | Unset]:
    return lambda value: change(value) if isinstance(value, str) and value.isascii() else UNSET


def _length(value: Value) -> Value | Unset:
    """Null counts as having no items, so that to be empty is to have a length below 1."""
    return len(value or ()) if value is None or isinstance(value, (list, dict)) else _on_ascii(len)(value)


def _string(value: Value) -> Value | Unset:
    is_plain = isinstance(value, (str, bool)) or WHOLE_NUMBER.fullmatch(str(value))
    return "" if value is None else str(value) if is_plain else UNSET


def _bool(value: Value) -> Value | Unset:
    return value != 0 if is_number(value) else {"true": True, "false": False}.get(str(value).lower(), UNSET)


CONVERSIONS: dict[str, tuple[type, Callable[[Value], Value | Unset]]] = {
    "length": (int, _length),
    "int": (int, lambda value: int(str(value)) if WHOLE_NUMBER.fullmatch(str(value)) else UNSET),
    "bool": (bool, _bool),
    "string": (str, _string),
    "toLower": (str, _on_ascii(str.lower)),
    "toUpper": (str, _on_ascii(str.upper)),
}
"""The functions that an atom sees through: the kind of each one's result, and the result where it is plain."""


def converted(value: Value | Unset, conversions: tuple[str, ...]) -> Value | Unset:
    for name in conversions:
        value = UNSET if value is UNSET else CONVERSIONS[name][1](value)
    return value


def relates(value: Value | Unset, relation: Relation, other: Value) -> bool | None:
    """Compare two known values. None if they have no order, or the first is not known after all."""
    if value is not UNSET and relation == "equals":
        return same(value, other)
    if is_number(value) and is_number(other):
        return value < other if relation == "less" else value > other
    return None


class Atom(NamedTuple):
    """Whether an unknown, after some conversions, is equal to a known value, or less or greater than a number."""

    subject: str
    """The unknown's key."""
    conversions: tuple[str, ...]
    """The innermost first."""
    relation: Relation
    value: Value
    is_whole: bool = False
    """Whether what is compared has no fraction."""


Answers: TypeAlias = tuple[tuple[Atom, bool], ...]
"""What is assumed about one unknown."""


def value_from(answers: Answers, conversions: tuple[str, ...]) -> Value | Unset:
    """The value that an unknown has after some conversions, if it was taken to equal something on the way there."""
    for atom, answer in answers:
        leads_there = answer and atom.relation == "equals" and conversions[: len(atom.conversions)] == atom.conversions
        if leads_there and (value := converted(atom.value, conversions[len(atom.conversions) :])) is not UNSET:
            return value
    return UNSET


def forced_answer(answers: Answers, atom: Atom) -> bool | None:
    """The only answer to an atom that agrees with the earlier ones; None if both do."""
    if not answers and (not is_number(atom.value) or (type(atom.value) is int and atom.value > 0)):
        return None  # Alone, only a fraction or a length below one can be out of the question.
    if (known := relates(value_from(answers, atom.conversions), atom.relation, atom.value)) is not None:
        return known
    if atom.relation == "equals":
        equal = ((atom, True),)
        for other, answer in answers:
            if relates(value_from(equal, other.conversions), other.relation, other.value) is (not answer):
                return False
    if not is_number(atom.value):
        return None
    alike = tuple(each for each in answers if each[0].conversions == atom.conversions and is_number(each[0].value))
    return next((not answer for answer in (True, False) if not _leaves_a_number((*alike, (atom, answer)))), None)


def _leaves_a_number(answers: Answers) -> bool:
    """Whether some number gives all of these answers, which are about one term."""
    last = answers[-1][0]
    low, high, excluded = 0 if last.conversions[-1:] == ("length",) else -math.inf, math.inf, set()
    for atom, answer in answers:
        limit = atom.value
        assert is_number(limit)
        if atom.relation == "equals":
            low, high = (max(low, limit), min(high, limit)) if answer else (low, high)
        elif (atom.relation == "greater") == answer:
            low = max(low, limit)
        else:
            high = min(high, limit)
        if answer != (atom.relation == "equals"):
            excluded.add(limit)
    if low == -math.inf or high == math.inf:
        return True
    if last.is_whole:
        return any(number not in excluded for number in range(math.ceil(low), math.floor(high) + 1))
    return low < high or (low == high and low not in excluded)


def limits_in(answers: Answers) -> Iterator[float]:
    return (atom.value for atom, _ in answers if is_number(atom.value))
