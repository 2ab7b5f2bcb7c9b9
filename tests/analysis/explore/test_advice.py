"""Each kind of advice is followed, and the finding goes. Then, how causes are grouped and graded."""

import json

import pytest

import leafwise

FAIL = {"type": "Fail", "message": "x", "errorCode": "1"}
OFF = {"state": "Inactive", "onInactiveMarkAs": "Succeeded"}
ON = {"state": "Active"}
LOAD = {"Load": {"type": "Copy"}}
ON_FAILURE = {"dependsOn": {"Load": "Failed"}}
SET = {"type": "SetVariable", "variableName": "broken", "value": True, **ON_FAILURE}
CHECK = {"type": "IfCondition", "dependsOn": {"Flag": ["Succeeded", "Skipped"]}, "expression": "@variables('broken')"}
RAISE = {"name": "Raise", **FAIL}
CALL = {"type": "ExecutePipeline", "pipeline": "Child"}


@pytest.fixture
def project(write):
    def project(**pipelines):
        for name, activities in pipelines.items():
            listed = [{"name": key, **value} for key, value in activities.items() if value is not None]
            body = {"name": name, "variables": {"broken": False, "text": ""}, "activities": listed}
            folder = write(json.dumps(body), f"{name}.json").parent
        return leafwise.load(folder)

    return project


ADVICE = {
    "Add a Fail activity that depends on 'Tell'": ({"Tell": ON_FAILURE}, {"Raise": {**FAIL, "dependsOn": "Tell"}}),
    "Make 'Next' depend on success only": (
        {"Next": {"dependsOn": {"Load": "Completed"}}},
        {"Next": {"dependsOn": "Load"}},
    ),
    "add a Fail activity on the failure of 'Load'": (
        {"Next": {"dependsOn": {"Load": "Completed"}}},
        {"Raise": {**FAIL, **ON_FAILURE}},
    ),
    "If 'Log' depended on success only, 'Record' would still hide it": (
        {"Log": {"dependsOn": {"Load": "Completed"}}, "Record": {"dependsOn": {"Log": ["Completed", "Skipped"]}}},
        {"Raise": {**FAIL, **ON_FAILURE}, "Record": {"dependsOn": {"Log": "Succeeded"}}},
    ),
    "Then make it the last thing on its path, as 'Tell' would hide its failure": (
        {"Stop": {**FAIL, **ON_FAILURE, **OFF}, "Tell": {"dependsOn": {"Stop": "Completed"}}},
        {"Stop": {**ON, "dependsOn": "Tell"}, "Tell": ON_FAILURE},
    ),
    "An inactive handler still hides": ({"Tell": {**ON_FAILURE, **OFF}}, {"Raise": {**FAIL, **ON_FAILURE}}),
    "add one that depends on the failure of 'Stop'": (
        {"Stop": {**FAIL, **ON_FAILURE}, "Tell": {"dependsOn": {"Stop": "Failed"}}},
        {"Raise": {**FAIL, "dependsOn": {"Stop": "Failed"}}},
    ),
    "Activate 'Stop'": ({"Stop": {**FAIL, **ON_FAILURE, **OFF}}, {"Stop": ON}),
    "Activate 'Raise'": ({"Flag": SET, "Check": {**CHECK, "then": [{**RAISE, **OFF}]}}, {"Check": {"then": [RAISE]}}),
    "Activate 'Check'": ({"Flag": SET, "Check": {**CHECK, "then": [RAISE], **OFF}}, {"Check": ON}),
    "Activate 'Flag'": ({"Flag": {**SET, **OFF}, "Check": {**CHECK, "then": [RAISE]}}, {"Flag": ON}),
    "Make 'Flag' set 'broken' to true": (
        {"Flag": {**SET, "value": False}, "Check": {**CHECK, "then": [RAISE]}},
        {"Flag": {"value": True}},
    ),
    "Set 'broken' to true": (
        {"Flag": {**SET, "variableName": "text", "value": "x"}, "Check": {**CHECK, "then": [RAISE]}},
        {"Flag": SET},
    ),
    "In 'Check', end its true branch with a Fail": (
        {"Flag": SET, "Check": {**CHECK, "then": [{"name": "Tell"}]}},
        {"Check": {"then": [{"name": "Tell"}, {**RAISE, "dependsOn": "Tell"}]}},
    ),
    "Make 'Check' take its true branch after every failure": (
        {"Flag": SET, "Check": {**CHECK, "then": [RAISE], "expression": "@and(variables('broken'), equals(1, 2))"}},
        {"Check": CHECK},
    ),
    "Set waitOnCompletion to true on 'Load'": (
        {"Load": {**CALL, "waitOnCompletion": False}},
        {"Load": {"waitOnCompletion": True}},
    ),
    "Give each its own handler": (
        {"Other": {}, "Stop": {**FAIL, "dependsOn": {"Load": "Failed", "Other": "Failed"}}},
        {"Stop": ON_FAILURE, "Raise": {**FAIL, "dependsOn": {"Other": "Failed"}}},
    ),
    "hang the handler on that step's Skipped edge": (
        {"Other": {}, "Tell": {"dependsOn": {"Load": "Failed", "Other": "Failed"}}},
        {
            "All": {"dependsOn": ["Load", "Other"]},
            "Tell": {"dependsOn": {"All": "Skipped"}},
            "Raise": {**FAIL, "dependsOn": "Tell"},
        },
    ),
    "activity('Load')?.error?.message": (
        {
            "Tell": {"dependsOn": {"Load": "Completed"}, "typeProperties": {"body": "@activity('Load').error.message"}},
            "Done": {"dependsOn": "Load"},
        },
        {"Tell": {"typeProperties": {"body": "@activity('Load')?.error?.message"}}},
    ),
    "Activate 'Load', or stop reading it": (
        {"Load": OFF, "Next": {"dependsOn": "Load", "typeProperties": {"body": "@activity('Load').output.rows"}}},
        {"Load": ON},
    ),
    "Depend on the completion of 'Stop'": (
        {"Stop": {**FAIL, **ON_FAILURE}, "Raise": {**FAIL, "dependsOn": "Stop"}},
        {"Raise": {"dependsOn": {"Stop": "Completed"}}},
    ),
    "Activate 'Load', or deactivate": ({"Load": OFF, "Stop": {**FAIL, **ON_FAILURE}}, {"Load": ON}),
    "Every edge must hold. Drop one": (
        {"Next": {"dependsOn": "Load"}, "Stop": {**FAIL, "dependsOn": {"Load": "Failed", "Next": "Succeeded"}}},
        {"Stop": ON_FAILURE},
    ),
    "Change the condition of that edge": (
        {"Next": {"dependsOn": {"Load": "Skipped"}}},
        {"Next": {"dependsOn": "Load"}},
    ),
    "Correct what 'Check' tests": (
        {
            "Check": {
                "type": "IfCondition",
                "dependsOn": "Load",
                "expression": "@equals(1, 2)",
                "then": [{"name": "Next"}],
            }
        },
        {"Check": {"expression": "@equals(activity('Load').output.rowsCopied, 2)"}},
    ),
}


@pytest.mark.parametrize("advice", ADVICE)
def test_following_the_advice_for_a_graph_leaves_nothing(project, advice):
    before, changes = ({**LOAD, **ADVICE[advice][0]}, ADVICE[advice][1])
    after = {name: {**before.get(name, {}), **changes.get(name, {})} for name in {**before, **changes}}
    assert any(advice in cause.fix for cause in project(Main=before, Child=LOAD).explore("Main").causes)
    mended = project(Main=after).explore("Main")
    assert (mended.findings, mended.complete) == ([], True)


def task(name, kind="SIMPLE", **more):
    return {"name": name, "taskReferenceName": name, "type": kind, **more}


def guarded(*catch):
    return [
        {"name": "Guard", "type": "TryCatch", "try": [{"name": "Load"}], "catch": [{"errors": "all", "steps": catch}]}
    ]


def looped(*more, until="@true"):
    return {"name": "Loop", "type": "Until", "expression": until, "activities": [{"name": "Load"}, *more]}


PAGES = "equals(activity('Ask').output.more, false)"
ASK = {"name": "Ask", "type": "WebActivity"}
CATCHES = [{"errors": "all", "steps": [{"name": "Any", "type": "Fail"}]}]
CATCHES += [{"errors": ["file access"], "steps": [{"name": "File", "type": "Fail"}]}]
KEEP = {"name": "Keep", "type": "Filter", "dependsOn": "Ask", "items": "@activity('Ask').output.jobs"}
KEEP |= {"condition": "@item().isMine"}


def polled(url):
    state = {"name": "State", "type": "WebActivity", "typeProperties": {"url": url}}
    poll = {"name": "Poll", "type": "Until", "dependsOn": "Keep", "activities": [state]}
    return {"activities": [ASK, KEEP, {**poll, "expression": "@activity('State').output.done"}]}


OTHER_ADVICE = {
    "Move it before 'Stop'": tuple({"steps": [{"name": "Stop", "type": "Fail"}, ASK][::way]} for way in (1, -1)),
    "Put it before any catch": tuple({"steps": [{**guarded()[0], "catch": CATCHES[::way]}]} for way in (1, -1)),
    "Remove 'optional' from 'a'": ({"tasks": [task("a", optional=True)]}, {"tasks": [task("a")]}),
    "End that catch with a Fail step": (
        {"steps": guarded({"name": "Tell"})},
        {"steps": guarded({"name": "Tell"}, {"name": "Raise", "type": "Fail"})},
    ),
    "note the failure in a variable that ends 'Loop'": (
        {"activities": [looped(ASK, until=f"@{PAGES}")]},
        {
            "variables": {"broken": False},
            "activities": [
                looped(ASK, {"name": "Flag", **SET}, until=f"@or(variables('broken'), {PAGES})"),
                {**CHECK, "name": "Check", "dependsOn": "Loop", "then": [RAISE]},
            ],
        },
    ),
}


@pytest.mark.parametrize("advice", OTHER_ADVICE)
def test_following_other_advice_takes_the_finding_away(write, advice):
    before, after = (leafwise.load(write(json.dumps({"name": "p", **body}))).explore() for body in OTHER_ADVICE[advice])
    path = next(each.path for each in before.findings if advice in each.fix)
    assert path not in {each.path for each in after.findings if len(each.forced) <= 1}


def test_an_item_of_an_empty_list_is_the_cause_and_not_the_loop_that_reads_it(write):
    def unforced(url):
        return [each for each in leafwise.load(write(json.dumps(polled(url)))).explore().findings if not each.forced]

    kept = "activity('Keep').output.Value"
    assert any("may be empty" in each.fix and "'Keep' is empty" in each.text for each in unforced(f"@{kept}[0].url"))
    assert unforced(f"@coalesce({kept}?[0]?.url, 'https://example.invalid')") == []


@pytest.mark.parametrize(
    ("between", "reads", "ending", "severity"),
    [
        ("JSON_JQ_TRANSFORM", "${load.output}", "FAILED", "low"),
        ("JSON_JQ_TRANSFORM", "${workflow.input.other}", "FAILED", "high"),
        ("JSON_JQ_TRANSFORM", "${load.output}", "COMPLETED", "high"),
        ("SIMPLE", "${load.output}", "FAILED", "high"),
    ],
)
@pytest.mark.parametrize("case", ["true", "false"])
def test_an_optional_task_whose_result_is_checked_is_provided_for(write, between, reads, ending, severity, case):
    stop = task("stop", "TERMINATE", inputParameters={"terminationStatus": ending})
    test = {"evaluatorType": "value-param", "expression": "ok", "inputParameters": {"ok": "${look.output.result}"}}
    tasks = [
        task("load", optional=True),
        task("look", between, inputParameters={"given": reads, "queryExpression": ".given != {}"}),
        task("check", "SWITCH", decisionCases={case: [stop]}, **test),
    ]
    (cause,) = leafwise.load(write(json.dumps({"name": "p", "tasks": tasks}))).explore().causes
    assert (cause.severity, "whether 'check' then ends" in cause.title) == (severity, severity == "low")


def test_the_cause_is_the_level_that_does_not_raise(project):
    def level(child, *ending):
        return {
            "Load": {**CALL, "pipeline": child},
            "Flag": SET,
            "Check": {**CHECK, "then": [{"name": "Log"}, *ending]},
        }

    raising = {**RAISE, "dependsOn": "Log"}
    workspace = project(Top=level("Middle", raising), Middle=level("Low"), Low=level("Child", raising), Child=LOAD)
    for found in (workspace.explore("Top"), workspace.explore_all()):
        assert [(cause.pipeline.name, cause.severity) for cause in found.causes] == [("Middle", "high")]


@pytest.mark.parametrize("how", [{"waitOnCompletion": False}, {}])
def test_a_logger_is_one_low_cause_for_all_its_callers(project, how):
    follows = {"dependsOn": {"Start": "Succeeded" if how else "Completed"}}
    caller = {"Start": {**CALL, "pipeline": "Logger", **how}, "Load": {"type": "Copy", **follows}}
    workspace = project(A=caller, B=caller, C=caller, Logger={"Write": {"type": "Script"}})
    (cause,) = workspace.explore_all().causes
    assert (cause.severity, cause.title.startswith("The pipeline 'Logger'")) == ("low", True)
    assert workspace.explore_all(severity="high").findings == workspace.explore("A", severity="high").findings == []


def test_fails_that_all_have_followers_are_one_cause(project):
    activities = {}
    for name in "AB":
        activities[name] = {"type": "Copy"}
        activities[f"Stop {name}"] = {**FAIL, "dependsOn": {name: "Failed"}}
        activities[f"Log {name}"] = {"dependsOn": {f"Stop {name}": "Failed"}}
    (cause,) = project(Main=activities).explore().causes
    assert cause.title.startswith("'A' and 'B' can fail while the run succeeds: a Fail activity is reached each time")


def test_advice_for_several_failures_asks_for_a_fail_each(project):
    both = {**LOAD, "Other": {"type": "Copy"}, "Next": {"dependsOn": {"Load": "Completed", "Other": "Completed"}}}
    (cause,) = project(Main=both).explore().causes
    assert cause.fix.endswith("on the failure of 'Load' and 'Other'. Give each its own Fail.")


@pytest.mark.parametrize(("after", "is_warned"), [({}, True), ({"Done": {"dependsOn": "Load"}}, False)])
def test_mending_a_handler_must_not_turn_the_run_green(project, after, is_warned):
    tell = {"dependsOn": {"Load": ["Completed", "Skipped"]}, "typeProperties": {"body": "@activity('Load').output.n"}}
    main = {"First": {"type": "Copy"}, "Load": {"dependsOn": "First"}, "Tell": tell, **after}
    (cause,) = (each for each in project(Main=main).explore().causes if each.kind == "broken-handler")
    assert ("Add a Fail activity too" in cause.fix) == is_warned


def test_an_inactive_follower_is_not_said_to_run(project):
    (cause,) = project(Main={**LOAD, "Next": {"dependsOn": {"Load": "Completed"}, **OFF}}).explore().causes
    assert "the inactive 'Next'" in cause.title
    assert "runs" not in cause.title


def test_a_finding_says_the_condition_that_it_needs(project):
    inner = [{"name": "Load"}, {"name": "Tell", **ON_FAILURE}]
    choice = {"type": "IfCondition", "dependsOn": "Ask", "expression": "@activity('Ask').output.full", "else": inner}
    (finding,) = project(Main={"Ask": {}, "Which": choice}).explore().findings
    assert "'Which' takes its false branch (going by @activity('Ask').output.full)" in finding.text


SQL = {"type": "Lookup", "typeProperties": {"source": {"sqlReaderQuery": "RAISERROR('no', 16, 1)"}}}
SAME = {"type": "Script", "typeProperties": {"scripts": [{"text": "EXEC fill"}]}}
RETURN = {"type": "SetVariable", "variableName": "pipelineReturnValue", "value": {"ok": False}}


@pytest.mark.parametrize(
    ("name", "work", "handler", "severity"),
    [
        ("Load", {"type": "Copy"}, {}, "high"),
        ("Load the log", {"type": "Script"}, {}, "high"),
        ("Catalog", {"type": "Script"}, {}, "high"),
        ("Audit tables", {"type": "Copy"}, {}, "high"),
        ("Log the load", {"type": "Script"}, {}, "low"),
        ("SP_END_AUDIT", {"type": "Script"}, {}, "low"),
        ("Get job status", {"type": "AzureFunctionActivity"}, {}, "low"),
        ("Ping", {"type": "WebActivity"}, {}, "low"),
        ("Ping", {"type": "Office365Outlook"}, {}, "low"),
        ("Ping", {"type": "SendEmail"}, {}, "low"),
        ("Fill", {"type": "EventStore"}, {}, "high"),
        ("Audit tables", {"type": "RefreshDataflow"}, {}, "high"),
        ("Load", SAME, SAME, "low"),
        ("Load", {"type": "Copy"}, SQL, "low"),
        ("Load", {"type": "Copy"}, RETURN, "low"),
        ("Ping", {"type": "WebActivity"}, {**FAIL, **OFF}, "high"),
    ],
)
def test_severity(project, name, work, handler, severity):
    (cause,) = project(Main={name: work, "Then": {**handler, "dependsOn": {name: "Failed"}}}).explore().causes
    assert cause.severity == severity


@pytest.mark.parametrize(("first", "severity"), [({"type": "Copy"}, "high"), ({**SET, "dependsOn": []}, "low")])
def test_a_handler_that_breaks_only_when_a_variable_fails_is_low(project, first, severity):
    tell = {"dependsOn": {"Load": ["Succeeded", "Skipped"]}, "typeProperties": {"body": "@activity('Load').output.n"}}
    found = project(Main={"First": first, "Load": {"dependsOn": "First"}, "Tell": tell}).explore()
    assert [cause.severity for cause in found.causes if cause.kind == "broken-handler"] == [severity]


def test_a_flag_that_reaches_the_return_value_is_low(project):
    value = {"result": "@concat('{\"failed\":', string(variables('broken')), '}')"}
    answer = {**RETURN, "value": value, "dependsOn": {"Flag": ["Succeeded", "Skipped"]}}
    assert {each.severity for each in project(Main={**LOAD, "Flag": SET, "Answer": answer}).explore().causes} == {"low"}


@pytest.mark.parametrize(("value", "is_returned"), [("@variables('BROKEN')", True), ("Load", False), ("broken", False)])
def test_a_return_value_tells_of_a_failure_only_by_reading_its_trace(project, value, is_returned):
    answer = {**RETURN, "value": {"about": value}, "dependsOn": CHECK["dependsOn"]}
    (cause,) = project(Main={**LOAD, "Flag": SET, "Answer": answer}).explore().causes
    assert ("return value" in cause.title, cause.severity) == (is_returned, "low" if is_returned else "high")


def test_a_returned_failure_is_high_where_the_caller_ignores_it(project):
    workspace = project(Main={"Run": CALL}, Child={**LOAD, "Answer": {**RETURN, **ON_FAILURE}})
    assert [workspace.explore(name).causes[0].severity for name in ("Child", "Main")] == ["low", "high"]


def test_a_procedure_that_logs_is_low_and_a_retired_pipeline_comes_last(project):
    hides = {**LOAD, "Tell": ON_FAILURE}
    logs = {"type": "SqlServerStoredProcedure", "typeProperties": {"storedProcedureName": "[etl].[SetLogEnd]"}}
    causes = project(A={**hides, "Load": logs}, B_old=hides, C=hides).explore_all().causes
    assert [(each.pipeline.name, each.severity) for each in causes] == [("C", "high"), ("B_old", "high"), ("A", "low")]
