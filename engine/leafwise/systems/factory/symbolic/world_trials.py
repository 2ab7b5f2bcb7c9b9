"""From a world of two versions to the trials that should show it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator

from leafwise.analysis.diff.choices import can_happen
from leafwise.analysis.diff.matching import NEW, OLD, SIDES, Side
from leafwise.analysis.diff.outcomes import red_side
from leafwise.analysis.diff.trials import Given, Trial, TrialChoice
from leafwise.analysis.explore.search.evidence import choice_made, own_runs
from leafwise.analysis.explore.search.parameters import subject_of
from leafwise.files.user.overrides import write_override
from leafwise.model.scenario import UNSET
from leafwise.model.values import same
from leafwise.systems.factory.symbolic.diagrams import World, world_of
from leafwise.systems.factory.symbolic.instances import Instance
from leafwise.systems.factory.symbolic.versions import Versions

_IDLE_WORK, _IDLE_RUNS = 3000, 24
"""What may be spent on worlds that the engine does not show: activity runs, or else runs of a large pipeline."""


class WorldTrials:
    def __init__(self, versions: Versions) -> None:
        self._versions, self._outcomes, self._trials = versions, versions.outcomes, versions.outcomes.trials
        self.fruitful = self._trials.spent
        """The part of the trials' work that has shown something, or came before."""

    def unsteered(self, decisions: dict[int, bool]) -> list[Trial]:
        """Trials for a world's failures and values, from which a run is left to choose its branches."""
        loose, pinned = (self._trial(decisions, pinned=pinned) for pinned in (False, True))
        # The two sides of a changed call end independently in a model, so their pins may contradict each other.
        is_possible = len({each.subject for each in pinned}) == len(pinned)
        return [loose, pinned] if is_possible and pinned != loose else [loose]

    def steered(self, decisions: dict[int, bool], red: Side | None) -> Iterator[Trial]:
        """Trials for a world: its failures and values, with a choice wherever a run would not make it unasked."""
        world = world_of(decisions)

        def is_red(trial: Trial) -> bool:
            return red is not None and red_side(self._trials.both(trial)) == red

        for start in self.unsteered(decisions):
            values = {each for each in start if each.given is Given.PARAMETER}
            if values and is_red(start - values):
                yield start - values
            yield (trial := start)
            while self.has_patience() and (corrections := self._corrections(trial, world)):
                trial = trial.union(corrections)
                if is_red(trial):
                    yield self._fewest(trial, trial - start, is_red)
            yield trial

    def _fewest(self, trial: Trial, added: Trial, is_red: Callable[[Trial], bool]) -> Trial:
        """A trial less the choices that it can do without. One that opens the way to another must stay."""
        dropped = list[TrialChoice]()
        for each in sorted(added):
            if self.has_patience() and is_red(trial - {each}):
                trial -= {each}
                dropped.append(each)
        if not self.has_patience() or can_happen(self._trials, trial):
            return trial
        return next((trial | {each} for each in dropped if can_happen(self._trials, trial | {each})), trial)

    def has_patience(self) -> bool:
        """Whether the work that has shown nothing is still within bounds."""
        return self._trials.spent - self.fruitful < max(_IDLE_WORK, _IDLE_RUNS * self._trials.largest)

    def _trial(self, decisions: dict[int, bool], *, pinned: bool) -> Trial:
        versions = self._versions
        world, holds, found = world_of(decisions), versions.diagrams.holds, set[TrialChoice]()
        for number in world & versions.failures.keys():
            found.add(TrialChoice(Given.FAILURE, self._patterns(versions.failures[number])))
        diverging = set[Instance | None]()
        for path, divergence, worlds in versions.divergences.values():
            if holds(worlds, world):  # It may do so in the plain world too.
                found |= divergence.inside(self._patterns(path), pinned=pinned)
                diverging.add(versions.models[divergence.red].at.get(path))
        for side, model in zip(SIDES, versions.models, strict=True):
            # A divergence takes the place of the way in which its call would have ended on the red side.
            for instance in (each for each in model.instances if each not in diverging):
                for way in (way for call in instance.calls for way, x in call.endings if holds(x, world)):
                    entries = way.inside(instance.pattern, pinned=pinned)
                    written = {path: write_override(entry) for path, entry in entries.items()}
                    found.update(self._trials.decisions_in(side, written))
        parameters = versions.models[NEW].replays.parameters
        asked = (versions.answers.asked[number] for number in decisions if number in versions.answers.asked)
        guard = tuple((atom, holds(x, world)) for atom, x in asked if subject_of(atom, parameters.names))
        plain = versions.models[NEW].replays.plain.parameters
        for name, value in parameters.meeting(guard, plain, may_fill=pinned).items():
            found.add(TrialChoice(Given.PARAMETER, self._trials.parameter_names(name), (), json.dumps(value)))
        return frozenset(found)

    def _patterns(self, path: str) -> tuple[str, str]:
        old, new = (model.at[path] for model in self._versions.models)
        is_alike = ("[" in old.pattern) == ("[" in new.pattern)
        return (old.pattern, new.pattern) if is_alike else (old.numbered_path, new.numbered_path)

    def _corrections(self, trial: Trial, world: World) -> list[TrialChoice]:
        """The choices that would make a trial's runs go as in a world, as far as those runs tell."""
        holds, fixed, found = self._versions.diagrams.holds, {each.subject for each in trial}, []
        for side in (NEW, OLD):
            result = self._trials.run(side, trial)
            choosing = {each.numbered_path: each for each in self._versions.models[side].instances if each.choices}
            for run in (each for each in own_runs(result.record) if each.path in result.assumed):
                if (instance := choosing.get(run.path)) and (taken := choice_made(run)) is not UNSET:
                    wanted = next((choice for worlds, choice in instance.choices if holds(worlds, world)), taken)
                    decision = self._outcomes.choice(side, run, wanted)
                    is_valued = not all(decision.names) and self._outcomes.open_values(side, run, fixed)
                    if not (same(wanted, taken) or decision.subject in fixed or is_valued):
                        fixed.add(decision.subject)
                        found.append(decision)
        return found
