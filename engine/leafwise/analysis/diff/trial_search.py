"""Searching by running both versions: each failure, value, open branch and divergence of a call, from each state.

This is how sequences are compared, and what is left for graphs that the diagrams do not settle.
"""

from __future__ import annotations

import heapq
import json
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import count
from operator import contains

from leafwise.analysis.diff.matching import NEW, OLD, SIDES, Side
from leafwise.analysis.diff.outcomes import Outcomes
from leafwise.analysis.diff.trials import Given, Subject, Trial, TrialChoice, TrialResult, failures_in
from leafwise.analysis.explore.search.evidence import own_run_at, own_runs
from leafwise.analysis.explore.search.states import States
from leafwise.analysis.explore.search.trials import ways_to_fail
from leafwise.analysis.run_paths import path_in_any_pass
from leafwise.files.user.overrides import write_override
from leafwise.model.activity_type import Role
from leafwise.model.paths import FAILURE_WORKFLOW
from leafwise.model.pipeline import Activity, outward
from leafwise.model.problems import InputError
from leafwise.model.scenario import Override
from leafwise.model.status import INACTIVE
from leafwise.runtime.record import ActivityRun

# The work is counted in activity runs, not in seconds, so that every machine finds the same.
_WORK = 50_000
_WORK_AFTER_A_MODEL = 10_000
_FURTHER_WORK = 12_000
"""For combinations, once every decision has been tried."""
_IDLE_WORK = 2000
"""After a model, trials end if this much has found nothing, and what is waiting cannot be finished anyway."""
_MOST_WAITING = 20_000
_MOST_PASSES = 3


class VersionTrials:
    def __init__(self, outcomes: Outcomes) -> None:
        self._outcomes, self._pair, self._trials = outcomes, outcomes.pair, outcomes.trials
        # What a called pipeline does by its arguments is not known for the arguments that it gets here.
        guarded = {call for call in outcomes.calls.searched if not self._stands_for_itself(call)}
        fed = (call for call, own in outcomes.calls.feeding.items() if any(each.kind.sets_variables for each in own))
        self._open = {*outcomes.calls.open, *guarded, *fed}
        self._trials.enter(self._open)
        self._own_paths = {each.path for each in outcomes.graph.activities(self._pair.new)}
        self._handed_on = self._only_handed_on()
        self._numbers = count()
        self._queue: list[tuple[bool, int, int, Trial, int]] = []
        self._seen: set[Trial] = set()
        self._offered: set[Trial] = set()
        self._offers: dict[tuple[Side, str, bool], list[Trial]] = {}
        self._is_one_pass: dict[TrialChoice, bool] = {}
        """For the failures in loops of several passes."""
        self._is_exhaustive = True
        self._stages = self._common_order()
        self._states = [States(each, outcomes.graph.relevance(each, True)) for each in self._pair.pipelines]
        self._reached: dict[Hashable, list[frozenset[TrialChoice]]] = {}
        """For each state of both sides, the sets of failures that have led to it."""

    def run(self) -> bool:
        """Return whether every combination was covered."""
        self._push(frozenset(), 0, is_further=False)
        self._work(_WORK_AFTER_A_MODEL if self._outcomes.is_modelled else _WORK, further=False)
        if self._queue and not self._queue[0][0] and not self._is_done():
            return False
        self._work(_FURTHER_WORK * self._pair.new.system.explorer.activity_weight, further=True)
        return self._is_done() or (self._is_exhaustive and not self._queue)

    def _is_done(self) -> bool:
        """Whether a pipeline that only hands on its callees' divergences has been seen to do so for each."""
        return self._handed_on is not None and self._handed_on <= self._outcomes.divergences.keys()

    def _only_handed_on(self) -> set[Hashable] | None:
        """The origins of the callees' divergences, if none of the pipeline's own failures can count differently.

        So it is in an unchanged sequence where only failures in those callees differ, and nothing survives one of them.
        """
        outcomes, pipeline = self._outcomes, self._pair.new
        if outcomes.touched or self._open or pipeline.system.has_edges:
            return None
        found = set[Hashable]()
        for call in filter(outcomes.calls.divergences_of, outcomes.calls.searched):
            around = [each.activity for each in outward(pipeline.locate(call.name))][1:]
            is_fatal = all(each.role is Role.CHOICE for each in around)
            is_fatal = is_fatal and not any(map(pipeline.system.differ.is_tolerant, (call, *around)))
            if not is_fatal or not all(failures_in(each.trial) for each in outcomes.calls.divergences_of(call)):
                return None
            found.update(each.origin for each in outcomes.calls.divergences_of(call))
        return found or None

    def _stands_for_itself(self, call: Activity) -> bool:
        """Whether each divergence of a called pipeline shows whatever the arguments, and its search has found all."""
        callee = self._outcomes.calls.searched[call]
        goes_by = self._outcomes.graph.relevance(callee.pair.new, False).sources
        return not (callee.divergences and any(each.kind == "parameters" for each in goes_by))

    def _common_order(self) -> dict[Activity, int]:
        """Number the top-level steps that both sides have, if their order is the same. Each begins a stage."""
        old, new = (
            [e for e in p.walk() if (at := p.locate(e.name)) and not at.container and at.activity is e]
            for p in self._pair.pipelines
        )
        partners = self._pair.partners[NEW]
        new = [each for each in new if partners.get(each) in old]
        before = [partners[each] for each in new]
        if any(each.system.has_edges for each in self._pair.pipelines) or before != sorted(before, key=old.index):
            return {}
        return {each: stage for own in (before, new) for stage, each in enumerate(own, 1)}

    def _push(self, trial: Trial, stage: int, *, is_further: bool) -> None:
        if is_further and len(self._queue) > _MOST_WAITING:
            self._is_exhaustive = False
        elif trial not in self._seen:
            heapq.heappush(self._queue, (is_further, len(trial), next(self._numbers), trial, stage))

    def _work(self, allowance: int, *, further: bool) -> None:
        outcomes, start, tried = self._outcomes, self._trials.spent, len(self._seen)
        limit, found, found_at = start + allowance, 0, start
        while self._queue and self._queue[0][0] <= further and self._trials.spent < limit and not self._is_done():
            spent = self._trials.spent
            if found < (found := len(outcomes.flips) + len(outcomes.divergences)):
                found_at = spent
            if outcomes.is_modelled and spent - found_at > _IDLE_WORK:
                waiting = {each[3] for each in self._queue if each[0] <= further} - self._seen
                if len(waiting) * (spent - start) > (limit - spent) * (len(self._seen) - tried):
                    return
                found_at = spent
            is_further, _, _, trial, stage = heapq.heappop(self._queue)
            if trial not in self._seen:
                self._seen.add(trial)
                with suppress(InputError):  # A parameter's type has changed, and the value fits only one side.
                    self._try(trial, stage, is_further)

    def _try(self, trial: Trial, since: int, is_further: bool) -> None:
        """Only the stages from `since` on are still to be decided, so that each combination comes up once."""
        if (pending := self._outcomes.judge(trial)) is None:
            return
        for each in pending:
            self._push(trial | {each}, since, is_further=is_further)
        results, fixed, failures = self._trials.both(trial), {each.subject for each in trial}, failures_in(trial)
        values = frozenset(each for each in trial if each.given in (Given.PARAMETER, Given.OUTPUT))
        until = None if pending else self._known_stage(trial, values, results, since)
        # The trials with values for what was assumed cover every combination that this one would lead to.
        assumed = ((side, run) for side in SIDES for run, _ in results[side].assumed.values())
        is_vague = any(self._outcomes.open_values(side, run, fixed) for side, run in assumed)
        passes = {self._is_one_pass[each] for each in failures if each in self._is_one_pass}
        # A failure counts only if it happens on both sides, so none is tried after one side has ended.
        last = min(
            max((self._stages.get(e.activity, 0) for e in own.record.runs if e.started), default=0) for own in results
        )
        offers, around = self._offers_in(results, fixed).items(), _paths_around(trial, results)
        for offer, stage in sorted(offers, key=self._is_modelled) if self._outcomes.is_modelled else offers:
            first, is_new = next(iter(offer)), offer not in self._offered
            if any(each.subject in fixed for each in offer - trial):
                continue
            if first.given is Given.FAILURE and any(all(map(contains, each, first.names)) for each in around):
                continue  # It would keep a decision from mattering, and the trial without that one comes up too.
            if first.given in (Given.PARAMETER, Given.OUTPUT) and len(offer) == 1 and self._stages:
                # A value holds from the start, so the stages begin again.
                self._push(values | offer, 0, is_further=not is_new)
            elif stage < since or (until is not None and stage >= until) or (stage > last and failures_in(offer)):
                continue
            elif first in self._is_one_pass and passes - {self._is_one_pass[first]}:
                continue  # Failures in single passes already cover every mix with failures in all passes.
            elif is_new or not (is_vague and failures and first.given is Given.FAILURE):
                self._push(trial | offer, stage, is_further=not is_new)
            self._offered.add(offer)

    def _is_modelled(self, offer: tuple[Trial, int]) -> bool:
        """Whether it only fails the pipeline's own activities. The model has covered those, so they come last."""
        return all(each.given is Given.FAILURE and each.names[NEW] in self._own_paths for each in offer[0])

    def _known_stage(
        self, trial: Trial, values: Trial, results: tuple[TrialResult, TrialResult], since: int
    ) -> int | None:
        """The first stage that begins as it did in an earlier trial, which had no failure that this one lacks."""
        states: list[dict[int, Hashable]] = [{}, {}]
        for side in SIDES if self._stages else ():
            runs = own_runs(results[side].record)
            entries = {each.names[side]: Override(choose=each.value) for each in trial - values}
            for index, run in enumerate(runs):
                if run.started and (stage := self._stages.get(run.activity, 0)) > since:
                    states[side][stage] = self._states[side].before(run, runs[:index], entries)
        failures = frozenset(failures_in(trial))
        for stage in sorted({*states[OLD], *states[NEW]}):
            # A side that has ended is known by its status.
            both = tuple(states[side].get(stage, results[side].record.root.status) for side in SIDES)
            if None not in both:
                earlier = self._reached.setdefault((stage, values, both), [])
                if any(each <= failures for each in earlier):
                    return stage
                earlier.append(failures)
        return None

    def _offers_in(self, results: tuple[TrialResult, TrialResult], fixed: set[Subject]) -> dict[Trial, int]:
        """What these runs met that a trial could fix, each with its stage."""
        found: dict[Trial, int] = {}
        for side in (NEW, OLD):
            stage, assumed = 0, results[side].assumed
            for run in results[side].record.runs:
                if not run.started:
                    continue
                stage = self._stages.get(run.activity, stage) if run.frame.caller is None else stage
                if run.status == INACTIVE or run.forced or not self._is_searched(side, run):
                    continue
                offers = self._offers_at(side, run)
                if run.path in assumed and not self._outcomes.open_values(side, run, fixed):
                    others = assumed[run.path][1]
                    offers = [*offers, *(frozenset([self._outcomes.choice(side, run, each)]) for each in others)]
                for offer in offers:
                    found.setdefault(offer, stage)
        return found

    def _offers_at(self, side: Side, run: ActivityRun) -> list[Trial]:
        has_passes = any(each.activity.role is Role.LOOP and len(each.children) > 1 for each in run.enclosing())
        if (key := (side, run.path, has_passes)) not in self._offers:
            found = self._offers[key] = list[Trial]()
            if any((each.number or 0) > _MOST_PASSES for each in run.scope.segments):
                return found
            for path in [path_in_any_pass(run), *[run.path] * has_passes]:
                if all(paths := self._trials.paths(side, path)):
                    failures = list(_failures(run, paths))
                    self._is_one_pass |= dict.fromkeys(failures if has_passes else (), path == run.path)
                    found += [frozenset([each]) for each in failures]
                    if (call := self._new_version(side, run)) and call not in self._open:
                        inner = (each.inside(paths, pinned=True) for each in self._outcomes.calls.divergences_of(call))
                        found += filter(None, inner)
            if run.frame.caller is None:
                found += [frozenset([each]) for each in self._outcomes.values(side, run)]
        return self._offers[key]

    def _new_version(self, side: Side, run: ActivityRun) -> Activity | None:
        """The new side's activity, for a run of one of the pipeline's own."""
        return None if run.frame.caller else run.activity if side else self._pair.partners[OLD].get(run.activity)

    def _is_searched(self, side: Side, run: ActivityRun) -> bool:
        """Whether a run is the pipeline's own, or lies in a call that has to be looked into."""
        if any(each.name == FAILURE_WORKFLOW for each in run.scope.segments):
            return False
        own = own_run_at(run)
        if own is run or self._new_version(side, own) in self._open:
            return own is run or self._outcomes.pair_at(side, run) is not None
        # A branch of a pipeline whose result is read can decide what happens here.
        return self._outcomes.graph.goes_by_result(self._pair.pipelines[side], own.activity)


def _paths_around(trial: Trial, results: tuple[TrialResult, TrialResult]) -> list[list[set[str]]]:
    """For each failure and choice of a trial, and on each side, the containers and calls that it is made in."""

    def around(side: Side, decision: TrialChoice) -> set[str]:
        name = decision.names[side]
        if decision.given is Given.FAILURE:
            runs = list(run.enclosing()) if (run := results[side].failed.get(name)) else []
        else:
            made = next((each for each in results[side].record.runs if each.started and each.path == name), None)
            runs = [made, *made.enclosing()] if made else []
        return {path for each in runs for path in (each.path, path_in_any_pass(each))}

    decisions = (each for each in trial if each.given in (Given.FAILURE, Given.CHOICE))
    return [[around(side, each) for side in SIDES] for each in decisions]


def _failures(run: ActivityRun, paths: tuple[str, str]) -> Iterator[TrialChoice]:
    if not run.activity.kind.fails_on_purpose:
        yield from (TrialChoice(Given.FAILURE, paths, (), json.dumps(write_override(e))) for e in ways_to_fail(run))
