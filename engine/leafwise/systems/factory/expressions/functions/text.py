"""Functions on text."""

from typing import Any

from leafwise.model import value_types
from leafwise.model.expression_errors import ExpressionError, refusal
from leafwise.model.sizes import check_length
from leafwise.model.text import WHITE_SPACE
from leafwise.model.values import Value
from leafwise.systems.factory.expressions.characters import from_units, lower, to_units, upper
from leafwise.systems.factory.expressions.context import Context
from leafwise.systems.factory.expressions.functions.registry import ANYTHING, INTEGER, TEXT, function
from leafwise.systems.factory.expressions.rendering import joined

_GUID_BRACKETS = {"D": ("", ""), "B": ("{", "}"), "P": ("(", ")")}


@function("concat(value, ...)", ANYTHING)
def concat(*values: Any) -> str:
    try:
        text = "".join(values)  # Most are all text. The call has measured them if there are many.
    except TypeError:
        return joined(values)
    check_length(len(text))
    return text


@function("startsWith(text, start)", TEXT, TEXT)
def starts_with(text: str, start: str) -> bool:
    return upper(text).startswith(upper(start))


@function("endsWith(text, end)", TEXT, TEXT)
def ends_with(text: str, end: str) -> bool:
    return upper(text).endswith(upper(end))


@function("indexOf(text, part)", TEXT, TEXT)
def index_of(text: str, part: str) -> int:
    return to_units(upper(text)).find(to_units(upper(part)))


@function("lastIndexOf(text, part)", TEXT, TEXT)
def last_index_of(text: str, part: str) -> int:
    return to_units(upper(text)).rfind(to_units(upper(part)))


def _check_sought(old: str) -> None:
    if not old:
        raise ExpressionError("replace() cannot search for empty text")


@function("replace(text, old, new)", TEXT, TEXT.checked(_check_sought), TEXT)
def replace(text: str, old: str, new: str) -> str:
    _check_sought(old)
    if len(new) > len(old):
        check_length(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


@function("split(text, separator)", TEXT, TEXT, gives=value_types.array_of(value_types.TEXT))
def split(text: str, separator: str) -> list[Value]:
    return [*text.split(separator)] if separator else [text]


def _substring_type(text: Value, start: Value, length: Value = 0) -> value_types.ValueType:
    for number in (start, length):
        if isinstance(number, int) and number < 0:
            raise refusal("substring() needs a start and a length of 0 or more, not {}", number)
    if isinstance(text, str):
        substring(text, start if isinstance(start, int) else 0, length if isinstance(length, int) else 0)
    return value_types.TEXT


@function("substring(text, start, length?)", TEXT, INTEGER, INTEGER, gives=_substring_type)
def substring(text: str, start: int, length: int | None = None) -> str:
    units = to_units(text)
    size = len(units)
    if not 0 <= start < size:
        raise refusal("substring() cannot start at {} in {}, of length {}; skip() has no such limit", start, text, size)
    if length is None:
        length = size - start
    elif not 0 <= length <= size - start:
        template = "substring() cannot take {} characters from position {} of {}, of length {}; take() stops at the end"
        raise refusal(template, length, start, text, size)
    return from_units(units[start : start + length])


function("toLower(text)", TEXT)(lower)
function("toUpper(text)", TEXT)(upper)


@function("trim(text)", TEXT)
def trim(text: str) -> str:
    return text.strip(WHITE_SPACE)


@function("guid(format?)", TEXT, contextual=True)
def guid(context: Context, layout: str = "D") -> str:
    if layout not in ("N", "D", "B", "P", "X"):
        raise refusal("guid() has no format {}; use N, D, B, P or X, in capitals", layout)
    bits = f"{context.random():032x}"
    # Two digits mark it as a random GUID: version 4, variant 1.
    digits = f"{bits[:12]}4{bits[13:16]}{'89ab'[int(bits[16], 16) % 4]}{bits[17:]}"
    groups = [digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]]
    if layout == "X":
        tail = ",0x".join(digits[at : at + 2] for at in range(16, 32, 2))
        return "{0x" + ",0x".join(groups[:3]) + ",{0x" + tail + "}}"
    return digits if layout == "N" else "-".join(groups).join(_GUID_BRACKETS[layout])
