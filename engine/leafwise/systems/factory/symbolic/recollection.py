"""Sparing a search the activities that it has run before with the same things to read.

A search runs one graph many times, with a failure here or there. Most of its activities see none of that.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count
from typing import NamedTuple

from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.values import Unknown, Value
from leafwise.runtime.engine import Engine
from leafwise.runtime.record import ActivityRun, Assumption
from leafwise.runtime.scheduler import Process
from leafwise.systems.factory.activities.factory_type import Behaviour
from leafwise.systems.factory.dataset_references import dataset_texts
from leafwise.systems.factory.expressions import Reference, references_of, unwrap
from leafwise.systems.factory.expressions.syntax import references_in
from leafwise.systems.factory.pipeline import factory_of
from leafwise.systems.factory.rules.run_state import find_run
from leafwise.systems.factory.rules.running import ActivityError, RunningActivity
from leafwise.systems.factory.symbolic.risks import risks_of
from leafwise.systems.factory.written import texts_of

_PARTS = ("output", "status", "error")
_LONGEST_COMPARED = 16
_MOST_KEPT = 2000


class _Reads(NamedTuple):
    """What an activity's expressions read that can differ from run to run, besides the clock and the item."""

    parameters: set[str]
    variables: set[str]
    results: set[tuple[str, str]]
    """Each activity's name, and the part of its result."""


class _Earlier(NamedTuple):
    """What an activity came to: the output of work or of a call, or else the value that it goes by."""

    value: Value
    is_volatile: bool
    read: list[Value]
    """Kept, as some values are known by their identity."""
    run: ActivityRun | None = None
    seconds: float = 0
    assumptions: Sequence[Assumption] = ()


class Recollection:
    """What the activities of one search's runs came to. The runs differ only in their entries and parameters."""

    def __init__(self) -> None:
        self._known: dict[Hashable, _Earlier] = {}
        self._numbers = count()
        self._reads: dict[Activity, _Reads | None] = {}

    def __call__(self, behaviour: Behaviour, running: RunningActivity) -> dict[str, Value] | Process[Value]:
        """Do what a behaviour does to an activity that the scenario says nothing about."""
        activity, scope = running.run.activity, running.scope
        if not running.engine.key_prefix:
            # An unknown output is known by when its run made it, so each run's must be set apart from the others'.
            running.engine.key_prefix = f"{next(self._numbers)}/"
        try:
            reads = self._reads[activity]
        except KeyError:
            reads = self._reads[activity] = _reads_of(activity, scope.frame.pipeline, running.engine)
        if reads is None:
            return behaviour(running)
        read = _read(running, reads)
        # The plans say which called pipelines have a stand-in.
        plans = running.engine.plans if activity.calls else None
        key = activity, scope.prefix, scope.frame.start, plans, *map(_identity, read)
        if earlier := self._known.get(key) or self._known.get((key, running.time)):
            running.volatile = earlier.is_volatile
        if not (name := _main_property(activity)):
            return _repeat(running, earlier) if earlier else self._learn(behaviour, running, key, read)
        with suppress(ActivityError):  # The behaviour meets the same error.
            earlier = earlier or self._keep(key, running.time, _Earlier(running.value(name), running.volatile, read))
            running.give({name: earlier.value})
        return behaviour(running)

    def _learn(
        self, behaviour: Behaviour, running: RunningActivity, key: Hashable, read: list[Value]
    ) -> Process[Value]:
        run, start, assumptions = running.run, running.time, running.record.assumptions
        assumed, result = len(assumptions), behaviour(running)
        output = result if isinstance(result, dict) else (yield from result)
        # What takes no time may not have waited its turn either, which a repeat would.
        if running.time > start and not any(any(scope.runs) for scope in run.children):
            own = [each for each in assumptions[assumed:] if each.run is run]
            self._keep(key, start, _Earlier(output, running.volatile, read, run, running.time - start, own))
        return output

    def _keep(self, key: Hashable, start: float, earlier: _Earlier) -> _Earlier:
        if len(self._known) >= _MOST_KEPT:
            self._known.clear()
        self._known[(key, start) if earlier.is_volatile else key] = earlier
        return earlier


def _repeat(running: RunningActivity, earlier: _Earlier) -> Process[Value]:
    run = running.run
    if earlier.run:
        run.inputs, run.children = earlier.run.inputs, earlier.run.children
    for each in earlier.assumptions:
        running.engine.assume(run, each.text, *each.alternatives)
    yield earlier.seconds
    return earlier.value


def _main_property(activity: Activity) -> str:
    """The property that an assignment, a choice or a loop works out once. It then does its own part in every run."""
    kind = activity.kind
    return "value" if kind.is_assignment else "" if kind.repeats or kind.filters else kind.deciding_key


def _reads_of(activity: Activity, pipeline: Pipeline, engine: Engine) -> _Reads | None:
    """None if the definition does not tell, or if the activity goes by more than what it reads."""
    is_simple = _main_property(activity) or activity.calls or (activity.role is Role.WORK and not activity.variable)
    if not is_simple or pipeline.open_parameters or not pipeline.system.has_edges:
        return None
    parameters = {name.casefold(): name for name in pipeline.parameters}
    variables = {name.casefold(): name for name in pipeline.variables}
    reads = _Reads(set(), set(), set())
    for each in (*_telling_reads(activity, pipeline, engine), *references_of([*activity.policy])):
        name, (first, second, *_) = (each.name or "").casefold(), (*each.folded_path, "", "")
        if each.function == "pipeline" and first in ("", "parameters"):
            reads.parameters.update([parameters[second]] if second in parameters else pipeline.parameters)
        elif each.function == "variables":
            reads.variables.update([variables[name]] if name in variables else pipeline.variables)
        elif each.function == "activity":
            if first not in _PARTS or name not in pipeline.locations:
                return None
            reads.results.add((name, first))
    return reads


def _telling_reads(activity: Activity, pipeline: Pipeline, engine: Engine) -> Iterator[Reference]:
    """What an activity reads, less what goes only into arguments that make no difference to the called pipeline."""
    arguments = unwrap(activity.properties.get("parameters"))
    if not (activity.calls and isinstance(arguments, dict)):
        return references_of([*texts_of(activity), *dataset_texts(activity, factory_of(pipeline).parts)])
    child = engine.find(activity.calls, pipeline)
    matters = child and engine.plans.cached(child.system.explorer.parameters_that_matter, child)
    telling = [value for name, value in arguments.items() if matters and matters(name)]
    parts = (part for risks in risks_of(pipeline)[activity].values() for part in risks.parts)
    return chain(references_of({**activity.properties, "parameters": telling}), *map(references_in, parts))


def _read(running: RunningActivity, reads: _Reads) -> list[Value]:
    scope = running.scope
    frame = scope.frame
    read = [*map(frame.parameters.__getitem__, reads.parameters), *map(frame.variables.get, reads.variables)]
    if scope is not frame.body:
        read += [each.item for each in scope.outward()]
    for name, part in reads.results:
        run = find_run(scope, frame.pipeline.locations[name])
        read.append(run.status if run else None)
        if run and part == "output":
            read.append(run.output)
        elif run and run.error and part == "error":
            read += run.error.code, run.error.message, run.error.target
    return read


def _identity(value: Value) -> Hashable:
    """What tells a value from any other. Two values that are alike may still differ in this."""
    if value is None or type(value) is str:
        return value
    if type(value) is Unknown:
        return value.key, id(value.type)
    if isinstance(value, list):
        return tuple(map(_identity, value)) if len(value) <= _LONGEST_COMPARED else id(value)
    return id(value) if isinstance(value, dict) else (repr(value),)
