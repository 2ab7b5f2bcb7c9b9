"""Where today's input differs from a row's, and whether that shows an edit."""

from collections.abc import Iterator

from leafwise.model.activity_type import Role
from leafwise.model.pipeline import FindPipeline, called_by
from leafwise.model.status import SKIPPED
from leafwise.model.values import Value, entry
from leafwise.runtime.secrets.masking import reads_secret
from leafwise.systems.factory.expressions import compile_value, references_of
from leafwise.systems.factory.replay.inputs import Leaves, evaluated, leaves_of
from leafwise.systems.factory.replay.notes import ReplayNotes
from leafwise.systems.factory.replay.passes import Passes, ReachedActivity
from leafwise.systems.factory.replay.pools import RecordedActivity
from leafwise.systems.factory.rules.run_state import RunState


class InputChanges:
    def __init__(self, passes: Passes, notes: ReplayNotes, find: FindPipeline) -> None:
        self._passes, self._notes, self._find = passes, notes, find

    def compare(self, site: ReachedActivity, execution: RecordedActivity, leaves: Leaves, *, is_guess: bool) -> Leaves:
        """Note the first difference from a row's input. Give today's leaves that differ."""
        plan, recorded = self._passes.plan(site.activity), execution.leaves
        if plan.fits(leaves, recorded) or site.run.lacks_rows or execution.last.status == SKIPPED:
            return {}

        def changes_in(computed: Leaves) -> Leaves:
            items = (item for part in (computed, plan.written) for item in part.items())
            return {key: value for key, value in items if recorded.get(key, value) != value}

        changes = changes_in(leaves)
        if changes and (site.is_parallel or is_guess):
            # Passes that run side by side race for their variables, and a guessed row proves nothing.
            changes = changes_in(plan.computed(site.state, with_variables=False))
        if changes:
            (key, now), is_secret = next(iter(changes.items())), self._is_secret(site)
            self._notes.differ_in_input(site.now, site.path, plan.spelled(key), recorded[key], now, is_secret)
        return changes

    def show_edit(self, site: ReachedActivity, execution: RecordedActivity, changes: Leaves) -> bool:
        """Whether any of these changes cannot come from values that the record lacks."""
        plan, recorded = self._passes.plan(site.activity), execution.leaves
        pairs = changes.items()
        return not all(_may_be_unedited(plan.written_at(key), now, recorded[key], site.state) for key, now in pairs)

    def _is_secret(self, site: ReachedActivity) -> bool:
        activity, scope = site.activity, site.state.scope
        callee = called_by(activity, scope.frame.pipeline, self._find) if activity.role is Role.CALL else None
        return (
            activity.policy.secure_input
            or (activity.policy.secure_output and activity.kind.echoes_input)
            or bool(callee and callee.secure_parameters)
            or reads_secret(dict(activity.properties), scope)
        )


def _may_be_unedited(written: Value, today: str, recorded: str, state: RunState) -> bool:
    """Whether the recorded text has all that today's text holds, in its order, besides values that the record lacks."""
    values = sorted(_unrecorded_texts(written, state), key=len, reverse=True)
    rest = today.casefold()
    for value in values:
        rest = rest.replace(value, "")
    if rest == today.casefold() and all(values):
        return bool(values)  # A function has changed them, so their part cannot be told from the rest.
    letters = iter(recorded.casefold())
    return all(letter in letters for letter in rest)


def _unrecorded_texts(written: Value, state: RunState) -> Iterator[str]:
    """What an expression reads of parameters left at their defaults, and of what a deployment can replace."""
    given = state.record.scenario
    for reference in references_of(written):
        path = reference.folded_path
        if reference.function != "pipeline" or len(path) < 2:
            continue
        if path[0] == "parameters":
            is_unrecorded = state.scope.frame.caller is None and entry(dict(given.parameters or {}), path[1]) is None
        else:
            is_unrecorded = entry(dict(given.globals), path[1]) is None
        if is_unrecorded:
            name = path[1].replace("'", "''")
            value = evaluated(compile_value(f"@pipeline().{path[0]}['{name}']"), state)
            yield from map(str.casefold, leaves_of(value).values())
