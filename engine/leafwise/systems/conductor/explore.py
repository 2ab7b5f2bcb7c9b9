"""What `explore` needs to know about Conductor."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from leafwise.analysis.explore.search.relevance import ANY_NAME, ValueSource
from leafwise.analysis.explore.system_explorer import SystemExplorer
from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.values import Value
from leafwise.systems.conductor.task_types import JOINS, joined_names

_DECIDING_KEYS = ("expression", "items", "loopCondition", "caseValueParam")
_REFERENCE = re.compile(r"\$\{\s*(?:\$\.)?([^.\[}\s]*)(?:\.([\w-]+))?(?:\.([\w-]+))?")


class ConductorExplorer(SystemExplorer):
    activity_weight = 6  # For a task's scripts and paths.
    reading_words = (".output", "workflow.")

    def sources_in(self, written: Value) -> Iterator[ValueSource]:
        for root, part, name in _REFERENCE.findall(repr(written)):
            if root != "workflow":
                yield ValueSource("input" if part == "input" else "activity", root)
            elif part in ("input", "variables"):
                yield ValueSource("parameters" if part == "input" else "variables", name)

    def sources_of(self, activity: Activity) -> Iterator[ValueSource]:
        yield from super().sources_of(activity)
        if activity.type in JOINS:
            joined = (*joined_names(activity), *joined_names(activity, "defaultExclusiveJoinTask"))
            yield from (ValueSource("activity", name) for name in joined)
        elif activity.role is Role.LOOP:
            # A loop's condition reads its own tasks by their bare names.
            condition = str(activity.properties.get("loopCondition"))
            yield from (source for source in self.gathered_by(activity) if source.name in condition)

    def gathered_by(self, activity: Activity) -> Iterable[ValueSource]:
        inside = activity.branches[0].walk() if activity.role is Role.LOOP and activity.branches else ()
        return [ValueSource("activity", task.name) for task in inside]

    def returned_sources(self, pipeline: Pipeline) -> list[ValueSource]:
        ending = [source for task in pipeline.walk() if task.type == "TERMINATE" for source in self.sources_of(task)]
        if template := pipeline.settings.get("outputParameters"):
            return [*self.sources_in(template), *ending]
        # Without a template it is the output of whichever task ran last.
        last = pipeline.activities[-1:]
        tasks = (task for each in last for task in each.walk())
        return [*(ValueSource("activity", task.name) for task in tasks), *ending]

    def decides(self, activity: Activity) -> bool:
        return super().decides(activity) or activity.type == "TERMINATE"

    def can_fail_on_values(self, activity: Activity) -> bool:
        return activity.role is not Role.WORK or activity.kind.generates_tasks

    def parameter_names(self, pipeline: Pipeline) -> Iterable[str]:
        return _input_names(self, pipeline)

    def deciding_text(self, container: Activity) -> str:
        return next((str(container.properties[key]) for key in _DECIDING_KEYS if key in container.properties), "")


@lru_cache(maxsize=256)
def _input_names(explorer: ConductorExplorer, workflow: Pipeline) -> list[str]:
    """The inputs that a workflow declares or reads."""
    sources = [
        *(x for task in workflow.walk() for x in explorer.sources_of(task)),
        *explorer.returned_sources(workflow),
    ]
    read = (source.name for source in sources if source.kind == "parameters" and source.name != ANY_NAME)
    return list(dict.fromkeys((*workflow.parameters, *read)))
