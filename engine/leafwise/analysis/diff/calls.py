"""What an edit may change about a pipeline's calls, and which of those the called pipeline's own search settles."""

from __future__ import annotations

from collections.abc import Set
from typing import TYPE_CHECKING

from leafwise.analysis.diff.matching import NEW, OLD, SIDES, Pair, Side
from leafwise.analysis.diff.settings import differences
from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.values import Value, same

if TYPE_CHECKING:
    from leafwise.analysis.diff.outcomes import Divergence, Known


class CallChanges:
    def __init__(self, pair: Pair, known: Known, touched: set[Activity]) -> None:
        self.pair, self.known, self.touched = pair, known, touched
        self.graph = pair.projects.summaries.graph
        calls = [each for each in pair.new.walk() if each.inactive_as is None and pair.callees(NEW, each)]
        self.searched = {each: found for each in calls if (found := known.outcomes.get(self._callee(each)))}
        """For each call of a pipeline that has been searched, what was found."""
        self.changed_defaults = self._changed_defaults()
        """For each parameter that a branch or a loop goes by, its old default and its new one, if they differ."""
        self.feeding = {each: self._feeding(each) for each in calls}
        """For each call, the activities behind the arguments that the called pipeline's branches and loops go by."""
        self.open = {each for each in calls if self.is_open(each)}
        """The calls that can differ in ways that the search of the called pipeline does not tell."""

    def divergences_of(self, call: Activity) -> list[Divergence]:
        return list(self.searched[call].divergences.values()) if call in self.searched else []

    @property
    def has_news(self) -> bool:
        """Whether a called pipeline gives this one something else than before."""
        return bool(self.open) or any(map(self.divergences_of, self.searched))

    def _callee(self, call: Activity) -> Pipeline:
        return (self.pair.callees(NEW, call) or self.pair).new

    def _changed_defaults(self) -> dict[str, tuple[Value, Value]]:
        old, new = (
            {self.pair.new.fold(name): each.default for name, each in own.parameters.items() if each.has_default}
            for own in self.pair.pipelines
        )
        changed = (name for name in old if name in new and not same(old[name], new[name]))
        relevance = self.graph.relevance
        return {
            name: (old[name], new[name])
            for name in changed
            if relevance(self.pair.new, False).reads("parameters", name)
        }

    def _feeding(self, call: Activity) -> set[Activity]:
        found = set[Activity]()
        for side, own in zip(SIDES, (self.pair.partners[NEW][call], call), strict=True):
            pipeline = self.pair.pipelines[side]
            if origins := self._origins(side, own):
                for each in pipeline.walk():
                    is_writer = each.kind.sets_variables and ("variables", pipeline.fold(each.variable)) in origins
                    if is_writer or ("activity", pipeline.fold(each.name)) in origins:
                        found.add(self.pair.partners[OLD].get(each, each))
        return found

    def _origins(self, side: Side, call: Activity) -> Set[tuple[str, str]]:
        return self.graph.relevance(self.pair.pipelines[side], False).origins(call)

    def is_open(self, call: Activity, settled: str = "") -> bool:
        """Whether a call is one of the `open` ones, if a change to its setting `settled` does not count."""
        pair, graph, callee = self.pair, self.graph, self._callee(call)
        if call.embedded:
            return call in self.touched or not self.known.outcomes.keys().isdisjoint(graph.routes(callee))
        if any(
            each.role is not Role.WORK or each.kind.sets_variables for each in self.feeding[call] & self.known.edited
        ):
            return True
        if any(("parameters", name) in self._origins(NEW, call) for name in self.changed_defaults):
            return True
        changed = []
        if call in self.known.edited:
            found = differences(pair.settings(OLD, pair.partners[NEW][call]), pair.settings(NEW, call))
            changed = [
                each.pointer for each in found if str(each.pointer[0]).casefold() not in ("policy", settled.casefold())
            ]
        returns = call in self.searched and self.searched[call].may_return_otherwise
        if not (changed or returns):
            return False
        is_read = graph.returns_value(callee) and graph.relevance(pair.new, True).uses_result(call)
        reads, arguments = graph.relevance(callee, is_read).reads, pair.new.system.arguments_key
        return (returns and is_read) or any(
            key != arguments or not rest or reads("parameters", str(rest[0])) for key, *rest in changed
        )
