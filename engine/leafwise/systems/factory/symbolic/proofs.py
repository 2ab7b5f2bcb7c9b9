"""From a set of worlds to ways into it: ask the model for the cheapest world, then have the engine show it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from leafwise.analysis.explore.search.evidence import choice_made, own_runs, started_paths
from leafwise.analysis.explore.search.parameters import subject_of
from leafwise.analysis.explore.search.replays import FAIL, FAIL_IN_FULL, Proof
from leafwise.analysis.explore.search.summary import MOST_WAYS, Entries, RunEnding, Way
from leafwise.model.scenario import UNSET, Override
from leafwise.model.values import Value, same
from leafwise.runtime.edges import any_of
from leafwise.runtime.record import ActivityRun, Record
from leafwise.runtime.unknowns.atoms import Answers
from leafwise.systems.factory.rules.run_state import missing_read
from leafwise.systems.factory.symbolic.diagrams import World, Worlds, world_of
from leafwise.systems.factory.symbolic.instances import Instance
from leafwise.systems.factory.symbolic.model import SymbolicModel

_MOST_CANDIDATES = 6

Shows = Callable[[Record], object]


class ProofGoal(NamedTuple):
    worlds: Worlds
    parts: Sequence[Worlds]
    """Further sets that the world must be in. For a tangled graph, their product would be far larger."""
    shows: Shows
    """Whether a run does what the worlds stand for."""
    result: RunEnding | None = None
    preferring: int | None = None
    """The failure to force where several would do."""


class Prover:
    """The model allows whatever it is not sure of, and the replays weed out what cannot happen."""

    def __init__(self, model: SymbolicModel) -> None:
        self._model, self._replays, self._diagrams = model, model.replays, model.diagrams
        self._by_variable = {each.variable: each for each in model.instances if each.variable is not None}
        self._no_failures = self._diagrams.cube(dict.fromkeys(self._by_variable, False))
        self._choosing = {instance.numbered_path: instance for instance in model.instances if instance.choices}
        self._choosers = {instance.activity for instance in self._choosing.values()}
        self._calls = [instance for instance in model.instances if any(call.is_varied for call in instance.calls)]
        self.is_unsettled = False
        """Whether the latest goal had worlds, and the engine showed none of them."""
        self.has_more = False
        """Whether it may have ways beyond those that were found."""
        self._misses = 0
        self._diagrams.take_as_plain(self._plain_worlds())

    def ways(self, goal: ProofGoal, most: int = MOST_WAYS) -> Iterator[tuple[Way, Record]]:
        """The cheapest way, and then others for the arguments that it does not suit."""
        diagrams, tried, found = self._diagrams, 0, 0
        worlds = goal.worlds & goal.parts[0] if goal.parts else goal.worlds
        # Where the model is wrong about one activity it tends to be wrong about many, and in the same way.
        patience = _MOST_CANDIDATES if self._misses < _MOST_CANDIDATES else 1
        while (
            tried < patience and found < most and (decisions := diagrams.cheapest(worlds, goal.preferring)) is not None
        ):
            world = world_of(decisions)
            if (unmet := next((part for part in goal.parts[1:] if not diagrams.holds(part, world)), None)) is not None:
                worlds = diagrams.bounded(worlds & unmet)
                continue
            left = self._given_failures(goal, world)
            guard = self._guard(left, world)
            if proof := self._show(goal.shows, world, guard):
                yield self._replays.way(proof, guard, self._pins(left, world), goal.result), proof.record
                worlds, found = worlds & ~self.worlds_meeting(guard), found + 1
            else:
                worlds, tried = worlds & ~diagrams.like(decisions), tried + 1
        self.is_unsettled = bool(tried and not found)
        self._misses += self.is_unsettled
        self.has_more = found >= most or bool(tried)

    def start_at_another_time(self, path: str, worlds: Worlds) -> Record | None:
        """A run that starts an activity which the clock keeps out of the others. `worlds` are where it may start."""
        if not (readers := self._model.evaluation.clock_readers):
            return None
        world, replays = world_of(self._diagrams.cheapest(worlds) or {}), self._replays
        entries = {self._by_variable[number].pattern: FAIL for number in sorted(world) if number in self._by_variable}
        values = replays.parameters.meeting(self._guard(worlds, world), replays.plain.parameters)
        steers = any(map(replays.relevance.feeds_a_decision, readers))
        for record in replays.at_other_times(entries, values, [path] if steers else []):
            if path in started_paths(record):
                return record
            # Where no branch goes by the clock, another time can only mend a failure on a value.
            if not (steers or any(run.has_own_error and not missing_read(run) for run in record.failures)):
                break
        return None

    @cached_property
    def _failures(self) -> Worlds:
        return self._diagrams.cube(dict.fromkeys(self._by_variable, True))

    def _failing_as(self, world: World) -> Worlds:
        failing = self._diagrams.cube({number: True for number in world if number in self._by_variable})
        return self._no_failures.exists(failing) & failing

    @cached_property
    def _own_questions(self) -> Worlds:
        """The variables that are not about parameters."""
        asked, names = self._model.answers.asked, self._replays.parameters.names
        own = (
            number for number in self._diagrams.costs if number not in asked or not subject_of(asked[number][0], names)
        )
        return self._diagrams.cube(dict.fromkeys(own, True))

    def _given_failures(self, goal: ProofGoal, world: World) -> Worlds:
        """The answers to open questions that keep a world's failures in a goal."""
        left = self._diagrams.true
        if len(self._by_variable) < len(self._diagrams.costs):
            failing = self._failing_as(world)
            for worlds in (goal.worlds, *goal.parts):
                left &= (worlds & failing).exists(self._failures)
        return left

    def worlds_meeting(self, guard: Answers) -> Worlds:
        worlds = self._diagrams.true
        for atom, answer in guard:
            worlds &= self._model.answers.where(atom) if answer else ~self._model.answers.where(atom)
        return worlds

    def _guard(self, left: Worlds, world: World) -> Answers:
        """Those of a world's answers about parameters that it needs to stay in a set."""
        diagrams, asked = self._diagrams, self._model.answers.asked
        numbers = () if left.valid() else diagrams.asked(left.exists(self._own_questions), world)
        return tuple((atom, diagrams.holds(holds, world)) for atom, holds in map(asked.__getitem__, numbers))

    def _pins(self, left: Worlds, world: World) -> Entries:
        diagrams, pins = self._diagrams, {}
        questions = set(diagrams.asked(left, world))
        for instance in self._choosing.values() if questions else ():
            for worlds, choice in instance.choices if diagrams.holds(instance.is_open, world) else ():
                if diagrams.holds(worlds, world) and not questions.isdisjoint(diagrams.asked(worlds, world)):
                    pins[instance.pattern] = Override(choose=choice)
        return pins

    def _show(self, shows: Shows, world: World, guard: Answers) -> Proof | None:
        """Run a world with the defaults as far as its guard allows, and then without those that are in the way."""
        replays = self._replays
        values = replays.parameters.meeting(guard, replays.plain.parameters)
        lifted = replays.parameters.meeting(guard, replays.parameters.lifted)
        if (proof := self._steer(shows, world, values, has_defaults=lifted != values)) or lifted == values:
            return proof
        proof = self._steer(shows, world, lifted, has_defaults=False)
        return proof and replays.with_fewest_parameters(proof, shows)

    def _steer(self, shows: Shows, world: World, values: dict[str, Value], *, has_defaults: bool) -> Proof | None:
        """Force the world's failures, and choose a branch only where the run would not take it unasked."""
        replays, failures = self._replays, sorted(number for number in world if number in self._by_variable)
        entries = {self._by_variable[number].pattern: FAIL for number in failures}
        for instance, way in self._ways_of_calls(world):
            entries |= way.inside(instance.pattern, pinned=False)
        needed = len(entries)
        while not shows((proof := replays.run(entries, values)).record):
            if FAIL in entries.values() and _trips_over_an_error(proof.record):
                entries = {pattern: FAIL_IN_FULL if entry == FAIL else entry for pattern, entry in entries.items()}
                continue
            corrections = self._corrections(proof.record, world, has_defaults)
            if (correction := next((each for each in corrections if each[0] not in entries), None)) is None:
                return None
            entries = {**entries, correction[0]: correction[1]}
        for needless in list(entries)[needed:-1]:
            fewer = replays.run({path: entry for path, entry in proof.entries.items() if path != needless}, values)
            if shows(fewer.record) and self._worlds_of(fewer.record, self._failing_as(world)).satisfiable():
                proof = fewer
        return proof

    def _ways_of_calls(self, world: World) -> Iterator[tuple[Instance, Way]]:
        for instance in self._calls:
            endings = (ending for call in instance.calls for ending in call.endings)
            yield from ((instance, way) for way, worlds in endings if self._diagrams.holds(worlds, world))

    def _choices_in(self, record: Record) -> Iterator[tuple[ActivityRun, Instance, Value]]:
        for run in own_runs(record):
            instance = self._choosing.get(run.path) if run.activity in self._choosers and run.started else None
            if instance is not None and (taken := choice_made(run)) is not UNSET:
                yield run, instance, taken

    def _corrections(self, record: Record, world: World, has_defaults: bool) -> Iterator[tuple[str, Override]]:
        """Choices that bring a run nearer to a world. What is settled in the run may be so by a call's way."""
        own = list(self._own_corrections(record, world, has_defaults))
        yield from (each for run, each in own if run in record.decisions and record.decisions[run].others)
        for instance, way in self._ways_of_calls(world):
            yield from way.inside(instance.pattern, pinned=True).items()
        yield from (each for _, each in own)

    def _own_corrections(
        self, record: Record, world: World, has_defaults: bool
    ) -> Iterator[tuple[ActivityRun, tuple[str, Override]]]:
        holds, assumed = self._diagrams.holds, {assumption.run for assumption in record.assumptions}
        for run, instance, taken in self._choices_in(record):
            # What a default decided is changed through its parameter, and not overruled.
            is_default = (
                has_defaults and run not in assumed and self._replays.relevance.goes_by_parameters(run.activity)
            )
            if holds(instance.is_open, world) and not is_default:
                wanted = next((choice for worlds, choice in instance.choices if holds(worlds, world)), taken)
                if not same(wanted, taken):
                    yield run, (instance.pattern, Override(choose=wanted))

    def _plain_worlds(self) -> Worlds:
        plain, parameters = self._replays.plain, self._replays.parameters
        worlds = self._no_failures
        for atom, holds in self._model.answers.asked.values():
            if (answer := parameters.usual_answer(atom, plain.parameters)) is not None:
                worlds = _narrowed(worlds, holds if answer else ~holds)
        runs = {run.path: run for run in own_runs(plain.record)} if self._calls else {}
        for instance in (each for each in self._calls if each.numbered_path in runs):
            worlds = _narrowed(worlds, instance.failed if runs[instance.numbered_path].error else ~instance.failed)
        return self._worlds_of(plain.record, worlds, leniently=True)

    def _worlds_of(self, record: Record, worlds: Worlds, *, leniently: bool = False) -> Worlds:
        """Those of some worlds that make the choices which a run made. Empty if its answers disagree."""
        false = self._diagrams.false
        for _, instance, taken in self._choices_in(record):
            narrower = worlds & any_of((each for each, choice in instance.choices if same(choice, taken)), false)
            if narrower.satisfiable() or not (leniently or (worlds & ~instance.is_open).satisfiable()):
                worlds = narrower
        return worlds


def _narrowed(worlds: Worlds, wanted: Worlds) -> Worlds:
    return both if (both := worlds & wanted).satisfiable() else worlds


def _trips_over_an_error(record: Record) -> bool:
    faults = (run.error.fault for run in record.failures if run.error and run.error.fault and not missing_read(run))
    return any("error" in fault.text.casefold() for fault in faults)
