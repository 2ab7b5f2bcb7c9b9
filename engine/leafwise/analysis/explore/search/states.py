"""What the rest of a sequence can see of the run so far. Runs that agree on it go on alike, so one of them will do."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cache

from leafwise.analysis.explore.search.evidence import choice_made
from leafwise.analysis.explore.search.relevance import ANY_NAME, Relevance, ValueSource
from leafwise.analysis.explore.search.summary import Entries
from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Pipeline
from leafwise.runtime.record import NEVER, ActivityRun


class States:
    def __init__(self, pipeline: Pipeline, relevance: Relevance) -> None:
        self._pipeline, self._relevance = pipeline, relevance
        explorer = pipeline.system.explorer
        self._last_read: dict[ValueSource, int] = {}
        """The rank in the file of the last activity on which each source can have an effect."""
        for activity in sorted(pipeline.walk(), key=lambda each: each.order):
            if explorer.can_fail_on_values(activity):
                self._last_read |= dict.fromkeys(explorer.sources_of(activity), activity.order)
        self._last_read |= dict.fromkeys(relevance.returned, NEVER)
        self._live = cache(self._live_from)
        setters = (each for each in pipeline.walk() if each.variable and pipeline.system.declares_variables)
        self._returning = {each for each in setters if each.variable not in pipeline.variables}
        """The activities that set the return value, which no variable holds."""

    def before(self, run: ActivityRun, earlier: list[ActivityRun], entries: Entries) -> Hashable | None:
        """The state in which a run begins, given the runs that began before it. None if others are under way."""
        around = list(run.enclosing())
        explorer = self._pipeline.system.explorer
        if self._pipeline.system.has_edges or any(map(explorer.runs_side_by_side, around)):
            return None
        if any(each.ended > run.began and each not in around for each in earlier):
            return None
        loop = next((each for each in reversed(around) if each.activity.role is Role.LOOP), None)
        live = self._live((loop or run).activity.order)
        # An entry for a loop, or for one of its activities in any pass, is still to have its effect.
        pending = [(path, entry) for path, entry in entries.items() if loop and path.startswith(loop.name)]
        caught = [scope.caught.error[:2] for scope in run.scope.outward() if scope.caught and scope.caught.error]
        settings = [each.inputs for each in around if each.activity.role is Role.LOOP]
        return run.path, repr((pending, caught, settings, list(self._seen(run, earlier, entries, live))))

    def _seen(
        self, run: ActivityRun, earlier: list[ActivityRun], entries: Entries, live: set[ValueSource]
    ) -> Iterator[object]:
        fold, variables = self._pipeline.fold, run.frame.variables

        def is_live(source: ValueSource) -> bool:
            return source in live or source._replace(name=ANY_NAME) in live

        for name in variables.names():
            if is_live(ValueSource("variables", fold(name))):
                yield name, (write := variables.as_of(name, run.began)) and write.value
        for each in earlier:
            if each.activity in self._returning and each.started and not each.error:
                yield each.inputs
            if each.ended <= run.began and (
                is_live(ValueSource("activity", name := fold(each.name))) or is_live(ValueSource("input", name))
            ):
                yield each.path, each.status, each.output, each.error and each.error[:2]
            # What was assumed of an unknown binds later questions about it.
            if any(map(is_live, self._relevance.origins(each.activity))):
                yield each.path, choice_made(each), [x for x in entries.items() if x[0].startswith(f"{each.path}/")]

    def _live_from(self, order: int) -> set[ValueSource]:
        return self._relevance.behind(source for source, last in self._last_read.items() if last >= order)
