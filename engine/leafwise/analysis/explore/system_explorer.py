"""What `explore` asks of a system. The defaults suit one that is searched by trial runs."""

from collections.abc import Callable, Iterable, Iterator

from leafwise.analysis.explore.findings.causes import WHO, RootCause
from leafwise.analysis.explore.search.relevance import ValueSource
from leafwise.analysis.explore.search.replays import Replays
from leafwise.analysis.explore.search.trials import TrialSearch
from leafwise.analysis.run_paths import definition_of
from leafwise.model.activity_type import Role
from leafwise.model.paths import DefinedActivity
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.scenario import Override
from leafwise.model.values import Value
from leafwise.runtime.plans import Recall
from leafwise.runtime.record import ActivityRun, Record


class SystemExplorer:
    activity_weight = 1
    """What running one of its activities costs of the search's budget."""
    reading_words: tuple[str, ...] = ()
    """Parts of an expression that show that its value depends on the run."""

    def search(self, replays: Replays) -> None:
        """Fill in the summary of the replayed pipeline."""
        TrialSearch(replays).run()

    def new_recall(self) -> Recall | None:
        """What spares one search's runs the activities that they have in common, if the system can tell those."""
        return None

    def sources_in(self, written: Value) -> Iterator[ValueSource]:
        """What the expressions in a value read."""
        return iter(())

    def sources_of(self, activity: Activity) -> Iterator[ValueSource]:
        return self.sources_in(dict(activity.properties))

    def gathered_by(self, activity: Activity) -> Iterable[ValueSource]:
        """The activities whose outputs are part of this one's."""
        return ()

    def returned_sources(self, pipeline: Pipeline) -> list[ValueSource] | None:
        """What a pipeline's return value is made from. None if it has none."""
        return None

    def decides(self, activity: Activity) -> bool:
        """Whether what an activity reads chooses what runs next."""
        return activity.role in (Role.CHOICE, Role.LOOP, Role.GROUP) or activity.kind.generates_tasks

    def can_fail_on_values(self, activity: Activity) -> bool:
        """Whether what an activity reads can have any effect on the run."""
        return True

    def parameter_names(self, pipeline: Pipeline) -> Iterable[str]:
        return pipeline.parameters

    def parameters_that_matter(self, pipeline: Pipeline) -> Callable[[str], bool]:
        """Tell by its name whether a parameter's value can change a run's status or output."""
        return lambda name: True

    def runs_side_by_side(self, container: ActivityRun) -> bool:
        """Whether the branches or passes of a container overlap."""
        return container.activity.role is Role.GROUP

    def waits_for_callee(self, call: ActivityRun) -> bool:
        return True

    def distinct_failures(self, run: ActivityRun) -> list[Override]:
        """For a run inside an activity that catches errors, one failure for each way that it can be caught."""
        return []

    def broken_handler(self, run: ActivityRun) -> RootCause | None:
        """The cause, if an activity failed on reading a result that was not there."""
        return None

    def absorption(self, run: ActivityRun, record: Record) -> RootCause:
        """The cause, where a failure does not fail the scope that it is in."""
        return RootCause(run.activity, definition_of(run), "nothing waits for its result", self.fix_unawaited(WHO))

    def name_of_work(self, activity: Activity) -> str:
        """The name of what an activity runs outside, such as a stored procedure."""
        return ""

    def stuck_flag(self, choice: Activity, at: DefinedActivity) -> RootCause | None:
        """The cause of a finding at `at`, if a choice goes by a variable that never changes."""
        return None

    def deciding_text(self, container: Activity) -> str:
        """What a choice or a loop goes by, as it is written."""
        return str(container.properties.get(container.kind.deciding_key, ""))

    def fix_unawaited_call(self, name: str) -> str:
        return f"Make {name} wait for the pipeline that it calls."

    def fix_unawaited(self, who: str) -> str:
        return f"Wait for the result of {who}."
