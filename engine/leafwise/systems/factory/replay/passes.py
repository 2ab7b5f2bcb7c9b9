"""Telling which pass of a loop a row belongs to: by its input, by its hash, by what followed it, or by its time."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity, Pipeline, outward
from leafwise.model.status import FAILED, SUCCEEDED
from leafwise.runtime.edges import holds_on
from leafwise.runtime.record import ScopeRun
from leafwise.systems.factory.replay.inputs import InputPlan, Leaves
from leafwise.systems.factory.replay.pools import SLACK, Bucket, Pool, RecordedActivity
from leafwise.systems.factory.replay.rows import RecordedRun, row_key
from leafwise.systems.factory.rules.run_state import RunState
from leafwise.systems.factory.written import reads_item

_INSTANT = 0.002
_MOST_COMPARED = 100


@dataclass(slots=True, eq=False, repr=False)
class ReachedActivity:
    """An activity that is about to start or be skipped."""

    state: RunState
    activity: Activity
    path: str
    run: RecordedRun
    now: float
    """In seconds since 1970."""
    passes: tuple[ScopeRun, ...]
    """The passes that it is in, within its own pipeline, innermost first."""
    is_parallel: bool


class Passes:
    """Hands out rows. What one round of matching leaves over loosens the next."""

    def __init__(self) -> None:
        self.pools: dict[tuple[RecordedRun, Activity], Pool] = {}
        self.pinned: dict[str, RecordedActivity] = {}
        """By path, rows that are there although the rules would not have run their activity."""
        self._plans: dict[Activity, InputPlan] = {}
        self._hashes: dict[ScopeRun, str] = {}
        self._chances: dict[Pool, list[tuple[float, str, Bucket]]] = {}
        self._is_loose = False

    def plan(self, activity: Activity) -> InputPlan:
        return self._plans.get(activity) or self._plans.setdefault(activity, InputPlan(activity))

    def pool(self, run: RecordedRun, activity: Activity, pipeline: Pipeline) -> Pool:
        if (pool := self.pools.get((run, activity))) is None:
            containers = islice(outward(pipeline.locate(activity.name)), 1, None)
            in_loop = any(each.activity.role is Role.LOOP for each in containers)
            rows = run.rows.get(row_key(activity.name), [])
            pool = self.pools[run, activity] = Pool(rows, activity, in_loop)
        return pool

    def pool_at(self, site: ReachedActivity, activity: Activity | None = None) -> Pool:
        return self.pool(site.run, activity or site.activity, site.state.scope.frame.pipeline)

    def find(self, site: ReachedActivity, leaves: Leaves) -> tuple[RecordedActivity | None, bool]:
        """The execution of an activity that the rules start, and whether that is a guess."""
        pool = self.pools.get((site.run, site.activity)) or self.pool_at(site)
        if not site.passes or site.path in self.pinned:
            return self.pinned.get(site.path) or pool.everything.nearest("start", 0), site.is_parallel
        bucket = pool.fitting(leaves)
        if bucket is not pool.everything and len(bucket.all) == 1 and not bucket.all[0].is_taken:
            return bucket.all[0], False
        if hashed := self._by_hash(site, pool):
            return hashed, False
        if found := self._by_time(site, bucket):
            return found, site.is_parallel and len(bucket.all) > 1
        return _most_alike(pool.loose, leaves, site), site.is_parallel

    def take(self, site: ReachedActivity, execution: RecordedActivity) -> None:
        execution.is_taken = True
        if site.passes and execution.last.pass_hash:
            self._hashes.setdefault(site.passes[0], execution.last.pass_hash)

    def for_container(
        self, site: ReachedActivity, first: RecordedActivity, now: float, failed: bool
    ) -> RecordedActivity:
        """A container's rows have no telling input, so it takes the one that ends as its insides did."""
        pool = self.pool_at(site)
        if not site.passes or site.path in self.pinned:
            return first
        found = self._by_hash(site, pool) or pool.everything.nearest("end", now - _INSTANT, failed)
        if found and (site.is_parallel or found.start == first.start):
            return found
        if not first.is_taken:
            return first
        return pool.everything.nearest("end", now - _INSTANT) or first

    def pass_by(self, site: ReachedActivity) -> None:
        """Remember that an activity in a pass did not run, in case one of its rows is left over."""
        if (pool := self.pool_at(site)).executions:
            bucket = pool.fitting(self.plan(site.activity).computed(site.state))
            self._chances.setdefault(pool, []).append((site.now, site.path, bucket))

    def loosen(self) -> bool:
        """Prepare another round, if rows are left over that it could place."""
        left = {pool: [each for each in pool.executions if not each.is_taken] for pool in self._chances}
        if not any(left.values()):
            return False
        if self._is_loose:
            pins = {path: each for pool, rest in left.items() for path, each in self._pins(pool, rest)}
            if pins.keys() <= self.pinned.keys():
                return False
            self.pinned |= pins
        else:
            for pool, rest in left.items():
                pool.loose, self._is_loose = Bucket(rest), True
        for pool in self.pools.values():
            pool.reset()
        for each in self.pinned.values():
            each.is_taken = True
        self._hashes, self._chances = {}, {}
        return True

    def _pins(self, pool: Pool, left: list[RecordedActivity]) -> Iterator[tuple[str, RecordedActivity]]:
        """Give each row to the pass with its input, or else to the last that passed it by before it began."""
        chances = self._chances[pool]
        by_input = {bucket.all[0]: path for _, path, bucket in chances if len(bucket.all) == 1 < len(pool.executions)}
        chances = [each for each in chances if len(each[2].all) != 1 or len(pool.executions) == 1]
        for each in left:
            if each in by_input:
                yield by_input[each], each
            elif chances:
                yield chances.pop(max(bisect_right(chances, each.start, key=lambda c: c[0]) - 1, 0))[1], each

    def _by_hash(self, site: ReachedActivity, pool: Pool) -> RecordedActivity | None:
        if not pool.by_hash:
            return None
        scope = site.passes[0]
        if scope not in self._hashes:
            found = (self._only_row(site, other) for other in scope.branch.walk())
            if known := next((each.all[0].last.pass_hash for each in found if each and each.all), None):
                self._hashes[scope] = known
        bucket = pool.by_hash.get(self._hashes.get(scope, ""))
        return bucket.nearest("start", site.now - SLACK) if bucket else None

    def _by_time(self, site: ReachedActivity, bucket: Bucket) -> RecordedActivity | None:
        if not site.is_parallel:
            return bucket.nearest("start", site.now - SLACK)
        failed, deadline = self._hindsight(site) if len(bucket.all) > 1 else (None, None)
        for wanted in (failed, None):
            if deadline is not None and (found := bucket.nearest("end", deadline + _INSTANT, wanted, before=True)):
                return found
            if found := bucket.nearest("start", site.now - _INSTANT, wanted):
                return found
        return None

    def _hindsight(self, site: ReachedActivity) -> tuple[bool | None, float | None]:
        """Whether an activity failed, and by when it had ended, as the rows of its followers in this pass tell."""
        branch, failed, deadline = site.state.scope.branch, None, None
        for link in branch.graph.followers[branch.activities.index(site.activity)]:
            if (own := self._only_row(site, branch.activities[link.other])) is None:
                continue
            if own.all:
                deadline = min(deadline or own.all[0].start, own.all[0].start)
            is_sure = own.all or (failed is None and len(branch.graph.parents[link.other]) == 1)
            if is_sure and holds_on(link, FAILED) != holds_on(link, SUCCEEDED):
                failed = holds_on(link, FAILED) == bool(own.all)
        return failed, deadline

    def _only_row(self, site: ReachedActivity, other: Activity) -> Bucket | None:
        """Another activity's one row in this pass, or its lack of any. None if its input does not tell yet."""
        pool, leaves = self.pool_at(site, other), self.plan(other).computed(site.state, with_variables=False)
        bucket = pool.fitting(leaves)
        return bucket if reads_item(other) and pool.telling(leaves) and len(bucket.all) <= 1 else None


def _most_alike(loose: Bucket, leaves: Leaves, site: ReachedActivity) -> RecordedActivity | None:
    """Of the rows whose input fits no pass, the one that shares most words with this pass's."""
    first = loose.nearest("start", site.now - SLACK)
    if first is None or not site.is_parallel or len(loose.all) > _MOST_COMPARED:
        return first
    words = set(re.findall(r"\w+", " ".join(leaves.values())))
    free = [first, *islice((each for each in loose.all if not each.is_taken), _MOST_COMPARED)]
    return max(free, key=lambda each: len(words.intersection(re.findall(r"\w+", " ".join(each.leaves.values())))))
