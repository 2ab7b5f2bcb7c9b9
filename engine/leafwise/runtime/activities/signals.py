"""Wait and Fail."""

from __future__ import annotations

from leafwise.model.error_groups import EXECUTION
from leafwise.model.scenario import Override
from leafwise.model.values import MASK, Unknown, Value
from leafwise.runtime.engine import DeadEndError
from leafwise.runtime.leaning import depends_on
from leafwise.runtime.scheduler import Process
from leafwise.runtime.step import Step


def wait(step: Step) -> Process[Value]:
    if len(step.compiled) > 1:
        step.evaluate_all("waitTimeInSeconds")
    length = step.value("waitTimeInSeconds")
    if step.override.duration is not None:
        length = step.override.duration
    elif isinstance(length, Unknown):
        step.engine.assume(step.run, f"{depends_on(length)}, so the wait was assumed to be 1s.", Override(duration=60))
        length = 1
    elif length is None:
        raise step.wrong_type("waitTimeInSeconds", "a length of time", length)
    yield step.seconds("waitTimeInSeconds", length, 0)
    return {}


def fail(step: Step) -> Value:
    if step.engine.trial_depth:
        raise DeadEndError
    step.evaluate_all()
    inputs, written = step.run.inputs or {}, step.run.activity.properties
    message, code = inputs.get("message"), inputs.get("errorCode")
    is_ours = step.scope.frame.pipeline.dialect == "yaml"
    if is_ours and type(written.get("errorCode")) is int:
        code = str(code)  # In YAML, nobody puts 500 in quotes.
    code = _text(code) or ("Fail" if is_ours and "errorCode" not in written else "ErrorCodeNotString")
    message = _text(message) or f"The Fail activity '{step.run.name}' was reached, with no message as text."
    output = {"message": message, "errorCode": code}
    masked = MASK if step.is_secret(written.get("message")) else None
    code = MASK if step.is_secret(written.get("errorCode")) else code
    raise step.failed(code, message, output, masked=masked, group=inputs.get("group") or EXECUTION)


def _text(value: Value) -> str | None:
    if isinstance(value, Unknown):
        return value.as_text()
    return value if isinstance(value, str) and value.strip() else None
