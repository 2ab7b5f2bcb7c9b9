import pytest

import leafwise
from leafwise.model import limits

ROWS = "id,name\n" + "".join(f"{number},n{number}\n" for number in range(1, 36))
SCHEMAS = {
    "no key": "create table t (id integer, name text);",
    "row id": "create table t (id integer primary key, name text);",
    "unique": "create table t (id int unique, name text);",
    "without row id": "create table t (id int primary key, name text) without rowid;",
    "trigger": "create table t (id int, name text); create trigger g before insert on t begin select 1; end;",
}
MODES = ["autoCorrect", "tableComparison"]


@pytest.mark.parametrize(("after", "kept"), [(0, 0), (9, 0), (20, 20), (25, 20), (35, 30), (10**30, 30)])
@pytest.mark.parametrize("mode", ["append", *MODES])
def test_a_forced_failure_keeps_the_committed_batches(job, flow, mode, after, kept):
    done = job(flow(mode, "id", rowsPerCommit=10), text=ROWS, activities={"A": {"afterRows": after}})
    assert done.error == "database access: Forced to fail."
    assert done.table().count == done.last.output["rowsCommitted"] == done.last.output["rowsInserted"] == kept


def test_a_real_failure_keeps_them_too_and_names_the_line(job, flow):
    done = job(flow(rowsPerCommit=10), text=ROWS.replace("24,", "3,"), schema=SCHEMAS["row id"])
    assert done.error.endswith("in.csv:25:1: UNIQUE constraint failed: t.id")
    assert (done.table().count, done.last.error["errorCode"]) == (20, "1555")


@pytest.mark.parametrize(
    ("cure", "duplicates"),
    [({}, 20), ({"load": "autoCorrect"}, 0), ({"load": "tableComparison"}, 0), ({"preloadSql": "delete from t"}, 0)],
)
def test_a_retry_loads_twice_unless_cured(job, flow, cure, duplicates):
    step = flow(key="id", rowsPerCommit=10, policy={"retry": 1}, **cure)
    table = job(step, text=ROWS, activities={"A": {"afterRows": 25, "attempts": 1}}).table()
    assert (table.count, table.duplicates) == (35 + duplicates, duplicates)


@pytest.mark.parametrize("schema", SCHEMAS)
@pytest.mark.parametrize(("mode", "updated"), zip(MODES, (2, 1), strict=True))
def test_matching_by_key(job, flow, sql, schema, mode, updated):
    schema = SCHEMAS[schema] + "insert into t values (1, 'same'), (2, 'old'), (3, 'stays');"
    helpers = sql("select count(*) from sqlite_master where name like 'leafwise%'", into="v")
    done = job(flow(mode, ["ID"]), helpers, text="name,id\nsame,1\nnew,2\nadded,4\n", schema=schema)
    assert sorted(done.rows) == [(1, "same"), (2, "new"), (3, "stays"), (4, "added")]
    assert done.run["A"].output == {"rowsRead": 3, "rowsCommitted": 3, "rowsInserted": 1, "rowsUpdated": updated}
    assert done.run.variables["v"] == 0


@pytest.mark.parametrize("schema", SCHEMAS)
def test_a_new_key_that_comes_twice(job, flow, schema):
    given = {"text": "id,name\n2,a\n2,b\n", "schema": SCHEMAS[schema] + "insert into t values (1, 'x');"}
    assert job(flow("autoCorrect", "id"), **given).rows == [(1, "x"), (2, "b")]
    compared = job(flow("tableComparison", "id"), **given)
    if schema in ("no key", "trigger"):
        assert compared.rows == [(1, "x"), (2, "a"), (2, "b")]
    else:
        assert "in.csv:3:1: UNIQUE constraint failed" in compared.error


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("columns", "before", "after"),
    [
        ("a text collate nocase, b int, c", "('K', 1, 'old'), ('K', 2, 'old')", [("K", 1, "new"), ("K", 2, "old")]),
        ("a text, b int, c", "('k', 1, 'old'), ('k', 1, 'old')", [("k", 1, "new")] * 2),
        ("n integer primary key, a text, b int, c", "(9, 'k', 1, 'old')", [(9, "k", 1, "new")]),
        ("a text, b int, c, d not null", "('k', 1, 'old', 5)", [("k", 1, "new", 5)]),
    ],
)
def test_keys_of_several_columns(job, flow, mode, columns, before, after):
    schema = f"create table t ({columns}); insert into t values {before};"
    assert job(flow(mode, "a, b"), text="a,b,c\nk,1,new\n", schema=schema).rows == after


@pytest.mark.parametrize("mode", MODES)
def test_the_primary_key_is_the_default_and_may_be_the_only_column(job, flow, mode):
    schema = "create table t (id text primary key); insert into t values ('a');"
    assert job(flow(mode), text="id\na\nb\n", schema=schema).rows == [("a",), ("b",)]


@pytest.mark.parametrize(
    ("changes", "text", "error"),
    [
        ({"load": "autoCorrect"}, ROWS, "execution: autoCorrect matches rows by key"),
        ({"load": "autoCorrect", "key": "id"}, "name\na", "execution: the source has no column 'id'"),
        ({}, "id,nmae\n1,a", "no column named 'nmae'; did you mean 'name'?"),
        ({}, None, "file access: "),
        ({"rowsPerCommit": 0}, ROWS, "execution: 'rowsPerCommit' must be 1 or more"),
        ({"load": "@concat('merge')"}, ROWS, "execution: 'load' cannot be"),
        ({"target": {"database": "db", "table": "tt"}}, ROWS, "no such table: tt; did you mean 't'?"),
        ({"source": "db"}, ROWS, "execution: The data is a database, and no table is named"),
        ({"preloadSql": "nonsense"}, ROWS, "database access: near"),
    ],
)
def test_what_cannot_be_loaded(job, flow, changes, text, error):
    done = job(flow(**changes), text=text)
    assert error in done.error
    assert done.rows == []


def test_preload_sql_binds_values_and_commits_by_itself(job, flow):
    step = flow(preloadSql="insert into t values (0, '@{variables('v')}')")
    assert job(step, text=ROWS, activities={"A": {"afterRows": 5}}).rows == [(0, "unset")]


def test_a_table_can_be_its_own_source(job, flow):
    done = job(flow(), flow(source={"database": "db", "table": "t"}, rowsPerCommit=4), text=ROWS)
    assert (done.table().count, done.table().duplicates) == (70, 35)


def test_a_stray_key_in_a_source_is_refused(job, flow):
    with pytest.raises(leafwise.InputError, match="'where'"):
        job(flow(source={"database": "db", "table": "t", "where": "id > 1"}))


def test_a_trigger_with_no_end_meets_the_limit(job, flow, monkeypatch):
    monkeypatch.setattr(limits, "SQL_SECONDS", 0.05)
    view = "create view v as with recursive n(id) as (select 1 union all select id from n) select id from n;"
    trigger = "create trigger g after insert on t begin select count(*) from v; end;"
    with pytest.raises(leafwise.InputError, match="over the limit"):
        job(flow("autoCorrect", "id"), text=ROWS, schema=SCHEMAS["no key"] + view + trigger)


def test_a_source_with_no_end_meets_the_limit(job, flow, monkeypatch):
    monkeypatch.setattr(limits, "SQL_SECONDS", 0.05)
    view = "create view v as with recursive n(id) as (select 1 union all select id from n) select id from n;"
    with pytest.raises(leafwise.InputError, match="over the limit"):
        job(flow(source={"database": "db", "table": "v"}), schema=SCHEMAS["no key"] + view)


def test_a_source_that_is_not_bound_is_assumed_to_load_nothing(job, flow):
    done = job(flow(source="cloud"))
    assert (done.run.status, done.rows, len(done.run.assumptions)) == ("Succeeded", [], 1)


def test_a_load_on_no_local_data_can_still_be_forced_to_fail(job, flow):
    assert job(flow(), top={"data": {}}, activities={"A": {"afterRows": 3}}).error == "database access: Forced to fail."
