"""Two versions of a graph in the same worlds, so that a diagram holds every world in which their statuses differ."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from operator import contains

from leafwise.analysis.diff.matching import NEW, OLD, SIDES, Side, other, own_path
from leafwise.analysis.diff.outcomes import KINDS, Divergence, Goal, Outcomes, red_side
from leafwise.analysis.diff.trials import Given, Trial, TrialChoice, decision_for, failures_in
from leafwise.analysis.explore.search.budget import CutShortError, TooHardError
from leafwise.analysis.explore.search.evidence import choice_made, own_runs
from leafwise.analysis.explore.search.parameters import subject_of
from leafwise.analysis.explore.search.replays import Proof, Replays
from leafwise.analysis.explore.search.summary import Entries, Inherits, Need, SummaryKey
from leafwise.files.user.overrides import write_override
from leafwise.model.conversion import convert
from leafwise.model.limits import LimitExceededError
from leafwise.model.pipeline import Activity
from leafwise.model.problems import InputError
from leafwise.model.scenario import UNSET, Override, Scenario
from leafwise.model.values import Value, same
from leafwise.runtime.edges import Ending, any_of
from leafwise.systems.factory.symbolic import callees
from leafwise.systems.factory.symbolic.answers import WorldAnswers
from leafwise.systems.factory.symbolic.cases import Cases
from leafwise.systems.factory.symbolic.diagrams import Cost, Diagrams, World, Worlds, without, world_of
from leafwise.systems.factory.symbolic.instances import Instance, SymbolicScope
from leafwise.systems.factory.symbolic.model import Performed, SymbolicModel
from leafwise.systems.factory.symbolic.proofs import Prover
from leafwise.systems.factory.symbolic.search import BEHAVIOURS
from leafwise.systems.factory.symbolic.wiring import Wiring

_MOST_CANDIDATES = 4
_IDLE_WORK, _IDLE_RUNS = 3000, 24
"""What may be spent on worlds that the engine does not show: activity runs, or else runs of a large pipeline."""
_WAITS = "waitOnCompletion"


def compare_symbolically(outcomes: Outcomes) -> bool:
    """Have the engine show each flip that the diagrams hold. Return whether that settles the comparison."""
    # A changed default shows only in the runs that leave its parameter out.
    changed = outcomes.changed_defaults
    rounds = [[{name: changed[name][side] for name in names} for side in SIDES] for names in {(), tuple(changed)}]
    waiting = {call for call in outcomes.open_calls if _only_waits_otherwise(outcomes, call)}
    outcomes.open_calls -= waiting
    try:
        settled = [_Comparison(outcomes, given, waiting).run() for given in sorted(rounds, key=any)]
        is_settled, outcomes.is_modelled = all(settled), True
    except (TooHardError, CutShortError, LimitExceededError, InputError, MemoryError, RecursionError):
        is_settled = False
    outcomes.open_calls.update(() if is_settled else waiting)
    return is_settled


def _only_waits_otherwise(outcomes: Outcomes, call: Activity) -> bool:
    """Whether one side waits for a call and the other does not, and that is all that differs about it."""
    pair, graph = outcomes.pair, outcomes.graph
    settings = [each.setting(_WAITS) for each in (pair.partners[NEW][call], call)]
    callee = pair.callees(NEW, call)
    is_read = callee and graph.returns_value(callee.new) and graph.relevance(pair.new, True).uses_result(call)
    is_turned = settings in ([True, False], [False, True])
    return is_turned and not (is_read or call in outcomes.callees or outcomes.is_open(call, _WAITS))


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

    def __init__(self, comparison: _Comparison, side: Side, replays: Replays, raced: set[str]) -> None:
        self._comparison, self._side, self._shared = comparison, side, comparison.diagrams
        self.at: dict[str, Instance] = {}
        """By the new side's path."""
        self._shared.counts.clear()
        behaviours = {kind: self._call if each is callees.call else each for kind, each in BEHAVIOURS.items()}
        super().__init__(replays, self._shared, Wiring(), raced, behaviours, comparison.answers)

    def _activity(self, scope: SymbolicScope, index: int, entered: Worlds, started: Worlds) -> Ending[Worlds]:
        outcomes, side, activity = self._comparison.outcomes, self._side, scope.run.branch.activities[index]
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
        outcomes, side, activity = self._comparison.outcomes, self._side, instance.activity
        call = activity if side else outcomes.pair.partners[OLD].get(activity, activity)
        waits = convert(activity.setting(_WAITS), "Boolean") is not False
        outputs = callees.call(model, instance, live)
        for divergence in outcomes.divergences_of(call) if waits else ():
            path, failures = self._shared.place[0], len(failures_in(divergence.trial))
            number, worlds = self._shared.named((path, divergence), Cost.FAILURE if failures else Cost.CHOICE, failures)
            self._comparison.divergences[number] = path, divergence, worlds
            if divergence.red == side:
                instance.failed |= live & worlds
            elif instance.calls:
                instance.failed &= ~worlds
        if waits and call in self._comparison.waiting:
            self._add_fatal_failures(call, instance)
        return outputs

    def _add_fatal_failures(self, call: Activity, instance: Instance) -> None:
        """Only this side waits for a call, so each failure that fails its pipeline is a divergence."""
        comparison, path = self._comparison, self._shared.place[0]
        for called, taken, _ in instance.calls:
            fatal = self.replays.summaries.of(called.summary.context._replace(need=Need.BLAME)).fatal
            for inner, way in fatal or ():
                divergence = Divergence(self._side, _decisions(way.entries), _decisions(way.pins), None)
                number, worlds = self._shared.named((path, divergence), Cost.FAILURE, way.failures)
                comparison.divergences[number], comparison.blamed[number] = (path, divergence, worlds), inner
                instance.failed |= taken & worlds & callees.meeting(self, called, way.guard)
            if fatal is None:
                comparison.outcomes.open_calls.add(call)
        if not instance.calls:  # It is a recursion.
            comparison.outcomes.open_calls.add(call)


class _Comparison:
    def __init__(self, outcomes: Outcomes, given: list[dict[str, Value]], waiting: set[Activity]) -> None:
        """`waiting` are the calls that only one side waits for."""
        self.outcomes, self._trials, self.waiting = outcomes, outcomes.trials, waiting
        replays, raced = [_Replays(outcomes, side, given[side]) for side in SIDES], set[str]()
        while True:
            self.diagrams = diagrams = _SharedDiagrams()
            self.answers = WorldAnswers(diagrams)
            self.divergences: dict[int, tuple[str, Divergence, Worlds]] = {}
            """By its variable, each divergence of a call, with the call's path."""
            self.blamed: dict[int, str] = {}
            """For the divergences that are one activity's failure, its path in the called pipeline."""
            new, old = (_Version(self, side, replays[side], raced) for side in (NEW, OLD))
            if (races := old.races() | new.races()) <= raced:
                break
            raced = raced | races
        self._models = old, new
        Prover(new)  # It makes the plain run's world the cheapest.
        self._red = [diagrams.bounded(any_of(each.failing_leaves[::-1], diagrams.false)) for each in self._models]
        self._failures = {
            each.variable: path
            for path, each in new.at.items()
            if each.variable is not None and not each.activity.kind.fails_on_purpose
            if path in old.at and old.at[path].variable is not None
        }
        forcing = (each.variable for model in self._models for each in model.instances if each.variable is not None)
        self._allowed = diagrams.cube({number: False for number in forcing if number not in self._failures})
        self._happens = {number: [m.at[path].started for m in self._models] for number, path in self._failures.items()}
        """For each failure, where its activity starts on each side."""
        for number, (path, divergence, _) in self.divergences.items():
            if path in old.at and path in new.at:
                forced = diagrams.cube({each: False for each, at in self._failures.items() if at == path})
                starts = [each.at[path].started & forced for each in self._models]
                self._happens[number] = starts if failures_in(divergence.trial) else [starts[OLD] | starts[NEW]] * 2

    def run(self) -> bool:
        outcomes, diagrams, pair = self.outcomes, self.diagrams, self.outcomes.pair
        self._fruitful = self._trials.spent
        if outcomes.touched:
            outcomes.judge(frozenset())
        outcomes.has_green |= (self._allowed & ~(self._red[OLD] & self._red[NEW])).satisfiable()
        self._compare_what_runs()
        depths = (
            [own_path(p, e).count("/") - e.name.count("/") for p, e in zip(pair.pipelines, both, strict=True)]
            for both in pair.partners[OLD].items()
        )
        is_settled = all(old == new for old, new in depths)
        for red in SIDES:
            worlds = diagrams.bounded(self._allowed & self._red[red] & ~self._red[other(red)])
            if worlds.satisfiable():
                is_settled &= all([*self._prove_all(worlds, red)])
        self._try_error_texts()
        return is_settled

    def _prove_all(self, worlds: Worlds, red: Side) -> Iterator[bool]:
        diagrams = self.diagrams
        yield self._prove(worlds & diagrams.unforced(), red)
        self._try_fails(worlds & diagrams.unforced(), red)
        jointly, all_happen = worlds & ~diagrams.unforced(), diagrams.true
        for number in sorted(self._happens, reverse=True):
            all_happen &= diagrams.cube({number: False}) | self._happens[number][red]
        is_blameless = diagrams.bounded(self._red[red] | ~all_happen)
        for number in self._happens:
            forcing = diagrams.cube({number: True})
            starts = self._happens[number]
            needed = diagrams.bounded(worlds & forcing & starts[OLD] & starts[NEW] & ~without(self._red[red], forcing))
            if number in self._failures:
                yield self._prove_flip(needed, red, number, self._models[NEW].at[self._failures[number]].path)
            elif number in self.blamed:
                yield self._prove_flip(needed, red, number, self._blamed_path(number))
            else:
                yield self._prove_passed(needed, red, number)
            if diagrams.costs[number] is Cost.FAILURE:
                jointly = diagrams.bounded(jointly & ~(forcing & without(worlds, forcing)))
                jointly = diagrams.bounded(jointly & (~forcing | without(is_blameless, forcing)))
        # What is left takes several failures on the green side, of which each would do on the red one.
        for number in self._happens if jointly.satisfiable() else ():
            yield self._prove(jointly & diagrams.cube({number: True}), red)
            jointly &= diagrams.cube({number: False})
        # A failure that changes what a call returns stands for all that do the same, so they must be tried.
        for instance in (each for model in self._models for each in model.instances if each.calls):
            hidden = (x for call in instance.calls for way, x in call.endings if way.failures)
            yield not (taken := worlds & any_of(hidden, diagrams.false)).satisfiable() or self._is_needless(
                taken, worlds, instance
            )

    def _try_fails(self, worlds: Worlds, red: Side) -> None:
        """Look at each Fail that runs where nothing is forced. It may not be to blame, so none has to be shown."""
        outcomes, new = self.outcomes, self._models[NEW]
        for path, old in self._models[OLD].at.items() if worlds.satisfiable() else ():
            if fail := outcomes.switched_off.get(old.activity):
                if red == OLD:
                    self._prove(worlds & old.started, red, goal=partial(contains, outcomes.silenced, fail))
            elif old.activity.kind.fails_on_purpose and path in new.at:
                self._prove_flip(worlds & old.failed & new.at[path].failed, red, None, new.at[path].path)

    def _blamed_path(self, number: int) -> str:
        return f"{self._models[NEW].at[self.divergences[number][0]].path}/{self.blamed[number]}"

    def _try_error_texts(self) -> None:
        """Run each failure that only one side waits to see. A handler may fail on its text, which no model knows."""
        for number in self.blamed.keys() & self._happens.keys():
            path, divergence, worlds = self.divergences[number]
            is_known = (KINDS[divergence.red], self._blamed_path(number)) in self.outcomes.flips
            if self._models[NEW].at[path].is_read and not is_known:
                found = self._cheapest(worlds & self._allowed, None, divergence.red)
                for trial in self._steered(found[1], None) if found else ():
                    self.outcomes.judge(trial)

    def _is_needless(self, taken: Worlds, worlds: Worlds, call: Instance) -> bool:
        """Whether the statuses differ in some worlds without any failure in a call as well."""
        endings = (x for each in call.calls for way, x in each.endings if way.failures)
        numbers = {n for x in endings for n in world_of(self.diagrams.cheapest(x) or {})} - self._happens.keys()
        forcing = self.diagrams.cube({n: True for n in numbers if self.diagrams.costs[n] is Cost.FAILURE})
        unforced = self.diagrams.cube({n: False for n in numbers if self.diagrams.costs[n] is Cost.FAILURE})
        return not (taken & ~(worlds & unforced).exists(forcing)).satisfiable()

    def _prove_passed(self, worlds: Worlds, red: Side, number: int) -> bool:
        """Show that a called pipeline's divergence changes this one's status."""
        path, divergence, _ = self.divergences[number]
        if divergence.red != red and failures_in(divergence.trial) and self._cheapest(worlds, number, red):
            # Each failure that the divergence stands for is a flip of its own here.
            self.outcomes.open_calls.add(self._models[NEW].at[path].activity)
        return divergence.origin in self.outcomes.divergences or self._prove(worlds, red, number)

    def _prove_flip(self, worlds: Worlds, red: Side, blamed: int | None, path: str) -> bool:
        return self._prove(worlds, red, blamed, lambda: (KINDS[red], path) in self.outcomes.flips)

    def _prove(self, worlds: Worlds, red: Side, blamed: int | None = None, goal: Goal | None = None) -> bool:
        """Whether a set is empty, or the engine shows one of its worlds, and with it the goal if there is one."""
        if goal and goal():
            return True
        before = self._trials.spent
        for tried in range(_MOST_CANDIDATES):
            if (found := self._cheapest(worlds, blamed, red)) is None:
                return not tried
            worlds, decisions = found
            if any(self.outcomes.shows(each, red, goal) for each in self._steered(decisions, red)):
                self._fruitful += self._trials.spent - before
                return True
            if not self._has_patience():
                break
            worlds &= ~self.diagrams.like(decisions)
        return False

    def _cheapest(self, worlds: Worlds, blamed: int | None, red: Side) -> tuple[Worlds, dict[int, bool]] | None:
        """The cheapest world in which each failure happens on both sides, and on the red one without the blamed too."""
        diagrams = self.diagrams
        while (decisions := diagrams.cheapest(worlds)) is not None:
            world, rules = world_of(decisions), []
            for number in world & self._happens.keys():
                starts = self._happens[number]
                stays = without(starts[red], diagrams.cube({blamed: True})) if blamed is not None else starts[red]
                happens = starts[OLD] & starts[NEW] & (diagrams.true if number == blamed else stays)
                rules.append(happens | diagrams.cube({number: False}))
            if (unmet := next((each for each in rules if not diagrams.holds(each, world)), None)) is None:
                return worlds, decisions
            worlds = diagrams.bounded(worlds & unmet)
        return None

    def _unsteered(self, decisions: dict[int, bool]) -> list[Trial]:
        """Trials for a world's failures and values, from which a run is left to choose its branches."""
        return list(dict.fromkeys(self._trial(decisions, pinned=pinned) for pinned in (False, True)))

    def _steered(self, decisions: dict[int, bool], red: Side | None) -> Iterator[Trial]:
        """Trials for a world: its failures and values, with a choice wherever a run would not make it unasked."""
        world = world_of(decisions)

        def is_red(trial: Trial) -> bool:
            return red is not None and red_side(self._trials.both(trial)) == red

        for start in self._unsteered(decisions):
            values = {each for each in start if each.given is Given.PARAMETER}
            if values and is_red(start - values):
                yield start - values
            yield (trial := start)
            while self._has_patience() and (corrections := self._corrections(trial, world)):
                trial = trial.union(corrections)
                if is_red(trial):
                    yield self._fewest(trial, trial - start, is_red)
            yield trial

    def _fewest(self, trial: Trial, added: Trial, is_red: Callable[[Trial], bool]) -> Trial:
        """A trial less the choices that it can do without. One that opens the way to another must stay."""
        dropped = list[TrialChoice]()
        for each in sorted(added):
            if self._has_patience() and is_red(trial - {each}):
                trial -= {each}
                dropped.append(each)
        if not self._has_patience() or self.outcomes.can_happen(trial):
            return trial
        return next((trial | {each} for each in dropped if self.outcomes.can_happen(trial | {each})), trial)

    def _has_patience(self) -> bool:
        """Whether the work that has shown nothing is still within bounds."""
        return self._trials.spent - self._fruitful < max(_IDLE_WORK, _IDLE_RUNS * self._trials.largest)

    def _trial(self, decisions: dict[int, bool], *, pinned: bool) -> Trial:
        world, holds, found = world_of(decisions), self.diagrams.holds, set[TrialChoice]()
        for number in world & self._failures.keys():
            found.add(TrialChoice(Given.FAILURE, self._patterns(self._failures[number])))
        for path, divergence, _ in (self.divergences[number] for number in world & self.divergences.keys()):
            found |= divergence.inside(self._patterns(path), pinned=pinned)
        for side, model in zip(SIDES, self._models, strict=True):
            for instance in model.instances:
                for way in (way for call in instance.calls for way, x in call.endings if holds(x, world)):
                    entries = way.inside(instance.pattern, pinned=pinned)
                    written = {path: write_override(entry) for path, entry in entries.items()}
                    found.update(self._trials.decisions_in(side, written))
        parameters = self._models[NEW].replays.parameters
        asked = (self.answers.asked[number] for number in decisions if number in self.answers.asked)
        guard = tuple((atom, holds(x, world)) for atom, x in asked if subject_of(atom, parameters.names))
        for name, value in parameters.meeting(guard, self._models[NEW].replays.plain.parameters).items():
            found.add(TrialChoice(Given.PARAMETER, self._trials.parameter_names(name), (), json.dumps(value)))
        return frozenset(found)

    def _patterns(self, path: str) -> tuple[str, str]:
        old, new = (model.at[path] for model in self._models)
        is_alike = ("[" in old.pattern) == ("[" in new.pattern)
        return (old.pattern, new.pattern) if is_alike else (old.numbered_path, new.numbered_path)

    def _corrections(self, trial: Trial, world: World) -> list[TrialChoice]:
        """The choices that would make a trial's runs go as in a world, as far as those runs tell."""
        holds, fixed, found = self.diagrams.holds, {each.subject for each in trial}, []
        for side in (NEW, OLD):
            result = self._trials.run(side, trial)
            choosing = {each.numbered_path: each for each in self._models[side].instances if each.choices}
            for run in (each for each in own_runs(result.record) if each.path in result.assumed):
                if (instance := choosing.get(run.path)) and (taken := choice_made(run)) is not UNSET:
                    wanted = next((choice for worlds, choice in instance.choices if holds(worlds, world)), taken)
                    decision = self.outcomes.choice(side, run, wanted)
                    is_valued = not all(decision.names) and self.outcomes.open_values(side, run, fixed)
                    if not (same(wanted, taken) or decision.subject in fixed or is_valued):
                        fixed.add(decision.subject)
                        found.append(decision)
        return found

    def _compare_what_runs(self) -> None:
        """Find a run in which only one side starts a changed activity, and tell which values can change."""
        outcomes, (old, new), pair = self.outcomes, self._models, self.outcomes.pair
        relevance = outcomes.graph.relevance(pair.new, True)
        green, false = self._allowed & ~self._red[OLD] & ~self._red[NEW], self.diagrams.false
        is_otherwise, unlike = False, set[Activity]()
        for path in {**old.at, **new.at}:
            both = [model.at.get(path) for model in self._models]
            activity = next(each.activity for each in both[::-1] if each)
            started, failed = (
                [getattr(each, name) if each and each.variable is not None else false for each in both]
                for name in ("started", "failed")
            )
            apart = self._allowed & (started[OLD] ^ started[NEW])
            if activity.kind.is_assignment or relevance.reads("activity", activity.name):
                ends_apart = apart | (self._allowed & (failed[OLD] ^ failed[NEW]))
                unlike.update([activity] * ends_apart.satisfiable())
                is_apart = (ends_apart & green).satisfiable()
                is_otherwise |= is_apart or activity in outcomes.known.edited or activity in outcomes.open_calls
            if all(both) and activity in outcomes.touched and activity not in outcomes.runs_only:
                found = self._cheapest(apart, None, NEW)
                for trial in self._unsteered(found[1]) if found else ():
                    outcomes.judge(trial)
        outcomes.may_return_otherwise = is_otherwise
        outcomes.open_calls.update(call for call, feeding in outcomes.feeding.items() if feeding & unlike)


def _decisions(entries: Entries) -> Trial:
    """The entries for a pipeline that is the same on both sides."""
    return frozenset(decision_for((path, path), write_override(entry)) for path, entry in entries.items())
