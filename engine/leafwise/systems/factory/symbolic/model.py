"""A graph pipeline run once, in all worlds together. Its edges and leaves follow the runtime's own rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple, TypeAlias, TypeVar

from leafwise.analysis.explore.search.evidence import own_runs
from leafwise.analysis.explore.search.replays import Replays
from leafwise.analysis.explore.search.summary import Need, renamed
from leafwise.model.activity_type import ActivityType, Role
from leafwise.model.pipeline import Activity, called_by
from leafwise.model.scenario import NO_OVERRIDE, UNSET, Outcome, Override
from leafwise.model.status import FAILED, INACTIVE, SKIPPED, SUCCEEDED
from leafwise.model.value_types import union
from leafwise.model.values import Unknown, Value, as_object, as_text, unknowns_in
from leafwise.runtime.edges import ENDINGS, Ending, any_of, counts_as_failed, starts
from leafwise.runtime.engine import Engine
from leafwise.runtime.overriding import given_output
from leafwise.runtime.plans import Plans
from leafwise.runtime.record import ActivityRun, Record
from leafwise.runtime.variables import appended
from leafwise.systems.factory.activities.assignments import RETURN_VALUE
from leafwise.systems.factory.expressions import unwrap
from leafwise.systems.factory.rules.attempts import new_frame, perform
from leafwise.systems.factory.rules.run_state import missing_read
from leafwise.systems.factory.rules.running import ActivityError, RunningActivity
from leafwise.systems.factory.symbolic.answers import WorldAnswers
from leafwise.systems.factory.symbolic.cases import LOOSE, PARTIAL, UNTRACKED, Case, Cases, Forks
from leafwise.systems.factory.symbolic.diagrams import Cost, Diagrams, Worlds
from leafwise.systems.factory.symbolic.evaluation import SOME_ERROR, Evaluation
from leafwise.systems.factory.symbolic.instances import Instance, SymbolicFrame, SymbolicScope, VariableAccess
from leafwise.systems.factory.symbolic.slices import Slice
from leafwise.systems.factory.symbolic.wiring import Wiring

Behaviour: TypeAlias = "Callable[[SymbolicModel, Instance, Worlds], Cases[Value]]"
"""Models a container or a call. It adds to the instance's failures, and returns its outputs."""
T = TypeVar("T")
_FEW_CASES = 4


class Performed(NamedTuple):
    """What came of running an activity that has nothing inside."""

    run: ActivityRun
    has_missing_read: bool
    is_assumed: bool


class SymbolicModel:
    """Every activity of a graph, with the worlds in which it starts and fails.

    `raced` names the variables that are read while a parallel branch may write them.
    """

    def __init__(
        self,
        replays: Replays,
        diagrams: Diagrams,
        wiring: Wiring,
        raced: set[str],
        behaviours: Mapping[ActivityType, Behaviour],
        answers: WorldAnswers,
    ) -> None:
        self._behaviours = behaviours
        self.replays, self.diagrams, self.wiring = replays, diagrams, wiring
        self.forks, self.answers = Forks(diagrams), answers
        self.instances: list[Instance] = []
        self.partly_known: set[Activity] = set()
        """Choices that could go another way after more passes of a loop than the model holds."""
        self._inert: set[Activity] = set()
        """The activities that have been seen to succeed whatever they read, and to leave no trace."""
        pipeline, plain = replays.pipeline, replays.plain.record
        run = new_frame(pipeline, replays.parameters.with_values(replays.parameters.lifted), None)
        self._engine = Engine(Record(run, replays.base, plain.epoch), replays.find, Plans())
        self.evaluation = Evaluation(self._engine.record, diagrams, self.forks, wiring, raced)
        variables = {name: self.forks.only(value) for name, value in run.variables.current().items()}
        needs = Slice(pipeline, replays.summary.context.need is Need.VALUE, self._arguments_that_matter)
        self.frame = SymbolicFrame(run, needs, variables, self.forks.only(None))
        succeeded = (each.activity for each in own_runs(plain) if each.status == SUCCEEDED and not each.retries)
        self._succeeded = set() if replays.base.activities else set(succeeded)
        self.failing_leaves = self._walk(SymbolicScope(self.frame, run.body, None), diagrams.true)

    def races(self) -> set[str]:
        return {
            name
            for name, writes in self.frame.writes.items()
            if any(self._clash(read, write) for read in self.frame.reads.get(name, ()) for write in writes)
        }

    def scope_fails(self, scope: SymbolicScope, entered: Worlds) -> Worlds:
        fails = self.diagrams.false
        for leaf in self._walk(scope, entered) if entered.satisfiable() else ():
            fails = self.diagrams.bounded(fails | leaf)
        return fails

    def attempt(
        self, instance: Instance, worlds: Worlds, read: Callable[[RunningActivity], T], *, exactly: bool = True
    ) -> Cases[T]:
        """Read a container's or a call's own settings. Errors fail the instance; the other cases are returned."""

        def compute() -> T:
            run = instance.new_run()
            try:
                return read(RunningActivity(self._engine, run, instance.override))
            except ActivityError as error:
                run.error = error.failure
                if missing_read(run, self.evaluation.run_of):
                    instance.missing_reads |= self.forks.worlds
                raise

        self._prepare(instance, worlds, exactly)
        cases = self.forks.each(worlds, compute)
        instance.failed |= self.forks.union(case for case in cases if case.error)
        return [case for case in cases if not case.error]

    def has_succeeded(self, instance: Instance) -> bool:
        """Whether the plain run has seen an activity succeed by itself."""
        return instance.override is NO_OVERRIDE and instance.activity in self._succeeded

    def is_sound(self, instance: Instance) -> bool:
        """Whether its expressions have worked in the plain run, and nothing that a run does could break them."""
        return self.has_succeeded(instance) and not instance.frame.slice.is_at_risk_from_the_run(instance.activity)

    def forget_writes(self, frame: SymbolicFrame, names: list[str], worlds: Worlds) -> None:
        for name in names:
            frame.variables[name] = self.forks.overlaid(frame.variables[name], [Case(worlds, UNTRACKED, LOOSE)])

    def _arguments_that_matter(self, call: Activity) -> Value:
        written = unwrap(call.properties.get("parameters"))
        if call.calls is None or not isinstance(written, dict):
            return written
        child = called_by(call, self.replays.pipeline, self.replays.find)
        return [written[name] for name in filter(self.replays.calls.matters(call, child), written)] if child else []

    def _walk(self, scope: SymbolicScope, entered: Worlds) -> list[Worlds]:
        """For each leaf, the worlds in which it fails the scope."""
        branch, false = scope.run.branch, self.diagrams.false
        graph, endings = branch.graph, scope.endings
        for index in self.wiring.order(branch):
            edges = [(conditions, endings[parent]) for parent, conditions in graph.parents[index][::-1]]
            endings[index] = self._activity(scope, index, entered, self.diagrams.bounded(starts(edges, entered, false)))
        failed = counts_as_failed(graph, endings, false)
        return [failed[index] for index in endings if not graph.followers[index]]

    def _activity(self, scope: SymbolicScope, index: int, entered: Worlds, started: Worlds) -> Ending[Worlds]:
        activity, false = scope.run.branch.activities[index], self.diagrams.false
        override = self._engine.override_for(scope.run, activity)
        started = false if override.outcome is Outcome.SKIP else started
        skipped = entered & ~started
        instance = Instance(scope, index, activity, override, started, false, false, false)
        self.instances.append(instance)
        if activity.inactive_as is not None and override.outcome is None:
            self._remember(instance, [_ended(instance, started, INACTIVE), _ended(instance, skipped, SKIPPED)])
            succeeded, failed, passed = (started if part else false for part in ENDINGS[activity.inactive_as])
            return Ending(succeeded, failed, passed | skipped)
        forced = false
        if started.satisfiable() and not self._is_pinned(instance):
            instance.variable, forcing = self.diagrams.variable(Cost.FAILURE)
            forced = started & forcing
        live = started & ~forced
        results = self._behave(instance, live) if live.satisfiable() else []
        if instance.is_read:
            key = f"forced {instance.variable}"
            output: Value = {} if activity.branches else Unknown(f"{activity.name}.output", key)
            others = [_ended(instance, forced, FAILED, output), _ended(instance, skipped, SKIPPED)]
            self._remember(instance, results + others)
        instance.failed |= forced
        return Ending(started & ~instance.failed, instance.failed, skipped)

    def _behave(self, instance: Instance, live: Worlds) -> Cases[ActivityRun | None]:
        """Model an activity that starts: add to its failures, and return its runs if anything reads them."""
        activity, override = instance.activity, instance.override
        behaviour = self._behaviours.get(activity.kind) if override.outcome is None else None
        if behaviour is None:
            return self._perform(instance, live)
        outputs = behaviour(self, instance, live)
        if not instance.is_read:
            return []
        if override.output is not UNSET:
            whole = Unknown(f"{activity.name}.output", f"given {len(self.instances)}")
            outputs = self.forks.only(given_output(override, None, lambda: whole))
        parts = ((live & instance.failed, FAILED), (live & ~instance.failed, SUCCEEDED))
        return [
            _ended(instance, case.worlds, status, case.value)._replace(doubt=case.doubt)
            for worlds, status in parts
            for case in self.forks.within(self.forks.overlaid(self.forks.only({}), outputs), worlds)
        ]

    def _perform(self, instance: Instance, live: Worlds) -> Cases[ActivityRun | None]:
        """Run an activity that has nothing inside, once for each case of what it reads."""
        if instance.override is NO_OVERRIDE and instance.activity in self._inert:
            return []
        is_exact = instance.frame.slice.is_exact(instance.activity)
        if not (is_exact or instance.is_read) and self.is_sound(instance):
            return []
        self._prepare(instance, live, is_exact)
        cases = self.forks.each(live, lambda: self._run(instance, instance.override))
        if instance.activity.kind.filters:
            cases = self._either_filtering(instance, cases)
        known = _tracked(cases)
        instance.failed |= self.forks.union(case for case, done in known if done.run.error)
        instance.missing_reads |= self.forks.union(case for case, done in known if done.has_missing_read)
        is_idle = not (is_exact or instance.failed.satisfiable() or instance.is_read)
        if is_idle and instance.override is NO_OVERRIDE and not instance.frame.slice.is_risky(instance.activity):
            self._inert.add(instance.activity)
        if is_exact and instance.activity.kind.is_assignment:
            ran = [(case, done.run) for case, done in known if not (done.run.error or done.run.forced)]
            self._assign(instance, ran)
        is_echo = instance.activity.kind.filters
        return [Case(case.worlds, done.run, case.doubt if is_echo else 0) for case, done in known]

    def _run(self, instance: Instance, override: Override) -> Performed:
        record, frame = self._engine.record, instance.frame.run
        record.assumptions.clear()
        frame.output = None
        for _ in perform(self._engine, instance.scope.run, instance.index, override):
            pass  # The model has no clock.
        run = record.runs.pop()
        return Performed(run, bool(missing_read(run, self.evaluation.run_of)), bool(record.assumptions))

    def _either_filtering(self, instance: Instance, cases: Cases[Performed]) -> Cases[Performed]:
        """A Filter on unknown values keeps everything, or nothing."""
        assumed = [(case, done.run) for case, done in _tracked(cases) if done.is_assumed]
        instance.is_open = self.forks.union(case for case, _ in assumed)
        if not instance.is_open.satisfiable():
            return cases
        emptied = instance.is_open & self.diagrams.either(Cost.CHOICE, False)
        instance.choices = [(emptied, False), (instance.is_open & ~emptied, True)]
        none_kept = self.forks.each(emptied, lambda: self._run(instance, instance.override._replace(choose=False)))
        either = self.forks.overlaid(cases, none_kept)
        # Of several known items it could also keep only some, so what hangs on that is not settled.
        counts = (as_object(run.output).get("ItemsCount") for _, run in assumed)
        is_partial = any(isinstance(count, int) and count > 1 for count in counts)
        return [case._replace(doubt=case.doubt | PARTIAL) for case in either] if is_partial else either

    def _assign(self, instance: Instance, runs: list[tuple[Case[Performed], ActivityRun]]) -> None:
        frame, forks = instance.frame, self.forks
        name = next((run.output.get("name") for _, run in runs if isinstance(run.output, dict)), None)
        if name == RETURN_VALUE and name not in frame.variables:
            returned = [Case[Value](case.worlds, as_object(run.output).get("value"), case.doubt) for case, run in runs]
            frame.returned = forks.overlaid(frame.returned, returned if frame.slice.returns else [])
            return
        name = frame.run.variables.spelling(as_text(instance.activity.properties.get("variableName")))
        written = ((case, run.inputs) for case, run in runs if isinstance(run.inputs, dict))
        values = [Case[Value](case.worlds, inputs.get("value"), case.doubt) for case, inputs in written]
        if name is None or not frame.slice.reads("variables", name) or not values:
            return
        old, earlier = frame.variables[name], frame.writes.setdefault(name, [])
        write = VariableAccess(instance.nesting, forks.union(values), instance.activity.kind.appends)
        if write.is_append:
            values = forks.each(write.worlds, lambda: _appended(forks.pick(old), forks.pick(values)))
        rivals = (other for other in earlier if not (other.is_append and write.is_append) and self._clash(write, other))
        if (raced := any_of((other.worlds for other in rivals), self.diagrams.false)).satisfiable():
            values = forks.within(values, write.worlds & (~raced | self.diagrams.either(Cost.GUESS, True)))
        earlier.append(write)
        frame.variables[name] = self._simplified(name, forks.overlaid(old, values))

    def _simplified(self, name: str, cases: Cases[Value]) -> Cases[Value]:
        """Join the cases that differ only in their unknown parts, which each pass of a loop would multiply."""
        if len(cases) <= _FEW_CASES:
            return cases
        alike: dict[tuple[str, int], Cases[Value]] = {}
        for case in cases:
            alike.setdefault((repr(renamed(case.value, name, {})), case.doubt), []).append(case)
        return [
            Case(self.forks.union(group), _any_of_them(name, group, f"{len(self.instances)} {number}"), doubt)
            for number, ((_, doubt), group) in enumerate(alike.items())
        ]

    def _clash(self, one: VariableAccess, other: VariableAccess) -> bool:
        return self.wiring.overlap(one.nesting, other.nesting) and (one.worlds & other.worlds).satisfiable()

    def _prepare(self, instance: Instance, worlds: Worlds, exactly: bool) -> None:
        evaluation, activity = self.evaluation, instance.activity
        evaluation.move_to(instance, worlds)
        evaluation.errors_only = not exactly
        compiled = self._engine.plans.properties
        if activity not in compiled:
            written = dict(activity.properties)
            if activity.role is Role.CALL and "parameters" in written:  # Those that matter are evaluated apart.
                written["parameters"] = [*instance.frame.slice.risks[activity]]
            compiled[activity] = {key: evaluation.compile(value) for key, value in written.items()}

    def _is_pinned(self, instance: Instance) -> bool:
        """Whether the user's scenario decides its outcome, which is then not explored."""
        overrides = self._engine.overrides
        given = overrides.best(instance.scope.segments, instance.activity.name) if overrides.entries else None
        return given is not None and given.outcome is not None

    def _remember(self, instance: Instance, runs: Cases[ActivityRun | None]) -> None:
        if instance.is_read:
            results, activity = instance.frame.results, instance.activity
            possible = [case for case in runs if case.worlds.satisfiable()]
            results[activity] = self.forks.overlaid(results.get(activity) or self.forks.only(None), possible)


def _ended(instance: Instance, worlds: Worlds, status: str, output: Value = None) -> Case[ActivityRun | None]:
    run = instance.new_run()
    run.status, run.output, run.end, run.ended = status, output, 0, 1
    run.error = SOME_ERROR._replace(target=instance.activity.name) if status == FAILED else None
    return Case(worlds, run)


def _tracked(cases: Cases[Performed]) -> list[tuple[Case[Performed], Performed]]:
    return [(case, case.value) for case in cases if isinstance(case.value, Performed)]


def _any_of_them(name: str, cases: Cases[Value], identity: str) -> Value:
    """The value of several cases of one shape, with a new unknown wherever they have one."""
    parts = [list(unknowns_in(case.value)) for case in cases]
    fresh: dict[str, Value] = {
        alike[0].key: Unknown(name, f"{identity} {at}", reduce(union, (each.type for each in alike)))
        for at, alike in enumerate(zip(*parts, strict=False))
    }
    return renamed(cases[0].value, name, fresh) if cases[1:] else cases[0].value


def _appended(held: Value, item: Value) -> Value:
    return [*held, item] if isinstance(held, list) else appended(held, item)
