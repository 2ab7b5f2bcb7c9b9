"""Conditions and comparisons. The lazy functions here deal with unknowns themselves."""

from collections.abc import Sequence
from types import NoneType

from leafwise.model import value_types
from leafwise.model.expression_errors import ExpressionError, refusal
from leafwise.model.limits import LimitExceededError
from leafwise.model.sizes import derive
from leafwise.model.value_types import ANY, IMPOSSIBLE, NULL, ValueType, type_of, union
from leafwise.model.values import Unknown, Value, may_be, type_name
from leafwise.systems.factory.expressions.characters import collation_key
from leafwise.systems.factory.expressions.context import Context, Evaluator
from leafwise.systems.factory.expressions.functions.collections import identity, may_equal
from leafwise.systems.factory.expressions.functions.registry import (
    ANYTHING,
    BOOLEAN,
    ORDERED,
    REGISTERED,
    UNREAD,
    function,
)


def _attempt(argument: Evaluator, context: Context) -> tuple[Value, ValueType, ExpressionError | None]:
    """Evaluate an argument that only an unknown leads to. The real run may never reach it, so a failure is null."""
    try:
        value = argument(context)
    except ExpressionError as error:
        return None, IMPOSSIBLE, error
    except LimitExceededError:
        return None, ANY, None
    return value, type_of(value), None


@function("if(test, then, else)", BOOLEAN, UNREAD, UNREAD, lazy=True)
def choose(context: Context, test: Evaluator, then: Evaluator, otherwise: Evaluator) -> Value:
    verdict = test(context)
    if verdict is True:
        return then(context)
    if verdict is False:
        return otherwise(context)
    if not may_be(verdict, bool):
        raise REGISTERED["if"].wrong_type(0, verdict)
    (one, one_type, error), (other, other_type, other_error) = _attempt(then, context), _attempt(otherwise, context)
    if error and other_error:
        raise error
    return derive("if", (verdict, one, other), union(one_type, other_type))


@function("and(first, second, ...)", BOOLEAN, lazy=True)
def every(context: Context, *arguments: Evaluator) -> Value:
    return _and_or("and", False, context, arguments)


@function("or(first, second, ...)", BOOLEAN, lazy=True)
def some(context: Context, *arguments: Evaluator) -> Value:
    return _and_or("or", True, context, arguments)


def _and_or(name: str, decisive: bool, context: Context, arguments: Sequence[Evaluator]) -> Value:
    """Evaluate until an argument is `decisive`, which is then the result. An unknown one is built two at a time."""
    result: Value = None
    for position, argument in enumerate(arguments):
        undecided = isinstance(result, Unknown)
        value = _attempt(argument, context)[0] if undecided else argument(context)
        if value is decisive:
            return decisive
        if isinstance(value, Unknown) and (undecided or value.type.may_be(bool)):
            result = derive(name, (result, value), value_types.BOOLEAN) if position else value
        elif undecided:
            result = derive(name, (result, not decisive), value_types.BOOLEAN)
        elif isinstance(value, bool):
            result = value
        else:
            raise REGISTERED[name].wrong_type(position, value)
    return result


@function("coalesce(value, ...)", UNREAD, lazy=True)
def coalesce(context: Context, *arguments: Evaluator) -> Value:
    candidates: list[Value] = []
    for argument in arguments:
        value = _attempt(argument, context)[0] if candidates else argument(context)
        if value is not None:
            candidates.append(value)
            if not isinstance(value, Unknown):
                break
    if not candidates or not isinstance(candidates[0], Unknown):
        return candidates[0] if candidates else None
    # Every candidate counts, as a parameter that nobody gave can be null whatever its declaration.
    types = [type_of(candidate) for candidate in candidates]
    null = NULL if all(each.may_be(NoneType) for each in types) else IMPOSSIBLE
    return derive("coalesce", candidates, union(null, *[each.without(NoneType) for each in types]))


@function("not(test)", BOOLEAN)
def negate(test: bool) -> bool:
    return not test


def _equality(left: Value, right: Value) -> ValueType | bool:
    return value_types.BOOLEAN if may_equal(type_of(left), type_of(right)) else False


def _ordering(left: Value, right: Value) -> ValueType:
    if not any(may_be(left, *kinds) and may_be(right, *kinds) for kinds in ((str,), (int, float))):
        sides = f"the {type_name(left)} {{}} with the {type_name(right)} {{}}"
        raise refusal(f"cannot compare {sides}; convert the text with int() or float()", left, right)
    return value_types.BOOLEAN


@function("equals(first, second)", ANYTHING, ANYTHING, gives=_equality)
def equals(left: Value, right: Value) -> bool:
    if isinstance(left, (list, dict)):
        return isinstance(right, list if isinstance(left, list) else dict) and identity(left) == identity(right)
    return left == right and (type(left) is bool) == (type(right) is bool)


@function("greater(first, second)", ORDERED, ORDERED, gives=_ordering)
def greater(left: str | float, right: str | float) -> bool:
    return _order(left, right) > 0


@function("greaterOrEquals(first, second)", ORDERED, ORDERED, gives=_ordering)
def greater_or_equals(left: str | float, right: str | float) -> bool:
    return _order(left, right) >= 0


@function("less(first, second)", ORDERED, ORDERED, gives=_ordering)
def less(left: str | float, right: str | float) -> bool:
    return _order(left, right) < 0


@function("lessOrEquals(first, second)", ORDERED, ORDERED, gives=_ordering)
def less_or_equals(left: str | float, right: str | float) -> bool:
    return _order(left, right) <= 0


def _order(left: str | float, right: str | float) -> int:
    if not isinstance(left, str) and not isinstance(right, str):
        return 1 if left > right else -1 if left < right else 0
    if not isinstance(left, str) or not isinstance(right, str):
        raise refusal("cannot compare {} with {}; convert the text with int() or float()", left, right)
    left_key, right_key = collation_key(left), collation_key(right)
    return 1 if left_key > right_key else -1 if left_key < right_key else 0
