"""What must be masked wherever it is shown.

A SecureString parameter and a secure output are secret, and so is whatever an expression computes from them: an input,
a loop's item, an argument to a called pipeline. A copy in a variable is not, as in the service.
"""

from __future__ import annotations

from collections.abc import Mapping

from leafwise.expressions import Reference, references_of
from leafwise.model.conversion import SECURE_STRING, is_secure_literal
from leafwise.model.paths import resolve
from leafwise.model.pipeline import FindPipeline, Pipeline, System
from leafwise.model.scenario import UNSET, Override
from leafwise.model.values import MASK, Unknown, Value
from leafwise.runtime.record import LATEST, ActivityRun, PipelineRun, ScopeRun
from leafwise.runtime.state import find_run

_ASSIGNMENTS = ("SetVariable", "AppendVariable")
_ECHOES = ("Filter", "Fail", "Sql", "Lookup")
"""Types whose output may repeat their input."""


def reads_secret(written: Value, scope: ScopeRun, cursor: int = LATEST) -> bool:
    """Whether a property, as written, reads a secret when it is evaluated in a scope."""
    if scope.frame.pipeline.system is System.TASKS:
        return False
    return is_secure_literal(written) or any(_is_secret(each, scope, cursor) for each in references_of(written))


def _is_secret(reference: Reference, scope: ScopeRun, cursor: int) -> bool:
    path = reference.folded_path
    if reference.function == "pipeline" and path[:1] in ([], ["parameters"]):
        hidden = hidden_parameters(scope.frame)
        return path[1] in hidden if len(path) > 1 else bool(hidden)
    if reference.function == "item":
        return any(item_is_secret(outer) for outer in scope.outward())
    if reference.function == "error_message":
        caught = (outer.item for outer in scope.outward() if isinstance(outer.item, ActivityRun))
        return any(run.error and run.error.masked is not None for run in caught)
    if reference.function != "activity":
        return False
    pipeline = scope.frame.pipeline
    if reference.name is None:
        return any(activity.policy.secure_output for activity in pipeline.walk())
    location = pipeline.locate(reference.name)
    run = location and find_run(scope, location, cursor)
    if not run or run.ended > cursor:
        return False
    if path[:1] in ([], ["error"]) and run.error and run.error.masked is not None:
        return True
    return path[:1] in ([], ["output"]) and output_is_secret(run)


def hidden_parameters(frame: PipelineRun) -> frozenset[str]:
    """Their folded names."""
    if frame.hidden_parameters is None:
        names = {name for name, declared in frame.pipeline.parameters.items() if declared.type == SECURE_STRING}
        if caller := frame.caller:
            written = caller.activity.properties.get("parameters")
            for name in frame.parameters:
                argument = _argument(written, name)
                is_hidden = caller.activity.policy.secure_input or reads_secret(argument, caller.scope, caller.began)
                names |= {name} if argument is not None and is_hidden else set()
        frame.hidden_parameters = frozenset(name.casefold() for name in names)
    return frame.hidden_parameters


def _argument(arguments: Value, name: str) -> Value:
    if not isinstance(arguments, dict) or arguments.get("type") == "Expression":
        return arguments
    return next((value for key, value in arguments.items() if key.casefold() == name.casefold()), None)


def input_is_secret(run: ActivityRun, written: Value) -> bool:
    """`written` is one of the activity's properties, or a part of one."""
    activity = run.activity
    if activity.policy.secure_input:
        return True
    if activity.type in _ASSIGNMENTS:
        return activity.policy.secure_output
    # Only a loop's condition can read what ended after the activity began.
    return reads_secret(written, run.scope, run.ended - 1)


def output_is_secret(run: ActivityRun) -> bool:
    activity = run.activity
    if activity.policy.secure_output:
        return True
    # What is unknown has repeated nothing.
    if isinstance(run.output, Unknown) and not run.output.function:
        return False
    return activity.type in (*_ASSIGNMENTS, *_ECHOES) and input_is_secret(run, dict(activity.properties))


def item_is_secret(scope: ScopeRun) -> bool:
    loop = scope.owner
    if loop is None or scope.number is None or loop.activity.type != "ForEach":
        return False
    return loop.activity.policy.secure_input or reads_secret(
        loop.activity.properties.get("items"), loop.scope, loop.began
    )


def shown_output(run: ActivityRun) -> Value:
    return MASK if run.output is not None and output_is_secret(run) else run.output


def shown_parameters(frame: PipelineRun) -> dict[str, Value]:
    hidden = hidden_parameters(frame)
    return {name: MASK if name.casefold() in hidden else value for name, value in frame.parameters.items()}


def without_secure_outputs(
    entries: Mapping[str, Override], pipeline: Pipeline, find: FindPipeline
) -> dict[str, Override]:
    """A scenario's entries, fit to be printed or saved."""

    def is_secure(path: str) -> bool:
        target = None if entries[path].output is UNSET else resolve(path, pipeline, find)
        return target is not None and target.activity.policy.secure_output

    return {path: entry._replace(output=UNSET) if is_secure(path) else entry for path, entry in entries.items()}
