"""The three ways of writing a row, each as one statement, so that SQLite does the work for each row."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from leafwise.local.database import Database
from leafwise.local.tables import Column
from leafwise.model.spelling import suggest
from leafwise.runtime.data import DataError, Fault, Load
from leafwise.runtime.sql_text import quoted

COUNT_UPDATE = "leafwise_updated"
"""The SQL function that is called for each row that updates the table."""


def match_column(written: str, columns: Sequence[Column], table: str) -> Column:
    """By its name, in any letter case, and failing that with any spacing: `Order ID` is `order_id`."""
    for fold in (str.casefold, lambda name: re.sub(r"[\s_-]", "", name.casefold())):
        matches = [column for column in columns if fold(column.name) == fold(written.strip())]
        if len(matches) == 1:
            return matches[0]
    fix = suggest(written, (column.name for column in columns))
    raise DataError(Fault.SQL, f"table {table} has no column named '{written}'; {fix}")


def key_of(load: Load, table: str, columns: Sequence[Column], filled: Sequence[Column]) -> list[Column]:
    named = [match_column(name, columns, table) for name in load.key]
    key = list(dict.fromkeys(named)) or [column for column in columns if column.key_rank]
    if load.mode == "append":
        return []
    if not key:
        message = f"{load.mode} matches rows by key, and {table} has no primary key; give the target a 'key'"
        raise DataError(Fault.SETTINGS, message)
    if missing := [column.name for column in key if column not in filled]:
        message = f"the source has no column '{missing[0]}' to match rows by; give the target a 'key' that it has"
        raise DataError(Fault.SETTINGS, message)
    return key


@contextmanager
def writer(database: Database, mode: str, table: str, filled: Sequence[Column], key: Sequence[Column]) -> Iterator[str]:
    """The start of an INSERT that takes a row in the order of `filled`. What it needs is gone afterwards."""
    target, names, keys = quoted(table), [quoted(c.name) for c in filled], [quoted(c.name) for c in key]
    if mode == "append":
        yield f"insert into {target} ({', '.join(names)})"
        return
    execute = database.connection.execute
    try:
        if _needs_index(database, target, keys):
            execute(f"create index leafwise_key on {target} ({', '.join(keys)})")
        if mode == "tableComparison":
            execute(f"create temp table leafwise_before as select {', '.join(keys)} from {target}")
            execute(f"create index leafwise_before_key on leafwise_before ({', '.join(keys)})")
        body = (_auto_correct if mode == "autoCorrect" else _table_comparison)(target, names, keys)
        execute(f"create temp view leafwise_row as select {', '.join(f'null as {name}' for name in names)}")
        execute(f"create temp trigger leafwise_write instead of insert on leafwise_row begin {body} end")
        yield "insert into leafwise_row"
    finally:
        database.connection.rollback()
        for helper in (
            "view if exists leafwise_row",
            "table if exists leafwise_before",
            "index if exists leafwise_key",
        ):
            execute("drop " + helper)


def _needs_index(database: Database, target: str, keys: list[str]) -> bool:
    """Without one on the whole key, each row would scan the table."""
    query = f"explain query plan select 1 from {target} where {' and '.join(f'{key} is ?' for key in keys)}"
    plan = database.connection.execute(query, [0] * len(keys)).fetchall()
    return len(plan) == 1 and plan[0][-1].count("=?") < len(keys) and "rowid=?" not in plan[0][-1]


def _auto_correct(target: str, names: list[str], keys: list[str]) -> str:
    """Update the row with this key, and insert one if there is none."""
    others = [name for name in names if name not in keys] or keys
    return (
        f"{_update(target, others, _same(keys, 'new'))} select {COUNT_UPDATE}() where changes();"
        f"{_insert(target, names)} where not changes();"
    )


def _table_comparison(target: str, names: list[str], keys: list[str]) -> str:
    """Compare with the table as it was before the load. So every copy of a new key is inserted."""
    others = [name for name in names if name not in keys]
    is_old = f"exists (select 1 from leafwise_before as old_row where {_same(keys, 'new', 'old_row.')})"
    insert = f"{_insert(target, names)} where not {is_old};"
    if not others:
        return insert
    differs = " or ".join(f"{name} is not new.{name} collate binary" for name in others)
    update = _update(target, others, f"{_same(keys, 'new')} and ({differs}) and {is_old}")
    return f"{update} select {COUNT_UPDATE}() where changes(); {insert}"


def _same(keys: list[str], other: str, prefix: str = "") -> str:
    return " and ".join(f"{prefix}{key} is {other}.{key}" for key in keys)


def _update(target: str, names: list[str], condition: str) -> str:
    return f"update {target} set {', '.join(f'{name} = new.{name}' for name in names)} where {condition};"


def _insert(target: str, names: list[str]) -> str:
    return f"insert into {target} ({', '.join(names)}) select {', '.join(f'new.{name}' for name in names)}"
