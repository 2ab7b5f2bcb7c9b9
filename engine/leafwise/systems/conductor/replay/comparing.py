"""Comparing an execution with what the rules make of it, and working out what a what-if keeps of each task."""

from __future__ import annotations

import re

from leafwise.explain.reasons import listed, plain
from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity
from leafwise.model.replay import Difference, Gap, Replay
from leafwise.model.scenario import NO_OVERRIDE, UNSET, Outcome, Override
from leafwise.model.spelling import counted
from leafwise.model.status import NOT_RUN
from leafwise.model.values import Value, as_list, as_object, holds_unknown, preview
from leafwise.runtime.record import ActivityRun, PipelineRun
from leafwise.runtime.replaying import differing
from leafwise.runtime.secrets.recognising import without_likely_secrets
from leafwise.systems.conductor import statuses
from leafwise.systems.conductor.expressions.references import work_name
from leafwise.systems.conductor.replay.executions import RecordedTask
from leafwise.systems.conductor.replay.matching import MatchedRun, Matcher, ReachedTask
from leafwise.systems.conductor.rules.flow import EndReason, flow_of, recorded_inputs
from leafwise.systems.conductor.rules.holding import RuledOutcome, RuledOutcomes
from leafwise.systems.conductor.rules.policy import policy_of
from leafwise.systems.conductor.task_types import FORKED, INPUTS, JOINS, is_optional, is_permissive, written_inputs

_BY_CHANCE = re.compile(r"random|Date|UUID|java\.|CPEWF_TASK_ID|\.(taskId|parentWorkflowTaskId|\w+Time)\b")
_SCRIPTS = ("INLINE", "LAMBDA")
_OLD_JOIN = "a branch failed first; only older servers fail the JOIN too"

_STORED = "The output of {} is stored outside the record, or is damaged, so it is unknown."
_NO_CHILD = "The sub-workflow of {} has no record here, so the call shows as one step. --replay adds its execution."
_EARLIER_CHILD = "Only the last attempt of {} shows its sub-workflow."
_BY_HAND = "An operator retried {}; those attempts show with the others."
_SKIPPED = "An operator skipped {}."
_NO_POLICY = "The task definition of {} is not at hand, so its retries were not compared."
_DROPPED = "The server kept no rows of some passes of {}, so those show as empty."


class Comparison:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher, self._outcomes = matcher, matcher.state(RuledOutcomes)
        self._differences: list[tuple[float, Difference]] = []
        self._gaps: list[Gap] = []
        self._lacking: dict[str, dict[str, str]] = {}
        self._is_by_chance: dict[Activity, bool] = {}
        self._outlived: set[ActivityRun] = set()
        self._runs = {run.path: run for run in matcher.record.runs}

    def replay(self) -> Replay:
        matcher, released = self._matcher, {}
        latest = {each.scope: each for each in matcher.reached.values() if each.recorded}
        for path, reached in matcher.reached.items():
            if reached.recorded and (run := self._runs.get(path)):
                released[path] = self._task(reached, reached.recorded, run)
            else:
                released[path] = NO_OVERRIDE
                self._without_row(reached, latest.get(reached.scope))
        for frame, matched in matcher.matched.items():
            self._workflow(frame, matched)
        for text, paths in self._lacking.items():
            names = plain(listed([f"'{name}'" for name in paths], 3))
            self._gaps.append(Gap(next(iter(paths.values())), text.format(names)))
        return Replay(
            matcher.entries,
            released,
            ending=matcher.endings[""].recorded if matcher.endings else None,
            run_id=matcher.root.id,
            differences=[each for _, each in sorted(self._differences, key=lambda pair: pair[0])],
            gaps=self._gaps,
            run_ids=matcher.run_ids,
            endings=matcher.endings,
        )

    def _task(self, reached: ReachedTask, task: RecordedTask, run: ActivityRun) -> Override:
        """Note a task's differences and gaps, and give its entry for a what-if."""
        activity, row, held = reached.task, task.rows[-1], self._matcher.entries[reached.path]
        if row.status == statuses.SKIPPED:
            self._lacks(_SKIPPED, reached)
            return Override(Outcome.SKIP, output=held.output)
        self._compare_inputs(reached, task, run)
        self._compare_order(reached, run)
        if row.output is None and activity.role in (Role.WORK, Role.CALL):
            self._lacks(_STORED, reached)
        has_child = activity.role is Role.CALL and bool(run.children)
        if activity.role is Role.CALL and (not has_child or task.rows[1:]):
            self._lacks(_EARLIER_CHILD if has_child else _NO_CHILD, reached)
        if has_child:
            return held._replace(output=UNSET, tries=held.tries[:-1])
        if activity.role in (Role.WORK, Role.CALL) or (
            activity.type == "WAIT" and row.status not in statuses.CUT_SHORT
        ):
            return self._given(reached, task, run)
        ruled = self._outcomes.by_path.get(reached.path, RuledOutcome())
        if row.status in statuses.CUT_SHORT:
            return Override(start=held.start)
        return self._computed(reached, task, run, ruled)

    def _given(self, reached: ReachedTask, task: RecordedTask, run: ActivityRun) -> Override:
        """The entry for work whose results only the record knows."""
        activity, matcher, row = reached.task, self._matcher, task.rows[-1]
        *failures, last = reached.attempts
        name, pipeline = work_name(activity, recorded_inputs(run)), reached.scope.frame.pipeline
        policy = policy_of(activity, pipeline, name, matcher.plans)
        limit = policy.limit(0)
        is_late = limit is not None and (last.duration or 0) > limit.seconds
        if row.status == statuses.COMPLETED and not (failures or is_late) and activity.role is not Role.CALL:
            return last  # Most tasks end here.
        failures = [each for each in failures if each.outcome]
        allowed, execution = policy.retries + 1, matcher.matched[reached.scope.frame].execution
        is_final = row.status == statuses.COMPLETED_WITH_ERRORS or (
            row.status == statuses.FAILED and not _ends_otherwise(run)
        )
        stops_early = is_final and not policy.total and len(task.rows) < allowed
        if stops_early and row.status == statuses.COMPLETED_WITH_ERRORS and execution.had_retries_left(task):
            # `optional` hides from the record that the error was a terminal one.
            last, stops_early = last._replace(error=last.error and last.error._replace(terminal=True)), False
        if len(failures) >= allowed or stops_early:
            is_by_hand = not stops_early and execution.fields.get("lastRetriedTime")
            if is_by_hand or not policy.is_at_hand:
                self._lacks(_BY_HAND if is_by_hand else _NO_POLICY, reached)
                failures = [*failures, *[last] * allowed][: allowed - 1] if stops_early else failures[: allowed - 1]
            else:
                both = (counted(len(task.rows), "attempt"), f"{'up to' if stops_early else 'at most'} {allowed:,}")
                self._differ(reached, "", *both)
        if row.status == statuses.COMPLETED_WITH_ERRORS and not is_optional(activity):
            self._differ_in_status(reached, row.status, statuses.FAILED, "it is not optional")
        elif last.outcome and row.status == statuses.FAILED and is_optional(activity) and not _ends_otherwise(run):
            self._differ_in_status(reached, row.status, statuses.COMPLETED_WITH_ERRORS, "it is optional")
        if row.status in statuses.CUT_SHORT:
            # It took at least this long, so whatever cut it short still comes first.
            return Override(start=last.start, duration=(last.duration or 0) + 1, tries=tuple(failures))
        if last.outcome:
            return Override(tries=(*failures, last))
        if activity.role is Role.CALL or is_late:
            return Override(tries=(*failures, last._replace(outcome=Outcome.SUCCEED)))
        return last._replace(tries=tuple(failures)) if failures else last

    def _computed(self, reached: ReachedTask, task: RecordedTask, run: ActivityRun, ruled: RuledOutcome) -> Override:
        activity, row, held = reached.task, task.rows[-1], self._matcher.entries[reached.path]
        free, is_by_chance = Override(start=held.start), self._by_chance(activity)
        if activity.type in JOINS:
            due = flow_of(run.frame).due
            if row.status == statuses.FAILED and due and due.run is not run and due.cause is EndReason.FAILURE:
                self._differ_in_status(reached, row.status, statuses.CANCELED, _OLD_JOIN)
            elif ruled.status not in (None, row.status) and {ruled.status, row.status} - {*statuses.SUCCESSES}:
                self._differ_in_status(reached, row.status, ruled.status or "")
            return NO_OVERRIDE
        is_open = is_by_chance or holds_unknown(ruled.output)
        if ruled.status not in (None, row.status) and not is_open:
            self._differ_in_status(reached, row.status, ruled.status or "")
            return free
        if row.status != statuses.COMPLETED:
            is_ruled = ruled.status == row.status or activity.role is Role.LOOP
            return free if is_ruled else Override(tries=tuple(reached.attempts))
        if activity.type in _SCRIPTS and row.output is not None:
            if is_open:
                return free._replace(output=row.output)
            if (ours := as_object(ruled.output).get("result")) != row.output.get("result"):
                self._differ_in_value(reached, "the result", row.output.get("result"), ours)
        elif activity.role is Role.GROUP and held.inputs:
            names = [as_object(each)["taskReferenceName"] for each in as_list(held.inputs[FORKED])]
            if ruled.way is None or is_by_chance:
                return free._replace(inputs=held.inputs, choose=len(names))
            if ruled.way != names:
                self._differ(reached, "the branches", preview(names, 80), preview(ruled.way, 80))
        elif held.choose is not UNSET:
            if activity.role is Role.LOOP and not all(any(each.runs) for each in run.children):
                self._lacks(_DROPPED, reached)
            if ruled.way is None or is_by_chance:
                return free._replace(choose=held.choose, output=held.output if activity.role is Role.CHOICE else UNSET)
            if ruled.way != held.choose:
                self._compare_ways(reached, held.choose, ruled.way)
        return free

    def _compare_ways(self, reached: ReachedTask, recorded: Value, ruled: Value) -> None:
        if isinstance(recorded, int) and isinstance(ruled, int):
            self._differ(
                reached, "", counted(recorded, "pass", "passes"), f"{ruled:,}{' or more' * (ruled > recorded)}"
            )
        else:
            labels = {branch.choice: branch.label for branch in reached.task.branches}
            self._differ(reached, "", labels.get(str(recorded), ""), labels.get(str(ruled), ""))

    def _compare_inputs(self, reached: ReachedTask, task: RecordedTask, run: ActivityRun) -> None:
        """A server adds inputs of its own, so only one that is written otherwise today is compared."""
        row, ours = task.rows[0], recorded_inputs(run)
        then, theirs = row.definition.get(INPUTS), as_object(row.fields.get("inputData"))
        if (
            not isinstance(then, dict)
            or not run.frame.pipeline.locate(run.name)
            or then == written_inputs(reached.task)
        ):
            return
        for key, written in written_inputs(reached.task).items():
            is_changed = then.get(key) != written and key in theirs and theirs[key] != ours.get(key)
            if is_changed and not holds_unknown(ours.get(key)):
                self._differ_in_value(reached, f"the input '{key}'", {key: theirs[key]}, {key: ours.get(key)}, key)
                return

    def _compare_order(self, reached: ReachedTask, run: ActivityRun) -> None:
        due = flow_of(run.frame).due
        ender = due.run if due and reached.is_after_end and run.activity.type not in JOINS else None
        if ender and ender.scope is run.scope and ender not in self._outlived:
            self._outlived.add(ender)
            self._differ_in_status(reached, run.status, NOT_RUN, f"'{ender.name}' ends the workflow")

    def _without_row(self, reached: ReachedTask, latest: ReachedTask | None) -> None:
        execution = self._matcher.matched[reached.scope.frame].execution
        is_dropped = reached.scope.number is not None and latest is None
        if execution.lacks_rows or reached.is_after_end or is_dropped:
            return
        is_passed = reached.path in self._runs or (latest is not None and latest.task.order > reached.task.order)
        if is_passed or (execution.status == statuses.COMPLETED and flow_of(reached.scope.frame).due is None):
            self._differ_in_status(reached, NOT_RUN, "started")

    def _workflow(self, frame: PipelineRun, matched: MatchedRun) -> None:
        execution, prefix = matched.execution, frame.body.prefix
        path, ruled = prefix.rstrip("/"), self._outcomes.endings.get(frame)
        whose, end = f"the sub-workflow of '{path}'" if path else "the run", self._matcher.at(execution.end)
        left = (task for queue in matched.left.values() for task in queue)
        for task in {task.name: task for task in reversed(list(left))}.values():
            reason = "" if frame.pipeline.locate(task.name) else "there is no such task"
            difference = differing(prefix + task.name, task.rows[-1].status, NOT_RUN, reason)
            self._differences.append((self._matcher.at(task.rows[0].start), difference))
        if execution.lacks_rows:
            self._gaps.append(Gap(path, f"Some tasks of {whose} are missing from the record, so they are unknown."))
        if execution.input is None and not path:
            self._gaps.append(Gap(path, "The run's input is stored outside the record, so it is unknown."))
        if execution.handler_id and frame.sequel not in self._matcher.matched:
            self._gaps.append(Gap(path, f"The failure workflow of {whose} has no record here, or no definition."))
        if execution.status == statuses.RUNNING:
            self._gaps.append(Gap(path, f"The record was saved before {whose} had finished."))
        elif ruled and ruled.status != execution.status and not execution.lacks_rows:
            if execution.status in (statuses.TERMINATED, statuses.TIMED_OUT):
                how = "was terminated from outside" if execution.status == statuses.TERMINATED else "timed out"
                self._gaps += [Gap(path, f"The run {how}, so the rest of it is unknown.")] * (not path)
            else:
                self._differences.append((end, differing(path, execution.status, ruled.status)))

    def _by_chance(self, task: Activity) -> bool:
        """Whether its definition draws on chance, the clock or an id, so that no other run gives its result."""
        if task not in self._is_by_chance:
            self._is_by_chance[task] = bool(_BY_CHANCE.search(str(task.properties)))
        return self._is_by_chance[task]

    def _lacks(self, text: str, reached: ReachedTask) -> None:
        self._lacking.setdefault(text, {}).setdefault(reached.task.name, reached.path)

    def _differ_in_status(self, reached: ReachedTask, recorded: str, simulated: str, reason: str = "") -> None:
        self._differences.append((reached.time, differing(reached.path, recorded, simulated, reason)))

    def _differ_in_value(
        self, reached: ReachedTask, what: str, recorded: Value, simulated: Value, key: str = ""
    ) -> None:
        reads_secrets = "workflow.secrets" in reached.scope.frame.pipeline.place.source.text
        shown = [without_likely_secrets(each) for each in (recorded, simulated)]
        theirs, ours = (preview(as_object(each)[key] if key else each, 80) for each in shown)
        if reads_secrets or theirs == ours:
            theirs, ours = "as one value", "another"
        self._differ(reached, what, theirs, ours)

    def _differ(self, reached: ReachedTask, what: str, recorded: str, simulated: str) -> None:
        shown = f"{what} {recorded}".strip()
        text = f"'{reached.path}' is recorded with {shown}, but today's definition gives {simulated}."
        self._differences.append((reached.time, Difference(reached.path, recorded, simulated, text)))


def _ends_otherwise(run: ActivityRun) -> bool:
    """Whether the workflow was ended by something else, which leaves no time for what would follow a failure."""
    due = flow_of(run.frame).due
    if due is None:
        return run.frame.status in (statuses.TERMINATED, statuses.TIMED_OUT, statuses.RUNNING)
    return due.run is not run and not is_permissive(run.activity)
