"""Findings, and the causes that they share. A cause is one change that a person would make."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from leafwise.explain.reasons import listed, plain
from leafwise.model.acceptance import FindingKind
from leafwise.model.paths import DefinedActivity, path_of
from leafwise.model.pipeline import Activity, Pipeline
from leafwise.model.place import Position
from leafwise.model.values import Value

WHO = "\x00"
"""In a cause's `why` and `fix`, the activities that it is about."""

CIRCUMSTANCES = " This shows "
"""How the sentence begins that ends a finding's text, if it needs more than its own failure."""

CLAIMS = {
    FindingKind.HIDDEN_FAILURE: "can fail while the run succeeds",
    FindingKind.BROKEN_HANDLER: "can itself fail",
    FindingKind.SHARED_HANDLER: "can miss a failure",
    FindingKind.UNREACHABLE: "can never run",
}


class Severity(StrEnum):
    HIGH = "high"
    LOW = "low"


class Intent(IntEnum):
    """What the definition shows of its author's intent. The less a finding looks meant, the earlier it comes."""

    DEFEATED = 0
    """Someone wrote a Fail for this, and it does not work."""
    UNSTATED = 1
    STATED = 2
    """A setting asks for it, such as `optional`."""
    RETURNED = 3
    """The return value tells of the failure, so it is for a caller to raise."""
    HARMLESS = 4
    """It is provided for, as by a retry or a condition, or it takes a failure that hardly ever happens."""


class RootCause(NamedTuple):
    """Why one finding comes about. Findings with the same key are mended by the same change."""

    key: Hashable
    at: DefinedActivity
    """The activity that the wiring goes wrong for. The finding may also be inside it or after it."""
    why: str
    fix: str
    intent: Intent = Intent.UNSTATED
    to_change: Activity | None = None
    """Where the change is made, if not at that activity."""
    subject: str = ""
    """The words for who a title is about, if not that activity."""
    in_general: tuple[str, str] | None = None
    """The `why` and the `fix` for several findings whose own words differ."""

    def sentence(self, kind: FindingKind, who: str, *, between: str = ": ") -> str:
        return f"{who} {CLAIMS[kind]}{between}{self.why.replace(WHO, quoted(self.at.activity.name))}{self.where}."

    @property
    def covers_call(self) -> bool:
        """Whether it is a call that does not wait, whose one finding stands for every failure inside it."""
        return isinstance(self.key, Pipeline)

    @property
    def where(self) -> str:
        """The pipeline, unless it is the one that is explored."""
        return f" (in the pipeline {quoted(self.at.pipeline.name)})" if next(self.at.callers(), None) else ""


@dataclass(frozen=True, eq=False)
class Finding:
    kind: FindingKind
    defined: DefinedActivity
    text: str
    cause: RootCause
    scenario: dict[str, Any] | None = None
    """The smallest scenario that shows it. The engine has run it."""
    forced: tuple[str, ...] = ()
    """The paths that the scenario fails, beyond those of the scenario that the search began from."""
    chosen: tuple[str, ...] = ()
    """Likewise, the paths whose branch or passes it chooses."""
    reason: str | None = None
    """Why the project accepts it."""
    severity: Severity = Severity.LOW
    rank: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())
    """How urgent it is, and how near the top of its pipeline. The least is the worst."""
    parameters: Mapping[str, Value] = field(default_factory=dict)
    """The parameters that its scenario sets, as their defaults would not show it."""

    @cached_property
    def path(self) -> str:
        return self.defined.path

    @cached_property
    def pipeline(self) -> Pipeline:
        """The pipeline that its path starts from, and that its scenario is for."""
        return [self.defined, *self.defined.callers()][-1].pipeline

    @property
    def fix(self) -> str:
        return self.cause.fix.replace(WHO, quoted(self.cause.at.activity.name))

    @property
    def position(self) -> Position:
        return self.defined.activity.place.position

    def to_dict(self) -> dict[str, Any]:
        fields = {"kind": self.kind.value, "path": self.path, "text": self.text, "scenario": self.scenario}
        reason = {"reason": self.reason} if self.reason else {}
        return {**fields, "fix": self.fix, "severity": self.severity.value, **self.position._asdict(), **reason}

    def __repr__(self) -> str:
        return f"<{self.kind} {self.path!r}>"


@dataclass(frozen=True, eq=False)
class Cause:
    """Findings that one change mends, the worst first. That one gives the cause its kind, severity and words."""

    findings: list[Finding]

    @property
    def kind(self) -> FindingKind:
        return self.findings[0].kind

    @property
    def severity(self) -> Severity:
        return self.findings[0].severity

    @property
    def root(self) -> RootCause:
        return self.findings[0].cause

    @property
    def pipeline(self) -> Pipeline:
        """The pipeline in which the change is made, or the first of them."""
        return self.root.at.pipeline

    @property
    def position(self) -> Position:
        return (self.root.to_change or self.root.at.activity).place.position

    @property
    def title(self) -> str:
        return f"{self.root.subject or self._who} {CLAIMS[self.kind]}: {self._words[0].replace(WHO, self._who)}."

    @property
    def text(self) -> str:
        """The title, and what it takes for the worst finding to show."""
        first = self.findings[0]
        if len(self.findings) == 1:
            return first.text
        _, opening, rest = first.text.rpartition(CIRCUMSTANCES)
        return f"{self.title[:-1]}{self.root.where}." + (opening + rest if opening else "")

    @property
    def brief(self) -> str:
        """The title in fewer words."""
        claim = "can fail unseen" if self.kind is FindingKind.HIDDEN_FAILURE else CLAIMS[self.kind]
        first, *others = self._names
        who = quoted(first) + (f" and {len(others):,} more" if others else "")
        return f"{self.root.subject or who} {claim}: {self._words[0].replace(WHO, who)}."

    @property
    def fix(self) -> str:
        # One Fail that waited for several failures would need them all at once.
        apart = " Give each its own Fail." * (len(self._names) > 1 and f"failure of {WHO}" in self._words[1])
        return self._words[1].replace(WHO, self._who) + apart

    def to_dict(self) -> dict[str, Any]:
        head = {"kind": self.kind.value, "severity": self.severity.value, "title": self.title, "fix": self.fix}
        findings = [{**each.to_dict(), "pipeline": each.pipeline.name} for each in self.findings]
        return {**head, "pipeline": self.pipeline.name, **self.position._asdict(), "findings": findings}

    @property
    def _words(self) -> tuple[str, str]:
        root = self.root
        differ = any(each.cause.why != root.why for each in self.findings)
        return root.in_general if root.in_general and differ else (root.why, root.fix)

    @cached_property
    def _names(self) -> list[str]:
        """Who it is about. Where a failure stops at a Fail, that is what the Fail was to report."""
        alike = [each for each in self.findings if each.kind is self.kind]
        if self.kind is FindingKind.HIDDEN_FAILURE and self.root.at.activity.kind.fails_on_purpose:
            own = [each.defined for each in alike if each.defined.pipeline is self.pipeline]
            about = [each for each in own if not each.activity.kind.fails_on_purpose] or own
            return list(dict.fromkeys(each.activity.name for each in about or [self.root.at]))
        return list(dict.fromkeys(each.cause.at.activity.name for each in alike))

    @property
    def _who(self) -> str:
        return names(self._names)

    def __repr__(self) -> str:
        return f"<{self.severity} {self.kind}: {self.title}>"


def causes_of(findings: Iterable[Finding]) -> list[Cause]:
    """Group findings, worst first. An activity that several pipelines or calls lead to is listed once for a cause."""
    grouped: dict[Hashable, dict[Hashable, Finding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.rank):
        same = finding.kind, finding.cause.covers_call or finding.defined.activity, finding.cause.at.activity
        grouped.setdefault(finding.cause.key, {}).setdefault(same, finding)
    causes = (Cause(list(group.values())) for group in grouped.values())
    return sorted(causes, key=_urgency)


def _urgency(cause: Cause) -> tuple[tuple[int, ...], int]:
    """Of causes that are equally urgent, the one that bears on more of its pipeline's work comes first."""
    own = (each for each in cause.findings if each.defined.pipeline is cause.pipeline)
    return cause.findings[0].rank[0], -sum(each.severity is Severity.HIGH for each in own)


def own_path(defined: DefinedActivity, beside: DefinedActivity | None = None) -> str:
    """An activity's path within the pipeline that holds it, or within the one that holds `beside`."""
    call = next((beside or defined).callers(), None)
    return path_of(defined.segments[len(call.segments) + 1 :] if call else defined.segments, defined.activity)


def quoted(name: str) -> str:
    return f"'{name}'"


def names(items: Iterable[str], word: str = "and") -> str:
    return plain(listed([quoted(item) for item in items], 3, word))


def that(subjects: Iterable[str], verb: str) -> str:
    """Names with a verb that agrees with them."""
    subjects = list(subjects)
    return f"{names(subjects)} {verb}{'s' if len(subjects) == 1 else ''}"
