"""What `explore` needs to know about graphs and steps. A graph is searched symbolically where that is possible."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Final

from leafwise.analysis.explore.findings.causes import RootCause
from leafwise.analysis.explore.search import budget
from leafwise.analysis.explore.search.relevance import ValueSource
from leafwise.analysis.explore.search.replays import FAIL, Replays
from leafwise.analysis.explore.search.trials import TrialSearch
from leafwise.analysis.explore.system_explorer import SystemExplorer
from leafwise.model.conversion import convert
from leafwise.model.error_groups import GROUP_NUMBERS
from leafwise.model.paths import DefinedActivity
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.scenario import ForcedError, Outcome, Override
from leafwise.model.values import Value
from leafwise.runtime.plans import Recall
from leafwise.runtime.record import ActivityRun, Record
from leafwise.systems.factory.activities.assignments import sets_return_value
from leafwise.systems.factory.activities.branches import catch_for
from leafwise.systems.factory.advice import broken_handlers, hidden_failures
from leafwise.systems.factory.expressions import expression_texts, unwrap
from leafwise.systems.factory.symbolic.recollection import Recollection
from leafwise.systems.factory.symbolic.search import search_symbolically
from leafwise.systems.factory.symbolic.slices import Slice
from leafwise.systems.factory.symbolic.straight import summarise_if_straight
from leafwise.systems.factory.written import KEPT, Names, names_read_by, names_read_in

_KINDS: Final = ("activity", "variables", "parameters")


class FactoryExplorer(SystemExplorer):
    reading_words = ("pipeline(", "variables(", "item(", ".output")

    def search(self, replays: Replays) -> None:
        if not replays.pipeline.system.has_edges:
            super().search(replays)
        elif not summarise_if_straight(replays) and (obstacle := search_symbolically(replays)):
            replays.summary.leave(f"Failures were only tried one at a time and in some pairs, as {obstacle}.")
            TrialSearch(replays, budget.FALLBACK_ACTIVITIES).run()

    def new_recall(self) -> Recall:
        return Recollection()

    def sources_in(self, written: Value) -> Iterator[ValueSource]:
        for text in expression_texts(written):
            yield from _sources(names_read_in(text))

    def sources_of(self, activity: Activity) -> Iterator[ValueSource]:
        return iter(_sources(names_read_by(activity)))

    def returned_sources(self, pipeline: Pipeline) -> list[ValueSource] | None:
        setters = [activity for activity in pipeline.walk() if sets_return_value(activity, pipeline)]
        return [source for setter in setters for source in self.sources_of(setter)] if setters else None

    def parameters_that_matter(self, pipeline: Pipeline) -> Callable[[str], bool]:
        return partial(Slice(pipeline, True, lambda call: call.properties.get("parameters")).reads, "parameters")

    def runs_side_by_side(self, container: ActivityRun) -> bool:
        activity = container.activity
        return activity.kind.visits_items and activity.setting("isSequential") is not True

    def waits_for_callee(self, call: ActivityRun) -> bool:
        waits = (call.inputs or {}).get("waitOnCompletion", call.activity.defaults.get("waitOnCompletion"))
        return convert(waits, "Boolean") is not False

    def distinct_failures(self, run: ActivityRun) -> list[Override]:
        tries = [outer.activity for outer in run.enclosing() if outer.activity.kind.catches]
        failures: dict[object, Override] = {}
        for group in (default := run.activity.kind.error_group, *GROUP_NUMBERS):
            failure = FAIL if group == default else Override(Outcome.FAIL, error=ForcedError(group=group))
            failures.setdefault(tuple(catch_for(block, group) for block in tries), failure)
        return list(failures.values())

    def broken_handler(self, run: ActivityRun) -> RootCause | None:
        return broken_handlers.broken_handler(run)

    def absorption(self, run: ActivityRun, record: Record) -> RootCause:
        return (
            hidden_failures.absorption(run, record)
            if run.frame.pipeline.system.has_edges
            else super().absorption(run, record)
        )

    def name_of_work(self, activity: Activity) -> str:
        name = unwrap(activity.properties.get("storedProcedureName"))
        return name if isinstance(name, str) and not name.startswith("@") else ""

    def stuck_flag(self, choice: Activity, at: DefinedActivity) -> RootCause | None:
        return hidden_failures.stuck_flag(choice, at)

    def deciding_text(self, container: Activity) -> str:
        return str(unwrap(container.properties.get(container.kind.deciding_key, "")))

    def fix_unawaited_call(self, name: str) -> str:
        return f"Set waitOnCompletion to true on {name}."


@lru_cache(maxsize=KEPT)
def _sources(names: Names) -> list[ValueSource]:
    return [ValueSource(kind, name) for kind in _KINDS for function, name in names if function == kind]
