"""How a check is declared."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from leafwise.analysis.check.subject import Subject
from leafwise.model.pipeline import Activity, System
from leafwise.model.place import Place
from leafwise.model.problems import Problem, Severity


class Finding(NamedTuple):
    activity: Activity | None
    place: Place
    message: str
    fix: str
    severity: Severity | None = None
    """Where it differs from the rule's."""


Find = Callable[[Subject], Iterable[Finding]]


class Rule(NamedTuple):
    code: str
    severity: Severity
    only_under: System | None
    find: Find

    def problems(self, subject: Subject) -> Iterator[Problem]:
        pipeline = subject.pipeline
        if self.only_under in (None, pipeline.system):
            for activity, place, message, fix, severity in self.find(subject):
                name = activity.name if activity else None
                yield Problem(self.code, place.position, message, fix, severity or self.severity, pipeline.name, name)


RULES: list[Rule] = []


def rule(code: str, severity: Severity, only_under: System | None = None) -> Callable[[Find], Find]:
    """Registers a check of `activities` and `steps` pipelines. docs/check.md lists the codes, which never change."""

    def register(find: Find) -> Find:
        RULES.append(Rule(code, severity, only_under, find))
        return find

    return register
