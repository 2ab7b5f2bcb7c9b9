"""What the real run computed, for where the rules cannot compute it or come to something else."""

from dataclasses import replace

from leafwise.model.activity_type import Role
from leafwise.model.scenario import Override
from leafwise.model.status import CANCELLED, FAILED, IN_PROGRESS
from leafwise.model.values import Unknown, Value, as_object, holds_unknown, spelling
from leafwise.runtime.replaying import differing
from leafwise.systems.factory.activities.assignments import sets_return_value
from leafwise.systems.factory.expressions import compile_value
from leafwise.systems.factory.replay.containers import branch_for, deciding_value, recorded_branch, recorded_passes
from leafwise.systems.factory.replay.inputs import FAULT, evaluated, is_inexact
from leafwise.systems.factory.replay.notes import ReplayNotes
from leafwise.systems.factory.replay.passes import Passes, ReachedActivity
from leafwise.systems.factory.replay.pools import RecordedActivity
from leafwise.systems.factory.replay.rows import ActivityRow

Entries = tuple[Override, Override | None]
"""An entry for the replay, and another for a what-if if that needs one."""


class Computed:
    def __init__(self, passes: Passes, notes: ReplayNotes) -> None:
        self._passes, self._notes = passes, notes

    def added(
        self, site: ReachedActivity, execution: RecordedActivity, held: Override, released: Override | None
    ) -> Entries:
        """Add a branch, a number of passes, a Filter's result, a variable's value or a call's arguments."""
        activity, row = site.activity, execution.last
        if activity.branches:
            decide = self._branch if activity.role is Role.CHOICE else self._count
            chosen, is_difference = decide(site, execution, held)
            return chosen, held if is_difference else released
        if activity.kind.filters and row.output and not row.has_failed:
            given = held._replace(output=row.output)
            items = _own(site, "items")
            is_open = (items is not FAULT and holds_unknown(items)) or is_inexact(activity.properties.get("condition"))
            return given, given if is_open else held
        is_assigned = activity.kind.is_assignment and not sets_return_value(activity, site.state.scope.frame.pipeline)
        if not (activity.role is Role.CALL or (is_assigned and not row.has_failed)):
            return held, released
        key = "value" if is_assigned else "parameters"
        own = _own(site, key)
        recorded = as_object(row.input).get(key, as_object(row.output).get(key) if is_assigned else None)
        if own is FAULT and row.has_failed and not row.output:
            return held, released
        if own is FAULT:
            self._fails_today(site, row, key)
            return held._replace(inputs={key: _unknown(site, key) if recorded is None else recorded}), released or held
        if isinstance(own, dict) and not is_assigned:
            known = as_object(recorded)
            pairs = ((name, known.get(spelling(known, name), value), value) for name, value in own.items())
            recorded = {name: value if holds_unknown(theirs) else theirs for name, theirs, value in pairs}
        if recorded is None or recorded == own or (is_assigned and holds_unknown(recorded)):
            return held, released
        given = held._replace(inputs={key: recorded})
        return given, released or (given if self._passes.plan(activity).is_open(site.state) else held)

    def _count(self, site: ReachedActivity, execution: RecordedActivity, entry: Override) -> tuple[Override, bool]:
        """A loop's entry, and whether the rules disagree with it."""
        activity, row = site.activity, execution.last
        count, is_stated = recorded_passes(self._passes, site, execution)
        chosen = entry._replace(choose=count)
        if activity.kind.repeats:
            return chosen if count and not (site.run.lacks_rows or site.passes) else entry, False
        items, is_sure = deciding_value(activity, site.state)
        if not isinstance(items, list) and (items is FAULT or is_sure):
            if row.has_failed and not count:
                return entry, False
            self._fails_today(site, row, "items")
            return chosen._replace(inputs={"items": _unknown(site, "items")}), True
        is_whole = is_stated or not (site.run.lacks_rows or row.status in (CANCELLED, IN_PROGRESS))
        if not isinstance(items, list):
            return chosen if is_whole or count else entry, False
        if count == len(items) or (count < len(items) and not (is_stated or (is_whole and count))):
            return entry, False
        if is_sure and not site.run.lacks_rows:
            self._notes.differ_in(site.now, site.path, "a pass count of", str(count), str(len(items)))
        # Which items are new is for their rows to tell, so none is cut off.
        return chosen if count > len(items) else entry, is_sure

    def _branch(self, site: ReachedActivity, execution: RecordedActivity, entry: Override) -> tuple[Override, bool]:
        """An If's or a Switch's entry, and whether the rules disagree with it."""
        activity = site.activity
        value, is_sure = deciding_value(activity, site.state)
        if value is FAULT and execution.last.has_failed:
            return entry, False
        by_rules = branch_for(activity, value)
        is_sure = is_sure and by_rules is not None
        branch = recorded_branch(self._passes, site, execution, by_rules, is_sure)
        for other in (each for each in activity.branches if each is not branch) if site.passes else ():
            for inner in other.activities:
                self._passes.pass_by(replace(site, activity=inner, path=site.state.scope.prefix + inner.name))
        if branch is None or (branch is by_rules and is_sure):
            return entry, False
        if (is_sure or value is FAULT) and not site.run.lacks_rows:
            simulated = by_rules.label if by_rules else "an error"
            self._notes.differ_in(site.now, site.path, "the branch", branch.label, simulated)
        return entry._replace(choose=branch.choice), is_sure or value is FAULT

    def _fails_today(self, site: ReachedActivity, row: ActivityRow, key: str) -> None:
        if not site.run.lacks_rows:
            reason = f"the expression in '{key}' gives nothing that it can use"
            self._notes.differ(
                site.now, differing(site.path, "started" if row.status == FAILED else row.status, FAILED, reason)
            )


def _own(site: ReachedActivity, key: str) -> Value:
    return evaluated(compile_value(site.activity.properties.get(key)), site.state)


def _unknown(site: ReachedActivity, key: str) -> Unknown:
    return Unknown(f"{site.activity.name}.{key}", f"{site.path}.{key}")
