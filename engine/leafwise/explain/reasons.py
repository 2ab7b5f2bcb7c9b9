"""A reason, and the small grammar that reasons share."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from leafwise.model.graph import Condition
from leafwise.model.scenario import FORCED_MESSAGE, Outcome
from leafwise.model.spelling import joined
from leafwise.model.status import INACTIVE, Tone
from leafwise.model.values import shorten
from leafwise.runtime.record import ActivityRun, Assumption, PipelineRun

MOST_FOLDED = 200
"""How many points a line opens to."""
FORCED_TO = {Outcome.FAIL: "fail", Outcome.SKIP: "be skipped", Outcome.SUCCEED: "succeed", Outcome.TIMEOUT: "time out"}

# Control characters cannot clash with a user's text, which is never shown with any.
_OPEN, _CLOSE = "\x02", "\x03"
_MARKS = re.compile(f"[{_OPEN}{_CLOSE}]")

_VERBS = {
    "succeeded": ("succeeded", "will succeed"),
    "failed": ("failed", "will fail"),
    "skipped": ("was skipped", "will be skipped"),
    "timedout": ("timed out", "will time out"),
    "inactive": ("is inactive", "is inactive"),
    "inprogress": ("does not end", "does not end"),
    "completed": ("completed", "will complete"),
    "completedwitherrors": ("completed with errors", "will complete with errors"),
    "failedwithterminalerror": ("failed with a terminal error", "will fail with a terminal error"),
    "terminated": ("was terminated", "will be terminated"),
    "cancelled": ("was cancelled", "will be cancelled"),
    "canceled": ("was cancelled", "will be cancelled"),
}
_NEEDS = {
    Condition.SUCCEEDED: "succeed",
    Condition.FAILED: "fail",
    Condition.SKIPPED: "be skipped",
    Condition.COMPLETED: "succeed or fail",
}


class Topic(Enum):
    VERDICT = "verdict"
    HEADING = "heading"
    LEAF = "leaf"
    """What decides the status: a leaf, or whatever takes its place under another system's rules."""
    CAUSE = "cause"
    SKIP = "skip"
    ABSORBED = "absorbed"
    PATTERN = "pattern"
    NOT_REACHED = "not reached"
    ASSUMPTION = "assumption"
    TURNED = "turned"
    REPLAY = "replay"
    RERUN = "rerun"
    NOTE = "note"


class Reason(NamedTuple):
    topic: Topic
    marked: str
    """The sentence, with its names marked by `named`."""
    tone: Tone | None = None
    run: ActivityRun | None = None
    """The activity that it is about."""
    depth: int = 0
    pattern: str | None = None
    """The path of the activity that it is about, where that has no run."""
    assumption: Assumption | None = None

    @property
    def text(self) -> str:
        return plain(self.marked)

    def pieces(self) -> list[tuple[str, bool]]:
        """The sentence in pieces, each with whether it is a name."""
        return [(piece, bool(index % 2)) for index, piece in enumerate(_MARKS.split(self.marked)) if piece]


class Point(NamedTuple):
    """One line of an answer."""

    line: Reason
    notes: tuple[Reason, ...] = ()
    """What is always shown under it."""
    inside: "Callable[[], Iterable[Point]] | None" = None
    """Gives the points that show when this one is opened."""
    state: str = ""
    """For a leaf's row, whose line is its name: how the leaf ends."""
    decided_by: Reason | None = None


class Why(NamedTuple):
    """One entry of a run's `why`."""

    leaf: str
    status: str
    decided_by: list[str]
    ok: bool
    text: str


def named(name: str) -> str:
    return f"{_OPEN}{plain(name).strip()}{_CLOSE}"


def plain(marked: str) -> str:
    return _MARKS.sub("", marked)


def listed(names: Sequence[str], most: int = 4, word: str = "and") -> str:
    """`A`, `A and B`, `A, B, C and 7 more`."""
    shown = [named(name) for name in (names if len(names) <= most else names[: most - 1])]
    if len(names) > most:
        shown.append(f"{len(names) - most + 1:,} more")
    return joined(shown, word)


def tense(run: ActivityRun, cursor: int, past: str, future: str) -> str:
    return past if run.ended <= cursor else future


def past_tense(status: str) -> str:
    return _verbs(status)[0]


def outlook(status: str) -> str:
    return _verbs(status)[1]


def _verbs(status: str) -> tuple[str, str]:
    return _VERBS[status.replace("_", "").lower()]


def ended(run: ActivityRun, cursor: int) -> str:
    """How a run turns out, as a verb in the tense that suits the cursor: `failed (forced)`, `will be skipped`."""
    verb = tense(run, cursor, *_verbs(run.status))
    remarks = [f"marked as {run.activity.inactive_as}"] if run.status == INACTIVE else []
    if run.forced or (run.error and run.error.forced):
        remarks.append("forced")
    if run.retries:
        remarks.append(f"{run.attempts} attempts")
    return f"{verb} ({', '.join(remarks)})" if remarks else verb


def needs(conditions: Iterable[Condition]) -> str:
    """What an edge asks of its upstream: `succeed`, `fail or be skipped`."""
    return " or ".join(_NEEDS[condition] for condition in conditions)


def quoted_error(run: ActivityRun | PipelineRun, most: int = 400) -> str:
    """The error as a sentence to follow another, unless it adds nothing."""
    error = run.error
    if error is None or error.cause or (error.forced and error.message == FORCED_MESSAGE):
        return ""
    if error.reason:
        return f" {shorten(' '.join(plain(error.reason).split()), 400)}"
    message = " ".join(plain(error.shown).split())
    # Our own messages end with the fix, so `most` is only for what is quoted.
    if error.code in ("InvalidTemplate", "Timeout"):
        return f" {shorten(message, 400)}"
    return f" Its error: “{shorten(message, most)}”"
