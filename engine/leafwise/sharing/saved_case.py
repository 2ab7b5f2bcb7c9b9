"""A run as the data of a scenario: what was given, less the secrets, and an `expect` that is filled in from the run."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from leafwise.files.user.overrides import write_override
from leafwise.model.activity_type import Role
from leafwise.model.overlay import with_override
from leafwise.model.paths import PatternTable, resolve
from leafwise.model.scenario import NO_OVERRIDE, UNSET, Outcome, Override, Scenario
from leafwise.model.status import NOT_RUN, Tone, tone_of
from leafwise.model.values import Value, holds_unknown, preview, same
from leafwise.runtime.record import ActivityRun, Record
from leafwise.runtime.secrets.masking import input_is_secret, output_is_secret, variable_is_secret
from leafwise.runtime.secrets.scenarios import SecretTexts, without_secrets

if TYPE_CHECKING:
    from leafwise.workspace import Workspace

_MOST_ENTRIES = 200
_MOST_SEARCHED = 100_000
_LONGEST_VALUE = 2000


class SavedCase:
    def __init__(self, record: Record, workspace: Workspace) -> None:
        self._description, unread = None, []
        if record.scenario.replay:
            from leafwise.sharing.regression import Regression

            regression = Regression(record, workspace)
            record, self._description, unread = regression.record, regression.description, [*regression.left_out]
        self._record, self._workspace, self.status = record, workspace, record.root.status
        self._pipeline, self._find = record.root.pipeline, workspace.catalog.find
        self._secrets = SecretTexts(record)
        given = record.scenario.as_given()
        named = {
            path: each
            for path, each in given.activities.items()
            if path in record.applied or resolve(path, self._pipeline, self._find)
        }
        given = replace(given, activities=named)
        self._scenario = kept = self._without_secrets(given)
        self.left_out = [name for name in given.parameters or {} if name not in (kept.parameters or {})]
        self.left_out += [name for name in given.globals if name not in kept.globals]
        self.left_out += [
            f"the {part} of {path}"
            for path, each in named.items()
            for part in ("output", "error")
            if getattr(each, part) is not getattr(kept.activities.get(path, NO_OVERRIDE), part)
        ]
        for turn in record.turned:
            if turn.goal not in named or not named[turn.goal].outcome:  # A breakpoint's turns are nowhere else.
                self._scenario = with_override(
                    self._scenario, turn.path, turn.entry, self._pipeline, self._find, kept.place
                )
        self._unpinned: set[ActivityRun] = set()
        """The choices that a secret made and that the scenario cannot ask for. `expect` checks their branches."""
        if self.left_out:
            self._pin_secret_choices()
        self.left_out = list(dict.fromkeys([*unread, *self.left_out]))

    def document(self, file: Path, shared: Scenario, definition: Path | None = None) -> dict[str, Value]:
        """Build what a file must say beyond `shared`, which stands outside its `cases`.

        `definition` is a file to name in place of the one that is open.
        """
        # Links stay as they are, as a scenario's paths are read by their text alone.
        scenario, folder = self._scenario, Path(os.path.normpath(file.absolute())).parent
        home, name = (str(definition), None) if definition else self._file_to_open()
        entries = {path: each for path, each in scenario.activities.items() if each != shared.activities.get(path)}
        for path, each in shared.activities.items():
            # A case cannot take back a shared outcome, but it can force another.
            if each.outcome and not (ours := scenario.activities.get(path, NO_OVERRIDE)).outcome:
                entries[path] = ours._replace(outcome=Outcome.SUCCEED)
        parameters = _beyond(scenario.parameters or {}, shared.parameters or {})
        says_none = scenario.parameters is not None and shared.parameters is None
        data: dict[str, Value] = {
            key: _relative(binding.path, folder)
            for key, binding in scenario.data.items()
            if not (key in shared.data and _is_same_file(binding.path, shared.data[key].path))
        }
        is_shared = shared.pipeline_file is not None and _is_same_file(home, shared.pipeline_file)
        name = self._pipeline.name if shared.pipeline_name else name
        document: dict[str, Value] = {
            "description": self._description,
            "pipeline": None if is_shared else _relative(home, folder),
            "name": None if name == shared.pipeline_name else name,
            "trigger": None if scenario.trigger == shared.trigger else scenario.trigger,
            "parameters": parameters or ({} if says_none else None),
            "globals": _beyond(scenario.globals, shared.globals) or None,
            "system": _beyond(scenario.system, shared.system) or None,
            "now": None if scenario.now == shared.now else scenario.now,
            "data": data or None,
            "activities": {path: write_override(each) for path, each in entries.items()} or None,
            "expect": self._expectation(shared),
        }
        return {key: value for key, value in document.items() if value is not None}

    def _pin_secret_choices(self) -> None:
        """Add a `choose` for each choice that a secret decided, as the secret is unknown once left out."""
        from leafwise.analysis.explore.search.evidence import choice_made

        pipeline, find, place = self._pipeline, self._find, self._scenario.place
        assumed = {each.run for each in self._record.assumptions if each.alternatives}
        runs = (run for run in self._record.runs[:_MOST_SEARCHED] if run not in assumed)
        ways = ((run, way) for run in runs if (way := choice_made(run)) is not UNSET and _is_secret_choice(run))
        for run, way in islice(ways, _MOST_ENTRIES):
            # The name of a Switch's case may be the very secret.
            if isinstance(way, str) and (way in self._secrets or self._secrets.found_in(way)):
                self._unpinned.add(run)
            else:
                self._scenario = with_override(self._scenario, run.path, Override(choose=way), pipeline, find, place)

    def _without_secrets(self, given: Scenario) -> Scenario:
        record, is_copy = self._record, self._secrets.found_in
        scenario = without_secrets(given, self._pipeline, self._find, *(frame.pipeline for frame in record.frames))
        with_output = [path for path, each in scenario.activities.items() if each.output is not UNSET]
        named = self._runs_named(with_output)
        entries = {}
        for path, each in scenario.activities.items():
            is_secure = any(run.activity.policy.secure_output for run in named.get(path, ()))
            if each.output is not UNSET and (is_secure or is_copy(each.output)):
                each = each._replace(output=UNSET)
            if each.error and is_copy([each.error.code, each.error.message]):
                each = each._replace(error=each.error._replace(code=None, message=None))
            if each != NO_OVERRIDE or given.activities[path] == NO_OVERRIDE:
                entries[path] = each
        return replace(
            scenario,
            activities=entries,
            parameters=scenario.parameters and {k: v for k, v in scenario.parameters.items() if not is_copy(v)},
            globals={name: value for name, value in scenario.globals.items() if not is_copy(value)},
        )

    def _file_to_open(self) -> tuple[str, str | None]:
        """The file or folder that a test must open, and the pipeline's name where that holds several."""
        catalog, pipeline = self._workspace.catalog, self._pipeline
        beside = pipeline.place.folder
        called = (*self._workspace.with_callees(pipeline), *(frame.pipeline for frame in self._record.frames))
        if catalog.is_folder and any(each.place.folder != beside for each in called):
            return str(catalog.root), pipeline.name
        return pipeline.place.file, pipeline.name if len(catalog.pipelines_in(pipeline.place.file)) > 1 else None

    def _expectation(self, shared: Scenario) -> dict[str, Value]:
        """Build `expect`: the top level, deeper failures, and whatever was forced but not reached."""
        record, root = self._record, self._record.root
        notable = (
            run
            for run in record.runs[:_MOST_SEARCHED]
            if run.scope.owner is None or run.scope.owner in self._unpinned or tone_of(run.status) is Tone.BAD
            if not self._secrets.found_in(run.path)
        )
        activities: dict[str, Value] = {run.path: run.status for run in islice(notable, _MOST_ENTRIES)}
        forced = [path for path, each in self._scenario.activities.items() if each.outcome]
        inherited = shared.expect.activities if shared.expect else {}
        for path, runs in self._runs_named([*forced, *inherited]).items():
            if path in inherited or not any(run.started for run in runs):
                activities.setdefault(path, runs[0].status if runs else NOT_RUN)
        variables: dict[str, Value] = {
            name: value
            for name, value in root.variables.current().items()
            if len(preview(value, _LONGEST_VALUE + 1)) <= _LONGEST_VALUE
            and not (holds_unknown(value) or variable_is_secret(root, name) or self._secrets.found_in(value))
        }
        return {"status": root.status, "activities": activities, **({"variables": variables} if variables else {})}

    def _runs_named(self, patterns: Iterable[str]) -> dict[str, list[ActivityRun]]:
        named: dict[str, list[ActivityRun]] = {pattern: [] for pattern in patterns}
        table = PatternTable(named, self._pipeline, self._find)
        for run in self._record.runs if named else ():
            for pattern in table.matching(run.scope.segments, run.name) if table.candidates(run.name) else ():
                named[pattern].append(run)
        return named


def _is_secret_choice(run: ActivityRun) -> bool:
    reads_outputs = run.activity.role is Role.LOOP and run.frame.pipeline.system.language.loops_read_outputs
    return (reads_outputs and output_is_secret(run)) or input_is_secret(run, dict(run.activity.properties))


def _beyond(values: Mapping[str, Value], shared: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in values.items() if not (name in shared and same(value, shared[name]))}


def _is_same_file(path: str, other: str) -> bool:
    return Path(path).resolve() == Path(other).resolve()


def _relative(path: str, folder: Path) -> str:
    target = Path(path).resolve()
    return Path(os.path.relpath(target, folder) if target.drive == folder.drive else target).as_posix()
