"""Checks of a pipeline's outline: nesting, names and counts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from leafwise.analysis.check.rules import Finding, rule
from leafwise.analysis.check.subject import Subject
from leafwise.model.error_groups import ALL
from leafwise.model.pipeline import Pipeline, Role, System
from leafwise.model.place import Place
from leafwise.model.values import shorten

MOST_ACTIVITIES = 120
MOST_PARAMETERS = 50
MOST_CASES = 25
LONGEST_ACTIVITY_NAME = 55
LONGEST_PIPELINE_NAME = 140

_FORBIDDEN = re.compile(r"[.+?/<>*%&:\\]")
_SPLIT = "move a part into another pipeline, and call that with ExecutePipeline"


@rule("illegal-nesting", "error", System.GRAPH)
def nesting(subject: Subject) -> Iterator[Finding]:
    for activity, _, _, container in subject.locations:
        if container is None or not (activity.branches or activity.type == "Validation"):
            continue
        outer = container.activity
        if not (activity.role is Role.CHOICE and outer.role is Role.LOOP):
            message = f"the {activity.type} '{activity.name}' cannot be inside the {outer.type} '{outer.name}'"
            fix = "move it into another pipeline, and call that with ExecutePipeline"
            yield Finding(activity, activity.place_of("type"), message, fix)


@rule("bad-name", "error", System.GRAPH)
def names(subject: Subject) -> Iterator[Finding]:
    pipeline = subject.pipeline
    # Fabric names its items by other rules, and a file's name only stands in for one.
    is_exempt = pipeline.dialect == "fabric" or (
        pipeline.dialect == "yaml" and pipeline.name == Path(pipeline.place.file).stem
    )
    if not is_exempt and (fault := _name_fault(pipeline.name, LONGEST_PIPELINE_NAME)):
        yield Finding(None, name_place(pipeline), *fault)
    for activity in subject.activities:
        if fault := _name_fault(activity.name, LONGEST_ACTIVITY_NAME):
            yield Finding(activity, activity.place_of("name"), *fault)


def name_place(pipeline: Pipeline) -> Place:
    """In a service's file, the name stands beside the `properties` that are the pipeline's own place."""
    return Place(pipeline.place.source, (*pipeline.place.pointer[:-1], "name"))


def _name_fault(name: str, longest: int) -> tuple[str, str] | None:
    if has_unknown_part(name):
        return None
    subject = f"the name '{shorten(name, 70)}'"
    if found := _FORBIDDEN.search(name):
        return f"{subject} holds '{found[0]}'", "rename it without any of . + ? / < > * % & : \\"
    if not re.match(r"\w", name):
        return f"{subject} does not start with a letter, a digit or an underscore", "rename it"
    if len(name) > longest:
        return f"{subject} has {len(name)} characters, and the limit is {longest}", "shorten it"
    return None


def has_unknown_part(name: str) -> bool:
    """Whether an ARM template leaves some of a name to its deployment."""
    return "‹" in name


@rule("too-many-activities", "error", System.GRAPH)
def activity_count(subject: Subject) -> Iterator[Finding]:
    if (count := len(subject.activities)) > MOST_ACTIVITIES:
        first = subject.activities[MOST_ACTIVITIES]
        message = f"the pipeline has {count} activities, inner ones included, and the limit is {MOST_ACTIVITIES}"
        yield Finding(first, first.place, message, _SPLIT)


@rule("too-many-parameters", "error", System.GRAPH)
def parameter_count(subject: Subject) -> Iterator[Finding]:
    declared = list(subject.pipeline.parameters.values())
    if len(declared) > MOST_PARAMETERS:
        message = f"the pipeline has {len(declared)} parameters, and the limit is {MOST_PARAMETERS}"
        yield Finding(None, declared[MOST_PARAMETERS].place.key, message, "gather some into one Object parameter")


@rule("too-many-cases", "error", System.GRAPH)
def case_count(subject: Subject) -> Iterator[Finding]:
    for switch, *_ in subject.of_type("Switch"):
        if (count := len(switch.branches) - 1) > MOST_CASES:
            message = f"'{switch.name}' has {count} cases, and the limit is {MOST_CASES}"
            yield Finding(switch, switch.place_of("cases").child(MOST_CASES), message, "split it into two Switches")


@rule("repeated-case", "warning")
def repeated_cases(subject: Subject) -> Iterator[Finding]:
    for switch, *_ in subject.of_type("Switch"):
        seen = set()
        for index, case in enumerate(switch.branches[:-1]):
            if case.selector in seen:
                message = f"'{switch.name}' already has the case '{case.selector}', so this one never runs"
                yield Finding(switch, switch.place_of("cases").child(index, "value"), message, "merge the two")
            seen.add(case.selector)


@rule("unreachable-catch", "warning", System.STEPS)
def shadowed_catches(subject: Subject) -> Iterator[Finding]:
    for block, *_ in subject.of_type("TryCatch"):
        taken: set[str] = set()
        for index, catch in enumerate(block.branches[1:]):
            if ALL in taken or taken.issuperset(catch.selector):
                message = f"an earlier catch of '{block.name}' takes all of these errors, so this one never runs"
                yield Finding(block, block.place_of("catch").child(index), message, "move it up, or remove it")
            taken.update(catch.selector)
