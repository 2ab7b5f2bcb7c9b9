"""What the edits do to runs: in the edited pipelines, and then in their callers, for as long as a status differs."""

from __future__ import annotations

from functools import cache

from leafwise.analysis.diff.changes import Change, ChangeKind, Version
from leafwise.analysis.diff.definitions import Edits
from leafwise.analysis.diff.findings import NewFindings
from leafwise.analysis.diff.matching import NEW, SIDES, Pair, own_path
from leafwise.analysis.diff.outcomes import Flip, Known, Outcomes
from leafwise.analysis.diff.projects import Projects
from leafwise.analysis.diff.report import Diff
from leafwise.analysis.diff.silenced import silenced_fails
from leafwise.analysis.diff.trials import Trial, circumstances
from leafwise.analysis.diff.triggers import starts_of
from leafwise.analysis.explore import Inherits
from leafwise.analysis.explore.findings.causes import (
    causes_of,
)
from leafwise.model.acceptance import FindingKind
from leafwise.model.pipeline import Pipeline, called_by

_CLAIMS = {
    ChangeKind.NOW_HIDDEN: "used to fail the run, and now leaves it green",
    ChangeKind.NOW_FAILS: "used to leave the run green, and now fails it",
}


class Behaviour:
    """Adds to a diff what only runs can tell."""

    def __init__(self, projects: Projects, edits: list[Edits], result: Diff) -> None:
        self._projects, self._result = projects, result
        self._edited = {each.pair.new: each for each in edits if each.may_change_status}
        self._edits = edits
        self._searches: dict[Pipeline, Outcomes] = {}
        self._callers = cache(projects.callers)
        self._findings = NewFindings(projects, edits, result.left)

    def compare(self) -> None:
        if self._projects.old:
            known = Known(self._projects, self._searches)
            known.edited.update(*(each.edited for each in self._edits))
            for pair in filter(None, map(self._projects.pair_of, self._affected())):
                edits = self._edited.get(pair.new)
                outcomes = Outcomes(pair, known, edits.touched if edits else set())
                if edits or outcomes.calls.has_news:
                    self._search(outcomes)
        for search in self._searches.values():
            self._report(search)
        # A caller that only hands on a called pipeline's change has no new cause of its own.
        changed = (new for new, search in self._searches.items() if new in self._edited or search.has_own_change)
        news = [*changed, *self._projects.added]
        found = [each for new in news for each in self._findings.of(new, self._searches.get(new))]
        blamed = {each.cause.to_change for each in found}
        silenced = (each for search in self._searches.values() for each in silenced_fails(search))
        self._result.causes = causes_of([*found, *(each for each in silenced if each.cause.to_change not in blamed)])

    def _affected(self) -> dict[Pipeline, None]:
        """The edited pipelines and all that lead to them, each after those that it calls."""
        found: dict[Pipeline, None] = {}
        met = set[Pipeline]()
        for start in self._edited:
            path = [] if start in met else [(start, iter(self._callers(start)))]
            met.add(start)
            while path:
                caller = next((each for each in path[-1][1] if each not in met), None)
                if caller is None:
                    found[path.pop()[0]] = None
                else:
                    met.add(caller)
                    path.append((caller, iter(self._callers(caller))))
        return dict.fromkeys(reversed(found))

    def _search(self, outcomes: Outcomes) -> None:
        old, new = outcomes.pair.pipelines
        is_proved = old.system.family == new.system.family and new.system.differ.prove(outcomes)
        if not is_proved or outcomes.calls.open:
            from leafwise.analysis.diff.trial_search import VersionTrials

            if not VersionTrials(outcomes).run():
                outcomes.left.append("There were too many combinations of failures and conditions to try them all.")
        self._searches[new] = outcomes

    def _report(self, search: Outcomes) -> None:
        pair, changes = search.pair, self._result.changes
        self._result.left += [f"In '{pair.new.name}': {note}" for note in search.notes()]

        def versions(trial: Trial) -> tuple[Version, Version]:
            old, new = (Version(pair.pipelines[side], search.trials.scenario(side, trial)) for side in SIDES)
            return old, new

        examples = {own_path(pair.new, activity): example for activity, example in search.runs_only.items()}
        for at, change in enumerate(changes):
            is_ours = change.kind is ChangeKind.RUNS_DIFFERENTLY and change.new and change.new.pipeline is pair.new
            if is_ours and change.path in examples:
                side, trial = examples[change.path]
                when = circumstances(trial) or "nothing fails"
                text = f"{change.text} It {'now' if side else 'no longer'} runs when {when}."
                changes[at] = Change(change.kind, change.path, text, change.place, *versions(trial))
        for kind, trial in search.turns.items():
            self._result.turned.setdefault(kind, []).append(pair.new.name)
            was, now = ("fail", "succeeds") if kind is ChangeKind.NOW_HIDDEN else ("succeed", "fails")
            text = f"With no failure forced, the run used to {was}, and now {now}{_when(trial)}."
            changes.append(Change(ChangeKind.RUNS_DIFFERENTLY, "", text, pair.new.place, *versions(trial)))
        for flip in sorted(search.flips.values(), key=lambda each: (len(each.trial), each.defined.activity.order)):
            if not self._is_implied(flip, search):
                path, place = flip.defined.path, flip.defined.activity.place
                text = f"A failure of '{path}' {_CLAIMS[flip.kind]}{_when(flip.trial - {flip.failure})}."
                entry_points = self._entry_points(flip, pair.new)
                changes.append(
                    Change(flip.kind, path, text, place, *versions(flip.trial), entry_points, self._reason(flip, pair))
                )

    def _is_implied(self, flip: Flip, search: Outcomes) -> bool:
        """Whether a flip inside a call only repeats that of the call, or one that a called pipeline has by itself."""
        for call in flip.defined.callers():
            if call.activity.embedded:
                continue
            callee = called_by(call.activity, call.pipeline, self._projects.find)
            inner = self._searches.get(callee) if callee else None
            is_callees = inner is not None and (flip.kind, flip.defined.path[len(call.path) + 1 :]) in inner.flips
            if is_callees or (flip.kind, call.path) in search.flips:
                return True
        return False

    def _entry_points(self, flip: Flip, holder: Pipeline) -> tuple[str, ...]:
        """The pipelines that nothing calls or that a trigger starts, and in which a run shows the same flip."""
        shown = [
            pipeline
            for pipeline, search in self._searches.items()
            if pipeline is holder or flip.origin in search.divergences
        ]
        triggered = {pipeline for pipeline, _, _ in starts_of([each for each in shown if self._callers(each)])}
        return tuple(sorted(e.name for e in shown if e in triggered or not set(self._callers(e)) - {e}))

    def _reason(self, flip: Flip, pair: Pair) -> str | None:
        if flip.kind is not ChangeKind.NOW_HIDDEN or not self._projects.new.acceptances(pair.new):
            return None
        is_inside = any(flip.defined.callers())
        exploration = self._findings.explore(NEW, pair.new, Inherits.ALL if is_inside else Inherits.NONE)
        accepted = (
            (each for each in exploration.accepted if each.kind is FindingKind.HIDDEN_FAILURE) if exploration else ()
        )
        return next((each.reason for each in accepted if each.path == flip.defined.path), None)


def _when(trial: Trial) -> str:
    return f", when {circumstances(trial)}" if trial else ""
