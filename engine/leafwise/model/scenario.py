"""A scenario: the parameters of a run, how each activity turns out, and what is expected of the result."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum
from typing import TYPE_CHECKING, Final, NamedTuple

from leafwise.model.place import Place, given_as
from leafwise.model.values import Value

if TYPE_CHECKING:
    from leafwise.model.replay import Recorded, Replay
    from leafwise.runtime.rerunning import Rerun


class Unset(Enum):
    UNSET = "unset"


UNSET: Final = Unset.UNSET
"""Marks a field as not given, where None would mean that null was given."""


class Outcome(StrEnum):
    FAIL = "fail"
    SKIP = "skip"
    SUCCEED = "succeed"
    TIMEOUT = "timeout"


LEFT_UNKNOWN = "$unknown"
"""Stands for a value that is yet to be filled in, as a parameter or in a partial output."""
FORCED_MESSAGE = "Forced to fail."
INSTANT = 1e-6
"""Times that differ by fewer seconds than this are the same, but for rounding."""
WORK_SECONDS = 1
"""How long external work takes, unless a scenario says."""


class ForcedError(NamedTuple):
    code: str | None = None
    message: str | None = None
    group: str | None = None
    terminal: bool = False
    """In Conductor, the error rules out further retries."""


class Override(NamedTuple):
    """One entry of a scenario's `activities`, or an activity's own `simulate`."""

    outcome: Outcome | None = None
    attempts: int | None = None
    error: ForcedError | None = None
    after_rows: int | None = None
    output: Value | Unset = UNSET
    duration: float | None = None
    choose: Value | Unset = UNSET
    partial: bool | None = None
    """Whether what the output does not give is unknown."""
    start: float | None = None
    """The time on the run's clock before which it does not start."""
    tries: tuple[Override, ...] = ()
    """The results of its first attempts. The entry itself is for any attempt after them."""
    recorded: Recorded | None = None
    inputs: Mapping[str, Value] | None = None
    """Properties as a real run computed them, such as a variable's new value, by their keys."""

    def over(self, base: Override | None) -> Override:
        """This entry, with what it leaves open taken from `base`. A new outcome brings its own attempts and rows."""
        if base is None:
            return self
        failure = self if self.outcome else base
        return Override(
            outcome=failure.outcome,
            attempts=failure.attempts,
            error=self.error or base.error,
            after_rows=failure.after_rows,
            output=base.output if self.output is UNSET else self.output,
            duration=base.duration if self.duration is None else self.duration,
            choose=base.choose if self.choose is UNSET else self.choose,
            partial=base.partial if self.partial is None else self.partial,
            start=base.start if self.start is None else self.start,
            tries=self.tries or failure.tries,
            inputs=self.inputs or base.inputs,
        )

    def unforced(self) -> Override:
        return self._replace(outcome=None, attempts=None, error=None, after_rows=None, tries=(), recorded=None)

    def for_attempt(self, attempt: int) -> Override:
        """The entry for an attempt, counted from 1."""
        return self.tries[attempt - 1] if attempt <= len(self.tries) else self

    def wait_before(self, attempt: int, now: float, usual: float = 0) -> float:
        """How long an attempt waits: until its given start, if that is still to come."""
        start = self.for_attempt(attempt).start if self.tries else self.start
        start = self.start if start is None and attempt == 1 else start
        return usual if start is None or start < now - INSTANT else max(start - now, 0)

    def outcome_of(self, attempt: int) -> Outcome | None:
        """The outcome that is forced on an attempt, counted from 1, if any is."""
        if self.outcome in (Outcome.FAIL, Outcome.TIMEOUT) and self.attempts is not None and attempt > self.attempts:
            return None
        return self.outcome


NO_OVERRIDE = Override()


class Binding(NamedTuple):
    """A name in `data`, and the local file, folder or database that it stands for."""

    path: str
    place: Place


class Expectation(NamedTuple):
    status: str | None = None
    activities: Mapping[str, str] = {}
    variables: Mapping[str, Value] = {}
    outputs: Mapping[str, Value] = {}
    output: Value | Unset = UNSET
    inputs: Mapping[str, Value] = {}

    def over(self, base: Expectation | None) -> Expectation:
        if base is None:
            return self
        return Expectation(
            self.status or base.status,
            {**base.activities, **self.activities},
            {**base.variables, **self.variables},
            {**base.outputs, **self.outputs},
            base.output if self.output is UNSET else self.output,
            {**base.inputs, **self.inputs},
        )


class Firing(NamedTuple):
    """What a trigger gives the run that it starts."""

    arguments: Mapping[str, Value] = {}
    system: Mapping[str, Value] = {}
    file: str = ""
    results: Mapping[str, Value] = {}
    """What each function that reads the trigger gives, by its name."""
    warning: str = ""
    """Says so if the trigger starts more runs of the pipeline than this one."""


@dataclass(frozen=True)
class Scenario:
    """What a run is given, and what is forced on it."""

    activities: Mapping[str, Override] = field(default_factory=dict)
    parameters: Mapping[str, Value] | None = None
    """None if the scenario has no `parameters` at all, which Conductor tells from an empty mapping."""
    globals: Mapping[str, Value] = field(default_factory=dict)
    system: Mapping[str, Value] = field(default_factory=dict)
    """What only the service knows of a run, such as the factory's name, each under its proper spelling."""
    trigger: str | None = None
    firing: Firing | None = None
    """Set once the trigger has been found, and its arguments are among the parameters."""
    now: str | None = None
    data: Mapping[str, Binding] = field(default_factory=dict)
    pipeline_file: str | None = None
    pipeline_name: str | None = None
    expect: Expectation | None = None
    replay: Replay | None = None
    """The real run that it goes by."""
    rerun: Rerun | None = None
    """The run that it follows, if it is a rerun."""
    case: str | None = None
    """The scenario's name, in a file of several cases."""
    place: Place = field(default_factory=lambda: given_as("scenario"))
    places: Mapping[tuple[str, str], Place] = field(default_factory=dict)
    """Where each entry is written, by section and key, such as ("activities", "Copy")."""

    def with_trigger(self, name: str | None, label: str = "--trigger") -> Scenario:
        """The scenario with the trigger that a flag or an argument names, if it names one."""
        if name is None:
            return self
        return replace(self.as_given(), trigger=name, places={**self.places, ("", "trigger"): given_as(label)})

    def unforced(self) -> Scenario:
        """The scenario without its forced outcomes, and without the entries that this leaves empty."""
        entries = {path: each.unforced() for path, each in self.activities.items()}
        return replace(self, activities={path: each for path, each in entries.items() if each != NO_OVERRIDE})

    def as_given(self) -> Scenario:
        """The scenario without what its trigger added, as a file would hold it."""
        if self.firing is None:
            return self
        added = self.firing.arguments
        own = {name: value for name, value in (self.parameters or {}).items() if added.get(name, UNSET) != value}
        return replace(self, firing=None, parameters=own or None)

    @property
    def inherited_system(self) -> dict[str, Value]:
        """The values under `system` that also hold in a called pipeline."""
        return {name: value for name, value in self.system.items() if name == "DataFactory"}

    def place_of(self, section: str, key: str) -> Place:
        return self.places.get((section, key), self.place)
