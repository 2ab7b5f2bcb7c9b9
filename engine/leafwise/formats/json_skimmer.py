"""Finding one value in strict JSON, by letting the standard parser pass over all that comes before it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from leafwise.model.place import Pointer

_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(strict=False)

_Entry = tuple[str | int, int, int]
"""A key or an index, and the offsets of the key and of its value."""


class Skimmer:
    """Many times quicker than outlining the whole file. Each container is read once, and only as far as needed."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._is_strict = True
        self._containers: dict[int, tuple[dict[str | int, _Entry], Iterator[_Entry]]] = {}

    def find(self, pointer: Pointer, at_key: bool) -> int | None:
        """The offset, as `Outline.find` gives it. None if a comment or a trailing comma is in the way."""
        try:
            return self._follow(pointer, at_key) if self._is_strict else None
        except (ValueError, RecursionError):
            self._is_strict = False
            return None

    def _follow(self, pointer: Pointer, at_key: bool) -> int:
        key = value = self._next(0)
        for step in pointer:
            if (entry := self._entry(value, step)) is None:
                return value
            _, key, value = entry
        return key if at_key else value

    def _entry(self, start: int, step: str | int) -> _Entry | None:
        if start not in self._containers:
            self._containers[start] = {}, self._entries(start)
        seen, unread = self._containers[start]
        while step not in seen and (entry := next(unread, None)):
            seen[entry[0]] = entry
        return seen.get(step)

    def _entries(self, start: int) -> Iterator[_Entry]:
        opener = self._text[start]
        if opener not in "{[":
            return
        offset, index = self._next(start + 1), 0
        while self._text[offset] not in "}]":
            step, value = index, offset
            if opener == "{":
                step, end = _DECODER.raw_decode(self._text, offset)
                value = self._next(end)
            yield step, offset, value
            offset, index = self._next(_DECODER.raw_decode(self._text, value)[1]), index + 1

    def _next(self, offset: int) -> int:
        gap = _GAP.match(self._text, offset)
        assert gap, "a gap may be empty"
        if self._text.startswith("/", gap.end()):
            raise ValueError("a comment")
        return gap.end()
