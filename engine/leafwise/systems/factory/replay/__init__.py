"""Importing a real run of Data Factory, Synapse or Fabric as a scenario."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

from leafwise.files.text.documents import Document
from leafwise.model.conversion import SECURE_STRING, convert, declared_type, fits
from leafwise.model.pipeline import FindPipeline, Pipeline
from leafwise.model.problems import InputError
from leafwise.model.replay import Gap, Importer, Recording, Replay, unknown_run, with_recorded
from leafwise.model.scenario import Scenario
from leafwise.model.timestamps.moment import EPOCH
from leafwise.model.values import Unknown, Value, as_object, as_text, entry, holds_unknown
from leafwise.runtime.record import Record
from leafwise.runtime.simulation import play
from leafwise.systems.factory.replay.fields import data_of, fields_of, text_of, without_losses
from leafwise.systems.factory.replay.matching import Matcher
from leafwise.systems.factory.replay.passes import Passes
from leafwise.systems.factory.replay.pools import SLACK
from leafwise.systems.factory.replay.rows import ActivityRow, RecordedRun, gather, items_in, row_key

_MOST_ROUNDS = 6
_FACTORY = re.compile(r"/(?:factories|workspaces)/([^/<]+)/", re.IGNORECASE)


class AzureImporter(Importer):
    def recognises(self, document: Document) -> bool:
        """An empty page counts too, as it may be the last of a run."""
        found = items_in(document)
        return document.value == [] or any(not kind.startswith("page") or not each["value"] for kind, each, _ in found)

    def read(self, documents: Sequence[Document], run_id: str | None) -> Recording:
        runs = gather(documents)
        if not runs:
            fix = "ask again, with a lastUpdatedAfter and a lastUpdatedBefore that span the run"
            raise InputError.at(documents[0].place.position, "not-a-record", "this reply has no rows", fix)
        return AzureRecording(runs, run_id)


class AzureRecording(Recording):
    def __init__(self, runs: dict[str, RecordedRun], run_id: str | None) -> None:
        self._runs = runs
        self._chosen = [run for key, run in runs.items() if key.startswith((run_id or "").strip().casefold())]
        self._chosen = [run for run in self._chosen if run.id == run_id] or self._chosen
        if not self._chosen:
            raise _choose_one(f"the record has no run '{run_id}'", list(runs.values()))

    def pipeline_name(self) -> str | None:
        names = {run.name for run in self._outermost(self._chosen)}
        return names.pop() if len(names) == 1 else None

    def scenario(self, pipeline: Pipeline, find: FindPipeline, given: Scenario) -> Scenario:
        run = self._run_of(pipeline)
        began = _start_of(run) if run.began else EPOCH
        parameters, gaps = _parameters(run, pipeline, given)
        now = began.replace(tzinfo=None).isoformat() + "Z"
        scenario = with_recorded(given, parameters, _system(run), now)
        plain, passes = replace(scenario, activities={}, replay=Replay({})), Passes()
        for round_number in range(1, _MOST_ROUNDS + 1):
            root = pipeline.system.rules.new_frame(pipeline, scenario.parameters, None)
            matcher = Matcher(Record(root, plain, began), find, run, passes, self._child)
            play(matcher)
            if round_number == _MOST_ROUNDS or not passes.loosen():
                break
        replay = matcher.result()
        is_what_if = _changes_parameters(given, _parameters(run, pipeline, Scenario())[0])
        played = iter([matcher.record]) if matcher.ran_as_replay else None
        replay = replay._replace(gaps=[*replay.gaps, *gaps], is_what_if=is_what_if, played=played)
        return replace(scenario, replay=replay)

    def _run_of(self, pipeline: Pipeline) -> RecordedRun:
        """The one run of a pipeline: by its name, or where Fabric gives an id, by the names of its activities."""
        names = {row_key(each.name) for each in pipeline.walk()}
        fitting = [run for run in self._chosen if run.name.casefold() == pipeline.name.casefold()]
        if not fitting:
            shares = {run: len(names & run.rows.keys()) / max(len(run.rows), 1) for run in self._chosen}
            best = max(0.5, *shares.values())
            fitting = [run for run, share in shares.items() if share >= best]
        if not fitting:
            raise _choose_one(f"the record has no run of '{pipeline.name}'", self._chosen, "open the pipeline that ran")
        if not pipeline.system.has_edges:
            message = f"'{pipeline.name}' is not a pipeline that Data Factory runs"
            raise InputError.at(fitting[0].place.position, "not-a-record", message, "open the pipeline that ran")
        if len(fitting := self._outermost(fitting)) > 1:
            raise _choose_one(f"the record has {len(fitting):,} runs of '{pipeline.name}'", fitting)
        return fitting[0]

    def _outermost(self, runs: list[RecordedRun]) -> list[RecordedRun]:
        """Those that have rows and that no recorded run called, as far as there are any."""
        if len(runs := [run for run in runs if run.rows] or runs) == 1:
            return runs
        outer = (run for run in runs if run.id.casefold() not in self._called and _caller_of(run) not in self._runs)
        return list(outer) or runs

    def _child(self, caller: RecordedRun, row: ActivityRow, name: str) -> RecordedRun | None:
        """The run that a call started. A failed call may not name it, and then it is the only one that fits."""
        if child_id := _child_id(row):
            child = self._runs.get(child_id)
        elif (child := self._by_invoker.get(row.id.casefold())) is None:
            fitting = [
                run
                for run in self._unnamed.get(name.casefold(), ())
                if row.start - SLACK <= run.began <= row.end + SLACK and _caller_of(run) in (None, caller.id.casefold())
            ]
            child = fitting[0] if len(fitting) == 1 else None
        return None if child is caller else child

    @cached_property
    def _called(self) -> set[str]:
        """The folded ids of the runs that a call's output names."""
        return {_child_id(row) for run in self._runs.values() for row in run.all_rows()}

    @cached_property
    def _by_invoker(self) -> dict[str, RecordedRun]:
        return {key.casefold(): run for run in self._runs.values() if (key := text_of(_invoker(run), "id"))}

    @cached_property
    def _unnamed(self) -> dict[str, list[RecordedRun]]:
        """By their pipeline's name, the runs that no call's output names."""
        found: dict[str, list[RecordedRun]] = {}
        for key, run in self._runs.items():
            if key not in self._called:
                found.setdefault(run.name.casefold(), []).append(run)
        return found


def _start_of(run: RecordedRun) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(seconds=run.began)


def _child_id(row: ActivityRow) -> str:
    return as_text(as_object(row.output).get("pipelineRunId")).casefold()


def _invoker(run: RecordedRun) -> dict[str, Value]:
    return fields_of(as_object(data_of(run.fields, "invokedby")))


def _caller_of(run: RecordedRun) -> str | None:
    return text_of(_invoker(run), "pipelinerunid").casefold() or None


def _choose_one(message: str, runs: list[RecordedRun], fix: str = "pick one with --run-id") -> InputError:
    def described(run: RecordedRun) -> str:
        time = f"{_start_of(run):%Y-%m-%d %H:%M}" if run.began else ""
        return f"{run.id} ({', '.join(filter(None, (run.name, time, run.status)))})"

    latest = sorted(runs, key=lambda run: -run.began)
    return unknown_run(latest[0].place.position, message, fix, map(described, latest), len(latest))


def _system(run: RecordedRun) -> dict[str, Value]:
    invoker, factory = _invoker(run), _FACTORY.search(text_of(run.fields, "id"))
    values = {
        "DataFactory": text_of(run.fields, "datafactoryname") or (factory[1] if factory else ""),
        "GroupId": text_of(run.fields, "rungroupid"),
        "TriggerType": text_of(invoker, "invokedbytype"),
        "TriggerName": text_of(invoker, "name"),
        "TriggeredByPipelineName": text_of(invoker, "pipelinename"),
        "TriggeredByPipelineRunId": text_of(invoker, "pipelinerunid"),
    }
    return {name: value for name, value in values.items() if value}


def _parameters(run: RecordedRun, pipeline: Pipeline, given: Scenario) -> tuple[dict[str, Value] | None, list[Gap]]:
    """The run's parameters by their declared types. One that is masked or does not fit is unknown."""
    own = {name.casefold() for name in given.parameters or {}}
    wanted = {name: each for name, each in pipeline.parameters.items() if name.casefold() not in own}
    recorded = data_of(run.fields, "parameters")
    if not isinstance(recorded, dict):
        text = "The record does not give the run's parameters, so their defaults are used; --param sets others."
        return None, [Gap("", text)] if wanted else []
    values: dict[str, Value] = {}
    lost = []
    for name, declared in wanted.items():
        if (value := entry(recorded, name)) is not None:
            value = convert(without_losses(value, f"parameters.{name}", name, set()), declared.type)
            if isinstance(value, Unknown) or not fits(value, declared.type):
                value = Unknown(f"parameters.{name}", None, declared_type(declared.type))
            lost += [name] if holds_unknown(value) else []
            values[name] = value
    return values, list(_unknown_parameters(lost, pipeline))


def _changes_parameters(given: Scenario, recorded: dict[str, Value] | None) -> bool:
    pairs = ((value, entry(recorded, name)) for name, value in (given.parameters or {}).items())
    return any(real is not None and not holds_unknown(real) and real != value for value, real in pairs)


def _unknown_parameters(names: list[str], pipeline: Pipeline) -> Iterator[Gap]:
    for name in names:
        why = "is secure" if pipeline.parameters[name].type == SECURE_STRING else "is damaged, or not of today's type"
        yield Gap("", f"The recorded parameter '{name}' {why}, so it is unknown.")
