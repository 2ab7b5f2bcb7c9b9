"""The high findings of `explore` that only the new side has."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache, cached_property

from leafwise.analysis.diff.changes import ChangeKind
from leafwise.analysis.diff.definitions import Edits
from leafwise.analysis.diff.matching import NEW, OLD, Side
from leafwise.analysis.diff.outcomes import Outcomes
from leafwise.analysis.diff.projects import Projects
from leafwise.analysis.explore import Exploration, Inherits
from leafwise.analysis.explore.findings.causes import Finding, Severity
from leafwise.model.pipeline import Pipeline
from leafwise.model.problems import InputError


class NewFindings:
    def __init__(self, projects: Projects, edits: list[Edits], left: list[str]) -> None:
        """`left` takes a note of each search that falls short."""
        self._projects, self._edits, self._left = projects, edits, left
        self.explore = cache(self._explore)

    def of(self, pipeline: Pipeline, search: Outcomes | None) -> list[Finding]:
        """The findings of a pipeline's own new high causes, and those of added activities that join an old one."""
        exploration = self.explore(NEW, pipeline, Inherits.NONE)
        own = (each for each in (exploration.causes if exploration else ()) if each.pipeline is pipeline)
        groups = [each.findings for each in own if each.severity is Severity.HIGH]
        if groups and search:
            groups = self._less_known(groups, search)
        partners = search.pair.partners[NEW] if search else {}

        def has_moved(finding: Finding) -> bool:
            return finding.defined.activity not in partners and _mark(finding) in self._departed

        return [each for group in groups if not any(map(has_moved, group)) for each in group]

    def _less_known(self, groups: list[list[Finding]], search: Outcomes) -> list[list[Finding]]:
        pair = search.pair
        before = self.explore(OLD, pair.old, Inherits.NONE)
        was = [(each.kind, pair.translated(OLD, each.path)) for each in _high(before)]
        found = []
        for group in groups:
            if any((each.kind, each.path) in was for each in group):
                added = [e for e in group if e.severity is Severity.HIGH and not pair.translated(NEW, e.path)]
                # Work that only takes the place of other work makes the cause no worse.
                group = added if len(added) > was.count((group[0].kind, None)) else []
            found += [group] * bool(group)
        if found and before and before.left:
            # What the old side's search missed would pass for new, so only what a flip bears out is kept.
            flipped = {path for kind, path in search.flips if kind is ChangeKind.NOW_HIDDEN}
            found = [g for g in found if any(e.path in flipped or not pair.translated(NEW, e.path) for e in g)]
            self._left += [note for each in before.left if (note := f"In '{pair.new.name}': {each}") not in self._left]
        return found

    @cached_property
    def _departed(self) -> set[Hashable]:
        """The high findings of activities that have left their pipeline, perhaps for another."""
        gone = {old: set(old.walk()) for old in self._projects.removed}
        gone |= {each.pair.old: set(each.pair.old.walk()) - each.pair.partners[OLD].keys() for each in self._edits}
        return {
            _mark(finding)
            for old, activities in gone.items()
            for finding in (_high(self.explore(OLD, old, Inherits.NONE)) if activities else ())
            if finding.defined.activity in activities
        }

    def _explore(self, side: Side, pipeline: Pipeline, inherits: Inherits) -> Exploration | None:
        try:
            return self._projects.of(side).explore(pipeline, inherits, self._projects.summaries)
        except InputError as error:
            when = "is" if side else "was"
            self._left.append(f"'{pipeline.name}' {when} not fit to be explored: {error.problems[0].message}.")
            return None


def _high(exploration: Exploration | None) -> list[Finding]:
    return [each for each in (exploration.findings if exploration else ()) if each.severity is Severity.HIGH]


def _mark(finding: Finding) -> Hashable:
    """What a finding is known by in any pipeline."""
    activity = finding.defined.activity
    return finding.kind, activity.name, activity.type
