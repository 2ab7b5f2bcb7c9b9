"""The text that `leafwise diff` prints."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from leafwise.analysis.diff.changes import Change, ChangeKind
from leafwise.analysis.diff.report import Diff
from leafwise.analysis.diff.sections import EDITS, OUTCOMES, TITLES, Group, groups, other_causes, problem_sections
from leafwise.views.quoting import command_line
from leafwise_tui.cli.output import Lines, left_to_json, problem_line
from leafwise_tui.cli.prose import paragraph

_MOST_LISTED = 40


class DiffReport:
    """`sides` are the words of the command that name the old and the new side."""

    def __init__(self, diff: Diff, sides: Sequence[str | Path]) -> None:
        self._diff, self._sides = diff, sides
        self._numbers = {change: number for number, change in enumerate(diff.changes, 1)}

    def lines(self) -> Lines:
        diff = self._diff
        yield from paragraph(diff.summary, 0, style="bold")
        for group in (group for kind in OUTCOMES for group in groups(diff, kind)):
            yield from self._outcome(group)
        if causes := other_causes(diff):
            from leafwise.workspace import Workspace
            from leafwise_tui.cli.explore_report import ExploreReport

            report = ExploreReport(Workspace(diff.catalogs[1]), (), tells_all=True)
            for cause in causes:
                yield from report.cause(cause)
        for title, problems in problem_sections(diff):
            yield from _heading(title)
            yield from (["  ", *problem_line(problem)] for problem in problems)
        for kind in EDITS:
            yield from self._edits(kind)
        if diff.renames:
            yield from _heading("Renamed")
            for rename in diff.renames[:_MOST_LISTED]:
                yield from paragraph(rename.text, 2)
            yield from left_to_json(len(diff.renames), _MOST_LISTED, "    ")
        if diff.left:
            yield from _heading("Left open")
            for sentence in diff.left:
                yield from paragraph(sentence, 2)
        if any(change.kind in EDITS for change in diff.changes):
            yield []
            yield [("Add --open N to see the change [N] in the debugger, and --old for its old side.", "dim")]

    def _outcome(self, group: Group) -> Lines:
        first = group.changes[0]
        style = "red" if first.is_problem else "yellow"
        yield []
        yield [(first.kind.value, style), "  ", (first.pipeline, "bold")]
        yield ["  ", (str(first.position), "dim")]
        yield from paragraph(f"{group.text} {group.reach}".strip(), 2)
        for change in group.changes[:_MOST_LISTED] if len(group.changes) > 1 else ():
            yield from paragraph(change.path, 4, self._mark(change))
        yield from left_to_json(len(group.changes), _MOST_LISTED, "    ")
        if group.cause:
            yield from paragraph(group.cause.title, 2, ("Why: ", "cyan"))
            yield from paragraph(group.cause.fix, 2, ("Fix: ", "green"))
        if first.reason:
            yield from paragraph(first.reason, 2, ("Accepted: ", "green"))
        yield ["  ", ("Now:    ", "cyan"), self._opening(first, is_old=False)]
        yield ["  ", ("Before: ", "cyan"), self._opening(first, is_old=True)]

    def _opening(self, change: Change, *, is_old: bool) -> str:
        """The debugger's own command where flags can say it all, and otherwise ours."""
        version, catalog = change.old if is_old else change.new, self._diff.catalogs[not is_old]
        assert version is not None
        scenario, pipeline = version.scenario or {}, version.pipeline
        is_plain = "parameters" not in scenario and all(each == "fail" for each in scenario["activities"].values())
        if not is_plain or (is_old and self._diff.revision) or catalog.find(pipeline.name) is not pipeline:
            return command_line("diff", *self._sides, "--open", str(self._numbers[change]), *["--old"] * is_old)
        failures = [word for path in scenario["activities"] for word in ("--fail", path)]
        is_alone = not catalog.is_folder and len(catalog.everything()) == 1
        return command_line(catalog.root, *([] if is_alone else ["--pipeline", pipeline.name]), *failures)

    def _edits(self, kind: ChangeKind) -> Lines:
        if changes := self._diff.of_kind(kind):
            yield from _heading(TITLES[kind])
        for pipeline, own in groupby(changes[:_MOST_LISTED], lambda change: change.pipeline):
            yield ["  ", (pipeline, "bold")]
            for change in own:
                yield from paragraph(change.text, 4, self._mark(change))
        yield from left_to_json(len(changes), _MOST_LISTED, "    ")

    def _mark(self, change: Change) -> tuple[str, str]:
        return f"[{self._numbers[change]}] ", "dim"


def _heading(title: str) -> Lines:
    yield []
    yield [(title, "bold")]
