"""The Fails that a change switches off. One that tests the data hides no failure, so explore does not name it."""

from collections.abc import Iterator

from leafwise.analysis.diff.matching import NEW, own_path
from leafwise.analysis.diff.outcomes import Outcomes
from leafwise.analysis.diff.trials import circumstances
from leafwise.analysis.explore.findings.causes import CIRCUMSTANCES, Finding, Intent, RootCause, Severity, quoted
from leafwise.analysis.explore.findings.report import entries_for
from leafwise.model.acceptance import FindingKind
from leafwise.model.paths import resolve
from leafwise.model.status import INACTIVE

_KIND = FindingKind.UNREACHABLE


def silenced_fails(search: Outcomes) -> Iterator[Finding]:
    """A finding for each that used to fail a run which now succeeds, unless the new side accepts it."""
    pipeline, projects = search.pair.new, search.pair.projects
    for fail, trial in search.silenced.items():
        defined, location = resolve(own_path(pipeline, fail), pipeline, projects.find), pipeline.locate(fail.name)
        inactive = location.inactive_around if location else None
        assert defined and inactive
        name, scenario = quoted(inactive.name), search.trials.scenario(NEW, trial)
        why = f"{'it' if inactive is fail else name} is now inactive, and a run that it used to fail succeeds"
        cause = RootCause((INACTIVE, inactive), defined, why, f"Activate {name}.", Intent.DEFEATED, inactive)
        text = cause.sentence(_KIND, quoted(fail.name))
        text += f"{CIRCUMSTANCES}when {circumstances(trial)}." if trial else ""
        chosen, given = tuple(scenario["activities"]), scenario.get("parameters", {})
        finding = Finding(_KIND, defined, text, cause, scenario, (), chosen, None, Severity.HIGH, parameters=given)
        if not any(entries_for(finding, projects.new.acceptances(pipeline))):
            yield finding
