"""Whether a real run could make a trial's choices. A scenario's `choose` also overrules what is known."""

from __future__ import annotations

import json

from leafwise.analysis.diff.matching import SIDES, Side
from leafwise.analysis.diff.trials import Given, Trial, TrialChoice, Trials
from leafwise.analysis.explore.search.evidence import choice_made
from leafwise.analysis.run_paths import path_in_any_pass
from leafwise.model.activity_type import Role
from leafwise.model.status import INACTIVE
from leafwise.model.values import Unknown
from leafwise.runtime.record import ActivityRun, Record


def can_happen(trials: Trials, trial: Trial) -> bool:
    """Whether each choice of a trial is still open, now that the rest of it is fixed."""
    choices = [each for each in trial if each.given is Given.CHOICE]
    return all(_is_open(trials, side, trial, each) for side in SIDES for each in choices if each.names[side])


def _is_open(trials: Trials, side: Side, trial: Trial, choice: TrialChoice) -> bool:
    record, path, wanted = trials.run(side, trial).record, choice.names[side], json.loads(choice.value)
    if not record.constraints.is_contradicted and all(map(_goes_by_an_unknown, _runs_at(record, path))):
        return True
    result = trials.run_without(side, trial, choice)
    for run in _runs_at(result.record, path):
        _, others = result.assumed.get(run.path, (run, []))
        is_count = run.path in result.assumed and run.activity.role is Role.LOOP
        if choice_made(run) != wanted and wanted not in others and not is_count:
            return False
    return True


def _runs_at(record: Record, path: str) -> list[ActivityRun]:
    active = (run for run in record.runs if path.endswith(run.name) and run.started and run.status != INACTIVE)
    return [run for run in active if path in (run.path, path_in_any_pass(run))]


def _goes_by_an_unknown(run: ActivityRun) -> bool:
    """Whether a run worked out what it goes by just once, and found it unknown."""
    kind = run.activity.kind
    return not kind.repeats and isinstance((run.inputs or {}).get(kind.deciding_key), Unknown)
