"""The text that `leafwise explore` prints."""

import sys
from collections.abc import Sequence
from pathlib import Path

from rich.cells import cell_len

from leafwise.analysis.explore import Cause, Exploration, Finding, Findings, FolderExploration, Severity, SingleFailure
from leafwise.analysis.explore.findings.causes import causes_of, names, own_path
from leafwise.files.user.acceptances import ACCEPT_FILE
from leafwise.model.pipeline import Pipeline
from leafwise.model.spelling import counted
from leafwise.model.status import Tone, tone_of
from leafwise.views.quoting import command_line
from leafwise.workspace import Workspace
from leafwise_tui.cli.output import Lines, json_text, left_to_json
from leafwise_tui.cli.prose import paragraph, width
from leafwise_tui.widgets.wrapping import cut, cut_start

_MOST_LISTED = 4
_MOST_ROWS = 40
_FEW = 3


class ExploreReport:
    """The report of a search. `given` holds the flags that the debugger needs to start from the same scenario."""

    def __init__(self, workspace: Workspace, given: Sequence[str | Path], *, tells_all: bool) -> None:
        self._workspace, self._given, self._tells_all = workspace, given, tells_all

    def of_one(self, exploration: Exploration) -> Lines:
        yield from self._causes(exploration, exploration.pipeline)
        yield from _table(exploration.table)
        if exploration.already_fails:
            yield []
            yield from paragraph(exploration.already_fails, 0, ("Note: ", "yellow"))
        yield from _remarks(exploration)

    def of_many(self, folder: FolderExploration) -> Lines:
        yield from self._causes(folder)
        if failing := [each.pipeline for each in folder.pipelines.values() if each.already_fails]:
            yield []
            text = f"A run of {names(failing, 'or')} fails as it stands, which can mask hidden failures."
            yield from paragraph(f"{text} --pipeline NAME says why.", 0, ("Note: ", "yellow"))
        yield from _remarks(folder)

    def _causes(self, report: Findings, home_name: str = "") -> Lines:
        """The count, the high causes in full, and a line for each low one, unless they bury nothing."""
        yield from paragraph(report.summary, 0, style="bold")
        high = [cause for cause in report.causes if cause.severity is Severity.HIGH]
        is_all = self._tells_all or (not high and len(report.causes) <= _FEW)
        for cause in report.causes if is_all else high:
            yield from self.cause(cause)
        if not is_all and (low := report.causes[len(high) :]):
            yield []
            yield [(counted(len(low), "low cause"), "bold"), ("  (--severity low tells them in full)", "dim")]
            for cause in low:
                home = f"{cause.pipeline.name}: " if cause.pipeline.name != home_name else ""
                line = cut(home + cause.brief, width() - 2) if sys.stdout.isatty() else home + cause.brief
                yield ["  ", (line[: len(home)], "dim"), line[len(home) :]]

    def cause(self, cause: Cause) -> Lines:
        first = cause.findings[0]
        style = "red" if cause.severity is Severity.HIGH else "yellow"
        yield []
        yield [(f"{cause.severity}  {cause.kind}", style), "  ", (cause.pipeline.name, "bold")]
        yield ["  ", (str(cause.position), "dim")]
        yield from paragraph(cause.text, 2)
        places = list(dict.fromkeys(_place(finding, cause) for finding in cause.findings))
        for place in places[:_MOST_LISTED] if len(places) > 1 else ():
            yield ["    ", ("· ", "dim"), cut_start(place, width() - 6)]
        if len(places) > _MOST_LISTED:
            yield ["    ", (f"· and {len(places) - _MOST_LISTED:,} more, which --json lists", "dim")]
        yield from paragraph(cause.fix, 2, ("Fix: ", "green"))
        if first.scenario is not None:
            yield from self._opening(first.pipeline, first)

    def _opening(self, pipeline: Pipeline, finding: Finding) -> Lines:
        catalog, file = self._workspace.catalog, pipeline.place.file
        is_alone = len(catalog.pipelines_in(file)) == 1
        # From a folder, a called pipeline may be found that is not beside the file.
        is_beside = len({each.place.folder for each in self._workspace.with_callees(pipeline)}) == 1
        words: list[str | Path] = [Path(file) if is_beside else catalog.root]
        words += [] if is_alone and (is_beside or not catalog.is_folder) else ["--pipeline", pipeline.name]
        entries = (finding.scenario or {})["activities"]
        is_plain = all(entries.get(path) in ("fail", None) for path in finding.forced)
        if finding.chosen or finding.parameters or not is_plain:
            yield ["  ", ("See: ", "cyan"), command_line(*words, "--scenario", "finding.json")]
            yield ["       with this in finding.json: ", json_text(finding.scenario)]
        else:
            failures = [word for path in finding.forced for word in ("--fail", path)]
            yield ["  ", ("See: ", "cyan"), command_line(*words, *self._given, *failures)]


def _place(finding: Finding, cause: Cause) -> str:
    """An activity in its own file. For a pipeline that is called from many places, the call."""
    defined = finding.cause.at if cause.root.subject else finding.defined
    home = "" if defined.pipeline is cause.pipeline else f"{defined.pipeline.name}: "
    return home + own_path(defined) + ("" if finding.kind is cause.kind else f" ({finding.kind})")


def _table(table: list[SingleFailure]) -> Lines:
    rows = [row for row in table if row.status is not None]
    if not rows:
        return
    shown = rows if len(rows) <= _MOST_ROWS else sorted(rows, key=lambda row: row.path.count("/"))[:_MOST_ROWS]
    heading = "If only this fails"
    first = min(max(len(heading), *(cell_len(row.path) for row in shown)), width() // 2 - 4)
    second = max(len("The run"), *(len(row.status or "") for row in shown))
    yield []
    yield ["  ", (f"{heading:{first}}  {'The run':{second}}  What runs because of it", "dim")]
    for row in (row for row in rows if row in shown):
        path, status = cut_start(row.path, first), row.status or ""
        handlers = cut(", ".join(row.handlers), width() - first - second - 6)
        style = "red" if tone_of(status) is Tone.GOOD else ""
        yield ["  ", path, " " * (first - cell_len(path) + 2), (f"{status:{second}}", style), "  ", handlers]
    yield from left_to_json(len(rows), len(shown), "  ")


def _remarks(report: Findings) -> Lines:
    reasons: dict[str | None, list[str]] = {}
    for finding in (each for cause in causes_of(report.accepted) for each in cause.findings):
        reasons.setdefault(finding.reason, []).append(finding.path)
    if reasons or report.left:
        yield []
    for reason, paths in reasons.items():
        more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
        yield from paragraph(f"'{paths[0]}'{more}: {reason}", 0, ("Accepted: ", "dim"))
    for sentence in report.left:
        yield from paragraph(sentence, 0, ("Incomplete: ", "yellow"))
    for entry in report.stale:
        yield []
        yield [("stale", "yellow"), "  ", (str(entry.place.position), "dim")]
        yield from paragraph(entry.stale_text, 2)
    if report.findings:
        yield []
        yield from paragraph(f"To accept one that is meant, add it to {ACCEPT_FILE} with a reason.", 0, style="dim")
