"""Checks of what the services require of an activity: properties, their ranges, and a request's body."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from leafwise.analysis.check.rules import Violation, rule
from leafwise.model.conversion import convert
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.pipeline import Activity
from leafwise.model.problems import Severity
from leafwise.model.spelling import suggest
from leafwise.model.text import DEPLOYMENT_TOKEN
from leafwise.model.timespan import DAY
from leafwise.model.values import Unknown, Value, as_list, as_text, entry, spelling
from leafwise.systems.factory.activities.factory_type import FactoryType
from leafwise.systems.factory.activities.outputs import FIELD_NAMES
from leafwise.systems.factory.activity_types import BUILT_IN
from leafwise.systems.factory.checks.context import CheckContext, is_for_service
from leafwise.systems.factory.checks.services import required_properties, service_of
from leafwise.systems.factory.expressions import is_expression, parse, to_text, unwrap
from leafwise.systems.factory.expressions.syntax import FunctionCall, Literal, Node
from leafwise.systems.factory.pipeline import dialect_of

_NEED_BODY = ("webactivity", "azurefunctionactivity")
_REQUESTS = (*_NEED_BODY, "webhook", "azurefunction")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE")
_IN_FABRIC = {
    "dataset": ("datasetSettings",),
    "sink": ("destination",),
    "notebookPath": ("pythonFile", "mainClassName"),
    "url": ("relativeUrl", "externalReferences"),
    "method": ("functionSetId",),
}
"""What Fabric takes in place of a property that the models require."""
_TIMESPAN = re.compile(r"(\d+\.)?\d+:[0-6]?\d:[0-6]?\d(\.\d+)?")
_HOLE = "\0"
_QUOTED = r"""(?s)"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""


def _setting(activity: Activity, key: str) -> Value:
    return unwrap(activity.properties.get(spelling(activity.properties, key)))


@rule("missing-property", "error", only_if=is_for_service)
def required(context: CheckContext) -> Iterator[Violation]:
    may_be_fabric = service_of(context.pipeline) in ("Fabric", None)
    # A deployment bypasses the editor, and the gallery's templates leave blanks to be filled in.
    severity: Severity = "warning" if dialect_of(context.pipeline).is_deployed else "error"
    for activity in context.activities:
        if missing := list(_missing(activity, may_be_fabric=may_be_fabric)):
            message, fix = lacking(f"the {activity.type} '{activity.name}'", missing)
            yield Violation(activity, activity.place_of("type"), message, fix, severity)
        if activity.type.casefold() in _NEED_BODY and _setting(activity, "body") in (None, ""):
            method = as_text(_setting(activity, "method")).upper()
            if method in ("POST", "PUT") and "externalReferences" not in activity.properties:
                message = f"'{activity.name}' is a {method} without a body, which the editor refuses to publish"
                yield Violation(activity, activity.place_of("method"), message, "give it one, such as {}", severity)


def lacking(subject: str, keys: list[str]) -> tuple[str, str]:
    """The message and the fix for some missing properties."""
    fix = f"add {'them' if keys[1:] else 'it'} under 'typeProperties'"
    return f"{subject} has no {' and no '.join(map(repr, keys))}", fix


def _missing(activity: Activity, *, may_be_fabric: bool) -> Iterator[str]:
    """The required properties that an activity lacks, less those of which the loader tells."""
    assert isinstance(activity.kind, FactoryType)
    # External work with no settings at all only stands for some work, as in a sketch.
    if "typeProperties" in activity.properties or not (activity.properties or activity.type.casefold() in BUILT_IN):
        return
    for key in required_properties(activity.type):
        if _setting(activity, key) is None and key != "activities":
            is_replaced = may_be_fabric and any(other in activity.properties for other in _IN_FABRIC.get(key, ()))
            if not (is_replaced or any(own.required and own.name == key for own in activity.kind.keys)):
                yield key


def _is_fixed(value: Value) -> bool:
    """Whether a value is written out, and not left to a run or a deployment."""
    if isinstance(value, str):
        return not (is_expression(value) or re.search(DEPLOYMENT_TOKEN, value))
    return value is not None and not isinstance(value, Unknown | dict)


def range_fix(written: Value, least: int, most: int | None) -> str | None:
    number = convert(value := unwrap(written), "Integer")
    if not _is_fixed(value) or (type(number) is int and least <= number <= (most or number)):
        return None
    return f"use a whole number from {least} to {most}" if most else f"use a whole number of at least {least}"


@rule("out-of-range", "warning", only_if=is_for_service)
def ranges(context: CheckContext) -> Iterator[Violation]:
    for activity in context.activities:
        policy = activity.policy
        if policy.retry and activity.kind.has_policy:
            for key, value, least, most in (
                ("retry", policy.retry, 0, None),
                ("retryIntervalInSeconds", policy.interval, 30, DAY),
            ):
                if fix := range_fix(value, least, most):
                    shown = to_text(unwrap(value))
                    message = f"the {key} of '{activity.name}' is {shown}"
                    place = activity.place_of("policy").child(key)
                    yield Violation(activity, place, message, fix, cause=(context.pipeline, key, shown))
        limits = [(key, activity.properties.get(key)) for key in ("timeout", "httpRequestTimeout")]
        for key, value in (("", policy.timeout), *limits):
            if value and not _TIMESPAN.fullmatch(as_text(value := unwrap(value)).strip()) and _is_fixed(value):
                message = f"the {key or 'timeout'} of '{activity.name}' is {to_text(value)}, which is not d.hh:mm:ss"
                where = activity.place_of(key) if key else activity.place_of("policy").child("timeout")
                yield Violation(activity, where, message, "write it as the service does, such as 0.01:30:00")


def choice_fix(written: Value, choices: Sequence[str]) -> str | None:
    """How to mend a word that is none of its choices."""
    word = unwrap(written)
    if not (isinstance(word, str) and word and _is_fixed(word)) or word.strip().casefold() in map(
        str.casefold, choices
    ):
        return None
    return suggest(word, choices, f"use one of {', '.join(choices)}")


@rule("out-of-range", "warning", only_if=is_for_service)
def choices(context: CheckContext) -> Iterator[Violation]:
    for activity in context.activities:
        if activity.type.casefold() in _REQUESTS and (fix := choice_fix(_setting(activity, "method"), _METHODS)):
            message = f"the method of '{activity.name}' is not HTTP's"
            yield Violation(activity, activity.place_of("method"), message, fix)
        fields = as_list(_setting(activity, "fieldList")) if activity.type.casefold() == "getmetadata" else []
        for index, field in enumerate(fields):
            if fix := choice_fix(field, FIELD_NAMES):
                message = f"'{activity.name}' asks for the field '{to_text(unwrap(field))}', which GetMetadata lacks"
                yield Violation(activity, activity.place_of("fieldList").child(index), message, fix)


@rule("invalid-body", "warning", only_if=is_for_service)
def bodies(context: CheckContext) -> Iterator[Violation]:
    for activity in context.activities:
        if activity.type.casefold() in _REQUESTS and isinstance(body := _setting(activity, "body"), str):
            content_type = unwrap(entry(_setting(activity, "headers"), "Content-Type")) or "application/json"
            is_sent = as_text(_setting(activity, "method")).upper() != "GET"
            if is_sent and re.match(r"(?i)application/(.*\+)?json\b", as_text(content_type)):
                with suppress(ExpressionError):
                    if fault := _json_fault(_outline(parse(body).tree) if is_expression(body) else body):
                        message = f"the body of '{activity.name}' is not JSON, whatever goes into it: {fault}"
                        fix = "check its commas, quotes and braces"
                        yield Violation(activity, activity.place_of("body"), message, fix)


def _outline(node: Node) -> str:
    """The text that an expression gives, with a hole for each part that it computes."""
    if isinstance(node, Literal) and isinstance(node.value, str):
        return node.value
    if isinstance(node, FunctionCall) and node.function.name in ("concat", "json", "string"):
        inner = "".join(map(_outline, node.arguments))
        return inner if node.function.name == "concat" or inner.rstrip().endswith(("}", "]")) else _HOLE
    return _HOLE


def _json_fault(outline: str) -> str | None:
    """Why a text cannot be JSON, even in the looser form that many servers take."""
    bare = re.sub(_QUOTED, lambda text: '""' + "\n" * text[0].count("\n"), outline)
    bare = re.sub(rf"(?<=[:\[])(\s*){_HOLE}+(?=\s*[,\]}}\"])", r"\g<1>1", bare)
    # A hole that is no single value may bring its own punctuation.
    if not bare.lstrip().startswith(("{", "[")) or _HOLE in bare or re.search(DEPLOYMENT_TOKEN + "|‹", bare):
        return None
    try:
        json.loads(bare)
    except json.JSONDecodeError as error:
        import pyjson5

        with suppress(pyjson5.Json5Exception):
            pyjson5.decode(bare)
            return None
        opened, closed = (sum(map(bare.count, brackets)) for brackets in ("{[", "}]"))
        if opened != closed:
            return f"of its braces and brackets, {opened} open and {closed} close"
        return f"{error.msg.lower()} in its line {error.lineno}"
    except (RecursionError, ValueError):
        pass
    return None
