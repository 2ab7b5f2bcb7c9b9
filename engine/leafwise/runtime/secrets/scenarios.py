"""The secrets that a scenario gives, and the scenario without them, fit to be printed or saved."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from leafwise.model.paths import resolve
from leafwise.model.pipeline import FindPipeline, Pipeline, callees_of
from leafwise.model.scenario import UNSET, Scenario
from leafwise.model.values import MASK, Value, entry
from leafwise.runtime.record import Record
from leafwise.runtime.secrets.masking import is_vault_secret
from leafwise.runtime.secrets.tracing import secrecy_of

_SHORTEST = 6
"""Shorter text turns up inside other text by chance."""


class SecretTexts:
    """The text of a run's secrets. It finds a copy that no expression made, such as one that the user typed again."""

    def __init__(self, record: Record, others: Iterable[Value] = ()) -> None:
        """`others` are secrets that the record does not tell until its run is over."""
        values = [*others, *(run.output for run in record.runs if run.activity.policy.secure_output)]
        values += [entry(run.output, "value") for run in record.runs if is_vault_secret(run.output)]
        for frame in record.frames:
            values += [frame.parameters.get(name) for name in frame.pipeline.secure_parameters]
            values += [record.scenario.globals.get(name) for name in secrecy_of(frame).globals]
        self._all = set(_texts_in(values))
        self._long = sorted((text for text in self._all if len(text) >= _SHORTEST), key=len, reverse=True)

    def __contains__(self, value: Value) -> bool:
        return str(value) in self._all

    def found_in(self, value: Value) -> bool:
        return any(secret in text for text in _texts_in(value) for secret in self._long)

    def masked(self, text: str) -> str:
        for secret in self._long:
            text = text.replace(secret, MASK)
        return text


def without_secrets(scenario: Scenario, pipeline: Pipeline, find: FindPipeline, *others: Pipeline) -> Scenario:
    """The scenario without its secrets. `others` are pipelines that a run reaches, though no definition names them."""
    secret = {name.casefold() for name in pipeline.secure_parameters}
    parameters = scenario.parameters and {k: v for k, v in scenario.parameters.items() if k.casefold() not in secret}
    entries = dict(scenario.activities)
    for path, each in scenario.activities.items():
        target = None if each.output is UNSET else resolve(path, pipeline, find)
        if target is not None and target.activity.policy.secure_output:
            entries[path] = each._replace(output=UNSET)
    shown = dict(scenario.globals)
    if shown:
        public = pipeline.system.secrets.public_globals(scenario, _reachable([pipeline, *others], find))
        shown = {name: value for name, value in shown.items() if name in public}
    return replace(scenario, parameters=parameters, activities=entries, globals=shown)


def _reachable(pipelines: list[Pipeline], find: FindPipeline) -> list[Pipeline]:
    found = list(dict.fromkeys(pipelines))
    for caller in found:
        found += [each for each in callees_of(caller, find) if each not in found]
    return found


def _texts_in(value: Value) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif isinstance(value, str) or type(value) is int:
        yield str(value)
