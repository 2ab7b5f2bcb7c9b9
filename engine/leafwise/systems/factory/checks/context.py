"""A pipeline as the checks see it: its active activities and their expressions, each gathered once."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar, cast

from leafwise.analysis.check.rules import Callees
from leafwise.model.activity_type import ActivityType, Role
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.pipeline import NO_POLICY, Activity, Declaration, Location, Pipeline, active_in, outward
from leafwise.model.place import Place, Pointer
from leafwise.model.values import Value
from leafwise.systems.factory.checks.links import Surveyed, survey
from leafwise.systems.factory.expressions import Expression, Reference, expressions_in, parse
from leafwise.systems.factory.pipeline import dialect_of

T = TypeVar("T")
POLICY = "policy"


class WrittenExpression:
    """An expression and where it is written. `pointer` starts with one of the activity's properties, or with POLICY."""

    __slots__ = ("activity", "key", "location", "pointer", "text")

    def __init__(self, location: Location, pointer: Pointer, text: str) -> None:
        self.location, self.pointer, self.text = location, pointer, text
        self.activity, self.key = location.activity, str(pointer[0])

    @property
    def place(self) -> Place:
        return self.activity.place_at(self.pointer)


class CheckContext:
    def __init__(self, pipeline: Pipeline, callees: Callees) -> None:
        self.pipeline = pipeline
        self.callees = callees
        self.locations = list(active_in(pipeline.body))
        self.activities = [location.activity for location in self.locations]
        self.calls = [activity for activity in self.activities if activity.role is Role.CALL]
        self.expressions: list[tuple[WrittenExpression, Expression]] = []
        self.malformed: list[tuple[WrittenExpression, ExpressionError]] = []
        self.reads: dict[str, list[tuple[WrittenExpression, Reference]]] = defaultdict(list)
        """By the function that reads, such as "variables"."""
        self._gathered: dict[object, object] = {}
        for location in self.locations:
            for pointer, text in expressions_in(_written(location.activity)):
                self._add(WrittenExpression(location, pointer, text))

    def _add(self, where: WrittenExpression) -> None:
        try:
            expression = parse(where.text)
        except ExpressionError as error:
            self.malformed.append((where, error))
            return
        self.expressions.append((where, expression))
        for reference in expression.references:
            self.reads[reference.function].append((where, reference))

    def once(self, gather: Callable[["CheckContext"], T]) -> T:
        """What `gather` finds, for all the rules that share it."""
        if gather not in self._gathered:
            self._gathered[gather] = gather(self)
        return cast(T, self._gathered[gather])

    @cached_property
    def surveyed(self) -> Surveyed:
        return survey(self.pipeline, self.activities, self.callees)

    def member_reads(self, group: str) -> Iterator[tuple[WrittenExpression, Reference, str]]:
        """Each read of `pipeline().group.name` that has no `?` before the name, with that name. `group` is folded."""
        for where, read in self.reads["pipeline"]:
            if len(read.path) > 1 and str(read.path[0]).casefold() == group and not read.null_safe[1]:
                yield where, read, str(read.path[1])

    def of_type(self, kind: ActivityType) -> list[Activity]:
        return [activity for activity in self.activities if activity.kind is kind]

    @cached_property
    def variables(self) -> dict[str, Declaration]:
        """By folded name."""
        return {name.casefold(): declared for name, declared in self.pipeline.variables.items()}

    @cached_property
    def parameters(self) -> dict[str, Declaration]:
        """By folded name."""
        return {name.casefold(): declared for name, declared in self.pipeline.parameters.items()}

    @cached_property
    def activity_reads(self) -> list[tuple[WrittenExpression, Reference, Location]]:
        """Each `activity('name')` that names one, with where that stands."""
        return [
            (where, reference, target)
            for where, reference in self.reads["activity"]
            if reference.name is not None and (target := self.pipeline.locate(reference.name))
        ]


class _Contexts(dict[Pipeline, CheckContext]):
    """The contexts that a check has made."""


def context_of(pipeline: Pipeline, callees: Callees) -> CheckContext:
    """A pipeline's one context, which the checks of its callers share."""
    contexts = callees.shared(_Contexts)
    if pipeline not in contexts:
        contexts[pipeline] = CheckContext(pipeline, callees)
    return contexts[pipeline]


def is_graph(pipeline: Pipeline) -> bool:
    return pipeline.system.has_edges


def is_for_service(pipeline: Pipeline) -> bool:
    """Whether a service is to take the file. A sketch in our YAML need not be complete."""
    return dialect_of(pipeline).is_services_file


def in_common_branch(one: Location, other: Location) -> tuple[Location, Location]:
    """For each of two activities, itself or its container in the innermost branch that holds both."""
    around_other = {outer.branch: outer for outer in outward(other)}
    own = next(outer for outer in outward(one) if outer.branch in around_other)
    return own, around_other[own.branch]


def _written(activity: Activity) -> dict[str, Value]:
    if (policy := activity.policy) is NO_POLICY:
        return dict(activity.properties)
    settings = {
        "retry": policy.retry,
        "retryIntervalInSeconds": policy.interval,
        "timeout": policy.timeout,
        "retryConditions": policy.retry_if,
    }
    return {POLICY: settings, **activity.properties}
