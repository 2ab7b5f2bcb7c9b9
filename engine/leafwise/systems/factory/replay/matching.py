"""Giving each row its path, by running the pipeline once and handing every activity its row as it comes up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from leafwise.model.activity_type import Role
from leafwise.model.conversion import convert
from leafwise.model.paths import defined_activities
from leafwise.model.pipeline import Activity, FindPipeline, called_by
from leafwise.model.replay import Recorded, Replay
from leafwise.model.scenario import UNSET, Override
from leafwise.model.status import CANCELLED, FAILED, IN_PROGRESS, INACTIVE, NOT_RUN, SKIPPED, SUCCEEDED
from leafwise.model.timespan import read_seconds
from leafwise.model.values import as_object, holds_unknown, shorten
from leafwise.runtime.engine import Engine
from leafwise.runtime.plans import Plans
from leafwise.runtime.record import ActivityRun, Failure, PipelineRun, Record, ScopeRun
from leafwise.runtime.replaying import differing
from leafwise.systems.factory.replay.computed import Computed
from leafwise.systems.factory.replay.containers import deciding_value
from leafwise.systems.factory.replay.entries import Clock
from leafwise.systems.factory.replay.fields import SECURE
from leafwise.systems.factory.replay.input_changes import InputChanges
from leafwise.systems.factory.replay.inputs import FAULT, InputPlan, Leaves
from leafwise.systems.factory.replay.notes import GUESS, GUESSED, NO_CHILD, NO_OUTPUT, PASSED_OVER, STALE, ReplayNotes
from leafwise.systems.factory.replay.passes import Passes, ReachedActivity
from leafwise.systems.factory.replay.pools import SLACK, RecordedActivity, retries_of
from leafwise.systems.factory.replay.rows import ActivityRow, RecordedRun, row_key
from leafwise.systems.factory.rules.run_state import RunState

_ANY_ENDING = Recorded(SUCCEEDED)

FindChild = Callable[[RecordedRun, ActivityRow, str], RecordedRun | None]


class _Open(NamedTuple):
    """An activity that has its row and has not ended."""

    site: ReachedActivity
    execution: RecordedActivity
    plan: InputPlan
    leaves: Leaves
    is_late: bool
    """A container in a pass settles on its row only when it ends, so until then it has no times."""


class Matcher(Engine):
    """An engine that writes its scenario as it goes. The rules run freely in it, and then the record overrules them."""

    def __init__(
        self, record: Record, find: FindPipeline, run: RecordedRun, passes: Passes, find_child: FindChild
    ) -> None:
        super().__init__(record, find, Plans())
        self.passes, self.notes, self.clock = passes, ReplayNotes(), Clock(run.began)
        self.entries: dict[str, Override] = {}
        self.released: dict[str, Override] = {}
        self.guesses: dict[str, str] = {}
        self.run_ids = {"": run.id} if run.id else {}
        self.replay = Replay(self.entries, guesses=self.guesses)
        record.run_ids = self.run_ids
        self._find_child = find_child
        self._computed, self._inputs = Computed(passes, self.notes), InputChanges(passes, self.notes, find)
        self._runs: dict[str, tuple[RecordedRun, str | None]] = {}
        """Each recorded run with its status, by the prefix of its paths."""
        self._open_runs: dict[tuple[ScopeRun, Activity], _Open] = {}
        self._frames: dict[PipelineRun, tuple[RecordedRun, str | None] | None] = {}
        self._conditions: dict[ActivityRun, list[bool | None]] = {}
        self._around: dict[ActivityRun, tuple[tuple[ScopeRun, ...], bool]] = {}
        self._has_revised = False
        """Whether an activity ran under another entry than the one that it was left with."""
        self._enter("", run, may_be_unfinished=True)

    @property
    def ran_as_replay(self) -> bool:
        """Whether its record is the one that a replay would write, as each entry was final before it was used."""
        is_unfinished = self.record.halted or self.record.root.end is None or self._open_runs
        # To word a difference it traces secrets, and the record would keep what was true only halfway through.
        return not (is_unfinished or self._has_revised or self.decisions.made or self.notes.differences)

    def result(self) -> Replay:
        """What the run has found, once it is over."""
        run, status = self._runs[""]
        for opened in self._open_runs.values():
            opened.execution.is_taken = True
        for frame, found in self._frames.items():
            if found and not self.record.halted:
                self._report_unplaced(frame, found[0])
        root = self.record.root
        has_lost_failure = any(each.is_unplaced_failure for each in self.notes.differences)
        if status is None and has_lost_failure and not run.lacks_rows and run.ends_in_failure:
            status = FAILED  # The leaves cannot tell, as they lack that failure.
        if status in (SUCCEEDED, FAILED) and root.status not in (status, IN_PROGRESS) and not run.lacks_rows:
            self.notes.differ(float("inf"), differing("", status, root.status))
        ending = Recorded(status, 1, run.error, run.end and self.clock.at(run.end)) if status else None
        differences = self.notes.differences
        if run.is_paged and not run.lacks_rows and any(each.recorded == NOT_RUN for each in differences):
            self.notes.gap("", "The record is in pages. If one of them was not saved, that explains a missing row.")
        return Replay(
            self.entries, self.released, ending, run.id, differences, self.notes.gaps, self.guesses, self.run_ids
        )

    def starts_in_replay(self, scope: ScopeRun, activity: Activity, edges_hold: bool) -> bool:
        frame = scope.frame
        if frame not in self._frames:
            self._frames[frame] = self._runs.get(frame.body.prefix)
        if (found := self._frames[frame]) is None:
            return edges_hold
        run, status = found
        site = self._site(scope, activity, run)
        plan = self.passes.plan(activity)
        leaves = plan.computed(site.state) if edges_hold else {}
        may_look = edges_hold or not site.passes or site.path in self.passes.pinned
        execution, is_guess = self.passes.find(site, leaves) if may_look else (None, False)
        if execution is None:
            return self._without_row(site, status, edges_hold)
        if execution.last.status == SKIPPED and not edges_hold:
            self.passes.take(site, execution)
            return False
        if not edges_hold:
            self._differ(site, execution.last.status, SKIPPED, "its edges do not hold")
        if is_guess and activity.role in (Role.WORK, Role.CALL):
            self.guesses[site.path] = GUESS
            self.notes.lacks(GUESSED, activity.name, site.path)
        if not activity.branches:
            self.passes.take(site, execution)
        if execution.last.status == IN_PROGRESS and status not in (IN_PROGRESS, CANCELLED):
            execution.is_taken = True
            self.notes.lacks(STALE, activity.name, site.path)
            return True
        if execution.last.status == IN_PROGRESS and status == CANCELLED:
            execution.last.status = CANCELLED
        self._open_runs[scope, activity] = _Open(site, execution, plan, leaves, bool(activity.branches and site.passes))
        return True

    def override_for(self, scope: ScopeRun, activity: Activity) -> Override:
        if (opened := self._open_runs.get((scope, activity))) is None:
            return self.entries.get(scope.prefix + activity.name) or super().override_for(scope, activity)
        scope.mark_volatile()
        site, execution, plan, leaves, is_late = opened
        if not plan.reads_variables and _is_plain_success(activity, execution) and plan.fits(leaves, execution.leaves):
            entry = self.entries[site.path] = self.clock.success(execution.last)  # Nothing can change before it starts.
            return entry
        return Override(start=None if is_late else self.clock.at(execution.start), recorded=_ANY_ENDING)

    def entry_at_start(self, run: ActivityRun, entry: Override) -> Override:
        if entry.recorded is not _ANY_ENDING or (opened := self._open_runs.get((run.scope, run.activity))) is None:
            return entry
        site, execution, plan, leaves, is_late = opened
        entry = self._write(site, execution, plan.computed(site.state) if plan.reads_variables else leaves)
        return entry._replace(start=None, recorded=_ANY_ENDING) if is_late and not entry.tries else entry

    def hold(self, run: ActivityRun, recorded: Recorded, failure: Failure | None) -> Recorded:
        site, execution, _, _, is_late = self._open_runs.pop((run.scope, run.activity))
        if run.activity.branches:
            used = self.entries[site.path]
            execution = self.passes.for_container(site, execution, self._now, failure is not None)
            self.passes.take(site, execution)
            recorded, start = self.clock.recorded(execution), self.clock.at(execution.start)
            self.entries[site.path] = self.entries[site.path]._replace(start=start, recorded=recorded)
            if site.path in self.released:
                self.released[site.path] = self.released[site.path]._replace(start=start)
            if run.activity.kind.repeats:
                self._compare_passes(site, run, execution)
            self._has_revised |= is_late or self.entries[site.path] != used
        if run.activity.inactive_as:
            simulated, failure = INACTIVE, None
        else:
            simulated = failure.status if failure else SUCCEEDED
        if simulated == recorded.status or (failure and execution.last.has_failed):
            return recorded
        is_unrecorded = any(self._lacks_rows(child.frame) for child in run.children[-1:])
        if not (is_unrecorded or recorded.status in (CANCELLED, IN_PROGRESS)):
            reason = shorten(failure.reason or failure.shown, 200).rstrip(".") if failure and not failure.cause else ""
            self._differ(replace(site, now=self._now), recorded.status, simulated, reason and f"“{reason}”")
        return recorded

    def close_scope(self, scope: ScopeRun, failure: ActivityRun | None) -> None:
        super().close_scope(scope, failure)
        if (loop := scope.owner) and loop.activity.kind.repeats:
            value, is_sure = deciding_value(loop.activity, RunState(self.record, loop.scope))
            self._conditions.setdefault(loop, []).append(value if is_sure and isinstance(value, bool) else None)

    @property
    def _now(self) -> float:
        return self.clock.epoch + self.scheduler.now

    def _lacks_rows(self, frame: PipelineRun) -> bool:
        return (found := self._frames.get(frame)) is not None and found[0].lacks_rows

    def _enter(self, prefix: str, run: RecordedRun, *, may_be_unfinished: bool) -> None:
        statuses = {row.status for row in run.all_rows()}
        status = run.status or next((each for each in (IN_PROGRESS, CANCELLED) if each in statuses), None)
        self._runs[prefix] = run, None if status == IN_PROGRESS and not may_be_unfinished else status
        self.notes.describe(run, status, prefix[:-1])

    def _site(self, scope: ScopeRun, activity: Activity, run: RecordedRun) -> ReachedActivity:
        passes, is_parallel = self._passes_around(scope)
        path = scope.prefix + activity.name
        return ReachedActivity(RunState(self.record, scope), activity, path, run, self._now, passes, is_parallel)

    def _passes_around(self, scope: ScopeRun) -> tuple[tuple[ScopeRun, ...], bool]:
        """List the passes that a scope is in, innermost first, and tell whether any runs beside others."""
        if (owner := scope.owner) is None or scope is scope.frame.body:
            return (), False
        if (found := self._around.get(owner)) is None:
            passes, is_parallel = self._passes_around(owner.scope)
            found = self._around[owner] = passes, is_parallel or _is_parallel(owner.activity)
        return found if scope.number is None else ((scope, *found[0]), found[1])

    def _differ(self, site: ReachedActivity, recorded: str, simulated: str, reason: str = "") -> None:
        if not site.run.lacks_rows:  # A row that is missing could explain any difference.
            self.notes.differ(site.now, differing(site.path, recorded, simulated, reason))

    def _without_row(self, site: ReachedActivity, status: str | None, edges_hold: bool) -> bool:
        if site.passes:
            self.passes.pass_by(site)
        if not edges_hold or site.run.lacks_rows or site.activity.inactive_as:
            return edges_hold
        inner = () if site.passes else site.activity.walk()[1:]
        if count := max((len(self.passes.pool_at(site, each).executions) for each in inner), default=0):
            self._differ(site, NOT_RUN, "started")
            if site.activity.kind.repeats:
                self._keep(site.path, Override(choose=count), Override())
            return True  # It is new or renamed, and the rows inside it still count.
        self._keep(site.path, Override(recorded=Recorded(NOT_RUN if status == IN_PROGRESS else SKIPPED, 0)))
        if status not in (IN_PROGRESS, CANCELLED):
            self._differ(site, NOT_RUN, "started")
        return status == IN_PROGRESS

    def _keep(self, path: str, held: Override, released: Override | None = None) -> None:
        self.entries[path] = held
        if released is not None:
            self.released[path] = released

    def _write(self, site: ReachedActivity, execution: RecordedActivity, leaves: Leaves) -> Override:
        activity, row = site.activity, execution.last
        changes = self._inputs.compare(site, execution, leaves, is_guess=site.path in self.guesses)
        if _is_plain_success(activity, execution):
            entry = self.entries[site.path] = self.clock.success(row)
            return entry
        has_changed = self._inputs.show_edit(site, execution, changes)
        if len(execution.rows) > 1 or row.has_failed:
            self._compare_attempts(site, execution)
        is_given = self._is_given(site, execution)
        if activity.policy.secure_output and not row.output:
            row.output, row.losses = None, (SECURE,)
        held = self.clock.entry(activity, execution, is_given=is_given)
        released = None
        if row.status == SKIPPED:
            self.notes.lacks(PASSED_OVER, activity.name, site.path)
        if is_given and not (row.has_failed or row.status in (IN_PROGRESS, INACTIVE)):
            for kind in row.losses or ([NO_OUTPUT] if row.output is None and not activity.branches else ()):
                self.notes.lacks(kind, activity.name, site.path)
            is_stripped = row.attempt is None and activity.kind.uses_database and row.output
            if is_stripped and not {"value", "firstRow"} & as_object(row.output).keys():
                held = held._replace(partial=True)  # A log may leave out the rows that were read.
        if (has_changed and row.has_failed) or row.status in (CANCELLED, IN_PROGRESS):
            released = Override(start=self.clock.at(execution.start))
        elif not is_given and activity.role is Role.CONTROL:
            released = held._replace(duration=None) if has_changed else None
        if not is_given:
            held, released = self._computed.added(site, execution, held, released)
        self._keep(site.path, held, released)
        return held

    def _is_given(self, site: ReachedActivity, execution: RecordedActivity) -> bool:
        """Whether the last attempt's result is taken from its row, as the rules cannot work it out."""
        activity, row = site.activity, execution.last
        if row.status == SKIPPED:
            return activity.role is not Role.CONTROL
        if activity.role is Role.CALL:
            callee = called_by(activity, site.state.scope.frame.pipeline, self.find)
            child = self._find_child(site.run, row, callee.name if callee else "")
            if child and child.rows and (callee or (not activity.calls and child.name)):
                waits = convert(activity.setting("waitOnCompletion"), "Boolean") is not False
                self._enter(f"{site.path}/", child, may_be_unfinished=row.status == IN_PROGRESS or not waits)
                self.run_ids[f"{site.path}/"] = child.id
                return False
            if not row.has_invalid_expression:
                self.notes.lacks(NO_CHILD, activity.name, site.path)
                return True
        if activity.role is Role.WORK and not row.has_invalid_expression:
            return True
        if (
            row.status != FAILED
            or activity.kind.fails_on_purpose
            or (activity.branches and not row.has_invalid_expression)
        ):
            return False
        value = deciding_value(activity, site.state)[0] if activity.branches else None
        return (value is not FAULT and holds_unknown(value)) or self.passes.plan(activity).is_unknown(site.state)

    def _compare_attempts(self, site: ReachedActivity, execution: RecordedActivity) -> None:
        activity, row, made = site.activity, execution.last, len(execution.rows)
        retries = retries_of(activity)
        if retries is None or site.run.lacks_rows or retries < 0:
            return
        is_retriable = row.status == FAILED and not row.has_invalid_expression
        is_over = self._runs[site.state.scope.frame.body.prefix][1] not in (IN_PROGRESS, CANCELLED)
        # Some records keep only the last attempt, under its number.
        is_early = is_retriable and is_over and activity.policy.retry_if is None and (row.attempt or 0) < retries
        if made > retries + 1 or (made <= retries and is_early):
            self.notes.differ_in(execution.end, site.path, "an attempt count of", str(made), str(retries + 1))

    def _compare_passes(self, site: ReachedActivity, run: ActivityRun, execution: RecordedActivity) -> None:
        """Keep an Until's number of passes only where its condition does not give the same."""
        held, answers = self.entries[site.path], self._conditions.pop(run, [])
        if held.choose is UNSET or not answers or None in answers:
            return
        free = held._replace(choose=UNSET)
        if answers[-1] and not any(answers[:-1]):
            self.entries[site.path] = free
            return
        self.released[site.path] = free
        timeout = read_seconds(run.activity.setting("timeout")) or 0
        is_cut_short = execution.last.status != SUCCEEDED or execution.end - execution.start + SLACK >= timeout
        if any(answers) or not is_cut_short:
            simulated = str(answers.index(True) + 1) if any(answers) else "more"
            self.notes.differ_in(self._now, site.path, "a pass count of", str(len(answers)), simulated)

    def _report_unplaced(self, frame: PipelineRun, run: RecordedRun) -> None:
        defined = {row_key(each.name): each for each in frame.pipeline.walk()}
        for name, rows in run.rows.items():
            if name not in defined:
                path = frame.body.prefix + rows[0].name
                self.notes.unplaced(rows[0].start, path, rows[-1].status, len(rows), False)
                continue
            pool = self.passes.pool(run, defined[name], frame.pipeline)
            left = [each for each in pool.executions if not each.is_taken and each.last.status != SKIPPED]
            if left and not run.lacks_rows:
                places = defined_activities(frame.pipeline, lambda name, caller: None)
                path = frame.body.prefix + next(each.path for each in places if each.activity is defined[name])
                self.notes.unplaced(left[0].start, path, left[0].last.status, len(left), True)


def _is_plain_success(activity: Activity, execution: RecordedActivity) -> bool:
    """Whether this is work that succeeded at once and has its whole output, as most rows are."""
    row = execution.last
    is_whole = bool(row.output) and not row.losses and not (row.attempt is None and activity.kind.uses_database)
    return is_whole and row.status == SUCCEEDED and len(execution.rows) == 1 and activity.role is Role.WORK


def _is_parallel(loop: Activity) -> bool:
    is_sequential = convert(loop.setting("isSequential"), "Boolean") is True
    return loop.kind.visits_items and not is_sequential and loop.setting("batchCount") != 1
