"""Expressions inside the JSON properties of an activity."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from leafwise.model.expression_errors import ExpressionError
from leafwise.model.place import Pointer
from leafwise.model.values import Value, as_list, as_text
from leafwise.systems.factory.expressions.context import Context, Evaluator
from leafwise.systems.factory.expressions.expression import is_expression, parse
from leafwise.systems.factory.expressions.syntax import Reference

T = TypeVar("T")


def unwrap(value: Value) -> Value:
    """The X of `{"value": X, "type": "Expression"}`, and any other value as it is."""
    if not isinstance(value, dict) or len(value) != 2:
        return value
    if type(kind := value.get("type")) is str and len(kind) != len("Expression"):
        return value
    if kind == "Expression" and "value" in value:
        return value["value"]
    for key, item in value.items():
        if key.lower() == "type" and as_text(item).lower() == "expression":
            return next((inner for name, inner in value.items() if name.lower() == "value"), value)
    return value


def expressions_in(value: Value) -> Iterator[tuple[Pointer, str]]:
    """Each expression in a value, with the keys and indexes that lead to its string."""
    found: list[tuple[Pointer, str]] = [((), value)] if isinstance(value, str) and is_expression(value) else []
    _gather(value, (), found)
    return iter(found)


def expression_texts(value: Value) -> list[str]:
    """Each expression in a value, where its place is of no interest."""
    found: list[str] = []
    _gather_texts([value], found)
    return found


def references_of(value: Value) -> Iterator[Reference]:
    """What the expressions in a value read. One with bad syntax reads nothing."""
    found: list[Reference] = []
    for text in expression_texts(value):
        try:
            found += parse(text).references
        except ExpressionError:
            continue
    return iter(found)


def _gather_texts(values: Iterable[Value], found: list[str]) -> None:
    for item in values:
        if type(item) is str:
            if "@" in item and is_expression(item):
                found.append(item)
        elif isinstance(item, dict):
            _gather_texts(item.values(), found)
        elif type(item) is list:
            _gather_texts(item, found)


def _gather(value: Value, pointer: Pointer, found: list[tuple[Pointer, str]]) -> None:
    for key, item in value.items() if isinstance(value, dict) else enumerate(as_list(value)):
        if type(item) is str:
            if "@" in item and is_expression(item):
                found.append(((*pointer, key), item))
        elif item and isinstance(item, (dict, list)):
            _gather(item, (*pointer, key), found)


def compile_value(value: Value, compile_text: Callable[[str], Evaluator] | None = None) -> Evaluator:
    """A function that gives the value with its expressions evaluated. The rest is shared with `value`, not copied."""
    return _compile(value, compile_text or _compile_text) or (lambda context: value)


def _compile(value: Value, compile_text: Callable[[str], Evaluator]) -> Evaluator | None:
    """The evaluator of a value, or None if it holds no expression."""
    if isinstance(value, str):
        return compile_text(value) if "@" in value and is_expression(value) else None
    if isinstance(value, dict):
        if len(value) == 2 and (inner := unwrap(value)) is not value:
            return compile_value(inner, compile_text)
        return partial(_fill_object, value, fields) if (fields := _compile_parts(value.items(), compile_text)) else None
    if isinstance(value, list):
        return partial(_fill_array, value, at) if (at := _compile_parts(enumerate(value), compile_text)) else None
    return None


def _compile_parts(
    parts: Iterable[tuple[T, Value]], compile_text: Callable[[str], Evaluator]
) -> list[tuple[T, Evaluator]]:
    found = []
    for key, part in parts:
        is_plain = "@" not in part if type(part) is str else not part
        if not is_plain and (evaluator := _compile(part, compile_text)):
            found.append((key, evaluator))
    return found


def _fill_object(written: dict[str, Value], fields: list[tuple[str, Evaluator]], context: Context) -> Value:
    filled = written.copy()
    for key, evaluator in fields:
        filled[key] = evaluator(context)
    return filled


def _fill_array(written: list[Value], items: list[tuple[int, Evaluator]], context: Context) -> Value:
    filled = written.copy()
    for index, evaluator in items:
        filled[index] = evaluator(context)
    return filled


def _compile_text(text: str) -> Evaluator:
    try:
        return parse(text).evaluate
    except ExpressionError:
        # Bad syntax fails the activity that has it, and only if the run gets there.
        return lambda context: parse(text).evaluate(context)
