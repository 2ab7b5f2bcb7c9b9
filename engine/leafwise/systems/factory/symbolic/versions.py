"""Two versions of a graph in the same worlds, so that a diagram holds every world in which their statuses differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from leafwise.analysis.diff.matching import NEW, OLD, SIDES, Side
from leafwise.analysis.diff.outcomes import Divergence, Outcomes
from leafwise.analysis.diff.trials import Trial, decision_for, failures_in
from leafwise.analysis.explore.search.replays import Proof, Replays
from leafwise.analysis.explore.search.summary import Entries, Inherits, Need, SummaryKey
from leafwise.files.user.overrides import write_override
from leafwise.model.conversion import convert
from leafwise.model.pipeline import Activity
from leafwise.model.scenario import Override, Scenario
from leafwise.model.values import Value
from leafwise.runtime.edges import Ending, any_of
from leafwise.systems.factory.symbolic import callees
from leafwise.systems.factory.symbolic.answers import WorldAnswers
from leafwise.systems.factory.symbolic.cases import Cases
from leafwise.systems.factory.symbolic.diagrams import Cost, Diagrams, Worlds, without, world_of
from leafwise.systems.factory.symbolic.instances import Instance, SymbolicScope
from leafwise.systems.factory.symbolic.model import Performed, SymbolicModel
from leafwise.systems.factory.symbolic.proofs import Prover
from leafwise.systems.factory.symbolic.search import BEHAVIOURS
from leafwise.systems.factory.symbolic.wiring import Wiring

WAITS = "waitOnCompletion"


class _SharedDiagrams(Diagrams):
    """Gives both sides the same variable for the same failure or question."""

    def __init__(self) -> None:
        super().__init__(None)
        self.place: tuple[str, Hashable] = "", None
        """The new side's path of the activity at hand, and what sets its questions apart, if anything."""
        self.counts = Counter[Hashable]()
        self._shared: dict[Hashable, tuple[int, Worlds]] = {}

    def variable(self, cost: Cost, times: int = 1) -> tuple[int, Worlds]:
        path, apart = self.place
        self.counts[path, cost] += 1
        is_forcing = cost is Cost.FAILURE and self.counts[path, cost] == 1
        return self.named((path, cost, self.counts[path, cost], None if is_forcing else apart), cost, times)

    def question(self, usually: bool) -> Worlds:
        # Counted apart, as the second side finds most questions already asked.
        path, apart = self.place
        self.counts[path] += 1
        worlds = self.named((path, self.counts[path], apart), Cost.CHOICE)[1]
        return ~worlds if usually else worlds

    def named(self, name: Hashable, cost: Cost, times: int = 1) -> tuple[int, Worlds]:
        if name not in self._shared:
            self._shared[name] = super().variable(cost, times)
        return self._shared[name]


class _Replays(Replays):
    """What one side's model is built from. The new side's plain run serves both, to say which world is usual."""

    def __init__(self, outcomes: Outcomes, side: Side, given: dict[str, Value]) -> None:
        self._trials, pair = outcomes.trials, outcomes.pair
        context = SummaryKey(
            pair.pipelines[side], Scenario(parameters=given or None), Need.STATUS, inherits=Inherits.NONE
        )
        super().__init__(context, pair.projects.summaries, set(), None)
        self.calls.followed = outcomes.touched | {pair.partners[NEW].get(e, e) for e in outcomes.touched}

    def _plain(self) -> Proof:
        return Proof({}, {}, self._trials.run(NEW, frozenset()).record)


class _Version(SymbolicModel):
    """One side's model."""

    def __init__(self, versions: Versions, side: Side, replays: Replays, raced: set[str]) -> None:
        self._versions, self._side, self._shared = versions, side, versions.diagrams
        self.at: dict[str, Instance] = {}
        """By the new side's path."""
        self._shared.counts.clear()
        behaviours = {kind: self._call if each is callees.call else each for kind, each in BEHAVIOURS.items()}
        super().__init__(replays, self._shared, Wiring(), raced, behaviours, versions.answers)

    def _activity(self, scope: SymbolicScope, index: int, entered: Worlds, started: Worlds) -> Ending[Worlds]:
        outcomes, side, activity = self._versions.outcomes, self._side, scope.run.branch.activities[index]
        own, around, number = scope.run.prefix + activity.name, self._shared.place, len(self.instances)
        path = own if side else outcomes.pair.translated(OLD, own) or f"/{own}"
        self._shared.place = path, None if outcomes.decides_alike(outcomes.pair, side, activity) else side
        ending = super()._activity(scope, index, entered, started)
        self.at[path], self._shared.place = self.instances[number], around
        return ending

    def _run(self, instance: Instance, override: Override) -> Performed:
        # An unknown output gets the same key on both sides.
        self._engine.key_prefix, self._engine.count = self._shared.place[0], 0
        return super()._run(instance, override)

    def _call(self, model: SymbolicModel, instance: Instance, live: Worlds) -> Cases[Value]:
        outcomes, side, activity = self._versions.outcomes, self._side, instance.activity
        call = activity if side else outcomes.pair.partners[OLD].get(activity, activity)
        waits = convert(activity.setting(WAITS), "Boolean") is not False
        outputs = callees.call(model, instance, live)
        for divergence in outcomes.calls.divergences_of(call) if waits else ():
            path, failures = self._shared.place[0], len(failures_in(divergence.trial))
            number, worlds = self._shared.named((path, divergence), Cost.FAILURE if failures else Cost.CHOICE, failures)
            self._versions.divergences[number] = path, divergence, worlds
            if divergence.red == side:
                instance.failed |= live & worlds
            elif instance.calls:
                instance.failed &= ~worlds
        if waits and call in self._versions.waiting:
            self._add_fatal_failures(call, instance)
        return outputs

    def _add_fatal_failures(self, call: Activity, instance: Instance) -> None:
        """Only this side waits for a call, so each failure that fails its pipeline is a divergence."""
        versions, path = self._versions, self._shared.place[0]
        for called, taken, _ in instance.calls:
            fatal = self.replays.summaries.of(called.summary.context._replace(need=Need.BLAME)).fatal
            for inner, way in fatal or ():
                divergence = Divergence(self._side, _decisions(way.entries), _decisions(way.pins), None)
                number, worlds = self._shared.named((path, divergence), Cost.FAILURE, way.failures)
                versions.divergences[number], versions.blamed[number] = (path, divergence, worlds), inner
                instance.failed |= taken & worlds & callees.meeting(self, called, way.guard)
            if fatal is None:
                versions.outcomes.calls.open.add(call)
        if not instance.calls:  # It is a recursion.
            versions.outcomes.calls.open.add(call)


class Versions:
    """Both models, and where each side is red."""

    def __init__(self, outcomes: Outcomes, given: list[dict[str, Value]], waiting: set[Activity]) -> None:
        """`waiting` are the calls that only one side waits for."""
        self.outcomes, self.waiting = outcomes, waiting
        replays, raced = [_Replays(outcomes, side, given[side]) for side in SIDES], set[str]()
        # Variables that only the second side has come last, where they bloat the diagrams. One that fails has fewer.
        order = (OLD, NEW) if outcomes.trials.run(NEW, frozenset()).is_red else (NEW, OLD)
        while True:
            self.diagrams = diagrams = _SharedDiagrams()
            self.answers = WorldAnswers(diagrams)
            self.divergences: dict[int, tuple[str, Divergence, Worlds]] = {}
            """By its variable, each divergence of a call, with the call's path."""
            self.blamed: dict[int, str] = {}
            """For the divergences that are one activity's failure, its path in the called pipeline."""
            built = {side: _Version(self, side, replays[side], raced) for side in order}
            old, new = built[OLD], built[NEW]
            if (races := old.races() | new.races()) <= raced:
                break
            raced = raced | races
        self.models = old, new
        Prover(new)  # It makes the plain run's world the cheapest.
        self.red = [diagrams.bounded(any_of(each.failing_leaves[::-1], diagrams.false)) for each in self.models]
        self.failures = {
            each.variable: path
            for path, each in new.at.items()
            if each.variable is not None and not each.activity.kind.fails_on_purpose
            if path in old.at and old.at[path].variable is not None
        }
        forcing = (each.variable for model in self.models for each in model.instances if each.variable is not None)
        self.allowed = diagrams.cube({number: False for number in forcing if number not in self.failures})
        self.happens = {number: [m.at[path].started for m in self.models] for number, path in self.failures.items()}
        """For each failure, where its activity starts on each side."""
        for number, (path, divergence, _) in self.divergences.items():
            if path in old.at and path in new.at:
                forced = diagrams.cube({each: False for each, at in self.failures.items() if at == path})
                starts = [each.at[path].started & forced for each in self.models]
                self.happens[number] = starts if failures_in(divergence.trial) else [starts[OLD] | starts[NEW]] * 2

    def blamed_path(self, number: int) -> str:
        """The new side's path of the one activity that a variable fails."""
        at = self.models[NEW].at
        if number in self.failures:
            return at[self.failures[number]].path
        return f"{at[self.divergences[number][0]].path}/{self.blamed[number]}"

    def cheapest(self, worlds: Worlds, blamed: int | None, red: Side) -> tuple[Worlds, dict[int, bool]] | None:
        """The cheapest world in which each failure happens on both sides, and on the red one without the blamed too."""
        diagrams = self.diagrams
        while (decisions := diagrams.cheapest(worlds)) is not None:
            world, rules = world_of(decisions), []
            for number in world & self.happens.keys():
                starts = self.happens[number]
                stays = without(starts[red], diagrams.cube({blamed: True})) if blamed is not None else starts[red]
                happens = starts[OLD] & starts[NEW] & (diagrams.true if number == blamed else stays)
                rules.append(happens | diagrams.cube({number: False}))
            if (unmet := next((each for each in rules if not diagrams.holds(each, world)), None)) is None:
                return worlds, decisions
            worlds = diagrams.bounded(worlds & unmet)
        return None


def _decisions(entries: Entries) -> Trial:
    """The entries for a pipeline that is the same on both sides."""
    return frozenset(decision_for((path, path), write_override(entry)) for path, entry in entries.items())
