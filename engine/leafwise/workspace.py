"""A file or folder of pipelines, and what can be done with it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from leafwise.files.project.catalog import Catalog
from leafwise.files.project.recognition import Formats
from leafwise.model.overlay import fit_parameters
from leafwise.model.paths import resolve, unknown_path
from leafwise.model.pipeline import Pipeline, reached_from
from leafwise.model.problems import InputError, Problem
from leafwise.model.scenario import Binding, Scenario
from leafwise.picking import PipelinesByName, picked
from leafwise.registry import SYSTEMS
from leafwise.runtime.plans import Plans
from leafwise.runtime.record import Record
from leafwise.runtime.simulation import simulate

if TYPE_CHECKING:
    from leafwise.analysis.check.report import CheckReport
    from leafwise.analysis.diff.report import Diff
    from leafwise.analysis.explore import Exploration, FolderExploration, Inherits, Summaries
    from leafwise.files.user.acceptances import AcceptFiles
    from leafwise.model.acceptance import Acceptance
    from leafwise.model.pipeline_map import PipelineMap
    from leafwise.model.replay import Recording
    from leafwise.run import Run
    from leafwise.runtime.data import LocalData

PathLike: TypeAlias = str | os.PathLike[str]
ScenarioLike: TypeAlias = Scenario | Mapping[str, Any] | PathLike | None

FORMATS = Formats(SYSTEMS)


def load(path: PathLike) -> Workspace:
    """Open a pipeline file, a Fabric item or a folder. Raises InputError for what cannot be read as a pipeline."""
    return Workspace(Catalog(path, FORMATS))


class Workspace:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._plans = Plans()
        self.pipelines: Mapping[str, Pipeline] = PipelinesByName(catalog, lambda: self.all_pipelines)
        """By name: those of a folder, or those of a file and whatever they call."""

    def run(
        self,
        name: str | Pipeline | None = None,
        scenario: ScenarioLike = None,
        *,
        trigger: str | None = None,
        state: PathLike | None = None,
        rerun_failed: bool = False,
        rerun_from: str | None = None,
    ) -> Run:
        """Run a pipeline to its end. With `state`, local data is kept in that folder from one run to the next.

        With `rerun_failed`, or the path `rerun_from`, the result is the rerun that follows, with nothing forced.
        """
        scenario = as_scenario(scenario).with_trigger(trigger, "trigger")
        pipeline = name if isinstance(name, Pipeline) else self.pick(name, scenario)
        if scenario.replay is None and self.catalog.carried and pipeline in self.catalog.everything():
            scenario = self.replayed(pipeline, scenario, self.recording(()), what_if=False)
        scenario = self.prepare(pipeline, scenario)
        bindings = self.bindings(pipeline, scenario)

        def run_on(data: LocalData | None) -> Run:
            first = self.finished(simulate(pipeline, scenario, self.catalog.find, data, plans=self._plans))
            if not rerun_failed and rerun_from is None:
                return first
            from leafwise.runtime.rerunning import lifted, simulate_rerun

            return self.finished(simulate_rerun(first.record, rerun_from, lifted(scenario), data))

        if not bindings:
            return run_on(None)
        from leafwise.local import Scratch

        folder = None if state is None else Path(state)
        with Scratch(bindings, folder, pipeline.name, takes_turn=True) as data:
            run = run_on(data)
            run.record.saved_state = data.resumed
            if folder is not None:
                data.save(folder)
        return run

    def replay(
        self,
        records: PathLike | Iterable[PathLike] = (),
        name: str | None = None,
        scenario: ScenarioLike = None,
        *,
        run_id: str | None = None,
        what_if: bool = False,
        rerun_failed: bool = False,
        rerun_from: str | None = None,
    ) -> Run:
        """Replay a real run from its saved records: files, or folders of them.

        With `what_if`, or a scenario that has entries, the rules decide and the record only gives the data.
        """
        paths = [records] if isinstance(records, str | os.PathLike) else records
        recording, given = self.recording(map(Path, paths), run_id), as_scenario(scenario)
        pipeline = self.pick(name or self.name_in(recording), given)
        replayed = self.replayed(pipeline, given, recording, what_if=what_if)
        return self.run(pipeline, replayed, rerun_failed=rerun_failed, rerun_from=rerun_from)

    def recording(self, paths: Iterable[Path], run_id: str | None = None) -> Recording:
        """Read the records in some files and folders, and the opened file if that is one."""
        from leafwise.files.records import read_recording

        own = [self.catalog.opened[0].document] if self.catalog.carried else []
        return read_recording(paths, SYSTEMS, run_id, filter(None, own))

    def name_in(self, recording: Recording | None) -> str | None:
        """The name of the pipeline whose run is recorded, if it is here."""
        name = recording.pipeline_name() if recording else None
        return name if name and name in self.pipelines else None

    def replayed(self, pipeline: Pipeline, given: Scenario, recording: Recording, *, what_if: bool) -> Scenario:
        """A scenario with a recorded run beneath it."""
        from leafwise.model.replay import as_what_if

        scenario = recording.scenario(pipeline, self.catalog.find, self.prepare(pipeline, given))
        return as_what_if(scenario) if what_if or given.activities else scenario

    def check(self, name: str | None = None, *, strict: bool = False) -> CheckReport:
        """Every problem that can be found without running; with a name, only in that pipeline and what it calls.

        The result is a list. It has `passed` if there is no error, or with `strict` no warning either.
        """
        from leafwise.analysis.check import check

        pipelines = self.all_pipelines if name is None else self.with_callees(self.pick(name))
        report = check(self.catalog, pipelines, self.accept_files, with_unreadable=name is None)
        report.strict = strict
        if name is None:
            unused = (entry for entry in self.entries_for_folder() if entry not in report.used)
            report.stale += [entry for entry in unused if entry.is_only_for_check and entry not in report.stale]
        return report

    def map(self) -> PipelineMap:
        """What starts each pipeline, what it calls, and what it reads and writes."""
        from leafwise.model.pipeline_map import PipelineMap

        catalog, opened = self.catalog, self.catalog.everything()
        return PipelineMap(opened, catalog.find, catalog.problems, is_whole=catalog.is_folder or len(opened) > 1)

    def explore(
        self,
        name: str | Pipeline | None = None,
        scenario: ScenarioLike = None,
        *,
        trigger: str | None = None,
        should_stop: Callable[[], bool] | None = None,
        severity: str | None = None,
    ) -> Exploration:
        """Search every combination of failures. With the severity `high`, low causes are left out."""
        from leafwise.analysis.explore import explore

        scenario = as_scenario(scenario).with_trigger(trigger, "trigger")
        pipeline = name if isinstance(name, Pipeline) else self.pick(name, scenario)
        scenario = self.prepare(pipeline, scenario)
        if scenario.activities:
            self.finished(simulate(pipeline, scenario, self.catalog.find, None, should_stop))
        found = explore(
            pipeline, scenario, self.summaries, accepted=self.acceptances(pipeline), should_stop=should_stop
        )
        return found.at_least(severity)

    def explore_all(
        self,
        *,
        severity: str | None = None,
        causes_only: bool = False,
        progress: Callable[[list[Pipeline]], Iterable[Pipeline]] = iter,
    ) -> FolderExploration:
        """Explore each pipeline. One that cannot be read or run is among the result's `problems`.

        With `causes_only`, a finding is not repeated in the callers of its pipeline, unless it is worse there, and
        no pipeline has a table.
        """
        from leafwise.analysis.explore import FolderExploration, Inherits

        pipelines, problems = self.catalog.everything(), self.catalog.problems()
        found: dict[Pipeline, Exploration] = {}
        opened = set(pipelines)
        for pipeline in progress(pipelines):
            try:
                accepted = self.acceptances(pipeline)
                # A callee's own report is no substitute for findings that its callers accept otherwise than it does.
                is_listed = causes_only and all(
                    each in opened and self.acceptances(each) == accepted for each in self.with_callees(pipeline)
                )
                is_named = any(entry.names_pipeline(pipeline.name) for entry in accepted)
                inherits = Inherits.NEWS if is_listed and not is_named else Inherits.ALL
                found[pipeline] = self._explore(pipeline, inherits, self.summaries)
                if causes_only:
                    found[pipeline].make_table = list
            except InputError as error:
                problems += error.problems
        explored = {pipeline: found[pipeline] for pipeline in pipelines if pipeline in found}
        return FolderExploration.of(explored, self.entries_for_folder(), problems, severity)

    def _explore(self, pipeline: Pipeline, inherits: Inherits, summaries: Summaries) -> Exploration:
        from leafwise.analysis.explore import explore

        scenario = self.prepare(pipeline, Scenario())
        return explore(pipeline, scenario, summaries, accepted=self.acceptances(pipeline), inherits=inherits)

    def diff(self, old: Workspace | PathLike | None = None, *, base: str | None = None) -> Diff:
        """Say what has changed since an older version: a workspace or a path, or with `base` a git revision."""
        from leafwise.analysis.diff.comparison import compare
        from leafwise.analysis.diff.projects import Project, Projects

        if (old is None) == (base is None):
            raise TypeError("give either the old workspace or a base revision")
        folders, revision = frozenset(name for each in SYSTEMS for name in each.differ.supporting_folders), None
        if base is not None:
            from leafwise.files.revision import Revision

            revision = Revision(base, self.catalog.root, folders)
            # A revision from before the first pipeline has nothing to open.
            with suppress(InputError):
                old = load(revision.path)

        def project(of: Workspace | PathLike) -> Project:
            workspace = of if isinstance(of, Workspace) else load(of)
            return Project(
                workspace.catalog, workspace.accept_files, workspace._explore, lambda: workspace.all_pipelines
            )

        return compare(Projects(None if old is None else project(old), project(self), folders), revision)

    @cached_property
    def summaries(self) -> Summaries:
        """What searches have found out about the pipelines so far."""
        from leafwise.analysis.explore import Summaries

        return Summaries(self.catalog.find)

    @cached_property
    def accept_files(self) -> AcceptFiles:
        from leafwise.files.user.acceptances import AcceptFiles

        return AcceptFiles(_check_codes)

    def scenario(self, name: str | None = None) -> dict[str, Any]:
        """A scenario to start from: the parameters, and for each output what later expressions read of it."""
        from leafwise.views.starting_scenario import starting_scenario

        pipeline = self.pick(name)
        # Local data gives some outputs, and only a run tells which.
        runs = self.run(pipeline).record.runs if self.bindings(pipeline, self.prepare(pipeline, Scenario())) else []
        known = {run.activity for run in runs if isinstance(run.output, dict)}
        return deepcopy(starting_scenario(pipeline, self.catalog.find, known))

    def acceptances(self, pipeline: Pipeline) -> list[Acceptance]:
        """The entries of the accept file that is nearest to a pipeline."""
        return self.accept_files.nearest(pipeline.place.folder)

    def accept_file_for(self, pipeline: Pipeline) -> Path:
        """The file that holds a pipeline's acceptances, or that would."""
        from leafwise.files.user.acceptances import nearest_accept_file, new_accept_file

        folder = pipeline.place.folder
        return nearest_accept_file(folder) or new_accept_file(self.catalog.root if self.catalog.is_folder else folder)

    def forget_accept_files(self) -> None:
        """Have the accept files read again when they are next needed."""
        vars(self).pop("accept_files", None)

    def entries_for_folder(self) -> list[Acceptance]:
        """The entries of the accept files within this folder that are about several pipelines, or one that is gone."""
        found = self.accept_files.within(self.catalog.root, (each.place.folder for each in self.all_pipelines))
        return [
            each for each in found if each.pipeline not in self.pipelines and not self.catalog.broken(each.pipeline)
        ]

    @cached_property
    def all_pipelines(self) -> list[Pipeline]:
        """The same as `pipelines`, with the namesakes that a mapping cannot hold."""
        opened = self.catalog.everything()
        return opened if self.catalog.is_folder else self.with_callees(*opened)

    def with_callees(self, *pipelines: Pipeline) -> list[Pipeline]:
        """Some pipelines, and all that they call, however indirectly."""
        return reached_from(pipelines, self.catalog.find)

    def pick(self, name: str | None = None, scenario: Scenario | None = None) -> Pipeline:
        """The pipeline that is meant: by name, by the scenario or its trigger, or as the one that no other calls."""
        return picked(self.catalog, self.pipelines, name, scenario)

    def prepare(self, pipeline: Pipeline, scenario: Scenario) -> Scenario:
        """The scenario as a run takes it. Raises if it does not fit, or if a called pipeline's file is broken."""
        for caller in self.with_callees(pipeline):
            for name in caller.called_names:
                if not self.catalog.find(name, caller) and (error := self.catalog.broken(name, caller)):
                    raise error
        if scenario.trigger is not None:
            from leafwise.triggering import with_arguments

            scenario = with_arguments(scenario, pipeline, self.catalog)
        return fit_parameters(scenario, pipeline)

    def bindings(self, pipeline: Pipeline, scenario: Scenario) -> dict[str, Binding]:
        """Merge the `data` of a scenario, its pipeline and the called pipelines. The first of these wins."""
        layers = [*(each.data for each in reversed(self.with_callees(pipeline))), scenario.data]
        latest = {name.casefold(): (name, binding) for layer in layers for name, binding in layer.items()}
        return dict(latest.values())

    def finished(self, record: Record) -> Run:
        """Wrap a record as a run. Raises if it was cut short, or if its scenario names an unknown activity."""
        from leafwise.run import Run

        if record.halted:
            raise record.halted
        if problems := self.unmatched(record):
            raise InputError(*problems)
        return Run(record, self._markdown)

    def _markdown(self, run: Run) -> str:
        from leafwise.sharing.report import run_markdown

        return run_markdown(run.explainer, self)

    def unmatched(self, record: Record) -> list[Problem]:
        scenario, pipeline, find = record.scenario, record.root.pipeline, self.catalog.find
        paths = [
            path for path in scenario.activities if path not in record.applied and not resolve(path, pipeline, find)
        ]
        places = {path: scenario.place_of("activities", path).key for path in paths}
        return [
            unknown_path(path, at.position, pipeline, find, record.generated_paths(), self.catalog.everything())
            for path, at in places.items()
        ]


def as_scenario(given: ScenarioLike) -> Scenario:
    if given is None or isinstance(given, Scenario):
        return given or Scenario()
    from leafwise.files.user.scenarios import load_scenario

    return load_scenario(given if isinstance(given, Mapping) else Path(given))


def _check_codes() -> set[str]:
    from leafwise.analysis.check import codes_of

    return codes_of(SYSTEMS)
