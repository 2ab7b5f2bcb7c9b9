"""JSON as people save it, comments and trailing commas included."""

from __future__ import annotations

import json
import math
import re
from functools import cache

from leafwise.formats.json_skimmer import Skimmer
from leafwise.formats.outline import Outline, repeated_key, too_deep
from leafwise.model import limits
from leafwise.model.place import Pointer, Source
from leafwise.model.problems import InputError
from leafwise.model.values import Value

_TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|("[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]]|[^\s{}\[\],:"/]+)', re.DOTALL)
_FIXES = {
    "comma": "add the comma, or close the bracket",
    "name for object member": "put the key in double quotes, or close the bracket",
    "colon": "add a colon after the key",
    "quotation": "close the text with a double quote",
    "escape": "write a backslash as \\\\ and a line break as \\n",
    "encoding": "close the text with a double quote, or write a line break as \\n",
    "empty": "write a pipeline in it",
    "root": "remove what follows the last bracket",
}


class _RefusedError(Exception):
    """JSON that parses but is not taken. Building the outline finds the place."""


def parse_json(source: Source) -> Value:
    outline, skimmer = cache(lambda: _outline(source)), Skimmer(source.text)

    def locate(pointer: Pointer, at_key: bool) -> tuple[int, int]:
        offset = skimmer.find(pointer, at_key)
        return source.position_at(outline().find(pointer, at_key) if offset is None else offset)[1:]

    source.locate = locate
    try:
        value = _decode(source)
        _check_depth(value)
    except (_RefusedError, RecursionError):
        outline()
        raise too_deep(source.position_at(0)) from None
    return value


def _decode(source: Source) -> Value:
    try:
        return json.loads(
            source.text, object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite, strict=False
        )
    except ValueError:
        # The standard parser is already loaded and takes line breaks in text, as ARM does; this one takes comments.
        import rapidjson

    try:
        mode = rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS
        value = rapidjson.loads(source.text, parse_mode=mode, allow_nan=False)
    except ValueError as error:
        raise _syntax_error(source, str(error)) from None
    _outline(source)
    return value


def _syntax_error(source: Source, complaint: str) -> InputError:
    found = re.match(r"Parse error at offset (\d+): (.*?)\.?$", complaint)
    if not found:
        _outline(source)
    offset, cause = (int(found[1]), found[2]) if found else (0, complaint)
    position = source.position_at(len(source.text.encode()[:offset].decode(errors="ignore")))
    fix = next((fix for word, fix in _FIXES.items() if word in cause), "put text in double quotes, and close brackets")
    return InputError.at(position, "syntax", f"invalid JSON: {cause[:1].lower()}{cause[1:]}", fix)


def _object(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    mapping = dict(pairs)
    if len(mapping) != len(pairs):
        raise _RefusedError
    return mapping


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise _RefusedError
    return number


def _check_depth(value: Value) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        level = [
            item
            for container in level
            for item in (container.values() if type(container) is dict else container)
            if type(item) is dict or type(item) is list
        ]
        if not level:
            return
    raise _RefusedError


def _outline(source: Source) -> Outline[int]:
    """Map text that has parsed. Raises for a repeated key, nesting past the limit and a number out of range."""
    top: dict[str | int, Outline[int]] = {}
    stack = [(top, False)]
    key: tuple[str, int] | None = None
    for found in _TOKEN.finditer(source.text):
        token, offset = found[1], found.start()
        if token is None or not stack:
            continue
        entries, is_object = stack[-1]
        if token in "}]":
            stack.pop()
        elif is_object and key is None:
            key = (json.loads(token, strict=False) if "\\" in token else token[1:-1], offset)
            if key[0] in entries:
                first = source.position_at(entries[key[0]].key)
                raise repeated_key(source.position_at(offset), key[0], first.line)
        else:
            outline = entries[key[0] if key else len(entries)] = Outline(key[1] if key else offset, offset)
            key = None
            if token in "{[":
                outline.inner = {}
                stack.append((outline.inner, token == "{"))
                if len(stack) > limits.NESTING + 1:
                    raise too_deep(source.position_at(offset))
            elif token[0] not in '"tfn' and not _is_number(token):
                message = "this is not a number that JSON can hold"
                raise InputError.at(source.position_at(offset), "syntax", message, "put it in double quotes")
    return top.get(0) or Outline(0, 0)


def _is_number(token: str) -> bool:
    try:
        return math.isfinite(float(token))
    except ValueError:
        return False
