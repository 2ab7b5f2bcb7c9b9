"""Which decisions lie behind what a run did, and how each could be turned."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from leafwise.model.activity_type import Role
from leafwise.model.language import Origin, ReadKind
from leafwise.model.paths import ActivityPath
from leafwise.model.pipeline import Activity, Branch, Pipeline, outward
from leafwise.model.scenario import UNSET, Override
from leafwise.model.values import Value, entry
from leafwise.runtime.engine import Engine
from leafwise.runtime.record import ActivityRun, PipelineRun
from leafwise.runtime.unknowns.decisions import Decision, Option, Turns

_NUMBER = re.compile(r"(?<![\w.])[0-9]{1,3}(?![\w.])")


def site_of(run: ActivityRun) -> ActivityPath:
    return ActivityPath.of(run).in_every_pass()


class Influences:
    """What went into one run's choice, its number of passes or its inputs, the nearest first."""

    def __init__(self) -> None:
        self.decisions: list[Decision] = []
        self.writers: set[Activity] = set()
        self.variables: list[tuple[PipelineRun, str]] = []
        self.parameters: list[tuple[PipelineRun, str]] = []
        self.outputs: list[Activity] = []
        self.kept: set[tuple[PipelineRun, Activity]] = set()
        """The given choices and outputs among it, and the containers that lead to them."""


class Blame:
    """Traces a finished run back to its decisions. It follows the definition, so passes do not multiply its answers."""

    def __init__(self, engine: Engine, *, keeps_given: bool = False) -> None:
        """With `keeps_given`, a trace does not go into what leads the run to a given choice or output."""
        self._engine = engine
        self._made, self._keeps_given = engine.decisions.made, keeps_given
        self.given_causes: set[ActivityPath] = set()
        """Those of `given` that the traces so far have come to."""

    @cached_property
    def given(self) -> set[ActivityPath]:
        """Where the run used a choice or an output from the scenario, or from an activity's own `simulate`."""
        return {site_of(run) for run in self._given_runs.values()}

    def is_chosen(self, run: ActivityRun) -> bool:
        """Whether the scenario, or the activity's own `simulate`, chose its way."""
        return any(each.choose is not UNSET for each in self._entries(run))

    def ways_around(self, run: ActivityRun) -> Iterator[Turns]:
        """Turns that could keep a run from happening: at each container around it, the innermost first."""
        for outer in run.enclosing():
            if self.is_chosen(outer):
                self.given_causes.add(site_of(outer))
                return
            if outer in self._made or outer.activity.role in (Role.CHOICE, Role.LOOP):
                yield from self.ways_to_change(outer)

    def ways_to_change(self, run: ActivityRun) -> Iterator[Turns]:
        """Turns that could change which way a run goes: its own options, then those of what went into it."""
        found, own = self.influences(run), self._made.get(run)
        written = f"{dict(run.activity.properties)} {own.question if own else ''}"
        limits = [int(number) + step for number in _NUMBER.findall(written)[:3] for step in (0, 1)]
        # Several branches may each be enough to set a flag. Then only turning them all helps.
        setters = {site_of(d.run): other for d in found.decisions if (other := _without(d, found.writers)) is not None}
        for decision in found.decisions:
            if len(setters) > 1 and site_of(decision.run) == next(iter(setters)):
                yield setters
            others, taken = decision.others, decision.taken
            if type(taken) is int:
                # More passes around what is given only repeat it, which matters only to a condition that counts.
                usual = () if (decision.run.frame, decision.run.activity) in found.kept else others
                others = [] if decision is own else [each for each in (*usual, *limits) if each and each != taken]
                others += [0] if 0 in usual else []
            yield from ({site_of(decision.run): other} for other in others)

    def influences(self, run: ActivityRun) -> Influences:
        found, seen = Influences(), set()
        waiting: list[tuple[PipelineRun, Activity, str | None]] = [(run.frame, run.activity, None)]
        for place in waiting:  # The list grows.
            if place in seen:
                continue
            seen.add(place)
            frame, activity, argument = place
            sources: list[tuple[PipelineRun, Activity]] = []
            for decision in self._by_activity.get((frame, activity), {}).values():
                if decision.run.began <= (run.ended if run.activity.kind.repeats else run.began):
                    found.decisions.append(decision)
                    reasons = self._engine.constraints.reasons(decision.question)
                    earlier = [each for each in reversed(reasons) if each.began < decision.run.began]
                    sources += [(o.frame, o.activity) for each in earlier for o in (each, *each.enclosing())]
            if self._keeps_given and argument is None and (given := self._given_runs.get((frame, activity))):
                self.given_causes.add(site_of(given))
                found.kept.update((outer.frame, outer.activity) for outer in (given, *given.enclosing()))
            is_kept = argument is None and (frame, activity) in found.kept
            for read in () if is_kept else self._reads_at(run, frame, activity, argument):
                if read.source is ReadKind.PARAMETER:
                    found.parameters += [(frame, read.name)]
                    waiting += [(frame.caller.frame, frame.caller.activity, read.name)] if frame.caller else []
                else:
                    sources += self._sources(frame, activity, read, found)
            around_it = {
                (outer.frame, outer.activity) for outer in run.enclosing() if outer.activity.role is not Role.LOOP
            }
            waiting += [(*source, None) for source in sources if source not in around_it]
        return found

    def _reads_at(
        self, traced: ActivityRun, frame: PipelineRun, activity: Activity, argument: str | None
    ) -> Iterable[Origin]:
        """What an activity reads. Of the traced run's own condition, only what decided it."""
        reads = self._engine.plans.cached(_reads, frame.pipeline, activity, argument)
        is_traced_choice = frame is traced.frame and activity is traced.activity and activity.role is Role.CHOICE
        if is_traced_choice and reads[1:] and traced.children and (key := activity.kind.deciding_key):
            language, record = frame.pipeline.system.language, self._engine.record
            return language.deciding_origins(record, traced.scope, traced.began - 1, activity.properties.get(key))
        return reads

    def _entries(self, run: ActivityRun) -> Iterator[Override]:
        given = self._engine.overrides.best(run.scope.segments, run.name)
        return (each for each in (given, run.activity.simulate) if each is not None)

    def _sources(
        self, frame: PipelineRun, reader: Activity, read: Origin, found: Influences
    ) -> Iterator[tuple[PipelineRun, Activity]]:
        pipeline = frame.pipeline
        if read.source is ReadKind.ITEM:
            around = outward(pipeline.locate(reader.name))
            yield from ((frame, each.activity) for each in around if each.activity.kind.visits_items)
        elif read.source is ReadKind.VARIABLE:
            writers = self._engine.plans.cached(_writers, pipeline, read.name)
            found.variables.append((frame, read.name))
            found.writers.update(writers)
            yield from _with_containers(frame, writers)
        elif location := pipeline.locate(read.name):
            found.outputs.append(location.activity)
            yield from _with_containers(frame, [location.activity])
            for child in self._children.get((frame, location.activity), ()):
                yield from _with_containers(child, self._engine.plans.cached(_result_writers, child.pipeline))

    @cached_property
    def _by_activity(self) -> dict[tuple[PipelineRun, Activity], dict[Option, Decision]]:
        """The first decision for each option that an activity took."""
        found: dict[tuple[PipelineRun, Activity], dict[Option, Decision]] = {}
        for run, decision in self._made.items():
            found.setdefault((run.frame, run.activity), {}).setdefault(decision.taken, decision)
        return found

    @cached_property
    def _given_runs(self) -> dict[tuple[PipelineRun, Activity], ActivityRun]:
        """For each activity that was given a choice or an output, one such run."""
        overrides = self._engine.overrides
        named = (
            run
            for run in self._engine.record.runs
            if run.activity.simulate or (overrides.entries and overrides.candidates(run.name))
        )
        return {
            (run.frame, run.activity): run
            for run in named
            if run.started and any(e.choose is not UNSET or e.output is not UNSET for e in self._entries(run))
        }

    @cached_property
    def _children(self) -> dict[tuple[PipelineRun, Activity], list[PipelineRun]]:
        """The first and the last run that each call started."""
        found: dict[tuple[PipelineRun, Activity], list[PipelineRun]] = {}
        for frame in self._engine.record.frames:
            if frame.caller:
                found.setdefault((frame.caller.frame, frame.caller.activity), [])[1:] = [frame]
        return found


def _without(decision: Decision, writers: set[Activity]) -> Option | None:
    """An option that runs none of the writers, if the one that was taken holds some."""
    if not isinstance(decision.taken, Branch) or writers.isdisjoint(decision.taken.walk()):
        return None
    return next(
        (each for each in decision.others if isinstance(each, Branch) and writers.isdisjoint(each.walk())), None
    )


def _with_containers(frame: PipelineRun, activities: list[Activity]) -> Iterator[tuple[PipelineRun, Activity]]:
    for activity in reversed(activities):
        yield from ((frame, each.activity) for each in outward(frame.pipeline.locate(activity.name)))


def _reads(pipeline: Pipeline, activity: Activity, argument: str | None) -> list[Origin]:
    """What an activity reads, or one argument of a call. External work gives nothing of that back."""
    language = pipeline.system.language
    written: Value = dict(activity.properties)
    if argument is not None:
        arguments = language.unwrap(activity.properties.get(pipeline.system.arguments_key))
        written = entry(arguments, argument) if argument and isinstance(arguments, dict) else arguments
    elif activity.role in (Role.WORK, Role.CALL):
        return []
    inside = activity.branches[0].walk() if language.loops_read_outputs and activity.role is Role.LOOP else ()
    return list(dict.fromkeys([*language.origins(written), *(Origin(ReadKind.ACTIVITY, each.name) for each in inside)]))


def _writers(pipeline: Pipeline, variable: str) -> list[Activity]:
    name, setters = variable.casefold(), (each for each in pipeline.walk() if each.kind.sets_variables)
    return [
        each
        for each in setters
        if (name in ("", each.variable.casefold()) if each.variable else name in str(each.properties).casefold())
    ]


def _result_writers(pipeline: Pipeline) -> list[Activity]:
    """The activities that may go into what a pipeline returns."""
    if not pipeline.system.declares_variables:
        return list(pipeline.walk())
    return [each for each in pipeline.walk() if each.variable and each.variable not in pipeline.variables]
