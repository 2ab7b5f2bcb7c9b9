"""Where the cursor stops after a step. A stop is just before an activity starts, or the end."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import chain

from leafwise.model.activity_type import Role
from leafwise.model.scenario import Outcome
from leafwise.runtime.record import ActivityRun, EventKind, Record


class Stops:
    """The stops of one run. Each kind of step takes a cursor and gives the one that it leads to."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.end = len(record.events)
        self.all: list[int] = []
        self.by_name: dict[str, list[ActivityRun]] = {}
        self._by_owner: dict[ActivityRun | None, list[int]] = {}
        for run in record.runs:
            if run.started:
                self.all.append(run.began - 1)
                self.by_name.setdefault(run.activity.name, []).append(run)
                self._by_owner.setdefault(run.scope.owner, []).append(run.began - 1)
        self.first = self.all[0] if self.all else self.end

    def next_run(self, cursor: int) -> ActivityRun | None:
        """The activity that the cursor is paused before, if it is at a stop."""
        if cursor < self.end and self.record.events[cursor][0] is EventKind.START:
            return self.record.events[cursor][2]
        return None

    def run_at(self, cursor: int) -> ActivityRun | None:
        """The activity that runs next, or between stops, the one that something just happened to."""
        if cursor >= self.end:
            return None
        return self.next_run(cursor) or self.record.events[max(cursor - 1, 0)][2]

    def into(self, cursor: int) -> int:
        return self._after(self.all, cursor)

    def over(self, cursor: int) -> int:
        """Find the next stop that is in no container other than those around the cursor."""
        return min(self._after(stops, cursor) for stops in self._levels(cursor))

    def out(self, cursor: int) -> int:
        run = self.run_at(cursor)
        container = run and run.scope.owner
        if not container:
            return self.end
        # A call that does not wait, and a Conductor fork or decision, end long before their insides do.
        insides = () if container.activity.role is Role.LOOP else container.children
        ends = (each.ended for each in insides if each.end is not None)
        left = max(cursor + 1, min(container.ended, self.end), *ends) - 1
        return min(self._after(stops, left) for stops in list(self._levels(cursor))[1:])

    def back_into(self, cursor: int) -> int:
        return self._before(self.all, cursor)

    def back_over(self, cursor: int) -> int:
        return max(self._before(stops, cursor) for stops in self._levels(cursor))

    def at_or_after(self, cursor: int) -> int:
        return self._after(self.all, cursor - 1)

    def _levels(self, cursor: int) -> Iterator[list[int]]:
        run = self.run_at(cursor)
        return (self._by_owner.get(owner, []) for owner in (*(run.enclosing() if run else ()), None))

    def _after(self, stops: list[int], cursor: int) -> int:
        index = bisect_right(stops, cursor)
        return stops[index] if index < len(stops) else self.end

    def _before(self, stops: list[int], cursor: int) -> int:
        index = bisect_left(stops, cursor)
        return stops[index - 1] if index else self.first


def failed_of_itself(run: ActivityRun) -> bool:
    """Whether a failure began at this run, and not inside it."""
    return run.error is not None and run.error.cause is None


def cause_of(record: Record) -> ActivityRun | None:
    """Find where the run's failure began, or else what was forced to fail or to be skipped."""
    if record.root.error and (failure := record.root.body.failure or next(reversed(record.failures), None)):
        return failure.causes()[-1]
    forced = (run for run in chain(record.failures, record.runs) if run.forced)
    return next((run for run in forced if run.forced in (Outcome.FAIL, Outcome.SKIP)), None)
