"""What graphs and steps share: starting a pipeline run, and taking an activity through its attempts to its status."""

from collections.abc import Mapping
from functools import lru_cache, partial

from leafwise.model.activity_type import Role
from leafwise.model.conversion import SECURE_STRING, convert, declared_type, is_secure_literal
from leafwise.model.limits import LimitExceededError
from leafwise.model.pipeline import Declaration, Pipeline
from leafwise.model.scenario import LEFT_UNKNOWN, NO_OVERRIDE, UNSET, Override
from leafwise.model.status import INACTIVE, NOT_RUN, SUCCEEDED, TIMED_OUT
from leafwise.model.value_types import union
from leafwise.model.values import Unknown, Value
from leafwise.runtime.engine import Engine, over_limit
from leafwise.runtime.overriding import given_output, overridden, replaces_behaviour, takes_choice
from leafwise.runtime.record import ActivityRun, Failure, PipelineRun, Record, ScopeRun
from leafwise.runtime.scheduler import Process, Signal
from leafwise.runtime.variables import Variables
from leafwise.systems.factory.activities.branches import bad_choice
from leafwise.systems.factory.activities.factory_type import Behaviour, FactoryType
from leafwise.systems.factory.activities.work import external_work, forced_ending
from leafwise.systems.factory.rules.holding import end_as_recorded, repeat_success, retry_as_recorded
from leafwise.systems.factory.rules.running import INVALID_TEMPLATE, ActivityError, RunningActivity

_EMPTY: dict[str | None, Value] = {"String": "", "Array": [], "Boolean": False, "Integer": 0, "Float": 0.0}


def new_frame(pipeline: Pipeline, arguments: Mapping[str, Value] | None, caller: ActivityRun | None) -> PipelineRun:
    given = {name.casefold(): value for name, value in (arguments or {}).items()}
    parameters = (
        {name: value for name, value in (arguments or {}).items() if value != LEFT_UNKNOWN}
        if pipeline.open_parameters
        else {}
    )
    for folded, declared, unknown in _declared(pipeline):
        value = given.get(folded, UNSET)
        if value is UNSET:
            parameters[declared.name] = declared.default if declared.has_default else unknown
        else:
            parameters[declared.name] = as_argument(value, declared) if caller or value != LEFT_UNKNOWN else unknown
    variables = Variables({name: _starting_value(declared) for name, declared in pipeline.variables.items()})
    return PipelineRun(pipeline, caller, parameters, variables)


@lru_cache(maxsize=1024)
def _declared(pipeline: Pipeline) -> list[tuple[str, Declaration, Unknown]]:
    """Each parameter with its folded name, and the unknown that stands for it where it has no value."""
    return [
        (
            name.casefold(),
            each,
            Unknown(f"parameters.{name}", f"{pipeline.name}:{name}".casefold(), declared_type(each.type)),
        )
        for name, each in pipeline.parameters.items()
    ]


def as_argument(value: Value, declared: Declaration) -> Value:
    """Convert an argument as the service does: text to the declared type, but never a number to text."""
    is_text = declared.type in ("String", SECURE_STRING)
    if is_text and (type(value) is str or (isinstance(value, Unknown) and not value.type.may_be(dict))):
        return value
    if isinstance(value, Unknown) and isinstance(converted := convert(value, declared.type), Unknown):
        return value.typed(union(value.type, converted.type))
    return convert(value, declared.type) if isinstance(value, str) or is_secure_literal(value) else value


def _starting_value(declared: Declaration) -> Value:
    return declared.default if declared.has_default else _EMPTY.get(declared.type)


def advise(record: Record) -> None:
    if any(run.has_own_error for run in record.failures):
        from leafwise.systems.factory.rules.placeholders import blame_placeholders

        blame_placeholders(record)


def perform(engine: Engine, scope: ScopeRun, index: int, override: Override) -> Process[ActivityRun]:
    recorded = None
    if is_overridden := override is not NO_OVERRIDE:
        if (recorded := override.recorded) and not recorded.attempts and recorded.status == NOT_RUN:
            yield Signal()  # It had not started when the record was saved, so it waits for ever.
        if wait := override.wait_before(1, engine.scheduler.now):
            yield wait
    run = engine.begin(scope, index)
    activity = run.activity
    if recorded:
        override = engine.entry_at_start(run, override)
        recorded = override.recorded
    if activity.inactive_as is not None and override.outcome is None and not recorded:
        engine.finish(run, INACTIVE)
        return run
    if engine.rerun:
        from leafwise.systems.factory.rules.reruns import FactoryRerun

        if isinstance(engine.rerun, FactoryRerun) and engine.rerun.has_ended(engine, run, override):
            return run
    running = RunningActivity(engine, run, override)
    assert isinstance(activity.kind, FactoryType)
    behaviour = activity.kind.behaviour
    if is_overridden and override.inputs:
        running.give(override.inputs)
    if engine.plans.recall and override is NO_OVERRIDE:
        behaviour = partial(engine.plans.recall, behaviour)
    start, failure = run.start, None
    if recorded and behaviour is external_work and (yield from repeat_success(running, recorded)):
        return run
    while True:
        if is_overridden and override.tries:
            running.override = override.for_attempt(len(run.retries) + 1)
        try:
            result = _overridden(running, behaviour) if is_overridden else behaviour(running)
            output = result if isinstance(result, dict) else (yield from result)
            failure = None
            if running.override is not override:
                run.forced = None
            break
        except ActivityError as error:
            failure = error.failure
            output = error.output
            if running.override is not override:
                failure, run.forced = failure._replace(forced=False, retriable=failure.code != INVALID_TEMPLATE), None
            if running.override.output is not UNSET and failure.status != TIMED_OUT:
                output = given_output(running.override, output, running.unknown_output)
        except LimitExceededError as error:
            raise over_limit(activity, str(error), "make it smaller, or check that its loop can end") from None
        running.override = override
        if recorded:
            if not (yield from retry_as_recorded(running, start, failure, recorded.attempts)):
                break
        elif not (
            failure.retriable and activity.kind.has_policy and (yield from _wait_to_retry(running, start, failure))
        ):
            break
        start = running.time
    # What external work does with the time changes nothing here, unless the time made it fail.
    if running.volatile and (activity.role is not Role.WORK or (failure and failure.fault)):
        scope.mark_volatile()
    if recorded:
        yield from end_as_recorded(running, recorded, output, failure)
    else:
        engine.finish(run, failure.status if failure else SUCCEEDED, output, failure)
    return run


def _overridden(running: RunningActivity, behaviour: Behaviour) -> Process[Value]:
    override, run = running.override, running.run
    running.outcome = run.forced = override.outcome_of(len(run.retries) + 1)
    if override.choose is not UNSET and not takes_choice(run.activity):
        raise bad_choice(running, "only a branch, a loop or a Filter has a choice")
    behaviour = forced_ending if replaces_behaviour(running, run.activity) else behaviour
    return overridden(running, behaviour, ActivityError)


def _wait_to_retry(running: RunningActivity, start: float, failure: Failure) -> Process[bool]:
    """Whether there is another attempt. Fabric spends the wait before it tests the retry condition."""
    run, policy, end = running.run, running.run.activity.policy, running.time
    try:
        retries = convert(running.setting("retry", policy.retry), "Integer")
        if isinstance(retries, Unknown):
            running.guess("Its retry count is unknown, so it was assumed to be 0.")
        elif type(retries) is not int or retries < 0:
            running.guess(
                f"Its retry count, {running.shown('retry', retries)}, is no count, so it was assumed to be 0."
            )
        if type(retries) is not int or len(run.retries) >= retries:
            return False
        interval = running.seconds("retry interval", running.setting("retryIntervalInSeconds", policy.interval), 30)
        if policy.longest_interval is not None:
            interval = min(interval * 2 ** min(len(run.retries), 64), policy.longest_interval)
        interval = running.override.wait_before(len(run.retries) + 2, end, interval)
        if policy.retry_if is None:
            running.engine.retry(run, start, end, failure, interval)
        yield interval
        return policy.retry_if is None or _meets_retry_condition(running, start, end, failure)
    except ActivityError as error:
        running.note(f"It was not retried. {error.failure.shown}")
        return False


def _meets_retry_condition(running: RunningActivity, start: float, end: float, failure: Failure) -> bool:
    run = running.run
    run.error = failure
    try:
        holds = running.setting("retryConditions", run.activity.policy.retry_if)
    finally:
        run.error = None
    if holds is False:
        running.note("Its retry condition did not hold, so it was not retried.")
        return False
    if isinstance(holds, Unknown):
        running.guess("Its retry condition is unknown, so it was assumed to hold.")
    running.engine.retry(run, start, end, failure, running.time - end)
    return True
