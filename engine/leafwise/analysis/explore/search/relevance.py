"""Which values can change the course of a pipeline, as far as its definition tells."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Set
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.values import Value

ANY_NAME = ""
SourceKind: TypeAlias = Literal["activity", "input", "variables", "parameters"]


class ValueSource(NamedTuple):
    """Something that an expression reads. Its name is folded, and is ANY_NAME if it is computed."""

    kind: SourceKind
    name: str


CalleeRelevance = Callable[[Activity, bool], "Relevance | None"]
"""Gives that of the pipeline which an activity calls, with or without its return value, if the definition names one."""


class Relevance:
    """What the branches and loops of a pipeline go by, and with `returns`, also what it returns."""

    def __init__(self, pipeline: Pipeline, returns: bool, of_callee: CalleeRelevance) -> None:
        self._pipeline, self._of_callee = pipeline, of_callee
        self._explorer = explorer = pipeline.system.explorer
        self._activities = [each for each in pipeline.walk() if each.inactive_as is None]
        self._origins: dict[Activity, set[ValueSource]] = {}
        self._parameters: dict[tuple[str, ...], list[str]] = {}
        self.returned = list(explorer.returned_sources(pipeline) or ()) if returns else []
        deciding = (source for activity in self._activities for source in self._deciding(activity))
        self.sources = self.behind([*deciding, *self.returned])

    def reads(self, kind: SourceKind, name: str) -> bool:
        return (kind, self._pipeline.fold(name)) in self.sources or (kind, ANY_NAME) in self.sources

    def parameters_among(self, names: Iterable[str]) -> list[str]:
        """Those of some parameters that it reads."""
        if (key := tuple(names)) not in self._parameters:
            self._parameters[key] = [name for name in key if self.reads("parameters", name)]
        return self._parameters[key]

    @property
    def reads_parameters(self) -> bool:
        return any(source.kind == "parameters" for source in self.sources)

    def feeds_a_decision(self, activity: Activity) -> bool:
        """Whether a branch or a loop can go by the values that an activity works out."""
        if activity.kind.sets_variables:
            if not activity.variable or self.reads("variables", activity.variable):
                return True
        elif activity.role not in (Role.WORK, Role.CALL) or activity.kind.filters:
            return True
        return self.reads("activity", activity.name) or self.reads("input", activity.name)

    def uses_result(self, activity: Activity) -> bool:
        """Whether anything goes by an activity's result, or could fail on it."""
        return (
            self.reads("activity", activity.name)
            or ValueSource("activity", self._pipeline.fold(activity.name)) in self._tried
        )

    @cached_property
    def _tried(self) -> set[ValueSource]:
        readers = filter(self._explorer.can_fail_on_values, self._activities)
        return {source for reader in readers for source in self._explorer.sources_of(reader)}

    def origins(self, activity: Activity) -> set[ValueSource]:
        """Everything that an activity's own decision comes from."""
        if activity not in self._origins:
            own = self._explorer.sources_of(activity) if activity.kind.filters else self._deciding(activity)
            self._origins[activity] = self.behind(own)
        return self._origins[activity]

    def goes_by_parameters(self, activity: Activity) -> bool:
        return any(source.kind == "parameters" for source in self.origins(activity))

    def shares_grounds(self, call: Activity, entered: Set[str]) -> bool:
        """Whether a call's branches go by the same as one of the pipeline's own, or as those of a call that counts.

        A call counts if its result is read, or its folded name is in `entered`.
        """
        if not (grounds := self.origins(call)):
            return False
        others = (each for each in self._calls if each.name.casefold() in entered) if entered else ()
        return any(each is not call and _overlap(grounds, self.origins(each)) for each in (*self._deciders, *others))

    @cached_property
    def _calls(self) -> list[Activity]:
        return [each for each in self._activities if each.role is Role.CALL]

    @cached_property
    def _deciders(self) -> list[Activity]:
        """The pipeline's branches and loops, and the calls whose results those go by."""
        own = (each for each in self._activities if each.kind.filters or self._explorer.decides(each))
        return [*own, *(each for each in self._calls if self.reads("activity", each.name))]

    def behind(self, sources: Iterable[ValueSource]) -> set[ValueSource]:
        """Some sources, and all that their values are made from."""
        found = set(sources)
        waiting = list(found)
        while waiting:
            fresh = set(self._made_from(waiting.pop())) - found
            found |= fresh
            waiting += fresh
        return found

    def _deciding(self, activity: Activity) -> Iterable[ValueSource]:
        if activity.role is Role.CALL:
            return self._passed(activity, returns=False)
        return self._explorer.sources_of(activity) if self._explorer.decides(activity) else ()

    def _made_from(self, source: ValueSource) -> Iterator[ValueSource]:
        pipeline, sources_of = self._pipeline, self._explorer.sources_of
        if source.kind == "variables":
            for writer in (each for each in self._activities if each.kind.sets_variables):
                if not (writer.variable and source.name) or pipeline.fold(writer.variable) == source.name:
                    yield from sources_of(writer)
        elif source.kind != "parameters":
            location = pipeline.locate(source.name)
            for activity in [location.activity] if location else () if source.name else self._activities:
                if activity.role is Role.CALL and source.kind == "activity":
                    yield from self._passed(activity, returns=True)
                elif activity.role is not Role.WORK or source.kind == "input":
                    yield from sources_of(activity)
                    yield from self._explorer.gathered_by(activity)

    def _passed(self, call: Activity, *, returns: bool) -> Iterator[ValueSource]:
        """What a call reads, less the arguments that make no difference to the called pipeline."""
        system, callee = self._pipeline.system, self._of_callee(call, returns)
        properties: dict[str, Value] = dict(call.properties)
        arguments = system.language.unwrap(properties.get(system.arguments_key))
        if isinstance(arguments, dict) and (callee or call.calls):
            properties[system.arguments_key] = {
                name: value for name, value in arguments.items() if callee and callee.reads("parameters", name)
            }
        return self._explorer.sources_in(properties)


def _overlap(one: set[ValueSource], other: set[ValueSource]) -> bool:
    return bool(one and other) and (not one.isdisjoint(other) or any(each.name == ANY_NAME for each in one | other))
