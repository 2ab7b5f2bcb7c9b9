import pytest

import leafwise
from leafwise.model import limits

ENDLESS = "with recursive n(x) as (select 1 union all select x + 1 from n)"
HOSTILE = "O'Brien'); drop table t; --"
PARAMETERS = {"parameters": {"x": HOSTILE, "n": 7, "list": [1, 7], "table": "t", "unknown": {"type": "String"}}}
X, N = "@{pipeline().parameters.x}", "@{pipeline().parameters.n}"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (f"select {X}", HOSTILE),
        (f"select '{X}'", HOSTILE),
        (f'select "{X}"', HOSTILE),
        (f"select '%{X}''s {N}%'", f"%{HOSTILE}'s 7%"),
        (f"select {N}+{N}", 14),
        (f"select '{N}'", "7"),
        (f"-- it's {X};\nselect /* {X} */ {N}; -- {X}", 7),
        ("select @{concat('a;', '}')} || ';?:b'", "a;};?:b"),
        ("select @{'literal'}", "literal"),
        ("select '@@{kept}'", "@{kept}"),
        ("select 7 in (@{pipeline().parameters.list})", 1),
        ("select @{pipeline().parameters.list}", "[1,7]"),
        ("select count(*) from @{pipeline().parameters.table}", 0),
        ("select count([@{'id'}]) from main.@{'t'}", 0),
        ("@concat('select ', '2.5')", 2.5),
        ("select 1, 2 union all select 3, 4", 1),
        ("select 1 as a, 2 as a", 1),
        ("select id from t", None),
        ("select x'01'", "AQ=="),
        ("select 1e999", "Infinity"),
        ("insert into t values (5, 'a') returning id", 5),
        ("insert into t values (5, 'a'); select 1; select id from t; vacuum;;", 5),
    ],
)
def test_into_takes_the_first_value(job, sql, text, value):
    done = job(sql(text, into="v"), top=PARAMETERS)
    assert (done.last.error, done.run.variables["v"]) == (None, value)


def test_a_value_in_the_place_of_a_name_is_only_a_name(job, sql):
    done = job(sql(f"delete from {X}"), top=PARAMETERS)
    assert done.error == f"database access: no such table: {HOSTILE}"
    assert done.rows == []


@pytest.mark.parametrize(
    ("text", "parameters"),
    [
        (f"insert into t values (:ID, {X})", {"id": 1}),
        ("insert into t (id) values (?); update t set name = ?", [1, HOSTILE]),
        ("insert into t values (?2, ?1)", ["@pipeline().parameters.x", 1]),
    ],
)
def test_parameters(job, sql, text, parameters):
    assert job(sql(text, parameters=parameters), top=PARAMETERS).rows == [(1, HOSTILE)]


@pytest.mark.parametrize(
    ("text", "parameters", "error"),
    [
        ("select :nmae", {"name": 1}, "execution: The SQL's :nmae has no value; did you mean 'name'?"),
        ("select ?", [1, 2], "execution: 'parameters' has 2 values"),
        ("select ?", [2**70], "database access"),
        ("selec 1", None, "database access: near"),
        ("select 'open", None, "database access: unrecognized token"),
        ("select @{nope(}", None, "execution: The expression in 'sql'"),
    ],
)
def test_faulty_sql_fails_the_activity(job, sql, text, parameters, error):
    assert job(sql(text, parameters=parameters)).error.startswith(error)


def test_a_trigger_is_one_statement(job, sql):
    trigger = "create trigger g after insert on t begin update t set name = case when 1 then 'a;' end; select 1; end"
    assert job(sql(f"{trigger}; insert into t values (1, '')")).rows == [(1, "a;")]


@pytest.mark.parametrize(("opening", "kept"), [("", 1), ("begin;", 0)])
def test_each_statement_commits_unless_a_transaction_is_open(job, sql, opening, kept):
    assert job(sql(f"{opening} insert into t values (1, 'a'); insert into nope values (1)")).table().count == kept


def test_an_unknown_value_leaves_the_data_alone_and_says_so(job, sql):
    done = job(sql("insert into t values (1, '@{pipeline().parameters.unknown}')", into="v"), top=PARAMETERS)
    assert (done.run.status, done.rows, list(done.run.variables["v"])) == ("Succeeded", [], ["$unknown"])
    assert done.run.assumptions[0]["text"].startswith("‹parameters.unknown› is unknown")


@pytest.mark.parametrize("output", [3, {"n": 3}, [[3, 4]], {"firstRow": {"n": 3}}, {"count": 1, "value": [{"n": 3}]}])
@pytest.mark.parametrize("database", ["db", "cloud"])
def test_into_follows_a_given_output(job, sql, database, output):
    done = job(sql("select 1", database=database, into="v"), activities={"A": {"output": output}})
    assert done.run.variables["v"] == 3


def test_a_name_that_is_nearly_bound_is_pointed_out(job, sql):
    assert "is 'db' meant?" in job(sql("select 1", database="dbs")).run.assumptions[0]["text"]


def test_retries_see_what_earlier_attempts_committed(job, sql):
    text = "insert into t values (1, ''); select case when count(*) < 3 then json('{') end from t"
    done = job(sql(text, policy={"retry": 5}))
    assert (done.last.status, done.last.attempts, done.table().count) == ("Succeeded", 3, 3)


def test_sql_that_times_out_writes_nothing(job, sql):
    done = job(sql("insert into t values (1, '')", policy={"timeout": 5}), activities={"A": {"duration": 9}})
    assert (done.last.status, done.rows) == ("TimedOut", [])


def test_a_secret_is_not_echoed(job, sql):
    top = {"parameters": {"key": {"type": "SecureString", "defaultValue": "hunter2"}}}
    key = "@{pipeline().parameters.key}"
    done = job(sql(f"select {key}"), sql(f"select * from {key}"), top=top)
    assert done.run.status == "Failed"
    assert "hunter2" not in str(done.run.to_dict())


@pytest.mark.parametrize(
    "text",
    [
        "attach '{}' as other",
        "vacuum into '{}'",
        "pragma temp_store_directory = '{}'",
        "select load_extension('{}')",
        "pragma writable_schema = on",
        "pragma max_page_count = 999999999",
    ],
)
def test_sql_stays_within_its_database(job, sql, tmp_path, text):
    text = text.format(tmp_path / "other.db")
    assert job(sql(text)).error.startswith("database access")
    with pytest.raises(leafwise.InputError, match=r"db\.sql:2:1: "):
        job(sql("select 1"), schema=f"select 1;\n{text}")
    assert not (tmp_path / "other.db").exists()


def test_a_script_may_tune_its_file(job, sql):
    schema = "pragma journal_mode = wal;\nbegin transaction; create table t (a); insert into t values (1); commit;"
    assert job(sql("select 1"), schema=schema).rows == [(1,)]


@pytest.mark.parametrize("text", [f"{ENDLESS} select count(*) from n", f"{ENDLESS} select x from n"])
def test_sql_cannot_run_for_ever(job, sql, monkeypatch, text):
    monkeypatch.setattr(limits, "SQL_SECONDS", 0.05)
    with pytest.raises(leafwise.InputError, match=r"main\.yaml:1:\d+: at 'A', the SQL is over the limit"):
        job(sql(text))
    with pytest.raises(leafwise.InputError, match=r"db\.sql:1:1: the SQL is over the limit"):
        job(sql("select 1"), schema=text)


@pytest.mark.parametrize(
    "text",
    ["select zeroblob(1e9)", "select randomblob(1e9)", f"{ENDLESS} select x, zeroblob(1e7) || x from n order by 1"],
)
def test_sql_cannot_take_all_memory(job, sql, text):
    with pytest.raises(leafwise.InputError, match="over the limit"):
        job(sql(text))


def test_sql_reads_the_virtual_clock(job, sql):
    text = "select current_timestamp, date('now', '+1 day'), time(), strftime('%H', 'NOW', 'localtime'), name from t"
    schema = "create table t (name default current_date); insert into t default values;"
    done = job({"type": "Wait", "waitTimeInSeconds": 59}, sql(text), schema=schema, now="2030-05-06T07:00:00Z")
    values = ["2030-05-06 07:01:00", "2030-05-07", "07:01:00", "07", "2030-05-06"]
    assert list(done.last.output["firstRow"].values()) == values


def test_random_numbers_follow_the_seed(job, sql):
    steps = [sql("insert into t values (random(), hex(randomblob(4)))")] * 3
    first, second = job(*steps), job(*steps)
    assert first.rows == second.rows
    assert len(set(first.rows)) == 3
    assert first.table(cursor=4).rows == first.rows[:2]


def loop(*steps):
    return {"type": "While", "expression": "@not(equals(variables('v'), 1))", "steps": list(steps)}


@pytest.mark.parametrize(
    "text",
    ["insert into t values (1, ''); select count(*) = 9 from t", "select time('now') >= '00:00:09'"],
)
def test_a_loop_that_writes_or_reads_the_clock_is_not_folded(job, sql, text):
    done = job(loop(sql(text, name="Poll", into="v")))
    assert (done.run.status, done.run.duration) == ("Succeeded", 9)


def test_a_loop_that_only_reads_is_known_never_to_end(job, sql):
    assert job(loop(sql("delete from t; select 0", name="Poll", into="v"))).run.status == "InProgress"


def test_a_loop_that_writes_for_ever_meets_a_limit(job, sql, monkeypatch):
    monkeypatch.setattr(limits, "DATA_WRITES", 20)
    with pytest.raises(leafwise.InputError, match="20 writes"):
        job(loop(sql("insert into t values (1, '')", name="Poll")))


@pytest.mark.parametrize("name", ["missing.db", "in.csv", "broken.db"])
def test_what_is_no_database_cannot_be_connected_to(job, sql, write, tmp_path, name):
    write("not a database, but long enough to have a header " * 9, "broken.db")
    assert job(sql("select 1"), text="a\n1", data={"db": tmp_path / name}).error.startswith("database connection")
    assert not (tmp_path / "missing.db").exists()


def test_a_transaction_that_is_left_open_fails_and_is_rolled_back(job, sql):
    done = job(sql("begin; delete from t"), schema="create table t (a); insert into t values (1);")
    assert ("Add a commit" in done.error, done.rows) == (True, [(1,)])
