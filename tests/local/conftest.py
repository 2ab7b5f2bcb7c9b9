import json
import sqlite3
from contextlib import ExitStack, closing

import pytest

import leafwise
from leafwise.local import Scratch
from leafwise.runtime.record import LATEST
from leafwise.runtime.simulation import simulate
from leafwise.workspace import as_scenario


class Job:
    """A finished run whose scratch data is still open."""

    def __init__(self, run, scratch):
        self.run, self.scratch = run, scratch

    def table(self, name="t", cursor=LATEST):
        return next(table for table in self.scratch.tables_at(cursor) if table.name == name)

    @property
    def rows(self):
        return self.table().rows

    @property
    def last(self):
        return self.run.activities[-1]

    @property
    def error(self):
        """The group and the message of the first failure."""
        failure = self.run.record.failures[0].error
        return f"{failure.group}: {failure.shown}"


@pytest.fixture
def job(write):
    """Run steps, named A, B and so on, on `db`, which `schema` builds, and on `csv`, which holds `text`."""
    with ExitStack() as stack:

        def job(*steps, schema="create table t (id integer, name text);", text=None, top=None, start=None, **scenario):
            data = {"db": write(schema, "db.sql").name, "csv": "in.csv"}
            if text is not None:
                write("", "in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
            named = [{"name": chr(ord("A") + index % 26) * (1 + index // 26), **s} for index, s in enumerate(steps)]
            document = {"name": "Job", "variables": {"v": "unset"}, "data": data, "steps": named, **(top or {})}
            workspace = leafwise.load(write(json.dumps(document)))
            pipeline = workspace.pick()
            prepared = workspace.prepare(pipeline, as_scenario(scenario))
            scratch = stack.enter_context(Scratch(workspace.bindings(pipeline, prepared), start))
            return Job(workspace.finished(simulate(pipeline, prepared, workspace.catalog.find, scratch)), scratch)

        yield job


@pytest.fixture
def sql():
    return lambda text, **more: {"type": "Sql", "database": "db", "sql": text, **more}


@pytest.fixture
def flow():
    def flow(load="append", key=None, **more):
        target = {"database": "db", "table": "t", "key": key}
        return {"type": "DataFlow", "source": "csv", "target": target, "load": load, **more}

    return flow


@pytest.fixture
def query():
    """Run SQL on a real file."""

    def query(path, text):
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            return [connection.execute(part).fetchall() for part in text.split(";")][-1]

    return query
