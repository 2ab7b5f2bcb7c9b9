"""Tracing the secrets of graphs and steps: SecureString values, secure inputs and secure outputs."""

from functools import lru_cache

from leafwise.model.activity_type import Role
from leafwise.model.conversion import SECURE_STRING, is_secure_literal
from leafwise.model.pipeline import Activity, Declaration, Pipeline
from leafwise.model.values import MASK, Unknown, Value
from leafwise.runtime.record import ActivityRun, PipelineRun, Record, ScopeRun
from leafwise.runtime.secrets.masking import (
    hidden_parameters,
    input_is_secret,
    is_vault_secret,
    is_written_secret,
    result_is_secret,
    variable_is_secret,
)
from leafwise.runtime.secrets.tracing import SecretRules, Sources, ValueSource
from leafwise.systems.factory.activities.assignments import sets_return_value
from leafwise.systems.factory.expressions import Reference, references_of, unwrap
from leafwise.systems.factory.rules.run_state import find_run
from leafwise.systems.factory.written import written_argument

_ABOUT_A_CALL = (["pipelinename"], ["pipelinerunid"])


def _read(written: Value, scope: ScopeRun, cursor: int) -> Sources:
    yield _holds_secure_literal(written)
    for reference in references_of(written) if _may_hold_secrets(scope.frame) else ():
        yield from _referenced(reference, scope, cursor)


def _referenced(reference: Reference, scope: ScopeRun, cursor: int) -> Sources:
    path, frame = reference.folded_path, scope.frame
    if reference.function == "pipeline" and path[:1] in ([], ["parameters"]):
        hidden = hidden_parameters(frame)
        yield path[1] in hidden if len(path) > 1 else bool(hidden)
    elif reference.function == "variables":
        for name in frame.variables.names() if reference.name is None else [reference.name]:
            yield from _variable(frame, name, cursor)
    elif reference.function == "item":
        yield from (source for outer in scope.outward() for source in _item(outer))
    elif reference.function == "error_message":
        yield from (_has_masked_error(outer.caught) for outer in scope.outward() if outer.caught)
    elif reference.function == "activity":
        for name in [each.name for each in frame.pipeline.walk()] if reference.name is None else [reference.name]:
            location = frame.pipeline.locate(name)
            if (run := location and find_run(scope, location, cursor)) and run.ended <= cursor:
                yield path[:1] in ([], ["error"]) and _has_masked_error(run)
                is_about_call = run.activity.role is Role.CALL and path[1:] in _ABOUT_A_CALL
                if path[:1] in ([], ["output"]):
                    yield run.activity.policy.secure_output if is_about_call else ValueSource(frame, _output, (run,))


def _has_masked_error(run: ActivityRun) -> bool:
    return run.error is not None and run.error.masked is not None


def _evaluated(run: ActivityRun, written: Value) -> Sources:
    activity = run.activity
    yield activity.policy.secure_input or (activity.kind.is_assignment and activity.policy.secure_output)
    yield _assigns_credential(activity)
    yield from _read(written, run.scope, run.began)
    if run.retries or activity.kind.repeats:
        yield from _read(written, run.scope, run.ended - 1)


def _output(run: ActivityRun) -> Sources:
    activity = run.activity
    if run.reused:
        yield ValueSource(run.reused.frame, _output, (run.reused,))
    if not _may_hold_secrets(run.frame):
        return
    yield activity.policy.secure_output or is_vault_secret(run.output)
    if activity.role is Role.CALL:
        yield from (result_is_secret(child.frame) for child in run.children[-1:])
    elif activity.kind.echoes_input and not _tells_nothing(run.output):
        yield from _evaluated(run, dict(activity.properties))


def _variable(frame: PipelineRun, name: str, cursor: int) -> Sources:
    if (declared := frame.variables.spelling(name)) and _may_hold_secrets(frame):
        yield declared in frame.pipeline.variables and _is_secret(frame.pipeline.variables[declared])
        if writer := frame.variables.writer_of(declared, cursor):
            yield ValueSource(frame, _assigned, (writer, declared))


def _assigned(writer: ActivityRun, name: str) -> Sources:
    if writer.reused:
        yield ValueSource(writer.reused.frame, _assigned, (writer.reused, name))
    yield writer.activity.policy.secure_output
    yield from _evaluated(writer, dict(writer.activity.properties))
    if writer.activity.kind.appends:
        yield from _variable(writer.frame, name, writer.began)


def _item(scope: ScopeRun) -> Sources:
    loop = scope.owner
    if loop is not None and scope.number is not None and loop.activity.kind.visits_items:
        yield from _evaluated(loop, loop.activity.properties.get("items"))


def _argument(frame: PipelineRun, name: str) -> Sources:
    if (caller := frame.caller) and (written := written_argument(caller.activity, name)) is not None:
        yield from _evaluated(caller, written)


def _result(frame: PipelineRun, key: str | None) -> Sources:
    if frame.output is None or not _may_hold_secrets(frame):
        return
    for run in frame.body.walk():
        if sets_return_value(run.activity, frame.pipeline):
            yield ValueSource(frame, _assigned, (run, ""))


def _masked_inputs(run: ActivityRun, inputs: dict[str, Value]) -> dict[str, Value]:
    activity = run.activity
    if not _may_hold_secrets(run.frame):
        return inputs
    shown = {key: _masked(run, activity.properties.get(key, dict(activity.properties)), v) for key, v in inputs.items()}
    if activity.kind.is_assignment and "value" in shown and variable_is_secret(run.frame, activity.variable, run.ended):
        shown["value"] = MASK
    return shown


def _masked(run: ActivityRun, written: Value, value: Value) -> Value:
    """Mask the parts of a value that were written to read a secret. A computed object's keys can be secret too."""
    if not input_is_secret(run, written):
        return value
    written = unwrap(written)
    if isinstance(written, list) and isinstance(value, list) and len(written) == len(value):
        return [_masked(run, *pair) for pair in zip(written, value, strict=True)]
    if isinstance(written, dict) and isinstance(value, dict) and written.keys() == value.keys():
        return MASK if is_secure_literal(written) else {key: _masked(run, written[key], value[key]) for key in value}
    return MASK


def _may_hold_secrets(frame: PipelineRun) -> bool:
    """False for most pipelines, which spares them all tracing."""
    return _may_make_secrets(frame.pipeline) or bool(hidden_parameters(frame))


@lru_cache(maxsize=256)
def _may_make_secrets(pipeline: Pipeline) -> bool:
    return any(map(_is_secret, pipeline.variables.values())) or any(
        each.policy.secure_input
        or each.policy.secure_output
        or each.role is Role.CALL
        or "url" in each.properties  # It may fetch from a vault.
        or _assigns_credential(each)
        or _holds_secure_literal(dict(each.properties))
        for each in pipeline.walk()
    )


def _is_secret(variable: Declaration) -> bool:
    return variable.type == SECURE_STRING or is_written_secret(variable.default, variable.name)


def _assigns_credential(activity: Activity) -> bool:
    return activity.kind.is_assignment and is_written_secret(
        unwrap(activity.properties.get("value")), activity.variable
    )


def _holds_secure_literal(written: Value) -> bool:
    if isinstance(written, dict):
        return is_secure_literal(written) or any(map(_holds_secure_literal, written.values()))
    return isinstance(written, list) and any(map(_holds_secure_literal, written))


def _tells_nothing(value: Value) -> bool:
    """An unknown that was computed from nothing can repeat nothing."""
    return isinstance(value, Unknown) and not value.function


def _mask_messages(record: Record) -> None:
    if record.scenario.replay:
        from leafwise.runtime.secrets.recorded import mask_quotations

        mask_quotations(record)


SECRET_RULES = SecretRules(
    _read,
    _evaluated,
    _output,
    _variable,
    _result,
    _argument,
    _item,
    _tells_nothing,
    masks_copies=False,
    masked_inputs=_masked_inputs,
    mask_messages=_mask_messages,
)
