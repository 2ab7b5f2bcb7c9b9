"""Why a handler fails on a result that is not there, and what to change."""

from leafwise.analysis.explore.findings.causes import Intent, RootCause, quoted
from leafwise.analysis.run_paths import definition_of
from leafwise.model.acceptance import FindingKind
from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, outward
from leafwise.model.status import INACTIVE, SKIPPED, SUCCEEDED
from leafwise.model.values import shorten
from leafwise.runtime.edges import endings_if, scope_fails
from leafwise.runtime.record import ActivityRun
from leafwise.systems.factory.rules.run_state import missing_read


def broken_handler(run: ActivityRun) -> RootCause | None:
    """The cause, if an activity failed on reading a result that was not there."""
    if (missing := missing_read(run)) is None:
        return None
    source, part, at = quoted(missing.source.name), missing.part, definition_of(run)
    error = missing.source_run and missing.source_run.error
    if error and error.fault and not error.forced and missing.source_run and not missing_read(missing.source_run):
        why = f"it reads the {part} of {source}, which has failed on {shorten(error.fault.text, 120)}"
        fix = f"Correct that expression of {source}."
        if "array" in error.fault.discreet:
            fix = f"{source} takes an item of a list that may be empty."
            fix += " Run it only if there is one, or use ?[ and allow for null."
        return RootCause((FindingKind.BROKEN_HANDLER, missing.source), at, why, fix, to_change=missing.source)
    status = missing.source_run.status if missing.source_run else None
    states = {None: "did not run", SKIPPED: "was skipped", INACTIVE: "is inactive", SUCCEEDED: "succeeded"}
    why = f"it reads the {part} of {source}, which is not there when that {states.get(status, 'failed')}"
    safe = f"activity({source})?.{part}" + {"error": "?.message", "output": "?.value"}.get(part, "")
    wanted = {"error": "failure", "output": "success"}.get(part, "completion")
    fix = f"Put ? before each dot, as in {safe}, and allow for null. Or read it only on the {wanted} of {source}."
    if status == INACTIVE:
        fix = f"Activate {source}, or stop reading it."
    elif _is_all_that_fails(run):
        fix += " Add a Fail activity too: only its own error now keeps this run from succeeding."
    # A loop that fails on its own condition after a failed pass only reports that failure in other words.
    is_harmless = (run.activity.kind.repeats and error) or (
        status in (None, SKIPPED) and _is_far_fetched(run, missing.source)
    )
    return RootCause(
        (FindingKind.BROKEN_HANDLER, run.activity), at, why, fix, Intent.HARMLESS if is_harmless else Intent.UNSTATED
    )


def _is_all_that_fails(handler: ActivityRun) -> bool:
    """Whether a handler that worked would hide the failure that came before it."""
    scope = handler.scope
    follows_failure = any(run and run.error and run is not handler for run in scope.runs)
    is_green = follows_failure and not scope_fails(scope.branch.graph, endings_if(scope, {handler: SUCCEEDED}), False)
    return is_green and scope.failure is not None


def _is_far_fetched(reader: ActivityRun, source: Activity) -> bool:
    """Whether it takes the failure of a mere variable or container to keep an activity from running."""
    forced = [run.activity for run in reader.frame.body.walk() if run.forced and run.error]
    before: list[Activity] = []
    for _, branch, own, _ in outward(reader.frame.pipeline.locate(source.name)):
        ancestors = branch.graph.ancestors()[own]
        upstream = (each for index, each in enumerate(branch.activities) if ancestors >> index & 1)
        before += [inner for each in upstream for inner in each.walk()]
    return bool(forced) and not any(each.role in (Role.WORK, Role.CALL) for each in (*forced, *before))
