"""Which of a pipeline's values can change its course, and which of its activities can fail on what they read."""

from collections.abc import Callable
from contextlib import suppress

from leafwise.model.activity_type import Role
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.values import Value
from leafwise.systems.factory.activities.assignments import sets_return_value
from leafwise.systems.factory.activities.outputs import has_computed_shape
from leafwise.systems.factory.activities.web import has_doubtful_url
from leafwise.systems.factory.dataset_references import dataset_texts
from leafwise.systems.factory.expressions import expression_texts, is_expression, parse, unwrap
from leafwise.systems.factory.expressions.syntax import FunctionCall
from leafwise.systems.factory.pipeline import factory_of
from leafwise.systems.factory.symbolic.risks import risks_of
from leafwise.systems.factory.written import Names, names_read_by, names_read_in


class Slice:
    """What a pipeline reads that can change its course. Of other values, such as a log line, only errors matter.

    `returns` says whether the return value matters, and `arguments` gives those of a call that do.
    """

    def __init__(self, pipeline: Pipeline, returns: bool, arguments: Callable[[Activity], Value]) -> None:
        self._pipeline, self.returns, self._parts = pipeline, returns, factory_of(pipeline).parts
        self._types = {name.casefold(): declaration.type for name, declaration in pipeline.variables.items()}
        self.risks = risks_of(pipeline)
        self._read: set[tuple[str, str]] = set()
        self._at_risk: dict[Activity, Names] = {}
        """For each activity with an expression that could fail, what those parts read."""
        self._exact: set[Activity] = set()
        waiting, fresh = list[Activity](), list[Activity]()
        for activity in pipeline.walk():
            if risks := self.risks[activity]:
                self._at_risk[activity] = names = frozenset().union(*[each.names for each in risks.values()])
                self._read |= names
            has_risky_dataset = risks and not risks.keys().isdisjoint(dataset_texts(activity, self._parts))
            if has_risky_dataset or self._needs_values(activity):
                fresh.append(activity)
            elif activity.kind.is_assignment or activity.kind.fails_on_purpose:
                waiting.append(activity)
        while fresh := fresh + [each for each in waiting if each not in self._exact and self._is_seen(each)]:
            self._exact.update(fresh)
            for each in fresh:
                if each.role is Role.CALL:
                    written = expression_texts({**each.properties, "parameters": arguments(each)})
                    self._read.update(*map(names_read_in, written))
                else:
                    self._read |= names_read_by(each)
            fresh = []

    def is_risky(self, activity: Activity) -> bool:
        return activity in self._at_risk

    def is_at_risk_from_the_run(self, activity: Activity) -> bool:
        """Whether an expression could fail on what has happened in the run, and not only on the parameters."""
        return any(function in ("activity", "variables", "item") for function, _ in self._at_risk.get(activity, ()))

    def is_exact(self, activity: Activity) -> bool:
        """Whether the values of its expressions matter."""
        return activity in self._exact

    def reads(self, function: str, name: str) -> bool:
        """`function` is activity, variables or parameters."""
        return (function, name.casefold()) in self._read or (function, "") in self._read

    def _needs_values(self, activity: Activity) -> bool:
        """Whether its values matter, whoever reads them."""
        if activity.kind.fails_on_purpose:
            return False
        if not activity.kind.is_assignment:
            return activity.role is not Role.WORK or has_doubtful_url(activity) or has_computed_shape(activity)
        if sets_return_value(activity, self._pipeline):
            return self.returns
        declared, value = self._types.get(activity.variable.casefold()), activity.properties.get("value")
        return not (declared == "Array" if activity.kind.appends else declared == "String" and _is_joined(value))

    def _is_seen(self, activity: Activity) -> bool:
        """Whether anything reads the result of an assignment or a Fail, or the variable that it writes."""
        is_variable_read = activity.kind.is_assignment and self.reads("variables", activity.variable)
        return self.reads("activity", activity.name) or (
            is_variable_read and not sets_return_value(activity, self._pipeline)
        )


def _is_joined(written: Value) -> bool:
    """Whether a value is sure to be text."""
    text = unwrap(written)
    with suppress(ExpressionError):
        if isinstance(text, str) and is_expression(text):
            tree = parse(text).tree
            return isinstance(tree, FunctionCall) and tree.function.name == "concat"
    return False
