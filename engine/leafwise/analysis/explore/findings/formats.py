"""A search's causes as Markdown and as SARIF."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from leafwise.analysis.explore.findings.causes import Cause, Severity, own_path
from leafwise.model.acceptance import FindingKind
from leafwise.model.spelling import counted
from leafwise.views import markdown, sarif

if TYPE_CHECKING:
    from leafwise.analysis.explore.findings.report import Findings

_DESCRIPTIONS = {
    FindingKind.HIDDEN_FAILURE: "An activity can fail while the run succeeds.",
    FindingKind.BROKEN_HANDLER: "An activity fails because it reads a result that is not there.",
    FindingKind.SHARED_HANDLER: "A handler hangs on several failures, and so misses a single one.",
    FindingKind.UNREACHABLE: "No argument and no failure runs an activity.",
}
# A comment on a pull request is limited in length, and so are a result's places.
_MOST_IN_FULL = 30
_MOST_LINES = 60
_MOST_PATHS = 6
_MOST_PLACES = 50


def as_markdown(report: Findings) -> str:
    high = [cause for cause in report.causes if cause.severity is Severity.HIGH]
    low = report.causes[len(high) :]
    blocks = [f"## Leafwise explore: {markdown.with_names(report.summary.removesuffix('.'))}"]
    blocks += [block for cause in high[:_MOST_IN_FULL] for block in in_full(cause)]
    rest = high[_MOST_IN_FULL:]
    lists = {
        counted(len(rest), "more high cause"): [_line(cause) for cause in rest],
        counted(len(low), "low cause"): [_line(cause) for cause in low],
        "What the search left open": [markdown.with_names(sentence) for sentence in report.left],
        "Stale entries of the accept file": [markdown.with_names(entry.stale_text) for entry in report.stale],
    }
    blocks += [markdown.folded(title, markdown.items(lines, _MOST_LINES)) for title, lines in lists.items() if lines]
    return markdown.document(blocks)


def _line(cause: Cause) -> str:
    return f"{markdown.code(str(cause.position))} {markdown.with_names(cause.title)}"


def in_full(cause: Cause, heading: str = "###") -> list[str]:
    first = cause.findings[0]
    paths = [f"{markdown.code(each.path)} in {markdown.code(each.pipeline.name)}" for each in cause.findings]
    scenario = markdown.fenced(json.dumps({"name": first.pipeline.name, **(first.scenario or {})}), "json")
    return [
        f"{heading} High: {markdown.code(cause.kind)} in {markdown.code(cause.pipeline.name)}",
        f"{markdown.with_names(cause.text)} {markdown.code(str(cause.position))}",
        markdown.items(paths, _MOST_PATHS) if len(paths) > 1 else "",
        f"**Fix:** {markdown.with_names(cause.fix)}",
        markdown.folded("A scenario that shows it", scenario) if first.scenario else "",
    ]


def as_sarif(report: Findings) -> dict[str, Any]:
    return sarif.log(map(result, report.causes), "explore")


def result(cause: Cause) -> sarif.SarifResult:
    places = [(each.position, f"{each.path} in {each.pipeline.name}") for each in cause.findings[:_MOST_PLACES]]
    root = cause.root
    anchor = root.to_change.name if root.to_change else min(own_path(each.cause.at) for each in cause.findings)
    return sarif.SarifResult(
        cause.kind.value,
        _DESCRIPTIONS[cause.kind],
        "error" if cause.severity is Severity.HIGH else "note",
        f"{cause.text} Fix: {cause.fix}",
        [(cause.position, ""), *places],
        root.subject or str((cause.pipeline.name, anchor)),
    )
