"""Statuses in each system's own words, and what they have in common."""

from __future__ import annotations

from enum import Enum

SUCCEEDED = "Succeeded"
FAILED = "Failed"
SKIPPED = "Skipped"
TIMED_OUT = "TimedOut"
INACTIVE = "Inactive"
IN_PROGRESS = "InProgress"


class Tone(Enum):
    """How a status reads at a glance. The value is its glyph."""

    GOOD = "✓"
    BAD = "✗"
    SKIPPED = "⊘"
    TOLERATED = "!"
    RUNNING = "◐"
    PENDING = "○"
    ABSENT = "·"


_TONES = {
    **dict.fromkeys((SUCCEEDED, "COMPLETED"), Tone.GOOD),
    **dict.fromkeys((FAILED, TIMED_OUT, "FAILED", "FAILED_WITH_TERMINAL_ERROR", "TIMED_OUT", "TERMINATED"), Tone.BAD),
    **dict.fromkeys((SKIPPED, INACTIVE, "SKIPPED", "CANCELED"), Tone.SKIPPED),
    **dict.fromkeys((IN_PROGRESS, "IN_PROGRESS", "RUNNING"), Tone.RUNNING),
    "COMPLETED_WITH_ERRORS": Tone.TOLERATED,
}


def tone_of(status: str) -> Tone:
    return _TONES[status]


def known_statuses() -> list[str]:
    return list(_TONES)
