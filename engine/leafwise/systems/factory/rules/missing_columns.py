"""When a given output or local data lacks a property, all that it lacks, so that one edit puts it right."""

from collections.abc import Iterator

from leafwise.model.activity_type import Role
from leafwise.model.place import Pointer
from leafwise.model.reads import OptionalName
from leafwise.model.scenario import UNSET
from leafwise.model.value_types import REST
from leafwise.model.values import Value, as_list
from leafwise.runtime.engine import Engine
from leafwise.runtime.record import ActivityRun
from leafwise.systems.factory.expressions.access import find_key
from leafwise.systems.factory.reads import FactoryReads

_MOST_FAILURES = 100
"""A loop can fail in every pass, and each search goes through the whole run."""


def missing_columns(engine: Engine, lacking: object) -> str:
    """Sentences to add to the error of reading from `lacking`, if that object is a part of some work's output."""
    record = engine.record
    if len(record.failures) > _MOST_FAILURES:
        return ""
    if not (sources := [run for run in record.runs if _has_outside_data(engine, run)]):
        return ""
    reads: dict[object, list[Pointer]] = {}
    for (_, activity), paths in engine.plans.cached(FactoryReads, record.root.pipeline, engine.find).outputs.items():
        reads.setdefault(activity, []).extend(paths)
    for run in reversed(sources):
        gaps = [gap for path in reads.get(run.activity, ()) for gap in _gaps(run.output, path, "")]
        if any(owner is lacking for owner, _ in gaps):
            names = ", ".join(sorted({name.casefold(): name for _, name in gaps}.values(), key=str.casefold))
            if _is_recorded(engine, run):
                return f". The recorded output of '{run.name}' lacks what later expressions read: {names}."
            source = "The output given for" if _is_given(engine, run) else "The local data of"
            fix = f"Add what is missing, or write partial: true in the entry of '{run.name}' to leave it unknown."
            return f". {source} '{run.name}' lacks what later expressions read: {names}. {fix}"
    return ""


def _has_outside_data(engine: Engine, run: ActivityRun) -> bool:
    """Whether an output comes from a scenario, a record or local data. A called pipeline makes its own."""
    if not isinstance(run.output, (dict, list)):
        return False
    role = run.activity.role
    return role is Role.WORK or (role is Role.CALL and (_is_recorded(engine, run) or _is_given(engine, run)))


def _is_recorded(engine: Engine, run: ActivityRun) -> bool:
    replay = engine.record.before_reruns.scenario.replay
    return replay is not None and run.path in replay.entries


def _is_given(engine: Engine, run: ActivityRun) -> bool:
    entries = (engine.overrides.best(run.scope.segments, run.name), run.activity.simulate)
    return any(entry and entry.output is not UNSET for entry in entries)


def _gaps(value: Value, path: Pointer, where: str) -> Iterator[tuple[Value, str]]:
    """Each object that lacks a step of a path, with the path so far."""
    if not path:
        return
    if isinstance(step := path[0], int):
        for item in as_list(value):
            yield from _gaps(item, path[1:], f"{where}[]")
    elif isinstance(value, dict):
        inner = f"{where}.{step}".removeprefix(".")
        if (key := find_key(value, step)) is not None:
            yield from _gaps(value[key], path[1:], inner)
        elif REST not in value and not isinstance(step, OptionalName):
            yield value, inner
