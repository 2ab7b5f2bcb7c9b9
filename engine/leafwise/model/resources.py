"""What stands around pipelines, in any system: what starts them, and the data that they read and write."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from leafwise.model.place import Place
from leafwise.model.values import Value


class Start(NamedTuple):
    """One pipeline that a trigger starts."""

    pipeline: str
    arguments: Mapping[str, Value]
    """As written, expressions and all."""
    place: Place
    """Of the pipeline's name."""
    arguments_place: Place


class Trigger(NamedTuple):
    name: str
    type: str
    """As the service spells it, such as ScheduleTrigger."""
    schedule: str
    """When it fires, in words, such as "every day at 02:00 UTC"."""
    is_started: bool | None
    """None where the files do not tell."""
    starts: tuple[Start, ...]
    place: Place
    definition: Value = None
    """Its settings, which only its own system reads."""

    def starts_of(self, pipeline: str) -> list[Start]:
        """A trigger may list a pipeline more than once, and then starts a run for each."""
        return [start for start in self.starts if start.pipeline.casefold() == pipeline.casefold()]


def fixed_parts(where: str) -> list[str]:
    """What stands around the `{…}` in a table or a path."""
    return re.split(r"\{[^{}]*\}", where)


class DataUse(NamedTuple):
    """Data that an activity reads or writes. Deleting is writing."""

    is_write: bool
    name: str
    """The dataset's name. Data that is defined on the spot goes by its store's name, or else by `where`."""
    where: str = ""
    """The table or path, with `{…}` for what a run computes. Empty if no definition tells."""
