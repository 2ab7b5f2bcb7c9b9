"""Checks of variables: their declarations, their types, races and leaks."""

from __future__ import annotations

from collections.abc import Iterator

from leafwise.analysis.check.rules import Finding, rule
from leafwise.analysis.check.subject import Site, Subject
from leafwise.expressions import Reference, expressions_in, unwrap
from leafwise.model.conversion import SECURE_STRING, convert, fits
from leafwise.model.pipeline import Activity, Location, Role, System, outward
from leafwise.model.spelling import suggest
from leafwise.model.values import Value, holds_unknown, preview, type_name
from leafwise.runtime.activities.assignments import sets_return_value

_Secrets = dict[tuple[Activity, str], tuple[str, Site]]

_NAMING_KEYS = {"SetVariable": "variableName", "AppendVariable": "variableName", "Sql": "into"}


def _writes(subject: Subject) -> Iterator[tuple[Location, str]]:
    """Each activity that writes a variable, with the variable's name."""
    for location in subject.of_type(*_NAMING_KEYS):
        activity = location.activity
        name = activity.properties.get(_NAMING_KEYS[activity.type])
        if isinstance(name, str) and not sets_return_value(activity, subject.pipeline):
            yield location, name


def _is_literal(written: Value) -> bool:
    return next(expressions_in(written), None) is None and not holds_unknown(written)


@rule("undeclared-variable", "error")
def undeclared(subject: Subject) -> Iterator[Finding]:
    if any(flaw.code == "unknown-definition" for flaw in subject.pipeline.flaws):
        return
    writes = ((at.activity, name, None) for at, name in _writes(subject))
    reads = ((site.activity, reference.name, site) for site, reference in subject.reads["variables"])
    for activity, name, site in (*writes, *reads):
        if name is not None and name.casefold() not in subject.variables:
            fix = suggest(name, subject.pipeline.variables, "declare it under 'variables'")
            place = site.place if site else activity.place_of(_NAMING_KEYS[activity.type])
            yield Finding(activity, place, f"the pipeline has no variable '{name}'", fix)


@rule("self-reference", "error", System.GRAPH)
def self_references(subject: Subject) -> Iterator[Finding]:
    for site, reference in subject.reads["variables"]:
        activity, name = site.activity, reference.name
        if activity.type != "SetVariable" or site.key != "value" or name is None:
            continue
        if name.casefold() == str(activity.properties.get("variableName")).casefold():
            fix = "set a second variable from it, and copy that back in the next activity"
            yield Finding(activity, site.place, f"'{activity.name}' reads the variable '{name}' that it sets", fix)


@rule("variable-type", "warning")
def types(subject: Subject) -> Iterator[Finding]:
    for (activity, *_), name in _writes(subject):
        declared = subject.variables.get(name.casefold())
        if declared is None or declared.type is None:
            continue
        value, what = unwrap(activity.properties.get("value")), f"the variable '{name}' is {declared.type}"
        if activity.type == "AppendVariable" and declared.type != "Array":
            message = f"{what}, so appending to it fails"
            yield Finding(activity, activity.place_of("variableName"), message, "declare it as an Array")
        is_typed = activity.type == "SetVariable" and subject.pipeline.system is System.GRAPH
        if is_typed and value is not None and _is_literal(value) and not fits(value, declared.type):
            message = f"{what}, so setting it to the {type_name(value)} {preview(value, 30)} fails"
            yield Finding(activity, activity.place_of("value"), message, "change the value, or the variable's type")


@rule("variable-race", "warning")
def races(subject: Subject) -> Iterator[Finding]:
    writers: dict[tuple[Activity, str], list[tuple[Activity, str]]] = {}
    for location, name in _writes(subject):
        loops = (outer.activity for outer in outward(location.container))
        loop = next((loop for loop in loops if _is_parallel(loop, subject.pipeline.system)), None)
        if loop and location.activity.type != "AppendVariable":
            writers.setdefault((loop, name.casefold()), []).append((location.activity, name))
    for (loop, _), group in writers.items():
        values = [activity.properties.get("value") for activity, _ in group]
        # Passes that all raise the same flag cannot spoil it for each other.
        if all(value is not None and value == values[0] and _is_literal(value) for value in values):
            continue
        for activity, name in group:
            message = f"the parallel passes of '{loop.name}' share the variable '{name}' and overwrite each other"
            fix = "set isSequential, use AppendVariable, or move the work into a called pipeline"
            yield Finding(activity, activity.place_of(_NAMING_KEYS[activity.type]), message, fix)


def _is_parallel(activity: Activity, system: System) -> bool:
    properties = activity.properties
    return (
        activity.type == "ForEach"
        and properties.get("isSequential", system is System.STEPS) is False
        and convert(properties.get("batchCount"), "Integer") != 1
    )


@rule("secret-in-variable", "warning")
def leaks(subject: Subject) -> Iterator[Finding]:
    secrets = _secrets_read(subject)
    for (activity, *_), name in _writes(subject):
        secret, place = None, activity.place_of("into")
        if (activity, "value") in secrets:
            secret, site = secrets[activity, "value"]
            place = site.place
        elif activity.type == "Sql" and activity.policy.secure_output:
            secret = f"the secure output of '{activity.name}'"
        declared = subject.variables.get(name.casefold())
        # A Boolean holds only the answer to a question about the secret.
        if secret and not (declared and declared.type == "Boolean"):
            message = f"{secret} is copied to the variable '{name}', where it is not masked"
            yield Finding(activity, place, message, "read it directly in the activities that need it")
    yield from _leaks_through_calls(subject, secrets)


def _leaks_through_calls(subject: Subject, secrets: _Secrets) -> Iterator[Finding]:
    """A child that takes a secret as a plain parameter cannot know that it is one."""
    carriers = _carriers(secrets)
    for site, reference in _possible_sources(subject):
        is_argument = site.activity.role is Role.CALL and site.key == "parameters" and len(site.pointer) > 1
        secret = is_argument and _secret(subject, site, reference, carriers)
        child = subject.callees.of(site.activity, subject.pipeline) if secret else None
        inner, name = child and Subject(child, subject.callees), str(site.pointer[1] if secret else "").casefold()
        if inner and name in inner.parameters and inner.parameters[name].type != SECURE_STRING:
            writers = {location.activity: variable for location, variable in _writes(inner)}
            reads = (each for each, read in inner.reads["pipeline"] if read.folded_path[:2] == ["parameters", name])
            if variable := next((writers[each.activity] for each in reads if each.activity in writers), None):
                message = f"{secret} goes to '{inner.pipeline.name}', which copies it to the variable '{variable}'"
                yield Finding(site.activity, site.place, message, "read it there directly where it is needed")


def _secrets_read(subject: Subject) -> _Secrets:
    """By activity and property. A secret also flows through the items of a Filter or a ForEach."""
    has_secrets = any(declared.type == SECURE_STRING for declared in subject.parameters.values()) or any(
        activity.policy.secure_output for activity in subject.activities
    )
    reads = _possible_sources(subject) if has_secrets else []
    reads = [(site, reference) for site, reference in reads if site.key in ("value", "items")]
    found: _Secrets = {}
    known = -1
    while known < len(found):
        known = len(found)
        carriers = _carriers(found)
        for site, reference in reads:
            if secret := _secret(subject, site, reference, carriers):
                found.setdefault((site.activity, site.key), (secret, site))
    return found


def _possible_sources(subject: Subject) -> list[tuple[Site, Reference]]:
    return [read for name in ("pipeline", "activity", "item") for read in subject.reads[name]]


def _carriers(secrets: _Secrets) -> dict[Activity, str]:
    return {activity: secret for (activity, key), (secret, _) in secrets.items() if key == "items"}


def _secret(subject: Subject, site: Site, reference: Reference, carriers: dict[Activity, str]) -> str | None:
    path = reference.folded_path
    if reference.function == "item":
        return next(filter(None, (carriers.get(outer.activity) for outer in outward(site.location.container))), None)
    if reference.function == "pipeline":
        if path[:1] not in ([], ["parameters"]):
            return None
        secure = (
            d.name for key, d in subject.parameters.items() if d.type == SECURE_STRING and path[1:2] in ([], [key])
        )
        return next((f"the SecureString parameter '{name}'" for name in secure), None)
    target = subject.pipeline.locate(reference.name or "")
    if target is None or path[:1] not in ([], ["output"]):
        return None
    source = target.activity
    return f"the secure output of '{source.name}'" if source.policy.secure_output else carriers.get(source)
