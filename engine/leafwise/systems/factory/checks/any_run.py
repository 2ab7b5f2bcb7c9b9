"""An activity as it is in any run at all: whatever its expressions read is an unknown of the right type."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import takewhile

from leafwise.model.activity_type import Setup
from leafwise.model.conversion import declared_type, fits
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.graph import Condition
from leafwise.model.limits import LimitExceededError
from leafwise.model.pipeline import Activity, Branch, Declaration, Location, Pipeline, outward
from leafwise.model.scenario import NO_OVERRIDE, UNSET, Override, Scenario
from leafwise.model.status import SUCCEEDED
from leafwise.model.timestamps.moment import EPOCH
from leafwise.model.value_types import ANY, OBJECT, TEXT, ValueType, object_of, type_of
from leafwise.model.values import OpenObject, Unknown, Value, spelling
from leafwise.runtime.engine import Engine
from leafwise.runtime.plans import Plans
from leafwise.runtime.record import ActivityRun, Record
from leafwise.systems.factory.activities.assignments import returned_type
from leafwise.systems.factory.activities.calls import output_shape
from leafwise.systems.factory.checks.context import (
    CheckContext,
    context_of,
    in_common_branch,
    is_graph,
)
from leafwise.systems.factory.expressions import Reference, compile_value
from leafwise.systems.factory.rules.attempts import new_frame
from leafwise.systems.factory.rules.run_state import RunState
from leafwise.systems.factory.rules.running import RunningActivity

MOMENTS = 24
"""What depends on the clock or on chance must fail at this many moments."""
# Each step changes the month, the weekday and every part of the time of day.
TO_ANOTHER_MOMENT = timedelta(days=37, hours=5, minutes=7, seconds=11)
# Its multiples scatter well enough to stand for chance, and a check need not load the hash functions.
_GOLDEN_RATIO = 0x9E3779B97F4A7C15F39CC0605CEDC835
_NOTHING_GIVEN = Scenario()


class _Returned(dict[Pipeline, ValueType]):
    """The type of what each called pipeline returns."""


class AnyRun(RunningActivity):
    """Stands for each activity of a pipeline in turn, and records nothing."""

    __slots__ = ("_read", "_results", "_system", "checked", "location", "moment")

    def __init__(self, checked: CheckContext) -> None:
        frame = new_frame(checked.pipeline, None, None)
        frame.id = "any"  # No check sees it.
        self.record = Record(frame, _NOTHING_GIVEN, EPOCH)
        self.engine = Engine(self.record, checked.callees.catalog.find, Plans())
        self.checked, self.moment = checked, 0
        self._results: dict[tuple[str, bool], Value] = {}
        self._read: dict[tuple[Activity, str], Value] = {}
        self._system: Value = None

    def become(self, location: Location) -> None:
        activity = location.activity
        self.engine.plans.properties[activity] = {}  # A check compiles only the few properties that it needs.
        super().__init__(self.engine, ActivityRun(activity, self.record.root.body, 0, 0), NO_OVERRIDE)
        self.location = location

    def type_read(self, reference: Reference) -> object:
        """All that can make a reference give something else here than in another activity or pipeline."""
        function, name, path = reference.function, reference.name, reference.path
        if function == "item":
            return type_of(self.item())
        if function == "variables" and name is not None:
            return type_of(self.variable(name))
        if function == "activity" and name is not None:
            result = self.activity(name)
            return [type_of(part) for part in result.values()] if isinstance(result, dict) else None
        if function == "pipeline" and path and (part := str(path[0]).casefold()) != "libraryvariables":
            if part != "parameters":
                return None
            if len(path) > 1:
                return _type_of(self.checked.parameters.get(str(path[1]).casefold()))
        return self.run

    def pipeline(self) -> Value:
        if self._system is None:
            types = {name: _type_of(each) for name, each in self.checked.pipeline.parameters.items()}
            parameters = Unknown("parameters", None, object_of(types))
            self._system = _Blurred("pipeline()", super().pipeline(), parameters=parameters)
        return self._system

    def variable(self, name: str) -> Value:
        declared = self.checked.variables.get(name.casefold())
        return Unknown(f"variables.{name}", None, _type_of(declared) if self.system.is_strictly_typed else ANY)

    def activity(self, name: str) -> Value:
        reading = self.location.activity, name
        if reading not in self._read:
            self._read[reading] = self._activity(name)
        return self._read[reading]

    def _returned(self, child: Pipeline) -> ValueType:
        callees = self.checked.callees
        known = callees.shared(_Returned)

        def evaluate(setter: Activity) -> Value:
            run = AnyRun(context_of(child, callees))
            run.become(child.locate(setter.name) or self.location)
            with suppress(ExpressionError, LimitExceededError):
                value = compile_value(setter.properties.get("value"))(run)
                return None if run.volatile and "if(" in str(setter.properties).lower() else value
            return None

        if child not in known:
            known[child] = returned_type(child)  # This stands for a call that comes back to it.
            with suppress(RecursionError):
                known[child] = returned_type(child, evaluate)
        return known[child]

    def _activity(self, name: str) -> Value:
        target = self.checked.pipeline.locate(name)
        if target is None or target.inactive_around:
            return Unknown(name)
        key = target.activity.name, self.has_succeeded(target)
        if key not in self._results:
            self._results[key] = self._result(target, has_succeeded=key[1])
        result = self._results[key]
        if isinstance(result, _Blurred) and self._has_failed(target):
            error = Unknown(f"{target.activity.name}.error", None, OBJECT)
            return _Blurred(result.label, result.real, **{**result, "error": error})
        return result

    def _has_failed(self, target: Location) -> bool:
        """Whether this activity, or a container around it, runs only on the failure of another."""
        return any(
            parent == target.index_in_branch and set(conditions) == {Condition.FAILED}
            for outer in outward(self.location)
            if outer.branch is target.branch
            for parent, conditions in outer.branch.graph.parents[outer.index_in_branch]
        )

    def _result(self, target: Location, *, has_succeeded: bool) -> Value:
        activity, pipeline = target.activity, self.checked.pipeline
        child = self.checked.callees.of(activity, pipeline)
        if has_succeeded and child and activity.kind.output is output_shape:
            shape = output_shape(Setup(activity=activity, inputs=None, pipeline=pipeline, child=child), self._returned)
        else:
            shape = activity.kind.output_type(activity, None, pipeline, child) if has_succeeded else ANY
        is_without_error = has_succeeded and is_graph(pipeline) and target.branch is self.location.branch
        return _Blurred(
            activity.name,
            RunState.activity(self, activity.name),
            output=Unknown(f"{activity.name}.output", None, shape),
            error=None if is_without_error else Unknown(f"{activity.name}.error"),
            status=Unknown(f"{activity.name}.status", None, TEXT),
        )

    def run_of(self, location: Location) -> ActivityRun:
        run = ActivityRun(location.activity, self.scope, 0, 0)
        run.status, run.end, run.ended = SUCCEEDED, 0, 1
        return run

    def has_succeeded(self, target: Location) -> bool:
        """Whether an activity has succeeded whenever this one reads it."""
        mine, other = in_common_branch(self.location, target)
        inside = list(takewhile(lambda outer: outer is not other, outward(target)))
        if any(map(_is_failure_handled, inside)):
            return False
        if other.activity is mine.activity:
            return mine.activity is self.location.activity and mine.activity.kind.repeats and bool(inside)
        if not is_graph(self.checked.pipeline):
            return other.index_in_branch < mine.index_in_branch
        successes = self.engine.plans.cached(_sure_successes, mine.branch)
        return bool(successes[mine.index_in_branch] >> other.index_in_branch & 1)

    def item(self) -> Value:
        if self.tested_item is not UNSET:
            return self.tested_item
        loop = self.loop()
        return self.item_of(loop) if loop else Unknown("item()")

    def loop(self) -> Location | None:
        return next((outer for outer in outward(self.location.container) if outer.activity.kind.visits_items), None)

    def item_of(self, loop: Location) -> Value:
        """Any one of the items of a ForEach or a Filter."""
        key = f"{loop.activity.name}.items", True
        if key not in self._results:
            reader, self.location = self.location, loop
            try:
                shape = type_of(compile_value(loop.activity.properties.get("items"))(self)).member(0)
            except (ExpressionError, LimitExceededError):
                shape = ANY
            self.location = reader
            self._results[key] = Unknown("item()", key[0], shape if shape.kinds else ANY)
        return self._results[key]

    def dataset(self) -> Value:
        return Unknown("dataset()")

    def caught(self, part: str) -> Value:
        return Unknown(f"error_{part}()")

    def now(self) -> datetime:
        self.volatile = True
        return EPOCH + self.moment * TO_ANOTHER_MOMENT

    def random(self) -> int:
        self.volatile = True
        self.draws += 1
        return (self.moment * 1000 + self.draws) * _GOLDEN_RATIO % 2**128

    def is_secret(self, written: Value) -> bool:
        return self.run.activity.policy.secure_input

    def guess(self, text: str) -> None:
        pass

    def note(self, text: str) -> None:
        pass

    def assume(self, text: str, alternative: Override) -> None:
        pass


class _Blurred(OpenObject):
    """An object with the properties that a run's has, and none of their values."""

    __slots__ = ("label", "real")

    def __init__(self, label: str, real: Value, **known: Value) -> None:
        super().__init__(known)
        self.label, self.real = label, real

    def absent(self, name: str, null_safe: bool) -> Value:
        assert isinstance(self.real, OpenObject)
        key = spelling(self.real, name)
        value = self.real[key] if key in self.real else self.real.absent(name, null_safe)
        is_text = self.label == "pipeline()" and type_of(value).kinds == TEXT.kinds
        return Unknown(f"{self.label}.{name}", None, TEXT if is_text else ANY)


def _type_of(declared: Declaration | None) -> ValueType:
    """What is not declared has a problem of its own, and a default of another type shows that the type is not kept."""
    is_typed = declared and (declared.default is None or fits(declared.default, declared.type))
    return declared_type(declared.type) if declared and is_typed else ANY


def _sure_successes(branch: Branch) -> list[int]:
    """For each activity, a bit for each one that has succeeded whenever it runs."""
    graph = branch.graph
    found = [0] * len(graph.parents)
    for index in graph.order:
        for parent, conditions in graph.parents[index]:
            if Condition.SKIPPED not in conditions:
                found[index] |= found[parent] | (set(conditions) == {Condition.SUCCEEDED}) << parent
    return found


def _is_failure_handled(location: Location) -> bool:
    """Whether the container of an activity may succeed although the activity fails."""
    if location.container and location.container.activity.kind.catches:
        return True
    edges = (edge for activity in location.branch.activities for edge in activity.edges)
    return any(set(edge.conditions) != {Condition.SUCCEEDED} for edge in edges)
