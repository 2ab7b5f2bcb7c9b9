"""An activity of the definition, with the containers and calls on the way to it. Passes are not told apart."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from leafwise.model.paths import Segment
from leafwise.model.pipeline import Activity, Branch, FindPipeline, Pipeline, Role, called_by
from leafwise.runtime.record import ActivityRun


class Spot(NamedTuple):
    activity: Activity
    branch: Branch
    pipeline: Pipeline
    segments: tuple[Segment, ...]
    owner: Spot | None

    @property
    def path(self) -> str:
        return path_of(self.segments, self.activity)

    @property
    def position_in_branch(self) -> int:
        return self.branch.activities.index(self.activity)

    def sibling(self, index: int) -> Spot:
        return self._replace(activity=self.branch.activities[index])

    def callers(self) -> Iterator[Spot]:
        """The calls that it runs in, innermost first."""
        spot = self
        while spot.owner is not None:
            if spot.branch is spot.pipeline.body:
                yield spot.owner
            spot = spot.owner


def path_of(segments: tuple[Segment, ...], activity: Activity) -> str:
    return "".join([f"{segment.name}/" for segment in segments]) + activity.name


def path_in_any_pass(run: ActivityRun) -> str:
    return path_of(run.scope.segments, run.activity)


def spot_of(run: ActivityRun) -> Spot:
    scope = run.scope
    owner = spot_of(scope.owner) if scope.owner else None
    return Spot(run.activity, scope.branch, run.frame.pipeline, scope.segments, owner)


def spots_in(pipeline: Pipeline, find: FindPipeline, caller: Spot | None = None) -> Iterator[Spot]:
    """Those that are active, each before its insides. A pipeline that calls itself is gone through once."""

    def within(branch: Branch, segments: tuple[Segment, ...], owner: Spot | None) -> Iterator[Spot]:
        for activity in branch.activities:
            if activity.inactive_as is not None:
                continue
            yield (spot := Spot(activity, branch, pipeline, segments, owner))
            inner = (*segments, Segment(activity.name, True)) if activity.role is Role.LOOP else segments
            for body in activity.branches:
                yield from within(body, inner, spot)
            child = called_by(activity, pipeline, find) if activity.role is Role.CALL else None
            if child and all(each.pipeline is not child for each in (spot, *spot.callers())):
                yield from spots_in(child, find, spot)

    return within(pipeline.body, (*caller.segments, Segment(caller.activity.name)) if caller else (), caller)
