"""Numbers as spreadsheets write them. SQLite would keep `12,50` as text in a column of numbers, without a word."""

from __future__ import annotations

import re
from sqlite3 import SQLITE_MISMATCH

from leafwise.local.delimited import Delimited
from leafwise.model.values import shorten
from leafwise.runtime.data import DataError, Fault

FUNCTION = "leafwise_number"

_NUMBER_TYPES = re.compile(r"INT(EGER|\d)?\b(?<!POINT)|REAL|FLOAT|DOUBLE|\bNUM|DECIMAL|MONEY", re.IGNORECASE)
_SPACES = " '’\u00a0\u202f"
_SPELLINGS = {
    point: re.compile(
        rf"[-+]?(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}{_SPACES}][0-9]{{2,3}})*[{group}{_SPACES}][0-9]{{3}})"
        rf"(?:[{point}][0-9]*)?(?:[eE][-+]?[0-9]+)?"
    )
    for point, group in (".,", ",.")
}


class Numbers:
    """Reads the cells of one file that go into columns of numbers."""

    def __init__(self, file: Delimited, separator: str) -> None:
        self.error: DataError | None = None
        """Why the function failed, as sqlite3 does not pass that on."""
        self._file = file
        self._given = separator
        self._has_commas = False
        self._doubtful = ""
        """A number like 1.234, which was read as a fraction."""

    def sql(self, cell: str, declared: str) -> str:
        """An expression for a cell's value. A plain number does not leave SQLite."""
        if not _NUMBER_TYPES.search(declared):
            return f"nullif({cell}, '')"
        is_plain = f"cast({cell} as numeric) = {cell}"
        if self._given == ",":
            is_plain += f" and not instr({cell}, '.')"
        elif not self._given and self._file.delimiter != ",":
            is_plain += f" and substr({cell}, -4, 1) <> '.'"
        return f"case when {is_plain} then {cell} else {FUNCTION}({cell}) end"

    def __call__(self, cell: str) -> str | None:
        try:
            return self._read(cell.strip()) if cell.strip() else None
        except DataError as error:
            self.error = error
            raise

    def _read(self, text: str) -> str:
        points = [point for point in self._given or ".," if _SPELLINGS[point].fullmatch(text)]
        if not (points and any(map(str.isdigit, text))):
            # Any other database would refuse it, so this is an error of the database.
            fix = "save it as a plain number, or remove the row if it holds totals or units"
            raise DataError(
                Fault.SQL, f"'{shorten(text, 40)}' does not fit a column of numbers; {fix}", SQLITE_MISMATCH
            )
        if len(points) == 2 and "," in text:
            raise self._ambiguous(text)
        if len(points) == 2 and "." in text:
            self._doubtful = text
        self._has_commas |= points == [","]
        if self._has_commas and self._doubtful:
            raise self._ambiguous(self._doubtful)
        return re.sub(f"[^-+0-9eE{points[0]}]", "", text).replace(",", ".")

    def _ambiguous(self, text: str) -> DataError:
        fix = 'give the DataFlow a decimalSeparator of "," or "."'
        return self._file.fault(f"'{text}' could be a fraction or have a thousands separator", fix)
