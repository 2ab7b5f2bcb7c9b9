"""The local tables, as they are at the cursor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len

from leafwise.model.problems import InputError
from leafwise.model.spelling import counted
from leafwise.model.text import printable
from leafwise_tui.panels.base import RowPanel
from leafwise_tui.widgets.styles import StyledText
from leafwise_tui.widgets.wrapping import cut

if TYPE_CHECKING:
    from leafwise.local import Table

_WIDEST_COLUMN = 28
_MOST_INLINE = 4
_NO_DATA = " No local database is bound. Name one under `data`, here or in a scenario."


class DataPanel(RowPanel):
    _rows: Sequence[Sequence[StyledText]] = ()
    _at: tuple[object, int] | None = None

    def count(self) -> int:
        return len(self._rows)

    def draw(self, index: int, width: int) -> Sequence[StyledText]:
        return self._rows[index]

    def sync(self) -> None:
        data, cursor = self.debugger.computed.data, self.debugger.cursor
        at = (data, data.position_at(cursor) if data else 0)
        if at == self._at:
            return
        self._at = at
        try:
            tables = data.tables_at(cursor) if data and data.has_databases else None
            self._rows = [[(_NO_DATA, "dim")]] if tables is None else list(_laid_out(tables))
        except InputError as error:
            self._rows = [[(f" {problem}", "bad")] for problem in error.problems]
        self.set_subtitle("D next run on this data  Z reset" if data and data.has_databases else "")
        self.choose(self.chosen)


def _laid_out(tables: list[Table]) -> Iterator[list[StyledText]]:
    """Lay out the smallest table first, so that a status table is not buried under the rows that it is about."""
    for table in sorted(tables, key=lambda each: each.count):
        repeats = f"  {counted(table.duplicates, 'duplicate')}" if table.duplicates else ""
        title: list[StyledText] = [
            (f" {table.database}.{table.name}", "heading"),
            (f"  {counted(table.count, 'row')}", "plain"),
            (repeats, "bold bad"),
        ]
        cells = [[cut(printable(_text(each)), _WIDEST_COLUMN) for each in row] for row in (table.columns, *table.rows)]
        if table.count == 1 and len(table.columns) <= _MOST_INLINE:
            for name, value in zip(*cells, strict=True):
                title += [(f"  {name} ", "dim"), (value, "plain")]
            yield title
            continue
        yield title
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
            yield [("   " + "  ".join(padded), "plain" if number else "dim")]
        if table.count > len(table.rows):
            yield [(f"   … and {table.count - len(table.rows):,} more", "dim")]


def _text(value: object) -> str:
    return "NULL" if value is None else str(value)[: 4 * _WIDEST_COLUMN]
