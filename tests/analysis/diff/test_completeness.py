"""Changes that diff must settle by reasoning, in callers that are too wide for it to try each combination."""

import json

import pytest

import leafwise

WIDE = [{"name": f"Other {number}", "type": "Copy"} for number in range(20)]
HANDLED = [*WIDE, *({"name": f"Mend {each['name']}", "dependsOn": {each["name"]: "Failed"}} for each in WIDE)]


def compared(folder, pipelines, before, after):
    for side in ("old", "new"):
        (folder / side).mkdir()
        for pipeline in pipelines:
            text = json.dumps(pipeline)
            (folder / side / f"{pipeline['name']}.json").write_text(
                text.replace(before, after) if side == "new" else text
            )
    return leafwise.load(folder / "old"), leafwise.load(folder / "new")


def test_a_called_pipeline_that_now_fails_in_the_plain_run(tmp_path):
    parse = {"name": "Parse", "type": "SetVariable", "variableName": "count", "value": "@string(int('1'))"}
    found = {"name": "Found", "type": "IfCondition", "expression": "@activity('Look').output.exists", "then": [parse]}
    child = {"name": "Child", "variables": {"count": ""}, "activities": [{"name": "Look"}, found, *WIDE]}
    found["dependsOn"] = "Look"
    main = {"name": "Main", "activities": [{"name": "Run", "type": "ExecutePipeline", "pipeline": "Child"}, *HANDLED]}
    old, new = compared(tmp_path, [child, main], "int('1')", "int('one')")

    diff = new.diff(old)

    assert {each.pipeline for each in diff.changes if "used to succeed" in each.text} == {"Child", "Main"}
    assert diff.left == []


def test_a_branch_of_a_called_pipeline_that_an_earlier_call_has_assumed_away(tmp_path):
    has_key = {"name": "No key", "type": "IfCondition", "expression": "@empty(pipeline().parameters.key)"}
    has_key |= {"then": [{"name": "Fetch key"}], "else": [{"name": "Use key"}]}
    log = {"name": "Log", "parameters": {"key": {"type": "String"}}, "activities": [has_key]}
    call = {"type": "ExecutePipeline", "pipeline": "Log", "parameters": {"key": "@pipeline().parameters.key"}}
    calls = [{"name": "First", **call}, {"name": "Second", "dependsOn": "First", **call, "waitOnCompletion": True}]
    main = {"name": "Main", "parameters": {"key": {"type": "String"}}, "activities": [*calls, *HANDLED]}
    old, new = compared(tmp_path, [log, main], '"waitOnCompletion": true', '"waitOnCompletion": false')

    diff = new.diff(old)

    hidden = {each.path: each for each in diff.changes if each.kind == "now-hidden"}
    assert hidden.keys() == {"Second/No key", "Second/Fetch key", "Second/Use key"}
    for each in hidden.values():
        statuses = old.run("Main", each.old_scenario).status, new.run("Main", each.scenario).status
        assert statuses == ("Failed", "Succeeded")
    assert diff.left == []


@pytest.mark.parametrize("edited", ["condition", "branches"])
def test_a_changed_return_value_two_large_calls_down_has_scenarios_that_show_it(tmp_path, edited):
    def returning(name, value):
        return {"name": name, "type": "SetVariable", "variableName": "pipelineReturnValue", "value": {"ok": value}}

    def call(callee):
        return {"name": "Run", "type": "ExecutePipeline", "pipeline": callee}

    result = "activity('Run').output.pipelineReturnValue.ok"
    test = {"name": "Test", "type": "IfCondition", "dependsOn": "Check", "expression": "@activity('Check').output.fine"}
    test |= {"then": [returning("Yes", True)], "else": [returning("No", False)]}
    child = {"name": "Child", "activities": [{"name": "Check"}, test]}
    padding = [{"name": f"Step {number}"} for number in range(70)]
    passing = {**returning("Pass", f"@{result}"), "dependsOn": "Run"}
    middle = {"name": "Middle", "activities": [call("Child"), passing, *padding]}
    judge = {"name": "Judge", "type": "IfCondition", "dependsOn": "Run", "expression": f"@{result}"}
    main = {"name": "Main", "activities": [call("Middle"), {**judge, "else": [{"name": "Stop", "type": "Fail"}]}]}
    change = {"then": test["else"], "else": test["then"]}
    if edited == "condition":
        change = {"expression": f"@not({test['expression'][1:]})"}
    old, new = compared(tmp_path, [child, middle, main], json.dumps(test), json.dumps(test | change))

    turns = [each for each in new.diff(old).changes if "the run used to" in each.text]

    statuses = {(old.run("Main", each.old_scenario).status, new.run("Main", each.scenario).status) for each in turns}
    assert statuses == {("Succeeded", "Failed"), ("Failed", "Succeeded")}
