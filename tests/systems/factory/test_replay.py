"""What a replay of Azure's rows shows, says it lacks, and finds different."""

import json

import pytest

import leafwise
from leafwise.debug.debugger import Debugger
from leafwise.launch import Launch, LoadedPipeline
from tests.azure_records import pipeline_run, row

NIGHT = """
    name: main
    variables: {seen: []}
    activities:
      - {name: Get, type: Lookup, firstRowOnly: false}
      - name: Each
        type: ForEach
        dependsOn: Get
        items: "@activity('Get').output.value"
        activities:
          - {name: Load, typeProperties: {query: "select * from @{item()}"}}
      - {name: Publish, dependsOn: Each}
      - {name: Alert, dependsOn: {Each: Failed}}
"""
TABLES = ["orders", "stock", "prices"]


def load(table, start, end, **fields):
    return row("Load", start, end, **{"input": {"query": f"select * from {table}"}, **fields})


def night():
    return [
        row("Get", 0, 5, output={"value": TABLES}),
        row("Each", 5, 30, error=("ActionFailed", "an inner activity failed"), input={"ItemsCount": 3}),
        load("prices", 6, 20, output={"rows": 3}),
        load("stock", 7, 21, output={"rows": 2}),
        load("orders", 8, 22, error="the table is locked"),
        row("Alert", 31, 33),
    ]


@pytest.fixture
def replay(write):
    def replay(pipeline, *documents, **options):
        files = [write(json.dumps(each), f"record/{number}.json") for number, each in enumerate(documents)]
        run = leafwise.load(write(pipeline)).replay(files, **options)
        assert run.explainer.answer() and run.report()
        return run

    return replay


def statuses(run):
    return {each.path: each.status for each in run.activities}


def differences(run):
    return [(each["path"], each["recorded"], each["simulated"]) for each in run.replay["differences"]]


def gaps(run):
    return " ".join(each["text"] for each in run.replay["gaps"])


def test_passes_are_matched_by_their_inputs_and_keep_their_real_times(replay):
    run = replay(NIGHT, night())
    failed = run["Each[0]/Load"]
    assert (failed.start, failed.end, failed.error["message"]) == (8, 22, "the table is locked")
    assert (run["Each[2]/Load"].output, run["Each"].end, run["Publish"].status) == ({"rows": 3}, 30, "Skipped")
    assert (run.replay["agrees"], run.replay["gaps"], run.assumptions) == (True, [], [])
    assert "forced" not in json.dumps(run.report())


def test_passes_that_no_input_tells_apart_are_called_a_guess(replay):
    run = replay(NIGHT, [each | {"input": {}} for each in night()])
    assert run["Each[2]/Load"].status == "Failed"
    assert "guess" in gaps(run) and {each["path"] for each in run.assumptions} == {f"Each[{n}]/Load" for n in range(3)}


LOGGING = """
    name: main
    activities:
      - name: Each
        type: ForEach
        items: [a, b, c]
        activities: [{name: Load}, {name: Log, dependsOn: {Load: EDGE}, typeProperties: {table: "@item()"}}]
"""


@pytest.mark.parametrize("item", ["item()", "Item()", "item( )"])
def test_what_followed_a_row_tells_its_pass(replay, item):
    rows = [row("Each", 0, 20), row("Load", 1, 9, error="x"), row("Load", 2, 5), row("Load", 3, 6)]
    pipeline = LOGGING.replace("EDGE", "Failed").replace("item()", item)
    run = replay(pipeline, [*rows, row("Log", 10, 11, input={"table": "c"})])
    assert (run["Each[2]/Load"].status, differences(run)) == ("Failed", [])


def test_a_hash_ties_the_rows_of_a_pass_together(replay):
    rows = [row("Each", 0, 20)]
    for number, table in enumerate("cab"):
        rows += [row("Load", number, 5, iterationHash=table, output={"of": table})]
        rows += [row("Log", 6, 7, iterationHash=table, input={"table": table}, activityRunId=table)]
    run = replay(LOGGING.replace("EDGE", "Succeeded"), rows)
    assert [run[f"Each[{n}]/Load"].output["of"] for n in range(3)] == ["a", "b", "c"]
    assert not run.assumptions


@pytest.mark.parametrize("numbers", [(None, 1, 2), (0, 1, 2), (1, 2, 3), None])
def test_each_attempt_is_shown_however_they_are_numbered(replay, numbers):
    attempts = [load("orders", 8, 9, error="one"), load("orders", 40, 41, error="two"), load("orders", 72, 73)]
    rows = [row("Each", 5, 75), *night()[:1], *night()[2:4], row("Publish", 76, 77)]
    rows += [each | {"retryAttempt": number} for each, number in zip(attempts, numbers or [None] * 3, strict=True)]
    if numbers is None:
        rows = [{k: v for k, v in each.items() if k not in ("recoveryStatus", "iterationHash")} for each in rows]
    run = replay(NIGHT.replace("{name: Load,", "{name: Load, policy: {retry: 2},"), rows)
    retries = run.runs_by_path["Each[0]/Load"].retries
    assert [(each.start, each.error.message) for each in retries] == [(8, "one"), (40, "two")]
    assert (run["Each[0]/Load"].end, differences(run)) == (73, [])


@pytest.mark.parametrize(
    ("old", "new", "first"),
    [
        ("{Each: Failed}", "{Each: Skipped}", ("Alert", "Succeeded", "Skipped")),
        ("Publish, dependsOn: Each", "Publish, dependsOn: Get", ("Publish", "NotRun", "started")),
        ("name: Alert", "name: Warn", ("Warn", "NotRun", "started")),
        ("select *", "select id", ("Each[2]/Load", '"select * from prices"', '"select id from prices"')),
        ("{name: Load,", "{name: Load, policy: {retry: 1},", ("Each[0]/Load", "1", "2")),
        ("@activity('Get').output.value", "@take(activity('Get').output.value, 2)", ("Each", "3", "2")),
    ],
)
def test_the_record_wins_over_a_changed_definition(replay, old, new, first):
    run = replay(NIGHT.replace(old, new), night())
    assert differences(run)[0] == first
    real = statuses(replay(NIGHT, night()))
    assert all(real.get(path, "Skipped") == status for path, status in statuses(run).items())


def test_a_row_in_a_pass_wins_over_the_edges(replay):
    rows = [row("Each", 0, 20), *(row("Load", n, 5) for n in range(3)), row("Log", 10, 11, input={"table": "b"})]
    run = replay(LOGGING.replace("EDGE", "Failed"), rows)
    assert (run["Each[1]/Log"].status, differences(run)) == ("Succeeded", [("Each[1]/Log", "Succeeded", "Skipped")])


CHOICE = """
    name: main
    parameters: {full: {type: Bool, default: true}}
    activities:
      - {name: Get, policy: {secureOutput: true}}
      - {name: If, type: IfCondition, dependsOn: Get, expression: "@TEST", then: [{name: A}], else: [{name: B}]}
"""
ELSE = [row("Get", 0, 1, output={"SecureOutput": "**********"}), row("If", 1, 4), row("B", 2, 3)]


def test_the_rows_inside_tell_the_branch(replay):
    run = replay(CHOICE.replace("TEST", "activity('Get').output.ok"), ELSE)
    assert ("B" in run, differences(run), run.assumptions) == (True, [], [])
    assert "secure output of 'Get'" in gaps(run)
    run = replay(CHOICE.replace("TEST", "pipeline().parameters.full"), ELSE)
    assert ("B" in run, differences(run)) == (True, [("If", "false", "true")])


def test_parameters_are_read_by_their_types_and_another_value_asks_what_if(replay):
    pipeline, real = CHOICE.replace("TEST", "pipeline().parameters.full"), {"full": "False"}
    documents = [pipeline_run("Succeeded", 5, parameters=real), ELSE]
    assert differences(replay(pipeline, *documents)) == []
    assert "A" in replay(pipeline, *documents, scenario={"parameters": {"full": True}})


def test_the_recorded_status_of_the_run_wins(replay, cli, tmp_path):
    run = replay("{name: main, activities: [{name: A}]}", pipeline_run("Failed", 9, message="no"), [row("A", 1, 2)])
    assert (run.status, run.duration, differences(run)) == ("Failed", 9, [("", "Failed", "Succeeded")])
    told = cli("run", tmp_path / "main.yaml", "--replay", tmp_path / "record").output
    assert told.startswith("✗ Failed, as the record says.\n  Its error: “no”")


@pytest.mark.parametrize(
    ("later", "status", "verdict"),
    [
        ([], "Failed", "✗ Failed, as the record says."),
        ([row("Tell", 6, 7)], "Succeeded", "✓ Succeeded, but the record has a failure"),
    ],
)
def test_a_failure_is_not_lost_when_its_activity_has_been_renamed(replay, cli, tmp_path, later, status, verdict):
    today = "{name: main, activities: [{name: Get}, {name: Load orders, dependsOn: Get}]}"
    assert replay(today, [row("Get", 0, 1), row("Load", 2, 5, "Failed"), *later]).status == status
    told = cli("run", tmp_path / "main.yaml", "--replay", tmp_path / "record").output
    assert told.startswith(verdict)
    assert "'Load' is recorded as Failed" in told


def test_a_last_failure_that_an_inactive_activity_hides_stays_hidden(replay):
    pipeline = "{name: main, activities: [{name: Load}, {name: Tell, dependsOn: {Load: Failed}, state: Inactive}]}"
    assert replay(pipeline, [row("Load", 0, 5, "Failed")]).status == "Succeeded"


def test_a_no_break_space_in_a_name_is_a_space(replay):
    run = replay("{name: main, activities: [{name: Load orders}]}", [row("Load\xa0orders", 0, 1, "Failed")])
    assert (run["Load orders"].status, differences(run)) == ("Failed", [])


def test_a_queued_row_needs_no_time(replay):
    queued = row("Load", 1, None, "Queued") | {"activityRunStart": None}
    run = replay("{name: main, activities: [{name: Get}, {name: Load, dependsOn: Get}]}", [row("Get", 0, 1), queued])
    assert (run["Load"].status, run["Load"].start, run["Get"].end) == ("InProgress", 1, 1)


def test_values_from_the_clock_and_ids_are_the_real_ones(replay):
    pipeline = """
        name: main
        variables: {id: "", run: ""}
        activities:
          - {name: Id, type: SetVariable, variableName: id, value: "@guid()"}
          - {name: Run, type: SetVariable, variableName: run, value: "@pipeline().RunId"}
    """
    run = replay(pipeline, [row("Id", 0, 1, input={"variableName": "id", "value": "abc"}), row("Run", 0, 1)])
    assert (run.variables, differences(run)) == ({"id": "abc", "run": "r1"}, [])


def test_a_missing_page_is_said_and_is_no_difference(replay):
    run = replay(NIGHT, {"value": night()[1:5], "continuationToken": "more"})
    assert ("A page of the run is missing" in gaps(run), differences(run), run["Each"].status) == (True, [], "Failed")
    assert "Get" in {each["path"] for each in run.assumptions}
    whole = replay(NIGHT, {"value": night(), "continuationToken": "more"}, {"value": []})
    assert gaps(whole) == ""


def test_a_damaged_value_is_unknown(replay):
    rows = [row("Get", 0, 5, output={"value": "System.Object[]"}), *night()[1:]]
    run = replay(NIGHT, rows)
    assert "-Depth 100" in gaps(run) and "$unknown" in run["Get"].output["value"]
    assert (differences(run), "Each[2]/Load" in run) == ([], True)


def test_a_cancelled_run_skips_what_had_not_started(replay):
    rows = [night()[0], row("Each", 5, 9, "Cancelled"), *(load(each, 6, 9, status="Cancelled") for each in TABLES[:1])]
    run = replay(NIGHT, pipeline_run("Cancelled", 10), rows)
    assert (run.status, run["Each[0]/Load"].status, run["Alert"].status) == ("Cancelled", "Cancelled", "Skipped")
    assert (differences(run), "cancelled" in gaps(run)) == ([], True)


def test_an_unfinished_run_stops_where_its_record_does(replay):
    rows = [night()[0], row("Each", 5, None, "InProgress"), night()[2], load("stock", 7, None, status="InProgress")]
    run = replay(NIGHT, rows)
    going = dict.fromkeys(["Each", "Each[1]/Load"], "InProgress")
    assert statuses(run) == {"Get": "Succeeded", "Each[2]/Load": "Succeeded", **going}
    assert (run.status, differences(run), "before the run had finished" in gaps(run)) == ("InProgress", [], True)


def test_what_a_rerun_passed_over_counts_as_succeeded(replay):
    run = replay(NIGHT, [night()[0] | {"status": "Skipped"}, *night()[1:]])
    assert (run["Each[0]/Load"].status, differences(run), "passed over 'Get'" in gaps(run)) == ("Failed", [], True)


def test_a_child_is_replayed_from_its_own_record_or_else_is_one_step(replay, write):
    write("{name: child, activities: [{name: Load}]}", "child.yaml")
    caller = "{name: main, activities: [{name: Call, type: ExecutePipeline, pipeline: child}]}"
    child = [row("Load", 2, 8, run="r2", pipeline="child", error="full")]
    for output in ({"pipelineRunId": "r2"}, None):
        run = replay(caller, [row("Call", 0, 9, error="it failed", output=output)], child)
        assert (run["Call/Load"].error["message"], differences(run), gaps(run)) == ("full", [], "")
    alone = replay(caller, [row("Call", 0, 9, error="it failed")])
    assert (statuses(alone), "child run of 'Call' has no record" in gaps(alone)) == ({"Call": "Failed"}, True)


def test_several_runs_need_a_choice(replay):
    both = [*night(), row("Get", 90, 95, run="r2", error="down")]
    with pytest.raises(leafwise.InputError, match=r"2 runs of 'main'; pick one with --run-id: r2 \(main, 2026-03-14"):
        replay(NIGHT, both)
    assert replay(NIGHT, both, run_id="r2")["Each"].status == "Skipped"
    with pytest.raises(leafwise.InputError, match="no run of 'other'"):
        replay("{name: other, activities: [{name: A}]}", both)


def test_a_forced_outcome_goes_on_from_the_real_data(replay):
    run = replay(NIGHT, night(), scenario={"activities": {"Each[0]/Load": "succeed"}})
    assert (run.status, run["Alert"].status, run["Each[1]/Load"].output) == ("Succeeded", "Skipped", {"rows": 2})
    assert [each["path"] for each in run.assumptions] == ["Publish"]


@pytest.mark.parametrize(("old", "new"), [("{name: Load,", "{name: Load, policy: {retry: 1},"), ("*", "id")])
def test_an_edit_in_the_debugger_lifts_the_failure_that_it_may_mend(write, old, new):
    launch = Launch(write(NIGHT), replay=(write(json.dumps(night()), "rows.json"),))
    debugger = Debugger(LoadedPipeline(*launch.open()))
    for text, status in ((NIGHT, "Failed"), (NIGHT.replace(old, new), "Succeeded"), (NIGHT, "Failed")):
        write(text)
        debugger.reload()
        debugger.settle()
        assert debugger.record.root.status == status
        assert ("Each[0]/Load" in {each.run.path for each in debugger.record.assumptions}) == (status == "Succeeded")


def test_a_mended_expression_no_longer_fails(replay):
    pipeline = '{name: main, activities: [{name: A}, {name: B, dependsOn: A, typeProperties: {x: "@READ"}}]}'
    rows = [row("A", 0, 1, output={"n": 1}), row("B", 1, 1, error=("InvalidTemplate", "no property 'm'"))]
    assert differences(replay(pipeline.replace("READ", "activity('A').output.m"), rows)) == []
    mended = pipeline.replace("READ", "activity('A').output.n")
    assert (replay(mended, rows).status, replay(mended, rows, what_if=True).status) == ("Failed", "Succeeded")


def test_an_until_makes_its_recorded_passes(replay):
    pipeline = """
        name: main
        activities: [{name: Poll, type: Until, expression: "@activity('Ask').output.done", activities: [{name: Ask}]}]
    """

    def polls(*outputs):
        return [row("Poll", 0, 99), *(row("Ask", n * 9, n * 9 + 1, output=each) for n, each in enumerate(outputs))]

    waiting = [{"done": False}] * 6
    for outputs, found in (
        ([*waiting, {"done": True}], []),
        ([None] * 7, []),
        ([{"done": True}] * 7, [("Poll", "7", "1")]),
    ):
        run = replay(pipeline, polls(*outputs))
        assert (run["Poll[6]/Ask"].start, differences(run)) == (54, found)


def test_an_expression_that_fails_today_is_a_difference_and_hides_no_row(replay):
    run = replay(NIGHT.replace("output.value", "output.rows"), night())
    assert (differences(run), "Each[2]/Load" in run) == ([("Each", "started", "Failed")], True)
    setting = "{name: main, variables: {v: 0}, activities: [{name: S, type: SetVariable, variableName: v, value: X}]}"
    run = replay(setting.replace("X", "'@div(1, 0)'"), [row("S", 0, 1, input={"value": 7})])
    assert (differences(run), run.variables) == ([("S", "Succeeded", "Failed")], {"v": 7})


def test_a_new_item_takes_no_other_items_row(replay):
    run = replay(
        NIGHT.replace("@activity('Get').output.value", "@union(createArray('new'), activity('Get').output.value)"),
        night(),
    )
    assert differences(run)[0] == ("Each", "3", "4")
    assert (run["Each[0]/Load"].status, run["Each[3]/Load"].output) == ("Skipped", {"rows": 3})


def test_a_changed_setting_is_named_as_the_definition_spells_it(replay):
    pipeline = "{name: main, activities: [{name: Load, typeProperties: {source: {sqlReaderQuery: new}}}]}"
    run = replay(pipeline, [row("Load", 0, 5, input={"Source": {"sqlreaderquery": "old"}}, output={"rows": 1})])
    assert "source.sqlReaderQuery" in run.replay["differences"][0]["text"]


QUERY = '{name: main, parameters: {env: DEFAULT}, activities: [{name: Load, typeProperties: {q: "TEXT"}}]}'


@pytest.mark.parametrize(
    ("default", "text", "real", "status"),
    [
        ("dev", "select * from @{pipeline().parameters.env}.t", None, "Failed"),
        ("''", "select * from @{pipeline().parameters.env}.t", None, "Failed"),
        ("dev", "select * from @{base64(pipeline().parameters.env)}.t", None, "Failed"),
        ("dev", "select id from @{pipeline().parameters.env}.t", None, "Succeeded"),
        ("dev", "select * from @{pipeline().parameters.env}.t", {"env": "test"}, "Succeeded"),
    ],
)
def test_a_default_in_place_of_an_unrecorded_parameter_is_no_fix(replay, default, text, real, status):
    rows = [row("Load", 0, 5, error="locked", input={"q": "select * from prod.t"})]
    documents = [pipeline_run("Failed", 5, parameters=real), rows] if real else [rows]
    run = replay(QUERY.replace("DEFAULT", default).replace("TEXT", text), *documents, what_if=True)
    told = [point.line.text for point in run.explainer.answer().matters]
    assert run.status == status
    assert any("Load failed in the real run" in each for each in told) == (status == "Succeeded")


@pytest.mark.parametrize("what_if", [False, True])
def test_an_activity_that_has_moved_into_a_new_container_keeps_its_row(replay, what_if):
    today = "{name: main, activities: [{name: If, type: IfCondition, expression: '@true', then: [{name: Load}]}]}"
    run = replay(today, [row("Load", 0, 5, error="locked")], what_if=what_if)
    assert (run.status, run["Load"].error["message"]) == ("Failed", "locked")
    assert differences(run) == [("If", "NotRun", "started")]


def test_a_new_until_makes_more_passes_than_the_record_only_in_a_what_if(replay):
    today = """
        name: main
        activities:
          - name: Retry
            type: Until
            expression: "@equals(activity('Load').status, 'Succeeded')"
            activities: [{name: Load}]
    """
    rows = [row("Load", 0, 5, error="locked")]
    assert statuses(replay(today, rows)) == {"Retry": "Failed", "Retry[0]/Load": "Failed"}
    assert replay(today, rows, what_if=True)["Retry[1]/Load"].status == "Succeeded"


def test_a_what_if_tells_of_a_failure_that_has_no_place(replay):
    run = replay("{name: main, activities: [{name: New}]}", [row("Old", 0, 5, error="locked")], what_if=True)
    assert "but the record has a failure" in run.explainer.answer().verdict.line.text


def test_a_failure_of_what_is_inactive_today_is_a_difference(replay):
    run = replay("{name: main, activities: [{name: Load, state: Inactive}]}", [row("Load", 0, 5, error="locked")])
    assert (run.status, differences(run)) == ("Failed", [("Load", "Failed", "Inactive")])


def test_an_until_that_really_timed_out_does_so_in_a_what_if(replay):
    pipeline = """
        name: main
        activities:
          - {name: Poll, type: Until, timeout: "0.00:01:00", expression: "@TEST", activities: [{name: Ask}]}
    """
    rows = [row("Poll", 0, 60, "TimedOut", error="too long"), row("Ask", 0, 60, output={"done": False})]
    for test, status in (("activity('Ask').output.done", "TimedOut"), ("true", "Succeeded")):
        assert replay(pipeline.replace("TEST", test), rows, what_if=True)["Poll"].status == status


@pytest.mark.parametrize(
    ("status", "output", "sink", "warning"),
    [
        ("Failed", {"rowsCopied": 500}, "{}", "it had copied 500 rows when it failed"),
        ("Cancelled", {"rowsCopied": 1}, "{}", "it had copied 1 row when it was cancelled"),
        ("Failed", {"rowsCopied": 0}, "{}", None),
        ("Failed", {"rowsCopied": 500, "filesWritten": 1}, "{}", None),
        ("Failed", {"rowsCopied": 500}, "{writeBehavior: upsert}", None),
    ],
)
def test_a_copy_that_stopped_partway_may_load_its_rows_twice(replay, status, output, sink, warning):
    pipeline = f"{{name: main, activities: [{{name: Load, type: Copy, typeProperties: {{sink: {sink}}}}}]}}"
    run = replay(pipeline, [row("Load", 0, 5, status, output=output)], rerun_failed=True)
    assert [warning in each["text"] for each in run.rerun["loadsTwice"]] == [True] * bool(warning)
