"""Checks of variables: their declarations, their types, races and leaks."""

from collections.abc import Iterator

from leafwise.analysis.check.rules import Violation, rule
from leafwise.model.activity_type import Role
from leafwise.model.conversion import SECURE_STRING, convert
from leafwise.model.pipeline import Activity, Location, outward
from leafwise.model.spelling import suggest
from leafwise.model.values import Value, holds_unknown
from leafwise.systems.factory.activities.assignments import SET_VARIABLE, sets_return_value
from leafwise.systems.factory.checks.context import CheckContext, WrittenExpression, context_of, is_graph
from leafwise.systems.factory.expressions import Reference, expression_texts

_Secrets = dict[tuple[Activity, str], tuple[str, WrittenExpression]]


def _writes(context: CheckContext) -> Iterator[tuple[Location, str]]:
    """Each activity that writes a variable, with the variable's name."""
    for location in context.locations:
        activity = location.activity
        name = activity.properties.get(key) if (key := activity.kind.variable_key) else None
        if isinstance(name, str) and not sets_return_value(activity, context.pipeline):
            yield location, name


def _is_literal(written: Value) -> bool:
    return not expression_texts(written) and not holds_unknown(written)


@rule("undeclared-variable", "error")
def undeclared(context: CheckContext) -> Iterator[Violation]:
    if any(flaw.code == "unknown-definition" for flaw in context.pipeline.flaws):
        return
    writes = ((at.activity, name, None) for at, name in _writes(context))
    reads = ((where.activity, reference.name, where) for where, reference in context.reads["variables"])
    for activity, name, where in (*writes, *reads):
        if name is not None and name.casefold() not in context.variables:
            fix = suggest(name, context.pipeline.variables, "declare it under 'variables'")
            place = where.place if where else activity.place_of(activity.kind.variable_key)
            message = f"the pipeline has no variable '{name}'"
            yield Violation(activity, place, message, fix, cause=(context.pipeline, name.casefold()))


@rule("self-reference", "error", only_if=is_graph)
def self_references(context: CheckContext) -> Iterator[Violation]:
    for where, reference in context.reads["variables"]:
        activity, name = where.activity, reference.name
        if activity.kind is not SET_VARIABLE or where.key != "value" or name is None:
            continue
        if name.casefold() == activity.variable.casefold():
            fix = "set a second variable from it, and copy that back in the next activity"
            yield Violation(activity, where.place, f"'{activity.name}' reads the variable '{name}' that it sets", fix)


@rule("variable-type", "warning")
def appends(context: CheckContext) -> Iterator[Violation]:
    for (activity, *_), name in _writes(context):
        declared = context.variables.get(name.casefold())
        if activity.kind.appends and declared and declared.type not in (None, "Array"):
            message = f"the variable '{name}' is {declared.type}, so appending to it fails"
            place, fix = activity.place_of("variableName"), "declare it as an Array"
            yield Violation(activity, place, message, fix, cause=(context.pipeline, declared.name))


@rule("variable-race", "warning")
def races(context: CheckContext) -> Iterator[Violation]:
    writers: dict[tuple[Activity, str], list[tuple[Activity, str]]] = {}
    for location, name in _writes(context):
        loops = (outer.activity for outer in outward(location.container))
        loop = next((loop for loop in loops if _is_parallel(loop)), None)
        if loop and not location.activity.kind.appends:
            writers.setdefault((loop, name.casefold()), []).append((location.activity, name))
    for (loop, _), group in writers.items():
        values = [activity.properties.get("value") for activity, _ in group]
        # Passes that all raise the same flag cannot spoil it for each other.
        if all(value is not None and value == values[0] and _is_literal(value) for value in values):
            continue
        for activity, name in group:
            message = f"the parallel passes of '{loop.name}' share the variable '{name}' and overwrite each other"
            fix = "set isSequential, use AppendVariable, or move the work into a called pipeline"
            place = activity.place_of(activity.kind.variable_key)
            yield Violation(activity, place, message, fix, cause=(context.pipeline, loop.name))


def _is_parallel(activity: Activity) -> bool:
    may_overlap = activity.kind.visits_items and activity.setting("isSequential") is False
    return may_overlap and convert(activity.properties.get("batchCount"), "Integer") != 1


@rule("secret-in-variable", "warning")
def leaks(context: CheckContext) -> Iterator[Violation]:
    has_secrets = any(declared.type == SECURE_STRING for declared in context.parameters.values())
    if not (has_secrets or any(activity.policy.secure_output for activity in context.activities)):
        return
    secrets = _secrets_read(context)
    for (activity, *_), name in _writes(context):
        secret, place = None, activity.place_of("into")
        if (activity, "value") in secrets:
            secret, where = secrets[activity, "value"]
            place = where.place
        elif activity.kind.uses_database and activity.policy.secure_output:
            secret = f"the secure output of '{activity.name}'"
        declared = context.variables.get(name.casefold())
        # A Boolean holds only the answer to a question about the secret.
        if secret and not (declared and declared.type == "Boolean"):
            message = f"{secret} is copied to the variable '{name}', where it is not masked"
            fix = "read it directly in the activities that need it"
            yield Violation(activity, place, message, fix, cause=(secret, name))
    yield from _leaks_through_calls(context, secrets)


def _leaks_through_calls(context: CheckContext, secrets: _Secrets) -> Iterator[Violation]:
    """A child that takes a secret as a plain parameter cannot know that it is one."""
    carriers = _carriers(secrets)
    for where, reference in _possible_sources(context):
        is_argument = where.activity.role is Role.CALL and where.key == "parameters" and len(where.pointer) > 1
        if not (is_argument and (secret := _secret(context, where, reference, carriers))):
            continue
        child, name = context.callees.of(where.activity, context.pipeline), str(where.pointer[1]).casefold()
        if child and (variable := _variable_that_takes(context_of(child, context.callees), name)):
            message = f"{secret} goes to '{child.name}', which copies it to the variable '{variable}'"
            fix = "read it there directly where it is needed"
            yield Violation(where.activity, where.place, message, fix, cause=(child, name))


def _variable_that_takes(context: CheckContext, parameter: str) -> str | None:
    """The first variable that is computed from a parameter which is not secure. `parameter` is folded."""
    if parameter not in context.parameters or context.parameters[parameter].type == SECURE_STRING:
        return None
    writers = {location.activity: variable for location, variable in _writes(context)}
    reads = (each for each, read in context.reads["pipeline"] if read.folded_path[:2] == ["parameters", parameter])
    return next((writers[each.activity] for each in reads if each.activity in writers), None)


def _secrets_read(context: CheckContext) -> _Secrets:
    """By activity and property. A secret also flows through the items of a Filter or a ForEach."""
    reads = [(where, reference) for where, reference in _possible_sources(context) if where.key in ("value", "items")]
    found: _Secrets = {}
    known = -1
    while known < len(found):
        known = len(found)
        carriers = _carriers(found)
        for where, reference in reads:
            if secret := _secret(context, where, reference, carriers):
                found.setdefault((where.activity, where.key), (secret, where))
    return found


def _possible_sources(context: CheckContext) -> list[tuple[WrittenExpression, Reference]]:
    return [read for name in ("pipeline", "activity", "item") for read in context.reads[name]]


def _carriers(secrets: _Secrets) -> dict[Activity, str]:
    return {activity: secret for (activity, key), (secret, _) in secrets.items() if key == "items"}


def _secret(
    context: CheckContext, where: WrittenExpression, reference: Reference, carriers: dict[Activity, str]
) -> str | None:
    path = reference.folded_path
    if reference.function == "item":
        return next(filter(None, (carriers.get(outer.activity) for outer in outward(where.location.container))), None)
    if reference.function == "pipeline":
        if path[:1] not in ([], ["parameters"]):
            return None
        secure = (
            d.name for key, d in context.parameters.items() if d.type == SECURE_STRING and path[1:2] in ([], [key])
        )
        return next((f"the SecureString parameter '{name}'" for name in secure), None)
    target = context.pipeline.locate(reference.name or "")
    if target is None or path[:1] not in ([], ["output"]):
        return None
    source = target.activity
    return f"the secure output of '{source.name}'" if source.policy.secure_output else carriers.get(source)
