"""The scenario entry for an activity's rows."""

from leafwise.model.activity_type import Role
from leafwise.model.pipeline import Activity
from leafwise.model.replay import Recorded
from leafwise.model.scenario import UNSET, ForcedError, Outcome, Override
from leafwise.model.status import CANCELLED, IN_PROGRESS, SKIPPED, SUCCEEDED, TIMED_OUT
from leafwise.systems.factory.replay.pools import RecordedActivity
from leafwise.systems.factory.replay.rows import ActivityRow

_NO_MESSAGE = "The record gives no message."


class Clock:
    """Turns recorded times into seconds on the run's clock."""

    def __init__(self, epoch: float) -> None:
        self.epoch = epoch

    def at(self, time: float) -> float:
        return round((time - self.epoch) * 1000) / 1000 if time > self.epoch else 0

    def recorded(self, execution: RecordedActivity) -> Recorded:
        row = execution.last
        status = SUCCEEDED if row.status == SKIPPED else row.status
        return Recorded(status, len(execution.rows), _error(row) if row.has_failed else None, self.at(row.end))

    def success(self, row: ActivityRow) -> Override:
        start, end = self.at(row.start), self.at(row.end)
        return Override(
            output=row.output, duration=end - start, start=start, recorded=Recorded(SUCCEEDED, 1, None, end)
        )

    def entry(self, activity: Activity, execution: RecordedActivity, *, is_given: bool) -> Override:
        """`is_given` says that the last attempt's result is data, and not something that the rules work out."""
        row, recorded = execution.last, self.recorded(execution)
        tries = tuple(map(self._attempt, execution.rows[:-1])) if recorded.attempts > 1 else ()
        is_cut_short = row.status in (CANCELLED, IN_PROGRESS)
        if is_given and not is_cut_short and (row.has_failed or activity.role is not Role.WORK):
            return Override(tries=(*tries, self._attempt(row)), recorded=recorded)
        start = self.at(row.start)
        is_timed = not (activity.branches or activity.role is Role.CALL or activity.kind.fails_on_purpose)
        return Override(
            output=row.output if is_given and row.output is not None and row.status != IN_PROGRESS else UNSET,
            duration=(recorded.end or 0) - start if is_timed and not activity.kind.sets_variables else None,
            start=start,
            tries=tries,
            recorded=recorded,
        )

    def _attempt(self, row: ActivityRow) -> Override:
        start = self.at(row.start)
        return Override(
            Outcome.TIMEOUT if row.status == TIMED_OUT else Outcome.FAIL if row.has_failed else Outcome.SUCCEED,
            error=_error(row) if row.has_failed else None,
            output=UNSET if row.output is None else row.output,
            duration=self.at(row.end) - start,
            start=start,
        )


def _error(row: ActivityRow) -> ForcedError:
    code, message, *_ = row.error or ForcedError()
    return ForcedError(code or row.status, message or ("It was cancelled." if row.status == CANCELLED else _NO_MESSAGE))
