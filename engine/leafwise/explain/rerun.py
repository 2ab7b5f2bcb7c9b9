"""What the answer says of a rerun: what may load twice, what is passed over, and what runs again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from leafwise.explain.reasons import MOST_FOLDED, Point, Reason, Topic, listed, named, past_tense, plain
from leafwise.model.activity_type import Role
from leafwise.model.spelling import counted
from leafwise.model.status import Tone
from leafwise.model.values import Value, preview
from leafwise.runtime.record import ActivityRun, Record, ScopeRun
from leafwise.runtime.secrets.masking import shown_output

if TYPE_CHECKING:
    from leafwise.model.replay import Difference, Gap
    from leafwise.runtime.rerunning import Rerun

_FEW_WARNINGS = 2


class RerunTeller:
    def __init__(self, record: Record, rerun: Rerun) -> None:
        self._rerun = rerun
        self.reused = [run for run in record.runs if run.reused]
        self._fresh = [run for run in record.runs if run.started and not run.reused]
        self.again = [run for run in self._fresh if (earlier := rerun.by_path.get(run.path)) and earlier.started]
        self.twice = dict(rerun.written_twice(record))

    def notes(self) -> list[Reason]:
        """What stands under the verdict: the warnings, and which rerun this is."""
        rerun = self._rerun
        start = f"from {named(rerun.target.path)}" if rerun.target else "from failed"
        counts = f"{counted(len(self.reused), 'activity', 'activities')} passed over, {len(self._fresh):,} run"
        text = f"{rerun.title} {start}, after a run that {past_tense(rerun.first.root.status)}: {counts}."
        return [*self.warnings[:_FEW_WARNINGS], Reason(Topic.RERUN, text)]

    @cached_property
    def warnings(self) -> list[Reason]:
        """The rerun's warnings, one for each cause."""
        by_cause: dict[str, list[ActivityRun]] = {}
        for run, cause in self.twice.items():
            by_cause.setdefault(cause, []).append(run)
        return [self._warning(runs, cause) for cause, runs in by_cause.items()]

    @cached_property
    def around_twice(self) -> set[ActivityRun | ScopeRun]:
        """The containers, calls, branches and passes that hold work which may load twice."""
        inner = [each for run in self.twice for each in (run, *run.enclosing())]
        return {each for run in inner for each in (run.scope, run.scope.owner) if each}

    def points(self) -> Iterator[Point]:
        if rest := self.warnings[_FEW_WARNINGS:]:
            line = Reason(Topic.RERUN, f"{counted(len(rest), 'more warning')} of data loaded twice", Tone.TOLERATED)
            yield Point(line, inside=lambda: map(Point, rest[:MOST_FOLDED]))
        replay = self._rerun.first.scenario.replay
        if replay and not replay.is_what_if and replay.differences:
            text = f"The first run differs from today's definition in {counted(len(replay.differences), 'place')}"
            yield _folded(text, replay.differences)
        if replay and replay.gaps:
            text = f"The record has {counted(len(replay.gaps), 'gap')}, so the real rerun may pass over more, or less"
            yield _folded(text, replay.gaps)
        if self.reused:
            line = Reason(Topic.RERUN, f"Passed over, with the old output: {_names(self.reused)}")
            yield Point(line, inside=lambda: (Point(self._passed_over(run)) for run in self.reused[:MOST_FOLDED]))
        if self.again:
            line = Reason(Topic.RERUN, f"Run again: {_names(self.again)}")
            yield Point(line, inside=lambda: (Point(self._run_again(run)) for run in self.again[:MOST_FOLDED]))

    def about(self, run: ActivityRun) -> Iterator[Reason]:
        if run.reused:
            yield self._passed_over(run)
        elif run in self.twice:
            yield self._warning([run], self.twice[run])
        elif run.started and (earlier := self._rerun.by_path.get(run.path)) and earlier.started:
            yield self._run_again(run)

    def to_value(self) -> dict[str, Value]:
        rerun = self._rerun
        return {
            "from": rerun.target.path if rerun.target else None,
            "firstStatus": rerun.first.root.status,
            "reused": [run.path for run in self.reused],
            "again": [run.path for run in self.again],
            "loadsTwice": [{"path": run.path, "text": self._warning([run], c).text} for run, c in self.twice.items()],
        }

    def _warning(self, runs: list[ActivityRun], cause: str) -> Reason:
        if self._rerun.by_path[runs[0].path].error:
            text = f"{_names(runs)} starts over, and {plain(cause)}"
        else:
            verb = "run" if len({run.name for run in runs}) > 1 else "runs"
            cause = (
                cause.replace("it follows", "they follow").replace("it was", "they were") if verb == "run" else cause
            )
            text = f"{_names(runs)}{_which(runs)} had succeeded and {verb} again, as {plain(cause)}"
        return Reason(Topic.RERUN, f"Data may be loaded twice: {text}.", Tone.TOLERATED, runs[0])

    def _passed_over(self, run: ActivityRun) -> Reason:
        output = plain(preview(shown_output(run), 60))
        return Reason(Topic.RERUN, f"{named(run.path)} is passed over, and keeps its output: {output}", None, run)

    def _run_again(self, run: ActivityRun) -> Reason:
        earlier = self._rerun.by_path[run.path]
        cause = self._rerun.causes.get(earlier) if run.activity.role is Role.WORK and not earlier.error else None
        text = f"{named(run.path)} {past_tense(earlier.status)} in the first run, and runs again"
        return Reason(Topic.RERUN, f"{text}{f', as {plain(cause)}' if cause else ''}.", None, run)


def _folded(text: str, findings: Sequence[Difference | Gap]) -> Point:
    inside = [Point(Reason(Topic.NOTE, plain(each.text))) for each in findings[:MOST_FOLDED]]
    return Point(Reason(Topic.RERUN, text, Tone.TOLERATED), inside=lambda: inside)


def _which(runs: list[ActivityRun]) -> str:
    """Say which passes are meant, if all ran in the same passes of one loop, or else how many runs."""
    if len(runs) == len({run.activity for run in runs}):
        return ""
    passes = list(dict.fromkeys(run.scope for run in runs))
    is_in_each = len(runs) == len(passes) * len({run.activity for run in runs})
    if is_in_each and len({each.owner for each in passes}) == 1 and passes[0].number is not None:
        return f" (passes {listed([str(each.number) for each in passes])})"
    return f" ({len(runs):,} runs)"


def _names(runs: list[ActivityRun]) -> str:
    return listed(list(dict.fromkeys(run.name for run in runs)), 3)
