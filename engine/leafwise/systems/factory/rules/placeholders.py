"""Telling which failures come only from a parameter that was left at an empty or dummy default."""

import re
from collections.abc import Iterator
from copy import copy
from itertools import islice

from leafwise.model.activity_type import Role
from leafwise.model.conversion import SECURE_STRING
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.limits import LimitExceededError
from leafwise.model.values import Unknown, Value, as_object, entry, preview, spelling
from leafwise.runtime.record import ActivityRun, PipelineRun, Record, ScopeRun
from leafwise.systems.factory.activities.assignments import sets_return_value
from leafwise.systems.factory.dataset_references import dataset_references
from leafwise.systems.factory.expressions import Reference, parse, references_of
from leafwise.systems.factory.expressions.syntax import overlap
from leafwise.systems.factory.pipeline import factory_of
from leafwise.systems.factory.rules.run_state import RunState, find_run
from leafwise.systems.factory.written import written_argument

_DUMMY = (
    r"[\W_]*|x{2,}|[0-]+|todo|tb[acd]|n/?a|none|null|dummy|default|placeholder|string"
    r"|(change|replace|fill)[ _-]?(me|in)|(your|enter|insert)[ _-].*"
    r"|.*<[\w -]+>(?!.*</).*|\{+[\w -]+\}+|\[[a-z][\w -]*\]"
)
_MOST_FAILURES = 20
_MOST_STEPS = 200


def is_placeholder(default: Value) -> bool:
    if isinstance(default, list | dict):
        return all(map(is_placeholder, default.values() if isinstance(default, dict) else default))
    if isinstance(default, str):
        return len(default) < 200 and re.fullmatch(_DUMMY, default.strip(), re.IGNORECASE) is not None
    return default is None or (default == 0 and default is not False)


def blame_placeholders(record: Record) -> None:
    """Give advice with each failure that a placeholder explains."""
    given = record.scenario.parameters or {}
    left = {
        name: declared
        for name, declared in record.root.pipeline.parameters.items()
        if declared.has_default and spelling(given, name) not in given and is_placeholder(declared.default)
    }
    own = (run for run in record.failures if run.has_own_error)
    for run in islice(own, _MOST_FAILURES if left else 0):
        if run.error and (names := _Tracer(record, set(left)).behind(run)):
            defaults = (
                f"'{name}'" + ("" if left[name].type == SECURE_STRING else f" ({preview(left[name].default, 30)})")
                for name in names
            )
            noun, them = ("parameter", "it") if len(names) == 1 else ("parameters", "them")
            flags = " ".join(
                f"--param {name}=VALUE" if " " not in name else f'--param "{name}=VALUE"' for name in names
            )
            advice = f"This comes from the placeholder default of the {noun} {' and '.join(defaults)}"
            advice += f"; set {them} with {flags}, or with P in the debugger."
            if trigger := _trigger_that_sets(record, names):
                advice += f" The trigger '{trigger}' sets {them}, so --trigger will do too."
            run.error = run.error._replace(advice=advice)


def _trigger_that_sets(record: Record, names: list[str]) -> str | None:
    pipeline = record.root.pipeline
    for trigger in () if record.scenario.trigger else pipeline.system.triggers([pipeline]):
        own = (start for start in trigger.starts if start.pipeline.casefold() == pipeline.name.casefold())
        if any(all(spelling(start.arguments, name) in start.arguments for name in names) for start in own):
            return trigger.name
    return None


class _Tracer:
    """Follows what an expression read back to the top-level parameters that hold placeholders."""

    def __init__(self, record: Record, placeholders: set[str]) -> None:
        self._record, self._placeholders = record, placeholders
        self._steps = 0

    def behind(self, run: ActivityRun) -> list[str]:
        """The placeholders that a failure comes from."""
        assert run.error is not None
        fault, owner = run.error.fault, run.scope.owner
        if fault and fault.text:
            at_fault = [each for each in references_of(fault.text) if overlap(each.span, fault.span)]
            traced = [(each, list(self._read_by(run, each))) for each in at_fault]
            names = [name for _, found in traced for name in found]
            if names and _Lifted(self._record, run, [each for each, found in traced if found]).fails(fault):
                return []
        elif run.error.key:
            names = list(self._read(run, run.activity.properties.get(run.error.key)))
        elif run.activity.kind.fails_on_purpose and owner and owner.activity.role is Role.CHOICE and not owner.forced:
            key = owner.activity.kind.deciding_key
            is_decided = key in (owner.inputs or {}) and not isinstance(entry(owner.inputs, key), Unknown)
            names = list(self._read(owner, owner.activity.properties.get(key))) if is_decided else []
        else:
            return []
        return list(dict.fromkeys(names))

    def _read_by(self, run: ActivityRun, reference: Reference) -> Iterator[str]:
        """What a reference reads, in an activity or in one of its datasets."""
        yield from self._referenced(reference, run.scope, run.began)
        if reference.function == "dataset" and reference.path:
            for each in dataset_references(run.activity, factory_of(run.frame.pipeline).parts):
                yield from self._read(run, entry(entry(each.written, "parameters"), str(reference.path[0])))

    def _read(self, run: ActivityRun, written: Value) -> Iterator[str]:
        self._steps += 1
        for reference in references_of(written) if self._steps < _MOST_STEPS else ():
            yield from self._referenced(reference, run.scope, run.began)

    def _referenced(self, reference: Reference, scope: ScopeRun, cursor: int) -> Iterator[str]:
        frame, name = scope.frame, reference.name or ""
        if reference.function == "pipeline" and reference.folded_path[:1] == ["parameters"] and reference.path[1:]:
            yield from self._parameter(frame, str(reference.path[1]))
        elif reference.function == "variables" and (declared := frame.variables.spelling(name)):
            writer = frame.variables.writer_of(declared, cursor)
            # A default is known, so it is not why an unknown value does harm.
            if writer and not isinstance(entry(writer.inputs, "value"), Unknown):
                yield from self._read(writer, dict(writer.activity.properties))
        elif reference.function == "item":
            loops = (each.owner for each in scope.outward() if each.owner and each.owner.activity.kind.visits_items)
            if loop := next(loops, None):
                yield from self._read(loop, loop.activity.properties.get("items"))
        elif reference.function == "activity" and reference.folded_path[:1] == ["output"]:
            location = frame.pipeline.locate(name)
            if source := location and find_run(scope, location, cursor):
                yield from self._output(source)

    def _parameter(self, frame: PipelineRun, name: str) -> Iterator[str]:
        if frame.caller:
            yield from self._read(frame.caller, written_argument(frame.caller.activity, name))
        elif (declared := spelling(frame.parameters, name)) in self._placeholders:
            yield declared

    def _output(self, run: ActivityRun) -> Iterator[str]:
        if run.activity.kind.filters or run.activity.kind.is_assignment:
            yield from self._read(run, dict(run.activity.properties))
        elif run.activity.role is Role.CALL:
            for inner in (inner for body in run.children[-1:] for inner in body.walk()):
                if sets_return_value(inner.activity, inner.frame.pipeline):
                    yield from self._read(inner, dict(inner.activity.properties))


class _Lifted(RunState):
    """What a failed activity saw, with an unknown in place of each value that some references read."""

    def __init__(self, record: Record, run: ActivityRun, lifted: list[Reference]) -> None:
        super().__init__(record, run.scope, run.began)
        self._lifted = {(each.function, (each.name or "").casefold()) for each in lifted}
        self._parameters = [str(each.path[1]) for each in lifted if each.function == "pipeline"]

    def fails(self, fault: ExpressionError) -> bool:
        """Whether the part at fault still fails, as it does where something else is wrong with it."""
        try:
            parse(fault.text).evaluate(self)
        except ExpressionError as error:
            return overlap(error.span, fault.span)
        except LimitExceededError:
            return True
        return False

    def pipeline(self) -> Value:
        system, given = copy(as_object(super().pipeline())), self.scope.frame.parameters
        system["parameters"] = given | {spelling(given, name): Unknown(name) for name in self._parameters}
        return system

    def variable(self, name: str) -> Value:
        return Unknown(name) if ("variables", name.casefold()) in self._lifted else super().variable(name)

    def activity(self, name: str) -> Value:
        return Unknown(name) if ("activity", name.casefold()) in self._lifted else super().activity(name)

    def dataset(self) -> Value:
        return Unknown("dataset()")

    def item(self) -> Value:
        return Unknown("item()") if ("item", "") in self._lifted else super().item()
