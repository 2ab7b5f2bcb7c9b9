"""External work, and what any activity does when its ending is forced."""

from __future__ import annotations

from contextlib import suppress

from leafwise.model.pipeline import Activity, Role
from leafwise.model.scenario import Outcome
from leafwise.model.status import TIMED_OUT
from leafwise.model.timespan import DAY, HOUR, spoken
from leafwise.model.values import Value
from leafwise.runtime.scheduler import Process
from leafwise.runtime.step import ActivityError, Step

WORK_SECONDS = 1
DEFAULT_TIMEOUT = 12 * HOUR
UNTIL_TIMEOUT = 7 * DAY


def has_policy(activity: Activity) -> bool:
    """Only these retry and time out."""
    return activity.role is Role.WORK or activity.type == "InvokePipeline"


def external_work(step: Step) -> Process[Value]:
    step.evaluate_all()
    return stand_in(step)


def stand_in(step: Step) -> Process[Value]:
    """The rest of external work, once the properties are evaluated."""
    yield from take_time(step)
    if step.outcome is Outcome.FAIL:
        raise step.forced_error(step.unknown_output())
    return step.unknown_output()


def take_time(step: Step) -> Process[None]:
    """Spend the time that a piece of work takes, or time out."""
    duration = WORK_SECONDS if step.override.duration is None else step.override.duration
    if step.run.activity.policy.timeout is not None or duration > DEFAULT_TIMEOUT:
        limit = time_limit(step)
        if limit is not None and duration > limit and step.outcome is not Outcome.SUCCEED:
            yield limit
            raise timed_out(step, limit)
    yield duration


def time_limit(step: Step) -> float | None:
    """How long one attempt may take."""
    activity = step.run.activity
    if activity.type in ("Until", "Validation"):
        default = UNTIL_TIMEOUT if activity.type == "Until" else DEFAULT_TIMEOUT
        return step.seconds("timeout", step.value("timeout", None), default)
    if not has_policy(activity) or (step.in_sequence and activity.policy.timeout is None):
        return None
    return step.seconds("timeout", step.setting("timeout", activity.policy.timeout), DEFAULT_TIMEOUT) or None


def timed_out(step: Step, limit: float, output: Value = None, what: str = "The activity") -> ActivityError:
    activity, is_forced = step.run.activity, step.outcome is Outcome.TIMEOUT
    is_default = activity.policy.timeout is None and "timeout" not in activity.properties
    if is_default and not is_forced and step.scope.frame.pipeline.dialect != "yaml":
        step.guess("It sets no timeout, so 12 hours was assumed; the service may allow 7 days.")
    message = f"{what} timed out after {spoken(limit)}."
    if is_forced and step.override.error:
        failure = step.forced_error().failure
        return ActivityError(failure._replace(status=TIMED_OUT, message=step.override.error.message or message))
    return step.failed("Timeout", message, output, status=TIMED_OUT, forced=is_forced)


def forced_ending(step: Step) -> Process[Value]:
    """Stands in for the activity's own behaviour, so the insides of a container or call do not run."""
    activity, duration, limit = step.run.activity, step.override.duration, None
    with suppress(ActivityError):
        limit = time_limit(step) if step.outcome is Outcome.TIMEOUT else None
        if not activity.branches:
            step.evaluate_all("condition")
    if duration is None:
        duration = WORK_SECONDS if activity.role is Role.WORK else 0
    if spent := duration if limit is None else limit:
        yield spent
    if step.outcome is Outcome.TIMEOUT:
        raise timed_out(step, spent)
    output: Value = {} if activity.branches else step.unknown_output()
    if step.outcome is Outcome.FAIL:
        raise step.forced_error(output)
    return output
