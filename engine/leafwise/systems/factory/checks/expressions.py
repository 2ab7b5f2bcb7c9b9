"""Checks of expressions: their syntax, and whether what they read is there to be read."""

from collections.abc import Iterator
from functools import cache

from leafwise.analysis.check.rules import Violation, rule
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.pipeline import Branch, Location, Pipeline, outward
from leafwise.model.spelling import suggest
from leafwise.model.status import SKIPPED, SUCCEEDED
from leafwise.model.timestamps import zones
from leafwise.model.values import shorten
from leafwise.runtime.edges import holds_on
from leafwise.systems.factory.checks.context import (
    POLICY,
    CheckContext,
    WrittenExpression,
    in_common_branch,
    is_graph,
)
from leafwise.systems.factory.expressions.syntax import Literal, Node, calls_in
from leafwise.systems.factory.pipeline import dialect_of

LONGEST_EXPRESSION = 8192

_ZONE_ARGUMENTS = {"convertFromUtc": slice(1, 2), "convertToUtc": slice(1, 2), "convertTimeZone": slice(1, 3)}
_CAUGHT_PARTS = ("error_number", "error_message", "error_context", "error_timestamp")


def _at(where: WrittenExpression, message: str, fix: str, *cause: Pipeline | str) -> Violation:
    return Violation(where.activity, where.place, message, fix, cause=cause)


def _refused(where: WrittenExpression, error: ExpressionError) -> Violation:
    what, _, fix = error.message.partition("; ")
    start = max(0, min(error.span[0], len(error.text) - 20))
    excerpt = shorten(" ".join(error.text[start:].split()), 40)
    return _at(where, f"{what}, at {'…' if start > 1 else ''}{excerpt}", fix or "correct the expression")


@rule("expression-syntax", "error")
def syntax(context: CheckContext) -> Iterator[Violation]:
    return (_refused(where, error) for where, error in context.malformed)


@rule("too-many-arguments", "error")
def editor_limits(context: CheckContext) -> Iterator[Violation]:
    if not dialect_of(context.pipeline).is_deployed:
        for where, expression in context.expressions:
            for error in expression.editor_errors:
                yield _refused(where, error)


@rule("expression-too-long", "error", only_if=is_graph)
def length(context: CheckContext) -> Iterator[Violation]:
    for where, expression in context.expressions:
        if len(where.text) > LONGEST_EXPRESSION and (size := expression.longest_part) > LONGEST_EXPRESSION:
            message = f"this expression has {size:,} characters, and the limit is {LONGEST_EXPRESSION:,}"
            yield _at(where, message, "move a part of it into a variable")


@rule("zone-name", "warning", only_if=is_graph)
def zone_names(context: CheckContext) -> Iterator[Violation]:
    for where, expression in context.expressions:
        for name in dict.fromkeys(_zones_in(expression.tree)) if "convert" in where.text.lower() else ():
            meant = zones.windows_name(name)
            if meant is not None and meant.lower() != name.lower():
                fix = f"write '{meant}'" if meant else "use one such as 'W. Europe Standard Time'"
                message = f"'{name}' is not a Windows name for a zone, so a published run may refuse it"
                yield _at(where, message, fix, name)


def _zones_in(tree: Node) -> Iterator[str]:
    for call in calls_in(tree):
        for argument in call.arguments[_ZONE_ARGUMENTS.get(call.function.name, slice(0))]:
            if isinstance(argument, Literal) and isinstance(argument.value, str):
                yield argument.value


@rule("undeclared-parameter", "error")
def parameters(context: CheckContext) -> Iterator[Violation]:
    if context.pipeline.open_parameters:
        return
    for where, _, name in context.member_reads("parameters"):
        if name.casefold() not in context.parameters:
            fix = suggest(name, context.pipeline.parameters, "declare it under 'parameters'")
            yield _at(where, f"the pipeline has no parameter '{name}'", fix, context.pipeline, name.casefold())


@rule("unknown-activity", "error")
def unknown_activities(context: CheckContext) -> Iterator[Violation]:
    pipeline = context.pipeline
    for where, reference in context.reads["activity"]:
        if reference.name is not None and pipeline.locate(reference.name) is None:
            others = (activity.name for activity in pipeline.walk() if activity is not where.activity)
            fix = suggest(reference.name, others, "name an activity that runs before this one")
            message = f"there is no activity '{reference.name}' in this pipeline"
            yield _at(where, message, fix, pipeline, reference.name.casefold())


@rule("reads-too-early", "error")
def order(context: CheckContext) -> Iterator[Violation]:
    ancestry = cache(_ancestry)
    in_sequence = not is_graph(context.pipeline)
    for where, _, target in context.activity_reads:
        name, reader = target.activity.name, where.activity.name
        mine, other = in_common_branch(where.location, target)
        if other.activity is mine.activity:
            if fault := _fault_within(where, target, mine, in_sequence):
                yield _at(where, *fault)
        elif in_sequence:
            if other.index_in_branch > mine.index_in_branch:
                yield _at(where, f"'{reader}' reads '{name}', which comes after it", "change the order of the steps")
        elif not ancestry(mine.branch)[mine.index_in_branch] >> other.index_in_branch & 1:
            fix = f"make '{mine.activity.name}' depend on '{other.activity.name}'"
            if ancestry(mine.branch)[other.index_in_branch] >> mine.index_in_branch & 1:
                fix = f"read it in an activity that comes after '{other.activity.name}'"
            yield _at(where, f"'{reader}' reads '{name}' without waiting for it", fix, context.pipeline, fix)
        elif loop := _loop_around(target, other):
            message = f"'{reader}' reads '{name}' from outside the ForEach '{loop}'"
            fix = "collect the results with AppendVariable inside the loop"
            # Publishing takes it, and which pass it reads is left to chance.
            yield _at(where, message, fix, context.pipeline, name)._replace(severity="warning")


def _fault_within(
    where: WrittenExpression, target: Location, shared: Location, in_sequence: bool
) -> tuple[str, str] | None:
    """The reader and its target are both `shared`, or inside it."""
    reader, read = where.activity, target.activity
    if read is reader:
        is_retry_condition = where.pointer[:2] == (POLICY, "retryConditions")
        return None if is_retry_condition else (f"'{reader.name}' reads itself", "read an earlier activity")
    if read is shared.activity:
        return f"'{reader.name}' reads '{read.name}', which it is inside", "read it in an activity that comes after it"
    if reader is shared.activity:
        if reader.kind.repeats and where.key == "expression":
            return None
        return f"'{reader.name}' reads '{read.name}' before running it", "read an earlier activity"
    if in_sequence and read.order < reader.order:
        return None
    message = f"'{reader.name}' reads '{read.name}', which is in another branch of '{shared.activity.name}'"
    return message, "pass the value through a variable"


def _loop_around(target: Location, outermost: Location) -> str | None:
    for outer in outward(target):
        if outer is not target and outer.activity.kind.visits_items:
            return outer.activity.name
        if outer is outermost:
            break
    return None


def _ancestry(branch: Branch) -> list[int]:
    graph = branch.graph
    if graph.cycle or graph.dangling:
        return [-1] * len(branch.activities)  # The wiring has its own error, and until that is mended nothing is sure.
    return graph.ancestors()


@rule("reads-inactive", "warning")
def inactive_results(context: CheckContext) -> Iterator[Violation]:
    for where, reference, target in context.activity_reads:
        part = reference.folded_path[:1]
        is_unguarded = part in (["output"], ["error"]) and not (reference.null_safe[0] or reference.guarded)
        if is_unguarded and target.inactive_around:
            name = target.activity.name
            if not _is_cut_off(where.location, target):
                message = f"'{name}' is inactive and has no {part[0]}, so '{where.activity.name}' fails when it runs"
                yield _at(where, message, f"activate '{name}', or deactivate this activity too", context.pipeline, name)


def _is_cut_off(reader: Location, inactive: Location) -> bool:
    """Whether the reader hangs on an edge that the inactive activity never takes, as its failure handler does."""
    marked, name = inactive.activity.inactive_as or SUCCEEDED, inactive.activity.name.casefold()
    for outer in outward(reader):
        branch, waiting = outer.branch, [outer.index_in_branch]
        for index in waiting:
            for link in branch.graph.parents[index]:
                if branch.activities[link.other].name.casefold() == name and not holds_on(link, marked):
                    return True
                if link.other not in waiting and not holds_on(link, SKIPPED):
                    waiting.append(link.other)
    return False


@rule("item-outside-loop", "error")
def items(context: CheckContext) -> Iterator[Violation]:
    for where, _ in context.reads["item"]:
        is_tested = where.activity.kind.filters and where.key == "condition"
        if not (is_tested or any(outer.activity.kind.visits_items for outer in outward(where.location.container))):
            message = "item() has a value only inside a ForEach or in a Filter's condition"
            yield _at(where, message, "move the activity into a ForEach, or read a parameter or a variable")


@rule("error-outside-catch", "error")
def caught_errors(context: CheckContext) -> Iterator[Violation]:
    for function in _CAUGHT_PARTS:
        for where, _ in context.reads[function]:
            if not any(_is_in_catch(outer) for outer in outward(where.location)):
                in_sequence = not is_graph(context.pipeline)
                fix = "move the step into a catch" if in_sequence else "read activity('name').error instead"
                yield _at(where, f"{function}() has a value only inside a catch", fix)


def _is_in_catch(location: Location) -> bool:
    block = location.container.activity if location.container else None
    return block is not None and block.kind.catches and location.branch is not block.branches[0]
