"""Checks that run before a function spends time or memory on a value."""

from collections.abc import Sequence

from leafwise.model import limits
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.limits import LimitExceededError
from leafwise.model.value_types import ANY, ValueType
from leafwise.model.values import Unknown, Value

# A value may come from a file at the nesting limit and then be wrapped by an expression at its own.
_DEEPEST = limits.NESTING + limits.EXPRESSION_NESTING


def check_length(length: int) -> None:
    """Raise if a text of this many characters is more than an expression may build."""
    if length > limits.VALUE_SIZE:
        raise LimitExceededError(f"an expression builds a value of more than {limits.VALUE_SIZE:,} characters")


def check_size(value: list[Value] | dict[str, Value]) -> None:
    """Raise if a container has too many items or levels. A loop can wrap or double a value with each pass."""
    level, size = [value], 0
    for _ in range(limits.NESTING):
        parts = [container.values() if isinstance(container, dict) else container for container in level]
        size += sum(map(len, parts))
        if size > limits.VALUE_ITEMS:
            raise LimitExceededError(f"a value is over the limit of {limits.VALUE_ITEMS:,} items")
        level = [item for part in parts for item in part if isinstance(item, (list, dict))]
        if not level:
            return
    raise LimitExceededError(f"a value is nested over the limit of {limits.NESTING} levels")


def measure(value: Value) -> int:
    """The least length of a value's text. Raises if the value is too large or too deep to walk."""
    size = _extent(value, 1, {})[0] if isinstance(value, (list, dict)) else _scalar_size(value)
    check_length(size)
    return size


def _scalar_size(value: Value) -> int:
    if isinstance(value, str):
        return len(value)
    return value.bit_length() * 3 // 10 or 1 if isinstance(value, int) else 1


def _extent(container: list[Value] | dict[str, Value], depth: int, seen: dict[int, tuple[int, int]]) -> tuple[int, int]:
    """A container's size and height. Each is visited once, as sharing can make a small value's text astronomical."""
    extent = seen.get(id(container))
    if depth + (extent[1] if extent else 0) > _DEEPEST:
        raise ExpressionError(f"this value nests more than {_DEEPEST} deep")
    if extent:
        return extent
    size, height = 1 + len(container), 0
    if isinstance(container, dict):
        size += sum(map(len, container))
    for item in container.values() if isinstance(container, dict) else container:
        if type(item) is str:
            size += len(item) + 2
        elif isinstance(item, (list, dict)):
            item_size, item_height = _extent(item, depth + 1, seen)
            size, height = size + item_size, max(height, item_height + 1)
        else:
            size += _scalar_size(item)
    seen[id(container)] = size, height
    return size, height


def derive(function: str, arguments: Sequence[Value], type: ValueType = ANY) -> Unknown:
    """`Unknown.derived`, which walks its arguments, once they are known to be safe to walk."""
    for argument in arguments:
        if isinstance(argument, (list, dict)):
            measure(argument)
    return Unknown.derived(function, arguments, type)
