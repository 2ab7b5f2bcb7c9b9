"""One activity while it runs, by Data Factory's or Data Services' rules. This is all that a behaviour needs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache, partial
from itertools import islice
from pathlib import PurePath
from sys import getsizeof
from types import NoneType
from typing import Any

from leafwise.model.conversion import convert, fits
from leafwise.model.expression_errors import ExpressionError, UncomputableError
from leafwise.model.pipeline import Activity
from leafwise.model.place import Pointer
from leafwise.model.scenario import FORCED_MESSAGE, UNSET, ForcedError, Outcome, Override, Unset
from leafwise.model.sizes import check_size
from leafwise.model.spelling import suggest
from leafwise.model.timespan import read_seconds, spoken
from leafwise.model.values import Unknown, Value, as_list, may_be, preview, type_name
from leafwise.runtime.engine import Engine
from leafwise.runtime.record import LATEST, ActivityRun, Failure
from leafwise.runtime.secrets.masking import reads_secret
from leafwise.systems.factory.dataset_references import (
    dataset_name,
    dataset_references,
    expressions_by_dataset,
    may_use_datasets,
)
from leafwise.systems.factory.expressions import Context, compile_value
from leafwise.systems.factory.parts import FactoryPart
from leafwise.systems.factory.pipeline import dialect_of, factory_of
from leafwise.systems.factory.rules.run_state import RunState

INVALID_TEMPLATE = "InvalidTemplate"

_LARGE = 1024
_SAMPLE = 8
_CONTAINERS = {list, dict}


class ActivityError(Exception):
    """Ends the current attempt."""

    def __init__(self, failure: Failure, output: Value = None) -> None:
        self.failure = failure
        self.output = output


class RunningActivity(RunState):
    __slots__ = ("compiled", "engine", "outcome", "override", "run", "volatile")

    def __init__(self, engine: Engine, run: ActivityRun, override: Override) -> None:
        self.record = engine.record
        self.scope = run.scope
        self.cursor = LATEST
        self.tested_item = UNSET
        self.draws = 0
        self.engine = engine
        self.run = run
        self.override = override
        self.outcome: Outcome | None = None
        """What is forced on the current attempt."""
        self.volatile = False
        try:
            self.compiled = engine.plans.properties[run.activity]
        except KeyError:
            self.compiled = engine.plans.properties[run.activity] = _compiled(run.activity)

    @property
    def time(self) -> float:
        return self.engine.scheduler.now

    @property
    def inputs(self) -> dict[str, Value]:
        """The properties that have been evaluated so far."""
        return self.run.inputs or {}

    @property
    def choice(self) -> Value:
        """The scenario's `choose`, or None."""
        return None if self.override.choose is UNSET else self.override.choose

    @property
    def is_services_file(self) -> bool:
        """Whether the pipeline comes from a file in the service's own format, rather than from our YAML."""
        return dialect_of(self.scope.frame.pipeline).is_services_file

    def now(self) -> datetime:
        self.volatile = True
        return self.record.moment(self.time)

    def random(self) -> int:
        self.volatile = True
        self.draws += 1
        return self.record.draw(self.run.path, self.draws)

    def timestamp(self, seconds: float | None) -> str | None:
        self.volatile = True
        return super().timestamp(seconds)

    def is_retrying(self, run: ActivityRun) -> bool:
        return run is self.run and run.error is not None

    def on_guess(self, text: str) -> None:
        self.guess(f"Assumed that {text}.")

    def on_uncomputable(self, error: UncomputableError) -> None:
        self.guess(f"Leafwise cannot compute {error.what}, so it was assumed to work, with an unknown result.")

    def note(self, text: str) -> None:
        self.engine.note(self.run, text)

    def assume(self, text: str, alternative: Override) -> None:
        self.engine.assume(self.run, text, alternative)

    def guess(self, text: str) -> None:
        """Record an assumption about the service itself, once."""
        if not any(earlier.run is self.run and earlier.text == text for earlier in self.record.assumptions[-8:]):
            self.engine.assume(self.run, text)

    def value(self, key: str, default: Value | Unset = UNSET) -> Value:
        """Evaluate a property, and keep it as an input. It must be there if neither its type nor this has a default."""
        evaluate = self.compiled.get(key)
        if evaluate is None:
            default = self.run.activity.defaults.get(key, UNSET) if default is UNSET else default
            if default is UNSET:
                raise self.invalid(f"The activity has no '{key}'.")
            return default
        try:
            value = evaluate(self)
        except ExpressionError as error:
            raise self.expression_failed(key, self.run.activity.properties[key], error) from None
        inputs = self.run.inputs
        if inputs is None:
            self.run.inputs = {key: value}
        else:
            inputs[key] = value
        return value

    def give(self, inputs: Mapping[str, Value]) -> None:
        """Put values in place of the properties that compute them."""
        self.compiled = {**self.compiled, **{key: partial(_given, value) for key, value in inputs.items()}}

    def evaluate_all(self, *but: str) -> None:
        """Evaluate every property and each dataset's expressions, as the service does before it starts an activity."""
        for key in self.compiled:
            if key not in but:
                self.value(key)
        activity = self.run.activity
        if self.compiled and may_use_datasets(activity):
            parts = factory_of(self.scope.frame.pipeline).parts
            if expressions := expressions_by_dataset(activity, parts):
                for reference in dataset_references(activity, parts, self.inputs):
                    if dataset := parts.find("dataset", dataset_name(reference.written)):
                        self._evaluate_dataset(dataset, reference.written, expressions.get(dataset.name, []))

    def _evaluate_dataset(self, dataset: FactoryPart, reference: Value, expressions: list[tuple[Pointer, str]]) -> None:
        from leafwise.systems.factory.rules.datasets import evaluate_in_dataset  # Most runs have no dataset at hand.

        for pointer, text in expressions:
            try:
                evaluate_in_dataset(self, dataset, reference, text)
            except ExpressionError as error:
                secrets: Value = [text, dict(self.run.activity.properties), dataset.properties, reference]
                reason = error.discreet if self.is_secret(secrets) else str(error)
                key = next(step for step in reversed(pointer) if isinstance(step, str) and step != "value")
                position = dataset.place.child(*pointer).position
                where = f"'{key}' of the dataset '{dataset.name}' ({PurePath(position.file).name}:{position.line})"
                raise self.invalid(f"The expression in {where} cannot be evaluated: {reason}", error) from None

    def setting(self, key: str, written: Value) -> Value:
        """Evaluate something that is not a property, such as a part of the policy."""
        try:
            return compile_value(written)(self) if isinstance(written, (str, dict)) else written
        except ExpressionError as error:
            raise self.expression_failed(key, written, error) from None

    def typed(self, key: str, wanted: str, default: Value | Unset = UNSET) -> Value:
        """A property that must have a type, or be unknown. Text such as "5" or "true" will do."""
        value = self.value(key, default)
        converted = convert(value, wanted)
        if not (fits(converted, wanted) or converted is default or (default is None and may_be(value, NoneType))):
            raise self.wrong_type(key, wanted, value)
        return converted

    def known(self, key: str, wanted: str) -> int:
        """A flag or a count that has a default. An unknown one is taken to be the default, with an assumption."""
        value = self.typed(key, wanted)
        if isinstance(value, Unknown):
            value = self.run.activity.defaults[key]
            self.guess(f"Its {key} is unknown, so it was assumed to be {str(value).lower()}.")
        assert isinstance(value, int)
        return value

    def seconds(self, key: str, value: Value, default: float) -> float:
        """A value as a length of time. An unknown one is taken to be the default, with an assumption."""
        if type(value) is int and (seconds := read_seconds(value)) is not None:
            return seconds
        if not may_be(value, str, int, float, NoneType):
            raise self.wrong_type(key, "a length of time", value)
        if isinstance(value, Unknown):
            self.guess(f"Its {key} is unknown, so it was assumed to be {spoken(default)}.")
        if value is None or isinstance(value, Unknown):
            return default
        seconds = read_seconds(value)
        if seconds is None:
            raise self.wrong_type(key, "a length of time", value)
        return seconds

    def declared_variable(self, name: str) -> str:
        variables = self.scope.frame.variables
        declared = variables.spelling(name)
        if declared is None:
            fix = suggest(name, variables.names(), "declare it under 'variables'")
            raise self.invalid(f"There is no variable '{name}'; {fix}")
        return declared

    def assign(self, name: str, value: Value) -> None:
        if type(value) is str:
            if len(value) > _LARGE and id(value) in self.engine.counted:
                self.engine.keep(len(value))  # Shared in memory, but a report prints each assignment whole.
        elif isinstance(value, (list, dict)):
            check_size(value)
        self.scope.frame.variables.set(name, value, self.run, len(self.record.events) + 1)

    def unknown_output(self) -> Unknown:
        """An output of the shape that the activity's type and settings give. That of a failure can be anything."""
        run, activity = self.run, self.run.activity
        output = Unknown(activity.name + ".output", f"{self.engine.key_prefix}{self.engine.count}:{run.began}")
        if self.outcome is not Outcome.FAIL:
            output.type = activity.kind.output_type(activity, run.inputs, self.scope.frame.pipeline)
        return output

    def is_secret(self, written: Value) -> bool:
        activity = self.run.activity
        tested = None if self.tested_item is UNSET else activity.properties.get("items")
        return activity.policy.secure_input or reads_secret(written, self.scope) or reads_secret(tested, self.scope)

    def shown(self, key: str, value: Value) -> str:
        """The value of a property, or else of a part of the policy, for a sentence."""
        activity = self.run.activity
        written = activity.properties.get(key, list(activity.policy))
        return "a secret" if self.is_secret(written) else preview(value, 40)

    def failed(self, code: str, message: str, output: Value = None, **details: Any) -> ActivityError:
        """The error that fails this attempt. `details` are further fields of the Failure."""
        return ActivityError(Failure(code, message, self.run.name, **details), output)

    def forced_error(self, output: Value = None) -> ActivityError:
        error, activity = self.override.error or ForcedError(), self.run.activity
        group = error.group or activity.kind.error_group
        message = FORCED_MESSAGE if error.message is None else error.message
        return self.failed(error.code or "ForcedFailure", message, output, forced=True, group=group)

    def invalid(self, message: str, fault: ExpressionError | None = None, key: str = "") -> ActivityError:
        return self.failed(INVALID_TEMPLATE, message, fault=fault, key=key, retriable=False)

    def wrong_type(self, key: str, wanted: str, value: Value, fix: str = "") -> ActivityError:
        problem = f"'{key}' must be {wanted}, but it is {self.shown(key, value)} ({type_name(value)})"
        return self.invalid(f"{problem}; {fix}." if fix else f"{problem}.", key=key)

    def expression_failed(self, key: str, written: Value, error: ExpressionError) -> ActivityError:
        reason = error.discreet if self.is_secret(error.text or written) else str(error)
        if error.lacking is not None:
            from leafwise.systems.factory.rules.missing_columns import missing_columns  # It imports the activities.

            reason += missing_columns(self.engine, error.lacking)
        return self.invalid(f"The expression in '{key}' cannot be evaluated: {reason}", error)


def _compiled(activity: Activity) -> dict[str, Callable[..., Value]]:
    return {key: compile_value(value, _weighing) for key, value in activity.properties.items()}


def _given(value: Value, context: Context) -> Value:
    return value


@lru_cache(maxsize=4096)
def _weighing(text: str) -> Callable[[Context], Value]:
    """Evaluates an expression whose result stays in the record, where a loop could pile up large ones."""
    evaluate = compile_value(text)

    def weighed(context: Context) -> Value:
        value = evaluate(context)
        may_be_large = len(value) > _LARGE if type(value) is str else type(value) in _CONTAINERS
        if may_be_large and isinstance(context, RunningActivity):
            _weigh(context.engine, value)
        return value

    return weighed


def _weigh(engine: Engine, value: Value) -> None:
    """Count a value against the run's memory limit, roughly: itself and its first few items."""
    items = islice(value.values() if isinstance(value, dict) else as_list(value), _SAMPLE)
    for part in (value, *items):
        if (size := getsizeof(part)) > _LARGE and id(part) not in engine.counted:
            engine.counted[id(part)] = part
            engine.keep(size)
