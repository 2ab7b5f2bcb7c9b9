"""Judging trials: which failures turn one version's run red and leave the other's green, and what callers must know.

A search proposes the trials. Nothing is reported that the engine has not shown on both sides.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import NamedTuple, TypeAlias

from leafwise.analysis.diff.calls import CallChanges
from leafwise.analysis.diff.changes import ChangeKind
from leafwise.analysis.diff.choices import can_happen
from leafwise.analysis.diff.conditions import PathConditions, values_for
from leafwise.analysis.diff.matching import NEW, OLD, SIDES, Pair, Side, other, own_path
from leafwise.analysis.diff.projects import Projects
from leafwise.analysis.diff.trials import Given, Subject, Trial, TrialChoice, TrialResult, Trials, failures_in, in_order
from leafwise.analysis.explore.findings.causes import names
from leafwise.analysis.explore.search.evidence import choice_made, own_run_at, own_runs
from leafwise.analysis.run_paths import definition_of, path_in_any_pass
from leafwise.model.activity_type import Role
from leafwise.model.language import ReadKind
from leafwise.model.paths import DefinedActivity
from leafwise.model.pipeline import Activity, Pipeline, called_by
from leafwise.model.problems import InputError
from leafwise.model.scenario import UNSET
from leafwise.model.status import INACTIVE
from leafwise.model.values import Value
from leafwise.runtime.record import ActivityRun

KINDS = {OLD: ChangeKind.NOW_HIDDEN, NEW: ChangeKind.NOW_FAILS}
"""By the side that is red."""
_MOST_SETTLINGS = 40
_MOST_UNFORCED = 8

Goal: TypeAlias = Callable[[], bool]
"""Whether what a search is after has been recorded."""


class Flip(NamedTuple):
    """A failure that ends one side's run red and the other's green."""

    kind: ChangeKind
    defined: DefinedActivity
    """On the new side."""
    trial: Trial
    failure: TrialChoice | None
    """None if the activity fails by itself."""
    origin: Hashable
    """It is the same for the flips that no caller can tell apart, and for what they become in the callers."""


class Divergence(NamedTuple):
    """One way in which a pipeline's status differs, for its callers to use without going into it."""

    red: Side
    trial: Trial
    pins: Trial
    """The choices that its runs made by the parameters, and might not make with a caller's arguments."""
    origin: Hashable

    def inside(self, call: tuple[str, str], *, pinned: bool) -> Trial:
        """The decisions as a caller writes them, given the path of its call on each side."""
        own = (each for each in self.trial | (self.pins if pinned else set()) if each.given is not Given.PARAMETER)
        return frozenset(each.inside(call) for each in own)


class Known:
    """What the edits and the searches of called pipelines have shown, all on the new side."""

    def __init__(self, projects: Projects, outcomes: dict[Pipeline, Outcomes]) -> None:
        self.conditions = PathConditions(projects.find)
        self.edited: set[Activity] = set()
        """The activities whose own settings differ."""
        self.outcomes = outcomes


class Outcomes:
    def __init__(self, pair: Pair, known: Known, touched: set[Activity]) -> None:
        """`touched` are the activities of either side that have changed."""
        self.pair, self.known, self.touched = pair, known, touched
        self.graph = pair.projects.summaries.graph
        self.flips: dict[tuple[ChangeKind, str], Flip] = {}
        self.divergences: dict[Hashable, Divergence] = {}
        self.may_return_otherwise = True
        """Whether two runs that both succeed can differ in what they return."""
        self.turns: dict[ChangeKind, Trial] = {}
        """The first trial, each way, in which the status differs although nothing is forced to fail."""
        self.switched_off = {
            old: new
            for old, new in pair.partners[OLD].items()
            if new.kind.fails_on_purpose and _is_off(new, pair.new) and not _is_off(old, pair.old)
        }
        """Each Fail that only the new side has switched off, by its old version."""
        self.silenced: dict[Activity, Trial] = {}
        """For those that used to fail a run which nothing is forced in and which now succeeds, the smallest trial."""
        self.runs_only: dict[Activity, tuple[Side, Trial]] = {}
        """For the new side's own activities, the first trial in which only one side runs it."""
        self.left: list[str] = []
        self._unsettled: set[tuple[ChangeKind, str]] = set()
        self.has_green = False
        self.is_modelled = False
        """Whether reasoning has covered all combinations of its own activities, whatever it could not confirm."""
        self.decides_alike = cache(self._decides_alike)
        self.calls = CallChanges(pair, known, touched)
        self.trials = Trials(pair)
        searched = self.calls.searched.items()
        self.trials.enter(c for c, e in searched if any(not failures_in(d.trial) for d in e.divergences.values()))

    @property
    def has_own_change(self) -> bool:
        """Whether one of the pipeline's own activities counts differently."""
        return bool(self.turns) or any(not any(each.defined.callers()) for each in self.flips.values())

    def notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.left))
        if paths := sorted({path for kind, path in self._unsettled if (kind, path) not in self.flips}):
            notes.append(f"What a failure of {names(paths, 'or')} does hangs on a changed condition that is unknown.")
        if not self.has_green and not notes:
            notes.append("Every run that was tried fails on both sides, which can mask a change.")
        return notes

    def shows(self, trial: Trial, red: Side, goal: Goal | None) -> bool:
        """Judge a trial, with values for whatever its runs assumed differently, until only one side is red."""
        waiting = [trial]
        for each in (each for _, each in zip(range(_MOST_SETTLINGS), waiting, strict=False)):
            with suppress(InputError):  # A parameter's type has changed, and the value fits only one side.
                pending = self.judge(each)
                is_shown = pending == [] and red_side(self.trials.both(each)) == red and can_happen(self.trials, each)
                if is_shown and (goal is None or goal()):
                    return True
                waiting += [each | {decision} for decision in pending or ()]
        return False

    def judge(self, trial: Trial) -> list[TrialChoice] | None:
        """Record what a trial shows, or give the decisions of which it needs one more. None if it is of no use."""
        results = self.trials.both(trial)
        if halted := results[NEW].record.halted or results[OLD].record.halted:
            self.left.append(f"A trial run was cut short: {halted.problems[0].message}.")
            return None
        failures = failures_in(trial)
        if any(all(each.names[side] not in results[side].failed for side in SIDES) for each in failures):
            return None  # The trial without that failure is the same.
        self.has_green |= results[OLD].is_green or results[NEW].is_green
        if pending := self._pending(results, {each.subject for each in trial}):
            return pending
        self._note_what_runs(trial, results)
        red = red_side(results)
        if red is not None and _all_happen(failures, results) and can_happen(self.trials, trial):
            if self.trials.enter_if_steerable(red, trial):
                return self.judge(trial)
            self._record(trial, results, red)
        return []

    def values(self, side: Side, run: ActivityRun) -> Iterator[TrialChoice]:
        """The values to try for what an activity goes by. A called pipeline's parameters are its caller's to give."""
        pipeline, prefix = run.frame.pipeline, run.frame.body.prefix
        for read, literals in self.known.conditions.grounds(run.activity, pipeline).reads.items():
            source = pipeline.locate(read.name)
            if read.source is ReadKind.PARAMETER:
                if run.frame.caller:
                    continue
                given, names = Given.PARAMETER, self.trials.parameter_names(read.name)
            elif source and self._is_external(source.activity, pipeline) and not self.is_common(side, run):
                given, names = Given.OUTPUT, self.trials.paths(side, prefix + own_path(pipeline, source.activity))
            else:
                continue
            if names[side]:
                yield from (
                    TrialChoice(given, names, read.path, json.dumps(v)) for v in values_for(read, literals, pipeline)
                )

    def open_values(self, side: Side, run: ActivityRun, fixed: set[Subject]) -> list[TrialChoice]:
        """The values, not yet fixed, that a choice or a loop may go by. In a call, also those of its arguments."""
        runs = dict.fromkeys((own_run_at(run), run))
        return [value for each in runs for value in self.values(side, each) if value.subject not in fixed]

    def pair_at(self, side: Side, run: ActivityRun) -> Pair | None:
        """The two versions of the pipeline that a run is in, if both sides call it."""
        call = run.frame.caller
        return self.pair if call is None else (outer := self.pair_at(side, call)) and outer.callees(side, call.activity)

    def is_common(self, side: Side, run: ActivityRun) -> bool:
        """Whether both sides have this choice or loop and decide it alike, so that one `choose` means the same."""
        pair = self.pair_at(side, run)
        return self.decides_alike(pair, side, run.activity) if pair else bool(self.pair.translated(side, run.path))

    def choice(self, side: Side, run: ActivityRun, choice: Value) -> TrialChoice:
        alone = ("", run.path) if side else (run.path, "")
        names = self.trials.paths(side, run.path) if self.is_common(side, run) else alone
        return TrialChoice(Given.CHOICE, names, (), json.dumps(choice))

    def _decides_alike(self, pair: Pair, side: Side, activity: Activity) -> bool:
        if (partner := pair.partners[side].get(activity)) is None:
            return False
        own = self.known.conditions.grounds(activity, pair.pipelines[side]).activities
        theirs = self.known.conditions.grounds(partner, pair.pipelines[other(side)]).activities
        return {pair.partners[side].get(each) for each in own} == theirs and self.known.edited.isdisjoint(own | theirs)

    def _is_external(self, activity: Activity, pipeline: Pipeline) -> bool:
        """Whether an activity's output comes from outside, so that it can be anything and may be shown."""
        is_missing = activity.role is Role.CALL and not called_by(activity, pipeline, self.pair.projects.find)
        return (activity.role is Role.WORK or is_missing) and not activity.policy.secure_output

    def _pending(self, results: tuple[TrialResult, TrialResult], fixed: set[Subject]) -> list[TrialChoice]:
        """The ways to fix the first thing that the two runs may have assumed differently."""
        for side in (NEW, OLD):
            for run, others in results[side].assumed.values():
                taken = choice_made(run)
                if not self.is_common(side, run):
                    if open_ := self.open_values(side, run, fixed):
                        return [each for each in open_ if each.subject == open_[0].subject]
                elif side and taken is not UNSET:
                    old = results[OLD].assumed.get(self.trials.paths(side, run.path)[OLD])
                    if old and choice_made(old[0]) != taken:
                        return [self.choice(side, run, each) for each in (taken, *others)]
        return []

    def _record(self, trial: Trial, results: tuple[TrialResult, TrialResult], red: Side) -> None:
        kind, failures = KINDS[red], failures_in(trial)
        blamed: list[tuple[ActivityRun, TrialChoice | None]]
        blamed = [(results[NEW].failed[each.names[NEW]], each) for each in self._blamed(trial, failures, red)]
        if not failures:
            blamed = [(run, None) for run in islice(self._unforced_causes(trial, results, red), 1)]
        if all(self._guesses(side, trial, results[side]) for side in SIDES):
            self._unsettled.update((kind, path_in_any_pass(run)) for run, _ in blamed)
            return
        pins = self._pins(trial, results)
        own_origin = self.pair.new, red, pins, bool(failures)
        origins: list[Hashable] = [] if blamed or failures else [own_origin]
        if origins:
            self.turns.setdefault(kind, trial)
        error = results[OLD].record.root.error
        for run in error.cause.causes() if error and error.cause and not failures else ():
            if fail := self.switched_off.get(run.activity):
                self.silenced[fail] = min(self.silenced.get(fail, trial), trial, key=len)
        for run, failure in blamed:
            origins.append(origin := self._inherited(kind, run) or own_origin)
            if (key := (kind, path_in_any_pass(run))) not in self.flips or len(trial) < len(self.flips[key].trial):
                self.flips[key] = Flip(kind, definition_of(run), trial, failure, origin)
        for origin in origins:
            if origin not in self.divergences or len(trial) < len(self.divergences[origin].trial):
                self.divergences[origin] = Divergence(red, trial, pins, origin)

    def _inherited(self, kind: ChangeKind, run: ActivityRun) -> Hashable:
        """The origin of the same flip in the called pipeline, if a run is in one that has it."""
        call = own_run_at(run)
        callee = self.calls.searched.get(call.activity) if call is not run else None
        flip = callee and callee.flips.get((kind, path_in_any_pass(run)[len(path_in_any_pass(call)) + 1 :]))
        return flip and flip.origin

    def _pins(self, trial: Trial, results: tuple[TrialResult, TrialResult]) -> Trial:
        fixed = {each.subject for each in trial if each.given is Given.CHOICE}
        relevance = [self.graph.relevance(each, False) for each in self.pair.pipelines]
        made = {
            decision.subject: decision
            for side in SIDES
            for run in own_runs(results[side].record)
            if run.activity.branches and relevance[side].goes_by_parameters(run.activity)
            if (taken := choice_made(run)) is not UNSET
            for decision in [self.choice(side, run, taken)]
        }
        return frozenset(each for subject, each in made.items() if subject not in fixed)

    def _unforced_causes(
        self, trial: Trial, results: tuple[TrialResult, TrialResult], red: Side
    ) -> Iterator[ActivityRun]:
        """The activities that fail by themselves on both sides, and whose success would end the difference."""
        own = (run for run in results[NEW].record.failures if run.has_own_error)
        for run in islice({run.activity: run for run in own}.values(), _MOST_UNFORCED):
            names = self.trials.paths(NEW, path_in_any_pass(run))
            mended = trial | {TrialChoice(Given.SUCCESS, names, (), '"succeed"')}
            if names[OLD] in results[OLD].failed and red_side(self.trials.both(mended)) != red:
                yield run

    def _blamed(self, trial: Trial, failures: list[TrialChoice], red: Side) -> list[TrialChoice]:
        """The failures without which the red run is green. If none is, the first of a set from which none can go."""
        if not failures:
            return []
        without = {each: self.trials.run(red, trial - {each}) for each in failures}
        found = [
            each
            for each, result in without.items()
            if result.is_green and all(rest.names[red] in result.failed for rest in failures if rest != each)
        ]
        if found or any(red_side(self.trials.both(trial - {each})) == red for each in failures):
            return found
        ends = self.trials.run(red, trial).failed
        return [min(in_order(frozenset(failures)), key=lambda each: ends[each.names[red]].began)]

    def _guesses(self, side: Side, trial: Trial, result: TrialResult) -> bool:
        """Whether a run rests on a choice that the other side does not share."""
        is_chosen = any(each.given is Given.CHOICE and not each.names[other(side)] for each in trial)
        return is_chosen or any(not self.is_common(side, run) for run, _ in result.assumed.values())

    def _note_what_runs(self, trial: Trial, results: tuple[TrialResult, TrialResult]) -> None:
        if len(trial) > 2 or any(each.given is Given.CHOICE for each in trial):
            return
        partners = self.pair.partners
        old, new = (
            {run.activity for run in each.record.runs if run.started and run.status != INACTIVE} for each in results
        )
        for activity, was in partners[NEW].items():
            if (activity in new) != (was in old):
                self.runs_only.setdefault(activity, (NEW if activity in new else OLD, trial))


def red_side(results: tuple[TrialResult, TrialResult]) -> Side | None:
    """The side that fails, if the other succeeds."""
    return next((side for side in SIDES if results[side].is_red and results[other(side)].is_green), None)


def _is_off(activity: Activity, pipeline: Pipeline) -> bool:
    return bool((location := pipeline.locate(activity.name)) and location.inactive_around)


def _all_happen(failures: list[TrialChoice], results: tuple[TrialResult, TrialResult]) -> bool:
    return all(each.names[side] in results[side].failed for each in failures for side in SIDES)
