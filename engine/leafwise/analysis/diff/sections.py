"""A diff's changes in the order and the groups in which every report tells them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from leafwise.analysis.diff.changes import Change, ChangeKind
from leafwise.analysis.explore.findings.causes import Cause, names
from leafwise.model.problems import Problem

if TYPE_CHECKING:
    from leafwise.analysis.diff.report import Diff

TITLES = {
    ChangeKind.NOW_HIDDEN: "Newly hidden failures",
    ChangeKind.NOW_FAILS: "Newly fatal failures",
    ChangeKind.RUNS_DIFFERENTLY: "Runs differently",
    ChangeKind.INPUT_CHANGED: "Changed inputs",
    ChangeKind.ADDED: "Added",
    ChangeKind.REMOVED: "Removed",
}
OUTCOMES = (ChangeKind.NOW_HIDDEN, ChangeKind.NOW_FAILS)
EDITS = tuple(kind for kind in ChangeKind if kind not in OUTCOMES)


class Group(NamedTuple):
    """Failures of one pipeline that turn the same way under the same circumstances."""

    changes: list[Change]
    cause: Cause | None
    """The new high cause that explains them, if there is one."""

    @property
    def text(self) -> str:
        first, paths = self.changes[0], [each.path for each in self.changes]
        return first.text.replace(f"'{first.path}'", names(paths, "or"), 1)

    @property
    def reach(self) -> str:
        first = self.changes[0]
        if first.entry_points == (first.pipeline,):
            return ""
        if not first.entry_points:
            return "No run of an entry point was found whose status this changes."
        return f"It changes the status of runs of {names(first.entry_points)}."


def groups(diff: Diff, kind: ChangeKind) -> list[Group]:
    explained = [(each, cause) for cause in diff.causes for each in cause.findings] * (kind is ChangeKind.NOW_HIDDEN)
    causes = {(each.pipeline, each.path): cause for each, cause in explained}
    calls = [(each.pipeline, f"{each.cause.at.path}/", cause) for each, cause in explained if each.cause.covers_call]
    found: dict[object, Group] = {}
    for change in diff.of_kind(kind):
        assert change.new is not None
        around = (each for top, call, each in calls if top is change.new.pipeline and change.path.startswith(call))
        cause = causes.get((change.new.pipeline, change.path)) or next(around, None)
        key = (
            change.new.pipeline,
            change.text.partition(f"'{change.path}'")[2],
            change.entry_points,
            change.reason,
            cause,
        )
        found.setdefault(key, Group([], cause)).changes.append(change)
    return list(found.values())


def other_causes(diff: Diff) -> list[Cause]:
    """The new high causes that no newly hidden failure has told of."""
    told = {group.cause for group in groups(diff, ChangeKind.NOW_HIDDEN)}
    return [cause for cause in diff.causes if cause not in told]


def problem_sections(diff: Diff) -> list[tuple[str, list[Problem]]]:
    return [each for each in (("New errors", diff.problems), ("New warnings", diff.warnings)) if each[1]]
