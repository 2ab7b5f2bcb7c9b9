"""Comparing two versions of a project: the definitions, then the outcomes, then what explore and check newly find."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from leafwise.analysis.diff.changes import Change, ChangeKind, Version
from leafwise.analysis.diff.definitions import Edits
from leafwise.analysis.diff.problems import new_problems
from leafwise.analysis.diff.projects import Projects
from leafwise.analysis.diff.report import Diff
from leafwise.analysis.diff.triggers import trigger_changes

if TYPE_CHECKING:
    from leafwise.files.revision import Revision


def compare(projects: Projects, revision: Revision | None) -> Diff:
    """`revision` is where the old side comes from, if from git."""
    result = Diff(((projects.old or projects.new).catalog, projects.new.catalog), revision)
    edits = [Edits(pair) for pair in projects.pairs]
    for each in edits:
        result.changes += each.changes
        result.renames += each.renames
    for new in projects.added:
        result.changes.append(
            Change(ChangeKind.ADDED, "", f"The pipeline '{new.name}' is added.", new.place, None, Version(new))
        )
    for old in projects.removed:
        text = f"The pipeline '{old.name}' is removed."
        result.changes.append(Change(ChangeKind.REMOVED, "", text, old.place, Version(old), None))
    result.changes += trigger_changes(projects)
    if projects.added or any(each.may_change_status for each in edits):
        from leafwise.analysis.diff.behaviour import Behaviour

        Behaviour(projects, edits, result).compare()
    found = new_problems(projects, [each for each in edits if each.changes or each.renames or not projects.is_whole])
    result.problems = [each for each in found if each.severity == "error"]
    result.warnings = [each for each in found if each.severity != "error"]
    order = list(ChangeKind)
    result.changes.sort(key=lambda change: (order.index(change.kind), change.pipeline.casefold()))
    if revision:
        result.changes = [replace(change, revision=revision) for change in result.changes]
    return result
