"""What an import has to tell: its differences, gaps and guesses."""

from leafwise.explain.reasons import listed, plain
from leafwise.model.replay import Difference, Gap
from leafwise.model.spelling import counted
from leafwise.model.status import CANCELLED, IN_PROGRESS, NOT_RUN
from leafwise.model.values import MASK, preview
from leafwise.runtime.replaying import differing
from leafwise.systems.factory.replay.fields import DAMAGED, SECURE
from leafwise.systems.factory.replay.rows import RecordedRun

NO_OUTPUT, GUESSED, NO_CHILD, PASSED_OVER, STALE = "no output", "guessed", "no child", "passed over", "stale"
GUESS = "Its input does not tell its rows apart, so this pass's row is a guess from their times."

_GAPS = {
    SECURE: "The record masks the secure output of {}, so that is unknown.",
    DAMAGED: "The output of {} was damaged or cut short when it was saved, so those parts are unknown. "
    "In PowerShell, give ConvertTo-Json -Depth 100.",
    NO_OUTPUT: "The record has no output for {}, so that is unknown.",
    GUESSED: "Which pass each row of {} belongs to is a guess, as their inputs do not tell.",
    NO_CHILD: "The child run of {} has no record here, or no definition, so the call shows as one step.",
    PASSED_OVER: "This run passed over {}, as a rerun does; that shows as succeeded.",
    STALE: "The row of {} was saved before it ended, so its result is unknown.",
}


class ReplayNotes:
    def __init__(self) -> None:
        self._differences: list[tuple[float, Difference]] = []
        self._gaps: list[Gap] = []
        self._by_kind: dict[str, dict[str, str]] = {}

    @property
    def differences(self) -> list[Difference]:
        return [each for _, each in sorted(self._differences, key=lambda pair: pair[0])]

    @property
    def gaps(self) -> list[Gap]:
        grouped = (
            Gap(next(iter(paths.values())), _GAPS[kind].format(plain(listed([f"'{name}'" for name in paths], 3))))
            for kind, paths in self._by_kind.items()
        )
        return [*dict.fromkeys(self._gaps), *grouped]

    def differ(self, time: float, difference: Difference) -> None:
        self._differences.append((time, difference))

    def differ_in(self, time: float, path: str, what: str, recorded: str, simulated: str) -> None:
        text = f"'{path}' is recorded with {what} {recorded}, but today's definition gives {simulated}."
        self.differ(time, Difference(path, recorded, simulated, text))

    def differ_in_input(self, time: float, path: str, key: str, recorded: str, simulated: str, secret: bool) -> None:
        if secret:
            text = f"'{path}' is recorded with another input than today's definition gives. Both are secret."
            self.differ(time, Difference(path, MASK, MASK, text))
            return
        # Long texts are shown from shortly before where they part.
        same = next((i for i, pair in enumerate(zip(recorded, simulated, strict=False)) if pair[0] != pair[1]), None)
        start = min(len(recorded), len(simulated)) if same is None else same
        cut = start - 20 if start > 50 else 0
        both = (preview("…" * bool(cut) + each[cut:], 80) for each in (recorded, simulated))
        self.differ_in(time, path, f"the {key.removeprefix('.')}", *both)

    def unplaced(self, time: float, path: str, status: str, count: int, is_defined: bool) -> None:
        reason = "there is no such activity" if not is_defined else f"no pass fits {counted(count, 'row')} of it"
        self.differ(time, differing(path, status, NOT_RUN, "" if is_defined and count == 1 else reason))

    def lacks(self, kind: str, name: str, path: str) -> None:
        self._by_kind.setdefault(kind, {}).setdefault(name, path)

    def gap(self, path: str, text: str) -> None:
        self._gaps.append(Gap(path, text))

    def describe(self, run: RecordedRun, status: str | None, path: str) -> None:
        """Say what a run's record lacks as a whole."""
        whose = f"the child run of '{path}'" if path else "the run"
        unknown = "so what has no row is unknown"
        if not run.rows:
            self.gap(path, f"The record has no activity rows for {whose}, {unknown}. Check the query's time window.")
        elif run.lacks_rows:
            self.gap(path, f"A page of {whose} is missing, {unknown}. Save pages until one has no continuation token.")
        if status == IN_PROGRESS:
            self.gap(path, f"The record was saved before {whose} had finished.")
        elif status == CANCELLED:
            self.gap(path, f"{whose[0].upper()}{whose[1:]} was cancelled, so what had not started shows as skipped.")
