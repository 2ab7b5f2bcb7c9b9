"""What the definitions tell about calls: who calls whom, how large a call tree is, and what matters to each callee."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from leafwise.analysis.explore.search import budget
from leafwise.analysis.explore.search.relevance import Relevance
from leafwise.model.activity_type import Role
from leafwise.model.paths import DefinedActivity, defined_activities
from leafwise.model.pipeline import Activity, FindPipeline, Pipeline, called_by
from leafwise.model.values import Value, as_object, entry


class CallGraph:
    """Each answer is worked out once for a pipeline, whoever calls it."""

    def __init__(self, find: FindPipeline) -> None:
        self.find = find
        self._activities: dict[Pipeline, list[DefinedActivity]] = {}
        self._callees: dict[Pipeline, dict[Pipeline, DefinedActivity]] = {}
        self._sizes: dict[Pipeline, float] = {}
        self._relevance: dict[tuple[Pipeline, bool], Relevance] = {}
        self._returns: dict[Pipeline, bool] = {}
        self._reach: dict[Pipeline, frozenset[Pipeline]] = {}

    def activities(self, pipeline: Pipeline) -> list[DefinedActivity]:
        """The active activities of a pipeline's own file."""
        if pipeline not in self._activities:
            found = defined_activities(pipeline, self.find, among=(pipeline,), explorable_only=True)
            self._activities[pipeline] = list(found)
        return self._activities[pipeline]

    def callees(self, pipeline: Pipeline) -> dict[Pipeline, DefinedActivity]:
        """The pipelines that it calls itself, each with the first call."""
        if pipeline not in self._callees:
            found: dict[Pipeline, DefinedActivity] = {}
            for call in (each for each in self.activities(pipeline) if each.activity.role is Role.CALL):
                if child := called_by(call.activity, pipeline, self.find):
                    found.setdefault(child, call)
            self._callees[pipeline] = found
        return self._callees[pipeline]

    def routes(self, pipeline: Pipeline) -> dict[Pipeline, tuple[DefinedActivity, ...]]:
        """A pipeline and all that it calls, however indirectly, each with the fewest calls that lead there."""
        routes: dict[Pipeline, tuple[DefinedActivity, ...]] = {pipeline: ()}
        for caller in (found := [pipeline]):
            for child, call in self.callees(caller).items():
                if child not in routes:
                    routes[child] = (*routes[caller], call)
                    found.append(child)
        return routes

    def callees_first(self, pipeline: Pipeline) -> Iterator[Pipeline]:
        """A pipeline after all that it calls. Work in this order never nests deeply."""
        seen, stack = {pipeline}, [(pipeline, iter(self.callees(pipeline)))]
        while stack:
            if (child := next((each for each in stack[-1][1] if each not in seen), None)) is None:
                yield stack.pop()[0]
            else:
                seen.add(child)
                stack.append((child, iter(self.callees(child))))

    def size(self, pipeline: Pipeline) -> float:
        """The number of activities, counting each call anew. It is infinite if the calls can go round."""
        for each in () if pipeline in self._sizes else self.callees_first(pipeline):
            if each not in self._sizes:
                children = (called_by(defined.activity, each, self.find) for defined in self.activities(each))
                self._sizes[each] = sum(1 + self._sizes.get(child, float("inf")) if child else 1 for child in children)
        return self._sizes[pipeline]

    def reach(self, pipeline: Pipeline) -> frozenset[Pipeline]:
        """The pipelines that a recursion below a pipeline could come back to."""
        if pipeline not in self._reach:
            self._reach[pipeline] = frozenset(self.routes(pipeline) if self.size(pipeline) == float("inf") else ())
        return self._reach[pipeline]

    def too_varied(
        self, call: Activity, caller: Pipeline, child: Pipeline, arguments: Mapping[str, Value], own: Collection[Value]
    ) -> set[str]:
        """The arguments to treat as unknown, as they could differ on every route through a large call tree.

        Those are the ones that the caller works out, and does not just hand on from `own`, its parameters' values.
        """
        if not budget.FOLLOWED_ACTIVITIES < self.size(child) < float("inf"):
            return set()
        system = caller.system
        written = as_object(system.language.unwrap(call.properties.get(system.arguments_key)))
        fresh = (name for name, value in arguments.items() if not isinstance(value, bool) and value not in own)
        return {name for name in fresh if any(system.explorer.sources_in(entry(written, name)))}

    def returns_value(self, pipeline: Pipeline) -> bool:
        if pipeline not in self._returns:
            self._returns[pipeline] = pipeline.system.explorer.returned_sources(pipeline) is not None
        return self._returns[pipeline]

    def goes_by_result(self, caller: Pipeline, activity: Activity) -> bool:
        """Whether a pipeline's branches, loops or return value go by the result of one of its activities."""
        return self.relevance(caller, True).reads("activity", activity.name)

    def relevance(self, pipeline: Pipeline, returns: bool) -> Relevance:
        def of_callee(call: Activity, returns: bool) -> Relevance | None:
            child = called_by(call, pipeline, self.find)
            return None if child is None or pipeline in self.reach(child) else self.relevance(child, returns)

        returns = returns and self.returns_value(pipeline)
        if (pipeline, returns) not in self._relevance:
            self._relevance[pipeline, returns] = Relevance(pipeline, returns, of_callee)
        return self._relevance[pipeline, returns]
