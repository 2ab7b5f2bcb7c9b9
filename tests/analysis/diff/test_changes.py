"""What diff reports, and what it sees through."""

import json

import pytest

import leafwise
from tests.workflows import call, fork, loop, once, workflow


def listed(diff, *kinds):
    return [f"{each.kind} {each.pipeline}:{each.path}" for each in diff.changes if each.kind in kinds or not kinds]


CHILD = """
name: Child
activities:
  - {name: Load, type: Copy}
  - {name: Log, dependsOn: {Load: Failed}, typeProperties: {body: "@activity('Load').error.message"}}
  - {name: Raise, type: Fail, dependsOn: {Log: Completed}, message: x, errorCode: "1"}
"""
CALLER = "name: {}\nactivities: [{{name: Run, type: ExecutePipeline, pipeline: {}, waitOnCompletion: {}}}]"
FAMILY = {
    "Child.yaml": CHILD,
    "Middle.yaml": CALLER.format("Middle", "Child", "true"),
    "Nightly.yaml": CALLER.format("Nightly", "Middle", "true"),
    "Careless.yaml": CALLER.format("Careless", "Child", "false"),
}
OFF = ("type: Fail,", "type: Fail, state: Inactive,")


def test_a_callees_change_is_told_once_with_the_entry_points_that_it_reaches(diff):
    result = diff(FAMILY, OFF)
    assert listed(result) == ["now-hidden Child:Load", "runs-differently Child:Raise"]
    assert result.changes[0].entry_points == ("Nightly",)
    assert (result.passed, result.complete) == (False, True)


def test_a_fail_in_a_shared_handler_hides_its_callers_failures(diff):
    main = "name: Main\nactivities: [{name: Load}, {name: Run, dependsOn: {Load: Failed},"
    main += " type: ExecutePipeline, pipeline: Throw}]"
    throw = "name: Throw\nactivities: [{name: Raise, type: Fail, message: x, errorCode: '1'}]"
    assert listed(diff({"Main.yaml": main, "Throw.yaml": throw}, OFF), "now-hidden") == ["now-hidden Main:Load"]


VALIDATING = """
name: Main
activities:
  - {name: Count, type: Lookup}
  - name: Empty
    type: IfCondition
    dependsOn: Count
    expression: "@equals(activity('Count').output.firstRow.n, 0)"
    then: [{name: No rows, type: Fail, message: x, errorCode: "1"}]
  - name: Stale
    type: IfCondition
    dependsOn: Empty
    expression: "@greater(activity('Count').output.firstRow.age, 7)"
    then: [{name: Old rows, type: Fail, message: x, errorCode: "1"}]
"""


@pytest.mark.parametrize(
    ("edit", "fixes"),
    [
        (OFF, ["Activate 'No rows'.", "Activate 'Old rows'."]),
        (("dependsOn: Empty", "dependsOn: Empty\n    state: Inactive"), ["Activate 'Stale'."]),
    ],
)
def test_switching_off_a_fail_that_tests_the_data_is_a_new_high_cause(diff, tmp_path, edit, fixes):
    result = diff({"Main.yaml": VALIDATING, "Top.yaml": CALLER.format("Top", "Main", "true")}, edit)
    assert (sorted(cause.fix for cause in result.causes), result.passed, result.complete) == (fixes, False, True)
    for (finding,) in (cause.findings for cause in result.causes):
        old, new = (leafwise.load(tmp_path / side).run("Main", finding.scenario) for side in ("old", "new"))
        assert (old[finding.path].status, old.status, new.status) == ("Failed", "Failed", "Succeeded")


def test_a_fail_that_is_switched_off_on_purpose_can_be_accepted(diff):
    accept = "accept: [{pipeline: Main, kind: unreachable, path: No rows, reason: Holidays have none.}]"
    result = diff({"Main.yaml": VALIDATING}, OFF, leafwise_accept=accept)
    assert [cause.fix for cause in result.causes] == ["Activate 'Old rows'."]


def test_a_fail_that_the_run_fails_without_may_be_switched_off(diff):
    follower = "  - {name: Next, dependsOn: Load}\n  - {name: Log,"
    assert diff({"Child.yaml": CHILD.replace("  - {name: Log,", follower)}, OFF).passed


def test_a_handled_failure_is_not_blamed_for_a_new_fail_beside_it(diff):
    handled = "name: Main\nactivities: [{name: Stop, type: Fail}, {name: Log, dependsOn: {Stop: Failed}}]"
    result = diff({"Main.yaml": handled}, ("}}]", "}}, {name: Raise, type: Fail}]"))
    assert listed(result) == ["runs-differently Main:", "added Main:Raise"]
    result = diff({"Main.yaml": handled}, ("}}]", "}}, {name: Raise, type: Fail, dependsOn: Log}]"))
    assert listed(result, "now-fails") == ["now-fails Main:Stop"]


def test_a_call_that_raised_the_failure_is_removed(diff):
    call = {"name": "Run", "type": "ExecutePipeline", "pipeline": "Throw", "dependsOn": "Log"}
    main = {"name": "Main", "activities": [{"name": "Load"}, {"name": "Log", "dependsOn": {"Load": "Failed"}}, call]}
    throw = {"name": "Throw", "activities": [{"name": "Raise", "type": "Fail"}]}
    result = diff({"Main.json": main, "Throw.json": throw}, (f", {json.dumps(call)}", ""))
    assert (listed(result, "now-hidden"), result.complete) == (["now-hidden Main:Load"], True)


@pytest.mark.parametrize("edit", [("value: true", "value: false"), ("Load: Failed", "Load: Skipped")])
def test_a_flag_that_a_called_pipeline_judges(diff, edit):
    main = """
name: Main
variables: {bad: false}
activities:
  - {name: Load}
  - {name: Flag, type: SetVariable, variableName: bad, value: true, dependsOn: {Load: Failed}}
  - name: Run
    type: ExecutePipeline
    pipeline: Judge
    parameters: {bad: "@variables('bad')"}
    dependsOn: {Load: Completed, Flag: [Succeeded, Skipped]}
"""
    check = {"name": "Check", "type": "IfCondition", "expression": "@pipeline().parameters.bad"}
    activities = [check | {"then": [{"name": "Raise", "type": "Fail"}]}, *({"name": f"Log {n}"} for n in range(9))]
    judge = {"name": "Judge", "parameters": {"bad": False}, "activities": activities}
    assert "now-hidden Main:Load" in listed(diff({"Main.yaml": main, "Judge.json": judge}, edit))


def test_a_large_pipeline_is_searched_where_the_change_can_show(diff):
    loads = [{"name": f"Load {number}", "type": "Copy"} for number in range(30)]
    log = {"name": "Log", "dependsOn": {"Load 7": "Failed"}}
    raising = {"name": "Raise", "type": "Fail", "dependsOn": {"Log": "Completed"}, "message": "x", "errorCode": "1"}
    running = {"name": "Run", "type": "ExecutePipeline", "pipeline": "Main"}
    maybe = {"name": "Maybe", "type": "IfCondition", "expression": "@pipeline().parameters.full", "then": [running]}
    files = {
        "Main.json": {"name": "Main", "activities": [*loads, log, raising]},
        "Top.json": {"name": "Top", "parameters": {"full": False}, "activities": [*loads, maybe]},
    }
    result = diff(files, ('"type": "Fail"', '"type": "Fail", "state": "Inactive"'))
    assert listed(result, "now-hidden") == ["now-hidden Main:Load 7"]
    assert (result.changes[0].entry_points, result.complete) == (("Top",), True)


def test_a_large_pipeline_hides_a_failure_in_one_more_combination(diff):
    loads = [{"name": f"Load {number}", "dependsOn": f"Load {number - 1}" if number else []} for number in range(15)]
    tries = [{"name": f"Try {n}", "dependsOn": {f"Try {n - 1}" if n else "Load 14": "Failed"}} for n in range(4)]
    raising = {"name": "Raise", "type": "Fail", "dependsOn": {"Try 3": "Failed"}, "message": "x", "errorCode": "1"}
    others = [{"name": f"Other {number}"} for number in range(15)]
    files = {"Main.json": {"name": "Main", "activities": [*others, *loads, *tries, raising]}}
    result = diff(files, ('"type": "Fail"', '"type": "Fail", "state": "Inactive"'))
    assert (listed(result, "now-hidden"), result.complete) == (["now-hidden Main:Try 3"], True)
    assert len(result.changes[0].scenario["activities"]) == 5


def test_a_long_sequence_is_searched_to_the_end(diff):
    tasks = [once(f"ask{number}") | {"optional": True} for number in range(20)]
    result = diff({"main.json": workflow(*tasks, once("last") | {"optional": False})}, ("false", "true"))
    assert (listed(result, "now-hidden"), result.complete) == (["now-hidden main:last"], True)


WIDE = {"name": "Child", "activities": [{"name": f"Load {number}"} for number in range(20)]}


@pytest.mark.parametrize(("before", "after", "kind"), [("true", "false", "now-hidden"), ("false", "true", "now-fails")])
def test_each_failure_of_a_pipeline_that_only_one_side_waits_for_is_a_change(diff, before, after, kind):
    result = diff({"Child.json": WIDE, "Main.yaml": CALLER.format("Main", "Child", before)}, (before, after))
    assert (len(result.of_kind(kind)), result.complete) == (20, True)


def test_a_search_that_cannot_try_everything_says_so(diff):
    files = {"Child.json": {**WIDE, "description": "true"}, "Main.yaml": CALLER.format("Main", "Child", "true")}
    result = diff(files, ("true", "false"), ('{"name": "Load 1"}', '{"name": "Load 1", "dependsOn": "Load 0"}'))
    assert (len(result.of_kind("now-hidden")), result.complete) == (20, False)


def test_a_caller_that_raises_by_the_status_of_its_call_is_affected(diff):
    main = """
        name: Main
        activities:
          - {name: Run, type: ExecutePipeline, pipeline: Child}
          - {name: Check, type: IfCondition, dependsOn: {Run: Completed}, then: [{name: Stop, type: Fail}],
             expression: "@equals(activity('Run').Status, 'Failed')"}
    """
    result = diff({"Child.yaml": CHILD, "Main.yaml": main}, ('errorCode: "1"', 'errorCode: "1", state: Inactive'))
    assert [each.entry_points for each in result.of_kind("now-hidden")] == [("Main",)]


def test_a_changed_default_counts_where_it_is_left_out(diff):
    check = {"name": "Check", "type": "IfCondition", "expression": "@pipeline().parameters.strict"}
    check |= {"dependsOn": {"Load": "Failed"}, "then": [{"name": "Raise", "type": "Fail"}]}
    main = {"name": "Main", "parameters": {"strict": True}, "activities": [{"name": "Load"}, check]}
    result = diff({"Main.json": main}, ("true", "false"))
    assert (listed(result, "now-hidden"), result.complete) == (["now-hidden Main:Load"], True)


@pytest.mark.parametrize(
    ("edit", "kind", "words"),
    [
        (("Started", "Stopped"), "runs-differently", "is now stopped"),
        (('"Day"', '"Hour"'), "runs-differently", "now fires"),
        (("north", "south"), "input-changed", 'parameters.region changes from "north" to "south"'),
        (('"referenceName": "Main"', '"referenceName": "Gone"'), "runs-differently", "no longer starts it"),
    ],
)
def test_a_triggers_change_is_one_of_the_pipeline_that_it_starts(diff, edit, kind, words):
    start = {"pipelineReference": {"referenceName": "Main"}, "parameters": {"region": "north"}}
    trigger = {"type": "ScheduleTrigger", "runtimeState": "Started", "pipelines": [start]}
    trigger["typeProperties"] = {"recurrence": {"frequency": "Day", "interval": 1}}
    (change,) = diff({**factory(), "trigger/Nightly.json": {"name": "Nightly", "properties": trigger}}, edit).changes
    assert (change.kind, change.pipeline, change.path) == (kind, "Main", "")
    assert change.text.startswith("The trigger 'Nightly' ")
    assert words in change.text


def test_an_accepted_failure_does_not_fail_the_build(diff):
    accept = "accept: [{pipeline: Child, kind: '*', path: '*', reason: It may fail.}]"
    result = diff({"Child.yaml": CHILD}, OFF, leafwise_accept=accept)
    assert (result.changes[0].reason, result.passed) == ("It may fail.", True)


def test_renames_are_no_changes(diff):
    result = diff(FAMILY, ("Load", "Fetch"), ("Log", "Note"), ("Child", "Worker"))
    assert (result.changes, result.passed) == ([], True)
    assert [(each.old, each.new) for each in result.renames] == [
        ("Child", "Worker"),
        ("Load", "Fetch"),
        ("Log", "Note"),
    ]


def test_a_change_shows_through_a_rename(diff):
    change = diff(FAMILY, ("Load", "Fetch"), ("Run", "Start"), OFF).changes[0]
    assert (change.kind, change.entry_points) == ("now-hidden", ("Nightly",))
    assert (change.old_scenario, change.scenario) == (
        {"activities": {"Load": "fail"}},
        {"activities": {"Fetch": "fail"}},
    )


def test_a_rename_that_leaves_a_reference_behind_is_a_new_error(diff):
    result = diff(FAMILY, ("name: Load", "name: Fetch"), ("{Load: Failed}", "{Fetch: Failed}"))
    assert [each.activity for each in result.problems] == ["Log"]


def test_old_problems_do_not_count(diff):
    faulty = CHILD.replace(*OFF).replace("activity('Load')", "activity('Gone')")
    result = diff({"Child.yaml": faulty}, ("Log", "Note"), ("type: Copy", "type: Copy, policy: {retry: 2}"))
    assert (listed(result), result.passed) == (["runs-differently Child:Load"], True)


def test_a_new_pipeline_brings_its_high_causes_and_a_broken_one_is_not_removed(diff):
    result = diff(
        FAMILY, ("name: Nightly", "name: Nightly\nnonsense: ["), other=CHILD.replace(*OFF).replace("Child", "Other")
    )
    assert listed(result) == ["added Other:"]
    assert ([each.pipeline.name for each in result.causes], [each.code for each in result.problems]) == (
        ["Other"],
        ["syntax"],
    )


GUARDED = """
name: Main
activities:
  - {name: Count, type: Lookup}
  - {name: Load, type: Copy, dependsOn: Count}
  - name: Check
    type: IfCondition
    dependsOn: {Load: Failed}
    expression: "@greater(activity('Count').output.firstRow.n, 0)"
    then: [{name: Raise, type: Fail, message: x, errorCode: "1"}]
"""


def test_a_condition_that_is_only_turned_around_hides_nothing(diff):
    result = diff({"Main.yaml": GUARDED}, ("@greater", "@lessOrEquals"), ("then:", "else:"))
    assert (listed(result, "now-hidden", "now-fails"), result.complete) == ([], True)


def test_a_changed_condition_is_shown_with_a_value(diff):
    change = diff({"Main.yaml": GUARDED}, ("n, 0)", "n, 100)")).changes[0]
    assert (change.kind, change.path, change.scenario) == ("now-hidden", "Load", change.old_scenario)
    assert 0 < change.scenario["activities"]["Count"]["output"]["firstRow"]["n"] <= 100


def factory(**copy):
    reference = {"referenceName": "Sales", "type": "DatasetReference"}
    load = {"name": "Load", "type": "Copy", "inputs": [reference], "typeProperties": {"enableStaging": False}, **copy}
    service = {"referenceName": "Lake", "type": "LinkedServiceReference"}
    return {
        "pipeline/Main.json": {"name": "Main", "properties": {"activities": [load]}},
        "dataset/Sales.json": {
            "name": "Sales",
            "properties": {"linkedServiceName": service, "typeProperties": {"table": "eu"}},
        },
        "linkedService/Lake.json": {"name": "Lake", "properties": {"typeProperties": {"url": "hunter2"}}},
    }


@pytest.mark.parametrize("opened", ["", "pipeline"])
def test_a_datasets_change_is_one_of_the_activities_that_use_it(diff, tmp_path, opened):
    diff(factory(), ('"eu"', '"us"'), ('"enableStaging": false', ""))
    (change,) = leafwise.load(tmp_path / "new" / opened).diff(tmp_path / "old" / opened).changes
    assert change.text == """'Load': in the dataset 'Sales', typeProperties.table changes from "eu" to "us"."""


@pytest.mark.parametrize(
    "copy",
    [
        {},
        {"policy": {"secureInput": True}, "typeProperties": {"query": "hunter2"}},
        {"typeProperties": {"body": {"type": "SecureString", "value": "hunter2"}}},
        {"typeProperties": {"headers": {"Authorization": "hunter2"}, "url": "https://a.invalid/?sig=hunter2"}},
        {"typeProperties": {"arguments": ["--with", "ghp_hunter2" + "a1" * 15]}},
        {"typeProperties": {"body": "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.hunter2hunter2"}},
        {"typeProperties": {"passphrase": "hunter2!9Zq#"}},
    ],
)
def test_secrets_are_masked(diff, copy):
    result = diff(factory(**copy), ("hunter2", "hunter3"))
    assert listed(result) == ["input-changed Main:Load"]
    assert "hunter" not in json.dumps(result.to_dict()) + result.to_markdown()


def test_the_order_of_steps_matters(diff):
    result = diff(
        {"Job.yaml": "name: Job\nsteps: [{name: A}, {name: B}, {name: C}]"},
        ("{name: A}, ", ""),
        ("C}", "C}, {name: A}"),
    )
    assert [each.text for each in result.changes] == ["'A' now runs after 'C'. It no longer runs when 'B' fails."]


def test_conductors_references_follow_a_rename(diff):
    tasks = [
        *fork([once("first")], [once("second")]),
        loop("$.inner['n'] < 0", once("inner")),
        call("sub", "other", {"a": "${first.output.x}"}),
    ]
    named = (
        json.dumps(workflow(*tasks)).replace('"name": "first"', '"name": "a"').replace('"name": "inner"', '"name": "b"')
    )
    result = diff({"main.json": named}, ("first", "zeroth"), ("inner", "body"))
    assert (result.changes, len(result.renames)) == ([], 2)


def test_the_known_bug_and_its_fix(corpus):
    bug = leafwise.load(corpus / "known-bugs/PL_FMD_LOAD_ALL.DataPipeline")
    fix = leafwise.load(corpus / "edkreuk+FMD_FRAMEWORK/src/PL_FMD_LOAD_ALL.DataPipeline")
    for kind, result in {"now-hidden": bug.diff(fix), "now-fails": fix.diff(bug)}.items():
        assert {each.path for each in result.of_kind(kind)} == {"PL_FMD_LOAD_BRONZE", "PL_FMD_LOAD_LANDINGZONE"}
        assert result.passed == (kind == "now-fails")


def test_a_large_pipeline_that_a_handler_calls_to_raise_is_seen_to_fail(diff):
    steps = [{"name": f"Log {number}"} for number in range(10)]
    raiser = {"name": "Raiser", "activities": [*steps, {"name": "Stop", "type": "Fail"}]}
    main = """
        name: Main
        activities:
          - {name: Load, type: Copy}
          - {name: Raise, type: ExecutePipeline, pipeline: Raiser, dependsOn: {Load: Failed}}
          - {name: Other, type: Copy}
          - {name: Next, dependsOn: {Other: Succeeded}}
    """
    result = diff({"Raiser.json": raiser, "Main.yaml": main}, ("Other: Succeeded", "Other: Completed"))
    assert (listed(result, "now-hidden"), len(result.causes), result.left) == (["now-hidden Main:Other"], 1, [])
