"""What all systems share: the clock, the scenario, and the writing of the record."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, cast

from leafwise.model import limits
from leafwise.model.activity_type import Role
from leafwise.model.paths import PatternTable
from leafwise.model.pipeline import Activity, Branch, FindPipeline
from leafwise.model.problems import InputError
from leafwise.model.scenario import INSTANT, NO_OVERRIDE, Outcome, Override
from leafwise.model.status import SKIPPED, Tone, tone_of
from leafwise.model.structure import structural_problems
from leafwise.model.values import Value
from leafwise.runtime.plans import Plans
from leafwise.runtime.record import (
    ActivityRun,
    Assumption,
    Attempt,
    EventKind,
    Failure,
    Note,
    PipelineRun,
    Record,
    ScopeRun,
)
from leafwise.runtime.recursion import CallGate, calls_itself, cycle_to
from leafwise.runtime.scheduler import Process, Scheduler, Signal
from leafwise.runtime.unknowns.decisions import Decisions

if TYPE_CHECKING:
    from leafwise.model.replay import Recorded
    from leafwise.runtime.data import LocalData
    from leafwise.runtime.unknowns.constraints import Constraints

T = TypeVar("T")

# Looking a member up in its enum takes five times as long as reading a global.
_START, _END, _WORK, _GOOD = EventKind.START, EventKind.END, Role.WORK, Tone.GOOD
CHECK_EVERY = 64
_MANY_CALLS = 1000


class DatabaseInUseError(Exception):
    """Ends a probe: it needs a database, which the real run may have changed and it must not."""


class Engine:
    def __init__(
        self,
        record: Record,
        find: FindPipeline,
        plans: Plans,
        data: LocalData | None = None,
        should_stop: Callable[[], bool] | None = None,
    ) -> None:
        self.record = record
        self.find = record.find = find
        self.plans = plans
        self.data = data
        self.may_use_databases = True
        self.scheduler = Scheduler()
        self.overrides = PatternTable(record.scenario.activities, record.root.pipeline, find)
        self.decisions = Decisions()
        self.replay = record.scenario.replay
        self.rerun = record.scenario.rerun
        self.key_prefix = ""
        """Tells a rerun's unknown outputs from those that it takes over."""
        self.count = 0
        """Activity runs so far."""
        self.counted: dict[int, Value] = {}
        """The large values that `keep` has been told of, by identity."""
        self.gate: CallGate = lambda frame, process: process
        self._kept = 0
        self._states: dict[type, object] = {}
        self._should_stop = should_stop

    @cached_property
    def constraints(self) -> Constraints:
        return self.record.constraints

    def state(self, kind: type[T]) -> T:
        """This run's one instance of a class, in which a system keeps what it counts across all of its pipelines."""
        if kind not in self._states:
            self._states[kind] = kind()
        return cast(T, self._states[kind])

    def override_for(self, scope: ScopeRun, activity: Activity) -> Override:
        """How an activity that is about to start should turn out."""
        override = base = self.rerun.entry(scope, activity) if self.rerun else activity.simulate or NO_OVERRIDE
        if self.replay and (recorded := self.replay.entry(scope.prefix + activity.name)):
            override = base = recorded
            scope.mark_volatile()  # The next pass has its own entries, so it is no repeat.
        if self.overrides.entries and self.overrides.candidates(activity.name):
            patterns = self.overrides.matching(scope.segments, activity.name)
            self.record.applied.update(patterns)
            override = self.overrides.entries[patterns[-1]].over(base) if patterns else override
        return override

    def starts_in_replay(self, scope: ScopeRun, activity: Activity, edges_hold: bool) -> bool:
        """Whether an activity whose upstreams have ended starts. The record wins over its edges."""
        entry = self.replay.entry(scope.prefix + activity.name) if self.replay else None
        return entry.recorded.status != SKIPPED if entry and entry.recorded else edges_hold

    def entry_at_start(self, run: ActivityRun, entry: Override) -> Override:
        """The entry of a replayed activity that has begun. An importer writes it only now, when it can be evaluated."""
        return entry

    def hold(self, run: ActivityRun, recorded: Recorded, failure: Failure | None) -> Recorded:
        """The ending that a replayed activity is held to, where the rules gave `failure`. An importer looks at both."""
        return recorded

    def wait_until(self, time: float | None) -> Process[None]:
        """Wait for a recorded time, if there is one and it is still to come."""
        if time is not None and time > self.scheduler.now + INSTANT:
            yield time - self.scheduler.now

    def leave_running(self, run: ActivityRun) -> Process[None]:
        """Never end a replayed activity, as its record does not."""
        self.record.endless.append((run, "It was still running when the record was saved."))
        yield Signal()

    def run_frame(self, frame: PipelineRun) -> Process[None]:
        """Run a pipeline. If it has a caller, it shows inside that activity."""
        pipeline, caller = frame.pipeline, frame.caller
        if problems := self.plans.cached(structural_problems, pipeline):
            raise InputError(*problems)
        if caller is not None:
            self._check_depth(frame, caller)
        if frame is not self.record.root:
            self.record.frames.append(frame)
        frame.start = self.scheduler.now
        self._open(frame.body)
        stand_in = self.plans.stand_in and self.plans.stand_in(self, frame)
        process = stand_in or pipeline.system.rules.run_pipeline(self, frame)
        yield from process if frame is self.record.root else self.gate(frame, process)
        if frame.end is None:
            frame.end = self.scheduler.now

    def open_scope(self, owner: ActivityRun, branch: Branch, number: int | None = None, item: Value = None) -> ScopeRun:
        scope = ScopeRun(owner.scope.frame, owner, branch)
        scope.number, scope.item = number, item
        self._open(scope)
        return scope

    def close_scope(self, scope: ScopeRun, failure: ActivityRun | None) -> None:
        scope.failure, scope.end, scope.ended = failure, self.scheduler.now, len(self.record.events)

    def begin(self, scope: ScopeRun, index: int) -> ActivityRun:
        """Record that the activity at `index` starts. The debugger stops just before this."""
        run = self._new_run(scope, index)
        self.record.events.append((_START, run.start, run, None))
        return run

    def finish(self, run: ActivityRun, status: str, output: Value = None, error: Failure | None = None) -> None:
        if self.replay:
            is_work_done = run.activity.role is _WORK and run.forced is None and tone_of(status) is _GOOD
            for text in self.replay.assumptions(run.path, is_work_done=is_work_done):
                self.assume(run, text)
        events, now = self.record.events, self.scheduler.now
        events.append((_END, now, run, None))
        run.status, run.output, run.error, run.end, run.ended = status, output, error, now, len(events)
        if error is not None:
            self.record.failures.append(run)

    def skip(self, scope: ScopeRun, index: int, status: str, blockers: tuple[ActivityRun, ...] = ()) -> ActivityRun:
        """Record that an activity does not run, because of its edges to `blockers`, or else because it is forced."""
        run = self._new_run(scope, index)
        run.status, run.end, run.ended = status, run.start, run.began
        run.forced = None if blockers else Outcome.SKIP
        self.record.events.append((EventKind.SKIP, run.start, run, blockers))
        return run

    def retry(self, run: ActivityRun, start: float, end: float, error: Failure, wait: float = 0) -> None:
        """Record a failed attempt, to be followed by another `wait` seconds after its end."""
        if len(run.retries) >= limits.RETRIES:
            raise over_limit(run.activity, f"it is retried over the limit of {limits.RETRIES:,} times", "retry less")
        attempt = Attempt(start, end, error, self.next_cursor, end + wait)
        run.retries += (attempt,)
        self.record.events.append((EventKind.RETRY, self.scheduler.now, run, attempt))
        self.spend(run.activity)

    def note(self, run: ActivityRun, text: str) -> None:
        """Record why something was decided, as a sentence."""
        run.notes += (Note(text, self.next_cursor),)
        self.record.events.append((EventKind.NOTE, self.scheduler.now, run, text))

    def assume(
        self, run: ActivityRun, text: str, *alternatives: Override, ruled_out: tuple[Override, ...] = ()
    ) -> None:
        """Record an assumption, as a sentence, and the entries that would change it."""
        assumption = Assumption(run, text, alternatives, self.next_cursor, ruled_out)
        self.record.assumptions.append(assumption)
        self.record.events.append((EventKind.ASSUME, self.scheduler.now, run, assumption))

    @property
    def next_cursor(self) -> int:
        """The cursor just after the next event."""
        return len(self.record.events) + 1

    def spend(self, activity: Activity) -> None:
        """Count one activity run against the limit, and give way if the run is to be interrupted."""
        self.count += 1
        if self.count % CHECK_EVERY:
            return
        if self.count > limits.ACTIVITY_RUNS:
            raise self._too_many_runs(activity)
        if self._should_stop is not None and self._should_stop():
            message = f"the run was interrupted at '{activity.name}'"
            raise InputError.at(activity.place.position, "interrupted", message, "what ran until then is shown")

    def keep(self, size: int) -> None:
        """Count bytes that stay in the record."""
        self._kept += size
        if self._kept > limits.KEPT_BYTES:
            megabytes = limits.KEPT_BYTES >> 20
            raise limits.LimitExceededError(f"the values that the run keeps are over the limit of {megabytes} MB")

    def _new_run(self, scope: ScopeRun, index: int) -> ActivityRun:
        activity, record = scope.branch.activities[index], self.record
        self.spend(activity)
        run = scope.runs[index] = ActivityRun(activity, scope, self.scheduler.now, len(record.events) + 1)
        record.runs.append(run)
        return run

    def _open(self, scope: ScopeRun) -> None:
        scope.began, scope.start = len(self.record.events), self.scheduler.now
        if (owner := scope.owner) is not None:
            if isinstance(owner.children, list):
                owner.children.append(scope)
            else:
                owner.children = [scope]

    def _check_depth(self, frame: PipelineRun, caller: ActivityRun) -> None:
        if frame.depth > limits.CALL_DEPTH:
            message = f"calls are nested over the limit of {limits.CALL_DEPTH} deep"
            raise _blaming_recursion(frame, message) or over_limit(caller.activity, message, "nest fewer calls")

    def _too_many_runs(self, activity: Activity) -> InputError:
        message, frames = f"the run is over the limit of {limits.ACTIVITY_RUNS:,} activity runs", self.record.frames
        latest = frames[-_MANY_CALLS:] if len(frames) > _MANY_CALLS else []
        recursion = next(filter(None, (_blaming_recursion(frame, message) for frame in reversed(latest))), None)
        fix = "check that its loop can end, or give it fewer passes with 'choose' in a scenario"
        return recursion or over_limit(activity, message, fix)


def _blaming_recursion(frame: PipelineRun, message: str) -> InputError | None:
    """The error for a limit, at the call that closes a cycle, if there is one at or above this run."""
    while frame.caller is not None:
        if cycle := cycle_to(frame):
            fix = "put the call under a condition that ends the recursion"
            return over_limit(frame.caller.activity, f"{calls_itself(cycle)}, and {message}", fix)
        frame = frame.caller.frame
    return None


def over_limit(activity: Activity, message: str, fix: str) -> InputError:
    return InputError.at(activity.place.position, "limit", f"at '{activity.name}', {message}", fix)
