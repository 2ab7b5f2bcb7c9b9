"""Summarising a graph: which worlds of its model show a finding, end in a result, or let a callee's findings show."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

from leafwise.analysis.explore.findings.causes import names
from leafwise.analysis.explore.findings.report import SingleFailure
from leafwise.analysis.explore.findings.unreachable import unreachable_findings
from leafwise.analysis.explore.handlers import failure_links
from leafwise.analysis.explore.search.budget import TooHardError
from leafwise.analysis.explore.search.evidence import evidence, own_runs, started_paths, succeeded, unnoticed_failure
from leafwise.analysis.explore.search.replays import Replays
from leafwise.analysis.explore.search.summary import (
    MOST_RESULTS,
    MOST_WAYS,
    FindingKey,
    Inherits,
    Need,
    Passage,
    RunEnding,
    Way,
)
from leafwise.analysis.run_paths import definition_of, path_in_any_pass
from leafwise.model.acceptance import FindingKind
from leafwise.model.activity_type import ActivityType, Role
from leafwise.model.limits import LimitExceededError
from leafwise.model.paths import DefinedActivity
from leafwise.model.status import FAILED, SUCCEEDED, TIMED_OUT
from leafwise.model.values import Value, holds_unknown
from leafwise.runtime.edges import any_of, edge_holds
from leafwise.runtime.record import ActivityRun, Record
from leafwise.systems.factory.activities.branches import IF_CONDITION, SWITCH
from leafwise.systems.factory.activities.calls import EXECUTE_PIPELINE, INVOKE_PIPELINE
from leafwise.systems.factory.activities.loops import FOR_EACH, UNTIL
from leafwise.systems.factory.symbolic import callees, containers
from leafwise.systems.factory.symbolic.answers import WorldAnswers
from leafwise.systems.factory.symbolic.diagrams import TOO_TANGLED, Cost, Diagrams, Worlds
from leafwise.systems.factory.symbolic.fatal import fatal_ways
from leafwise.systems.factory.symbolic.instances import CallCase, Instance
from leafwise.systems.factory.symbolic.model import Behaviour, SymbolicModel
from leafwise.systems.factory.symbolic.proofs import ProofGoal, Prover, Shows
from leafwise.systems.factory.symbolic.wiring import Wiring

BEHAVIOURS: dict[ActivityType, Behaviour] = {
    EXECUTE_PIPELINE: callees.call,
    FOR_EACH: containers.for_each,
    IF_CONDITION: containers.if_condition,
    INVOKE_PIPELINE: callees.call,
    SWITCH: containers.switch,
    UNTIL: containers.until,
}
_MOST_RESULTS_TRIED = 3
"""Of the values that a pipeline can return while it hides one failure."""
_NODES_IN_A_PART = 3000
_WEIGHTIEST = {Role.WORK: 0, Role.CALL: 1}
_DOUBTS = {
    FindingKind.HIDDEN_FAILURE: "can fail while the run succeeds",
    FindingKind.BROKEN_HANDLER: "can fail on what it reads",
    FindingKind.SHARED_HANDLER: "misses a failure that it is there for",
    FindingKind.UNREACHABLE: "can run",
}


def search_symbolically(replays: Replays) -> str | None:
    """Run the symbolic search. Return why it gave up, or None."""
    try:
        SymbolicSearch(replays).run()
    except (TooHardError, LimitExceededError) as error:
        return str(error)
    except MemoryError:
        return TOO_TANGLED
    except RecursionError:
        return "its containers are nested too deeply"
    return None


class SymbolicSearch:
    def __init__(self, replays: Replays) -> None:
        self._replays, self._summary = replays, replays.summary
        self._model = model = _build(replays)
        self._diagrams, self._prover = model.diagrams, Prover(model)
        self._by_path: dict[str, list[Instance]] = {}
        for instance in model.instances:
            self._by_path.setdefault(instance.path, []).append(instance)
        self._unconfirmed: dict[FindingKind, list[str]] = {}
        self._successes = self._success_in_parts()
        self._returns = self._return_values()

    def run(self) -> None:
        summary, need = self._summary, self._summary.context.need
        self._add_results()
        for path, instances in self._by_path.items():
            for kind, worlds in self._candidates(instances):
                if worlds.satisfiable() and summary.seeks(FindingKey(kind, instances[0].activity)):
                    self._prove(kind, path, worlds)
        self._take_over()
        if surprise := self._surprise():
            summary.leave(f"The search did not foresee how '{surprise}' turns out, so it may miss something.")
        elif need is Need.REPORT:
            self._add_unreachable()
        for kind, paths in self._unconfirmed.items():
            why = "That hangs on the clock, a race, a long loop, a Filter, a timeout or the text of an error."
            summary.leave(f"It is not settled whether {names(paths, 'or')} {_DOUBTS[kind]}. {why}")
        inherits = summary.context.inherits
        # A list of causes has no table, but an incomplete search may learn from the runs that make one.
        if need is Need.REPORT and (inherits is Inherits.ALL or (inherits is Inherits.NEWS and summary.left)):
            summary.rows = self._replays.completed(self._table())

    def _success_in_parts(self) -> list[Worlds]:
        """The run succeeds where all of these hold. For a tangled graph, their product would be far larger."""
        parts = [self._diagrams.true]
        for leaf in reversed(self._model.failing_leaves):
            joined = self._diagrams.bounded(parts[-1] & ~leaf)
            is_small = joined.node_count() <= max(_NODES_IN_A_PART, parts[-1].node_count() + leaf.node_count())
            parts[-1:] = [joined] if is_small else [parts[-1], ~leaf]
        return parts

    def _candidates(self, instances: list[Instance]) -> Iterator[tuple[FindingKind, Worlds]]:
        false = self._diagrams.false
        yield FindingKind.HIDDEN_FAILURE, any_of((instance.failed for instance in instances), false)
        yield FindingKind.BROKEN_HANDLER, any_of((instance.missing_reads for instance in instances), false)
        links = failure_links(instances[0].scope.run.branch.graph, instances[0].index)[::-1]
        missed = false
        for instance in instances if len(links) > 1 else ():
            endings, activities = instance.scope.endings, instance.scope.run.branch.activities
            failed = any_of((endings[up].failed for up, _ in links if activities[up].inactive_as is None), false)
            unmet = any_of((~edge_holds(conditions, endings[up], false) for up, conditions in links), false)
            missed |= failed & unmet
        yield FindingKind.SHARED_HANDLER, missed

    def _return_values(self) -> list[tuple[RunEnding, Worlds]]:
        """The results of a success, each with the worlds in which it would be that one."""
        found: dict[object, tuple[RunEnding, Worlds]] = {}
        for case in self._model.frame.returned:
            result = RunEnding(True, self._replays.as_returned(case.value), case.doubt)
            result, worlds = found.get(result.key, (result, self._diagrams.false))
            found[result.key] = result._replace(doubt=result.doubt | case.doubt), worlds | case.worlds
        self._summary.is_open |= len(found) > MOST_RESULTS
        return list(found.values())[:MOST_RESULTS]

    def _green(self, worlds: Worlds, shows: Shows, preferring: int | None = None) -> Iterator[ProofGoal]:
        """The goals of succeeding in some worlds, one for each result."""
        for result, returning in self._returns:

            def is_shown(record: Record, result: RunEnding = result) -> object:
                is_alike = result.doubt or _may_be_alike(result.returned, self._replays.result_of(record).returned)
                return succeeded(record) and is_alike and shows(record)

            yield ProofGoal(worlds & returning, self._successes, is_shown, result, preferring)

    def _add_results(self) -> None:
        summary, diagrams = self._summary, self._diagrams
        for goal in self._green(diagrams.true, succeeded):
            summary.results += [way for way, _ in self._prover.ways(goal)]
            summary.is_open |= self._prover.has_more
        # A caller can force the call to fail, so a failure is news only for arguments that rule out a success.
        fails = diagrams.unforced()
        for way in (each for each in summary.results if not each.failures):
            fails &= ~self._prover.worlds_meeting(way.guard)
        fails = any_of((fails & ~part for part in self._successes), diagrams.false)
        goal = ProofGoal(fails, (), lambda record: not (succeeded(record) or record.halted), RunEnding(False))
        summary.results += [way for way, _ in self._prover.ways(goal)]
        if summary.context.need is Need.FAILURE:
            self._add_failures()
        elif summary.context.need is Need.BLAME:
            summary.fatal = fatal_ways(self._model, self._prover)
        elif summary.context.need is Need.VALUE:
            summary.results += self._failing_empty_handed()

    def _failing_empty_handed(self) -> list[Way]:
        """Ways to fail before the return value is set. Forcing the call is not the same: its output is then unknown."""
        unset = self._model.forks.union(case for case in self._model.frame.returned if case.value is None)
        fails = any_of((unset & ~part for part in self._successes), self._diagrams.false)
        goal = ProofGoal(fails, (), lambda record: record.root.error and record.root.output is None, RunEnding(False))
        return [way for way, _ in self._prover.ways(goal) if way.failures]

    def _add_failures(self) -> None:
        """Add ways to fail the run for all arguments, first those through the activities that matter most."""
        found, unmet = self._summary.failures, self._diagrams.true
        ranking = sorted(self._model.instances, key=lambda each: _WEIGHTIEST.get(each.activity.role, len(_WEIGHTIEST)))
        for instance, part in ((instance, part) for instance in ranking for part in self._successes):
            worlds = instance.failed & ~part & unmet
            goal = ProofGoal(worlds, (), lambda record: record.root.error, RunEnding(False), instance.variable)
            for way, _ in self._prover.ways(goal, MOST_WAYS - len(found)):
                found.append(way)
                unmet &= ~self._prover.worlds_meeting(way.guard)

    def _prove(self, kind: FindingKind, path: str, worlds: Worlds) -> None:
        if kind is FindingKind.HIDDEN_FAILURE and not (worlds & self._successes[0]).satisfiable():
            return
        first = self._by_path[path][0]

        def shown_by(record: Record) -> ActivityRun | None:
            return next((run for run in evidence(record, kind) if run.activity is first.activity), None)

        plain = ProofGoal(worlds, (), shown_by, None, first.variable)
        goals = self._green(worlds, shown_by, first.variable) if kind is FindingKind.HIDDEN_FAILURE else [plain]
        is_unsettled, cheapest = False, sorted(goals, key=self._price) if len(self._returns) > 1 else goals
        for goal in islice(cheapest, _MOST_RESULTS_TRIED):
            for way, record in self._prover.ways(goal):
                self._replays.show(kind, shown_by(record) or record.runs[0], record, way)
            is_unsettled |= self._prover.is_unsettled
        if is_unsettled and FindingKey(kind, first.activity) not in self._summary.shown:
            self._unconfirmed.setdefault(kind, []).append(path)

    def _price(self, goal: ProofGoal) -> float:
        return self._diagrams.price(goal.worlds & goal.parts[0] if goal.parts else goal.worlds)

    def _take_over(self) -> None:
        """Add the findings of called pipelines, each through the first call that lets it show."""
        calls = [(instance, call) for instance in self._model.instances for call in instance.calls]
        calls = [each for each in calls if each[1].called.summary.passages or not each[1].called.waits]
        doubtful = []
        for instance, call in sorted(calls, key=lambda each: self._diagrams.price(each[1].worlds)):
            for failure in () if call.called.waits else call.called.summary.failures:
                self._prove_unawaited(instance, call, failure)
            for passage, findings in call.called.summary.passages.items():
                if wanted := [each for each in findings if self._summary.wants(each[0])]:
                    for way, run in self._ways_through(instance, call, passage):
                        pinned = call.called.is_entangled
                        self._summary.take_over(wanted, definition_of(run), instance.pattern, way, pinned=pinned)
                    doubtful += [(instance, each) for each in wanted if self._prover.is_unsettled]
        for instance, (key, shown) in doubtful:
            if key not in self._summary.shown:
                self._unconfirmed.setdefault(key.kind, []).append(f"{instance.path}/{shown.finding.path}")

    def _ways_through(self, instance: Instance, call: CallCase, passage: Passage) -> Iterator[tuple[Way, ActivityRun]]:
        def made(record: Record) -> ActivityRun | None:
            runs = (run for run in own_runs(record) if run.activity is instance.activity and run.children)
            runs = (run for run in runs if not (passage.result and run.error))
            return next((run for run in runs if run.path == instance.numbered_path), None)

        worlds = call.worlds & callees.meeting(self._model, call.called, passage.guard)
        if passage.result and call.called.waits:
            worlds &= any_of((x for way, x in call.endings if way.result.key == passage.result), self._diagrams.false)
        for goal in self._green(worlds, made) if passage.result else [ProofGoal(worlds, (), made)]:
            yield from ((way, made(record) or record.runs[0]) for way, record in self._prover.ways(goal))

    def _prove_unawaited(self, instance: Instance, call: CallCase, failure: Way) -> None:
        """Show that a pipeline which is not waited for can fail while its caller succeeds."""
        key = FindingKey(FindingKind.HIDDEN_FAILURE, instance.activity, is_unawaited=True)
        if not self._summary.wants(key):
            return
        for way, _ in self._ways_through(instance, call, Passage(failure.guard, RunEnding(True).key)):
            entries = {**way.entries, **failure.inside(instance.pattern, pinned=call.called.is_entangled)}
            record = self._replays.run(entries, way.parameters).record
            runs = (run for run in own_runs(record) if run.activity is instance.activity)
            if succeeded(record) and (run := next(filter(None, map(unnoticed_failure, runs)), None)):
                self._replays.show(key.kind, run, record, way._replace(entries=entries))

    def _surprise(self) -> str | None:
        """An activity that the plain run treats in a way that the model rules out."""
        for run in own_runs(self._replays.plain.record):
            instances = self._by_path.get(path_in_any_pass(run), ()) if run.error else None
            if instances is not None and not any(
                self._diagrams.price(each.failed) < Cost.FAILURE for each in instances
            ):
                return path_in_any_pass(run)
        return min(self._replays.plain_paths - self._reachable.keys(), default=None)

    @cached_property
    def _reachable(self) -> dict[str, Worlds]:
        false = self._diagrams.false
        found = {path: any_of((x.started for x in instances), false) for path, instances in self._by_path.items()}
        return {path: worlds for path, worlds in found.items() if worlds.satisfiable()}

    def _add_unreachable(self) -> None:
        for finding in unreachable_findings(self._replays.activities, self._reachable.keys()):
            owner = finding.cause.at.owner
            if owner is not None and (owner.activity in self._model.partly_known or _may_ask_for_a_timeout(owner)):
                self._unconfirmed.setdefault(FindingKind.UNREACHABLE, []).append(finding.path)
            else:
                self._summary.unreachable.append(finding)
        seen = set(self._replays.plain_paths)
        for path, worlds in self._reachable.items():
            if path in seen or not self._diagrams.hangs_on_guesses(worlds):
                continue
            # These runs can add no finding, so once one has left the search incomplete, the rest are spared.
            if FindingKind.UNREACHABLE not in self._unconfirmed and (record := self._run_to(path, worlds)):
                seen |= started_paths(record)
            else:
                self._unconfirmed.setdefault(FindingKind.UNREACHABLE, []).append(path)

    def _run_to(self, path: str, worlds: Worlds) -> Record | None:
        found = next(self._prover.ways(ProofGoal(worlds, (), partial(_starts, path))), None)
        return found[1] if found else self._prover.start_at_another_time(path, worlds)

    def _table(self) -> list[SingleFailure | str]:
        """Read the single failures off the diagrams. A path stands for a row that only a run can give."""
        diagrams, plain_paths = self._diagrams, self._replays.plain_paths
        parts = [diagrams.singles(part) for part in self._successes]
        changed = [set(part.flipped_by) for part in parts]
        unsure = {number for part in parts for number in part.unsure}
        handlers: dict[int, list[str]] = {}
        unusual: dict[str, Worlds] = {}
        for path, worlds in self._reachable.items():
            owner = self._by_path[path][0].scope.owner
            if path not in plain_paths and (owner is None or owner.path in plain_paths):
                unusual[path], singles = worlds, diagrams.singles(worlds)
                unsure.update(singles.unsure)
                for failure in singles.flipped_by:
                    handlers.setdefault(failure, []).append(path)
        rows: list[SingleFailure | str] = []
        for path in (defined.path for defined in self._replays.activities):
            instances = self._by_path[path] if path in plain_paths and path in self._by_path else []
            number = next((instance.variable for instance in instances if instance.variable is not None), None)
            if number is None:
                rows.append(SingleFailure(path, None))
            elif self._replays.plain.record.endless:
                rows.append(path)
            elif len(instances) > 1:
                rows.append(self._row_of_passes(instances, unusual) or path)
            elif number in unsure:
                rows.append(path)
            else:
                succeeds = all(part.plain != (number in flips) for part, flips in zip(parts, changed, strict=True))
                rows.append(SingleFailure(path, SUCCEEDED if succeeds else FAILED, tuple(handlers.get(number, ()))))
        return rows

    def _row_of_passes(self, instances: list[Instance], unusual: dict[str, Worlds]) -> SingleFailure | None:
        """The row of an activity that fails in each pass. `unusual` is where each handler runs."""
        diagrams, path = self._diagrams, instances[0].path
        world = frozenset(each.variable for each in instances if each.variable is not None)
        # A loop that tests a condition can go on for longer than the model follows it.
        is_open = any(each.activity.kind.repeats for each in self._replays.activities)
        if is_open or not all(diagrams.is_settled(each, world) for each in (*self._successes, *unusual.values())):
            return None
        succeeds = all(diagrams.holds(part, world) for part in self._successes)
        handlers = tuple(each for each, worlds in unusual.items() if diagrams.holds(worlds, world))
        return SingleFailure(path, SUCCEEDED if succeeds else FAILED, handlers)


def _may_ask_for_a_timeout(choice: DefinedActivity) -> bool:
    """The model's failures are never timeouts, though a status can be compared with one."""
    written = (repr((each.properties, [b.selector for b in each.branches])) for each in choice.pipeline.walk())
    return choice.activity.role is Role.CHOICE and any(TIMED_OUT in text for text in written)


def _starts(path: str, record: Record) -> bool:
    return path in started_paths(record)


def _may_be_alike(modelled: Value, run: Value) -> bool:
    return holds_unknown(modelled) or repr(modelled) == repr(run)


def _build(replays: Replays) -> SymbolicModel:
    """Build the model, and again if it has a race, which shows only once both sides are modelled."""
    wiring, raced = Wiring(), set[str]()
    while True:
        diagrams = Diagrams(replays.should_stop)
        model = SymbolicModel(replays, diagrams, wiring, raced, BEHAVIOURS, WorldAnswers(diagrams))
        if not (races := model.races() - raced):
            return model
        raced = raced | races
