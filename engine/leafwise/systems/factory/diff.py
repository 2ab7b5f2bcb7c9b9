"""What `diff` needs to know about graphs and steps: defaults, the Studio's noise, datasets and expressions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from leafwise.analysis.diff.system_differ import Read, SystemDiffer, Used
from leafwise.model.activity_type import Role
from leafwise.model.conversion import convert
from leafwise.model.expression_errors import ExpressionError
from leafwise.model.language import ReadKind
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.timespan import read_seconds, spoken
from leafwise.model.values import Value, as_list, as_object, as_text, entry, holds_unknown, same
from leafwise.systems.factory.dataset_references import dataset_name, dataset_references
from leafwise.systems.factory.expressions import expression_texts, is_expression, parse, references_of, unwrap
from leafwise.systems.factory.expressions.syntax import Literal, calls_in
from leafwise.systems.factory.parts import PartKind
from leafwise.systems.factory.pipeline import factory_of

if TYPE_CHECKING:
    from leafwise.analysis.diff.outcomes import Outcomes

_SPELLED_OUT: dict[str, Value] = {
    **dict.fromkeys(("enableStaging", "enablePartitionDiscovery", "enableSkipIncompatibleRow"), False),
    **dict.fromkeys(("disableMetricsCollection", "sqlWriterUseTableLock", "validateDataConsistency"), False),
    **dict.fromkeys(("enableLogging", "disableCertValidation", "turnOffAsync", "setSystemVariable"), False),
    **dict.fromkeys(("queryTimeout", "scriptBlockExecutionTimeout"), "02:00:00"),
    "partitionOption": "None",
    "writeBehavior": "insert",
    "traceLevel": "Fine",
}
"""What the Studio adds to an activity when it saves, though the service does the same without."""
_FOR_PEOPLE = ("description", "annotations", "folder", "lastPublishTime", "userProperties")
_TYPES = {"waitOnCompletion": "Boolean", "isSequential": "Boolean", "firstRowOnly": "Boolean", "batchCount": "Integer"}
_REFERENCES: dict[str, tuple[PartKind, str]] = {
    "DatasetReference": ("dataset", "dataset"),
    "DataFlowReference": ("dataflow", "data flow"),
    "LinkedServiceReference": ("linkedService", "linked service"),
}
_ABOUT_A_RUN = (["pipelinename"], ["pipelinerunid"])
"""What a call's output holds whatever happens in the called pipeline."""
_QUOTED = r"'(?:[^']|'')*'"
_INTERPOLATED = re.compile(rf"@@|@\{{(?:{_QUOTED}|[^'}}])*\}}")
_TOKEN = re.compile(rf"(?i)\bactivity\s*\(\s*({_QUOTED})|{_QUOTED}|\w+(?=\s*\()|\s+")


class FactoryDiffer(SystemDiffer):
    supporting_folders = frozenset(("dataset", "dataflow", "linkedservice", "trigger", "factory"))
    flow_keys = frozenset(("policy", "waitOnCompletion", "isSequential", "batchCount", "timeout", "condition", "group"))

    def prove(self, outcomes: Outcomes) -> bool:
        from leafwise.systems.factory.symbolic.flips import compare_symbolically

        return all(each.system.has_edges for each in outcomes.pair.pipelines) and compare_symbolically(outcomes)

    def settings(self, activity: Activity, pipeline: Pipeline) -> dict[str, Value]:
        written = {key: value for key, value in activity.properties.items() if value is not None}
        found = as_object(_tidy({**activity.defaults, **written}))
        found |= {key: convert(found[key], kind) for key, kind in _TYPES.items() if key in found}
        if "timeout" in found:
            found["timeout"] = _duration(found["timeout"])
        if "httpRequestTimeout" in found:
            found["httpRequestTimeout"] = _duration(found["httpRequestTimeout"])
        if found.get("isSequential") is True:
            found.pop("batchCount", None)
        if activity.role is Role.CALL and activity.calls:
            found = {
                key: value for key, value in found.items() if key not in ("pipeline", "pipelineId", "pipelineName")
            }
        found.pop("userProperties", None)
        return {**found, "policy": _policy(activity)}

    def uses(self, activity: Activity, pipeline: Pipeline) -> dict[str, Used]:
        factory, found = factory_of(pipeline), dict[str, Used]()
        waiting = list(_references(dict(activity.properties)))
        waiting += [
            ("DatasetReference", dataset_name(each.written)) for each in dataset_references(activity, factory.parts)
        ]
        for reference, name in waiting:
            kind, noun = _REFERENCES[reference]
            if (part := factory.parts.find(kind, name)) and (label := f"the {noun} '{part.name}'") not in found:
                own = {key: value for key, value in as_object(part.properties).items() if key not in _FOR_PEOPLE}
                found[label] = Used(_tidy(own), is_secret=kind == "linkedService")
                waiting += _references(own)
        given = {
            "globalparameters": ("global parameter", factory.globals),
            "libraryvariables": ("library variable", {**factory.library, **factory.value_sets}),
        }
        for read in references_of(dict(activity.properties)) if factory.globals or factory.library else ():
            section, name = (*read.folded_path, "", "")[:2]
            noun, values = given.get(section, ("", {})) if read.function == "pipeline" else ("", {})
            for key in (key for key in values if key.casefold() == name and not holds_unknown(values[key])):
                found[f"the {noun} '{key}'"] = Used({"value": values[key]}, decides_runs=activity.role is not Role.WORK)
        return found

    def canonical(self, key: str, text: str, renamed: Callable[[str], str]) -> str:
        def token(found: re.Match[str]) -> str:
            if found[1]:
                return "activity(" + repr(renamed(found[1][1:-1].replace("''", "'")).casefold())
            return found[0] if found[0].startswith("'") else found[0].strip().casefold()

        if "@" not in text or not is_expression(text):
            return text
        if text.startswith("@") and not text.startswith(("@{", "@@")):
            return _TOKEN.sub(token, text)
        return _INTERPOLATED.sub(lambda found: _TOKEN.sub(token, found[0]), text)

    def reads(self, written: Value) -> Iterator[Read]:
        for each in references_of(written):
            start = each.folded_path[:1]
            if each.function == "variables" and each.name:
                yield Read(ReadKind.VARIABLE, each.name)
            elif (
                each.function == "activity"
                and each.name
                and start == ["output"]
                and each.folded_path[1:] not in _ABOUT_A_RUN
            ):
                yield Read(ReadKind.ACTIVITY, each.name, each.path[1:])
            elif each.function == "pipeline" and start == ["parameters"] and each.path[1:]:
                yield Read(ReadKind.PARAMETER, str(each.path[1]), each.path[2:])

    def literals(self, written: Value) -> Iterator[Value]:
        for text in expression_texts(written):
            with suppress(ExpressionError):
                for call in (each for each in calls_in(parse(text).tree) if not each.function.reads):
                    yield from [""] if call.function.name == "empty" else ()
                    yield from (each.value for each in call.arguments if isinstance(each, Literal))


def _policy(activity: Activity) -> Value:
    policy = activity.policy
    found: dict[str, Value] = {"secureInput": policy.secure_input, "secureOutput": policy.secure_output}
    if activity.kind.has_policy:
        found["timeout"] = _duration(policy.timeout or activity.defaults.get("timeout"))
        found["retry"] = convert(unwrap(policy.retry), "Integer") or 0
        if found["retry"]:
            found["retryIntervalInSeconds"] = convert(unwrap(policy.interval), "Integer")
            found |= {"retryConditions": unwrap(policy.retry_if), "maxRetryIntervalInSeconds": policy.longest_interval}
    return found


def _duration(written: Value) -> Value:
    seconds = read_seconds(written := unwrap(written))
    return written if seconds is None else spoken(seconds)


def _tidy(value: Value) -> Value:
    """Take off the wrappers of expressions and references, and drop what the Studio spells out."""
    value = unwrap(value)
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "referenceName" in value:
        value = {key: item for key, item in value.items() if key != "type"}
    return {
        key: _tidy(item) for key, item in value.items() if key not in _SPELLED_OUT or not same(item, _SPELLED_OUT[key])
    }


def _references(value: Value) -> Iterator[tuple[str, Value]]:
    if isinstance(value, dict) and (kind := as_text(value.get("type"))) in _REFERENCES:
        yield kind, entry(value, "referenceName")
    for item in value.values() if isinstance(value, dict) else as_list(value):
        if isinstance(item, dict | list):
            yield from _references(item)
