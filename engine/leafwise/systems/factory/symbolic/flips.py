"""Having the engine show each way in which the models of two versions differ."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from operator import contains

from leafwise.analysis.diff.matching import NEW, OLD, SIDES, Side, other, own_path
from leafwise.analysis.diff.outcomes import KINDS, Goal, Outcomes
from leafwise.analysis.diff.trials import failures_in
from leafwise.analysis.explore.search.budget import CutShortError, TooHardError
from leafwise.model.limits import LimitExceededError
from leafwise.model.pipeline import Activity
from leafwise.model.problems import InputError
from leafwise.runtime.edges import any_of
from leafwise.systems.factory.symbolic.diagrams import Cost, Worlds, without, world_of
from leafwise.systems.factory.symbolic.instances import Instance
from leafwise.systems.factory.symbolic.versions import WAITS, Versions
from leafwise.systems.factory.symbolic.world_trials import WorldTrials

_MOST_CANDIDATES = 4


def compare_symbolically(outcomes: Outcomes) -> bool:
    """Have the engine show each flip that the diagrams hold. Return whether that settles the comparison."""
    # A changed default shows only in the runs that leave its parameter out.
    changed = outcomes.calls.changed_defaults
    rounds = [[{name: changed[name][side] for name in names} for side in SIDES] for names in {(), tuple(changed)}]
    waiting = {call for call in outcomes.calls.open if _only_waits_otherwise(outcomes, call)}
    outcomes.calls.open -= waiting
    try:
        settled = [_Comparison(Versions(outcomes, given, waiting)).run() for given in sorted(rounds, key=any)]
        is_settled, outcomes.is_modelled = all(settled), True
    except (TooHardError, CutShortError, LimitExceededError, InputError, MemoryError, RecursionError):
        is_settled = False
    outcomes.calls.open.update(() if is_settled else waiting)
    return is_settled


def _only_waits_otherwise(outcomes: Outcomes, call: Activity) -> bool:
    """Whether one side waits for a call and the other does not, and that is all that differs about it."""
    pair, graph = outcomes.pair, outcomes.graph
    settings = [each.setting(WAITS) for each in (pair.partners[NEW][call], call)]
    callee = pair.callees(NEW, call)
    is_read = callee and graph.returns_value(callee.new) and graph.relevance(pair.new, True).uses_result(call)
    is_turned = settings in ([True, False], [False, True])
    return is_turned and not (is_read or call in outcomes.calls.searched or outcomes.calls.is_open(call, WAITS))


class _Comparison:
    def __init__(self, versions: Versions) -> None:
        self._versions, self._outcomes, self._diagrams = versions, versions.outcomes, versions.diagrams
        self._worlds = WorldTrials(versions)

    def run(self) -> bool:
        versions = self._versions
        outcomes, diagrams, pair = self._outcomes, self._diagrams, self._outcomes.pair
        if outcomes.touched:
            outcomes.judge(frozenset())
        outcomes.has_green |= (versions.allowed & ~(versions.red[OLD] & versions.red[NEW])).satisfiable()
        self._compare_what_runs()
        depths = (
            [own_path(p, e).count("/") - e.name.count("/") for p, e in zip(pair.pipelines, both, strict=True)]
            for both in pair.partners[OLD].items()
        )
        is_settled = all(old == new for old, new in depths)
        for red in SIDES:
            worlds = diagrams.bounded(versions.allowed & versions.red[red] & ~versions.red[other(red)])
            if worlds.satisfiable():
                is_settled &= all([*self._prove_all(worlds, red)])
        self._try_error_texts()
        return is_settled

    def _prove_all(self, worlds: Worlds, red: Side) -> Iterator[bool]:
        versions = self._versions
        diagrams = self._diagrams
        yield self._prove(worlds & diagrams.unforced(), red)
        self._try_fails(worlds & diagrams.unforced(), red)
        jointly, all_happen = worlds & ~diagrams.unforced(), diagrams.true
        for number in sorted(versions.happens, reverse=True):
            all_happen &= diagrams.cube({number: False}) | versions.happens[number][red]
        is_blameless = diagrams.bounded(versions.red[red] | ~all_happen)
        for number in versions.happens:
            forcing = diagrams.cube({number: True})
            starts = versions.happens[number]
            if (needed := starts[OLD] & starts[NEW] & forcing & worlds).satisfiable():
                needed = diagrams.bounded(needed & ~without(versions.red[red], forcing))
            if number in versions.failures or number in versions.blamed:
                yield self._prove_flip(needed, red, number, versions.blamed_path(number))
            else:
                yield self._prove_passed(needed, red, number)
            if diagrams.costs[number] is Cost.FAILURE and (jointly & forcing).satisfiable():
                jointly = diagrams.bounded(jointly & ~(forcing & without(worlds, forcing)))
                if (jointly & forcing).satisfiable():
                    jointly = diagrams.bounded(jointly & (~forcing | without(is_blameless, forcing)))
        # What is left takes several failures on the green side, of which each would do on the red one.
        for number in versions.happens if jointly.satisfiable() else ():
            some = jointly & diagrams.cube({number: True})
            yield self._prove(some, red) if self._worlds.has_patience() else not some.satisfiable()
            jointly &= diagrams.cube({number: False})
        # A failure that changes what a call returns stands for all that do the same, so they must be tried.
        for instance in (each for model in versions.models for each in model.instances if each.calls):
            hidden = (x for call in instance.calls for way, x in call.endings if way.failures and way.result.succeeds)
            yield not (taken := worlds & any_of(hidden, diagrams.false)).satisfiable() or self._is_needless(
                taken, worlds, instance
            )

    def _try_fails(self, worlds: Worlds, red: Side) -> None:
        """Look at each Fail that runs where nothing is forced. It may not be to blame, so none has to be shown."""
        outcomes, new = self._outcomes, self._versions.models[NEW]
        for path, old in self._versions.models[OLD].at.items() if worlds.satisfiable() else ():
            if fail := outcomes.switched_off.get(old.activity):
                if red == OLD:
                    self._prove(worlds & old.started, red, goal=partial(contains, outcomes.silenced, fail))
            elif old.activity.kind.fails_on_purpose and path in new.at:
                self._prove_flip(worlds & old.failed & new.at[path].failed, red, None, new.at[path].path)

    def _try_error_texts(self) -> None:
        """Run each failure that only one side waits to see. A handler may fail on its text, which no model knows."""
        versions = self._versions
        for number in versions.blamed.keys() & versions.happens.keys():
            path, divergence, worlds = versions.divergences[number]
            is_known = (KINDS[divergence.red], versions.blamed_path(number)) in self._outcomes.flips
            if versions.models[NEW].at[path].is_read and not is_known:
                found = versions.cheapest(worlds & versions.allowed, None, divergence.red)
                for trial in self._worlds.steered(found[1], None) if found else ():
                    self._outcomes.judge(trial)

    def _is_needless(self, taken: Worlds, worlds: Worlds, call: Instance) -> bool:
        """Whether the statuses differ in some worlds without any failure in a call as well."""
        endings = (x for each in call.calls for way, x in each.endings if way.failures)
        numbers = {
            n for x in endings for n in world_of(self._diagrams.cheapest(x) or {})
        } - self._versions.happens.keys()
        forcing = self._diagrams.cube({n: True for n in numbers if self._diagrams.costs[n] is Cost.FAILURE})
        unforced = self._diagrams.cube({n: False for n in numbers if self._diagrams.costs[n] is Cost.FAILURE})
        return not (taken & ~(worlds & unforced).exists(forcing)).satisfiable()

    def _prove_passed(self, worlds: Worlds, red: Side, number: int) -> bool:
        """Show that a called pipeline's divergence changes this one's status."""
        versions = self._versions
        path, divergence, _ = versions.divergences[number]
        if divergence.red != red and failures_in(divergence.trial) and versions.cheapest(worlds, number, red):
            # Each failure that the divergence stands for is a flip of its own here.
            self._outcomes.calls.open.add(versions.models[NEW].at[path].activity)
        return divergence.origin in self._outcomes.divergences or self._prove(worlds, red, number)

    def _prove_flip(self, worlds: Worlds, red: Side, blamed: int | None, path: str) -> bool:
        return self._prove(worlds, red, blamed, lambda: (KINDS[red], path) in self._outcomes.flips)

    def _prove(self, worlds: Worlds, red: Side, blamed: int | None = None, goal: Goal | None = None) -> bool:
        """Whether a set is empty, or the engine shows one of its worlds, and with it the goal if there is one."""
        if goal and goal():
            return True
        before = self._outcomes.trials.spent
        for tried in range(_MOST_CANDIDATES):
            if (found := self._versions.cheapest(worlds, blamed, red)) is None:
                return not tried
            worlds, decisions = found
            if any(self._outcomes.shows(each, red, goal) for each in self._worlds.steered(decisions, red)):
                self._worlds.fruitful += self._outcomes.trials.spent - before
                return True
            if not self._worlds.has_patience():
                break
            worlds &= ~self._diagrams.like(decisions)
        return False

    def _compare_what_runs(self) -> None:
        """Find a run in which only one side starts a changed activity, and tell which values can change."""
        versions = self._versions
        outcomes, (old, new), pair = self._outcomes, versions.models, self._outcomes.pair
        relevance = outcomes.graph.relevance(pair.new, True)
        green, false = (versions.allowed & ~versions.red[OLD] & ~versions.red[NEW], self._diagrams.false)
        is_otherwise, unlike = False, set[Activity]()
        for path in {**old.at, **new.at}:
            both = [model.at.get(path) for model in versions.models]
            activity = next(each.activity for each in both[::-1] if each)
            started, failed = (
                [getattr(each, name) if each and each.variable is not None else false for each in both]
                for name in ("started", "failed")
            )
            apart = versions.allowed & (started[OLD] ^ started[NEW])
            if activity.kind.is_assignment or relevance.reads("activity", activity.name):
                ends_apart = apart | (versions.allowed & (failed[OLD] ^ failed[NEW]))
                unlike.update([activity] * ends_apart.satisfiable())
                is_apart = (ends_apart & green).satisfiable()
                is_otherwise |= is_apart or activity in outcomes.known.edited or activity in outcomes.calls.open
            if all(both) and activity in outcomes.touched and activity not in outcomes.runs_only:
                found = versions.cheapest(apart, None, NEW)
                for trial in self._worlds.unsteered(found[1]) if found else ():
                    outcomes.judge(trial)
        outcomes.may_return_otherwise = is_otherwise
        outcomes.calls.open.update(call for call, feeding in outcomes.calls.feeding.items() if feeding & unlike)
