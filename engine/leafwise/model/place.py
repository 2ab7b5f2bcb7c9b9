"""Where something stands in a user's file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Pointer: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead from the top of a document to a value."""

_path = lru_cache(maxsize=4096)(Path)  # A Path is slow to make and to hash.


class Position(NamedTuple):
    file: str
    line: int = 0
    """0 stands for the whole file."""
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


Locate: TypeAlias = Callable[[Pointer, bool], tuple[int, int]]
"""The line and column of a value, or of its key; of the nearest enclosing value where the pointer leads nowhere."""


class Source:
    """A file's text. Finding a line costs more than parsing, so `locate` runs only when someone asks."""

    __slots__ = ("file", "locate", "origin", "text")

    def __init__(self, file: str, text: str = "") -> None:
        self.file = file
        self.text = text
        self.locate: Locate | None = None
        self.origin: Callable[[Place], Place | None] | None = None
        """Where a value is written, if this file only takes it from another."""

    def position_at(self, offset: int) -> Position:
        return Position(self.file, self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset))


class Place(NamedTuple):
    source: Source
    pointer: Pointer = ()
    at_key: bool = False

    def child(self, *steps: str | int) -> Place:
        # A loader makes one for every key, and a NamedTuple's own constructor takes twice as long.
        return tuple.__new__(Place, (self.source, self.pointer + steps, False))

    @property
    def key(self) -> Place:
        """The key under which this value stands."""
        return Place(self.source, self.pointer, True)

    @property
    def file(self) -> str:
        return self.source.file

    @property
    def path(self) -> Path:
        return _path(self.source.file)

    @property
    def folder(self) -> Path:
        return _path(os.path.dirname(self.source.file))  # noqa: PTH120 (the files of a folder share one Path)

    @property
    def position(self) -> Position:
        source = self.source
        if source.origin and (origin := source.origin(self)):
            return origin.position
        if source.locate is None:
            return Position(source.file)
        return Position(source.file, *source.locate(self.pointer, self.at_key))


class KeyPlaces(Mapping[str, Place]):
    """The places of a mapping's values, by their keys' proper names. Few are asked for, so each is made on demand."""

    __slots__ = ("_place", "around", "spellings")

    def __init__(self, place: Place) -> None:
        self._place = place
        self.spellings: dict[str, str] = {}
        """Each key as it is written."""
        self.around: KeyPlaces | None = None
        """Those of the enclosing mapping, where that may hold some of this one's keys."""

    def get(self, name: str, default: Any = None, /) -> Any:
        if name in self.spellings:
            return self._place.child(self.spellings[name])
        return default if self.around is None else self.around.get(name, default)

    def __getitem__(self, name: str) -> Place:
        place: Place | None = self.get(name)
        if place is None:
            raise KeyError(name)
        return place

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*(self.around or ()), *self.spellings]))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def given_as(label: str) -> Place:
    """The place of an input that comes from no file, such as a flag."""
    return Place(Source(label))
