"""What the answer says of a replay: whether the rules agree with the record, and what the record lacks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from leafwise.explain.reasons import MOST_FOLDED, Point, Reason, Topic, named, plain
from leafwise.model.activity_type import Role
from leafwise.model.spelling import counted
from leafwise.model.status import Tone
from leafwise.runtime.record import ActivityRun, Record

if TYPE_CHECKING:
    from leafwise.model.pipeline import Activity
    from leafwise.model.replay import Difference, Gap, Replay

_FEW_GAPS = 3


class ReplayTeller:
    def __init__(self, record: Record, replay: Replay) -> None:
        self._record, self._replay = record, replay

    @cached_property
    def unplaced_failures(self) -> list[Difference]:
        return [each for each in self._replay.differences if each.is_unplaced_failure]

    def _lifted_failures(self) -> list[Reason]:
        """The work that really failed, and that a what-if only assumes to succeed."""
        found: dict[Activity, Reason] = {}
        for each in self._record.assumptions if self._replay.is_what_if else ():
            run, recorded = each.run, self._replay.recorded(each.run.path)
            if recorded and recorded.error and run.activity.role is Role.WORK and not (run.error or run.forced):
                why = "a retry" if run.attempts > recorded.attempts else "its changed input"
                text = f"{named(run.path)} failed in the real run. That {why} mends it is only assumed."
                found.setdefault(run.activity, Reason(Topic.REPLAY, text, Tone.TOLERATED, run))
        return list(found.values())

    def headline(self) -> Reason:
        """One sentence, to stand under the verdict."""
        replay, status = self._replay, self._record.root.status
        if replay.is_what_if:
            real = replay.ending.status if replay.ending else None
            was = f" The real run's status was {'also ' * (real == status)}{real}." if real else ""
            return Reason(Topic.REPLAY, f"A what-if on the recorded run's data.{was}")
        if replay.differences:
            first = self._told(replay.differences[0])
            return first._replace(marked=f"The record wins, but it differs: {first.marked}")
        reach = ", as far as the record goes" * bool(replay.gaps)
        return Reason(Topic.REPLAY, f"A replay of {self._record.epoch:%Y-%m-%d %H:%M} UTC. The rules agree{reach}.")

    def points(self) -> Iterator[Point]:
        replay = self._replay
        rest = replay.differences[0 if replay.is_what_if else 1 :]
        # What failed is what people look for, so it is not folded away.
        failures = [each for each in self.unplaced_failures[:_FEW_GAPS] if each in rest]
        yield from (Point(self._told(each)) for each in failures)
        yield from map(Point, self._lifted_failures()[:_FEW_GAPS])
        if rest := [each for each in rest if each not in failures]:
            noun = "difference" if replay.is_what_if else "more difference"
            line = Reason(Topic.REPLAY, f"{counted(len(rest), noun)} from the record", Tone.TOLERATED)
            yield Point(line, inside=lambda: (Point(self._told(each)) for each in rest[:MOST_FOLDED]))
        shown = _FEW_GAPS + (len(replay.gaps) == _FEW_GAPS + 1)
        yield from (Point(self._told(gap)) for gap in replay.gaps[:shown])
        if gaps := replay.gaps[shown:]:
            line = Reason(Topic.NOTE, f"{len(gaps):,} more gaps in the record", Tone.TOLERATED)
            yield Point(line, inside=lambda: (Point(self._told(each)) for each in gaps[:MOST_FOLDED]))

    def about(self, run: ActivityRun) -> Iterator[Reason]:
        found = self._differences_by_path.get(run.path, ())
        return (Reason(Topic.REPLAY, plain(each.text), Tone.TOLERATED, run) for each in found)

    def _told(self, finding: Difference | Gap) -> Reason:
        return Reason(Topic.REPLAY, plain(finding.text), Tone.TOLERATED, self._runs.get(finding.path))

    @cached_property
    def _runs(self) -> dict[str, ActivityRun]:
        paths = {each.path for each in self._replay.differences[:MOST_FOLDED]}
        paths |= {each.path for each in self._replay.gaps[:MOST_FOLDED]}
        runs = self._record.runs if any(paths) else ()
        return {path: run for run in runs if (path := run.path) in paths}

    @cached_property
    def _differences_by_path(self) -> dict[str, list[Difference]]:
        found: dict[str, list[Difference]] = {}
        for each in self._replay.differences:
            found.setdefault(each.path, []).append(each)
        return found
