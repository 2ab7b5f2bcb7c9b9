"""What the runtime asks of local files and databases."""

from __future__ import annotations

from typing import Protocol


class LocalData(Protocol):
    def is_bound(self, name: str) -> bool: ...
