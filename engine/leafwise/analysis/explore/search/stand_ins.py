"""Sparing a replay the called pipelines that play no part in it. Each is run once, and its ending is used again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Set
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from leafwise.analysis.explore.search.budget import stop_if
from leafwise.analysis.explore.search.call_graph import CallGraph
from leafwise.analysis.explore.search.summary import renamed
from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Pipeline, called_by
from leafwise.model.scenario import LEFT_UNKNOWN, Scenario
from leafwise.model.values import Unknown, Value, holds_unknown
from leafwise.runtime.engine import Engine
from leafwise.runtime.plans import Plans
from leafwise.runtime.record import ActivityRun, PipelineRun, Record
from leafwise.runtime.scheduler import Process
from leafwise.runtime.simulation import simulate
from leafwise.runtime.unknowns.steering import may_have_dead_end

_WORTH_RUNNING = 60
"""The size of a call tree up to which it is run where its assumptions and its caller's could bear on each other."""


class _Success(NamedTuple):
    status: str
    output: Value
    seconds: float
    has_assumed: bool


class StandIns:
    def __init__(self, graph: CallGraph) -> None:
        self._graph, self._plans = graph, Plans()
        self._known: dict[tuple[Pipeline, str], _Success | None] = {}
        self._plain: dict[tuple[Pipeline, str], tuple[dict[str, Value], _Success | None]] = {}
        """The parameters of each pipeline's plain run, and how that ended."""

    def plans(self, entered: Set[str], should_stop: Callable[[], bool] | None, around: Scenario) -> Plans:
        """Plans for runs that go into the calls with these folded names. The others end as they do in `around`."""
        plans = copy(self._plans)
        plans.good_nights = {}
        plans.stand_in = partial(self._stand_in, entered, should_stop, around)
        return plans

    def learn_from(self, plain: Record) -> None:
        """Keep how a pipeline's plain run ended, for the calls that give it the same."""
        scenario, root = plain.scenario, plain.root
        if not (scenario.activities or scenario.system or scenario.trigger or root.pipeline.open_parameters):
            self._plain.setdefault(_key(root.pipeline, {}, scenario), (root.parameters, _success_in(plain)))

    def _stand_in(
        self,
        entered: Set[str],
        should_stop: Callable[[], bool] | None,
        around: Scenario,
        engine: Engine,
        frame: PipelineRun,
    ) -> Process[None] | None:
        call, child, graph = frame.caller, frame.pipeline, self._graph
        if call is None or call.name.casefold() in entered or graph.reach(child):
            return None
        caller = call.frame.pipeline
        if called_by(call.activity, caller, graph.find) is not child:
            return None
        varied = graph.too_varied(call.activity, caller, child, frame.parameters, call.frame.parameters.values())
        arguments = frame.parameters | dict.fromkeys(varied, LEFT_UNKNOWN)
        success = self._success(child, arguments, around, should_stop)
        is_close = success and success.has_assumed and graph.size(child) <= _WORTH_RUNNING
        if is_close and self._is_entangled(call, frame, entered):
            return None
        return success and _play(engine, frame, success)

    def _is_entangled(self, call: ActivityRun, frame: PipelineRun, entered: Set[str]) -> bool:
        """Whether what a callee assumes and what goes on around it could bear on each other."""
        graph, child = self._graph, frame.pipeline
        if graph.returns_value(child) and graph.goes_by_result(call.frame.pipeline, call.activity):
            return True
        deciding = graph.relevance(child, False).parameters_among(frame.parameters)
        if not any(holds_unknown(frame.parameters[name]) for name in deciding):
            return False
        calls = (run for run in (call, *call.enclosing()) if run.activity.role is Role.CALL)
        return self._plans.cached(may_have_dead_end, child, graph.find) or any(
            graph.relevance(run.frame.pipeline, True).shares_grounds(run.activity, entered) for run in calls
        )

    def _success(
        self, child: Pipeline, arguments: dict[str, Value], around: Scenario, should_stop: Callable[[], bool] | None
    ) -> _Success | None:
        given = self._that_matter(child, arguments)
        if (key := _key(child, given, around)) in self._known:
            return self._known[key]
        plain = self._plain.get(_key(child, {}, around))
        if plain and _key(child, self._that_matter(child, plain[0]), around) == key:
            return self._known.setdefault(key, plain[1])
        scenario, plans = replace(for_callee(around), parameters=given), self.plans(set(), should_stop, around)
        record = simulate(child, scenario, self._graph.find, None, should_stop, plans)
        stop_if(should_stop)
        return self._known.setdefault(key, _success_in(record))

    def _that_matter(self, child: Pipeline, arguments: dict[str, Value]) -> dict[str, Value]:
        """Arguments, with an unknown for each that makes no difference."""
        given: dict[str, Value] = dict.fromkeys(arguments, LEFT_UNKNOWN)
        if known := [name for name, value in arguments.items() if not isinstance(value, Unknown)]:
            matters = self._plans.cached(child.system.explorer.parameters_that_matter, child)
            given |= {name: arguments[name] for name in known if matters(name)}
        return given


def _key(child: Pipeline, arguments: dict[str, Value], around: Scenario) -> tuple[Pipeline, str]:
    return child, repr((arguments, around.globals, around.system, around.now))


def _success_in(record: Record) -> _Success | None:
    root, has_assumed = record.root, any(each.alternatives for each in record.assumptions)
    is_good = root.status == root.pipeline.system.status_words.succeeded and not record.halted
    return _Success(root.status, root.output, record.duration, has_assumed) if is_good else None


def calls_in(paths: Iterable[str]) -> Iterator[str]:
    """Each stretch of a path that could be the name of a call. A name may hold a slash itself."""
    for parts in (path.casefold().split("/")[:-1] for path in paths if "/" in path):
        stretches = (parts[at : at + size] for at in range(len(parts)) for size in (1, 2, 3))
        yield from map("/".join, stretches)


def for_callee(scenario: Scenario) -> Scenario:
    """The part of a scenario that also holds in a called pipeline."""
    return Scenario(globals=scenario.globals, system=scenario.inherited_system, now=scenario.now, place=scenario.place)


def _play(engine: Engine, frame: PipelineRun, success: _Success) -> Process[None]:
    yield success.seconds
    frame.status, frame.output = success.status, renamed(success.output, f"{frame.body.prefix}output", {})
    engine.close_scope(frame.body, None)
