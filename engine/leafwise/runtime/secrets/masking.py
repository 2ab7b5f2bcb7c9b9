"""Which values of a run must be masked wherever they are shown or written.

Each system says what is a secret, and whatever is computed from one is secret too: an input, a variable, a loop's
item, an argument, a return value, an error's message.
"""

from leafwise.model.conversion import SECURE_STRING
from leafwise.model.values import MASK, Value
from leafwise.runtime.record import LATEST, ActivityRun, PipelineRun, ScopeRun
from leafwise.runtime.secrets.tracing import SecretRules, has_secret, secrecy_of


def reads_secret(written: Value, scope: ScopeRun, cursor: int = LATEST) -> bool:
    """Whether a property, as written, reads a secret when it is evaluated in a scope."""
    return has_secret(_rules(scope.frame).read(written, scope, cursor))


def input_is_secret(run: ActivityRun, written: Value) -> bool:
    """Whether one of an activity's properties, or a part of one, was evaluated from a secret."""
    return has_secret(_rules(run.frame).evaluated(run, written))


def output_is_secret(run: ActivityRun) -> bool:
    return has_secret(_rules(run.frame).output(run))


def variable_is_secret(frame: PipelineRun, name: str, cursor: int = LATEST) -> bool:
    return has_secret(_rules(frame).variable(frame, name, cursor))


def result_is_secret(frame: PipelineRun, key: str | None = None) -> bool:
    """Whether a pipeline's return value or a workflow's output is secret, or one property of it."""
    return has_secret(_rules(frame).result(frame, key))


def item_is_secret(scope: ScopeRun) -> bool:
    return has_secret(_rules(scope.frame).item(scope))


def is_written_secret(written: Value, name: str) -> bool:
    """Whether a value is a credential, which a file holds without declaring it secret."""
    if not isinstance(written, str) or len(written) < 8:
        return False
    from leafwise.runtime.secrets.recognising import credential_in

    return credential_in(written, name) is not None


def is_vault_secret(output: Value) -> bool:
    """Whether an output is Key Vault's reply with a secret, which needs no `secureOutput` to be one."""
    if not isinstance(output, dict) or "value" not in output or "id" not in output:
        return False
    from leafwise.runtime.secrets.recognising import is_vault_address

    return is_vault_address(output["id"])


def hidden_parameters(frame: PipelineRun) -> frozenset[str]:
    """The folded names of the secret parameters."""
    secrecy = secrecy_of(frame)
    if secrecy.parameters is None:
        names = {
            name
            for name, declared in frame.pipeline.parameters.items()
            if declared.type == SECURE_STRING or is_written_secret(frame.parameters.get(name), name)
        }
        names |= {name for name in frame.parameters if has_secret(_rules(frame).argument(frame, name))}
        secrecy.parameters = frozenset(name.casefold() for name in names)
    return secrecy.parameters


def shown_output(run: ActivityRun) -> Value:
    return MASK if run.output is not None and output_is_secret(run) else run.output


def shown_parameters(frame: PipelineRun) -> dict[str, Value]:
    hidden = hidden_parameters(frame)
    return {name: MASK if name.casefold() in hidden else value for name, value in frame.parameters.items()}


def shown_variable(frame: PipelineRun, name: str, value: Value, cursor: int = LATEST) -> Value:
    return MASK if not _rules(frame).tells_nothing(value) and variable_is_secret(frame, name, cursor) else value


def shown_result(frame: PipelineRun) -> Value:
    output = frame.output
    if output is None or _rules(frame).tells_nothing(output) or not result_is_secret(frame):
        return output
    # Only keys that the definition spells out can be shown.
    keys = frame.pipeline.written_output
    if isinstance(output, dict) and isinstance(keys, dict) and keys.keys() & output.keys():
        return {key: MASK if result_is_secret(frame, key) else output[key] for key in keys if key in output}
    return MASK


def _rules(frame: PipelineRun) -> SecretRules:
    return frame.pipeline.system.secrets
