"""A real run, as a scenario holds it: what each activity did, and where the rules would have gone another way.

A system's `Importer` turns the files that a service gave into a scenario with a `Replay`. That runs like any other.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from leafwise.model.place import Position
from leafwise.model.problems import InputError
from leafwise.model.scenario import ForcedError, Override, Scenario
from leafwise.model.status import NOT_RUN, Tone, known_statuses, tone_of
from leafwise.model.values import Value

if TYPE_CHECKING:
    from leafwise.files.text.documents import Document
    from leafwise.model.pipeline import FindPipeline, Pipeline

_MOST_RUNS_LISTED = 5


class Recorded(NamedTuple):
    """How an activity or a run really ended. In a replay this wins over the rules, and in a what-if it does not."""

    status: str
    attempts: int = 1
    error: ForcedError | None = None
    end: float | None = None


class Difference(NamedTuple):
    """A place where the rules, or today's definition, would have gone another way than the record."""

    path: str
    """Empty for the run itself."""
    recorded: str
    simulated: str
    text: str
    """A sentence with both versions. Like them, it holds no secret."""

    @property
    def is_unplaced_failure(self) -> bool:
        """Whether it is a failure that a replay cannot show, as of an activity that has been renamed since."""
        return self.simulated == NOT_RUN and self.recorded in known_statuses() and tone_of(self.recorded) is Tone.BAD


class Gap(NamedTuple):
    """Something that the record does not tell, such as a missing page or a secure value."""

    path: str
    """Empty for the run itself."""
    text: str


class Replay(NamedTuple):
    entries: Mapping[str, Override]
    """By exact path, with every pass number. A scenario's own entries are laid over these."""
    released: Mapping[str, Override] = {}
    """What a what-if takes in place of some entries, such as one without a choice that the rules can make."""
    ending: Recorded | None = None
    """That of the run itself, if the record tells."""
    run_id: str = ""
    differences: Sequence[Difference] = ()
    """The earliest first."""
    gaps: Sequence[Gap] = ()
    guesses: Mapping[str, str] = {}
    """By path, a sentence on what the import had to guess. Each becomes an assumption of the run."""
    run_ids: Mapping[str, str] = {}
    """The real ids of the run and its children, by the prefix of their activities' paths."""
    endings: Mapping[str, Override] = {}
    """By the same prefix, each run's ending and output, in a system whose runs can end before their activities do."""
    is_what_if: bool = False
    """Whether the run only takes its data from the record, and the rules decide the rest."""
    played: Iterator[object] | None = None
    """Gives once the record of the import's own run, if that is just what a run of this replay would write."""

    def entry(self, path: str) -> Override | None:
        entry = self.entries.get(path)
        if entry is None or not self.is_what_if:
            return entry
        return self.released.get(path, entry)._replace(recorded=None)

    def recorded(self, path: str) -> Recorded | None:
        """How an activity really ended, also in a what-if."""
        return entry.recorded if (entry := self.entries.get(path)) else None

    def assumptions(self, path: str, *, is_work_done: bool) -> list[str]:
        """What is assumed of an activity that ends: the import's guess, or a success of work that the record lacks."""
        texts = [guess] if (guess := self.guesses.get(path)) else []
        if is_work_done:
            recorded = self.recorded(path)
            if recorded is None or not _is_success(recorded.status):
                texts.append("The record has no result for this attempt, so it was assumed to succeed.")
        return texts


class Importer(ABC):
    """Reads one system's records of real runs."""

    @abstractmethod
    def recognises(self, document: Document) -> bool:
        """Whether a file's data is a record of this system, or a part of one."""

    @abstractmethod
    def read(self, documents: Sequence[Document], run_id: str | None) -> Recording:
        """Gather the recognised files. `run_id` is the start of the id of the run that the user chose."""


class Recording(ABC):
    """What some files hold: one run or several, with those of their children."""

    @abstractmethod
    def pipeline_name(self) -> str | None:
        """The name of the pipeline that ran, if the files tell of just one."""

    @abstractmethod
    def scenario(self, pipeline: Pipeline, find: FindPipeline, given: Scenario) -> Scenario:
        """`given` with the `replay` of a pipeline's run. Raises InputError unless the files hold just one that fits."""


@cache
def _is_success(status: str) -> bool:
    return status != NOT_RUN and tone_of(status) is Tone.GOOD


def with_recorded(
    given: Scenario, parameters: Mapping[str, Value] | None, system: Mapping[str, Value], now: str | None
) -> Scenario:
    """A scenario with a run's recorded values wherever it gives none itself."""
    own = {name.casefold() for name in given.parameters or {}}
    others = {name: value for name, value in (parameters or {}).items() if name.casefold() not in own}
    merged = given.parameters if parameters is None else {**others, **(given.parameters or {})}
    return replace(given, parameters=merged, system={**system, **given.system}, now=given.now or now)


def as_what_if(scenario: Scenario) -> Scenario:
    """A scenario whose replay, if it has one, no longer holds the run to the record."""
    return replace(scenario, replay=scenario.replay._replace(is_what_if=True)) if scenario.replay else scenario


def unknown_run(position: Position, message: str, fix: str, described: Iterable[str], count: int) -> InputError:
    """The error for records that leave open which run is meant. It lists the first few of `count` runs."""
    listed = ", ".join(islice(described, _MOST_RUNS_LISTED))
    listed += f" and {count - _MOST_RUNS_LISTED:,} more" * (count > _MOST_RUNS_LISTED)
    return InputError.at(position, "unknown-run", message, f"{fix}: {listed}")
