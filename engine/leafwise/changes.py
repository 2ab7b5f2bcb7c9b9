"""What the user has forced, by flags or in the debugger, on top of the scenario file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from leafwise.launch import LoadedPipeline
from leafwise.model.overlay import fit_parameters, with_override, with_parameter
from leafwise.model.paths import ActivityPath, PatternTable, match
from leafwise.model.place import Place, given_as
from leafwise.model.problems import InputError
from leafwise.model.scenario import NO_OVERRIDE, Outcome, Override, Scenario
from leafwise.model.values import Unknown, entry

_IN_DEBUGGER = given_as("what-if")


class Forcing(NamedTuple):
    override: Override
    replaces: bool = False
    """Whether it takes the place of the scenario's entry, rather than adding to it."""
    place: Place = _IN_DEBUGGER


class Changes(NamedTuple):
    """All that the user has forced. Each method gives a changed copy, so that undo is a stack of these."""

    entries: Mapping[str, Forcing] = {}
    parameters: Mapping[str, str] = {}
    """The values as the user typed them."""
    goals: tuple[str, ...] = ()
    """The paths that the run is steered to without forcing them, the latest first."""
    first: Changes | None = None
    """For a rerun, the changes of the run that it follows."""
    rerun_from: str | None = None
    """The path at which that rerun starts, unless it starts from what failed."""

    @staticmethod
    def from_flags(fail: Iterable[str], skip: Iterable[str], parameters: Iterable[str]) -> Changes:
        entries = {path: Forcing(Override(Outcome.FAIL), place=given_as("--fail")) for path in fail}
        for path in skip:
            if path in entries and entries[path].override.outcome is Outcome.FAIL:
                message = f"'{path}' is forced both to fail and to be skipped"
                raise InputError.at(given_as("--skip").position, "bad-flag", message, "drop one of the flags")
            entries[path] = Forcing(Override(Outcome.SKIP), place=given_as("--skip"))
        typed = {}
        for assignment in parameters:
            name, equals, typed[name.strip()] = assignment.partition("=")
            if not (equals and name.strip()):
                raise InputError.at(
                    given_as("--param").position, "bad-flag", "this is no assignment", "write NAME=VALUE"
                )
        return Changes(entries, typed)

    def applied(self, loaded: LoadedPipeline) -> Scenario:
        """Give the scenario with these changes. Raises InputError if a parameter does not fit."""
        scenario, pipeline = loaded.given, loaded.pipeline
        for name, typed in self.parameters.items():
            scenario = with_parameter(scenario, name, typed, pipeline, given_as("--param"))
        scenario = loaded.replayed(scenario)
        if self.first is not None:
            from leafwise.runtime.rerunning import lifted

            scenario = lifted(scenario)
        real = dict(loaded.scenario.parameters or {})
        edited = ((entry(real, name), entry(dict(scenario.parameters or {}), name)) for name in self.parameters)
        if scenario.replay and (self.entries or any(not isinstance(a, Unknown | None) and a != b for a, b in edited)):
            scenario = replace(scenario, replay=scenario.replay._replace(is_what_if=True))
        for pattern, change in self.entries.items():
            scenario = with_override(scenario, pattern, change.override, pipeline, loaded.find, change.place)
            if change.replaces:
                scenario = replace(scenario, activities={**scenario.activities, pattern: change.override})
        return fit_parameters(scenario, pipeline)

    def setting(self, pattern: str, override: Override) -> Changes:
        """Put an entry in place of whatever the scenario says for that pattern."""
        return self._with(pattern, Forcing(override, replaces=True))

    def adding(self, pattern: str, override: Override) -> Changes:
        before = self.entries.get(pattern, Forcing(NO_OVERRIDE))
        return self._with(pattern, before._replace(override=override.over(before.override)))

    def forcing_throughout(self, pattern: str, outcome: Outcome, loaded: LoadedPipeline) -> Changes:
        """Force an outcome, and lift those of single passes that the pattern covers."""
        changes = self
        for other in self.entries:
            if (path := loaded.path_of(other)) and match(pattern, *path):
                changes = changes._lifting(other)
        return changes.adding(pattern, Override(outcome))

    def without_outcome(
        self, path: ActivityPath, pattern: str, loaded: LoadedPipeline, simulated: Override | None
    ) -> Changes:
        """Lift what forces an activity's outcome: a change, the scenario's entry, or its own `simulate`."""
        ours = PatternTable(self.entries, loaded.pipeline, loaded.find).matching(*path)
        if forcing := [each for each in ours if self.entries[each].override.outcome]:
            return self._lifting(forcing[-1])
        entries = self.applied(loaded).activities
        theirs = PatternTable(entries, loaded.pipeline, loaded.find).matching(*path)
        if theirs and entries[theirs[-1]].outcome:
            return self.setting(theirs[-1], entries[theirs[-1]].unforced())
        return self.adding(pattern, Override(Outcome.SUCCEED)) if simulated and simulated.outcome else self

    def reaching(self, goal: str) -> Changes:
        return self._replace(goals=(goal, *self.not_reaching(goal).goals))

    def not_reaching(self, goal: str) -> Changes:
        return self._replace(goals=tuple(each for each in self.goals if each != goal))

    def rerunning(self, start: str | None) -> Changes:
        """The changes of the rerun that follows, in which more can be forced."""
        return self.without_outcomes()._replace(first=self, rerun_from=start, goals=())

    def without_outcomes(self) -> Changes:
        """The changes for a new run with nothing forced."""
        changes = self._replace(first=None, rerun_from=None)
        for pattern in self.entries:
            changes = changes._lifting(pattern)
        return changes

    def _lifting(self, pattern: str) -> Changes:
        change = self.entries[pattern]
        rest = change.override.unforced()
        if rest == NO_OVERRIDE and not change.replaces:
            return self._replace(entries={key: each for key, each in self.entries.items() if key != pattern})
        return self._with(pattern, change._replace(override=rest))

    def _with(self, pattern: str, change: Forcing) -> Changes:
        others = {key: each for key, each in self.entries.items() if key != pattern}
        return self._replace(entries={**others, pattern: change})
