"""Validation: waiting for a file or a folder."""

from __future__ import annotations

import math

from leafwise.model.scenario import Outcome
from leafwise.model.values import Value
from leafwise.runtime.activities.work import time_limit, timed_out
from leafwise.runtime.scheduler import Process
from leafwise.runtime.step import Step


def validate(step: Step) -> Process[Value]:
    step.evaluate_all()
    limit = time_limit(step) or 0
    sleep = step.seconds("sleep", step.value("sleep", None), 10) or 1
    found_at = math.ceil((step.override.duration or 0) / sleep) * sleep
    if found_at > limit and step.outcome is not Outcome.SUCCEED:
        yield limit
        raise timed_out(step, limit, what="Waiting for the data")
    if found_at:
        yield found_at
    output: dict[str, Value] = {"exists": True}
    unknown = step.unknown_output()
    for name in (
        ("size",) if "minimumSize" in step.compiled else ("childItems",) if "childItems" in step.compiled else ()
    ):
        output[name] = unknown.member(name)
    return output
