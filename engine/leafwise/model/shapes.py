"""A small vocabulary for what a file may hold. The loaders check against it, and `leafwise schema` prints it."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple


class KeyType(Enum):
    """What a key takes. The value is how a message names it."""

    ANY = "a value"
    TEXT = "text"
    FLAG = "true or false"
    COUNT = "a whole number, 0 or more"
    SECONDS = "a number of seconds, or a time such as 0.12:00:00"
    LIST = "a list"
    MAPPING = "a mapping of names to values"
    BODY = "a list of activities"
    EDGES = "a name, a list of names, or a mapping of names to conditions"
    OVERRIDE = "an outcome or a mapping"
    DECLARATIONS = "a mapping of names to defaults"


class Key(NamedTuple):
    name: str
    kind: KeyType
    doc: str
    required: bool = False
    computed: bool = False
    """An expression may stand in for the value."""
    aliases: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    shape: Shape | None = None
    """The keys of a mapping, or of each item of a list."""


class Shape:
    """The keys of one kind of mapping. Letter case never matters."""

    def __init__(self, noun: str, keys: Iterable[Key]) -> None:
        self.noun = noun
        self.keys = tuple(keys)
        self.required = [key.name for key in self.keys if key.required]
        self.spellings = {spelling: key for key in self.keys for spelling in (key.name, *key.aliases)}
        self._folded = {spelling.casefold(): key for spelling, key in self.spellings.items()}
        self.ready = {key.name: ready for key in self.keys if (ready := _ready_type(key))}
        """By key, the type of the values that can be taken just as they are, which nearly all can."""

    def find(self, spelling: str) -> Key | None:
        return self.spellings.get(spelling) or self._folded.get(spelling.strip().casefold())


def _ready_type(key: Key) -> type | None:
    if key.choices or (key.computed and key.kind is KeyType.MAPPING):
        return None
    types = {KeyType.ANY: object, KeyType.TEXT: str, KeyType.FLAG: bool, KeyType.MAPPING: dict}
    return list if key.kind in (KeyType.LIST, KeyType.BODY, KeyType.EDGES) else types.get(key.kind)
