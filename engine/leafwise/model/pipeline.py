"""A pipeline's definition, whichever file format it came from."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from leafwise.model.activity_type import ActivityType, Role
from leafwise.model.conversion import SECURE_STRING
from leafwise.model.graph import Edge, Graph, build_graph
from leafwise.model.place import Place, Pointer
from leafwise.model.problems import Problem
from leafwise.model.scenario import Binding, Override
from leafwise.model.values import Value

if TYPE_CHECKING:
    from leafwise.model.system import System

DEFAULT = "default"


class Policy(NamedTuple):
    """An activity's retries, time limit and secrecy. Each number may also be an expression."""

    retry: Value = 0
    interval: Value = 30
    timeout: Value = None
    secure_input: bool = False
    secure_output: bool = False
    retry_if: Value = None
    longest_interval: float | None = None
    """Set where the interval doubles with each retry."""


NO_POLICY = Policy()


class Declaration(NamedTuple):
    """A parameter or a variable. `type` is None where any value will do."""

    name: str
    type: str | None
    default: Value
    has_default: bool
    place: Place


@dataclass(frozen=True, eq=False)
class Branch:
    """One list of activities: a pipeline's top level, a branch, a case, a catch or a loop's body."""

    label: str
    activities: tuple[Activity, ...]
    selector: bool | str | None = None
    """What leads here: True or False, or a case's value. None for a default, a catch or a body."""
    groups: tuple[str, ...] = ()
    """The exception groups that a catch takes."""

    @property
    def choice(self) -> Value:
        """The value of a scenario's `choose` that selects this branch."""
        return DEFAULT if self.selector is None else self.selector

    @cached_property
    def graph(self) -> Graph:
        return build_graph([(activity.name, activity.edges) for activity in self.activities])

    @cached_property
    def is_chain(self) -> bool:
        """Whether each activity waits for the one before it, so that no two can run at once."""
        parents, order = self.graph.parents, self.graph.order
        return all(any(link.other == before for link in parents[index]) for before, index in pairwise(order))

    def walk(self) -> Iterator[Activity]:
        return iter(self._nested)

    @cached_property
    def _nested(self) -> list[Activity]:
        found = []
        for activity in self.activities:
            found.append(activity)
            for branch in activity.branches:
                found += branch._nested
        return found


@dataclass(eq=False, repr=False, slots=True)
class Activity:
    """One activity as its file defines it. It never changes, but is not frozen, which would slow loading down."""

    name: str
    type: str
    """The name of its type, which for external work is any text."""
    kind: ActivityType
    place: Place
    order: int
    """Its rank in the file, which settles ties in time."""
    properties: Mapping[str, Value] = field(default_factory=dict)
    """As written, expressions and all. A built-in type's keys are in their proper spelling."""
    defaults: Mapping[str, Value] = field(default_factory=dict)
    """What a setting is if the file leaves it out."""
    places: Mapping[str, Place] = field(default_factory=dict)
    edges: tuple[Edge, ...] = ()
    branches: tuple[Branch, ...] = ()
    calls: str | None = None
    """The name or id of the pipeline that it calls, where that is written out."""
    embedded: Pipeline | None = None
    """A called pipeline that is defined on the spot."""
    policy: Policy = NO_POLICY
    inactive_as: str | None = None
    simulate: Override | None = None
    description: str = ""
    role: Role = field(init=False)
    variable: str = field(init=False)
    """The name of the one variable that it writes, or empty text."""

    def __post_init__(self) -> None:
        name = self.properties.get(self.kind.variable_key)
        self.role, self.variable = self.kind.role, name if isinstance(name, str) else ""

    def setting(self, key: str) -> Value:
        """A property as written, or else its default."""
        return self.properties.get(key, self.defaults.get(key))

    def walk(self) -> list[Activity]:
        """Itself, and every activity inside it."""
        return [self, *(each for branch in self.branches for each in branch.walk())]

    def place_of(self, key: str) -> Place:
        return self.places.get(key, self.place)

    def place_at(self, pointer: Pointer) -> Place:
        """The place of a value inside a property, whose name is the pointer's first step."""
        return self.place_of(str(pointer[0])).child(*pointer[1:])

    def __repr__(self) -> str:
        return f"<{self.type or 'Activity'} {self.name!r}>"


@dataclass(frozen=True, eq=False, repr=False)
class Dialect:
    """What follows from the kind of file that a pipeline is written in. Each system adds traits of its own."""

    has_own_file: bool = False
    """Whether each pipeline is one file in a flat folder, so that a namesake beside it could have been meant."""
    is_unique_in_folder: bool = False
    """Whether the service refuses two pipelines of one name in a folder."""
    is_generated: bool = False
    """Whether a tool wrote the file from pipelines that may be at hand themselves."""


class Location(NamedTuple):
    """Where an activity stands in its pipeline."""

    activity: Activity
    branch: Branch
    index_in_branch: int
    container: Location | None

    @property
    def inactive_around(self) -> Activity | None:
        """What switches the activity off: itself if it is inactive, or else an inactive container."""
        return next((each.activity for each in outward(self) if each.activity.inactive_as is not None), None)


@dataclass(frozen=True, eq=False, repr=False)
class Pipeline:
    """One pipeline as its file defines it."""

    name: str
    system: System
    body: Branch
    place: Place
    dialect: Dialect = field(default=Dialect())
    version: int | None = None
    """Set where the service keeps several versions under one name. A call gets the highest unless it asks for one."""
    parameters: Mapping[str, Declaration] = field(default_factory=dict)
    open_parameters: bool = False
    """Any name may be a parameter, declared or not."""
    variables: Mapping[str, Declaration] = field(default_factory=dict)
    data: Mapping[str, Binding] = field(default_factory=dict)
    supporting_files: tuple[str, ...] = ()
    """The other files that went into it, such as those with global parameters."""
    settings: Mapping[str, Value] = field(default_factory=dict)
    """Further top-level keys, which only the pipeline's own system reads."""
    failure_handler: str | None = None
    """The pipeline that is started if this one ends badly, named as a call would name it."""
    logical_id: str | None = None
    """An id by which it can be called in place of its name."""
    description: str = ""
    folder: str = ""
    flaws: tuple[Problem, ...] = ()
    """What the loader found wrong that still leaves a pipeline to run."""
    define: Callable[[Value, Activity], Pipeline] | None = None
    """Reads a definition that one of its activities makes up during a run. Raises InputError if it is not one."""

    @property
    def activities(self) -> tuple[Activity, ...]:
        return self.body.activities

    @property
    def written_output(self) -> Value:
        """What it returns, as written. None if its activities decide that."""
        return self.settings.get(self.system.output_key)

    @property
    def secure_parameters(self) -> list[str]:
        return [name for name, declared in self.parameters.items() if declared.type == SECURE_STRING]

    def walk(self) -> Iterator[Activity]:
        """Every activity, nested ones too, in the order of the file."""
        return self.body.walk()

    def fold(self, name: str) -> str:
        """The form in which two activity names are compared."""
        return name if self.system.heeds_case else name.casefold()

    @cached_property
    def locations(self) -> dict[str, Location]:
        """By folded name."""
        found: dict[str, Location] = {}

        def visit(branch: Branch, container: Location | None) -> None:
            for index, activity in enumerate(branch.activities):
                location = Location(activity, branch, index, container)
                found.setdefault(self.fold(activity.name), location)
                for inner in activity.branches:
                    visit(inner, location)

        visit(self.body, None)
        return found

    def locate(self, name: str) -> Location | None:
        return self.locations.get(self.fold(name))

    @cached_property
    def called_names(self) -> list[str]:
        """The names that its active calls give, and its failure handler's, each once."""
        names: list[str] = []
        for activity in self.walk():
            if activity.calls and activity.inactive_as is None:
                names.append(activity.calls)
            elif activity.embedded:
                names += activity.embedded.called_names
        return list(dict.fromkeys([*names, self.failure_handler] if self.failure_handler else names))

    def __repr__(self) -> str:
        return f"<Pipeline {self.name!r}>"


FindPipeline = Callable[[str, Pipeline], Pipeline | None]
"""Finds a called pipeline by its name or id, nearest to the caller."""


def called_by(activity: Activity, caller: Pipeline, find: FindPipeline) -> Pipeline | None:
    """The pipeline that an activity calls, if the definition alone tells and it is at hand."""
    return activity.embedded or (find(activity.calls, caller) if activity.calls else None)


def callees_of(caller: Pipeline, find: FindPipeline) -> list[Pipeline]:
    """The pipelines at hand that one's calls lead to, active or not, and its failure handler."""
    called = [called_by(activity, caller, find) for activity in caller.walk()]
    handler = find(caller.failure_handler, caller) if caller.failure_handler else None
    return list(dict.fromkeys(filter(None, (*called, handler))))


def reached_from(pipelines: Sequence[Pipeline], find: FindPipeline) -> list[Pipeline]:
    """Some pipelines, and then those that they call, nearest first."""
    found, known = list(pipelines), set(pipelines)
    for caller in found:
        for name in caller.called_names:
            if (child := find(name, caller)) and child not in known:
                known.add(child)
                found.append(child)
    return found


def callee_name(activity: Activity, caller: Pipeline, find: FindPipeline) -> str | None:
    """The name of the pipeline that an activity calls. None if it is computed, or known only by an id."""
    if child := called_by(activity, caller, find):
        return child.name
    return None if is_id(activity.calls or "") else activity.calls


def is_id(reference: str) -> bool:
    """Whether a call names its pipeline by a GUID, as Fabric's do, which tells a reader nothing."""
    return re.fullmatch(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", reference) is not None


def active_in(branch: Branch, container: Location | None = None) -> Iterator[Location]:
    """The locations in a branch, less inactive activities and their contents, which the service does not check."""
    for index, activity in enumerate(branch.activities):
        if activity.inactive_as is None:
            location = Location(activity, branch, index, container)
            yield location
            for inner in activity.branches:
                yield from active_in(inner, location)


def outward(location: Location | None) -> Iterator[Location]:
    """A location, and then each container around it."""
    while location is not None:
        yield location
        location = location.container
