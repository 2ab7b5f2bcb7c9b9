"""What explore finds, as lines, and going to one of its findings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from leafwise.changes import Changes, Forcing
from leafwise.debug.commands.moves import to_pattern
from leafwise.debug.debugger import Debugger
from leafwise.model.problems import Problem
from leafwise.model.scenario import Outcome, Override
from leafwise.model.status import Tone, tone_of
from leafwise.views.lines import BLANK, TONE_STYLES, Line, glyph, heading, line
from leafwise.workspace import as_scenario

if TYPE_CHECKING:
    from leafwise.analysis.explore import Cause, Exploration, Finding, SingleFailure

_MOST_IN_CAUSE = 10
_MOST_ROWS = 300


def search(debugger: Debugger) -> Callable[[Callable[[], bool]], Exploration]:
    """Give the work that explores in the background. It heeds the files and parameters, but not what is forced."""
    loaded = debugger.computed.loaded
    loaded.workspace.forget_accept_files()
    scenario = Changes(parameters=debugger.computed.changes.parameters).applied(loaded)
    return lambda should_stop: loaded.workspace.explore(loaded.pipeline, scenario, should_stop=should_stop)


def finding_lines(found: Exploration, problems: Sequence[Problem]) -> Iterator[Line]:
    """List what explore found, and then `problems`, the errors and warnings that the tree only marks."""
    if found.already_fails:
        yield Line(((found.already_fails, "plain"),), lead=glyph(Tone.BAD))
    elif not found.findings:
        yield Line((("No findings." if found.complete else "No findings so far.", "plain"),), lead=glyph(Tone.GOOD))
    for cause in found.causes:
        yield from _cause_lines(cause)
    if found.findings or found.accepted:
        yield line(found.summary, "dim")
    yield from (line(text, "warning") for text in found.left)
    yield from (BLANK, heading("What check reports")) if problems else ()
    for problem in problems[:_MOST_IN_CAUSE]:
        tone = Tone.BAD if problem.severity == "error" else Tone.TOLERATED
        where = problem.activity or problem.pipeline or problem.file
        yield Line(((f"{where}: ", "name"), (problem.text, "plain")), lead=glyph(tone))
    if len(problems) > _MOST_IN_CAUSE:
        yield line(f"And {len(problems) - _MOST_IN_CAUSE:,} more, which leafwise check lists.", "dim", 2)
    yield from (BLANK, heading("If one activity alone fails")) if found.table else ()
    for row in found.table[:_MOST_ROWS]:
        tone = tone_of(row.status) if row.status else Tone.ABSENT
        handlers = f"  runs {', '.join(row.handlers[:4])}" if row.handlers else ""
        status = (f"  {row.status or 'not reached'}", TONE_STYLES[tone])
        yield Line(((row.path, "plain"), status, (handlers, "dim")), lead=glyph(tone), target=row)


def _cause_lines(cause: Cause) -> Iterator[Line]:
    tone = Tone.BAD if cause.severity == "high" else Tone.TOLERATED
    yield Line(((f"{cause.severity}  ", TONE_STYLES[tone]), (cause.text, "name")), lead=glyph(tone), target=cause)
    yield Line((("Fix: ", "good"), (cause.fix, "plain")), 2, target=cause)
    for finding in cause.findings[:_MOST_IN_CAUSE] if len(cause.findings) > 1 else ():
        yield Line(((finding.path, "plain"),), 2, ("▸ ", "dim"), finding)
    if len(cause.findings) > _MOST_IN_CAUSE:
        yield line(f"And {len(cause.findings) - _MOST_IN_CAUSE:,} more.", "dim", 4)


def show_finding(debugger: Debugger, finding: Finding) -> str:
    """Load a finding's scenario in place of the changes so far, and stop at the failure."""
    if finding.scenario is None:
        to_pattern(debugger, finding.path)
        return "No run reaches it, so there is no scenario to load."
    before, wanted = debugger.computed.loaded.scenario.activities, as_scenario(finding.scenario).activities
    entries = {
        path: Forcing(override, replaces=True) for path, override in wanted.items() if before.get(path) != override
    }
    debugger.show(debugger.changes._replace(entries=entries, first=None), [finding.path, *finding.forced])
    return "Its scenario is loaded. u undoes that."


def show_row(debugger: Debugger, row: SingleFailure) -> str:
    debugger.show(
        debugger.changes._replace(entries={row.path: Forcing(Override(Outcome.FAIL))}, first=None), [row.path]
    )
    return f"{row.path} alone is forced to fail. u undoes that."
