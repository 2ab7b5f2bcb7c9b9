"""What an expression can see of a run: `pipeline()`, `variables()`, `activity()`, `item()` and the clock."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from leafwise.model.activity_type import Role
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.pipeline import Activity, Location, Pipeline
from leafwise.model.scenario import UNSET, Unset
from leafwise.model.spelling import suggest
from leafwise.model.status import INACTIVE, SKIPPED, SUCCEEDED
from leafwise.model.timespan import clock
from leafwise.model.timestamps.writing import format_timestamp
from leafwise.model.value_types import TEXT
from leafwise.model.values import OpenObject, Unknown, Value, entry, spelling
from leafwise.runtime.record import LATEST, ActivityRun, PipelineRun, Record, ScopeRun
from leafwise.systems.factory.expressions import Context, parse
from leafwise.systems.factory.pipeline import FactoryTraits, dialect_of, factory_of, library_alias, traits_of


def find_run(scope: ScopeRun, location: Location, cursor: int = LATEST) -> ActivityRun | None:
    """The run that `activity()` means from within a scope: the one in this very pass, or else the latest."""
    for outer in scope.outward():
        if outer.branch is location.branch:
            run = outer.runs[location.index_in_branch]
            return run if run and run.began <= cursor else None
    way = [location]
    while (container := way[-1].container) is not None:
        way.append(container)
        for outer in scope.outward():
            if outer.branch is container.branch:
                return _descend(outer, way, cursor)
    return None


def _descend(scope: ScopeRun, way: list[Location], cursor: int) -> ActivityRun | None:
    run = scope.runs[way[-1].index_in_branch]
    if run is None or run.began > cursor:
        return None
    if len(way) == 1:
        return run
    passes = (child for child in reversed(run.children) if child.branch is way[-2].branch)
    return next(filter(None, (_descend(child, way[:-1], cursor) for child in passes)), None)


class RunState(Context):
    """A scope's view of its run, as of a cursor."""

    __slots__ = ("cursor", "draws", "record", "scope", "tested_item")

    def __init__(self, record: Record, scope: ScopeRun, cursor: int = LATEST) -> None:
        self.record = record
        self.scope = scope
        self.cursor = cursor
        self.tested_item: Value | Unset = UNSET
        self.draws = 0

    @property
    def system(self) -> FactoryTraits:
        return traits_of(self.scope.frame.pipeline.system)

    def pipeline(self) -> Value:
        frame = self.scope.frame
        if frame.system_variables is None:
            frame.system_variables = _SystemVariables(self.record, frame)
        return frame.system_variables

    def variable(self, name: str) -> Value:
        variables = self.scope.frame.variables
        declared = variables.spelling(name)
        if declared is None:
            fix = suggest(name, variables.names(), "declare it under 'variables'")
            raise ExpressionError(f"there is no variable '{name}'; {fix}")
        if self.cursor == LATEST:
            return variables.get(declared)
        write = variables.as_of(declared, self.cursor)
        return write.value if write else None

    def activity(self, name: str) -> Value:
        pipeline = self.scope.frame.pipeline
        location = pipeline.locate(name)
        if location is None:
            fix = suggest(name, (activity.name for activity in pipeline.walk()), "check the name")
            raise ExpressionError(f"there is no activity '{name}' in this pipeline; {fix}")
        run = self.run_of(location)
        if run is not None and run.ended > self.cursor and not self.is_retrying(run):
            raise ExpressionError(f"'{name}' is still running; depend on it before reading it")
        if run is None or run.status in (SKIPPED, INACTIVE):
            return _NoResult(self, name, run)
        return _Result(self, run)

    def run_of(self, location: Location) -> ActivityRun | None:
        return find_run(self.scope, location, self.cursor)

    def item(self) -> Value:
        if self.tested_item is not UNSET:
            return self.tested_item
        scope = self.scope
        # This is a loop's commonest call, so it walks outward by itself.
        while scope.number is None or scope.owner is None or not scope.owner.activity.kind.visits_items:
            if scope.owner is None or scope is scope.frame.body:
                raise ExpressionError("item() has a value only inside a ForEach or in a Filter's condition")
            scope = scope.owner.scope
        return scope.item

    def trigger(self, function: str) -> Value:
        firing = self.record.scenario.firing
        is_fired = firing and self.scope.frame.caller is None and function in firing.results
        return firing.results[function] if firing and is_fired else super().trigger(function)

    def caught(self, part: str) -> Value:
        caught = next((scope.caught for scope in self.scope.outward() if scope.caught), None)
        if caught is None:
            raise ExpressionError(f"error_{part}() has a value only inside a catch")
        origin = caught.causes()[-1]
        assert origin.error is not None
        if part == "number":
            code = origin.error.code
            return int(code) if code.isascii() and code.isdecimal() and len(code) < 19 else code
        if part == "context":
            steps = [run.name for run in reversed([origin, *origin.enclosing()])]
            return "/".join([self.record.root.pipeline.name, *steps])
        return origin.error.message if part == "message" else self.timestamp(origin.end)

    def can_order_null(self) -> bool:
        return self.system.has_sql_nulls

    def now(self) -> datetime:
        return self.record.moment(self.record.time_at(self.cursor))

    def random(self) -> int:
        self.draws += 1
        return self.record.draw(self.cursor, self.draws)

    def timestamp(self, seconds: float | None) -> str | None:
        return None if seconds is None else format_timestamp(self.record.moment(seconds))

    def is_retrying(self, run: ActivityRun) -> bool:
        """Whether this is a retry condition, which may read its own activity's error."""
        return False

    def on_guess(self, text: str) -> None:
        """Called where the service's behaviour is unsettled."""


class _Result(OpenObject):
    """What `activity()` gives for one that ran. The rarely read properties are worked out on demand."""

    __slots__ = ("run", "state")

    def __init__(self, state: RunState, run: ActivityRun) -> None:
        error = run.error
        details: Value = [] if run.activity.role is Role.WORK else ""
        self["output"], self["error"] = run.output, {**error.to_value(), "details": details} if error else None
        self["status"] = error.status if error else run.status
        self.state, self.run = state, run

    def absent(self, name: str, null_safe: bool) -> Value:
        run, state = self.run, self.state
        properties: dict[str, Callable[[], Value]] = {
            "ActivityName": lambda: run.name,
            "ActivityType": lambda: run.activity.type,
            "ActivityRunId": lambda: state.record.guid("activity", run.path),
            "PipelineName": lambda: run.frame.pipeline.name,
            "PipelineRunId": lambda: state.record.run_id(run.frame),
            "JobId": lambda: state.record.run_id(run.frame),
            "ExecutionStatus": lambda: "Fail" if self["error"] else "Pass",
            "RecoveryStatus": lambda: "None",
            "ExecutionStartTime": lambda: state.timestamp(run.start),
            "ExecutionEndTime": lambda: state.timestamp(run.end),
            "Duration": lambda: clock((run.end or run.start) - run.start).replace("d ", "."),
            "StatusCode": lambda: Unknown(f"{run.name}.StatusCode", f"{run.began}.statuscode"),
            "ExecutionDetails": lambda: Unknown(f"{run.name}.ExecutionDetails", f"{run.began}.executiondetails"),
        }
        if compute := properties.get(spelling(properties, name)):
            return compute()
        return _no_such_property("an activity", name, [*self, *properties], null_safe)


class _NoResult(OpenObject):
    """What `activity()` gives for one that did not run."""

    __slots__ = ("name", "run", "state")

    def __init__(self, state: RunState, name: str, run: ActivityRun | None) -> None:
        self.state, self.name, self.run = state, name, run
        if run is not None and run.status == INACTIVE:
            self["status"] = INACTIVE

    def absent(self, name: str, null_safe: bool) -> Value:
        what = "did not run" if self.run is None else "was skipped" if self.run.status == SKIPPED else "is inactive"
        if not null_safe:
            raise LookupError(f"'{self.name}' {what}, so it has no {name}; read it with ?. or only where it ran")
        self.state.on_guess(f"'{self.name}' {what}, and reading its {name} with ?. gives null")
        return None


class _Settings(OpenObject):
    """Global parameters or library variables. One without a value is unknown."""

    __slots__ = ("label",)

    def __init__(self, label: str, *layers: Mapping[str, Value]) -> None:
        latest = {name.casefold(): (name, value) for layer in layers for name, value in layer.items()}
        super().__init__(latest.values())
        self.label = label

    def absent(self, name: str, null_safe: bool) -> Value:
        return Unknown(f"{self.label}.{name}")


class _DeclaredLibraryVariables(OpenObject):
    """Fabric gives a pipeline only the library variables that it declares, under its own names for them."""

    __slots__ = ()

    def absent(self, name: str, null_safe: bool) -> Value:
        if not null_safe:
            fix = suggest(name, self, "add it under the pipeline's 'libraryVariables'")
            meant = library_alias(name, self)
            fix = f"it calls that one '{meant}'" if meant else fix
            raise LookupError(f"the pipeline declares no library variable '{name}'; {fix}")
        return None


def _library_variables(pipeline: Pipeline, given: Mapping[str, Value]) -> Value:
    settings = _Settings("libraryVariables", factory_of(pipeline).library, given)
    if not dialect_of(pipeline).declares_library_variables:
        return settings
    return _DeclaredLibraryVariables({name: entry(settings, name) for name in factory_of(pipeline).library})


class _SystemVariables(OpenObject):
    __slots__ = ("frame", "record")

    def __init__(self, record: Record, frame: PipelineRun) -> None:
        pipeline = frame.pipeline
        self["parameters"] = _Settings("parameters", frame.parameters) if pipeline.open_parameters else frame.parameters
        if not dialect_of(pipeline).identifies_by_id:
            self["Pipeline"] = pipeline.name
        if frame.caller is None and record.scenario.firing:
            self.update(record.scenario.firing.system)
        # A child is in the same factory, but has a run and a trigger of its own.
        self.update(record.scenario.inherited_system if frame.caller else record.scenario.system)
        self.record, self.frame = record, frame

    def absent(self, name: str, null_safe: bool) -> Value:
        key = spelling(_SYSTEM_VARIABLES, name)
        if key in _SYSTEM_VARIABLES:
            return self.setdefault(key, _SYSTEM_VARIABLES[key](self.record, self.frame))
        return _no_such_property("pipeline()", name, [*self, *_SYSTEM_VARIABLES], null_safe)


_SYSTEM_VARIABLES: dict[str, Callable[[Record, PipelineRun], Value]] = {
    "globalParameters": lambda record, frame: _Settings(
        "globalParameters", factory_of(frame.pipeline).globals, record.scenario.globals
    ),
    "libraryVariables": lambda record, frame: _library_variables(frame.pipeline, record.scenario.globals),
    "PipelineName": lambda record, frame: frame.pipeline.name,
    "DataFactory": lambda record, frame: _unknown_text("DataFactory"),
    "Pipeline": lambda record, frame: _unknown_text("Pipeline", frame.pipeline.name),
    "RunId": Record.run_id,
    "GroupId": Record.run_id,
    "TriggerType": lambda record, frame: "PipelineActivity" if frame.caller else _unknown_text("TriggerType"),
    "TriggerName": lambda record, frame: _unknown_text("TriggerName", frame.body.prefix),
    "TriggerId": lambda record, frame: _unknown_text("TriggerId", frame.body.prefix),
    "TriggerTime": lambda record, frame: format_timestamp(record.moment(frame.start)),
    "TriggeredByPipelineName": lambda record, frame: frame.caller.frame.pipeline.name if frame.caller else None,
    "TriggeredByPipelineRunId": lambda record, frame: record.run_id(frame.caller.frame) if frame.caller else None,
    "TriggerEvent": lambda record, frame: Unknown("pipeline().TriggerEvent"),
}


def _unknown_text(name: str, owner: str = "") -> Unknown:
    """A system variable that only the service knows. It is one value wherever it has the same owner."""
    return Unknown(f"pipeline().{name}", f"pipeline({owner}).{name}".casefold(), TEXT)


def _no_such_property(noun: str, name: str, names: list[str], null_safe: bool) -> Value:
    if not null_safe:
        raise LookupError(f"{noun} has no property '{name}'; {suggest(name, names)}")
    return None


class MissingRead(NamedTuple):
    source: Activity
    source_run: ActivityRun | None
    part: str
    """error, output or status."""


def missing_read(
    run: ActivityRun, run_of: Callable[[Location], ActivityRun | None] | None = None
) -> MissingRead | None:
    """The absent result on which a run failed. `run_of` says what `activity()` meant, where the record does not."""
    fault = run.error and run.error.fault
    if not fault:
        return None
    with suppress(ExpressionError):
        for reference in parse(fault.text).references:
            is_at_fault = reference.function == "activity" and reference.span[0] == fault.span[0]
            location = run.frame.pipeline.locate(reference.name or "") if is_at_fault else None
            if location is None or not reference.path:
                continue
            source = run_of(location) if run_of else find_run(run.scope, location, run.ended)
            part = str(reference.path[0]).casefold()
            has_ended = source is None or source.ended <= run.ended
            is_there = source is not None and (bool(source.error) if part == "error" else source.status == SUCCEEDED)
            if has_ended and not is_there:
                return MissingRead(location.activity, source, part)
    return None
