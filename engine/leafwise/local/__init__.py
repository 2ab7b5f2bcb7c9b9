"""Real files and SQLite, behind the interface in `leafwise.runtime.data`. docs/data.md is the manual."""

from leafwise.local.scratch import Scratch
from leafwise.local.tables import Table

__all__ = ["Scratch", "Table"]
