"""Keeping Python's cycle collector out of work that makes many objects and frees few."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """It would only walk the same live objects again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def age_everything() -> None:
    """Move all objects to the oldest generation without walking them, so that only a full collection ever will."""
    gc.freeze()
    gc.unfreeze()


def resume_collecting() -> None:
    age_everything()
    gc.enable()
