"""Running the real engine on a pipeline's scenario with some entries added, while that pipeline is summarised."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from leafwise.analysis.explore.findings.causes import Finding
from leafwise.analysis.explore.findings.report import SingleFailure
from leafwise.analysis.explore.findings.wording import describe
from leafwise.analysis.explore.search import budget
from leafwise.analysis.explore.search.budget import CutShortError, stop_if
from leafwise.analysis.explore.search.calls import Calls
from leafwise.analysis.explore.search.evidence import assumed_choices, own_run_at, own_runs, started_paths, succeeded
from leafwise.analysis.explore.search.parameters import Parameters
from leafwise.analysis.explore.search.recent_runs import Replayed
from leafwise.analysis.explore.search.relevance import Relevance
from leafwise.analysis.explore.search.stand_ins import calls_in
from leafwise.analysis.explore.search.summary import (
    Entries,
    FindingKey,
    Inherits,
    Need,
    RunEnding,
    Shown,
    Summary,
    SummaryKey,
    Way,
    renamed,
)
from leafwise.analysis.run_paths import definition_of, path_in_any_pass
from leafwise.explain import Explainer
from leafwise.files.user.overrides import write_override
from leafwise.model.acceptance import FindingKind
from leafwise.model.overlay import with_override
from leafwise.model.pipeline import Activity, FindPipeline
from leafwise.model.scenario import ForcedError, Outcome, Override, Scenario
from leafwise.model.values import Value, to_json
from leafwise.runtime.engine import CHECK_EVERY
from leafwise.runtime.plans import Plans, Recall
from leafwise.runtime.record import ActivityRun, Record
from leafwise.runtime.simulation import simulate
from leafwise.runtime.unknowns.atoms import Answers

if TYPE_CHECKING:
    from leafwise.analysis.explore.search.summaries import Summaries

FAIL = Override(Outcome.FAIL)
FAIL_IN_FULL = Override(
    Outcome.FAIL,
    error=ForcedError(
        "2200", "ErrorCode=Forced,'Type=Leafwise.ForcedFailure,Message=Forced to fail.,Source=Leafwise,'"
    ),
)
"""With an error in the shape of the service's own, for a handler that takes the message apart."""
_OTHER_TIMES = (
    *(f"2025-01-{day:02}T{day % 24:02}:00:00Z" for day in range(1, 32)),
    *(f"2025-{month:02}-01T00:00:00Z" for month in range(2, 13)),
)
"""Each hour, each day of the week and of the month, and each month."""


class Proof(NamedTuple):
    """A run of the engine, and what it was given beyond the scenario."""

    entries: Entries
    parameters: Mapping[str, Value]
    record: Record


class Replays:
    """Runs one pipeline many times, counts the work, and fills in its summary.

    `exact_calls` are summarised with all of their arguments, and not only those that the callee's branches go by.
    """

    def __init__(
        self,
        context: SummaryKey,
        summaries: Summaries,
        exact_calls: Set[Activity],
        should_stop: Callable[[], bool] | None,
    ) -> None:
        self.summaries, self.exact_calls, self.should_stop = summaries, exact_calls, should_stop
        self.pipeline, self.base, self.find = context.pipeline, context.scenario, summaries.graph.find
        self.parameters = Parameters(context)
        self.summary = Summary(context, self.parameters.names, summaries.sought(context, should_stop))
        self.activities = summaries.graph.activities(self.pipeline)
        self.calls = Calls(self)
        self.troubled = set(exact_calls)
        """The calls that have been seen to fail on a value, or at all where calls are not summarised as a rule."""
        self.spent = 0
        """Activity runs so far."""
        self._running = 0
        """The same, with the reruns by which each run chose its assumptions."""
        self._largest = 0
        """The most that one run has added to either."""
        self._plans: dict[frozenset[str], Plans] = {}
        self._recall: Recall | None = None
        self._last: Proof | None = None
        self._key = SummaryKey(self.pipeline, replace(self.base, parameters=None)).key
        self.plain = self._plain()
        """The run with nothing forced."""
        # Most pipelines are run only once, so nothing is kept of the plain run.
        self._recall = self.pipeline.system.explorer.new_recall()
        if self.plain.record.halted:
            raise self.plain.record.halted
        summaries.stand_ins.learn_from(self.plain.record)
        self.plain_paths = started_paths(self.plain.record)
        if context.need is Need.REPORT and not succeeded(self.plain.record):
            why = next((entry.text for entry in Explainer(self.plain.record).entries() if not entry.ok), "")
            self.summary.already_fails = f"The run fails as it stands, which can mask hidden failures. {why}".strip()

    @cached_property
    def relevance(self) -> Relevance:
        return self.summaries.graph.relevance(self.pipeline, self.summary.context.need is Need.VALUE)

    def run(self, entries: Entries, parameters: Mapping[str, Value] | None = None) -> Proof:
        """Without `parameters`, the run has those of the plain one."""
        parameters = self.plain.parameters if parameters is None else parameters
        # One scenario often shows several findings in a row.
        for known in (self.plain, self._last):
            if known and known.entries == entries and repr(known.parameters) == repr(parameters):
                return known
        self._last = self._simulate(dict(entries), parameters)
        return self._last

    def with_fewest_parameters(self, proof: Proof, shows: Callable[[Record], object], kept: Set[str] = set()) -> Proof:
        """Give each parameter its default back where the run shows the same without the change."""
        for name in [name for name in proof.parameters if name not in kept]:
            fewer = self.run(proof.entries, {each: value for each, value in proof.parameters.items() if each != name})
            proof = fewer if shows(fewer.record) else proof
        return proof

    def way(
        self, proof: Proof, guard: Answers = (), pins: Entries | None = None, result: RunEnding | None = None
    ) -> Way:
        entries, record = proof.entries, proof.record
        if self.summary.context.has_data:
            entries = {**{run.path: entry for run, entry in assumed_choices(record)}, **entries}
        return Way(entries, result or self.result_of(record), guard, proof.parameters, pins or {})

    def result_of(self, record: Record) -> RunEnding:
        is_good = succeeded(record)
        return RunEnding(is_good, self.as_returned(record.root.output) if is_good else None)

    def as_returned(self, value: Value) -> Value:
        """A return value as a summary holds it. Of its unknowns, only the parameters mean anything to a caller."""
        return renamed(value, "returned", self._own_unknowns) if self.summary.context.need is Need.VALUE else None

    def show(self, kind: FindingKind, run: ActivityRun, record: Record, way: Way) -> None:
        """Add a finding. `run` is the activity that shows it in `record`, the run of `way`."""
        key = FindingKey(kind, own_run_at(run).activity, is_unawaited=run.frame is not record.root)
        earlier = self.summary.shown.get(key)
        # For a call that is not waited for, each way may fail another activity inside it.
        if earlier and earlier[0].way.cost <= way.cost and earlier[0].finding.defined.activity is run.activity:
            finding = earlier[0].finding
        else:
            forced, chosen = split(way.entries)
            text, cause = describe(kind, run, record, forced, chosen, way.parameters)
            scenario = written(self.summary.context, self.parameters, way, self.find)
            finding = Finding(
                kind, definition_of(run), text, cause, scenario, forced, chosen, parameters=way.parameters
            )
        self.summary.show(key, Shown(finding, (), way))

    def row(self, path: str, record: Record) -> SingleFailure:
        """`record` is the run in which that path alone fails."""
        fresh = (run for run in own_runs(record) if run.started and path_in_any_pass(run) not in self.plain_paths)
        outermost = (
            run for run in fresh if run.scope.owner is None or path_in_any_pass(run.scope.owner) in self.plain_paths
        )
        return SingleFailure(path, record.root.status, tuple(dict.fromkeys(map(path_in_any_pass, outermost))))

    def completed(self, rows: list[SingleFailure | str]) -> list[SingleFailure | Callable[[], SingleFailure]]:
        """Give a row to each path that needs a run. The runs are put off where they cannot bear on the search."""
        foreseen = max(self.spent, self._running) + self._largest * sum(isinstance(row, str) for row in rows)
        # A search that can be stopped must leave no long work, and an incomplete one may learn from these runs.
        if self.should_stop or self.summary.left or foreseen > budget.REPLAYED_ACTIVITIES // 2:
            return [self.row(row, self.run({row: FAIL}).record) if isinstance(row, str) else row for row in rows]
        self._last = None
        return [partial(self._late_row, row) if isinstance(row, str) else row for row in rows]

    def at_other_times(self, entries: Entries, parameters: Mapping[str, Value], goals: list[str]) -> Iterator[Record]:
        """A run on each of the days and hours that conditions tend to ask for, steered to some paths."""
        scenario = _scenario(self.summary.context, self.parameters.with_values(parameters), entries, self.find)
        plans = self.summaries.stand_ins.plans(self.calls.entered, self.should_stop, self.base)
        for now in () if self.base.now else _OTHER_TIMES:
            record = simulate(self.pipeline, replace(scenario, now=now), self.find, None, self._is_over, plans, goals)
            stop_if(self.should_stop)
            yield record

    def _late_row(self, path: str) -> SingleFailure:
        """The search is over, so only the engine's own limits hold for this run."""
        return self.row(path, self._run_engine({path: FAIL}, self.plain.parameters))

    @cached_property
    def _own_unknowns(self) -> dict[str, Value]:
        return {unknown.key: unknown for unknown in self.parameters.unknowns.values()}

    def _plain(self) -> Proof:
        """Run with the defaults, less those that make something fail: they are often mere placeholders."""

        def trouble(record: Record) -> int:
            return budget.REPLAYED_ACTIVITIES if record.halted else len(_on_values(record)) + (not succeeded(record))

        self.plain = usual = self._simulate({}, {})
        if not (trouble(usual.record) and self.parameters.lifted):
            return usual
        lifted = self._simulate({}, self.parameters.lifted)
        if (least := trouble(lifted.record)) >= trouble(usual.record):
            return usual
        return self.with_fewest_parameters(lifted, lambda record: trouble(record) <= least)

    def _simulate(self, entries: Entries, parameters: Mapping[str, Value]) -> Proof:
        recent, before = self.summaries.recent_runs, self._running
        key = self._key, tuple(entries), repr((list(entries.values()), self.parameters.changed(parameters)))
        if known := recent.get(key):
            # It counts as if it were run, so that no summary depends on what was asked before it.
            record, self._running = known.record, before + known.work
        elif not (record := self._run_engine(entries, parameters)).halted:
            recent.add(key, Replayed(record, self._running - before))
        stop_if(self.should_stop)
        if self._last and max(self.spent, self._running) > budget.REPLAYED_ACTIVITIES:
            raise CutShortError(f"its trial runs came to over {budget.REPLAYED_ACTIVITIES:,} activities")
        size = (len(record.runs) + 1) * self.pipeline.system.explorer.activity_weight
        self.spent, self._largest = self.spent + size, max(self._largest, size, self._running - before)
        self.troubled.update(own_run_at(run).activity for run in _on_values(record) if run.frame is not record.root)
        if self.summary.context.inherits is Inherits.NONE:
            calls = (run for run in record.failures if run.frame is record.root and run.activity.calls)
            self.troubled.update(call.activity for call in calls if not call.forced)
        return Proof(entries, parameters, record)

    def _run_engine(self, entries: Entries, parameters: Mapping[str, Value]) -> Record:
        entered = frozenset((*self.calls.entered, *calls_in(entries)))
        if entered not in self._plans:
            self._plans[entered] = self.summaries.stand_ins.plans(entered, self.should_stop, self.base)
        self._plans[entered].recall = self._recall
        scenario = _scenario(self.summary.context, self.parameters.with_values(parameters), entries, self.find)
        # A finding spells out the choices that it needs, so only the user's own entries are steered to.
        plans, steered = self._plans[entered], self.base.activities
        return simulate(self.pipeline, scenario, self.find, None, self._is_over, plans, (), steered)

    def _is_over(self) -> bool:
        self._running += CHECK_EVERY
        is_spent = self._last is not None and self._running > budget.REPLAYED_ACTIVITIES
        return is_spent or bool(self.should_stop and self.should_stop())


def _on_values(record: Record) -> list[ActivityRun]:
    """The runs that failed on what they were given."""
    return [run for run in record.failures if run.has_own_error and not run.activity.kind.fails_on_purpose]


def split(entries: Entries) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The paths that are forced, and those whose branch or passes are chosen."""
    forced = tuple(path for path, entry in entries.items() if entry.outcome)
    return forced, tuple(path for path in entries if path not in forced)


def written(context: SummaryKey, parameters: Parameters, way: Way, find: FindPipeline) -> dict[str, Any]:
    """The scenario of a way, as a file holds it."""
    scenario = _scenario(context, parameters.with_values(way.parameters), way.entries, find).as_given()
    found: dict[str, Any] = {} if scenario.parameters is None else {"parameters": to_json(dict(scenario.parameters))}
    given = {"globals": dict(scenario.globals), "system": dict(scenario.system), "now": scenario.now}
    found |= {key: value for key, value in {"trigger": scenario.trigger, **given}.items() if value}
    return {**found, "activities": {path: write_override(entry) for path, entry in scenario.activities.items()}}


def _scenario(
    context: SummaryKey, parameters: Mapping[str, Value] | None, added: Entries, find: FindPipeline
) -> Scenario:
    if not context.scenario.activities:
        return replace(context.scenario, parameters=parameters, activities=added)
    scenario = replace(context.scenario, parameters=parameters)
    for path, entry in added.items():
        scenario = with_override(scenario, path, entry, context.pipeline, find, scenario.place)
    return scenario
