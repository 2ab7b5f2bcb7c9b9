"""Running both versions of a pipeline under the same circumstances."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

from leafwise.analysis.diff.matching import NEW, OLD, SIDES, Pair, Side
from leafwise.analysis.explore.search.stand_ins import calls_in
from leafwise.analysis.run_paths import path_in_any_pass
from leafwise.explain.reasons import listed, plain
from leafwise.files.user.scenarios import load_scenario
from leafwise.model.activity_type import Role
from leafwise.model.overlay import fit_parameters
from leafwise.model.pipeline import Activity, Pipeline, called_by
from leafwise.model.place import Pointer
from leafwise.model.scenario import LEFT_UNKNOWN, UNSET, Override, Scenario
from leafwise.model.status import Tone, tone_of
from leafwise.model.values import Value, as_list, as_object
from leafwise.runtime.engine import CHECK_EVERY
from leafwise.runtime.plans import Plans
from leafwise.runtime.record import ActivityRun, Record
from leafwise.runtime.simulation import simulate, simulate_like


class Given(IntEnum):
    FAILURE = 0
    PARAMETER = 1
    OUTPUT = 2
    CHOICE = 3
    SUCCESS = 4
    """Only to test whether an activity that fails by itself is to blame."""


Subject: TypeAlias = tuple[Given, tuple[str, str], Pointer]
"""What a decision is about."""


class TrialChoice(NamedTuple):
    """One thing that a trial fixes."""

    given: Given
    names: tuple[str, str]
    """The path or the parameter on each side. It is empty where a side has none."""
    pointer: Pointer = ()
    value: str = '"fail"'
    """As JSON. For a failure, it is the scenario's whole entry."""

    @property
    def subject(self) -> Subject:
        return self.given, self.names, self.pointer

    def inside(self, call: tuple[str, str]) -> TrialChoice:
        old, new = (name and f"{path}/{name}" for path, name in zip(call, self.names, strict=True))
        return self._replace(names=(old, new))

    @property
    def words(self) -> str:
        name, below = self.names[NEW] or self.names[OLD], "".join(f".{step}" for step in self.pointer)
        value = "not its default" if self.value == json.dumps(LEFT_UNKNOWN) else self.value
        return {
            Given.FAILURE: f"'{name}' fails",
            Given.PARAMETER: f"the parameter '{name}{below}' is {value}",
            Given.OUTPUT: f"'{name}' gives {self.value}" + (f" as '{below[1:]}'" if below else ""),
            Given.CHOICE: f"'{name}' chooses {self.value}",
            Given.SUCCESS: f"'{name}' succeeds",
        }[self.given]


Trial: TypeAlias = frozenset[TrialChoice]


class TrialResult:
    """How one side's run ended."""

    def __init__(self, record: Record) -> None:
        self.record = record
        tone = None if record.halted else tone_of(record.root.status)
        self.is_green, self.is_red = tone is Tone.GOOD, tone is Tone.BAD

    @cached_property
    def failed(self) -> dict[str, ActivityRun]:
        """By path, both with its pass numbers and without."""
        return {path: run for run in reversed(self.record.failures) for path in (run.path, path_in_any_pass(run))}

    @cached_property
    def assumed(self) -> dict[str, tuple[ActivityRun, list[Value]]]:
        """The branches and loops that were assumed, by path, with the other choices that could be true."""
        found: dict[str, tuple[ActivityRun, list[Value]]] = {}
        for each in self.record.assumptions:
            if choices := [entry for entry in each.alternatives if entry.choose is not UNSET]:
                others = [entry.choose for entry in choices if entry not in each.ruled_out]
                found[each.run.path] = each.run, [choice for choice in others if choice is not UNSET]
        return found


class Trials:
    """Runs a pair's trials, and counts the work. A called pipeline that plays no part has a stand-in."""

    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self.spent = 0
        """Activity runs so far, with the reruns by which each run chose its assumptions."""
        self.largest = 0
        """The most activities that one run has had."""
        self._summaries = pair.projects.summaries
        self._plans: dict[tuple[Side, frozenset[str]], Plans] = {}
        self._recalls = [each.system.explorer.new_recall() for each in pair.pipelines]
        self._entered: set[str] = set()
        self.run = lru_cache(maxsize=256)(self._run)
        self.run_without = lru_cache(maxsize=256)(self._run_without)

    def both(self, trial: Trial) -> tuple[TrialResult, TrialResult]:
        return self.run(OLD, trial), self.run(NEW, trial)

    def enter(self, calls: Iterable[Activity]) -> None:
        """From now on, run these calls of the new side in full, with all that they call."""
        pair, graph, names = self.pair, self._summaries.graph, set[str]()
        for call in calls:
            for side, own in zip(SIDES, (pair.partners[NEW][call], call), strict=True):
                callee = called_by(own, pair.pipelines[side], graph.find)
                inner = (each for p in (graph.routes(callee) if callee else ()) for each in p.walk())
                names.update(each.name.casefold() for each in (own, *inner) if each.role is Role.CALL)
        self._enter(names)

    def enter_if_steerable(self, side: Side, trial: Trial) -> bool:
        """Enter the calls in which a good night avoids the Fail that ends a trial's run. Return whether there are any.

        A stand-in keeps what it assumed, so such a scenario would not be red when a user runs it.
        """
        plain = self.run(side, trial.difference(failures_in(trial))).record
        if not any(run.activity.kind.fails_on_purpose for run in plain.failures):
            return False
        if not (read := self._read_stand_ins(plain) - self._entered):
            return False
        before, after = self.run(side, trial), self._run(side, trial, read)
        if after.is_red and before.failed.keys() == after.failed.keys():
            return False
        self._enter(read)
        return True

    def _enter(self, names: set[str]) -> None:
        """Forget the runs in which calls with these folded names had a stand-in."""
        if not names <= self._entered:
            self._entered |= names
            self.run.cache_clear()
            self.run_without.cache_clear()

    def _read_stand_ins(self, record: Record) -> set[str]:
        """The folded names of the calls that had a stand-in and whose results count, and of such calls below them."""
        graph, found = self._summaries.graph, set[str]()

        def counts(call: Activity, caller: Pipeline) -> bool:
            return call.role is Role.CALL and graph.goes_by_result(caller, call)

        for run in (each for each in record.runs if each.children and not any(each.children[0].runs)):
            if counts(run.activity, run.frame.pipeline):
                below = graph.routes(run.children[0].frame.pipeline)
                calls = (each for caller in below for each in caller.walk() if counts(each, caller))
                found.update(each.name.casefold() for each in (run.activity, *calls))
        return found

    def scenario(self, side: Side, trial: Trial) -> dict[str, Any]:
        parameters: dict[str, Value] = {}
        entries: dict[str, Value] = {}
        for decision in (each for each in in_order(trial) if each.names[side]):
            name, value = decision.names[side], json.loads(decision.value)
            if decision.given is Given.PARAMETER:
                parameters[name] = _with(parameters.get(name), decision.pointer, value)
            elif decision.given in (Given.FAILURE, Given.SUCCESS):
                entries[name] = value
            else:
                entry = entries.get(name, {})
                entries[name] = entry = entry if isinstance(entry, dict) else {"outcome": entry}
                if decision.given is Given.CHOICE:
                    entry["choose"] = value
                else:
                    entry |= {"output": _with(entry.get("output"), decision.pointer, value), "partial": True}
        return {**({"parameters": parameters} if parameters else {}), "activities": entries}

    def decisions_in(self, side: Side, entries: Mapping[str, Value]) -> Iterator[TrialChoice]:
        """Take apart a scenario's entries that were written for one side."""
        for path, entry in entries.items():
            decision = decision_for(self.paths(side, path), entry)
            if decision.given is not Given.FAILURE or all(decision.names):
                yield decision

    def paths(self, side: Side, path: str) -> tuple[str, str]:
        translated = self.pair.translated(side, path) or ""
        return (translated, path) if side else (path, translated)

    def parameter_names(self, name: str) -> tuple[str, str]:
        old, new = (
            next((own for own in each.parameters if each.fold(own) == each.fold(name)), name * each.open_parameters)
            for each in self.pair.pipelines
        )
        return old, new

    def _run_without(self, side: Side, trial: Trial, choice: TrialChoice) -> TrialResult:
        """A run that goes as the trial's does until it comes to one of its choices, and is then left to itself."""
        record, before = self.run(side, trial).record, self.spent
        scenario, plans = self._loaded(side, trial - {choice}), self._plans_for(side, record.scenario)
        return self._counted(simulate_like(record, scenario, self._count_work, plans), before)

    def _run(self, side: Side, trial: Trial, entering: Iterable[str] = ()) -> TrialResult:
        """Raises InputError if a value does not fit the side's parameter."""
        pipeline, scenario, before = self.pair.pipelines[side], self._loaded(side, trial), self.spent
        find, plans = self.pair.projects.find, self._plans_for(side, scenario, entering)
        # A trial spells out the choices that it needs, so nothing is steered to.
        return self._counted(simulate(pipeline, scenario, find, None, self._count_work, plans, steered=()), before)

    def _loaded(self, side: Side, trial: Trial) -> Scenario:
        written = self.scenario(side, trial)
        entries = {path: _override(json.dumps(entry)) for path, entry in written["activities"].items()}
        return fit_parameters(Scenario(entries, written.get("parameters")), self.pair.pipelines[side])

    def _plans_for(self, side: Side, scenario: Scenario, entering: Iterable[str] = ()) -> Plans:
        entered = frozenset((*self._entered, *entering, *calls_in(scenario.activities)))
        if (side, entered) not in self._plans:
            self._plans[side, entered] = self._summaries.stand_ins.plans(entered, None, Scenario())
            self._plans[side, entered].recall = self._recalls[side]
        return self._plans[side, entered]

    def _counted(self, record: Record, spent_before: int) -> TrialResult:
        size = (len(record.runs) + 4) * record.root.pipeline.system.explorer.activity_weight
        self.spent, self.largest = max(self.spent, spent_before + size), max(self.largest, size)
        return TrialResult(record)

    def _count_work(self) -> bool:
        self.spent += CHECK_EVERY
        return False


def decision_for(names: tuple[str, str], entry: Value) -> TrialChoice:
    """The decision that a scenario's entry makes."""
    keys = as_object(entry)
    if "choose" in keys:
        return TrialChoice(Given.CHOICE, names, (), json.dumps(keys["choose"]))
    if "output" in keys:
        return TrialChoice(Given.OUTPUT, names, (), json.dumps(keys["output"]))
    return TrialChoice(Given.FAILURE, names, (), json.dumps(entry))


def failures_in(trial: Trial) -> list[TrialChoice]:
    return [each for each in in_order(trial) if each.given is Given.FAILURE]


def in_order(trial: Trial) -> list[TrialChoice]:
    return sorted(trial, key=lambda each: (each.given, each.names, str(each.pointer)))


def circumstances(decisions: Trial) -> str:
    """Such as "'Load' fails and the parameter 'mode' is "full""."""
    return plain(listed([each.words for each in in_order(decisions)], 5))


@lru_cache(maxsize=1024)
def _override(entry: str) -> Override:
    return load_scenario({"activities": {"any": json.loads(entry)}}).activities["any"]


def _with(whole: Value, pointer: Pointer, value: Value) -> Value:
    if not pointer:
        return value
    step, rest = pointer[0], pointer[1:]
    if isinstance(step, str):
        return {**as_object(whole), step: _with(as_object(whole).get(step), rest, value)}
    items = as_list(whole)
    return [_with(items[0] if items else None, rest, value)] * (min(max(step, 0), 9) + 1)
