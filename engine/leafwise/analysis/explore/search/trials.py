"""Searching by running: each failure, exception group, open branch and result of a call, from each distinct state.

This is how sequences are explored, and what is left for a graph that the diagrams cannot hold.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import count, product
from typing import NamedTuple

from leafwise.analysis.explore.findings.causes import names
from leafwise.analysis.explore.findings.report import SingleFailure
from leafwise.analysis.explore.findings.unreachable import unreachable_findings
from leafwise.analysis.explore.search import budget
from leafwise.analysis.explore.search.calls import Called
from leafwise.analysis.explore.search.evidence import (
    assumed_choices,
    evidence,
    own_run_at,
    own_runs,
    started_paths,
    unnoticed_failure,
)
from leafwise.analysis.explore.search.parameters import subject_of
from leafwise.analysis.explore.search.replays import FAIL, Proof, Replays
from leafwise.analysis.explore.search.states import States
from leafwise.analysis.explore.search.summary import Entries, FindingKey, Need, Passage, Way, is_new
from leafwise.analysis.run_paths import definition_of, path_in_any_pass
from leafwise.model.acceptance import FindingKind
from leafwise.model.activity_type import Role
from leafwise.model.paths import PatternTable
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.scenario import UNSET, Override
from leafwise.model.status import INACTIVE
from leafwise.model.values import holds_unknown
from leafwise.runtime.record import ActivityRun, Record
from leafwise.runtime.unknowns.atoms import Answers

_MOST_PASSES = 12
_PAIR = 2

_Assumed = Sequence[tuple[int, str, Override]]


class _Trial(NamedTuple):
    is_deeper: bool
    """Beyond two failures, or three changes in all, and not on the way to anything new."""
    size: int
    failures: int
    number: int
    entries: Entries
    since: int
    """Only what begins after this is still to be decided, so that each combination comes up once."""
    assumed: _Assumed = ()
    """The choices that the run before this one assumed, and when."""
    passages: Mapping[str, Passage | None] = {}
    """The calls that have entries inside, each with the passage that those are for."""


class _Change(NamedTuple):
    entries: Entries
    passage: Passage | None = None


class TrialSearch:
    def __init__(self, replays: Replays, allowance: int = budget.TRIED_ACTIVITIES) -> None:
        self._replays, self._summary, self._allowance = replays, replays.summary, allowance
        self._given = PatternTable(replays.base.activities, replays.pipeline, replays.find)
        self._states, self._seen = States(replays.pipeline, replays.relevance), set[Hashable]()
        self._children: dict[tuple[Activity, str], Pipeline] = {}
        self._called: dict[tuple[str, Pipeline, str], Called | None] = {}
        self._reached: set[str] = set()
        self._guarded: list[_Trial] = []
        """The trials that show a finding only for some arguments."""
        self._numbers = count()
        self._queue = [_Trial(False, 0, 0, next(self._numbers), {}, 0)]
        self._is_exhaustive = True

    def run(self) -> None:
        summary, activities = self._summary, self._replays.activities
        self._rows = {defined.path: SingleFailure(defined.path, None) for defined in activities}
        try:
            self._try_while(self._allowance, deeper=False)
            has_tried_pairs = not self._queue or self._queue[0].is_deeper
            if has_tried_pairs:
                is_curious = any(defined.path not in self._reached for defined in activities)
                self._try_while(budget.DEEPER_ACTIVITIES // (1 if is_curious else 5), deeper=True)
            self._try_other_arguments()
        finally:
            summary.rows = list(self._rows.values())
        is_exhaustive = self._is_exhaustive and not self._queue
        summary.is_open |= not is_exhaustive and (summary.context.need is Need.VALUE or not summary.results)
        unseen = [defined.path for defined in activities if defined.path not in self._reached]
        if not has_tried_pairs:
            summary.leave(f"There were too many runs to try every scenario of {self._queue[0].size} or more entries.")
        elif is_exhaustive:
            summary.unreachable = unreachable_findings(activities, self._reached)
        elif unseen and summary.context.need is Need.REPORT:
            summary.leave(f"No trial reached {names(unseen, 'or')}, but not every combination was tried.")

    def _try_while(self, allowance: int, *, deeper: bool) -> None:
        replays = self._replays
        limit, lifted = replays.spent + allowance, replays.parameters.lifted
        while self._queue and replays.spent < limit and (deeper or not self._queue[0].is_deeper):
            trial = heapq.heappop(self._queue)
            proof = replays.run(trial.entries, lifted)
            if _misses_the_point(trial, proof.record):
                # An assumption leans away from a Fail, and so may dodge the very branch that is to be tried.
                earlier = {path: entry for began, path, entry in trial.assumed if began < trial.since}
                trial = trial._replace(entries={**earlier, **trial.entries})
                proof = replays.run(trial.entries, lifted)
                self._is_exhaustive &= not _misses_the_point(trial, proof.record)
            if halted := proof.record.halted:
                self._is_exhaustive = False
                self._summary.leave(f"A trial run was cut short: {halted.problems[0].message}.")
            elif trial.passages and proof.record.constraints.is_contradicted:
                self._make_room(trial, proof.record)
            else:
                self._branch_out(trial, proof.record, self._observe(trial, proof))

    def _make_room(self, trial: _Trial, record: Record) -> None:
        """Turn what the pipeline assumed of its parameters after a call began, and before the callee could choose."""
        for run, changes in self._other_choices(record).items():
            if run.began > trial.since and self._replays.relevance.goes_by_parameters(run.activity):
                for change in changes:
                    self._queue_up(trial, run, change, trial.assumed, is_fresh=False)

    def _try_other_arguments(self) -> None:
        """Show the findings for the other arguments too. A caller may rule out those that they were first shown for."""
        replays = self._replays
        limit = replays.spent + budget.DEEPER_ACTIVITIES
        others = [way for way in self._summary.results if way.result.succeeds and way.entries and not way.failures]
        for trial, other in product(self._guarded, others):
            if replays.spent < limit and other.entries.keys().isdisjoint(trial.entries):
                proof = replays.run({**trial.entries, **other.entries}, replays.parameters.lifted)
                if not (proof.record.halted or proof.record.constraints.is_contradicted):
                    self._observe(trial._replace(entries=proof.entries), proof)

    def _observe(self, trial: _Trial, proof: Proof) -> bool:
        """Add what a run shows to the summary. Return whether it went somewhere new."""
        replays, summary, record = self._replays, self._summary, proof.record
        way = replays.way(proof, self._guard(record), self._pins(proof))
        if (way.result.succeeds or not way.failures) and summary.wants_result(way.result, way.guard):
            summary.results.append(way)
            # The way keeps what a callee assumed against it, so no caller can take it to see that value.
            summary.is_open |= record.constraints.is_contradicted and holds_unknown(way.result.returned)
        if not way.result.succeeds and summary.context.need is Need.FAILURE and is_new(summary.failures, way.guard):
            summary.failures.append(way)
        known = sum(map(len, summary.shown.values()))
        for kind in FindingKind:
            for run in evidence(record, kind):
                self._show(kind, run.activity, run.path, proof, way)
        for run in own_runs(record):
            if called := self._called_by(run):
                self._take_over(run, called, trial, proof, way)
        if way.guard and trial.entries and known < sum(map(len, summary.shown.values())):
            self._guarded.append(trial)
        if list(trial.entries.values()) == [FAIL] and (path := next(iter(trial.entries))) in replays.plain_paths:
            self._rows[path] = replays.row(path, replays.run(trial.entries).record if proof.parameters else record)
        before = len(self._reached)
        self._reached |= started_paths(record)
        return len(self._reached) > before

    def _show(self, kind: FindingKind, about: Activity, path: str, proof: Proof, way: Way) -> None:
        def shows(record: Record) -> ActivityRun | None:
            return next((run for run in evidence(record, kind) if run.path == path), None)

        if self._summary.wants(FindingKey(kind, about), way):
            way, record = self._simplest(proof, way, shows)
            self._replays.show(kind, shows(record) or record.runs[0], record, way)

    def _take_over(self, call: ActivityRun, called: Called, trial: _Trial, proof: Proof, way: Way) -> None:
        """Add the findings of a called pipeline for which this run leaves room."""
        summary, path, inner = self._summary, call.path, called.summary

        def made(record: Record) -> ActivityRun | None:
            is_alike = self._replays.result_of(record).key == way.result.key
            return next((run for run in own_runs(record) if is_alike and run.path == path and run.children), None)

        def unnoticed(record: Record) -> ActivityRun | None:
            return (run := made(record)) and unnoticed_failure(run)

        is_hidden = way.result.succeeds and not called.waits and unnoticed_failure(call)
        if is_hidden and summary.wants(FindingKey(FindingKind.HIDDEN_FAILURE, call.activity, True), way):
            simplest, record = self._simplest(proof, way, unnoticed)
            self._replays.show(FindingKind.HIDDEN_FAILURE, unnoticed(record) or call, record, simplest)
        for passage, findings in inner.passages.items():
            is_free = _is_free(passage, called) and not (passage.result and call.error)
            # A finding that needs no entry gets no trial of its own, and shows wherever the call is left alone.
            is_plain = not (passage.guard or findings[0][1].way.inside(path, pinned=True) or path in trial.passages)
            is_open = is_free or (is_plain and not call.error) or trial.passages.get(path) == passage
            has_room = is_open and (way.result.succeeds or not passage.result)
            if has_room and (wanted := [each for each in findings if summary.wants(each[0], way)]):
                simplest = self._simplest(proof, way, made)[0] if is_free else way
                summary.take_over(wanted, definition_of(call), path, simplest, pinned=called.is_entangled)

    def _simplest(self, proof: Proof, way: Way, shows: Callable[[Record], object]) -> tuple[Way, Record]:
        """A way with values in place of its choices about parameters, and defaults wherever they will do."""
        replays = self._replays
        if way.guard and (values := replays.parameters.meeting(way.guard, proof.parameters)) != proof.parameters:
            valued = replays.run(proof.entries, values)
            proof = valued if shows(valued.record) else proof
            for path in [path for path in proof.entries if path in way.pins]:
                fewer = replays.run({each: x for each, x in proof.entries.items() if each != path}, proof.parameters)
                proof = fewer if shows(fewer.record) else proof
        proof = replays.with_fewest_parameters(proof, shows)
        return replays.way(proof, way.guard, way.pins, way.result), proof.record

    def _guard(self, record: Record) -> Answers:
        names = self._replays.parameters.names
        return tuple(each for each in record.constraints.answers() if subject_of(each[0], names)) if names else ()

    def _pins(self, proof: Proof) -> Entries:
        """The choices that follow from parameters, or all of them if the return value matters."""
        record, relevance = proof.record, self._replays.relevance
        choices = {run.path: (run, entry) for run, entry in assumed_choices(record)}
        if proof.entries:
            chosen = ((run, proof.entries.get(run.path)) for run in record.runs if run.activity.branches)
            choices |= {run.path: (run, entry) for run, entry in chosen if entry and entry.choose is not UNSET}
        return {
            path: entry
            for path, (run, entry) in choices.items()
            if self._summary.context.need is Need.VALUE or relevance.goes_by_parameters(own_run_at(run).activity)
        }

    def _called_by(self, run: ActivityRun) -> Called | None:
        if run.activity.role is not Role.CALL or not run.children:
            return None
        frame = run.children[-1].frame
        # A definition that a task is given is read anew in each run.
        child = self._children.setdefault((run.activity, frame.pipeline.name), frame.pipeline)
        if (key := (run.path, child, repr(frame.parameters))) not in self._called:
            waits = self._replays.pipeline.system.explorer.waits_for_callee(run)
            called = self._replays.calls.summarise(run.activity, run.scope.segments, child, frame.parameters, waits)
            self._called[key] = called
            self._is_exhaustive &= not (called and called.summary.is_open)
        return self._called[key]

    def _branch_out(self, trial: _Trial, record: Record, is_fresh: bool) -> None:
        assumed = [(run.began, run.path, entry) for run, entry in assumed_choices(record)]
        runs, passes, choices = own_runs(record), Counter[str](), self._other_choices(record)
        for index, run in enumerate(runs):
            if run.began <= trial.since or not run.started or run.status == INACTIVE:
                continue
            if (state := self._states.before(run, runs[:index], trial.entries)) is not None:
                if (state := (state, self._unsettled(runs[:index], run))) in self._seen:
                    return
                self._seen.add(state)
            for change in (*self._failures(run, passes), *choices.get(run, ()), *self._results(run)):
                if not change.entries.keys() <= trial.entries.keys():
                    self._queue_up(trial, run, change, assumed, is_fresh)

    def _unsettled(self, earlier: list[ActivityRun], run: ActivityRun) -> frozenset[object]:
        """What has happened before a run, and would be a new finding if the pipeline went on to succeed."""
        shown, found = self._summary.shown, set[object]()
        for each in earlier:
            called = self._called_by(each)
            has_failed = each.error is not None and each.ended <= run.began
            if has_failed or (called and not called.waits and unnoticed_failure(each)):
                found |= {FindingKey(FindingKind.HIDDEN_FAILURE, each.activity, not has_failed)} - shown.keys()
            if called and any(key not in shown and self._summary.seeks(key) for key in called.summary.passed_on):
                found.add((each.activity, tuple(x.path for x in each.children[-1].walk() if x.started)))
        return frozenset(found)

    def _queue_up(self, trial: _Trial, run: ActivityRun, change: _Change, assumed: _Assumed, is_fresh: bool) -> None:
        size, failures = trial.size + 1, trial.failures + sum(bool(x.outcome) for x in change.entries.values())
        is_deeper = (size > _PAIR + 1 or failures > _PAIR or (size > _PAIR and _is_repeat(run))) and not is_fresh
        if is_deeper and len(self._queue) > budget.DEEPER_ACTIVITIES:
            self._is_exhaustive = False
            return
        is_inside = any(path.startswith(f"{run.path}/") for path in change.entries)
        passages = {**trial.passages, run.path: change.passage} if is_inside else trial.passages
        entries, number = {**trial.entries, **change.entries}, next(self._numbers)
        heapq.heappush(self._queue, _Trial(is_deeper, size, failures, number, entries, run.began, assumed, passages))

    def _failures(self, run: ActivityRun, passes: Counter[str]) -> Iterator[_Change]:
        given = self._given.best(run.scope.segments, run.name) if self._given.candidates(run.name) else None
        if run.forced or (given is not None and given.outcome):
            return
        in_any_pass = path_in_any_pass(run)
        passes[in_any_pass] += 1
        if passes[in_any_pass] > _MOST_PASSES:
            self._is_exhaustive = False
            return
        for path in dict.fromkeys([in_any_pass, run.path] if passes[in_any_pass] == 1 else [run.path]):
            yield from (_Change({path: entry}) for entry in ways_to_fail(run))

    def _other_choices(self, record: Record) -> dict[ActivityRun, list[_Change]]:
        """For each of the top pipeline's runs, the entries that would turn what was assumed at it."""
        found: dict[ActivityRun, list[_Change]] = {}
        for assumption in (each for each in record.assumptions if each.run.frame is record.root):
            is_bound = assumption.ruled_out and not self._only_follows_a_callee(assumption.run, record)
            for entry in assumption.alternatives:
                is_choice = entry.outcome is None and (entry.choose is not UNSET or entry.output is not UNSET)
                if is_choice and not (is_bound and entry in assumption.ruled_out):
                    found.setdefault(assumption.run, []).append(_Change({assumption.run.path: entry}))
        return found

    def _only_follows_a_callee(self, choice: ActivityRun, record: Record) -> bool:
        """Whether a choice was settled by what a callee assumed, though that callee ends alike either way."""
        origins = self._replays.relevance.origins
        earlier = (run for run in own_runs(record) if run.began < choice.began)
        related = [self._called_by(run) for run in earlier if origins(run.activity) & origins(choice.activity)]
        is_idle = [called is not None and not _is_varied(called) for called in related]
        # With a choice of its own among them, the answers that remain cannot be told apart from those that do not.
        self._is_exhaustive &= all(is_idle) or not any(is_idle)
        # A summary keeps whatever the pipelines below its own assumed, so their other answers are never tried.
        reasons = record.constraints.reasons(made.question) if (made := record.decisions.get(choice)) else ()
        self._is_exhaustive &= all(is_idle) or all(each.frame.depth < 2 for each in reasons)
        return bool(related) and all(is_idle)

    def _results(self, call: ActivityRun) -> Iterator[_Change]:
        """The other ways in which a call can go, by the summary of what it calls."""
        if (called := self._called_by(call)) is None:
            return
        inner, pinned = called.summary, called.is_entangled
        for way in inner.results if _is_varied(called) else inner.failures:
            yield _Change(way.inside(call.path, pinned=pinned))
        for passage, findings in inner.passages.items():
            if not _is_free(passage, called) and any(self._summary.wants(key) for key, _ in findings):
                yield _Change(findings[0][1].way.inside(call.path, pinned=True), passage)


def _is_varied(called: Called) -> bool:
    return called.waits and len({way.result.key for way in called.summary.results}) > 1


def _is_free(passage: Passage, called: Called) -> bool:
    """Whether any run of the callee, or any that succeeds, asks the same of the caller as the passage's findings."""
    successes = {way.result.key for way in called.summary.results if way.result.succeeds}
    return not passage.guard and (passage.result is None or len(successes) == 1)


def _misses_the_point(trial: _Trial, record: Record) -> bool:
    return bool(trial.entries) and not record.halted and next(reversed(list(trial.entries))) not in record.applied


def _is_repeat(run: ActivityRun) -> bool:
    return any(segment.number for segment in run.scope.segments)


def ways_to_fail(run: ActivityRun) -> list[Override]:
    """One entry for each way in which an activity's failure can be caught."""
    catcher = next((outer for outer in run.enclosing() if outer.activity.kind.catches), None)
    return (catcher and catcher.frame.pipeline.system.explorer.distinct_failures(run)) or [FAIL]
