"""A diff as Markdown and as SARIF."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from leafwise.analysis.check import formats as check_formats
from leafwise.analysis.diff.changes import Change, ChangeKind
from leafwise.analysis.diff.sections import EDITS, OUTCOMES, TITLES, Group, groups, other_causes, problem_sections
from leafwise.analysis.explore.findings import formats as explore_formats
from leafwise.views import markdown, sarif

if TYPE_CHECKING:
    from leafwise.analysis.diff.report import Diff

_DESCRIPTIONS = {
    ChangeKind.NOW_HIDDEN: "An activity's failure used to fail the run, and now leaves it green.",
    ChangeKind.NOW_FAILS: "An activity's failure used to leave the run green, and now fails it.",
}
# A comment on a pull request is limited in length.
_MOST_IN_FULL = 12
_MOST_LINES = 30


def as_markdown(diff: Diff) -> str:
    blocks = [f"## Leafwise diff: {markdown.text(diff.summary.removesuffix('.'))}"]
    for kind in OUTCOMES:
        found = groups(diff, kind)
        blocks += [f"### {TITLES[kind]}"] * bool(found)
        blocks += [block for group in found[:_MOST_IN_FULL] for block in _in_full(group)]
        blocks.append(_items([_line(change) for group in found[_MOST_IN_FULL:] for change in group.changes]))
    causes = other_causes(diff)
    blocks += ["### New high causes"] * bool(causes)
    blocks += [block for cause in causes[:_MOST_IN_FULL] for block in explore_formats.in_full(cause, "####")]
    blocks.append(_items([markdown.with_names(cause.title) for cause in causes[_MOST_IN_FULL:]]))
    for title, problems in problem_sections(diff):
        blocks += [f"### {title}", _items([check_formats.item(each).removeprefix("- ") for each in problems])]
    for kind in EDITS:
        if changes := diff.of_kind(kind):
            blocks += [f"### {TITLES[kind]}", _items([_line(change) for change in changes])]
    for title, sentences in {"Renamed": [each.text for each in diff.renames], "What is left open": diff.left}.items():
        if sentences:
            blocks.append(markdown.folded(title, _items([markdown.with_names(each) for each in sentences])))
    return markdown.document(blocks)


def _items(lines: list[str]) -> str:
    return markdown.items(lines, _MOST_LINES)


def _line(change: Change) -> str:
    return f"{markdown.code(change.pipeline)}: {markdown.with_names(change.text)}"


def _in_full(group: Group) -> Iterator[str]:
    first = group.changes[0]
    yield f"#### In {markdown.code(first.pipeline)}"
    yield f"{markdown.with_names(f'{group.text} {group.reach}')} {markdown.code(str(first.position))}"
    if group.cause:
        yield f"**Why:** {markdown.with_names(group.cause.title)}"
        yield f"**Fix:** {markdown.with_names(group.cause.fix)}"
    if first.reason:
        yield f"**Accepted:** {markdown.text(first.reason)}"
    scenario = json.dumps({"name": first.pipeline, **(first.scenario or {})})
    yield markdown.folded("A scenario that shows it", markdown.fenced(scenario, "json"))


def as_sarif(diff: Diff) -> dict[str, Any]:
    """What is only a difference, and no problem, is left out, so that it raises no alert."""
    hidden = (_result(group) for group in groups(diff, ChangeKind.NOW_HIDDEN) if group.changes[0].is_problem)
    fatal = map(_result, groups(diff, ChangeKind.NOW_FAILS))
    causes = map(explore_formats.result, other_causes(diff))
    problems = map(check_formats.result, [*diff.problems, *diff.warnings])
    return sarif.log([*hidden, *causes, *problems, *fatal], "diff")


def _result(group: Group) -> sarif.SarifResult:
    first, cause = group.changes[0], group.cause
    places = [(each.position, each.path) for each in group.changes[:_MOST_LINES]]
    text = " ".join(filter(None, [group.text, group.reach, f"{cause.title} Fix: {cause.fix}" if cause else ""]))
    return sarif.SarifResult(
        first.kind.value,
        _DESCRIPTIONS[first.kind],
        "error" if first.is_problem else "note",
        text,
        [(cause.position, ""), *places] if cause else places,
        str((first.pipeline, min(each.path for each in group.changes))),
    )
