"""What a search reports, and which entries of the accept file cover it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from leafwise.analysis.explore.findings.causes import Cause, Finding, Severity, causes_of
from leafwise.model.acceptance import WILDCARD, Acceptance
from leafwise.model.paths import resolve_all
from leafwise.model.pipeline import FindPipeline, Pipeline
from leafwise.model.problems import Problem
from leafwise.model.spelling import counted


class SingleFailure(NamedTuple):
    """What happens when one activity alone fails."""

    path: str
    status: str | None
    """The run's status. None if the activity is not reached unless something else goes differently."""
    handlers: tuple[str, ...] = ()
    """What runs then, and does not when nothing fails."""


class Findings:
    """What the reports on one pipeline and on many have in common."""

    findings: list[Finding]
    accepted: list[Finding]
    left: list[str]
    stale: list[Acceptance]
    severity: Severity | None

    @property
    def scope(self) -> str:
        """What was searched, in words."""
        raise NotImplementedError

    @property
    def complete(self) -> bool:
        return not self.left

    @cached_property
    def causes(self) -> list[Cause]:
        """The causes of the findings, worst first."""
        return causes_of(self.findings)

    @property
    def summary(self) -> str:
        high = sum(cause.severity is Severity.HIGH for cause in self.causes)
        if self.severity is Severity.HIGH:
            text = f"{counted(high, 'high cause') if high else 'No high causes'} in {self.scope}"
        elif self.causes:
            text = (
                f"{counted(len(self.causes), 'cause')} in {self.scope}: {high:,} high, {len(self.causes) - high:,} low"
            )
        else:
            text = f"No findings in {self.scope}"
        accepted = sum(len(cause.findings) for cause in causes_of(self.accepted))
        text += f"; {counted(accepted, 'finding')} accepted." if accepted else "."
        return text if self.complete else f"{text} The search is incomplete."

    def to_markdown(self) -> str:
        """What `leafwise explore --format markdown` prints."""
        from leafwise.analysis.explore.findings.formats import as_markdown

        return as_markdown(self)

    def to_sarif(self) -> dict[str, Any]:
        """What `leafwise explore --format sarif` prints."""
        from leafwise.analysis.explore.findings.formats import as_sarif

        return as_sarif(self)


@dataclass(eq=False)
class Exploration(Findings):
    pipeline: str
    findings: list[Finding] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """What was cut short or could not be confirmed."""
    make_table: Callable[[], Iterable[SingleFailure]] = field(default=list, repr=False)
    already_fails: str | None = None
    """Why the run fails with nothing forced, if it does. Few failures can be hidden then."""
    accepted: list[Finding] = field(default_factory=list)
    used: list[Acceptance] = field(default_factory=list)
    stale: list[Acceptance] = field(default_factory=list)
    """The entries for this pipeline that accept nothing."""
    severity: Severity | None = None
    """What was asked for. With `high`, the low causes have been left out."""

    @cached_property
    def table(self) -> list[SingleFailure]:
        """What each activity does by failing alone. Some rows take a run, which is made when this is first read."""
        return list(self.make_table())

    @property
    def scope(self) -> str:
        return f"'{self.pipeline}'"

    def at_least(self, severity: str | None, high: Set[Hashable] | None = None) -> Exploration:
        """With `high`, the same without the findings of low causes. `high` gives the others' keys, for a folder."""
        if severity is None or Severity(severity) is Severity.LOW:
            return self
        high = _high_keys(self.findings) if high is None else high
        return replace(
            self, findings=[each for each in self.findings if each.cause.key in high], severity=Severity.HIGH
        )

    def to_dict(self) -> dict[str, Any]:
        """What `leafwise explore --json` prints."""
        paths: dict[object, list[str]] = {}
        for finding in self.findings:
            paths.setdefault(finding.cause.key, []).append(finding.path)
        return {
            "pipeline": self.pipeline,
            "complete": self.complete,
            "findings": [finding.to_dict() for finding in self.findings],
            "left": self.left,
            "alreadyFails": self.already_fails,
            "folded": False,
            "causes": [cause.to_dict() for cause in self.causes],
            "groups": [
                {"kind": each.kind.value, "title": each.title, "fix": each.fix, "paths": paths[each.root.key]}
                for each in self.causes
            ],
            "accepted": [finding.to_dict() for finding in self.accepted],
            "stale": [entry.to_dict() for entry in self.stale],
            "table": [{"path": row.path, "status": row.status, "handlers": list(row.handlers)} for row in self.table],
        }


@dataclass(eq=False)
class FolderExploration(Findings):
    """The searches of several pipelines."""

    pipelines: dict[Pipeline, Exploration]
    stale: list[Acceptance]
    problems: list[Problem]
    """What kept some pipelines from being explored."""
    severity: Severity | None = None

    @classmethod
    def of(
        cls,
        searches: dict[Pipeline, Exploration],
        entries: list[Acceptance],
        problems: list[Problem],
        severity: str | None,
    ) -> FolderExploration:
        """`entries` are those of the accept file that are about several pipelines, or one that is gone."""
        used = {entry for each in searches.values() for entry in each.used}
        is_complete = all(each.complete for each in searches.values())
        stale = [entry for each in searches.values() for entry in each.stale]
        stale += [e for e in entries if e.is_only_for_explore and (is_complete or WILDCARD not in e.pipeline)]
        stale = [entry for entry in dict.fromkeys(stale) if entry not in used]
        if wanted := Severity(severity) if severity else None:
            high = _high_keys(finding for each in searches.values() for finding in each.findings)
            searches = {pipeline: each.at_least(wanted, high) for pipeline, each in searches.items()}
        return cls(searches, stale, list(dict.fromkeys(problems)), wanted)

    def __post_init__(self) -> None:
        searches = self.pipelines.values()
        self.findings = [finding for each in searches for finding in each.findings]
        self.accepted = [finding for each in searches for finding in each.accepted]
        self.left = [f"{each.pipeline}: {sentence}" for each in searches for sentence in each.left]
        if self.problems:
            self.left.append(f"{counted(len(self.problems), 'problem')} kept some pipelines from being explored.")

    @property
    def scope(self) -> str:
        return counted(len(self.pipelines), "pipeline")

    def to_dict(self) -> dict[str, Any]:
        """What `leafwise explore --json` prints for several pipelines."""
        return {
            "complete": self.complete,
            "causes": [cause.to_dict() for cause in self.causes],
            "pipelines": [{**each.to_dict(), "file": pipeline.place.file} for pipeline, each in self.pipelines.items()],
            "stale": [entry.to_dict() for entry in self.stale],
            "problems": [problem.to_dict() for problem in self.problems],
        }


def _high_keys(findings: Iterable[Finding]) -> Set[Hashable]:
    return {finding.cause.key for finding in findings if finding.severity is Severity.HIGH}


def entries_for(finding: Finding, accepted: Sequence[Acceptance]) -> Iterator[Acceptance]:
    """An entry names the finding's activity, or the one that its cause is about, such as a call around it.

    It may do so from the pipeline that holds the cause or from any caller of that. A pipeline further in cannot
    accept what its caller does with its failure.
    """
    for entry in accepted:
        if finding.kind in entry.kinds and any(_names(entry, finding, *owner) for owner in _owners(finding)):
            yield entry


def is_about_a_part(entry: Acceptance, findings: Iterable[Finding], pipeline: Pipeline, find: FindPipeline) -> bool:
    """Whether an entry names an activity inside a call that has one finding for all that its pipeline does."""
    target = next(resolve_all(entry.path, pipeline, find), None)
    calls = {call.activity for call in target.callers()} if target else set()
    alike = (finding for finding in findings if finding.kind in entry.kinds)
    return any(finding.defined.activity in calls or finding.cause.at.activity in calls for finding in alike)


def _owners(finding: Finding) -> Iterator[tuple[Pipeline, int]]:
    """Each such pipeline, with the number of segments that lead to it."""
    defined = finding.cause.at
    for caller in defined.callers():
        yield defined.pipeline, len(caller.segments) + 1
        defined = caller
    yield defined.pipeline, 0


def _names(entry: Acceptance, finding: Finding, pipeline: Pipeline, depth: int) -> bool:
    exact = pipeline.system.heeds_case
    return entry.names_pipeline(pipeline.name) and any(
        entry.names_activity(defined.segments[depth:], defined.activity.name, exact_case=exact)
        for defined in (finding.defined, finding.cause.at)
    )
