import json
from itertools import count

import pytest

import leafwise
from leafwise.analysis.explore.search import replays, stand_ins
from tools.bench import factories

CHILD = """
    name: Child
    parameters: {mode: quiet}
    activities:
      - {name: Copy}
      - name: Judge
        type: IfCondition
        dependsOn: {Copy: Failed}
        expression: "@equals(pipeline().parameters.mode, 'strict')"
        then: [{name: Raise, type: Fail}]
        else: [{name: Answer, type: SetVariable, variableName: pipelineReturnValue, value: {ok: false}}]
"""
CALL = "{name: Run, type: ExecutePipeline, pipeline: Child%s}"
RAISE_ON_ANSWER = """{name: Check, type: IfCondition, dependsOn: Run, then: [{name: Stop, type: Fail}],
    expression: "@equals(activity('Run').output.pipelineReturnValue?.ok, false)"}"""


def scenarios(exploration):
    return {finding.path: finding.scenario for finding in exploration.findings}


@pytest.mark.parametrize(
    ("activities", "found"),
    [
        (CALL % "", ["Run/Copy"]),
        (CALL % ", parameters: {mode: strict}", []),
        (f"{CALL % ''}, {RAISE_ON_ANSWER}", []),
        (CALL % ", parameters: {mode: strict}" + ", {name: Done, dependsOn: {Run: Completed}}", ["Run"]),
    ],
)
def test_a_failure_is_hidden_only_where_it_finally_stops(write, activities, found):
    write(CHILD, "child.yaml")
    exploration = leafwise.load(write(f"activities: [{activities}]", "main.yaml")).explore()
    assert (list(scenarios(exploration)), exploration.complete) == (found, True)


def test_a_callee_tells_which_value_the_caller_needs(write):
    write(CHILD, "child.yaml")
    call = CALL % ', parameters: {mode: "@pipeline().parameters.how"}'
    workspace = leafwise.load(write(f"{{parameters: {{how: strict}}, activities: [{call}]}}", "main.yaml"))
    scenario = scenarios(workspace.explore())["Run/Copy"]
    assert scenario["parameters"] == {"how": "other"}
    assert workspace.run(None, scenario).succeeded
    assert workspace.explore(None, {"parameters": {"how": "strict"}}).findings == []


def test_a_scenario_holds_inside_a_call(write):
    write(CHILD, "child.yaml")
    workspace = leafwise.load(write(f"activities: [{CALL % ''}]", "main.yaml"))
    assert workspace.explore(None, {"activities": {"Copy": "succeed"}}).findings == []


def test_a_placeholder_default_is_set_aside_where_it_is_in_the_way(write):
    workspace = leafwise.load(
        write("""
        parameters: {url: todo, region: emea}
        activities:
          - {name: Ask, type: WebActivity, typeProperties: {url: "@pipeline().parameters.url"}}
          - {name: Load, dependsOn: Ask}
          - {name: Alert, dependsOn: {Load: Failed}}
    """)
    )
    exploration = workspace.explore()
    wanted = {"parameters": {"url": "$unknown"}, "activities": {"Load": "fail"}}
    assert (scenarios(exploration), exploration.already_fails) == ({"Load": wanted}, None)
    assert workspace.run(None, wanted).succeeded


@pytest.mark.parametrize("shape", [factories.tiers, factories.agents])
def test_the_work_follows_the_files_and_not_the_call_tree(tmp_path, monkeypatch, shape):
    simulate, runs = replays.simulate, []

    def counting(*arguments):
        runs.append(len((record := simulate(*arguments)).runs))
        return record

    def work(levels):
        (folder := tmp_path / str(levels)).mkdir()
        for pipeline in shape(levels):
            (folder / f"{pipeline['name']}.json").write_text(json.dumps(pipeline))
        runs.clear()
        assert leafwise.load(folder).explore_all().complete
        return sum(runs)

    monkeypatch.setattr(replays, "simulate", counting)
    assert work(8) <= 2.5 * work(4)


def test_a_return_value_counts_where_a_caller_can_only_fail_on_it(write):
    write(CHILD, "child.yaml")
    note = "{name: Note, dependsOn: Run, typeProperties: {body: \"@activity('Run').output.pipelineReturnValue.ok\"}}"
    exploration = leafwise.load(write(f"activities: [{CALL % ''}, {note}, {{name: End, dependsOn: Note}}]")).explore()
    assert (list(scenarios(exploration)), exploration.complete) == (["Run/Copy"], True)


def test_a_handler_breaks_on_the_return_value_of_a_pipeline_that_failed_before_setting_it(write):
    answer = "{name: Answer, type: SetVariable, variableName: pipelineReturnValue, value: {rows: 1}, dependsOn: Copy}"
    write(f"{{name: Child, activities: [{{name: Copy}}, {answer}]}}", "child.yaml")
    log = """{name: Log, dependsOn: {Run: Completed},
        typeProperties: {rows: "@activity('Run').output.pipelineReturnValue.rows"}}"""
    workspace = leafwise.load(write(f"activities: [{CALL % ''}, {log}]", "main.yaml"))
    (finding,) = (each for each in workspace.explore().findings if each.kind == "broken-handler")
    assert finding.path == "Log"
    assert not workspace.run(None, finding.scenario).succeeded


def test_an_argument_that_differs_on_every_route_does_not_multiply_the_work(write, monkeypatch):
    choice = {"name": "If", "type": "IfCondition", "expression": "@equals(pipeline().parameters.p, 'x')"}
    for level in range(10):
        call = {"type": "ExecutePipeline", "pipeline": f"P{level + 1}"}
        calls = [
            {**call, "name": name, "parameters": {"p": f"@concat(pipeline().parameters.p, '{name}')"}}
            for name in ("ABCD" if level < 9 else "")
        ]
        activities = [{**choice, "then": [{"name": "Work"}]}, *calls]
        path = write(
            json.dumps({"name": f"P{level}", "parameters": {"p": "a"}, "activities": activities}), f"{level}.yaml"
        )
    runs, simulate = count(), stand_ins.simulate

    def counted(*given):
        assert next(runs) < 2000
        return simulate(*given)

    monkeypatch.setattr(stand_ins, "simulate", counted)
    assert leafwise.load(path.parent).explore("P0", {"parameters": {"p": "a"}}).complete


ACCEPT = "accept: [{pipeline: %s, kind: hidden-failure, path: '*', reason: Meant.}]"


@pytest.mark.parametrize("accepting", [None, "Main", "Child"])
@pytest.mark.parametrize("arguments", ["", ", parameters: {mode: strict}", ", parameters: {mode: '@utcNow()'}"])
@pytest.mark.parametrize("written", ["pipelineReturnValue", "seen"])
def test_a_folder_has_the_same_causes_without_repeating_findings_in_callers(write, written, arguments, accepting):
    write(CHILD.replace("pipelineReturnValue", written) + "    variables: {seen: {type: Object}}", "child.yaml")
    write("{name: Top, activities: [{name: Go, type: ExecutePipeline, pipeline: Main}]}", "top.yaml")
    folder = write(f"{{name: Main, activities: [{CALL % arguments}]}}", "main.yaml").parent
    if accepting:
        write(ACCEPT % accepting, "leafwise-accept.yaml")
    whole, brief = (leafwise.load(folder).explore_all(causes_only=each) for each in (False, True))
    assert [each.to_dict() for each in brief.causes] == [each.to_dict() for each in whole.causes]
    assert (brief.summary, len(brief.stale)) == (whole.summary, len(whole.stale))


def test_a_callee_is_run_where_its_assumption_settles_a_branch_of_its_caller(write):
    asks = "@not(pipeline().parameters.full)"
    write(
        f"""{{name: Child, parameters: {{full: {{type: Boolean}}}},
        activities: [{{name: Part, type: IfCondition, expression: "{asks}", then: [{{name: Note}}]}}]}}""",
        "child.yaml",
    )
    main = """
        activities:
          - {name: Ask, type: WebActivity}
          - {name: Run, type: ExecutePipeline, pipeline: Child, dependsOn: Ask, parameters: {full: "%s"}}
          - name: Whole
            type: IfCondition
            dependsOn: Run
            expression: "%s"
            then: [{name: Load}, {name: Alert, dependsOn: {Load: Failed}}]
    """
    workspace = leafwise.load(write(main % (("@activity('Ask').output.full",) * 2), "main.yaml"))
    assert scenarios(workspace.explore())["Load"]["activities"] == {"Load": "fail", "Whole": {"choose": True}}


@pytest.mark.parametrize(
    "body",
    [
        "activities: [{name: Run, CALL}, {name: Log, dependsOn: {Run: Failed}}]",
        "steps: [{name: Try, type: TryCatch, try: [{name: Run, CALL}], catch: [{steps: [{name: Log}]}]}]",
    ],
)
def test_a_handler_on_a_call_does_not_mask_that_it_is_not_waited_for(write, body):
    write("name: Child\nactivities: [{name: Load, type: Copy}]", "child.yaml")
    main = write(body.replace("CALL", "type: ExecutePipeline, pipeline: Child, waitOnCompletion: false"))
    findings = leafwise.load(main).explore().findings
    assert sorted((each.path, "not waited for" in each.cause.why) for each in findings) == [
        ("Run", False),
        ("Run/Load", True),
    ]
