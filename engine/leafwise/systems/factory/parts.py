"""A factory's datasets, linked services, data flows, triggers and libraries, each read when it is first asked for."""

from collections.abc import Callable, Mapping
from functools import cache
from operator import call
from typing import Literal, NamedTuple, TypeAlias

from leafwise.model.place import Place
from leafwise.model.values import Value

PartKind: TypeAlias = Literal["dataset", "linkedService", "dataflow", "trigger", "library"]
Listing: TypeAlias = Mapping[str, Callable[[], "FactoryPart | None"]]
"""The parts of one kind, by the name of their file or resource. Reading a broken one gives None."""


class FactoryPart(NamedTuple):
    name: str
    properties: Value
    """As written. In a template, any value may be unknown."""
    place: Place
    """Where its properties are written."""


class Parts:
    """The parts around some pipelines. `listing` gives None for a kind whose folder is not at hand."""

    def __init__(self, listing: Callable[[PartKind], Listing | None] = lambda kind: None) -> None:
        self._listing = cache(listing)
        self._readers = cache(
            lambda kind: {name.casefold(): read for name, read in (self._listing(kind) or {}).items()}
        )
        self._read = cache(call)

    def is_at_hand(self, kind: PartKind) -> bool:
        """Whether there is a folder of this kind, or the template has any."""
        return self._listing(kind) is not None

    def names(self, kind: PartKind) -> list[str]:
        """The names of all files or resources of a kind, broken ones too. None is read."""
        return list(self._listing(kind) or ())

    def find(self, kind: PartKind, name: Value) -> FactoryPart | None:
        """Read only the part of this name. None if it is missing or broken."""
        read = self._readers(kind).get(name.casefold()) if isinstance(name, str) else None
        return self._read(read) if read else None

    def all(self, kind: PartKind) -> list[FactoryPart]:
        return [part for read in self._readers(kind).values() if (part := self._read(read))]

    def defines(self, kind: PartKind, name: str) -> bool:
        """Whether a part has this name, even if its file is broken or is called otherwise."""
        folded = name.casefold()
        return folded in self._readers(kind) or any(part.name.casefold() == folded for part in self.all(kind))
