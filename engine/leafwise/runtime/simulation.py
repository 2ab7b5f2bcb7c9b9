"""A run from start to end: a pure function of a pipeline, a scenario and the data at the start."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from leafwise.model import limits
from leafwise.model.pipeline import FindPipeline, Pipeline
from leafwise.model.problems import InputError
from leafwise.model.scenario import Outcome, Scenario
from leafwise.model.timestamps.moment import EPOCH
from leafwise.runtime.engine import DatabaseInUseError, Engine
from leafwise.runtime.plans import Plans
from leafwise.runtime.record import Record
from leafwise.runtime.recursion import DepthFirst, RecursionWatch
from leafwise.runtime.unknowns.decisions import Decisions

if TYPE_CHECKING:
    from leafwise.runtime.data import LocalData

_LONGEST_PROBE = 100_000


class _InterruptedError(Exception):
    """Ends the search for a run's assumptions. It carries the interrupted run's error."""


def simulate(
    pipeline: Pipeline,
    scenario: Scenario,
    find: FindPipeline,
    data: LocalData | None = None,
    should_stop: Callable[[], bool] | None = None,
    plans: Plans | None = None,
    goals: Sequence[str] = (),
    steered: Container[str] | None = None,
) -> Record:
    """Run a pipeline. If the run cannot go on, the record holds what ran until then, and the reason in `halted`.

    Many runs of one pipeline may share `plans`, so that what depends only on its definition is done once.
    `goals` are paths to reach besides the forced ones, the most wanted first. Given `steered`, assumptions are
    turned only for the forced paths in it, and a good night that `plans` knows is taken from the start.
    """
    if scenario.replay and data is None and not goals:
        from leafwise.runtime.replaying import take_played

        if record := take_played(pipeline, scenario):
            pipeline.system.secrets.mask_messages(record)
            return record
    run = partial(_run, pipeline, find, should_stop, plans or Plans(), data)
    plain = None
    if steered is not None and plans and any(plans.good_nights.values()):
        from leafwise.runtime.unknowns.steering import night_of

        plain = plans.good_nights.get(night_of(pipeline, scenario, {}))
    latest = engine = run(scenario, Decisions(plain))
    # A forced success is what happens anyway, so it is no reason to go anywhere.
    forced = [path for path, each in scenario.activities.items() if each.outcome not in (None, Outcome.SUCCEED)]
    forced = [path for path in forced if steered is None or path in steered]
    halted = engine.record.halted
    is_open = engine.decisions.made or goals or not engine.record.applied.issuperset(forced)
    if is_open and (halted is None or halted.code == "limit"):
        from leafwise.runtime.unknowns.steering import Steering

        def run_again(scenario: Scenario, decisions: Decisions) -> Engine:
            nonlocal latest
            latest = run(scenario, decisions)
            if (error := latest.record.halted) and error.code == "interrupted":
                raise _InterruptedError(error)
            return latest

        try:
            engine = Steering(engine, run_again).steer(forced, goals)
        except _InterruptedError as interruption:
            engine.record.halted = interruption.args[0]
        if data is not None and engine is not latest:
            run(scenario, engine.decisions.again())  # The data must be as this very run leaves it.
    pipeline.system.secrets.mask_messages(engine.record)
    return engine.record


def simulate_like(earlier: Record, scenario: Scenario, should_stop: Callable[[], bool] | None, plans: Plans) -> Record:
    """Run a record's pipeline once more, with another scenario and the same good night."""
    decisions = Decisions(earlier.good_night)
    return _run(earlier.root.pipeline, earlier.find, should_stop, plans, None, scenario, decisions).record


def _run(
    pipeline: Pipeline,
    find: FindPipeline,
    should_stop: Callable[[], bool] | None,
    plans: Plans,
    data: LocalData | None,
    scenario: Scenario,
    decisions: Decisions,
) -> Engine:
    new_engine = partial(_new_engine, pipeline, find, plans, scenario, decisions)
    engine = new_engine(data, should_stop)
    engine.gate = RecursionWatch(partial(_probe_recursion, new_engine, data, should_stop))
    record = engine.record
    if data is not None:
        from leafwise.runtime.data import Occasion

        data.begin(Occasion(0, lambda: record.epoch, partial(record.draw, "script")))
    play(engine)
    if scenario.replay:
        from leafwise.runtime.replaying import hold_ending

        hold_ending(record, scenario.replay)
    pipeline.system.rules.advise(record)
    return engine


def _new_engine(
    pipeline: Pipeline,
    find: FindPipeline,
    plans: Plans,
    scenario: Scenario,
    decisions: Decisions,
    data: LocalData | None,
    should_stop: Callable[[], bool] | None,
) -> Engine:
    root = pipeline.system.rules.new_frame(pipeline, scenario.parameters, None)
    start = EPOCH
    if scenario.now:
        from leafwise.model.timestamps.reading import parse_timestamp

        start = parse_timestamp(scenario.now)
    record = Record(root, scenario, start)
    engine = Engine(record, find, plans, data, should_stop)
    engine.decisions = decisions.again()
    record.decisions, record.good_night = engine.decisions.made, decisions.plain
    if scenario.rerun:
        scenario.rerun.prepare(engine)
    return engine


def play(engine: Engine) -> None:
    """Run an engine to its end, or until something halts it."""
    record, pipeline = engine.record, engine.record.root.pipeline
    try:
        _play(engine)
    except InputError as error:
        record.halted = error
    except MemoryError:
        message = "the run needs more memory than this machine gives it"
        record.halted = InputError.at(pipeline.place.position, "limit", message, "give its loops fewer passes")
    except RecursionError:
        message = "containers and calls are nested too deeply to run"
        record.halted = InputError.at(pipeline.place.position, "limit", message, "flatten them")


def _play(engine: Engine) -> None:
    engine.scheduler.spawn(engine.run_frame(engine.record.root), ())
    engine.scheduler.run()


def _probe_recursion(
    new_engine: Callable[[LocalData | None, Callable[[], bool]], Engine],
    data: LocalData | None,
    should_stop: Callable[[], bool] | None,
) -> None:
    """Run again, one chain of calls at a time, and raise the error if one is too deep. Anything else proves nothing."""
    probe: Engine = new_engine(data, lambda: probe.count > _LONGEST_PROBE or bool(should_stop and should_stop()))
    probe.gate, probe.may_use_databases = DepthFirst(probe.scheduler), False
    try:
        with suppress(DatabaseInUseError):
            _play(probe)
    except InputError as error:
        if error.code == "limit" and any(frame.depth >= limits.CALL_DEPTH for frame in probe.record.frames):
            raise
