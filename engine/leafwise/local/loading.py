"""A DataFlow: rows stream from a file or a table into a table, and are committed batch by batch."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, count, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from leafwise.local import numbers, writers
from leafwise.local.database import Database
from leafwise.local.delimited import Delimited, open_delimited
from leafwise.local.tables import Column, columns_of, count_rows, require_table
from leafwise.model.values import Value
from leafwise.runtime.data import DataError, Fault, Load, Loaded, Occasion
from leafwise.runtime.sql_text import quoted

_SECONDS_PER_ROW = 1e-4
"""Added to the time limit, so that a long load is not taken for an endless one."""
_ROWS_PER_CALL = 10_000


class SourceFile(NamedTuple):
    copy: Path
    shown: Path


class Loader:
    def __init__(self, load: Load, target: Database, occasion: Occasion) -> None:
        self._load, self._target, self._occasion = load, target, occasion
        self._read = self._committed = self._inserted = self._updated = 0
        self._updates = count()
        self._file: Delimited | None = None
        self._numbers: numbers.Numbers | None = None

    def run(self, source: Database | SourceFile | DataError) -> Loaded:
        """A source that is an error is raised only after the preload SQL, which runs first."""
        error = None
        try:
            with self._target.session(self._occasion), ExitStack() as stack:
                self._target.execute(self._load.preload)
                self._target.connection.commit()
                names, rows = self._open(source, stack)
                self._write(names, rows)
        except DataError as raised:
            error = self._placed(raised)
        remark = self._numbers.remark if self._numbers else ""
        return Loaded(self._read, self._committed, self._inserted, self._updated, remark, error)

    def _open(self, source: Database | SourceFile | DataError, stack: ExitStack) -> tuple[list[str], Iterable[Value]]:
        if isinstance(source, DataError):
            raise source
        if isinstance(source, SourceFile):
            self._file = stack.enter_context(open_delimited(*source, self._load.source))
            self._numbers = numbers.Numbers(self._file, self._load.decimal_separator)
            self._target.connection.create_function(numbers.FUNCTION, 1, self._numbers)
            return self._file.columns, self._file
        # The rows are set aside first: the load may change its own source, and a view may have no end.
        spool = stack.enter_context(closing(Database())).connection
        with ExitStack() as reading:
            if source is not self._target:
                reading.enter_context(source.session(self._occasion))
            table = require_table(source, self._load.source.table, self._load.source.schema)
            with source.guarded(), closing(source.connection.execute(f"select * from {quoted(table)}")) as cursor:
                names = [column[0] for column in cursor.description]
                spool.execute(f"create table spool ({', '.join(f'c{index}' for index in range(len(names)))})")
                spool.execute("begin")
                spool.executemany(f"insert into spool values ({','.join('?' * len(names))})", cursor)
        return names, spool.execute("select * from spool")

    def _write(self, names: Sequence[str], rows: Iterable[Value]) -> None:
        load, target = self._load, self._target
        table = require_table(target, load.table)
        if not names:
            return
        columns = columns_of(target, table)
        filled = [writers.match_column(name, columns, table) for name in names]
        if len(set(filled)) < len(filled):
            raise DataError(Fault.SQL, f"two columns of the source mean the same column of {table}; remove one")
        key = writers.key_of(load, table, columns, filled)
        target.connection.create_function(writers.COUNT_UPDATE, 0, self._updates.__next__)
        before = count_rows(target, table) if key else 0
        try:
            with writers.writer(target, load.mode, table, filled, key) as insert, target.guarded():
                self._batches(f"{insert} values ({', '.join(self._cells(filled))})", iter(rows))
        finally:
            self._inserted = count_rows(target, table) - before if key else self._committed

    def _cells(self, filled: Sequence[Column]) -> Iterator[str]:
        for number, column in enumerate(filled, 1):
            yield self._numbers.sql(f"?{number}", column.type) if self._numbers else f"?{number}"

    def _batches(self, insert: str, rows: Iterator[Value]) -> None:
        load, connection, numbering = self._load, self._target.connection, count()
        most = None if load.stop_after is None else min(load.stop_after, sys.maxsize)
        rows = map(itemgetter(0), zip(islice(rows, most), numbering, strict=False))
        try:
            for commits, first in enumerate(rows):
                connection.execute("begin")
                size = self._batch(insert, chain([first], rows))
                if size < load.rows_per_commit and most is not None:
                    break
                connection.commit()
                self._committed += size
                self._updated = next(self._updates) - commits
        finally:
            connection.rollback()
            self._read = next(numbering)

    def _batch(self, insert: str, rows: Iterator[Value]) -> int:
        """Write the rows of one commit, and tell how many there were."""
        size = 0
        while wanted := min(self._load.rows_per_commit - size, _ROWS_PER_CALL):
            self._target.deadline += wanted * _SECONDS_PER_ROW
            numbering = count()
            self._target.connection.executemany(insert, map(itemgetter(0), zip(islice(rows, wanted), numbering)))  # noqa: B905
            size += (written := next(numbering))
            if written < wanted:
                break
        return size

    def _placed(self, error: DataError) -> DataError:
        """An error of the database names the line that caused it."""
        if self._numbers and self._numbers.error:
            return self._numbers.error
        if self._file is None or error.fault is not Fault.SQL:
            return error
        return DataError(error.fault, f"{self._file.where}: {error.message}", error.number)
